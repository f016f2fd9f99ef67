//! Copies of the fixtures, and the loop that any caller of a scout has to write.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_cargo::{Allowance, BuildOptions, Built, Error, Plan, Project, Report, Scout, Settings};
use cov_exec::{DefaultSupervisor, Observation, Place, PointSet, Subject, observe_rustc_profile};
use cov_preflight::{CoverageCampaign, ReadyPreflight, preflight_ready};

/// Far more than any search here needs. It counts runs, so the machine's load does not matter.
const MAX_RUNS: u64 = 20_000_000;

/// Each file below `folder`, but for what cargo has built.
pub(crate) fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_file() {
            files.insert(path.strip_prefix(folder).unwrap().into(), fs::read(&path).unwrap());
        } else if !path.ends_with("target") {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        }
    }
    files
}

pub(crate) fn original(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/subjects").join(name)
}

/// A copy that keeps its build from one run of the tests to the next, at a path with a space.
pub(crate) fn fixture(name: &str) -> PathBuf {
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cov cargo");
    fs::create_dir_all(&copies).unwrap();
    let lock = File::create(copies.join("lock")).unwrap();
    lock.lock().unwrap();
    for (path, bytes) in files(&original(name)) {
        let copy = copies.join(name).join(path);
        if fs::read(&copy).ok().as_ref() != Some(&bytes) {
            write(&copy, bytes);
        }
    }
    copies.join(name)
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub(crate) fn ready(project: &Project, habit: &str) -> ReadyPreflight {
    let campaign = CoverageCampaign::new("any bytes", "v1").with_env("HABIT", habit);
    preflight_ready(&campaign, &project.host()).unwrap()
}

pub(crate) fn build(folder: &Path, target: &str) -> Result<Built, Error> {
    let project = Project::find(folder)?;
    project.build(target, &BuildOptions::new(), &ready(&project, ""))
}

pub(crate) fn subject(name: &str, target: &str, habit: &str) -> Subject {
    let project = Project::find(&fixture(name)).unwrap();
    let ready = ready(&project, habit);
    let built = project.build(target, &BuildOptions::new(), &ready).unwrap();
    Subject::new(&ready, built.binary()).unwrap()
}

pub(crate) fn observe(subject: &Subject, input: &[u8]) -> Observation {
    let patient = DefaultSupervisor::new(Duration::from_secs(120));
    observe_rustc_profile(subject, &patient, input).unwrap()
}

pub(crate) fn stderr(subject: &Subject, input: &[u8]) -> String {
    String::from_utf8_lossy(observe(subject, input).stderr_tail()).into()
}

pub(crate) fn settings(seed: u64) -> Settings {
    Settings::new(seed).timeout(Duration::from_secs(120))
}

pub(crate) struct Search {
    pub(crate) subject: Subject,
    pub(crate) scout: Scout,
    pub(crate) frontier: PointSet,
    pub(crate) kept: Vec<Vec<u8>>,
    pub(crate) unconfirmed: usize,
    pub(crate) suspects: Vec<Vec<u8>>,
    pub(crate) runs: u64,
}

impl Search {
    pub(crate) fn new(subject: Subject, settings: Settings) -> Search {
        let scout = Scout::start(&Plan::new(&subject), settings).unwrap();
        let frontier = subject.no_points();
        Search { subject, scout, frontier, kept: vec![], unconfirmed: 0, suspects: vec![], runs: 0 }
    }

    pub(crate) fn awkward(habit: &str) -> Search {
        Search::new(subject("forms", "awkward", habit), settings(1))
    }

    pub(crate) fn confirm(&mut self, report: &Report) {
        for input in report.proposals() {
            match observe(&self.subject, input).points() {
                Some(points) if self.frontier.merge(points).unwrap() > 0 => {
                    self.kept.push(input.clone())
                }
                _ => self.unconfirmed += 1,
            }
        }
        self.scout.settle(&self.frontier);
        self.suspects.extend(report.suspects().iter().map(|suspect| suspect.input().into()));
        self.runs += report.executions();
    }

    pub(crate) fn triage(&mut self, inputs: &[impl AsRef<[u8]>]) -> Report {
        let inputs: Vec<Vec<u8>> = inputs.iter().map(|input| input.as_ref().to_vec()).collect();
        let report = self.scout.triage(&inputs, Allowance::new(MAX_RUNS)).unwrap();
        assert_eq!(report.consumed(), inputs.len());
        self.confirm(&report);
        report
    }

    #[track_caller]
    pub(crate) fn until(&mut self, is_done: impl Fn(&Search) -> bool) {
        while !is_done(self) {
            assert!(self.runs < MAX_RUNS, "the search is stuck, with {:?}", self.kept);
            let report = self.scout.search(Allowance::new(20_000)).unwrap();
            self.confirm(&report);
        }
    }

    pub(crate) fn suspects(&self, input: &[u8]) -> bool {
        self.suspects.iter().any(|suspect| suspect == input)
    }

    /// Whether a point is confirmed on the line of the fuzz target that ends with `remark`.
    pub(crate) fn has_reached(&self, remark: &str) -> bool {
        let source =
            include_str!("../../../../fixtures/subjects/forms/fuzz/fuzz_targets/awkward.rs");
        let line = source.lines().position(|line| line.ends_with(remark)).unwrap() as u32 + 1;
        let mut points = self.frontier.iter().filter(|point| point.path().ends_with("awkward.rs"));
        points.any(|point| match point.place() {
            Place::Region(span) => (span.start_line..=span.end_line).contains(&line),
            _ => false,
        })
    }
}
