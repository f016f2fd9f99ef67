//! Admission, its three budgets, and minimizing.

use cov_corpus::{Admission, CoverageCorpus, Error, Minimizer};
use cov_exec::Subject;
use cov_preflight::{Budget, CoverageBudgets, Host, preflight_ready};

use crate::{ESCAPE, campaign, edited_subject, observe, subject};

fn filled(subject: &Subject, inputs: &[&str]) -> CoverageCorpus {
    let mut corpus = CoverageCorpus::new(subject);
    for input in inputs {
        let admission = corpus.admit(&observe(subject, input)).unwrap();
        assert!(matches!(admission, Admission::Interesting(_)), "{input:?}: {admission:?}");
    }
    corpus
}

#[test]
fn only_a_successful_run_that_adds_a_point_is_kept() {
    let subject = subject(&campaign());
    let mut corpus = filled(&subject, &["", "a"]);
    let before = corpus.points().clone();

    assert!(matches!(corpus.admit(&observe(&subject, "a")), Ok(Admission::Known)));
    assert!(matches!(corpus.admit(&observe(&subject, "bcd")), Ok(Admission::Known)));
    // It reaches the arm of the newline, and then exits with a failure.
    assert!(matches!(corpus.admit(&observe(&subject, "\n\0")), Ok(Admission::Failed)));
    assert_eq!(corpus.points(), &before);

    let Ok(Admission::Interesting(earned)) = corpus.admit(&observe(&subject, "a\n")) else {
        panic!("a newline is new");
    };
    assert_eq!(earned.bytes(), b"a\n");
    assert_eq!(earned.new_points(), corpus.points().len() - before.len());
    assert!(corpus.points().difference(&before).iter().all(|point| point.line() == 12));
    assert_eq!((corpus.inputs().len(), corpus.retained_bytes()), (3, 3));
}

#[test]
fn an_observation_of_another_campaign_or_build_is_refused() {
    let ours = subject(&campaign());
    let (mut corpus, mut minimizer) = (CoverageCorpus::new(&ours), Minimizer::new(&ours));
    let other_campaign = subject(&campaign().with_revision("second"));
    let other_build = edited_subject(&campaign());
    for input in ["a", "\0"] {
        let foreign = observe(&other_campaign, input);
        assert!(matches!(corpus.admit(&foreign), Err(Error::OtherCampaign)));
        assert!(matches!(minimizer.offer(&foreign), Err(Error::OtherCampaign)));
        assert!(matches!(corpus.admit(&observe(&other_build, input)), Err(Error::OtherTarget)));
    }
    assert!(corpus.points().is_empty() && corpus.inputs().is_empty());
}

#[test]
fn an_observation_of_another_toolchain_is_refused() {
    let rustc = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus/other-rustc");
    let ready = preflight_ready(&campaign(), &Host::default().rustc(rustc)).unwrap();
    let foreign = observe(&Subject::new(&ready, &ESCAPE).unwrap(), "a");
    let refusal = CoverageCorpus::new(&subject(&campaign())).admit(&foreign);
    assert!(matches!(refusal, Err(Error::OtherToolchain)));
}

#[test]
fn each_budget_admits_up_to_its_edge_and_then_changes_nothing() {
    let (first, second) = ("ab", "\n\t\"");
    let points = filled(&subject(&campaign()), &[first, second]).points().len() as u64;
    type Setter = fn(CoverageBudgets, u64) -> CoverageBudgets;
    let rows: [(Budget, Setter, u64); 3] = [
        (Budget::Points, CoverageBudgets::with_points, points),
        (Budget::RetainedCases, CoverageBudgets::with_retained_cases, 2),
        (Budget::RetainedBytes, CoverageBudgets::with_retained_bytes, 5),
    ];
    for (budget, set, needed) in rows {
        let under = |limit| subject(&campaign().with_budgets(set(Default::default(), limit)));
        filled(&under(needed), &[first, second]);

        let tight = under(needed - 1);
        let mut corpus = filled(&tight, &[first]);
        let before = corpus.points().clone();
        let error = corpus.admit(&observe(&tight, second)).unwrap_err();
        assert!(error.is_budget());
        let Error::Budget { budget: named, limit, .. } = error else { panic!("{error}") };
        assert_eq!((named, limit), (budget, needed - 1));
        assert_eq!(corpus.points(), &before);
        assert_eq!((corpus.inputs().len(), corpus.retained_bytes()), (1, 2));

        assert!(matches!(corpus.admit(&observe(&tight, "known")), Ok(Admission::Known)));
        // A point of the refused input is still new to one that fits.
        let smaller = corpus.admit(&observe(&tight, "\n"));
        let fits = budget != Budget::RetainedCases;
        assert_eq!(matches!(smaller, Ok(Admission::Interesting(_))), fits, "{budget}");
    }
}

#[test]
fn minimizing_keeps_every_point_and_nothing_needless_in_any_order() {
    let subject = subject(&campaign());
    let inputs = ["", "a", "aaaa", "\n", "\n\t", "\t\t\t", "\"\\", "\"\\a", "\x01\0", "\n\t\n"];
    let mut observations = inputs.map(|input| observe(&subject, input));
    for _ in 0..inputs.len() {
        observations.rotate_left(1);
        let mut minimizer = Minimizer::new(&subject);
        observations.iter().for_each(|observation| minimizer.offer(observation).unwrap());
        assert_eq!(minimizer.finish(), [&b"a"[..], b"\n\t", b"\"\\"]);
    }
    let mut whole = CoverageCorpus::new(&subject);
    observations.iter().for_each(|observation| drop(whole.admit(observation).unwrap()));
    assert_eq!(filled(&subject, &["a", "\n\t", "\"\\"]).points(), whole.points());
    assert!(Minimizer::new(&subject).finish().is_empty());
}

#[test]
fn minimizing_drops_a_first_choice_that_later_ones_cover() {
    let subject = subject(&campaign());
    let mut minimizer = Minimizer::new(&subject);
    for input in ["\n\t\"\\", "\n\taaaaa", "\"\\\x01\x01\x01\x01"] {
        minimizer.offer(&observe(&subject, input)).unwrap();
    }
    assert_eq!(minimizer.finish(), [&b"\"\\\x01\x01\x01\x01"[..], b"\n\taaaaa"]);
}
