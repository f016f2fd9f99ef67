//! A child and its process group, from spawn to reaping.
//!
//! The leader is reaped last. Until then its id, which is also the group's, cannot pass to a
//! stranger, so a signal to the group is always safe.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, kill_process, kill_process_group, pidfd_open,
    prlimit,
};
use wait4::{ResUse, Wait4};

use super::{cannot, files, watchdog};
use crate::job::Output;
use crate::{Error, Job};

/// A program that was just written cannot start (ETXTBSY) while the child of another thread
/// still holds a copy of the descriptor, which lasts until that child's `exec`. A second in all
/// covers that on a loaded machine.
const BUSY_RETRIES: usize = 100;
const BUSY_PAUSE: Duration = Duration::from_millis(10);

/// One byte, and not none: only that also keeps the kernel from piping a dump to a program.
const NO_CORE_DUMP: Rlimit = Rlimit { current: Some(1), maximum: Some(1) };

/// A running process group. Dropping it kills it.
pub(super) struct Group {
    id: Pid,
    /// `None` once the leader has been reaped.
    alive: Option<(Child, watchdog::Row)>,
}

impl Group {
    pub(super) fn start(job: &Job) -> Result<Group, Error> {
        let row = watchdog::Row::reserve().map_err(cannot("start /bin/sh as a watchdog"))?;
        let leader = spawn(job).map_err(|cause| spawn_error(job, cause))?;
        let id = Pid::from_child(&leader);
        let watched = row.watch(id);
        let group = Group { id, alive: Some((leader, row)) };
        watched.map_err(cannot("tell the watchdog of a child"))?;
        if !job.dumps_core {
            // If this is refused or comes too late, a dump is all that it costs.
            let _ = prlimit(Some(id), Resource::Core, NO_CORE_DUMP);
        }
        Ok(group)
    }

    pub(super) fn id(&self) -> i32 {
        self.id.as_raw_pid()
    }

    pub(super) fn leader(&mut self) -> &mut Child {
        &mut self.alive.as_mut().expect("only `finish` and `drop` reap the leader").0
    }

    /// A descriptor that becomes readable when the leader exits.
    pub(super) fn exit_event(&self) -> Result<OwnedFd, Error> {
        pidfd_open(self.id, PidfdFlags::empty())
            .map_err(cannot("watch a child with pidfd_open (Linux 5.3 or later)"))
    }

    /// Asks every member to stop, including those that are suspended.
    pub(super) fn terminate(&self) {
        self.signal(Signal::TERM);
        self.signal(Signal::CONT);
    }

    /// Kills what is left of the group, and reaps the leader.
    pub(super) fn finish(mut self) -> Result<ResUse, Error> {
        let reaped = self.kill_and_reap().expect("only `finish` and `drop` reap the leader");
        reaped.map_err(cannot("wait for a child"))
    }

    fn kill_and_reap(&mut self) -> Option<io::Result<ResUse>> {
        let (leader, row) = self.alive.take()?;
        self.signal(Signal::KILL);
        // The leader may have joined another group, and the wait must end all the same.
        let _ = kill_process(self.id, Signal::KILL);
        drop(row);
        Some(leader.wait4())
    }

    fn signal(&self, signal: Signal) {
        // This fails only if the group has no member that we may signal.
        let _ = kill_process_group(self.id, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill_and_reap();
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the place where jobs start")]
fn spawn(job: &Job) -> io::Result<Child> {
    let mut command = command(job);
    for _ in 0..BUSY_RETRIES {
        match command.spawn() {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(BUSY_PAUSE);
            }
            result => return result,
        }
    }
    command.spawn()
}

/// Uses nothing that would move the standard library from `posix_spawn` to the slower `fork`.
fn command(job: &Job) -> Command {
    let mut command = Command::new(&job.program);
    command.args(&job.args).process_group(0);
    for (name, value) in &job.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(dir) = &job.current_dir {
        command.current_dir(dir);
    }
    // Never our own input: a background group that reads the terminal is suspended.
    let fed = job.stdin.is_some() || job.converses;
    command.stdin(if fed { Stdio::piped() } else { Stdio::null() });
    match job.output {
        Output::Captured => command.stdout(Stdio::piped()).stderr(Stdio::piped()),
        Output::Inherited => &mut command,
        Output::StderrInherited => command.stdout(Stdio::piped()),
        Output::ToStderr => command.stdout(io::stderr()),
    };
    command
}

fn spawn_error(job: &Job, cause: io::Error) -> Error {
    // The kernel has one error for a missing program and a missing working folder.
    let cause = match &job.current_dir {
        Some(dir) if !dir.is_dir() => {
            io::Error::other(format!("its working folder `{}` does not exist", dir.display()))
        }
        _ if cause.kind() == ErrorKind::PermissionDenied => files::noexec(job.program.as_ref())
            .map_or(cause, |why| io::Error::new(ErrorKind::PermissionDenied, why)),
        _ => cause,
    };
    Error::Spawn { program: job.program.clone().into(), cause }
}
