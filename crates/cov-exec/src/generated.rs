//! Code that a build writes itself, and that no file under a root shows.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, SectionKind};

use crate::subject::MAX_BINARY_BYTES;

/// Where the names in such code come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Generated {
    /// What build scripts wrote, and rustc then read.
    pub(crate) sources: Vec<PathBuf>,
    /// The shared libraries of procedural macros.
    pub(crate) macros: Vec<PathBuf>,
    /// Those of the `sources` that local packages include.
    pub(crate) local: Vec<PathBuf>,
    /// The sources of those of the `macros` that are local.
    pub(crate) local_macros: Vec<PathBuf>,
}

impl Generated {
    /// A file that cannot be read may hold anything.
    pub(crate) fn may_have(&self, name: &str) -> bool {
        let has = |bytes: &[u8]| memchr::memmem::find(bytes, name.as_bytes()).is_some();
        let read = |path: &Path| storage::read(path, MAX_BINARY_BYTES).ok();
        // Not in its symbols, which name what the macro itself calls. Its code holds short texts.
        let in_constants = |library: Vec<u8>| {
            let elf = object::File::parse(&*library).ok()?;
            let mut sections = elf.sections().filter(|it| {
                matches!(
                    it.kind(),
                    SectionKind::ReadOnlyData | SectionKind::ReadOnlyString | SectionKind::Text
                )
            });
            Some(sections.any(|it| it.data().map_or(true, has)))
        };
        self.sources.iter().any(|path| read(path).is_none_or(|text| has(&text)))
            || self.macros.iter().any(|path| read(path).and_then(in_constants).unwrap_or(true))
    }
}
