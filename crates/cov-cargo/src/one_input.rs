//! What a built target says when it is not a scout.

use std::path::Path;
use std::time::Duration;

use cov_exec::Subject;
use cov_preflight::CoverageCampaign;
use supervisor::{Exit, Finished, Job};

use crate::Error;
use crate::wire;

/// For `init:` and one decoding. A derived `Arbitrary` may well be what hangs.
const DEADLINE: Duration = Duration::from_secs(30);
/// Or be what takes all the memory.
const MEMORY_LIMIT: u64 = 2 << 30;
/// Nobody reads a longer value.
const OUTPUT_LIMIT: usize = 4 << 20;

/// Room for the report of a panic.
const SAID_LINES: usize = 12;

/// The characters of a value that [`brief_input`] keeps: a dozen lines of a terminal.
const BRIEF_CHARS: usize = 1000;

/// Whether a run that ended with this on standard error returned `Corpus::Reject`, or was given
/// bytes that decode to no value. Such a run succeeds, but its input is not to be kept.
pub fn is_rejected(stderr: &[u8]) -> bool {
    // The target may have echoed either before it returned, and may write more at its exit.
    let last = |words: &str| stderr.windows(words.len()).rposition(|it| it == words.as_bytes());
    last(wire::REJECTED) > last(wire::RETURNED)
}

/// Whether a run that ended with this on standard error did so before the target returned.
pub fn has_exited(stderr: &[u8]) -> bool {
    // Other threads, and what else runs at an exit, may write after it.
    let said = |words: &str| stderr.windows(words.len()).any(|it| it == words.as_bytes());
    !said(wire::RETURNED) && !said(wire::REJECTED)
}

/// Whether such a run said that it ends because of a panic. No other call of `exit` says so.
pub fn has_panicked(stderr: &[u8]) -> bool {
    wire::holds(stderr, wire::FAILED.as_bytes())
}

/// Whether a line of such a run is ours, and says no more than the report of the panic does.
pub fn is_note_of_panic(line: &str) -> bool {
    line == wire::FAILED.trim_end() || line.starts_with(wire::UNWOUND)
}

/// Whether such a run said that the target called `exit`, as its panic hook may.
pub fn has_called_exit(stderr: &[u8]) -> bool {
    wire::holds(stderr, wire::EXITED.as_bytes())
}

/// Whether what has left the target in such a run, if anything has, starts as this `message` does.
/// `resume_unwind` can raise a payload that no reported panic had.
pub fn may_have_unwound_with(stderr: &[u8], message: &str) -> bool {
    let text = String::from_utf8_lossy(stderr);
    let payload = text.rsplit_once(wire::UNWOUND).map(|(_, rest)| wire::opening(rest));
    payload.is_none_or(|payload| payload == wire::opening(message))
}

/// Under this campaign a target is not ended at its first panic, so that what follows is seen too.
/// Its run still fails.
pub fn past_panics(campaign: CoverageCampaign) -> CoverageCampaign {
    campaign.with_env(wire::PAST_PANICS, "1")
}

/// The value that a target with an `Arbitrary` argument makes of `input`, as `{:#?}` prints it.
/// There is none if the target takes bytes, and it is an error if it fails in decoding or printing
/// them. Its body is not run.
pub fn debug_input(subject: &Subject, input: &[u8]) -> Result<Option<String>, Error> {
    let finished = ask(subject, input, wire::SHOW_FLAG)?;
    if !finished.exit.success() || has_exited(&finished.stderr) {
        let said = String::from_utf8_lossy(&finished.stderr);
        let said = said.trim().lines().take(SAID_LINES).map(|line| format!("\n  | {line}"));
        let cause = format!("it {}{}", finished.exit, said.collect::<String>());
        return Err(Error::Decoding { program: subject.origin().into(), cause });
    }
    Ok(shown(&finished))
}

/// Like [`debug_input`], but as `{:?}` prints it, and cut after 1,000 characters. It only adorns a
/// failure that is known, so there is none if the target fails here too.
pub fn brief_input(subject: &Subject, input: &[u8]) -> Result<Option<String>, Error> {
    let finished = ask(subject, input, wire::BRIEF_FLAG)?;
    let is_enough = finished.exit.success() || finished.exit == Exit::OutputLimit;
    Ok(shown(&finished).filter(|_| is_enough).map(|value| {
        match value.char_indices().nth(BRIEF_CHARS) {
            Some((end, _)) => format!("{}…", &value[..end]),
            None => value,
        }
    }))
}

fn ask(subject: &Subject, input: &[u8], flag: &str) -> Result<Finished, Error> {
    Ok(in_setting_of(subject, asking(subject.program(), flag).stdin(input)).run()?)
}

fn shown(finished: &Finished) -> Option<String> {
    String::from_utf8_lossy(&finished.stdout).split_once(wire::SHOWN).map(|(_, value)| value.into())
}

/// The names of the macros whose hooks are in effect. They only decide a note, and a program that
/// fails here fails on its inputs too.
pub(crate) fn hooks(program: &Path) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&asking(program, wire::HOOKS_FLAG).run()?.stdout).into())
}

/// The environment and folder in which the subject's cases run.
pub(crate) fn in_setting_of(subject: &Subject, job: Job) -> Job {
    let env = subject.env().into_iter();
    let job = env.fold(job.env("RUST_BACKTRACE", "0"), |job, (name, value)| job.env(name, value));
    job.current_dir(subject.working_dir().unwrap_or(subject.scratch_root()))
}

fn asking(program: &Path, flag: &str) -> Job {
    let job = Job::new(program).arg(flag).env("LLVM_PROFILE_FILE", "/dev/null");
    job.deadline(DEADLINE).memory_limit(MEMORY_LIMIT).output_limit(OUTPUT_LIMIT)
}
