//! The licence notices of what the programs link: published crates, and Rust's standard library.
//!
//! `cargo tree` says which crates those are, with the programs' own features and for this host.
//! Each gets a folder with the licence files of its package, and a row in an index.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toolbox::Rustc;

use crate::metadata::{self, Package};
use xtask::child::succeed;
use xtask::workspace::{self, PROGRAMS};

/// How the name of a notice starts, in capitals.
const NOTICE_NAMES: [&str; 6] = ["LICEN", "UNLICEN", "COPYING", "COPYRIGHT", "NOTICE", "AUTHORS"];

/// For a package that comes without a licence file: the texts, among those that come with rustc,
/// under which we pass it on. Neither needs a line of the author's.
const STANDARD_TEXTS: [(&str, &[&str]); 2] = [
    ("MIT OR Apache-2.0", &["Apache-2.0.txt"]),
    ("Apache-2.0 WITH LLVM-exception", &["Apache-2.0.txt", "LLVM-exception.txt"]),
];

const INDEX_HEAD: &str = "\
# What the programs link

| Package | Licence | Notices |
|---|---|---|
| Rust's standard library | MIT OR Apache-2.0, and others | [COPYRIGHT-library.html](rust/COPYRIGHT-library.html) |
";

pub(super) fn write(rustc: &Rustc, folder: &Path) -> Result<()> {
    let of_rust = rustc.sysroot().join("share/doc/rust");
    copy(&of_rust.join("COPYRIGHT-library.html"), &folder.join("rust/COPYRIGHT-library.html"))?;
    let mut index = INDEX_HEAD.to_owned();
    for package in linked(rustc)? {
        let Package { name, version, license, .. } = &package;
        let mut links = Vec::new();
        for file in package.notices(&of_rust.join("licenses"))? {
            // As plain text: the links of a notice in Markdown lead into its own repository.
            let stem = file.file_name().unwrap_or_default().to_string_lossy();
            let stem = stem.trim_end_matches(".txt").trim_end_matches(".md");
            let place = format!("{name}-{version}/{stem}.txt");
            copy(&file, &folder.join(&place))?;
            links.push(format!("[{stem}]({place})"));
        }
        let license = license.as_deref().unwrap_or("its own");
        index += &format!("| {name} {version} | {license} | {} |\n", links.join(", "));
    }
    workspace::write(&folder.join("README.md"), index)
}

fn linked(rustc: &Rustc) -> Result<Vec<Package>> {
    let tree = workspace::cargo("tree").args(["--locked", "--edges=normal,no-proc-macro"]);
    let tree = tree.args(PROGRAMS.map(|(package, _)| format!("--package={package}")));
    let tree = String::from_utf8(succeed(&tree.args(["--prefix=none", "--color=never"]))?.stdout)?;
    let names: BTreeSet<_> =
        (tree.lines()).filter_map(|line| line.split(" (").next()?.split_once(" v")).collect();

    let list = workspace::cargo("metadata").args(["--locked", "--filter-platform", rustc.host()]);
    let mut packages = metadata::packages(list)?;
    packages.retain(|it| names.contains(&(&it.name, &it.version)));
    ensure!(!names.is_empty() && packages.len() == names.len(), "cargo's lists of crates differ");
    packages.retain(|it| it.source.is_some());
    Ok(packages)
}

impl Package {
    fn notices(&self, standard_texts: &Path) -> Result<BTreeSet<PathBuf>> {
        let mut files = BTreeSet::new();
        for entry in fs::read_dir(self.manifest_path.with_file_name(""))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_uppercase();
            if NOTICE_NAMES.iter().any(|start| name.starts_with(start)) {
                files.insert(entry.path());
            }
        }
        if files.is_empty() {
            let row = STANDARD_TEXTS.iter().find(|row| Some(row.0) == self.license.as_deref());
            let (_, texts) = row.with_context(|| {
                format!("{} has no licence file, and no row in STANDARD_TEXTS", self.name)
            })?;
            files.extend(texts.iter().map(|text| standard_texts.join(text)));
        }
        Ok(files)
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let notice = fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
    workspace::write(to, notice)
}
