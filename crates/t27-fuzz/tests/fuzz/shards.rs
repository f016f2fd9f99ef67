//! Splitting a run, and joining it again.

use std::fs;
use std::path::PathBuf;

use t27_fuzz::{Conclusion, MergeSettings, Report, Seed, Settings, merge};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, NOT_OF_OPERATION, edit};

fn shard(lab: &Lab, whole: &Settings, shard: &str, folder: &str) -> Settings {
    let mut settings = whole.clone();
    (settings.shard, settings.out) = (shard.parse().unwrap(), lab.path(folder));
    settings
}

#[test]
fn shards_merge_to_the_counts_and_findings_of_one_run() {
    let lab = Lab::new();
    let known = (NEG_OF_BINARY, Fault::Value("5"));
    lab.record_neg(&Faulty::t27b(&[known]).engines());
    let faults = [known, (NOT_OF_OPERATION, Fault::Crash), ("bit-cast", Fault::Value("6"))];
    let engines = Faulty::t27b(&faults).engines();
    let mut settings = lab.settings(90);
    (settings.first, settings.max_saved, settings.jobs) = (7, 5, 3.try_into().unwrap());
    let whole = lab.run(&engines, &settings);
    assert!(whole.findings.len() > 1 && !whole.unreduced.is_empty());

    settings.jobs = 1.try_into().unwrap();
    lab.run(&engines, &shard(&lab, &settings, "0/2", "a"));
    lab.run(&engines, &shard(&lab, &settings, "1/2", "b"));
    merge(&[lab.path("b"), lab.path("a")], &MergeSettings::new(lab.path("merged"))).unwrap();
    let merged = Report::read(&lab.path("merged/latest.json")).unwrap();
    assert_eq!((&merged.counts, &merged.findings), (&whole.counts, &whole.findings));
    assert_eq!((&merged.unreduced, &merged.fixtures), (&whole.unreduced, &whole.fixtures));
    assert_eq!((&merged.saved, &merged.reasons), (&whole.saved, &whole.reasons));
    assert_eq!(merged.repeat.replace("merged", "out"), whole.repeat);
    let files = whole.findings.iter().map(|finding| &finding.file).chain(whole.saved.values());
    for file in files.chain([&whole.profile.file]) {
        let read = |folder| fs::read_to_string(lab.path(folder).join(file)).unwrap();
        assert_eq!(read("merged"), read("out"));
    }
}

#[test]
fn what_is_not_one_whole_run_is_refused_by_name() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[]).engines());
    let settings = lab.settings(6);
    let run = |part, folder, change: &dyn Fn(&mut Settings)| {
        let mut settings = shard(&lab, &settings, part, folder);
        change(&mut settings);
        lab.run(&engines, &settings);
        lab.path(folder).join("latest.json")
    };
    run("0/2", "first", &|_| {});
    run("0/2", "again", &|_| {});
    run("1/3", "third", &|_| {});
    run("1/2", "seed", &|settings| settings.seed = Seed(2));
    run("1/2", "profile", &|settings| settings.profile = Some(Default::default()));
    let tool = r#""tools": [{"name": "t27b", "path": "/t27b", "version": "1", "hash": "abc"}]"#;
    edit(&run("1/2", "build", &|_| {}), r#""tools": []"#, tool);
    edit(&run("1/2", "stopped", &|_| {}), r#""partial": false"#, r#""partial": true"#);
    edit(&run("1/2", "check", &|_| {}), r#""t27b_check": false"#, r#""t27b_check": true"#);
    edit(&run("1/2", "slow", &|_| {}), r#""limits": ""#, r#""limits": "9"#);
    edit(&run("1/2", "texts", &|_| {}), r#""fixture_texts": ""#, r#""fixture_texts": "x"#);
    edit(&run("1/2", "future", &|_| {}), "\n    \"format\": 1", "\n    \"format\": 2");

    let mut settings = MergeSettings::new(lab.path("merged"));
    let folders = |other: &[&str]| -> Vec<PathBuf> {
        ["first"].iter().chain(other).map(|name| lab.path(name)).collect()
    };
    for (other, message) in [
        (&[][..], "shard 1/2 is missing"),
        (&["again"], "shard 0/2 is in both"),
        (&["third"], "third` has a shard count of 3"),
        (&["seed"], "seed` has the seed 2, but"),
        (&["profile"], "profile` has the profile"),
        (&["build"], "build` has the tool builds t27b abc"),
        (&["check"], "check` has `--t27b-check` on"),
        (&["slow"], "slow` has limits of 9"),
        (&["texts"], "texts` has fixtures of the text x"),
        (&["stopped"], "stopped` was cut short"),
        (&["future"], "future/latest.json`: this program reads format 1, not 2"),
        (&["nowhere"], "nowhere/latest.json"),
    ] {
        let error = merge(&folders(other), &settings).unwrap_err().to_string();
        assert!(error.contains(message), "{other:?}: {error}");
    }
    assert!(!lab.path("merged").exists());

    settings.allow_incomplete = true;
    let survivors = merge(&folders(&["nowhere", "future"]), &settings).unwrap();
    assert_eq!((survivors.partial, survivors.counts.cases), (true, 3));
    assert_eq!(survivors.conclusion, Conclusion::Unchecked);
    assert_eq!(survivors.missing_shards, ["1/2".parse().unwrap()]);
    assert!(merge(&folders(&["seed"]), &settings).is_err());
}
