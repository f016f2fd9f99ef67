//! From the way that a Zig test stopped to the way that the t27 test ended.

use t27_lang::{Line, TrapKind};

use crate::outcome::{Crash, TestEnd};
use crate::process::one_line;
use crate::sites;

/// How a Zig test stopped. `frames` are the lines of its own file that were running, counted
/// from 1, the innermost first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    Returned,
    Skipped,
    /// It returned this error.
    Error {
        name: String,
        printed: String,
        frames: Vec<usize>,
    },
    Panic {
        message: String,
        /// What it printed last.
        printed: String,
        frames: Vec<usize>,
    },
    Signal {
        number: i32,
        frames: Vec<usize>,
    },
    Hung,
}

/// The message of both of t27c's assertions.
const ASSERTION: &str = "assertion failed";

/// What `std.testing` returns from `expect`, `expectApproxEqAbs` and `expectEqualStrings`.
const FAILED_EXPECTATIONS: [&str; 3] =
    ["TestUnexpectedResult", "TestExpectedApproxEqAbs", "TestExpectedEqual"];

/// How zig's panics start, and the traps that each may stand for.
const TRAPS: &[(&str, &[TrapKind])] = &[
    ("integer overflow", &[TrapKind::Overflow]),
    ("division by zero", &[TrapKind::DivisionByZero]),
    // t27c casts a shift amount to the type that zig wants for it.
    ("integer does not fit in destination type", &[TrapKind::ShiftAmount, TrapKind::CastRange]),
    ("shift amount is greater than the type size", &[TrapKind::ShiftAmount]),
    ("integer part of floating point value out of bounds", &[TrapKind::FloatRange]),
    ("index out of bounds", &[TrapKind::IndexBounds]),
    ("start index ", &[TrapKind::IndexBounds]),
    ("attempt to use null value", &[TrapKind::NullUnwrap]),
    ("invalid enum value", &[TrapKind::EnumValue]),
    ("for loop over objects with non-equal lengths", &[TrapKind::ForLength]),
    (ASSERTION, &[TrapKind::Assert]),
];

impl Stop {
    /// The index of the line of `zig` at which it stopped, outside t27c's own helpers.
    pub(crate) fn site(&self, zig: &str) -> Option<usize> {
        let (Self::Panic { frames, .. } | Self::Signal { frames, .. } | Self::Error { frames, .. }) =
            self
        else {
            return None;
        };
        let lines: Vec<&str> = zig.lines().collect();
        let in_helper = |index: &usize| {
            let head = lines.iter().take(index + 1).rfind(|text| sites::starts_item(text));
            head.is_some_and(|head| {
                head.starts_with("fn assert_eq(") || head.starts_with("fn __t27")
            })
        };
        frames.iter().map(|line| line.saturating_sub(1)).find(|index| !in_helper(index))
    }

    /// The two values, if an `assert_eq` failed.
    pub(crate) fn unequal(&self) -> Option<(&str, &str)> {
        match self {
            Self::Panic { message, printed, .. } if message == ASSERTION => {
                let (before, right) = printed.rsplit_once("\n  != ")?;
                Some((before.rsplit_once("\n  ")?.1, right))
            }
            Self::Error { name, printed, .. } if name == "TestExpectedEqual" => {
                printed.trim().strip_prefix("expected ")?.split_once(", found ")
            }
            _ => None,
        }
    }

    /// The end of the t27 test, given the Zig and the t27 line of the [`site`](Self::site).
    pub(crate) fn end(&self, zig: &str, line: Option<Line>) -> TestEnd {
        if let Some((left, right)) = self.unequal() {
            return TestEnd::Unequal { left: left.into(), right: right.into(), line };
        }
        let crashed =
            |message: &str| TestEnd::Crashed { cause: Crash::Message(one_line(message)), line };
        match self {
            Self::Returned => TestEnd::Passed,
            Self::Skipped => TestEnd::Skipped,
            Self::Hung => TestEnd::Hung,
            Self::Error { name, .. } if FAILED_EXPECTATIONS.contains(&&**name) => {
                TestEnd::Trapped { kinds: vec![TrapKind::Assert], line }
            }
            Self::Error { name, .. } => crashed(&format!("error.{name}")),
            Self::Signal { number, .. } => TestEnd::Crashed { cause: Crash::Signal(*number), line },
            Self::Panic { message, .. } => {
                // `@panic("text")` and `assert(condition, "text")` panic with that text.
                let at = self.site(zig).and_then(|index| zig.lines().nth(index)).unwrap_or("");
                let own_text = at.contains(&format!("@panic(\"{message}\")"));
                let message = if own_text { ASSERTION } else { message };
                match TRAPS.iter().find(|(start, _)| message.starts_with(start)) {
                    Some((_, kinds)) => TestEnd::Trapped { kinds: kinds.to_vec(), line },
                    None => crashed(message),
                }
            }
        }
    }
}
