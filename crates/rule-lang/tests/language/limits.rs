//! Input that is refused for its size.

use rule_lang::RuleFile;

use crate::{read, read_at, refusal};

// As `docs/rule-language.md` states them.
const MAX_NESTING: usize = 128;
const MAX_DIAGNOSTICS: usize = 1000;

/// A rule that uses `m{levels}`, where each entry is `body` of the one below, called `M`.
fn tower(levels: usize, first: &str, body: &str) -> (String, String) {
    let entry =
        |n: usize| format!("(semantics (m{n} x) {})", body.replace('M', &format!("m{}", n - 1)));
    let model =
        format!("(semantics (m0 x) {first})") + &(1..=levels).map(entry).collect::<String>();
    (format!("(rule (lower (reg.i8 a)) (m{levels} a) (spec (= a a)))"), model)
}

#[test]
fn macros_that_grow() {
    for ((rule, model), limit) in [
        (tower(60, "x", "(bvadd (M x) (M x))"), "limit of 1000000 operations"),
        (tower(60, "x", "(M (bvmul x x))"), "limit of 1000000 operations"),
        (tower(60, "(bvnot x)", "(M (M x))"), "limit of 100000 subterms"),
        (tower(60, "x", "(M (concat x x))"), "at most 8192 bits"),
        (tower(5000, "x", "(M x)"), "limit of 256 levels"),
        (tower(5000, "x", "(bvadd 1 (extract 7 0 (M x)))"), "limit of 256 levels"),
    ] {
        let said = refusal(read_at(&rule, &model, None));
        assert!(said.contains(limit), "{said}");
    }
}

#[test]
fn an_expansion_is_done_once() {
    let (rule, model) = tower(100, "x", "(M (M x))");
    let rule = read(&rule, &model);
    assert_eq!(rule.replacement(), rule.pattern());
}

#[test]
fn nesting() {
    let nested = |n: usize| {
        format!("(rule (lower (reg.i8 a)) {}a{} (spec (= a a)))", "(+ 1 ".repeat(n), ")".repeat(n))
    };
    read(&nested(MAX_NESTING - 1), "");
    for depth in [MAX_NESTING, 1_000_000] {
        assert!(refusal(read_at(&nested(depth), "", None)).contains("deeper than the limit"));
    }
}

#[test]
fn widths() {
    for replacement in [
        "(f.i1000000000 a)",
        "(f.i99999999999999999999 a)",
        "(f.i65536x65536 a)",
        "(zero_extend 8 1000000000 a)",
        "(extract 4294967303 0 a)",
    ] {
        let rule = format!("(rule (lower (reg.i8 a)) {replacement} (spec (= a a)))");
        assert!(refusal(read_at(&rule, "", None)).contains("limit of 8192 bits"), "{replacement}");
    }
}

#[test]
fn a_guard_that_counts_bits_without_end() {
    let tests: String = (0..5000).map(|n| format!("(= (ctz.i128 (+ a {n})) 0)")).collect();
    let rule = format!("(rule (lower (reg.i128 a)) (if (or {tests})) a (spec (= a a)))");
    let said = refusal(read_at(&rule, "(semantics (ctz.i128 a) a)", None));
    assert!(said.contains("limit of 100000 subterms"), "{said}");
}

#[test]
fn a_huge_file_and_a_flood_of_errors() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(100 << 20).unwrap();
    assert!(refusal(RuleFile::read(file.path())).contains("larger than the limit of 8 MiB"));
    let said = refusal(RuleFile::parse("t.rules", &")\n".repeat(100_000)));
    assert_eq!(said.lines().count(), MAX_DIAGNOSTICS + 1);
    assert!(said.ends_with("the rest are not listed"));
}
