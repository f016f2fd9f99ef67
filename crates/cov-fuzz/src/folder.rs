//! Folders of one input a file, as libFuzzer keeps them.
//!
//! A file is named by the SHA-1 of its bytes and appears in one step, so any number of runs can
//! add to one folder, and any of them can be killed.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use cov_corpus::stored::{UNFINISHED, write_whole};

use crate::error::{Error, Result, shown};

/// An input is held in memory several times over. A longer file is in the folder by mistake.
const LONGEST: u64 = 64 << 20;

/// A folder that is open for adding to.
pub(crate) struct InputFolder {
    path: PathBuf,
    /// Every writer holds this shared, so whoever gets it alone knows that none is at work.
    _writers: File,
}

impl InputFolder {
    /// Makes the folder if need be, and removes the half-written files of killed runs.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(path)?;
            let writers = File::open(path)?;
            if writers.try_lock().is_ok() {
                for entry in fs::read_dir(path)? {
                    let entry = entry?;
                    if entry.file_name().as_encoded_bytes().starts_with(UNFINISHED.as_bytes()) {
                        fs::remove_file(entry.path())?;
                    }
                }
                writers.unlock()?;
            }
            writers.lock_shared()?;
            Ok(Self { path: path.into(), _writers: writers })
        };
        open().map_err(Error::io("open the folder", path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn has(&self, prefix: &str, input: &[u8]) -> bool {
        self.path.join(name(prefix, input)).exists()
    }

    /// Stores `input` under its [`name`], unless that file is there.
    pub(crate) fn add(&self, prefix: &str, input: &[u8]) -> Result<PathBuf> {
        let path = self.path.join(name(prefix, input));
        if !path.exists() {
            write(&path, input)?;
        }
        Ok(path)
    }
}

/// Replaces the file at `path` in one step. It does not wait for the disk, as a search finds
/// hundreds of inputs a second.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_whole(path, |file| file.write_all(bytes)).map_err(Error::io("write", path))
}

/// Whether there is nothing at `path`, not even a broken link. A run that shares a folder removes
/// an artifact once it has reduced it.
pub(crate) fn is_gone(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// The name that libFuzzer gives the file of `input`.
pub(crate) fn name(prefix: &str, input: &[u8]) -> String {
    format!("{prefix}{}", sha1_smol::Sha1::from(input).digest())
}

/// A file that holds an input.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct InputFile {
    pub(crate) len: u64,
    pub(crate) path: PathBuf,
}

/// The input in the file at `path`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut input = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LONGEST + 1).read_to_end(&mut input));
    if read.map_err(Error::io("read", path))? as u64 > LONGEST {
        return Err(Error::content(path, format!("an input may have at most {LONGEST} bytes")));
    }
    Ok(input)
}

/// The inputs in `folders` and below, shortest first. As under libFuzzer, a file of any name is
/// an input, and hidden folders, such as `.git`, are not entered.
pub(crate) fn list(folders: &[impl AsRef<Path>]) -> Result<Vec<InputFile>> {
    let mut inputs = Vec::new();
    let mut pending: Vec<PathBuf> = folders.iter().map(|folder| folder.as_ref().into()).collect();
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder).map_err(Error::io("read the folder", &folder))? {
            let entry = entry.map_err(Error::io("read the folder", &folder))?;
            let (name, path) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().starts_with(UNFINISHED.as_bytes()) {
                continue;
            }
            let metadata = match fs::metadata(&path) {
                Err(_) if is_gone(&path) => continue,
                metadata => metadata.map_err(Error::io("read", &path))?,
            };
            if metadata.is_file() {
                inputs.push(InputFile { len: metadata.len(), path });
            } else if metadata.is_dir()
                && !name.as_encoded_bytes().starts_with(b".")
                // A link to a folder can lead back here.
                && !path.is_symlink()
            {
                pending.push(path);
            }
        }
    }
    inputs.sort();
    Ok(inputs)
}

/// As [`list`], for a task that would check nothing if there were no input.
pub(crate) fn list_some(folders: &[PathBuf]) -> Result<Vec<InputFile>> {
    let inputs = list(folders)?;
    if inputs.is_empty() {
        let names: Vec<_> = folders.iter().map(|path| format!("`{}`", shown(path))).collect();
        return Err(Error::Settings(format!("there is no input in {}", names.join(" or "))));
    }
    Ok(inputs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_written_file_is_no_input_and_goes_once_no_run_is_writing() {
        let scratch = supervisor::Scratch::new().unwrap();
        let first = InputFolder::open(scratch.path()).unwrap();
        let empty = first.add("", b"").unwrap();
        assert!(empty.ends_with("da39a3ee5e6b4b0d3255bfef95601890afd80709"));
        let half = scratch.path().join(format!("{UNFINISHED}x"));
        fs::write(&half, "ha").unwrap();
        let listed: Vec<_> = list(&[scratch.path()]).unwrap().into_iter().map(|f| f.path).collect();
        assert_eq!(listed, [empty]);

        drop(InputFolder::open(scratch.path()).unwrap());
        assert!(half.exists());
        drop(first);
        drop(InputFolder::open(scratch.path()).unwrap());
        assert!(!half.exists());
    }
}
