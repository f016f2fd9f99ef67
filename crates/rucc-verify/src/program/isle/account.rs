//! What an `--isle` run was given, checked and left out. Its exit code comes from here alone.

use std::path::{Path, PathBuf};

use cli_output::{Level, annotate, counted, inline, line};
use isle_rules::{Release, Rule, Unread};

use super::verdict::{Outcome, Verdict};
use crate::Standing;

pub(super) struct Row {
    pub(super) rule: Rule,
    /// `None` if the run did not get to it.
    pub(super) outcome: Option<Outcome>,
    /// Whether the list of rules that are not proved has it.
    pub(super) is_listed: bool,
}

#[derive(Default)]
pub(super) struct Account {
    pub(super) given: PathBuf,
    pub(super) version: Option<String>,
    pub(super) files: Vec<PathBuf>,
    pub(super) unread: Vec<Unread>,
    pub(super) rows: Vec<Row>,
    /// What refuses the run, beside its rules.
    pub(super) refusals: Vec<String>,
    /// What kept it from checking.
    pub(super) failures: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Account {
    pub(super) fn new(given: &Path) -> Account {
        Account { given: given.into(), ..Account::default() }
    }

    pub(super) fn found(&mut self, release: &Release, is_strict: bool) {
        self.version = release.version().map(String::from);
        self.files = release.files().map(PathBuf::from).collect();
        self.unread = release.unread().into();
        if let Some((count, first)) = release.unparsed_specs() {
            let forms = counted(*count, "spec form");
            self.warn(
                format!("left out {forms} that we cannot parse, the first at {first}"),
                is_strict,
            );
        }
        let row = |rule: &Rule| Row { rule: rule.clone(), outcome: None, is_listed: false };
        self.rows = release.rules().iter().map(row).collect();
    }

    /// Something that was not checked, which fails a strict run.
    pub(super) fn warn(&mut self, warning: String, is_strict: bool) {
        if is_strict {
            let failure = format!("--strict refuses this: {warning}");
            cli_output::error(inline(&failure));
            self.failures.push(failure);
        } else {
            self.warnings.push(warning);
        }
    }

    pub(super) fn outcomes(&self) -> impl Iterator<Item = (&Rule, &Outcome)> {
        self.rows.iter().filter_map(|row| Some((&row.rule, row.outcome.as_ref()?)))
    }

    pub(super) fn count(&self, verdict: Verdict) -> usize {
        self.outcomes().filter(|(_, it)| it.verdict == verdict).count()
    }

    pub(super) fn listed(&self) -> usize {
        let may_be = |row: &&Row| row.outcome.as_ref().is_some_and(|it| it.verdict.may_be_listed());
        self.rows.iter().filter(may_be).filter(|row| row.is_listed).count()
    }

    /// `Bounded` stands for a pass that needs the list.
    pub(super) fn standing(&self) -> Standing {
        let (rules, proved) = (self.rows.len(), self.count(Verdict::Proved));
        if !self.failures.is_empty()
            || self.unread.iter().any(Unread::may_hold_rules)
            || self.outcomes().count() < rules
            || self.count(Verdict::Error) > 0
        {
            Standing::Unchecked
        } else if !self.refusals.is_empty() || proved == 0 || proved + self.listed() < rules {
            Standing::Refused
        } else if proved < rules {
            Standing::Bounded
        } else {
            Standing::Proved
        }
    }

    /// A row for each rule, then what was left out, the warnings and the counts.
    pub(super) fn print(&self) {
        for Row { rule, outcome, is_listed } in &self.rows {
            let Some(outcome) = outcome else { continue };
            let proved = outcome.count(Verdict::Proved);
            let admitted = outcome.instances.len() - outcome.count(Verdict::Vacuous);
            let mut row = format!("{}:{}: {}", rule.file(), rule.line(), outcome.verdict.name());
            row.extend(outcome.term().map(|term| format!(" (`{term}`)")));
            row += if *is_listed { ", listed" } else { "" };
            line(inline(format!("{row}: {proved} of {} proved", counted(admitted, "instance"))));
        }
        let (suspect, other): (Vec<_>, Vec<_>) =
            self.unread.iter().partition(|it| it.may_hold_rules());
        for file in suspect {
            let why = "it may hold mid-end rules, and only `src/opts/*.isle` are checked";
            let text = format!("left out {}: {why}", inline(file.path().display()));
            annotate(Level::Error, None, &text);
            line(format!("rucc-verify: error: {text}"));
        }
        if !other.is_empty() {
            let files = counted(other.len(), "ISLE file");
            line(format!("rucc-verify: left out {files} with no mid-end rule; --json names them"));
        }
        for warning in &self.warnings {
            line(format!("rucc-verify: warning: {}", inline(warning)));
            annotate(Level::Warning, None, warning);
        }
        line(format!("rucc-verify: {}", self.closing()));
    }

    fn closing(&self) -> String {
        let rules = self.rows.len();
        let instances: usize = self.outcomes().map(|(_, it)| it.count(Verdict::Proved)).sum();
        let instances = counted(instances, "instance");
        let counts = Verdict::ALL.map(|it| (self.count(it), it.name())).into_iter();
        let counts = counts.chain([(rules - self.outcomes().count(), "not reached")]);
        let counts: Vec<_> =
            counts.filter(|it| it.0 > 0).map(|(n, name)| format!("{n} {name}")).collect();
        let counts =
            format!("{}: {}; {instances} proved", counted(rules, "rule"), counts.join(", "));
        match self.standing() {
            _ if rules == 0 => "no pass: no `simplify` or `simplify_skeleton` rule was read".into(),
            Standing::Proved => {
                format!("every rule is proved: {}, {instances}", counted(rules, "rule"))
            }
            Standing::Bounded => format!("{counts}; the list has each rule that is not proved"),
            _ => format!("no pass: {counts}"),
        }
    }
}
