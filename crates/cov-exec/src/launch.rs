//! Starting a subject so that it can be watched while it runs.
//!
//! A shell notes its own process id in a file, sets the limit on data, and becomes the subject. A
//! second thread then follows that process: with a [`Stopwatch`], to end it when its own time is up
//! and sample where it was; or as a debugger, to see the stack at a fault.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use supervisor::{Exit, Job};

use crate::backtrace::Stack;
use crate::case::Case;
use crate::{Error, Stopwatch, Subject, live};

/// The codes with which a shell says that it could not start a program.
const NOT_STARTED: [Exit; 2] = [Exit::Code(126), Exit::Code(127)];

/// A run's time is looked at this many times before its deadline, within these bounds.
const LOOKS: u32 = 4;
const LEAST_PAUSE: Duration = Duration::from_millis(5);
const MOST_PAUSE: Duration = Duration::from_millis(100);

/// Between two looks for a shell that is about to stop for its debugger.
const STARTING_PAUSE: Duration = Duration::from_micros(200);

/// What a subject gets for its [preparation](crate::Binary::init_mark), as a scout does.
const INIT_TIME: Duration = Duration::from_secs(60);

/// A shell in front of a subject. Its files go with it.
pub(crate) struct Launcher<'a> {
    subject: &'a Subject,
    pid_file: PathBuf,
    init_file: PathBuf,
    peak_file: PathBuf,
}

impl<'a> Launcher<'a> {
    pub(crate) fn new(case: &Case<'a>) -> Launcher<'a> {
        // Beside the case's folder, which the subject must find empty.
        let [pid_file, init_file, peak_file] =
            ["pid", "init", "peak"].map(|it| case.dir.with_extension(it));
        Launcher { subject: case.subject, pid_file, init_file, peak_file }
    }

    /// The start of a job that runs `program`. With `waits`, it is for [`Launcher::trace`].
    pub(crate) fn job(&self, program: &Path, data_limit: Option<u64>, waits: bool) -> Job {
        let limit = data_limit.map(|bytes| self.subject.data_limit_command(bytes));
        let stop = if waits { "kill -STOP $$;" } else { "" };
        let script = format!(r#"echo $$ >"$0"; {} {stop} exec "$@""#, limit.unwrap_or_default());
        let job = Job::new("/bin/sh").args(["-c", &script]).arg(&self.pid_file);
        let job = self.subject.0.init_mark.iter().fold(job, |job, it| job.env(it, &self.init_file));

        // A shell drops the variables that it has no syntax for.
        let is_word = |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        let variables = self.subject.0.variables.set.iter();
        let odd = variables.filter(|(name, _)| !is_word(name));
        let odd: Vec<String> = odd.map(|(name, value)| format!("{name}={value}")).collect();
        job.args((!odd.is_empty()).then_some("/usr/bin/env")).args(odd).arg(program)
    }

    /// Has `run` run the job, and kills it once its own time has passed `deadline`. Gives samples
    /// of its stack in that case.
    pub(crate) fn time<T>(
        &self,
        deadline: Duration,
        run: impl FnOnce() -> Result<T, Error>,
    ) -> Result<(T, Option<Vec<Stack>>), Error> {
        let started = Instant::now();
        self.beside(run, |running| {
            let pause = (deadline / LOOKS).clamp(LEAST_PAUSE, MOST_PAUSE);
            let (mut stopwatch, mut of_init) = (None, None);
            while lasts(running, pause) {
                let Some(pid) = self.pid() else { continue };
                let since_start = || Stopwatch::since(pid, started);
                let is_late = if fs::metadata(&self.init_file).is_ok_and(|file| file.len() > 0) {
                    // The input's time counts from the last look that found it not yet begun.
                    stopwatch = Some(Stopwatch::start(pid));
                    of_init.get_or_insert_with(since_start).has_passed(INIT_TIME)
                } else {
                    stopwatch.get_or_insert_with(since_start).has_passed(deadline)
                };
                if is_late {
                    return Some(live::sample_and_kill(pid, &self.subject.0.unwinder));
                }
            }
            None
        })
    }

    /// Has `run` run the job, and gives the stack at the last `signal` that it got.
    pub(crate) fn trace<T>(
        &self,
        signal: i32,
        run: impl FnOnce() -> Result<T, Error>,
    ) -> Result<(T, Option<Stack>), Error> {
        self.beside(run, |running| {
            while lasts(running, STARTING_PAUSE) {
                if let Some(pid) = self.pid().filter(|&pid| live::is_stopped(pid)) {
                    return live::trace(pid, signal, &self.subject.0.unwinder);
                }
            }
            None
        })
    }

    fn beside<T, Seen: Send>(
        &self,
        run: impl FnOnce() -> Result<T, Error>,
        watch: impl FnOnce(&Receiver<()>) -> Seen + Send,
    ) -> Result<(T, Seen), Error> {
        let (sender, running) = mpsc::channel();
        thread::scope(|scope| {
            let watcher = thread::Builder::new().spawn_scoped(scope, move || watch(&running));
            let watcher =
                watcher.map_err(Error::io("start a thread for", self.subject.origin()))?;
            let finished = run();
            drop(sender);
            let seen = watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((finished?, seen))
        })
    }

    /// The most bytes that were resident, and the most of address space, if the subject has said
    /// so. The kernel's count for a child hides a peak below that of its parent.
    pub(crate) fn peaks(&self) -> [Option<u64>; 2] {
        let said = fs::read_to_string(&self.peak_file).unwrap_or_default();
        [0, 1].map(|at| said.split(' ').nth(at)?.parse().ok())
    }

    /// Whether the shell or `env` failed, each of which names itself. A subject may exit with the
    /// same codes.
    pub(crate) fn could_not_start(&self, finished: &supervisor::Finished) -> bool {
        NOT_STARTED.contains(&finished.exit) && {
            let said = String::from_utf8_lossy(&finished.stderr);
            let shell = self.pid_file.file_name().unwrap_or_default().to_string_lossy();
            said.contains(&*shell) || said.trim_start_matches("/usr/bin/").starts_with("env: ")
        }
    }

    /// None until the shell has written its whole line.
    fn pid(&self) -> Option<i32> {
        fs::read_to_string(&self.pid_file).ok()?.strip_suffix('\n')?.parse().ok()
    }
}

/// Whether the job is still running after this pause.
fn lasts(running: &Receiver<()>, pause: Duration) -> bool {
    running.recv_timeout(pause) == Err(RecvTimeoutError::Timeout)
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        // What resists goes with the scratch root.
        let _ = [&self.pid_file, &self.init_file, &self.peak_file].map(fs::remove_file);
    }
}
