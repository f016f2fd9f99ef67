//! Reading from the disk: encodings, includes and addresses.

use std::fs;

use rule_lang::{Error, Kind, Model, RuleFile};
use tempfile::TempDir;

use crate::refusal;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let clean = "; é\n (rule (discharge (f.i16x4  a\n 0x1_0)) (if (> a -1)) 1 (spec (= a a))\n(bounded \"two\nlines\"))\n; end\n";
    for text in [clean, &format!("\u{feff}{clean}"), &clean.replace('\n', "\r\n"), clean.trim_end()]
    {
        let folder = folder(&[("a.rules", text)]);
        let file = RuleFile::read(folder.path().join("a.rules")).unwrap();
        let [rule] = file.rules() else { panic!("one rule") };
        let span = rule.span();
        assert_eq!((span.line(), span.column(), span.last_line()), (2, 2, 5));
        assert_eq!(
            (rule.kind(), rule.width(), rule.bounded()),
            (Kind::Discharge, 64, Some("two\nlines"))
        );
        assert_eq!(rule.pattern_text(), "(f.i16x4 a 16)");
        assert_eq!(rule.guard_text().unwrap(), "(> a -1)");
    }
}

#[test]
fn columns_count_characters_on_a_long_line() {
    let rule = |n| format!("(rule (lower (f {n})) 0 (spec (= 0 0)) (bounded \"é€😀\")) ");
    let text = format!("; é\n{}", (100..400).map(rule).collect::<String>());
    let file = RuleFile::parse("a.rules", &text).unwrap();
    let columns = file.rules().iter().map(|rule| rule.span().column());
    assert!(columns.eq((0..300).map(|n| 1 + n * rule(100).chars().count())));
}

#[test]
fn bad_bytes_and_missing_files() {
    let folder = folder(&[]);
    let path = folder.path().join("a.rules");
    assert!(matches!(RuleFile::read(&path), Err(Error::Io { .. })));
    assert!(
        refusal(Model::load(Model::path_for(&path))).contains("a.model:1:1: there is no such file")
    );
    fs::write(&path, b"; one\n; t\xffo").unwrap();
    assert!(refusal(RuleFile::read(&path)).ends_with("a.rules:2:4: this is not UTF-8"));
}

#[test]
fn includes_start_from_the_workspace_and_load_once() {
    let folder = folder(&[
        ("Cargo.toml", "[workspace]"),
        ("pkg/Cargo.toml", "[package]"),
        ("pkg/top.model", "(include lib/a-1.model) (include lib/b.model)"),
        ("lib/a-1.model", "(include lib/b.model) (semantics (a) (b))"),
        ("lib/b.model", "(include lib/../pkg/top.model) (semantics (b) 0) (address 32)"),
        (
            "clash.model",
            "(address 64) (include lib/b.model) (semantics (a) 1) (include gone.model)",
        ),
    ]);
    assert_eq!(Model::load(folder.path().join("pkg/top.model")).unwrap().address_bits(), 32);
    let said = refusal(Model::load(folder.path().join("clash.model")));
    for expected in ["32 bits here, but 64", "`a` is defined twice", "there is no file"] {
        assert!(said.contains(expected), "{said}");
    }
}
