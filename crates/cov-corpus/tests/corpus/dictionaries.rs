//! Dictionaries as libFuzzer and AFL++ take them.

use cov_corpus::{Dictionary, FileFlaw};

use crate::fixture;

#[test]
fn every_form_is_read_however_the_file_was_saved() {
    let path = fixture("formats/dictionary/tokens.dict");
    let clean = Dictionary::read(&path).unwrap();
    let tokens: [&[u8]; 7] =
        [b"plain", b"if", b"\x89PNG\r\n", b"\\\"", b"# a=b", "é".as_bytes(), b" spaced "];
    assert_eq!(clean.tokens(), tokens);

    let text = std::fs::read_to_string(path).unwrap();
    let [crlf, cr] = ["\r\n", "\r"].map(|end| text.replace('\n', end));
    for variant in [format!("\u{feff}{text}"), crlf, cr, text.trim_end().into()] {
        assert_eq!(Dictionary::parse("d", variant.as_bytes()).unwrap(), clean);
    }
    assert!(Dictionary::parse("d", b"").unwrap().tokens().is_empty());
}

#[test]
fn an_error_names_the_file_the_line_and_the_cause() {
    let rows = [
        ("word", "expected a token in double quotes"),
        ("\"", "closing quote"),
        ("a=\"open", "closing quote"),
        ("\"a\" # why", "closing quote"),
        (r#""a\""#, "closing quote is escaped"),
        (r#""\n""#, "`\\n` is no escape"),
        (r#""\x4""#, "two hexadecimal digits"),
        (r#""\x+4""#, "two hexadecimal digits"),
    ];
    for (entry, cause) in rows {
        let text = format!("\"ok\"\r\n\r\n{entry}\r\n");
        let error = Dictionary::parse("my.dict", text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("my.dict: line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_missing_or_huge_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.dict");
    assert!(matches!(Dictionary::read(&path).unwrap_err().flaw(), FileFlaw::Unreadable(_)));
    std::fs::File::create(&path).unwrap().set_len(Dictionary::MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(Dictionary::read(&path).unwrap_err().flaw(), FileFlaw::TooLarge { .. }));
}
