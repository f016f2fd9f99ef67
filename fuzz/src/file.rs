//! An input as a file.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::LazyLock;

/// It has no name in any folder, so a killed target leaves nothing behind.
static FILE: LazyLock<File> = LazyLock::new(|| tempfile::tempfile().unwrap());

/// The path of a file that holds `bytes` until the next call.
pub fn as_file(bytes: impl AsRef<[u8]>) -> PathBuf {
    FILE.write_all_at(bytes.as_ref(), 0).unwrap();
    FILE.set_len(bytes.as_ref().len() as u64).unwrap();
    format!("/proc/self/fd/{}", FILE.as_raw_fd()).into()
}
