//! The loop that watches one job: a single `poll` on the caller's thread, over the child's exit,
//! its pipes and the interrupt alarm.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::group::Group;
use super::pipes::Pipes;
use super::procfs::{self, Process};
use super::{cannot, signals};
use crate::{Error, Exit, Finished, Job, interrupted};

/// How often a group with a CPU or memory limit is measured. Most children end before the first
/// look, and so cost nothing; a runaway gains some hundred MiB between two looks at most.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) fn run(job: &Job) -> Result<Finished, Error> {
    let started = Instant::now();
    let mut watch = Watch::start(job)?;
    let ending = watch.until_ending()?;
    if let Some(grace) = job.grace.filter(|_| ending != Ending::Exited) {
        watch.ask_to_stop(grace)?;
    }

    let Watch { group, mut pipes, .. } = watch;
    let reaped = group.finish()?;
    // One last turn, not a wait for the end of the streams: a descendant that left the group
    // could hold them open for ever.
    pipes.serve().map_err(cannot("read a child's output"))?;

    let truncated = pipes.overflowed();
    let exit = match ending {
        Ending::Interrupted => return Err(Error::Interrupted),
        Ending::Passed(limit) => limit,
        // Whether a flood ends before we notice it is a race, and must not change the result.
        Ending::Exited if truncated => Exit::OutputLimit,
        Ending::Exited => exit_of(reaped.status),
    };
    let (stdout, stderr) = pipes.into_output();
    let cpu_time = reaped.rusage.utime + reaped.rusage.stime;
    Ok(Finished { exit, stdout, stderr, truncated, wall_time: started.elapsed(), cpu_time })
}

fn exit_of(status: ExitStatus) -> Exit {
    match status.signal() {
        Some(signal) => Exit::Signal(signal),
        None => Exit::Code(status.code().expect("a reaped child has a signal or a code")),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Exited,
    Interrupted,
    Passed(Exit),
}

struct Watch<'job> {
    job: &'job Job,
    group: Group,
    exit_event: OwnedFd,
    pipes: Pipes<'job>,
}

impl<'job> Watch<'job> {
    fn start(job: &'job Job) -> Result<Watch<'job>, Error> {
        let mut group = Group::start(job)?;
        let exit_event = group.exit_event()?;
        let pipes = Pipes::take(group.leader(), job).map_err(cannot("set up a child's pipes"))?;
        Ok(Watch { job, group, exit_event, pipes })
    }

    fn until_ending(&mut self) -> Result<Ending, Error> {
        let deadline = self.job.deadline.and_then(from_now);
        let measured = self.job.cpu_limit.is_some() || self.job.memory_limit.is_some();
        let mut next_sample = from_now(SAMPLE_INTERVAL).filter(|_| measured);
        loop {
            let wake = deadline.into_iter().chain(next_sample).min();
            let exited = self.turn(wake, signals::alarm())?;
            if interrupted() {
                return Ok(Ending::Interrupted);
            }
            if exited {
                return Ok(Ending::Exited);
            }
            if self.pipes.overflowed() {
                return Ok(Ending::Passed(Exit::OutputLimit));
            }
            if has_come(next_sample) {
                if let Some(limit) = self.passed_limit()? {
                    return Ok(Ending::Passed(limit));
                }
                next_sample = from_now(SAMPLE_INTERVAL);
            }
            if has_come(deadline) {
                return Ok(Ending::Passed(Exit::TimedOut));
            }
        }
    }

    fn ask_to_stop(&mut self, grace: Duration) -> Result<(), Error> {
        self.group.terminate();
        let end = from_now(grace);
        while !self.turn(end, None)? && !has_come(end) {}
        Ok(())
    }

    /// Sleeps until something happens, serves the pipes, and says whether the leader has exited.
    fn turn(&mut self, until: Option<Instant>, alarm: Option<BorrowedFd>) -> Result<bool, Error> {
        let mut events = vec![PollFd::new(&self.exit_event, PollFlags::IN)];
        events.extend(alarm.map(|alarm| PollFd::from_borrowed_fd(alarm, PollFlags::IN)));
        events.extend(self.pipes.events());

        let timeout = until.map(|until| until.saturating_duration_since(Instant::now()));
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut events, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(errno) => return Err(cannot("wait for a child")(errno)),
        }
        let exited = !events[0].revents().is_empty();
        self.pipes.serve().map_err(cannot("exchange data with a child"))?;
        Ok(exited)
    }

    /// Resource limits of the kernel would not do: they bind each process alone, cannot be set
    /// before the child runs, and leave no sign that they were the cause of its death.
    fn passed_limit(&self) -> Result<Option<Exit>, Error> {
        let members = procfs::members(self.group.id()).map_err(cannot("list /proc"))?;
        let cpu_time: Duration = members.iter().map(|member| member.cpu_time).sum();
        if self.job.cpu_limit.is_some_and(|limit| cpu_time > limit) {
            return Ok(Some(Exit::CpuLimit));
        }
        // The quick sum counts a shared page many times, so the slow one must confirm it.
        let over = |limit: u64| {
            members.iter().map(|member| member.rss).sum::<u64>() > limit
                && members.iter().map(Process::proportional_rss).sum::<u64>() > limit
        };
        Ok(self.job.memory_limit.is_some_and(over).then_some(Exit::MemoryLimit))
    }
}

/// `None` if that is beyond the clock's range, which is as good as never.
fn from_now(delay: Duration) -> Option<Instant> {
    Instant::now().checked_add(delay)
}

fn has_come(moment: Option<Instant>) -> bool {
    moment.is_some_and(|moment| Instant::now() >= moment)
}
