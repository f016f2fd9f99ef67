//! The `--report` file: the rules that have only a bounded proof, in Markdown.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, bail};
use rucc_verify::{Report, Rule, Verdict};

use crate::output::{inline, line};
use crate::{Exit, files, refusal};

const PREAMBLE: &str = "\
# Unverified rules

Every rule that is not listed here has been proved for all values, at the width that the compiler
uses it at. For those below, the solver gave up at that width, and proved them at narrower ones.

That is evidence, and not a proof: a rule can hold at 4, 8 and 16 bits and fail at 32, as when a
constant in it is cut short. Each is accepted for the reason that its `bounded` clause gives.

`rucc-verify --report` writes this file; do not edit it. With `--check` it fails when the list has
changed, so that no rule joins the list without a reviewer seeing it.
";

#[derive(Default)]
pub(crate) struct Listing {
    entries: String,
    count: usize,
}

impl Listing {
    /// How many rules are on the list.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn add(&mut self, file: &Path, rules: &[Rule], report: &Report) {
        if report.bounded() > 0 {
            self.entries += &format!("## {}\n\n", code(&inline(file)));
        }
        for (rule, outcome) in rules.iter().zip(report.outcomes()) {
            let Verdict::Bounded(widths) = outcome.verdict() else { continue };
            let pattern = code(&rule.pattern_text());
            let guard = rule.guard_text().map(|guard| format!(" when {}", code(&guard)));
            let (guard, reason) = (guard.unwrap_or_default(), prose(rule.bounded().unwrap_or("")));
            self.entries += &format!("- {pattern}{guard}, proved at {widths}: {reason}\n");
            self.count += 1;
        }
    }

    pub(crate) fn write(&self, path: &Path) -> Result<Exit> {
        files::write(path, &self.text())?;
        line(format!("rucc-verify: wrote {}", inline(path)));
        Ok(Exit::Accepted)
    }

    pub(crate) fn check(&self, path: &Path) -> Result<Exit> {
        let (name, text) = (inline(path), self.text());
        let stored = match fs::read_to_string(path) {
            Ok(stored) => stored,
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            Err(error) => bail!("cannot read {name}: {error}"),
        };
        let stored = stored.trim_start_matches('\u{feff}');
        if stored.lines().eq(text.lines()) {
            line(format!("rucc-verify: {name} is up to date"));
            return Ok(Exit::Accepted);
        }
        let mut message = format!("{name} is out of date: run again without --check to write it");
        for (change, these, others) in [("added", &*text, stored), ("removed", stored, &*text)] {
            let bullets = these.lines().filter_map(|line| Some((line, line.strip_prefix("- ")?)));
            for (_, bullet) in bullets.filter(|(line, _)| !others.lines().any(|o| o == *line)) {
                message += &format!("\n  {change}: {bullet}");
            }
        }
        refusal::general(&message);
        Ok(Exit::Refused)
    }

    fn text(&self) -> String {
        let count = match self.count {
            0 => return format!("{PREAMBLE}\nNo rule is on this list.\n"),
            1 => "One rule is".into(),
            count => format!("{count} rules are"),
        };
        format!("{PREAMBLE}\n{count} on this list.\n\n{}", self.entries)
    }
}

/// A code span, whose fence is longer than any run of backticks in it.
fn code(text: &str) -> String {
    match text.split(|c| c != '`').map(str::len).max() {
        None | Some(0) => format!("`{text}`"),
        Some(run) => format!("{0} {text} {0}", "`".repeat(run + 1)),
    }
}

/// Text on one line, with nothing in it that Markdown would read as markup.
fn prose(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let mut safe = String::new();
    for c in words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").chars() {
        if "\\`*_[]<>&~".contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}
