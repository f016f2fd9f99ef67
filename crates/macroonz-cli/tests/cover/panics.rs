//! Panics and reports of sanitizers that the exit code does not show.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::package::{PATIENT, Package, assert_has};

const ECHO: &str = "thread 'main' panicked at src/lib.rs:1:2:\nboom\n\
                    aborting due to panic at src/lib.rs:1:2:\nboom\n\
                    ==1==ERROR: AddressSanitizer: SEGV on unknown address\n";

const OUT_OF_BOUNDS: &str = r#"use std::hint::black_box;
fn main() {
    let bytes = black_box(vec![0_u8; 8]);
    match std::io::read_to_string(std::io::stdin()).unwrap_or_default().as_str() {
        "after" => _ = black_box(unsafe { *bytes.as_ptr().wrapping_add(8) }),
        "before" => _ = black_box(unsafe { *bytes.as_ptr().wrapping_sub(1) }),
        "words" => eprintln!("thread 'main' panicked at src/main.rs:1:2:\nonly words"),
        "joined" => _ = black_box(unsafe { (dup2(1, 2), *bytes.as_ptr().wrapping_add(8)) }),
        "closed" => _ = black_box(unsafe { (close(2), *bytes.as_ptr().wrapping_add(8)) }),
        "scope" => {
            let dead = { let local = [black_box(1_u8); 8]; black_box(local.as_ptr()) };
            black_box(unsafe { *dead });
        }
        "reuse" => {
            let freed = black_box(black_box(vec![1_u8; 20 << 20]).as_ptr());
            let _next = black_box(vec![2_u8; 20 << 20]);
            black_box(unsafe { *freed.wrapping_add(5000) });
        }
        "return" => _ = black_box(unsafe { *returned() }),
        "huge" => _ = black_box(black_box(&mut Vec::<u8>::new()).try_reserve(black_box(1 << 42))),
        "fork" => _ = unsafe { fork() },
        _ => {}
    }
}
#[inline(never)]
fn returned() -> *const u8 {
    static KEPT: std::sync::atomic::AtomicPtr<u8> = std::sync::atomic::AtomicPtr::new(0 as _);
    let mut local = [1_u8; 8];
    KEPT.store(local.as_mut_ptr(), std::sync::atomic::Ordering::SeqCst);
    KEPT.load(std::sync::atomic::Ordering::SeqCst)
}
unsafe extern "C" {
    fn dup2(from: i32, to: i32) -> i32;
    fn close(descriptor: i32) -> i32;
    fn fork() -> i32;
}
#[global_allocator]
static OWN: std::alloc::System = std::alloc::System;
"#;

/// Each input meets the same panic. Only with some is that what ends the program.
const ENDINGS: &str = r#"use std::{panic, process, thread};
fn main() -> process::ExitCode {
    let known = || panic!("a known fault");
    let input = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
    // Only the last of so many processes fails.
    if let Ok(count) = std::env::var("COUNT") {
        let left = std::fs::read(&count).unwrap();
        std::fs::write(count, left.get(1..).unwrap_or_default()).unwrap();
        if left == b"a" { process::abort() }
        if left == b"e" { process::exit(3) }
        if left == b"p" { panic!("by chance") }
    }
    let caught = panic::catch_unwind(known).unwrap_err();
    match input.as_str() {
        "uncaught" => known(),
        "joined" => thread::spawn(known).join().unwrap(),
        "resumed" => panic::resume_unwind(caught),
        "exit" => process::exit(101),
        "_exit" => unsafe { _exit(101) },
        "thread" => drop(thread::spawn(|| process::exit(101)).join()),
        "flood" => for at in 0..60 {
            _ = panic::catch_unwind(|| if at == 15 { panic!("another") } else { known() });
            eprintln!("{}", "x".repeat(200_000));
        },
        "silent" | "worded" | "hushed" | "known" => {
            let says = input == "worded";
            panic::set_hook(Box::new(move |it| if says { eprintln!("At: {:?}", it.location()) }));
            if input == "known" { known() }
            let new = panic::catch_unwind(|| panic!("a new fault")).unwrap_err();
            if input != "hushed" { panic::resume_unwind(new) }
        }
        "any" => Err::<(), Box<dyn std::any::Any>>(Box::new(1)).unwrap(),
        "abort" => process::abort(),
        "greedy" => {
            let mut bytes = Vec::new();
            if bytes.try_reserve(400 << 20).is_ok() { bytes.resize(400 << 20, 1_u8) }
            std::hint::black_box(bytes);
        }
        text if text.starts_with("src") => _ = panic::catch_unwind(|| panic!("quoted")),
        "returned" => return 101.into(),
        _ => {}
    }
    0.into()
}
unsafe extern "C" {
    fn _exit(code: i32);
}
"#;

/// AddressSanitizer on a stable toolchain.
const ASAN: &str = r#"runtime=$(echo "$(rustc --print target-libdir)"/librustc-*_rt.asan.a)
export RUSTFLAGS="-g -Ccodegen-units=1 -Cpasses=forceattrs -Cpasses=asan \
-Cllvm-args=-force-attribute=sanitize_address -Clink-arg=-Wl,--whole-archive -Clink-arg=$runtime \
-Clink-arg=-Wl,--no-whole-archive -Clink-arg=-lm -Clink-arg=-lc -Clink-arg=-lgcc_s \
-Clink-arg=-lresolv -Clink-arg=-Wl,--export-dynamic"
export ASAN_OPTIONS=exitcode=0:log_path=elsewhere:detect_leaks=0"#;

fn by_input(report: &Value) -> BTreeMap<&str, &Value> {
    let all = report["findings"].as_array().unwrap();
    all.iter().map(|found| (found["input"].as_str().unwrap(), found)).collect()
}

#[test]
fn each_panic_is_a_finding_of_its_own_and_an_echo_is_none() {
    let package = Package::copy("panics");
    let rows = [
        ("child", "child"),
        ("exits", "exits"),
        ("joined", "moved"),
        ("log", "log"),
        ("long", "long _"),
        ("payload", "Box<dyn Any>"),
        ("resumed", "resumed"),
        ("silent", "silent"),
        ("worded", "worded"),
    ];
    for input in rows.iter().map(|row| row.0).chain(["closed", "unwinds"]) {
        package.write(&format!("fuzz/corpus/panics/{input}"), input);
    }
    package.write("fuzz/corpus/panics/echo", ECHO);
    let flags = format!("--bin panics {PATIENT} --success-code 3");
    let ran = package.expect(1, &format!("macroonz cover run {flags} --runs 0 --json run.json"));
    assert!(!ran.out.contains("say so with"), "{}", ran.out);

    let report = package.json("run.json");
    let found = by_input(&report);
    assert_eq!((found.len(), &report["kept"]), (rows.len() + 2, &json!(1)), "{found:#?}");
    for (input, message) in rows {
        assert_eq!(found[input]["fingerprint"]["detail"], message);
        assert_has(found[input]["title"].as_str().unwrap(), "panic at src/lib.rs:");
        assert_has(found[input]["stderr"].as_str().unwrap(), "panicked at src/lib.rs:");
    }
    assert_eq!(found["closed"]["title"], "panic");
    assert_eq!(found["unwinds"]["title"], "exit code: exited with code 101");

    for input in ["chatter", "parent"] {
        package.write(input, input);
        let replayed = package.expect(1, &format!("macroonz cover replay {flags} {input}"));
        assert_has(&replayed.out, "panic at src/lib.rs:");
    }

    // A file that knows a failure only by its exit code still matches.
    let mut record = package.json(found["resumed"]["replay_file"].as_str().unwrap());
    record["fingerprint"] = found["unwinds"]["fingerprint"].clone();
    package.write("coarse.replay.json", record.to_string());
    let replay = format!("macroonz cover replay {flags} coarse.replay.json");
    assert_has(&package.expect(1, &replay).out, "reproduced");
}

#[test]
fn an_expected_panic_excuses_only_the_end_that_it_causes() {
    let package = Package::empty();
    let manifest = "[package]\nname = 'p'\nedition = '2024'\n[workspace]";
    package.write("Cargo.toml", format!("{manifest}\n[profile.release]\nlto = true"));
    package.write("src/main.rs", ENDINGS);
    package.write("fuzz/expected-panics.toml", "version = 1\n[[panic]]\nmessage = 'known fault'");
    let (exits, new) = ("exited with code 101", "a new fault");
    let failing = BTreeMap::from([
        ("_exit", exits),
        ("any", "on an `Err` value"),
        ("exit", exits),
        ("hushed", new),
        ("returned", exits),
        ("silent", new),
        ("thread", exits),
        ("worded", new),
    ]);
    for input in ["uncaught", "joined", "resumed", "known", "survived"].iter().chain(failing.keys())
    {
        package.write(&format!("in/{input}"), input);
    }
    let said = package.expect(1, &format!("macroonz cover replay --bin p {PATIENT} in")).out;
    let failed = said.lines().filter_map(|line| line.strip_prefix("fails in/")?.split_once(':'));
    let failed = BTreeMap::from_iter(failed);
    assert!(failed.keys().eq(failing.keys()), "{said}");
    failed.iter().for_each(|(input, how)| assert_has(how, failing[input]));

    // The probe and its ordinary run take four processes, and the input twice three.
    let replay = format!("COUNT=$PWD/count macroonz cover replay --bin p {PATIENT} in/survived");
    for (how, failure) in [('a', ": abort"), ('e', "exited with code 3"), ('p', "by chance")] {
        for before in [0, 4, 5, 6, 9, 10] {
            package.write("count", format!("{}{how}", ".".repeat(before)));
            let said = package.expect(i32::from((4..10).contains(&before)), &replay).out;
            match before {
                0 => assert_has(&said, r#"not checked: the input "\n""#),
                10 => assert_eq!(package.expect(0, "cat count").out, how.to_string()),
                _ => assert_has(&said, failure),
            }
        }
    }

    package.write("greedy", "greedy");
    let greedy = format!("macroonz cover replay --bin p {PATIENT} --memory-mib 50 greedy");
    assert_has(&package.expect(1, &greedy).out, "memory");

    let (line, text) = ENDINGS.lines().enumerate().find(|(_, it)| it.contains("quoted")).unwrap();
    let place = format!("src/main.rs:{}:{}", line + 1, text.find("panic!").unwrap() + 1);
    package.write("place", place);
    package.expect(1, &format!("macroonz cover replay --bin p {PATIENT} place"));

    package.write("flood", "flood");
    package.expect(1, &format!("macroonz cover replay --bin p {PATIENT} flood"));

    package.write("abort", "abort");
    let replay = format!("macroonz cover replay --bin p {PATIENT} abort");
    assert_has(&package.expect(1, &format!("RUSTFLAGS=-Clink-arg=-s {replay}")).out, ": abort");
}

#[test]
fn no_exit_code_hides_a_sanitizer_and_words_alone_are_no_panic() {
    let package = Package::empty();
    package.write("Cargo.toml", "[package]\nname = 'p'\nedition = '2024'\n[workspace]");
    package.write("src/main.rs", OUT_OF_BOUNDS);
    package.write("words", "words");
    let replay = format!("macroonz cover replay --bin p {PATIENT} words");
    assert_has(&package.expect(0, &replay).out, "failures of the processes that it starts");
    package.write("src/main.rs", format!("{OUT_OF_BOUNDS}//{}", " ".repeat(3 << 20)));
    assert_has(&package.expect(0, &replay).out, "a file that cannot be read may have some");
    package.write("src/main.rs", OUT_OF_BOUNDS);

    for input in ["after", "before"] {
        package.write(&format!("fuzz/corpus/p/{input}"), input);
    }
    let run = format!("macroonz cover run --bin p {PATIENT} --runs 0 --json run.json");
    let ran = package.expect(1, &format!("{ASAN}\n{run}"));
    assert!(!ran.out.contains("--success-code"), "{}", ran.out);

    let report = package.json("run.json");
    let found = by_input(&report);
    assert_eq!(found.keys().copied().collect::<Vec<_>>(), ["after", "before"]);
    for found in found.values() {
        assert_eq!(found["fingerprint"]["kind"], "sanitizer");
        assert_eq!(found["fingerprint"]["detail"], "AddressSanitizer: heap-buffer-overflow");
    }
}

#[test]
fn no_profile_stream_or_success_code_blinds_the_sanitizer_and_an_allocator_is_named() {
    let package = Package::empty();
    let manifest = "[package]\nname = 'p'\nedition = '2024'\n[workspace]";
    package.write("Cargo.toml", format!("{manifest}\n[profile.release]\nopt-level = 0"));
    package.write("src/main.rs", OUT_OF_BOUNDS);
    let rows = [
        ("after", "heap-buffer-overflow"),
        ("joined", "heap-buffer-overflow"),
        ("closed", "abort"),
        ("scope", "stack-use-after-scope"),
        ("return", "stack-use-after-return"),
        ("huge", "memory"),
        ("reuse", "heap-use-after-free"),
    ];
    rows.iter().for_each(|(input, _)| package.write(&format!("in/{input}"), input));
    let flags = format!("--bin p {PATIENT} --sanitizer address --success-code 1");
    let said = package.expect(1, &format!("macroonz cover replay {flags} in")).out;
    for (input, failure) in rows {
        let line = said.lines().find(|line| line.starts_with(&format!("fails in/{input}:")));
        assert_has(line.expect(&said), failure);
    }
    assert_has(&said, "the program has a #[global_allocator]");
    package.write("fine", "fine");
    let tight = format!("macroonz cover replay {flags} --memory-mib 512 fine");
    assert_has(&package.expect(0, &tight).out, "not checked: uses after free, once 16 MiB");
    assert_has(&said, "failures of the processes that it starts");
}
