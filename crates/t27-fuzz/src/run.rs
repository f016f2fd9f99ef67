//! A run: the survey, the cases in batches, the reductions, the report.

mod blank;
mod settings;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Instant;

use t27_gen::{Choices, Generated, Profile};
use t27_oracle::{Case, Class, EngineName, Judgement, Signature, Verdict};

pub use settings::{Progress, Settings};

use crate::engines::{Before, Engines};
use crate::error::{Error, Result};
use crate::fixture::{self, Fixture, Fixtures, Notes};
use crate::guide::Guide;
use crate::out::OutFolder;
use crate::profile;
use crate::reduce::{Queue, Reducer, Suspect};
use crate::report::{self, Origin, Report, add, keep_first};
use crate::selection::CaseId;
use crate::survey::Survey;
use crate::workers::{self, Deadline, lock};

/// For engines that take one case at a time: fewer, and the threads mostly wait for the tally.
const LEAST_BATCH: usize = 20;

/// The cases of all batches under way. Each takes about 100 KiB, whatever the number of cores.
const MOST_AT_ONCE: usize = 2500;

/// A batch cannot be stopped halfway, so a run against the clock takes short ones. The fixed cost
/// of a compilation is then about a fifth.
const TIMED_BATCH: usize = 100;

/// The share of a bounded run's time that cases may take, once there is something to reduce.
const SHARE_FOR_CASES: f64 = 0.5;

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
    let mut run = Run::start(engines, fixtures, settings, progress)?;
    if lock(&run.tally).report.partial {
        return run.finish();
    }
    let judged = match guide {
        Some(guide) => run.judge_guided(guide),
        None => run.judge_all(None),
    };
    lock(&run.tally).report.partial |= judged.is_err();
    match judged {
        Ok(()) | Err(Error::Interrupted) => run.finish(),
        // What was found until then is still worth keeping.
        Err(error) => run.finish().and(Err(error)),
    }
}

/// Replaces the results in the folder of `settings` with an empty, unchecked report that gives
/// `error` as its cause. It is for a run whose engines could not be opened: the last run's report
/// would otherwise pass for its own.
pub fn record_failure(settings: &Settings, error: &Error) {
    let publish = |out| blank::publish_failure(None, settings, &out, error);
    warn_if_stale(OutFolder::lock(&settings.out).and_then(publish));
}

/// The error that stopped the run is the one to return, so this one is only logged.
fn warn_if_stale(published: Result<()>) {
    if let Err(error) = published {
        tracing::warn!("the last run's report could not be replaced: {error}");
    }
}

/// What the engines and the fixtures leave a run to do.
struct Plan<'a> {
    survey: Survey<'a>,
    profile: Profile,
    audiences: Vec<Vec<EngineName>>,
}

impl<'a> Plan<'a> {
    fn new(engines: &Engines, fixtures: &'a Fixtures, settings: &Settings) -> Result<Self> {
        let survey = Survey::take(engines, fixtures)?;
        let lacks = survey.engines.iter();
        let lacks: Vec<_> = lacks
            .map(|(name, e)| (name.clone(), e.unsupported.keys().copied().collect()))
            .collect();
        let profile = match &settings.profile {
            Some(given) => given.clone(),
            None => profile::derive(&lacks, if settings.avoid { &survey.failing } else { &[] })?,
        };
        let audiences = profile::audiences(&profile, &engines.names())?;
        Ok(Self { survey, profile, audiences })
    }
}

struct Run<'a> {
    engines: &'a Engines,
    settings: &'a Settings,
    progress: &'a (dyn Fn(Progress<'_>) + Sync),
    started: Instant,
    out: OutFolder,
    profile: report::SavedProfile,
    /// What a finding's header says of where its case came from.
    provenance: String,
    /// The engines of each lane of the profile.
    audiences: Vec<Vec<EngineName>>,
    /// The fixtures that fail today.
    known: Vec<&'a Fixture>,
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
    /// Locks the folder, replays the fixtures, probes the engines and saves the profile.
    /// If the engines fail at that, the folder gets an empty, unchecked report with the cause.
    fn start(
        engines: &'a Engines,
        fixtures: &'a Fixtures,
        settings: &'a Settings,
        progress: &'a (dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Self> {
        let started = Instant::now();
        let out = OutFolder::lock(&settings.out)?;
        report::check_replaceable(&out.path().join(report::FILE_NAME))?;
        settings.json.as_deref().map_or(Ok(()), report::check_replaceable)?;

        let (mut report, audiences, known, probes) = match Plan::new(engines, fixtures, settings) {
            Ok(Plan { mut survey, profile, audiences }) => {
                let (known, probes) = (survey.failing.split_off(0), survey.suspects.split_off(0));
                let profile = profile::save(&profile, out.path())?;
                (blank::report(Some(engines), settings, survey, profile), audiences, known, probes)
            }
            Err(Error::Interrupted) => {
                let report = blank::unbegun(Some(engines), settings, &out)?;
                let audiences = profile::audiences(&report.profile.content, &engines.names())?;
                (report, audiences, Vec::new(), Vec::new())
            }
            Err(error) => {
                warn_if_stale(blank::publish_failure(Some(engines), settings, &out, &error));
                return Err(error);
            }
        };
        let profile = report.profile.clone();
        report.repeat = report.repeat_command(out.path());
        if !report.partial {
            progress(Progress::Surveyed(&report));
        }
        let (suspects, removed, saved) = Default::default();
        let tally = Mutex::new(Tally { report, suspects, removed, saved });
        let queue = Mutex::new(Queue::new(settings.per_signature.get(), settings.avoid));
        let run = Self {
            engines,
            settings,
            progress,
            started,
            out,
            provenance: format!("{} (generator {})", profile.id, t27_gen::VERSION),
            profile,
            audiences,
            known,
            tally,
            queue,
        };
        probes.into_iter().for_each(|suspect| run.enqueue(suspect));
        Ok(run)
    }

    /// Reduces the disagreements, unless the run is partial, and writes the results.
    fn finish(self) -> Result<Report> {
        let reducer = Reducer {
            engines: self.engines,
            known: &self.known,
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
        report.partial |= reduced.is_err();
        report.working.reductions = lock(&self.queue).take_reductions();
        report.working.suspects = std::mem::take(suspects).into_iter().collect();
        for replay in &mut report.fixtures {
            replay.removed = removed.get(&replay.name).copied().unwrap_or(0);
        }
        report.seconds = self.started.elapsed().as_millis() as f64 / 1000.0;
        report.publish(&self.out, self.settings.json.as_deref(), saved)?;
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
        let ended = guide.end().map(|guidance| lock(&self.tally).report.guidance.push(guidance));
        ended.and(judged)
    }

    /// Hands out the numbered cases in order, so that a run that its time ends has left no gap.
    fn judge_all(&self, guide: Option<&dyn Guide>) -> Result<()> {
        let Settings { first, cases, shard, time, jobs, .. } = *self.settings;
        let numbers = shard.cases(first, cases.unwrap_or(u64::MAX));
        let count = numbers.size_hint().0;
        let most = self.engines.oracle.batch_size().min(MOST_AT_ONCE / jobs).max(LEAST_BATCH);
        let most = if time.is_some() { most.min(TIMED_BATCH) } else { most };
        let size = batch_size(count, jobs.get(), most);
        let numbers = Mutex::new(numbers.peekable());

        let end = Deadline::new(self.started, time);
        let end_to_reduce =
            Deadline::new(self.started, time.map(|time| time.mul_f64(SHARE_FOR_CASES)));
        let has_time = || {
            let reduces = !self.settings.reduce_time.is_zero() && !lock(&self.queue).is_empty();
            !if reduces { end_to_reduce } else { end }.has_passed()
        };
        let judged = workers::run(jobs.get().min(count.div_ceil(size)), "judging cases", |stop| {
            // One batch is always run: to pass on no case would be to pass on nothing.
            while stop.go_on()? {
                let batch: Vec<_> = lock(&numbers).by_ref().take(size).collect();
                if batch.is_empty() {
                    break;
                }
                self.judge_batch(&batch, guide)?;
                if !has_time() {
                    break;
                }
            }
            Ok(())
        });
        let reached = lock(&numbers).peek().map(|next| next - first);
        lock(&self.tally).report.working.reached = reached;
        judged
    }

    fn judge_batch(&self, batch: &[u64], guide: Option<&dyn Guide>) -> Result<()> {
        let mut removed = BTreeMap::new();
        let (mut starved, mut starved_by) = (0, BTreeMap::new());
        let mut cases = Vec::with_capacity(batch.len());
        for number in batch {
            let Generated { program, lane, removed: own, starved: is_starved, .. } =
                self.generate(self.id(*number), guide)?;
            let by_fixture =
                own.iter().map(|(name, n)| (profile::fixture_of(name).to_owned(), u64::from(*n)));
            if is_starved {
                starved += 1;
                add(&mut starved_by, by_fixture.clone());
            }
            add(&mut removed, by_fixture);
            cases.push(Case::from(program).only_for(self.audiences[lane].clone()));
        }
        let judgements = self.engines.judge(&cases)?;
        let has_baseline = self.engines.baseline.is_some();
        let failing: Vec<Case> = (cases.iter().zip(&judgements))
            .filter(|(_, judged)| has_baseline && judged.class.is_finding())
            .map(|(case, _)| case.clone())
            .collect();
        let mut baseline = self.engines.judge_before(&failing)?.into_iter();

        let mut tally = lock(&self.tally);
        add(&mut tally.removed, removed);
        tally.report.counts.starved += starved;
        add(&mut tally.report.counts.starved_by, starved_by);
        for ((number, case), judgement) in batch.iter().zip(&cases).zip(&judgements) {
            let before = judgement.class.is_finding().then(|| baseline.next()).flatten().flatten();
            self.count(&mut tally, self.id(*number), case, judgement, before.as_ref());
        }
        (self.progress)(Progress::Judged(&tally.report.counts));
        Ok(())
    }

    fn generate(&self, id: CaseId, guide: Option<&dyn Guide>) -> Result<Generated> {
        if supervisor::interrupted() {
            return Err(Error::Interrupted);
        }
        let choices = match guide {
            Some(guide) => guide.choose(id),
            None => Choices::of_case(id.seed.0, id.case),
        };
        let generate = || t27_gen::generate(&self.profile.content, &choices);
        let generated = catch_unwind(AssertUnwindSafe(generate))
            .map_err(|_| Error::Internal(format!("generating the case {id}")))?;
        guide.map_or(Ok(()), |guide| guide.learn(&choices, &generated))?;
        Ok(generated)
    }

    fn count(
        &self,
        tally: &mut Tally,
        id: CaseId,
        case: &Case,
        now: &Judgement,
        before: Option<&Judgement>,
    ) {
        tally.report.counts.count(id, now);
        let program = case.program().expect("it was made from a program");
        let mut save = now.class == Class::Unjudged;
        for opinion in &now.opinions {
            let Verdict::Differs(signature) = &opinion.verdict else { continue };
            let before = Before::of(opinion, before);
            if before == Before::Same {
                tally.report.counts.inherited += 1;
                continue;
            }
            save = true;
            add(&mut tally.suspects, [(signature.clone(), 1)]);
            self.enqueue(Suspect::new(Origin::Case(id), program, signature, now, before));
        }
        if save {
            let notes = Notes::of_origin(Origin::Case(id), &self.provenance);
            tally.saved.insert(id, fixture::saved_case(program, &notes, now));
            keep_first(&mut tally.saved, self.settings.max_saved);
        }
    }

    fn enqueue(&self, suspect: Suspect) {
        let signature = &suspect.disagreement.signature;
        let may_be_known =
            self.settings.avoid && self.known.iter().any(|f| f.has_signature(signature));
        lock(&self.queue).offer(suspect, may_be_known || self.engines.baseline.is_some());
    }

    fn id(&self, case: u64) -> CaseId {
        CaseId { seed: self.settings.seed, case }
    }
}

/// As large as `most` allows, with the same number of batches for each thread.
fn batch_size(cases: usize, jobs: usize, most: usize) -> usize {
    let per_thread = cases.div_ceil(jobs).max(1);
    per_thread.div_ceil(per_thread.div_ceil(most)).max(LEAST_BATCH)
}
