//! Bad tools, bad input, and a user who stops the program.

use std::path::Path;

use crate::support::{Desk, MACROONZ, samples};

#[test]
fn each_cause_of_not_checking_is_named() {
    let desk = Desk::new();
    desk.script("old zig", "echo 0.15.1");
    desk.wrap_t27c("rubbish", "echo 'not zig at all'; exit");
    desk.wrap_t27c("spins", "while :; do :; done");
    desk.sh("mkdir bad; echo 'module M;' > bad/x.t27; echo 'format = 9\nlanes = []' > later.toml");
    for (flags, cause) in [
        ("--t27c ./absent", "absent` as t27c"),
        ("--zig './old zig'", "0.15.1"),
        ("--t27c ./rubbish", "`reference` does not work, even on a trivial module"),
        ("--t27c ./spins --timeout-ms 100", "`reference` does not work, even on a trivial module"),
        ("--t27b ./absent", "absent"),
        ("--engine t27b", "needs `--t27b PATH`"),
        ("--engine gcc", "no engine is called `gcc`"),
        ("--fixtures absent", "cannot read the fixtures in `absent`"),
        ("--fixtures bad", "x.t27`: line 1: not a fixture"),
        ("--profile later.toml", "this profile has format 9"),
        ("--out later.toml", "cannot write to `later.toml`"),
        ("--json bad", "cannot write `bad`: is a directory"),
        ("--fixtures later.toml --accept", "cannot write to `later.toml`"),
        ("--seed 1 --shard 2/2", "a shard is `I/N`"),
        ("--first 18446744073709551615", "case numbers end at"),
    ] {
        let ran = desk.sh(&format!("macroonz t27 fuzz {flags}"));
        assert!(ran.code == 2 && ran.err.contains(cause), "{flags}: {ran:?}");
    }
    for command in ["t27 fuzz", "tools"] {
        let ran = desk.sh(&format!("MACROONZ_TOOLS=empty PATH=empty '{MACROONZ}' {command} 2>&1"));
        assert!(ran.code == 2 && ran.out.contains("run `macroonz tools install t27c`"), "{ran:?}");
    }
    desk.assert_no_scratch();
}

#[test]
fn a_signal_leaves_a_partial_report_and_no_process_or_scratch_folder() {
    // The first t27c to meet a generated case sends the signal, in the middle of a batch.
    let stop = |signal| {
        format!(
            r#"if [ "$(wc -l < "$2")" -gt 50 ]; then
                   echo $$ >> "$DESK/children"; kill -{signal} "$(cat "$DESK/pid")"; exec sleep 600
               fi"#
        )
    };
    for signal in ["INT", "TERM"] {
        let desk = Desk::new();
        desk.wrap_t27c("t27c", &stop(signal));
        let ran = desk.sh("export DESK=$PWD; echo $$ > pid
             exec macroonz t27 fuzz --t27c ./t27c --no-fixtures --cases 100000");
        assert!(ran.code == 2 && ran.out.contains("the run was cut short"), "{ran:?}");
        let report = desk.report("t27-fuzz");
        assert_eq!(
            (&report["partial"], &report["conclusion"]),
            (&true.into(), &"unchecked".into())
        );
        for child in desk.read("children").lines() {
            assert!(!Path::new("/proc").join(child).exists());
        }
        desk.assert_no_scratch();
    }
}

#[test]
fn a_second_run_in_one_folder_is_refused() {
    let desk = Desk::new();
    let second = format!(r#"'{MACROONZ}' t27 fuzz --out "$DESK/out" 2> "$DESK/second"; exit 1"#);
    desk.wrap_t27c("t27c", &second);
    desk.sh("DESK=$PWD macroonz t27 fuzz --t27c ./t27c --out out");
    assert!(desk.read("second").contains("another run is using"));
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_disk_is_one() {
    let desk = Desk::new();
    let generate = "macroonz t27 gen --seed 1 --case 1";
    // The pipe has no reader left by the time that the program starts.
    let closed = desk.sh(&format!("mkfifo pipe; exec 3<> pipe 4> pipe 3<&-; {generate} >&4"));
    assert_eq!((closed.code, closed.err.as_str()), (0, ""));
    let full = desk.sh(&format!("{generate} > /dev/full"));
    assert!(full.code == 2 && full.err.contains("cannot write to standard output"), "{full:?}");
}

#[test]
fn a_run_that_never_began_says_so_and_repeats_what_was_asked() {
    let desk = Desk::new();
    assert_eq!(desk.sh("macroonz t27 fuzz --t27c ./absent").code, 2);
    let report = desk.report("t27-fuzz");
    assert_eq!(report["conclusion"], "unchecked");
    assert!(report["failure"].as_str().unwrap().contains("absent"), "{report}");

    desk.wrap_t27c("t27c", r#"kill -TERM "$(cat "$DESK/pid")"; exec sleep 600"#);
    let ran = desk.sh("export DESK=$PWD; echo $$ > pid
         exec macroonz t27 fuzz --t27c ./t27c --seed 5 --cases 70 --seconds 900");
    let repeat = "--t27c ./t27c --seconds 900 --seed 5 --cases 70\n";
    assert!(ran.code == 2 && ran.out.contains(repeat), "{ran:?}");
}

#[test]
fn t27b_is_asked_to_check_itself_on_request() {
    let desk = Desk::new();
    desk.script("t27b", r#"[ "$1" = test ] && echo "$3" > "$DESK/flag"; exit 64"#);
    assert_eq!(desk.sh("DESK=$PWD macroonz t27 fuzz --t27b ./t27b --t27b-check").code, 2);
    assert_eq!(desk.read("flag"), "--check\n");
    assert!(desk.report("t27-fuzz")["repeat"].as_str().unwrap().contains(" --t27b-check "));
}

#[test]
fn the_printed_command_works_whatever_the_names_hold() {
    let desk = Desk::new();
    desk.wrap_t27c("t27c", "true");
    let ran = desk.sh(r#"name=$(printf -- '-it'\''s\n::error::\033[2J\377 ##[x] $(touch no)')
         mv -- t27c "$name.sh"
         macroonz t27 fuzz --cases 0 --no-reduce --t27c "./$name.sh" --out="$name" > first
         sed -n 's/^repeat: //p' first > repeat
         bash repeat && cat first"#);
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(!ran.out.contains("\n::") && !ran.out.contains('\u{1b}'), "{ran:?}");
    let tool = desk.report("t27-fuzz")["tools"][0]["path"].take();
    assert!(tool.as_str().unwrap().ends_with("\u{fffd} ##[x] $(touch no).sh"), "{tool}");
    assert!(!desk.path("no").exists());
}

#[test]
fn a_reduction_that_cannot_be_written_is_printed_or_not_begun() {
    let desk = Desk::new();
    let reduce = format!("macroonz t27 reduce --no-reduce {}/disagree/zig_neg_* -o", samples());
    let full = desk.sh(&format!("{reduce} /dev/full"));
    assert!(full.code == 2 && full.out.starts_with("// t27-fixture: 1\n"), "{full:?}");
    let folder = desk.sh(&format!("{reduce} ."));
    assert!(folder.code == 2 && folder.out.is_empty(), "{folder:?}");
}

#[test]
fn an_interrupted_reduction_prints_its_best_module() {
    let desk = Desk::new();
    // Only the first round of reducing offers a module with no statement.
    desk.wrap_t27c("t27c", r#"grep -q ' = \|(' "$2" || kill -INT "$(cat "$DESK/pid")""#);
    let ran = desk.sh(&format!(
        "export DESK=$PWD; echo $$ > pid
         exec macroonz t27 reduce --t27c ./t27c --out small.t27 {}/disagree/zig_neg_*",
        samples()
    ));
    assert!(ran.code == 2 && ran.out.contains("return -("), "{ran:?}");
    assert!(!desk.path("small.t27").exists());
}

#[test]
fn two_filings_of_one_folder_do_not_overlap() {
    let desk = Desk::new();
    let sample = format!("{}/../formats/t27-run/version-1", samples());
    let issues = format!("'{MACROONZ}' t27 issues night --repo owner/name --dry-run --gh");
    desk.script("idle", "echo []");
    desk.script("busy", &format!("{issues} ./idle 2> second; echo []"));
    let ran = desk.sh(&format!("cp -R {sample} night; {issues} ./busy"));
    assert!(ran.code == 0 && ran.out.starts_with("would open: "), "{ran:?}");
    assert!(desk.read("second").contains("another run is using `night`"));
}
