//! Which real failures are the same, and which are not.

use std::collections::BTreeSet;
use std::time::Duration;

use cov_corpus::GeneratedStream;
use cov_exec::DefaultSupervisor;
use cov_replay::{FailureKind, Fingerprint};

use crate::{fingerprint, patient, run, second_revision, subject};

const INDEX: &str = "index out of bounds: the len is _ but the index is _";

#[test]
fn each_way_of_failing_has_a_fingerprint_of_its_own() {
    let subject = subject();
    let rows = [
        ("I", format!("panic at src/main.rs:51:15: {INDEX}")),
        ("J", format!("panic at src/main.rs:15:31: {INDEX}")),
        ("Kx", "panic at src/main.rs:16:17: key _ is unknown".into()),
        ("B", "panic at helper/src/lib.rs:4:5: internal error: no type".into()),
        ("C", "panic at helper/src/lib.rs:4:5: internal error: no scope".into()),
        ("A", "abort".into()),
        ("S", "signal: was killed by SIGUSR1".into()),
        ("W", "signal: was killed by SIGUSR2".into()),
        ("O", "stack overflow".into()),
        ("E", "exit code: exited with code 3".into()),
        ("F", "exit code: exited with code 4".into()),
        ("M", "memory exhaustion".into()),
    ];
    let mut ids = BTreeSet::new();
    for (input, expected) in rows {
        let fingerprint = fingerprint(&subject, input);
        assert_eq!(fingerprint.to_string(), expected);
        assert!(ids.insert(fingerprint.id()), "{input}");
    }
    assert_eq!(Fingerprint::of(&run(&subject, "fine"), &subject), None);
}

#[test]
fn a_passed_limit_is_named() {
    let subject = subject();
    let kind = |supervisor: DefaultSupervisor, input| {
        Fingerprint::of(&subject.run(&supervisor, input).unwrap(), &subject).unwrap().kind()
    };
    assert_eq!(kind(DefaultSupervisor::new(Duration::from_millis(50)), b"H"), FailureKind::Timeout);
    assert_eq!(kind(patient().with_memory(48 << 20), b"G"), FailureKind::MemoryExhaustion);
}

#[test]
fn values_in_the_message_make_no_other_failure() {
    let subject = subject();
    assert_eq!(fingerprint(&subject, "I"), fingerprint(&subject, "Ilonger input"));
    for echoed in ["K", "Kword", "Ktwo words", "K\"(\n\n", "Kkey is unknown", "K-12 é\n"] {
        assert_eq!(fingerprint(&subject, echoed), fingerprint(&subject, "Kx"), "{echoed:?}");
    }
}

#[test]
fn any_text_that_a_message_repeats_makes_no_other_failure() {
    let subject = subject();
    for way in ["K", "X", "Y", "Z", "Q"] {
        let expected = Some(fingerprint(&subject, way));
        let marks = b"'x) \"y` z]\n`w".to_vec();
        for text in GeneratedStream::new(1, 600).take(25).chain([marks]) {
            let run = subject.run(&patient(), &[way.as_bytes(), &text].concat()).unwrap();
            assert_eq!(Fingerprint::of(&run, &subject), expected, "{}", text.escape_ascii());
        }
    }
}

#[test]
fn the_cause_is_blamed_and_not_what_passed_it_on() {
    let subject = subject();
    // A scoped thread, a joined thread, a panic after a caught one, and one that cannot unwind.
    for (input, same_as) in [("T", "I"), ("U", "B"), ("R", "C"), ("N", "I")] {
        assert_eq!(fingerprint(&subject, input), fingerprint(&subject, same_as), "{input}");
    }
}

#[test]
fn no_path_of_the_machine_is_in_a_fingerprint() {
    let (here, moved) = (subject(), second_revision());
    for input in ["I", "B", "V"] {
        assert_eq!(fingerprint(&here, input), fingerprint(&moved, input));
    }
    let in_std = fingerprint(&here, "V");
    assert!(in_std.site().unwrap().starts_with("library/alloc/"), "{in_std}");
}
