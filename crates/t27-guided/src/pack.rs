//! The file that carries a corpus from one run to the next.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use cov_corpus::SeedPack;

use crate::Error;
use crate::compiler::ENCODER;

/// The place of a seed pack, held against other runs.
pub(crate) struct PackFile {
    pub(crate) path: PathBuf,
    lock: File,
}

impl PackFile {
    /// Also gives the pack that is there, if any.
    pub(crate) fn open(path: &Path) -> Result<(PackFile, Option<SeedPack>), Error> {
        let lock_path = path.with_added_extension("lock");
        let failure = |cause| Error::Lock { path: lock_path.clone(), cause };
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failure)?;
        let lock = File::options().append(true).create(true).open(&lock_path).map_err(failure)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::InUse(path.into())),
            Err(TryLockError::Error(cause)) => return Err(failure(cause)),
        }
        let file = PackFile { path: path.into(), lock };
        let pack = path.exists().then(|| SeedPack::open(path)).transpose()?;
        match &pack {
            Some(pack) if pack.encoder().is_none_or(|encoder| encoder.name() != ENCODER) => {
                Err(Error::ForeignPack(path.into()))
            }
            _ => Ok((file, pack)),
        }
    }
}

impl Drop for PackFile {
    /// Closing the file is not enough: a child that another thread is just starting holds it too.
    fn drop(&mut self) {
        drop(self.lock.unlock());
    }
}
