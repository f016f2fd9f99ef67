//! What a host other than Linux gets: a refusal by name.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::conversation::{Ending, Listened};
use crate::finished::Tap;
use crate::{Error, Finished, Job};

pub(crate) fn run(_: &Job, _: Tap) -> Result<Finished, Error> {
    Err(Error::Unsupported { action: "supervise a child process" })
}

/// No child ever starts, so there is no value of this type.
pub(crate) enum Watch {}

impl Watch {
    pub(crate) fn start(_: &Job) -> Result<Watch, Error> {
        Err(Error::Unsupported { action: "supervise a child process" })
    }

    pub(crate) fn send(&mut self, _: &[u8]) {}

    pub(crate) fn listen(&mut self, _: Option<Instant>) -> Result<Listened, Error> {
        match *self {}
    }

    pub(crate) fn stderr(&self) -> &[u8] {
        match *self {}
    }

    pub(crate) fn cpu_time(&self) -> Result<Duration, Error> {
        match *self {}
    }

    pub(crate) fn finish(self, _: Ending) -> Result<Finished, Error> {
        match self {}
    }
}

/// No file is ever watched, so there is no value of this type.
#[derive(Debug)]
pub(crate) enum Opens {}

impl Opens {
    pub(crate) fn watch(_: &Path) -> Result<Opens, Error> {
        Err(Error::Unsupported { action: "watch a file" })
    }

    pub(crate) fn any(&self) -> Result<bool, Error> {
        match *self {}
    }
}

pub(crate) fn handle_interrupts(_: &Arc<AtomicBool>) -> Result<(), Error> {
    Err(Error::Unsupported { action: "end child processes on Ctrl-C" })
}

pub(crate) fn cpu_time() -> Result<Duration, Error> {
    Err(Error::Unsupported { action: "measure CPU time" })
}

pub(crate) fn own_peak_memory() -> Result<u64, Error> {
    Err(Error::Unsupported { action: "measure CPU time" })
}

pub(crate) fn make_private(_: &Path) -> io::Result<()> {
    let refusal = Error::Unsupported { action: "make a folder private" };
    Err(io::Error::new(io::ErrorKind::Unsupported, refusal))
}

pub(crate) fn is_ours(_: &Metadata) -> bool {
    false
}

pub(crate) fn is_full(_: &Path) -> bool {
    false
}

pub(crate) fn thread_id() -> Result<i32, Error> {
    Err(Error::Unsupported { action: "measure CPU time" })
}

pub(crate) fn thread_cpu_time(_: i32) -> Option<Duration> {
    None
}
