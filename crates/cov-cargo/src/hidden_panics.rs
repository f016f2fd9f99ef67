//! Whether a target can hide a panic from a scout.
//!
//! A scout sees a panic by its hook, and goes on in the same process. Code that replaces the hook
//! and survives the panic shows it nothing. Such a target's scouts run in the copy that aborts at
//! any panic, at the price of a new process for each. So do those of any target that replaces the
//! hook while panics are expected, since only a hook knows the place that tells two panics apart.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cov_exec::Subject;

use crate::sources::{self, Sources};

const REPLACES_HOOK: [&str; 2] = ["set_hook", "take_hook"];
const SURVIVES: [&str; 2] = ["catch_unwind", "spawn"];

/// The program for its scouts. If the scan misses something, a fresh process still sees every panic
/// on the inputs that they propose.
pub(crate) fn scout_program<'a>(
    subject: &'a Subject,
    sources: &Sources<'_>,
    expects_panics: bool,
) -> &'a Path {
    let (mut replaces_hook, mut survives) = (false, expects_panics);
    let macros = files_of_macros(sources);
    for text in sources.iter().map(|it| it.text()).chain(macros.iter().map(String::as_str)) {
        let code = || text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let has = |names: [&str; 2]| code().any(|line| names.iter().any(|it| line.contains(it)));
        replaces_hook |= has(REPLACES_HOOK);
        survives |= has(SURVIVES);
    }
    // The source of what is not counted is unknown.
    let may_hide = replaces_hook && survives || !subject.blind_spots().is_empty();
    subject.aborting_program().filter(|_| may_hide).unwrap_or(subject.program())
}

/// The texts of the files that define the sources' macros, beside them and one folder down. A file
/// with nothing else has no region, and so is not among the sources.
fn files_of_macros(sources: &Sources<'_>) -> Vec<String> {
    let known: BTreeSet<&Path> = sources.iter().map(|it| it.file.location()).collect();
    let folders: BTreeSet<&Path> = known.iter().filter_map(|file| file.parent()).collect();
    let list = |folder: &Path| -> Vec<PathBuf> {
        folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect()
    };
    let beside = folders.into_iter().flat_map(list);
    let files: BTreeSet<_> = beside.flat_map(|it| [list(&it), vec![it]].concat()).collect();
    let is_unknown =
        |it: &&PathBuf| it.extension() == Some("rs".as_ref()) && !known.contains(&***it);
    let texts = files.iter().filter(is_unknown).map(|file| sources::read(file));
    let is_called = |definition: &str| {
        let name = definition.trim_start().split(|c: char| c != '_' && !c.is_alphanumeric()).next();
        let call = format!("{}!", name.unwrap_or_default());
        sources.iter().any(|source| source.text().contains(&call))
    };
    texts.filter(|text| text.split("macro_rules!").skip(1).any(is_called)).collect()
}
