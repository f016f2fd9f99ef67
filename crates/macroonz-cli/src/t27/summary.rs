//! A report, as a person reads it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use cli_output::{Exit, counted, inline, line, note};
use t27_fuzz::{Account, Conclusion, Replay, ReplayState, Report, Standing};
use t27_oracle::Incident;

/// Rows of a list that can be of any length. `latest.json` has the rest.
const ROWS: usize = 10;

/// One long name must not push every title off the screen.
const NAME_WIDTH: usize = 48;

/// What is known before the first case: the engines, and what they lack.
pub(super) fn survey(report: &Report) {
    for (name, engine) in &report.engines {
        line(inline(format!("engine {name}: {}", engine.version)));
        if !engine.unsupported.is_empty() {
            line(format!(
                "  left out, as it calls them unsupported: {}",
                list(engine.unsupported.keys())
            ));
        }
        if !engine.lost.is_empty() {
            line(format!("  of those, the baseline supports: {}", list(&engine.lost)));
        }
    }
}

/// All the rest, for a report in `folder`. Gives the exit code that it calls for.
pub(super) fn results(report: &Report, folder: &Path) -> Exit {
    fixtures(report);
    probes(report);
    findings(report, folder);
    unreduced(report);
    refusals(report);
    let causes = report.counts.unjudged_causes.iter();
    short_section("Unjudged", causes.map(|(id, cause)| format!("{id}: {cause}")).collect());
    table(report);
    report.guidance.iter().for_each(super::guided::summary);

    line("");
    account(&report.account);
    if !report.missing_shards.is_empty() {
        line(format!("missing shards: {}", list(&report.missing_shards)));
    }
    if !report.saved.is_empty() {
        line(inline(format!(
            "saved: {} in {}",
            counted(report.saved.len(), "case"),
            folder.join("cases").display()
        )));
    }
    line(inline(format!("report: {}", folder.join("latest.json").display())));
    line(inline(format!("repeat: {}", report.repeat)));
    verdict(report.conclusion, &report.reasons)
}

/// Prints the last line, and gives the exit code.
pub(super) fn verdict(conclusion: Conclusion, reasons: &[String]) -> Exit {
    let verdict = match conclusion {
        Conclusion::Clean => "ok: nothing new is wrong",
        Conclusion::Findings => "FAILED: ",
        Conclusion::Unchecked => "COULD NOT CHECK: ",
    };
    line(inline(format!("{verdict}{}", reasons.join("; "))));
    exit(conclusion)
}

pub(super) fn exit(conclusion: Conclusion) -> Exit {
    match conclusion {
        Conclusion::Clean => Exit::Clean,
        Conclusion::Findings => Exit::Finding,
        Conclusion::Unchecked => Exit::Unchecked,
    }
}

pub(super) fn incident(incident: &Incident) {
    let label = if matches!(incident, Incident::Crash(_)) { "crash" } else { "warning" };
    note(inline(format!("{label}: {incident}")));
}

fn refusals(report: &Report) {
    for engine in report.counts.refusals.keys() {
        let rows = report.counts.ranked_refusals(engine).into_iter();
        let rows =
            rows.map(|(name, own)| format!("{:>6}  {name} (first in {})", own.cases, own.first));
        short_section(
            &format!("Cases that {engine} refused, by the construct that it lacks"),
            rows.collect(),
        );
    }
}

fn account(account: &Account) {
    // Nearly every run has fixtures of other engines, so they get no line of their own.
    let (mut others, left_out): (Vec<_>, Vec<_>) =
        account.left_out.iter().partition(|omission| omission.standing == Standing::OtherEngine);
    for (name, work) in &account.engines {
        let skipped = others.drain(..).map(|omission| format!("; skipped {}", omission.what));
        line(inline(format!("{name} {work}{}", skipped.collect::<Vec<_>>().concat())));
    }
    left_out.iter().for_each(|omission| line(inline(format!("left out: {omission}"))));
    account.crashes.iter().for_each(|crash| line(inline(format!("crash: {crash}"))));
    account.warnings.iter().for_each(|warning| line(inline(format!("warning: {warning}"))));
}

fn fixtures(report: &Report) {
    let width = report.fixtures.iter().map(|replay| replay.name.len()).max().unwrap_or(0);
    let width = width.min(NAME_WIDTH);
    let in_state = |state| report.fixtures.iter().filter(move |replay| replay.state == state);
    let known = |replay: &Replay| {
        let matched = match (replay.matched.as_slice(), report.counts.known.get(&replay.name)) {
            (_, Some(count)) => format!(" (met in {})", counted(*count, "case")),
            ([], _) => String::new(),
            (origins, _) => format!(" (met in {})", first_few(origins)),
        };
        format!("{:>8}  {:width$}  {}{matched}", replay.removed, replay.name, replay.title)
    };
    let heading = "Known findings, with the candidates that each trigger removed";
    section(heading, in_state(ReplayState::StillFails).map(known).collect());
    for (state, heading) in [
        (ReplayState::NowPasses, "Open fixtures that pass now (--record-fixed records that)"),
        (ReplayState::Unsupported, "Fixtures that their engine does not support"),
        (ReplayState::Inherited, "Fixtures that differ from their record, as on the baseline"),
        (ReplayState::Changed, "Open fixtures that fail in a new way"),
        (ReplayState::Regressed, "Fixtures that fail again"),
        (ReplayState::Unjudged, "Fixtures that could not be replayed"),
    ] {
        let row = |replay: &Replay| format!("{}: {}", replay.name, replay.observed);
        section(heading, in_state(state).map(row).collect());
    }
    let heading = "Fixtures not replayed, as their engine is neither built in nor in this run";
    let row = |(engine, count): (_, &u64)| format!("{count} of the engine `{engine}`");
    section(heading, report.not_replayed.iter().map(row).collect());
}

fn probes(report: &Report) {
    let mut by_cause: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for probe in &report.failed_probes {
        let cause = match (&probe.known, &probe.signature) {
            (Some(name), _) => format!("the known finding {name}"),
            _ if probe.inherited => "as on the baseline".to_owned(),
            (_, Some(signature)) => {
                format!("expected {}, observed {}", signature.expected, signature.observed)
            }
            _ => probe.observed.to_string(),
        };
        by_cause.entry((&probe.engine, cause)).or_default().push(probe.construct);
    }
    let row = |((engine, cause), constructs): ((_, String), Vec<_>)| {
        format!("{} on {engine}: {cause}", first_few(&constructs))
    };
    section("Failed probes", by_cause.into_iter().map(row).collect());
}

fn findings(report: &Report, folder: &Path) {
    let rows = report.findings.iter().flat_map(|finding| {
        let lines = counted(finding.source.lines().count(), "line");
        let unfinished = if finding.minimal { "" } else { ", not fully reduced" };
        let own = finding.judgement.opinion(&finding.engine).map(|own| own.outcome.to_string());
        [
            format!("{} {}", finding.class, finding.title),
            format!(
                "  model: {} | {}: {}",
                finding.judgement.model,
                finding.engine,
                own.unwrap_or_default()
            ),
            format!(
                "  {} ({lines}{unfinished}; from {})",
                folder.join(&finding.file).display(),
                first_few(&finding.origins)
            ),
        ]
    });
    section("New findings", rows.collect());
}

fn unreduced(report: &Report) {
    let rows = report.unreduced.iter().map(|group| match group.unconfirmed.as_slice() {
        [] => format!("{:>6}  {}", group.count, group.signature),
        again => format!(
            "{:>6}  {} (did not happen again: {})",
            group.count,
            group.signature,
            first_few(again)
        ),
    });
    short_section("Left unreduced", rows.collect());
}

fn table(report: &Report) {
    let counts = &report.counts;
    let row = |label: &dyn Display, count: u64| line(format!("{label:<20}{count:>9}"));
    line("");
    row(&"cases", counts.cases);
    row(&"agree", counts.agree);
    row(&"disagree", counts.disagree);
    row(&"rejected", counts.rejected);
    row(&"unjudged", counts.unjudged);
    for (class, count) in counts.classes.iter().filter(|(class, n)| class.is_finding() && **n > 0) {
        row(class, *count);
    }
    row(&"tests", counts.tests);
    if counts.starved > 0 {
        row(&"starved", counts.starved);
    }
    if !report.baseline_tools.is_empty() {
        row(&"as on the baseline", counts.inherited);
    }
    if let Some((construct, count)) = counts.constructs.iter().min_by_key(|(_, count)| **count)
        && counts.cases > 0
    {
        let executed = counts.constructs.values().filter(|count| **count > 0).count();
        let all = counts.constructs.len();
        line(format!(
            "\nexecuted: {executed} of {all} constructs; rarest: {construct} ({})",
            counted(*count, "case")
        ));
    }
    line(format!("time: {:.1} s", report.seconds));
}

fn section(heading: &str, rows: Vec<String>) {
    if !rows.is_empty() {
        line(format!("\n{heading}:"));
        rows.iter().for_each(|row| line(format!("  {}", inline(row))));
    }
}

fn short_section(heading: &str, mut rows: Vec<String>) {
    if rows.len() > ROWS {
        let more = rows.split_off(ROWS).len();
        rows.push(format!("and {more} more in the report"));
    }
    section(heading, rows);
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// As many as fit at the end of a row.
fn first_few(items: &[impl Display]) -> String {
    match items.split_at_checked(3) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", list(first), rest.len())
        }
        _ => list(items),
    }
}
