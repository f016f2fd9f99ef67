//! One fresh process, in a folder of its own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use cov_preflight::{Budget, Delivery};
use supervisor::{Exit, Finished, Job};

use crate::binary::PrivateCopy;
use crate::trial::{self, Trial};
use crate::{Class, Ending, Error, Execution, Subject, Supervisor, Symptoms};

/// What callers get of each stream. Reports are looked for in all of it, as it comes.
const TAIL_BYTES: usize = 256 << 10;

/// The scratch root, by a path that the profile runtime takes as it is. To the runtime any `%`
/// starts a pattern, and there is no way to escape one. A folder with one in its path is therefore
/// held open, and named by that descriptor.
pub(crate) struct ProfileRoot {
    path: PathBuf,
    _open: Option<File>,
}

impl ProfileRoot {
    pub(crate) fn new(root: &Path) -> Result<ProfileRoot, Error> {
        #[cfg(target_os = "linux")]
        if root.as_os_str().as_encoded_bytes().contains(&b'%') {
            let open = File::open(root).map_err(Error::io("open", root))?;
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(&open);
            let path = format!("/proc/{}/fd/{descriptor}", std::process::id()).into();
            return Ok(ProfileRoot { path, _open: Some(open) });
        }
        Ok(ProfileRoot { path: root.into(), _open: None })
    }
}

/// A case's folder, which is removed on drop.
pub(crate) struct Case<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) dir: PathBuf,
}

impl<'a> Case<'a> {
    pub(crate) fn new(subject: &'a Subject) -> Result<Case<'a>, Error> {
        // Of one width, since the length of a path can change what a program executes.
        let number = subject.0.cases_made.fetch_add(1, Ordering::Relaxed);
        let dir = subject.scratch_root().join(format!("case-{number:016x}"));
        fs::create_dir(&dir).map_err(Error::io("make", &dir))?;
        Ok(Case { subject, dir })
    }

    /// `profile` is the name, in this folder, of the profile to write.
    pub(crate) fn run(
        &self,
        supervisor: &dyn Supervisor,
        candidate: &[u8],
        profile: Option<&str>,
    ) -> Result<Execution, Error> {
        let trial = self.execute(supervisor, candidate, profile)?;
        self.judge(supervisor, candidate, trial)
    }

    pub(crate) fn execute(
        &self,
        supervisor: &dyn Supervisor,
        candidate: &[u8],
        profile: Option<&str>,
    ) -> Result<Trial, Error> {
        let input = self.subject.ready().campaign().encode(candidate);
        trial::conduct(self, supervisor.limits(), &input, profile)
    }

    pub(crate) fn judge(
        &self,
        supervisor: &dyn Supervisor,
        candidate: &[u8],
        mut trial: Trial,
    ) -> Result<Execution, Error> {
        let has_ended = matches!(trial.finished.exit, Exit::Code(_) | Exit::Signal(_));
        if has_ended && supervisor.may_excuse(&trial.symptoms) {
            trial::look_past_hooks(self.subject, supervisor.limits(), candidate, &mut trial)?;
        }
        let class = self.classify(supervisor, &mut trial)?;
        let is_excusable = |Trial { symptoms, .. }: &Trial| {
            let blamed = Symptoms { panic: symptoms.panic.clone(), ..Symptoms::default() };
            blamed.panic.is_some() && !symptoms.has_gap && supervisor.may_excuse(&blamed)
        };
        if is_excusable(&trial) {
            // Each of the input's processes needs that excuse. One that lacks it is the verdict.
            for mut other in std::mem::take(&mut trial.others) {
                let class = self.classify(supervisor, &mut other)?;
                if class != Class::Success && !is_excusable(&other) {
                    return Ok(Execution::new(self.subject, candidate, class, other));
                }
            }
        }
        Ok(Execution::new(self.subject, candidate, class, trial))
    }

    fn classify(&self, supervisor: &dyn Supervisor, trial: &mut Trial) -> Result<Class, Error> {
        let Finished { exit, cpu_time, .. } = trial.finished;
        supervisor.blame(exit, &trial.finished.stderr, &mut trial.symptoms);
        let codes = self.subject.ready().campaign().success_codes();
        let has_success_code = matches!(exit, Exit::Code(code) if codes.contains(&code));
        let has_fault = trial.symptoms.sanitizer.is_some()
            || (trial.symptoms.panic.is_some() && !self.subject.allows_panics());
        let stderr_tail = &trial.finished.stderr;
        let ending = Ending { exit, has_success_code, has_fault, stderr_tail, cpu_time };
        let class = supervisor.classify(&ending);
        if class == Class::Success && !has_success_code {
            return Err(Error::FalseSuccess(exit));
        }
        Ok(class)
    }

    /// Takes away what a run has left, but for profiles, so that the next does not trip over it.
    pub(crate) fn clear(&self) -> Result<(), Error> {
        for entry in fs::read_dir(&self.dir).map_err(Error::io("list", &self.dir))? {
            let path = entry.map_err(Error::io("list", &self.dir))?.path();
            if path.extension() != Some(OsStr::new("profraw")) {
                // What resists stays, and at worst makes the next run fail as well.
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
        Ok(())
    }

    /// `start` runs `copy`, by itself or through a shell.
    pub(crate) fn job(
        &self,
        start: Job,
        copy: &PrivateCopy,
        input: &[u8],
        profile: Option<&str>,
    ) -> Result<Job, Error> {
        copy.check()?;
        // Whichever copy runs, it stands for the one that callers can name.
        if copy.path != self.subject.program() {
            self.subject.0.copy.check()?;
        }
        let campaign = self.subject.ready().campaign();
        let working_dir = self.subject.working_dir();
        let profile = match profile {
            Some(name) => {
                let root = &self.subject.0.profile_root.path;
                root.join(self.dir.file_name().unwrap_or_default()).join(name)
            }
            None => "/dev/null".into(),
        };
        let mut job = start
            .args(campaign.arguments())
            .current_dir(working_dir.unwrap_or(&self.dir))
            .keep_tail(TAIL_BYTES)
            // A backtrace takes a hundred times as long as a case.
            .env("RUST_BACKTRACE", "0")
            .env_remove("RUST_LIB_BACKTRACE")
            .env("LLVM_PROFILE_FILE", profile);
        for (name, value) in &self.subject.0.variables.set {
            job = job.env(name, value);
        }

        let Delivery::File { suffix } = campaign.delivery() else { return Ok(job.stdin(input)) };
        let name = format!("input{suffix}");
        let path = self.dir.join(&name);
        fs::write(&path, input).map_err(Error::io("write", &path))?;
        // The bare name, where it will do, keeps what the subject prints the same in every case.
        Ok(job.arg(if working_dir.is_some() { path.as_os_str() } else { OsStr::new(&name) }))
    }

    /// A raw profile, under the export budget. One that was never written is empty.
    pub(crate) fn read_profile(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let limit = self.subject.ready().campaign().budgets().export_bytes();
        storage::read(path, limit).or_else(|error| match error.kind() {
            ErrorKind::NotFound => Ok(Vec::new()),
            ErrorKind::FileTooLarge => Err(Error::Budget { budget: Budget::ExportBytes, limit }),
            _ => Err(Error::io("read", path)(error)),
        })
    }
}

impl Drop for Case<'_> {
    fn drop(&mut self) {
        // What resists, such as a folder made read-only, goes with the scratch root.
        if let Err(error) = fs::remove_dir_all(&self.dir) {
            tracing::debug!("cannot remove `{}` yet: {error}", self.dir.display());
        }
    }
}
