//! The layering of the workspace's crates.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use supervisor::Job;

use crate::{read, root};
use xtask::architecture::{Layers, PAGE};

fn layers() -> Layers {
    Layers::parse(&read(PAGE)).unwrap()
}

fn packages() -> Vec<Value> {
    let metadata = Job::new(env!("CARGO"))
        .args(["metadata", "--format-version", "1", "--no-deps", "--offline"])
        .current_dir(root())
        .run()
        .unwrap();
    assert!(metadata.exit.success(), "{}", String::from_utf8_lossy(&metadata.stderr));
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

fn name(package: &Value) -> String {
    package["name"].as_str().unwrap().to_owned()
}

#[test]
fn the_table_lists_exactly_the_crates() {
    let listed: BTreeSet<_> = layers().0.into_iter().map(|(name, _)| name).collect();
    assert_eq!(listed, packages().iter().map(name).collect(), "in {PAGE}, and in the workspace");
}

#[test]
fn dependencies_point_up_the_table() {
    let mut edges = Vec::new();
    for package in packages() {
        for dependency in package["dependencies"].as_array().unwrap() {
            // A test's dependencies never reach a user, and may cross the layers.
            if dependency["path"].is_string() && dependency["kind"] != "dev" {
                edges.push((name(&package), name(dependency)));
            }
        }
    }
    assert!(edges.contains(&("toolbox".into(), "supervisor".into())), "edges: {edges:?}");
    let layers = layers();
    for (user, used) in &edges {
        assert_eq!(layers.objection(user, used), None, "`{user}` may not depend on `{used}`");
    }
}

#[test]
fn each_kind_of_wrong_dependency_is_refused() {
    let layers = layers();
    assert_eq!(layers.objection("t27-gen", "t27-oracle"), Some("that points down the table"));
    let across = layers.objection("rucc-verify", "t27-lang");
    assert_eq!(across, Some("the checkers never use each other"));
    assert_eq!(layers.objection("t27-lang", "supervisor"), Some("it does no I/O"));
    assert!(layers.objection("lcov", "unlisted").is_some());
    assert_eq!(layers.objection("t27-guided", "cov-exec"), None);
}

#[test]
fn the_verifier_as_a_library_needs_neither_the_machine_nor_isle() {
    let verifier = packages().into_iter().find(|it| name(it) == "rucc-verify").unwrap();
    for optional in ["rule-machine", "isle-rules"] {
        let mut dependencies = verifier["dependencies"].as_array().unwrap().iter();
        assert_eq!(dependencies.find(|it| name(it) == optional).unwrap()["optional"], true);
    }
}

/// The ban on unsafe code is a workspace lint, which binds only the crates that opt in.
#[test]
fn every_crate_takes_the_workspace_lints() {
    for package in packages() {
        let path = package["manifest_path"].as_str().unwrap();
        assert!(read(path).contains("[lints]\nworkspace = true"), "{path} lacks them");
    }
}

/// An empty test binary costs a compilation and a link, so a library without unit tests has none.
#[test]
fn no_unit_test_is_switched_off() {
    for package in packages() {
        let targets = package["targets"].as_array().unwrap();
        let is_source = |target: &&Value| target["kind"][0] == "lib" || target["kind"][0] == "bin";
        if targets.iter().filter(is_source).all(|target| target["test"] == false) {
            let source =
                Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src");
            for file in xtask::workspace::files(&source, "rs").unwrap() {
                assert!(!read(&file).contains("#[test]"), "{} is never tested", file.display());
            }
        }
    }
}
