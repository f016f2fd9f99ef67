//! The two nights on Slurm, and what their merges must hold.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use supervisor::Exit;

use super::host::Host;
use super::slurm::{SHARDS, Slurm};
use xtask::child::printed;
use xtask::workspace::read;

/// The keys of a t27 report that say how a run was made, and not what it found.
const NOT_COUNTS: &[&str] = &["seconds", "shards", "repeat"];

/// Long enough for a shard to be caught at work.
const FUZZ_SECONDS: &str = "5";

/// The targets of the coverage night, in order, each with its number of defects.
const TARGETS: [(&str, usize); 2] = [("flawed", 1), ("sound", 0)];

const MANIFEST: &str = r#"
[package]
name = "subject"
edition = "2024"

[workspace]
"#;

const FUZZ_MANIFEST: &str = r#"
[package]
name = "subject-fuzz"
edition = "2024"
metadata.cargo-fuzz = true

[dependencies]
libfuzzer-sys = "0.4"
subject.path = ".."

[workspace]
"#;

const LIBRARY: &str = r#"
pub fn sound(data: &[u8]) -> usize {
    match data {
        [b'(', inner @ .., b')'] => inner.len(),
        [b'-', b'-', ..] => 2,
        _ => 0,
    }
}

pub fn flawed(data: &[u8]) {
    if data.starts_with(b"FUZ!") {
        panic!("the planted panic");
    }
}
"#;

pub(super) fn t27(host: &Host, cases: u32) -> Result<String> {
    let slurm = Slurm::start(host)?;
    let submit = slurm.submit("t27-lab").env("RUN_ID", "trial").env("CASES", cases.to_string());
    let code = slurm.troubled_night(&submit, "--test-no-exec")?;
    ensure!(code != 2, "the night could not check");
    let night = json(&host.path("lab/latest/latest.json"))?["fuzz"].take();

    let seed = night["seed"].to_string().replace('"', "");
    let whole = host.job(&format!("macroonz t27 fuzz --cases {cases} --seed {seed} --out whole"));
    let whole = whole.run()?;
    ensure!(whole.exit == Exit::Code(code), "the night exited with {code}:\n{}", printed(&whole));
    let whole = json(&host.path("whole/latest.json"))?["fuzz"].take();
    let keys = whole.as_object().context("the report is no object")?.keys();
    let keys: Vec<_> = keys.filter(|key| !NOT_COUNTS.contains(&key.as_str())).collect();
    let differing: Vec<_> = keys.iter().filter(|&&key| whole[key] != night[key]).collect();
    ensure!(differing.is_empty(), "the night and the unsharded run differ in {differing:?}");
    ensure!(night["cases"] == cases, "the night has {} cases", night["cases"]);
    Ok(format!(
        "{SHARDS} shards, two of them started again, equal one run in {} keys: {cases} cases, {} \
         tests, {} agree",
        keys.len(),
        night["tests"],
        night["agree"],
    ))
}

/// The night must find the planted panic and nothing else, and count all that its shards stored.
pub(super) fn cover(host: &Host) -> Result<String> {
    write_project(host)?;
    let slurm = Slurm::start(host)?;
    let submit = slurm.submit("cover-lab").env("FUZZ_SECONDS", FUZZ_SECONDS);
    // A subject runs from a folder of that name.
    let code = slurm.troubled_night(&submit.current_dir(host.path("project")), "scratch")?;
    ensure!(code == 1, "the night exited with {code}");
    let mut stored = 0;
    let night = json(&host.path("lab/latest/night/latest.json"))?;
    for (index, (name, findings)) in TARGETS.into_iter().enumerate() {
        let report = &night["targets"][index]["report"];
        let found = report["findings"].as_array().context("a target has no report")?;
        let planted = found.iter().all(|it| it.to_string().contains("the planted panic"));
        ensure!(planted && found.len() == findings, "{name} has the findings {found:?}");
        let inputs =
            ["corpus", "artifacts"].map(|it| host.path(format!("project/fuzz/{it}/{name}")));
        let files = inputs.iter().flat_map(fs::read_dir).flatten().count();
        let checked = &report["account"]["checked"];
        ensure!(*checked == files, "the merge ran {checked} of the {files} inputs of {name}");
        stored += files;
    }
    let (lines, all) = (&night["lines"], &night["all_lines"]);
    Ok(format!(
        "{SHARDS} shards, two of them started again, find the planted panic and nothing else; their \
         {stored} inputs reach {lines} of {all} lines"
    ))
}

fn json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_str(&read(path)?)?)
}

/// A package with two fuzz targets, in `project`.
pub(super) fn write_project(host: &Host) -> Result<()> {
    let mut manifest = FUZZ_MANIFEST.to_owned();
    for (name, _) in TARGETS {
        manifest += &format!("\n[[bin]]\nname = \"{name}\"\npath = \"{name}.rs\"\n");
        let target = format!(
            "#![no_main]\nlibfuzzer_sys::fuzz_target!(|data: &[u8]| {{ subject::{name}(data); }});\n"
        );
        host.write(&format!("project/fuzz/{name}.rs"), target)?;
    }
    host.write("project/fuzz/Cargo.toml", manifest)?;
    host.write("project/Cargo.toml", MANIFEST)?;
    host.write("project/src/lib.rs", LIBRARY)
}
