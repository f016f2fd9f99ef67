//! The user's manifest, as the root of a workspace of its own in another folder.

use std::path::Path;

use cargo_metadata::Edition;
use toml::{Table, Value};

use super::entry_point::Completed;
use crate::Project;
use crate::project::LIBFUZZER;

const DEPENDENCY_TABLES: &[&str] = &[
    "dependencies",
    "build-dependencies",
    "build_dependencies",
    "dev-dependencies",
    "dev_dependencies",
];
/// The keys that say where a dependency comes from.
const SOURCE_KEYS: &[&str] =
    &["version", "git", "branch", "tag", "rev", "registry", "registry-index"];

/// `root` is the manifest of the workspace that `own` is in, and may be the same.
pub(super) fn derive(
    project: &Project,
    mut own: Table,
    mut root: Table,
    scout: &Path,
    completed: &[Completed],
) -> Table {
    let root_folder = project.workspace.workspace_root.as_std_path();
    move_dependencies(&mut own, project.folder(), scout);
    for (_, platform) in table(&mut own, "target").iter_mut() {
        platform
            .as_table_mut()
            .into_iter()
            .for_each(|t| move_dependencies(t, project.folder(), scout));
    }
    name_targets(&mut own, project, completed);

    let mut workspace = std::mem::take(table(&mut root, "workspace"));
    workspace.retain(|key, _| ["package", "dependencies", "lints", "resolver"].contains(&key));
    move_dependencies(&mut workspace, root_folder, scout);
    let resolver = table(&mut root, "package").remove("resolver");
    workspace.entry("resolver").or_insert(resolver.unwrap_or(default_resolver(project).into()));
    table(&mut own, "package").retain(|key, _| key != "workspace" && key != "resolver");
    own.insert("workspace".into(), workspace.into());

    // Cargo takes these from the root alone.
    for key in ["patch", "replace", "profile"] {
        own.remove(key);
        own.extend(root.remove_entry(key));
    }
    if let Some(Value::Table(replaced)) = own.get_mut("replace") {
        // Cargo refuses `[patch]` beside `[replace]`.
        move_each(replaced, root_folder, scout);
    } else {
        let patches = table(&mut own, "patch");
        for (_, patch) in patches.iter_mut() {
            patch.as_table_mut().into_iter().for_each(|patch| move_each(patch, root_folder, scout));
        }
        // For the user's other packages that depend on it.
        let stand_in = Table::from_iter([("path".into(), text(scout))]);
        table(patches, "crates-io").insert(LIBFUZZER.into(), stand_in.into());
    }
    tune_profile(table(table(&mut own, "profile"), "release"));
    own
}

fn tune_profile(release: &mut Table) {
    // As under cargo-fuzz; the code is faster.
    release.entry("codegen-units").or_insert(1.into());
    let scout = toml::toml! {
        opt-level = 3
        debug-assertions = false
        overflow-checks = false
    };
    table(release, "package").insert(LIBFUZZER.into(), scout.into());
}

/// Cargo would find no files by itself here, so each target is named with its absolute path.
fn name_targets(manifest: &mut Table, project: &Project, completed: &[Completed]) {
    let mut programs = Vec::new();
    for target in &project.package.targets {
        let path = Value::from(target.src_path.as_str());
        if target.is_bin() {
            let copy = completed.iter().find(|it| it.target == target.name);
            let path = copy.map_or(path, |copy| text(&copy.root_file));
            let name = ("name".to_owned(), target.name.as_str().into());
            let features =
                ("required-features".to_owned(), target.required_features.clone().into());
            programs.push(Table::from_iter([name, features, ("path".into(), path)]));
        } else if target.is_custom_build() {
            table(manifest, "package").insert("build".into(), path);
        } else if !(target.is_test() || target.is_bench() || target.is_example()) {
            table(manifest, "lib").insert("path".into(), path);
        }
    }
    manifest.insert("bin".into(), programs.into());
    manifest.retain(|key, _| !["test", "bench", "example"].contains(&key));
    for key in ["autobins", "autotests", "autobenches", "autoexamples"] {
        table(manifest, "package").insert(key.into(), false.into());
    }
}

/// It goes by the edition of the workspace's root package, which may not be the fuzz package.
fn default_resolver(project: &Project) -> &'static str {
    let root = project.workspace.workspace_root.join("Cargo.toml");
    let package = project.workspace.packages.iter().find(|package| package.manifest_path == root);
    match package.map(|package| package.edition) {
        None | Some(Edition::E2015 | Edition::E2018) => "1",
        Some(Edition::E2021) => "2",
        Some(_) => "3",
    }
}

fn move_dependencies(owner: &mut Table, folder: &Path, scout: &Path) {
    for key in DEPENDENCY_TABLES {
        if let Some(Value::Table(dependencies)) = owner.get_mut(*key) {
            move_each(dependencies, folder, scout);
        }
    }
}

/// Makes the paths absolute, and points `libfuzzer-sys` at the scout.
fn move_each(dependencies: &mut Table, folder: &Path, scout: &Path) {
    for (name, dependency) in dependencies.iter_mut() {
        let package = dependency.get("package").and_then(Value::as_str).unwrap_or(name);
        if package == LIBFUZZER && dependency.get("workspace").is_none() {
            let mut kept = dependency.as_table().cloned().unwrap_or_default();
            kept.retain(|key, _| !SOURCE_KEYS.contains(&key));
            kept.insert("path".into(), text(scout));
            *dependency = kept.into();
        } else if let Some(path) = dependency.get_mut("path") {
            *path = text(&folder.join(path.as_str().unwrap_or_default()));
        }
    }
}

/// These paths came through cargo, which takes none but UTF-8.
fn text(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

/// The table under `key`, made if there is none. Cargo has read the manifest, so nothing else is
/// there but in a part that it ignores.
fn table<'a>(parent: &'a mut Table, key: &str) -> &'a mut Table {
    let value = parent.entry(key).or_insert(Table::new().into());
    if !value.is_table() {
        *value = Table::new().into();
    }
    value.as_table_mut().expect("it was made a table")
}
