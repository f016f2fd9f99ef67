//! Judging a user's own modules.
//!
//! Folders are walked for their `.t27` files, and workers judge those in batches. Real specs use
//! more of the language than the model reads. That is our lack and not the user's fault, so such a
//! file is "not supported yet", whatever the engines make of it, and never passes.

mod left_out;
mod report;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use t27_lang::ErrorKind;
use t27_oracle::{Blocker, Case, Class, Incident, Judgement, Outcome, Stage};

pub use left_out::LeftOut;
pub(crate) use left_out::unreached;
pub use report::{CheckReport, Checked, FileState, Lacking};

use crate::engines::Engines;
use crate::error::{Error, Result};
use crate::files;
use crate::report::Conclusion;
use crate::workers::{self, lock};

/// A compilation's fixed cost is then a third at most, and the progress still moves.
const MOST_IN_BATCH: usize = 40;

/// Fewer files than this are not worth a compilation of their own.
const LEAST_IN_BATCH: usize = 8;

/// Judges modules with any number of tests. A file that cannot be read spoils no other.
pub fn check(engines: &Engines, paths: &[PathBuf]) -> Result<Vec<Result<Checked>>> {
    judge_files(engines, paths, NonZeroUsize::MIN, &|_, _| {})
}

/// Like [`check`], on `jobs` threads, and with each folder standing for the `.t27` files under it.
/// `progress` hears how many files are done, and how many there are.
pub fn check_all(
    engines: &Engines,
    paths: &[PathBuf],
    jobs: NonZeroUsize,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<CheckReport> {
    let (mut listed, mut hidden) = (Vec::new(), Vec::new());
    for path in paths {
        match path.is_dir().then(|| files::modules_under(path, "read the folder")) {
            None => listed.push((path.clone(), None)),
            Some(Err(error)) => listed.push((path.clone(), Some(error))),
            Some(Ok((found, others))) => {
                let empty = found.is_empty().then(|| Error::content(path, "it has no `.t27` file"));
                listed.extend(empty.map(|error| (path.clone(), Some(error))));
                listed.extend(found.into_iter().map(|file| (file, None)));
                // A folder stands for its `.t27` files, so only what may be or hold one is named.
                let may_be_ours = |it: &PathBuf| {
                    it.is_dir() || it.to_string_lossy().to_ascii_lowercase().ends_with(".t27")
                };
                hidden.extend(others.into_iter().filter(may_be_ours));
            }
        }
    }
    let found = listed.iter().filter(|(_, error)| error.is_none());
    let found: Vec<_> = found.map(|(path, _)| path.clone()).collect();
    let mut results = judge_files(engines, &found, jobs, progress)?.into_iter();
    let with_result = |(path, error): (PathBuf, Option<Error>)| {
        (path, error.map_or_else(|| results.next().expect("each file has a result"), Err))
    };
    let files = listed.into_iter().map(with_result).collect();
    Ok(CheckReport { files, hidden, traps_by_kind: engines.limits.traps_by_kind, failure: None })
}

fn judge_files(
    engines: &Engines,
    paths: &[PathBuf],
    jobs: NonZeroUsize,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<Result<Checked>>> {
    engines.oracle.self_check()?;
    let idle = crate::idle::find(engines)?;
    progress(0, paths.len());
    let size = paths.len().div_ceil(jobs.get()).clamp(LEAST_IN_BATCH, MOST_IN_BATCH);
    let size = size.min(engines.oracle.batch_size().max(1));
    let batches = Mutex::new(paths.chunks(size).enumerate());
    let results = Mutex::new(BTreeMap::new());
    workers::run(jobs.get().min(paths.len().div_ceil(size)), "checking modules", |stop| {
        while stop.go_on()? {
            let Some((nth, batch)) = lock(&batches).next() else { break };
            let judged = judge_batch(engines, batch)?;
            let mut results = lock(&results);
            results.extend((nth * size..).zip(judged));
            progress(results.len(), paths.len());
        }
        Ok(())
    })?;
    let results = std::mem::take(&mut *lock(&results));
    let results = results.into_values().collect();
    match idle {
        Some(why) => without_passes(results, why),
        None => Ok(results),
    }
}

/// An engine that fails no false assertion can show a disagreement, but cannot pass a file.
fn without_passes(results: Vec<Result<Checked>>, why: String) -> Result<Vec<Result<Checked>>> {
    if !results.iter().flatten().any(|it| it.conclusion() == Conclusion::Findings) {
        return Err(Error::Unjudged(why));
    }
    let unless_clean = |checked: Checked| match checked.conclusion() {
        Conclusion::Clean => Err(Error::Unjudged(why.clone())),
        _ => Ok(checked),
    };
    Ok(results.into_iter().map(|result| result.and_then(unless_clean)).collect())
}

fn judge_batch(engines: &Engines, paths: &[PathBuf]) -> Result<Vec<Result<Checked>>> {
    let cases: Vec<Result<Case>> = paths.iter().map(|path| read(path)).collect();
    // A file that could not be read keeps its error, below.
    let batch: Vec<Case> = cases.iter().flatten().cloned().collect();
    let judged = engines.judge(&batch)?;
    let left_out = batch.iter().map(|case| LeftOut::of(engines, case));
    let mut judged = judged.into_iter().zip(left_out.collect::<Result<Vec<_>>>()?);
    let incidents = if batch.is_empty() { Vec::new() } else { engines.take_incidents() };
    let result = |(path, case): (&PathBuf, Result<Case>)| {
        let case = case?;
        let (judgement, left_out) = judged.next().expect("each case has a judgement");
        Ok(checked(path, &case, judgement, left_out, &incidents))
    };
    Ok(paths.iter().zip(cases).map(result).collect())
}

fn read(path: &Path) -> Result<Case> {
    Ok(case_of(path, &files::read(path, files::MAX_TEXT_BYTES)?))
}

/// The case of a file's text, with what that uses.
pub(crate) fn case_of(path: &Path, text: &str) -> Case {
    // What a `use` cannot bring, the model then refuses by its name.
    Case::of_spec(text, specs_folder(path), |used| files::read(used, files::MAX_TEXT_BYTES).ok())
}

/// Where t27c looks for what a file uses: the nearest folder `specs` beside it or above it.
fn specs_folder(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    file.ancestors().skip(1).map(|folder| folder.join("specs")).find(|specs| specs.is_dir())
}

fn checked(
    path: &Path,
    case: &Case,
    mut judgement: Judgement,
    left_out: LeftOut,
    incidents: &[Incident],
) -> Checked {
    let ran = judgement.opinions.iter().any(|own| matches!(own.outcome, Outcome::Ran(_)));
    let is_refused =
        judgement.opinions.iter().any(|own| matches!(own.outcome, Outcome::Rejected { .. }));
    // What the model passed over matters only where it leaves a refusal unjudged.
    let error = match case.program() {
        Ok(program) => program
            .passed_over()
            .first()
            .filter(|_| is_refused && judgement.class == Class::Unjudged),
        Err(error) => Some(error),
    };
    let refused = judgement.opinions.iter().any(
        |own| matches!(&own.outcome, Outcome::Rejected { stage, .. } if *stage == Stage::T27C),
    );
    if let Some(lack) = error.and_then(|error| lack(error, case.source(), ran, refused)) {
        judgement.model = Outcome::Unsupported(vec![lack]);
    }
    if error.is_some() && judgement.class == Class::Agree {
        judgement.class = Class::Unjudged;
    }
    let lines = case.source().lines().count();
    let is_used = |fault: &t27_lang::Error| fault.line().0 as usize > lines;
    let in_words = |fault: &t27_lang::Error| match is_used(fault) {
        true => format!("in a declaration that it uses: {}", fault.message()),
        false => fault.to_string(),
    };
    let unreadable = error.map(|error| match is_used(error) {
        true => format!("error: {}: {}", path.display(), in_words(error)),
        false => error.render(&path.to_string_lossy(), case.source()),
    });
    let passed_over =
        case.program().into_iter().flat_map(|it| it.passed_over()).map(in_words).collect();
    Checked { judgement, unreadable, passed_over, left_out, incidents: incidents.to_vec() }
}

/// What the model lacks to read a module, unless the fault is the module's. A rule that it breaks
/// is our lack too, if an engine `ran` it.
fn lack(error: &t27_lang::Error, source: &str, ran: bool, refused: bool) -> Option<Blocker> {
    let construct = match error.kind() {
        ErrorKind::Unsupported => error.construct()?.to_owned(),
        // The parser cannot tell a mistake from what it has not learnt. t27c's refusal can.
        ErrorKind::Syntax if !refused => {
            let line = source.lines().nth((error.line().0 as usize).saturating_sub(1));
            let mut words = line.unwrap_or_default().split([' ', '\t', '(', '{', ':']);
            format!("a form of `{}`", words.find(|word| !word.is_empty()).unwrap_or_default())
        }
        ErrorKind::Invalid if ran => format!("what the written rules forbid ({})", error.message()),
        _ => return None,
    };
    Some(Blocker::new(construct, Some(error.line())))
}
