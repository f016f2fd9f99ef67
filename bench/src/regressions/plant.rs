//! One build of t27c that has every regression, each behind a switch.
//!
//! Only `t27c gen` is needed, so the build is t27c's `compiler.rs` and `use_resolve.rs` under a small
//! `main` of our own. That takes no dependency and no build script, and rustc makes no code for the
//! other back ends. The benchmark holds its Zig against the published program's on every case.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli_output::note;
use supervisor::{Job, Scratch};
use toolbox::Toolbox;
use xtask::child::succeed;
use xtask::workspace;

use super::list::{Edit, PASSES, Regression, Site};

/// The release whose source the sites are places in, and how the BLAKE3 hash of that file starts.
const VERSION: &str = "0.5.2";
const SOURCE_HASH: &str = "7f05d4d453304ee814e355b3840f0ed6";

const MAIN: &str = include_str!("main.rs.in");

/// As in the published program, the compiler's own arithmetic wraps. Unoptimised, it would take
/// longer over one run's cases than optimising does.
const RUSTC_FLAGS: [&str; 5] =
    ["--edition=2021", "--cap-lints=allow", "-Copt-level=1", "-Cdebug-assertions=no", "main.rs"];

/// The built program.
pub(super) struct Planted(PathBuf);

impl Planted {
    /// Builds it, unless the same sources were built before.
    pub(super) fn build(regressions: &[Regression]) -> Result<Self> {
        let published = Toolbox::from_env()?.crate_source("t27c", VERSION)?.join("src");
        let source = workspace::read(&published.join("compiler.rs"))?;
        let hash = blake3::hash(source.as_bytes()).to_hex();
        ensure!(hash.starts_with(SOURCE_HASH), "t27c's `compiler.rs` has another hash: {hash}");
        let compiler = without_serde(&plant(&source, regressions)?);

        let key = blake3::hash([&compiler, MAIN, &RUSTC_FLAGS.concat()].concat().as_bytes());
        let folder = workspace::target_folder()?.join("regressions");
        let program = folder.join(format!("t27c-{:.16}", key.to_hex()));
        if !program.exists() {
            note("Building t27c with its regressions");
            fs::create_dir_all(&folder)?;
            let scratch = Scratch::new_in(&folder)?;
            let file = |name| scratch.path().join(name);
            fs::copy(published.join("use_resolve.rs"), file("use_resolve.rs"))?;
            fs::write(file("compiler.rs"), compiler)?;
            fs::write(file("main.rs"), MAIN)?;
            succeed(&Job::new("rustc").args(RUSTC_FLAGS).current_dir(scratch.path()))?;
            fs::rename(file("main"), &program)?;
        }
        Ok(Self(program))
    }

    /// A t27c in `folder` with the switch `name` on. No switch is on under any other name.
    pub(super) fn with(&self, name: &str, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(name);
        fs::copy(&self.0, &path)?;
        Ok(path)
    }
}

/// The syntax tree derives `Serialize`, which `gen` does not use.
fn without_serde(source: &str) -> String {
    source.replacen("use serde::Serialize;", "", 1).replacen(", Serialize)", ")", 2)
}

/// `source` with each regression, and a switch for each pass.
fn plant(source: &str, regressions: &[Regression]) -> Result<String> {
    let mut insertions = Vec::new();
    let before = |name: &str, code: &str| format!("if crate::is_on({name:?}) {{ {code} }} ");
    for Regression { name, site, edit, .. } in regressions {
        let Range { start, end } = find(source, site).with_context(|| name.clone())?;
        match edit {
            Edit::Before(code) => insertions.push((start, before(name, code))),
            Edit::Instead(code) => insertions.extend([
                (start, format!("({}else {{ ", before(name, code))),
                (end, " })".to_owned()),
            ]),
        }
    }
    for (name, function, nothing) in PASSES {
        insertions.push((body(source, function)?.start, before(name, nothing)));
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut planted = source.to_owned();
    insertions.iter().rev().for_each(|(at, text)| planted.insert_str(*at, text));
    Ok(planted)
}

/// The text between the braces of the first function of that name. It goes by indentation.
fn body(source: &str, function: &str) -> Result<Range<usize>> {
    let found = || {
        let head = source.find(&format!("fn {function}("))?;
        let line = source[..head].rsplit('\n').next()?;
        let indent = &line[..line.len() - line.trim_start().len()];
        let start = head + source[head..].find("{\n")? + 1;
        Some(start..start + source[start..].find(&format!("\n{indent}}}"))?)
    };
    found().with_context(|| format!("there is no function `{function}`"))
}

fn find(source: &str, Site { function, at, nth }: &Site) -> Result<Range<usize>> {
    let body = body(source, function)?;
    let in_comment = |start: &usize| {
        source[..*start].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with("//"))
    };
    let starts = source[body.clone()].match_indices(at).map(|(start, _)| body.start + start);
    let start = starts.filter(|start| !in_comment(start)).nth(nth.unwrap_or(1) - 1);
    let start = start.with_context(|| format!("`{function}` has no such `{at}`"))?;
    Ok(start..start + at.len())
}

#[test]
fn a_site_is_in_its_function_and_in_no_comment() {
    let source = "fn f() {\n    a + b\n}\nfn g() {\n    // a + b\n    a + b - (a + b)\n}\nfn h() {\n    c\n}\n";
    let find = |at: &str, nth| {
        let found = find(source, &Site { function: "g".into(), at: at.into(), nth });
        found.map(|site| source[site.end..].lines().next().unwrap()).map_err(|e| e.to_string())
    };
    assert_eq!(find("a + b", None), Ok(" - (a + b)"));
    assert_eq!(find("a + b", Some(2)), Ok(")"));
    assert_eq!(find("c", None), Err("`g` has no such `c`".into()));
}
