//! The file format of a fixture.

use std::fs;

use t27_fuzz::{Fixture, Fixtures, Status};
use t27_oracle::Class;

use crate::support::{Faulty, Lab, NEG_MODULE};

const HEADER: &str = "// t27-fixture: 1
// title: `-(a + b)` loses its <parentheses>
// class: REFERENCE_BUG
// engine: reference
// version: t27c 0.5.2, zig 0.16.0
// status: open
// rule: grouping
// expected: passed
// observed: 1 != -1 at module line 6
// symptom: value -> value
// trigger: (neg binary)
// trigger: (any
//   shl shr)
//
// cause: The operand is printed
//   without them.

";

#[test]
fn a_fixture_reads_the_same_whatever_its_line_ends() {
    let (lab, text) = (Lab::new(), format!("{HEADER}{NEG_MODULE}"));
    for form in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end())] {
        let fixture = Fixture::read(&lab.write("neg.t27", &form)).unwrap();
        assert_eq!(fixture.to_string(), text);
        assert_eq!(fixture.program().source(), NEG_MODULE);
        assert_eq!((fixture.name(), fixture.status()), ("neg", Status::Open));
        assert_eq!(fixture.class(), Class::ReferenceBug);
        assert_eq!(fixture.triggers()[1].to_string(), "(any shl shr)");
        assert_eq!(fixture.get("cause").unwrap(), "The operand is printed without them.");
    }
}

#[test]
fn a_wrong_header_is_refused_with_its_line_and_cause() {
    let lab = Lab::new();
    for (old, new, message) in [
        ("fixture: 1", "fixture: 2", "line 1: `t27-fixture`: this program reads format 1, not 2"),
        ("// t27-fixture: 1\n", "", "line 1: not a fixture"),
        ("// title", "// titel", "line 2: `titel`: no such key"),
        ("REFERENCE_BUG", "AGREE", "line 3: `class`: expected one of T27B_BUG,"),
        ("// engine: reference\n", "", "the header has no `// engine:` line"),
        ("status: open", "status: closed", "line 6: `status`: expected `open` or `fixed`"),
        ("status: open", "status:", "line 6: `status`: it has no value"),
        ("rule: grouping", "rule: magic", "line 7: `rule`: no rule or gap is called `magic`"),
        ("// expected", "// rule: types\n// expected", "line 8: `rule`: line 7 has it already"),
        ("(neg binary)", "(neg bogus)", "line 11: `trigger`: "),
        ("//   without", "// without", "line 16: expected `// key: value`"),
        ("//\n", "// seed: -1\n", "line 14: `seed`: invalid digit"),
        ("-(a + b)", "-(a + c)", "line 20: "),
    ] {
        let path = lab.write("bad.t27", &format!("{HEADER}{NEG_MODULE}").replace(old, new));
        let error = Fixture::read(&path).unwrap_err().to_string();
        assert!(error.contains("bad.t27") && error.contains(message), "{new}: {error}");
    }
    fs::write(lab.path("bad.t27"), b"// t27-fixture: 1\n\xff").unwrap();
    let error = Fixture::read(&lab.path("bad.t27")).unwrap_err().to_string();
    assert!(error.ends_with("line 2: it is not UTF-8 text"), "{error}");
}

#[test]
fn a_later_format_is_named_and_not_rewritten() {
    let lab = Lab::new();
    let path = lab.write("later.t27", &format!("// t27-fixture: 2\n// a new syntax\n{NEG_MODULE}"));
    let recorded = t27_fuzz::record(&Faulty::t27b(&[]).engines(), &Fixtures::default(), &path);
    for error in [Fixture::read(&path).unwrap_err(), recorded.unwrap_err()] {
        assert!(error.to_string().ends_with("reads format 1, not 2"), "{error}");
    }
}

#[test]
fn the_markdown_has_all_that_a_maintainer_needs() {
    let lab = Lab::new();
    let text =
        Fixture::read(&lab.write("neg.t27", &format!("{HEADER}{NEG_MODULE}"))).unwrap().markdown();
    assert!(text.starts_with("# `-(a + b)` loses its \\<parentheses\\>\n"), "{text}");
    for part in
        [NEG_MODULE, "- Observed: `1 != -1 at module line 6`", "- Rule: `grouping`", "zig test"]
    {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    let own = format!("{HEADER}{NEG_MODULE}").replace("engine: reference", "engine: my-jit");
    let text = Fixture::read(&lab.write("own.t27", &own)).unwrap().markdown();
    assert!(text.contains("check --engine engine.toml case.t27"), "{text}");
}

#[test]
fn a_later_folder_overrides_by_name_and_one_folder_may_not_repeat_a_name() {
    let (first, second, text) = (Lab::new(), Lab::new(), format!("{HEADER}{NEG_MODULE}"));
    first.write("fixtures/neg.t27", &text);
    first.write("fixtures/other.t27", &text);
    second.write("fixtures/neg.t27", &text.replace("status: open", "status: fixed"));
    let both = first.fixtures().with_folder(&second.path("fixtures")).unwrap();
    let statuses: Vec<_> = both.iter().map(|fixture| (fixture.name(), fixture.status())).collect();
    assert_eq!(statuses, [("neg", Status::Fixed), ("other", Status::Open)]);

    fs::create_dir(first.path("fixtures/more")).unwrap();
    first.write("fixtures/more/neg.t27", &text);
    let error = Fixtures::default().with_folder(&first.path("fixtures")).unwrap_err();
    assert!(error.to_string().contains("has the same name"), "{error}");
}
