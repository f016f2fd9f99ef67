//! The lines that stored inputs reach, as a tracefile and as a page.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use cov_exec::{Class, CorpusProfile};

use crate::account::Account;
use crate::error::{Error, Result};
use crate::listing::Listing;
use crate::page::{self, Page, RecordedRun};
use crate::progress::Listener;
use crate::reach::Reach;
use crate::shares::in_shares;
use crate::target::Target;
use crate::{folder, one_path};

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
    /// The indexed profile, which `llvm-cov` takes with the target's [binary](Target::binary).
    pub profdata: PathBuf,
    /// The `llvm-cov` that reads it: one of another release may not.
    pub llvm_cov: PathBuf,
    /// The page.
    pub html: PathBuf,
    /// The work that the verdict is drawn from.
    pub account: Account,
}

/// Runs the inputs in `folders`, and writes `lcov.info`, `coverage.profdata` and `index.html` into
/// `out`. The page shows what was never reached, and the findings and the growth of the target's
/// latest run. An `index.html` that something else wrote is not replaced.
pub fn write_coverage(
    target: &Target,
    folders: &[PathBuf],
    out: &Path,
    jobs: NonZeroUsize,
    listener: Listener<'_>,
) -> Result<Coverage> {
    let [lcov, profdata, html] =
        ["lcov.info", "coverage.profdata", "index.html"].map(|it| out.join(it));
    let last_run = RecordedRun::read(&target.report_file())?;
    let Listing { files: stored, mut omissions } = Listing::of_some(folders)?;
    folder::check_writable(out)?;
    if out != target.state_folder() {
        page::check_replaceable(&html)?;
    }
    let supervisor = target.supervisor(target.timeout);
    let rejected = AtomicUsize::new(0);
    let shares = in_shares(&stored, jobs, listener, |share| {
        let (mut paths, mut failing, mut error) = (Vec::new(), Vec::new(), None);
        let mut excused = Vec::new();
        let inputs = share.map_while(|(path, input)| {
            let run = target.screen(&input).map_err(|it| error = Some(it)).ok()?;
            let failed = (run.class() != Class::Success).then_some(&run);
            rejected
                .fetch_add((failed.is_none() && target.rejected(&run)).into(), Ordering::Relaxed);
            let list = if failed.is_some() { &mut failing } else { &mut paths };
            list.push(path);
            excused.extend(failed.iter().any(|run| target.expected.excuses(run)).then_some(path));
            Some(failed.is_none().then_some(input))
        });
        let profile = CorpusProfile::collect(&target.subject, &supervisor, inputs.flatten())?;
        failing.extend(profile.failed().iter().map(|&at| paths[at]));
        error.map_or(Ok((profile, failing, excused)), Err)
    })?;
    let mut shares = shares.into_iter();
    let (mut profile, mut failing, mut excused) = shares.next().ok_or(Error::Internal)?;
    for (part, more, more_excused) in shares {
        profile.append(part)?;
        failing.extend(more);
        excused.extend(more_excused);
    }

    let mut failing: Vec<PathBuf> = failing.into_iter().map(Into::into).collect();
    failing.sort();
    let is_one_path = failing.len() == excused.len() && !profile.paths_differ();
    let passing = stored.len() - failing.len();
    if let Some(inputs) = one_path::Enough::of(passing as u64).filter(|_| is_one_path) {
        omissions.extend(one_path::omission(target, &profile, inputs));
    }
    let passed = stored.iter().filter(|file| failing.binary_search(&file.path).is_err());
    omissions.extend(passed.filter_map(|file| target.shows_no_fix(&file.path)));
    omissions.extend(Target::rejection_among(rejected.into_inner(), passing));
    omissions.extend(target.unchecked_unsafe(Some(profile.points())));
    let reach = Reach::of(&target.subject, &profile);
    omissions.extend(target.excuse(&mut failing, &excused));
    folder::write(&lcov, profile.lcov()?.as_bytes())?;
    folder::write(&profdata, &profile.profdata()?)?;
    let (name, runs) = (target.program.name(), last_run.as_slice());
    let page = Page { name, inputs: passing, reach: &reach, runs, suite: None };
    folder::write(&html, page.html().as_bytes())?;
    let (lines, all_lines) = reach.lines();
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
        lines,
        all_lines,
        profdata,
        llvm_cov: target.subject.ready().toolchain().llvm_cov().into(),
        lcov,
        html,
    })
}
