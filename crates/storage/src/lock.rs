//! Keeping two runs out of one place.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

/// An exclusive hold on a lock file. It ends on drop, or when the process does, however it dies.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock, making the file and its folders if need be. `None` if another run has it.
    pub fn try_take(path: &Path) -> io::Result<Option<Lock>> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().append(true).create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }
}

impl Drop for Lock {
    /// Closing the file is not enough: a child that another thread is just starting holds it too.
    fn drop(&mut self) {
        drop(self.0.unlock());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_taker_is_refused_until_the_first_lets_go() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/.lock");
        let first = Lock::try_take(&path).unwrap();
        assert!(first.is_some() && Lock::try_take(&path).unwrap().is_none());
        drop(first);
        assert!(Lock::try_take(&path).unwrap().is_some());
    }
}
