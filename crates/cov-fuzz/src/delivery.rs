//! Refusing a subject that never takes its input, of which any number of runs would check nothing.
//!
//! A probe run tells, since what a program does before it takes its input cannot depend on that
//! input. The probe's input then runs as any other does. The user gave no such input, so one on
//! which it fails, in any of these runs, is only named, and passed on for a search to judge.

use cov_exec::{Class, Execution, Panic, Symptoms};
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
const QUOTED_BYTES: usize = 1024;

/// The end of standard error that is searched for a panic.
const TAIL_BYTES: usize = 4 << 20;

/// Each probe's input, and how it ended.
type Runs = Vec<(Vec<u8>, Finished)>;

/// Gives the probe's input, if the subject fails on that.
pub(crate) fn check_is_taken(target: &Target) -> Result<Option<Vec<u8>>> {
    let campaign = target.subject.ready().campaign();
    if target.is_fuzz_target() {
        // It would take an argument for the file of its input.
        let is_plain = campaign.arguments().is_empty() && campaign.encoder().is_none();
        let refusal = "a fuzz target takes its input as it is, with no encoder and no arguments";
        return if is_plain { Ok(None) } else { Err(Error::Settings(refusal.into())) };
    }
    let mut runs = Runs::new();
    let (idle, omission) = match campaign.delivery() {
        Delivery::File { suffix } => (
            probe_file(target, suffix, &mut runs)?,
            "opening the file of its input, which is its last argument. Check the campaign's \
             `arguments` and `delivery`",
        ),
        _ => (
            probe_stdin(target, &mut runs)?,
            "reading standard input. If it needs arguments or a file, \
             set `arguments` or `delivery = \"file\"` in a --campaign",
        ),
    };
    let Some((_, idle)) = idle.map(|at| &runs[at]) else { return failing(target, &runs) };
    let said = &idle.stderr[idle.stderr.len().saturating_sub(QUOTED_BYTES)..];
    let said = String::from_utf8_lossy(said);
    let said: String = said.trim().lines().map(|line| format!("\n  | {line}")).collect();
    let name = target.program.name();
    Err(Error::Settings(format!("`{name}` {} without {omission}{said}", idle.exit)))
}

/// Gives the first input that fails in an ordinary run, or did so in a probe by chance.
fn failing(target: &Target, runs: &Runs) -> Result<Option<Vec<u8>>> {
    for probes in runs.chunk_by(|a, b| a.0 == b.0) {
        let input = &probes[0].0;
        let run = target.subject.run(&target.supervisor(target.timeout), input)?;
        let is_excused = target.expected.excuses(&run);
        let excused = is_excused.then_some(&run);
        if run.class() != Class::Success && !is_excused
            || probes.iter().any(|(_, ran)| has_failed(target, ran, excused))
        {
            return Ok(Some(input.clone()));
        }
    }
    Ok(None)
}

/// Whether a probe showed any failure, beyond those of an `excused` run of the same input.
fn has_failed(target: &Target, ran: &Finished, excused: Option<&Execution>) -> bool {
    let allowed = target.subject.ready().campaign().success_codes();
    // A shell gives a signal as a code.
    let code = |exit| match exit {
        Exit::Signal(signal) => Exit::Code(Exit::SIGNALLED + signal),
        other => other,
    };
    let ends_well = matches!(ran.exit, Exit::Code(code) if allowed.contains(&code))
        || excused.is_some_and(|run| code(run.exit()) == code(ran.exit));
    let known = excused.map_or(&[][..], |run| &run.symptoms().panics);
    let is_new = |panic: &Panic| known.iter().all(|it| it.location != panic.location);
    let symptoms = Symptoms::in_text(&ran.stderr);
    let has_panicked = !allowed.contains(&PANICKED) && symptoms.panics.iter().any(is_new);
    !ends_well || has_panicked || symptoms.sanitizer.is_some()
}

/// Gives the place in `runs` of one that left its input, if the program is idle.
fn probe_stdin(target: &Target, runs: &mut Runs) -> Result<Option<usize>> {
    for at in 0..TRIES {
        let folder = Scratch::new_in(target.subject.scratch_root())?;
        let shell = Job::new("sh").args(["-c", THEN_THE_REST]).arg(target.subject.program());
        let ran = probe(target, shell, &folder).stdin(INPUT).run()?;
        let is_idle = has_exited(&ran).then(|| ran.stdout == INPUT);
        runs.push((INPUT.into(), ran));
        if let Some(is_idle) = is_idle {
            return Ok(is_idle.then_some(at));
        }
    }
    Ok(None)
}

/// The same for a file. It is idle only if every run left that unopened.
fn probe_file(target: &Target, suffix: &str, runs: &mut Runs) -> Result<Option<usize>> {
    let (mut lengths, mut tries) = (FILE_LENGTHS.to_vec(), 1);
    while let Some(length) = lengths.pop() {
        let folder = Scratch::new_in(target.subject.scratch_root())?;
        let name = format!("input{suffix}");
        let path = folder.path().join(&name);
        std::fs::write(&path, INPUT.repeat(length)).map_err(Error::io("write", &path))?;
        let watch = OpenWatch::start(&path)?;
        let ran = probe(target, Job::new(target.subject.program()), &folder).arg(name).run()?;
        let tells_nothing = !has_exited(&ran);
        runs.push((INPUT.repeat(length), ran));
        if watch.was_opened()? || tells_nothing && tries == TRIES {
            return Ok(None);
        } else if tells_nothing {
            tries += 1;
            lengths.push(length);
        }
    }
    Ok(runs.len().checked_sub(1))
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
