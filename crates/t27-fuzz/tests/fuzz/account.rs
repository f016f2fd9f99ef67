//! A pass is earned by what the engines ran, and all that was left out is named.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::Arc;
use std::time::Duration;

use t27_fuzz::{Conclusion, Engines, Fixtures, MergeSettings, Report, Standing, merge};
use t27_gen::{Lane, Profile};
use t27_lang::Construct;
use t27_oracle::{
    Blocker, Case, Engine, EngineName, Error, Incident, Limits, Model, Oracle, Outcome, Role,
    TestEnd, TestOutcome,
};

use crate::support::{Fault, Faulty, Lab, NEG_MODULE, NEG_OF_BINARY, edit};

/// The model, but that `spoil` has the last word on all that is longer than any probe.
#[derive(Clone)]
struct Idle {
    spoil: fn(Outcome) -> Outcome,
    incident: Option<Incident>,
}

impl Engine for Idle {
    fn name(&self) -> EngineName {
        "idle".into()
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let spoil = |(case, right): (&&Case, _)| match case.source().lines().count() {
            ..20 => right,
            _ => (self.spoil)(right),
        };
        Ok(cases.iter().zip(Model.run(cases, limits)?).map(spoil).collect())
    }

    fn take_incidents(&self) -> Vec<Incident> {
        self.incident.iter().cloned().collect()
    }
}

fn idle(spoil: fn(Outcome) -> Outcome) -> Arc<dyn Engine> {
    Arc::new(Idle { spoil, incident: None })
}

fn with_incident(incident: Incident) -> Oracle {
    let engine = Idle { spoil: |right| right, incident: Some(incident) };
    Oracle::new([Arc::new(engine) as Arc<dyn Engine>]).unwrap()
}

fn refuse(_: Outcome) -> Outcome {
    Outcome::Rejected { stage: "idle".into(), message: "too large".to_owned() }
}

fn against_itself(engines: impl IntoIterator<Item = Arc<dyn Engine>>) -> Engines {
    let oracle = Oracle::new(engines).unwrap();
    Engines::new(oracle.clone(), Limits::DEFAULT).with_baseline(oracle)
}

#[track_caller]
fn assert_left_out(report: &Report, standing: Standing, words: &str) {
    let all = &report.account.left_out;
    assert!(all.iter().any(|it| it.standing == standing && it.what.contains(words)), "{all:?}");
}

#[test]
fn neither_a_baseline_nor_a_sound_engine_hides_one_that_runs_little() {
    let lab = Lab::new();
    let hang = |_| Outcome::Ran(vec![TestOutcome::new("t", TestEnd::Hung)]);
    for spoil in [refuse, hang, |_| Outcome::Ran(Vec::new())] {
        let engines = against_itself([idle(spoil), Arc::new(Faulty::t27b(&[]))]);
        let report = lab.run(&engines, &lab.settings(10));
        assert_eq!(report.conclusion, Conclusion::Unchecked);
        assert!(report.reasons[0].starts_with("`idle` ran only 0 of 10"), "{:?}", report.reasons);
        assert_eq!(report.account.engines[&EngineName::T27B].ran, 10);
    }
    let stored = Report::read(&lab.path("out/latest.json")).unwrap();
    assert_eq!(stored.account.engines[&"idle".into()].aborted, 10);
    let page = fs::read_to_string(lab.path("out/report.html")).unwrap();
    assert!(page.contains("<dt>idle</dt><dd>ran 0 of 10 cases"), "{page}");
}

#[test]
fn a_construct_is_executed_only_where_an_engine_ran_it() {
    let lab = Lab::new();
    let report = lab.run(&against_itself([idle(refuse)]), &lab.settings(10));
    assert_eq!((report.counts.rejected, report.counts.constructs[&Construct::Call]), (10, 0));
}

#[test]
fn an_unjudged_engine_is_not_hidden_by_what_another_inherited() {
    let lab = Lab::new();
    let failing = idle(|_| Outcome::Failed("killed".to_owned()));
    let wrong = Faulty::t27b(&[("(all function (has while) (has shl))", Fault::Value("5"))]);
    let report = lab.run(&against_itself([failing, Arc::new(wrong)]), &lab.settings(20));
    assert!(report.counts.unjudged < 20 && report.saved.len() == 20, "{:?}", report.counts);
    assert_left_out(&report, Standing::NoPass, "20 of 20 cases unjudged on `idle`");
}

#[test]
fn a_crash_fails_a_run_and_its_merge_but_one_of_the_baseline_is_a_warning() {
    let lab = Lab::new();
    let crashing = with_incident(Incident::Crash("it died".to_owned()));
    let sound = with_incident(Incident::Warning("it stalled".to_owned()));
    let shards = [("0/2", &sound), ("1/2", &crashing)].map(|(shard, oracle)| {
        let mut settings = lab.settings(4);
        (settings.shard, settings.out) = (shard.parse().unwrap(), lab.path(&shard[..1]));
        let report = lab.run(&Engines::new(oracle.clone(), Limits::DEFAULT), &settings);
        assert_eq!(report.conclusion == Conclusion::Clean, shard == "0/2");
        settings.out
    });
    let whole = merge(&shards, &MergeSettings::new(lab.path("all"))).unwrap();
    assert_eq!(whole.conclusion, Conclusion::Findings);
    assert_eq!(whole.account.crashes, ["idle: it died".to_owned()].into());
    assert_eq!(whole.account.warnings, ["idle: it stalled".to_owned()].into());

    let module = lab.write("neg.t27", NEG_MODULE);
    let checked = t27_fuzz::check(&Engines::new(crashing.clone(), Limits::DEFAULT), &[module]);
    assert_eq!(checked.unwrap().remove(0).unwrap().conclusion(), Conclusion::Findings);

    let mended = Engines::new(sound, Limits::DEFAULT).with_baseline(crashing);
    let report = lab.run(&mended, &lab.settings(2));
    assert_eq!(report.conclusion, Conclusion::Clean);
    assert!(report.account.warnings.contains("baseline idle: it died"));
}

#[test]
fn no_case_is_a_pass_only_where_none_was_asked_for() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[]).engines());
    let mut settings = lab.settings(0);
    let asked = lab.run(&engines, &settings);
    assert_eq!(asked.conclusion, Conclusion::Clean);
    assert_left_out(&asked, Standing::Chosen, "none was asked for");

    (settings.cases, settings.time) = (Some(100_000), Some(Duration::ZERO));
    assert_left_out(&lab.run(&engines, &settings), Standing::Chosen, "the time was up");

    (settings.cases, settings.first) = (None, u64::MAX);
    assert_eq!(lab.run(&engines, &settings).reasons, ["no case was run"]);

    let lane = |engine: &str, weight| {
        Lane::new(vec![engine.to_owned()], weight, Default::default(), Default::default())
    };
    let mut settings = lab.settings(2);
    settings.profile = Some(Profile::new(vec![lane("t27b", 1), lane("idle", 0)]).unwrap());
    let both = against_itself([idle(|right| right), Arc::new(Faulty::t27b(&[]))]);
    assert_eq!(lab.run(&both, &settings).reasons, ["no case was for `idle`; run more cases"]);
}

#[test]
fn a_folder_of_fixtures_is_read_whole_or_says_what_was_not() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    fs::create_dir(lab.path("fixtures/deep")).unwrap();
    let path = lab.path("fixtures/deep/neg.T27");
    fs::rename(lab.record_neg(&engines), &path).unwrap();
    for name in [".old.t27", "README", "deep/why.md", ".gitkeep"] {
        lab.write(&format!("fixtures/{name}"), "");
    }
    lab.write("fixtures/deep/other.t27.txt", "");
    let report = lab.run(&engines, &lab.settings(0));
    assert_eq!(report.account.engines[&EngineName::T27B].fixtures, 1);
    assert_left_out(&report, Standing::Allowed, ": .old.t27, deep/other.t27.txt");
    assert_eq!(lab.fixtures().passed_over().len(), 2);
    let other = lab.run(&Faulty::reference(&[]).engines(), &lab.settings(0));
    assert_left_out(&other, Standing::OtherEngine, "1 fixture of t27b");

    let error = || Fixtures::default().with_folder(&lab.path("fixtures")).unwrap_err().to_string();
    edit(&path, "\n// trigger", "\r// trigger");
    assert!(error().contains("neg.T27`: line 10: a stray line end"), "{}", error());
    symlink("nowhere", lab.path("fixtures/more")).unwrap();
    assert!(error().contains("cannot read") && error().contains("more`"), "{}", error());
}

#[test]
fn a_merge_names_what_it_went_without_and_refuses_a_shard_that_lacks_cases() {
    let lab = Lab::new();
    lab.run(&Faulty::t27b(&[]).engines(), &lab.settings(2));
    let mut settings = MergeSettings::new(lab.path("all"));
    settings.allow_incomplete = true;
    let whole = merge(&[lab.path("out"), lab.path("lost")], &settings).unwrap();
    assert_left_out(&whole, Standing::Chosen, "lost/latest.json");

    edit(&lab.path("out/latest.json"), r#""requested": 2"#, r#""requested": 9"#);
    let error = merge(&[lab.path("out")], &MergeSettings::new(lab.path("all"))).unwrap_err();
    assert!(error.to_string().ends_with("its cases are not those of its shard"), "{error}");
}

#[test]
fn a_header_that_names_a_sound_engine_hides_no_other() {
    let lab = Lab::new();
    let wrong: Arc<dyn Engine> = Arc::new(Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]));
    let path = lab.write("neg.t27", &format!("// engine: idle\n{NEG_MODULE}"));
    let engines = against_itself([idle(refuse), wrong]);
    let error = t27_fuzz::record(&engines, &Fixtures::default(), &path).unwrap_err();
    assert!(error.to_string().contains("t27b: crash SIGSEGV"), "{error}");
}

#[test]
fn a_compiler_that_dies_on_a_candidate_alone_fails_a_run_unless_its_baseline_does_too() {
    let lab = Lab::new();
    // Only the reduction of the failing probe makes a module that asserts nothing.
    let faults = [("shl", Fault::Crash), ("_", Fault::Dies)];
    let engines = Faulty::reference(&faults).engines();
    let crashes = lab.run(&engines, &lab.settings(0)).account.crashes;
    let said = "reference: rejected by zig: zig was killed by SIGSEGV, on \
                `module M; test t { }`";
    assert_eq!(crashes, [said.to_owned()].into());

    let inherited = engines.with_baseline(Faulty::reference(&faults[1..]).oracle());
    assert_eq!(lab.run(&inherited, &lab.settings(0)).account.crashes, [].into());
}

#[test]
fn a_compiler_that_dies_when_another_engines_finding_is_confirmed_is_named() {
    let lab = Lab::new();
    let wrong: Arc<dyn Engine> = Arc::new(Faulty::reference(&[("shl", Fault::Crash)]));
    // Of the modules with a shift it gets only the probes, and the one that is confirmed.
    let dying = Replacing(|case, _| {
        let is_probe = || t27_gen::probes().iter().any(|it| it.program.source() == case.source());
        let message = "zig was killed by SIGSEGV".to_owned();
        let dies = case.source().contains("<<") && !is_probe();
        dies.then(|| Outcome::Rejected { stage: "zig".into(), message })
    });
    let both = Oracle::new([wrong, Arc::new(dying)]).unwrap();
    let crashes = lab.run(&Engines::new(both, Limits::DEFAULT), &lab.settings(0)).account.crashes;
    assert!(crashes.iter().any(|it| it.contains("zig was killed")), "{crashes:?}");
}

/// The model, but for the outcome that a function gives in its place.
struct Replacing(fn(&Case, &Outcome) -> Option<Outcome>);

impl Engine for Replacing {
    fn name(&self) -> EngineName {
        EngineName::T27B
    }

    fn role(&self) -> Role {
        Role::T27b
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let replace = |(case, right): (&&Case, _)| self.0(case, &right).unwrap_or(right);
        Ok(cases.iter().zip(Model.run(cases, limits)?).map(replace).collect())
    }
}

impl Replacing {
    fn engines(self) -> Engines {
        Engines::new(Oracle::new([Arc::new(self) as Arc<dyn Engine>]).unwrap(), Limits::DEFAULT)
    }
}

#[test]
fn a_trigger_does_not_excuse_a_reduction_that_was_given_up() {
    let lab = Lab::new();
    let engines = Replacing(|case, _| {
        let fails = case.source() == NEG_MODULE || case.source().lines().count() > 40;
        fails.then(|| Outcome::Rejected { stage: "t27b".into(), message: "no".to_owned() })
    });
    let engines = engines.engines();
    edit(&lab.record_neg(&engines), NEG_OF_BINARY, "function");
    let mut settings = lab.settings(2);
    let lane = Lane::new(Vec::new(), 1, Default::default(), Default::default());
    settings.profile = Some(Profile::new(vec![lane]).unwrap());
    let report = lab.run(&engines, &settings);
    assert!(report.findings.iter().any(|finding| !finding.minimal), "{:?}", report.reasons);
}

#[test]
fn a_false_assertion_that_is_refused_by_name_is_left_out_or_lost() {
    let lab = Lab::new();
    let engines = Replacing(|case, right| {
        let holds =
            matches!(right, Outcome::Ran(all) if all.iter().all(|it| it.end == TestEnd::Passed));
        let is_false = !holds && case.source().contains("assert(");
        is_false.then(|| Outcome::Unsupported(vec![Blocker::new("Thing", None)]))
    });
    let engines = engines.engines();
    assert_left_out(&lab.run(&engines, &lab.settings(0)), Standing::Allowed, "a false `assert`");
    let lost = lab.run(&engines.with_baseline(Faulty::t27b(&[]).oracle()), &lab.settings(0));
    assert!(lost.engines[&EngineName::T27B].lost.contains(&Construct::Assert));
}

#[test]
fn a_profile_that_still_avoids_a_mended_defect_is_named() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    lab.record_neg(&engines);
    let mut settings = lab.settings(0);
    settings.profile = Some(lab.run(&engines, &settings).profile.content);
    let is_named = |engines: &Engines| {
        let left_out = lab.run(engines, &settings).account.left_out;
        left_out.iter().any(|it| it.what.ends_with("triggers of no failing fixture: neg"))
    };
    assert!(!is_named(&engines) && is_named(&Faulty::t27b(&[]).engines()));
}

#[test]
fn what_a_profile_keeps_from_one_engine_or_under_a_fixtures_name_is_named() {
    let (lab, t27b) = (Lab::new(), Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]));
    lab.record_neg(&t27b.clone().engines());
    let both = [Arc::new(t27b) as Arc<dyn Engine>, Arc::new(Faulty::reference(&[]))];
    let engines = Engines::new(Oracle::new(both).unwrap(), Limits::DEFAULT);
    let wider = [("neg".to_owned(), "neg".parse().unwrap())].into();
    let lanes = vec![
        Lane::new(vec!["t27b".into()], 1, Construct::While.into(), wider),
        Lane::new(vec!["reference".into()], 1, Default::default(), Default::default()),
    ];
    let mut settings = lab.settings(0);
    settings.profile = Some(Profile::new(lanes).unwrap());
    let report = lab.run(&engines, &settings);
    assert_left_out(&report, Standing::Chosen, "the profile lacks for `t27b`: while");
    assert_left_out(&report, Standing::Chosen, "triggers of no failing fixture: neg");
}
