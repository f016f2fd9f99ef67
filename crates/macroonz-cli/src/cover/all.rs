//! The summary of `macroonz cover run --all`.

use cli_output::{Exit, counted, inline, line};
use cov_fuzz::{Conclusion, Report, Suite, SuiteReport, TargetOutcome};

use super::summary;

/// Gives the exit code that the report calls for.
pub(super) fn results(report: &SuiteReport, suite: &Suite) -> Exit {
    let runs = || report.targets.iter().filter_map(|target| target.report.as_ref());
    summary::notes(runs().flat_map(|run| &run.notes));
    summary::errors(report.targets.iter().filter_map(|it| Some((&*it.name, it.error.clone()?))));
    for run in runs().filter(|run| !run.findings.is_empty()) {
        line(inline(format!("Failures of {}:", run.target)));
        run.findings.iter().for_each(summary::finding);
        line("");
    }
    table(&report.targets);
    line("");
    runs().for_each(doubts);
    let audited =
        runs().filter(|run| run.audit.as_ref().is_some_and(|it| it.differences.is_empty()));
    let (audited, lines) = (counted(audited.count(), "target"), counted(report.all_lines, "line"));
    line(format!("audit: llvm-cov agrees on {audited}; {} of {lines} ran", report.lines));
    summary::expected_panics(&report.expected_panics);
    summary::left_out(&report.account);
    line("");
    line(inline(format!("report: {}", suite.report_file().display())));
    line(inline(format!("page: {}", suite.page_file().display())));
    summary::verdict(report.conclusion, &report.reasons)
}

fn table(targets: &[TargetOutcome]) {
    let width = targets.iter().map(|target| target.name.len()).max().unwrap_or_default().max(6);
    let row = |name: &str, [time, runs, points, added, failures]: [&str; 5], verdict: &str| {
        let counts = format!("{time:>9}{runs:>13}{points:>17}{added:>12}{failures:>10}");
        line(inline(format!("{name:<width$}{counts}  {verdict}").trim_end()));
    };
    row("target", ["seconds", "executions", "points", "new inputs", "failures"], "");
    for target in targets {
        let cells = |run: &Report| {
            [
                format!("{:.1}", run.seconds),
                run.counts.executions.to_string(),
                format!("{} of {}", run.counts.points, run.all_points),
                run.counts.added.to_string(),
                run.findings.len().to_string(),
            ]
        };
        let cells = target.report.as_ref().map_or(["-"; 5].map(String::from), cells);
        let verdict = match target.conclusion {
            Conclusion::Clean => "ok",
            Conclusion::Findings => "FAILED",
            Conclusion::Unchecked => "COULD NOT CHECK",
        };
        row(&target.name, cells.each_ref().map(String::as_str), verdict);
    }
}

fn doubts(run: &Report) {
    let audit =
        run.audit.as_ref().filter(|it| !it.differences.is_empty() || !it.unstable.is_empty());
    if audit.is_some() || !run.warnings.is_empty() {
        line(inline(format!("{}:", run.target)));
        audit.into_iter().for_each(summary::audited_points);
        run.warnings.iter().for_each(summary::warning);
    }
}
