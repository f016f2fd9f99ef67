//! Refusing a subject that never takes its input, of which any number of runs would check nothing.
//!
//! A probe run tells, since what a program does before it takes its input cannot depend on that
//! input. The probe's input then runs as any other does. The user gave no such input, so one on
//! which it fails is only named, and passed on for a search to judge.

use cov_exec::Class;
use cov_preflight::Delivery;
use supervisor::{Exit, Finished, Job, OpenWatch, Scratch};

use crate::error::{Error, Result};
use crate::target::{PANICKED, Target};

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

/// What the probes showed.
enum Probed {
    /// The run that left its input.
    Idle(Finished),
    /// It took this input, and ended so.
    Taken(Vec<u8>, Exit),
    /// Nothing can be told.
    Unknown,
}

/// Gives the probe's input, if the subject fails on that.
pub(crate) fn check_is_taken(target: &Target) -> Result<Option<Vec<u8>>> {
    let campaign = target.subject.ready().campaign();
    if target.is_fuzz_target() {
        // It would take an argument for the file of its input.
        let is_plain = campaign.arguments().is_empty() && campaign.encoder().is_none();
        let refusal = "a fuzz target takes its input as it is, with no encoder and no arguments";
        return if is_plain { Ok(None) } else { Err(Error::Settings(refusal.into())) };
    }
    let (probed, omission) = match campaign.delivery() {
        Delivery::File { suffix } => (
            probe_file(target, suffix)?,
            "opening the file of its input, which is its last argument. Check the campaign's \
             `arguments` and `delivery`",
        ),
        _ => (
            probe_stdin(target)?,
            "reading standard input. If it needs arguments or a file, \
             set `arguments` or `delivery = \"file\"` in a --campaign",
        ),
    };
    let idle = match probed {
        Probed::Idle(idle) => idle,
        Probed::Taken(input, exit) => return failing(target, input, Some(exit)),
        Probed::Unknown => return failing(target, INPUT.into(), None),
    };
    let said = String::from_utf8_lossy(&idle.stderr);
    let said: String = said.trim().lines().map(|line| format!("\n  | {line}")).collect();
    let name = target.program.name();
    Err(Error::Settings(format!("`{name}` {} without {omission}{said}", idle.exit)))
}

/// Gives the input back if it fails in an ordinary run, or did so as a `probed` one by chance.
fn failing(target: &Target, input: Vec<u8>, probed: Option<Exit>) -> Result<Option<Vec<u8>>> {
    let allowed = target.subject.ready().campaign().success_codes();
    let has_died = match probed {
        Some(Exit::Code(code)) if allowed.contains(&code) => false,
        exit => matches!(exit, Some(Exit::Code(PANICKED | Exit::SIGNALLED..) | Exit::Signal(_))),
    };
    let run = target.subject.run(&target.supervisor(target.timeout), &input)?;
    let fails = (has_died || run.class() != Class::Success) && !target.expected.excuses(&run);
    Ok(fails.then_some(input))
}

fn probe_stdin(target: &Target) -> Result<Probed> {
    for _ in 0..TRIES {
        let folder = Scratch::new_in(target.subject.scratch_root())?;
        let shell = Job::new("sh").args(["-c", THEN_THE_REST]).arg(target.subject.program());
        let ran = probe(target, shell, &folder).stdin(INPUT).run()?;
        if has_exited(&ran) {
            let is_idle = ran.stdout == INPUT;
            return Ok(if is_idle {
                Probed::Idle(ran)
            } else {
                Probed::Taken(INPUT.into(), ran.exit)
            });
        }
    }
    Ok(Probed::Unknown)
}

/// It is idle only if every run left its file unopened.
fn probe_file(target: &Target, suffix: &str) -> Result<Probed> {
    let mut probed = Probed::Unknown;
    let (mut lengths, mut tries) = (FILE_LENGTHS.to_vec(), 1);
    while let Some(length) = lengths.pop() {
        let folder = Scratch::new_in(target.subject.scratch_root())?;
        let name = format!("input{suffix}");
        let path = folder.path().join(&name);
        std::fs::write(&path, INPUT.repeat(length)).map_err(Error::io("write", &path))?;
        let watch = OpenWatch::start(&path)?;
        let ran = probe(target, Job::new(target.subject.program()), &folder).arg(name).run()?;
        if watch.was_opened()? {
            return Ok(Probed::Taken(INPUT.repeat(length), ran.exit));
        } else if has_exited(&ran) {
            probed = Probed::Idle(ran);
        } else if tries == TRIES {
            return Ok(Probed::Unknown);
        } else {
            tries += 1;
            lengths.push(length);
        }
    }
    Ok(probed)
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
    target.subject.env().iter().fold(job, |job, (name, value)| job.env(name, value))
}
