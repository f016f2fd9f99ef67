//! Panics that the user knows of, and has chosen to go on past.
//!
//! The [`file`] lists them by place or message. A run is excused only if those panics are all that
//! went wrong in it. So before a run is classified, [`Expected::blame`] moves the blame to whatever
//! else it showed: another panic, a sanitizer's report, or an end that a panic does not explain.
//! That failure is then fingerprinted, reduced and replayed like any other.

mod file;

use std::path::Path;

use cov_exec::{Execution, Exit, Panic, Subject, Symptoms};
use cov_replay::{FailureKind, Fingerprint};
use serde::{Deserialize, Serialize};
use signal_hook::consts::SIGABRT;

use crate::account::{Omission, OmissionKind};
use crate::error::{Error, Result};
use crate::failure;
use crate::target::PANICKED;
pub(crate) use file::{DEFAULT_NAME, Entry, read};

/// What a `join` says when it passes on the panic of its thread.
const PASSED_ON: [&str; 2] = [": Any { .. }", "a scoped thread panicked"];

/// Any number of threads have these words, where the standard hook prints no number after them.
const UNNAMED: &str = "'<unnamed>'";

/// What the runtime says when a panic can unwind no further. It then aborts.
const CANNOT_UNWIND: [&str; 2] =
    ["panic in a function that cannot unwind", "panic in a destructor during cleanup"];

/// The crate, as both manglings name it, that is linked unless the program has `panic = "abort"`.
const UNWINDER: &[u8] = b"12panic_unwind";

/// As much as a [`Subject`] reads.
const MAX_BINARY_BYTES: u64 = 4 << 30;

/// Enough of the places that an entry matched to show that it is too wide.
const MOST_PLACES: usize = 16;

/// An entry of the file of expected panics, and what it matched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExpectedPanic {
    /// Where the entry stands, as `FILE:LINE`.
    pub entry: String,
    /// The place that it asks for.
    pub at: Option<String>,
    /// The text that it asks for in the message.
    pub message: Option<String>,
    /// The user's reason for it.
    pub reason: Option<String>,
    /// How many inputs were seen to meet it. A scout shows only a sample of its panics.
    pub hits: u64,
    /// Where those panics were raised.
    pub places: Vec<String>,
    /// The start of the first such input, escaped as in a byte string.
    pub input: Option<String>,
}

impl ExpectedPanic {
    /// Adds what the same entry matched elsewhere.
    pub(crate) fn add(&mut self, hits: u64, places: &[String], input: Option<&str>) {
        self.hits += hits;
        self.places.extend_from_slice(places);
        self.places.sort();
        self.places.dedup();
        self.places.truncate(MOST_PLACES);
        self.input = self.input.take().or(input.map(Into::into));
    }
}

/// The entries, for one subject.
#[derive(Debug)]
pub(crate) struct Expected {
    entries: Vec<Entry>,
    subject: Subject,
    must_return: bool,
    unwinds: bool,
}

impl Expected {
    pub(crate) fn new(entries: Vec<Entry>, subject: &Subject, must_return: bool) -> Result<Self> {
        let program = subject.program();
        let is_unwinder = |binary: Vec<u8>| memchr::memmem::find(&binary, UNWINDER).is_some();
        let read = || storage::read(program, MAX_BINARY_BYTES).map_err(Error::io("read", program));
        // Without its symbols, or its own standard library, nothing shows that it does not.
        let unwinds = !entries.is_empty() && (!subject.sees_every_panic() || is_unwinder(read()?));
        Ok(Self { entries, subject: subject.clone(), must_return, unwinds })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// For each entry, the pieces that a message must hold.
    pub(crate) fn messages(&self) -> impl Iterator<Item = &[String]> {
        self.entries.iter().map(|entry| &*entry.pieces)
    }

    /// Whether a panic is no more than the sequel of another.
    pub(crate) fn only_follows(panic: &Panic) -> bool {
        says(panic, PASSED_ON) || says(panic, CANNOT_UNWIND)
    }

    /// What a search can miss once an expected panic has taken a scout down.
    pub(crate) fn avoided() -> Omission {
        let what = "some failures on inputs like those of an expected panic";
        let why = "that panic ends a scout which aborts at it, as one must to see past a panic \
                   hook of the target's, and such a scout seldom tries the like again";
        Omission::chosen(OmissionKind::Failures, what, why)
    }

    /// Each entry, with nothing matched yet.
    pub(crate) fn tally(&self) -> Vec<ExpectedPanic> {
        self.entries.iter().map(|entry| entry.written.clone()).collect()
    }

    /// Leaves an expected panic to blame only if it is all that went wrong.
    pub(crate) fn blame(&self, exit: Exit, stderr: &[u8], symptoms: &mut Symptoms) {
        let Symptoms { panic: Some(blamed), panics, sanitizer, left_main, .. } = symptoms else {
            return;
        };
        let all = || std::iter::once(&*blamed).chain(panics.iter());
        let Some(expected) = all().find(|panic| self.expects(panic)) else { return };
        // A `join` passes on the panic of another thread, never one of its own.
        let passes_on_nothing = |join: &Panic| {
            let threads = panics.iter().filter(|it| self.expects(it)).map(|it| &it.thread);
            let threads: Vec<_> = threads.flatten().collect();
            let is_own = |it: &String| !it.ends_with(UNNAMED) && Some(it) == join.thread.as_ref();
            says(join, PASSED_ON) && !threads.is_empty() && threads.into_iter().all(is_own)
        };
        let is_other = |panic: &&Panic| {
            !self.expects(panic) && (!Self::only_follows(panic) || passes_on_nothing(panic))
        };
        let ends_by_one = cov_cargo::has_panicked(stderr)
            && all().any(|it| cov_cargo::may_have_unwound_with(stderr, &it.message));
        let explains_exit = match exit {
            // A program can choose that code too, so it needs a sign that a panic was the cause.
            Exit::Code(PANICKED) if *left_main || ends_by_one => true,
            // It returns if a hook of its own has kept the panic from ours.
            Exit::Code(0) if self.must_return => !cov_cargo::has_exited(stderr),
            Exit::Code(code) => self.subject.ready().campaign().success_codes().contains(&code),
            Exit::Signal(SIGABRT) => !self.unwinds || all().any(|it| says(it, CANNOT_UNWIND)),
            _ => false,
        };
        let is_all = explains_exit && sanitizer.is_none();
        symptoms.panic = all().find(is_other).or(is_all.then_some(expected)).cloned();
    }

    /// Whether this run failed by expected panics alone. That is unknown if any report is missing.
    pub(crate) fn excuses(&self, run: &Execution) -> bool {
        let is_panic = |it: Fingerprint| it.kind() == FailureKind::Panic;
        run.symptoms().panic.iter().any(|blamed| self.expects(blamed))
            && !run.symptoms().has_gap
            && Fingerprint::of(run, &self.subject).is_some_and(is_panic)
    }

    /// Whether any of the panics is an expected one.
    pub(crate) fn is_met(&self, symptoms: &Symptoms) -> bool {
        symptoms.panic.iter().chain(&symptoms.panics).any(|panic| self.expects(panic))
    }

    fn expects(&self, panic: &Panic) -> bool {
        self.matching(panic).next().is_some()
    }

    /// Counts an input towards each entry that one of its panics matches.
    pub(crate) fn count(&self, tally: &mut [ExpectedPanic], symptoms: &Symptoms, input: &[u8]) {
        for (index, row) in tally.iter_mut().enumerate() {
            let panics = symptoms.panic.iter().chain(&symptoms.panics);
            let met: Vec<_> = panics.filter(|it| self.matching(it).any(|at| at == index)).collect();
            let places = met.iter().filter_map(|panic| {
                let at = panic.location.as_ref()?;
                let file = self.name_under_root(&at.file).unwrap_or_else(|| at.file.clone());
                Some(format!("{file}:{}:{}", at.line, at.column))
            });
            if !met.is_empty() {
                row.add(1, &places.collect::<Vec<_>>(), Some(&failure::shown(input)));
            }
        }
    }

    /// What is left unchecked when so many `inputs` are excused.
    pub(crate) fn omission(&self, inputs: u64) -> Option<Omission> {
        let file = &self.entries.first().filter(|_| inputs > 0)?.file;
        let why = format!(
            "{file} expects them. A later panic that prints no report, such as a \
             `resume_unwind`, can be taken for one of them"
        );
        Some(Omission::chosen(
            OmissionKind::Failures,
            "expected panics, and the code after them",
            why,
        ))
    }

    fn matching<'a>(&'a self, panic: &'a Panic) -> impl Iterator<Item = usize> + 'a {
        let file = panic.location.as_ref().filter(|_| !self.is_empty()).map(|at| &at.file);
        let named = file.and_then(|file| self.name_under_root(file));
        (0..self.entries.len()).filter(move |&at| self.entries[at].matches(panic, named.as_deref()))
    }

    /// As a finding names the file.
    fn name_under_root(&self, file: &str) -> Option<String> {
        let path = Some(Path::new(file)).filter(|path| path.is_absolute())?;
        Some(self.subject.locate(path)?.to_string())
    }
}

fn says(panic: &Panic, words: [&str; 2]) -> bool {
    words.iter().any(|it| panic.message.ends_with(it))
}
