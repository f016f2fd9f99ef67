//! `t27 reach`, on a checkout that builds in a moment.

use serde_json::Value;

use crate::support::Desk;

const CHECKOUT: &str = "mkdir -p toy/src
printf '[package]\\nname = \"t27c\"\\n[workspace]\\n' > toy/Cargo.toml
printf 'fn main() {\\n    std::env::args().nth(9).map(never); }\\nfn never(_: String) {}\\n' > toy/src/main.rs";

#[test]
fn it_names_what_was_not_called_and_repeats() {
    let desk = Desk::new();
    let reach = "macroonz t27 reach --t27c-source toy --cases 2";
    let ran = desk.sh(&format!("{CHECKOUT}\n{reach} --json 'new/a b.json' --lcov t.info"));
    assert!(ran.code == 0 && ran.out.contains("never called: never"), "{ran:?}");
    assert!(desk.read("t.info").contains("DA:3,0"));
    let json: Value = desk.read("new/a b.json").parse().unwrap();
    let keys: Vec<_> = json.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["format", "seed", "cases", "failed", "reach", "growth"]);
    assert_eq!((&json["format"], &json["reach"]["reached"]), (&1.into(), &2.into()));

    let repeat = ran.out.lines().find_map(|line| line.strip_prefix("repeat: ")).unwrap();
    assert_eq!(desk.sh(repeat).out, ran.out);
    let refused = desk.sh(&format!("{reach} --json toy"));
    assert!(refused.code == 2 && refused.err.contains("cannot write `toy`"), "{refused:?}");
}
