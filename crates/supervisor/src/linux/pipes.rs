//! A child's three standard streams, served without ever blocking on one.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::process::Child;

use rustix::event::{PollFd, PollFlags};

use crate::finished::Tap;
use crate::{Job, Stream};

/// The most to read from a pipe before looking at the clock again. It is also the most that a
/// pipe can hold (`pipe-max-size`), so one turn after a child's exit collects all that it wrote.
const BYTES_PER_TURN: usize = 1 << 20;

pub(super) struct Pipes {
    pub(super) stdin: Feed,
    pub(super) stdout: Capture,
    stderr: Capture,
}

impl Pipes {
    pub(super) fn take(child: &mut Child, job: &Job) -> io::Result<Pipes> {
        let capture = |pipe, tail: Option<usize>| Capture {
            pipe,
            bytes: Vec::new(),
            heard: 0,
            searched: 0,
            keep: tail.map_or(Keep::Head(job.output_limit), Keep::Tail),
        };
        Ok(Pipes {
            stdin: Feed {
                pipe: non_blocking(child.stdin.take())?,
                rest: job.stdin.clone().unwrap_or_default().into(),
                more_may_come: job.converses,
            },
            // A tail would lose the lines of a conversation.
            stdout: capture(
                non_blocking(child.stdout.take())?,
                job.tail.filter(|_| !job.converses),
            ),
            stderr: capture(non_blocking(child.stderr.take())?, job.tail),
        })
    }

    /// The events that make [`Pipes::serve`] worth calling.
    pub(super) fn events(&self) -> impl Iterator<Item = PollFd<'_>> {
        let idle = self.stdin.rest.is_empty() && self.stdin.more_may_come;
        [
            (self.stdin.pipe.as_ref().filter(|_| !idle), PollFlags::OUT),
            (self.stdout.pipe.as_ref(), PollFlags::IN),
            (self.stderr.pipe.as_ref(), PollFlags::IN),
        ]
        .into_iter()
        .filter_map(|(pipe, flags)| Some(PollFd::new(pipe?, flags)))
    }

    /// Moves the bytes that can be moved now.
    pub(super) fn serve(&mut self, tap: Tap) -> io::Result<()> {
        self.stdin.write()?;
        self.stdout.read(|bytes| tap(Stream::Stdout, bytes))?;
        // Last, so that what was written there before a line of standard output comes with it.
        self.stderr.read(|bytes| tap(Stream::Stderr, bytes))
    }

    pub(super) fn stderr(&self) -> &[u8] {
        &self.stderr.bytes
    }

    pub(super) fn overflowed(&self) -> bool {
        self.stdout.overflowed() || self.stderr.overflowed()
    }

    /// Standard output and standard error, cut to the limit.
    pub(super) fn into_output(self) -> (Vec<u8>, Vec<u8>) {
        (self.stdout.into_bytes(), self.stderr.into_bytes())
    }
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe.map(Into::into) else { return Ok(None) };
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(File::from(pipe)))
}

pub(super) struct Feed {
    pipe: Option<File>,
    rest: VecDeque<u8>,
    more_may_come: bool,
}

impl Feed {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        if self.pipe.is_some() {
            self.rest.extend(bytes);
            // The next turn meets the same error, and reports it.
            let _ = self.write();
        }
    }

    fn write(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        if !self.rest.is_empty() {
            match pipe.write(self.rest.as_slices().0) {
                Ok(written) => drop(self.rest.drain(..written)),
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.rest.clear(),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        if self.rest.is_empty() && !self.more_may_come {
            self.pipe = None;
        }
        Ok(())
    }
}

/// Which bytes of a long stream are kept.
#[derive(Clone, Copy)]
enum Keep {
    /// More is an overflow. One byte more is read, which tells a stream that passed the limit
    /// from one that just met it.
    Head(usize),
    Tail(usize),
}

pub(super) struct Capture {
    pipe: Option<File>,
    bytes: Vec<u8>,
    /// How many of `bytes` were taken as lines. They do not count toward the limit.
    heard: usize,
    /// There is no line feed between `heard` and this.
    searched: usize,
    keep: Keep,
}

impl Capture {
    pub(super) fn take_line(&mut self) -> Option<Vec<u8>> {
        let found = self.bytes[self.searched..].iter().position(|&byte| byte == b'\n');
        let Some(end) = found.map(|offset| self.searched + offset) else {
            self.searched = self.bytes.len();
            return None;
        };
        let line = self.bytes[self.heard..end].to_vec();
        (self.heard, self.searched) = (end + 1, end + 1);
        Some(line)
    }

    fn read(&mut self, tap: impl FnOnce(&[u8])) -> io::Result<()> {
        self.bytes.drain(..self.heard);
        self.searched -= std::mem::take(&mut self.heard);
        let Some(pipe) = &self.pipe else { return Ok(()) };
        let room = match self.keep {
            Keep::Head(limit) => limit.saturating_add(1) - self.bytes.len(),
            Keep::Tail(_) => BYTES_PER_TURN,
        };
        let wanted = if room == 0 { BYTES_PER_TURN } else { room.min(BYTES_PER_TURN) } as u64;
        let known = self.bytes.len();
        let read = if room == 0 {
            // Closing the pipe instead would kill the child in its grace period, with SIGPIPE.
            io::copy(&mut pipe.take(wanted), &mut io::sink())
        } else {
            pipe.take(wanted).read_to_end(&mut self.bytes).map(|read| read as u64)
        };
        match read {
            Ok(read) if read < wanted => self.pipe = None,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => {}
        }
        if self.bytes.len() > known {
            tap(&self.bytes[known..]);
        }
        if let Keep::Tail(tail) = self.keep {
            self.bytes.drain(..self.bytes.len().saturating_sub(tail));
        }
        Ok(())
    }

    fn overflowed(&self) -> bool {
        matches!(self.keep, Keep::Head(limit) if self.bytes.len() - self.heard > limit)
    }

    fn into_bytes(mut self) -> Vec<u8> {
        let (Keep::Head(limit) | Keep::Tail(limit)) = self.keep;
        self.bytes.drain(..self.heard);
        self.bytes.truncate(limit);
        self.bytes
    }
}
