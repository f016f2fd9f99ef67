//! One worker: it asks its source for candidates, pays for them, and has each judged.

use std::path::Path;
use std::time::Instant;

use cov_preflight::Budget;

use super::Run;
use super::judge::Origin;
use crate::account::{Omission, OmissionKind};
use crate::error::{Error, Result, shown};
use crate::folder;
use crate::listing::{self, InputFile};
use crate::progress::Progress;
use crate::report::Ending;
use crate::source::{Allowance, Batch, Claim, Source};

pub(super) struct Worker<'a> {
    run: &'a Run<'a>,
    /// No worker of an earlier turn had the same.
    index: usize,
    source: Box<dyn Source>,
    /// How many inputs of the corpus its source has heard of.
    heard: usize,
}

impl<'a> Worker<'a> {
    pub(super) fn new(run: &'a Run<'a>, index: usize, source: Box<dyn Source>) -> Self {
        Self { run, index, source, heard: 0 }
    }

    pub(super) fn work(mut self) -> Result<()> {
        let worked = self.load_and_search();
        // Any other end fails the run as it is.
        if matches!(worked, Ok(()) | Err(Error::Budget { .. })) {
            for (claim, candidate) in &self.source.finish()?.candidates {
                self.judge(candidate, claim, Origin::Search)?;
            }
        }
        worked
    }

    fn load_and_search(&mut self) -> Result<()> {
        let run = self.run;
        // First, so that a failure which is saved already is not reduced and saved once more.
        while let Some(path) = run.stored.next_artifact()
            && self.may_load()?
        {
            match folder::read(path) {
                Err(_) if folder::is_gone(path) => {
                    let why = "it is gone, as when another run on this folder has reduced it";
                    run.state().omissions.push(Omission::chosen(
                        OmissionKind::Files,
                        shown(path),
                        why,
                    ));
                }
                input => self.judge(&input?, &Claim::Untried, Origin::Artifact(path))?,
            }
            self.loaded(path)?;
        }
        while let Some(files) = run.stored.next_inputs()
            && self.may_load()?
        {
            self.load(files)?;
        }
        if run.settings.runs == Some(0) || !self.resume_hints()? {
            return Ok(());
        }
        if let Some(input) = run.target.failing_probe.as_ref().filter(|_| self.index == 0) {
            self.judge(input, &Claim::Untried, Origin::Search)?;
        }
        let searched = self.search_on();
        run.state().hints.get_or_insert_default().extend(self.source.hints());
        searched
    }

    /// Whether it got through them. A run from an empty corpus starts afresh.
    fn resume_hints(&mut self) -> Result<bool> {
        let run = self.run;
        if run.plan.is_none() || run.turns == 0 && !run.stored.has_corpus() {
            return Ok(true);
        }
        self.catch_up()?;
        for hint in run.hints.earlier().filter(|hint| hint.len() <= run.max_len) {
            if !self.may_load()? {
                return Ok(false);
            }
            let batch = self.batch(u64::MAX, None, |source, most| source.triage(&[hint], most))?;
            for (claim, candidate) in &batch.candidates {
                self.judge(candidate, claim, Origin::Search)?;
            }
        }
        Ok(true)
    }

    fn search_on(&mut self) -> Result<()> {
        while self.may_search()? {
            self.catch_up()?;
            if !self.search()? {
                break;
            }
            self.run.reduce_if_due()?;
        }
        Ok(())
    }

    /// The limits of time and runs are for the search: a stored input is never left unchecked.
    fn may_load(&self) -> Result<bool> {
        if supervisor::interrupted() {
            return Err(Error::Interrupted);
        }
        Ok(matches!(self.run.state().ending, None | Some(Ending::Time)))
    }

    fn may_search(&self) -> Result<bool> {
        if self.run.clock.is_up() {
            self.run.state().end(Ending::Time);
        }
        Ok(self.may_load()? && self.run.state().ending.is_none())
    }

    /// The source picks the inputs to judge first. All the rest get a fresh process too: one can
    /// pass in a scout thanks to an earlier input, or stay under a limit that is only sampled.
    fn load(&mut self, files: &[InputFile]) -> Result<()> {
        let inputs = files.iter().map(|file| folder::read(&file.path));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mut done = 0;
        while done < inputs.len() && self.may_load()? {
            self.catch_up()?;
            let batch =
                self.batch(u64::MAX, None, |source, most| source.triage(&inputs[done..], most))?;
            for (claim, candidate) in &batch.candidates {
                let place = inputs[done..].iter().position(|input| input == candidate);
                let origin =
                    place.map_or(Origin::Search, |at| Origin::Corpus(&files[done + at].path));
                self.judge(candidate, claim, origin)?;
            }
            for (file, input) in files.iter().zip(&inputs).skip(done).take(batch.inputs as usize) {
                if !batch.candidates.iter().any(|(_, judged)| judged == input) {
                    if !self.may_load()? {
                        return Ok(());
                    }
                    self.judge(input, &Claim::Untried, Origin::Corpus(&file.path))?;
                }
                self.loaded(&file.path)?;
                done += 1;
            }
        }
        Ok(())
    }

    /// Counts a file whose bytes have been judged.
    fn loaded(&mut self, file: &Path) -> Result<()> {
        // A replay file stands for the input that it records.
        if let Some(record) = listing::record_in(file)? {
            self.judge(record.input(), &Claim::Untried, Origin::Artifact(file))?;
        }
        let mut state = self.run.state();
        state.tally.loaded += 1;
        let progress = Progress::Loading { done: state.tally.loaded, total: state.tally.stored };
        drop(state);
        (self.run.listener)(progress);
        Ok(())
    }

    /// Whether there were runs left to make.
    fn search(&mut self) -> Result<bool> {
        let run = self.run;
        let share = {
            let mut state = run.state();
            let limit = run.settings.runs.unwrap_or(u64::MAX);
            let left = limit.saturating_sub(state.tally.runs + state.runs_reserved);
            let share = left.div_ceil(run.settings.jobs.get() as u64);
            state.runs_reserved += share;
            share
        };
        if share == 0 {
            return Ok(false);
        }
        let batch = self.batch(share, run.clock.deadline(), |source, most| source.propose(most));
        {
            let mut state = run.state();
            state.runs_reserved -= share;
            state.tally.runs += batch.as_ref().map_or(0, |batch| batch.inputs);
        }
        let batch = batch?;
        // A scout has run its inputs itself. Any other source's are run when they are judged.
        let in_scout = batch.inputs.min(batch.executions);
        run.state().searched += in_scout;
        for (claim, candidate) in &batch.candidates {
            self.judge(candidate, claim, Origin::Search)?;
        }
        run.state().searched += batch.inputs - in_scout;
        let counts = run.state().counts();
        (run.listener)(Progress::Searching(&counts));
        Ok(true)
    }

    fn judge(&mut self, candidate: &[u8], claim: &Claim, origin: Origin<'_>) -> Result<()> {
        match self.run.judge(candidate, claim, origin, self.index) {
            Ok(true) => self.source.admitted(candidate),
            Ok(false) => {}
            // That is no orderly end: the run has seen a failure, and cannot say if it is real.
            Err(spent @ Error::Budget { .. }) if matches!(claim, Claim::Suspect(_)) => {
                let cause = format!("a failure in a scout could not be confirmed: {spent}");
                self.run.state().end(Ending::Error(cause));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Tells the source what the others have found, and then what is confirmed. The two are read
    /// at one moment: a scout keeps no input for a point that it has been told is known.
    fn catch_up(&mut self) -> Result<()> {
        let state = self.run.state();
        let news = state.corpus.inputs().iter().zip(&state.finders).skip(self.heard);
        let theirs = news.filter(|(_, finder)| **finder != self.index);
        let theirs: Vec<_> = theirs.map(|(input, _)| input.bytes().to_vec()).collect();
        let (frontier, adaptive_timeout) =
            (state.corpus.points().clone(), state.adaptive_timeout.deadline());
        self.heard = state.finders.len();
        drop(state);

        let mut done = 0;
        while done < theirs.len() {
            let batch =
                self.batch(u64::MAX, None, |source, most| source.share(&theirs[done..], most))?;
            for (claim, candidate) in &batch.candidates {
                self.judge(candidate, claim, Origin::Search)?;
            }
            done += batch.inputs as usize;
        }
        self.source.settle(&frontier, adaptive_timeout);
        Ok(())
    }

    /// Has the source make a batch of at most `executions`, and pays for it.
    fn batch(
        &mut self,
        executions: u64,
        until: Option<Instant>,
        make: impl FnOnce(&mut dyn Source, Allowance) -> Result<Batch>,
    ) -> Result<Batch> {
        let run = self.run;
        // Twice the workers, which leaves room to confirm what they propose.
        let shares = 2 * run.settings.jobs.get() as u64;
        let reserved = run.target.subject.ledger().reserve(executions, shares)?;
        let (executions, bytes) = (reserved.attempts(), reserved.candidate_bytes());
        let batch = make(&mut *self.source, Allowance { executions, bytes, until });
        run.clock.set_live(self.index, self.source.live_cpu_time());
        let batch = batch?;
        run.state().executed(batch.executions, batch.bytes);
        // A refusal would drop the batch's candidates, and so is no orderly end.
        reserved.commit(batch.executions, batch.bytes).map_err(Error::Exec)?;

        let is_idle = batch.inputs == 0 && batch.executions == 0 && batch.candidates.is_empty();
        if is_idle && until.is_none_or(|until| Instant::now() < until) {
            // It was allowed an execution and had time, so its next input was too long.
            let limit = run.target.subject.ready().campaign().budgets().candidate_bytes();
            return Err(Error::Budget { budget: Budget::CandidateBytes, limit });
        }
        Ok(batch)
    }
}
