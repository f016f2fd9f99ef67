//! What `gen-c` and `gen-rust` share: batches, trap sites, and tools that fail.

use t27_oracle::{Case, Engine, Error, GenC, GenRust, Limits};
use toolbox::Tool;

use crate::support::{Scripts, gen_c, gen_rust, module, outcomes, toolbox};

fn returning(value: &str) -> String {
    module(&format!("fn f(a: u8) -> u8 {{ return {value}; }}"), "1", "1")
}

#[test]
fn no_case_changes_the_outcome_of_another() {
    let sources = [
        // These declare the same names in different ways.
        module(
            "const K: u8 = 1; pub struct S { x: u8, } fn f(a: u8) -> u8 { return K; }",
            "0",
            "1",
        ),
        module(
            "var K: u8 = 2; pub const S = enum(u8) { x }; fn f(a: u8) -> u8 { return K; }",
            "0",
            "1",
        ),
        // rustc would suggest the `K` of another module.
        returning("K"),
        module(
            "fn exit(a: u8) -> u8 { return a; } fn f(a: u8) -> u8 { return exit(a); }",
            "1",
            "1",
        ),
        module("fn f(int: u8, loop: u8) -> u8 { return loop; }", "1, 1", "1"),
        module("fn f(a: u8) -> u8 { while (a > 0) { } return a; }", "1", "1"),
        module("fn f(a: u8) -> u8 { return f(a) + 1; }", "1", "1"),
        returning("a as isize"),
        returning("a"),
    ];
    for (engine, compiler) in [(&gen_c() as &dyn Engine, "zig"), (&gen_rust(), "rustc")] {
        let together = outcomes(engine, &sources);
        let refused = format!("rejected by {compiler}: ");
        let starts = [
            "passed",
            "2 != 1 at line 3",
            &refused,
            "passed",
            &refused,
            "hang",
            "crash SIG",
            "rejected by t27c: ",
            "passed",
        ];
        for (outcome, start) in together.iter().zip(starts) {
            assert!(outcome.starts_with(start), "{}: {outcome}", engine.name());
        }
        for nth in [2, 4] {
            assert_eq!(outcomes(engine, &sources[nth..=nth])[0], together[nth]);
        }
    }
}

#[test]
fn each_test_has_fresh_globals_and_the_line_of_its_trap() {
    let source = "module M;
var G: i32 = 0;
fn f(a: i32, b: i32) -> i32 {
    G += 1;
    var i: i32 = a;
    while (G < 2) : (i += 1) {
        G += 1;
    }
    if (b == 1) {
        return G;
    } else if (7 / b == 1) {
        assert_eq(b, 5);
    }
    return switch (b) { 2 => a * 2, else => 0, };
}
test first { assert_eq(f(0, 1), 2); }
test \"the second\" { assert_eq(G, 0); }
test step { assert_eq(f(2147483647, 1), 0); }
test branch { assert_eq(f(0, 0), 0); }
test inner { assert_eq(f(0, 7), 0); }
test arm { assert_eq(f(2000000000, 2), 0); }
";
    for engine in [&gen_c() as &dyn Engine, &gen_rust()] {
        assert_eq!(
            outcomes(engine, &[source]),
            ["2 of 6 tests passed; step: trap overflow at line 6; \
              branch: trap division-by-zero at line 11; inner: 7 != 5 at line 12; \
              arm: trap overflow at line 14"],
            "{}",
            engine.name()
        );
    }
}

#[test]
fn output_that_is_cut_short_or_kills_the_compiler_costs_one_case() {
    let scripts = Scripts::new();
    let cut =
        r#"if grep -q 'a + 0' "$2"; then "$real" "$@" | sed '/return (a + 0)/{n;d}'; exit; fi"#;
    let t27c = scripts.wrap(Tool::T27c, "gen-c", cut);
    let dies = r#"if grep -q t27case2 batch.c; then kill -SEGV $$; fi"#;
    let zig = scripts.wrap(Tool::Zig, "cc", dies);
    let engine = GenC::new(&toolbox(), Some(&t27c), Some(&zig)).unwrap();
    let found = outcomes(&engine, &["a + 0", "a", "a", "a"].map(returning));
    let starts = ["rejected by zig: ", "passed", "rejected by zig: zig was killed", "passed"];
    assert!(found.iter().zip(starts).all(|(found, start)| found.starts_with(start)), "{found:?}");
}

#[test]
fn a_header_that_a_file_lacks_does_not_come_from_its_batch() {
    let scripts = Scripts::new();
    let drops = r#"if grep -q bool "$2"; then "$real" "$@" | grep -v stdbool; exit; fi"#;
    let t27c = scripts.wrap(Tool::T27c, "gen-c", drops);
    let engine = GenC::new(&toolbox(), Some(&t27c), None).unwrap();
    let sources = [module("fn f(a: u8) -> bool { return a > 1; }", "2", "true"), returning("a")];
    let found = outcomes(&engine, &sources);
    assert!(found[0].starts_with("rejected by zig: ") && found[1] == "passed", "{found:?}");
}

#[test]
fn a_late_header_and_an_operand_that_is_evaluated_twice_are_not_repaired() {
    let counts = module("var G: u8 = 0;\nfn f() -> u8 { G += 1; return G; }", "", "1");
    for (edit, start) in [
        (r"/<stdint.h>/d; s/^#ifdef T27_TEST_MAIN/#include <stdint.h>\n&/", "rejected by zig: "),
        (r"/define assert_eq/s/do {/& (a);/", "2 != 1"),
    ] {
        let scripts = Scripts::new();
        let body = format!(r#"if grep -q G "$2"; then "$real" "$@" | sed '{edit}'; exit; fi"#);
        let t27c = scripts.wrap(Tool::T27c, "gen-c", &body);
        let found = outcomes(&GenC::new(&toolbox(), Some(&t27c), None).unwrap(), &[&counts]);
        assert!(found[0].starts_with(start), "{edit}: {found:?}");
    }
}

#[test]
fn a_macro_that_lacks_parentheses_is_not_repaired() {
    let scripts = Scripts::new();
    let t27c =
        scripts.wrap(Tool::T27c, "gen-c", r#""$real" "$@" | sed 's/(a) != (b)/a != b/'; exit"#);
    let source = "module M;\nfn f(a: u8) -> u8 { return a; }\n\
                  test t { assert_eq(if (f(1) == 1) f(5) else f(6), 5); }\n";
    let found = outcomes(&GenC::new(&toolbox(), Some(&t27c), None).unwrap(), &[source]);
    assert!(found[0].starts_with("5 != 5"), "{found:?}");
}

#[test]
fn a_written_name_that_clashes_with_the_c_library_is_not_renamed_away() {
    let cases = ["remove", "take", "abs"].map(|name| {
        let functions = format!(
            "fn {name}(a: i32) -> i32 {{ return a + 4; }} fn f() -> i32 {{ return {name}(-3); }}"
        );
        Case::of_spec(&module(&functions, "", "1"), None, |_| None)
    });
    let found = gen_c().run(&cases.each_ref(), Limits::DEFAULT).unwrap();
    let found: Vec<_> = found.iter().map(ToString::to_string).collect();
    assert_eq!(found[..2], ["rejected by zig: conflicting types for 'remove'", "passed"]);
    assert!(found[2].ends_with("though its tests pass in a batch"), "{found:?}");
}

#[test]
fn a_tool_that_fails_on_everything_stops_the_run() {
    let scripts = Scripts::new();
    let rustc = scripts.add("rustc", "echo 'error: linker `cc` not found' >&2; exit 1");
    let t27c = scripts.wrap(Tool::T27c, "gen-c", "echo rubbish; exit");
    let rust = GenRust::new(&toolbox(), None, Some(&rustc)).unwrap();
    let c = GenC::new(&toolbox(), Some(&t27c), None).unwrap();
    for (engine, cause) in [(&rust as &dyn Engine, "linker `cc` not found"), (&c, "rubbish")] {
        let error = engine.run(&[&Case::new(&returning("a"))], Limits::DEFAULT).unwrap_err();
        assert!(matches!(error, Error::Broken { .. }), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_assertion_that_only_the_harness_brings_to_life_fails_the_self_check() {
    let scripts = Scripts::new();
    let edit = r"s/^#define assert_eq(a, b).*/#if 0\n&\n#else\n#define assert_eq(a, b)\n#endif/";
    let t27c = scripts.wrap(Tool::T27c, "gen-c", &format!(r#""$real" "$@" | sed '{edit}'; exit"#));
    let error = GenC::new(&toolbox(), Some(&t27c), None).unwrap().self_check().unwrap_err();
    assert!(error.to_string().contains("though an assertion fails in a batch"), "{error}");
    gen_c().self_check().unwrap();
}

#[test]
fn a_written_module_must_be_valid_rust_as_a_crate_too() {
    let scripts = Scripts::new();
    let t27c = scripts.wrap(Tool::T27c, "gen-rust", "echo '#![feature(never_type)]'");
    let (engine, source) = (GenRust::new(&toolbox(), Some(&t27c), None).unwrap(), returning("a"));
    let found = engine.run(&[&Case::of_spec(&source, None, |_| None)], Limits::DEFAULT).unwrap();
    assert!(found[0].to_string().starts_with("rejected by rustc: `#![feature]`"), "{found:?}");
}
