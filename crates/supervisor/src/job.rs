//! The description of a child process: what to run, and under which limits.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use storage::shell_word;

use crate::{Conversation, Error, Finished, Stream, host, interrupted};

/// More than any tool's honest output, and little enough to hold once for each core.
const DEFAULT_OUTPUT_LIMIT: usize = 64 << 20;

/// A program to run in a process group of its own.
///
/// By default it inherits the environment and the working folder, reads an empty standard input,
/// has its output captured, and has no limit but the one on output.
///
/// It displays as a command for a shell, without its input and its limits:
///
/// ```
/// let job = supervisor::Job::new("zig").args(["test", "my $file.zig"]).current_dir("/tmp");
/// assert_eq!(job.to_string(), "cd /tmp && zig test 'my $file.zig'");
/// ```
#[derive(Clone, Debug)]
#[must_use = "a job does nothing until it is run"]
pub struct Job {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    /// `None` removes the variable.
    pub(crate) env: BTreeMap<OsString, Option<OsString>>,
    pub(crate) current_dir: Option<PathBuf>,
    pub(crate) stdin: Option<Vec<u8>>,
    pub(crate) output: Output,
    pub(crate) deadline: Option<Duration>,
    pub(crate) grace: Option<Duration>,
    pub(crate) cpu_limit: Option<Duration>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) output_limit: usize,
    pub(crate) tail: Option<usize>,
    pub(crate) converses: bool,
    pub(crate) dumps_core: bool,
}

/// Where a child's standard output and error go.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Output {
    Captured,
    Inherited,
    StderrInherited,
    ToStderr,
}

impl Job {
    /// A job that runs `program`, which is looked up in `PATH` if it has no slash.
    pub fn new(program: impl AsRef<OsStr>) -> Job {
        Job {
            program: program.as_ref().into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            current_dir: None,
            stdin: None,
            output: Output::Captured,
            deadline: None,
            grace: None,
            cpu_limit: None,
            memory_limit: None,
            output_limit: DEFAULT_OUTPUT_LIMIT,
            tail: None,
            converses: false,
            dumps_core: true,
        }
    }

    /// Adds an argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Job {
        self.args.push(arg.as_ref().into());
        self
    }

    /// Adds several arguments.
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job {
        args.into_iter().fold(self, Job::arg)
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Job {
        self.env.insert(name.as_ref().into(), Some(value.as_ref().into()));
        self
    }

    /// Keeps an environment variable from the child.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Job {
        self.env.insert(name.as_ref().into(), None);
        self
    }

    /// Sets the working folder. A relative path to the program then starts from there.
    pub fn current_dir(mut self, dir: impl AsRef<Path>) -> Job {
        self.current_dir = Some(dir.as_ref().into());
        self
    }

    /// Gives the child these bytes on standard input. It need not read them.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Job {
        self.stdin = Some(bytes.into());
        self
    }

    /// Hands the child this program's standard output and error, so a terminal stays a terminal.
    /// Nothing is captured, and the output limit does not apply.
    pub fn inherit_output(mut self) -> Job {
        self.output = Output::Inherited;
        self
    }

    /// Hands the child this program's standard error, and captures only its standard output.
    pub fn inherit_stderr(mut self) -> Job {
        self.output = Output::StderrInherited;
        self
    }

    /// Sends both of the child's streams to this program's standard error, for a child that
    /// prints its progress where this program's results belong. Nothing is captured.
    pub fn output_to_stderr(mut self) -> Job {
        self.output = Output::ToStderr;
        self
    }

    /// Ends the process group this long after its start.
    pub fn deadline(mut self, after: Duration) -> Job {
        self.deadline = Some(after);
        self
    }

    /// Lets the child tidy up: whenever it must be ended, its group gets SIGTERM first, and
    /// SIGKILL once the child has exited or this much time has passed.
    pub fn grace(mut self, period: Duration) -> Job {
        self.grace = Some(period);
        self
    }

    /// Ends the process group once its members together have used more CPU time than this.
    /// Unlike a deadline, it does not depend on the machine's load.
    ///
    /// The group is measured ten times a second, so it can overshoot by that much.
    pub fn cpu_limit(mut self, limit: Duration) -> Job {
        self.cpu_limit = Some(limit);
        self
    }

    /// Ends the process group once its members together hold more resident memory than this.
    /// Address space that is only reserved, as compilers do on a grand scale, does not count.
    ///
    /// The group is measured ten times a second. A shorter peak counts too, once the child has
    /// exited, if one process had it and it is well above this program's own peak.
    pub fn memory_limit(mut self, bytes: u64) -> Job {
        self.memory_limit = Some(bytes);
        self
    }

    /// Ends the process group once it has written more than this to standard output, or to
    /// standard error. The first `bytes` of each are kept. The default is 64 MiB.
    pub fn output_limit(mut self, bytes: usize) -> Job {
        self.output_limit = bytes;
        self
    }

    /// Lets the child write any amount, and keeps the last `bytes` of each stream. In a
    /// [`Conversation`], this holds for standard error alone.
    pub fn keep_tail(mut self, bytes: usize) -> Job {
        self.tail = Some(bytes);
        self
    }

    /// For a child that is expected to abort, and should not wait for a core dump when it does.
    pub fn no_core_dump(mut self) -> Job {
        self.dumps_core = false;
        self
    }

    /// Starts the job with its standard input open, to exchange requests and answers with it.
    pub fn start(&self) -> Result<Conversation, Error> {
        if interrupted() {
            return Err(Error::Interrupted);
        }
        Conversation::start(&Job { converses: true, ..self.clone() })
    }

    /// Runs the job to its end, on the calling thread. When the child exits, whatever else is
    /// left in its process group is killed.
    pub fn run(&self) -> Result<Finished, Error> {
        self.run_tapped(|_, _| {})
    }

    /// Like [`Job::run`], and shows `tap` the captured output piece by piece as it comes. With
    /// [`Job::keep_tail`], that is the only way to see all of it.
    pub fn run_tapped(&self, mut tap: impl FnMut(Stream, &[u8])) -> Result<Finished, Error> {
        if interrupted() {
            return Err(Error::Interrupted);
        }
        let finished = host::run(self, &mut tap)?;
        tracing::trace!(wall_time = ?finished.wall_time, "`{self}` {}", finished.exit);
        Ok(finished)
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(dir) = &self.current_dir {
            write!(f, "cd {} && ", shell_word(dir))?;
        }
        if !self.env.is_empty() {
            f.write_str("env ")?;
        }
        // `env` takes its options before its assignments.
        for (name, _) in self.env.iter().filter(|(_, value)| value.is_none()) {
            write!(f, "-u {} ", shell_word(name))?;
        }
        for (name, value) in &self.env {
            if let Some(value) = value {
                write!(f, "{}={} ", shell_word(name), shell_word(value))?;
            }
        }
        f.write_str(&shell_word(&self.program))?;
        self.args.iter().try_for_each(|arg| write!(f, " {}", shell_word(arg)))
    }
}
