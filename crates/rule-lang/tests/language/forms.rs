//! `let`, `widths`, and the builtins that are made of others.

use rule_lang::{Model, RuleFile};

use crate::{bits, read, read_at, refusal, value};

#[test]
fn rotations_and_counts_are_right_for_every_value_of_up_to_7_bits() {
    for width in 1..=7_u32 {
        let rule = |term: &str| {
            let rule = format!("(rule (lower (f.i{width} x n)) {term} (spec (= x x)))");
            read(&rule, &format!("(semantics (f.i{width} a b) (bvadd a b))"))
        };
        let rules = ["(rotl x n)", "(rotr x n)", "(clz x)", "(ctz x)", "(popcount x)"].map(rule);
        for (x, n) in (0..1_u32 << width).flat_map(|x| (0..1 << width).map(move |n| (x, n))) {
            let expected = [
                x << (n % width) | x >> (width - n % width),
                x >> (n % width) | x << (width - n % width),
                x.leading_zeros() - (32 - width),
                x.trailing_zeros().min(width),
                x.count_ones(),
            ];
            for (rule, expected) in rules.iter().zip(expected) {
                let found = value(rule, rule.replacement(), &[x.into(), n.into()]);
                assert_eq!(found, bits(width, expected.into()), "{x}, {n} at {width} bits");
            }
        }
    }
}

#[test]
fn a_model_may_define_what_rucc_has_not_built_in() {
    let model = "(semantics (clz a) (bvnot a)) (semantics (let a b) (bvsub a b))";
    let rule = read("(rule (lower (reg.i8 x)) (let (clz x) x) (spec (= x x)))", model);
    assert_eq!(value(&rule, rule.replacement(), &[1]), bits(8, -3));
}

#[test]
fn a_let_is_its_terms_written_in_place() {
    let guard = "(let ((j (+ k 1)) (k (+ j j))) (> k 200))";
    let text = format!("(rule (lower (imm.i8 k)) (if {guard}) k (spec (= k k)))");
    let file = RuleFile::parse("a", &text).unwrap();
    assert_eq!(file.rules()[0].guard_text().unwrap(), "(> (+ (+ k 1) (+ k 1)) 200)");

    let refused = |term: &str| {
        refusal(read_at(&format!("(rule (lower (reg.i8 x)) {term} (spec (= x x)))"), "", None))
    };
    assert!(refused("(let ((y (undefined x))) x)").contains("`y` is never used"));
    assert!(refused("(+ (let ((y x)) y) y)").contains("`y` is not a variable"));
    assert!(refused("(let ((y)) y)").contains("expected `(let"));
    assert!(refused(&format!("(let ({}) x)", "(x (+ x x))".repeat(99))).contains("subterms"));
    assert!(refused(&format!("(let ({}) x)", "(x (bvnot x))".repeat(200))).contains("levels"));
}

#[test]
fn widths_make_a_rule_for_each_column() {
    let text = "(widths (N 8 16) (M 7 15) (rule (lower (f_uN.iN x)) (bvshl x M) (spec (= x x))))";
    let file = RuleFile::parse("a", text).unwrap();
    let made = file.rules().iter().map(|rule| (rule.instance().unwrap(), rule.pattern_text()));
    let expected = [("N = 8, M = 7", "(f_u8.i8 x)"), ("N = 16, M = 15", "(f_u16.i16 x)")];
    assert_eq!(made.collect::<Vec<_>>(), expected.map(|(a, b)| (a, b.to_owned())));

    let untouched = "(widths (M 8) (N 8) (semantics (f.iM (m Memory) x) (fp.isNaN x)))";
    let rule = "(rule (lower (f.i8 (mem) (g.f32 x))) (fp.isNaN x) (spec (= x x)))";
    read(rule, &format!("{untouched} (semantics (g.f32 x) x)"));

    for rows in ["", "(N)", "(N 8) (M 1 2)", "(N 8) (N 9)", "(n 8)"] {
        let text = format!("(widths {rows} (semantics (f.iN a) a))");
        assert!(refusal(Model::parse("a", &text)).contains("expected `(widths"), "{rows}");
    }
    let many = format!("(widths (N {}) (semantics (f.iN a) a))", "1 ".repeat(2000));
    assert!(refusal(Model::parse("a", &many)).contains("past the limit"));
    let same = "(widths (N 8 16) (rule (lower (f.i8 x)) x (spec (= x x))))";
    assert!(refusal(RuleFile::parse("a", same)).contains("uses no name"));
    assert!(refusal(Model::parse("a", "(widths (N 8))")).contains("expected `(widths"));
}
