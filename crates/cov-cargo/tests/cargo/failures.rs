//! Targets that fail, die or leak in the middle of a batch.

use std::time::Duration;

use cov_exec::Class;

use crate::support::{Search, observe, settings, stderr, subject};

/// A batch with the trap in its middle, and something new on each side.
fn batch() -> Vec<Vec<u8>> {
    let filler = (0..200).map(|number| format!("filler {number}").into_bytes());
    let mut batch: Vec<Vec<u8>> = filler.collect();
    (batch[77], batch[150]) = (b"trap".into(), b"goat".into());
    batch
}

#[test]
fn a_failure_in_mid_batch_is_pinned_and_confirmed_and_the_search_goes_on() {
    for (habit, class) in [
        ("abort", Class::Crash),
        ("overflow", Class::Crash),
        ("exit", Class::Failure),
        ("caught", Class::Failure),
        ("thread", Class::Failure),
        ("poison", Class::Failure),
    ] {
        let mut search = Search::awkward(habit);
        search.triage(&["first"]);
        let report = search.triage(&batch());
        assert!(report.suspects().iter().all(|it| it.input() == b"trap"), "{habit}: {report:?}");
        assert_eq!(report.suspects()[0].doubt(), None, "{habit}");
        assert!(search.suspects(b"trap"), "{habit}");
        assert!(report.proposals().contains(&b"goat".into()), "{habit}: {report:?}");
        assert_eq!(observe(&search.subject, b"trap").class(), class, "{habit}");

        search.suspects.clear();
        search.until(|search| search.suspects(b"trap") && search.suspects(b"goal"));
        assert_eq!(search.unconfirmed, 0, "{habit}");
    }
}

#[test]
fn a_stack_overflow_is_told_from_any_other_sigsegv() {
    let said = |habit| stderr(&subject("forms", "awkward", habit), b"trap");
    assert!(said("overflow").contains("stack overflow"));
    assert!(said("deep").contains("stack overflow"));
    let wild = observe(&subject("forms", "awkward", "segv"), b"trap");
    assert_eq!(wild.exit().to_string(), "was killed by SIGSEGV");
}

#[test]
fn an_abort_behind_a_literal_does_not_take_up_the_search() {
    let mut search = Search::awkward("abort");
    search.until(|search| search.runs > 200_000);
    assert!((1..40).contains(&search.suspects.len()), "{} suspects", search.suspects.len());
}

#[test]
fn a_hang_is_pinned() {
    let mut search = Search::awkward("hang");
    search.scout.set_timeout(Duration::from_secs(2));
    let report = search.triage(&batch());
    assert_eq!(report.suspects()[0].doubt().unwrap(), "a scout timed out");
    assert!(search.suspects(b"trap") && search.kept.contains(&b"goat".into()));
}

#[test]
fn a_blow_up_of_memory_is_pinned() {
    let settings = settings(1).timeout(Duration::from_secs(3600)).memory_limit(64 << 20);
    let mut search = Search::new(subject("forms", "awkward", "memory"), settings);
    let report = search.triage(&batch());
    assert_eq!(search.suspects, [b"trap"]);
    assert_eq!(report.suspects()[0].doubt().unwrap(), "a scout passed its memory limit");
}

#[test]
fn a_panic_on_every_other_input_neither_stalls_nor_floods_nor_earns_coverage() {
    let mut search = Search::awkward("panic");
    search.until(|search| search.suspects(b"goal") && search.runs > 50_000);
    assert!(search.suspects.len() < 40, "{} suspects", search.suspects.len());
    assert!(stderr(&search.subject, &search.suspects[0]).contains("shallow"));
    assert_eq!(search.unconfirmed, 0);
}

#[test]
fn printing_and_reading_standard_input_disturb_nothing() {
    Search::awkward("noise").until(|search| search.suspects(b"goal"));
}

#[test]
fn a_point_that_only_leaked_state_reaches_costs_few_proposals() {
    let mut search = Search::awkward("count");
    search.until(|search| search.suspects(b"goal") && search.runs > 300_000);
    assert!(!search.has_reached("// leaked"));
    assert!((1..40).contains(&search.unconfirmed), "{} unconfirmed", search.unconfirmed);
}

#[test]
fn a_point_that_was_claimed_in_vain_is_not_hidden() {
    let mut search = Search::awkward("once");
    for input in ["first", "arm", "after"] {
        search.triage(&[input]);
    }
    assert!(search.unconfirmed == 1 && !search.has_reached("// honest"));
    search.until(|search| search.has_reached("// honest"));
}

#[test]
fn the_input_that_sets_off_a_lazy_initialisation_is_found() {
    let mut search = Search::awkward("lazy");
    search.triage(&["first"]);
    // It runs no other code than its neighbours, and its initialiser never runs again.
    let report = search.triage(&[&b"before"[..], b"\xa7 lazy", b"after"]);
    assert!(report.proposals().is_empty());
    search.until(|search| search.has_reached("// lazy"));
    assert_eq!(search.kept[1], b"\xa7 lazy");
}
