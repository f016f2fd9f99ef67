//! The packages that `cargo metadata` lists.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use supervisor::Job;

use xtask::child::succeed;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) license: Option<String>,
    /// `None` for a crate that is found by its path.
    pub(crate) source: Option<String>,
    pub(crate) manifest_path: PathBuf,
}

/// Runs `job`, which is a `cargo metadata` that names no format.
pub(crate) fn packages(job: Job) -> Result<Vec<Package>> {
    let listed = succeed(&job.arg("--format-version=1"))?.stdout;
    Ok(serde_json::from_slice::<Metadata>(&listed)?.packages)
}
