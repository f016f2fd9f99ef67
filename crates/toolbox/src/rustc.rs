//! The identity of a Rust compiler, which decides the LLVM tools that can read its profiles.

use std::path::{Path, PathBuf};
use std::time::Duration;

use supervisor::Job;

use crate::Error;

/// An answer takes milliseconds, but rustup may first have to fetch the toolchain.
const DEADLINE: Duration = Duration::from_secs(10 * 60);

/// What a rustc says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rustc {
    release: String,
    commit: String,
    host: String,
    llvm_major: u32,
    sysroot: PathBuf,
}

impl Rustc {
    /// Asks the compiler that `rustc` starts. The job's working folder and environment matter,
    /// since rustup picks the toolchain by them.
    ///
    /// ```
    /// let rustc = toolbox::Rustc::ask(&supervisor::Job::new("rustc"))?;
    /// assert!(rustc.release().starts_with("1."));
    /// # Ok::<(), toolbox::Error>(())
    /// ```
    pub fn ask(rustc: &Job) -> Result<Rustc, Error> {
        let failure = |cause: String| Error::Rustc { command: rustc.to_string(), cause };
        let answer = |flag: &str| {
            let finished = match rustc.clone().arg(flag).deadline(DEADLINE).run() {
                Err(error @ supervisor::Error::Spawn { .. }) => Err(failure(error.to_string()))?,
                finished => finished?,
            };
            if !finished.exit.success() {
                let said = String::from_utf8_lossy(&finished.stderr);
                return Err(failure(format!("it {} (it said {:?})", finished.exit, said.trim())));
            }
            Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
        };
        let facts = answer("-vV")?;
        let fact = |key: &str| {
            let value = facts.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "));
            value.ok_or_else(|| failure(format!("`-vV` printed no `{key}` line")))
        };
        let llvm = fact("LLVM version")?;
        Ok(Rustc {
            release: fact("release")?.into(),
            commit: fact("commit-hash")?.into(),
            host: fact("host")?.into(),
            llvm_major: (llvm.split('.').next().and_then(|major| major.parse().ok()))
                .ok_or_else(|| failure(format!("{llvm:?} is no version of LLVM")))?,
            sysroot: answer("--print=sysroot")?.trim_end_matches(['\r', '\n']).into(),
        })
    }

    /// Such as `1.95.0`, or `1.97.0-nightly`.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// The commit that it was built from, or `unknown`.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// The target triple that it runs on.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The major version of its LLVM.
    pub fn llvm_major(&self) -> u32 {
        self.llvm_major
    }

    /// The folder of its toolchain.
    pub fn sysroot(&self) -> &Path {
        &self.sysroot
    }

    /// Where rustup's component `llvm-tools` puts its programs.
    pub(crate) fn llvm_folder(&self) -> PathBuf {
        self.sysroot.join("lib").join("rustlib").join(&self.host).join("bin")
    }
}
