//! The cache keeps proofs, and can cost nothing but time.

use std::{fs, thread};

use crate::support::{FALSE, Folder, MODEL, TRUE, fixtures};

fn proofs_started(folder: &Folder, args: &[&str]) -> u64 {
    folder.run(args).exits(0).json["proofs_started"].as_u64().unwrap()
}

#[test]
fn a_warm_run_asks_nothing_whatever_the_route() {
    let folder = Folder::empty();
    let cases = ["own/each-route", "own/guard-with-one-solution"].map(|case| fixtures().join(case));
    let run = || folder.finish(folder.job().args(&cases)).exits(0);
    assert!(run().json["proofs_started"].as_u64() >= Some(4));
    let warm = run();
    assert_eq!(
        (&warm.json["proofs_started"], &warm.json["solver_questions"]),
        (&0.into(), &0.into())
    );
}

#[test]
fn plain_never_reads_a_routed_entry() {
    let folder = Folder::with(TRUE);
    assert_eq!(proofs_started(&folder, &["toy.rules"]), 1);
    assert_eq!(proofs_started(&folder, &["--plain", "toy.rules"]), 1);
    assert_eq!(proofs_started(&folder, &["--plain", "toy.rules"]), 0);
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let folder = Folder::with(TRUE);
    assert_eq!(proofs_started(&folder, &["--no-cache", "toy.rules"]), 1);
    assert!(!folder.path("cache").exists());
    assert_eq!(proofs_started(&folder, &["toy.rules"]), 1);
    assert_eq!(proofs_started(&folder, &["--no-cache", "toy.rules"]), 1);
}

#[test]
fn a_proof_does_not_outlive_a_change_to_the_model() {
    let folder = Folder::with(TRUE);
    folder.run(&["toy.rules"]).exits(0);
    folder.write("toy.model", &MODEL.replace("bvsub", "bvxor"));
    assert_eq!(folder.run(&["toy.rules"]).exits(1).each("verdict"), ["refuted"]);
}

#[test]
fn a_refutation_is_not_kept() {
    let folder = Folder::with(FALSE);
    folder.run(&["--plain", "toy.rules"]).exits(1);
    assert!(!folder.path("cache").exists());
}

#[test]
fn damage_costs_a_proof_and_is_repaired() {
    let folder = Folder::with(TRUE);
    folder.run(&["toy.rules"]).exits(0);
    let entry = fs::read_dir(folder.path("cache")).unwrap().next().unwrap().unwrap().path();
    let good = fs::read_to_string(&entry).unwrap();
    for damaged in
        ["", &good[..good.len() / 2], &good.replace("proof 1", "proof 2"), &good.repeat(2)]
    {
        fs::write(&entry, damaged).unwrap();
        let json = folder.run(&["toy.rules"]).exits(0).json;
        assert_eq!(json["proofs_started"], 1);
        assert!(json["account"]["warnings"][0].as_str().unwrap().ends_with("it is damaged"));
        assert_eq!(proofs_started(&folder, &["toy.rules"]), 0);
    }
    fs::remove_file(&entry).unwrap();
    folder.pipe(entry.to_str().unwrap());
    folder.run(&["toy.rules"]).exits(0).says("not a regular file");
}

#[test]
fn a_cache_that_cannot_be_written_is_a_warning() {
    let folder = Folder::with(TRUE);
    folder.write("cache", "a file in the folder's place");
    let ran = folder.run(&["toy.rules"]).exits(0);
    assert!(ran.stdout.contains("warning: cannot keep proofs"), "{}", ran.stdout);
    assert!(ran.json["account"]["warnings"][0].as_str().unwrap().starts_with("cannot keep proofs"));
}

#[test]
fn runs_at_the_same_time_share_a_cache() {
    let folder = Folder::with(TRUE);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| folder.run(&["toy.rules"]).exits(0));
        }
    });
    assert_eq!(proofs_started(&folder, &["toy.rules"]), 0);
}
