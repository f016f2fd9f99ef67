//! A report, as a person reads it.
//!
//! The summary is meant to fit one screen. Sentences are wrapped, rows are cut, and a list that can
//! be of any length shows as much of its start as fits; `--verbose` and the report have the rest.
//! Only a path, the command that repeats the run, and the verdict stay whole on a line, for others
//! to copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use cli_output::{Exit, counted, inline, line, note};
use t27_fuzz::{
    Account, Conclusion, Counts, Finding, KeptOut, Replay, ReplayState, Report, Standing,
};
use t27_oracle::{Incident, Signature};

const COLUMNS: usize = 80;

const LINES: usize = 24;

/// How much is shown of the lists that can be of any length.
#[derive(Clone, Copy)]
struct Length {
    findings: usize,
    rows: usize,
}

/// The first of these with which the summary fits is taken, or else the last.
const LENGTHS: [Length; 3] = [
    Length { findings: 3, rows: 3 },
    Length { findings: 2, rows: 2 },
    Length { findings: 1, rows: 2 },
];

const WHOLE: Length = Length { findings: usize::MAX, rows: usize::MAX };

/// One long name must not push every title off the screen.
const NAME_WIDTH: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Summary {
    /// Whether to shorten nothing.
    pub(super) verbose: bool,
    /// Whether the same flags might give another profile, so that to repeat the run takes its own.
    pub(super) has_own_profile: bool,
}

impl Summary {
    /// What is known before the first case: the engines, and what they lack.
    pub(super) fn survey(self, report: &Report) {
        for (name, engine) in &report.engines {
            paragraph("", format!("engine {name}: {}", engine.version));
            // The account names the first few.
            if self.verbose && !engine.unsupported.is_empty() {
                let all = list(engine.unsupported.keys());
                paragraph("  ", format!("left out, as it calls them unsupported: {all}"));
            }
            if !engine.lost.is_empty() {
                paragraph("  ", format!("only the baseline supports: {}", list(&engine.lost)));
            }
        }
    }

    /// All the rest, for a report in `folder`. Gives the exit code that it calls for.
    pub(super) fn results(self, report: &Report, folder: &Path) -> Exit {
        let page = |length| {
            let mut page = Page { summary: self, length, lines: Vec::new() };
            page.results(report, folder);
            page.lines
        };
        // The seed and each engine have a line above it, and the verdict one below.
        let fits = |lines: &Vec<String>| report.engines.len() + lines.len() + 2 <= LINES;
        let mut pages =
            if self.verbose { &[WHOLE][..] } else { &LENGTHS }.iter().copied().map(page);
        let lines = pages.clone().find(fits).or_else(|| pages.next_back());
        report.guidance.iter().for_each(super::guided::summary);
        lines.into_iter().flatten().for_each(line);
        verdict(report.conclusion, &report.reasons)
    }
}

/// The lines of a summary, before they are printed.
struct Page {
    summary: Summary,
    length: Length,
    lines: Vec<String>,
}

impl Page {
    fn results(&mut self, report: &Report, folder: &Path) {
        self.known(report);
        self.fixtures(report);
        self.probes(report);
        self.findings(report, folder);
        self.unreduced(report);
        self.refusals(report);
        let causes = report.counts.unjudged_causes.iter();
        self.section("Unjudged", causes.map(|(id, cause)| format!("{id}: {cause}")).collect());

        self.line("");
        self.counts(report);
        self.account(&report.account);
        if !report.missing_shards.is_empty() {
            self.paragraph("", format!("missing shards: {}", list(&report.missing_shards)));
        }
        if !report.saved.is_empty() {
            let (count, cases) = (counted(report.saved.len(), "case"), folder.join("cases"));
            self.line(format!("saved: {count} in {}", cases.display()));
        }
        self.line(format!("report: {}", folder.join("latest.json").display()));
        // A failure is repeated later, when the fixtures may have changed.
        let is_plain = report.conclusion == Conclusion::Clean && !self.summary.has_own_profile;
        let repeat = if is_plain { &report.repeat_without_profile() } else { &report.repeat };
        self.line(format!("repeat: {repeat}"));
    }

    fn known(&mut self, report: &Report) {
        let known: Vec<_> = in_state(report, ReplayState::StillFails).collect();
        if !self.summary.verbose && !known.is_empty() {
            let probes = report.failed_probes.iter().filter(|probe| probe.known.is_some()).count();
            let (defects, probes) = (counted(known.len(), "defect"), counted(probes, "probe"));
            return self
                .line(format!("known: {defects}, on which {probes} failed; --verbose lists them"));
        }
        let width = known.iter().map(|replay| replay.name.len()).max().unwrap_or(0).min(NAME_WIDTH);
        let row = |replay: &&Replay| {
            let matched = match (replay.matched.as_slice(), report.counts.known.get(&replay.name)) {
                (_, Some(count)) => format!(" (met in {})", counted(*count, "case")),
                ([], _) => String::new(),
                (origins, _) => format!(" (met in {})", first_few(origins)),
            };
            format!("{:>8}  {:width$}  {}{matched}", replay.removed, replay.name, replay.title)
        };
        let heading = "Known findings, with the candidates that each trigger removed";
        self.section(heading, known.iter().map(row).collect());
    }

    fn fixtures(&mut self, report: &Report) {
        for (state, heading) in [
            (ReplayState::NowPasses, "Open fixtures that pass now (--record-fixed records that)"),
            (ReplayState::Unsupported, "Fixtures that their engine does not support"),
            (ReplayState::Inherited, "Fixtures that differ from their record, as on the baseline"),
            (ReplayState::Changed, "Open fixtures that fail in a new way"),
            (ReplayState::Regressed, "Fixtures that fail again"),
            (ReplayState::Unjudged, "Fixtures that could not be replayed"),
        ] {
            let row = |replay: &Replay| format!("{}: {}", replay.name, replay.observed);
            self.section(heading, in_state(report, state).map(row).collect());
        }
        let heading = "Fixtures not replayed, as their engine is neither built in nor in this run";
        let row = |(engine, count): (_, &u64)| format!("{count} of the engine `{engine}`");
        self.section(heading, report.not_replayed.iter().map(row).collect());
    }

    fn probes(&mut self, report: &Report) {
        let mut by_cause: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let has_finding = |construct| {
            let mut origins = report.findings.iter().flat_map(|finding| &finding.origins);
            origins.any(|origin| *origin == t27_fuzz::Origin::Probe(construct))
        };
        for probe in &report.failed_probes {
            if !self.summary.verbose && (probe.known.is_some() || has_finding(probe.construct)) {
                continue;
            }
            let cause = match (&probe.known, &probe.signature) {
                (Some(name), _) => format!("the known finding {name}"),
                _ if probe.inherited => "as on the baseline".to_owned(),
                (_, Some(signature)) => {
                    format!("expected {}, observed {}", signature.expected, signature.observed)
                }
                _ => probe.observed.to_string(),
            };
            let key = (probe.known.is_some() || probe.inherited, &probe.engine, cause);
            by_cause.entry(key).or_default().push(probe.construct);
        }
        let row = |((_, engine, cause), constructs): ((_, _, String), Vec<_>)| {
            format!("{} on {engine}: {cause}", first_few(&constructs))
        };
        self.section("Failed probes", by_cause.into_iter().map(row).collect());
    }

    fn findings(&mut self, report: &Report, folder: &Path) {
        if report.findings.is_empty() {
            return;
        }
        self.line("New findings:");
        let shown = self.length.findings;
        for finding in report.findings.iter().take(shown) {
            self.row(&finding.title);
            self.details(finding);
            self.line(format!("    {}", folder.join(&finding.file).display()));
        }
        if let more @ 1.. = report.findings.len().saturating_sub(shown) {
            let folder = storage::shell_word(folder);
            self.line(format!("  and {more} more: macroonz t27 accept {folder}"));
        }
    }

    fn details(&mut self, finding: &Finding) {
        let lines = counted(finding.source.lines().count(), "line");
        let unfinished = if finding.minimal { "" } else { ", not fully reduced" };
        let origins = first_few(&finding.origins);
        self.row(format!("  {}: {lines}{unfinished}, from {origins}", finding.class));
        if self.summary.verbose {
            self.row(format!("  model: {}", finding.judgement.model));
            finding.judgement.opinions.iter().for_each(|own| self.row(format!("  {own}")));
            finding.trigger_test.iter().for_each(|test| self.row(format!("  {test}")));
            finding.also.iter().for_each(|title| self.row(format!("  also {title}")));
        }
    }

    fn unreduced(&mut self, report: &Report) {
        let rows = report.unreduced.iter().map(|group| {
            let again = match group.unconfirmed.as_slice() {
                [] => String::new(),
                origins => format!("(did not happen again: {}) ", first_few(origins)),
            };
            let Signature { engine, expected, observed, .. } = &group.signature;
            format!("{:>4}  {again}{engine}: {expected} -> {observed}", group.count)
        });
        self.section("Left unreduced", rows.collect());
        if report.findings.is_empty() && !report.unreduced.is_empty() && !report.saved.is_empty() {
            self.line(
                "For a finding, allow more time to reduce, or give a saved case to `t27 reduce`.",
            );
        }
    }

    fn refusals(&mut self, report: &Report) {
        for engine in report.counts.refusals.keys() {
            let rows = report.counts.ranked_refusals(engine).into_iter();
            let rows = rows
                .map(|(name, own)| format!("{:>4}  {name} (first in {})", own.cases, own.first));
            let heading = format!("Cases that {engine} refused, by the construct that it lacks");
            self.section(&heading, rows.collect());
        }
    }

    fn account(&mut self, account: &Account) {
        // Nearly every run has fixtures of other engines, so they get no entry of their own.
        let (mut others, left_out): (Vec<_>, Vec<_>) =
            account.left_out.iter().partition(|it| it.standing == Standing::OtherEngine);
        for (name, work) in &account.engines {
            let skipped = others.drain(..).map(|omission| format!("; skipped {}", omission.what));
            self.paragraph("", format!("{name} {work}{}", skipped.collect::<Vec<_>>().concat()));
        }
        left_out.iter().for_each(|omission| self.paragraph("", format!("left out: {omission}")));
        account.crashes.iter().for_each(|crash| self.paragraph("", format!("crash: {crash}")));
        account
            .warnings
            .iter()
            .for_each(|warning| self.paragraph("", format!("warning: {warning}")));
        for trap in &account.kept_out_traps {
            self.paragraph("", format!("warning: the fixture {trap}"));
        }
        self.kept_out(&account.kept_out);
    }

    /// A fixture that takes a whole construct which works has a warning of its own. The rest share one.
    fn kept_out(&mut self, all: &[KeptOut]) {
        let lost = all.iter().take(self.length.rows).take_while(|it| it.whole && it.works).count();
        let (own, rest) = all.split_at(if self.summary.verbose { all.len() } else { lost });
        own.iter().for_each(|it| self.paragraph("", format!("warning: the fixture {it}")));
        let constructs = |whole: bool| {
            let own = rest.iter().filter(|it| it.whole == whole).map(|it| it.construct);
            own.collect::<BTreeSet<_>>().len()
        };
        let mut named = BTreeSet::new();
        let names = rest.iter().map(|it| &it.fixture).filter(|name| named.insert(*name));
        let names: Vec<_> = names.collect();
        let (whole, shapes) = (constructs(true), constructs(false));
        let what = [(whole, "construct"), (shapes, "shape")].into_iter().filter(|it| it.0 > 0);
        let what = what.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(", ");
        if !names.is_empty() {
            self.line(cut(&format!("warning: fixtures keep out {what}: {}", list(names))));
        }
    }

    fn section(&mut self, heading: &str, mut rows: Vec<String>) {
        if rows.len() > self.length.rows {
            let more = rows.split_off(self.length.rows - 1).len();
            rows.push(format!("and {more} more; --verbose lists them"));
        }
        if !rows.is_empty() {
            self.line(format!("{heading}:"));
            rows.iter().for_each(|row| self.row(row));
        }
    }

    fn row(&mut self, row: impl Display) {
        let row = inline(format!("  {row}"));
        self.lines.push(if self.summary.verbose { row } else { cut(&row) });
    }

    fn counts(&mut self, report: &Report) {
        let Counts { cases, agree, disagree, rejected, unjudged, tests, .. } = report.counts;
        let (counts, time) = (&report.counts, report.seconds);
        let (cases, tests) = (counted(cases, "case"), counted(tests, "test"));
        let classes = counts.classes.iter().filter(|(class, n)| class.is_finding() && **n > 0);
        let mut others: Vec<_> = classes.map(|(class, count)| format!("{count} {class}")).collect();
        others.extend(
            (counts.inherited > 0).then(|| format!("{} as on the baseline", counts.inherited)),
        );
        self.paragraph(
        "",
        format!(
            "{cases}: {agree} agree, {disagree} disagree, {rejected} rejected, {unjudged} unjudged"
        ),
    );
        if !others.is_empty() {
            self.paragraph("  ", list(others));
        }
        let executed = counts.constructs.values().filter(|count| **count > 0).count();
        let all = counts.constructs.len();
        self.paragraph(
            "",
            format!("executed: {executed} of {all} constructs, by {tests}, in {time:.1} s"),
        );
    }

    fn paragraph(&mut self, indent: &str, text: impl Display) {
        self.lines.extend(wrap(indent, text));
    }

    fn line(&mut self, text: impl Display) {
        self.lines.push(inline(text));
    }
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

fn in_state(report: &Report, state: ReplayState) -> impl Iterator<Item = &Replay> {
    report.fixtures.iter().filter(move |replay| replay.state == state)
}

pub(super) fn paragraph(indent: &str, text: impl Display) {
    wrap(indent, text).into_iter().for_each(line);
}

/// A sentence in lines that fit the screen. Those after the first are indented further.
fn wrap(indent: &str, text: impl Display) -> Vec<String> {
    let (text, mut rows, mut row) = (inline(text), Vec::new(), indent.to_owned());
    for word in text.split(' ') {
        if row.trim_start().is_empty() {
            row += word;
        } else if row.chars().count() + 1 + word.chars().count() <= COLUMNS {
            row.extend([" ", word]);
        } else {
            rows.push(std::mem::replace(&mut row, format!("{indent}  {word}")));
        }
    }
    rows.push(row);
    rows
}

/// As much of a row as fits the screen.
fn cut(row: &str) -> String {
    let row = inline(row);
    match row.chars().count() > COLUMNS {
        true => row.chars().take(COLUMNS - 3).chain("...".chars()).collect(),
        false => row,
    }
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
