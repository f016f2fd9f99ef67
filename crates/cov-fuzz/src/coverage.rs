//! The lines that stored inputs reach, as a tracefile and as a page.

use std::path::{Path, PathBuf};

use cov_exec::CorpusProfile;

use crate::error::{Error, Result};
use crate::progress::{Listener, Progress};
use crate::target::Target;
use crate::{files, folder, page, report};

/// What [`write_coverage`] found and wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// How many inputs were run.
    pub inputs: usize,
    /// Those that failed, and so count for nothing.
    pub failing: Vec<PathBuf>,
    /// The lines that ran.
    pub lines: usize,
    /// The lines that have code.
    pub all_lines: usize,
    /// The tracefile.
    pub lcov: PathBuf,
    /// The page.
    pub html: PathBuf,
}

/// Runs the inputs in `folders`, and writes `lcov.info` and `index.html` into `out`. The page
/// shows what was never reached, and how the points grew in the target's latest run.
pub fn write_coverage(
    target: &Target,
    folders: &[PathBuf],
    out: &Path,
    listener: Listener<'_>,
) -> Result<Coverage> {
    let growth = report::read_growth(&target.report_file())?;
    let stored = folder::list_some(folders)?;
    let total = stored.len() as u64;
    let mut unread = None;
    let inputs = stored.iter().zip(0..).map_while(|(file, done)| {
        listener(Progress::Loading { done, total });
        folder::read(&file.path).map_err(|error| unread = Some(error)).ok()
    });
    let profile =
        CorpusProfile::collect(&target.subject, &target.supervisor(target.timeout), inputs);
    let profile = unread.map_or(profile.map_err(Error::from), Err)?;

    let sources = profile.files();
    let passing = stored.len() - profile.failed().len();
    let (lcov, html) = (out.join("lcov.info"), out.join("index.html"));
    files::write(&lcov, profile.lcov()?.as_bytes())?;
    files::write(&html, page::page(target.program.name(), passing, &sources, &growth).as_bytes())?;
    Ok(Coverage {
        inputs: stored.len(),
        failing: profile.failed().iter().map(|&index| stored[index].path.clone()).collect(),
        lines: sources.iter().map(|file| page::tally(file).0).sum(),
        all_lines: sources.iter().map(|file| page::tally(file).1).sum(),
        lcov,
        html,
    })
}
