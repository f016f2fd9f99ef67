//! The lock file of the generated package.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use cargo_metadata::semver::Version;
use toml::{Table, Value};

use super::{holds, write};
use crate::Error;
use crate::project::{LIBFUZZER, read_toml};

const LOCK: &str = "Cargo.lock";

/// Beside the package: the manifest for which cargo made a lock file of its own, or nothing.
const RESOLVED: &str = "resolved.toml";

/// Turns the lock file's `libfuzzer-sys` into a package at a path, and returns its version. A lock
/// file of another shape is copied as it is, for cargo to refuse.
pub(super) fn unpin(lock: &mut Table) -> Option<Version> {
    let packages = lock.get_mut("package")?.as_array_mut()?.iter_mut();
    let mut tables = packages.filter_map(Value::as_table_mut);
    let package = tables.find(|table| table.get("name") == Some(&LIBFUZZER.into()))?;
    package.remove("source");
    package.remove("checksum");
    package.get("version")?.as_str()?.parse().ok()
}

/// Gives the `package` the user's lock file. If they have none, cargo's own is kept only while the
/// `manifest` stays the same: it would outrank a new `[patch]`, and the user does not know of it.
pub(super) fn place(users: Option<&Table>, manifest: &Table, package: &Path) -> Result<(), Error> {
    let (lock, stamp) = (package.join(LOCK), package.with_file_name(RESOLVED));
    let resolved = users.map_or_else(|| manifest.to_string(), |_| String::new());
    match users {
        Some(users) => write(&lock, &users.to_string())?,
        None if holds(&stamp, &resolved) => {}
        None => match fs::remove_file(&lock) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.map_err(Error::io("remove", &lock))?,
        },
    }
    write(&stamp, &resolved)
}

/// A note for each `[patch]` that cargo has passed over for another release of its package, when it
/// built this `manifest`. Its own warning goes unseen.
pub fn unused_patches(manifest: &Path) -> Vec<String> {
    let nearest = manifest.ancestors().skip(1).map(|it| it.join(LOCK)).find(|it| it.exists());
    // Cargo has just read it. Another run may have removed it since, and will then say the same.
    let lock = nearest.and_then(|path| read_toml(&path).ok()).unwrap_or_default();
    let names = |list: Option<&Value>| -> Vec<String> {
        let entries = list.and_then(Value::as_array).into_iter().flatten();
        entries.filter_map(|it| Some(it.get("name")?.as_str()?.to_owned())).collect()
    };
    let used = names(lock.get("package"));
    let unused = names(lock.get("patch").and_then(|it| it.get("unused")));
    let note = |name| {
        format!(
            "the `[patch]` of `{name}` is not used, and another release is fuzzed; check its \
             version, and run `cargo update {name}` where it is declared"
        )
    };
    unused.iter().filter(|it| used.contains(it) && *it != LIBFUZZER).map(note).collect()
}

#[test]
fn cargos_own_lock_file_goes_with_its_manifest_or_with_the_users() {
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("package");
    let [plain, patched] = ["a = 1", "a = 1\n[patch]"].map(|it| it.parse::<Table>().unwrap());
    let survives = |users, manifest| {
        write(&package.join(LOCK), "").unwrap();
        place(users, manifest, &package).unwrap();
        package.join(LOCK).exists()
    };
    let steps = [
        (None, &plain),
        (None, &plain),
        (None, &patched),
        (Some(&plain), &patched),
        (None, &patched),
    ];
    assert_eq!(steps.map(|(users, it)| survives(users, it)), [false, true, false, true, false]);
}

#[test]
fn a_patch_is_named_if_another_release_took_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let lock = "package = [{ name = 'a' }]\npatch.unused = [{ name = 'a' }, { name = 'b' }]";
    write(&folder.path().join(LOCK), lock).unwrap();
    let notes = unused_patches(&folder.path().join("Cargo.toml"));
    assert!(matches!(&notes[..], [note] if note.contains("of `a` is not used")), "{notes:?}");
}
