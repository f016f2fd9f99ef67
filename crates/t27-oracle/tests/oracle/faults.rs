//! Tools that are missing, broken, or wrong in ways that could pass for agreement.

use std::fs;
use std::path::Path;

use supervisor::Job;
use t27_oracle::{Class, Error, Reference, Symptom};
use toolbox::{Tool, Toolbox};

use crate::support::{SHORT, Scripts, cases, judge, module, oracle, quoted, toolbox};

const ALARM: &str = "t27c reports a panic or a sanitizer's error, and goes on";

fn good() -> String {
    module("fn f(a: u8) -> u8 { return a + 1; }", "1", "2")
}

#[test]
fn a_t27c_that_fails_on_everything_gives_one_message_after_few_calls() {
    for (body, cause) in [
        ("exec sleep 600", "t27c hangs"),
        ("while :; do :; done", "t27c hangs"),
        ("exit 0", "t27c prints nothing"),
        (r"printf '\377'; exit", "t27c prints bytes that are not text"),
        ("exec yes", "t27c passed its output limit"),
        ("kill -SEGV $$", "t27c was killed by SIGSEGV"),
        ("echo 'panicked at a.rs:1:2:' >&2", ALARM),
        ("echo 'a.c:1:2: runtime error: overflow' >&2", ALARM),
    ] {
        let scripts = Scripts::new();
        let log = scripts.path("calls");
        let broken = scripts.wrap_t27c(&format!("echo >> {}; {body}", quoted(&log)));
        let error = oracle(broken).judge(&cases(&vec![good(); 50]), SHORT).unwrap_err();
        assert!(matches!(&error, Error::Broken { cause: said, .. } if said == cause), "{error}");
        // One case and the trivial module, each twice if the machine is crowded.
        assert!(fs::read_to_string(log).unwrap().lines().count() <= 4);
    }
}

#[test]
fn rubbish_is_named_by_the_self_check_and_by_a_batch() {
    for (body, cause) in [
        ("echo 'lorem ipsum ('; exit", "rejected by zig: expected"),
        ("echo '// fine'; exit", "ran no test"),
        ("echo 'Error: no licence' >&2; exit 1", "rejected by t27c: no licence"),
    ] {
        let scripts = Scripts::new();
        let oracle = oracle(scripts.wrap_t27c(body));
        for error in [oracle.self_check().err(), oracle.judge(&cases(&[good()]), SHORT).err()] {
            let message = error.unwrap().to_string();
            assert!(
                message.contains("`reference` does not work") && message.contains(cause),
                "{message}"
            );
        }
    }
}

#[test]
fn the_self_check_notices_an_assert_eq_that_cannot_fail() {
    let scripts = Scripts::new();
    let error = oracle(scripts.edit_zig("s/if (a != b)/if (a != b and false)/")).self_check();
    assert!(error.unwrap_err().to_string().ends_with("2 of 2 tests passed"));
}

#[test]
fn a_t27c_that_fails_on_one_module_is_at_fault() {
    let scripts = Scripts::new();
    let once = quoted(&scripts.path("once"));
    let faulty = scripts.wrap_t27c(&format!(
        r#"grep -q dies "$2" && kill -SEGV $$
        grep -q spins "$2" && while :; do :; done
        grep -q aside "$2" && echo "thread 'a' panicked at a.rs:1:1:" >&2
        grep -q mute "$2" && exit 0
        grep -q flaky "$2" && mkdir {once} 2> /dev/null && kill -SEGV $$"#
    ));
    let sources = ["dies", "spins", "aside", "mute", "flaky", "fine"]
        .map(|word| format!("{}// {word}", good()));
    let judgements = judge(faulty, &sources);
    let found: Vec<_> =
        judgements.iter().map(|j| format!("{} {}", j.class, j.opinions[0].outcome)).collect();
    assert_eq!(
        found,
        [
            "REFERENCE_REJECTED rejected by t27c: t27c was killed by SIGSEGV",
            "REFERENCE_REJECTED rejected by t27c: t27c hangs",
            "REFERENCE_REJECTED rejected by t27c: a thread of t27c panics",
            "REFERENCE_REJECTED rejected by t27c: t27c prints nothing",
            "REFERENCE_REJECTED rejected by t27c: t27c was killed by SIGSEGV",
            "AGREE passed",
        ]
    );
}

#[test]
fn a_test_that_is_dropped_skipped_or_stuck_is_a_bug() {
    let scripts = Scripts::new();
    let faulty = scripts.edit_zig(
        r#"/^test "dropped"/,/^}/d
        /^test "skipped"/s/$/ if (true) return error.SkipZigTest;/
        /^test "stuck"/s/$/ while (f(1) == 2) {}/"#,
    );
    let named = |name| good().replace("test t", &format!("test {name}"));
    let judgements = judge(faulty, &["dropped", "skipped", "stuck", "fine"].map(named));
    let found: Vec<_> = (judgements.iter())
        .map(|j| (j.class, j.signatures().next().map(|signature| signature.observed.clone())))
        .collect();
    let bug = |symptom| (Class::ReferenceBug, Some(symptom));
    assert_eq!(
        found,
        [bug(Symptom::NotRun), bug(Symptom::NotRun), bug(Symptom::Hang), (Class::Agree, None)]
    );
}

#[test]
fn a_zig_that_fails_on_everything_gives_one_message() {
    let scripts = Scripts::new();
    let broken = scripts.wrap_zig("echo 'error: Unexpected' >&2; exit 1");
    let error = oracle(broken).judge(&cases(&vec![good(); 20]), SHORT).unwrap_err();
    assert!(error.to_string().ends_with("zig exited with code 1: error: Unexpected"), "{error}");
}

#[test]
fn a_full_disk_is_no_refusal_even_where_zig_blames_a_file() {
    let scripts = Scripts::new();
    let full = scripts.wrap_zig(
        r#"[ -e t27case1.zig ] && grep -q t27case1 "$2" &&
            echo "t27case1.zig:1:1: error: unable to load 't27case1.zig': NoSpaceLeft" >&2 && exit 1"#,
    );
    let error = oracle(full).judge(&cases(&[good(), good()]), SHORT).unwrap_err();
    assert!(error.to_string().contains("no space is left in TMPDIR"), "{error}");
}

#[test]
fn a_missing_tool_and_a_wrong_zig_are_named() {
    let scripts = Scripts::new();
    let message = |t27c, zig| Reference::new(&toolbox(), t27c, zig).unwrap_err().to_string();
    assert!(message(Some(Path::new("/no/such/t27c")), None).contains("does not exist"));
    let old = scripts.add("zig", "echo 0.13.0");
    assert!(message(None, Some(&old)).contains("0.13.0"));
}

/// Runs in a process of its own, since it needs `TMPDIR` set.
#[test]
fn folders_with_spaces_work_and_the_cache_does_not_grow() {
    const NAME: &str = "faults::folders_with_spaces_work_and_the_cache_does_not_grow";
    let temporary = std::env::temp_dir();
    if !temporary.ends_with("a place to work") {
        let scripts = Scripts::new();
        let again = Job::new(std::env::current_exe().unwrap()).args(["--exact", NAME]);
        let ran = again.env("TMPDIR", scripts.path("a place to work")).run().unwrap();
        let report = String::from_utf8_lossy(&ran.stdout);
        return assert!(ran.exit.success() && report.contains("1 passed"), "{report}");
    }
    let real = |tool| toolbox().find(tool, None).unwrap().path().to_owned();
    let own = Toolbox::new(temporary.join("my tools"), []).unwrap();
    let reference = Reference::new(&own, Some(&real(Tool::T27c)), Some(&real(Tool::Zig))).unwrap();
    let files_after_batch = |first: u8| {
        let function = "fn f(a: u8) -> u8 { return a + 250; }";
        let sources: Vec<_> =
            (first..first + 5).map(|a| module(function, &a.to_string(), "251")).collect();
        for judgement in judge(reference.clone(), &sources) {
            assert_eq!(judgement.class, Class::Agree, "{judgement}");
        }
        let listing = Job::new("find").arg(&temporary).run().unwrap().stdout;
        String::from_utf8_lossy(&listing).lines().count()
    };
    assert_eq!(files_after_batch(0), files_after_batch(5));
}

#[test]
fn a_dropped_invariant_and_a_leak_are_no_agreement() {
    let source = good() + "invariant i { const r: u8 = f(1); assert(r == 2); }\n";
    for (edit, said) in [
        (r"/^    const r/d; s|^    if (!(r == 2)).*|    // NOT LOWERED|", "invariant i: skipped"),
        (r"s/^    assert_eq(f/    _ = try std.testing.allocator.alloc(u8, 8); &/", "Leaked"),
    ] {
        let scripts = Scripts::new();
        let judged = judge(scripts.edit_zig(edit), &[&source]).remove(0);
        assert!(
            judged.class == Class::ReferenceBug && judged.to_string().contains(said),
            "{judged}"
        );
    }
}
