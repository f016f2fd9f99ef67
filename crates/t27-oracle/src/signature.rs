//! What must stay the same for two disagreements to count as one.
//!
//! A signature is made from the expected and the observed outcome by dropping all that a reduction
//! changes: values, lines, and the names and numbers in a compiler's message. The reducer keeps it
//! at each step, and fixtures are matched by it.

use std::fmt;

use serde::{Deserialize, Serialize};
use t27_lang::TrapKind;

use crate::class::Class;
use crate::name::EngineName;
use crate::outcome::{Crash, Outcome, Stage, TestEnd, either};

/// One engine's disagreement, without its names, values and lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// The engine that differs.
    pub engine: EngineName,
    /// The class of this disagreement. Another engine's may decide the class of the case.
    pub class: Class,
    /// What the rules ask for. A refusal is held against [`Symptom::Runs`].
    pub expected: Symptom,
    /// What the engine did.
    pub observed: Symptom,
}

/// A kind of outcome.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Symptom {
    /// The test runs, whatever its end.
    Runs,
    /// A value, whether or not it is the one that `assert_eq` names.
    Value,
    /// A trap of one of these kinds.
    Trap(Vec<TrapKind>),
    /// The expected kind of trap, on another line.
    TrapElsewhere,
    /// A trap or a failed assertion, on its own line. It is only ever expected.
    OwnLine,
    /// The expected trap or failed assertion, on the wrong line that t27c's parser gives it.
    ParserLine,
    /// A crash. A message has no numbers.
    Crash(Crash),
    /// A hang.
    Hang,
    /// The test is not run.
    NotRun,
    /// A refusal.
    Rejected {
        /// The program that refused.
        stage: Stage,
        /// Its first error, with `_` for each name, `int` for each integer type and `N` for each
        /// number.
        message: String,
    },
    /// The engine lacks the construct that it calls so.
    Unsupported(String),
}

impl Signature {
    /// Whether only one defect can give it, so that a case which has it need not be reduced.
    pub fn names_its_cause(&self) -> bool {
        self.observed == Symptom::ParserLine
    }
}

impl Symptom {
    pub(crate) fn of_test(end: &TestEnd) -> Self {
        match end {
            TestEnd::Passed | TestEnd::Unequal { .. } => Self::Value,
            TestEnd::Trapped { kinds, .. } => Self::Trap(kinds.clone()),
            TestEnd::Crashed { cause: Crash::Message(message), .. } => {
                Self::Crash(Crash::Message(normalise(message)))
            }
            TestEnd::Crashed { cause, .. } => Self::Crash(cause.clone()),
            TestEnd::Hung | TestEnd::OutOfFuel => Self::Hang,
            TestEnd::Skipped => Self::NotRun,
        }
    }

    /// The symptom of an outcome in which the engine would not run the module.
    pub(crate) fn of_refusal(outcome: &Outcome) -> Option<Self> {
        match outcome {
            Outcome::Rejected { stage, message } => {
                Some(Self::Rejected { stage: stage.clone(), message: normalise(message) })
            }
            Outcome::Unsupported(blockers) => Some(Self::Unsupported(
                blockers.first().map(|first| first.construct.clone()).unwrap_or_default(),
            )),
            Outcome::Ran(_) | Outcome::Failed(_) => None,
        }
    }
}

/// Words in quotes that tell one defect from another, and that no module can declare.
const KEPT_IN_QUOTES: &[&str] = &[
    "bool",
    "comptime_float",
    "comptime_int",
    "const",
    "else",
    "f64",
    "for",
    "if",
    "null",
    "return",
    "struct",
    "switch",
    "type",
    "var",
    "void",
    "while",
];

/// Takes out of a message what changes as a module is renamed or reduced.
fn normalise(message: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '@';
    let mut normal = String::new();
    let mut quote = None;
    let mut rest = message;
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
        let (word, after) = rest.split_at(length.max(first.len_utf8()));
        rest = after;
        if quote == Some(first) {
            quote = None;
        } else if quote.is_none() && "'`\"".contains(first) && !normal.ends_with(is_word) {
            quote = Some(first);
        }
        let word = match word {
            _ if length == 0 || first == '@' => word,
            _ if first.is_ascii_digit() => "N",
            _ if is_integer_type(word) => "int",
            // zig says "signed 8-bit int" or "unsigned 8-bit int" for an integer type.
            "unsigned" => "signed",
            _ if quote.is_some() && !KEPT_IN_QUOTES.contains(&word) => "_",
            _ => word,
        };
        normal.push_str(word);
    }
    // A sign and a fraction belong to their number, and a path to its name.
    for (long, short) in [("-N", "N"), ("N.N", "N"), ("_._", "_"), ("N, N", "N")] {
        while normal.contains(long) {
            normal = normal.replace(long, short);
        }
    }
    normal
}

fn is_integer_type(word: &str) -> bool {
    // t27c's type checker writes `U8` for `u8`.
    word.strip_prefix(['u', 'i', 'U', 'I'])
        .is_some_and(|bits| bits == "size" || bits.parse::<u16>().is_ok())
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { engine, class, expected, observed } = self;
        write!(f, "{class} on {engine}: expected {expected}, observed {observed}")
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Runs => f.write_str("runs"),
            Self::Value => f.write_str("value"),
            Self::Trap(kinds) => write!(f, "trap {}", either(kinds)),
            Self::TrapElsewhere => f.write_str("trap on another line"),
            Self::OwnLine => f.write_str("a failure on its own line"),
            Self::ParserLine => f.write_str("the line that t27c's parser gives it"),
            Self::Crash(cause) => write!(f, "crash {cause}"),
            Self::Hang => f.write_str("hang"),
            Self::NotRun => f.write_str("not run"),
            Self::Rejected { stage, message } => write!(f, "rejected by {stage}: {message}"),
            Self::Unsupported(construct) => write!(f, "unsupported {construct}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn names_integer_types_and_numbers_do_not_matter() {
        for (message, normal) in [
            ("use of undeclared identifier 'v12'", "use of undeclared identifier '_'"),
            ("expected type 'u8', found 'isize'", "expected type 'int', found 'int'"),
            ("expected type 'case.P', found '?[4]i16'", "expected type '_', found '?[N]int'"),
            ("expected integer, found 'bool'", "expected integer, found 'bool'"),
            ("type 'u8' cannot represent value '-1.5'", "type 'int' cannot represent value 'N'"),
            ("can't use @divTrunc on 'x' at line 3:14", "can't use @divTrunc on '_' at line N:N"),
            ("cannot assign U16 to I8", "cannot assign int to int"),
            ("expected ';' after é", "expected ';' after é"),
        ] {
            assert_eq!(normalise(message), normal);
        }
    }
}
