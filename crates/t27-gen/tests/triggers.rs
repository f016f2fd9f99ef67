//! The trigger language, a row a claim.

use t27_gen::{Choices, Profile, Trigger, generate};
use t27_lang::Program;

fn program(body: &str) -> Program {
    let source = format!(
        "module M; pub struct S {{ x: i8, y: i8 }} var G: u8 = 0;
         fn f(a: i8, b: u8) -> void {{ {body} }}"
    );
    Program::parse(&source).unwrap_or_else(|error| panic!("{body}: {error}"))
}

#[test]
fn a_trigger_matches_the_first_body_and_not_the_second() {
    for (trigger, hit, miss) in [
        ("(neg binary)", "_ = -(a + 1);", "_ = -a + 1;"),
        ("/:signed", "_ = a / 2;", "_ = b / 2;"),
        ("!=", "_ = a != 2;", "_ = a == 2;"),
        ("binary:!!=", "_ = a == 2;", "_ = a != 2;"),
        ("(* _ power-of-two)", "const c = 2 + 2; _ = b * c;", "_ = 4 * b;"),
        ("(as:u64 !name)", "_ = (b + 1) as u64;", "_ = b as u64;"),
        ("(binary:child global)", "_ = b + G;", "_ = b + (G as u16);"),
        ("(binary:has global)", "_ = b + (G as u16);", "_ = G;"),
        ("(/ (operand parameter))", "_ = (G + (b & 1)) / 2;", "_ = (G + ~b) / 2;"),
        ("(discard (none literal name))", "_ = ~b;", "_ = 1; _ = b;"),
        ("(discard (all (any + -) (_ _ zero)))", "_ = b - 0;", "_ = b - 1; _ = b * 0;"),
        ("assign:+", "G += 1;", "G = G + 1;"),
        ("let:top-level", "const c = a;", "if (a == 0) { const c = a; }"),
        ("(if _ _ block:!empty)", "if (a == 0) {} else { G = 1; }", "if (a == 0) { G = 1; }"),
        ("for-in:few", "for _ in 1..5 {}", "for _ in 0..5 {}"),
        ("repeated", "const c = a + 1; _ = (a + 1) * c;", "_ = (a + 1) * 2; const c = a + 1;"),
        ("repeated", "const k = 4; const c = a; G = b * k; _ = b << 2;", "G = b * 3; _ = b << 2;"),
        (
            "repeated",
            "var x: f64 = 0.0; x = x + 1; _ = x + 1;",
            "var x: f64 = 0.0; x = x + 1; _ = x + 2;",
        ),
        ("(assign never-read)", "var d: u8 = 0; d += 1;", "var d: u8 = 0; d = 1; G = d;"),
        ("(assign _ (has target))", "G = b + G;", "G = b;"),
        ("bound-to-literal", "const c: u8 = 1; G = c;", "var c: u8 = 1; G = c;"),
        ("copy", "const c = b; G = c;", "const c: u8 = b; G = c;"),
        ("stale", "var c = b; const d = c; c = 1; G = d;", "var c = b; const d = c; G = d; c = 1;"),
        ("stale", "const d = G; f(a, b); G = d;", "const d = b; f(a, b); G = d;"),
        (
            "stale",
            "var c = b; const p = &c; const d = c; p.* = 1; G = d;",
            "var c = b; const p = &G; const d = c; p.* = 1; G = d;",
        ),
        (
            "stale",
            "var c = b; const d = c; while (c > 1) { G = d; c = 1; }",
            "var c = b; var d = c; d = 2; while (c > 1) { G = d; c = 1; }",
        ),
        (
            "invalid-if-unrolled",
            "var c: [2]u8 = [b, b]; for k in 0..3 { if (a == 0) { c[k] = 1; } }",
            "var c: [2]u8 = [b, b]; for k in 0..2 { if (a == 0) { c[k] = 1; } }",
        ),
        (
            "assign:crowded",
            "const c = b; const d = b; const e = b; const g = b; const h = b; const i = b; G = c & d & e & g & h & i;",
            "const c = b; const d = b; const e = b; const g = b; const h = b; G = c & d & e & g & h;",
        ),
        (
            "break:unread-constant",
            "const c = b; while (true) { break; } G = c;",
            "const c = b; while (c > 1) { break; } G = c;",
        ),
        (
            "redeclared",
            "if (a == 0) { const c = a; } const c = b;",
            "if (a == 0) { const c = a; } const d = b;",
        ),
        (
            "retyped",
            "for c in 0..1 { _ = c; } const c = b;",
            "if (a == 0) { const c = b; } const c = b;",
        ),
        ("indirect", "const p = &G; p.* = 1;", "const p = &G; G = 1;"),
        ("let:slice:read-only", "const c = \"a\";", "var d: [1]u8 = [1]; const c = d[0..];"),
        ("let:of-pointer", "const c = (&G, b);", "const c = &G;"),
        ("double-pointer", "const c: ?**u8 = null;", "const c: ?*u8 = null;"),
        ("(defer assign)", "defer G = 1;", "G = 1;"),
        ("namesake", "const x = b;", "_ = (S { x: 1, y: 2 }).x;"),
        ("reserved", "const error = b;", "const errors = b;"),
        ("named-match", "const match = b;", "const error = b;"),
    ] {
        let parsed: Trigger = trigger.parse().unwrap_or_else(|error| panic!("{trigger}: {error}"));
        assert!(parsed.matches(&program(hit)), "{trigger} misses {hit}");
        assert!(!parsed.matches(&program(miss)), "{trigger} matches {miss}");
    }
}

#[test]
fn a_trap_tag_is_on_the_statement_that_ends_the_test() {
    let trigger: Trigger = "(traps-overflow:has +)".parse().unwrap();
    let matches = |argument| {
        let body = "const b = a - 1;\nconst c = a + 1;";
        let source = format!("module M; fn f(a: u8) {{ {body} }}\ntest t {{ f({argument}); }}");
        trigger.matches(&Program::parse(&source).unwrap())
    };
    assert_eq!([0, 1, 255].map(matches), [false, false, true]);
}

#[test]
fn a_tag_of_a_run_tells_two_calls_of_one_function_apart() {
    for (trigger, body, hit, miss) in [
        ("*:overflows", "_ = a * 8;", 16, 15),
        ("+%:overflows", "_ = a +% 1;", 127, 126),
        ("<<:overflows", "_ = a << 1;", 64, -64),
        ("%:overflows", "_ = -128 % a;", -1, 1),
        ("builtin:overflows", "_ = @rem(-128, a);", -1, 1),
        ("as:overflows", "_ = ((a as u16) + 200) as u8;", 56, 55),
        ("assign:overflows", "var b = a; b += 1;", 127, 126),
        ("+%:overflows", "var b = a; for _ in 0..3 { b = b +% 1; }", 125, 124),
        ("<<:negative-operand", "_ = a << 1;", -1, 1),
        ("let:traps", "const b = 1 / a;", 0, 1),
        ("traps-if-hoisted", "if (a == 0) { return; } const b = 9 / a; _ = b + 9 / a;", 0, 1),
    ] {
        let parsed: Trigger = trigger.parse().unwrap();
        let matches = |argument| {
            let source = format!("module M; fn f(a: i8) {{ {body} }}\ntest t {{ f({argument}); }}");
            parsed.matches(&Program::parse(&source).unwrap())
        };
        assert_eq!([hit, miss].map(matches), [true, false], "{trigger}: {body}");
    }
}

#[test]
fn a_bad_trigger_is_refused_with_its_column() {
    for (text, expected) in [
        ("(neg binery)", "column 6 of the trigger: `binery` is not a tag"),
        ("(neg binary", "column 12 of the trigger: expected a tag, or `)` to end a list"),
        ("", "column 1 of the trigger: expected a tag"),
        ("neg binary", "column 5 of the trigger: expected its end"),
        ("(any)", "a relation needs at least one pattern"),
        (&"(has ".repeat(100), "nests deeper than 16"),
        (&"_".repeat(5000), "longer than 4096 bytes"),
    ] {
        let error = text.parse::<Trigger>().unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_suggestion_is_the_unusual_node_and_matches_its_program() {
    for (body, expected) in [
        ("const c: i8 = a; return -(c + 1);", Some("(neg:signed +:signed)")),
        ("return a -% a;", Some("-%:signed")),
        ("return 0 -% a;", Some("-%:signed")),
        ("const c: i8 = a; return c;", None),
    ] {
        let source =
            format!("module M; fn f(a: i8) -> i8 {{ {body} }} test t {{ assert_eq(f(1), 1); }}");
        let suggested = Trigger::suggest(&Program::parse(&source).unwrap());
        assert_eq!(suggested.map(String::from).as_deref(), expected, "{body}");
    }
    for case in 0..100 {
        let program = generate(&Profile::default(), &Choices::of_case(2, case)).program;
        assert!(Trigger::suggest(&program).unwrap().matches(&program));
    }
}
