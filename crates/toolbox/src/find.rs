//! Finding a tool, and identifying a program that a user brings.

use std::collections::HashSet;
use std::ffi::OsString;
use std::iter;
use std::path::{Path, PathBuf};

use supervisor::{Exit, Job};

use crate::{Error, Flaw, Found, Tool, Toolbox, version};

impl Toolbox {
    /// The program that `flag` names; or, without a flag, the first one of the pinned version in
    /// the tool folder or on the search path.
    ///
    /// A t27c named by flag may be any build or a wrapper, even one that prints no version, as
    /// long as it starts and neither hangs nor crashes. Any other tool must be the pinned version.
    pub fn find(&self, tool: Tool, flag: Option<&Path>) -> Result<Found, Error> {
        match flag {
            Some(program) => named(tool, self.resolve(program)?, &self.wanted(tool)?),
            None => self.search(tool),
        }
    }

    /// Identifies a program that has no pin, such as t27b. `runner` is the command to put before
    /// it, word by word, such as an emulator; it may be empty.
    ///
    /// The version is whatever `--version` gives, if anything. Only a program or runner that
    /// cannot be started, or dies of a signal, is an error.
    pub fn identify(&self, program: &Path, runner: &[OsString]) -> Result<Found, Error> {
        let existing = |program: &Path| {
            let path = self.resolve(program)?;
            match version::check_file(&path) {
                Ok(()) => Ok(path),
                Err(flaw) => Err(Error::Unusable { path, flaw }),
            }
        };
        let path = existing(program)?;
        let (started, job) = match runner.split_first() {
            Some((runner, args)) => {
                let runner = existing(Path::new(runner))?;
                (runner.clone(), Job::new(runner).args(args).arg(&path))
            }
            None => (path.clone(), Job::new(&path)),
        };
        match version::ask(job.arg("--version"))? {
            Err(flaw @ (Flaw::NotExecutable | Flaw::CannotStart(_))) => {
                Err(Error::Unusable { path: started, flaw })
            }
            Err(flaw @ Flaw::Failed { exit: Exit::Signal(_), .. }) => {
                Err(Error::Unusable { path, flaw })
            }
            answer => Ok(Found::new(path, answer.ok())),
        }
    }

    /// As [`identify`](Self::identify), for a program that no flag names. A file of that name in
    /// the working folder is never taken for it.
    pub fn identify_on_path(&self, name: &str) -> Result<Found, Error> {
        let absent = || Error::Unusable { path: name.into(), flaw: Flaw::Absent };
        self.identify(&self.on_path(name).next().ok_or_else(absent)?, &[])
    }

    fn search(&self, tool: Tool) -> Result<Found, Error> {
        let version = self.wanted(tool)?;
        let major = version.split('.').next().unwrap_or_default();
        let candidates = iter::once(self.installed_program(tool, &version))
            .chain(self.rustc_for(tool)?.map(|rustc| rustc.llvm_folder().join(tool.name())))
            .chain(self.on_path(tool.name()))
            .chain(self.on_path(format!("{tool}-{major}")));

        // A search path often reaches one file twice, as through /bin and /usr/bin.
        let mut seen = HashSet::new();
        let mut passed_over = Vec::new();
        for path in candidates.filter(|path| path.canonicalize().is_ok_and(|to| seen.insert(to))) {
            match version::exactly(tool, &path, &version)? {
                Ok(version) => return Ok(Found::new(path, Some(version))),
                Err(flaw) => passed_over.push((path, flaw)),
            }
        }
        Err(Error::Missing { tool, version, folder: self.folder().into(), passed_over })
    }
}

fn named(tool: Tool, path: PathBuf, wanted: &str) -> Result<Found, Error> {
    let any_version = tool.row().any_version_by_flag;
    let answer = if any_version {
        version::of(tool, &path)?
    } else {
        version::exactly(tool, &path, wanted)?
    };
    match answer {
        Ok(version) => Ok(Found::new(path, Some(version))),
        Err(flaw) if any_version && only_hides_its_version(&flaw) => Ok(Found::new(path, None)),
        Err(flaw) => Err(Error::Refused { tool, path, flaw }),
    }
}

fn only_hides_its_version(flaw: &Flaw) -> bool {
    match flaw {
        Flaw::NoVersion { .. } => true,
        // With these two codes, a shell or a loader says that it could not start the program.
        Flaw::Failed { exit: Exit::Code(code), .. } => !matches!(code, 126 | 127),
        _ => false,
    }
}
