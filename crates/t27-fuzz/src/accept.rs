//! Bringing a folder of fixtures up to date with a report.

use std::path::{Path, PathBuf};

use t27_oracle::EngineName;

use crate::error::{Error, Result};
use crate::fixture::{Fixture, Fixtures};
use crate::report::{FILE_NAME, Finding, ReplayState, Report};
use crate::{files, out};

/// What came of accepting a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accepted {
    /// It is now the fixture in this file.
    Written(PathBuf),
    /// The folder has a fixture of its name already, in this file.
    Exists(PathBuf),
    /// It is neither fully reduced nor has a trigger, so no later case would be taken for it.
    NotReduced,
}

impl Finding {
    /// Adds it to a folder of fixtures. It replaces no file.
    pub fn accept(&self, folder: &Path) -> Result<Accepted> {
        if !self.minimal && !self.trigger_test.as_ref().is_some_and(|test| test.kept) {
            return Ok(Accepted::NotReduced);
        }
        if out::holds_findings(folder) {
            return Err(Error::content(folder, "the next run would remove a fixture from here"));
        }
        let fixture = self.fixture()?;
        let path = folder.join(fixture.place());
        // A name must be unique in the whole folder, and the user may have moved its file.
        if folder.exists() {
            let (all, _) = files::modules_under(folder, "read the fixtures in")?;
            if let Some(other) = all.into_iter().find(|it| it.file_stem() == path.file_stem()) {
                return Ok(Accepted::Exists(other));
            }
        }
        fixture.write(&path)?;
        Ok(Accepted::Written(path))
    }
}

impl Report {
    /// Reads the report in the folder of a run.
    pub fn of_folder(folder: &Path) -> Result<Self> {
        Self::read(&folder.join(FILE_NAME))
    }

    /// The finding that `word` names: by its name, by one of its files, or by the start of its id.
    pub fn finding(&self, word: &str) -> Result<&Finding> {
        let stem = Path::new(word).file_stem().unwrap_or_default();
        let is_named = |finding: &&Finding| {
            stem == finding.name.as_str()
                || Path::new(word).ends_with(&finding.file)
                || (!word.is_empty() && finding.id.starts_with(word))
        };
        match self.findings.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(Error::Settings(format!("the run has no finding `{word}`"))),
            _ => Err(Error::Settings(format!("the ids of several findings start with `{word}`"))),
        }
    }
}

impl Fixtures {
    /// Adds a report's new findings to `folder`, and gives the files that it wrote. It leaves out
    /// a finding that is [not reduced](Accepted::NotReduced), and replaces no file.
    pub fn accept(report: &Report, folder: &Path) -> Result<Vec<PathBuf>> {
        let accepted = report.findings.iter().map(|finding| finding.accept(folder));
        let accepted = accepted.collect::<Result<Vec<_>>>()?.into_iter();
        Ok(accepted
            .filter_map(|it| if let Accepted::Written(path) = it { Some(path) } else { None })
            .collect())
    }

    /// Records as fixed each open fixture that passed in a report, and gives the files that it
    /// wrote. A shipped fixture gets an overriding copy in `folder`.
    pub fn record_fixed(&self, report: &Report, folder: &Path) -> Result<Vec<PathBuf>> {
        let passing =
            report.fixtures.iter().filter(|replay| replay.state == ReplayState::NowPasses);
        let record = |fixture: &Fixture| {
            let path = fixture.path().map_or_else(|| folder.join(fixture.place()), Path::to_owned);
            // The run may have taken hours, and its file been edited since.
            let current = if path.exists() { &Fixture::read(&path)? } else { fixture };
            current.fixed_in(version(report, fixture.engine())).write(&path)?;
            Ok(path)
        };
        passing.filter_map(|replay| self.get(&replay.name)).map(record).collect()
    }
}

fn version<'a>(report: &'a Report, engine: &EngineName) -> &'a str {
    report.engines.get(engine).map_or("unknown", |engine| &engine.version)
}
