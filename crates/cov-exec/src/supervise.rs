//! The caller's policy for a run: its limits, and the class of its end.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use supervisor::{Exit, Job};

use crate::stopwatch::backstop;

/// Thousands of times what a parser needs for an input, so that a busy machine is not a hang.
const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);

/// As in libFuzzer, so that one input exhausts both.
const DEFAULT_MEMORY: u64 = 2 << 30;

/// Memory that is reserved and not touched counts against a limit too, but only this far past it.
/// That is room for the stacks of a hundred threads.
const UNTOUCHED_MARGIN: u64 = 256 << 20;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Class {
    /// It exited with one of the campaign's success codes. Only such a run has points.
    Success,
    /// It exited with another code. Or it panicked or a sanitizer reported a fault, and then it
    /// exited with any code, or ran out of time.
    Failure,
    /// It died of a signal, as it does on an abort or a stack overflow.
    Crash,
    /// It ran out of time.
    Timeout,
    /// It is known to have used more than it may. A death that is only likely to be that is a crash.
    ResourceExhaustion,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Class::Success => "success",
            Class::Failure => "failure",
            Class::Crash => "crash",
            Class::Timeout => "timeout",
            Class::ResourceExhaustion => "resource exhaustion",
        })
    }
}

/// What a run may use, together with its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Limits {
    deadline: Duration,
    cpu_time: Option<Duration>,
    memory: Option<u64>,
    pub(crate) data: Option<u64>,
    pub(crate) is_by_own_time: bool,
}

impl Limits {
    /// A deadline, and nothing else.
    pub fn new(deadline: Duration) -> Limits {
        Limits { deadline, cpu_time: None, memory: None, data: None, is_by_own_time: false }
    }

    /// Limits CPU time too, which does not depend on the machine's load.
    pub fn with_cpu_time(self, limit: Duration) -> Limits {
        Limits { cpu_time: Some(limit), ..self }
    }

    /// Limits resident memory too. A limit below this program's own peak is only sampled.
    pub fn with_memory(self, bytes: u64) -> Limits {
        Limits { memory: Some(bytes), ..self }
    }

    /// Limits each process's private writable memory too, touched or not: an allocation past it
    /// fails. It does not bind a subject with a sanitizer, which maps terabytes.
    pub fn with_data(self, bytes: u64) -> Limits {
        Limits { data: Some(bytes), ..self }
    }

    /// The limit on data that goes with this limit on resident memory.
    pub fn data_for(memory: u64) -> u64 {
        memory.saturating_add(UNTOUCHED_MARGIN)
    }

    /// Measures the deadline by a [`Stopwatch`](crate::Stopwatch), and not by the clock. A run that
    /// passes it has a [backtrace](crate::Subject::backtrace).
    pub fn by_own_time(self) -> Limits {
        Limits { is_by_own_time: true, ..self }
    }

    /// The deadline.
    pub fn deadline(&self) -> Duration {
        self.deadline
    }

    /// The limit on CPU time.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.cpu_time
    }

    /// The limit on resident memory, in bytes.
    pub fn memory(&self) -> Option<u64> {
        self.memory
    }

    pub(crate) fn apply(&self, job: Job) -> Job {
        let deadline = if self.is_by_own_time { backstop(self.deadline) } else { self.deadline };
        let job = self.cpu_time.into_iter().fold(job.deadline(deadline), Job::cpu_limit);
        self.memory.into_iter().fold(job, Job::memory_limit)
    }
}

/// What a [`Supervisor`] is told of a run that has ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ending<'a> {
    /// How the process ended.
    pub exit: Exit,
    /// Whether that is one of the campaign's success codes.
    pub has_success_code: bool,
    /// Whether it panicked or a sanitizer reported a fault, whatever it did next. A panic does not
    /// count if 101 is a success code, unless the subject is a fuzz target.
    pub has_fault: bool,
    /// The last of its standard error.
    pub stderr_tail: &'a [u8],
    /// The CPU time that it used.
    pub cpu_time: Duration,
}

impl Ending<'_> {
    /// The class that the exit and any fault show.
    pub fn class(&self) -> Class {
        match self.exit {
            // Threads often wait for ever for one that has panicked.
            Exit::Code(_) | Exit::TimedOut | Exit::CpuLimit if self.has_fault => Class::Failure,
            Exit::Code(_) if self.has_success_code => Class::Success,
            Exit::Code(_) => Class::Failure,
            Exit::TimedOut | Exit::CpuLimit => Class::Timeout,
            Exit::MemoryLimit | Exit::OutputLimit => Class::ResourceExhaustion,
            _ => Class::Crash,
        }
    }
}

/// Owns the deadline and the resource policy of a run, and gives its class. It never holds the
/// process, so it cannot change what is run, or on what.
pub trait Supervisor: Send + Sync {
    /// The limits of the next run.
    fn limits(&self) -> Limits;

    /// Whether it may pass over one of these panics, and so must know them all, and if one
    /// [left `main`](crate::Symptoms::left_main). That costs a process.
    fn may_excuse(&self, _symptoms: &crate::Symptoms) -> bool {
        false
    }

    /// May put the blame for a run on another of its panics, or on none, before it is classified.
    fn blame(&self, _exit: Exit, _stderr_tail: &[u8], _symptoms: &mut crate::Symptoms) {}

    /// The class of a run. To call one a success that has no success code is an error, since the
    /// counters of a run that was cut short describe lines that never ran.
    fn classify(&self, ending: &Ending<'_>) -> Class {
        ending.class()
    }
}

/// A deadline and a cap on memory: by default, 10 s and 2 GiB.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DefaultSupervisor(Limits);

impl DefaultSupervisor {
    /// One with this deadline.
    pub fn new(deadline: Duration) -> DefaultSupervisor {
        DefaultSupervisor(Limits::new(deadline).with_memory(DEFAULT_MEMORY))
    }

    /// Sets the cap on resident memory.
    pub fn with_memory(self, bytes: u64) -> DefaultSupervisor {
        DefaultSupervisor(self.0.with_memory(bytes))
    }

    /// Limits CPU time too. Passing it is a timeout.
    pub fn with_cpu_time(self, limit: Duration) -> DefaultSupervisor {
        DefaultSupervisor(self.0.with_cpu_time(limit))
    }
}

impl Default for DefaultSupervisor {
    fn default() -> DefaultSupervisor {
        DefaultSupervisor::new(DEFAULT_DEADLINE)
    }
}

impl Supervisor for DefaultSupervisor {
    fn limits(&self) -> Limits {
        self.0
    }
}
