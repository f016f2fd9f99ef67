//! Running an engine's own program, and deciding whose fault it is when that dies or hangs.
//!
//! Every such program runs under the same caps on CPU, memory and output. One that ends badly is
//! tried on a trivial module and then on the same one again. That tells a broken tool, which stops
//! the run, from a defect of the compiler, which is a finding, and from a busy machine, which is
//! neither.

use std::fs;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job};

use crate::error::Error;
use crate::incident::{Incident, Incidents};
use crate::name::EngineName;
use crate::outcome::Crash;
use crate::stored;

/// No compiler needs this much for one module; one that runs away must not take the machine.
const MEMORY_LIMIT: u64 = 4 << 30;
/// A thousand times what a compiler prints for a generated case.
const OUTPUT_LIMIT: usize = 16 << 20;
/// A program that sleeps uses no CPU, so it needs a deadline too.
const WALL_PER_CPU: u32 = 3;
/// One that works on a crowded machine is not asleep, as long as it gets this share of a core.
const CROWDED_WALL_PER_CPU: u32 = 50;
/// Longer than any compiler's message, and short enough for a line of a report.
const MESSAGE_CHARS: usize = 300;

/// The module that any engine can run. It has no operator and no trap: a defect in one of those is
/// a finding, not a broken tool.
pub(crate) const TRIVIAL: &str = "\
module M;
fn run() -> u64 {
    return 7;
}
test holds {
    assert_eq(run(), 7);
}
test fails {
    assert_eq(run(), 8);
}
";

/// How any Rust program exits when it panics.
pub(crate) const PANIC: i32 = 101;
/// The highest signal that is not a real-time one.
const LAST_SIGNAL: i32 = 31;

/// How a sanitizer, or a panic of another thread, shows in a program that goes on to its end.
const ALARMS: &[&str] = &[
    "Sanitizer:",
    ": runtime error: ",
    "panicked at ",
    "panicked (crashed)",
    " panic: ",
    "internal compiler error",
    "uncaught target signal",
    // Valgrind's, after the number of the process.
    "== Invalid ",
    "== Conditional jump or move",
    "== Use of uninitialised value",
    " are definitely lost in ",
];
/// Likewise, at the start of a line.
const ALARM_STARTS: &[&str] =
    &["panic: ", "fatal runtime error", "Traceback (most recent call last)", "Segmentation fault"];

/// What a machine can deny a program, and how zig and the C library say so.
const SHORTAGES: &[(&str, &[&str])] = &[
    (
        "no space is left in TMPDIR or the tool folder",
        &["NoSpaceLeft", ": DiskQuota", "No space left on device", "Disk quota exceeded"],
    ),
    ("too many files are open", &["FdQuotaExceeded", "Too many open files"]),
    ("the disk cannot be used", &[": InputOutput\n", ": ReadOnlyFileSystem", "Input/output error"]),
];

/// Runs `job` under the limits for work on one module. A crowded machine does not make it a hang.
pub(crate) fn run(job: Job, cpu: Duration, incidents: &Incidents) -> Result<Finished, Error> {
    let job = job.cpu_limit(cpu).memory_limit(MEMORY_LIMIT).output_limit(OUTPUT_LIMIT);
    // A backtrace costs a tenth of a second, and is never read.
    let job = job.env("RUST_BACKTRACE", "0").deadline(cpu.saturating_mul(WALL_PER_CPU));
    let mut ended = job.run()?;
    let was_crowded = ended.cpu_time * CROWDED_WALL_PER_CPU > ended.wall_time;
    if ended.exit == Exit::TimedOut && was_crowded && !has_alarm(&ended) {
        // It had not used up its CPU time. That may be the machine's doing, or a deadlock.
        let again = job.deadline(cpu.saturating_mul(CROWDED_WALL_PER_CPU)).run()?;
        if !hung(&again) {
            let what = "a program hangs after some work, but not when run again";
            incidents.add(after_hang(what.to_owned(), &ended, &again));
        }
        ended = again;
    }
    match shortage(&ended) {
        Some(cause) => Err(Error::Machine { cause }),
        None => Ok(ended),
    }
}

/// What it means that a program hung once and then ended. A machine that stalls looks the same, but
/// does not change what the program prints.
fn after_hang(what: String, first: &Finished, second: &Finished) -> Incident {
    match second.stdout.starts_with(&first.stdout) {
        true => Incident::Warning(what),
        false => Incident::Crash(format!("{what}, and then prints something else")),
    }
}

/// What the machine denied a program that failed. zig reports that as an error in the file at hand,
/// which would pass for a refusal.
fn shortage(ended: &Finished) -> Option<&'static str> {
    let stderr = (!ended.exit.success()).then(|| String::from_utf8_lossy(&ended.stderr))?;
    let is_named = |sign: &&str| stderr.contains(sign);
    SHORTAGES.iter().find(|(_, signs)| signs.iter().any(is_named)).map(|(cause, _)| *cause)
}

/// What a program does with a module, once a broken program is ruled out.
pub(crate) enum Attempt {
    /// It ended by itself, in one of the ways that it documents.
    Ended(Finished),
    /// It died or panicked, even once, or hung twice; and it works on a trivial module.
    Failed(Finished),
    /// It was killed from outside.
    Killed(String),
}

/// Calls `run` on `source`. `fault` says what is wrong with an end, if anything is.
pub(crate) fn attempt(
    engine: &EngineName,
    incidents: &Incidents,
    source: &str,
    run: impl Fn(&str) -> Result<Finished, Error>,
    fault: impl Fn(&Finished) -> Option<String>,
) -> Result<Attempt, Error> {
    let first = run(source)?;
    let Some(cause) = fault(&first) else { return Ok(Attempt::Ended(first)) };
    if let Some(cause) = fault(&run(TRIVIAL)?) {
        return Err(Error::Broken { engine: engine.clone(), cause });
    }
    let second = run(source)?;
    let is_cut_off = hung(&first) || killed(&first);
    // A thread that panics can leave the others waiting for it.
    let is_own = !is_cut_off || has_alarm(&first);
    let after = if is_cut_off && is_own { " after a panic or a sanitizer's report" } else { "" };
    let once = format!("{cause}{after}, but not when run again");
    Ok(match fault(&second) {
        None if is_own => {
            // The outcome has it too, but that of a reduction's candidate is not kept.
            incidents.add(Incident::Crash(once));
            Attempt::Failed(first)
        }
        None if hung(&first) => {
            incidents.add(after_hang(once, &first, &second));
            Attempt::Ended(second)
        }
        None => Attempt::Killed(once),
        Some(_) if is_own => Attempt::Failed(first),
        Some(cause) if killed(&second) => Attempt::Killed(cause),
        Some(_) => Attempt::Failed(second),
    })
}

/// The signal that ended a program, or that a shell script around it passed on.
pub(crate) fn signal(exit: Exit) -> Option<i32> {
    match exit {
        Exit::Signal(number) => Some(number),
        Exit::Code(code) => {
            Some(code - Exit::SIGNALLED).filter(|it| (1..=LAST_SIGNAL).contains(it))
        }
        _ => None,
    }
}

/// Whether a program died of its own signal, or panicked.
pub(crate) fn crashed(exit: Exit) -> bool {
    signal(exit).is_some_and(Crash::is_own_signal) || exit == Exit::Code(PANIC)
}

/// Whether it reported a panic or a sanitizer's error, however it ended.
pub(crate) fn has_alarm(finished: &Finished) -> bool {
    let stderr = String::from_utf8_lossy(&finished.stderr);
    // t27c's refusals quote the module.
    stderr
        .lines()
        .filter(|line| finished.exit.success() || !line.starts_with("Error: "))
        .any(is_alarm)
}

/// Makes a crash of an alarm from a `compiler` that succeeded. One that fails has an outcome.
pub(crate) fn note_alarm(compiler: &str, built: &Finished, incidents: &Incidents) {
    if built.exit.success() && has_alarm(built) {
        let what = format!("{compiler} reports a panic or a sanitizer's error, and goes on");
        incidents.add(Incident::Crash(what));
    }
}

/// Whether a line is from the report of a panic or of a sanitizer.
pub(crate) fn is_alarm(line: &str) -> bool {
    ALARMS.iter().any(|alarm| line.contains(alarm))
        || ALARM_STARTS.iter().any(|alarm| line.starts_with(alarm))
}

fn killed(finished: &Finished) -> bool {
    signal(finished.exit).is_some_and(|number| !Crash::is_own_signal(number))
}

pub(crate) fn hung(finished: &Finished) -> bool {
    matches!(finished.exit, Exit::TimedOut | Exit::CpuLimit)
}

/// How `program` ended, with its first words on standard error.
pub(crate) fn describe(program: &str, finished: &Finished) -> String {
    if hung(finished) {
        return format!("{program} {}", stored::HANGS);
    }
    let exit = stored::exit(finished.exit);
    match first_message(&String::from_utf8_lossy(&finished.stderr)) {
        Some(message) => format!("{program} {exit}: {message}"),
        None => format!("{program} {exit}"),
    }
}

/// The line of a program's standard error that best says what is wrong.
pub(crate) fn first_message(stderr: &str) -> Option<String> {
    let lines = || stderr.lines().map(str::trim).filter(|line| !line.is_empty());
    // A Rust panic gives its place on one line and its message on the next.
    let panic = lines().skip_while(|line| !line.contains("panicked at")).nth(1);
    // t27c's type checker lists its errors and warnings under a heading.
    let mut listed = lines().filter_map(|line| line.strip_prefix("- "));
    let line = (panic.or_else(|| listed.find(|item| !item.starts_with("warning"))))
        .or_else(|| lines().find_map(|line| line.strip_prefix("Error: ")))
        .or_else(|| lines().find(|line| !line.starts_with("warning")))
        .or_else(|| lines().next())?;
    // Its parser repeats its place once for each block around the error.
    Some(one_line(line.rfind("near line ").map_or(line, |last| &line[last..])))
}

/// A tool's text, made fit to be shown on one line of a terminal.
pub(crate) fn one_line(text: &str) -> String {
    let visible = |c: char| if safe_text::is_unsafe(c) || c == '\t' { ' ' } else { c };
    text.trim().chars().take(MESSAGE_CHARS).map(visible).collect()
}

pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    fs::write(path, text).map_err(Error::file("write", path))
}

#[cfg(unix)]
pub(crate) use std::os::unix::fs::symlink;

#[cfg(not(unix))]
pub(crate) fn symlink(_: impl AsRef<Path>, _: impl AsRef<Path>) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// Standard error, with one name for the case's file wherever that was.
pub(crate) fn stderr(finished: &Finished, file: &Path) -> String {
    String::from_utf8_lossy(&finished.stderr).replace(&*file.to_string_lossy(), "case.t27")
}

#[cfg(test)]
mod tests {
    use super::first_message;

    #[test]
    fn the_first_message_is_the_error_without_its_wrapping() {
        for (stderr, message) in [
            ("note: a\nError: no such file\n", "no such file"),
            ("Error: refused: 1 error(s)\n  - warning: a\n  - type mismatch\n", "type mismatch"),
            (
                "Error: parse error in fn 'f' near line 2: parse error near line 4: bad cast\n",
                "near line 4: bad cast",
            ),
            ("\nthread 'main' (71) panicked at a.rs:1:2:\nattempt to add\n", "attempt to add"),
            ("warning(zcu): a stale cache\nerror: AccessDenied\n", "error: AccessDenied"),
            ("\x1b[31mred\n", " [31mred"),
        ] {
            assert_eq!(first_message(stderr).as_deref(), Some(message));
        }
    }
}
