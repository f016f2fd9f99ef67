//! A child's three standard streams, served without ever blocking on one.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::process::Child;

use rustix::event::{PollFd, PollFlags};

use crate::Job;

/// The most to read from a pipe before looking at the clock again. It is also the most that a
/// pipe can hold (`pipe-max-size`), so one turn after a child's exit collects all that it wrote.
const BYTES_PER_TURN: usize = 1 << 20;

pub(super) struct Pipes<'job> {
    stdin: Feed<'job>,
    stdout: Capture,
    stderr: Capture,
}

impl<'job> Pipes<'job> {
    pub(super) fn take(child: &mut Child, job: &'job Job) -> io::Result<Pipes<'job>> {
        let capture = |pipe| Capture { pipe, bytes: Vec::new(), limit: job.output_limit };
        Ok(Pipes {
            stdin: Feed {
                pipe: non_blocking(child.stdin.take())?,
                rest: job.stdin.as_deref().unwrap_or_default(),
            },
            stdout: capture(non_blocking(child.stdout.take())?),
            stderr: capture(non_blocking(child.stderr.take())?),
        })
    }

    /// The events that make [`Pipes::serve`] worth calling.
    pub(super) fn events(&self) -> impl Iterator<Item = PollFd<'_>> {
        [
            (&self.stdin.pipe, PollFlags::OUT),
            (&self.stdout.pipe, PollFlags::IN),
            (&self.stderr.pipe, PollFlags::IN),
        ]
        .into_iter()
        .filter_map(|(pipe, flags)| Some(PollFd::new(pipe.as_ref()?, flags)))
    }

    /// Moves the bytes that can be moved now.
    pub(super) fn serve(&mut self) -> io::Result<()> {
        self.stdin.write()?;
        self.stdout.read()?;
        self.stderr.read()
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

struct Feed<'job> {
    pipe: Option<File>,
    rest: &'job [u8],
}

impl Feed<'_> {
    fn write(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        match pipe.write(self.rest) {
            Ok(written) => self.rest = &self.rest[written..],
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.rest = &[],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        if self.rest.is_empty() {
            self.pipe = None;
        }
        Ok(())
    }
}

struct Capture {
    pipe: Option<File>,
    /// At most one byte more than the limit, which tells a stream that passed it from one that
    /// just met it.
    bytes: Vec<u8>,
    limit: usize,
}

impl Capture {
    fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        let room = self.limit.saturating_add(1) - self.bytes.len();
        let wanted = if room == 0 { BYTES_PER_TURN } else { room.min(BYTES_PER_TURN) } as u64;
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
        Ok(())
    }

    fn overflowed(&self) -> bool {
        self.bytes.len() > self.limit
    }

    fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.limit);
        self.bytes
    }
}
