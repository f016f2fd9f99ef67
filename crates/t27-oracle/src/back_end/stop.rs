//! From the way that a test's process stopped to the way that the t27 test ended.
//!
//! A test that reaches its end prints `returned`. One that does not prints the line of t27c's
//! output at which it stopped, or 0, and below that a message. Either way it exits with 0.

use supervisor::{Exit, Finished};
use t27_lang::{Line, TrapKind};

use crate::outcome::{Crash, TestEnd};
use crate::process;

/// How the messages of an executable start, and the trap that each stands for.
pub(crate) type Traps = &'static [(&'static str, TrapKind)];

/// How Rust words a failed `assert_eq`, up to the first value. The C runner does the same.
const UNEQUAL: &str = "assertion `left == right` failed\n  left: ";

#[derive(Debug, PartialEq)]
pub(super) enum Stop {
    Returned,
    Reported { line: usize, message: String },
    Signal(i32),
    Hung,
}

impl Stop {
    /// The error says why it is not known.
    pub(super) fn read(ended: &Finished) -> Result<Self, String> {
        let printed = String::from_utf8_lossy(&ended.stdout);
        let reported = || {
            let (line, message) = printed.split_once('\n')?;
            Some(Self::Reported { line: line.parse().ok()?, message: message.to_owned() })
        };
        let stop = match ended.exit {
            _ if process::hung(ended) => Some(Self::Hung),
            Exit::Code(0) if printed == "returned" => Some(Self::Returned),
            Exit::Code(0) => reported(),
            Exit::Signal(number) if Crash::is_own_signal(number) => Some(Self::Signal(number)),
            _ => None,
        };
        stop.ok_or_else(|| format!("{}, without a report", process::describe("a test", ended)))
    }

    pub(super) fn is_assertion(&self) -> bool {
        matches!(self, Self::Reported { message, .. } if message.starts_with("assertion "))
    }

    /// The index of the line of t27c's output at which it stopped.
    pub(super) fn site(&self) -> Option<usize> {
        match self {
            Self::Reported { line, .. } => line.checked_sub(1),
            _ => None,
        }
    }

    /// The two values, if an `assert_eq` failed.
    pub(super) fn unequal(&self) -> Option<(&str, &str)> {
        match self {
            Self::Reported { message, .. } => {
                message.strip_prefix(UNEQUAL)?.split_once("\n right: ")
            }
            _ => None,
        }
    }

    /// The end of the t27 test, given t27c's `output` and the t27 line of the
    /// [`site`](Self::site).
    pub(super) fn end(&self, traps: Traps, output: &str, line: Option<Line>) -> TestEnd {
        if let Some((left, right)) = self.unequal() {
            return TestEnd::Unequal { left: left.into(), right: right.into(), line };
        }
        let cause = match self {
            Self::Returned => return TestEnd::Passed,
            Self::Hung => return TestEnd::Hung,
            Self::Signal(number) => Crash::Signal(*number),
            Self::Reported { message, .. } => {
                // In Rust, `@panic("text")` and `assert(c, "text")` panic with that text.
                let at = self.site().and_then(|index| output.lines().nth(index)).unwrap_or("");
                let quoted = [format!("\"{message}\")"), format!("{message:?})")];
                let is_own = ["panic!(", "assert!("].iter().any(|call| at.contains(call))
                    && quoted.iter().any(|text| at.contains(text));
                let known = traps.iter().find(|(start, _)| message.starts_with(start));
                if let Some(kind) = is_own.then_some(TrapKind::Assert).or(known.map(|it| it.1)) {
                    return TestEnd::Trapped { kinds: vec![kind], line };
                }
                Crash::Message(process::one_line(message))
            }
        };
        TestEnd::Crashed { cause, line }
    }
}
