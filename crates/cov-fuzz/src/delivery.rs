//! Refusing a subject that never takes its input, of which any number of runs would check nothing.
//!
//! A probe run tells, since what a program does before it takes its input cannot depend on that
//! input. Only that is asked of a probe: the user gave no such input, so its end is no finding.

use cov_preflight::Delivery;
use supervisor::{Exit, Finished, Job, OpenWatch, Scratch};

use crate::error::{Error, Result};
use crate::target::Target;

/// `cat` gets what the program has left unread.
const THEN_THE_REST: &str = r#""$0" "$@" >/dev/null; code=$?; cat; exit $code"#;

/// A program that reads at all takes the whole of it.
const INPUT: &[u8] = b"\n";

/// A program may pass over a file by its length alone, so it gets a short one and a long one.
const FILE_LENGTHS: [usize; 2] = [1, 4096];

/// A first start can be slow, as with a cold cache.
const TRIES: usize = 3;

/// Room for a message about usage.
const TAIL_BYTES: usize = 1024;

pub(crate) fn check_is_taken(target: &Target) -> Result<()> {
    let campaign = target.subject.ready().campaign();
    if target.is_fuzz_target() {
        // It would take an argument for the file of its input.
        let is_plain = campaign.arguments().is_empty() && campaign.encoder().is_none();
        let refusal = "a fuzz target takes its input as it is, with no encoder and no arguments";
        return if is_plain { Ok(()) } else { Err(Error::Settings(refusal.into())) };
    }
    let (idle, omission) = match campaign.delivery() {
        Delivery::File { suffix } => (
            leaves_file(target, suffix)?,
            "opening the file of its input, which is its last argument. Check the campaign's \
             `arguments` and `delivery`",
        ),
        _ => (
            leaves_stdin(target)?,
            "reading standard input. If it needs arguments or a file, \
             set `arguments` or `delivery = \"file\"` in a --campaign",
        ),
    };
    let Some(idle) = idle else { return Ok(()) };
    let said = String::from_utf8_lossy(&idle.stderr);
    let said: String = said.trim().lines().map(|line| format!("\n  | {line}")).collect();
    let name = target.program.name();
    Err(Error::Settings(format!("`{name}` {} without {omission}{said}", idle.exit)))
}

/// The run that left its standard input unread, if it did.
fn leaves_stdin(target: &Target) -> Result<Option<Finished>> {
    for _ in 0..TRIES {
        let folder = Scratch::new_in(target.subject.scratch_root())?;
        let shell = Job::new("sh").args(["-c", THEN_THE_REST]).arg(target.subject.program());
        let ran = probe(target, shell, &folder).stdin(INPUT).run()?;
        if has_exited(&ran) {
            return Ok((ran.stdout == INPUT).then_some(ran));
        }
    }
    Ok(None)
}

/// A run that left its file unopened, if every one did.
fn leaves_file(target: &Target, suffix: &str) -> Result<Option<Finished>> {
    let mut idle = None;
    let (mut lengths, mut tries) = (FILE_LENGTHS.to_vec(), 1);
    while let Some(length) = lengths.pop() {
        let folder = Scratch::new_in(target.subject.scratch_root())?;
        let name = format!("input{suffix}");
        let path = folder.path().join(&name);
        std::fs::write(&path, INPUT.repeat(length)).map_err(Error::io("write", &path))?;
        let watch = OpenWatch::start(&path)?;
        let ran = probe(target, Job::new(target.subject.program()), &folder).arg(name).run()?;
        if watch.was_opened()? || (!has_exited(&ran) && tries == TRIES) {
            return Ok(None);
        } else if has_exited(&ran) {
            idle = Some(ran);
        } else {
            tries += 1;
            lengths.push(length);
        }
    }
    Ok(idle)
}

/// A probe that dies or meets a limit before it takes its input tells nothing. If it does so each
/// time, every input will end the same way, and be a finding.
fn has_exited(ran: &Finished) -> bool {
    matches!(ran.exit, Exit::Code(_))
}

fn probe(target: &Target, program: Job, folder: &Scratch) -> Job {
    let campaign = target.subject.ready().campaign();
    let job = program
        .args(campaign.arguments())
        .current_dir(folder.path())
        .env("RUST_BACKTRACE", "0")
        .env("LLVM_PROFILE_FILE", "/dev/null")
        .keep_tail(TAIL_BYTES)
        .deadline(target.timeout)
        .memory_limit(target.memory_limit);
    campaign.env().iter().fold(job, |job, (name, value)| job.env(name, value))
}
