//! Installing into the tool folder, all or nothing.
//!
//! A tool is fetched into a scratch folder, checked there, and renamed into place. So a folder
//! `NAME-VERSION` is always a finished install, however an earlier attempt ended.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use supervisor::Scratch;

use crate::fetch::Fetch;
use crate::{Error, Found, Tool, Toolbox, version};

/// How often to look whether another install has finished. A blocking lock would not notice
/// Ctrl-C.
const LOCK_POLL: Duration = Duration::from_millis(100);

impl Toolbox {
    /// Finds the pinned version, or installs it if it is missing. The LLVM tools are asked of
    /// rustup first, which puts them into rustc's sysroot.
    pub fn ensure(&self, tool: Tool) -> Result<Found, Error> {
        match self.find(tool, None) {
            Err(Error::Missing { .. }) if self.add_rustup_component(tool)? => self.find(tool, None),
            Err(Error::Missing { .. }) => self.install(tool),
            found => found,
        }
    }

    /// Puts the pinned version into the tool folder, unless a working one is there. A damaged one
    /// is replaced. Progress goes to standard error.
    ///
    /// Of two installs at once, one waits for the other and uses its result.
    pub fn install(&self, tool: Tool) -> Result<Found, Error> {
        self.install_version(tool, &self.wanted(tool)?)
    }

    /// Like [`Toolbox::install`], for any published version. It lies beside the pinned one, and
    /// [`Toolbox::find`] returns it only when a flag names it.
    pub fn install_version(&self, tool: Tool, version: &str) -> Result<Found, Error> {
        if !(version::is_version(version) || tool.is_llvm() && version.parse::<u32>().is_ok()) {
            let cause = format!("that is not a version like {}", tool.pin());
            return Err(Error::install(tool, version, cause));
        }
        let program = self.installed_program(tool, version);
        let ask = || version::exactly(tool, &program, version);
        // The first look takes no lock, so that a full tool folder may be read-only.
        let mut answer = ask()?;
        if answer.is_err() {
            let _lock = self.lock(&format!("{}-{version}", tool.package()))?;
            answer = ask()?;
            if answer.is_err() {
                self.fetch_into_place(tool, version)?;
                answer = ask()?;
            }
        }
        match answer {
            Ok(found) => Ok(Found::new(program, Some(found))),
            Err(flaw) => Err(Error::install(tool, version, format!("in its place, it {flaw}"))),
        }
    }

    pub(crate) fn lock(&self, name: &str) -> Result<File, Error> {
        let folder = self.folder();
        fs::create_dir_all(folder).map_err(Error::io("create the tool folder", folder))?;
        let path = folder.join(format!(".{name}.lock"));
        let file = File::create(&path).map_err(Error::io("write to the tool folder", folder))?;
        let mut announced = false;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
                Err(TryLockError::WouldBlock) if supervisor::interrupted() => {
                    return Err(Error::Interrupted);
                }
                Err(TryLockError::WouldBlock) => {}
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

pub(crate) fn announce(message: &str) {
    // Progress that nobody reads is no reason to fail.
    let _ = writeln!(io::stderr(), "{message}");
}
