//! Runs that fail only on what a change introduced.

use t27_fuzz::{Conclusion, Engines, MergeSettings, ReplayState};
use t27_gen::Trigger;

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, NOT_OF_OPERATION, edit, states};

fn change(before: &[(&str, Fault)], after: &[(&str, Fault)]) -> Engines {
    Faulty::t27b(after).engines().with_baseline(Faulty::t27b(before).oracle())
}

#[test]
fn an_old_defect_passes_and_a_new_one_of_the_same_kind_does_not() {
    let lab = Lab::new();
    let old = [("while-step", Fault::Crash)];
    let unchanged = lab.run(&change(&old, &old), &lab.settings(200));
    assert_eq!(unchanged.conclusion, Conclusion::Clean);
    assert!(unchanged.counts.inherited > 0 && unchanged.failed_probes[0].inherited);

    let worse =
        lab.run(&change(&old, &[old[0], (NOT_OF_OPERATION, Fault::Crash)]), &lab.settings(200));
    assert_eq!(worse.conclusion, Conclusion::Findings);
    let reduced = worse.findings[0].fixture().unwrap();
    assert!(NOT_OF_OPERATION.parse::<Trigger>().unwrap().matches(reduced.program()));
}

#[test]
fn an_old_defect_that_a_fix_uncovers_passes() {
    let lab = Lab::new();
    let old = (NOT_OF_OPERATION, Fault::Crash);
    let hidden = ("(all function (has (~ !name)) (has for))", Fault::Value("5"));
    let report = lab.run(&change(&[hidden, old], &[old]), &lab.settings(100));
    assert!(report.counts.disagree > report.counts.inherited);
    assert_eq!(report.conclusion, Conclusion::Clean, "{:?}", report.reasons);
    assert!(report.account.left_out.iter().any(|it| it.what.ends_with("has too, once reduced")));
}

#[test]
fn a_lost_construct_and_a_known_defect_that_the_baseline_lacks_fail() {
    let lab = Lab::new();
    let lost = lab.run(&change(&[], &[("while-step", Fault::Unsupported)]), &lab.settings(0));
    assert_eq!(lost.reasons, ["1 construct supported by the baseline alone"]);

    let defect = [(NEG_OF_BINARY, Fault::Crash)];
    lab.record_neg(&Faulty::t27b(&defect).engines());
    assert_eq!(states(&lab.run(&change(&[], &defect), &lab.settings(0))), [ReplayState::Regressed]);
    let other = [(NEG_OF_BINARY, Fault::Value("5"))];
    let same = lab.run(&change(&other, &other), &lab.settings(0));
    assert_eq!((same.conclusion, states(&same)), (Conclusion::Clean, vec![ReplayState::Inherited]));
}

#[test]
fn a_regression_behind_a_trigger_is_found_and_the_known_defect_is_not() {
    let lab = Lab::new();
    let known = ("(neg (any + - * +% -% *%))", Fault::Crash);
    lab.record_neg(&Faulty::t27b(&[known]).engines());
    let mut settings = lab.settings(300);
    let same = lab.run(&change(&[known], &[known]), &settings);
    let ignored = same.counts.ignored["neg"];
    assert_eq!((same.conclusion, same.counts.disagree), (Conclusion::Clean, ignored.known));
    assert!(0 < ignored.known && ignored.known < ignored.cases, "{ignored:?}");
    assert!(same.account.left_out.iter().any(|it| it.what.contains("that ignore a trigger")));

    // It has the symptom of the known defect, and its trigger.
    let worse = change(&[known], &[(NEG_OF_BINARY, Fault::Crash)]);
    let whole = lab.run(&worse, &settings);
    assert!(whole.conclusion == Conclusion::Findings && !whole.findings.is_empty());
    let shards = ["0/2", "1/2"].map(|shard| {
        let mut settings = settings.clone();
        (settings.shard, settings.out) = (shard.parse().unwrap(), lab.path(&shard[..1]));
        lab.run(&worse, &settings);
        settings.out
    });
    let merged = t27_fuzz::merge(&shards, &MergeSettings::new(lab.path("all"))).unwrap();
    assert_eq!((&merged.counts, &merged.findings), (&whole.counts, &whole.findings));

    // With nothing to hold them against, such cases are not made, whatever the profile says.
    settings.profile = Some(whole.profile.content);
    let alone = lab.run(&Faulty::t27b(&[known]).engines(), &settings);
    assert_eq!((alone.counts.agree, alone.counts.ignored.len()), (300, 0));
    assert!(alone.account.left_out.iter().any(|it| it.what.contains("cases that ignore neg")));
}

#[test]
fn a_baseline_without_a_verdict_excuses_nothing() {
    let lab = Lab::new();
    let mut settings = lab.settings(60);
    settings.reduce_time = std::time::Duration::ZERO;
    let run = |trigger, fault| {
        lab.run(&change(&[(trigger, Fault::ToolFailure)], &[(trigger, fault)]), &settings).reasons
    };
    let unjudged = |name| [format!("failures that are unjudged on the baseline: {name}")];
    assert_eq!(run("while-step", Fault::Unsupported), unjudged("probe while-step"));
    let refused = run(NOT_OF_OPERATION, Fault::Unsupported);
    assert!(refused[0].ends_with("left unreduced"), "{refused:?}");
    lab.record_neg(&Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    assert_eq!(run(NEG_OF_BINARY, Fault::Crash), unjudged("neg"));
}

#[test]
fn another_engines_fixture_that_only_the_baseline_supports_fails() {
    let lab = Lab::new();
    lab.record_neg(&Faulty::reference(&[(NEG_OF_BINARY, Fault::Refused("t27c"))]).engines());
    let lacking = Faulty::t27b(&[(NEG_OF_BINARY, Fault::Unsupported)]).on_t27c_front_end();
    assert_eq!(states(&lab.run(&lacking.clone().engines(), &lab.settings(0))), []);
    let lost = lacking.engines().with_baseline(Faulty::t27b(&[]).oracle());
    assert_eq!(states(&lab.run(&lost, &lab.settings(0))), [ReplayState::Regressed]);
}

#[test]
fn a_shared_defect_that_gives_another_value_than_on_the_baseline_has_changed() {
    let lab = Lab::new();
    let fixture =
        lab.record_neg(&Faulty::reference(&[(NEG_OF_BINARY, Fault::Value("5"))]).engines());
    edit(&fixture, "// status:", "// stage: front-end\n// status:");
    let giving = |value| Faulty::t27b(&[(NEG_OF_BINARY, Fault::Value(value))]).on_t27c_front_end();
    for (now, state) in [("6", ReplayState::StillFails), ("7", ReplayState::Changed)] {
        let engines = giving(now).engines().with_baseline(giving("6").oracle());
        assert_eq!(states(&lab.run(&engines, &lab.settings(0))), [state]);
    }
}

#[test]
fn no_shard_excuses_a_probe_that_failed_another() {
    let lab = Lab::new();
    let merged = |first: &Engines, second: &Engines, seconds, between: &dyn Fn()| {
        let shards = [("0/2", first), ("1/2", second)].map(|(shard, engines)| {
            let mut settings = lab.settings(0);
            (settings.shard, settings.out) = (shard.parse().unwrap(), lab.path(&shard[..1]));
            settings.reduce_time = std::time::Duration::from_secs(seconds);
            lab.run(engines, &settings);
            settings.out
        });
        between();
        t27_fuzz::merge(&shards, &MergeSettings::new(lab.path("all"))).unwrap().reasons
    };
    let (crash, failed) = ([("while-step", Fault::Crash)], ["1 disagreement left unreduced"]);
    assert_eq!(merged(&change(&crash, &crash), &change(&[], &crash), 0, &|| {}), failed);

    // Each shard has a reduction of the probe, and the first one's is harmless.
    let flaky = change(&[], &[("while-step", Fault::CrashInBatch)]);
    let excuse = || edit(&lab.path("0/latest.json"), r#": "unconfirmed""#, r#": "inherited""#);
    assert_eq!(merged(&flaky, &flaky, u64::MAX, &excuse), failed);
}
