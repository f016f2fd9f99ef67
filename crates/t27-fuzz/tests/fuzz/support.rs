use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use t27_fuzz::{Engines, Fixtures, ReplayState, Report, Seed, Settings};
use t27_gen::Trigger;
use t27_oracle::{
    Blocker, Case, Conventions, Crash, Engine, EngineName, Limits, Model, Oracle, Outcome, Role,
    TestEnd, TestOutcome,
};
use tempfile::TempDir;

/// Some generated cases have these, and no probe does.
pub(crate) const NEG_OF_BINARY: &str = "(neg binary)";
pub(crate) const NOT_OF_OPERATION: &str = "(~ !name)";

pub(crate) const NEG_MODULE: &str = "module M;
fn f(a: i8, b: i8) -> i8 {
    return -(a + b);
}
test t {
    assert_eq(f(0, 1), -1);
}
";

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Value(&'static str),
    Crash,
    Unsupported,
    /// A refusal by the program of this name.
    Refused(&'static str),
    ToolFailure,
    /// The death of zig, on a module that asserts nothing.
    Dies,
    /// A crash that needs other cases around it.
    CrashInBatch,
}

/// The model, but for the first of its faults whose trigger a case has.
#[derive(Clone)]
pub(crate) struct Faulty {
    name: EngineName,
    faults: Vec<(Trigger, Fault)>,
    conventions: Conventions,
}

impl Faulty {
    pub(crate) fn t27b(faults: &[(&str, Fault)]) -> Self {
        let faults = faults.iter().map(|(trigger, fault)| (trigger.parse().unwrap(), *fault));
        Self {
            name: EngineName::T27B,
            faults: faults.collect(),
            conventions: Conventions::default(),
        }
    }

    pub(crate) fn on_t27c_front_end(mut self) -> Self {
        self.conventions.t27c_front_end = true;
        self
    }

    pub(crate) fn reference(faults: &[(&str, Fault)]) -> Self {
        Self { name: EngineName::REFERENCE, ..Self::t27b(faults) }
    }

    pub(crate) fn oracle(self) -> Oracle {
        Oracle::new([Arc::new(self) as Arc<dyn Engine>]).unwrap()
    }

    pub(crate) fn engines(self) -> Engines {
        Engines::new(self.oracle(), Limits::DEFAULT)
    }
}

impl Engine for Faulty {
    fn name(&self) -> EngineName {
        self.name.clone()
    }

    fn conventions(&self) -> Conventions {
        self.conventions
    }

    fn role(&self) -> Role {
        if self.name == EngineName::T27B { Role::T27b } else { Role::Reference }
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, t27_oracle::Error> {
        let spoil = |(case, right): (&&Case, Outcome)| {
            let program = case.program().unwrap();
            let ends = |end: TestEnd| {
                let tests = program.module().tests();
                Outcome::Ran(
                    tests.map(|t| TestOutcome::new(t.name.as_str(), end.clone())).collect(),
                )
            };
            match self.faults.iter().find(|(trigger, _)| trigger.matches(program)).map(|f| f.1) {
                Some(Fault::Value(left)) => {
                    ends(TestEnd::Unequal { left: left.into(), right: "-2".into(), line: None })
                }
                Some(Fault::CrashInBatch) if cases.len() == 1 => right,
                Some(Fault::Crash | Fault::CrashInBatch) => {
                    ends(TestEnd::Crashed { cause: Crash::Signal(11), line: None })
                }
                Some(Fault::Unsupported) => Outcome::Unsupported(vec![Blocker::new("Thing", None)]),
                Some(Fault::Refused(stage)) => {
                    Outcome::Rejected { stage: stage.into(), message: "no".to_owned() }
                }
                Some(Fault::Dies) if case.source().contains("assert") => right,
                Some(Fault::Dies) => Outcome::Rejected {
                    stage: "zig".into(),
                    message: "zig was killed by SIGSEGV".to_owned(),
                },
                Some(Fault::ToolFailure) => Outcome::Failed("the disk is full".to_owned()),
                None => right,
            }
        };
        Ok(cases.iter().zip(Model.run(cases, limits)?).map(spoil).collect())
    }
}

/// A folder for a test's runs and fixtures.
pub(crate) struct Lab(TempDir);

impl Lab {
    pub(crate) fn new() -> Self {
        let lab = Self(tempfile::Builder::new().prefix("a lab ").tempdir().unwrap());
        fs::create_dir(lab.path("fixtures")).unwrap();
        lab
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// A run that no slow machine can cut short.
    pub(crate) fn settings(&self, cases: u64) -> Settings {
        let mut settings = Settings::new(self.path("out"));
        settings.seed = Seed(1);
        settings.cases = Some(cases);
        settings.reduce_time = Duration::MAX;
        settings.per_signature = 1.try_into().unwrap();
        settings
    }

    pub(crate) fn fixtures(&self) -> Fixtures {
        Fixtures::default().with_folder(&self.path("fixtures")).unwrap()
    }

    pub(crate) fn run(&self, engines: &Engines, settings: &Settings) -> Report {
        t27_fuzz::fuzz(engines, &self.fixtures(), settings, &|_| {}).unwrap()
    }

    /// Records what `engines` make of [`NEG_MODULE`] as the fixture `neg`.
    pub(crate) fn record_neg(&self, engines: &Engines) -> PathBuf {
        let path =
            self.write("fixtures/neg.t27", &format!("// trigger: {NEG_OF_BINARY}\n{NEG_MODULE}"));
        let recorded = t27_fuzz::record(engines, &Fixtures::default(), &path).unwrap();
        recorded.expect("the engine gets it wrong").fixture.write(&path).unwrap();
        path
    }
}

pub(crate) fn edit(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old), "no `{old}` in:\n{text}");
    fs::write(path, text.replace(old, new)).unwrap();
}

pub(crate) fn states(report: &Report) -> Vec<ReplayState> {
    report.fixtures.iter().map(|replay| replay.state).collect()
}
