//! The commands that work on stored inputs.

use crate::package::{PATIENT, Package, assert_has};
use crate::targets::SAMPLE;

#[test]
fn minimize_joins_folders_into_a_new_one_and_touches_no_other() {
    let package = Package::copy("readers");
    for (name, input) in [("a/1", "<="), ("a/2", "<=<="), ("b/1", "0x"), ("b/2", "<=")] {
        package.write(name, input);
    }
    let before = [package.files("a"), package.files("b")];
    let minimize = format!("macroonz cover minimize --bin tokens {PATIENT} a b --out");
    assert_has(&package.expect(2, &format!("{minimize} b")).err, "is not empty");
    package.expect(0, &format!("{minimize} new/folder"));
    package.expect(0, &format!("{minimize} shared --jobs 3"));
    assert_eq!(package.files("shared"), package.files("new/folder"));

    let points = |corpus| {
        package.fuzz(0, &format!("--bin tokens {PATIENT} --runs 0 --corpus {corpus}"))["points"]
            .take()
    };
    assert_eq!([package.files("a"), package.files("b")], before);
    assert_eq!(package.files("new/folder").len(), 2);
    package.expect(0, "mkdir all; cp -R a b all");
    assert_eq!(points("new/folder"), points("all"));
}

#[test]
fn reduce_writes_a_new_file_and_replay_tells_passes_from_failures() {
    let package = Package::copy("readers");
    package.write("in/bad", "crash and then some");
    package.write("in/good", "fine");
    let cover = |command: &str| format!("macroonz cover {command} --bin unruly {PATIENT}");
    package.expect(1, &cover("reduce in/bad --out small"));
    assert_eq!(package.read("small"), "crash");
    assert_has(&package.expect(2, &cover("reduce in/bad --out in/good")).err, "exists");
    assert_has(&package.expect(0, &cover("reduce in/good")).err, "nothing to reduce");

    let replayed = package.expect(1, &cover("replay in"));
    assert_has(&replayed.out, "passes in/good\nfails in/bad: panic at src/bin/unruly.rs");
    assert_has(
        &package.expect(2, &format!("mkdir none; {}", cover("replay none"))).err,
        "no input",
    );
    assert_has(&package.expect(1, &cover("report in")).out, "since they fail:\n    in/bad\n");
}

#[test]
fn report_shows_what_was_never_reached_as_text() {
    let package = Package::copy("readers");
    let run = package.fuzz(0, &format!("--bin tokens {PATIENT} --seed 1 --runs 50"));
    package.expect(0, &format!("macroonz cover report --bin tokens {PATIENT} --out site"));

    let lines = &run["audit"]["lines"];
    let counted = package.expect(0, "macroonz cover points site/lcov.info | grep -c '^line'");
    assert_eq!(counted.out.trim(), lines.to_string());
    let page = package.read("site/index.html");
    assert_has(&page, &format!("{lines} of {} lines", run["audit"]["all_lines"]));
    assert_has(&page, &format!("The search reached {} points in 50 executions", run["points"]));
    let row = page.split("<tr").find(|row| row.contains("never reached')")).unwrap();
    assert!(row.starts_with(" class=\"missed\"") && row.contains("&lt;script&gt;"), "{row}");
    assert!(!page.contains("<script"));

    let lcov = package.read("site/lcov.info");
    let report = format!("macroonz cover report --bin tokens {PATIENT} --out site --jobs 3");
    package.expect(0, &report);
    assert_eq!((package.read("site/lcov.info"), package.read("site/index.html")), (lcov, page));
    package.write("site/index.html", "my home page");
    assert_has(&package.expect(2, &report).err, "name another folder");
    assert_eq!(package.read("site/index.html"), "my home page");

    package.write("target/macroonz/cover/tokens/latest.json", SAMPLE);
    package.expect(0, &format!("macroonz cover report --bin tokens {PATIENT}"));
    let sample: serde_json::Value = serde_json::from_str(SAMPLE).unwrap();
    let growth =
        format!("reached {} points in {} executions", sample["points"], sample["executions"]);
    assert_has(&package.read("target/macroonz/cover/tokens/index.html"), &growth);

    package.write(
        "target/macroonz/cover/tokens/latest.json",
        SAMPLE.replacen("\"version\": 1", "\"version\": 9", 1),
    );
    assert_has(&package.expect(2, "macroonz cover report --bin tokens").err, "version 9");
}
