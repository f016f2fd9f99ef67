//! What users stored with the release: the samples of formats, and the t27 fixtures.
//!
//! A sample is never edited, so its hash stands for it. A fixture is edited when its defect is
//! fixed, so the record keeps a copy of each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use cov_preflight::{CoverageCampaign, Encoder};
use supervisor::Scratch;
use t27_fuzz::{Fixture, Fixtures};
use t27_gen::shrink::fingerprint;
use t27_lang::Program;

use crate::files;

/// The text of each released fixture, by its path.
pub(crate) const FIXTURES: &str = "compat/release/fixtures.json";

pub(crate) fn record(root: &Path) -> Result<String> {
    let mut texts = BTreeMap::new();
    for folder in ["fixtures/t27", "fixtures/t27-samples"] {
        for path in files::of_kind(root, folder, "t27")? {
            texts.insert(path.clone(), files::read(&root.join(path))?);
        }
    }
    Ok(serde_json::to_string_pretty(&texts)? + "\n")
}

pub(crate) fn facts(root: &Path) -> Result<Vec<String>> {
    let (mut facts, scratch) = (Vec::new(), Scratch::new()?);
    let mut add = |subject: String, value: Result<String>| {
        let value = value.unwrap_or_else(|error| format!("does not open: {error}"));
        facts.push(format!("{subject}: {}", value.replace('\n', " ")));
    };

    for path in files::below(root, "fixtures/formats")? {
        let hash = blake3::hash(&fs::read(root.join(&path))?).to_hex();
        let opened = open_sample(root, &path, scratch.path());
        add(path.display().to_string(), opened.map(|how| format!("{how}, hash {}", &hash[..16])));
    }

    let texts: BTreeMap<PathBuf, String> =
        serde_json::from_str(&files::read(&root.join(FIXTURES))?)?;
    for (path, text) in texts {
        let copy = scratch.path().join(&path);
        storage::write_unsynced(&copy, &text)?;
        let opened = match path.starts_with("fixtures/t27") {
            true => Fixture::read(&copy).map(|it| identity(&it)).map_err(Into::into),
            false => {
                Program::parse(&text).map(|it| fingerprint(&it).to_string()).map_err(Into::into)
            }
        };
        add(format!("released {}", path.display()), opened);
    }

    match Fixtures::shipped() {
        Ok(all) => {
            all.iter().for_each(|it| add(format!("shipped {}", it.name()), Ok(identity(it))))
        }
        Err(error) => cli_output::note(format!("The shipped fixtures do not open: {error}")),
    }
    Ok(facts)
}

/// The three things from which a finding's id is made.
fn identity(fixture: &Fixture) -> String {
    let symptom = fixture.get("symptom").unwrap_or_default();
    format!("{} {} {symptom}", fingerprint(fixture.program()), fixture.engine())
}

/// Opens a sample with the public reader of its format, and says whether there is one.
fn open_sample(root: &Path, sample: &Path, scratch: &Path) -> Result<&'static str> {
    let (path, name) = (&root.join(sample), sample.to_string_lossy());
    let is = |folder: &str, end: &str| name.contains(folder) && name.ends_with(end);
    if is("", ".seeds.json") {
        cov_corpus::SeedPack::open(path)?;
    } else if is("", ".replay.json") {
        cov_replay::Replay::open(path)?;
    } else if is("", ".dict") {
        cov_corpus::Dictionary::read(path)?;
    } else if is("/campaign/", ".toml") {
        drop(CoverageCampaign::read(path, &[Arc::new(Choices)])?);
    } else if is("/t27-engine/", ".toml") {
        // A description is refused unless its program stands beside it.
        storage::write_executable(&scratch.join("t27b"), "#!/bin/sh\n")?;
        fs::copy(path, scratch.join("engine.toml"))?;
        t27_oracle::OwnEngine::read(&toolbox::Toolbox::from_env()?, &scratch.join("engine.toml"))?;
    } else if is("/machine/", ".toml") {
        rule_machine::Description::read(path)?;
    } else if is("/t27-run/", "/latest.json") {
        t27_fuzz::Report::read(path)?;
    } else if is("/profiles/", ".toml") {
        t27_fuzz::read_profile(path)?;
    } else if is("/t27-guided/guidance", ".json") {
        serde_json::from_str::<t27_fuzz::Guidance>(&files::read(path)?)?;
    } else if is("/cases/", ".t27") {
        Program::parse(&files::read(path)?)?;
    } else if is("", ".t27") {
        Fixture::read(path)?;
    } else {
        return Ok("no public reader");
    }
    Ok("opens")
}

/// The encoder that the sample campaign names.
struct Choices;

impl Encoder for Choices {
    fn name(&self) -> &str {
        "choices"
    }

    fn version(&self) -> u32 {
        2
    }

    fn encode(&self, candidate: &[u8]) -> Vec<u8> {
        candidate.into()
    }
}
