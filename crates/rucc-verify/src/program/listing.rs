//! The `--report` file: the rules that have only a bounded proof, in Markdown.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use crate::{Account, Report, Rule, Verdict};
use anyhow::{Result, bail};
use cli_output::{inline, line};

use super::cannot;

/// The format's version stands in a comment that starts so.
const VERSION_MARK: &str = "<!-- rucc-verify report ";
const VERSION: u32 = 2;
/// Its entries lack the replacement and the claim. Such a list is still checked, for what it holds.
const SHORT_VERSION: u32 = 1;

/// Some 50,000 entries, and so far more than anybody reviews.
const MAX_BYTES: u64 = 16 << 20;

const SHORT_CAVEAT: &str = ", but holds no replacements: run once without --check to add them";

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
pub(super) struct Listing {
    entries: String,
    short_entries: String,
    count: usize,
}

impl Listing {
    pub(super) fn of(account: &Account) -> Listing {
        let mut listing = Listing::default();
        for file in account.files() {
            // With a file that has none, the run fails and the list is not used.
            if let Some(report) = file.report() {
                listing.add(file.path(), file.rules(), report);
            }
        }
        listing
    }

    fn add(&mut self, file: &Path, rules: &[Rule], report: &Report) {
        if report.bounded() > 0 {
            let heading = format!("## {}\n\n", code(&inline(file.display())));
            self.entries += &heading;
            self.short_entries += &heading;
        }
        for (rule, outcome) in rules.iter().zip(report.outcomes()) {
            let Verdict::Bounded(widths) = outcome.verdict() else { continue };
            let pattern = code(&rule.pattern_text());
            let guard = rule.guard_text().map(|guard| format!(" when {}", code(&guard)));
            let (guard, reason) = (guard.unwrap_or_default(), prose(rule.bounded().unwrap_or("")));
            let [replacement, claim] = rule.conclusion_text().map(|text| code(&text));
            let end = format!("{guard}, proved at {widths}: {reason}\n");
            self.entries += &format!("- {pattern} to {replacement} with the claim {claim}{end}");
            self.short_entries += &format!("- {pattern}{end}");
            self.count += 1;
        }
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        storage::write(path, self.text(VERSION)).map_err(cannot("write", path))?;
        line(format!("rucc-verify: wrote {}", inline(path.display())));
        Ok(())
    }

    /// How the file differs from the list, if it does.
    pub(super) fn difference(&self, path: &Path) -> Result<Option<String>> {
        let name = inline(path.display());
        let (stored, state) = match storage::read_text(path, MAX_BYTES) {
            Ok(stored) => (stored, "out of date"),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (String::new(), "out of date, for there is no such file")
            }
            Err(error) => return Err(cannot("read", path)(error)),
        };
        let version = content(&stored).find_map(|line| line.strip_prefix(VERSION_MARK));
        let version = version.and_then(|rest| rest.strip_suffix(" -->"));
        let is_short = version.is_some_and(|it| storage::check_version(it, SHORT_VERSION).is_ok());
        let text = self.text(if is_short { SHORT_VERSION } else { VERSION });
        let version = version.filter(|_| !is_short);
        if let Some(Err(other)) = version.map(|version| storage::check_version(version, VERSION)) {
            bail!("`{name}` is a report of another version: {}", inline(other));
        }
        if content(&stored).eq(content(&text)) {
            let caveat = if is_short && self.count > 0 { SHORT_CAVEAT } else { "" };
            line(format!("rucc-verify: {name} is up to date{caveat}"));
            return Ok(None);
        }
        let mut message = format!("`{name}` is {state}: run again without --check to write it");
        for (change, these, others) in [("added", &text, &stored), ("removed", &stored, &text)] {
            let others: HashSet<_> = content(others).collect();
            let changed = content(these).filter(|line| !others.contains(line));
            for bullet in changed.filter_map(|line| line.strip_prefix("- ")) {
                message += &format!("\n  {change}: {bullet}");
            }
        }
        Ok(Some(message))
    }

    fn text(&self, version: u32) -> String {
        let entries = if version == SHORT_VERSION { &self.short_entries } else { &self.entries };
        let head = format!("{PREAMBLE}\n{VERSION_MARK}{version} -->\n");
        let count = match self.count {
            0 => return format!("{head}\nNo rule is on this list.\n"),
            1 => "One rule is".into(),
            count => format!("{count} rules are"),
        };
        format!("{head}\n{count} on this list.\n\n{entries}")
    }
}

/// The lines that say something, since an editor may change the blanks around them.
fn content(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty())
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
    for c in inline(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")).chars() {
        if "\\`*_[]<>&~$".contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}
