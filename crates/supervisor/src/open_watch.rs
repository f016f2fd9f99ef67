//! Whether a child opens a file that it was given.

use std::path::Path;

use crate::{Error, host};

/// Notices that any process opens one file.
///
/// ```
/// use supervisor::{Job, OpenWatch, Scratch};
///
/// let folder = Scratch::new()?;
/// let file = folder.path().join("input");
/// std::fs::write(&file, "text")?;
/// let watch = OpenWatch::start(&file)?;
/// Job::new("ls").arg(&file).run()?;
/// assert!(!watch.was_opened()?);
/// Job::new("cat").arg(&file).run()?;
/// assert!(watch.was_opened()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OpenWatch(host::Opens);

impl OpenWatch {
    /// Watches the file at `path`, which must exist.
    pub fn start(path: &Path) -> Result<OpenWatch, Error> {
        host::Opens::watch(path).map(OpenWatch)
    }

    /// Whether it has been opened since the start.
    pub fn was_opened(&self) -> Result<bool, Error> {
        self.0.any()
    }
}
