//! Naming the bug that a failing input shows, whichever tool found it.
//!
//! The input runs under AddressSanitizer, so that corrupt memory is seen at its cause.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use cli_output::{inline, line};
use cov_cargo::{BuildOptions, Project};
use cov_exec::cov_preflight::{CoverageCampaign, preflight_ready};
use cov_exec::{Limits, Sanitizer, Supervisor};
use cov_replay::Fingerprint;

use super::list::Subject;

/// Both tools run under these.
pub(super) const TIMEOUT: Duration = Duration::from_secs(2);
const MEMORY: u64 = 2 << 30;

/// The innermost frames that the list's texts are looked for in.
const FRAMES: usize = 4;
/// Of an input whose failure the list lacks.
const SHOWN_BYTES: usize = 600;

pub(super) struct Judge<'a> {
    listed: &'a Subject,
    built: cov_exec::Subject,
    /// The failures that the list lacks, each of which is told once.
    unlisted: RefCell<BTreeSet<Fingerprint>>,
}

struct Limited;

impl Supervisor for Limited {
    fn limits(&self) -> Limits {
        Limits::new(TIMEOUT).by_own_time().with_memory(MEMORY)
    }
}

impl<'a> Judge<'a> {
    /// Refuses a list in which an input does not show its own bug.
    pub(super) fn new(listed: &'a Subject) -> Result<Judge<'a>> {
        let project = Project::find(&super::project())?;
        let (variable, options) = Sanitizer::Address.options(MEMORY);
        let campaign = CoverageCampaign::new(&listed.name, "published").with_env(variable, options);
        let ready = preflight_ready(&campaign, &project.host())?;
        let sanitized = BuildOptions::new().sanitizer(Sanitizer::Address);
        let built = project.build(&listed.name, &sanitized, &ready)?;
        let built = cov_exec::Subject::new(&ready, built.binary())?;
        let judge = Judge { listed, built, unlisted: RefCell::default() };
        for (index, bug) in listed.bugs.iter().enumerate() {
            let shown = judge.bug_of(&bug.input()?)?;
            ensure!(
                shown == Some(index),
                "{}: the input of `{}` does not show it",
                listed.name,
                bug.name
            );
        }
        Ok(judge)
    }

    /// The literals that our tool harvests by itself.
    pub(super) fn literals(&self) -> Vec<Vec<u8>> {
        cov_cargo::literals(&self.built)
    }

    /// The place in the list of the first bug that the input shows.
    pub(super) fn bug_of(&self, input: &[u8]) -> Result<Option<usize>> {
        let run = self.built.run(&Limited, input)?;
        let Some(fingerprint) = Fingerprint::of(&run, &self.built) else { return Ok(None) };
        let backtrace = self.built.backtrace(&Limited, &run)?;
        let calls = backtrace.frames().iter().map(|frame| format!("; in {frame}"));
        // A sanitizer's second line says whether it was a read or a write.
        let access =
            run.symptoms().sanitizer.as_ref().and_then(|report| report.text.lines().nth(1));
        let text = format!(
            "{fingerprint}; {}{}",
            access.unwrap_or_default(),
            calls.take(FRAMES).collect::<String>()
        );
        let shows = |bug: &super::Bug| bug.shows.iter().any(|words| text.contains(words));
        let bug = self.listed.bugs.iter().position(shows);
        if bug.is_none() && self.unlisted.borrow_mut().insert(fingerprint) {
            let start = hex::encode(&input[..input.len().min(SHOWN_BYTES)]);
            line(inline(format!("{}: not in the list: {text}; input {start}", self.listed.name)));
        }
        Ok(bug)
    }
}
