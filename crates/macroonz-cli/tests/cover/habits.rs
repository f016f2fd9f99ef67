//! A project from `init` to its nightly job, with the commands and flags of cargo-fuzz.

use json_shape::Layout;
use serde_json::{Value, json};

use crate::package::{PATIENT, Package, assert_has};

const SUITE_SAMPLE: &str = include_str!("../../../../fixtures/formats/cover-suite/version-1.json");

const LIBRARY: &str = r#"pub fn parse(data: &[u8]) -> usize {
    match data {
        [b'!', ..] => panic!("a bang after {} bytes", data.len()),
        [b'?', rest @ ..] => recover(rest),
        _ if sum(data) == 1 << 40 => 1,
        _ if sum(data) == 1 << 41 => far(data),
        _ => 0,
    }
}
fn sum(data: &[u8]) -> u64 {
    data.iter().map(|byte| u64::from(*byte)).sum()
}
fn recover(rest: &[u8]) -> usize {
    let _ = std::panic::catch_unwind(|| parse(b"!"));
    match rest {
        [b'p', ..] => panic!("<b>behind it</b>"),
        [b'a', ..] => std::process::abort(),
        _ => 2,
    }
}
fn far(data: &[u8]) -> usize {
    let count = data.len();
    further(count)
}
fn further(count: usize) -> usize {
    count / 2
}
pub fn add(pair: (u8, u8)) -> u8 {
    if pair.0 > 100 { pair.0 + pair.1 } else { 0 }
}
"#;

const EXPECTED: &str = "version = 1\n[[panic]]\nat = 'src/lib.rs:3'\nmessage = 'a bang after _ bytes'\n\
                        [[panic]]\nmessage = 'long since mended'\n";

/// On the input `go`, each fresh process takes its step from the front of the file `plan`.
const FICKLE: &str = r#"|data| {
    let is_scout = std::env::args().len() > 1;
    if is_scout && data == b"grow" {
        std::hint::black_box(vec![1_u8; 96 << 20]).leak();
    }
    if data != b"go" || is_scout {
        return;
    }
    let plan = std::fs::read_to_string("plan").unwrap();
    let (step, rest) = plan.split_once(' ').unwrap_or((&plan, ""));
    std::fs::write("plan", rest).unwrap();
    if step.starts_with("echo") {
        eprintln!("aborting due to panic at noon");
    }
    match step {
        "3" | "echo-3" => std::process::exit(3),
        "127" => std::process::exit(127),
        "expected" => drop(lib::parse(b"!")),
        "sleep" => std::thread::sleep(std::time::Duration::from_secs(3600)),
        "remove" => std::fs::remove_file("saved/crash-2").unwrap(),
        _ => {}
    }
}"#;

/// Two errors at one `unwrap`, with no branch between them, and what may follow a caught panic.
const TWO_ERRORS: &str = r#"|data| {
    let fail = |byte: u8| Err::<(), _>(["Known", "Other"][usize::from(byte % 32 == 19)]).unwrap();
    let caught = |byte| drop(std::panic::catch_unwind(|| fail(byte)));
    match (std::env::var("HABIT").as_deref(), data) {
        (Ok("plain"), [byte, ..]) => fail(*byte),
        (Ok("later"), [byte, ..]) => [0, *byte].into_iter().for_each(caught),
        (Ok("exit"), _) => { caught(0); std::process::exit(101) }
        (Ok("_exit"), _) => { caught(0); unsafe extern "C" { fn _exit(code: i32); } unsafe { _exit(101) } }
        (Ok("thread"), _) => { caught(0); drop(std::thread::spawn(|| std::process::exit(101)).join()) }
        (Ok("abort"), [_, ..]) => { caught(0); if std::env::args().len() > 1 { std::process::abort() } }
        (Ok("quits"), [_, ..]) => { caught(0); if std::env::args().len() > 1 { std::process::exit(101) } }
        (Ok("resumed"), _) => std::panic::resume_unwind(std::panic::catch_unwind(|| fail(0)).unwrap_err()),
        (Ok("unrelated"), _) => { caught(0); std::panic::resume_unwind(Box::new("unrelated")) }
        // Once it has met the expected panic and is full, every input fails.
        (Ok("full"), _) => {
            static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
            match CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed) { 149 => fail(0), 150.. => fail(19), _ => {} }
        }
        // A scout meets both in one batch and ends. Only the second input fails alone.
        (Ok("batch"), [_, ..]) if std::env::args().len() > 1 => {
            static SEEN: std::sync::Mutex<Vec<Vec<u8>>> = std::sync::Mutex::new(Vec::new());
            let seen = { let mut seen = SEEN.lock().unwrap(); seen.push(data.into()); seen.len() };
            match seen {
                1 => fail(0),
                2 if !std::fs::exists("second").unwrap() => { std::fs::write("second", data).unwrap(); fail(19) }
                _ => std::process::exit(0),
            }
        }
        (Ok("batch"), _) if std::fs::read("second").is_ok_and(|it| it == data) => fail(19),
        (Ok(habit @ ("again" | "quit")), _) => {
            let mut itself = std::process::Command::new(std::env::current_exe().unwrap());
            itself.env("HABIT", "").stdin(std::process::Stdio::null()).status().unwrap();
            if habit == "quit" { std::process::exit(0) }
        }
        // HOOK
        _ => {}
    }
}"#;

const SILENT_HOOK: &str = r#"(Ok(habit @ ("silent" | "hushed")), _) => {
    std::panic::set_hook(Box::new(|_| {}));
    caught(0);
    if habit == "hushed" { fail(19) }
}"#;

/// It is not the `lost.rs` beside the targets.
const NAMESAKE: &str = r#"#[path = "shared/lost.rs"] mod lost; const _: &str = "lost.rs";"#;

fn target(closure: &str) -> String {
    format!("#![no_main]\nuse libfuzzer_sys::fuzz_target;\nfuzz_target!({closure});\n")
}

/// One test, since all its steps share a build.
#[test]
fn a_project_goes_from_init_to_its_nightly_job() {
    let desk = Package::empty();
    desk.write("Cargo.toml", "[package]\nname = 'lib'\nedition = '2021'\n[workspace]\n");
    desk.write("src/lib.rs", LIBRARY);
    desk.expect(0, "macroonz cover init -t bytes");
    desk.write("fuzz/fuzz_targets/bytes.rs", target("|data| { lib::parse(data); }"));
    takes_the_only_target_and_libfuzzers_flags(&desk);

    desk.expect(0, "macroonz cover add typed && macroonz cover add broken");
    assert_has(&desk.expect(2, "macroonz cover add typed").err, "has a target `typed` already");
    desk.write("fuzz/fuzz_targets/typed.rs", target("|pair: (u8, u8)| { lib::add(pair); }"));
    desk.write("fuzz/fuzz_targets/broken.rs", target("|data| { missing(data); }"));
    let listed = desk.expect(0, "cd / && macroonz cover list --fuzz-dir \"$OLDPWD/fuzz\"");
    assert_eq!(listed.out, "broken\nbytes\ntyped\n");
    assert_has(&desk.expect(2, "macroonz cover run").err, "broken\n  bytes\n  typed");

    desk.write("fuzz/expected-panics.toml", EXPECTED);
    all_targets_have_one_account(&desk);
    only_an_expected_panic_is_excused(&desk);
    nothing_that_is_given_is_dropped(&desk);
    a_corpus_shrinks_and_loses_nothing(&desk);
    no_second_run_takes_a_failure_back(&desk);
    an_expected_panic_hides_no_other(&desk);
    a_finding_becomes_a_test_that_fails_until_its_fix(&desk);
}

fn takes_the_only_target_and_libfuzzers_flags(desk: &Package) {
    desk.write("seeds/bang", "!");
    let report = desk
        .fuzz(1, &format!("-O -a -s none -j1 {PATIENT} --runs 0 --corpus fuzz/fuzz_targets seeds"));
    assert_eq!(
        (&report["loaded"], &report["findings"][0]["origin"]),
        (&json!(2), &json!("seeds/bang"))
    );
    desk.expect(0, "rm -r fuzz/artifacts");

    let flags = "-runs=2000 -seed=5 -max_len=3 -only_ascii=1 -timeout=120 -print_final_stats=1";
    desk.expect(1, &format!("macroonz cover run bytes ascii --json run.json -- {flags}"));
    let report = desk.json("run.json");
    assert_eq!((&report["runs"], &report["seed"]), (&json!(2000), &json!(5)));
    let corpus = desk.files("ascii");
    assert!(
        !corpus.is_empty() && corpus.values().all(|it| it.len() <= 3 && it.is_ascii()),
        "{corpus:?}"
    );
    desk.expect(0, "rm -r fuzz/artifacts");

    assert_has(&desk.expect(0, "macroonz cover run -- -help=1").out, "-max_total_time=N");
    let answers = [
        ("-- -help=0 -runs=some", "a whole number"),
        ("-- -merge=1", "cover minimize"),
        ("-- -novel=1", "has no equivalent"),
        ("-- -runs=many", "a whole number"),
        ("--target-dir x", "CARGO_TARGET_DIR"),
        ("-s leak", "detect_leaks=1"),
    ];
    for (flags, answer) in answers {
        assert_has(&desk.expect(2, &format!("macroonz cover run bytes {flags}")).err, answer);
    }
}

fn all_targets_have_one_account(desk: &Package) {
    let run =
        |code, flags: &str| desk.fuzz(code, &format!("--all {PATIENT} --seed 1 --out out {flags}"));
    let of = |report: &Value, key: &str| -> Vec<Value> {
        report["targets"].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
    };
    let report = run(2, "--runs 20k");
    assert_eq!(of(&report, "conclusion"), ["unchecked", "findings", "findings"]);
    assert_has(report["targets"][0]["error"].as_str().unwrap(), "cannot find function `missing`");
    assert_eq!(report["account"]["searched"], 40_000);
    assert_eq!(desk.json("out/latest.json"), report);
    let [fresh, stored] = [report.clone(), serde_json::from_str(SUITE_SAMPLE).unwrap()]
        .map(|report| Layout::default().shape(&report));
    assert_eq!(stored.difference(&fresh).next(), None);

    let [met, unmet] = &report["expected_panics"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert!(met["hits"].as_u64().unwrap() > 1 && unmet["hits"] == 0, "{met} {unmet}");
    let findings = report["targets"][1]["report"]["findings"].as_array().unwrap();
    let mut titles: Vec<_> = findings.iter().map(|it| it["title"].as_str().unwrap()).collect();
    titles.sort_unstable();
    assert_eq!(titles, ["abort", "panic at lib/src/lib.rs:16:23: <b>behind it</b>"]);

    let page = desk.read("out/index.html");
    assert_has(&page, "&lt;b&gt;behind it&lt;/b&gt;");
    assert_has(&page, "<code>lib::add</code>");
    let ranking = page.split_once("Branches never taken</h2>").unwrap().1;
    let ranked: Vec<_> = ranking.split("<h3>").skip(1).collect();
    assert_has(ranked[0], "8 lines</span> <code>lib/src/lib.rs:4<");
    assert_has(ranked[1], "7 lines</span> <code>lib/src/lib.rs:6<");
    assert_has(ranked[1], "Leads to <code>lib::far</code>, <code>lib::further</code>.");

    let shard = run(1, "--shard 1/3 --seconds 1s --stop-at-first");
    assert_eq!(of(&shard, "name"), ["bytes"]);
    assert_has(&shard["account"]["omissions"].to_string(), "broken, typed");

    let replayed = desk.expect(1, "cp fuzz/artifacts/typed/* . && macroonz cover replay crash-*");
    assert_has(&replayed.out, "attempt to add with overflow");
    desk.write("pair", [200, 7]);
    assert_eq!(desk.expect(0, "macroonz cover fmt typed pair").out, "(\n    200,\n    7,\n)\n");

    desk.write(
        "fuzz/fuzz_targets/broken.rs",
        target("|data| { lib::add((data.len() as u8, 0)); }"),
    );
    let shared = run(1, "--cpu-seconds 1 --no-audit");
    assert!(of(&shared, "report").iter().all(|it| it["runs"].as_u64().unwrap() > 0), "{shared}");
}

fn only_an_expected_panic_is_excused(desk: &Package) {
    let rows = [
        ("!", 0, "expected in: "),
        ("?", 0, "expected in: "),
        ("?p", 1, "behind it"),
        ("?a", 1, "in: abort"),
    ];
    for (input, code, said) in rows {
        desk.write("in", input);
        assert_has(&desk.expect(code, &format!("macroonz cover run bytes in {PATIENT}")).out, said);
    }
    desk.write("known/bang", "!");
    desk.write("known/plain", "x");
    let flags = "bytes known --artifacts none --runs 0";
    let said = desk.expect(0, &format!("macroonz cover run {flags} {PATIENT}")).out;
    assert_has(&said, "(fuzz/expected-panics.toml:2): seen once at lib/src/lib.rs:3:23");
    assert_has(&said, "\"long since mended\" (fuzz/expected-panics.toml:5): never matched");

    desk.write("wide.toml", "version = 1\n[[panic]]\nmessage = ' '\n");
    let refused = desk.expect(2, "macroonz cover run --all --expected-panics wide.toml");
    assert_has(&refused.err, "`wide.toml`: line 3: the message \" \" would match almost any panic");
}

fn nothing_that_is_given_is_dropped(desk: &Package) {
    let refused = desk.expect(2, "macroonz cover run bytes in --dict missing");
    assert_has(&refused.err, "so --dict would be ignored");

    desk.expect(0, "mkdir -p all/broken all/bytes all/typed && cp known/plain all/bytes");
    let saved = ["fuzz/artifacts/renamed/crash-1", "fuzz/artifacts/typed.spare/crash-1"];
    for file in ["all/loose", "all/typed.spare/x"].iter().chain(&saved) {
        desk.write(file, "x");
    }
    let typed = desk.read("fuzz/fuzz_targets/typed.rs");
    desk.write("fuzz/fuzz_targets/typed.rs", format!("{typed}mod shared; {NAMESAKE}"));
    for (file, text) in [
        ("shared/mod.rs", "include!(\"../part.rs\");"),
        ("part.rs", ""),
        ("shared/lost.rs", ""),
        ("notes.rs", "// fuzz_target!"),
        ("lost.rs", &typed),
    ] {
        desk.write(&format!("fuzz/fuzz_targets/{file}"), text);
    }
    let notes = desk.expect(0, "macroonz cover list").err;
    assert!(notes.lines().count() == 2 && notes.contains("lost.rs is not listed"), "{notes}");
    let manifest = desk.read("fuzz/Cargo.toml");
    desk.write("fuzz/Cargo.toml", format!("{manifest}\n[[test]]\nname = 't'\npath = '../t.rs'"));
    desk.write("fuzz/old/Cargo.toml", &manifest);
    for file in ["t.rs", "fuzz/examples/e.rs", "fuzz/src/s.rs", "fuzz/corpus/input.rs"] {
        desk.write(file, &typed);
    }
    let notes = desk.expect(0, "macroonz cover list").err;
    for file in ["/t.rs", "/e.rs", "/s.rs", "old/Cargo.toml"] {
        assert_has(&notes, &format!("{file} is not listed"));
    }
    assert_eq!(notes.lines().count(), 6, "{notes}");
    desk.write("fuzz/Cargo.toml", manifest);
    desk.expect(0, "rm -r t.rs fuzz/examples fuzz/src/s.rs fuzz/corpus/input.rs fuzz/old");
    desk.expect(0, "mkdir aside && mv fuzz/artifacts/bytes fuzz/artifacts/typed aside");
    let report =
        desk.fuzz(2, &format!("--all --shard 1/3 {PATIENT} --runs 0 --corpus all --out out"));
    assert_eq!(report["targets"][0]["conclusion"], "clean");
    let reasons = report["reasons"].as_array().unwrap().iter();
    let named: Vec<_> = reasons.filter_map(|it| it.as_str()?.split(':').next()).collect();
    assert_eq!(
        named,
        [
            "all/loose",
            "fuzz/artifacts/renamed, fuzz/artifacts/typed.spare",
            "fuzz/fuzz_targets/lost.rs"
        ]
    );
    assert_has(&report["account"]["omissions"].to_string(), "fuzz/fuzz_targets/notes.rs");
    assert_has(&report["account"]["omissions"].to_string(), "all/typed.spare");
    desk.write("fuzz/fuzz_targets/typed.rs", typed);
    desk.expect(0, "cd fuzz/fuzz_targets && rm -r shared part.rs notes.rs lost.rs");
    desk.expect(
        0,
        "mv aside/* fuzz/artifacts && rm -r fuzz/artifacts/renamed fuzz/artifacts/*.spare",
    );

    desk.expect(2, "macroonz cover run --all --dict missing --json target/run.json --out out");
    assert!(!desk.path("target/run.json").exists() && desk.files("out").is_empty());

    let own = desk.path("fuzz/target/macroonz/cover/bytes/latest.json");
    let all = desk.path("fuzz/target/macroonz/cover-all/latest.json");
    let (report, manifest) = (report.to_string(), desk.read("fuzz/Cargo.toml"));
    let rows = [
        ("bytes --dict missing", &own),
        ("bytes -- -novel=1 -runs=1", &own),
        ("bytes --features missing", &own),
        ("--all --dev", &own),
        ("--all --expected-panics wide.toml", &all),
        ("--bin missing", &desk.path("target/macroonz/cover/missing/latest.json")),
    ];
    let broken = [("bytes", &own), ("--all", &all)];
    for (text, rows) in [("[", &broken[..]), (&manifest, &rows)] {
        desk.write("fuzz/Cargo.toml", text);
        for (flags, stale) in rows {
            desk.write(stale.to_str().unwrap(), &report);
            desk.expect(2, &format!("macroonz cover run {flags}"));
            assert!(!stale.exists(), "{flags}");
        }
    }

    let copy = "mkdir bytes && cp fuzz/artifacts/typed/* bytes && macroonz cover replay bytes/*";
    assert_has(&desk.expect(2, copy).err, "the files belong to bytes and typed");
    let guessed =
        desk.expect(0, &format!("rm -r bytes && macroonz cover replay all/bytes/plain {PATIENT}"));
    assert_has(&guessed.err, "the target is `bytes`");

    let refused = desk.expect(2, &format!("macroonz cover cmin typed all {PATIENT}"));
    assert_has(&refused.err, "holds `all/bytes`, the folder of a target");
}

fn an_expected_panic_hides_no_other(desk: &Package) {
    desk.write("known.toml", "version = 1\n[[panic]]\nmessage = 'value: \"Known'\n");
    let cover = |code, habit: &str, command: &str| {
        let flags = format!("--expected-panics known.toml {PATIENT}");
        desk.expect(code, &format!("HABIT={habit} macroonz cover {command} {flags}")).out
    };
    let search = |habit: &str, name: &str| {
        let folders = format!("{name}-corpus --artifacts {name}");
        let said = cover(1, habit, &format!("run broken {folders} --seed 1 --runs 5k --no-audit"));
        // What was saved and reduced is still the panic that is not expected.
        assert_has(&cover(1, habit, &format!("replay broken {name}")), "Other");
        said
    };
    desk.write("fuzz/fuzz_targets/broken.rs", target(TWO_ERRORS));
    search("plain", "sampled");
    search("later", "followed");
    for habit in ["exit", "_exit", "thread", "unrelated"] {
        assert_has(&cover(1, habit, "replay broken in"), "exited with code 101");
    }
    let short = "--seed 1 --runs 200 --no-audit --allow-one-path --artifacts none";
    let batch = format!("run broken batch --success-code 0 {short}");
    assert_has(&cover(1, "batch", &batch), "Other");
    desk.expect(0, "rm -r none");
    assert_has(&cover(1, "abort", &format!("run broken batch --stop-at-first {short}")), "abort");
    desk.expect(0, "rm -r none");
    cover(0, "resumed", "replay broken in");
    let quits = format!("HABIT=quits macroonz cover run broken batch {short} --stop-at-first");
    let quits =
        format!("{quits} --expected-panics known.toml {PATIENT}; [ $? != 0 ] && rm -r none");
    assert_has(&desk.expect(0, &quits).out, "scout");
    let full = cover(2, "full", &format!("run broken full {short}"));
    assert_has(&full, "a scout failed again after a panic, at ");
    cover(0, "again", &format!("run broken again {short}"));
    assert_has(&cover(1, "quit", "replay broken in"), "called exit, and did not return");

    // With a hook in the source, scouts start in the copy that aborts.
    let hooked = TWO_ERRORS.replace("// HOOK", SILENT_HOOK);
    let init = r#"init: assert_ne!(std::env::var("HABIT").unwrap(), "unready")"#;
    desk.write("fuzz/fuzz_targets/broken.rs", target(&format!("{init}, {hooked}")));
    let unshown = desk.expect(2, "HABIT=unready macroonz cover fmt broken in");
    assert_has(&unshown.err, "could not show the input: it exited with code 101");
    assert_has(&cover(1, "hushed", "replay broken in"), "Other");
    assert_has(&search("plain", "avoided"), "inputs like those of an expected panic");
    // The other copy takes its turn too, and an abort there is no panic.
    let aborts = "run broken batch --seed 1 --runs 5k --no-audit --allow-one-path --artifacts none";
    let aborts = format!("HABIT=abort macroonz cover {aborts} --expected-panics known.toml");
    desk.expect(0, &format!("{aborts} {PATIENT}; [ $? != 0 ] && rm -rf none"));
    assert_has(&cover(0, "silent", "replay broken in"), "expected panics, and the code after them");
}

fn a_corpus_shrinks_and_loses_nothing(desk: &Package) {
    ["x", "xx", "xxx"].iter().for_each(|input| desk.write(&format!("many/{input}"), input));
    desk.write("many/fails", "?p");
    desk.expect(1, &format!("macroonz cover cmin bytes many {PATIENT}"));
    assert_eq!(desk.files("many").len(), 4);
    desk.expect(0, &format!("rm many/fails && macroonz cover cmin bytes many {PATIENT}"));
    assert_eq!(desk.files("many").into_keys().collect::<Vec<_>>(), ["x"]);
    assert_eq!(desk.files("many.spare").into_keys().collect::<Vec<_>>(), ["xx", "xxx"]);
    desk.write("many/xx", "yy");
    desk.expect(0, &format!("macroonz cover cmin bytes many {PATIENT}"));
    assert_eq!((desk.files("many.spare").len(), desk.read("many.spare/xx")), (3, "xx".into()));

    let said = desk.expect(0, &format!("macroonz cover coverage bytes many {PATIENT}")).out;
    let show = said.lines().find_map(|line| line.strip_prefix("profile: ")).unwrap();
    assert_has(&desk.expect(0, show).out, "1|pub fn parse");
    let written: Vec<_> = desk.files("fuzz/coverage/bytes").into_keys().collect();
    assert_eq!(written, ["coverage.profdata", "index.html", "lcov.info"]);
}

fn no_second_run_takes_a_failure_back(desk: &Package) {
    desk.expect(0, "macroonz cover add fickle");
    desk.write("fuzz/fuzz_targets/fickle.rs", target(FICKLE));
    for (file, input) in [
        ("each/fickle/go", "go"),
        ("each/fickle/other", "other"),
        ("each/stray", "!"),
        ("heavy/go", "go"),
        ("heavy/grow", "grow"),
        ("saved/crash-1", "go"),
        ("saved/crash-2", "longer"),
    ] {
        desk.write(file, input);
    }
    let all = "run --all --shard 2/4 --corpus each --runs 0 --no-audit";
    let rows = [
        ("127", "replay fickle each/fickle/go", 1, "exited with code 127"),
        ("echo-3 echo", "replay fickle each/fickle/go", 1, "exited with code 3"),
        ("3 expected expected", "minimize fickle each/fickle --out few", 1, "since they fail"),
        ("3 expected expected", "report fickle each/fickle", 1, "since they fail"),
        ("expected expected", "minimize fickle each/fickle --out fewer", 0, "expected panics"),
        ("expected expected", "report fickle each/fickle", 0, "expected panics"),
        ("pass 3", all, 2, "1 of the kept inputs failed"),
        ("pass", all, 2, "each/stray: only the folder of each target"),
        ("remove", "run fickle --artifacts saved --runs 0", 0, "not checked: saved/crash-2: "),
        ("3", "run fickle heavy --runs 0 --memory-mib 64", 1, "exited with code 3"),
    ];
    for (plan, command, code, said) in rows {
        desk.write("plan", plan);
        assert_has(&desk.expect(code, &format!("macroonz cover {command} {PATIENT}")).out, said);
    }
    desk.write("plan", "sleep expected expected");
    let slept = desk.fuzz(0, "fickle each/fickle --runs 0 --timeout-ms 500");
    assert_eq!(slept["warnings"][0]["title"], "a fresh process timed out");

    let refused = desk.expect(2, "macroonz cover run fickle each/stray --corpus each");
    assert_has(&refused.err, "so --corpus would be ignored");
}

fn a_finding_becomes_a_test_that_fails_until_its_fix(desk: &Package) {
    let main =
        "fn main() { lib::parse(std::io::read_to_string(std::io::stdin()).unwrap().as_bytes()); }";
    desk.write("src/bin/reader.rs", main);
    desk.write("text", format!("?p\"); }} \\\n\u{202e}{}", " ".repeat(200)));
    desk.write("fuzz/artifacts/reader/text", desk.read("text"));
    desk.write("pair", [200, 200]);
    let rows = [
        ("bytes text", "of_bytes"),
        ("typed pair", "of_pair"),
        ("fuzz/artifacts/reader/text", "of_bin"),
    ];
    for (subject, name) in rows {
        let said =
            desk.expect(0, &format!("macroonz cover test {subject} --name {name} {PATIENT}")).out;
        assert_has(&said, &format!("run it: cargo test --test {name}\n"));
    }
    desk.expect(0, "mkdir fetched && cp fuzz/artifacts/reader/text fetched");
    let copy = desk.expect(1, &format!("macroonz cover replay fetched/text {PATIENT}"));
    assert_has(&copy.err, "the target is `reader`");
    // Its test would fail by the expected panic, and so still after the abort is gone.
    desk.write("aborts", "?a");
    let unlike = desk.expect(2, &format!("macroonz cover test --bin reader aborts {PATIENT}"));
    assert_has(&unlike.err, "no test was kept: it fails in another way than the input");
    assert_eq!(desk.files("tests").len(), 3);
    desk.write("short", "");
    assert_has(&desk.expect(2, "macroonz cover test typed short").err, "the target rejects it");
    let refused = desk.expect(2, "macroonz cover test typed pair --name of_pair");
    assert_has(&refused.err, "`tests/of_pair.rs` exists");

    let tests = "cargo test --quiet --no-fail-fast --test 'of_*'";
    assert_eq!(desk.expect(101, tests).out.matches("0 passed; 1 failed").count(), 3);
    let fixed =
        LIBRARY.replace("recover(rest),", "rest.len(),").replace("pair.0 + pair.1", "pair.1");
    desk.write("src/lib.rs", fixed);
    assert_eq!(desk.expect(0, tests).out.matches("1 passed; 0 failed").count(), 3);

    // A test that is written after the fix must have what it takes to fail again.
    desk.expect(0, &format!("macroonz cover test --bin reader text --name late {PATIENT}"));
    assert_has(&desk.expect(0, "cat tests/late.rs").out, "ulimit -d");
}
