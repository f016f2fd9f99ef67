//! The closing check of a run by `llvm-cov`.

use cov_corpus::CoverageCorpus;
use cov_exec::{CorpusProfile, PointSet};

use crate::error::Result;
use crate::reach::tally;
use crate::report::Audit;
use crate::target::Target;

/// Runs the kept inputs once more.
pub(super) fn profile(target: &Target, corpus: &CoverageCorpus) -> Result<CorpusProfile> {
    let inputs = corpus.inputs().iter().map(|input| input.bytes());
    Ok(CorpusProfile::collect(&target.subject, &target.supervisor(target.timeout), inputs)?)
}

/// Both readers read the same runs, so a point that comes and goes is never taken for a fault of
/// ours, nor the reverse.
pub(super) fn audit(profile: &CorpusProfile, corpus: &CoverageCorpus) -> Result<Audit> {
    let (frontier, again) = (corpus.points(), profile.points());
    let audit = profile.audit(again)?;
    let names = |sets: [&PointSet; 2]| {
        sets.into_iter().flat_map(PointSet::iter).map(|point| point.to_string()).collect()
    };
    let tallies: Vec<_> = profile.files().iter().map(tally).collect();
    let mut differences: Vec<_> = names([audit.unconfirmed(), audit.unexpected()]);
    differences.extend(audit.unmapped().iter().map(ToString::to_string));
    Ok(Audit {
        points: audit.points().len(),
        lines: tallies.iter().map(|(reached, _)| reached).sum(),
        all_lines: tallies.iter().map(|(_, all)| all).sum(),
        differences,
        unstable: names([&frontier.difference(again), &again.difference(frontier)]),
        failed: profile.failed().len(),
    })
}

/// Why the run cannot be called clean after this audit.
pub(super) fn doubts(audit: &Audit) -> impl Iterator<Item = String> {
    let (differences, failed) = (audit.differences.len(), audit.failed);
    [
        (differences > 0).then(|| format!("llvm-cov disagrees about {differences} of the points")),
        (failed > 0).then(|| format!("{failed} of the kept inputs failed in the audit")),
    ]
    .into_iter()
    .flatten()
}
