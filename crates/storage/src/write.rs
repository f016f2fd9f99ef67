//! Writing a file so that a reader sees the old one or the new one, and never a part.
//!
//! The bytes go to a draft in the same folder, which is then renamed. Its writer locks a draft
//! before the first byte, so one that has bytes and no lock was left by a killed run.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tempfile::NamedTempFile;

const DRAFT_PREFIX: &str = ".macroonz-unfinished-";

/// A live draft is empty and unlocked only for an instant, so one this old has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces or creates a file in one step, with the folders above it, and waits for the disk.
///
/// A symbolic link and the file's permissions stay. A pipe, a device, or an open stream such as
/// `/dev/stdout` is added to in place. The first write to a folder also removes the drafts that
/// killed runs left there.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, bytes.as_ref(), File::sync_all)
}

/// As [`write()`], without the wait. For many small files that a power cut may cost.
pub fn write_unsynced(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, bytes.as_ref(), |_| Ok(()))
}

/// As [`write()`], for a script that its owner may run.
pub fn write_executable(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, bytes.as_ref(), |file| {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        file.sync_all()
    })
}

/// Checks that [`write()`] could put a small file there. It makes the folders, and changes no file.
pub fn check_writable(path: &Path) -> io::Result<()> {
    // A full disk still has room for an empty file.
    destination(path)?.map_or(Ok(()), |path| draft_beside(&path)?.as_file_mut().write_all(b"\n"))
}

/// Whether a file of this name is a write in progress, which a reader of its folder should skip.
pub fn is_unfinished(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes())
}

fn replace(path: &Path, bytes: &[u8], finish: fn(&File) -> io::Result<()>) -> io::Result<()> {
    let Some(path) = destination(path)? else {
        return File::options().append(true).open(path)?.write_all(bytes);
    };
    let mut draft = draft_beside(&path)?;
    // A handle of its own, since a script cannot be run while one for writing is open.
    let hold = File::open(draft.path())?;
    // Where a file system has no locks, no sweep can take one either.
    drop(hold.lock());
    if let Ok(existing) = fs::metadata(&path) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    finish(draft.as_file())?;
    draft.into_temp_path().persist(&path).map_err(|failure| failure.error)
}

/// The file that `path` leads to, past any link. `None` for what a rename must not replace.
fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => return Ok(None),
        _ if path.to_string_lossy().ends_with('/') => return Err(ErrorKind::IsADirectory.into()),
        _ => {}
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(Some(path)) };
        // Such a link is an open stream, and the file behind it is the shell's.
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return Ok(None);
        }
        path = path.with_file_name(target);
    }
    Err(io::Error::other("it is a loop of symbolic links"))
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    sweep_once(folder);
    // `File::create_new` heeds the umask, where a plain temporary file would be private.
    tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |name| File::create_new(name))
}

/// Only the first time, since a corpus has many files and gets many more.
fn sweep_once(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.into()) {
        return;
    }
    // A draft that cannot be found or removed costs only room.
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_unfinished(&entry.file_name()) && is_abandoned(&entry).unwrap_or(false) {
            drop(fs::remove_file(entry.path()));
        }
    }
}

fn is_abandoned(draft: &fs::DirEntry) -> io::Result<bool> {
    let metadata = draft.metadata()?;
    let old = metadata.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
    let begun = metadata.is_file() && (metadata.len() > 0 || old);
    Ok(begun && File::open(draft.path())?.try_lock().is_ok())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_and_the_permissions_stay() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        write_executable(&file, "old").unwrap();
        symlink(&file, &link).unwrap();
        write(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o755);
    }

    #[test]
    fn a_link_to_a_file_that_is_not_there_yet_stays_and_a_loop_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link, round] = ["file", "link", "round"].map(|name| folder.path().join(name));
        symlink("file", &link).unwrap();
        write(&link, "new").unwrap();
        assert_eq!((link.is_symlink(), fs::read(file).unwrap()), (true, b"new".into()));
        symlink("round", &round).unwrap();
        assert!(write(&round, "new").is_err() && round.is_symlink());
    }

    #[test]
    fn a_stream_that_leads_to_a_log_is_added_to() {
        let mut log = NamedTempFile::new().unwrap();
        log.write_all(b"earlier, ").unwrap();
        write(Path::new(&format!("/dev/fd/{}", log.as_raw_fd())), "later").unwrap();
        assert_eq!(fs::read(&log).unwrap(), b"earlier, later");
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        write(&file, "old").unwrap();
        assert!(replace(&file, b"new", |_| Err(ErrorKind::StorageFull.into())).is_err());
        assert_eq!(fs::read(&file).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_killed_runs_draft_is_swept_and_a_live_ones_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let draft = |name: &str, text: &str| {
            let path = folder.path().join(format!("{DRAFT_PREFIX}{name}"));
            fs::write(&path, text).unwrap();
            path
        };
        let (killed, live, new) = (draft("killed", "ha"), draft("live", "ha"), draft("new", ""));
        let hold = File::open(&live).unwrap();
        hold.lock().unwrap();
        write(&folder.path().join("file"), "whole").unwrap();
        assert_eq!((killed.exists(), live.exists(), new.exists()), (false, true, true));
    }

    #[test]
    fn a_device_is_written_in_place_and_a_folder_is_refused() {
        let full = write(Path::new("/dev/full"), "text").unwrap_err();
        assert_eq!(full.kind(), ErrorKind::StorageFull);
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path(), &folder.path().join("new/")] {
            assert_eq!(check_writable(path).unwrap_err().kind(), ErrorKind::IsADirectory);
        }
    }
}
