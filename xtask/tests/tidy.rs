//! The layering of the workspace's crates.

use serde_json::Value;
use supervisor::Job;

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Base,
    T27,
    Rules,
    Coverage,
    Top,
}

/// A crate may depend only on crates above it. The three checkers use the base and never each
/// other; only the top joins them.
const LAYERS: &[(&str, Group)] = &[
    ("storage", Group::Base),
    ("cli-output", Group::Base),
    ("supervisor", Group::Base),
    ("toolbox", Group::Base),
    ("t27-lang", Group::T27),
    ("t27-gen", Group::T27),
    ("t27-oracle", Group::T27),
    ("t27-fuzz", Group::T27),
    ("rule-lang", Group::Rules),
    ("rucc-verify", Group::Rules),
    ("lcov", Group::Coverage),
    ("cov-map", Group::Coverage),
    ("cov-scout", Group::Coverage),
    ("cov-preflight", Group::Coverage),
    ("cov-exec", Group::Coverage),
    ("cov-corpus", Group::Coverage),
    ("cov-replay", Group::Coverage),
    ("cov-cargo", Group::Coverage),
    ("cov-fuzz", Group::Coverage),
    ("t27-guided", Group::Top),
    ("macroonz", Group::Top),
    ("macroonz-cli", Group::Top),
    ("xtask", Group::Top),
];

/// These do no I/O, so they have no use for the base.
const PURE: &[&str] = &["t27-lang", "t27-gen"];

fn layer(name: &str) -> (usize, Group) {
    let row = LAYERS.iter().position(|&(listed, _)| listed == name);
    let row = row.unwrap_or_else(|| panic!("give the crate `{name}` a row in LAYERS"));
    (row, LAYERS[row].1)
}

/// Why `user` may not depend on `used`.
fn objection(user: &str, used: &str) -> Option<&'static str> {
    let ((user_row, user_group), (used_row, used_group)) = (layer(user), layer(used));
    if used_row > user_row {
        Some("that points down the table")
    } else if user_group != used_group && user_group != Group::Top && used_group != Group::Base {
        Some("the checkers never use each other")
    } else if PURE.contains(&user) && used_group == Group::Base {
        Some("it does no I/O")
    } else {
        None
    }
}

fn packages() -> Vec<Value> {
    let metadata = Job::new(env!("CARGO"))
        .args(["metadata", "--format-version", "1", "--no-deps", "--offline"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .run()
        .unwrap();
    assert!(metadata.exit.success(), "{}", String::from_utf8_lossy(&metadata.stderr));
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

#[test]
fn dependencies_point_up_the_table() {
    let mut edges = Vec::new();
    for package in packages() {
        let user = package["name"].as_str().unwrap().to_owned();
        layer(&user);
        for dependency in package["dependencies"].as_array().unwrap() {
            // A test's dependencies never reach a user, and may cross the layers.
            if dependency["path"].is_string() && dependency["kind"] != "dev" {
                edges.push((user.clone(), dependency["name"].as_str().unwrap().to_owned()));
            }
        }
    }
    assert!(edges.contains(&("toolbox".into(), "supervisor".into())), "edges: {edges:?}");
    for (user, used) in &edges {
        assert_eq!(objection(user, used), None, "`{user}` may not depend on `{used}`");
    }
}

#[test]
fn each_kind_of_wrong_dependency_is_refused() {
    assert!(objection("t27-gen", "t27-oracle").is_some());
    assert!(objection("rucc-verify", "t27-lang").is_some());
    assert!(objection("t27-lang", "supervisor").is_some());
    assert_eq!(objection("t27-guided", "cov-exec"), None);
}

/// The ban on unsafe code is a workspace lint, which binds only the crates that opt in.
#[test]
fn every_crate_takes_the_workspace_lints() {
    for package in packages() {
        let path = package["manifest_path"].as_str().unwrap();
        let manifest = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(manifest.contains("[lints]\nworkspace = true"), "{path} lacks them");
    }
}
