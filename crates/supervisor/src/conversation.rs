//! A long-lived child that is sent requests and answers in lines.

use std::time::{Duration, Instant};

use crate::{Error, Exit, Finished, Job, host};

/// A running job whose standard input stays open. Dropping it kills its process group.
///
/// The child's streams are served, and its limits enforced, only during
/// [`next_line`](Conversation::next_line). The output limit bounds one line of standard output,
/// and all of standard error.
///
/// ```
/// use std::time::Duration;
/// use supervisor::{Heard, Job};
///
/// let mut cat = Job::new("cat").start()?;
/// cat.send("ping\n");
/// assert!(matches!(cat.next_line(Duration::from_secs(60))?, Heard::Line(line) if line == b"ping"));
/// assert!(matches!(cat.next_line(Duration::ZERO)?, Heard::Nothing));
/// # Ok::<(), supervisor::Error>(())
/// ```
pub struct Conversation {
    /// `None` once the child has ended.
    watch: Option<host::Watch>,
    /// The record of its end, whose `stdout` holds what has not been heard yet.
    finished: Option<Finished>,
}

/// What came of waiting for a line.
#[derive(Debug)]
pub enum Heard {
    /// A line of standard output, without its line feed.
    Line(Vec<u8>),
    /// The wait is over, and the child still runs.
    Nothing,
    /// The child has ended, and each whole line has been heard. `stdout` holds the rest.
    Ended(Finished),
}

impl Conversation {
    pub(crate) fn start(job: &Job) -> Result<Conversation, Error> {
        Ok(Conversation { watch: Some(host::Watch::start(job)?), finished: None })
    }

    /// Gives the child these bytes. What its pipe has no room for is written while waiting for a
    /// line, so this never blocks. Bytes for a child that has ended are dropped.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        if let Some(watch) = &mut self.watch {
            watch.send(bytes.as_ref());
        }
    }

    /// Waits at most this long for the next line.
    pub fn next_line(&mut self, wait: Duration) -> Result<Heard, Error> {
        if let Some(watch) = &mut self.watch {
            match watch.listen(Instant::now().checked_add(wait))? {
                Listened::Line(line) => return Ok(Heard::Line(line)),
                Listened::Nothing => return Ok(Heard::Nothing),
                Listened::Ending(ending) => self.end(ending)?,
            }
        }
        // Only a failed `end` leaves no record, and an interrupt is how that fails.
        let finished = self.finished.as_mut().ok_or(Error::Interrupted)?;
        Ok(match finished.stdout.iter().position(|&byte| byte == b'\n') {
            Some(end) => Heard::Line(finished.stdout.drain(..=end).take(end).collect()),
            None => Heard::Ended(finished.clone()),
        })
    }

    /// What has been read of the child's standard error. That includes all that it wrote before
    /// the last line that was heard, within the job's limits.
    pub fn stderr(&self) -> &[u8] {
        match &self.watch {
            Some(watch) => watch.stderr(),
            None => self.finished.as_ref().map_or(&[], |finished| &finished.stderr),
        }
    }

    /// The CPU time that the process group has used so far, to the kernel's tick.
    pub fn cpu_time(&self) -> Result<Duration, Error> {
        match &self.watch {
            Some(watch) => watch.cpu_time(),
            None => Ok(self.finished.as_ref().ok_or(Error::Interrupted)?.cpu_time),
        }
    }

    /// Ends the child, as [`Exit::Stopped`] unless it had ended already, or has at some time passed
    /// its limit on memory. With a [grace](Job::grace), only an end that was heard counts.
    pub fn stop(mut self) -> Result<Finished, Error> {
        self.end(Ending::Passed(Exit::Stopped))?;
        self.finished.ok_or(Error::Interrupted)
    }

    fn end(&mut self, ending: Ending) -> Result<(), Error> {
        if let Some(watch) = self.watch.take() {
            self.finished = Some(watch.finish(ending)?);
        }
        Ok(())
    }
}

impl std::fmt::Debug for Conversation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Conversation").field("finished", &self.finished).finish_non_exhaustive()
    }
}

/// Why the watch over a child is at its end.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Ending {
    Exited,
    Interrupted,
    Passed(Exit),
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Listened {
    Line(Vec<u8>),
    Nothing,
    Ending(Ending),
}
