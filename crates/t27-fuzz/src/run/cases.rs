//! Generating a run's cases in batches, judging them, and keeping count.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use t27_gen::{Choices, Generated};
use t27_lang::Program;
use t27_oracle::{Case, Class, Judgement, Outcome, Verdict};

use super::{Progress, Run, Settings, Tally};
use crate::engines::Before;
use crate::error::{Error, Result};
use crate::fixture::{self, Fixture, Notes};
use crate::guide::Guide;
use crate::profile;
use crate::reduce::{SAMPLE, Suspect};
use crate::report::{add, keep_first};
use crate::selection::{CaseId, Origin};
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

/// Which case one of a batch is.
struct Drawn<'a> {
    id: CaseId,
    /// The fixture whose trigger it ignores.
    ignored: Option<&'a Fixture>,
}

impl Run<'_> {
    /// Hands out the numbered cases in order, so that a run that its time ends has skipped none.
    pub(super) fn judge_all(&self, guide: Option<&dyn Guide>) -> Result<()> {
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
        let (mut drawn, mut cases) = (Vec::new(), Vec::with_capacity(batch.len()));
        for number in batch {
            let Generated { program, lane, removed: own, starved: is_starved, ignored, .. } =
                self.generate(self.id(*number), guide)?;
            (self.progress)(Progress::Generated(
                self.generated.fetch_add(1, Ordering::Relaxed) + 1,
            ));
            let by_fixture =
                own.iter().map(|(name, n)| (profile::fixture_of(name).to_owned(), u64::from(*n)));
            if is_starved {
                starved += 1;
                add(&mut starved_by, by_fixture.clone());
            }
            add(&mut removed, by_fixture);
            let case = Case::from(program).only_for(self.audiences[lane].clone());
            let ignored = ignored.map(|name| {
                *self.known.iter().find(|it| it.name() == name).expect("only those are ignorable")
            });
            cases.push(if ignored.is_some() { case.doubtful() } else { case });
            drawn.push(Drawn { id: self.id(*number), ignored });
        }
        let judgements = self.engines.judge(&cases)?;
        let asks_earlier = |drawn: &Drawn<'_>, now: &Judgement| {
            now.class.is_finding() && (drawn.ignored.is_some() || self.engines.baseline.is_some())
        };
        let all = || drawn.iter().zip(&cases).zip(&judgements);
        let failing = all().filter(|((drawn, _), now)| asks_earlier(drawn, now));
        let failing: Vec<Case> = failing.map(|((_, case), _)| case.clone().doubtful()).collect();
        let mut earlier = self.engines.against_earlier().judge_before(&failing)?.into_iter();

        let mut tally = lock(&self.tally);
        add(&mut tally.removed, removed);
        tally.report.counts.starved += starved;
        add(&mut tally.report.counts.starved_by, starved_by);
        for ((drawn, case), now) in all() {
            let before = asks_earlier(drawn, now).then(|| earlier.next()).flatten().flatten();
            if guide.is_none() && self.sampled_cases().contains(&drawn.id.case) {
                lock(&self.sampled).insert(drawn.id.case, (case.source().to_owned(), now.clone()));
            }
            self.count(&mut tally, drawn, case, now, before.as_ref());
        }
        (self.progress)(Progress::Judged(&tally.report.counts));
        Ok(())
    }

    /// The numbers of the cases that [`sample`](Self::sample) gives, in every shard.
    fn sampled_cases(&self) -> Range<u64> {
        let Settings { first, cases, .. } = *self.settings;
        first..first.saturating_add(cases.unwrap_or(u64::MAX).clamp(SAMPLE.0, SAMPLE.1))
    }

    /// The first cases of the run, judged. Those that it has not met are judged now, and not counted.
    pub(super) fn sample(&self) -> Result<Vec<(Program, Judgement)>> {
        let mut sampled = lock(&self.sampled);
        let (mut numbers, mut cases) = (Vec::new(), Vec::new());
        for number in self.sampled_cases().filter(|number| !sampled.contains_key(number)) {
            let Generated { program, lane, .. } = self.generate(self.id(number), None)?;
            numbers.push(number);
            cases.push(Case::from(program).only_for(self.audiences[lane].clone()));
        }
        let sources = cases.iter().map(|case| case.source().to_owned());
        sampled.extend(numbers.into_iter().zip(sources.zip(self.engines.judge(&cases)?)));
        let parsed = |(source, judgement): &(String, Judgement)| {
            (Program::parse(source).expect("it was a program's source"), judgement.clone())
        };
        Ok(sampled.values().map(parsed).collect())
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
        &Drawn { id, ignored }: &Drawn<'_>,
        case: &Case,
        now: &Judgement,
        before: Option<&Judgement>,
    ) {
        tally.report.counts.count(id, now);
        ignored.inspect(|fixture| tally.report.counts.ignoring(fixture.name()).cases += 1);
        let program = case.program().expect("it was made from a program");
        let mut save = now.opinions.iter().any(|own| own.verdict.class() == Class::Unjudged);
        for opinion in &now.opinions {
            let Verdict::Differs(signature) = &opinion.verdict else { continue };
            let ignored = ignored.filter(|fixture| *fixture.engine() == opinion.engine);
            let is_due = ignored.is_some() || self.engines.has_baseline(&opinion.engine);
            let before = Before::of(opinion, before.filter(|_| is_due));
            if before == Before::Same {
                match ignored {
                    Some(fixture) => tally.report.counts.ignoring(fixture.name()).known += 1,
                    None => tally.report.counts.inherited += 1,
                }
                continue;
            }
            // What the baseline could do has been lost, and must be explained as any other fault.
            if before == Before::Unknown {
                let counts = &mut tally.report.counts;
                if let Outcome::Unsupported(blockers) = &opinion.outcome {
                    counts.count_refusal(id, &opinion.engine, blockers);
                    continue;
                }
                let is_evident = self.settings.avoid && signature.names_its_cause();
                let mut known = self.known.iter().filter(|_| is_evident);
                if let Some(fixture) = known.find(|fixture| fixture.has_signature(signature)) {
                    add(&mut counts.known, [(fixture.name().to_owned(), 1)]);
                    continue;
                }
            }
            save = true;
            add(&mut tally.suspects, [(signature.clone(), 1)]);
            let suspect = Suspect::new(Origin::Case(id), program, signature, now, before);
            self.enqueue(Suspect { ignores_trigger: ignored.is_some(), ..suspect });
        }
        if save {
            let notes = Notes::of_origin(Origin::Case(id), &self.provenance);
            tally.saved.insert(id, fixture::saved_case(program, &notes, now));
            keep_first(&mut tally.saved, self.settings.max_saved);
        }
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
