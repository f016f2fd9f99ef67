//! A target under cargo-fuzz and libFuzzer, with their default settings but for the sanitizer.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use supervisor::{Exit, Job};
use toolbox::Rustc;

use super::Subject;
use crate::published;
use xtask::child;

/// Its closing figures are the last that it prints.
const TAIL_BYTES: usize = 64 << 10;
/// Its default is 20 minutes, and one hang would take all of its time.
const TIMEOUT: &str = "-timeout=10";

pub(super) struct CargoFuzz {
    program: PathBuf,
}

#[derive(Default)]
pub(super) struct Run {
    pub(super) executions: u64,
    pub(super) cpu: Duration,
    pub(super) crashes: u32,
}

impl CargoFuzz {
    pub(super) fn build(subject: Subject, builds: &Path) -> Result<CargoFuzz> {
        let mut build = Job::new(published::cargo_fuzz()?)
            .args(["fuzz", "build", "--sanitizer=none", "--fuzz-dir=.", subject.name])
            .current_dir(subject.folder())
            .env("CARGO_TARGET_DIR", builds);
        if subject.project == "libraries" {
            build = build.args(["--features", subject.name]);
        }
        let exit = build.output_to_stderr().run()?.exit;
        ensure!(exit.success(), "`cargo fuzz build` {exit}; libFuzzer needs a C++ compiler");
        let rustc = Rustc::ask(&Job::new("rustc"))?;
        Ok(CargoFuzz { program: builds.join(rustc.host()).join("release").join(subject.name) })
    }

    /// Fuzzes into `folder/corpus`. libFuzzer ends at a crash, so it is started again with the
    /// time that is left, unless `stop_at_first`.
    pub(super) fn run(
        &self,
        seed: u32,
        cpu: Duration,
        stop_at_first: bool,
        folder: &Path,
    ) -> Result<Run> {
        fs::create_dir(folder.join("corpus"))?;
        let mut run = Run::default();
        while run.cpu < cpu && !(stop_at_first && run.crashes > 0) {
            let seed = seed.wrapping_add(run.crashes << 16).max(1);
            let finished = Job::new(&self.program)
                .args([&format!("-seed={seed}"), "-print_final_stats=1", TIMEOUT, "corpus"])
                .current_dir(folder)
                .env("RUST_BACKTRACE", "0")
                .cpu_limit(cpu - run.cpu)
                .grace(child::GRACE)
                .keep_tail(TAIL_BYTES)
                .run()?;
            let said = String::from_utf8_lossy(&finished.stderr);
            let count =
                said.lines().find_map(|line| line.strip_prefix("stat::number_of_executed_units:"));
            let count = count.with_context(|| format!("libFuzzer {}:\n{said}", finished.exit))?;
            run.executions += count.trim().parse::<u64>()?;
            run.cpu += finished.cpu_time;
            if finished.exit == Exit::CpuLimit {
                break;
            }
            ensure!(said.contains("Test unit written to"), "libFuzzer {}:\n{said}", finished.exit);
            run.crashes += 1;
        }
        Ok(run)
    }
}
