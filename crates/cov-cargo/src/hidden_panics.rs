//! Whether a target can hide a panic from a scout.
//!
//! A scout sees a panic by its hook, and goes on in the same process. Code that replaces the hook
//! and survives the panic shows it nothing. Such a target's scouts run in the copy that aborts at
//! any panic, at the price of a new process for each. So do those of any target that replaces the
//! hook while panics are expected, since only a hook knows the place that tells two panics apart.

use std::path::Path;

use cov_exec::Subject;

use crate::macro_files;
use crate::sources::Sources;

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
    let macros = macro_files::of(subject, sources);
    for text in sources.iter().map(|it| it.text()).chain(macros.iter().map(|it| &*it.text)) {
        let code = || text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let has = |names: [&str; 2]| code().any(|line| names.iter().any(|it| line.contains(it)));
        replaces_hook |= has(REPLACES_HOOK);
        survives |= has(SURVIVES);
    }
    let generates = |names: [&str; 2]| names.iter().any(|it| subject.may_generate(it));
    replaces_hook = replaces_hook || generates(REPLACES_HOOK);
    survives = survives || replaces_hook && generates(SURVIVES);
    // The source of what is not counted is unknown.
    let may_hide = replaces_hook && survives || !subject.blind_spots().is_empty();
    subject.aborting_program().filter(|_| may_hide).unwrap_or(subject.program())
}
