//! The lines that stored inputs reach, as a tracefile and as a page.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use cov_exec::CorpusProfile;

use crate::account::Account;
use crate::error::{Error, Result};
use crate::listing::Listing;
use crate::progress::Listener;
use crate::shares::in_shares;
use crate::target::Target;
use crate::{folder, one_path, page, report};

/// The page of a whole compiler has some tens of megabytes.
const MAX_PAGE_BYTES: u64 = 1 << 30;

/// What [`write_coverage`] found and wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// How many inputs passed.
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
    /// The work that the verdict is drawn from.
    pub account: Account,
}

/// Runs the inputs in `folders`, and writes `lcov.info` and `index.html` into `out`. The page
/// shows what was never reached, and how the points grew in the target's latest run. An
/// `index.html` that something else wrote is not replaced.
pub fn write_coverage(
    target: &Target,
    folders: &[PathBuf],
    out: &Path,
    jobs: NonZeroUsize,
    listener: Listener<'_>,
) -> Result<Coverage> {
    let (lcov, html) = (out.join("lcov.info"), out.join("index.html"));
    let is_ours = |page: Vec<u8>| String::from_utf8_lossy(&page).contains(html_page::MARK);
    if out != target.state_folder()
        && html.is_file()
        && !storage::read(&html, MAX_PAGE_BYTES).is_ok_and(is_ours)
    {
        return Err(Error::content(&html, "this is no report of coverage; name another folder"));
    }
    let growth = report::read_growth(&target.report_file())?;
    let Listing { files: stored, mut omissions } = Listing::of_some(folders)?;
    folder::check_writable(out)?;
    let supervisor = target.supervisor(target.timeout);
    let shares = in_shares(&stored, jobs, listener, |share| {
        let (mut paths, mut failing, mut error) = (Vec::new(), Vec::new(), None);
        let inputs = share.map_while(|(path, input)| {
            let granted = target.fails_if_granted(&input).map_err(|it| error = Some(it)).ok()?;
            let list = if granted.is_some() { &mut failing } else { &mut paths };
            list.push(path);
            Some(granted.is_none().then_some(input))
        });
        let profile = CorpusProfile::collect(&target.subject, &supervisor, inputs.flatten())?;
        failing.extend(profile.failed().iter().map(|&at| paths[at]));
        error.map_or(Ok((profile, failing)), Err)
    })?;
    let mut shares = shares.into_iter();
    let (mut profile, mut failing) = shares.next().ok_or(Error::Internal)?;
    for (part, more) in shares {
        profile.append(part)?;
        failing.extend(more);
    }

    let mut failing: Vec<PathBuf> = failing.into_iter().map(Into::into).collect();
    failing.sort();
    if failing.is_empty() && !profile.paths_differ() {
        omissions.extend(one_path::omission(target, &profile, stored.len() as u64));
    }
    let passed = stored.iter().filter(|file| failing.binary_search(&file.path).is_err());
    omissions.extend(passed.filter_map(|file| target.shows_no_fix(&file.path)));
    if failing.is_empty() {
        omissions.extend(target.rejection_of_all(stored.iter().map(|file| &*file.path))?);
    }
    omissions.extend(target.unchecked_unsafe(Some(profile.points())));
    let (sources, passing) = (profile.files(), stored.len() - failing.len());
    folder::write(&lcov, profile.lcov()?.as_bytes())?;
    folder::write(&html, page::page(target.program.name(), passing, &sources, &growth).as_bytes())?;
    let points = profile.points().len();
    Ok(Coverage {
        account: Account::of_coverage(
            stored.len(),
            failing.len(),
            points,
            [target.omissions(), target.blind_spots(), omissions].concat(),
        ),
        inputs: passing,
        failing,
        lines: sources.iter().map(|file| page::tally(file).0).sum(),
        all_lines: sources.iter().map(|file| page::tally(file).1).sum(),
        lcov,
        html,
    })
}
