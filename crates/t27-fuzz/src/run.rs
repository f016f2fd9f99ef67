//! A run: the survey, the cases in batches, the reductions, the report.
//!
//! The survey replays the fixtures and tries a probe of each construct, which gives the profile.
//! Workers then generate and judge the cases, and queue what disagrees. Whatever ends a run, what it
//! has found until then is reported.

mod blank;
mod cases;
mod ignorable;
mod plan;
mod settings;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use t27_oracle::{EngineName, Judgement, Signature};

use plan::Plan;
pub use settings::{Progress, Settings};

use crate::engines::Engines;
use crate::error::{Error, Result};
use crate::fixture::{Fixture, Fixtures};
use crate::guide::Guide;
use crate::out::OutFolder;
use crate::profile;
use crate::reduce::{LazySample, Queue, Reducer, Suspect};
use crate::report::{self, Omission, Report, Standing};
use crate::selection::CaseId;
use crate::workers::{self, Deadline, lock};

/// Runs the cases that `settings` ask for, reduces what disagrees, and writes the results.
///
/// After Ctrl-C, in a program that called [`supervisor::handle_interrupts`], the report covers
/// the batches that were finished and is marked as partial.
pub fn fuzz(
    engines: &Engines,
    fixtures: &Fixtures,
    settings: &Settings,
    progress: &(dyn Fn(Progress<'_>) + Sync),
) -> Result<Report> {
    drive(engines, fixtures, settings, None, progress)
}

/// Like [`fuzz`], with the cases that `guide` chooses.
pub fn fuzz_guided(
    engines: &Engines,
    fixtures: &Fixtures,
    settings: &Settings,
    guide: &mut dyn Guide,
    progress: &(dyn Fn(Progress<'_>) + Sync),
) -> Result<Report> {
    drive(engines, fixtures, settings, Some(guide), progress)
}

fn drive(
    engines: &Engines,
    fixtures: &Fixtures,
    settings: &Settings,
    guide: Option<&mut dyn Guide>,
    progress: &(dyn Fn(Progress<'_>) + Sync),
) -> Result<Report> {
    if settings.cases.is_none() && settings.time.is_none() {
        return Err(Error::Settings("a run needs a number of cases or a time".to_owned()));
    }
    if settings.first.checked_add(settings.cases.unwrap_or(0)).is_none() {
        return Err(Error::Settings(format!("case numbers end at {}", u64::MAX - 1)));
    }
    let started = Instant::now();
    let out = OutFolder::lock(&settings.out)?;
    report::check_replaceable(&out.path().join(report::FILE_NAME))?;
    settings.json.as_deref().map_or(Ok(()), report::check_replaceable)?;
    let fixtures = &fixtures.shared_among(&engines.on_t27c_front_end());
    let plan = match Plan::new(engines, fixtures, settings, progress) {
        Ok(plan) => plan,
        Err(Error::Interrupted) => return blank::publish(Some(engines), settings, out, None),
        Err(error) => {
            warn_if_stale(blank::publish(Some(engines), settings, out, Some(&error)));
            return Err(error);
        }
    };
    let mut run = Run::start(engines, settings, progress, started, plan)?;
    let judged = match guide {
        Some(guide) => run.judge_guided(guide),
        None => run.judge_all(None),
    };
    note_end(&mut lock(&run.tally).report, &judged);
    match judged {
        Ok(()) | Err(Error::Interrupted) => run.finish(out),
        // What was found until then is still worth keeping.
        Err(error) => run.finish(out).and(Err(error)),
    }
}

/// Replaces the report in the folder of `settings` with an empty, unchecked one that gives
/// `error` as its cause. It is for a run whose engines could not be opened: the last run's report
/// would otherwise pass for its own.
pub fn record_failure(settings: &Settings, error: &Error) {
    let publish = |out| blank::publish(None, settings, out, Some(error));
    warn_if_stale(OutFolder::lock(&settings.out).and_then(publish));
}

/// Marks a report as partial if a stage of its run ended early, and says why.
fn note_end(report: &mut Report, ended: &Result<()>) {
    report.partial |= ended.is_err();
    if let Err(error) = ended
        && !matches!(error, Error::Interrupted)
    {
        let what = format!("the run was stopped: {error}");
        report.working.omissions.push(Omission::new(Standing::Unchecked, what));
    }
}

/// The run has failed already, and its own error is the one to return. There is no report to
/// put this one in, so it is only logged.
fn warn_if_stale(published: Result<Report>) {
    if let Err(error) = published {
        tracing::warn!("the last run's report could not be replaced: {error}");
    }
}

struct Run<'a> {
    engines: &'a Engines,
    settings: &'a Settings,
    progress: &'a (dyn Fn(Progress<'_>) + Sync),
    started: Instant,
    profile: report::SavedProfile,
    /// What a finding's header says of where its case came from.
    provenance: String,
    /// The engines of each lane of the profile.
    audiences: Vec<Vec<EngineName>>,
    /// The fixtures that fail today.
    known: Vec<&'a Fixture>,
    /// What the engines made of each probe.
    probed: Vec<Judgement>,
    /// The source and the judgement of the first cases, on which a guessed trigger is tested.
    sampled: Mutex<BTreeMap<u64, (String, Judgement)>>,
    generated: AtomicU64,
    tally: Mutex<Tally>,
    queue: Mutex<Queue>,
}

/// All that a run keeps of its cases, besides the queue.
struct Tally {
    report: Report,
    suspects: BTreeMap<Signature, u64>,
    removed: BTreeMap<String, u64>,
    saved: BTreeMap<CaseId, String>,
}

impl<'a> Run<'a> {
    fn start(
        engines: &'a Engines,
        settings: &'a Settings,
        progress: &'a (dyn Fn(Progress<'_>) + Sync),
        started: Instant,
        Plan { mut survey, profile, audiences }: Plan<'a>,
    ) -> Result<Self> {
        let (known, probes) = (survey.failing.split_off(0), survey.suspects.split_off(0));
        let probed = survey.probed.split_off(0);
        let profile = profile::save(&profile, &settings.out)?;
        let mut report = blank::report(Some(engines), settings, survey, profile.clone());
        report.repeat = report.repeat_command(Some(&settings.out));
        progress(Progress::Surveyed(&report));
        let (suspects, removed, saved) = Default::default();
        let tally = Mutex::new(Tally { report, suspects, removed, saved });
        let queue = Mutex::new(Queue::new(settings.per_signature.get(), settings.avoid));
        let run = Self {
            engines,
            settings,
            progress,
            started,
            provenance: format!("{} (generator {})", profile.id, t27_gen::VERSION),
            profile,
            audiences,
            known,
            probed,
            sampled: Mutex::default(),
            generated: AtomicU64::new(0),
            tally,
            queue,
        };
        probes.into_iter().for_each(|suspect| run.enqueue(suspect));
        Ok(run)
    }

    /// Reduces the disagreements, unless the run is partial, and writes the results.
    fn finish(self, out: OutFolder) -> Result<Report> {
        let sample = || self.sample();
        let reducer = Reducer {
            sample: LazySample::new(Some(&self.probed), &sample),
            engines: self.engines,
            known: &self.known,
            avoid: self.settings.avoid,
            profile: &self.provenance,
            deadline: Deadline::new(Instant::now(), Some(self.settings.reduce_time))
                .or_sooner(Deadline::new(self.started, self.settings.time)),
        };
        let progress = |done, total| (self.progress)(Progress::Reducing { done, total });
        let mut tally = lock(&self.tally);
        let Tally { report, suspects, removed, saved } = &mut *tally;
        let reduced = match report.partial {
            true => Ok(()),
            false => reducer.run(&self.queue, self.settings.jobs.get(), &progress),
        };
        note_end(report, &reduced);
        self.engines.add_incidents(&mut report.account);
        report.working.reductions = lock(&self.queue).take_reductions();
        report.working.suspects = std::mem::take(suspects).into_iter().collect();
        for replay in &mut report.fixtures {
            replay.removed = removed.get(&replay.name).copied().unwrap_or(0);
        }
        report.seconds = self.started.elapsed().as_millis() as f64 / 1000.0;
        report.publish(out, self.settings.json.as_deref(), saved)?;
        match reduced {
            Ok(()) | Err(Error::Interrupted) => Ok(report.clone()),
            Err(error) => Err(error),
        }
    }

    fn judge_guided(&mut self, guide: &mut dyn Guide) -> Result<()> {
        // The seed and the number of a guided case do not give its program.
        self.provenance += ", guided";
        guide.begin(&self.profile.content)?;
        let judged = self.judge_all(Some(guide));
        let ended = guide.end().map(|guidance| {
            let report = &mut lock(&self.tally).report;
            let crash = |how| format!("{}, built with coverage, {how}", guidance.compiler);
            report.account.crashes.extend(guidance.crashes.iter().map(crash));
            report.guidance.push(guidance);
        });
        workers::first_error(ended, judged)
    }

    fn enqueue(&self, suspect: Suspect) {
        let signature = &suspect.disagreement.signature;
        let may_be_known =
            self.settings.avoid && self.known.iter().any(|f| f.has_signature(signature));
        let may_be_inherited = suspect.ignores_trigger || self.engines.baseline.is_some();
        lock(&self.queue).offer(suspect, may_be_known || may_be_inherited);
    }
}
