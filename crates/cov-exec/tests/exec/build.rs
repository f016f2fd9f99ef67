//! Building in a user's own workspace.

use std::fs;
use std::path::{Path, PathBuf};

use cov_exec::{Build, Error, Subject};

use crate::{TARGET, campaign, fixture, observe, points, ready};

fn files(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Leaves alone what is the same already, so that a second run of the tests builds nothing.
fn copy_of(name: &str, to: &str) -> PathBuf {
    let (from, to) = (fixture(name), Path::new(TARGET).join("cov-exec").join(to));
    for file in files(&from) {
        let (copy, bytes) = (to.join(file.strip_prefix(&from).unwrap()), fs::read(&file).unwrap());
        if fs::read(&copy).ok().as_ref() != Some(&bytes) {
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, bytes).unwrap();
        }
    }
    to
}

#[test]
fn the_same_subject_at_two_paths_gives_identical_points() {
    let spaced = copy_of("constructs", "a folder with spaces");
    let link = copy_of("constructs", "real/deeper").parent().unwrap().with_file_name("link");
    if !link.exists() {
        std::os::unix::fs::symlink("real/deeper", &link).unwrap();
    }
    let ready = ready(&campaign());
    let [first, second] = [&spaced, &link].map(|dir| {
        let build = Build::bin(dir.join("Cargo.toml"), "constructs");
        let binary = build.env("CARGO_TARGET_DIR", dir.join("target")).run(&ready).unwrap();
        assert!(binary.path().starts_with(dir.join("target/qualification")));
        Subject::new(&ready, &binary).unwrap()
    });
    let names = |subject, input| -> Vec<_> { points(subject, input).iter().collect() };
    for input in ["", "xy", "b5 =#z"] {
        assert_eq!(names(&first, input), names(&second, input));
    }
    assert_eq!(first.all_points(), second.all_points());
    assert_eq!(
        names(&first, "xy")[0].to_string().split(':').next(),
        Some("constructs/src/main.rs")
    );

    // The generated file is instrumented, and is in the package's folder.
    assert_eq!(first.facts().roots, ["constructs", "shapes"]);
    assert_eq!(first.files_left_out(), 1);
    assert_eq!(first.blind_spots(), []);
    let is_profile = |file: &PathBuf| file.extension().is_some_and(|end| end == "profraw");
    assert_eq!(files(&spaced).into_iter().find(is_profile), None);
    assert_eq!(
        fs::read(spaced.join("Cargo.lock")).ok(),
        fs::read(fixture("constructs/Cargo.lock")).ok()
    );
}

#[test]
fn the_flags_of_the_user_apply_and_only_roots_and_their_users_are_instrumented() {
    let ready = ready(&campaign());
    let build = |build: Build| Subject::new(&ready, &build.run(&ready).unwrap()).unwrap();
    let bin = |dir| {
        let dir = Path::new(TARGET).join("cov-exec").join(dir);
        Build::bin(fixture("constructs/Cargo.toml"), "constructs").target_dir(dir)
    };
    let has_the_flag = |subject| observe(subject, "").unwrap().stdout_tail().ends_with(b"true\n");

    let by_variable = build(bin("by-variable").env("CARGO_ENCODED_RUSTFLAGS", "--cfg=another"));
    assert!(!has_the_flag(&by_variable));

    let library = build(bin("library").root_packages(["shapes"]));
    assert_eq!(library.facts().roots, ["shapes"]);
    let [spot] = library.blind_spots() else { panic!("{:?}", library.blind_spots()) };
    assert_eq!((spot.what(), spot.is_chosen()), ("constructs", true));
    let only_there = |subject| -> Vec<_> {
        points(subject, "db").iter().filter(|point| point.root() == "shapes").collect()
    };
    assert_eq!(only_there(&library).len(), points(&library, "db").len());
    assert_eq!(only_there(&library), only_there(&by_variable));
    // Flags in the environment displace those of the configuration, here as in any build.
    let displaced = ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"].map(std::env::var_os);
    assert_eq!(has_the_flag(&library), displaced == [None, None]);
}

#[test]
fn a_wrong_name_or_a_failed_build_says_why() {
    let manifest = fixture("conduct/Cargo.toml");
    let refusal =
        |build: Build, campaign| build.target_dir(TARGET).run(&ready(&campaign)).unwrap_err();
    let bin = |name| Build::bin(&manifest, name);
    let said = refusal(bin("conducts"), campaign()).to_string();
    assert!(said.ends_with("no binary `conducts`; it has: conduct"), "{said}");
    let wrong_root = refusal(bin("conduct"), campaign().with_dependency_roots(["toml"]));
    assert!(matches!(wrong_root, Error::Unknown { what: "dependency", .. }));
    let wrong_flag = bin("conduct").coverage_flags(["--no such $flag"]);
    let said = refusal(wrong_flag.env("CARGO_TERM_COLOR", "always"), campaign()).to_string();
    assert!(!said.contains('\u{1b}'), "{said}");
    assert!(said.contains("Unrecognized option: 'no such $flag'"), "{said}");
}

#[test]
fn a_build_with_other_features_does_not_replace_one_that_is_yet_to_be_read() {
    let dir = tempfile::tempdir().unwrap();
    let manifest = dir.path().join("Cargo.toml");
    let package = "package = { name = 'either', edition = '2024' }";
    // With a dependency of its own name, which cargo must not be left to confuse with it.
    let rest = "features.on = []\nworkspace.exclude = ['old']\n\
                dependencies.old = { package = 'either', path = 'old' }";
    fs::write(&manifest, format!("{package}\n{rest}")).unwrap();
    let old = "package = { name = 'either', version = '0.1.0' }\nlib.path = 'lib.rs'";
    fs::create_dir(dir.path().join("old")).unwrap();
    fs::write(dir.path().join("old/Cargo.toml"), old).unwrap();
    fs::write(dir.path().join("old/lib.rs"), "").unwrap();
    fs::create_dir(dir.path().join("src")).unwrap();
    let main = r#"fn main() { print!("{}", cfg!(feature = "on")) }"#;
    fs::write(dir.path().join("src/main.rs"), main).unwrap();

    let ready = ready(&campaign());
    let build = Build::bin(manifest, "either").target_dir(dir.path().join("target"));
    let [on, off] = [build.clone().features(["on"]), build].map(|b| b.run(&ready).unwrap());
    for (binary, said) in [(on, "true"), (off, "false")] {
        let subject = Subject::new(&ready, &binary).unwrap();
        assert_eq!(observe(&subject, "").unwrap().stdout_tail(), said.as_bytes());
    }
}

#[test]
fn a_name_is_found_in_what_a_build_script_or_a_procedural_macro_writes() {
    let dir = tempfile::tempdir().unwrap();
    let head = "package.edition = '2024'\npackage.name";
    let script = r#"fn main() {
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/a.rs", "fn scripted() {}").unwrap();
    }"#;
    let maker = r#"#[proc_macro]
        pub fn make(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            "fn expanded() {}".parse().unwrap()
        }"#;
    let main = r#"include!(concat!(env!("OUT_DIR"), "/a.rs"));
        maker::make!();
        fn main() { let by_hand = (scripted(), expanded()); by_hand.0 }"#;
    for (path, text) in [
        ("Cargo.toml", &*format!("{head} = 'app'\ndependencies.maker.path = 'maker'\n[workspace]")),
        ("build.rs", script),
        ("src/main.rs", main),
        ("maker/Cargo.toml", &format!("{head} = 'maker'\nlib.proc-macro = true")),
        ("maker/src/lib.rs", maker),
    ] {
        fs::create_dir_all(dir.path().join(path).parent().unwrap()).unwrap();
        fs::write(dir.path().join(path), text).unwrap();
    }
    let ready = ready(&campaign());
    let build = Build::bin(dir.path().join("Cargo.toml"), "app");
    let binary = build.target_dir(dir.path().join("target")).run(&ready).unwrap();
    let subject = Subject::new(&ready, &binary).unwrap();
    // The library of every macro calls the last two itself.
    let names = ["scripted", "expanded", "by_hand", "set_hook", "take_hook"];
    assert_eq!(names.map(|name| subject.may_generate(name)), [true, true, false, false, false]);
    assert!(subject.generated_sources()[0].ends_with("a.rs"));
    assert!(subject.macro_sources()[0].ends_with("maker/src/lib.rs"));
}
