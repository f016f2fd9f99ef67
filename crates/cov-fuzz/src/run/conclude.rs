//! The end of a run: its account, and the report around that.

use super::state::State;
use super::{Run, audit};
use crate::account::{Account, Conclusion, Omission, OmissionKind};
use crate::progress::Progress;
use crate::reach::Reach;
use crate::report::{Audit, Ending, Report};
use crate::target::Target;

impl Run<'_> {
    pub(super) fn report(&self, reach: Option<&mut Reach>) -> Report {
        let one_path = self.one_path();
        self.reduce_the_rest();
        let (seconds, cpu_seconds) = (self.clock.seconds(), self.clock.cpu_seconds());
        let mut state = self.state();
        state.sample(seconds);
        let counts = state.counts();
        let ended = state.ending.clone().unwrap_or(Ending::Runs);

        let mut account = self.account(&state, &ended);
        match one_path {
            Ok(omission) => account.omissions.extend(omission),
            Err(error) => account.errors.push(error.to_string()),
        }
        let audit = self.audit(&state, &ended, &mut account, reach);

        let (seed, runs) = (self.settings.seed, counts.runs);
        let run = self.target.with_variables(&self.settings.commands.run);
        let mut report = Report {
            target: self.target.program.name().into(),
            seed,
            jobs: self.settings.jobs.get(),
            repeat: format!("{run} --seed {seed} --runs {runs}"),
            conclusion: Conclusion::Unchecked,
            reasons: Vec::new(),
            account,
            notes: self.target.notes().into(),
            ended,
            seconds,
            cpu_seconds,
            counts,
            mean_input_length: counts.executed_bytes as f64 / counts.executions.max(1) as f64,
            all_points: self.target.subject.all_points().len(),
            corpus: self.corpus.into(),
            findings: state.findings.saved(),
            expected_panics: state.expected_panics.clone(),
            warnings: state.mishaps.warnings(),
            audit,
            growth: state.growth(),
            execution: self.target.subject.report(),
        };
        report.conclude();
        report
    }

    fn account(&self, state: &State, ended: &Ending) -> Account {
        let counts = state.counts();
        let mut account = Account {
            given: counts.stored,
            checked: counts.loaded,
            searched: state.searched,
            failures: counts.failures,
            omissions: [self.target.omissions(), self.stored.omissions.clone()].concat(),
            errors: Vec::new(),
        };
        account.omissions.extend(self.target.blind_spots());
        let reached = state.corpus.points();
        // The points of an artifact are not kept.
        let known = (!self.stored.has_artifacts()).then_some(reached);
        account.omissions.extend(self.target.unchecked_unsafe(known));
        if state.searched > 0 {
            account.omissions.extend(self.target.unchecked_refusals(reached));
            account.omissions.extend(self.target.unseen_by_scouts());
        }
        account.omissions.extend(state.omissions.iter().cloned());
        if let rejected @ 1.. = state.rejected.len() {
            account.omissions.push(Target::rejection(format!("{rejected} of the stored inputs")));
        }
        account.omissions.extend(state.passes.omission(self.target));
        // Beside a finding, which fails the run and is their likely cause, they stay warnings.
        account.omissions.extend(state.mishaps.unexplained().filter(|_| counts.failures == 0));
        let excused = state.expected_panics.iter().map(|entry| entry.hits).sum();
        account.omissions.extend(self.target.expected.omission(excused));

        let unread = counts.stored.saturating_sub(counts.loaded);
        let searches = self.settings.runs != Some(0);
        let cause = match ended {
            Ending::Interrupted => Some("interrupted".into()),
            Ending::Error(cause) => Some(cause.clone()),
            Ending::Budget(_) if unread > 0 && counts.failures > 0 => Some(format!(
                "only {} of the {} stored inputs were run",
                counts.loaded, counts.stored
            )),
            _ => None,
        };
        let omission = match ended {
            _ if cause.is_some() => None,
            Ending::Findings if unread > 0 => Some(Omission::chosen(
                OmissionKind::Files,
                format!("{unread} of the stored inputs"),
                "the run had found as many failures as it may",
            )),
            _ if counts.failures > 0 || unread > 0 => None,
            _ if searches && state.searched == 0 => Some(Omission::unchosen(
                OmissionKind::Search,
                "no new input was run",
                "the time or a budget was spent first. Raise it, or check only what is stored \
                 with --runs 0",
            )),
            // An artifact that passes is checked, though it earns no point.
            _ if counts.points == 0 && (searches || self.stored.has_corpus()) => {
                Some(Omission::no_points())
            }
            _ => None,
        };
        account.errors.extend(cause);
        account.omissions.extend(omission);
        account
    }

    fn audit(
        &self,
        state: &State,
        ended: &Ending,
        account: &mut Account,
        reach: Option<&mut Reach>,
    ) -> Option<Audit> {
        let is_wanted = self.settings.audit;
        if !is_wanted {
            let why = "it was turned off";
            account.omissions.push(Omission::chosen(OmissionKind::Audit, "the audit", why));
        }
        // The account has the interruption, and with no kept input there is nothing to audit.
        let has_inputs = *ended != Ending::Interrupted && !state.corpus.inputs().is_empty();
        if !has_inputs || !is_wanted && reach.is_none() {
            return None;
        }
        (self.listener)(Progress::Auditing);
        let done = audit::profile(self.target, &state.corpus).and_then(|profile| {
            if let Some(reach) = reach {
                reach.merge(Reach::of(&self.target.subject, &profile));
            }
            let failed = profile.failed().len();
            if !is_wanted && failed > 0 {
                let error = format!("{failed} of the kept inputs failed when run for the page");
                account.errors.push(error);
            }
            is_wanted.then(|| audit::audit(&profile, &state.corpus)).transpose()
        });
        match done {
            Ok(done) => {
                account.errors.extend(done.iter().flat_map(audit::doubts));
                done
            }
            Err(error) => {
                account.errors.push(format!("the audit was not finished: {error}"));
                None
            }
        }
    }
}
