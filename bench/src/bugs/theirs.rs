//! A target under cargo-fuzz, started again after each crash until its bugs are found or its time
//! is up.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use supervisor::{Exit, Finished, Heard, Job};
use toolbox::Rustc;

use super::{Found, Trial, judge};
use crate::published;

/// Its report of a crash is the last that it prints.
const TAIL_BYTES: usize = 64 << 10;
/// libFuzzer passes over a longer token.
const LONGEST_TOKEN: usize = 64;
/// Of the crashes that it describes in the same words, the first few are judged, and then one in as
/// many. It meets a shallow one hundreds of times a second.
const JUDGED: u32 = 8;
/// Even on a busy machine, a live process gets a tick in this time.
const STUCK: Duration = Duration::from_secs(1);

pub(super) fn run(trial: &Trial) -> Result<Found> {
    let Trial { subject, judge, folder, seed, cpu, .. } = trial;
    let program = build(trial)?;
    fs::create_dir(folder.join("corpus"))?;
    let tokens = judge.literals().into_iter().filter(|token| token.len() <= LONGEST_TOKEN);
    let escaped = |token: Vec<u8>| token.iter().map(|byte| format!("\\x{byte:02x}")).collect();
    let lines = tokens.map(escaped).map(|token: String| format!("\"{token}\"\n"));
    fs::write(
        folder.join("dict"),
        format!("# The literals of the source\n{}", lines.collect::<String>()),
    )?;

    let (mut found, mut spent, mut crashes) = (Found::new(), Duration::ZERO, 0_u32);
    let mut times_said: HashMap<String, u32> = HashMap::new();
    while spent < *cpu && found.len() < subject.bugs.len() {
        let job = Job::new(&program)
            .arg(format!("-seed={}", seed.wrapping_add(crashes << 16).max(1)))
            .arg(format!("-max_len={}", subject.max_len()))
            .arg(format!("-timeout={}", judge::TIMEOUT.as_secs()))
            .args(["-dict=dict", "-detect_leaks=0", "corpus"])
            .current_dir(folder)
            .env("RUST_BACKTRACE", "0")
            .env("ASAN_OPTIONS", "detect_odr_violation=0:detect_leaks=0:symbolize=0")
            .cpu_limit(*cpu - spent)
            .keep_tail(TAIL_BYTES)
            .no_core_dump();
        let finished = run_until_stuck(&job)?;
        if finished.exit == Exit::CpuLimit {
            break;
        }
        // A deadlock is charged the wait, or a run of them would never end.
        let waited = if finished.exit == Exit::Stopped { STUCK } else { Duration::ZERO };
        (spent, crashes) = (spent + finished.cpu_time + waited, crashes + 1);
        let said = String::from_utf8_lossy(&finished.stderr);
        let Some((_, file)) = said.lines().find_map(|it| it.split_once("Test unit written to "))
        else {
            // Without a sanitizer, it dies of an overflow or of a corrupt heap before it can save.
            ensure!(
                matches!(finished.exit, Exit::Signal(_) | Exit::Stopped),
                "libFuzzer {}:\n{said}",
                finished.exit
            );
            continue;
        };
        let place = ["panicked at ", "SUMMARY: "].iter().find_map(|it| said.split_once(it));
        let words =
            place.and_then(|(_, rest)| rest.lines().next()).context("libFuzzer gave no cause")?;
        let times = times_said.entry(words.into()).or_default();
        *times += 1;
        if (*times <= JUDGED || times.is_multiple_of(JUDGED))
            && let Some(bug) = judge.bug_of(&fs::read(folder.join(file))?)?
        {
            found.entry(bug).or_insert(spent.as_secs_f64());
        }
    }
    Ok(found)
}

/// Over a corrupt heap its handler of crashes can deadlock, and its own timeout with it.
fn run_until_stuck(job: &Job) -> Result<Finished> {
    let (mut running, mut used) = (job.start()?, None);
    loop {
        match running.next_line(STUCK)? {
            Heard::Ended(finished) => return Ok(finished),
            Heard::Line(_) => {}
            Heard::Nothing => {
                let now = Some(running.cpu_time()?);
                if std::mem::replace(&mut used, now) == now {
                    return Ok(running.stop()?);
                }
            }
        }
    }
}

fn build(Trial { subject, is_sanitized, .. }: &Trial) -> Result<PathBuf> {
    let sanitizer = if *is_sanitized { "address" } else { "none" };
    let builds = super::builds()?.join(sanitizer);
    let build = Job::new(published::cargo_fuzz()?)
        .args(["fuzz", "build", "--fuzz-dir=.", "--sanitizer", sanitizer, &subject.name])
        .current_dir(super::project())
        // Its flag for a sanitizer is nightly's, and both tools are to have one compiler.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", &builds);
    xtask::child::succeed(&build)
        .context("cannot build with cargo-fuzz, which needs a C++ compiler")?;
    let rustc = Rustc::ask(&Job::new("rustc"))?;
    Ok(builds.join(rustc.host()).join("release").join(&subject.name))
}
