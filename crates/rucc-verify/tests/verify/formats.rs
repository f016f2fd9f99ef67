//! The files that the program writes, against the samples in `fixtures/formats/`.

use std::fs;

use json_shape::Layout;
use serde_json::Value;

use crate::support::{Folder, TRUE, bare, fixtures};

const RESULTS: &str = "../formats/rule-results/version-1.json";
const ACCOUNT: &str = "../formats/rule-results/version-1-with-account.json";
const REPORT: &str = "../formats/rule-report/version-1.md";

/// What the sample of `--json` was made from, in `fixtures/rules/`.
const EVERY_KEY: [&str; 6] = [
    "cases/unreachable-rule",
    "own/bounded",
    "own/bounded-not-needed",
    "own/gave-up",
    "own/wrong-memory",
    "own/wrong-spec",
];

/// The keys of these are the rule's names and addresses.
const LAYOUT: Layout = Layout { maps: &["variables", "memory"], opaque: &[] };

#[test]
fn the_json_has_the_keys_and_types_of_its_sample() {
    let sample: Value =
        serde_json::from_slice(&fs::read(fixtures().join(RESULTS)).unwrap()).unwrap();
    let folder = Folder::empty();
    let job = folder.job().current_dir(fixtures()).arg("--timeout=0.05").args(EVERY_KEY);
    let mut fresh = folder.finish(job).exits(1).json;
    let account = fresh.as_object_mut().unwrap().remove("account").unwrap();
    let stored = fs::read(fixtures().join(ACCOUNT)).unwrap();
    assert_eq!(account, serde_json::from_slice::<Value>(&stored).unwrap()["account"]);
    assert_eq!(LAYOUT.shape(&fresh), LAYOUT.shape(&sample));
    assert_eq!((&fresh["version"], &fresh["files"]), (&sample["version"], &sample["files"]));
}

#[test]
fn the_sample_reports_are_up_to_date() {
    let folder = Folder::empty();
    let samples =
        [(REPORT.to_owned(), "holds no replacements"), (REPORT.replace('1', "2"), "up to date\n")];
    for (report, words) in samples {
        let job = folder.job().current_dir(fixtures()).arg("--timeout=0.05");
        bare(job.args(["--report", &report, "--check", "own/bounded"])).exits(0).says(words);
    }
}

#[test]
fn a_report_of_another_version_or_past_the_limit_is_refused_by_name() {
    let folder = Folder::with(TRUE);
    let check = || folder.run(&["--report=list.md", "--check", "toy.rules"]).exits(2);
    let sample = fs::read_to_string(fixtures().join(REPORT)).unwrap();
    folder.write("list.md", &sample.replace("report 1 -->", "report 3 -->"));
    check().says("`list.md` is a report of another version: this program reads format 2, not 3");
    fs::File::create(folder.path("list.md")).unwrap().set_len(1 << 30).unwrap();
    check().says("cannot read `list.md`: it is larger than the limit");
}
