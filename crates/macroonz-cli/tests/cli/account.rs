//! What the summary says of a run's work, and the exit code that follows.

use toolbox::Tool;

use crate::support::{Desk, samples};

#[test]
fn a_compiler_that_refuses_the_cases_does_not_pass_by_being_its_own_baseline() {
    let desk = Desk::new();
    desk.wrap_t27c("t27c", r#"[ "$(wc -l < "$2")" -gt 40 ] && echo 'Error: no' >&2 && exit 1"#);
    let ran = desk.sh(r"printf '# For generator 0\nformat = 1\n[[lanes]]\nweight = 1' > old.toml
         macroonz t27 fuzz --seed 1 --cases 4 --no-fixtures --profile old.toml \
             --t27c ./t27c --baseline-t27c ./t27c --rustc ./t27c");
    assert_eq!(ran.code, 2, "{ran:?}");
    for words in [
        "COULD NOT CHECK: `reference` ran only 0 of 4 cases",
        "executed: 0 of",
        "warning: the baseline is the same build of t27c",
        "warning: `./t27c` is not used: no engine runs rustc",
        "warning: `old.toml` is from another version",
    ] {
        assert!(ran.out.contains(words), "{words}: {ran:?}");
    }
}

#[test]
fn what_a_flag_names_must_be_there_even_if_it_goes_unused() {
    let desk = Desk::new();
    for command in [
        "fuzz --rustc ./absent",
        "gen --seed 1 --case 1 --no-avoid --fixtures absent",
        "markdown /dev/null --fixtures absent",
    ] {
        let ran = desk.sh(&format!("macroonz t27 {command}"));
        assert!(ran.code == 2 && ran.err.contains("absent"), "{command}: {ran:?}");
    }
}

#[test]
fn reduce_exits_1_on_a_compiler_that_died_once_on_the_file() {
    let desk = Desk::new();
    let dies =
        r#"! grep -q 'holds\|f(7)' t27case0.c && mkdir "$DESK/once" 2> /dev/null && kill -SEGV $$"#;
    desk.wrap(Tool::Zig, "cc", "zig", dies);
    let ran = desk.sh(&format!(
        "DESK=$PWD macroonz t27 reduce --engine gen-c --zig ./zig {}/agree/neg.t27",
        samples()
    ));
    let said = "crash: gen-c: rejected by zig: zig was killed by SIGSEGV";
    assert!(ran.code == 1 && ran.err.contains(said), "{ran:?}");
}

#[test]
fn the_tests_and_the_assertion_in_the_output_are_those_that_decide() {
    let desk = Desk::new();
    let module = "module M; test a { assert_eq(1, 1); } test b { assert_eq(2, 2); }";
    let edits = [
        ("gen-c", "gen-c", r"s/^#define assert_eq(a, b) .*/#define assert_eq(a, b)/", 2),
        ("gen-c", "gen-c", r"/^void test_b(void) {/,/^}/d; s/^    test_b();/    test_a();/", 1),
        ("gen-c", "gen-c", r"s/^    test_b();/    return 0;\n&/", 1),
        ("gen-c", "gen-c", r"s/^    test_b();/&\n    no/", 1),
        ("gen-c", "gen-c", r"/test_b();/,/^}/s/return 0/return 1/", 1),
        ("reference", "gen", r#"/^test "b" {/{n;d}"#, 1),
        ("gen-c", "gen-c", r"/^    assert(/d", 2),
        ("gen-rust", "gen-rust", r"/(2, 2)/d", 1),
        ("gen-c", "gen-c", r"s/All %d/All %s/", 2),
        ("gen-c", "gen-c", r"s/<stdio.h>/<stddef.h>/", 2),
        ("gen-c", "gen-c", r"/^void test_t(void) {/{n;s/assert(.*/(void)0;/}", 2),
        ("reference", "gen", r#"s/^test "b" {/& std.log.err("x", .{});/"#, 1),
    ];
    for (engine, subcommand, edit, code) in edits {
        desk.wrap(Tool::T27c, subcommand, "t27c", &format!(r#""$real" "$@" | sed '{edit}'; exit"#));
        let check = format!("macroonz t27 check --engine {engine} --t27c ./t27c m.t27");
        let ran = desk.sh(&format!("echo '{module}' > m.t27; {check}"));
        assert_eq!(ran.code, code, "{edit}: {ran:?}");
    }
}

#[test]
fn a_death_in_a_run_that_is_no_verdicts_own_fails_too() {
    let desk = Desk::new();
    desk.sh(r"printf '//! docs\nmodule M;\ntest t { }\ninvariant j { assert(1 == 1); }\n' > m.t27");
    let later = r#"grep -q invariant "$2" && ! mkdir "$DESK/once" 2> /dev/null && kill -SEGV $$"#;
    for (subcommand, fault, command, code) in [
        ("gen", r#"grep -q '== 7' "$2" && kill -SEGV $$"#, "check m.t27", 1),
        ("gen", later, "check m.t27", 1),
        ("gen", r#"grep -q '^//!' "$2" && kill -SEGV $$"#, "reduce m.t27", 1),
        ("gen-c", r#"grep -q @sqrt "$2" && kill -SEGV $$"#, "fuzz --engine gen-c --cases 0", 1),
    ] {
        desk.wrap(Tool::T27c, subcommand, "t27c", fault);
        let ran = desk.sh(&format!("DESK=$PWD macroonz t27 {command} --t27c ./t27c"));
        let said = ran.out.clone() + &ran.err;
        assert!(ran.code == code && said.contains("SIGSEGV"), "{command}: {ran:?}");
    }
}

#[test]
fn a_test_that_asserts_through_a_call_must_not_be_emptied() {
    let ran = Desk::new().sh(r"printf 'module M;\nfn f() -> void { assert(true); }\n' > m.t27
        printf 'test t\n    for (0..2) |_| { f(); }\n' >> m.t27
        macroonz t27 check m.t27");
    assert!(ran.code == 1 && ran.out.contains("skipped"), "{ran:?}");
}

#[test]
fn a_test_that_t27c_cuts_short_is_skipped() {
    let desk = Desk::new();
    for end in ["then f(k) == expected", "f(2);"] {
        let ran = desk.sh(&format!(
            r"printf 'module M;\nfn f(a: u8) -> u8 {{ return a; }}\n' > m.t27
              printf 'test t\n    given expected = f(1)\n    then expected == 1\n    var k: u8 = 0;\n' >> m.t27
              printf '    k += 1;\n    {end}\n' >> m.t27
              macroonz t27 check --engine gen-c m.t27"
        ));
        assert!(ran.code == 1 && ran.out.contains("gen-c: skipped"), "{ran:?}");
    }
}

#[test]
fn a_deferred_call_never_runs_and_so_need_not_be_printed() {
    let ran = Desk::new().sh("echo 'module M; fn f() -> u8 { return 1; }
            test t { var a: u8 = 0; defer a = f(); if (a == 0) { defer f(); } assert(a == 0); }
            ' > m.t27
        macroonz t27 check --engine reference --engine gen-c m.t27");
    assert!(ran.code == 0 && ran.out.starts_with("AGREE"), "{ran:?}");
    assert!(ran.err.contains("`defer` never runs its statement, in: t"), "{ran:?}");
}

#[test]
fn a_name_in_a_test_does_not_stand_for_a_dropped_assertion() {
    let desk = Desk::new();
    desk.wrap_t27c("t27c", r#""$real" "$@" | sed '/== 42/d'; exit"#);
    let ran = desk.sh("echo 'module M; fn f(a: u8) -> u8 { return a; }
            test t { const expected = f(42); assert(expected != 0); assert(expected == 42); }' > m.t27
        macroonz t27 check --t27c ./t27c m.t27");
    assert!(ran.code == 1 && ran.out.contains("skipped"), "{ran:?}");
}

#[test]
fn a_compiler_may_rename_its_helper_for_assertions_and_indent_as_it_likes() {
    let desk = Desk::new();
    let edit = "s/__t27_assert_fail/__t27_fail/g; s/^    /  /";
    desk.wrap_t27c("t27c", &format!(r#""$real" "$@" | sed '{edit}'; exit"#));
    let ran = desk.sh("echo 'module M; fn fails(a: u8) -> u8 { return a; }
                             test t { assert(fails(fails(1)) == 1); }
                             invariant i { assert(fails(1) == 2); }' > m.t27
                       macroonz t27 check --t27c ./t27c m.t27");
    assert!(ran.code == 0 && ran.out.contains("FAILING"), "{ran:?}");
}

#[test]
fn no_engine_is_blamed_for_an_invariant_that_the_model_cannot_read() {
    let ran = Desk::new().sh(r#"head='module M;
fn f(a: u8) -> u8 { return a + 1; }
test t { assert(true); }'
        printf '%b
invariant f(1) == 2;
' "$head" > nameless.t27
        printf '%b
invariant i
    assert f(1) == 9
    so it always is
' "$head" > prose.t27
        macroonz t27 check nameless.t27 prose.t27"#);
    assert!(ran.code == 2 && ran.out.matches("UNJUDGED").count() == 2, "{ran:?}");
    assert!(ran.out.contains("invariant i fails, and the model cannot read it"), "{ran:?}");
}

#[test]
fn the_other_back_ends_read_hash_comments_twins_and_functions_of_clauses() {
    let ran = Desk::new().sh(r"printf 'module M;\n# a fn for specs/*.t27\n' > m.t27
        printf 'test t { assert(1 == 1); }\nfn g() given x = 1\n    then x == 1\n' >> m.t27
        macroonz t27 check --engine gen-c m.t27 || exit
        printf 'test t { assert(2 == 2); }\n' >> m.t27
        macroonz t27 check --engine gen-rust m.t27");
    assert!(ran.code == 0 && ran.out.contains("3 of 3"), "{ran:?}");
}

#[test]
fn a_dropped_call_is_seen_in_any_layout_and_beside_a_message() {
    let desk = Desk::new();
    desk.wrap_t27c("t27c", r#""$real" "$@" | sed '/f(42)/d; s/^test/  test/'; exit"#);
    let ran = desk.sh("echo 'module M; fn f(a: u8) -> u8 { return a; }
                             test t { assert(f(1) == 1); f(42); }' > m.t27
                       macroonz t27 check --t27c ./t27c m.t27");
    assert!(ran.code == 1 && ran.out.contains("skipped"), "{ran:?}");
}

#[test]
fn a_compilers_errors_count_though_its_exit_code_is_lost() {
    let desk = Desk::new();
    desk.wrap(Tool::Zig, "cc", "zig", r#""$real" "$@"; exit 0"#);
    let ran = desk.sh("echo 'module M; fn puts(a: u8) -> u8 { return a; }
                             test t { assert(puts(1) == 1); }' > m.t27
                       macroonz t27 check --engine gen-c --zig ./zig m.t27");
    assert!(ran.code == 1 && ran.out.contains("puts"), "{ran:?}");
}

#[test]
fn no_baseline_excuses_an_assertion_that_cannot_fail() {
    let desk = Desk::new();
    desk.wrap_t27c(
        "t27c",
        r#""$real" "$@" | sed 's/if (!(f(6) == 7))/if (false and f(6) == 7)/'; exit"#,
    );
    let ran =
        desk.sh("macroonz t27 fuzz --cases 0 --no-reduce --t27c ./t27c --baseline-t27c ./t27c");
    assert!(ran.code != 0 && ran.out.contains("a false `assert`, which passes"), "{ran:?}");
}

#[test]
fn all_agree_on_a_false_predicate_or_cast_in_an_invariant() {
    let desk = Desk::new();
    for claim in ["is_zero(1)", "assert(is_zero(1));", "assert(narrow(200) == 0);"] {
        let ran = desk.sh(&format!(
            "echo 'module M; fn is_zero(a: u8) -> bool {{ return a == 0; }}
                   fn narrow(a: u8) -> i8 {{ return @intCast(a); }}
                   test t {{ assert(true); }} invariant i {{ {claim} }}' > m.t27
             macroonz t27 check m.t27"
        ));
        assert!(ran.code == 0 && ran.out.contains("FAILING"), "{claim}: {ran:?}");
    }
}

#[test]
fn check_names_twin_invariants_and_a_lost_use_of_a_used_module() {
    let ran =
        Desk::new().sh("mkdir specs; echo 'use gone; fn one() -> u8 { return 1; }' > specs/a.t27
        echo 'module M; use a;
              fn idle() -> u8 { return 2; }
              test t { assert(one() == 1); }
              invariant i { assert(one() == 1); }
              invariant i { assert(one() > 0); }' > m.t27
        macroonz t27 check m.t27");
    assert!(ran.err.contains("1 function that no test reaches"), "{ran:?}");
    assert!(
        ran.err.contains("`use gone` finds no") && ran.err.contains("reference: i, i"),
        "{ran:?}"
    );
}

#[test]
fn a_form_that_no_case_has_must_fail_when_it_is_false() {
    let desk = Desk::new();
    let in_one_line = r#"grep -q '^invariant i:' "$2" || exec "$real" "$@""#;
    for (only, edit, said) in [
        (in_one_line, "s/if (!(f(6) == 7))/if (false and f(6) == 7)/", "which passes on"),
        (in_one_line, "/f(6) == 7/d", "which is skipped on"),
        (r#"grep -q 'f64' "$2" || exec "$real" "$@""#, "s/if (a != b)/if (a < b)/", "which passes"),
    ] {
        desk.wrap_t27c("t27c", &format!(r#"{only}; "$real" "$@" | sed '{edit}'; exit"#));
        desk.wrap_t27c("old", ":");
        let ran = desk
            .sh("macroonz t27 fuzz --cases 0 --no-reduce --no-fixtures --verbose --t27c ./t27c \
                     --baseline-t27c ./old");
        let words = ran.out.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(ran.code == 2 && words.contains(said), "{edit}: {ran:?}");
    }
}

#[test]
fn reduce_says_of_a_module_that_agrees_what_check_says() {
    let ran = Desk::new().sh("echo 'module M; fn idle() -> u8 { return 2; }
                                    test t { assert(false); }' > m.t27
                              macroonz t27 reduce m.t27");
    let says = |words| ran.err.contains(words);
    assert!(ran.code == 0 && says("no test reaches: idle") && says("FAILING"), "{ran:?}");
}

#[test]
fn half_an_invariant_is_not_checked() {
    let desk = Desk::new();
    desk.wrap_t27c("t27c", r#""$real" "$@" | sed '/f(2) == 2/d'; exit"#);
    let ran = desk.sh("echo 'module M; fn f(a: u8) -> u8 { return a; } test t { assert(true); }
                             invariant i { assert(f(1) == 1); assert(f(2) == 2); }' > m.t27
                       macroonz t27 check --t27c ./t27c m.t27");
    assert!(ran.err.contains("invariants not checked on reference: i"), "{ran:?}");
}

#[test]
fn a_mistyped_test_after_a_bench_and_an_invariant_without_fuel_are_unjudged() {
    let desk = Desk::new();
    let head = r"module M;\nfn f(n: u32) -> u32 { var i: u32 = 0; while (i < n) { i += 1; } return i; }
                 test t { assert_eq(f(1), 1); }\n";
    let rows = [
        (r"bench b\n  measure: f\ntset bad\n  then f(1) == 3\n", "starts no item"),
        (r"invariant i\n  forall x: u32, f(x) == x\ninvarient j: f(1) == 3\n", "starts no item"),
        (r"#[test] test u { assert(false); }\n", "after `#`"),
        (r"invariant i: f(300) == 300\n", "fuel"),
    ];
    for (tail, why) in rows {
        let check = "macroonz t27 check --fuel 500 m.t27 2>&1";
        let ran = desk.sh(&format!("printf '{head}{tail}' > m.t27; {check}"));
        assert!(ran.code == 2 && ran.out.contains(why), "{ran:?}");
    }
}

#[test]
fn a_check_needs_an_assertion_with_a_message_to_fail() {
    let desk = Desk::new();
    let edit = "s/^#define t27_assert(c, m).*/#define t27_assert(c, m)/";
    desk.wrap(Tool::T27c, "gen-c", "t27c", &format!(r#""$real" "$@" | sed '{edit}'; exit"#));
    let ran = desk.sh("echo 'module M; test t { assert(1 == 1, \"one\"); }' > m.t27
                       macroonz t27 check --engine gen-c --t27c ./t27c m.t27");
    assert!(ran.code == 2 && ran.err.contains("does not fail a false assertion"), "{ran:?}");
    let ran = desk.sh("macroonz t27 fuzz --cases 0 --engine gen-c --t27c ./t27c --verbose");
    assert!(ran.code != 0 && ran.out.contains("a false assertion, which passes"), "{ran:?}");
}

#[test]
fn a_fixture_whose_test_is_empty_or_false_is_not_fixed() {
    let fixture = "../../fixtures/t27/reference-bugs/copy-outlives-source.t27";
    let ran = Desk::new().sh(&format!(
        "mkdir own; cp '{}/{fixture}' m
         grep -v '^ *assert' m > own/idle.t27
         sed 's/^ *assert.*/assert(false);/' m > own/false.t27
         macroonz t27 fuzz --cases 0 --fixtures own --verbose",
        env!("CARGO_MANIFEST_DIR")
    ));
    let words = ran.out.split_whitespace().collect::<Vec<_>>().join(" ");
    for said in
        ["only an empty test", "false, which expects `passed`", "false that no test reaches"]
    {
        assert!(ran.code == 2 && words.contains(said), "{said}: {ran:?}");
    }
}

#[test]
fn reduce_and_check_name_a_bench_in_prose_and_an_invariant_that_is_not_lowered() {
    let desk = Desk::new();
    desk.sh(r"printf 'module M;\nfn f(a: u8) -> u8 { return a; }\n' > m.t27
        printf 'test t { assert_eq(f(1), 1); }\nbench speed\n    given x = f(1)\n    then x == 1\n' >> m.t27
        printf 'invariant i: if (f(1) == 1) { assert(f(2) == 2); }\n' >> m.t27");
    for command in ["check", "reduce"] {
        let ran = desk.sh(&format!("macroonz t27 {command} m.t27 2>&1"));
        assert!(ran.code == 0 && ran.out.contains("the benches"), "{ran:?}");
        assert!(ran.out.contains("invariants not checked on reference: i"), "{ran:?}");
    }
}

#[test]
fn an_assertion_that_cannot_fail_is_a_finding() {
    let desk = Desk::new();
    desk.wrap(Tool::T27c, "gen", "t27c", r#""$real" "$@" | sed '/^comptime {/,/^}/d'; exit"#);
    let ran = desk.sh("macroonz t27 fuzz --cases 0 --no-reduce --t27c ./t27c");
    assert_eq!(ran.code, 1, "{ran:?}");
}

#[test]
fn gen_rust_is_given_each_form_of_clause() {
    let ran = Desk::new().sh(r"printf 'module M;\ntest a given x = 1 then x == 1\n' > m.t27
        printf 'test b\n    given x = 1, y = 1\n    then x == y\n' >> m.t27
        printf 'test c\n    var x: i32 = 0\n    while (x < 3) { x = x + 1; }\n' >> m.t27
        printf '    assert x == 3\ntest \42a \\\42b\\\42\42 { }\n' >> m.t27
        macroonz t27 check --engine gen-rust m.t27");
    assert_eq!(ran.code, 0, "{ran:?}");
}

#[test]
fn check_names_what_it_was_given_and_did_not_check() {
    let desk = Desk::new();
    let ran = desk.sh(r"mkdir d; touch d/.b.T27
        printf 'module M;\nuse no::such;\ntest t { }\nbench b { }\ninvariant j { assert(1 == 1); }\n' > d/a.t27
        printf 'invariant i\n    if (1 == 1) { assert(2 == 2); }\n' >> d/a.t27
        macroonz t27 check d --traps-by-kind --engine reference --engine gen-rust --json c.json");
    assert_eq!(ran.code, 0, "{ran:?}");
    for words in [
        "1 invariant, not checked on reference",
        "`use no::such`",
        "check nothing: t",
        "the benches of 1 file",
        ".b.T27",
        "--traps-by-kind",
    ] {
        assert!(ran.err.contains(words), "{words}: {ran:?}");
    }
    let json: serde_json::Value = serde_json::from_str(&desk.read("c.json")).unwrap();
    let left_out = serde_json::json!({"invariants": {"gen-rust": ["j", "i"], "reference": ["i"]}, "uses": ["no::such"], "empty_tests": ["t"], "benches": ["b"], "functions": [], "deferring": []});
    assert_eq!((&json["files"][0]["left_out"], &json["traps_by_kind"]), (&left_out, &true.into()));
}

#[test]
fn reduce_does_not_take_a_copys_agreement_for_the_files() {
    let ran = Desk::new().sh("echo 'module M; fn g() -> u8 { return nope(); } test t { }' > m.t27
        macroonz t27 reduce m.t27");
    assert!(ran.code == 2 && ran.err.contains("but the file does not"), "{ran:?}");
}

#[test]
fn a_file_of_json_replaces_no_other_file_and_is_not_left_stale() {
    let desk = Desk::new();
    desk.sh(r#"echo 'module M;' | tee a.t27 > notes; echo '{"fuzz": 1}' > old.json"#);
    for command in [
        "check --json a.t27 b.t27",
        "check --json notes a.t27",
        "fuzz --lab-json old.json",
        "fuzz --out o --lab-json ./o/latest.json",
        "merge s --out o --json same --lab-json o/../same",
    ] {
        let ran = desk.sh(&format!("macroonz t27 {command}"));
        assert!(ran.code == 2 && ran.err.contains("will not write"), "{command}: {ran:?}");
    }
    assert_eq!(desk.read("a.t27") + &desk.read("notes"), "module M;\n".repeat(2));
    for command in [
        "fuzz --t27c ./absent --lab-json",
        "merge s --out o --lab-json",
        "check a.t27 --t27c ./absent --json",
    ] {
        let ran =
            desk.sh(&format!(r#"echo '{{"conclusion": "clean"}}' > j; macroonz t27 {command} j"#));
        assert!(ran.code == 2 && desk.read("j").contains("unchecked"), "{command}: {ran:?}");
    }
}

#[test]
fn gen_c_is_not_blamed_for_a_constant_invariant() {
    let check = |claim: &str| {
        let module = format!(r"module M;\ntest t {{ }}\ninvariant j {{ assert({claim}); }}\n");
        Desk::new()
            .sh(&format!("printf '{module}' > m.t27; macroonz t27 check --engine gen-c m.t27"))
    };
    let (holds, fails) = (check("1 == 1"), check("1 == 2"));
    assert!(holds.code == 0 && holds.out.starts_with("AGREE"), "{holds:?}");
    assert!(fails.code == 2 && fails.out.contains("an invariant that fails"), "{fails:?}");
}

#[test]
fn an_assert_eq_that_compares_only_integers_fails_a_run_and_a_check() {
    let desk = Desk::new();
    let edit = "s/if (a != b)/if (@typeInfo(@TypeOf(a)) == .int and a != b)/";
    desk.wrap_t27c("t27c", &format!(r#""$real" "$@" | sed '{edit}'; exit"#));
    let ran = desk.sh(&format!("macroonz t27 check --t27c ./t27c {}/agree/neg.t27", samples()));
    assert!(ran.code == 2 && ran.err.contains("does not fail a false assertion"), "{ran:?}");
    let ran = desk.sh("macroonz t27 fuzz --cases 0 --no-reduce --t27c ./t27c");
    assert!(ran.code == 1 && ran.out.contains("bool, f64, enum on reference"), "{ran:?}");
}

#[test]
fn reduce_passes_no_spec_that_check_fails() {
    let ran = Desk::new().sh("echo 'module M; fn remove(a: i32) -> i32 { return a; }
                                    test t { assert_eq(remove(1), 1); }' > a.t27
                              macroonz t27 reduce a.t27 --engine gen-c");
    assert!(ran.code == 2 && ran.err.contains("but the file does not"), "{ran:?}");
}

#[test]
fn an_engine_of_the_name_of_a_tool_is_not_its_own_baseline() {
    let desk = Desk::new();
    // It knows the trivial module, and traps on any other.
    desk.script(
        "jit",
        r#"grep -q '^test holds' "$2" || { printf 'FAIL t: integer overflow at line 3\nM: 0 passed, 1 failed, 1 total\n'; exit 1; }
           printf 'PASS holds\nFAIL fails: assert_eq failed at line 9 (left 7, right 8)\n'
           echo 'M: 1 passed, 1 failed, 2 total'; exit 1"#,
    );
    desk.sh(r#"printf 't27-engine = 1\nname = "t27c"\nprogram = "./jit"' > own.toml
               macroonz t27 fuzz --cases 0 --no-fixtures --no-reduce --engine own.toml \
                   --engine reference --baseline-t27c "$(macroonz tools | awk '$1 == "t27c" { print $NF }')""#);
    let probes = desk.report("t27-fuzz")["failed_probes"].take();
    let own = probes.as_array().unwrap().iter().find(|probe| probe["engine"] == "t27c").unwrap();
    assert_eq!(own["inherited"], false);
}
