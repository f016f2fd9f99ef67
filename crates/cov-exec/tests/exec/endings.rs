//! Each way in which a run can end or misbehave.

use std::time::Duration;

use cov_exec::observe_rustc_profile;
use cov_exec::{Class, DefaultSupervisor, Ending, Error, Exit, Limits, Stopwatch, Supervisor};
use cov_preflight::Reader;
use supervisor::{Heard, Job};

use crate::{campaign, case_folders, conduct, observe, patient, points, reaches};

#[test]
fn only_a_success_has_points() {
    let subject = conduct(&campaign());
    let hasty = DefaultSupervisor::new(Duration::from_millis(100));
    for (input, supervisor, class, said) in [
        ("", patient(), Class::Success, ""),
        ("panic", patient(), Class::Failure, "asked to"),
        ("overflow", patient(), Class::Failure, "attempt to add with overflow"),
        ("exit 3", patient(), Class::Failure, ""),
        ("abort", patient(), Class::Crash, ""),
        ("hang", hasty, Class::Timeout, ""),
        ("hoard", patient().with_memory(64 << 20), Class::ResourceExhaustion, ""),
    ] {
        let seen = observe_rustc_profile(&subject, &supervisor, input.as_bytes()).unwrap();
        assert_eq!((seen.class(), seen.points().is_some()), (class, class == Class::Success));
        assert!(String::from_utf8_lossy(seen.stderr_tail()).contains(said), "{input}");
        assert_eq!((seen.candidate(), case_folders(&subject)), (input.as_bytes(), 0));
    }
    let report = serde_json::to_value(subject.report()).unwrap();
    assert_eq!((&report["attempts"], &report["observed"]["failure"]), (&7.into(), &3.into()));
    assert_eq!(report["target"]["hash"], subject.id().to_string());
}

#[test]
fn waiting_for_a_core_is_not_a_process_s_own_time() {
    // The processes say their ids. Nineteen more are always ready to run on the first one's core.
    let script = r#"core=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
        echo $$; exec taskset -c "$core" sh -c "$0""#;
    let start = |work| {
        let mut process = Job::new("sh").args(["-c", script, work]).start().unwrap();
        let Heard::Line(id) = process.next_line(Duration::MAX).unwrap() else { panic!() };
        (process, Stopwatch::start(String::from_utf8(id).unwrap().parse().unwrap()))
    };
    let _rivals = start("for _ in $(seq 19); do while :; do :; done & done; wait");
    let (busy, mut busy_time) = start("while :; do :; done");
    let (_asleep, mut asleep_time) = start("exec sleep 600");
    let limit = Duration::from_millis(300);
    while !asleep_time.has_passed(limit) {
        assert!(!busy_time.has_passed(limit) || busy.cpu_time().unwrap() >= limit);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(!busy_time.has_passed(limit) || busy.cpu_time().unwrap() >= limit);
}

#[test]
fn the_campaign_says_which_codes_are_success() {
    let subject = conduct(&campaign().with_success_codes([3]));
    assert!(reaches(&points(&subject, "exit 3"), "process::exit(3)"));
    assert_eq!(observe(&subject, "").unwrap().class(), Class::Failure);
}

#[test]
fn a_supervisor_gives_the_class_but_cannot_invent_a_success() {
    struct Always(Class);
    impl Supervisor for Always {
        fn limits(&self) -> Limits {
            patient().limits()
        }
        fn classify(&self, _: &Ending<'_>) -> Class {
            self.0
        }
    }
    let subject = conduct(&campaign());
    let seen = observe_rustc_profile(&subject, &Always(Class::Failure), b"").unwrap();
    assert_eq!((seen.class(), seen.points()), (Class::Failure, None));
    let refusal = observe_rustc_profile(&subject, &Always(Class::Success), b"panic");
    assert!(matches!(refusal, Err(Error::FalseSuccess(Exit::Code(101)))));
}

#[test]
fn a_flood_of_output_is_a_success_of_which_the_end_is_kept() {
    let seen = observe(&conduct(&campaign()), "flood").unwrap();
    assert_eq!((seen.class(), seen.stderr_tail().len()), (Class::Success, 256 << 10));
    assert!(seen.stderr_tail().ends_with(b"xxthe end"));
}

#[test]
fn a_child_that_is_left_behind_is_ended() {
    let seen = observe(&conduct(&campaign()), "orphan").unwrap();
    assert_eq!(seen.class(), Class::Success);
    let stat = format!("/proc/{}/stat", String::from_utf8_lossy(seen.stdout_tail()));
    let is_over = || std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "));
    let mut pauses = (0..3000).map(|_| std::thread::sleep(Duration::from_millis(20)));
    assert!(is_over() || pauses.any(|()| is_over()));
}

#[test]
fn both_readers_count_a_child_process_and_refuse_a_missing_profile() {
    let [direct, llvm] = [Reader::Direct, Reader::Llvm].map(|reader| {
        let subject = conduct(&campaign().with_reader(reader));
        assert!(matches!(observe(&subject, "exec"), Err(Error::Profile { .. })), "{reader:?}");
        points(&subject, "child")
    });
    assert!(reaches(&direct, "fn in_the_child") && reaches(&direct, "current_exe"));
    assert_eq!(direct, llvm);
}
