//! The files of JSON that a flag names, and that are replaced whole.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cli_output::{Exit, inline, note};
use serde_json::{Map, Value};
use t27_fuzz::Report;

use super::flags::check_writable;

/// As for a report.
const MAX_BYTES: u64 = 256 << 20;

/// What a run keeps at the top of its folder.
const RESULTS: &[&str] = &["latest.json", "report.html", ".written.json", ".lock"];

/// Finds out before the work that the file can be written, and that this destroys nothing. In
/// `--json *.t27` it is the first spec.
pub(super) fn check_replaceable(flag: &str, file: &Option<PathBuf>) -> Result<()> {
    check_writable(file)?;
    let Some(path) = file else { return Ok(()) };
    // A stream is added to, even where a file is behind it.
    let is_stream =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it));
    let what = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("t27")) {
        "the name of a module"
    } else if is_stream || !path.is_file() {
        return Ok(());
    } else {
        match storage::read_text(path, MAX_BYTES) {
            Ok(text) if text.trim().is_empty() => return Ok(()),
            Ok(text) => match serde_json::from_str::<Map<String, Value>>(&text) {
                Ok(keys) if keys.contains_key("fuzz") => "the report of a run",
                Ok(_) => return Ok(()),
                Err(_) => "there already, and is no JSON object",
            },
            Err(cause) => {
                bail!("cannot read `{}`, which {flag} would replace: {cause}", path.display())
            }
        }
    };
    bail!("{flag} will not write `{}`: it is {what}", path.display())
}

/// Does the work of a command with `--lab-json`. After an error the file says so, and not what the
/// last run found.
pub(super) fn with_lab_summary(
    lab: &Option<PathBuf>,
    json: &Option<PathBuf>,
    out: &Path,
    work: impl FnOnce() -> Result<Exit>,
) -> Result<Exit> {
    let Some(path) = lab else { return work() };
    check_replaceable("--lab-json", lab)?;
    let others = RESULTS.iter().map(|name| out.join(name)).chain(json.clone());
    let is_stream = path.exists() && !path.is_file();
    if !is_stream && others.map(|other| resolved(&other)).any(|other| other == resolved(path)) {
        bail!("--lab-json will not write `{}`: another result goes there", path.display());
    }
    work().inspect_err(|error| {
        if let Err(also) = Report::write_lab_failure(path, &error.to_string()) {
            note(inline(also));
        }
    })
}

/// One spelling of a path that need not be there yet.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    fs::canonicalize(&path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolved(folder).join(name),
        None => path.clone(),
    })
}
