//! One file under plain `zig test`: zig's own library, test runner and stack traces.

use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job};

use super::{Run, Stop, Zig, diagnostics, index_of, stem};
use crate::error::Error;
use crate::limits::Limits;
use crate::outcome::{Crash, Outcome};
use crate::process;

/// zig's runner reads its own debug info to print a stack trace, within the test's CPU time.
const TRACE_CPU: Duration = Duration::from_secs(2);

/// How zig's handler announces each signal that it catches.
const SIGNALS: &[(&str, i32)] = &[
    ("Illegal instruction at address", 4),
    ("Bus error at address", 7),
    ("Arithmetic exception at address", 8),
    ("Segmentation fault at address", 11),
    ("General protection exception", 11),
];

impl Zig {
    /// Runs the tests of one Zig file, working in the empty `folder`.
    pub(crate) fn run_plain(
        &self,
        text: &str,
        folder: &Path,
        limits: Limits,
    ) -> Result<Run, Error> {
        let file = stem(0) + ".zig";
        process::write(&folder.join(&file), text)?;
        let names: Vec<&str> = text.lines().filter_map(test_name).collect();
        let build = |filter: Option<&str>| {
            let job = self.build(folder, &file, Some("plain"));
            let job = job.arg("--global-cache-dir").arg(self.cache.join("plain"));
            let filter = filter.map(|name| ["--test-filter".to_owned(), format!(".test.{name}")]);
            let job = job.args(filter.into_iter().flatten());
            self.compile(job, 1).map(|built| refusal(&built))
        };
        if let Some(outcome) = build(None)? {
            return Ok(Err(outcome));
        }
        let mut stops = Vec::new();
        for &name in &names {
            // zig's runner stops at the first panic and keeps globals, so each test is built apart.
            let label = unique_label(name, &names);
            if names.len() > 1 {
                process::write(&folder.join(&file), &renamed(text, name, &label))?;
                if let Some(outcome) = build(Some(&label))? {
                    return Ok(Err(outcome));
                }
            }
            let job = Job::new(folder.join("plain")).current_dir(folder).env("NO_COLOR", "1");
            let ran = process::run(job, super::timeout(limits) + TRACE_CPU, &self.incidents)?;
            match stop(&label, &String::from_utf8_lossy(&ran.stderr), ran.exit) {
                Some(stop) => stops.push((name.to_owned(), stop)),
                None => {
                    let cause = process::describe("plain zig test", &ran);
                    return Ok(Err(Outcome::Failed(format!("no result for test {name}: {cause}"))));
                }
            }
        }
        Ok(Ok(stops))
    }
}

fn test_name(line: &str) -> Option<&str> {
    Some(line.strip_prefix("test \"")?.split_once("\" {")?.0)
}

/// A name for this test that no other starts with. zig's filter takes any test that contains it,
/// and has no way to mark the end of a name.
fn unique_label(name: &str, names: &[&str]) -> String {
    let mut label = name.to_owned();
    while names.iter().any(|other| *other != name && other.starts_with(&label)) {
        label.push('!');
    }
    label
}

/// `text` with one test called `label`. No line moves.
fn renamed(text: &str, name: &str, label: &str) -> String {
    let rename = |line: &str| match test_name(line) == Some(name) {
        true => line.replacen(&format!("\"{name}\""), &format!("\"{label}\""), 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(rename).collect()
}

fn refusal(built: &Finished) -> Option<Outcome> {
    (!built.exit.success()).then(|| diagnostics::failure(built).outcome())
}

/// Reads what follows `1/1 FILE.test.NAME...` in the runner's report.
pub(super) fn stop(name: &str, report: &str, exit: Exit) -> Option<Stop> {
    let (_, report) = report.split_once(&format!(".test.{name}..."))?;
    let frames = |trace: &str| trace.lines().filter_map(frame).collect();
    if report.starts_with("OK\n") {
        // The runner looks for leaks and for logged errors after it has said that.
        let (name, printed, frames) = ("LeakedOrLogged".to_owned(), String::new(), Vec::new());
        Some(if exit == Exit::Code(1) {
            Stop::Error { name, printed, frames }
        } else {
            Stop::Returned
        })
    } else if report.starts_with("SKIP\n") {
        Some(Stop::Skipped)
    } else if let Some((printed, rest)) =
        report.split_once("FAIL (").filter(|(before, _)| !before.contains(" panic: "))
    {
        let (name, trace) = rest.split_once(')')?;
        Some(Stop::Error { name: name.into(), printed: printed.into(), frames: frames(trace) })
    } else if let Some((before, rest)) = report.split_once(" panic: ") {
        let (message, trace) = rest.split_once('\n')?;
        let printed = before.rsplit_once("thread ")?.0.to_owned();
        Some(Stop::Panic { message: message.to_owned(), printed, frames: frames(trace) })
    } else if let Some(&(_, number)) = SIGNALS.iter().find(|(text, _)| report.contains(text)) {
        Some(Stop::Signal { number, frames: frames(report) })
    } else {
        match exit {
            Exit::CpuLimit => Some(Stop::Hung),
            Exit::Signal(number) if Crash::is_own_signal(number) => {
                Some(Stop::Signal { number, frames: Vec::new() })
            }
            _ => None,
        }
    }
}

/// The line of `PATH:LINE:COLUMN: 0xADDRESS in NAME`, if the path is that of the case.
fn frame(text: &str) -> Option<usize> {
    let mut parts = text.split_once(": 0x")?.0.rsplitn(3, ':').skip(1);
    let line = parts.next()?.parse().ok()?;
    index_of(parts.next()?).map(|_| line)
}
