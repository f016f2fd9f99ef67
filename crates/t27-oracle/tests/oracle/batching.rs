//! A batch gives each case what plain `zig test` gives it alone.

use std::fs;

use t27_oracle::{Case, Class, Engine};

use crate::support::{SHORT, Scripts, judge, module, outcomes, quoted, reference};

fn good() -> String {
    module("fn f(a: u8) -> u8 { return a + 1; }", "1", "2")
}

/// Modules that stop at each stage, and the start of each one's outcome.
fn mixed() -> Vec<(String, &'static str)> {
    let body = |body: &str| module(&format!("fn f(a: u8) -> u8 {{\n{body}\n}}"), "1", "2");
    let in_library = body("std.debug.print(\"{d} {d}\", .{a}); return 2;");
    vec![
        (good(), "passed"),
        ("module M;\nfn f( {".to_owned(), "rejected by t27c: Compile error: Expected RParen"),
        (body("const x: u8 = a + a * 3; return x ^ (a + a * 3);"), "rejected by zig: expected ';'"),
        (body("return v + w;"), "rejected by zig: use of undeclared identifier 'v'"),
        (
            module("pub struct P { x: u8, } fn f(a: u8) -> P { return a; }", "1", "2"),
            "rejected by zig: ",
        ),
        (in_library.clone(), "rejected by zig: too few arguments"),
        (in_library, "rejected by zig: too few arguments"),
        (body("assert(a > 1); return 2;"), "trap assert at line 3"),
        (body("return a;"), "1 != 2 at line 5"),
        (body("return a - 2;"), "trap overflow at line 3"),
        (
            module("fn f(a: i32, b: i32) -> i32 {\nreturn a % b;\n}", "-2147483648, -1", "0"),
            "crash SIGFPE at line 3",
        ),
        (body("return f(a) + 1;"), "crash SIGSEGV"),
        (body("while (a > 0) {} return 2;"), "hang"),
        (good(), "passed"),
    ]
}

#[test]
fn a_batch_gives_what_plain_zig_test_gives() {
    let (sources, expected): (Vec<_>, Vec<_>) = mixed().into_iter().unzip();
    let batched = outcomes(&reference(), &sources);
    for (outcome, expected) in batched.iter().zip(expected) {
        assert!(outcome.starts_with(expected), "`{outcome}` is not `{expected}`");
    }
    // The very instruction at which the stack runs out depends on the runner's own frames.
    let vague = |outcomes: Vec<String>| -> Vec<String> {
        let overflow = |outcome: &str| outcome.starts_with("crash SIGSEGV");
        outcomes.into_iter().map(|o| if overflow(&o) { "SIGSEGV".to_owned() } else { o }).collect()
    };
    assert_eq!(vague(batched), vague(outcomes(&reference().plain(), &sources)));
}

#[test]
fn each_test_starts_afresh_and_survives_the_others() {
    let source = ["module M;
var G: u8 = 254;
fn next() -> u8 { G += 1; return G; }
test first { assert_eq(next(), 255); }
test twice { assert_eq(next(), next()); }
test last { assert_eq(next(), 255);
    assert_eq(G, 0); }"];
    let expected =
        ["1 of 3 tests passed; twice: trap overflow at line 3; last: 255 != 0 at line 7"];
    assert_eq!(outcomes(&reference(), &source), expected);
    assert_eq!(outcomes(&reference().plain(), &source), expected);
}

#[test]
fn a_file_that_crashes_zig_costs_no_other() {
    let scripts = Scripts::new();
    let crash = r#"for file in $(grep -o 't27case[0-9]*.zig' "$2"); do
        grep -q poison "$file" && kill -SEGV $$
    done"#;
    let poison = good().replace("f(", "poison(");
    let judgements = judge(scripts.wrap_zig(crash), &[good(), poison, good(), good()]);
    let classes: Vec<_> = judgements.iter().map(|judgement| judgement.class).collect();
    assert_eq!(classes, [Class::Agree, Class::ReferenceRejected, Class::Agree, Class::Agree]);
    let outcome = judgements[1].opinions[0].outcome.to_string();
    assert_eq!(outcome, "rejected by zig: zig was killed by SIGSEGV");
}

#[test]
fn many_rejected_cases_take_few_builds() {
    let scripts = Scripts::new();
    let log = scripts.path("builds");
    let counting = scripts.wrap_zig(&format!("echo >> {}", quoted(&log)));
    let bodies = ["return a + 1;", "return v;", "return true;"].iter().cycle().take(60);
    let function = |body| module(&format!("fn f(a: u8) -> u8 {{ {body} }}"), "1", "2");
    let sources: Vec<_> = bodies.map(function).collect();
    let expected = [
        "passed",
        "rejected by zig: use of undeclared identifier 'v'",
        "rejected by zig: expected type 'u8', found 'bool'",
    ];
    // The second batch is checked before it is built, since the first had rejections.
    for batches in 1..=2 {
        assert_eq!(outcomes(&counting, &sources), expected.repeat(20));
        assert!(fs::read_to_string(&log).unwrap().lines().count() <= 3 * batches);
    }
}

#[test]
fn a_doubtful_case_that_is_refused_costs_the_others_no_second_build() {
    let scripts = Scripts::new();
    let log = scripts.path("builds");
    let counting = scripts.wrap_zig(&format!(r#"echo "$8" >> {}"#, quoted(&log)));
    let refused = Case::new(&good().replace("a + 1", "v")).doubtful();
    let (sure, doubtful) = (Case::new(&good()), Case::new(&good()).doubtful());
    let found = counting.run(&[&sure, &refused, &doubtful], SHORT).unwrap();
    let passed = found.iter().map(|outcome| outcome.to_string() == "passed");
    assert_eq!(passed.collect::<Vec<_>>(), [true, false, true]);
    counting.run(&[&sure, &sure], SHORT).unwrap();
    let builds = fs::read_to_string(&log).unwrap();
    assert_eq!(builds, "-fno-emit-bin\n-femit-bin=batch\n-femit-bin=batch\n");
}

#[test]
fn a_format_that_zig_refuses_in_a_false_assert_is_refused_in_a_batch() {
    let source = [module("fn f(a: u8) -> u8 { assert(a > 0); return a; }", "1", "1")];
    for wrong in ["a = {any} {", "a = {any} }", "a = {any} {any}", "a = ", "a = {s}"] {
        let scripts = Scripts::new();
        let found = outcomes(&scripts.edit_zig(&format!("s/a = {{any}}/{wrong}/")), &source);
        assert!(found[0].starts_with("rejected by zig: "), "{wrong}: {found:?}");
    }
}

#[test]
fn a_plain_run_tells_a_test_from_one_whose_name_starts_with_its_own() {
    let source = ["module M;
fn f(a: i32) -> i32 { return a; }
test neg_two { assert_eq(f(1), 2); }
test neg { assert_eq(f(0), 0); }"];
    let expected = ["1 of 2 tests passed; neg_two: 1 != 2 at line 3"];
    assert_eq!(outcomes(&reference().plain(), &source), expected);
}
