//! Real subjects, built by the real cargo and judged by the real LLVM tools.

mod audit;
mod blind;
mod budgets;
mod build;
mod custody;
mod endings;
mod formats;
mod readers;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use cov_exec::{Binary, Build, DefaultSupervisor, Observation, PointSet, Subject};
use cov_exec::{Error, observe_rustc_profile};
use cov_preflight::{CoverageCampaign, Host, ReadyPreflight, preflight_ready};

const TARGET: &str = env!("CARGO_TARGET_TMPDIR");

static CONDUCT: LazyLock<Binary> = LazyLock::new(|| {
    let build = Build::bin(fixture("conduct").join("Cargo.toml"), "conduct");
    build.target_dir(TARGET).run(&ready(&campaign())).unwrap()
});

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/subjects").join(name)
}

fn campaign() -> CoverageCampaign {
    CoverageCampaign::new("any bytes", "test")
}

fn ready(campaign: &CoverageCampaign) -> ReadyPreflight {
    preflight_ready(campaign, &Host::default()).unwrap()
}

fn conduct(campaign: &CoverageCampaign) -> Subject {
    Subject::new(&ready(campaign), &CONDUCT).unwrap()
}

/// With a deadline that no load on the machine will reach.
fn patient() -> DefaultSupervisor {
    DefaultSupervisor::new(Duration::from_secs(300))
}

fn observe(subject: &Subject, input: impl AsRef<[u8]>) -> Result<Observation, Error> {
    observe_rustc_profile(subject, &patient(), input.as_ref())
}

fn points(subject: &Subject, input: impl AsRef<[u8]>) -> PointSet {
    observe(subject, input).unwrap().points().unwrap().clone()
}

fn case_folders(subject: &Subject) -> usize {
    let entries = std::fs::read_dir(subject.scratch_root()).unwrap();
    entries
        .filter(|entry| entry.as_ref().unwrap().file_name().to_string_lossy().starts_with("case-"))
        .count()
}

/// The line of `conduct` that holds `text`.
fn line_of(text: &str) -> u32 {
    let source = std::fs::read_to_string(fixture("conduct").join("src/main.rs")).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

fn reaches(points: &PointSet, text: &str) -> bool {
    let line = line_of(text);
    points.iter().any(|point| point.line() == line)
}
