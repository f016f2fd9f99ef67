//! Reports that have no case: the one that a run starts from, and that of a run that never began.

use std::collections::BTreeMap;

use t27_lang::Overflow;
use t27_oracle::Limits;

use super::Settings;
use crate::engines::{self, Engines};
use crate::error::{Error, Result};
use crate::files;
use crate::out::OutFolder;
use crate::profile;
use crate::report::{self, Report};
use crate::survey::Survey;

/// Publishes the report of a run that `failure`, or else Ctrl-C, ended before its first case. It
/// repeats what was asked for, since nothing was reached.
pub(super) fn publish(
    engines: Option<&Engines>,
    settings: &Settings,
    out: OutFolder,
    failure: Option<&Error>,
) -> Result<Report> {
    let profile = settings.profile.clone().unwrap_or_default();
    let survey = engines.map(Survey::empty).unwrap_or_default();
    let mut report = report(engines, settings, survey, profile::save(&profile, out.path())?);
    engines.inspect(|engines| engines.add_incidents(&mut report.account));
    report.partial = true;
    report.failure = failure.map(Error::to_string);
    report.working.placeholder_profile = settings.profile.is_none();
    if let Some(time) = settings.time {
        report.working.command += &format!(" --seconds {}", time.as_secs().max(1));
    }
    report.publish(out, settings.json.as_deref(), &BTreeMap::new())?;
    Ok(report)
}

/// The report of a run that has judged no case yet.
pub(super) fn report(
    engines: Option<&Engines>,
    settings: &Settings,
    survey: Survey<'_>,
    profile: report::SavedProfile,
) -> Report {
    let mut account = report::Account::default();
    account.warnings.extend(settings.profile_warning());
    Report {
        format: report::FORMAT,
        conclusion: report::Conclusion::Unchecked,
        reasons: Vec::new(),
        account,
        partial: false,
        failure: None,
        seed: settings.seed,
        counts: report::Counts::new(),
        findings: Vec::new(),
        unreduced: Vec::new(),
        fixtures: survey.replays,
        not_replayed: survey.not_replayed,
        failed_probes: survey.failed_probes,
        engines: survey.engines,
        tools: engines.iter().flat_map(|all| engines::tools(&all.oracle)).collect(),
        baseline_tools: engines
            .iter()
            .flat_map(|all| &all.baseline)
            .flat_map(engines::tools)
            .collect(),
        first: settings.first,
        requested: settings.cases,
        shards: vec![settings.shard],
        missing_shards: Vec::new(),
        generator: t27_gen::VERSION,
        profile,
        avoid: settings.avoid,
        traps_by_kind: engines.is_some_and(|engines| engines.limits.traps_by_kind),
        overflow_wraps: engines.is_some_and(|engines| engines.limits.overflow == Overflow::Wrap),
        guidance: Vec::new(),
        saved: BTreeMap::new(),
        seconds: 0.0,
        repeat: String::new(),
        working: report::Working {
            command: settings.command.clone(),
            reached: None,
            placeholder_profile: false,
            per_signature: settings.per_signature.get(),
            max_saved: settings.max_saved,
            suspects: Vec::new(),
            reductions: Vec::new(),
            omissions: survey.omissions,
            t27b_check: engines.is_some_and(|engines| engines.t27b_check),
            limits: engines.map(in_words).unwrap_or_default(),
            fixture_texts: survey.fixture_texts,
        },
    }
}

/// With what the description of a user's engine says about comparing, since no flag shows that.
fn in_words(engines: &Engines) -> String {
    let Limits { timeout, fuel, .. } = engines.limits;
    let own = engines.oracle.engines().iter().filter(|it| !it.name().is_built_in());
    let described = own.map(|engine| {
        let settings = format!("{:?} {:?}", engine.conventions(), engine.unpromised_traps());
        format!(", and `{}` described as {}", engine.name(), files::digest(settings))
    });
    format!("{} ms and {} steps{}", timeout.as_millis(), fuel.0, described.collect::<String>())
}
