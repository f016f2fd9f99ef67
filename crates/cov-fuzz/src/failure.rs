//! Reducing a failed run, and naming and showing the result.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_exec::{Backtrace, Class, Execution, Panic};
use cov_replay::{
    Callers, FailureKind, Fingerprint, Limit, ReductionBudget, ReductionEnd, ReductionProbeBinding,
    Replay, reduce_failure,
};

use crate::account::{Omission, OmissionKind};
use crate::error::{self, Error, Result};
use crate::report::{Failure, Reduction};
use crate::target::Target;
use crate::{folder, listing};

const CRASH_PREFIX: &str = "crash-";
const MEMORY_PREFIX: &str = "oom-";
pub(crate) const HANG_PREFIX: &str = "timeout-";

/// For an input that passes alone. Its name is all that travels with it to another machine.
pub(crate) const SCOUT_ONLY_PREFIX: &str = "crash-scout-only-";

/// For an input that may well pass in a build without a sanitizer.
const SANITIZER_PREFIX: &str = "crash-sanitizer-";

/// For an input that passes unless leaks are looked for: ours, and libFuzzer's.
const LEAK_PREFIXES: [&str; 2] = ["crash-sanitizer-leak-", "leak-"];

/// How libFuzzer starts the names of failing inputs.
pub(crate) const ARTIFACT_PREFIXES: [&str; 4] =
    [CRASH_PREFIX, MEMORY_PREFIX, HANG_PREFIX, LEAK_PREFIXES[1]];

/// How the name of a replay file ends.
pub(crate) const REPLAY_SUFFIX: &str = ".replay.json";

/// The bytes of an input that are shown: a line or two. The artifact has the rest.
const SHOWN_BYTES: usize = 96;

/// Where no artifact has it: all of an input of the default length.
const UNSAVED_BYTES: usize = 4096;

/// The end of standard error that is shown: a panic's message, with room to spare.
const SHOWN_STDERR_BYTES: usize = 2048;

/// The start of a report that is shown in its place: the fault, and the innermost frames.
const REPORT_LINES: usize = 6;
const REPORT_LINE_CHARS: usize = 300;

/// The frames of a backtrace that are kept: the rest of a deep one only repeats them.
const KEPT_FRAMES: usize = 32;

/// A run that did not succeed, and what identifies its failure.
pub(crate) struct Failed<'a> {
    pub(crate) execution: &'a Execution,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) backtrace: Backtrace,
    pub(crate) callers: Callers,
}

impl<'a> Failed<'a> {
    /// Nothing if it succeeded.
    pub(crate) fn of(target: &Target, execution: &'a Execution) -> Result<Option<Self>> {
        let Some(fingerprint) = Fingerprint::of(execution, &target.subject) else {
            return Ok(None);
        };
        let backtrace = target.backtrace(execution)?;
        let callers = Callers::of(&fingerprint, &backtrace, &target.subject);
        Ok(Some(Self { execution, fingerprint, backtrace, callers }))
    }

    pub(crate) fn is(&self, fingerprint: &Fingerprint, callers: &Callers) -> bool {
        self.fingerprint == *fingerprint && self.callers.is_like(callers)
    }

    pub(crate) fn frames(&self) -> Vec<String> {
        self.backtrace.frames().iter().take(KEPT_FRAMES).map(ToString::to_string).collect()
    }
}

pub(crate) fn prefix(fingerprint: &Fingerprint) -> &'static str {
    match fingerprint.kind() {
        FailureKind::Timeout => HANG_PREFIX,
        FailureKind::MemoryExhaustion => MEMORY_PREFIX,
        _ if is_leak(fingerprint) => LEAK_PREFIXES[0],
        FailureKind::Sanitizer => SANITIZER_PREFIX,
        _ => CRASH_PREFIX,
    }
}

/// What is left unchecked when the input in `file` passes, if it was saved as passing alone.
pub(crate) fn shows_no_fix(file: &Path) -> Option<Omission> {
    let name = file.file_name()?.to_string_lossy();
    let why = "it passes, but that shows no fix: it failed only after earlier inputs, or by \
               chance, and only a search can meet that again";
    let omission = || Omission::chosen(OmissionKind::Failures, error::shown(file), why);
    name.starts_with(SCOUT_ONLY_PREFIX).then(omission)
}

/// The same in a build without a sanitizer, if it was saved as one's finding.
pub(crate) fn needs_sanitizer(file: &Path) -> Option<Omission> {
    let is_reported = |record: Replay| record.fingerprint().kind() == FailureKind::Sanitizer;
    // A replay file that cannot be read is an error where its input is run.
    let is_one = file.file_name()?.to_string_lossy().starts_with(SANITIZER_PREFIX)
        || listing::record_in(file).is_ok_and(|record| record.is_some_and(is_reported));
    let why = "a sanitizer found it, so a pass without one shows no fix. Use --sanitizer address";
    is_one.then(|| Omission::chosen(OmissionKind::Failures, error::shown(file), why))
}

/// The same where leaks are not looked for, if it was saved as one.
pub(crate) fn needs_leak_check(file: &Path) -> Option<Omission> {
    let name = file.file_name()?.to_string_lossy();
    let is_one = LEAK_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || listing::record_in(file).is_ok_and(|it| it.is_some_and(|it| is_leak(it.fingerprint())));
    let why = "it was saved for a leak, so a pass that looks for none shows no fix. Use \
               --sanitizer address with ASAN_OPTIONS=detect_leaks=1";
    is_one.then(|| Omission::chosen(OmissionKind::Failures, error::shown(file), why))
}

/// The same where a limit is wider than the one that its replay file records.
pub(crate) fn needs_its_limit(target: &Target, file: &Path) -> Option<Omission> {
    // A file that cannot be read has been refused before it ran.
    let flag = match listing::record_in(file).ok()??.limit()? {
        Limit::TimeoutMs(was) if u128::from(was) < target.timeout.as_millis() => {
            format!("--timeout-ms {was}")
        }
        Limit::MemoryMib(was) if was < target.memory_limit >> 20 => format!("--memory-mib {was}"),
        _ => return None,
    };
    let why = format!("it was saved under {flag}, so a pass under a wider limit shows no fix");
    Some(Omission::chosen(OmissionKind::Failures, error::shown(file), why))
}

fn is_leak(fingerprint: &Fingerprint) -> bool {
    fingerprint.kind() == FailureKind::Sanitizer
        && fingerprint.to_string().contains("LeakSanitizer")
}

/// Where the replay file of this failing input belongs.
pub(crate) fn replay_path(target: &Target, fingerprint: &Fingerprint, input: &[u8]) -> PathBuf {
    let name = folder::name(prefix(fingerprint), input);
    target.state_folder().join("findings").join(name + REPLAY_SUFFIX)
}

/// Nothing if the input does not fail the same way every time.
///
/// A hang is first reduced with the deadline `short`, since each step that succeeds waits out its
/// deadline. That result counts only if it also outlasts the target's timeout, in the same place.
pub(crate) fn reduce(
    target: &Target,
    failed: &Failed<'_>,
    short: Duration,
    budget: ReductionBudget,
) -> Result<Option<Replay>> {
    // An expected panic and another can have one fingerprint, and neither may become the other.
    let is_excused = target.expected.excuses(failed.execution);
    let with_deadline = |deadline| {
        let supervisor = target.supervisor_for(failed.execution, deadline);
        let mut binding = ReductionProbeBinding::of_target(&target.subject, &supervisor)
            .only_where(|run| target.expected.excuses(run) == is_excused);
        match reduce_failure(failed.execution, &mut binding, budget) {
            // The caller reports it as flaky.
            Err(cov_replay::Error::NotReproduced { .. } | cov_replay::Error::Unstable { .. }) => {
                Ok(None)
            }
            result => result.map(Some),
        }
    };
    if failed.execution.class() == Class::Timeout
        && short < target.timeout
        && let Some(quick) = with_deadline(short)?
        && failed.callers.is_like(quick.callers())
        && Failed::of(target, &target.execute(quick.input())?)?
            .is_some_and(|now| now.is(&failed.fingerprint, &failed.callers))
    {
        return Ok(Some(quick));
    }
    Ok(with_deadline(target.timeout)?)
}

/// A failing input, as it is.
pub(crate) fn unreduced(input: &[u8], stderr: &[u8], reduction: Reduction) -> Failure {
    Failure {
        input: shown(input),
        len: input.len(),
        original_len: input.len(),
        reduction,
        debug: None,
        stderr: tail(stderr),
        backtrace: Vec::new(),
        replay_file: None,
    }
}

/// Stores the replay file, and describes the reduced input.
pub(crate) fn record(target: &Target, original: &Failed<'_>, replay: &Replay) -> Result<Failure> {
    let input = replay.input();
    let path = replay_path(target, replay.fingerprint(), input);
    let limit = match replay.fingerprint().kind() {
        FailureKind::Timeout => Some(Limit::TimeoutMs(target.timeout.as_millis() as u64)),
        FailureKind::MemoryExhaustion => Some(Limit::MemoryMib(target.memory_limit >> 20)),
        _ => None,
    };
    replay.clone().with_limit(limit).save(&path)?;
    // The message and the calls of the reduced input, which may differ. A hang has none worth the wait.
    let is_hang = replay.fingerprint().kind() == FailureKind::Timeout;
    let again = (!is_hang).then(|| target.execute(input)).transpose()?;
    let failed = again.as_ref().map(|again| Failed::of(target, again)).transpose()?.flatten();
    Ok(Failure {
        backtrace: failed.as_ref().unwrap_or(original).frames(),
        input: shown(input),
        len: input.len(),
        original_len: replay.reduction().original_len(),
        reduction: match replay.reduction().end() {
            ReductionEnd::Minimal => Reduction::Minimal,
            _ => Reduction::Partial,
        },
        debug: target.debug(input),
        stderr: again.as_ref().map(said).unwrap_or_default(),
        replay_file: Some(path),
    })
}

/// For `map_err`, where a failing input could not be stored.
pub(crate) fn unsaved(fingerprint: &Fingerprint, input: &[u8]) -> impl FnOnce(Error) -> Error {
    move |cause| Error::Unsaved {
        title: fingerprint.to_string(),
        input: escaped(input, UNSAVED_BYTES),
        cause: cause.into(),
    }
}

pub(crate) fn shown(input: &[u8]) -> String {
    escaped(input, SHOWN_BYTES)
}

fn escaped(input: &[u8], most: usize) -> String {
    let more = if input.len() > most { "…" } else { "" };
    format!("{}{more}", input[..input.len().min(most)].escape_ascii())
}

/// The end of what a run wrote to standard error; or the start of the report of its fault, if that
/// is not there.
pub(crate) fn said(execution: &Execution) -> String {
    let (symptoms, end) = (execution.symptoms(), tail(execution.stderr_tail()));
    let is_there = |panic: &&Panic| panic.location.iter().any(|at| end.contains(&at.to_string()));
    let panic = symptoms.panic.as_ref().filter(|panic| !is_there(panic)).map(ToString::to_string);
    let Some(report) = symptoms.sanitizer.as_ref().map(|it| &it.text).or(panic.as_ref()) else {
        return end;
    };
    let cut = |line: &'_ str| line.chars().take(REPORT_LINE_CHARS).collect::<String>();
    // Bare addresses say nothing, and the backtrace has their names.
    let is_bare = |line: &str| line.trim_start().starts_with('#') && line.contains("+0x");
    let is_said = |line: &&str| !is_bare(line) && !line.is_empty() && !line.ends_with(" here:");
    let lines = report.lines().take_while(|line| !line.starts_with("SUMMARY: "));
    let is_sanitizers = symptoms.sanitizer.is_some();
    let lines: Vec<_> =
        if is_sanitizers { lines.filter(is_said).collect() } else { report.lines().collect() };
    lines.into_iter().take(REPORT_LINES).map(cut).collect::<Vec<_>>().join("\n").trim().into()
}

pub(crate) fn tail(stderr: &[u8]) -> String {
    let end = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(SHOWN_STDERR_BYTES)..]);
    let lines: Vec<_> = end.lines().filter(|line| !cov_cargo::is_note_of_panic(line)).collect();
    lines.join("\n").trim().into()
}
