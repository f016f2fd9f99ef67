//! Reading what t27b prints.

use t27_lang::{Line, TrapKind};

use crate::outcome::{Blocker, Crash, Outcome, Stage, TestEnd, TestOutcome};
use crate::process::{first_message, is_alarm, one_line};
use crate::stored::JIT_MISMATCH;

/// t27b's words for each trap. Any others stand for no rule.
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
    ("invalid enum value", TrapKind::EnumValue),
    ("for loop over objects with non-equal lengths", TrapKind::ForLength),
];

/// Starts each line about an invariant, and its name in a `MISMATCH` line.
const INVARIANT: &str = "INVARIANT ";

/// The lines of standard output that have a meaning. Any others are passed over.
#[derive(Debug, Default)]
pub(super) struct Report {
    tests: Listed,
    invariants: Listed,
    /// Whether the JIT and the interpreter differ on a test.
    pub(super) mismatch: bool,
    /// Whether a line tells of a failure, and cannot be read.
    garbled: bool,
    /// Whether a line that is no part of the report tells of a panic or a sanitizer's error.
    pub(super) alarm: bool,
}

/// The tests or the invariants of a report.
#[derive(Debug, Default)]
struct Listed {
    ends: Vec<TestOutcome>,
    /// How many each of their summaries says passed and failed, and how many there are.
    claims: Vec<[usize; 3]>,
}

impl Report {
    pub(super) fn parse(stdout: &str) -> Self {
        let mut report = Self::default();
        let mut mismatches = Vec::new();
        for line in stdout.lines().map(str::trim_end) {
            let (listed, rest) = report.part_for(line);
            let mut add = |name, end| listed.ends.push(TestOutcome::new(one_line(name), end));
            if let Some(name) = rest.strip_prefix("PASS ") {
                add(name, TestEnd::Passed);
            } else if let Some((name, failure)) = rest.strip_prefix("FAIL ").and_then(failure) {
                add(name, end(failure));
            } else if let Some(rest) = rest.strip_prefix("NOT CHECKED ") {
                add(rest.rsplit_once(": ").map_or(rest, |(name, _)| name), TestEnd::Skipped);
            } else if let Some(mismatch) = line.strip_prefix("MISMATCH ").and_then(mismatch) {
                mismatches.push(mismatch);
            } else if rest.starts_with("FAIL") || rest.starts_with("MISMATCH") {
                report.garbled = true;
            } else if let Some(counts) = counts(line, [" passed", " failed", " total"]) {
                report.tests.claims.push(counts);
            } else if let Some([held, broken, rest]) =
                counts(line, [" held", " broken", " not checked"])
            {
                let total = held.saturating_add(broken).saturating_add(rest);
                report.invariants.claims.push([held, broken, total]);
            } else {
                report.alarm |= is_alarm(line);
            }
        }
        // A test with a mismatch has a line of its own too.
        for name in mismatches {
            let (listed, name) = report.part_for(name);
            let (name, cause) = (one_line(name), Crash::Message(JIT_MISMATCH.to_owned()));
            listed.ends.retain(|test| test.name != name);
            listed.ends.push(TestOutcome::new(name, TestEnd::Crashed { cause, line: None }));
            report.mismatch = true;
        }
        report
    }

    fn part_for<'a>(&mut self, text: &'a str) -> (&mut Listed, &'a str) {
        match text.strip_prefix(INVARIANT) {
            Some(rest) => (&mut self.invariants, rest),
            None => (&mut self.tests, text),
        }
    }

    /// How its summaries fail to bear out its other lines.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let Some(&tests) = self.tests.claims.first() else { return Some("has no summary") };
        let listed = self.tests.counts();
        let differs = |own: &Listed| own.claims.windows(2).any(|pair| pair[0] != pair[1]);
        if self.garbled {
            Some("has a failure that cannot be read")
        } else if differs(&self.tests) || differs(&self.invariants) {
            Some("has summaries that differ")
        } else if tests[2] != listed[2] {
            Some("does not list every test")
        } else if tests != listed {
            Some("miscounts its tests")
        } else if *self.invariants.claims.first().unwrap_or(&[0; 3]) != self.invariants.counts() {
            Some("miscounts its invariants")
        } else {
            None
        }
    }

    pub(super) fn has_failure(&self) -> bool {
        self.failures().next().is_some()
    }

    /// Whether `other`, which was read from standard error, tells of a failure that this does not.
    pub(super) fn lacks_a_failure_of(&self, other: &Self) -> bool {
        let has = |own: &Self, test| own.failures().any(|listed| listed == test);
        other.garbled || other.failures().any(|test| !has(self, test))
    }

    fn failures(&self) -> impl Iterator<Item = &TestOutcome> {
        let all = self.tests.ends.iter().chain(&self.invariants.ends);
        all.filter(|test| !matches!(test.end, TestEnd::Passed | TestEnd::Skipped))
    }

    /// Lists as skipped each of the module's invariants that has no line of its own.
    pub(super) fn add_unreported(&mut self, invariants: &[&str]) {
        let mut listed: Vec<_> = self.invariants.ends.iter().map(|own| own.name.clone()).collect();
        for name in invariants {
            // t27c calls the second check of one name `NAME__dup2`.
            let (plain, twin) = (one_line(name), format!("{name}__dup"));
            match listed.iter().position(|own| *own == plain || own.starts_with(&twin)) {
                Some(index) => drop(listed.remove(index)),
                None => self.invariants.ends.push(TestOutcome::new(*name, TestEnd::Skipped)),
            }
        }
    }

    /// The tests, and then the invariants that did not hold.
    pub(super) fn into_tests(self) -> Vec<TestOutcome> {
        let broken = self.invariants.ends.into_iter().filter(|own| own.end != TestEnd::Passed);
        let broken = broken.map(|own| TestOutcome::of_invariant(&own.name, own.end));
        self.tests.ends.into_iter().chain(broken).collect()
    }
}

impl Listed {
    fn counts(&self) -> [usize; 3] {
        let count = |end| self.ends.iter().filter(|test| test.end == end).count();
        let (passed, total) = (count(TestEnd::Passed), self.ends.len());
        [passed, total - passed - count(TestEnd::Skipped), total]
    }
}

/// Reads the end of a line such as `MODULE: 2 passed, 0 failed, 2 total`.
fn counts(line: &str, words: [&str; 3]) -> Option<[usize; 3]> {
    let mut parts = line.rsplit(", ");
    let mut number =
        |word| parts.next()?.strip_suffix(word)?.rsplit([' ', ':']).next()?.parse().ok();
    let [third, second, first] = [number(words[2])?, number(words[1])?, number(words[0])?];
    Some([first, second, third])
}

/// Splits `NAME: FAILURE`. A name is printed as it is, and may itself have a colon.
fn failure(text: &str) -> Option<(&str, &str)> {
    let head = text.rsplit_once(" at line ").map_or(text, |(head, _)| head);
    let colon = head.rfind(": ")?;
    Some((&text[..colon], &text[colon + 2..]))
}

/// The name in `NAME: jit A, interpreter B`.
fn mismatch(text: &str) -> Option<&str> {
    Some(text.rsplit_once(": jit ").or_else(|| text.split_once(": "))?.0)
}

/// The first error of t27c's parser or type checker, in the words that t27c itself would show.
pub(super) fn front_end_error(stderr: &str) -> Option<String> {
    // What t27b puts before each kind of error, and what t27c does.
    let kinds = [(": parse error in ", "Compile error: "), (": typecheck error in ", "")];
    let mut errors = stderr.lines().filter_map(|line| {
        let (rest, start) =
            kinds.iter().find_map(|(own, start)| Some((line.split_once(own)?.1, start)))?;
        Some(format!("{start}{}", rest.split_once(".t27: ")?.1))
    });
    // The type checker's warnings are listed as errors too.
    first_message(&errors.find(|error| !error.starts_with("warning"))?)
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

/// `text` as a report, as a list of blockers and as an error of the front end.
pub(crate) fn read_output(text: &str) -> Vec<Outcome> {
    let ran = Outcome::Ran(Report::parse(text).into_tests());
    let refused =
        front_end_error(text).map(|message| Outcome::Rejected { stage: Stage::T27C, message });
    [ran, Outcome::Unsupported(blockers(&[text.as_bytes()]))].into_iter().chain(refused).collect()
}
