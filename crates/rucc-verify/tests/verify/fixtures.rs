//! Every folder of `fixtures/rules/*/` gets its verdict. `fixtures/rules/README.md` has the format.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Folder, fixtures};

fn folders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).collect()
}

fn check_all(plain: bool) {
    for group in folders(&fixtures()) {
        let cases = folders(&group);
        assert!(!cases.is_empty(), "{} holds no case", group.display());
        cases.iter().for_each(|case| check(case, group.ends_with("refuted"), plain));
    }
}

fn check(case: &Path, must_be_refuted: bool, plain: bool) {
    println!("{}", case.display());
    let expect = fs::read_to_string(case.join("EXPECT")).unwrap();
    let values =
        |key: &'static str| expect.lines().skip(2).filter_map(move |l| l.strip_prefix(key));
    let words = |key| values(key).flat_map(str::split_whitespace).collect::<Vec<_>>();
    let code = match expect.lines().next() {
        Some("accept") => 0,
        Some("refuse") => 1,
        other => panic!("EXPECT begins with {other:?}"),
    };

    let folder = Folder::empty();
    let job = folder.job().arg("--no-cache").args(words("flags:")).arg(case);
    let ran = folder.finish(if plain { job.arg("--plain") } else { job });
    let mut verdicts = words("verdicts:");
    if plain && !words("plain verdicts:").is_empty() {
        verdicts = words("plain verdicts:");
    }
    if must_be_refuted {
        verdicts = vec!["refuted"; ran.each("verdict").len().max(1)];
    }
    assert_eq!(ran.each("verdict"), verdicts, "{}", ran.stderr);
    let routes = words(if plain { "plain routes:" } else { "routes:" });
    if !routes.is_empty() {
        assert_eq!(ran.each("route"), routes);
    } else if plain {
        assert!(ran.each("route").iter().all(|route| ["plain", "-"].contains(route)));
    }
    let code = if plain && verdicts.contains(&"gave-up") { 1 } else { code };
    values("says: ").fold(ran.exits(code), |ran, text| ran.says(text));
}

#[test]
fn every_case_gets_its_verdict_by_the_routes() {
    check_all(false);
}

#[test]
fn every_case_gets_its_verdict_by_the_plain_query() {
    check_all(true);
}
