//! The processes that it takes to learn what an input does.
//!
//! The first runs the [tripwire](crate::tripwire), and for nearly every input is the only one. If
//! the tripwire may have cut it short, the subject itself runs, to give the exit and the output
//! that its user would see. The others are kept beside it, since a panic may be excused, and then
//! a failure that only one of them met must not go with it.

use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGKILL, SIGSEGV};
use supervisor::{Exit, Finished, Job, Stream};

use crate::backtrace::Stack;
use crate::binary::PrivateCopy;
use crate::case::Case;
use crate::launch::Launcher;
use crate::symptoms::{ABORTING, Excerpts, REFUSAL, Reader};
use crate::uncaught::NO_HANDLER;
use crate::{Error, Limits, Panic, Subject, Symptoms};

/// What a stack probe or a traced run gets beyond the deadline, which may be a few milliseconds.
const PROBE_TIME: Duration = Duration::from_secs(60);

/// How often the tripwire runs again for a report that other threads have not torn apart. A
/// failure that comes by chance seldom comes so often in a row, and is not taken for a panic.
const REPEATS: usize = 6;

/// How an input ended, and what was seen on the way.
pub(crate) struct Trial {
    pub(crate) finished: Finished,
    pub(crate) symptoms: Symptoms,
    pub(crate) samples: Vec<Stack>,
    pub(crate) address_space: Option<u64>,
    /// The input's other processes, but for those whose end is the doing of a changed copy.
    pub(crate) others: Vec<Trial>,
}

/// A process that has ended, with the parts of its streams that may be reports.
struct Process {
    finished: Finished,
    stdout: String,
    stderr: String,
    has_gap: bool,
    samples: Vec<Stack>,
    address_space: Option<u64>,
}

struct Runner<'a> {
    case: &'a Case<'a>,
    limits: Limits,
    input: &'a [u8],
    reader: Reader<'a>,
}

pub(crate) fn conduct(
    case: &Case<'_>,
    limits: Limits,
    input: &[u8],
    profile: Option<&str>,
) -> Result<Trial, Error> {
    let (subject, tripwire) = (case.subject, &case.subject.0.tripwire);
    let runner = Runner { case, limits, input, reader: Reader::new(input, tripwire.links_ubsan) };
    let mut trial = match tripwire.copy.as_ref().filter(|_| !subject.allows_panics()) {
        Some(armed) => runner.with_tripwire(armed, profile)?,
        None => {
            let only = runner.run(case, &subject.0.copy, profile)?;
            let panic = runner.worded_panic(&only);
            runner.trial(only, panic)
        }
    };
    if subject.allows_panics() && trial.symptoms.sanitizer.is_some() {
        trial.symptoms.panic = None;
    }
    runner.probe_stack(trial)
}

/// Runs a failing candidate once more, and gives its stack at `signal`. For a `panic` that is the
/// tripwire's abort, which counts only if it is that very panic and not one that was caught before.
/// How it ends is dropped, so it is only for a failure that stands.
pub(crate) fn trace(
    subject: &Subject,
    limits: Limits,
    candidate: &[u8],
    signal: i32,
    panic: Option<&Panic>,
) -> Result<Option<Stack>, Error> {
    let armed = subject.0.tripwire.copy.as_ref();
    let Some(copy) = panic.map_or(Some(&subject.0.copy), |_| armed) else { return Ok(None) };
    let (case, input) = (Case::new(subject)?, subject.ready().campaign().encode(candidate));
    let launcher = Launcher::new(&case);
    let job = case.job(launcher.job(&copy.path, limits.data, true), copy, &input, None)?;
    let job = limits.apply(job).deadline(limits.deadline().saturating_add(PROBE_TIME));
    let (traced, stack) = launcher.trace(signal, || Process::run(&job.no_core_dump()))?;

    let reader = Reader::new(&input, false);
    let tripped = traced.streams().into_iter().flat_map(|text| reader.aborts(text)).next();
    let is_another =
        panic.zip(tripped).is_some_and(|(it, tripped)| it.location != tripped.location);
    Ok(stack.filter(|_| !is_another))
}

/// Runs a candidate once more, and adds to `trial` the panics that [a hook has
/// hidden](crate::uncaught), and whether one leaves `main`.
pub(crate) fn look_past_hooks(
    subject: &Subject,
    limits: Limits,
    candidate: &[u8],
    trial: &mut Trial,
) -> Result<(), Error> {
    let symptoms = &mut trial.symptoms;
    let (case, input) = (Case::new(subject)?, subject.ready().campaign().encode(candidate));
    let runner = Runner { case: &case, limits, input: &input, reader: Reader::new(&input, false) };
    let ran = runner.run(&case, &*subject.0.uncaught.copy(subject)?, None)?;
    let streams = [&ran.finished.stderr, &ran.finished.stdout];
    let said_so =
        streams.iter().any(|it| memchr::memmem::find(it, NO_HANDLER.as_bytes()).is_some());
    // A fuzz target has no `main` of Rust's, and says itself why it ends.
    let is_binary = subject.0.stack_probe.is_none();
    symptoms.left_main = is_binary && said_so && ran.finished.exit == Exit::Signal(SIGABRT);
    // A limit may have come before some panic.
    let has_ended = matches!(ran.finished.exit, Exit::Code(_) | Exit::Signal(_));
    let has_echo = ran.streams().into_iter().any(|text| runner.reader.has_echo(text));
    symptoms.has_gap |= ran.has_gap || !has_ended || has_echo;
    // The numbers of threads can be compared only within one process, so its reports are preferred.
    let all: Vec<_> = ran.streams().into_iter().flat_map(|it| runner.reader.panics(it)).collect();
    let heading = |it: &Panic| (it.location.clone(), it.message.lines().next().map(str::to_owned));
    symptoms.panics.retain(|known| all.iter().all(|it| heading(it) != heading(known)));
    symptoms.panics.extend(all);
    if !symptoms.left_main {
        let panic = runner.worded_panic(&ran);
        trial.others.push(runner.trial(ran, panic));
    }
    Ok(())
}

/// The tripwire reports piece by piece and takes no lock, so other threads' words can get into its
/// message. A hook that printed the same panic shows where the message starts and ends.
fn is_torn(tripped: &Panic, worded: &Panic) -> bool {
    tripped.location == worded.location
        && tripped.message.lines().next() != Some(&worded.message)
        && !worded.message.is_empty()
        && tripped.message.contains(&worded.message)
}

/// Whether a hook's report is of the panic that the tripwire met, torn or not.
fn is_same(tripped: &Panic, worded: &Panic) -> bool {
    tripped.location == worded.location
        && tripped.message.contains(worded.message.lines().next().unwrap_or_default())
}

impl Process {
    fn run(job: &Job) -> Result<Process, Error> {
        let (mut stdout, mut stderr) = (Excerpts::default(), Excerpts::default());
        let finished = job.run_tapped(|stream, bytes| match stream {
            Stream::Stdout => stdout.push(bytes),
            Stream::Stderr => stderr.push(bytes),
        })?;
        let has_gap = stdout.has_gap || stderr.has_gap;
        let (stdout, stderr) = (stdout.into_text(), stderr.into_text());
        Ok(Process { finished, stdout, stderr, has_gap, samples: Vec::new(), address_space: None })
    }

    /// Standard error may have been joined to standard output.
    fn streams(&self) -> [&str; 2] {
        [&self.stderr, &self.stdout]
    }

    fn times_said(&self, words: &str) -> usize {
        self.streams().iter().map(|text| text.matches(words).count()).sum()
    }
}

impl Runner<'_> {
    fn with_tripwire(&self, armed: &PrivateCopy, profile: Option<&str>) -> Result<Trial, Error> {
        let subject = &self.case.subject.0;
        let first = self.run(self.case, armed, profile)?;
        let codes = self.case.subject.ready().campaign().success_codes();
        let may_have_tripped = match first.finished.exit {
            Exit::Signal(SIGABRT) => true,
            // A child that is the same program has the flag too, and its abort may be passed on.
            Exit::Code(code) => subject.tripwire.runs_other_code && !codes.contains(&code),
            _ => false,
        };
        if !may_have_tripped && first.times_said(ABORTING) == 0 {
            let panic = self.foreign_panic(&first);
            return Ok(self.trial(first, panic));
        }

        self.case.clear()?;
        let plain = self.run(self.case, &subject.copy, profile)?;
        // A program that only prints these words does so in both runs.
        let said_so = first.times_said(ABORTING) > plain.times_said(ABORTING)
            && (first.finished.exit == Exit::Signal(SIGABRT) || !self.reader.holds(ABORTING));
        let ended_alike = first.finished.exit == plain.finished.exit;
        let has_failed = !matches!(first.finished.exit, Exit::Code(code) if codes.contains(&code));
        if !said_so && !may_have_tripped && !ended_alike && has_failed {
            // The tripwire had no part in this failure, which stands though it did not come again.
            return Ok(self.unrepeated(first));
        }
        if !said_so && (ended_alike || !may_have_tripped) {
            let panic = self.foreign_panic(&plain);
            // A sanitizer's report stands, even if it does not come again.
            let sanitizer = self.reader.sanitizer(&first.stderr);
            let mut trial = self.trial(plain, panic);
            trial.symptoms.sanitizer = trial.symptoms.sanitizer.or(sanitizer);
            let panic = self.foreign_panic(&first);
            trial.others.push(self.trial(first, panic));
            return Ok(trial);
        }

        if !said_so && !matches!(plain.finished.exit, Exit::Code(_) | Exit::Signal(_)) {
            // A run that a limit has ended does not show how the subject would have.
            return Ok(self.unrepeated(first));
        }

        let mut panic = self.name(&first, &plain).filter(|_| said_so);
        let mut others = Vec::new();
        for _ in 0..REPEATS {
            if panic.is_some() {
                break;
            }
            let case = Case::new(self.case.subject)?;
            let again = self.run(&case, armed, None)?;
            if said_so {
                panic = self.name(&again, &plain);
                others.extend(self.unless_tripped(again));
            } else if again.finished.exit != first.finished.exit
                || again.times_said(ABORTING) > first.times_said(ABORTING)
            {
                // No panic with its standard error closed, but a failure that comes and goes.
                return Ok(self.unrepeated(first));
            }
        }
        let panic = panic.or_else(|| self.worded_panic(&plain)).unwrap_or_default();
        let mut trial = self.trial(plain, Some(panic));
        // A hook may have kept silent on the first.
        let panics = &mut trial.symptoms.panics;
        let mut tripped = self.reader.aborts(&first.stderr);
        tripped.retain(|it| !panics.iter().any(|known| is_same(it, known)));
        panics.splice(..0, tripped);
        others.extend(self.unless_tripped(first));
        Ok(Trial { others, ..trial })
    }

    /// An end that another process did not share, so that no panic is known to be all of it.
    fn unrepeated(&self, process: Process) -> Trial {
        let panic = self.foreign_panic(&process);
        let mut trial = self.trial(process, panic);
        trial.symptoms.has_gap = trial.symptoms.panic.is_some();
        trial
    }

    /// A process of the tripwire, unless that says that it ended it, or a child of it.
    fn unless_tripped(&self, process: Process) -> Option<Trial> {
        let is_tripped = process.times_said(ABORTING) > 0
            && matches!(process.finished.exit, Exit::Signal(SIGABRT) | Exit::Code(_));
        let trial = self.trial(process, None);
        (!is_tripped || trial.symptoms.sanitizer.is_some()).then_some(trial)
    }

    /// The standard hook's reports come first: they go on past a panic that was caught.
    fn name(&self, tripped: &Process, plain: &Process) -> Option<Panic> {
        let mut reports = tripped.streams().into_iter().flat_map(|text| self.reader.aborts(text));
        self.reader.standard_panic(&plain.stderr).or_else(|| {
            match (reports.next(), self.worded_panic(plain)) {
                (Some(first), Some(worded)) if is_torn(&first, &worded) => Some(worded),
                (first, worded) => first.or(worded),
            }
        })
    }

    fn worded_panic(&self, process: &Process) -> Option<Panic> {
        process.streams().into_iter().find_map(|text| self.reader.panic(text))
    }

    /// The subject itself did not panic, so a report is another program's or is mere text.
    fn foreign_panic(&self, process: &Process) -> Option<Panic> {
        let may_be = self.case.subject.0.tripwire.runs_other_code;
        may_be.then(|| self.reader.panic(&process.stderr)).flatten()
    }

    fn trial(&self, process: Process, panic: Option<Panic>) -> Trial {
        // On standard output it is mere text, unless a sanitizer may have ended the process.
        let may_be =
            self.case.subject.has_sanitizer() && process.finished.exit == Exit::Signal(SIGABRT);
        let joined = || may_be.then(|| self.reader.sanitizer(&process.stdout)).flatten();
        let sanitizer = self.reader.sanitizer(&process.stderr).or_else(joined);
        let reported = process.streams().into_iter().filter(|_| panic.is_some());
        let panics = reported.flat_map(|text| self.reader.panics(text)).collect();
        let has_gap = process.has_gap && panic.is_some();
        let symptoms = Symptoms { panic, panics, sanitizer, has_gap, left_main: false };
        // Any smaller allocation past the limit ends it, whether or not the program would handle that.
        let is_refused = self.case.subject.has_sanitizer()
            && process.stderr.contains(REFUSAL)
            && !self.reader.holds(REFUSAL);
        let Process { mut finished, samples, address_space, .. } = process;
        if is_refused && matches!(finished.exit, Exit::Code(_)) && symptoms == Symptoms::default() {
            finished.exit = Exit::MemoryLimit;
        }
        Trial { finished, symptoms, samples, address_space, others: Vec::new() }
    }

    fn probe_stack(&self, trial: Trial) -> Result<Trial, Error> {
        let subject = self.case.subject;
        let is_fault = trial.finished.exit == Exit::Signal(SIGSEGV);
        let Some(variable) = subject.0.stack_probe.as_ref().filter(|_| is_fault) else {
            return Ok(trial);
        };
        let case = Case::new(subject)?;
        let deadline = self.limits.deadline().saturating_add(PROBE_TIME);
        // With no limit on data, which its large stack would count against.
        let job = case.job(Job::new(subject.program()), &subject.0.copy, self.input, None)?;
        let finished = self.limits.apply(job).env(variable, "1").deadline(deadline).run()?;
        // The probe can only rename the failure. However else it ends, the SIGSEGV stands.
        let overflowed = finished.exit == Exit::Signal(SIGABRT);
        Ok(if overflowed { Trial { finished, ..trial } } else { trial })
    }

    fn run(
        &self,
        case: &Case,
        copy: &PrivateCopy,
        profile: Option<&str>,
    ) -> Result<Process, Error> {
        let limits = self.limits;
        let job = |start| {
            let job = limits.apply(case.job(start, copy, self.input, profile)?);
            let is_made_to_abort = copy.path != case.subject.program();
            Ok::<_, Error>(if is_made_to_abort { job.no_core_dump() } else { job })
        };
        if !limits.is_by_own_time && limits.data.is_none() {
            return Process::run(&job(Job::new(&copy.path))?);
        }
        let launcher = Launcher::new(case);
        let launched = job(launcher.job(&copy.path, limits.data, false))?;
        let (mut process, samples) = match limits.is_by_own_time {
            true => launcher.time(limits.deadline(), || Process::run(&launched))?,
            false => (Process::run(&launched)?, None),
        };
        // It may have ended by itself while it was sampled.
        if let Some(samples) = samples.filter(|_| process.finished.exit == Exit::Signal(SIGKILL)) {
            (process.finished.exit, process.samples) = (Exit::TimedOut, samples);
        }
        let [resident, address_space] = launcher.peaks();
        // It says nothing of the programs that the subject starts.
        process.address_space = address_space.filter(|_| !case.subject.0.tripwire.runs_other_code);
        if resident.zip(limits.memory()).is_some_and(|(peak, limit)| peak > limit) {
            process.finished.exit = Exit::MemoryLimit;
        }
        if launcher.could_not_start(&process.finished) {
            // Without the shell, a program that cannot start is an error and no failure.
            case.clear()?;
            return Process::run(&job(Job::new(&copy.path))?);
        }
        Ok(process)
    }
}
