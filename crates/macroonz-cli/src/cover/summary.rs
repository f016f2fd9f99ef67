//! A run, as a person reads it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use cli_output::{Exit, Level, ProgressLine, annotate, counted, inline, line};
use cov_fuzz::{
    Account, Audit, Conclusion, Counts, Ending, ExpectedPanic, Failure, Finding, Progress,
    Reduction, Report, Warning,
};
use cov_replay::FailureKind;
use indicatif::HumanCount;

/// Rows of a list that can be of any length. The report has the rest.
const ROWS: usize = 10;

/// Lines of a value or of standard error under a finding.
const QUOTED_LINES: usize = 12;

/// Frames of a backtrace under a finding. The report has more.
const SHOWN_FRAMES: usize = 8;

pub(super) fn progress(bar: &ProgressLine, progress: Progress<'_>) {
    let tell = |news: &str, finding: &Finding| {
        let (title, file) = (&finding.title, finding.artifact.display());
        bar.suspend(|| cli_output::note(inline(format!("{news}: {title} ({file})"))));
    };
    match progress {
        Progress::Loading { done, total } => {
            bar.say(format!("running the stored inputs: {done} of {total}"));
        }
        Progress::Searching(counts) => bar.say(format!(
            "{} executions ({}/s): {}",
            HumanCount(counts.executions),
            HumanCount((counts.executions as f64 / bar.elapsed().as_secs_f64()) as u64),
            finds(counts)
        )),
        Progress::Reducing(title) => bar.say(format!("reducing: {title}")),
        // At once, since the run may go on for hours or be killed.
        Progress::Found(finding) => tell("found", finding),
        Progress::Reduced(finding) => tell("reduced", finding),
        Progress::Auditing => bar.say("auditing the corpus with llvm-cov"),
        Progress::Building(name) => bar.say(format!("building {name} with coverage")),
        _ => {}
    }
}

pub(super) fn finds(counts: &Counts) -> String {
    let finds = [(counts.points, "point"), (counts.kept, "input"), (counts.failures, "failure")];
    finds.map(|(count, noun)| counted(count, noun)).join(", ")
}

/// Each once, though every target of a project may have the same.
pub(super) fn notes<'a>(notes: impl IntoIterator<Item = &'a String>) {
    let mut said = BTreeSet::new();
    let new = notes.into_iter().filter(|note| said.insert(*note));
    new.for_each(|note| cli_output::note(format!("note: {note}")));
}

/// Why these targets cannot be run. A library that does not compile fails them all alike.
pub(super) fn errors<'a>(errors: impl Iterator<Item = (&'a str, String)>) {
    let mut causes: Vec<(String, Vec<&str>)> = Vec::new();
    for (name, error) in errors {
        match causes.iter_mut().find(|(known, _)| *known == error) {
            Some((_, names)) => names.push(name),
            None => causes.push((error, vec![name])),
        }
    }
    causes
        .iter()
        .for_each(|(cause, names)| cli_output::error(format!("{}: {cause}", names.join(", "))));
}

/// Gives the exit code that the report calls for.
pub(super) fn results(report: &Report, file: &Path) -> Exit {
    if !report.findings.is_empty() {
        line("\nFailures:");
        report.findings.iter().for_each(finding);
    }
    table(report);
    match &report.audit {
        Some(done) => audit(done),
        None => line("audit: not made"),
    }
    let ended = match &report.ended {
        Ending::Runs => "the runs are done",
        Ending::Time => "the time is up",
        Ending::Findings => "it has found as many failures as it may",
        Ending::Budget(text) | Ending::Error(text) => text,
        _ => "interrupted",
    };
    line(inline(format!("ended: {ended}")));
    report.warnings.iter().for_each(warning);
    expected_panics(&report.expected_panics);
    left_out(&report.account);
    line("");
    line(inline(format!("corpus: {}", report.corpus.display())));
    line(inline(format!("report: {}", file.display())));
    line(format!("repeat: {}", report.repeat));
    verdict(report.conclusion, &report.reasons)
}

pub(super) fn verdict(conclusion: Conclusion, reasons: &[String]) -> Exit {
    let verdict = match conclusion {
        Conclusion::Clean => "ok: no input failed".into(),
        Conclusion::Findings => format!("FAILED: {}", reasons.join("; ")),
        Conclusion::Unchecked => return could_not_check(reasons),
    };
    line(inline(verdict));
    exit(conclusion)
}

pub(super) fn expected_panics(entries: &[ExpectedPanic]) {
    for ExpectedPanic { entry, at, message, hits, places, .. } in entries {
        let message = message.as_ref().map(|message| format!("\"{message}\""));
        let asked: Vec<_> = at.iter().chain(&message).map(String::as_str).collect();
        let met = match hits {
            0 if at.as_ref().is_some_and(|at| at.contains(':')) => {
                "never matched; it may be fixed, or its line may have moved".into()
            }
            0 => "never matched".into(),
            _ => format!("seen {} at {}", times(*hits), places.join(", ")),
        };
        line(inline(format!("expected panic: {} ({entry}): {met}", asked.join(" "))));
    }
}

/// The end of a command that only runs stored inputs. Gives the exit code that it calls for.
pub(super) fn account(account: &Account) -> Exit {
    left_out(account);
    match account.conclusion() {
        Conclusion::Unchecked => could_not_check(&account.doubts()),
        conclusion => exit(conclusion),
    }
}

fn exit(conclusion: Conclusion) -> Exit {
    match conclusion {
        Conclusion::Clean => Exit::Clean,
        Conclusion::Findings => Exit::Finding,
        Conclusion::Unchecked => Exit::Unchecked,
    }
}

/// The omissions that the user did not choose are among the reasons of the verdict.
pub(super) fn left_out(account: &Account) {
    let chosen = account.omissions.iter().filter(|omission| omission.chosen);
    chosen.for_each(|omission| line(inline(format!("not checked: {omission}"))));
}

fn could_not_check(reasons: &[String]) -> Exit {
    let verdict = inline(format!("COULD NOT CHECK: {}", reasons.join("; ")));
    line(&verdict);
    annotate(Level::Error, None, &verdict);
    exit(Conclusion::Unchecked)
}

pub(super) fn finding(finding: &Finding) {
    let met = match &finding.origin {
        Some(path) => format!("in {}", path.display()),
        None => format!("after {:.1} s", finding.seconds),
    };
    line(format!("  {}", finding.title));
    line(inline(format!("    first met {met}; {} in all", times(finding.hits))));
    failure(&finding.failure, "    ");
    // 101 is a panic's, even if it said nothing, and a shell passes a signal on as 128 or more.
    let code = finding.fingerprint.detail().strip_prefix("exited with code ");
    let may_be_refusal = matches!(code.map(str::parse), Some(Ok(1..=100 | 102..=127 | 255)));
    if finding.fingerprint.kind() == FailureKind::ExitCode && may_be_refusal {
        line("    if that is how the program refuses an input, say so with --success-code");
    }
    let next = if finding.failure.reduction == Reduction::ScoutOnly {
        line("    alone it passes: the failure needs chance, or state that earlier inputs left");
        inline(format!("saved: {}", finding.artifact.display()))
    } else {
        format!("replay: {}", finding.replay)
    };
    line(format!("    {next}"));
    let place = finding.failure.backtrace.first().map(|frame| format!("in {}\n", inline(frame)));
    annotate(
        Level::Error,
        None,
        &format!("{}\n{}{next}", finding.title, place.unwrap_or_default()),
    );
}

pub(super) fn warning(warning: &Warning) {
    let (title, times, file) = (&warning.title, times(warning.hits), warning.file.display());
    let text = inline(format!("{title} {times}, on input that passed in a fresh process: {file}"));
    line(format!("warning: {text}"));
    annotate(Level::Warning, None, &text);
}

pub(super) fn failure(failure: &Failure, indent: &str) {
    let (len, from) = (failure.len, failure.original_len);
    let bytes = counted(len, "byte");
    let reduced = if len < from { format!(", reduced from {from}") } else { String::new() };
    let how = match failure.reduction {
        Reduction::Minimal => "",
        Reduction::ScoutOnly => "; it failed only inside a scout",
        Reduction::Flaky => "; it does not fail every time",
        _ => "; not fully reduced",
    };
    line(format!("{indent}input: \"{}\" ({bytes}{reduced}{how})", failure.input));
    quote(failure.debug.as_deref(), &failure.stderr, indent);
    backtrace(&failure.backtrace, indent);
}

pub(super) fn backtrace(frames: &[String], indent: &str) {
    for frame in frames.iter().take(SHOWN_FRAMES) {
        line(format!("{indent}in {}", inline(frame)));
    }
    if frames.len() > SHOWN_FRAMES {
        line(format!("{indent}and further callers"));
    }
}

/// The start of an input's value, and the end of what the subject said.
pub(super) fn quote(debug: Option<&str>, stderr: &str, indent: &str) {
    let value: Vec<_> = debug.unwrap_or_default().lines().collect();
    for (number, text) in value.iter().take(QUOTED_LINES).enumerate() {
        line(format!("{indent}{} {text}", if number == 0 { "value:" } else { "      " }));
    }
    if value.len() > QUOTED_LINES {
        line(format!("{indent}       and {} more lines", value.len() - QUOTED_LINES));
    }
    // The standard library's advice is for someone who runs the binary by hand.
    let said = stderr.lines().filter(|text| !text.starts_with("note: run with `RUST_BACKTRACE"));
    let said: Vec<_> = said.collect();
    for text in &said[said.len().saturating_sub(QUOTED_LINES)..] {
        line(format!("{indent}| {text}"));
    }
}

fn times(count: u64) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

fn table(report: &Report) {
    let counts = &report.counts;
    let row = |label: &str, count: &dyn Display, remark: &str| {
        line(format!("{label:<24}{count:>11}  {remark}").trim_end());
    };
    line("");
    row("executions", &counts.executions, &format!("in {:.1} s", report.seconds));
    row("points", &counts.points, &format!("of {}", report.all_points));
    row("stored inputs run", &counts.loaded, &format!("of {}", counts.stored));
    row("new inputs run", &report.account.searched, "");
    row("inputs kept", &counts.kept, &format!("{} of them new", counts.added));
    if counts.executions > counts.fresh_processes {
        row("fresh processes", &counts.fresh_processes, "");
        let remark = format!("of {}: nothing new in a fresh process", counts.proposals);
        row("unconfirmed proposals", &counts.unconfirmed_proposals, &remark);
    }
    if counts.cut_off > 0 {
        row("cut off", &counts.cut_off, "as likely repeats of a hang");
    }
}

fn audit(audit: &Audit) {
    let verdict = if audit.differences.is_empty() { "agrees" } else { "DISAGREES" };
    line(format!("audit: llvm-cov {verdict}; {} of {} lines ran", audit.lines, audit.all_lines));
    audited_points(audit);
}

pub(super) fn audited_points(audit: &Audit) {
    list("points that the two readers count differently", &audit.differences);
    list("unstable points, which come and go between runs of one input", &audit.unstable);
}

pub(super) fn list(heading: &str, rows: &[impl Display]) {
    if !rows.is_empty() {
        line(format!("  {heading}:"));
        rows.iter().take(ROWS).for_each(|row| line(format!("    {}", inline(row))));
    }
    if rows.len() > ROWS {
        line(format!("    and {} more", rows.len() - ROWS));
    }
}
