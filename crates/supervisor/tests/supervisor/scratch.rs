//! Scratch folders, and what a sweep must leave alone.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use supervisor::Scratch;

use crate::support::{assert_passes, rerun_as, role, sh};

#[test]
fn starts_empty_and_private_and_goes_with_all_it_holds() {
    let dir = Scratch::new().unwrap();
    let (root, outside) = (dir.path().join("a new root"), dir.path().join("outside"));
    fs::create_dir_all(outside.join("kept")).unwrap();

    let scratch = Scratch::new_in(&root).unwrap();
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    let mode = scratch.path().parent().unwrap().metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);

    symlink(&outside, scratch.path().join("link")).unwrap();
    let litter = sh("mkdir -p a/b && touch a/b/c && chmod 0 a/b a").current_dir(scratch.path());
    assert!(litter.run().unwrap().exit.success());
    drop(scratch);
    assert_eq!(fs::read_dir(&root).unwrap().count(), 0);
    assert!(outside.join("kept").exists());
}

#[test]
fn a_sweep_takes_only_what_a_dead_run_left() {
    if let Some(root) = role() {
        return assert!(Scratch::new_in(root).unwrap().path().is_dir());
    }
    let dir = Scratch::new().unwrap();
    let live = Scratch::new_in(dir.path()).unwrap();
    let folder = |name: &str, modified| {
        let path = dir.path().join(name);
        fs::create_dir(&path).unwrap();
        File::open(&path).unwrap().set_modified(modified).unwrap();
        path
    };
    let being_made = folder("macroonz-scratch-young", SystemTime::now());
    let abandoned = folder("macroonz-scratch-old", SystemTime::UNIX_EPOCH);
    let foreign = folder("macroonz-notes", SystemTime::UNIX_EPOCH);

    assert_passes(rerun_as(dir.path().to_str().unwrap()));
    assert!(live.path().exists() && being_made.exists() && foreign.exists());
    assert!(!abandoned.exists());
}

#[test]
fn an_unusable_root_is_named() {
    let error = Scratch::new_in("/dev/null/root").unwrap_err().to_string();
    assert!(error.starts_with("cannot make a scratch folder in `/dev/null/root`: "), "{error}");
}
