//! Code that a build could lose sight of: it is counted and checked, or else it is named.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cov_exec::{Binary, Build, Error, Subject};
use cov_preflight::CoverageCampaign;

use crate::{CONDUCT, TARGET, campaign, fixture, observe, points, ready};

/// 100 overflows, and 1 fails a debug assertion.
const ADD: &str = "pub fn add(byte: u8) -> u8 { debug_assert!(byte != 1); byte + 200 }";

/// Each copy of `ADD`, by how `app` calls it and by the name of its file.
const PLACES: [(&str, &str); 10] = [
    ("own", "app/src/own.rs"),
    ("by_path", "app/../loose/by_path.rs"),
    ("by_link", "app/../loose/folder/mod.rs"),
    ("member", "member/src/lib.rs"),
    ("outside", "outside/src/lib.rs"),
    ("outside::included", "outside/../loose/included.rs"),
    ("by_cfg", "by_cfg/src/lib.rs"),
    ("optional", "optional/src/lib.rs"),
    ("patched", "patched/src/lib.rs"),
    ("moved", "moved/../loose/moved.rs"),
];

const MANIFEST: &str = r#"
[workspace]
exclude = ["vendor"]

[dependencies]
member.path = "member"
moved.path = "../moved"
optional = { path = "../optional", optional = true }
outside.path = "../outside"
patched = "1"
third = "1"
types.path = "../types"
unused.path = "../unused"

[target.'cfg(all(unix, probing))'.dependencies]
by_cfg.path = "../by_cfg"

[patch.crates-io]
patched.path = "../patched"

[profile.release]
lto = true
package.app = { overflow-checks = false, strip = true }
package."*" = { overflow-checks = false, debug-assertions = false }
"#;

const CONFIG: &str = r#"
source.crates-io.replace-with = "vendor"
source.vendor.directory = "vendor"
profile.release.package.member.debug-assertions = false
"#;

/// It takes back what it can, after the flags that come before it.
const UNDOING: &str = r#"#!/bin/sh
exec "$@" -C overflow-checks=off -C instrument-coverage=off --remap-path-prefix=/=/elsewhere/
"#;

/// It runs a compiler of its own choice, and so has the last word.
const BYPASSING: &str = r#"#!/bin/sh
shift
case $CARGO_PKG_NAME in
    by_cfg | types) set -- "$@" -C instrument-coverage=off ;;
    optional) set -- "$@" --remap-path-prefix "$CARGO_MANIFEST_DIR=/remapped" ;;
esac
exec "$REAL_RUSTC" "$@"
"#;

/// Only what has changed is written, so that a second run of the tests builds nothing.
static PROJECT: LazyLock<PathBuf> = LazyLock::new(|| {
    let dir = Path::new(TARGET).join("cov-exec/blind spots");
    let write = |path: &str, text: &str| {
        if fs::read_to_string(dir.join(path)).ok().as_deref() != Some(text) {
            fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
            fs::write(dir.join(path), text).unwrap();
        }
    };
    let package = |folder: &str, more: &str, file: &str, source: &str| {
        let name = folder.rsplit('/').next().unwrap();
        let head = format!("package = {{ name = '{name}', version = '1.0.0', edition = '2024' }}");
        write(&format!("{folder}/Cargo.toml"), &format!("{head}\n{more}"));
        write(&format!("{folder}/{file}"), source);
    };
    let alone = "[workspace]";
    for name in ["by_cfg", "optional", "patched", "unused"] {
        package(name, alone, "src/lib.rs", ADD);
    }
    package("app/member", "", "src/lib.rs", ADD);
    let included = r#"pub mod included { include!("../../loose/included.rs"); }"#;
    package("outside", alone, "src/lib.rs", &format!("{ADD}\n{included}"));
    package("moved", "lib.path = '../loose/moved.rs'\n[workspace]", "../loose/moved.rs", ADD);
    package("types", alone, "src/lib.rs", "#[derive(Debug)]\npub struct Unit; // It has no fn .");
    let making = "#[macro_export] macro_rules! make { () => { fn made() -> u8 { 7 } } }";
    package("app/vendor/third", "", "src/lib.rs", making);
    write("app/vendor/third/.cargo-checksum.json", r#"{"files": {}}"#);
    for file in ["app/src/own.rs", "loose/by_path.rs", "loose/folder/mod.rs", "loose/included.rs"] {
        write(file, ADD);
    }
    if !dir.join("app/src/by_link").exists() {
        symlink("../../loose/folder", dir.join("app/src/by_link")).unwrap();
    }
    let calls = PLACES.map(|(module, _)| format!("{module}::add")).join(", ");
    let main = format!(
        r#"mod own;
        mod by_link;
        #[path = "../../loose/by_path.rs"]
        mod by_path;
        third::make!();
        thread_local!(static CALLS: Vec<fn(u8) -> u8> = vec![{calls}]);
        fn main() {{
            let input = std::io::read_to_string(std::io::stdin()).unwrap().into_bytes();
            let sum = CALLS.with(|calls| calls[usize::from(input[0])](input[1]));
            println!("{{sum}} {{}} {{:?}}", made(), types::Unit);
        }}"#
    );
    package("app", MANIFEST, "src/main.rs", &main);
    write("app/.cargo/config.toml", CONFIG);
    for (name, script) in [("undoing", UNDOING), ("bypassing", BYPASSING)] {
        write(name, script);
        fs::set_permissions(dir.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    dir
});

fn app() -> Build {
    let build = Build::bin(PROJECT.join("app/Cargo.toml"), "app").features(["optional"]);
    build.rustc_flags(["--cfg=probing"]).target_dir(PROJECT.join("app/target"))
}

fn subject(build: &Build, campaign: &CoverageCampaign) -> Result<Subject, Error> {
    let ready = ready(campaign);
    Subject::new(&ready, &build.run(&ready)?)
}

/// Each as what it is, whether it is chosen, and some words of why.
#[track_caller]
fn assert_spots(subject: &Subject, expected: &[(&str, bool, &str)]) {
    let spots = subject.blind_spots();
    let found: Vec<_> = spots.iter().map(|spot| (spot.what(), spot.is_chosen())).collect();
    let wanted: Vec<_> = expected.iter().map(|&(what, is_chosen, _)| (what, is_chosen)).collect();
    assert_eq!(found, wanted, "{spots:?}");
    for (spot, (.., words)) in spots.iter().zip(expected) {
        assert!(spot.why().contains(words), "{}", spot.why());
    }
}

#[test]
fn local_code_is_counted_and_checked_however_it_is_linked_and_whatever_the_flags_say() {
    let remap = format!("--remap-path-prefix\x1f{}=/project", PROJECT.display());
    let build = app()
        .env("CARGO_ENCODED_RUSTFLAGS", format!("-Cdebug-assertions=off\x1f{remap}"))
        .env("RUSTC_WRAPPER", PROJECT.join("undoing"))
        .env("RUSTC_WORKSPACE_WRAPPER", PROJECT.join("undoing"));
    let subject = subject(&build, &campaign()).unwrap();
    assert_spots(&subject, &[]);
    for (index, (module, file)) in (0..).zip(PLACES) {
        let reached: Vec<_> = points(&subject, [index, 0]).iter().map(|p| p.to_string()).collect();
        assert!(reached.iter().any(|point| point.starts_with(file)), "{file} in {reached:?}");
        for (byte, words) in [(100, "add with overflow"), (1, "assertion failed")] {
            let observed = observe(&subject, [index, byte]).unwrap();
            let said = String::from_utf8_lossy(observed.stderr_tail());
            assert!(said.contains(words), "{module}: {said}");
        }
    }
    assert!(!subject.facts().roots.contains(&"third".into()));
}

#[test]
fn what_a_wrapper_hides_is_a_blind_spot_until_the_campaign_chooses_it() {
    let build = app()
        .env("RUSTC_WRAPPER", PROJECT.join("bypassing"))
        .env("REAL_RUSTC", ready(&campaign()).toolchain().rustc());
    let (remapped, bypassed) =
        (("/remapped/src/lib.rs", false, "under no root"), ("by_cfg", false, "without coverage"));
    assert_spots(&subject(&build, &campaign()).unwrap(), &[remapped, bypassed]);

    let chosen = campaign().with_uncounted(["by_cfg", "/remapped", "/absent"]);
    let chosen = subject(&build, &chosen.with_dependency_roots(["types", "outside"])).unwrap();
    assert_spots(
        &chosen,
        &[
            ("/absent", false, "take it out"),
            ("/remapped", true, "`uncounted`"),
            ("by_cfg", true, "`uncounted`"),
            ("types", false, "no point in it"),
        ],
    );
    assert!(!chosen.facts().roots.contains(&"by_cfg".into()));

    let misspelt = subject(&build, &campaign().with_uncounted(["by_cgf"])).unwrap_err().to_string();
    assert!(misspelt.contains("no linked package `by_cgf`"), "{misspelt}");
}

#[test]
fn a_root_that_is_declared_by_hand_must_have_a_point() {
    let binary = Binary::new(CONDUCT.path(), TARGET).root("conduct", fixture("conduct"));
    let subject = Subject::new(&ready(&campaign()), &binary.root("other", fixture("escape")));
    assert_spots(&subject.unwrap(), &[("other", false, "no instrumented file")]);
}
