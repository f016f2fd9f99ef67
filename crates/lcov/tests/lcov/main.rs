//! What `read_lcov` keeps, and what it refuses.

use std::io::{self, Read};

use lcov::{LcovError, MAX_LINE_BYTES, Tracefile, read_lcov};

const EVERY_FORM: &str = include_str!("every-form.info");

fn read(text: &str) -> Result<Tracefile, LcovError> {
    read_lcov(text.as_bytes(), u64::MAX)
}

#[test]
fn every_form_is_read_and_sections_are_joined() {
    let tracefile = read(EVERY_FORM).unwrap();
    let files: Vec<_> = tracefile.files().collect();
    let [(r"C:\work\a, b: c.cpp", first), ("kernel/main.c", second)] = files[..] else {
        panic!("{files:?}");
    };
    assert_eq!(
        first.line_counts().collect::<Vec<_>>(),
        [(1, 1), (3, u64::MAX), (4, 1_000_000), (5, 1), (6, 0), (7, 2), (8, 0)]
    );
    assert_eq!(first.executed_lines().collect::<Vec<_>>(), [1, 3, 4, 5, 7]);
    assert_eq!(
        first.executed_branches().map(|b| (b.line(), b.block(), b.name())).collect::<Vec<_>>(),
        [(4, "0", "0"), (4, "e0", "0"), (5, "fU1", "f(a, b) == true")]
    );
    assert_eq!(second.executed_lines().collect::<Vec<_>>(), [2]);
    assert!(!tracefile.is_cut_short());
}

#[test]
fn marks_and_line_ends_change_nothing() {
    let clean = read(EVERY_FORM).unwrap();
    for text in [
        format!("\u{feff}{EVERY_FORM}"),
        EVERY_FORM.replace('\n', "\r\n"),
        EVERY_FORM.replace('\n', " \n\n"),
        EVERY_FORM.trim_end().to_owned(),
    ] {
        assert_eq!(read(&text).unwrap(), clean);
    }
}

#[test]
fn a_missing_last_end_is_told_and_the_rows_are_kept() {
    let tracefile = read("SF:a\nDA:7,1\n").unwrap();
    assert!(tracefile.is_cut_short());
    assert_eq!(tracefile.files().next().unwrap().1.executed_lines().collect::<Vec<_>>(), [7]);
    assert!(read("SF:a\nDA:7").unwrap_err().to_string().contains("cut short"));
    assert_eq!(read("").unwrap(), Tracefile::default());
}

#[test]
fn a_malformed_record_is_named_by_its_line() {
    for record in [
        "DA:1",
        "DA:x,1",
        "DA:4294967296,1",
        "DA:1,-1",
        "DA:1,NaN",
        "DA:1,inf",
        "DA:1,18446744073709551616",
        "DA:1,",
        "BRDA:1,0,1",
        "BRDA:1,x,0,1",
        "BRDA:1,0,0,many",
        "FN:main",
        "FNDA:x,main",
        "LF:many",
        "XX:1",
        "prose",
        "# a comment\rDA:1,1",
        "SF:b",
    ] {
        match read(&format!("TN:\n\nSF:a\n{record}\nend_of_record\n")) {
            Err(LcovError::Malformed { line: 4, text, .. }) => assert_eq!(text, record),
            other => panic!("{record}: {other:?}"),
        }
    }
    for outside in ["DA:1,1", "end_of_record", "SF:"] {
        assert!(matches!(read(outside), Err(LcovError::Malformed { line: 1, .. })), "{outside}");
    }
}

#[test]
fn no_stray_line_end_hides_a_record() {
    for end in ['\r', '\0', '\u{b}', '\u{c}', '\u{1e}', '\u{85}', '\u{2028}', '\u{2029}'] {
        for before in ["# a comment", "TN:name", "FN:1,main", "DA:2,1,checksum", "VER:1"] {
            let refused = read(&format!("SF:a\n{before}{end}DA:1,1\nend_of_record\n"));
            assert!(matches!(refused, Err(LcovError::Malformed { line: 2, .. })), "{refused:?}");
        }
        assert!(
            read(&"TN:\nSF:a\nDA:1,1\nend_of_record\n".replace('\n', &end.to_string())).is_err()
        );
    }
    assert!(read_lcov(&b"TN:\x85SF:a\x85DA:1,1\x85"[..], u64::MAX).is_err());
    assert!(read("# wait\u{85} for it\nSF:a\u{2028}b.c\nend_of_record\n").is_ok());
}

#[test]
fn the_budget_holds_to_the_byte() {
    let size = EVERY_FORM.len() as u64;
    assert!(read_lcov(EVERY_FORM.as_bytes(), size).is_ok());
    let refused = read_lcov(EVERY_FORM.as_bytes(), size - 1);
    assert!(matches!(refused, Err(LcovError::OverBudget { budget, .. }) if budget == size - 1));
    let endless = read_lcov(io::repeat(b'\n'), 10_000);
    assert!(matches!(endless, Err(LcovError::OverBudget { .. })));
}

#[test]
fn the_length_of_a_line_holds_to_the_byte() {
    for end in ["", "\n", "\r\n"] {
        assert!(read(&format!("{}{end}", "#".repeat(MAX_LINE_BYTES))).is_ok());
        let refused = read(&format!("{}{end}", "#".repeat(MAX_LINE_BYTES + 1)));
        assert!(matches!(refused, Err(LcovError::LineTooLong { line: 1, .. })));
    }
    let endless = read_lcov(b"TN:\n".chain(io::repeat(0)), u64::MAX);
    assert!(matches!(endless, Err(LcovError::LineTooLong { line: 2, .. })));
}
