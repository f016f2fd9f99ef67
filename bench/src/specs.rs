//! `bench specs DIR`: how many of the specs that t27c and zig run get a verdict from `t27 check`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use cli_output::{inline, line, note};
use serde::Deserialize;
use supervisor::Scratch;

use super::program::Macroonz;
use super::{Bound, Options, Target};

/// 58 of the 68 that run in t27's own repository.
const WITH_VERDICT: Bound = Bound::AtLeast(85.0);

#[derive(Deserialize)]
struct Checked {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    state: String,
    class: String,
    /// Whether t27c and zig ran a test of it.
    run: bool,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let Some(folder) = &options.folder else {
        ensure!(options.name.is_none(), "name a folder of specs: `cargo xtask bench specs DIR`");
        line("not measured: it needs a folder of specs");
        return Ok(Vec::new());
    };
    let (macroonz, scratch) = (Macroonz::prepare(options)?, Scratch::new()?);
    let json = scratch.path().join("check.json");
    note("Checking the specs");
    let finished = macroonz.t27(None, "check").arg(folder).arg("--json").arg(&json).run()?;
    let said =
        || format!("the check left no report: {}", String::from_utf8_lossy(&finished.stderr));
    let Checked { files } = serde_json::from_slice(&fs::read(&json).with_context(said)?)?;
    let run: Vec<_> = files.iter().filter(|file| file.run).collect();
    ensure!(!run.is_empty(), "t27c and zig run no spec under `{}`", folder.display());

    let mut states: BTreeMap<&str, usize> = BTreeMap::new();
    for file in &run {
        *states.entry(&file.state).or_default() += 1;
        if file.state != "passing" {
            line(inline(format!("{:<16}{:<20}{}", file.state, file.class, file.path)));
        }
    }
    let judged = run.iter().filter(|file| file.class != "UNJUDGED").count();
    line(format!("\n{} specs, of which t27c and zig run {}", files.len(), run.len()));
    states.iter().for_each(|(state, count)| line(format!("{count:>8}  {state}")));
    line(format!("{judged} of {} get a verdict\n", run.len()));
    let percent = 100.0 * judged as f64 / run.len() as f64;
    Ok(vec![Target::new("Percent of those that run which get a verdict", percent, WITH_VERDICT)])
}
