//! Refusing a binary that never reads its input, of which any number of runs would check nothing.

use cov_preflight::Delivery;
use supervisor::{Exit, Job, Scratch};

use crate::error::{Error, Result};
use crate::target::Target;

/// `cat` gets what the program has left unread.
const THEN_THE_REST: &str = r#""$0" "$@" >/dev/null; code=$?; cat; exit $code"#;

/// A program that reads at all takes the whole of it.
const INPUT: &[u8] = b"\n";

/// Room for a message about usage.
const TAIL_BYTES: usize = 1024;

/// What a program does before it reads cannot depend on the input, so one run tells. If that run
/// meets a limit it tells nothing, and the search will meet the limit too.
pub(crate) fn check_is_read(target: &Target) -> Result<()> {
    let campaign = target.subject.ready().campaign();
    if *campaign.delivery() != Delivery::Stdin {
        return Ok(());
    }
    let folder = Scratch::new_in(target.subject.scratch_root())?;
    let job = Job::new("sh")
        .args(["-c", THEN_THE_REST])
        .arg(target.subject.program())
        .args(campaign.arguments())
        .current_dir(folder.path())
        .env("RUST_BACKTRACE", "0")
        .env("LLVM_PROFILE_FILE", "/dev/null")
        .stdin(INPUT)
        .keep_tail(TAIL_BYTES)
        .deadline(target.timeout)
        .memory_limit(target.memory_limit);
    let ran = campaign.env().iter().fold(job, |job, (name, value)| job.env(name, value)).run()?;
    if !matches!(ran.exit, Exit::Code(_)) || ran.stdout != INPUT {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&ran.stderr);
    let said: String = said.trim().lines().map(|line| format!("\n  | {line}")).collect();
    Err(Error::Settings(format!(
        "`{}` {} without reading standard input. If it needs arguments or a file, \
         set `arguments` or `delivery = \"file\"` in a --campaign{said}",
        target.program.name(),
        ran.exit
    )))
}
