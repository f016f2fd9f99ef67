//! The values of a failed `assert_eq`, which each engine prints in its own way.

use std::fmt;

use serde::{Deserialize, Serialize};
use t27_lang::ast::Item;
use t27_lang::{Name, Program};

/// A value, as an engine printed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Printed(String);

enum Reading<'a> {
    Int(i128),
    Float(f64),
    Word(&'a str),
}

impl Printed {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether two engines' texts stand for one value. No type is known for these, as it is for
    /// the model's.
    pub(crate) fn same_value(&self, other: &Self, program: Option<&Program>) -> bool {
        match (self.read(), other.read()) {
            (Reading::Int(a), Reading::Int(b)) => a == b,
            (Reading::Word(a), Reading::Word(b)) => a == b,
            // No engine prints the bits of a NaN.
            (Reading::Float(a), Reading::Float(b)) if a.is_nan() => b.is_nan(),
            (Reading::Float(a), Reading::Float(b)) => a.to_bits() == b.to_bits(),
            // A whole float may be printed without a point, and padded with zeros.
            (Reading::Float(a), Reading::Int(b)) | (Reading::Int(b), Reading::Float(a)) => {
                a.to_bits() == (b as f64).to_bits()
            }
            (Reading::Word(word), Reading::Int(tag)) | (Reading::Int(tag), Reading::Word(word)) => {
                program.is_some_and(|program| has_tag(program, word, tag))
            }
            (Reading::Word(_), Reading::Float(_)) | (Reading::Float(_), Reading::Word(_)) => false,
        }
    }

    /// Whether this is the integer of the bits of the `f64` or the `f32` that `other` stands for.
    pub(crate) fn is_bits_of(&self, other: &Self) -> bool {
        let Ok(bits) = self.0.parse::<u64>() else { return false };
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        let narrow = u32::try_from(bits).ok().map(f32::from_bits).zip(other.0.parse::<f32>().ok());
        other.0.parse().is_ok_and(|wide| same(f64::from_bits(bits), wide))
            || narrow.is_some_and(|(a, b)| same(a.into(), b.into()))
    }

    fn read(&self) -> Reading<'_> {
        match self.0.as_str() {
            "false" => Reading::Int(0),
            "true" => Reading::Int(1),
            "-0" => Reading::Float(-0.0),
            text => (text.parse().map(Reading::Int))
                .or_else(|_| text.parse().map(Reading::Float))
                .unwrap_or_else(|_| Reading::Word(variant(text))),
        }
    }
}

/// `b` for each of `.b`, `E.b` and `E::b`. Any other text stays whole.
fn variant(text: &str) -> &str {
    let is_path = text.chars().all(|c| c.is_alphanumeric() || "_.:".contains(c));
    text.rsplit(['.', ':']).next().filter(|_| is_path).unwrap_or(text)
}

/// Each enum that has a variant of this name, with the number that it has there.
pub(crate) fn numbers_of<'a>(
    program: &'a Program,
    variant: &'a str,
) -> impl Iterator<Item = (&'a Name, i128)> {
    program.module().items.iter().filter_map(move |item| {
        let Item::Enum(declared) = item else { return None };
        let index = declared.variants.iter().position(|name| name.as_str() == variant)?;
        Some((&declared.name, declared.numbers()[index]))
    })
}

/// Where enums give one name different numbers, a number does not say which is meant.
fn has_tag(program: &Program, variant: &str, tag: i128) -> bool {
    let mut numbers = numbers_of(program, variant).peekable();
    numbers.peek().is_some() && numbers.all(|(_, number)| number == tag)
}

impl From<&str> for Printed {
    fn from(text: &str) -> Self {
        Self(text.trim().replace(|c| safe_text::is_unsafe(c) || c == '\t', " "))
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_compare_across_print_formats() {
        let program = Program::parse("module M; pub const E = enum(u8) { a, b };").unwrap();
        for (a, b, same) in [
            ("-7", "-7", true),
            ("-1", "18446744073709551615", false),
            ("18446744073709551615", "18446744073709551614", false),
            ("true", "1", true),
            ("true", "false", false),
            ("4.0", "4", true),
            ("1e300", &format!("1{}", "0".repeat(300)), true),
            ("1.2345678901234567e19", "12345678901234567000", true),
            ("0.1", "0.10000000000000002", false),
            ("-0.0", "-0", true),
            ("-0.0", "0", false),
            ("NaN", "-nan", true),
            ("NaN", "inf", false),
            (".b", "E::b", true),
            (".b", "1", true),
            (".b", "0", false),
            (".a", ".b", false),
            ("{ 1.5, 2.5 }", "{ 9.5, 2.5 }", false),
        ] {
            let (a, b) = (Printed::from(a), Printed::from(b));
            assert_eq!(a.same_value(&b, Some(&program)), same, "{a} and {b}");
            assert_eq!(b.same_value(&a, Some(&program)), same, "{b} and {a}");
        }
    }
}
