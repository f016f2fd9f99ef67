//! The file that carries a corpus from one run to the next.

use std::path::{Path, PathBuf};

use cov_corpus::SeedPack;
use storage::Lock;

use crate::Error;
use crate::encoder::NAME;

/// The place of a seed pack, held against other runs.
pub(crate) struct PackFile {
    pub(crate) path: PathBuf,
    _lock: Lock,
}

impl PackFile {
    /// Also gives the pack that is there, if any.
    pub(crate) fn open(path: &Path) -> Result<(PackFile, Option<SeedPack>), Error> {
        let lock_path = path.with_added_extension("lock");
        let lock = (Lock::try_take(&lock_path)
            .map_err(|cause| Error::Lock { path: lock_path, cause }))?
        .ok_or_else(|| Error::InUse(path.into()))?;
        // A link that leads nowhere is a corpus that was lost, and not a first run.
        let pack =
            (path.exists() || path.is_symlink()).then(|| SeedPack::open(path)).transpose()?;
        match &pack {
            Some(pack) if pack.encoder().is_none_or(|encoder| encoder.name() != NAME) => {
                Err(Error::ForeignPack(path.into()))
            }
            _ => Ok((PackFile { path: path.into(), _lock: lock }, pack)),
        }
    }
}
