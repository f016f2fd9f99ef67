//! `init`, and the finding of a project.

use std::path::Path;

use cov_cargo::{Project, init};
use cov_exec::{Class, Subject};

use crate::support::{build, files, observe, ready, write};

fn package(folder: &Path) {
    let manifest = "[package]\nname = 'my-lib'\nedition = '2021'\n[workspace]\n";
    write(&folder.join("Cargo.toml"), manifest);
    write(&folder.join("src/lib.rs"), "");
}

#[test]
fn a_new_project_builds_with_stable_though_nightly_is_pinned() {
    let folder = tempfile::tempdir().unwrap();
    package(folder.path());
    assert_eq!(init(&folder.path().join("src"), "parse").unwrap().len(), 3);
    let pin = "[toolchain]\nchannel = 'nightly-2020-02-02'\n";
    write(&folder.path().join("fuzz/rust-toolchain.toml"), pin);
    let before = files(folder.path());

    for start in ["", "src", "fuzz", "fuzz/fuzz_targets"] {
        let project = Project::find(&folder.path().join(start)).unwrap();
        assert_eq!(project.targets(), ["parse"]);
        assert!(project.folder().ends_with("fuzz"));
    }
    let built = build(&folder.path().join("fuzz"), "parse").unwrap();
    let note = &built.notes()[0];
    assert!(note.contains("pins nightly-2020-02-02; building with the stable"), "{note}");
    let ready = ready(&Project::find(folder.path()).unwrap(), "");
    assert_eq!(
        observe(&Subject::new(&ready, built.binary()).unwrap(), b"x").class(),
        Class::Success
    );
    assert_eq!(files(folder.path()), before);
}

#[test]
fn init_overwrites_nothing_and_writes_nothing_when_it_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str| {
        let before = files(folder.path());
        let said = init(folder.path(), name).unwrap_err().to_string();
        assert_eq!(files(folder.path()), before);
        said
    };
    assert!(refusal("parse").contains("there is no Cargo.toml"));
    package(folder.path());
    for name in ["", "../up", "a\"b", "1st"] {
        assert!(refusal(name).contains("is no name for a target"));
    }
    write(&folder.path().join("fuzz/.gitignore"), "mine");
    assert!(refusal("parse").contains(".gitignore is there already"));
}
