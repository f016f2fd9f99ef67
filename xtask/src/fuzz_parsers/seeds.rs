//! The targets of `fuzz/`, and what each starts from.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use supervisor::{Job, Scratch};

use xtask::child::succeed;
use xtask::workspace;

/// A longer rule file or model is cut at its blank lines, since most of a run would go to reading it.
const SHORT_BYTES: usize = 4096;

/// It has a loop, counts that are differences, two instantiations and an unused function.
const TINY_PROGRAM: &str = "\
fn pick<T>(first: bool, a: T, b: T) -> T {
    if first { a } else { b }
}
fn _unused() {}
fn main() {
    for n in 0..3 {
        pick(n > 0 && n < 2, 1, 2);
        pick(n == 0, 'a', 'b');
    }
}
";

pub(super) struct Target {
    pub(super) name: &'static str,
    seeds: fn() -> Result<Vec<Seed>>,
}

type Seed = Vec<u8>;

pub(super) const TARGETS: &[Target] = &[
    Target { name: "t27", seeds: || files(&["fixtures"], "t27", without_comments) },
    Target { name: "fixture", seeds: || files(&["fixtures/t27"], "t27", with_triggers) },
    Target { name: "rules", seeds: || files(&["fixtures/rules", "specs"], "rules", pieces) },
    Target { name: "model", seeds: || files(&["fixtures/rules", "specs"], "model", with_rules) },
    Target { name: "lcov", seeds: || files(&["crates/lcov/tests"], "info", whole) },
    Target { name: "toml", seeds: || files(&["fixtures/formats", "fuzz/seeds"], "toml", whole) },
    Target { name: "dictionary", seeds: || files(&["fixtures/formats"], "dict", whole) },
    Target { name: "stored", seeds: || files(&["fixtures/formats", "docs/runs"], "json", whole) },
    Target { name: "tool_output", seeds: || files(&["fuzz/seeds"], "out", whole) },
    Target { name: "coverage_map", seeds: instrumented_programs },
];

impl Target {
    /// Adds its seeds to a corpus. They are named by their content, so a second call adds nothing.
    pub(super) fn seed(&self, corpus: &Path) -> Result<()> {
        for seed in (self.seeds)()? {
            let path = corpus.join(format!("seed-{:.16}", blake3::hash(&seed).to_hex()));
            workspace::write(&path, seed)?;
        }
        Ok(())
    }
}

/// What `cut` makes of the path and the text of each such file in these folders of the repository.
fn files(
    places: &[&str],
    extension: &str,
    cut: fn(&Path, String) -> Vec<String>,
) -> Result<Vec<Seed>> {
    let mut seeds = Vec::new();
    for place in places {
        for path in workspace::files(&workspace::root().join(place), extension)? {
            seeds.extend(cut(&path, workspace::read(&path)?).into_iter().map(Seed::from));
        }
    }
    ensure!(!seeds.is_empty(), "there is no seed `*.{extension}` in {places:?}");
    Ok(seeds)
}

/// The coverage sections of [`TINY_PROGRAM`], each with a profile. A mutant of a compressed table is
/// nearly always refused, so one build has its tables plain.
fn instrumented_programs() -> Result<Vec<Seed>> {
    let scratch = Scratch::new()?;
    let at = |name| scratch.path().join(name);
    let job = |program: &Path| Job::new(program).current_dir(scratch.path());
    workspace::write(&at("tiny.rs"), TINY_PROGRAM)?;
    let seed = |compresses| {
        let rustc = job("rustc".as_ref()).args(["tiny.rs", "-Cinstrument-coverage"]);
        let rustc = rustc.arg(format!("-Cllvm-args=-enable-name-compression={compresses}"));
        succeed(&rustc.arg(format!("--remap-path-prefix={}=/", scratch.path().display())))?;
        succeed(&job(&at("tiny")).env("LLVM_PROFILE_FILE", "profile"))?;
        // Sections that are not loaded keep their addresses, and need no padding to a page.
        let sections = ["--only-section=__llvm_*", "--set-section-flags=__llvm_*=contents"];
        succeed(&job("objcopy".as_ref()).args(sections).args(["--strip-all", "tiny"]))?;
        let (binary, profile) = (fs::read(at("tiny"))?, fs::read(at("profile"))?);
        Ok([&u16::try_from(binary.len())?.to_le_bytes()[..], &binary, &profile].concat())
    };
    [true, false].into_iter().map(seed).collect()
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
            assert!(!(target.seeds)().unwrap().is_empty());
        }
    }
}
