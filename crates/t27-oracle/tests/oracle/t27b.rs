//! The adapter for t27b, against each form of output and each exit code that t27b documents.

use t27_oracle::{Case, Class, Engine, Error, Role, Symptom, T27b};

use crate::support::{
    SHORT, Scripts, cases, oracle, outcomes, quoted, reference, toolbox, with_t27b_line,
};

const MODULE: &str = "module M;\ntest a { assert(true); }\ntest b { assert(true); }\n";

fn check(engine: &T27b, table: &[(&str, &str)]) {
    let sources: Vec<_> = table.iter().map(|(script, _)| format!("{MODULE}//$ {script}")).collect();
    for ((script, expected), outcome) in table.iter().zip(outcomes(engine, &sources)) {
        assert_eq!(outcome, *expected, "{script}");
    }
}

#[test]
fn only_an_invariant_that_the_model_reads_must_be_checked() {
    let source = r"module M;
test a { assert(true); }
invariant i { assert(true); }
invariant j
    forall x: u8, x >= 0
//$ printf 'PASS a\nINVARIANT NOT CHECKED i: x\nINVARIANT NOT CHECKED j: x\n'
//$ printf 'M: invariants 0 held, 0 broken, 2 not checked\nM: 1 passed, 0 failed, 1 total\n'
";
    let case = Case::of_spec(source, None, |_| None);
    let outcome = Scripts::new().t27b().run(&[&case], SHORT).unwrap().remove(0);
    assert_eq!(outcome.to_string(), "1 of 2 tests passed; invariant i: skipped");
}

#[test]
fn each_line_of_a_report_is_read() {
    let table = [
        ("integer overflow at line 2", "trap overflow at line 2"),
        ("index out of bounds at line 3 (index 4, len 4)", "trap index-bounds at line 3"),
        ("assert failed at line 0", "trap assert at an unknown line"),
        ("assert_eq failed at line 2 (left -1, right 2)", "-1 != 2 at line 2"),
        ("invalid enum value at line 2", "trap enum-value at line 2"),
        ("reached a stub at line 2", "crash (reached a stub) at line 2"),
        ("for loop over objects with non-equal lengths at line 2", "trap for-length at line 2"),
        ("something new", "crash (something new) at an unknown line"),
    ]
    .map(|(failure, end)| {
        let report =
            format!("jit: 2 fns\\nPASS a\\nFAIL b: {failure}\\nM: 1 passed, 1 failed, 2 total");
        (format!("printf '{report}\\n'; exit 1"), format!("1 of 2 tests passed; b: {end}"))
    });
    check(&Scripts::new().t27b(), &table.each_ref().map(|(a, b)| (a.as_str(), b.as_str())));
}

#[test]
#[rustfmt::skip]
fn each_exit_code_has_its_outcome() {
    check(&Scripts::new().t27b(), &[
        (r"printf 'PASS a\nPASS b\nM: 2 passed, 0 failed, 2 total\n'", "2 of 2 tests passed"),
        (
            r#"echo 't27b: unsupported construct type f64 at line 2 (no floats yet)' >&2; [ "$3" = --blockers ] && echo 't27b: unsupported construct ExprUnary(-) at line 3' >&2; exit 2"#,
            "unsupported: type f64 at line 2, ExprUnary(-) at line 3",
        ),
        (
            r#"[ "$3" = --blockers ] && exit 64; echo 't27b: unsupported construct StructDecl at line 2' >&2; exit 2"#,
            "unsupported: StructDecl at line 2",
        ),
        ("echo 'bad option' >&2; exit 2", "tool failure: t27b exited with code 2: bad option"),
        (r#"echo "t27b: $2: type error" >&2; exit 3"#, "rejected by t27b: t27b: case.t27: type error"),
        (
            r"printf 'PASS a\nPASS b\nMISMATCH b: jit 1, interp 2\n'; exit 4",
            "1 of 2 tests passed; b: crash (its JIT and its interpreter differ) at an unknown line",
        ),
        ("echo 'frame too large' >&2; exit 5", "rejected by t27b: frame too large"),
        (
            "echo 't27b: unsupported construct FnDecl(frame size) at line 2 (fn f: too large)' >&2; exit 5",
            "unsupported: FnDecl(frame size) at line 2",
        ),
        (
            r#"for e in 'warning: unused' 'type mismatch'; do echo "t27b: typecheck error in $2: $e" >&2; done; exit 3"#,
            "rejected by t27c: type mismatch",
        ),
        (
            r#"echo "t27b: parse error in $2: parse error in fn 'f' near line 3: bad cast" >&2; exit 3"#,
            "rejected by t27c: near line 3: bad cast",
        ),
        (
            r#"echo "t27b: parse error in $2: Expected LBrace" >&2; exit 3"#,
            "rejected by t27c: Compile error: Expected LBrace",
        ),
        (
            r"printf 'FAIL a: b: division by zero at line 2 (/ on u8)\nM: 0 passed, 1 failed, 1 total\n'; exit 1",
            "trap division-by-zero at line 2",
        ),
        (
            r"printf 'INVARIANT PASS i\nINVARIANT FAIL j: assert failed at line 4 (assert)\nPASS a\nINVARIANT NOT CHECKED k: no body\nM: invariants 1 held, 1 broken, 1 not checked\nM: 1 passed, 0 failed, 1 total\n'; exit 1",
            "1 of 2 tests passed; invariant j: trap assert at line 4",
        ),
        ("echo usage >&2; exit 64", "tool failure: t27b exited with code 64: usage"),
        ("echo 'cannot read' >&2; exit 74", "tool failure: t27b exited with code 74: cannot read"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_report_with_holes_is_no_pass() {
    let failure = |code, flaw| format!("tool failure: t27b exited with code {code}, and its report {flaw}");
    check(&Scripts::new().t27b(), &[
        (r"printf 'PASS a\nFAIL a\nM: 1 passed, 0 failed, 1 total\n'", &failure(0, "has a failure that cannot be read")),
        (r"printf 'PASS a\nMISMATCH a\nM: 1 passed, 0 failed, 1 total\n'", &failure(0, "has a failure that cannot be read")),
        (r"printf 'INVARIANT PASS i\nM: 0 passed, 0 failed, 0 total\n'", &failure(0, "miscounts its invariants")),
        (
            r"printf 'PASS a\nM: 1 passed, 0 failed, 1 total\n'; echo 'AddressSanitizer: bad' >&2",
            "tool failure: t27b exited with code 0: AddressSanitizer: bad, and its report leaves out what went wrong",
        ),
        (
            r"printf 'AddressSanitizer: bad\nt27b: unsupported construct while at line 2\n' >&2; exit 2",
            "tool failure: t27b exited with code 2: AddressSanitizer: bad, and its report leaves out what went wrong",
        ),
        (
            r"printf 'PASS a\nthread 7 panicked at a.rs:1:2:\nM: 1 passed, 0 failed, 1 total\n'",
            &failure(0, "leaves out what went wrong"),
        ),
        (r"printf 'PASS it panicked at once\nM: 1 passed, 0 failed, 1 total\n'", "passed"),
        (
            r"printf 'PASS a\nM: 1 passed, 0 failed, 1 total\n'; echo 'MISMATCH a: jit 1, interpreter 2' >&2",
            "tool failure: t27b exited with code 0: MISMATCH a: jit 1, interpreter 2, and its report leaves out what went wrong",
        ),
        (r"printf 'PASS a\nM: 0 passed, 1 failed, 1 total\nM: 1 passed, 0 failed, 1 total\n'", &failure(0, "has summaries that differ")),
        ("exit 0", &failure(0, "has no summary")),
        ("echo 'M: 2 passed, 0 failed, 2 total'", &failure(0, "does not list every test")),
        (r"printf 'PASS a\nM: 0 passed, 1 failed, 1 total\n'", &failure(0, "miscounts its tests")),
        (r"printf 'PASS a\nM: 1 passed, 0 failed, 1 total\n'; exit 1", &failure(1, "contradicts that")),
        (r"printf 'PASS a\nM: 1 passed, 0 failed, 1 total\n'; exit 4", &failure(4, "names no mismatch")),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_crash_or_a_hang_is_that_of_the_running_test() {
    check(&Scripts::new().t27b(), &[
        ("echo 'PASS a'; kill -SEGV $$", "1 of 2 tests passed; b: crash SIGSEGV at an unknown line"),
        (
            r#"grep -q '^test b' "$2" && exit 132; printf 'PASS a\nM: 1 passed, 0 failed, 1 total\n'"#,
            "1 of 2 tests passed; b: crash SIGILL at an unknown line",
        ),
        (
            r#"[ "$(grep -c '^test' "$2")" = 2 ] && exit 132; echo 'M: 0 passed, 0 failed, 0 total'"#,
            "crash SIGILL at an unknown line",
        ),
        (
            r#"[ "$(grep -c '^test' "$2")" = 2 ] && exit 132; while :; do :; done"#,
            "crash SIGILL at an unknown line",
        ),
        (r"printf 'thread main panicked at a.rs:1:\nno register\n' >&2; exit 101", "0 of 2 tests passed; a: crash (no register) at an unknown line; b: crash (no register) at an unknown line"),
        ("echo 'PASS a'; while :; do :; done", "1 of 2 tests passed; b: hang"),
        ("kill -KILL $$", "tool failure: t27b was killed by SIGKILL"),
    ]);
}

#[test]
fn the_runner_gets_its_words_unexpanded_and_then_t27b() {
    let scripts = Scripts::new();
    let runner = scripts.add("emulate", r#"export ROOT="$2"; shift 2; exec "$@""#);
    let command = format!("{} -L '$HOME; x'", quoted(&runner));
    let t27b = T27b::new(&toolbox(), &scripts.t27b_script(), Some(&command)).unwrap();
    check(
        &t27b.with_check(),
        &[(r#"echo "$ROOT $3" >&2; exit 3"#, "rejected by t27b: $HOME; x --check")],
    );

    let new = |runner| T27b::new(&toolbox(), &scripts.path("t27b"), Some(runner)).unwrap_err();
    assert!(matches!(new("qemu 'open"), Error::Runner(_)));
    assert!(new("/no/such/qemu -L x").to_string().contains("/no/such/qemu"));
}

#[test]
fn a_t27b_that_always_crashes_is_broken() {
    let scripts = Scripts::new();
    let error = T27b::new(&toolbox(), &scripts.add("t27b", "kill -ILL $$"), None).unwrap_err();
    assert!(error.to_string().contains("SIGILL when asked for its version"), "{error}");
    let dies = scripts.add("t27b", r#"[ "$1" = --version ] || kill -ILL $$"#);
    let t27b = T27b::new(&toolbox(), &dies, None).unwrap();
    let mine = t27b.named("mine".into());
    assert_eq!(mine.role(), Role::Other);
    let error = oracle(mine).judge(&cases(&[MODULE]), SHORT).unwrap_err().to_string();
    assert!(error.ends_with("mine was killed by SIGILL"), "{error}");
}

#[test]
fn only_the_line_that_t27cs_parser_gives_is_the_known_wrong_one() {
    let module = |statement: &str| {
        format!(
            "module M;
fn f(a: u8) -> u8 {{
    var x: u8 = 1;

    {statement}

    return x;
}}
test t {{ assert_eq(f(255), 0); }}"
        )
    };
    let (known, elsewhere) = (Some(Symptom::ParserLine), Some(Symptom::TrapElsewhere));
    let table = [
        ("x = a + x;", 5, None),
        ("x = a + x;", 7, known.clone()),
        ("x += a;", 7, known.clone()),
        ("x = a + x;", 6, elsewhere.clone()),
        ("x = a + x;", 3, elsewhere.clone()),
        ("if (a + x == 0) { }", 3, known.clone()),
        ("while (a + x <= 0) { }", 3, known),
        ("if (a + x == 0) { }", 7, elsewhere.clone()),
        ("const y = a + x;", 3, elsewhere.clone()),
        ("const y = a + x;", 7, elsewhere),
    ];
    let sources = table.each_ref().map(|(statement, line, _)| {
        with_t27b_line(&module(statement), &format!("FAIL t: integer overflow at line {line}"))
    });
    let (scripts, mut by_kind) = (Scripts::new(), SHORT);
    by_kind.traps_by_kind = true;
    let judge = |limits| oracle(scripts.t27b()).judge(&cases(&sources), limits).unwrap();
    for (row, judgement) in table.iter().zip(judge(SHORT)) {
        assert_eq!(judgement.signatures().next().map(|it| it.observed.clone()), row.2, "{row:?}");
    }
    assert!(judge(by_kind).iter().all(|judgement| judgement.class == Class::Agree));
}

#[test]
fn the_reference_has_t27bs_ends_for_what_real_specs_use() {
    let table = [
        ("test t {\n@panic(\"zero\"); }", "trap assert at line 4"),
        ("test t\ngiven x = f(1)\nthen x == 1\nand x == 2", "trap assert at line 6"),
        (
            "test t { try std.testing.expect(f(1) == 1);\ntry std.testing.expect(f(1) == 2); }",
            "trap assert at line 4",
        ),
        (
            "test t { try std.testing.expectEqual(1, f(1));\ntry std.testing.expectEqual(2, f(1)); }",
            "2 != 1 at line 4",
        ),
        (
            "invariant a { assert(f(1) == 1); }\ninvariant b { assert(f(1) == 2); }\ntest t { assert(f(1) == 1); }",
            "1 of 2 tests passed; invariant b: trap assert at an unknown line",
        ),
    ];
    let sources =
        table.map(|(tests, _)| format!("module M;\nfn f(a: u8) -> u8 {{ return a; }}\n{tests}\n"));
    assert_eq!(outcomes(&reference(), &sources), table.map(|row| row.1));
    assert_eq!(outcomes(&reference().plain(), &sources[3..4]), [table[3].1]);
}

#[test]
fn wrapping_is_asked_of_t27b_and_judged_by_the_models_own() {
    let source = r#"module M;
fn f(a: u8) -> u8 { return a + 2; }
test t { assert_eq(f(255), 1); }
//$ [ "$3 $4" = '--overflow wrap' ] || exit 64; printf 'PASS t\nM: 1 passed, 0 failed, 1 total\n'"#;
    let (scripts, mut wrap) = (Scripts::new(), SHORT);
    wrap.overflow = t27_lang::Overflow::Wrap;
    let judged = oracle(scripts.t27b()).judge(&cases(&[source]), wrap).unwrap().remove(0);
    assert_eq!(judged.class, Class::Agree, "{judged}");
    let refused = oracle(reference()).judge(&cases(&[source]), wrap);
    assert!(matches!(refused, Err(Error::CannotWrap(_))));
}

#[test]
fn an_invariant_is_judged_as_a_test_is() {
    let says = |holds: bool, invariants: &str, code: u8| {
        format!(
            "module M;\ninvariant i {{ assert({holds}); }}\ntest t {{ }}\n\
             //$ printf '{invariants}PASS t\\nM: 1 passed, 0 failed, 1 total\\n'; exit {code}"
        )
    };
    let held = r"INVARIANT PASS i\nM: invariants 1 held, 0 broken, 0 not checked\n";
    let broken = r"INVARIANT FAIL i: assert failed at line 2\nM: invariants 0 held, 1 broken, 0 not checked\n";
    let table = [
        (says(true, held, 0), Class::Agree),
        (says(false, broken, 1), Class::Agree),
        (says(false, &broken.replace("line 2", "line 0"), 1), Class::Unjudged),
        (says(false, held, 0), Class::T27bBug),
        (says(true, broken, 1), Class::T27bBug),
        (says(true, "", 0), Class::T27bBug),
        (says(true, &held.replace("PASS i", "PASS other"), 0), Class::T27bBug),
        (says(true, held, 0).replace("{ assert(true); }", "\n  assert true"), Class::Agree),
        (says(true, "", 0).replace("{ assert(true); }", "\n  assert true"), Class::T27bBug),
    ];
    let judged = crate::support::judge(Scripts::new().t27b(), &table.each_ref().map(|row| &row.0));
    for ((source, class), judgement) in table.iter().zip(judged) {
        assert_eq!(judgement.class, *class, "{judgement}\n{source}");
    }
}
