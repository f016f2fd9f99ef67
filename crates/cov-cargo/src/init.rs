//! Starting a project that works under cargo-fuzz too.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::toolchain::Toolchain;

/// Writes a folder `fuzz` with one target, beside the nearest manifest from `start` upward, and
/// returns the files written. It refuses before it would overwrite any.
pub fn init(start: &Path, target: &str) -> Result<Vec<PathBuf>, Error> {
    let start = start.canonicalize().map_err(Error::io("open", start))?;
    let root = start.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
    let folder = root.unwrap_or(&start).join("fuzz");
    let refuse = |cause: String| Error::Init { folder: folder.clone(), cause };
    let root = root.ok_or_else(|| refuse("there is no Cargo.toml here or above".into()))?;
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !target.starts_with(|c: char| c.is_ascii_alphabetic()) || !target.chars().all(plain) {
        return Err(refuse(format!(
            "{target:?} is no name for a target: use a letter, then letters, digits, `_` and `-`"
        )));
    }
    if let Ok(project) = crate::Project::find(&start)
        && project.folder() == root
    {
        return Err(refuse(format!("{} is a fuzz project already", root.display())));
    }

    let manifest = root.join("Cargo.toml");
    let workspace = Toolchain::for_folder(root)?.metadata(&manifest, &start)?;
    let package = workspace.packages.iter().find(|package| package.manifest_path == manifest);
    let package = package.ok_or_else(|| {
        refuse("this is a workspace; run from the folder of the package to fuzz".into())
    })?;
    let library = package.targets.iter().find(|target| target.is_lib() || target.is_rlib());
    let library = library.ok_or_else(|| {
        refuse(format!("`{}` has no library; fuzz a program with `--bin`", package.name))
    })?;

    let files = [
        (folder.join("Cargo.toml"), manifest_text(&package.name, target)),
        (folder.join(format!("fuzz_targets/{target}.rs")), target_text(&library.name)),
        (folder.join(".gitignore"), "/target\n/corpus\n/artifacts\n/coverage\n".into()),
    ];
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(refuse(format!("{} is there already", path.display())));
    }
    for (done, (path, text)) in files.iter().enumerate() {
        if let Err(cause) = storage::write(path, text) {
            // Half a project would be in the way of a second try.
            files[..done].iter().for_each(|(path, _)| drop(fs::remove_file(path)));
            return Err(Error::io("write", path)(cause));
        }
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

fn manifest_text(package: &str, target: &str) -> String {
    format!(
        r#"[package]
name = "{package}-fuzz"
version = "0.0.0"
edition = "2024"
publish = false

[package.metadata]
cargo-fuzz = true

[dependencies]
libfuzzer-sys = "0.4"
"{package}" = {{ path = ".." }}

[[bin]]
name = "{target}"
path = "fuzz_targets/{target}.rs"
test = false
doc = false
bench = false

# Keeps this package out of any workspace above it.
[workspace]
"#
    )
}

fn target_text(library: &str) -> String {
    format!(
        "#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {{
    // Call `{library}` with `data` here. A panic is a finding.
    let _ = data;
}});
"
    )
}
