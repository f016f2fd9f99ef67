//! Trap sites: found through t27c's optimiser, and never taken on trust.

use t27_oracle::{Class, Symptom};

use crate::support::{Scripts, judge, module, outcomes, reference};

/// Bodies of `f(a: u8, b: u8)` that trap, for 255 and 1, on the line that says so.
const BODIES: &[&str] = &[
    "if (a < 1) {\n return 1;\n} else if (a + b > 2) { // here\n return 2;\n}",
    "if (a < 1) {\n return 1;\n} else {\n if (a + b > 2) { // here\n return 2;\n }\n}",
    "if (a < 1) {\n} else if (a < 2) {\n} else {\n return a + b; // here\n}",
    "if (a < 1) {\n return 1;\n} else if (switch (b) { 1 => a + b, else => a, } > 2) { // here\n return 2;\n}",
    "var i: u8 = a;\nwhile (i > 0) : (i += b) { // here\n G = i;\n}",
    "var i: u8 = 0;\nwhile (i + a > 0) { // here\n i += b;\n if (i > 9) {\n break;\n }\n}",
    "var s: u8 = 250;\nfor i in 0..3 {\n G = i as u8;\n s += 2; // here\n}\nG = s;",
    "var s: u8 = 250;\nfor (0..9) |i| {\n if (i == 1) {\n continue;\n }\n s += b; // here\n}\nG = s;",
    "G = a;\nconst x: u8 = switch (b) { 0 => a, 1 => a + b, else => b, }; // here\nG = x;",
    "const x: u8 = a + b; // here\nG = x;\nconst y: u8 = a + b;\nG = y;",
    "var dead: u8 = 0;\ndead = b;\nconst k = 3;\nG = a + k; // here",
    "G = b;\nG = b +\n a; // the line above",
    "const n: i8 = (b as i8) - 127 - 2;\nif (a < 1) {\n return 1;\n} else if (-n > 0) { // here\n return 2;\n}",
    "if (a > 1)\n return a + b; // here",
    "if (a + b > 1) // here\n return 1;",
    "if (a < 1)\n G = 1;\nelse\n G = a + b; // here",
    "if (a < 1)\n T = S { x: a };\nif (a != '\\'')\n T = S { x: a + b }; // here",
    "G = b;\nassert(a < b); // here",
    "G = b;\nassert(a + b > 0); // here",
    "assert_eq(b, 1);\nassert_eq(a, b); // here\nassert_eq(a, b);",
];

fn module_of(body: &str) -> String {
    let function = format!(
        "struct S {{ x: u8 }} var T: S = S {{ x: 0 }}; var G: u8 = 0; fn f(a: u8, b: u8) -> u8 {{\n{body}\nreturn G;\n}}"
    );
    module(&function, "255, 1", "0")
}

#[test]
fn a_trap_has_the_line_of_its_statement() {
    // t27c folds the constant into the statement, which then takes the marked copy to find.
    let rewritten = |body: &str| format!("const one: u8 = 1;\n{}", body.replace("+ b", "+ one"));
    let bodies = BODIES.iter().flat_map(|body| [body.to_string(), rewritten(body)]);
    let sources: Vec<_> = bodies.map(|body| module_of(&body)).collect();
    for (source, judgement) in sources.iter().zip(judge(reference(), &sources)) {
        let line_of = |comment| source.lines().position(|line| line.contains(comment));
        let line = line_of("// here").map(|index| index + 1).or(line_of("// the line above"));
        let outcome = judgement.opinions[0].outcome.to_string();
        assert!(outcome.ends_with(&format!(" at line {}", line.unwrap())), "{outcome}\n{source}");
        assert_eq!(judgement.class, Class::Agree, "{judgement}\n{source}");
    }
}

#[test]
fn a_module_that_the_model_cannot_read_has_sites_too() {
    let source = module(
        "fn f(a: f32, b: u8) -> u8 {\n assert(b > 1, \"too small\");\n return b + b;\n}",
        "1.0, 200",
        "0",
    );
    let sources = [source.clone(), source.replace("200", "1").replace("b > 1", "false or false")];
    assert_eq!(
        outcomes(&reference(), &sources),
        ["trap overflow at line 4", "trap assert at line 3"]
    );
}

/// Both statements overflow, and the rules ask for line 3. With `needs_copy`, t27c rewrites a third that
/// starts as they do, so that their lines are not evident.
fn two_traps(needs_copy: bool) -> String {
    let third = if needs_copy { "G = a * 2;" } else { "" };
    module_of(&format!("G = a + b;\nG = G ^ (a + 7) ^ b;\n{third}"))
}

#[test]
fn a_wrapper_that_moves_a_trap_is_caught() {
    let on_source =
        |sed: &str| format!(r#"sed '{sed}' "$2" > "$2.t27"; exec "$real" gen "$2.t27""#);
    let on_zig = |sed: &str| format!(r#""$real" "$@" | sed '{sed}'; exit"#);
    let wrappers = [
        on_zig("s/a + b/a +% b/"),
        on_zig("/G = a + b/d"),
        // The needs_copy's markers stay where they were.
        on_zig("/G = a + b/{h;d}; /a + 7/G"),
        // The needs_copy is left alone.
        format!(r#"grep -q __t27 "$2" || {{ {}; }}"#, on_zig("s/a + b/a +% b/")),
        on_source("s/a + b/a +% b/"),
        on_source("s/^G = a + b/G = a +% b/"),
        on_source("3{h;d}; 4G"),
    ];
    for wrapper in wrappers {
        let scripts = Scripts::new();
        for judgement in judge(scripts.wrap_t27c(&wrapper), &[false, true].map(two_traps)) {
            assert_eq!(judgement.class, Class::ReferenceBug, "{wrapper}: {judgement}");
            assert_eq!(judgement.opinions[0].outcome.to_string(), "trap overflow at line 4");
            assert_eq!(judgement.signatures().next().unwrap().observed, Symptom::TrapElsewhere);
        }
    }
}

#[test]
fn a_site_that_cannot_be_found_is_unjudged() {
    let scripts = Scripts::new();
    let refuses_needs_copys = scripts.wrap_t27c(r#"grep -q __t27 "$2" && exit 1"#);
    let judgement = judge(refuses_needs_copys, &[two_traps(true)]).remove(0);
    assert_eq!(judgement.class, Class::Unjudged);
    assert_eq!(judgement.opinions[0].outcome.to_string(), "trap overflow at an unknown line");
}
