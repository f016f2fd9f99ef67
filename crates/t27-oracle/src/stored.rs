//! The words in which a fixture records a failure.
//!
//! A replay is matched against a fixture's `symptom` and `observed` lines, and a finding's id is a
//! hash of its symptom. So these words are a stored format, and share nothing with a `Display`,
//! which is free to change. They include what we put in an outcome where a tool says nothing.

use supervisor::Exit;
use t27_lang::{Line, TrapKind};

use crate::outcome::{Crash, TestEnd, TestOutcome};
use crate::signature::{Signature, Symptom};

pub(crate) const PRINTS_NO_TEXT: &str = "t27c prints bytes that are not text";
pub(crate) const ALARM: &str = "t27c reports a panic or a sanitizer's error, and goes on";
pub(crate) const THREAD_PANICS: &str = "a thread of t27c panics";
pub(crate) const PRINTS_NOTHING: &str = "t27c prints nothing";
pub(crate) const JIT_MISMATCH: &str = "its JIT and its interpreter differ";
pub(crate) const HANGS: &str = "hangs";

const EXITED: &str = "exited with code ";
const KILLED: &str = "was killed by ";

/// From signal 1 on. One without a name goes by its number.
const SIGNALS: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU",
    "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "", "SYS",
];

impl Signature {
    /// What a fixture's `symptom` line has for it. This text never changes.
    pub fn stored_symptom(&self) -> String {
        format!("{} -> {}", symptom(&self.expected), symptom(&self.observed))
    }
}

impl TestOutcome {
    /// What a fixture's `observed` line has for a module's `tests`. This text never changes.
    pub fn stored_all(tests: &[Self]) -> String {
        let text = match tests {
            [] => "ran no test".to_owned(),
            [only] => end(&only.end),
            _ => {
                let failed = tests.iter().filter(|test| test.end != TestEnd::Passed);
                let failed: Vec<_> =
                    failed.map(|test| format!("; {}: {}", test.name, end(&test.end))).collect();
                let passed = tests.len() - failed.len();
                format!("{passed} of {} tests passed{}", tests.len(), failed.concat())
            }
        };
        // Lines are the module's, so that editing a header moves none.
        text.replace(" at line ", " at module line ")
    }
}

fn symptom(symptom: &Symptom) -> String {
    match symptom {
        Symptom::Runs => "runs".to_owned(),
        Symptom::Value => "value".to_owned(),
        Symptom::Trap(kinds) => trap(kinds),
        Symptom::TrapElsewhere => "trap on another line".to_owned(),
        Symptom::OwnLine => "own line".to_owned(),
        Symptom::ParserLine => "parser's line".to_owned(),
        Symptom::Crash(cause) => crash(cause),
        Symptom::Hang => "hang".to_owned(),
        Symptom::NotRun => "not run".to_owned(),
        Symptom::Rejected { stage, message } => {
            format!("rejected by {}: {message}", stage.as_str())
        }
        Symptom::Unsupported(construct) => format!("unsupported {construct}"),
    }
}

fn end(end: &TestEnd) -> String {
    let at = |what: String, line: &Option<Line>| match line {
        Some(Line(number)) => format!("{what} at line {number}"),
        None => format!("{what} at an unknown line"),
    };
    match end {
        TestEnd::Passed => "passed".to_owned(),
        TestEnd::Hung => "hang".to_owned(),
        TestEnd::Skipped => "skipped".to_owned(),
        TestEnd::OutOfFuel => "out of fuel".to_owned(),
        TestEnd::Unequal { left, right, line } => {
            at(format!("{} != {}", left.as_str(), right.as_str()), line)
        }
        TestEnd::Trapped { kinds, line } => at(trap(kinds), line),
        TestEnd::Crashed { cause, line } => at(crash(cause), line),
    }
}

fn trap(kinds: &[TrapKind]) -> String {
    format!("trap {}", kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or "))
}

fn crash(cause: &Crash) -> String {
    match cause {
        Crash::Signal(number @ (4..=9 | 11)) => format!("crash {}", signal(*number)),
        Crash::Signal(number) => format!("crash signal {number}"),
        Crash::Message(message) => format!("crash ({message})"),
    }
}

fn signal(number: i32) -> String {
    match (1..).zip(SIGNALS).find(|&(own, name)| own == number && !name.is_empty()) {
        Some((_, name)) => format!("SIG{name}"),
        None => format!("signal {number}"),
    }
}

/// How a tool ended, as it follows the tool's name.
pub(crate) fn exit(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("{EXITED}{code}"),
        Exit::Signal(number) => format!("{KILLED}{}", signal(number)),
        Exit::MemoryLimit => "passed its memory limit".to_owned(),
        Exit::OutputLimit => "passed its output limit".to_owned(),
        // A hang is stored as such, and no engine stops its own tool.
        other => other.to_string(),
    }
}

/// The code or the signal in a message that starts with `tool` and its [`exit`].
pub(crate) fn read_exit(tool: &str, message: &str) -> Option<Exit> {
    let words = message.strip_prefix(tool)?.strip_prefix(' ')?.split(':').next()?;
    let Some(name) = words.strip_prefix(KILLED) else {
        return words.strip_prefix(EXITED)?.parse().ok().map(Exit::Code);
    };
    let named = || (1..).zip(SIGNALS).map(|(number, _)| number).find(|it| signal(*it) == name);
    name.strip_prefix("signal ").map_or_else(named, |it| it.parse().ok()).map(Exit::Signal)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::Stage;

    #[test]
    fn the_words_of_a_symptom_are_pinned() {
        for (own, words) in [
            (Symptom::Runs, "runs"),
            (Symptom::Value, "value"),
            (Symptom::TrapElsewhere, "trap on another line"),
            (Symptom::Crash(Crash::Signal(10)), "crash signal 10"),
            (Symptom::Crash(Crash::Signal(11)), "crash SIGSEGV"),
            (Symptom::OwnLine, "own line"),
            (Symptom::ParserLine, "parser's line"),
            (Symptom::Hang, "hang"),
            (Symptom::NotRun, "not run"),
            (Symptom::Unsupported("Thing".into()), "unsupported Thing"),
            (
                Symptom::Crash(Crash::Message(JIT_MISMATCH.into())),
                "crash (its JIT and its interpreter differ)",
            ),
            (
                Symptom::Rejected { stage: Stage::T27C, message: PRINTS_NOTHING.into() },
                "rejected by t27c: t27c prints nothing",
            ),
            (
                Symptom::Trap(TrapKind::ALL.to_vec()),
                "trap overflow or division-by-zero or shift-amount or cast-range or float-range \
                 or index-bounds or null-unwrap or assert or missing-return or enum-value \
                 or for-length",
            ),
        ] {
            assert_eq!(symptom(&own), words);
        }
    }

    #[test]
    fn the_words_of_a_run_are_pinned() {
        let tests = [
            TestEnd::Unequal { left: "1".into(), right: ".b".into(), line: Some(Line(3)) },
            TestEnd::Passed,
            TestEnd::Trapped { kinds: vec![TrapKind::Assert], line: None },
            TestEnd::Crashed { cause: Crash::Signal(8), line: Some(Line(9)) },
            TestEnd::Hung,
            TestEnd::Skipped,
            TestEnd::OutOfFuel,
        ]
        .map(|end| TestOutcome::new("t", end));
        assert_eq!(TestOutcome::stored_all(&[]), "ran no test");
        assert_eq!(TestOutcome::stored_all(&tests[1..2]), "passed");
        assert_eq!(
            TestOutcome::stored_all(&tests),
            "1 of 7 tests passed; t: 1 != .b at module line 3; t: trap assert at an unknown line; \
             t: crash SIGFPE at module line 9; t: hang; t: skipped; t: out of fuel"
        );
    }

    #[test]
    fn the_words_of_an_exit_are_pinned_and_read_back() {
        for (own, words) in [
            (Exit::Code(101), "exited with code 101"),
            (Exit::Signal(6), "was killed by SIGABRT"),
            (Exit::Signal(31), "was killed by SIGSYS"),
            (Exit::Signal(40), "was killed by signal 40"),
        ] {
            assert_eq!(exit(own), words);
            assert_eq!(read_exit("zig", &format!("zig {words}: oops")), Some(own));
        }
        assert_eq!(exit(Exit::MemoryLimit), "passed its memory limit");
        assert_eq!(exit(Exit::OutputLimit), "passed its output limit");
        assert_eq!(read_exit("zig", "zig hangs"), None);
    }
}
