//! The opens of one file, as inotify queues them.

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use super::cannot;
use crate::Error;

const ACTION: &str = "watch a file with inotify";

#[derive(Debug)]
pub(crate) struct Opens(OwnedFd);

impl Opens {
    pub(crate) fn watch(path: &Path) -> Result<Opens, Error> {
        let queue = inotify::init(CreateFlags::CLOEXEC).map_err(cannot(ACTION))?;
        inotify::add_watch(&queue, path, WatchFlags::OPEN).map_err(cannot(ACTION))?;
        Ok(Opens(queue))
    }

    pub(crate) fn any(&self) -> Result<bool, Error> {
        Ok(rustix::io::ioctl_fionread(&self.0).map_err(cannot(ACTION))? > 0)
    }
}
