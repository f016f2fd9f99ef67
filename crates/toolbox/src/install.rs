//! Installing into the tool folder, all or nothing.
//!
//! A tool is fetched into a scratch folder, checked there, and renamed into place. So a folder
//! `NAME-VERSION` is always a finished install, however an earlier attempt ended.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use storage::Lock;
use supervisor::Scratch;

use crate::fetch::{Fetch, announce};
use crate::{Error, Found, Tool, Toolbox, version};

/// How often to look whether another install has finished. A blocking lock would not notice
/// Ctrl-C.
const LOCK_POLL: Duration = Duration::from_millis(100);

impl Toolbox {
    /// Finds the pinned version, or installs it into the tool folder if it is missing or damaged.
    /// The LLVM tools are asked of rustup first, which puts them into rustc's sysroot.
    ///
    /// Progress goes to standard error. Of two installs at once, one waits for the other and uses
    /// its result.
    pub fn ensure(&self, tool: Tool) -> Result<Found, Error> {
        let look = || match self.find(tool, None) {
            Err(Error::Missing { .. }) => None,
            found => Some(found),
        };
        // The first look takes no lock, so that a tool folder with every tool may be read-only.
        if let Some(found) = look() {
            return found;
        }
        let version = self.wanted(tool)?;
        // It covers rustup too, which has no lock of its own.
        let _lock = self.lock(&format!("{}-{version}", tool.package()))?;
        if let Some(found) = look() {
            return found;
        }
        if !self.add_rustup_component(tool)? {
            self.fetch_into_place(tool, &version)?;
        }
        self.find(tool, None)
    }

    pub(crate) fn lock(&self, name: &str) -> Result<Lock, Error> {
        let path = self.folder().join(format!(".{name}.lock"));
        let mut announced = false;
        loop {
            let unwritable = Error::io("write to the tool folder", self.folder());
            if let Some(lock) = Lock::try_take(&path).map_err(unwritable)? {
                return Ok(lock);
            }
            if supervisor::interrupted() {
                return Err(Error::Interrupted);
            }
            if !std::mem::replace(&mut announced, true) {
                announce(&format!("Waiting for another install of {name}"));
            }
            std::thread::sleep(LOCK_POLL);
        }
    }

    fn fetch_into_place(&self, tool: Tool, version: &str) -> Result<(), Error> {
        let destination = self.install_folder(tool, version);
        announce(&format!("Installing {tool} {version} into {}", destination.display()));

        // In the tool folder, because a rename cannot cross file systems.
        let scratch = Scratch::new_in(self.folder())?;
        let staged = Fetch { toolbox: self, tool, version, scratch: scratch.path() }.run()?;
        if let Err(flaw) = version::exactly(tool, &staged.join(tool.row().program), version)? {
            let cause = format!("the installer succeeded, but `{}` {flaw}", tool.row().program);
            return Err(Error::install(tool, version, cause));
        }
        move_aside(&destination, &scratch.path().join("damaged"))?;
        fs::rename(&staged, &destination).map_err(Error::io("create", &destination))
    }
}

fn move_aside(from: &Path, to: &Path) -> Result<(), Error> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(Error::io("replace", from)),
    }
}
