//! Starting a project that works under cargo-fuzz too, and adding a target to one.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::project::MAX_FILE_BYTES;
use crate::toolchain::Toolchain;
use crate::{Error, Project};

/// Writes a folder `fuzz` with one target, beside the nearest manifest from `start` upward, and
/// returns the files written. It refuses before it would overwrite any.
pub fn init(start: &Path, target: &str) -> Result<Vec<PathBuf>, Error> {
    write_project(None, start, target)
}

/// As [`init`], but the project goes into `folder`.
pub fn init_at(folder: &Path, start: &Path, target: &str) -> Result<Vec<PathBuf>, Error> {
    write_project(Some(resolved(folder)?), start, target)
}

impl Project {
    /// Writes `fuzz_targets/NAME.rs`, names it at the end of the manifest, and returns those two
    /// files. It refuses before it would overwrite any.
    pub fn add(&self, name: &str) -> Result<Vec<PathBuf>, Error> {
        let (manifest, source) = (self.manifest(), self.folder().join(source_path(name)));
        let refuse = |what: String| Error::Unsupported { path: manifest.into(), what };
        check_name(name).map_err(refuse)?;
        if self.targets().contains(&name) {
            return Err(refuse(format!("it has a target `{name}` already")));
        }
        if source.symlink_metadata().is_ok() {
            return Err(refuse(format!("{} is there already", source.display())));
        }
        let mut text =
            storage::read(manifest, MAX_FILE_BYTES).map_err(Error::io("read", manifest))?;
        let line_end = if text.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        let gap = if text.ends_with(b"\n") { "\n" } else { "\n\n" };
        text.extend(format!("{gap}{}", bin_text(name)).replace('\n', line_end).bytes());
        if storage::clean(&String::from_utf8_lossy(&text)).parse::<toml::Table>().is_err() {
            return Err(refuse(
                "its targets are not `[[bin]]` tables; add this one by hand".into(),
            ));
        }
        storage::write(&source, target_text("your code")).map_err(Error::io("write", &source))?;
        if let Err(cause) = storage::write(manifest, text) {
            drop(fs::remove_file(&source));
            return Err(Error::io("write", manifest)(cause));
        }
        Ok(vec![source, manifest.into()])
    }
}

fn check_name(target: &str) -> Result<(), String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let cause = match target {
        _ if !target.starts_with(|c: char| c.is_ascii_alphabetic())
            || !target.chars().all(plain) =>
        {
            "use a letter, then letters, digits, `_` and `-`"
        }
        "build" | "deps" | "examples" | "incremental" => "cargo keeps it for a folder of its own",
        _ => return Ok(()),
    };
    Err(format!("{target:?} is no name for a target: {cause}"))
}

/// Without links and `..`, though its end may not be there yet.
fn resolved(folder: &Path) -> Result<PathBuf, Error> {
    let mut path = PathBuf::new();
    for part in std::path::absolute(folder).map_err(Error::io("find", folder))?.components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
        path = path.canonicalize().unwrap_or(path);
    }
    Ok(path)
}

/// The way from the folder `from` to `to`.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let common = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(common).map(|_| Component::ParentDir);
    up.chain(to.components().skip(common)).collect()
}

fn write_project(
    folder: Option<PathBuf>,
    start: &Path,
    target: &str,
) -> Result<Vec<PathBuf>, Error> {
    let start = start.canonicalize().map_err(Error::io("open", start))?;
    let root = start.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
    let folder = folder.unwrap_or_else(|| root.unwrap_or(&start).join("fuzz"));
    let refuse = |cause: String| Error::Init { folder: folder.clone(), cause };
    let root = root.ok_or_else(|| refuse("there is no Cargo.toml here or above".into()))?;
    check_name(target).map_err(refuse)?;
    if let Ok(project) = Project::find(&start)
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
        (folder.join("Cargo.toml"), manifest_text(&package.name, &relative(&folder, root), target)),
        (folder.join(source_path(target)), target_text(&format!("`{}`", library.name))),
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

fn manifest_text(package: &str, path: &Path, target: &str) -> String {
    let (path, bin) = (toml::Value::from(&*path.to_string_lossy()), bin_text(target));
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
"{package}" = {{ path = {path} }}

# Keeps this package out of any workspace above it.
[workspace]

{bin}"#
    )
}

fn source_path(target: &str) -> String {
    format!("fuzz_targets/{target}.rs")
}

fn bin_text(target: &str) -> String {
    let path = source_path(target);
    format!(
        "[[bin]]\nname = \"{target}\"\npath = \"{path}\"\ntest = false\ndoc = false\nbench = false\n"
    )
}

fn target_text(callee: &str) -> String {
    format!(
        "#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {{
    // Call {callee} with `data` here. A panic is a finding.
    let _ = data;
}});
"
    )
}
