//! Long-lived children, and the tails of floods.

use std::time::Duration;

use supervisor::{Conversation, Exit, Finished, Heard, Job};

/// Longer than any step takes on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(120);

fn shell(script: &str) -> Job {
    Job::new("sh").args(["-c", script])
}

fn hear_out(child: &mut Conversation) -> (Vec<String>, Finished) {
    let mut lines = Vec::new();
    loop {
        match child.next_line(PATIENCE).unwrap() {
            Heard::Line(line) => lines.push(String::from_utf8(line).unwrap()),
            Heard::Ended(finished) => return (lines, finished),
            Heard::Nothing => panic!("the child fell silent after {lines:?}"),
        }
    }
}

#[test]
fn more_than_a_pipe_holds_goes_both_ways_under_a_small_limit() {
    let sent: Vec<String> = (0..100_000).map(|number| format!("line {number}")).collect();
    let mut echo = Job::new("head").arg("-n100000").output_limit(4096).start().unwrap();
    for line in &sent {
        echo.send(format!("{line}\n"));
    }
    let (lines, finished) = hear_out(&mut echo);
    assert_eq!(finished.exit, Exit::Code(0));
    assert!(lines == sent, "heard {} lines", lines.len());
}

#[test]
fn the_last_words_come_before_the_end() {
    let mut child = shell("printf 'a\\n\\nb'; echo why >&2; exit 3").start().unwrap();
    let (lines, finished) = hear_out(&mut child);
    assert_eq!(lines, ["a", ""]);
    assert_eq!((finished.exit, &*finished.stdout), (Exit::Code(3), &b"b"[..]));
    assert_eq!(finished.stderr, b"why\n");
    child.send("too late\n");
    assert_eq!(child.stop().unwrap().exit, Exit::Code(3));
}

#[test]
fn standard_error_is_known_up_to_the_last_line_heard() {
    let mut child = shell("while read -r word; do echo $word >&2; echo ok; done").start().unwrap();
    for count in 1..=200 {
        child.send("why\n");
        assert!(matches!(child.next_line(PATIENCE).unwrap(), Heard::Line(_)));
        assert_eq!(child.stderr(), "why\n".repeat(count).as_bytes());
    }
    assert_eq!(child.stop().unwrap().stderr, "why\n".repeat(200).as_bytes());
}

#[test]
fn a_silent_child_lives_until_it_is_stopped() {
    let mut child = Job::new("sleep").arg("600").start().unwrap();
    assert!(matches!(child.next_line(Duration::from_millis(20)).unwrap(), Heard::Nothing));
    assert_eq!(child.stop().unwrap().exit, Exit::Stopped);
}

#[test]
fn a_death_that_nobody_heard_is_not_taken_for_a_stop() {
    let mut child = shell("echo $$; read -r _; kill -ABRT $$").no_core_dump().start().unwrap();
    let Heard::Line(pid) = child.next_line(PATIENCE).unwrap() else { panic!("it printed no id") };
    let stat = format!("/proc/{}/stat", String::from_utf8(pid).unwrap());
    child.send("\n");
    while !std::fs::read_to_string(&stat).unwrap().contains(") Z ") {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(child.stop().unwrap().exit, Exit::Signal(6));
}

#[test]
fn limits_bind_a_child_that_never_stops_talking() {
    let mut talker = Job::new("yes").deadline(Duration::from_millis(50)).start().unwrap();
    let exit = loop {
        if let Heard::Ended(finished) = talker.next_line(PATIENCE).unwrap() {
            break finished.exit;
        }
    };
    assert_eq!(exit, Exit::TimedOut);

    let mut one_line = Job::new("cat").arg("/dev/zero").output_limit(1000).start().unwrap();
    assert_eq!(hear_out(&mut one_line).1.exit, Exit::OutputLimit);
}

#[test]
fn a_tail_outlasts_a_flood() {
    let flood = shell("head -c 3000000 /dev/zero >&2; printf end >&2; echo ok").output_limit(10);
    let finished = flood.keep_tail(5).run().unwrap();
    assert_eq!(finished.exit, Exit::Code(0));
    assert_eq!((&*finished.stdout, &*finished.stderr), (&b"ok\n"[..], &b"\0\0end"[..]));
}
