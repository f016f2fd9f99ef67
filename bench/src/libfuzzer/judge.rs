//! The lines that a corpus reaches, by `llvm-cov` alone, whichever tool made it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use supervisor::{Job, Scratch};
use toolbox::{Tool, Toolbox};

use xtask::child::succeed;

/// The harness is no part of the crates under test.
const IGNORED: &str = "--ignore-filename-regex=/libfuzzer-sys/|/fuzz_targets/";
/// Each input has passed under a shorter one.
const DEADLINE: Duration = Duration::from_secs(120);

pub(super) struct Judge {
    program: PathBuf,
    llvm_profdata: PathBuf,
    llvm_cov: PathBuf,
}

pub(super) struct Judged {
    pub(super) lines: usize,
    pub(super) inputs: usize,
    pub(super) mean_length: f64,
}

impl Judge {
    pub(super) fn new(program: PathBuf) -> Result<Judge> {
        let toolbox = Toolbox::from_env()?;
        let tool = |tool| toolbox.ensure(tool).map(|found| found.path().to_owned());
        Ok(Judge {
            program,
            llvm_profdata: tool(Tool::LlvmProfdata)?,
            llvm_cov: tool(Tool::LlvmCov)?,
        })
    }

    /// Runs each input in a process of its own. All have to pass: a failed run's counts lie.
    pub(super) fn judge(&self, corpus: &Path) -> Result<Judged> {
        let scratch = Scratch::new()?;
        let (raw, merged) = (scratch.path().join("raw"), scratch.path().join("merged"));
        let (mut inputs, mut bytes) = (0, 0);
        for entry in fs::read_dir(corpus)? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                // With `%m`, each process adds its counts to one file.
                let job = Job::new(&self.program).env("LLVM_PROFILE_FILE", raw.join("%m"));
                succeed(&job.arg(entry.path()).deadline(DEADLINE))?;
                inputs += 1;
                bytes += entry.metadata()?.len();
            }
        }
        ensure!(inputs > 0, "{} holds no input", corpus.display());
        succeed(
            &Job::new(&self.llvm_profdata)
                .args(["merge", "--num-threads=1", "-o"])
                .args([&merged, &raw]),
        )?;
        let export = Job::new(&self.llvm_cov)
            .args(["export", "--format=lcov", "--num-threads=1", "--skip-functions", IGNORED])
            .arg("--instr-profile")
            .args([&merged, &self.program]);
        let lcov = String::from_utf8(succeed(&export)?.stdout)?;
        let lines =
            lcov.lines().filter(|row| row.starts_with("DA:") && !row.ends_with(",0")).count();
        Ok(Judged { lines, inputs, mean_length: bytes as f64 / inputs as f64 })
    }
}
