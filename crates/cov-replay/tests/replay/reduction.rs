//! The reducer, through both of its doors.

use std::collections::HashSet;
use std::time::Duration;

use cov_corpus::InterestingBytes;
use cov_exec::{DefaultSupervisor, observe_rustc_profile};
use cov_replay::{
    Error, FailureKind, Fingerprint, ProbeAnswer, ReductionBudget, ReductionEnd,
    ReductionProbeBinding, Replay, compose_reduce_replay, reduce_failure,
};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::{earn, fingerprint, patient, run, second_revision, subject};

fn unhurried() -> ReductionBudget {
    ReductionBudget::default().with_time(Duration::MAX)
}

fn answer(fails: bool) -> ProbeAnswer {
    if fails { ProbeAnswer::Fail(Fingerprint::property("p")) } else { ProbeAnswer::Pass }
}

/// Reduces under a probe in this process, and gives every input that it was asked about.
fn reduce(
    earned: &InterestingBytes,
    budget: ReductionBudget,
    mut fails: impl FnMut(&[u8]) -> bool,
) -> (Result<Replay, Error>, Vec<Vec<u8>>) {
    let mut asked = Vec::new();
    let mut binding = ReductionProbeBinding::new("p", "first", |input| {
        asked.push(input.to_vec());
        Ok(answer(fails(input)))
    });
    let replay = compose_reduce_replay(earned, &mut binding, budget);
    drop(binding);
    (replay, asked)
}

#[test]
fn a_crash_shrinks_only_while_it_fails_the_same_way() {
    let (subject, supervisor) = (subject(), patient());
    let input = b"some words, P and (then a pair) of brackets";
    let crash = observe_rustc_profile(&subject, &supervisor, input).unwrap();
    let mut binding = ReductionProbeBinding::of_target(&subject, &supervisor);
    let replay = reduce_failure(crash.execution(), &mut binding, unhurried()).unwrap();
    // `P` alone panics too, at another place.
    assert_eq!(replay.input(), b"P()");
    assert_ne!(replay.fingerprint(), &fingerprint(&subject, "P"));
    assert_eq!(replay.reduction().end(), ReductionEnd::Minimal);
    assert_eq!(replay.reduction().original_len(), input.len());
    assert_eq!(subject.ledger().attempts(), 1);
}

#[test]
fn a_hang_is_reduced_within_its_time() {
    let (subject, deadline) = (subject(), Duration::from_millis(100));
    let supervisor = DefaultSupervisor::new(deadline);
    let hang = subject.run(&supervisor, format!("H{}", "x".repeat(4000)).as_bytes()).unwrap();
    let mut binding = ReductionProbeBinding::of_target(&subject, &supervisor);
    let budget = ReductionBudget::default().with_time(deadline * 3);
    let replay = reduce_failure(&hang, &mut binding, budget).unwrap();
    assert_eq!(replay.fingerprint().kind(), FailureKind::Timeout);
    // Under load even the empty input can time out, and fewer candidates fit: never more.
    assert!(replay.input().is_empty() || replay.input().len() >= 400);
    assert!(replay.input().is_empty() || replay.reduction().end() != ReductionEnd::Minimal);
}

#[test]
fn an_input_that_fails_by_its_size_stays_clear_of_the_limit() {
    let subject = subject();
    let earned = earn(&subject, &[b'0'; 4000]);
    let reduced = |failure: &str, least: usize| {
        let failure = ProbeAnswer::Fail(fingerprint(&subject, failure));
        let mut binding = ReductionProbeBinding::new("size", "first", |input| {
            Ok(if input.len() >= least { failure.clone() } else { ProbeAnswer::Pass })
        });
        let replay = compose_reduce_replay(&earned, &mut binding, unhurried()).unwrap();
        (replay.input().len(), replay.reduction().end())
    };
    assert_eq!(reduced("O", 300), (500, ReductionEnd::ClearOfLimit));
    assert_eq!(reduced("O", 3000), (4000, ReductionEnd::ClearOfLimit));
    assert_eq!(reduced("O", 256), (256, ReductionEnd::Minimal));
    assert_eq!(reduced("I", 300), (300, ReductionEnd::Minimal));
}

#[test]
fn few_candidates_fail_so_that_a_hang_costs_few_timeouts() {
    let input = [&[b'x'; 3000][..], b"hang", &[b'y'; 1000]].concat();
    let hangs = |input: &[u8]| input.windows(4).any(|window| window == b"hang");
    let (replay, asked) = reduce(&earn(&subject(), &input), unhurried(), hangs);
    assert_eq!(replay.unwrap().input(), b"hang");
    assert!(asked.iter().filter(|input| hangs(input)).count() <= 25);
}

#[test]
fn the_result_is_minimal_and_no_candidate_is_tried_twice() {
    let subject = subject();
    let config = ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let cases = (prop::collection::vec(b'a'..b'e', 1..90), 2..6u8);
    let checked = TestRunner::new(config).run(&cases, |(input, modulus)| {
        // No order among the candidates helps with this probe.
        let class = |input: &[u8]| blake3::hash(input).as_bytes()[0] % modulus;
        let fails = |candidate: &[u8]| class(candidate) == class(&input) && !candidate.is_empty();
        let (replay, asked) = reduce(&earn(&subject, &input), unhurried(), fails);
        let replay = replay.unwrap();
        let (result, probes) = (replay.input(), replay.reduction().probes() as usize);

        prop_assert_eq!(&asked[..3], [&input[..], &input, &[]]);
        prop_assert_eq!(asked[1..2 + probes].iter().collect::<HashSet<_>>().len(), 1 + probes);
        let confirmation = if result == input { vec![] } else { vec![result.to_vec(); 8] };
        prop_assert_eq!(&asked[2 + probes..], confirmation);
        prop_assert!(fails(result) && replay.reduction().end() == ReductionEnd::Minimal);
        for at in 0..result.len() {
            let with = |bytes: &[u8]| [&result[..at], bytes, &result[at + 1..]].concat();
            prop_assert!(!fails(&with(b"")) && (result[at] == b'0' || !fails(&with(b"0"))));
        }
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn bytes_that_only_take_up_room_become_plain() {
    let earned = earn(&subject(), b"abcdefg!ijklmnop");
    let (replay, _) = reduce(&earned, unhurried(), |input| input.get(7) == Some(&b'!'));
    assert_eq!(replay.unwrap().input(), b"0000000!");
}

#[test]
fn an_empty_input_that_fails_ends_the_search() {
    for (input, probes) in [(&b"abc"[..], 1), (b"", 0)] {
        let replay = reduce(&earn(&subject(), input), unhurried(), |_| true).0.unwrap();
        assert_eq!((replay.input(), replay.reduction().probes()), (&b""[..], probes));
    }
}

#[test]
fn a_budget_is_named_only_when_it_cut_the_search_short() {
    let earned = earn(&subject(), b"one ! two");
    let under = |budget| *reduce(&earned, budget, |it| it.contains(&b'!')).0.unwrap().reduction();
    let needed = under(unhurried()).probes();
    assert_eq!(under(unhurried().with_probes(needed)).end(), ReductionEnd::Minimal);
    let cut = under(unhurried().with_probes(needed - 1));
    assert_eq!((cut.end(), cut.probes()), (ReductionEnd::OutOfProbes, needed - 1));
    let cut = under(unhurried().with_time(Duration::ZERO));
    assert_eq!((cut.end(), cut.probes()), (ReductionEnd::OutOfTime, 0));
}

#[test]
fn an_unsteady_probe_is_not_believed() {
    let earned = earn(&subject(), b"abc");
    let failing_at_first = |times: usize| {
        let mut answers = 0..times;
        reduce(&earned, unhurried(), move |_| answers.next().is_some()).0
    };
    assert!(matches!(failing_at_first(0), Err(Error::Passes)));
    assert!(matches!(failing_at_first(1), Err(Error::Unstable { .. })));
    let replay = failing_at_first(3).unwrap();
    assert_eq!(
        (replay.input(), replay.reduction().end()),
        (&b"abc"[..], ReductionEnd::Unconfirmed)
    );
}

#[test]
fn a_probe_that_cannot_run_gives_no_verdict() {
    let earned = earn(&subject(), b"abc");
    let stopped_by = |error: fn() -> cov_replay::ProbeError| {
        let probe = |input: &[u8]| if input == b"abc" { Ok(answer(true)) } else { Err(error()) };
        let mut binding = ReductionProbeBinding::new("p", "first", probe);
        compose_reduce_replay(&earned, &mut binding, unhurried()).unwrap_err()
    };
    assert_eq!(stopped_by(|| "no disk".into()).to_string(), "the probe `p` could not run: no disk");
    assert!(matches!(stopped_by(|| cov_exec::Error::Interrupted.into()), Error::Interrupted));
}

#[test]
fn neither_door_takes_an_input_of_another_subject() {
    let (first, second, supervisor) = (subject(), second_revision(), patient());
    let mut other = ReductionProbeBinding::of_target(&second, &supervisor);
    let refusal = compose_reduce_replay(&earn(&first, b"a"), &mut other, unhurried());
    assert!(matches!(refusal, Err(Error::OtherRevision { .. })));
    let refusal = reduce_failure(&run(&first, "I"), &mut other, unhurried());
    assert!(matches!(refusal, Err(Error::OtherSubject)));
    let refusal = reduce_failure(&run(&second, "fine"), &mut other, unhurried());
    assert!(matches!(refusal, Err(Error::Passes)));
}

#[test]
fn a_failure_that_does_not_come_again_is_not_reduced_as_another() {
    let (subject, supervisor) = (subject(), patient());
    // The limit that ends the second run is not the one that ended the first.
    let timeout = subject.run(&DefaultSupervisor::new(Duration::from_millis(1)), b"G").unwrap();
    let supervisor = supervisor.with_memory(48 << 20);
    let mut binding = ReductionProbeBinding::of_target(&subject, &supervisor);
    let refusal = reduce_failure(&timeout, &mut binding, unhurried()).unwrap_err().to_string();
    assert!(refusal.ends_with("it was timeout, and is now memory exhaustion"), "{refusal}");
}
