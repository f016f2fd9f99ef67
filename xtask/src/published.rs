//! The rules and models that rucc publishes, which are downloaded and never kept here.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toolbox::Toolbox;

use crate::workspace;

/// The version of rucc's packages.
pub const VERSION: &str = "0.30.15";

/// The packages that have a `rules` folder.
const PACKAGES: [&str; 3] = ["rucc-codegen", "rucc-opt", "rucc-ir"];

/// Lays the files out under `root` as rucc's repository has them, and returns their paths.
pub fn lay_out(root: &Path) -> Result<Vec<PathBuf>> {
    let (toolbox, mut paths) = (Toolbox::from_env()?, Vec::new());
    workspace::write(&root.join("Cargo.toml"), "[workspace]\n")?;
    for package in PACKAGES {
        let folder = root.join("crates").join(package).join("rules");
        for entry in fs::read_dir(toolbox.crate_source(package, VERSION)?.join("rules"))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            workspace::write(&path, fs::read(entry.path())?)?;
            paths.push(path);
        }
    }
    Ok(paths)
}
