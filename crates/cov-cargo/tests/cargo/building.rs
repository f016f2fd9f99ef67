//! What a build keeps of the user's project, and the program that comes of it.

use std::collections::BTreeSet;
use std::fs;

use cov_cargo::{BuildOptions, Error, Plan, Project, brief_input, debug_input, is_rejected};
use cov_exec::{Class, PointSet, Subject};

use crate::support::{build, files, fixture, observe, original, ready, stderr, subject, write};

#[test]
fn the_users_settings_apply_and_their_files_stay_as_they_were() {
    let folder = fixture("forms");
    let subject = subject("forms", "settings", "");
    let said = "version 3.1.4\nfuzzing true\nassertions true\nfeature false\npatched true\n\
                opt-level 1\nconfig yes true\nscript beside the manifest\nabove /target\n\
                at run time yes forms-fuzz beside the manifest\nfolders [true, true]\n\
                wrappers None false\n";
    assert_eq!(String::from_utf8_lossy(observe(&subject, b"").stdout_tail()), said);
    assert!(stderr(&subject, &[255]).contains("attempt to add with overflow"));
    assert_eq!(files(&folder), files(&original("forms")));

    let roots: Vec<&str> = subject.roots().iter().map(|root| root.name()).collect();
    assert_eq!(roots, ["forms", "forms-fuzz", "helper", "itoa", "semver"]);
    assert!(subject.roots()[4].dir().ends_with("semver-1.0.20"), "the locked version");
    assert_eq!(subject.blind_spots(), []);
    let observed = observe(&subject, b"1.2.3");
    let reached: Vec<String> = observed.points().unwrap().iter().map(|p| p.to_string()).collect();
    for file in
        ["forms-fuzz/fuzz_targets/settings.rs:7:", "helper/src/lib.rs:", "semver/src/parse.rs:"]
    {
        assert!(reached.iter().any(|point| point.starts_with(file)), "{file} in {reached:?}");
    }
    assert!(reached.iter().all(|point| !point.contains("macros.rs")), "the scout has no points");
}

#[test]
fn features_reach_a_target_of_an_old_libfuzzer_at_a_path_with_a_percent_sign() {
    // A copy of its own, or the other tests' programs would be replaced under them.
    let folder = fixture("planted").with_file_name("featured 100%p");
    let manifest = "[package]\nname = 'featured'\nedition = '2018'\n[workspace]\n\
                    [package.metadata]\ncargo-fuzz = true\n\
                    [dependencies]\nlibfuzzer-sys = '=0.3.2'\n\
                    [features]\ndefault = ['a']\na = []\nb = []\nc = []\n\
                    [[bin]]\nname = 'one'\npath = 'one.rs'\nrequired-features = ['c']\n";
    let target = "#![no_main]\nlibfuzzer_sys::fuzz_target!(|_data| { print!(\"{:?}\", \
                  [cfg!(feature = \"a\"), cfg!(feature = \"b\"), cfg!(feature = \"c\")]) });\n\
                  trait WithoutLifetime: libfuzzer_sys::arbitrary::Arbitrary {}";
    write(&folder.join("Cargo.toml"), format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    write(&folder.join("one.rs"), target);
    let project = Project::find(&folder).unwrap();
    let (ready, options) = (ready(&project, ""), BuildOptions::new().no_default_features());
    let built = project.build("one", &options.features(["b"]), &ready).unwrap();
    let subject = Subject::new(&ready, built.binary()).unwrap();
    assert_eq!(observe(&subject, b"").stdout_tail(), b"[false, true, true]");
    assert!(!folder.join("Cargo.lock").exists());
}

#[test]
fn a_hook_that_catches_nothing_still_hides_the_place_of_an_expected_panic() {
    let folder = fixture("planted").with_file_name("printing");
    let manifest = "[package]\nname = 'printing'\nedition = '2021'\n[workspace]\n\
                    [package.metadata]\ncargo-fuzz = true\n[dependencies]\nlibfuzzer-sys = '0.4'";
    let target = "#![no_main]\nlibfuzzer_sys::fuzz_target!(|_data| { \
                  std::panic::set_hook(Box::new(|it| eprintln!(\"{it}\"))) });";
    write(&folder.join("Cargo.toml"), manifest);
    write(&folder.join("src/main.rs"), target);
    let ready = ready(&Project::find(&folder).unwrap(), "");
    let subject = Subject::new(&ready, build(&folder, "printing").unwrap().binary()).unwrap();
    assert!(!Plan::new(&subject).aborts_at_panics());
    assert!(Plan::expecting_panics(&subject).aborts_at_panics());
}

#[test]
fn an_arbitrary_input_is_decoded_shown_and_rejected_as_under_libfuzzer() {
    let typed = subject("forms", "typed", "");
    let shown = debug_input(&typed, b"\x01\xa0open").unwrap().unwrap();
    assert_eq!(shown, "Request {\n    code: 40961,\n    text: \"open\",\n}");
    let brief = brief_input(&typed, &[b'a'; 5000]).unwrap().unwrap();
    assert!(brief.starts_with("Request { code: 24929, text: \"aaa") && brief.ends_with("aa…"));
    assert_eq!(brief.chars().count(), 1001);
    assert_eq!(observe(&typed, b"\x01\xa0open").class(), Class::Failure);
    // One byte is less than the type's size hint.
    for (input, rejected) in [(&b"\x01\0"[..], false), (b"\x02\0", true), (b"\x01", true)] {
        let observed = observe(&typed, input);
        assert_eq!(
            (observed.class(), is_rejected(observed.stderr_tail())),
            (Class::Success, rejected)
        );
    }
    assert_eq!(debug_input(&subject("forms", "awkward", ""), b"goal").unwrap(), None);
}

#[test]
fn a_hand_written_entry_point_is_a_target_whose_points_lie_in_its_own_file() {
    let (folder, subject) = (fixture("forms"), subject("forms", "by_hand", ""));
    assert_eq!((files(&folder), subject.blind_spots()), (files(&original("forms")), &[][..]));
    let file = folder.join("fuzz/fuzz_targets/by_hand.rs");
    let said = stderr(&subject, b"beside the manifest");
    assert!(said.contains(&format!("panicked at {}:10:5", file.display())), "{said}");
    assert!(is_rejected(
        observe(&subject, &fs::read(folder.join("fuzz/build.rs")).unwrap()).stderr_tail()
    ));

    let kept = observe(&subject, b"");
    assert!(!is_rejected(kept.stderr_tail()));
    let lines = |points: &PointSet| -> BTreeSet<u32> {
        let own = points.iter().filter(|point| point.path() == "fuzz_targets/by_hand.rs");
        own.map(|point| point.line()).collect()
    };
    assert!(lines(kept.points().unwrap()).contains(&11));
    assert_eq!(lines(&subject.all_points()).last(), Some(&12));
}

#[test]
fn a_mutator_that_cannot_take_effect_is_reported() {
    let folder = fixture("forms");
    assert_eq!(build(&folder, "hooked").unwrap().notes(), [""; 0]);
    let built = build(&folder, "unhooked").unwrap();
    let [symbol, note] = built.notes() else { panic!("{:?}", built.notes()) };
    assert!(symbol.contains("`LLVMFuzzerCustomCrossOver` is never called"), "{symbol}");
    assert!(note.contains("unhooked.rs: `fuzz_mutator!` is ignored"), "{note}");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let said = |result: Result<_, Error>| result.map(drop).unwrap_err().to_string();
    let forms = fixture("forms");
    assert!(
        said(build(&forms, "refused")).contains("does not support this form of `fuzz_target!`")
    );
    assert!(said(build(&forms, "absent")).contains("no target `absent`; it has: awkward, by_hand"));
    assert!(said(build(&forms, "entryless")).contains("note: the target has no entry point"));
    let project = Project::find(&forms).unwrap();
    let with = |options| said(project.build("typed", &options, &ready(&project, "")));
    assert!(with(BuildOptions::new().package("forms")).contains("`forms-fuzz`, and not `forms`"));
    assert!(with(BuildOptions::new().features(["absent"])).contains("absent"));

    let folder = tempfile::tempdir().unwrap();
    assert!(said(build(folder.path(), "one")).contains("`macroonz cover init`"));
    write(&folder.path().join("fuzz/src/bin/one.rs"), "");
    for (dependency, words) in [
        ("libfuzzer-sys = '0.5'", "`libfuzzer-sys` ^0.5 is not supported"),
        ("libfuzzer-sys = { package = 'libafl_libfuzzer', version = '0.15' }", "the only harness"),
        ("honggfuzz = '0.5'", "it is for `honggfuzz`, and does not depend on `libfuzzer-sys`"),
        ("libfuzzer-sys = ", "Cargo.toml:5"),
    ] {
        let manifest =
            format!("[package]\nname = 'f'\nedition = '2021'\n[dependencies]\n{dependency}");
        fs::write(folder.path().join("fuzz/Cargo.toml"), manifest).unwrap();
        let said = said(build(folder.path(), "one"));
        assert!(said.contains(words), "{said}");
    }
    // It may be a fuzz package, so the project above it is not taken in its place.
    write(&folder.path().join("other/Cargo.toml"), "[package");
    assert!(said(build(&folder.path().join("other"), "one")).contains("other/Cargo.toml"));
}
