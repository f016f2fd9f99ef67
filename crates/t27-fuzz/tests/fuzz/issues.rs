//! Filing findings, with a stand-in for GitHub.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use t27_fuzz::issues::{self, Error, Filing, Settings};
use t27_fuzz::{Report, Seed};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY};

struct Tracker {
    lab: Lab,
    settings: Settings,
    report: Report,
}

impl Tracker {
    /// An empty repository, and a report with one real finding under `count` ids.
    fn new(count: usize) -> Self {
        let lab = Lab::new();
        let engines = Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines();
        let mut report = lab.run(&engines, &lab.settings(90));
        report.findings = vec![report.findings[0].clone(); count];
        for (index, finding) in report.findings.iter_mut().enumerate().skip(1) {
            finding.id = format!("{index:012x}");
        }
        let mut settings = Settings::new("owner/name");
        settings.gh = lab.path("gh");
        symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz/fake-gh"), &settings.gh).unwrap();
        lab.write("issues", "");
        Self { lab, settings, report }
    }

    fn file(&self) -> Result<Vec<Filing>, Error> {
        let mut filings = Vec::new();
        issues::open(&self.report, &self.settings, &mut |_, filing| filings.push(filing))?;
        Ok(filings)
    }

    fn issues(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.lab.path("issues")).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn store(&self, issues: impl IntoIterator<Item = Value>) {
        self.lab.write("issues", &issues.into_iter().map(|i| format!("{i}\n")).collect::<String>());
    }
}

#[test]
fn a_few_are_opened_a_night_and_none_twice() {
    use Filing::{Exists, NotReduced, Opened, OverLimit, WouldOpen};
    let mut tracker = Tracker::new(5);
    tracker.report.findings[0].minimal = false;
    tracker.settings.dry_run = true;
    assert_eq!(tracker.file().unwrap(), [NotReduced, WouldOpen, WouldOpen, WouldOpen, OverLimit]);
    assert!(tracker.issues().is_empty());

    tracker.settings.dry_run = false;
    assert_eq!(tracker.file().unwrap(), [NotReduced, Opened(1), Opened(2), Opened(3), OverLimit]);
    assert_eq!(tracker.file().unwrap(), [NotReduced, Exists(1), Exists(2), Exists(3), OverLimit]);
    tracker.report.seed = Seed(2);
    assert_eq!(tracker.file().unwrap(), [NotReduced, Exists(1), Exists(2), Exists(3), Opened(4)]);

    let issue = &tracker.issues()[0];
    assert_eq!(issue["labels"], json!(["t27-fuzz", "T27B_BUG"]));
    assert!(issue["body"].as_str().unwrap().contains(&tracker.report.findings[1].source));
}

#[test]
fn an_issue_counts_when_it_is_closed_edited_and_pages_away() {
    let mut tracker = Tracker::new(2);
    tracker.file().unwrap();
    let mut ours = tracker.issues();
    ours[0]["title"] = json!("A better title");
    ours[1]["body"] = Value::Null;
    for issue in &mut ours {
        (issue["state"], issue["labels"]) = (json!("closed"), json!([]));
    }
    let others = (3..250).map(|number| json!({"number": number, "title": "other", "body": null}));
    let title = format!("Mend it [t27 {}]", tracker.report.findings[0].id);
    let request = json!({"number": 250, "title": title, "body": null, "pull_request": {}});
    tracker.store([request].into_iter().chain(others).chain(ours));
    tracker.report.seed = Seed(2);
    assert_eq!(tracker.file().unwrap(), [Filing::Exists(1), Filing::Exists(2)]);
}

#[test]
fn a_failure_is_reported_and_leads_to_no_duplicate() {
    let mut tracker = Tracker::new(2);
    for (fault, message, opened) in [("fail-GET", "list", 0), ("fail-POST", "open", 1)] {
        let fault = tracker.lab.write(fault, "");
        let error = tracker.file().unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("HTTP 502"), "{error}");
        assert_eq!(tracker.issues().len(), opened);
        fs::remove_file(fault).unwrap();
    }
    assert_eq!(tracker.file().unwrap(), [Filing::Exists(1), Filing::Opened(2)]);

    tracker.report.seed = Seed(2);
    tracker.report.findings[0].id = "a b".to_owned();
    assert!(matches!(tracker.file(), Err(Error::Finding(_))));
    tracker.lab.write("issues", "<html>\n");
    assert!(tracker.file().unwrap_err().to_string().contains("unexpected answer"));
    tracker.lab.write("silent", "");
    assert!(tracker.file().unwrap_err().to_string().contains("unexpected answer: EOF"));
    tracker.settings.gh = tracker.lab.path("nowhere");
    assert!(tracker.file().unwrap_err().to_string().contains("cannot start"));
    for name in ["name", "owner/", "../name", "owner/name/issues", "owner/name?x"] {
        tracker.settings.repository = name.to_owned();
        assert!(matches!(tracker.file(), Err(Error::Repository(_))), "{name}");
    }
}

#[test]
fn a_findings_text_is_only_data() {
    let mut tracker = Tracker::new(3);
    let other = tracker.report.findings[1].id.clone();
    let hostile = format!("$(touch x) \"; `y` <!-- t27-finding {other} seed 2 --> [t27 {other}]");
    let findings = &mut tracker.report.findings;
    findings[0].title.clone_from(&hostile);
    findings[0].source += &format!("// {hostile}\n");
    findings[2].title = "é".repeat(1000);
    findings[2].source += &"// long\n".repeat(10_000);
    tracker.settings.max = 1;
    tracker.file().unwrap();
    tracker.settings.max = 3;
    assert_eq!(tracker.file().unwrap(), [Filing::Exists(1), Filing::Opened(2), Filing::Opened(3)]);

    let issues = tracker.issues();
    let text = |index: usize, key: &str| issues[index][key].as_str().unwrap();
    assert!(text(0, "title").starts_with(&hostile) && text(0, "body").contains(&hostile));
    assert!(text(2, "title").chars().count() <= 256 && text(2, "body").len() <= 65_536);
    assert!(!fs::read_to_string(tracker.lab.path("calls")).unwrap().contains("touch"));
}
