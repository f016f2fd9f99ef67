//! Embeds the repository's t27 fixtures, so that an installed program knows the shipped findings.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let root = variable("CARGO_MANIFEST_DIR").join("../../fixtures/t27");
    println!("cargo::rerun-if-changed={}", root.display());

    // A test holds these against all that a run reads from the same folder.
    let mut table = String::from("&[\n");
    for folder in entries(&root)?.into_iter().filter(|path| path.is_dir()) {
        for file in entries(&folder)? {
            if file.extension().is_some_and(|extension| extension == "t27") {
                let place = file.strip_prefix(&root).expect("it was found under the root");
                writeln!(table, "    ({place:?}, include_str!({file:?})),")
                    .expect("a String grows");
            }
        }
    }
    fs::write(variable("OUT_DIR").join("shipped.rs"), table + "]\n")
}

/// Sorted, so that the build does not depend on the file system. Hidden files are an editor's.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if folder.is_dir() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if !entry.file_name().to_string_lossy().starts_with('.') {
                paths.push(entry.path());
            }
        }
    }
    paths.sort();
    Ok(paths)
}
