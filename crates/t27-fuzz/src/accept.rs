//! Bringing a folder of fixtures up to date with a report.

use std::path::{Path, PathBuf};

use t27_oracle::EngineName;

use crate::error::Result;
use crate::fixture::{Fixture, Fixtures};
use crate::report::{ReplayState, Report};

impl Fixtures {
    /// Adds a report's new findings to `folder`, and gives the files that it wrote. It leaves out
    /// a finding whose reduction was cut short, and replaces no file.
    pub fn accept(report: &Report, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        for finding in report.findings.iter().filter(|finding| finding.minimal) {
            let fixture = finding.fixture()?;
            let path = folder.join(fixture.place());
            if !path.exists() {
                fixture.write(&path)?;
                written.push(path);
            }
        }
        Ok(written)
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
