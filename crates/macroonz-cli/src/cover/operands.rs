//! Which program a command is about: the one that it names, the one that its files belong to, or
//! the only one.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cli_output::{inline, note};
use cov_cargo::Project;
use cov_fuzz::Program;

use super::flags::TargetFlags;

/// The folders in which each program has one of its own.
const BY_PROGRAM: [&str; 3] = ["artifacts", "corpus", "cover"];

/// Gives the program, and the operands that are paths.
pub(super) fn split<'a>(
    flags: &TargetFlags,
    operands: &'a [PathBuf],
) -> Result<(Program, &'a [PathBuf])> {
    if let Some(name) = &flags.bin {
        return Ok((Program::Bin(name.clone()), operands));
    }
    let project = || flags.project.find();
    if let [first, paths @ ..] = operands {
        let name = first.to_string_lossy();
        let is_target = || project().is_ok_and(|project| project.targets().contains(&&*name));
        if !name.contains('/') && (!first.exists() || is_target()) {
            return Ok((Program::FuzzTarget(name.into()), paths));
        }
    }
    let project = project();
    let mut owners = BTreeSet::new();
    for path in operands {
        if let Err(cause) = path.metadata() {
            bail!("cannot read `{}`: {cause}", inline(path.display()));
        }
        owners.extend(owners_of(path, project.as_ref().ok()));
    }
    let owners: Vec<_> = owners.iter().map(String::as_str).collect();
    let targets = project.as_ref().map(Project::targets).unwrap_or_default();
    let program = match (&owners[..], &targets[..]) {
        ([name], _) if !targets.contains(name) => Program::Bin((*name).into()),
        ([name], _) | ([], [name]) => Program::FuzzTarget((*name).into()),
        ([], []) => match project {
            Ok(_) => bail!("the project has no target; `macroonz cover add NAME` makes one"),
            Err(cause) => bail!("name a cargo-fuzz TARGET, or a binary with --bin NAME: {cause}"),
        },
        ([], _) => bail!("name a TARGET; the project has:\n  {}", targets.join("\n  ")),
        _ => bail!("the files belong to {}; name one of them as the TARGET", owners.join(" and ")),
    };
    if owners.is_empty() && !operands.is_empty() {
        note(inline(format!("note: the target is `{}`, the project's only one", program.name())));
    } else if !owners.is_empty() && targets != owners {
        let why = "going by the names of the files and their folders";
        note(inline(format!("note: the target is `{}`, {why}", program.name())));
    }
    Ok((program, operands))
}

/// By the folder that it lies in; or else by where a file of its name is, for a copy of an artifact.
fn owners_of(path: &Path, project: Option<&Project>) -> Vec<String> {
    let targets = project.map(Project::targets).unwrap_or_default();
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let names: Vec<_> = path
        .iter()
        .rev()
        .filter_map(OsStr::to_str)
        .map(|it| it.trim_end_matches(".spare"))
        .collect();
    let in_folder = names.windows(3).find(|names| {
        let is_ours = ["fuzz", "macroonz"].contains(&names[2]) || targets.contains(&names[0]);
        BY_PROGRAM.contains(&names[1]) && is_ours
    });
    if let Some(names) = in_folder {
        return vec![names[0].into()];
    }
    let Some((project, file)) = project.zip(path.file_name()) else { return Vec::new() };
    let artifacts = project.folder().join("artifacts");
    // Binaries have their folders there too. A folder that cannot be listed suggests no owner.
    let folders =
        artifacts.read_dir().into_iter().flatten().flatten().filter(|it| it.path().is_dir());
    let programs: Vec<_> = folders.filter_map(|it| it.file_name().into_string().ok()).collect();
    if path.canonicalize().ok() == artifacts.canonicalize().ok() {
        return programs;
    }
    let file = file.to_string_lossy();
    let has_it =
        |name: &&str| artifacts.join(name).join(file.trim_end_matches(".replay.json")).exists();
    // As under the folder that `run --all` is given. But any folder can have a target's name.
    let beside = names.iter().copied().take(2).find(|name| targets.contains(name));
    if let Some(name) = beside.filter(has_it) {
        return vec![name.into()];
    }
    programs.iter().map(String::as_str).filter(has_it).chain(beside).map(Into::into).collect()
}
