//! What is wrong with a file, and where.

use rule_lang::RuleFile;

use crate::{read_at, refusal};

fn check(rules: &str, model: &str, expected: &str) {
    let said = refusal(read_at(rules, model, None));
    assert!(said.contains(expected), "{rules}\n{model}\nexpected: {expected}\nsaid: {said}");
}

#[test]
fn malformed_rules() {
    for (rules, expected) in [
        ("; é\n  é", "t.rules:2:3: 'é' cannot appear"),
        ("(rule 12ab)", "1:7: this is neither"),
        ("(rule 0x)", "1:7: this is neither"),
        ("(rule -0x80000000000000000000000000000000)", "below 2^127"),
        ("\"é\" \"open", "1:5: this string is never closed"),
        (")", "1:1: this `)` closes nothing"),
        ("\n(rule (lower", "2:1: this `(` is never closed"),
        ("(semantics (f) 1)", "only `(rule ...)`"),
        ("(rule (rewrite (f a)) a (spec a))", "a rule begins with"),
        ("(rule (lower a) a (spec a))", "1:14: a pattern is an application"),
        ("(rule (lower (f a)) (spec a))", "no replacement"),
        ("(rule (lower (f a)) a)", "needs `(spec CLAIM)`"),
        ("(rule (lower (f a)) a (if a) (spec a))", "1:23: a rule needs `(spec CLAIM)`"),
        ("(rule (lower (f a)) a (spec a a))", "`spec` takes one argument"),
        ("(rule (lower (f a)) a (spec a) (bounded \" \"))", "not blank"),
        ("(rule (lower (f a)) a (spec a) (bounded 0))", "takes a reason"),
        ("(rule (lower (f a)) a (spec a) (spec a))", "only one `(bounded"),
        ("(rule (lower (f a)) b (spec a))", "1:21: `b` is not a variable"),
        ("(rule (lower (f a)) (result) (spec a))", "only in a spec"),
        ("(rule (lower (f a)) (g (if a)) (spec a))", "`if` cannot head a term"),
        ("(rule (lower (f a)) (g \"s\") (spec a))", "only `bounded` takes a string"),
        ("(rule (lower (f.i8 a (g.i16 a))) a (spec a))", "`a` is i16 here, but i8 earlier"),
        ("(rule (lower (f.i0 a)) a (spec a))", "a width must be"),
    ] {
        check(rules, "", expected);
    }
}

#[test]
fn malformed_models() {
    for (model, expected) in [
        ("(semantics (bvadd a b) a)", "t.model:1:13: `bvadd` is built in"),
        ("(semantics (result) 0)", "`result` is built in"),
        ("(semantics (f) 0) (semantics (f a) a)", "1:31: `f` is defined twice"),
        ("(semantics (f a a) a)", "1:17: `a` is a parameter twice"),
        ("(semantics (f x) a)", "1:18: `a` is not a parameter"),
        ("(semantics (f 1) 1)", "a plain name"),
        ("(semantics (f) (result))", "only in a spec"),
        ("(address 16)", "expected `(address 32)`"),
        ("(address 32) (address 32)", "once in a file"),
        ("(include \"a.model\")", "without quotes"),
    ] {
        check("(rule (lower (reg.i8 a)) a (spec (= a a)))", model, expected);
    }
}

#[test]
fn ill_sorted_replacements() {
    let model = "(semantics (wrong.i16 a) a) (semantics (ping a) (pong a))
        (semantics (pong a) (ping a)) (semantics (twice a b n) (concat (bvadd a n) (bvadd b n)))
        (semantics (add a n) (bvadd a n)) (semantics (forward a n) (add a n))
        (semantics (field n a) (extract n 0 a)) (semantics (large a) (bvand a 256))";
    for (replacement, expected) in [
        ("(nothing a)", "does not define `nothing`"),
        ("(!= a a)", "add `(semantics (!= a b) (not (= a b)))`"),
        ("(power_of_two.i8 a)", "add `(semantics (power_of_two.i8 v) (= (popcount v) 1))`"),
        ("(reg.i8 a a)", "takes 1 argument, not 2"),
        ("(bvadd a a a)", "takes 2 arguments, not 3"),
        ("(bvadd a w)", "`bvadd` takes two bitvectors of one width, but was given i8, i16"),
        ("(ite (bvugt a w) a a)", "but was given i8, i16"),
        ("(ite a a a)", "takes a Bool"),
        ("(ite (and a) a a)", "`and` takes Bools"),
        ("(ite (= a a) w 0)", "Bool, i16, i8"),
        ("(extract 8 1 a)", "has bits 8 down to 1"),
        ("(extract 0 7 a)", "the high bit first"),
        ("(field 7 a)", "written in place"),
        ("(sign_extend 16 32 a)", "takes i16, but was given i8"),
        ("(zero_extend 16 8 w)", "at most 8 bits"),
        ("(store (mem) 0 w)", "Memory, i64, i16"),
        ("(float_from_signed 8 24 a)", "not 24"),
        ("(float_from_bits 80 0)", "other than f80"),
        ("(float_from_bits 16 w)", "the replacement is f16, but the pattern is i8"),
        ("(extract 3 0 a)", "the replacement is i4"),
        ("(wrong.i16 a)", "declares i16, but gives i8"),
        ("(ping a)", "`ping` expands to itself"),
        ("(twice a w 1)", "at both 8 and 16 bits"),
        ("(forward w 1)", "i16, i8"),
        ("(bvadd a 256)", "256 does not fit in 8 bits"),
        ("(bvadd a -129)", "-129 does not fit"),
        ("(large a)", "256 does not fit in 8 bits\nt.rules:2:1: note: in expanding this"),
    ] {
        let rule = format!("(rule (lower (f.i8 a (reg.i16 w)))\n{replacement} (spec (= a a)))");
        check(&rule, &format!("{model} (semantics (f.i8 a w) a)"), expected);
    }
}

#[test]
fn guards_and_specs_are_truth_values() {
    check("(rule (lower (reg.i8 a)) a (spec a))", "", "a spec must be a Bool");
    check("(rule (lower (reg.i8 a)) (if (not a)) a (spec (= a a)))", "", "a guard must be a Bool");
}

#[test]
fn every_error_is_listed() {
    let rules = "(rule (lower (f a)) (g b c) (spec d))\n(rule 1x)\n(rule (lower (f a)) a)";
    assert_eq!(refusal(RuleFile::parse("t.rules", rules)).lines().count(), 5);
    let rule = "(rule (lower (reg.i8 a)) (if (p a)) (bvadd (q a) (r a)) (spec (s a)))";
    assert_eq!(refusal(read_at(rule, "", None)).lines().count(), 4);
}

#[test]
fn only_an_unguarded_twin_hides_a_rule() {
    let file = |first: &str, guard: &str, second: &str| {
        let text = format!(
            "(rule (lower {first}) {guard} 0 (spec 0))\n(rule (simplify {second}) (if 1) 0 (spec 0))"
        );
        RuleFile::parse("t.rules", &text)
    };
    assert!(
        refusal(file("(f a b)", "", "(f b c)"))
            .starts_with("t.rules:2:1: this rule is unreachable")
    );
    assert!(file("(f a b)", "(if 1)", "(f a b)").is_ok());
    for (first, second) in [("(f a b)", "(f c c)"), ("(f a b)", "(f c 0)"), ("(f -1)", "(f 255)")] {
        assert!(file(first, "", second).is_ok(), "{first} {second}");
    }
}
