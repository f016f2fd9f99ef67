//! The loop that watches one job: a single `poll` on the caller's thread, over the child's exit,
//! its pipes and the interrupt alarm.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::Signal;

use super::group::Group;
use super::pipes::Pipes;
use super::procfs::{self, Process};
use super::{cannot, signals};
use crate::conversation::{Ending, Listened};
use crate::finished::Tap;
use crate::{Error, Exit, Finished, Job, interrupted, least_visible_peak};

/// How often a group with a CPU or memory limit is measured. Most children end before the first
/// look, and so cost nothing; a runaway gains some hundred MiB between two looks at most.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) fn run(job: &Job, tap: Tap) -> Result<Finished, Error> {
    let mut watch = Watch::start(job)?;
    loop {
        let exited = watch.turn(watch.next_wake(), signals::alarm(), tap)?;
        if let Some(ending) = watch.ending(exited)? {
            return watch.finish_tapped(ending, tap);
        }
    }
}

/// Only a peak well above ours is the child's own.
fn peaked_above(limit: Option<u64>, peak: u64) -> bool {
    limit.is_some_and(|limit| peak > limit) && least_visible_peak().is_ok_and(|least| peak > least)
}

fn exit_of(status: ExitStatus) -> Exit {
    match status.signal() {
        Some(signal) => Exit::Signal(signal),
        None => Exit::Code(status.code().expect("a reaped child has a signal or a code")),
    }
}

/// A running job.
pub(crate) struct Watch {
    group: Group,
    exit_event: OwnedFd,
    pipes: Pipes,
    started: Instant,
    deadline: Option<Instant>,
    next_sample: Option<Instant>,
    grace: Option<Duration>,
    cpu_limit: Option<Duration>,
    memory_limit: Option<u64>,
}

impl Watch {
    pub(crate) fn start(job: &Job) -> Result<Watch, Error> {
        let started = Instant::now();
        let mut group = Group::start(job)?;
        let exit_event = group.exit_event()?;
        let pipes = Pipes::take(group.leader(), job).map_err(cannot("set up a child's pipes"))?;
        let &Job { grace, cpu_limit, memory_limit, .. } = job;
        let measured = cpu_limit.is_some() || memory_limit.is_some();
        Ok(Watch {
            group,
            exit_event,
            pipes,
            started,
            deadline: job.deadline.and_then(from_now),
            next_sample: from_now(SAMPLE_INTERVAL).filter(|_| measured),
            grace,
            cpu_limit,
            memory_limit,
        })
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) {
        self.pipes.stdin.push(bytes);
    }

    /// Waits for a line. Limits are judged before each read, and so bind a child that never
    /// stops talking.
    pub(crate) fn listen(&mut self, until: Option<Instant>) -> Result<Listened, Error> {
        let (mut exited, mut waited) = (false, false);
        loop {
            if let Some(line) = self.pipes.stdout.take_line() {
                return Ok(Listened::Line(line));
            }
            if let Some(ending) = self.ending(exited)? {
                return Ok(Listened::Ending(ending));
            }
            if waited && has_come(until) {
                return Ok(Listened::Nothing);
            }
            let wake = self.next_wake().into_iter().chain(until).min();
            exited = self.turn(wake, signals::alarm(), &mut |_, _| {})?;
            waited = true;
        }
    }

    pub(crate) fn stderr(&self) -> &[u8] {
        self.pipes.stderr()
    }

    pub(crate) fn cpu_time(&self) -> Result<Duration, Error> {
        Ok(self.members()?.iter().map(|member| member.cpu_time).sum())
    }

    pub(crate) fn finish(self, ending: Ending) -> Result<Finished, Error> {
        let is_unmeasured = ending == Ending::Passed(Exit::Stopped) && self.memory_limit.is_some();
        let has_peaked = is_unmeasured && self.has_peaked(&self.members()?);
        let ending = if has_peaked { Ending::Passed(Exit::MemoryLimit) } else { ending };
        self.finish_tapped(ending, &mut |_, _| {})
    }

    fn finish_tapped(mut self, ending: Ending, tap: Tap) -> Result<Finished, Error> {
        if let Some(grace) = self.grace.filter(|_| ending != Ending::Exited) {
            self.ask_to_stop(grace, tap)?;
        }

        let Watch { group, mut pipes, started, memory_limit, grace, .. } = self;
        let reaped = group.finish()?;
        // One last turn, not a wait for the end of the streams: a descendant that left the group
        // could hold them open for ever.
        pipes.serve(tap).map_err(cannot("read a child's output"))?;

        // In a period of grace a child may end in any way, and still be doing as it was asked.
        let ended_by_itself =
            grace.is_none() && reaped.status.signal() != Some(Signal::KILL.as_raw());
        let exit = match ending {
            Ending::Interrupted => return Err(Error::Interrupted),
            Ending::Passed(Exit::Stopped) if ended_by_itself => exit_of(reaped.status),
            Ending::Passed(limit) => limit,
            // Whether a flood ends before we notice it is a race, and must not change the result.
            Ending::Exited if pipes.overflowed() => Exit::OutputLimit,
            Ending::Exited if peaked_above(memory_limit, reaped.rusage.maxrss) => Exit::MemoryLimit,
            Ending::Exited => exit_of(reaped.status),
        };
        let (stdout, stderr) = pipes.into_output();
        let cpu_time = reaped.rusage.utime + reaped.rusage.stime;
        Ok(Finished { exit, stdout, stderr, wall_time: started.elapsed(), cpu_time })
    }

    fn next_wake(&self) -> Option<Instant> {
        self.deadline.into_iter().chain(self.next_sample).min()
    }

    fn ending(&mut self, exited: bool) -> Result<Option<Ending>, Error> {
        if interrupted() {
            return Ok(Some(Ending::Interrupted));
        }
        if exited {
            return Ok(Some(Ending::Exited));
        }
        if self.pipes.overflowed() {
            return Ok(Some(Ending::Passed(Exit::OutputLimit)));
        }
        if has_come(self.next_sample) {
            if let Some(limit) = self.passed_limit()? {
                return Ok(Some(Ending::Passed(limit)));
            }
            self.next_sample = from_now(SAMPLE_INTERVAL);
        }
        Ok(has_come(self.deadline).then_some(Ending::Passed(Exit::TimedOut)))
    }

    fn members(&self) -> Result<Vec<Process>, Error> {
        procfs::members(self.group.id()).map_err(cannot("list /proc"))
    }

    fn ask_to_stop(&mut self, grace: Duration, tap: Tap) -> Result<(), Error> {
        self.group.terminate();
        let end = from_now(grace);
        while !self.turn(end, None, tap)? && !has_come(end) {}
        Ok(())
    }

    /// Sleeps until something happens, serves the pipes, and says whether the leader has exited.
    fn turn(
        &mut self,
        until: Option<Instant>,
        alarm: Option<BorrowedFd>,
        tap: Tap,
    ) -> Result<bool, Error> {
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
        self.pipes.serve(tap).map_err(cannot("exchange data with a child"))?;
        Ok(exited)
    }

    /// Resource limits of the kernel would not do: they bind each process alone, cannot be set
    /// before the child runs, and leave no sign that they were the cause of its death.
    fn passed_limit(&self) -> Result<Option<Exit>, Error> {
        let members = self.members()?;
        let cpu_time: Duration = members.iter().map(|member| member.cpu_time).sum();
        if self.cpu_limit.is_some_and(|limit| cpu_time > limit) {
            return Ok(Some(Exit::CpuLimit));
        }
        // The quick sum counts a shared page many times, so the slow one must confirm it.
        let over = |limit: u64| {
            members.iter().map(|member| member.rss).sum::<u64>() > limit
                && members.iter().map(Process::proportional_rss).sum::<u64>() > limit
        };
        let is_over = self.memory_limit.is_some_and(over) || self.has_peaked(&members);
        Ok(is_over.then_some(Exit::MemoryLimit))
    }

    /// Whether one of them has passed the limit on memory, however briefly.
    fn has_peaked(&self, members: &[Process]) -> bool {
        self.memory_limit.is_some_and(|limit| members.iter().any(|it| it.peak_rss() > limit))
    }
}

/// `None` if that is beyond the clock's range, which is as good as never.
fn from_now(delay: Duration) -> Option<Instant> {
    Instant::now().checked_add(delay)
}

fn has_come(moment: Option<Instant>) -> bool {
    moment.is_some_and(|moment| Instant::now() >= moment)
}
