//! Running or reducing one stored input.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_replay::{
    Fingerprint, ReductionBudget, ReductionProbeBinding, ReplayReport, ReplayVerdict,
};

use crate::account::Account;
use crate::error::{Error, Result, shown};
use crate::failure::{self, Failed};
use crate::listing::{Listing, read_input};
use crate::report::Failure;
use crate::target::Target;
use crate::{folder, one_path};

/// The first deadline in the reduction of a hang, with no passing run to judge the pace by.
const SHORT_DEADLINE: Duration = Duration::from_millis(100);

/// What [`replay`] saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// How the input fails, if it does.
    pub failure: Option<Fingerprint>,
    /// Whether that is an expected panic, which counts as no failure. It then has no backtrace,
    /// value or comparison with a record.
    pub expected: bool,
    /// The start of the input, escaped as in a byte string.
    pub input: String,
    /// The value that an `Arbitrary` target makes of a failing input.
    pub debug: Option<String>,
    /// The end of what the subject wrote to standard error.
    pub stderr: String,
    /// The innermost calls in the subject's own code, if it fails.
    pub backtrace: Vec<String>,
    /// Whether a run saved it as failing only in a scout. That it passes then shows no fix.
    pub scout_only: bool,
    /// Whether a fuzz target returned `Corpus::Reject`, or could make no value of it.
    pub rejected: bool,
    /// For a replay file: how this compares with its record, and what has changed since.
    pub against_record: Option<ReplayReport>,
}

/// What [`reduce`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    /// How both inputs fail.
    pub fingerprint: Fingerprint,
    /// The smaller one.
    pub failure: Failure,
    /// The file that holds it.
    pub artifact: PathBuf,
}

/// The files that `paths` name, a folder standing for the inputs in it. None at all is an error.
pub fn input_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    list(paths).map(|(files, _)| files)
}

fn list(paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Account)> {
    let (mut files, mut account) = (Vec::new(), Account::default());
    for path in paths {
        if path.metadata().map_err(Error::io("read", path))?.is_dir() {
            let inside = Listing::of_some(std::slice::from_ref(path))?;
            files.extend(inside.files.into_iter().map(|file| file.path));
            account.omissions.extend(inside.omissions);
        } else {
            files.push(path.clone());
        }
    }
    account.given = files.len() as u64;
    Ok((files, account))
}

/// Has [`replay`] run each of the [`input_files`] of `paths`, and tells `each` what it saw.
pub fn replay_all(
    target: &Target,
    paths: &[PathBuf],
    mut each: impl FnMut(&Path, &Replayed),
) -> Result<Account> {
    let (files, mut account) = list(paths)?;
    // Blind spots are not among these: they hide code from a search, and no failure from a replay.
    account.omissions.extend(target.omissions());
    let (mut rejected, mut excused, mut passing) = (0, 0, Vec::new());
    for file in &files {
        let replayed = replay(target, file)?;
        let verdict = replayed.against_record.as_ref().map(ReplayReport::verdict);
        if replayed.expected {
            excused += 1;
        } else if replayed.failure.is_some()
            || verdict.is_some_and(|it| *it != ReplayVerdict::PassesNow)
        {
            account.failures += 1;
        } else {
            account.omissions.extend(target.shows_no_fix(file));
            rejected += usize::from(replayed.rejected);
            passing.push(file.clone());
        }
        account.checked += 1;
        each(file, &replayed);
    }
    // To reject an input may be its fix.
    account.omissions.extend((rejected == files.len()).then(|| Target::rejection("every input")));
    if account.failures < files.len() {
        account.omissions.extend(target.unchecked_unsafe(None));
    }
    account.omissions.extend(target.expected.omission(excused));
    if account.failures == 0 {
        account.omissions.extend(one_path::of_files(target, &passing)?);
    }
    Ok(account)
}

/// Runs the input in `file`, which is a replay file if its name ends in `.replay.json`, and
/// otherwise plain bytes.
pub fn replay(target: &Target, file: &Path) -> Result<Replayed> {
    let (input, record) = read_input(file)?;
    let execution = target.execute(&input)?;
    // Nothing would judge a further process of an excused input, so none runs.
    let expected = target.expected.excuses(&execution);
    let failed = if expected { None } else { Failed::of(target, &execution)? };
    let record = record.filter(|_| !expected);
    let supervisor = target.supervisor_for(&execution, target.timeout);
    let mut binding = ReductionProbeBinding::of_target(&target.subject, &supervisor);
    Ok(Replayed {
        scout_only: failure::shows_no_fix(file).is_some(),
        expected,
        rejected: target.rejected(&execution),
        input: failure::shown(&input),
        backtrace: failed.as_ref().map(Failed::frames).unwrap_or_default(),
        debug: failed.as_ref().and_then(|_| target.debug(&input)),
        stderr: failure::said(&execution),
        against_record: record.map(|record| record.run(&mut binding)).transpose()?,
        failure: Fingerprint::of(&execution, &target.subject),
    })
}

/// The value that the target makes of the input in `file`, as `{:#?}` prints it, or else the bytes
/// as a byte string. The target's body is not run.
pub fn show_input(target: &Target, file: &Path) -> Result<String> {
    let (input, _) = read_input(file)?;
    let value = target.is_fuzz_target().then(|| cov_cargo::debug_input(&target.subject, &input));
    Ok(value.transpose()?.flatten().unwrap_or_else(|| format!("b\"{}\"", input.escape_ascii())))
}

/// Looks, for at most `time`, for a smaller input that fails as the one in `file` does. It goes to
/// `out`, which must be a new file, or else to the target's artifacts. `file` is only read.
///
/// Gives nothing if the input passes.
pub fn reduce(
    target: &Target,
    file: &Path,
    out: Option<&Path>,
    time: Duration,
) -> Result<Option<Reduced>> {
    if let Some(out) = out.filter(|out| out.symlink_metadata().is_ok()) {
        return Err(Error::Settings(format!("`{}` exists; name a new file", shown(out))));
    }
    let execution = target.execute(&read_input(file)?.0)?;
    let Some(failed) = Failed::of(target, &execution)? else { return Ok(None) };
    let fingerprint = failed.fingerprint.clone();
    match out {
        Some(out) => folder::check_file_writable(out)?,
        None => folder::check_writable(target.artifacts_folder())?,
    }
    let budget = ReductionBudget::default().with_probes(u64::MAX).with_time(time);
    let replay = failure::reduce(target, &failed, SHORT_DEADLINE, budget)?.ok_or_else(|| {
        Error::content(file, format!("the input does not fail every time; once: {fingerprint}"))
    })?;
    let artifact = match out {
        Some(out) => folder::write(out, replay.input()).map(|()| out.into())?,
        None => {
            folder::add(target.artifacts_folder(), failure::prefix(&fingerprint), replay.input())?
        }
    };
    Ok(Some(Reduced { fingerprint, failure: failure::record(target, &failed, &replay)?, artifact }))
}
