//! What tells apart two failures with one [`Fingerprint`]: where in the subject's own code they were.
//!
//! A fingerprint names the place of a panic, which may lie in the standard library or in a helper,
//! and it names no place at all for an abort, an overflow or a hang. A whole backtrace would tell
//! too much, since one fault is reached along many paths. So each kind of failure keeps the part
//! of its backtrace that stays the same from one input to the next.

use std::collections::BTreeSet;
use std::fmt;

use cov_exec::{Backtrace, Frame, Subject};
use serde::{Deserialize, Serialize};

use crate::fingerprint::printable;
use crate::{FailureKind, Fingerprint};

/// A function of at most this many lines is a helper: the fault is as likely its caller's.
const HELPER_LINES: u32 = 10;

/// A helper may be called by a helper. Beyond that, a caller is only the way to the fault.
const MOST_CALLERS: usize = 2;

/// A function that is on an overflowed stack this often is part of the recursion.
const ROUNDS: usize = 3;

/// The part of a backtrace that identifies a failure. By default it is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Callers(Option<Known>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Known {
    /// The innermost line, and the functions that called it if it is a helper's.
    Line { place: String, called_by: Vec<String> },
    /// The function that does not return, and then those that it was called from.
    Loop(Vec<String>),
    /// The functions that call each other.
    Recursion(BTreeSet<String>),
}

impl Callers {
    /// Those of a failure of `subject` with this fingerprint and this backtrace.
    pub fn of(fingerprint: &Fingerprint, backtrace: &Backtrace, subject: &Subject) -> Callers {
        let frames = backtrace.frames();
        let known = match fingerprint.kind() {
            FailureKind::Timeout => {
                let functions = distinct(frames).map(|frame| frame.function.clone());
                (!frames.is_empty()).then(|| Known::Loop(functions.collect()))
            }
            FailureKind::StackOverflow => recursion(frames),
            // An overflow on a thread without Rust's handler is a bare signal.
            FailureKind::Signal if backtrace.is_cut() => recursion(frames),
            _ => None,
        };
        Callers(known.or_else(|| line(frames, subject)))
    }

    /// Whether there was a backtrace to go by.
    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// Whether two failures with one fingerprint may be the same. What is unknown is like anything.
    ///
    /// Samples cannot tell a loop from the callee that has all its time, so a hang is like one in
    /// a function that it was called from. Recursions are alike if they share a function.
    pub fn is_like(&self, other: &Callers) -> bool {
        match (&self.0, &other.0) {
            (None, _) | (_, None) => true,
            (Some(Known::Loop(a)), Some(Known::Loop(b))) => {
                let lies_in =
                    |a: &[String], b: &[String]| a.first().is_some_and(|it| b.contains(it));
                lies_in(a, b) || lies_in(b, a)
            }
            (Some(Known::Recursion(a)), Some(Known::Recursion(b))) => !a.is_disjoint(b),
            (a, b) => a == b,
        }
    }

    /// Whether they can tell apart two failures that have this fingerprint.
    pub(crate) fn add_to(&self, fingerprint: &Fingerprint) -> bool {
        let line = fingerprint.site().and_then(|site| Some(site.rsplit_once(':')?.0));
        match &self.0 {
            // Cargo names a member's files without their root.
            Some(Known::Line { place, called_by }) if called_by.is_empty() => {
                line.is_none_or(|line| place != line && !place.ends_with(&format!("/{line}")))
            }
            known => known.is_some(),
        }
    }

    /// The innermost line of the subject's own, as `FILE:LINE`. A hang or a recursion has none.
    pub fn place(&self) -> Option<&str> {
        match &self.0 {
            Some(Known::Line { place, .. }) => Some(place),
            _ => None,
        }
    }
}

/// The innermost frame of each function.
fn distinct(frames: &[Frame]) -> impl Iterator<Item = &Frame> {
    let mut seen = BTreeSet::new();
    frames.iter().filter(move |frame| seen.insert(&frame.function))
}

fn line(frames: &[Frame], subject: &Subject) -> Option<Known> {
    let first = frames.first()?;
    let calls = distinct(frames).zip(distinct(frames).skip(1)).take(MOST_CALLERS);
    let calls = calls.take_while(|(callee, _)| is_in_helper(callee, subject));
    Some(Known::Line {
        place: format!("{}:{}", first.source, first.line),
        called_by: calls.map(|(_, caller)| caller.function.clone()).collect(),
    })
}

fn is_in_helper(frame: &Frame, subject: &Subject) -> bool {
    let around = subject.map().functions().iter().filter(|function| {
        (function.line()..=function.last_line()).contains(&frame.line)
            && subject.source(function.file()) == Some(&frame.source)
    });
    let lengths = around.map(|function| function.last_line() - function.line() + 1);
    lengths.min().is_some_and(|lines| lines <= HELPER_LINES)
}

fn recursion(frames: &[Frame]) -> Option<Known> {
    let times = |frame: &Frame| frames.iter().filter(|it| it.function == frame.function).count();
    let repeated = distinct(frames).filter(|frame| times(frame) >= ROUNDS);
    let functions: BTreeSet<_> = repeated.map(|frame| frame.function.clone()).collect();
    (!functions.is_empty()).then_some(Known::Recursion(functions))
}

/// A phrase to put after a fingerprint: "at parser/src/lex.rs:41, called by parser::header".
impl fmt::Display for Callers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&match &self.0 {
            None => "at an unknown place".into(),
            Some(Known::Line { place, called_by }) => {
                let callers = called_by.iter().map(|caller| format!(", called by {caller}"));
                format!("at {place}{}", callers.collect::<String>())
            }
            Some(Known::Loop(functions)) => format!("in {}", functions.first().map_or("", |it| it)),
            Some(Known::Recursion(functions)) => {
                format!("in {}", Vec::from_iter(functions.iter().cloned()).join(" and "))
            }
        }))
    }
}
