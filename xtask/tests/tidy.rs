//! The repository keeps to what its own pages say.

#[path = "tidy/crates.rs"]
mod crates;
#[path = "tidy/links.rs"]
mod links;
#[path = "tidy/readme.rs"]
mod readme;

use std::path::Path;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The text of a file, by its path from the top of the repository.
fn read(path: impl AsRef<Path>) -> String {
    storage::clean(&std::fs::read_to_string(root().join(path)).unwrap())
}
