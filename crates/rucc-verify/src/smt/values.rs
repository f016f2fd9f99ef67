//! Reading a counterexample out of a solver.

// A new sort must be given a way to read its values.
#![warn(clippy::wildcard_enum_match_arm)]

use easy_smt::{Context, ContextBuilder, SExpr};
use num_bigint::BigUint;
use smt_terms::{Bits, Float, Format, Sort, Terms, Value};

use crate::assignment::Assignment;

/// The terms whose values make up a counterexample.
///
/// Of memory, that is the byte at each address that the query reads or writes. No other byte
/// can matter, since every memory is the initial one with some of those replaced.
#[derive(Clone, Debug, Default)]
pub(crate) struct ValueRequest {
    variables: Vec<(usize, String)>,
    addresses: Vec<String>,
}

impl ValueRequest {
    pub(crate) fn variable(&mut self, index: usize, name: String) {
        self.variables.push((index, name));
    }

    pub(super) fn address(&mut self, address: String) {
        self.addresses.push(address);
    }

    /// The arguments for `get-value`.
    pub(crate) fn terms(&self) -> Vec<String> {
        let cells = self.addresses.iter().flat_map(|at| [at.clone(), format!("(select mem {at})")]);
        self.variables.iter().map(|(_, name)| name.clone()).chain(cells).collect()
    }

    /// The assignment in a reply to `get-value`, if it is one. What the query does not
    /// mention is zero.
    pub(crate) fn read(&self, terms: &Terms, reply: &str) -> Option<Assignment> {
        let mut assignment = Assignment::zero(terms);
        if self.variables.is_empty() && self.addresses.is_empty() {
            return Some(assignment);
        }
        let smt = ContextBuilder::new().build().expect("no solver is started");
        let mut pairs = smt.get_list(parse(&smt, reply)?)?.iter();
        let mut next = || match smt.get_list(*pairs.next()?)? {
            &[_, value] => Some(value),
            _ => None,
        };
        for &(index, _) in &self.variables {
            assignment.variables[index] = match terms.variables()[index].sort() {
                Sort::Bits(width) => Value::Bits(bits(&smt, next()?, width)?),
                Sort::Float(format) => Value::Float(float(&smt, next()?, format)?),
                Sort::Bool => Value::Bool(smt.get_atom(next()?)?.parse().ok()?),
                Sort::Memory => unreachable!("`Goal::new` refuses a variable that is a memory"),
                other => unreachable!("a value of {other} cannot be read"),
            };
        }
        for _ in &self.addresses {
            let address = bits(&smt, next()?, terms.address_bits())?.to_u128()?;
            let byte = bits(&smt, next()?, terms.byte_bits())?.to_u128()?;
            assignment.memory.set(address.try_into().ok()?, byte.try_into().ok()?);
        }
        Some(assignment)
    }
}

/// The one expression that `text` holds. `easy-smt` parses only what its own process prints.
fn parse(smt: &Context, text: &str) -> Option<SExpr> {
    let mut outer = Vec::new();
    let mut list = Vec::new();
    for token in text.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        match token {
            "(" => outer.push(std::mem::take(&mut list)),
            ")" => {
                let closed = std::mem::replace(&mut list, outer.pop()?);
                list.push(smt.list(closed));
            }
            atom => list.push(smt.atom(atom)),
        }
    }
    (outer.is_empty() && list.len() == 1).then(|| list[0])
}

/// A bitvector, or the integer that stands for one.
fn bits(smt: &Context, expr: SExpr, width: u32) -> Option<Bits> {
    let (digits, radix) = match (smt.get_atom(expr), atoms(smt, expr).as_deref()) {
        (Some(atom), _) => match atom.split_at_checked(2) {
            Some(("#x", digits)) => (digits, 16),
            Some(("#b", digits)) => (digits, 2),
            _ => (atom, 10),
        },
        (_, Some(["_", number, _])) => (number.strip_prefix("bv")?, 10),
        _ => return None,
    };
    let number = BigUint::parse_bytes(digits.as_bytes(), radix)?;
    (number.bits() <= width.into()).then(|| Bits::from_le_bytes(width, &number.to_bytes_le()))
}

fn float(smt: &Context, expr: SExpr, format: Format) -> Option<Float> {
    if let Some(["_", name, _, _]) = atoms(smt, expr).as_deref() {
        let value = match *name {
            "+zero" => 0.0,
            "-zero" => -0.0,
            "+oo" => f64::INFINITY,
            "-oo" => f64::NEG_INFINITY,
            "NaN" => f64::NAN,
            _ => return None,
        };
        return Some(Float::from_f64(format, value));
    }
    let &[head, sign, exponent, fraction] = smt.get_list(expr)? else { return None };
    let fields = [(sign, 1), (exponent, format.exponent()), (fraction, format.significand() - 1)];
    let encoded = fields.into_iter().try_fold(0, |high: u128, (field, width)| {
        Some(high << width | bits(smt, field, width)?.to_u128()?)
    })?;
    (smt.get_atom(head)? == "fp").then(|| Float::from_bits(format, encoded))
}

fn atoms(smt: &Context, expr: SExpr) -> Option<Vec<&str>> {
    smt.get_list(expr)?.iter().map(|&item| smt.get_atom(item)).collect()
}
