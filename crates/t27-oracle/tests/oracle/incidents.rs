//! Failures that do not come again.

use t27_oracle::{Class, Engine, GenC, Incident};
use toolbox::Tool;

use crate::support::{SHORT, Scripts, cases, module, oracle, quoted, toolbox};

fn good() -> String {
    module("fn f(a: u8) -> u8 { return a + 1; }", "1", "2")
}

/// A line of a script that does `fault` the first time only.
fn once(scripts: &Scripts, fault: &str) -> String {
    format!("if mkdir {} 2> /dev/null; then {fault}; fi", quoted(&scripts.path("once")))
}

/// The classes of the sources, and whether each incident is a crash.
fn seen(engine: impl Engine + 'static, sources: &[String]) -> (Vec<Class>, Vec<bool>) {
    let oracle = oracle(engine);
    let judged = oracle.judge(&cases(sources), SHORT).unwrap();
    let incidents = oracle.take_incidents();
    assert_eq!(oracle.take_incidents(), []);
    (
        judged.iter().map(|judgement| judgement.class).collect(),
        incidents.iter().map(|(_, incident)| matches!(incident, Incident::Crash(_))).collect(),
    )
}

#[test]
fn one_death_of_t27b_is_its_bug_unless_it_was_killed_from_outside() {
    for (fault, class, crashes) in [
        ("kill -SEGV $$", Class::T27bBug, &[true][..]),
        ("exit 134", Class::T27bBug, &[true]),
        ("exit 101", Class::T27bBug, &[true]),
        ("kill -KILL $$", Class::Unjudged, &[]),
        ("kill -TERM $$", Class::Unjudged, &[]),
        ("exit 137", Class::Unjudged, &[]),
        ("exec sleep 600", Class::Agree, &[false]),
        ("head -c 300M /dev/zero | cksum >&2; exec sleep 600", Class::Agree, &[false]),
        ("echo 'FAIL t: assert failed at line 3'; exec sleep 600", Class::Agree, &[true]),
        ("echo 'thread 2 panicked at a.rs:1:1:' >&2; exec sleep 600", Class::T27bBug, &[true]),
        ("echo 'ERROR: AddressSanitizer: SEGV' >&2; kill -KILL $$", Class::T27bBug, &[true]),
    ] {
        let scripts = Scripts::new();
        let report = "echo PASS t; echo M: 1 passed, 0 failed, 1 total";
        let source = format!("{}//$ {}; {report}\n", good(), once(&scripts, fault));
        assert_eq!(seen(scripts.t27b(), &[source]), (vec![class], crashes.to_vec()), "{fault}");
    }
}

#[test]
fn a_failed_test_is_not_hidden_by_an_unsupported_construct() {
    for code in [2, 5] {
        let unsupported = "echo 't27b: unsupported construct StructDecl at line 2' >&2";
        let script = format!("echo 'FAIL t: assert failed at line 3'; {unsupported}; exit {code}");
        let (scripts, source) = (Scripts::new(), format!("{}//$ {script}\n", good()));
        assert_eq!(seen(scripts.t27b(), &[source]), (vec![Class::Unjudged], vec![true]));
    }
}

#[test]
fn a_batch_that_fails_and_whose_files_do_not_is_an_incident() {
    for (fault, is_crash) in [("kill -ABRT $$", true), ("kill -KILL $$", false)] {
        let expected = (vec![Class::Agree; 2], vec![is_crash]);
        let scripts = Scripts::new();
        assert_eq!(seen(scripts.wrap_zig(&once(&scripts, fault)), &[good(), good()]), expected);

        let scripts = Scripts::new();
        let zig = scripts.wrap(Tool::Zig, "cc", &once(&scripts, fault));
        let gen_c = GenC::new(&toolbox(), None, Some(&zig)).unwrap();
        assert_eq!(seen(gen_c, &[good(), good()]), expected);
    }
}

#[test]
fn a_panic_is_a_crash_in_the_words_of_any_runtime() {
    for words in [
        "The application panicked (crashed).",
        "panic: no opcode",
        "internal compiler error",
        "==7== Invalid write of size 1",
        "Error: task 3 panicked at a.rs:1:1",
    ] {
        let scripts = Scripts::new();
        let t27c = scripts.wrap_t27c(&format!("grep -q 'a + 1' \"$2\" && echo '{words}' >&2"));
        assert_eq!(seen(t27c, &[good()]).0, [Class::ReferenceRejected], "{words}");
    }
}

#[test]
fn a_panic_of_a_compiler_that_succeeds_is_a_crash() {
    let (alarm, expected) =
        ("echo 'thread 7 panic: unreachable' >&2", (vec![Class::Agree], vec![true]));
    let scripts = Scripts::new();
    assert_eq!(seen(scripts.wrap_zig(alarm), &[good()]), expected);
    let scripts = Scripts::new();
    let gen_c = GenC::new(&toolbox(), None, Some(&scripts.wrap(Tool::Zig, "cc", alarm))).unwrap();
    assert_eq!(seen(gen_c, &[good()]), expected);
}

#[test]
fn a_t27b_that_fails_to_list_its_blockers_is_named() {
    let unsupported = "echo 't27b: unsupported construct StructDecl at line 2' >&2; exit 2";
    let source = format!("{}//$ [ \"$3\" = --blockers ] && exit 74; {unsupported}\n", good());
    let scripts = Scripts::new();
    assert_eq!(seen(scripts.t27b(), &[source]).1, [false]);
}

#[test]
fn a_check_of_doubtful_files_that_fails_and_blames_none_is_named() {
    let scripts = Scripts::new();
    let oracle = oracle(scripts.wrap_zig(&once(&scripts, "echo 'error: OutOfMemory' >&2; exit 1")));
    let doubtful: Vec<_> = cases(&[good(), good()]).into_iter().map(|it| it.doubtful()).collect();
    assert!(oracle.judge(&doubtful, SHORT).unwrap().iter().all(|it| it.class == Class::Agree));
    let incidents = oracle.take_incidents();
    assert!(matches!(&incidents[..], [(_, Incident::Warning(it))] if it.contains("OutOfMemory")));
}
