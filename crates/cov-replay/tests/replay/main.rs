//! The crate from outside, on a subject that fails in every way.

mod files;
mod fingerprints;
mod reduction;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use cov_corpus::{Admission, CoverageCorpus, InterestingBytes};
use cov_exec::{Binary, Build, DefaultSupervisor, Execution, Subject, observe_rustc_profile};
use cov_preflight::{CoverageCampaign, Host, ReadyPreflight, preflight_ready};
use cov_replay::Fingerprint;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

fn ready(revision: &str) -> ReadyPreflight {
    preflight_ready(&CoverageCampaign::new("any bytes", revision), &Host::default()).unwrap()
}

fn build(package: &Path, target_dir: &Path) -> Binary {
    let build = Build::bin(package.join("Cargo.toml"), "failures");
    build.target_dir(target_dir).run(&ready("first")).unwrap()
}

fn subject() -> Subject {
    static BUILT: LazyLock<(ReadyPreflight, Binary)> = LazyLock::new(|| {
        let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        (ready("first"), build(&fixture("subjects/failures"), target_dir))
    });
    Subject::new(&BUILT.0, &BUILT.1).unwrap()
}

/// A copy in another folder, where `A` is mended and `E` exits with another code.
fn second_revision() -> Subject {
    static BUILT: LazyLock<Binary> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("moved failures");
        for file in
            "Cargo.toml Cargo.lock src/main.rs helper/Cargo.toml helper/src/lib.rs".split(' ')
        {
            let text = std::fs::read_to_string(fixture("subjects/failures").join(file)).unwrap();
            let text = text.replace("process::abort()", "{}").replace("exit(3)", "exit(5)");
            std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
            std::fs::write(folder.join(file), text).unwrap();
        }
        build(&folder, &folder.join("target"))
    });
    Subject::new(&ready("second"), &BUILT).unwrap()
}

fn patient() -> DefaultSupervisor {
    DefaultSupervisor::new(Duration::from_secs(120))
}

fn run(subject: &Subject, input: &str) -> Execution {
    subject.run(&patient(), input.as_bytes()).unwrap()
}

fn fingerprint(subject: &Subject, input: &str) -> Fingerprint {
    Fingerprint::of(&run(subject, input), subject).unwrap()
}

/// The first successful input of a corpus is always new.
fn earn(subject: &Subject, input: &[u8]) -> InterestingBytes {
    let observation = observe_rustc_profile(subject, &patient(), input).unwrap();
    match CoverageCorpus::new(subject).admit(&observation).unwrap() {
        Admission::Interesting(earned) => earned,
        other => panic!("{other:?}"),
    }
}
