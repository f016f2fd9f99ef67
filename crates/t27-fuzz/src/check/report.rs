//! What checking some files comes to, file by file and as a whole.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use t27_oracle::{Class, EngineName, Incident, Judgement, Outcome, Stage, TestEnd, Verdict};

use super::LeftOut;
use crate::error::Result;
use crate::files;
use crate::report::Conclusion;

/// Raised when a key is removed or changes its meaning.
const FORMAT: u32 = 1;

/// What [`check`](crate::check) found of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// Every engine's outcome, with lines counted from the start of the file. The model's is
    /// [`Outcome::Unsupported`] if it lacks something of the module.
    pub judgement: Judgement,
    /// Why the model cannot read the module, if so, with the place shown. The other engines are
    /// then compared with each other.
    pub unreadable: Option<String>,
    /// Why the model left out parts that no test reaches, each with its line.
    pub passed_over: Vec<String>,
    /// What else the judgement says nothing of.
    pub left_out: LeftOut,
    /// What went wrong in the file's batch that no judgement need show.
    pub incidents: Vec<Incident>,
}

/// What became of a file. It displays as words that follow a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileState {
    /// All agree, and its tests pass.
    Passing,
    /// All agree that a test of its own fails.
    Failing,
    /// An engine differs.
    Disagreeing,
    /// An engine names a construct that it lacks, and none differs in another way.
    EngineLacks,
    /// The model cannot read it yet.
    NotSupported,
    /// t27c refuses it, and the model does not read it either.
    Refused,
    /// There is no verdict, for another cause.
    Unjudged,
}

/// What [`check_all`](crate::check_all) found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CheckReport {
    /// Each file, in the order given. A folder that has none, or cannot be read, is here itself.
    pub files: Vec<(PathBuf, Result<Checked>)>,
    /// The hidden folders and `.t27` files that were passed over.
    pub hidden: Vec<PathBuf>,
    /// Whether the lines of traps were not compared.
    pub traps_by_kind: bool,
    /// The error that kept the files from being checked.
    pub failure: Option<String>,
}

/// The files that the model or an engine could not take for one construct.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Lacking {
    /// What it calls the construct.
    pub construct: String,
    /// How many files there are.
    pub files: usize,
    /// How many of them another engine ran.
    pub run: usize,
    /// The first of them, as `PATH:LINE`.
    pub first: String,
}

impl Checked {
    /// What the file comes to. It is clean only if every engine ran every test, and agreed.
    pub fn conclusion(&self) -> Conclusion {
        let crashed = self.incidents.iter().any(|incident| matches!(incident, Incident::Crash(_)));
        match self.state() {
            FileState::Passing | FileState::Failing if !crashed => Conclusion::Clean,
            FileState::Passing | FileState::Failing | FileState::Disagreeing => {
                Conclusion::Findings
            }
            _ => Conclusion::Unchecked,
        }
    }

    /// What became of it.
    pub fn state(&self) -> FileState {
        let Judgement { class, model, opinions, .. } = &self.judgement;
        let differs = opinions.iter().any(|own| {
            matches!(own.verdict, Verdict::Differs(_))
                && !matches!(own.outcome, Outcome::Unsupported(_))
        });
        let is_refused = !self.was_run()
            && opinions.iter().any(
                |own| matches!(&own.outcome, Outcome::Rejected { stage, .. } if *stage == Stage::T27C),
            );
        match (class, model) {
            (Class::Agree, Outcome::Ran(tests)) => {
                match tests.iter().all(|test| test.end == TestEnd::Passed) {
                    true => FileState::Passing,
                    false => FileState::Failing,
                }
            }
            (class, _) if class.is_finding() && (differs || !class.is_rejection()) => {
                FileState::Disagreeing
            }
            _ if is_refused => FileState::Refused,
            (_, Outcome::Unsupported(_)) => FileState::NotSupported,
            (class, _) if class.is_rejection() => FileState::EngineLacks,
            _ => FileState::Unjudged,
        }
    }

    /// Whether an engine ran a test of it.
    pub fn was_run(&self) -> bool {
        let mut outcomes = self.judgement.opinions.iter().map(|own| &own.outcome);
        outcomes.any(|outcome| matches!(outcome, Outcome::Ran(tests) if !tests.is_empty()))
    }
}

impl CheckReport {
    /// The worst that any file comes to. To have checked no file is no pass.
    pub fn conclusion(&self) -> Conclusion {
        let own = |result: &Result<Checked>| {
            result.as_ref().map_or(Conclusion::Unchecked, Checked::conclusion)
        };
        self.files.iter().map(|(_, result)| own(result)).max().unwrap_or(Conclusion::Unchecked)
    }

    /// How many files are in each state that any is in.
    pub fn states(&self) -> BTreeMap<FileState, usize> {
        let mut counts = BTreeMap::new();
        self.files.iter().for_each(|(_, result)| *counts.entry(state(result)).or_default() += 1);
        counts
    }

    /// Each incident, once.
    pub fn incidents(&self) -> BTreeSet<&Incident> {
        self.checked().flat_map(|(_, checked)| &checked.incidents).collect()
    }

    /// What the model and each engine lack, with the construct that keeps the most runnable files
    /// from a verdict first. Files that t27c refuses do not count.
    pub fn lacking(&self) -> BTreeMap<EngineName, Vec<Lacking>> {
        let mut all: BTreeMap<EngineName, Vec<Lacking>> = BTreeMap::new();
        for (path, checked) in self.checked().filter(|(_, it)| it.state() != FileState::Refused) {
            let engines =
                checked.judgement.opinions.iter().map(|it| (it.engine.clone(), &it.outcome));
            for (engine, outcome) in engines.chain([(EngineName::MODEL, &checked.judgement.model)])
            {
                let Outcome::Unsupported(blockers) = outcome else { continue };
                let (rows, mut seen) = (all.entry(engine).or_default(), BTreeSet::new());
                for blocker in blockers.iter().filter(|it| seen.insert(&it.construct)) {
                    let run = usize::from(checked.was_run());
                    if let Some(row) = rows.iter_mut().find(|it| it.construct == blocker.construct)
                    {
                        (row.files, row.run) = (row.files + 1, row.run + run);
                        continue;
                    }
                    let line = blocker.line.map(|line| format!(":{line}")).unwrap_or_default();
                    let first = format!("{}{line}", path.display());
                    rows.push(Lacking {
                        construct: blocker.construct.clone(),
                        files: 1,
                        run,
                        first,
                    });
                }
            }
        }
        all.values_mut().for_each(|rows| rows.sort_by_key(|row| Reverse((row.run, row.files))));
        all
    }

    /// Writes it as JSON, in one step.
    pub fn write(&self, path: &Path) -> Result<()> {
        let file = |(path, result): &(PathBuf, Result<Checked>)| {
            let checked = result.as_ref().ok();
            json!({
                "path": path.to_string_lossy(),
                "state": state(result),
                "class": checked.map_or(Class::Unjudged, |it| it.judgement.class),
                "run": checked.is_some_and(Checked::was_run),
                "model": checked.map(|it| &it.judgement.model),
                "passed_over": checked.map(|it| &it.passed_over),
                "left_out": checked.map(|it| &it.left_out),
                "opinions": checked.map(|it| &it.judgement.opinions),
                "error": result.as_ref().err().map(ToString::to_string),
            })
        };
        let report = json!({
            "format": FORMAT,
            "conclusion": self.conclusion(),
            "failure": self.failure,
            "traps_by_kind": self.traps_by_kind,
            "states": self.states(),
            "lacking": self.lacking(),
            "incidents": self.incidents().iter().map(ToString::to_string).collect::<Vec<_>>(),
            "hidden": self.hidden.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
            "files": self.files.iter().map(file).collect::<Vec<_>>(),
        });
        files::write(path, &format!("{report:#}\n"))
    }

    fn checked(&self) -> impl Iterator<Item = (&PathBuf, &Checked)> {
        self.files.iter().filter_map(|(path, result)| Some((path, result.as_ref().ok()?)))
    }
}

fn state(result: &Result<Checked>) -> FileState {
    result.as_ref().map_or(FileState::Unjudged, Checked::state)
}

impl fmt::Display for FileState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passing => "agree, and pass their tests",
            Self::Failing => "agree, and fail a test of their own",
            Self::Disagreeing => "disagree",
            Self::EngineLacks => "use a construct that an engine lacks",
            Self::NotSupported => "are not supported yet by the model",
            Self::Refused => "are refused by t27c",
            Self::Unjudged => "are unjudged for another cause",
        })
    }
}
