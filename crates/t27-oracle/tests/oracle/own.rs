//! An engine that a user describes in TOML.

use t27_oracle::t27_lang::TrapKind;
use t27_oracle::{Class, Engine};

use crate::support::{Scripts, judge, module, with_t27b_line};

const HEAD: &str = "t27-engine = 1\nname = 'mine'\nprogram = './t27b'\n";

#[test]
fn its_lacks_and_unpromised_traps_are_not_its_bugs() {
    let scripts = Scripts::new();
    let rest = "runner = 'sh -e'\nlacks = ['bit-not']\nunpromised-traps = ['overflow']";
    let engine = scripts.own(&format!("{HEAD}{rest}")).unwrap();
    assert_eq!(engine.name().as_str(), "mine");
    let passes = |value| {
        with_t27b_line(
            &module(&format!("fn f(a: u8) -> u8 {{ return {value}; }}"), "0", "0"),
            "PASS t",
        )
    };
    let judgements = judge(engine, &["a", "~a", "a - 1", "1 / a"].map(passes));
    assert_eq!(
        judgements.iter().map(|judgement| judgement.class).collect::<Vec<_>>(),
        [Class::Agree, Class::EngineRejected, Class::SemanticsGap, Class::EngineBug]
    );
    assert_eq!(judgements[1].opinions[0].to_string(), "mine: unsupported: bit-not");
}

#[test]
fn a_wrong_description_is_refused_with_its_file_line_and_cause() {
    let scripts = Scripts::new();
    for (description, line, cause) in [
        (String::new(), 1, "missing field `t27-engine`"),
        ("\nt27-engine = 2\nnew = 1".to_owned(), 2, "reads format 1, not 2"),
        ("t27-engine = 1\nname = 'mine'".to_owned(), 1, "missing field `program`"),
        (HEAD.replace("'mine'", "'../x'"), 2, "small letters, digits and hyphens"),
        (HEAD.replace("mine", "reference"), 2, "the name of a built-in engine"),
        (HEAD.replace("./t27b", "./absent"), 3, "absent"),
        (format!("{HEAD}lack = []"), 4, "unknown field `lack`"),
        (format!("{HEAD}lacks = [\n'goto']"), 5, "`goto`"),
        (format!("{HEAD}runner = 'sh \"'"), 4, "cannot split the runner command"),
        (format!("{HEAD}runner = "), 4, "string"),
    ] {
        let message = scripts.own(&description).unwrap_err().to_string();
        let place = format!("`{}`: line {line}: ", scripts.path("mine.toml").display());
        assert!(message.starts_with(&place) && message.contains(cause), "{message}");
    }
    let long = scripts.own(&"#".repeat(70_000)).unwrap_err().to_string();
    assert!(long.ends_with("mine.toml`: it is larger than the limit of 65536 bytes"), "{long}");
}

#[test]
fn the_stored_sample_opens_whatever_its_line_ends() {
    let text = include_str!("../../../../fixtures/formats/t27-engine/version-1.toml");
    let source = module("fn f(a: u8) -> u8 { return ~a; }", "0", "255");
    for form in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end())] {
        let scripts = Scripts::new();
        let engine = scripts.own(&form).unwrap();
        assert_eq!(engine.tools()[0].path, scripts.path("t27b"));
        assert_eq!(engine.unpromised_traps(), [TrapKind::Overflow, TrapKind::CastRange]);
        let judgement = judge(engine, &[&source]).remove(0);
        assert_eq!(judgement.opinions[0].to_string(), "my-jit: unsupported: bit-not");
    }
}
