//! Starting a child, talking to it, and learning how it ended.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use supervisor::{Exit, Job, Scratch};

use crate::support::{PATIENCE, assert_all_end, assert_passes, rerun_as, role, sh, text};

#[test]
fn reports_the_exit_and_both_streams() {
    let finished = sh("echo out; echo err >&2; exit 3").run().unwrap();
    assert_eq!(finished.exit, Exit::Code(3));
    assert_eq!((text(&finished.stdout), text(&finished.stderr)), ("out\n", "err\n"));
}

#[test]
fn a_kill_by_someone_else_is_a_signal_and_not_a_limit() {
    let exit = sh("kill -KILL $$").memory_limit(1 << 30).cpu_limit(PATIENCE).run().unwrap().exit;
    assert_eq!(exit, Exit::Signal(9));
    assert_eq!(exit.to_string(), "was killed by SIGKILL");
}

#[test]
fn sets_the_environment_and_the_folder() {
    let scratch = Scratch::new().unwrap();
    fs::write(scratch.path().join("here"), "").unwrap();
    let job = sh(r#"echo "$A/${HOME-unset}" *"#).env("A", "a b").env_remove("HOME");
    let finished = job.current_dir(scratch.path()).run().unwrap();
    assert_eq!(text(&finished.stdout), "a b/unset here\n");
}

#[test]
fn the_shown_command_does_what_the_job_does() {
    let scratch = Scratch::new().unwrap();
    let dir = scratch.path().join("it's a $folder");
    fs::create_dir(&dir).unwrap();
    let job = sh(r#"pwd -P; printf '[%s]' "$A" "${HOME-unset}" "$@""#)
        .args(["sh", "", "a b", "$(echo no)", "`echo no`", "'\"\\", "*", "x\ny", "~", "#", "é"])
        .env("A", "1; echo no")
        .env_remove("HOME")
        .current_dir(dir);
    let shown = Job::new("bash").arg("-c").arg(job.to_string());
    let (direct, shown) = (job.run().unwrap(), shown.run().unwrap());
    assert!(text(&direct.stdout).contains("[1; echo no][unset][][a b]"));
    assert_eq!(text(&shown.stdout), text(&direct.stdout));
    assert!(!Job::new("a\u{1b}[2J\0").to_string().contains(char::is_control));
}

#[test]
fn a_spawn_error_names_the_program_and_the_cause() {
    let error = Job::new("/no/such/compiler").run().unwrap_err().to_string();
    assert!(error.starts_with("cannot start `/no/such/compiler`: No such file"), "{error}");
    let error = Job::new("true").current_dir("/no/such/folder").run().unwrap_err().to_string();
    assert!(error.contains("working folder `/no/such/folder` does not exist"), "{error}");
}

#[test]
fn passes_much_more_than_a_pipe_holds_in_both_directions() {
    let input: Vec<u8> = (0..5_000_000u32).map(|i| (i % 251) as u8).collect();
    let finished = sh("cat").stdin(input.clone()).run().unwrap();
    assert_eq!(finished.exit, Exit::Code(0));
    assert!(finished.stdout == input);
}

#[test]
fn input_that_is_absent_or_empty_ends_at_once() {
    assert_eq!(sh("cat").run().unwrap().exit, Exit::Code(0));
    assert_eq!(sh("cat").stdin("").run().unwrap().exit, Exit::Code(0));
}

#[test]
fn a_child_need_not_read_its_input() {
    for script in ["head -c 1000000 /dev/zero >&2", "exec <&-; head -c 1000000 /dev/zero >&2"] {
        let finished = sh(script).stdin(vec![0; 5_000_000]).run().unwrap();
        assert_eq!((finished.exit, finished.stderr.len()), (Exit::Code(0), 1_000_000));
    }
}

#[test]
fn a_leftover_that_holds_the_pipes_is_killed() {
    let finished = sh("sleep 600 & echo $!").run().unwrap();
    assert_eq!(finished.exit, Exit::Code(0));
    assert_all_end(text(&finished.stdout));
}

#[test]
fn a_descendant_that_leaves_the_group_does_not_hold_up_the_job() {
    let scratch = Scratch::new().unwrap();
    let script = "mkfifo left; setsid sh -c 'echo $$ > left; exec sleep 600' & cat left";
    let finished = sh(script).current_dir(scratch.path()).run().unwrap();
    let pid = text(&finished.stdout);
    assert_eq!(finished.exit, Exit::Code(0));
    assert!(sh(&format!("kill {pid}")).run().unwrap().exit.success(), "it had already ended");
}

#[test]
fn cpu_time_counts_descendants_and_not_sleep() {
    let before = supervisor::cpu_time().unwrap();
    // The kernel ends the inner shell after exactly one second of CPU time.
    let busy = sh("sh -c 'ulimit -t 1; while :; do :; done'; true").run().unwrap();
    assert!(busy.cpu_time > Duration::from_millis(800), "{busy:?}");
    assert!(supervisor::cpu_time().unwrap() - before > Duration::from_millis(800));

    let idle = sh("sleep 1").run().unwrap();
    assert!(idle.wall_time >= Duration::from_secs(1) && idle.cpu_time < busy.cpu_time, "{idle:?}");
}

#[test]
fn output_can_go_to_our_own_streams() {
    if role().is_some() {
        let job = |name: &str| sh(&format!("echo {name}-out; echo {name}-err >&2"));
        assert_eq!(job("both").inherit_output().run().unwrap().stdout, b"");
        assert_eq!(job("half").inherit_stderr().run().unwrap().stdout, b"half-out\n");
        assert_eq!(job("moved").output_to_stderr().run().unwrap().stdout, b"");
        return;
    }
    let finished = rerun_as("parent").run().unwrap();
    assert!(text(&finished.stdout).contains("both-out\n"));
    assert_eq!(text(&finished.stderr), "both-err\nhalf-err\nmoved-out\nmoved-err\n");
}

#[test]
fn threads_run_scripts_that_they_just_wrote_and_leak_no_descriptor() {
    if role().is_none() {
        return assert_passes(rerun_as("alone"));
    }
    let open_descriptors = || fs::read_dir("/proc/self/fd").unwrap().count();
    let scratch = Scratch::new().unwrap();
    let write_and_run = |n: usize| {
        let path = scratch.path().join(n.to_string());
        fs::write(&path, format!("#!/bin/sh\necho {n}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(text(&Job::new(path).run().unwrap().stdout), format!("{n}\n"));
    };
    write_and_run(0);
    let before = open_descriptors();
    std::thread::scope(|scope| {
        for thread in 1..=8 {
            scope.spawn(move || (thread * 50..thread * 50 + 50).for_each(write_and_run));
        }
    });
    assert_eq!(open_descriptors(), before);
}

#[test]
fn a_tap_sees_all_that_a_tail_drops() {
    let job = Job::new("sh").args(["-c", "head -c 3000000 /dev/zero; echo end >&2"]).keep_tail(2);
    let (mut stdout, mut stderr) = (0, Vec::new());
    let finished = job.run_tapped(|stream, bytes| match stream {
        supervisor::Stream::Stdout => stdout += bytes.len(),
        supervisor::Stream::Stderr => stderr.extend_from_slice(bytes),
    });
    assert_eq!((stdout, stderr.as_slice()), (3_000_000, b"end\n".as_slice()));
    assert_eq!(finished.unwrap().stderr, b"d\n");
}
