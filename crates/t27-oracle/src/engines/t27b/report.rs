//! Reading what t27b prints.

use t27_lang::{Line, TrapKind};

use crate::outcome::{Blocker, Crash, Outcome, TestEnd, TestOutcome};
use crate::process::one_line;
use crate::stored::JIT_MISMATCH;

/// t27b's words for each trap. Its others, such as `invalid enum value`, stand for no rule.
const TRAPS: &[(&str, TrapKind)] = &[
    ("integer overflow", TrapKind::Overflow),
    ("division by zero", TrapKind::DivisionByZero),
    ("shift amount out of range", TrapKind::ShiftAmount),
    ("integer cast out of range", TrapKind::CastRange),
    ("index out of bounds", TrapKind::IndexBounds),
    ("attempt to use null value", TrapKind::NullUnwrap),
    ("integer part of floating point value out of bounds", TrapKind::FloatRange),
    ("assert failed", TrapKind::Assert),
    ("reached the end of a non-void fn without return", TrapKind::MissingReturn),
];

/// The lines of standard output that have a meaning. Any others are passed over.
#[derive(Debug, Default)]
pub(super) struct Report {
    pub(super) tests: Vec<TestOutcome>,
    /// Whether the JIT and the interpreter differ on a test.
    pub(super) mismatch: bool,
    pub(super) summary: Option<Summary>,
}

/// The numbers of tests that the last line claims.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub(super) passed: usize,
    pub(super) failed: usize,
    pub(super) total: usize,
}

impl Report {
    pub(super) fn parse(stdout: &str) -> Self {
        let mut report = Self::default();
        let mut mismatches = Vec::new();
        for line in stdout.lines().map(str::trim_end) {
            let named = |prefix| line.strip_prefix(prefix)?.split_once(": ");
            if let Some(name) = line.strip_prefix("PASS ") {
                report.tests.push(TestOutcome::new(one_line(name), TestEnd::Passed));
            } else if let Some((name, failure)) = named("FAIL ") {
                report.tests.push(TestOutcome::new(one_line(name), end(failure)));
            } else if let Some((name, _)) = named("MISMATCH ") {
                mismatches.push(one_line(name));
            } else if let Some(summary) = summary(line) {
                report.summary = Some(summary);
            }
        }
        // A test with a mismatch may have a line of its own too.
        for name in mismatches {
            let cause = Crash::Message(JIT_MISMATCH.to_owned());
            report.tests.retain(|test| test.name != name);
            report.tests.push(TestOutcome::new(name, TestEnd::Crashed { cause, line: None }));
            report.mismatch = true;
        }
        report
    }
}

/// Reads `MODULE: P passed, F failed, T total`.
fn summary(line: &str) -> Option<Summary> {
    let (counts, total) = line.strip_suffix(" total")?.rsplit_once(" failed, ")?;
    let (start, failed) = counts.rsplit_once(" passed, ")?;
    let passed = start.rsplit([' ', ':']).next()?;
    Some(Summary {
        passed: passed.parse().ok()?,
        failed: failed.parse().ok()?,
        total: total.parse().ok()?,
    })
}

/// Reads `KIND at line N`, with or without ` (DETAIL)`.
fn end(failure: &str) -> TestEnd {
    let (kind, line, detail) = placed(failure);
    let values = detail.and_then(|detail| detail.strip_prefix("left ")?.split_once(", right "));
    match (kind, values, TRAPS.iter().find(|(text, _)| *text == kind)) {
        ("assert_eq failed", Some((left, right)), _) => {
            TestEnd::Unequal { left: left.into(), right: right.into(), line }
        }
        (_, _, Some(&(_, kind))) => TestEnd::Trapped { kinds: vec![kind], line },
        _ => TestEnd::Crashed { cause: Crash::Message(one_line(kind)), line },
    }
}

/// Splits `WHAT at line N (DETAIL)`. Lines count from 1, so line 0 is no line.
fn placed(text: &str) -> (&str, Option<Line>, Option<&str>) {
    let Some((what, rest)) = text.split_once(" at line ") else { return (text, None, None) };
    let (number, detail) = rest.split_once(' ').unwrap_or((rest, ""));
    let line = number.parse().ok().filter(|&line| line > 0).map(Line);
    (what, line, detail.strip_prefix('(').and_then(|detail| detail.strip_suffix(')')))
}

/// Each `t27b: unsupported construct NAME at line N`, on any of these streams.
pub(super) fn blockers(streams: &[&[u8]]) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    for stream in streams {
        for text in String::from_utf8_lossy(stream).lines() {
            if let Some((_, rest)) = text.split_once(": unsupported construct ") {
                let (construct, line, _) = placed(rest.trim_end());
                let blocker = Blocker::new(one_line(construct), line);
                if !blockers.contains(&blocker) {
                    blockers.push(blocker);
                }
            }
        }
    }
    blockers
}

/// `text` as a report, and as a list of blockers.
pub(crate) fn read_output(text: &str) -> Vec<Outcome> {
    vec![
        Outcome::Ran(Report::parse(text).tests),
        Outcome::Unsupported(blockers(&[text.as_bytes()])),
    ]
}
