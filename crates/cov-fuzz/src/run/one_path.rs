//! A subject that every input takes down the same path.
//!
//! That is what a program looks like which exits before its work, or ignores its input, or hands
//! it to code with no coverage. Straight-line code looks the same, but leaves no line unrun.

use cov_exec::{CorpusProfile, FileCoverage};

use super::Run;
use super::judge::Origin;
use crate::account::{Omission, OmissionKind};
use crate::error::{Error, Result};
use crate::report::Ending;
use crate::source::Claim;

/// Fewer inputs than this take one path as a matter of course.
const INPUTS_TO_REMARK: u64 = 10;

/// After this many, one path is no chance.
const INPUTS_TO_REFUSE: u64 = 100;

impl Run<'_> {
    /// What was not checked, if no input made a difference.
    pub(super) fn one_path(&self) -> Result<Option<Omission>> {
        if self.inputs_on_one_path() < INPUTS_TO_REMARK {
            return Ok(None);
        }
        // A scout proposes no input that reaches less than another, as the empty one often does.
        if self.target.is_fuzz_target() && self.settings.runs != Some(0) {
            match self.judge(&[], &Claim::Untried, Origin::Search, 0) {
                // What the run has seen so far must then do.
                Ok(_) | Err(Error::Budget { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let inputs = self.inputs_on_one_path();
        if inputs == 0 {
            return Ok(None);
        }

        let kept = self.state().corpus.inputs().to_vec();
        let supervisor = self.target.supervisor(self.target.timeout);
        let profile = CorpusProfile::collect(&self.target.subject, &supervisor, kept)?;
        if !profile.failed().is_empty() {
            return Err(Error::Settings("the one kept input failed when it ran again".into()));
        }
        let files = profile.files();
        let unrun = files.iter().find_map(|file| Some((&file.source, first_unrun_line(file)?)));
        let entered = files.iter().filter(|file| file.lines.iter().any(|(_, count)| *count > 0));
        let is_fuzz_target = self.target.is_fuzz_target();
        let evidence = match unrun {
            Some((source, line)) => Some(format!("{source}:{line} never ran")),
            None if is_fuzz_target && entered.count() == 1 => {
                Some("only the target's own file ran".into())
            }
            None => None,
        };

        let what = format!("no input reached more than the first, of {inputs}");
        let dependency = "a dependency does the work, name it in a campaign's `dependency-roots`";
        let omission = match evidence {
            // In a cargo-fuzz target every dependency counts already.
            None if is_fuzz_target => return Ok(None),
            None => Omission::chosen(OmissionKind::Code, what, format!("if {dependency}")),
            Some(evidence) if inputs < INPUTS_TO_REFUSE || self.settings.allow_one_path => {
                Omission::chosen(OmissionKind::Code, what, evidence)
            }
            Some(evidence) => {
                let advice =
                    if is_fuzz_target { String::new() } else { format!("If {dependency}. ") };
                let why = format!(
                    "{evidence}. The subject may exit before its work, or need a valid input in \
                     the corpus. {advice}If one path is right, say so with --allow-one-path"
                );
                Omission::unchosen(OmissionKind::Code, what, why)
            }
        };
        Ok(Some(omission))
    }

    /// Zero if two inputs differed, or if the run is no pass in any case.
    fn inputs_on_one_path(&self) -> u64 {
        let state = self.state();
        let counts = state.counts();
        let is_whole = !matches!(state.ending, Some(Ending::Interrupted | Ending::Error(_)));
        let is_one = counts.kept == 1 && !state.paths_differ && counts.failures == 0;
        if is_whole && is_one { counts.loaded + counts.runs } else { 0 }
    }
}

/// Of the functions that were entered. A line is taken for that of the last function to start.
fn first_unrun_line(file: &FileCoverage) -> Option<u32> {
    let was_entered = |line: u32| {
        let function = file.functions.iter().rfind(|function| function.line <= line);
        function.is_some_and(|function| function.count > 0)
    };
    let unrun = file.lines.iter().filter(|(_, count)| *count == 0);
    unrun.map(|&(line, _)| line).find(|&line| was_entered(line))
}
