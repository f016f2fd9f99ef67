//! The crate from outside, on a real subject.

mod dictionaries;
mod frontier;
mod inputs;
mod packs;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use cov_exec::{Binary, Build, DefaultSupervisor, Observation, Subject, observe_rustc_profile};
use cov_preflight::{CoverageCampaign, Host, preflight_ready};

static ESCAPE: LazyLock<Binary> = LazyLock::new(|| {
    build(&fixture("subjects/escape"), Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
});

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

fn campaign() -> CoverageCampaign {
    CoverageCampaign::new("any bytes", "first")
}

fn build(package: &Path, target_dir: &Path) -> Binary {
    let ready = preflight_ready(&campaign(), &Host::default()).unwrap();
    Build::bin(package.join("Cargo.toml"), "escape").target_dir(target_dir).run(&ready).unwrap()
}

fn subject_of(campaign: &CoverageCampaign, binary: &Binary) -> Subject {
    Subject::new(&preflight_ready(campaign, &Host::default()).unwrap(), binary).unwrap()
}

fn subject(campaign: &CoverageCampaign) -> Subject {
    subject_of(campaign, &ESCAPE)
}

/// A copy of the subject that refuses a tab, built once.
fn edited_subject(campaign: &CoverageCampaign) -> Subject {
    static EDITED: LazyLock<Binary> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("edited-escape");
        std::fs::create_dir_all(folder.join("src")).unwrap();
        for file in ["Cargo.toml", "Cargo.lock", "src/main.rs"] {
            let text = std::fs::read_to_string(fixture("subjects/escape").join(file)).unwrap();
            let text = text.replace("b'\\t' => output.extend(b\"\\\\t\"),", "");
            std::fs::write(folder.join(file), text.replace("0 =>", "\n0 | b'\\t' =>")).unwrap();
        }
        build(&folder, &folder.join("target"))
    });
    subject_of(campaign, &EDITED)
}

fn patient() -> DefaultSupervisor {
    DefaultSupervisor::new(Duration::from_secs(120))
}

fn observe(subject: &Subject, input: &str) -> Observation {
    observe_rustc_profile(subject, &patient(), input.as_bytes()).unwrap()
}
