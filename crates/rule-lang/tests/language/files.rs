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
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let clean = "; é\n (rule (discharge (f.i16x4  a\n 0x1_0)) (if (> a -1)) 1 (spec (= a a))\n(bounded \"two\nlines\"))\n; end\n";
    let ends = ["\r\n", "\r", "\r\r\n"].map(|end| clean.replace('\n', end));
    let marked = format!("\u{feff}{clean}");
    for text in [clean, &marked, clean.trim_end()].into_iter().chain(ends.iter().map(|it| &**it)) {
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
fn a_lone_carriage_return_ends_a_comment_in_every_kind_of_file() {
    let rules = "; one\n; two\r(rule (lower (f x)) x (spec (= x x)))\n";
    assert_eq!(RuleFile::parse("a.rules", rules).unwrap().rules()[0].span().line(), 3);
    let folder = folder(&[
        ("Cargo.toml", "[workspace]"),
        ("a.model", "; one\r(include b.model)\n"),
        ("b.model", "; one\r\n; two\r(address 7)"),
    ]);
    assert!(refusal(Model::load(folder.path().join("a.model"))).contains("b.model:3:1: expected"));
}

#[test]
fn no_other_line_end_hides_code_in_a_comment() {
    for end in ['\0', '\u{b}', '\u{c}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'] {
        let place = format!("a:2:4: U+{:04X} does not end a line", u32::from(end));
        let hidden = format!("\n; é{end}(rule (lower (f x)) x (spec (= x x)))\n");
        assert!(refusal(RuleFile::parse("a", &hidden)).starts_with(&place));
        let operand = format!("(semantics (f a b) (concat a a\n; é{end} b\n))");
        assert!(refusal(Model::parse("a", &operand)).starts_with(&place));
        let harmless = format!("; prose{end} goes on{end}; (so)\n(address ;{end}\n32)");
        assert_eq!(Model::parse("a", &harmless).unwrap().address_bits(), 32);
    }
}

#[test]
fn a_reason_does_not_take_in_the_next_rule() {
    let text = "(rule (lower (f x)) x (spec (= x x)) (bounded \"slow))
                (rule (lower (g x)) 0 (spec (= x 0)) (bounded slow\"))";
    for text in [text.to_owned(), text.replace("(rule ", "(rule\n")] {
        assert!(refusal(RuleFile::parse("a", &text)).contains("a quote is missing"));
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
