//! The real toolchain is accepted. Scripts stand in for those that are not.

use std::path::{Path, PathBuf};

use cov_preflight::{CoverageCampaign, Error, Host, Reader, preflight_ready};
use supervisor::Job;
use toolbox::Toolbox;

fn campaign() -> CoverageCampaign {
    CoverageCampaign::new("any bytes", "v1")
}

/// A child writes it, since a file that another thread's child holds open cannot be run.
fn script(path: PathBuf, body: &str) -> PathBuf {
    let job = Job::new("sh").args(["-c", r#"cat > "$0" && chmod +x "$0""#]).arg(&path);
    assert!(job.stdin(format!("#!/bin/sh\n{body}\n")).run().unwrap().exit.success());
    path
}

/// The real rustc, with one of its facts replaced.
fn rustc(folder: &Path, key: &str, value: &str) -> Host {
    let body = format!(r#"rustc "$@" | sed 's/^{key}: .*/{key}: {value}/'"#);
    Host::default().rustc(script(folder.join("rustc"), &body))
}

#[test]
fn a_demanded_release_is_met_exactly_or_by_its_patch_releases() {
    let folder = tempfile::tempdir().unwrap();
    let host = rustc(folder.path(), "release", "1.98.1");
    let demand = |release| preflight_ready(&campaign().with_rustc_release(release), &host);
    let real = preflight_ready(&campaign(), &Host::default()).unwrap();
    assert!(real.toolchain().rustc().is_file() && real.toolchain().llvm_cov().is_file());
    assert_ne!(demand("1.98").unwrap().toolchain_id(), real.toolchain_id());
    assert_eq!(demand("1.98.1").unwrap().toolchain().release(), "1.98.1");
    for other in ["1.9", "1.98.0", "1.99"] {
        let refusal = demand(other).unwrap_err();
        assert!(matches!(refusal, Error::OtherRelease { .. }));
        assert!(refusal.to_string().contains(&format!("`rustup toolchain install {other}`")));
    }
}

#[test]
fn a_nightly_or_a_beta_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for release in ["1.98.0-nightly", "1.98.0-beta.3"] {
        let refusal = preflight_ready(&campaign(), &rustc(folder.path(), "release", release));
        assert!(matches!(refusal, Err(Error::NotStable { .. })));
        assert!(refusal.unwrap_err().to_string().contains("RUSTUP_TOOLCHAIN=stable"));
    }
}

#[test]
fn an_llvm_of_unknown_profiles_is_refused_unless_its_own_tools_read_them() {
    let folder = tempfile::tempdir().unwrap();
    for (llvm, advice) in [
        ("18.1.8", Some("has LLVM 18, and coverage needs LLVM 19 or later")),
        ("19.1.7", None),
        ("23.1.0", None),
        ("24.1.0", Some("or pass `--campaign` a file that says `reader = \"llvm\"`")),
    ] {
        let tool = script(folder.path().join("tool"), &format!("echo 'LLVM version {llvm}'"));
        let host = rustc(folder.path(), "LLVM version", llvm).llvm_cov(&tool).llvm_profdata(&tool);
        let refusal = preflight_ready(&campaign(), &host).err().map(|it| it.to_string());
        assert_eq!(refusal.is_some(), advice.is_some(), "{llvm}: {refusal:?}");
        assert!(refusal.iter().zip(advice).all(|(said, it)| said.contains(it)), "{refusal:?}");
        preflight_ready(&campaign().with_reader(Reader::Llvm), &host).unwrap();
    }
}

#[test]
fn tools_of_another_llvm_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let old = script(folder.path().join("old"), "echo 'LLVM version 14.0.6'");
    let no_others = Toolbox::new(folder.path(), []).unwrap();
    for (host, mend) in [
        (Host::default().llvm_cov(&old), "14.0.6"),
        (Host::default().llvm_profdata(&old), "14.0.6"),
        (
            rustc(folder.path(), "LLVM version", "19.1.0").toolbox(no_others),
            "macroonz tools install",
        ),
    ] {
        let refusal = preflight_ready(&campaign(), &host).unwrap_err();
        assert!(matches!(refusal, Error::LlvmTools { .. }), "{refusal}");
        let said = refusal.to_string();
        assert!(said.contains("rustup component add llvm-tools") && said.contains(mend), "{said}");
    }
}

#[test]
fn a_campaign_is_checked_before_the_host_is_consulted() {
    let refusal =
        preflight_ready(&campaign().with_success_codes([]), &Host::default().rustc("/none"));
    assert!(matches!(refusal, Err(Error::Invalid { key: "success-codes", .. })));
}
