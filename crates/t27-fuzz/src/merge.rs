//! Joining the shards of a run.
//!
//! A shard's report holds its counts and its reductions, and not only what it concluded. So a merge
//! checks that the reports are of one run, adds them up, and concludes once more by the same code
//! as a run does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use t27_oracle::ToolBuild;

use crate::error::{Error, Result};
use crate::fixture::Status;
use crate::out::OutFolder;
use crate::report::{self, Explanation, Finding, Omission, Report, Standing, add, keep_first};
use crate::selection::{CaseId, Shard};
use crate::text::first_few;
use crate::{files, profile};

/// An error names this many missing shards, and counts the rest.
const MISSING_NAMED: usize = 20;

/// Leaves room for a number and an extension in the 255 bytes of a file's name.
const MAX_NAME_BYTES: usize = 200;

/// Where a merge writes, and what it tolerates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MergeSettings {
    /// The folder for the results.
    pub out: PathBuf,
    /// Another file to store the report in, besides the folder's `latest.json`.
    pub json: Option<PathBuf>,
    /// Whether to go on without the shards that are missing, unreadable or cut short. The report is
    /// then marked as partial.
    pub allow_incomplete: bool,
}

impl MergeSettings {
    /// A merge into `out` that needs every shard.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self { out: out.into(), json: None, allow_incomplete: false }
    }
}

struct Part<'a> {
    folder: &'a Path,
    report: Report,
}

/// Joins the results in the folders of a run's shards into those of the whole run.
///
/// A shard that is missing, repeated or cut short, or that is from another seed, profile or build
/// of a tool, is refused by name. A damaged finding counts as a disagreement left unreduced.
pub fn merge(folders: &[PathBuf], settings: &MergeSettings) -> Result<Report> {
    let (mut parts, mut omissions) = (Vec::new(), Vec::new());
    let mut leave_out = |what: String| omissions.push(Omission::new(Standing::Chosen, what));
    for folder in folders {
        match Part::read(folder) {
            Ok(part) => parts.push(part),
            // A shard that was killed leaves a folder with no report, or none at all.
            Err(error) if settings.allow_incomplete => {
                leave_out(format!("a shard's folder: {error}"))
            }
            Err(error) => return Err(error),
        }
    }
    parts.sort_by(|a, b| a.report.shards.cmp(&b.report.shards));
    // One that was stopped before it had a profile has nothing to give, and would be taken for
    // a shard of another run.
    let never_began = |part: &mut Part<'_>| {
        settings.allow_incomplete && part.report.partial && part.report.counts.cases == 0
    };
    let mut crashes = Vec::new();
    for Part { folder, report } in parts.extract_if(.., never_began) {
        leave_out(format!("`{}`: {}", folder.display(), report.reasons.join("; ")));
        crashes.extend(report.account.crashes);
    }
    let missing = check(&parts, settings.allow_incomplete)?;

    let (mut cases, max_saved) = (BTreeMap::new(), parts[0].report.working.max_saved);
    for part in &mut parts {
        cases.extend(part.saved_cases());
        keep_first(&mut cases, max_saved);
    }
    let mut whole = parts.into_iter().map(|part| part.report).reduce(join).expect("checked");
    whole.partial |= !missing.is_empty();
    whole.missing_shards = missing;
    whole.working.omissions.extend(omissions);
    whole.account.crashes.extend(crashes);

    let out = OutFolder::lock(&settings.out)?;
    settings.json.as_deref().map_or(Ok(()), report::check_replaceable)?;
    whole.profile = profile::save(&whole.profile.content, out.path())?;
    whole.publish(out, settings.json.as_deref(), &cases)?;
    Ok(whole)
}

/// Gives the shards that are missing.
fn check(parts: &[Part<'_>], allow_incomplete: bool) -> Result<Vec<Shard>> {
    let refuse = |cause: String| Err(Error::Merge(cause));
    let Some((first, any)) = parts.first().and_then(|p| Some((p, *p.report.shards.first()?)))
    else {
        return refuse("no folder has the results of a shard".to_owned());
    };
    let mut seen: BTreeMap<Shard, &Path> = BTreeMap::new();
    for part in parts {
        let (here, there) = (part.folder.display(), first.folder.display());
        if part.report.partial && !allow_incomplete {
            return refuse(format!("the run in `{here}` was cut short"));
        }
        for ((what, own), (_, other)) in part.identity().into_iter().zip(first.identity()) {
            if own != other {
                return refuse(format!("`{here}` has {what} {own}, but `{there}` has {other}"));
            }
        }
        for shard in &part.report.shards {
            if let Some(other) = seen.insert(*shard, part.folder) {
                return refuse(format!(
                    "shard {shard} is in both `{}` and `{here}`",
                    other.display()
                ));
            }
        }
    }
    let missing: Vec<Shard> = any.siblings().filter(|shard| !seen.contains_key(shard)).collect();
    if missing.is_empty() || allow_incomplete {
        return Ok(missing);
    }
    let named: Vec<_> = missing.iter().take(MISSING_NAMED).map(Shard::to_string).collect();
    refuse(match missing.len() {
        1 => format!("shard {} is missing", named[0]),
        count if count == named.len() => format!("shards {} are missing", named.join(", ")),
        count => format!("{count} shards are missing, starting with {}", named.join(", ")),
    })
}

impl<'a> Part<'a> {
    /// Leaves out the findings that could not be published, so that they cost the merge no other.
    fn read(folder: &'a Path) -> Result<Self> {
        let path = folder.join(report::FILE_NAME);
        let mut report = Report::read(&path)?;
        report.working.reductions.retain(|reduction| {
            let Explanation::New(finding) = &reduction.explanation else { return true };
            let origin = reduction.origin;
            let Err(cause) = check_finding(finding) else { return true };
            let what = format!("`{}`: the finding of {origin} is damaged: {cause}", path.display());
            report.account.warnings.insert(what);
            false
        });
        // A merge of shards of which only some ran out of time does not say how far it got.
        if let ([shard], Some(cases), None) =
            (&report.shards[..], report.requested, report.working.reached)
            && !report.partial
            && report.counts.cases != shard.count_of(report.first, cases)
        {
            return Err(Error::content(
                &path,
                "it is damaged: its cases are not those of its shard",
            ));
        }
        Ok(Self { folder, report })
    }

    /// All that the shards of one run have in common.
    fn identity(&self) -> [(&'static str, String); 18] {
        let report = &self.report;
        let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
        let list = |items: Vec<String>| or_none(items.join(", "));
        let builds = |tools: &[ToolBuild]| {
            list(
                tools
                    .iter()
                    .map(|tool| format!("{} {:.16} ({})", tool.name, tool.hash, tool.version))
                    .collect(),
            )
        };
        let fixtures = report.fixtures.iter().map(|replay| (replay.name.as_str(), replay.status));
        let counts = report.shards.iter().take(1).map(|shard| shard.count().to_string());
        [
            ("the seed", report.seed.to_string()),
            ("a shard count of", list(counts.collect())),
            ("the first case", report.first.to_string()),
            ("a case count of", list(report.requested.iter().map(u64::to_string).collect())),
            ("the generator version", report.generator.to_string()),
            ("the engines", list(report.engines.keys().map(ToString::to_string).collect())),
            ("the tool builds", builds(&report.tools)),
            ("the baseline builds", builds(&report.baseline_tools)),
            ("avoidance", if report.avoid { "on" } else { "off" }.to_owned()),
            ("traps by kind", if report.traps_by_kind { "on" } else { "off" }.to_owned()),
            ("overflow", if report.overflow_wraps { "wrap" } else { "trap" }.to_owned()),
            ("guidance", if report.guidance.is_empty() { "off" } else { "on" }.to_owned()),
            ("the profile", report.profile.id.clone()),
            ("the set of fixtures", fixtures_id(fixtures)),
            ("fixtures of the text", or_none(report.working.fixture_texts.clone())),
            ("limits of", or_none(report.working.limits.clone())),
            ("`--t27b-check`", if report.working.t27b_check { "on" } else { "off" }.to_owned()),
            ("a quota per signature of", report.working.per_signature.to_string()),
        ]
    }

    /// Those whose files came along: a shard's `latest.json` is enough to merge it.
    fn saved_cases(&mut self) -> Vec<(CaseId, String)> {
        let (mut cases, mut lost) = (Vec::new(), Vec::new());
        for (id, file) in &self.report.saved {
            let path = self.folder.join(file);
            let is_there = files::stays_inside(file) && path.is_file();
            match is_there.then(|| files::read(&path, files::MAX_TEXT_BYTES)) {
                Some(Ok(text)) => cases.push((*id, text)),
                Some(Err(_)) | None => lost.push(file),
            }
        }
        if !lost.is_empty() {
            let (folder, lost) = (self.folder.display(), first_few(lost));
            let what = format!("saved cases that are missing or unreadable in `{folder}`: {lost}");
            self.report.working.omissions.push(Omission::new(Standing::Allowed, what));
        }
        cases
    }
}

/// A digest of each fixture's name and status, as a report stores them.
fn fixtures_id<'a>(fixtures: impl Iterator<Item = (&'a str, Status)>) -> String {
    files::digest(serde_json::json!(fixtures.collect::<Vec<_>>()).to_string())
}

fn check_finding(finding: &Finding) -> Result<(), String> {
    if finding.name.len() > MAX_NAME_BYTES || finding.name.contains(char::is_control) {
        return Err("no file can have its name".to_owned());
    }
    finding.fixture().map(drop).map_err(|error| error.to_string())
}

fn join(mut whole: Report, part: Report) -> Report {
    whole.partial |= part.partial;
    whole.seconds = whole.seconds.max(part.seconds);
    whole.shards.extend(part.shards);
    whole.guidance.extend(part.guidance);
    whole.counts.merge(part.counts);
    whole.account.crashes.extend(part.account.crashes);
    whole.account.warnings.extend(part.account.warnings);
    for omission in part.working.omissions {
        if !whole.working.omissions.contains(&omission) {
            whole.working.omissions.push(omission);
        }
    }
    for (own, other) in whole.engines.values_mut().zip(part.engines.into_values()) {
        own.unsupported.extend(other.unsupported);
        own.lost.extend(other.lost);
        own.lost.sort_unstable();
        own.lost.dedup();
        own.passed_probes = own.passed_probes.into_iter().chain(other.passed_probes).min();
    }
    for (engine, count) in part.not_replayed {
        whole.not_replayed.entry(engine).or_insert(count);
    }
    for (own, other) in whole.fixtures.iter_mut().zip(part.fixtures) {
        own.removed = own.removed.saturating_add(other.removed);
        if other.state > own.state {
            (own.state, own.observed) = (other.state, other.observed);
        }
    }
    for probe in part.failed_probes {
        let same = |own: &report::FailedProbe| {
            (own.construct, &own.engine, &own.signature)
                == (probe.construct, &probe.engine, &probe.signature)
        };
        match whole.failed_probes.iter().position(same) {
            Some(at) if probe.unexplained().is_some() => whole.failed_probes[at] = probe,
            Some(_) => {}
            None => whole.failed_probes.push(probe),
        }
    }
    let working = &mut whole.working;
    // Where one shard ran out of time and another did not, only all the cases repeat both.
    working.reached = working.reached.zip(part.working.reached).map(|(a, b)| a.max(b));
    working.reductions.extend(part.working.reductions);
    let mut suspects = working.suspects.drain(..).collect();
    add(&mut suspects, part.working.suspects);
    working.suspects.extend(suspects);
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_names_a_set_of_fixtures_is_pinned() {
        let id = fixtures_id([("a", Status::Open), ("b", Status::Fixed)].into_iter());
        assert_eq!(id, files::digest(r#"[["a","open"],["b","fixed"]]"#));
    }
}
