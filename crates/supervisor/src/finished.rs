//! What a job leaves behind.

use std::fmt;
use std::time::Duration;

/// The record of a child that has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// Its standard output, up to the output limit.
    pub stdout: Vec<u8>,
    /// Its standard error, up to the output limit.
    pub stderr: Vec<u8>,
    /// The time from its start to its end.
    pub wall_time: Duration,
    /// The user and system time of the child and of the descendants that it waited for.
    pub cpu_time: Duration,
}

/// One of the two streams that a child writes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Its standard output.
    Stdout,
    /// Its standard error.
    Stderr,
}

/// Is shown each piece of a child's output as it comes.
pub(crate) type Tap<'a> = &'a mut dyn FnMut(Stream, &[u8]);

/// How a child ended.
///
/// A limit is named only when the supervisor itself saw it passed. A child that the kernel killed
/// for want of memory is a plain [`Exit::Signal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Exit {
    /// It exited with this code.
    Code(i32),
    /// It died of this signal, which the supervisor did not send.
    Signal(i32),
    /// It was still running at its deadline.
    TimedOut,
    /// Its process group passed the CPU limit.
    CpuLimit,
    /// Its process group passed the memory limit.
    MemoryLimit,
    /// It wrote more than the output limit to one stream.
    OutputLimit,
    /// Its [`Conversation`](crate::Conversation) was stopped.
    Stopped,
}

impl Exit {
    /// A shell adds this to the signal that ended its last command, and exits with the sum.
    pub const SIGNALLED: i32 = 128;

    /// Whether the child exited with code 0.
    pub fn success(self) -> bool {
        self == Exit::Code(0)
    }
}

/// A phrase to put after the program's name: "zig was killed by SIGSEGV".
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Exit::Code(code) => write!(f, "exited with code {code}"),
            Exit::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {signal}"),
            },
            Exit::TimedOut => f.write_str("timed out"),
            Exit::CpuLimit => f.write_str("passed its CPU limit"),
            Exit::MemoryLimit => f.write_str("passed its memory limit"),
            Exit::OutputLimit => f.write_str("passed its output limit"),
            Exit::Stopped => f.write_str("was stopped"),
        }
    }
}
