//! What a built target says when it is not a scout.

use std::path::Path;
use std::time::Duration;

use cov_exec::Subject;
use cov_preflight::CoverageCampaign;
use supervisor::{Exit, Job};

use crate::Error;
use crate::wire;

/// For `init:` and one decoding. A derived `Arbitrary` may well be what hangs.
const DEADLINE: Duration = Duration::from_secs(30);
/// Or be what takes all the memory.
const MEMORY_LIMIT: u64 = 2 << 30;
/// Nobody reads a longer value.
const OUTPUT_LIMIT: usize = 4 << 20;

/// The characters of a value that [`brief_input`] keeps: a dozen lines of a terminal.
const BRIEF_CHARS: usize = 1000;

/// Whether a run that ended with this on standard error returned `Corpus::Reject`, or was given
/// bytes that decode to no value. Such a run succeeds, but its input is not to be kept.
pub fn is_rejected(stderr: &[u8]) -> bool {
    stderr.ends_with(wire::REJECTED.as_bytes())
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

/// Under this campaign a target is not ended at its first panic, so that what follows is seen too.
/// Its run still fails.
pub fn past_panics(campaign: CoverageCampaign) -> CoverageCampaign {
    campaign.with_env(wire::PAST_PANICS, "1")
}

/// The value that a target with an `Arbitrary` argument makes of `input`, as `{:#?}` prints it.
/// There is none if the target takes bytes, or fails in decoding them. Its body is not run.
pub fn debug_input(subject: &Subject, input: &[u8]) -> Result<Option<String>, Error> {
    shown(subject, input, wire::SHOW_FLAG)
}

/// Like [`debug_input`], but as `{:?}` prints it, and cut after 1,000 characters.
pub fn brief_input(subject: &Subject, input: &[u8]) -> Result<Option<String>, Error> {
    Ok(shown(subject, input, wire::BRIEF_FLAG)?.map(|value| {
        match value.char_indices().nth(BRIEF_CHARS) {
            Some((end, _)) => format!("{}…", &value[..end]),
            None => value,
        }
    }))
}

fn shown(subject: &Subject, input: &[u8], flag: &str) -> Result<Option<String>, Error> {
    let finished = in_setting_of(subject, asking(subject.program(), flag).stdin(input)).run()?;
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let is_enough = finished.exit == Exit::OutputLimit && flag == wire::BRIEF_FLAG;
    let shown = stdout.split_once(wire::SHOWN).filter(|_| finished.exit.success() || is_enough);
    Ok(shown.map(|(_, value)| value.into()))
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
