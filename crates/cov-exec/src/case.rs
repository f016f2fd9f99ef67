//! One fresh process, in a folder of its own.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use cov_preflight::{Budget, Delivery};
use signal_hook::consts::{SIGABRT, SIGSEGV};
use supervisor::{Exit, Finished, Job};

use crate::{Class, Ending, Error, Execution, Subject, Supervisor};

/// A panic's location comes before its message, which may print two large values.
const TAIL_BYTES: usize = 256 << 10;

/// What a stack probe gets beyond the deadline, which may be a few milliseconds.
const PROBE_TIME: Duration = Duration::from_secs(30);

/// The profile runtime takes any `%` for a pattern, and has no way to escape one. Such a folder can
/// be reached only by a bare name, from inside.
pub(crate) fn has_pattern(dir: &Path) -> bool {
    dir.as_os_str().as_encoded_bytes().contains(&b'%')
}

/// A case's folder, which is removed on drop.
pub(crate) struct Case<'a> {
    subject: &'a Subject,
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
        let finished = self.execute(supervisor, candidate, profile)?;
        self.judge(supervisor, candidate, finished)
    }

    pub(crate) fn execute(
        &self,
        supervisor: &dyn Supervisor,
        candidate: &[u8],
        profile: Option<&str>,
    ) -> Result<Finished, Error> {
        let job = supervisor.limits().apply(self.job(candidate, profile)?);
        self.subject.0.copy.check()?;
        let finished = job.run()?;
        if let Some(variable) = &self.subject.0.stack_probe
            && finished.exit == Exit::Signal(SIGSEGV)
        {
            let deadline = supervisor.limits().deadline().saturating_add(PROBE_TIME);
            let probed = job.env(variable, "1").deadline(deadline).run()?;
            if probed.exit == Exit::Signal(SIGABRT) {
                return Ok(probed);
            }
        }
        Ok(finished)
    }

    pub(crate) fn judge(
        &self,
        supervisor: &dyn Supervisor,
        candidate: &[u8],
        finished: Finished,
    ) -> Result<Execution, Error> {
        let Finished { exit, cpu_time, .. } = finished;
        let codes = self.subject.ready().campaign().success_codes();
        let has_success_code = matches!(exit, Exit::Code(code) if codes.contains(&code));
        let ending = Ending { exit, has_success_code, stderr_tail: &finished.stderr, cpu_time };
        let class = supervisor.classify(&ending);
        if class == Class::Success && !has_success_code {
            return Err(Error::FalseSuccess(exit));
        }
        Ok(Execution::new(self.subject, candidate, class, finished))
    }

    fn job(&self, candidate: &[u8], profile: Option<&str>) -> Result<Job, Error> {
        let campaign = self.subject.ready().campaign();
        let working_dir = self.subject.working_dir();
        let profile = match profile {
            Some(name) if has_pattern(&self.dir) => name.into(),
            Some(name) => self.dir.join(name),
            None => "/dev/null".into(),
        };
        let mut job = Job::new(self.subject.program())
            .args(campaign.arguments())
            .current_dir(working_dir.unwrap_or(&self.dir))
            .keep_tail(TAIL_BYTES)
            // A backtrace takes a hundred times as long as a case.
            .env("RUST_BACKTRACE", "0")
            .env_remove("RUST_LIB_BACKTRACE")
            .env("LLVM_PROFILE_FILE", profile);
        for (name, value) in campaign.env() {
            job = job.env(name, value);
        }

        let input = campaign.encode(candidate);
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
