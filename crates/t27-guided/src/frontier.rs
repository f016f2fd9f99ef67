//! What the programs so far have reached in the compiler, and when.
//!
//! Each program is compiled once more, by the build with coverage, and the corpus says whether it
//! added a point. The lines reached are noted as they grow, for the report's chart.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cov_corpus::{Admission, CoverageCorpus};
use cov_exec::{CorpusProfile, DefaultSupervisor, Observation, PointSet};
use cov_exec::{Subject, observe_rustc_profile};
use supervisor::Exit;
use t27_fuzz::t27_oracle::Crash;
use t27_fuzz::{Growth, Guidance};
use t27_gen::{Choices, Profile};

use crate::encoder::Generator;
use crate::lock::lock;
use crate::{Compiler, Error};

/// A program takes milliseconds. The engines, not the guide, say whether the compiler hangs.
const CPU_LIMIT: Duration = Duration::from_secs(5);
const DEADLINE: Duration = Duration::from_secs(120);

/// Threads share one.
pub(crate) struct Frontier {
    pub(crate) subject: Subject,
    pub(crate) generator: Arc<Generator>,
    compiler: String,
    /// For each line of the compiler, the points of which any one reaches it.
    lines: Vec<Vec<u32>>,
    started: (Instant, Duration),
    state: Mutex<State>,
}

struct State {
    corpus: CoverageCorpus,
    cases: u64,
    failed: u64,
    first_failure: Option<String>,
    crashes: BTreeSet<String>,
    /// How many programs made its arithmetic overflow.
    overflows: u64,
    growth: Vec<Growth>,
}

impl State {
    /// The engines run another build, which need not die where this one did.
    fn note_death(&mut self, failed: &Observation) {
        match (&failed.symptoms().panic, failed.exit()) {
            // Only this build checks for overflow. The engines judge what the other makes of it.
            (Some(panic), _) if is_overflow(&panic.message) => self.overflows += 1,
            (Some(panic), _) => {
                let place =
                    panic.location.as_ref().map(|at| format!(" at {}:{}", at.file, at.line));
                self.crashes.insert(format!("panicked{}", place.unwrap_or_default()));
            }
            (None, exit @ Exit::Signal(number)) if Crash::is_own_signal(number) => {
                self.crashes.insert(exit.to_string());
            }
            // A refusal or a hang is among the failed, and is the engines' to judge.
            _ => {}
        }
    }
}

/// Whether a panic is one that a release build leaves out. A division is checked in any.
fn is_overflow(message: &str) -> bool {
    let operation =
        message.strip_prefix("attempt to ").and_then(|it| it.strip_suffix(" with overflow"));
    operation.is_some_and(|it| !matches!(it, "divide" | "calculate the remainder"))
}

/// What came of showing a program to the compiler.
pub(crate) enum Seen {
    New(PointSet),
    Known(PointSet),
    Failed,
}

impl Frontier {
    pub(crate) fn new(compiler: &Compiler, profile: &Profile) -> Result<Frontier, Error> {
        let started = (Instant::now(), cpu_time());
        let generator = Arc::new(Generator::new(profile));
        let subject = compiler.subject(generator.clone())?;
        let mut lines: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for line in subject.map().lines() {
            // A line of a dependency or of the standard library is not the compiler's.
            let Some(source) = subject.source(line.file()) else { continue };
            let points =
                line.regions().iter().flat_map(|&at| subject.points_of_region(at as usize));
            lines.entry((source, line.number())).or_default().extend(points);
        }
        let (corpus, growth) = (CoverageCorpus::new(&subject), Vec::new());
        Ok(Frontier {
            lines: lines.into_values().collect(),
            compiler: compiler.to_string(),
            state: Mutex::new(State {
                corpus,
                cases: 0,
                failed: 0,
                first_failure: None,
                crashes: BTreeSet::new(),
                overflows: 0,
                growth,
            }),
            subject,
            generator,
            started,
        })
    }

    /// Observes a case of the run.
    pub(crate) fn observe(&self, choices: &Choices) -> Result<Seen, Error> {
        let seen = self.observe_seed(choices)?;
        let mut state = lock(&self.state);
        state.cases += 1;
        if let Seen::New(_) = seen {
            self.note_growth(&mut state, false);
        }
        Ok(seen)
    }

    /// Observes an input that is no case, and so has no place in the history.
    pub(crate) fn observe_seed(&self, choices: &Choices) -> Result<Seen, Error> {
        let observation = observe_rustc_profile(&self.subject, &supervisor(), choices.as_bytes())?;
        let mut state = lock(&self.state);
        Ok(match (state.corpus.admit(&observation)?, observation.points()) {
            (Admission::Interesting(_), Some(points)) => Seen::New(points.clone()),
            (_, Some(points)) => Seen::Known(points.clone()),
            (_, None) => {
                state.failed += 1;
                state.note_death(&observation);
                let said = String::from_utf8_lossy(observation.stderr_tail());
                let failure = || format!("{} and said {:?}", observation.exit(), said.trim());
                state.first_failure.get_or_insert_with(failure);
                Seen::Failed
            }
        })
    }

    /// Puts the present into the history, as its start or its end.
    pub(crate) fn mark(&self) {
        self.note_growth(&mut lock(&self.state), true);
    }

    pub(crate) fn points(&self) -> u64 {
        lock(&self.state).corpus.points().len() as u64
    }

    pub(crate) fn inputs(&self) -> Vec<Vec<u8>> {
        lock(&self.state).corpus.inputs().iter().map(|input| input.bytes().into()).collect()
    }

    /// The history, which it ends. It is an error if the compiler only ever failed.
    pub(crate) fn guidance(&self) -> Result<Guidance, Error> {
        self.mark();
        let state = lock(&self.state);
        if let (Some(failure), []) = (&state.first_failure, state.corpus.inputs()) {
            return Err(Error::NothingCompiles(failure.clone()));
        }
        let mut guidance = Guidance::default();
        guidance.compiler.clone_from(&self.compiler);
        guidance.kept = state.corpus.inputs().len() as u64;
        guidance.points = state.corpus.points().len() as u64;
        guidance.failed = state.failed;
        guidance.crashes.clone_from(&state.crashes);
        guidance.growth.clone_from(&state.growth);
        if let count @ 1.. = state.overflows {
            guidance
                .notes
                .push(format!("the compiler's arithmetic overflows on {count} of the programs"));
        }
        Ok(guidance)
    }

    /// Runs the kept inputs again, for the counts of lines and functions.
    pub(crate) fn profile(&self) -> Result<CorpusProfile, Error> {
        Ok(CorpusProfile::collect(&self.subject, &supervisor(), self.inputs())?)
    }

    fn note_growth(&self, state: &mut State, always: bool) {
        let points = state.corpus.points();
        let is_reached = |line: &&Vec<u32>| line.iter().any(|&at| points.contains_index(at));
        let mut now = Growth::default();
        now.lines = self.lines.iter().filter(is_reached).count() as u64;
        if always || state.growth.last().is_none_or(|last| last.lines < now.lines) {
            now.cases = state.cases;
            now.seconds = seconds(self.started.0.elapsed());
            now.cpu_seconds = seconds(cpu_time().saturating_sub(self.started.1));
            state.growth.push(now);
        }
    }
}

fn supervisor() -> DefaultSupervisor {
    DefaultSupervisor::new(DEADLINE).with_cpu_time(CPU_LIMIT)
}

/// It fails only on a host where no subject could be built.
fn cpu_time() -> Duration {
    supervisor::cpu_time().unwrap_or_default()
}

fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}
