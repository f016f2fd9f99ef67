//! What an engine did with a case.
//!
//! Every adapter reduces its tools' output to these types, so the comparison knows no tool. They
//! keep apart what says something about the engine (it ran, or it refused) from what does not (a
//! tool failed). Reports store them, so a variant is never renamed.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use t27_lang::{Line, TrapKind};

use crate::printed::Printed;

/// Starts the name of an invariant among the tests.
const INVARIANT: &str = "invariant ";

/// What one engine did with one case. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It ran the module. These are the tests that it reported.
    Ran(Vec<TestOutcome>),
    /// It refused the module, or its compiler died or hung on this module.
    Rejected {
        /// The program that did.
        stage: Stage,
        /// Its first error.
        message: String,
    },
    /// It said itself that it lacks these constructs.
    Unsupported(Vec<Blocker>),
    /// A tool failed, for this cause. That says nothing about the engine.
    Failed(String),
}

/// The program that refused a module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stage(Cow<'static, str>);

/// A construct that an engine says it lacks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Blocker {
    /// The engine's own name for it, such as `StructDecl`.
    pub construct: String,
    /// Where the module uses it.
    pub line: Option<Line>,
}

/// One test, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestOutcome {
    /// The name of the test.
    pub name: String,
    /// How it ended.
    pub end: TestEnd,
}

/// How a test ended. A line is a line of the t27 source, and `None` where it could not be found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TestEnd {
    /// It reached its end.
    Passed,
    /// An `assert_eq` failed.
    Unequal {
        /// Its first argument.
        left: Printed,
        /// Its second argument.
        right: Printed,
        /// Its line.
        line: Option<Line>,
    },
    /// It trapped.
    Trapped {
        /// Why. There are several where the engine has one message for them.
        kinds: Vec<TrapKind>,
        /// The line of the innermost running statement.
        line: Option<Line>,
    },
    /// It stopped in a way that no rule allows.
    Crashed {
        /// How.
        cause: Crash,
        /// Where.
        line: Option<Line>,
    },
    /// It used up its CPU time, and did again when run alone.
    Hung,
    /// The engine left it out, or a part of it.
    Skipped,
    /// The model gave up on it.
    OutOfFuel,
}

/// A way to stop that no rule allows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Crash {
    /// A signal, by its number.
    Signal(i32),
    /// A message that stands for none of t27's traps.
    Message(String),
}

impl Crash {
    /// Whether a program brings this signal on itself. The others come from a user, a scheduler or
    /// a limit: SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM, SIGXCPU and SIGXFSZ.
    pub fn is_own_signal(number: i32) -> bool {
        !matches!(number, 1 | 2 | 3 | 9 | 15 | 24 | 25)
    }
}

impl Stage {
    /// The model's parser and checker.
    pub const MODEL: Self = Self(Cow::Borrowed("model"));
    /// t27c.
    pub const T27C: Self = Self(Cow::Borrowed("t27c"));
    /// zig, on what t27c printed.
    pub const ZIG: Self = Self(Cow::Borrowed("zig"));

    /// The name of the program.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Stage {
    fn from(program: &str) -> Self {
        Self(Cow::Owned(program.to_owned()))
    }
}

impl Blocker {
    /// `construct`, used on `line`.
    pub fn new(construct: impl Into<String>, line: Option<Line>) -> Self {
        Self { construct: construct.into(), line }
    }
}

impl TestOutcome {
    /// The test `name`, which ended so.
    pub fn new(name: impl Into<String>, end: TestEnd) -> Self {
        Self { name: name.into(), end }
    }

    /// An invariant that did not hold. One that holds is in no outcome, since t27c's back ends
    /// check theirs while they compile, and report nothing.
    pub fn of_invariant(name: &str, end: TestEnd) -> Self {
        Self::new(format!("{INVARIANT}{name}"), end)
    }

    pub(crate) fn is_invariant(&self) -> bool {
        self.name.starts_with(INVARIANT)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ran(tests) => match tests.as_slice() {
                [] => f.write_str("ran no test"),
                [only] => only.end.fmt(f),
                _ => {
                    let failed: Vec<_> =
                        tests.iter().filter(|test| test.end != TestEnd::Passed).collect();
                    write!(f, "{} of {} tests passed", tests.len() - failed.len(), tests.len())?;
                    failed.iter().try_for_each(|test| write!(f, "; {test}"))
                }
            },
            Self::Rejected { stage, message } => write!(f, "rejected by {stage}: {message}"),
            Self::Unsupported(blockers) => {
                f.write_str("unsupported")?;
                blockers.iter().enumerate().try_for_each(|(index, blocker)| {
                    write!(f, "{} {blocker}", if index == 0 { ':' } else { ',' })
                })
            }
            Self::Failed(cause) => write!(f, "tool failure: {cause}"),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.construct)?;
        self.line.map_or(Ok(()), |line| write!(f, " at line {line}"))
    }
}

impl fmt::Display for TestOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.end)
    }
}

impl fmt::Display for TestEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = match self {
            Self::Passed => return f.write_str("passed"),
            Self::Hung => return f.write_str("hang"),
            Self::Skipped => return f.write_str("skipped"),
            Self::OutOfFuel => return f.write_str("out of fuel"),
            Self::Unequal { left, right, line } => write!(f, "{left} != {right}").map(|()| line),
            Self::Trapped { kinds, line } => write!(f, "trap {}", either(kinds)).map(|()| line),
            Self::Crashed { cause, line } => write!(f, "crash {cause}").map(|()| line),
        }?;
        match line {
            Some(line) => write!(f, " at line {line}"),
            None => f.write_str(" at an unknown line"),
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal(4) => f.write_str("SIGILL"),
            Self::Signal(5) => f.write_str("SIGTRAP"),
            Self::Signal(6) => f.write_str("SIGABRT"),
            Self::Signal(7) => f.write_str("SIGBUS"),
            Self::Signal(8) => f.write_str("SIGFPE"),
            Self::Signal(9) => f.write_str("SIGKILL"),
            Self::Signal(11) => f.write_str("SIGSEGV"),
            Self::Signal(number) => write!(f, "signal {number}"),
            Self::Message(message) => write!(f, "({message})"),
        }
    }
}

/// `overflow`, or `cast-range or shift-amount`.
pub(crate) fn either(kinds: &[TrapKind]) -> String {
    kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or ")
}
