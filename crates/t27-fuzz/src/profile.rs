//! The profile of a run: what each engine's lacks and open defects leave of the language.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use t27_gen::{Lane, Profile, ProfileError, Trigger};
use t27_lang::Constructs;
use t27_oracle::EngineName;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

use crate::error::{Error, Result};
use crate::files;
use crate::fixture::{Fixture, Fixtures};
use crate::report::SavedProfile;

/// Starts the first line of a saved profile.
const GENERATOR: &str = "# For generator ";

/// The profile of a run on the reference alone, if each open one of `fixtures` still fails.
pub fn default_profile(fixtures: &Fixtures) -> Result<Profile> {
    let fixtures = fixtures.shared_among(&[EngineName::REFERENCE]);
    let open: Vec<_> = fixtures.open().collect();
    derive(&[(EngineName::REFERENCE, Constructs::default())], &open)
}

/// Reads a profile that a run saved. It logs a warning if that was for another version of the
/// generator; [`Settings::load_profile`](crate::Settings::load_profile) puts that in the report.
pub fn read_profile(path: &Path) -> Result<Profile> {
    let (profile, warning) = read(path)?;
    warning.inspect(|warning| tracing::warn!("{warning}"));
    Ok(profile)
}

/// Also gives the warning, if one is due.
pub(crate) fn read(path: &Path) -> Result<(Profile, Option<String>)> {
    let text = files::read(path, files::MAX_TEXT_BYTES)?;
    let version = text.lines().next().and_then(|first| first.strip_prefix(GENERATOR));
    let warning = version.filter(|version| version.parse() != Ok(t27_gen::VERSION)).map(|_| {
        let path = path.display();
        format!("`{path}` is from another version of the generator: its cases will differ")
    });
    let wrong = |cause: toml::de::Error| {
        let before = text.bytes().take(cause.span().unwrap_or_default().start);
        let line = before.filter(|byte| *byte == b'\n').count() + 1;
        Error::content(path, format!("line {line}: not a profile: {}", cause.message()))
    };
    let table = DeTable::parse(&text).map_err(wrong)?;
    // Judged first, since another format may have any shape.
    if let Some(format) = table.get_ref().get("format")
        && let Ok(format) = u32::deserialize(ValueDeserializer::from(format.clone()))
        && format != Profile::FORMAT
    {
        return Err(Error::content(path, ProfileError::Format(format)));
    }
    Ok((Profile::deserialize(Deserializer::from(table)).map_err(wrong)?, warning))
}

/// Half of the cases go to all engines at once. The other half is shared out among the engines
/// alone, so that what one of them cannot do never hides a defect of another.
pub(crate) fn derive(lacks: &[(EngineName, Constructs)], failing: &[&Fixture]) -> Result<Profile> {
    let lane = |engines: &[(EngineName, Constructs)], weight: usize| {
        let is_theirs = |f: &&&Fixture| engines.iter().any(|(name, _)| name == f.engine());
        Lane::new(
            engines.iter().map(|(name, _)| name.to_string()).collect(),
            weight as u32,
            engines.iter().map(|(_, lacks)| *lacks).collect(),
            failing.iter().filter(is_theirs).flat_map(|fixture| triggers(fixture)).collect(),
        )
    };
    let shared = lane(lacks, lacks.len());
    let alone = lacks.chunks(1).map(|engine| lane(engine, 1));
    let wider: Vec<_> = alone
        .filter(|lane| (lane.without, &lane.avoid) != (shared.without, &shared.avoid))
        .collect();
    Profile::new([vec![shared], wider].concat())
        .map_err(|cause| Error::Settings(format!("the engines leave nothing to generate: {cause}")))
}

/// A fixture's triggers are `NAME`, `NAME/2` and so on. No name of a file holds a slash.
fn triggers(fixture: &Fixture) -> BTreeMap<String, Trigger> {
    let name = |nth| match nth {
        1 => fixture.name().to_owned(),
        _ => format!("{}/{nth}", fixture.name()),
    };
    (1..).map(name).zip(fixture.triggers().iter().cloned()).collect()
}

/// The name of the fixture that a trigger of a profile is from.
pub(crate) fn fixture_of(trigger: &str) -> &str {
    trigger.split_once('/').map_or(trigger, |(name, _)| name)
}

/// A lane that names no engine is for all.
pub(crate) fn is_for(lane: &Lane, engine: &EngineName) -> bool {
    lane.audience.is_empty() || lane.audience.iter().any(|name| name == engine.as_str())
}

/// For each lane, the engines of the run that its cases are for.
pub(crate) fn audiences(profile: &Profile, engines: &[EngineName]) -> Result<Vec<Vec<EngineName>>> {
    let misfit = |cause: String| Err(Error::Settings(format!("the profile does not fit: {cause}")));
    let lanes = profile.lanes();
    if let Some(idle) = engines.iter().find(|e| !lanes.iter().any(|lane| is_for(lane, e))) {
        return misfit(format!("it has no case for the engine `{idle}`"));
    }
    if let Some(lane) = lanes.iter().find(|lane| !engines.iter().any(|e| is_for(lane, e))) {
        return misfit(format!(
            "it has cases for `{}`, which is not run",
            lane.audience.join("`, `")
        ));
    }
    let audience = |lane| engines.iter().filter(|engine| is_for(lane, engine)).cloned().collect();
    Ok(lanes.iter().map(audience).collect())
}

/// Names the file by its content, so that a later run in the folder spoils no repeat command.
pub(crate) fn save(profile: &Profile, folder: &Path) -> Result<SavedProfile> {
    let tables = toml::to_string(profile).expect("a profile is made of tables, lists and strings");
    let text = format!("{GENERATOR}{}\n{tables}", t27_gen::VERSION);
    let id = files::digest(&text);
    let file = format!("profiles/{id}.toml");
    files::write(&folder.join(&file), &text)?;
    Ok(SavedProfile { id, file, content: profile.clone() })
}
