//! The targets of `fuzz/`, and the files of this repository that each starts from.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use xtask::workspace;

/// A longer rule file or model is cut at its blank lines, since most of a run would go to reading it.
const SHORT_BYTES: usize = 4096;

pub(super) struct Target {
    pub(super) name: &'static str,
    /// Folders, from the top of the repository.
    places: &'static [&'static str],
    extension: &'static str,
    /// The seeds that a file with this path and text gives.
    cut: fn(&Path, String) -> Vec<String>,
}

pub(super) const TARGETS: &[Target] = &[
    Target { name: "t27", places: &["fixtures"], extension: "t27", cut: without_comments },
    Target { name: "fixture", places: &["fixtures/t27"], extension: "t27", cut: with_triggers },
    Target { name: "rules", places: &["fixtures/rules", "specs"], extension: "rules", cut: pieces },
    Target {
        name: "model",
        places: &["fixtures/rules", "specs"],
        extension: "model",
        cut: with_rules,
    },
    Target { name: "lcov", places: &["crates/lcov/tests"], extension: "info", cut: whole },
    Target {
        name: "toml",
        places: &["fixtures/formats", "fuzz/seeds"],
        extension: "toml",
        cut: whole,
    },
    Target { name: "dictionary", places: &["fixtures/formats"], extension: "dict", cut: whole },
    Target {
        name: "stored",
        places: &["fixtures/formats", "docs/runs"],
        extension: "json",
        cut: whole,
    },
    Target { name: "tool_output", places: &["fuzz/seeds"], extension: "out", cut: whole },
];

impl Target {
    /// Adds its seeds to a corpus. They are named by their content, so a second call adds nothing.
    pub(super) fn seed(&self, corpus: &Path) -> Result<()> {
        for seed in self.seeds()? {
            let path = corpus.join(format!("seed-{:.16}", blake3::hash(seed.as_bytes()).to_hex()));
            workspace::write(&path, seed)?;
        }
        Ok(())
    }

    fn seeds(&self) -> Result<Vec<String>> {
        let mut seeds = Vec::new();
        for place in self.places {
            for path in workspace::files(&workspace::root().join(place), self.extension)? {
                seeds.extend((self.cut)(&path, workspace::read(&path)?));
            }
        }
        ensure!(!seeds.is_empty(), "the target `{}` has no seed in {:?}", self.name, self.places);
        Ok(seeds)
    }
}

fn whole(_: &Path, text: String) -> Vec<String> {
    vec![text]
}

fn pieces(_: &Path, text: String) -> Vec<String> {
    match text.len() {
        ..=SHORT_BYTES => vec![text],
        _ => text.split("\n\n").map(str::to_owned).collect(),
    }
}

fn without_comments(_: &Path, text: String) -> Vec<String> {
    vec![text.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect()]
}

fn with_triggers(_: &Path, text: String) -> Vec<String> {
    let triggers = text.lines().filter_map(|line| line.strip_prefix("// trigger: "));
    triggers.chain([text.as_str()]).map(str::to_owned).collect()
}

fn with_rules(model: &Path, text: String) -> Vec<String> {
    // A model that is only included has no rules beside it.
    pieces(model, text + &fs::read_to_string(model.with_extension("rules")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_of_the_project_has_seeds() {
        let sources = workspace::files(&workspace::root().join("fuzz/fuzz_targets"), "rs").unwrap();
        assert_eq!(sources.len(), TARGETS.len());
        for target in TARGETS {
            assert!(sources.iter().any(|source| source.file_stem().unwrap() == target.name));
            target.seeds().unwrap();
        }
    }
}
