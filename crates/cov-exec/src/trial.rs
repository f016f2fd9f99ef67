//! The processes that it takes to learn what an input does.
//!
//! The first runs the [tripwire](crate::tripwire), and for nearly every input is the only one. If
//! the tripwire may have cut it short, the subject itself runs, to give the exit and the output
//! that its user would see.

use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGSEGV};
use supervisor::{Exit, Finished, Job, Stream};

use crate::binary::PrivateCopy;
use crate::case::Case;
use crate::symptoms::{ABORTING, Excerpts, Reader};
use crate::{Error, Limits, Panic, Symptoms};

/// What a stack probe gets beyond the deadline, which may be a few milliseconds.
const PROBE_TIME: Duration = Duration::from_secs(30);

/// How often the tripwire runs again for a report that other threads have not torn apart. A
/// failure that comes by chance seldom comes so often in a row, and is not taken for a panic.
const REPEATS: usize = 6;

/// How an input ended, and what was seen on the way.
pub(crate) struct Trial {
    pub(crate) finished: Finished,
    pub(crate) symptoms: Symptoms,
}

/// A process that has ended, with the parts of its streams that may be reports.
struct Process {
    finished: Finished,
    stdout: String,
    stderr: String,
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
            let only = Process::run(&runner.job(case, &subject.0.copy, profile)?)?;
            let panic = runner.worded_panic(&only);
            runner.trial(only, panic)
        }
    };
    if subject.allows_panics() && trial.symptoms.sanitizer.is_some() {
        trial.symptoms.panic = None;
    }
    runner.probe_stack(trial)
}

/// The tripwire reports piece by piece and takes no lock, so other threads' words can get into its
/// message. A hook that printed the same panic shows where the message starts and ends.
fn is_torn(tripped: &Panic, worded: &Panic) -> bool {
    tripped.location == worded.location
        && tripped.message.lines().next() != Some(&worded.message)
        && !worded.message.is_empty()
        && tripped.message.contains(&worded.message)
}

impl Process {
    fn run(job: &Job) -> Result<Process, Error> {
        let (mut stdout, mut stderr) = (Excerpts::default(), Excerpts::default());
        let finished = job.run_tapped(|stream, bytes| match stream {
            Stream::Stdout => stdout.push(bytes),
            Stream::Stderr => stderr.push(bytes),
        })?;
        Ok(Process { finished, stdout: stdout.into_text(), stderr: stderr.into_text() })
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
        let first = Process::run(&self.job(self.case, armed, profile)?.no_core_dump())?;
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
        let plain = Process::run(&self.job(self.case, &subject.copy, profile)?)?;
        // A program that only prints these words does so in both runs.
        let said_so = first.times_said(ABORTING) > plain.times_said(ABORTING)
            && (first.finished.exit == Exit::Signal(SIGABRT) || !self.reader.holds(ABORTING));
        let ended_alike = first.finished.exit == plain.finished.exit;
        if !said_so && (ended_alike || !may_have_tripped) {
            let panic = self.foreign_panic(&plain);
            // A sanitizer's report stands, even if it does not come again.
            let sanitizer = self.reader.sanitizer(&first.stderr);
            let mut trial = self.trial(plain, panic);
            trial.symptoms.sanitizer = trial.symptoms.sanitizer.or(sanitizer);
            return Ok(trial);
        }

        if !said_so && !matches!(plain.finished.exit, Exit::Code(_) | Exit::Signal(_)) {
            // A run that a limit has ended does not show how the subject would have.
            let panic = self.foreign_panic(&first);
            return Ok(self.trial(first, panic));
        }

        let mut panic = self.name(&first, &plain).filter(|_| said_so);
        for _ in 0..REPEATS {
            if panic.is_some() {
                break;
            }
            let case = Case::new(self.case.subject)?;
            let again = Process::run(&self.job(&case, armed, None)?.no_core_dump())?;
            if said_so {
                panic = self.name(&again, &plain);
            } else if again.finished.exit != first.finished.exit {
                // No panic with its standard error closed, but a failure that comes and goes.
                let panic = self.foreign_panic(&first);
                return Ok(self.trial(first, panic));
            }
        }
        let panic = panic.or_else(|| self.worded_panic(&plain)).unwrap_or_default();
        Ok(self.trial(plain, Some(panic)))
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
        let symptoms = Symptoms { panic, sanitizer: self.reader.sanitizer(&process.stderr) };
        Trial { finished: process.finished, symptoms }
    }

    fn probe_stack(&self, trial: Trial) -> Result<Trial, Error> {
        let subject = self.case.subject;
        let is_fault = trial.finished.exit == Exit::Signal(SIGSEGV);
        let Some(variable) = subject.0.stack_probe.as_ref().filter(|_| is_fault) else {
            return Ok(trial);
        };
        let case = Case::new(subject)?;
        let deadline = self.limits.deadline().saturating_add(PROBE_TIME);
        let job = self.job(&case, &subject.0.copy, None)?.env(variable, "1").deadline(deadline);
        let finished = job.run()?;
        // The probe can only rename the failure. However else it ends, the SIGSEGV stands.
        let overflowed = finished.exit == Exit::Signal(SIGABRT);
        Ok(if overflowed { Trial { finished, ..trial } } else { trial })
    }

    fn job(&self, case: &Case, copy: &PrivateCopy, profile: Option<&str>) -> Result<Job, Error> {
        // Whichever copy runs, it stands for the one that callers can name.
        if copy.path != case.subject.program() {
            case.subject.0.copy.check()?;
        }
        Ok(self.limits.apply(case.job(copy, self.input, profile)?))
    }
}
