//! Ownership and permissions of scratch folders, and what their file systems allow.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{StatVfsMountFlags, statvfs};

/// With less room than this, no compiler can write a program.
const LEAST_BYTES: u64 = 1 << 20;
const LEAST_FILES: u64 = 32;

/// Gives the owner every right to a folder, and others none.
pub(crate) fn make_private(dir: &Path) -> io::Result<()> {
    fs::set_permissions(dir, Permissions::from_mode(0o700))
}

pub(crate) fn is_ours(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

/// A file system that will not say, or that has no fixed size, is not full.
pub(crate) fn is_full(dir: &Path) -> bool {
    let Ok(it) = statvfs(dir) else { return false };
    // Only root may use the reserve.
    let is_root = rustix::process::geteuid().is_root();
    let (blocks, files) =
        if is_root { (it.f_bfree, it.f_ffree) } else { (it.f_bavail, it.f_favail) };
    it.f_blocks > 0 && blocks.saturating_mul(it.f_frsize) < LEAST_BYTES
        || it.f_files > 0 && files < LEAST_FILES
}

/// Why `program` may not run, if that is the doing of its mount. The kernel's error is the same as
/// for a file that lacks the right.
pub(super) fn noexec(program: &Path) -> Option<String> {
    // A bare name is looked up on PATH, and is not the file of that name here.
    if !program.is_absolute() || !statvfs(program).ok()?.f_flag.contains(StatVfsMountFlags::NOEXEC)
    {
        return None;
    }
    let temp = std::path::absolute(std::env::temp_dir()).ok();
    Some(match temp.filter(|temp| program.starts_with(temp)) {
        Some(temp) => format!(
            "the temporary folder `{}` is mounted `noexec`: set TMPDIR to a folder where programs \
             may run",
            temp.display()
        ),
        None => "its file system is mounted `noexec`".into(),
    })
}
