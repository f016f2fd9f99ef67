//! What users have stored: the samples in `fixtures/formats`, and the shape of `latest.json`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use json_shape::Layout;
use serde_json::{Value, json};
use t27_fuzz::{Conclusion, Fixture, MergeSettings, Report, Status, merge};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, NOT_OF_OPERATION, edit};

/// The objects whose keys are data.
#[rustfmt::skip]
const MAPS: &[&str] = &[
    "aborted", "classes", "constructs", "engines", "ignored", "not_replayed", "saved", "starved_by",
    "traps", "unjudged_causes", "unsupported", "verdicts", "verdicts.*",
];

/// Values whose shapes the oracle's tests and the sample profile pin.
const OPAQUE: &[&str] = &["content", "expected", "model", "observed", "outcome", "verdict"];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/formats").join(name)
}

fn json(path: &Path) -> Value {
    fs::read_to_string(path).unwrap().parse().unwrap()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// The lines of `latest.shape`, which leaves out nulls, and has one type for all numbers.
fn shape(report: &Report) -> impl Iterator<Item = String> + use<> {
    let lines = Layout { maps: MAPS, opaque: OPAQUE }.shape(&json!(report)).into_iter();
    let line =
        |line: String| line.replace(": integer", ": number").replace(": fraction", ": number");
    lines.filter(|line| !line.ends_with(": null")).map(move |at| format!("fuzz{}", line(at)))
}

/// Whether `new` has all that `old` has. A later release may add keys.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_stored_run_opens_whole_and_merges_to_the_same_files() {
    let (lab, folder) = (Lab::new(), sample("t27-run/version-1"));
    let latest = folder.join("latest.json");
    let report = Report::read(&latest).unwrap();
    assert!(keeps(&json!({"fuzz": report}), &json(&latest)));
    let profile = t27_fuzz::read_profile(&folder.join(&report.profile.file)).unwrap();
    assert!(profile == report.profile.content && profile.lanes()[0].avoid.contains_key("neg"));

    let merged =
        merge(std::slice::from_ref(&folder), &MergeSettings::new(lab.path("out"))).unwrap();
    assert_eq!((merged.conclusion, &merged.counts), (Conclusion::Findings, &report.counts));
    assert_eq!(merged.findings, report.findings);
    for file in report.findings.iter().map(|finding| &finding.file).chain(report.saved.values()) {
        assert_eq!(
            fs::read(lab.path("out").join(file)).unwrap(),
            fs::read(folder.join(file)).unwrap()
        );
    }
}

#[test]
fn a_stored_manifest_tells_the_next_run_which_files_are_its_own() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[]).engines());
    copy(&sample("t27-run/version-1"), &lab.path("out"));
    let finding = Report::read(&lab.path("out/latest.json")).unwrap().findings.remove(0).file;
    let manifest = lab.path("out/.written.json");

    edit(&manifest, r#""format": 1"#, r#""format": 2"#);
    let error = t27_fuzz::fuzz(&engines, &lab.fixtures(), &lab.settings(0), &|_| {}).unwrap_err();
    assert!(error.to_string().contains(".written.json`: this program reads format 1, not 2"));
    assert!(lab.path("out").join(&finding).exists());

    edit(&manifest, r#""format": 2"#, r#""format": 1"#);
    lab.run(&engines, &lab.settings(0));
    assert!(!lab.path("out").join(&finding).exists());
    let digest = &json(&manifest)["files"]["report.html"];
    assert!(digest.is_string());
    assert_eq!(
        json(&manifest),
        json!({"format": 1, "files": {"report.html": digest}, "pending": {}})
    );
}

#[test]
fn a_later_profile_is_refused_by_its_format() {
    let lab = Lab::new();
    let later = lab.write("later.toml", "format = 2\nbias = 'loops'\n");
    let error = t27_fuzz::read_profile(&later).unwrap_err().to_string();
    assert!(error.ends_with("this profile has format 2, and only format 1 is known"), "{error}");
}

#[test]
fn stored_guidance_opens_whole_and_has_every_key() {
    let stored = json(&sample("t27-guided/guidance-1.json"));
    let guidance: t27_fuzz::Guidance = serde_json::from_value(stored.clone()).unwrap();
    assert!(!guidance.reach.as_ref().unwrap().parts[0].unreached.is_empty());
    assert_eq!(json!(guidance), stored);
}

#[test]
fn a_stored_fixture_opens_whole() {
    let path = sample("t27-fixture/version-1.t27");
    let fixture = Fixture::read(&path).unwrap();
    assert_eq!(fixture.to_string(), fs::read_to_string(path).unwrap());
    assert_eq!((fixture.status(), fixture.triggers().len()), (Status::Open, 1));
    assert!(fixture.is_triggered_by(fixture.program()));
    assert_eq!(fixture.get("observed").unwrap(), "1 != -1 at module line 6");
}

#[test]
fn a_report_has_no_key_or_type_that_the_snapshot_lacks() {
    let lab = Lab::new();
    let known = (NEG_OF_BINARY, Fault::Value("5"));
    lab.record_neg(&Faulty::t27b(&[known]).engines());
    let faults = [
        known,
        ("shl", Fault::Crash),
        ("switch", Fault::Unsupported),
        (NOT_OF_OPERATION, Fault::ToolFailure),
    ];
    let fresh = lab.run(&Faulty::t27b(&faults).engines(), &lab.settings(40));
    let stored = Report::read(&sample("t27-run/version-1/latest.json")).unwrap();
    let mut lines: BTreeSet<_> = [fresh, stored].iter().flat_map(shape).collect();
    lines.retain(|line| !include_str!("latest.shape").lines().any(|known| known == line));
    assert!(lines.is_empty(), "not in latest.shape:\n{}", Vec::from_iter(lines).join("\n"));
}

#[test]
fn a_damaged_finding_or_case_costs_a_merge_nothing_else() {
    let lab = Lab::new();
    copy(&sample("t27-run/version-1"), &lab.path("shard"));
    let stored = json(&lab.path("shard/latest.json"));
    let whole = Report::read(&lab.path("shard/latest.json")).unwrap();
    whole.saved.values().for_each(|file| fs::write(lab.path("shard").join(file), b"\xff").unwrap());
    let unreduced = |report: &Report| report.unreduced.iter().map(|group| group.count).sum::<u64>();

    for (key, value) in [("source", "fn ("), ("header", ""), ("name", &"x".repeat(300))] {
        let mut damaged = stored.clone();
        damaged["fuzz"]["working"]["reductions"][0]["explanation"]["new"][key] = value.into();
        lab.write("shard/latest.json", &damaged.to_string());
        let merged = merge(&[lab.path("shard")], &MergeSettings::new(lab.path("out"))).unwrap();
        assert_eq!((merged.conclusion, merged.saved.len()), (Conclusion::Findings, 0));
        assert_eq!(merged.findings.len(), whole.findings.len() - 1, "{key}");
        assert_eq!(unreduced(&merged), unreduced(&whole) + 1);
    }
}
