//! One run, from the probes to the report.

use std::fs;
use std::time::Duration;

use serde_json::Value;
use t27_fuzz::{Conclusion, Fixture, Fixtures, Origin, Report};
use t27_gen::{Choices, Trigger};
use t27_lang::Construct;
use t27_oracle::{Class, EngineName};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, NOT_OF_OPERATION};

#[test]
fn a_defect_becomes_a_small_fixture_that_quiets_the_next_run() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    let report = lab.run(&engines, &lab.settings(200));
    assert_eq!(report.conclusion, Conclusion::Findings);
    let counts = &report.counts;
    assert_eq!(counts.agree + counts.disagree, 200);
    assert_eq!(
        (counts.seeds.len() as u64, counts.classes[&Class::T27bBug]),
        (counts.disagree, counts.disagree)
    );
    let unreduced: u64 = report.unreduced.iter().map(|group| group.count).sum();
    let reduced: usize = report.findings.iter().map(|finding| finding.origins.len()).sum();
    assert_eq!(unreduced + reduced as u64, counts.disagree);

    let finding = &report.findings[0];
    assert!(finding.minimal && finding.source.lines().count() <= 12, "{}", finding.source);
    assert!(finding.file.starts_with("findings/t27b-bugs/crash-"), "{}", finding.file);
    let fixture = Fixture::read(&lab.path("out").join(&finding.file)).unwrap();
    assert!(NEG_OF_BINARY.parse::<Trigger>().unwrap().matches(fixture.program()));
    assert_eq!(
        fs::read_to_string(lab.path("out").join(&finding.markdown_file)).unwrap(),
        fixture.markdown()
    );

    let id = counts.seeds[0];
    let profile = t27_fuzz::read_profile(&lab.path("out").join(&report.profile.file)).unwrap();
    let case = t27_gen::generate(&profile, &Choices::of_case(1, id.case)).program;
    let saved = fs::read_to_string(lab.path("out").join(&report.saved[&id])).unwrap();
    assert!(
        saved.starts_with(case.source()) && saved.contains("// t27b: crash SIGSEGV"),
        "{saved}"
    );

    assert!(finding.title.starts_with("t27b: crash SIGSEGV (with "), "{}", finding.title);
    Fixtures::accept(&report, &lab.path("fixtures")).unwrap();
    assert_eq!(Fixtures::accept(&report, &lab.path("fixtures")).unwrap().len(), 0);
    assert_eq!(lab.run(&engines, &lab.settings(200)).conclusion, Conclusion::Clean);
    assert_eq!(fs::read_dir(lab.path("out/cases")).unwrap().count(), 0);
}

#[test]
fn what_is_not_reduced_or_not_confirmed_still_fails_the_run() {
    let lab = Lab::new();
    let mut settings = lab.settings(200);
    let unconfirmed =
        lab.run(&Faulty::t27b(&[(NOT_OF_OPERATION, Fault::CrashInBatch)]).engines(), &settings);
    assert_eq!((unconfirmed.conclusion, unconfirmed.findings.len()), (Conclusion::Findings, 0));
    assert_eq!(unconfirmed.unreduced[0].unconfirmed.len(), 1);

    (settings.reduce_time, settings.max_saved) = (Duration::ZERO, 2);
    let report = lab.run(&Faulty::t27b(&[(NOT_OF_OPERATION, Fault::Crash)]).engines(), &settings);
    assert_eq!((report.conclusion, report.findings.len()), (Conclusion::Findings, 0));
    assert_eq!(
        report.unreduced.iter().map(|group| group.count).sum::<u64>(),
        report.counts.disagree
    );
    assert!(report.saved.keys().eq(&report.counts.seeds[..2]));
}

#[test]
fn a_construct_is_left_out_only_where_the_engine_calls_it_unsupported() {
    let lab = Lab::new();
    let lacking =
        lab.run(&Faulty::t27b(&[("switch", Fault::Unsupported)]).engines(), &lab.settings(100));
    assert_eq!((lacking.conclusion, lacking.counts.agree), (Conclusion::Clean, 100));
    assert!(lacking.engines[&EngineName::T27B].unsupported.contains_key(&Construct::SwitchInt));
    assert_eq!(lacking.counts.constructs[&Construct::SwitchInt], 0);

    let broken = lab.run(&Faulty::t27b(&[("shl", Fault::Crash)]).engines(), &lab.settings(0));
    assert_eq!(broken.conclusion, Conclusion::Findings);
    assert_eq!(broken.findings[0].origins, [Origin::Probe(Construct::Shl)]);
    assert!(broken.profile.content.lanes()[0].without.is_empty());

    Fixtures::accept(&broken, &lab.path("fixtures")).unwrap();
    let known = lab.run(&Faulty::t27b(&[("shl", Fault::Crash)]).engines(), &lab.settings(0));
    assert_eq!(known.conclusion, Conclusion::Clean);
    assert_eq!(known.failed_probes[0].known.as_ref(), Some(&broken.findings[0].name));
}

#[test]
fn unjudged_cases_are_never_a_pass() {
    let lab = Lab::new();
    let report = lab.run(
        &Faulty::t27b(&[(NOT_OF_OPERATION, Fault::ToolFailure)]).engines(),
        &lab.settings(200),
    );
    assert_eq!(report.conclusion, Conclusion::Unchecked);
    assert_eq!(report.counts.agree + report.counts.unjudged, 200);
    assert!(report.counts.unjudged_causes.values().any(|cause| cause.contains("the disk is full")));
}

#[test]
fn the_report_keeps_other_keys_and_never_replaces_what_is_not_json() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[]).engines());
    let mut settings = lab.settings(3);
    settings.json = Some(lab.write("lab.json", "\u{feff}{\"bench\": [1],\r\n\"fuzz\": 0}"));
    lab.run(&engines, &settings);
    let json: Value = serde_json::from_slice(&fs::read(lab.path("lab.json")).unwrap()).unwrap();
    assert_eq!((&json["bench"][0], &json["fuzz"]["cases"]), (&1.into(), &3.into()));
    assert_eq!(Report::read(&lab.path("lab.json")).unwrap().counts.agree, 3);

    lab.write("lab.json", "my notes");
    let error = t27_fuzz::fuzz(&engines, &lab.fixtures(), &settings, &|_| {}).unwrap_err();
    assert!(error.to_string().contains("lab.json`: it is not a JSON object"), "{error}");
    assert_eq!(fs::read_to_string(lab.path("lab.json")).unwrap(), "my notes");
}

#[test]
fn a_run_that_its_time_ends_has_no_gap_and_says_how_to_repeat_it() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[]).engines());
    let mut settings = lab.settings(0);
    (settings.cases, settings.time, settings.first) = (None, Some(Duration::from_millis(1)), 50);
    let timed = lab.run(&engines, &settings);
    assert!(timed.counts.cases > 0 && !timed.partial);
    assert!(timed.repeat.contains(&format!("--cases {} --first 50 ", timed.counts.cases)));
    (settings.cases, settings.time) = (Some(timed.counts.cases), None);
    assert_eq!(lab.run(&engines, &settings).counts, timed.counts);
}

#[test]
fn a_profile_must_fit_the_engines() {
    let lab = Lab::new();
    let mut settings = lab.settings(1);
    settings.profile = Some(t27_fuzz::default_profile(&lab.fixtures()).unwrap());
    let error = t27_fuzz::fuzz(&Faulty::t27b(&[]).engines(), &lab.fixtures(), &settings, &|_| {});
    assert!(error.unwrap_err().to_string().ends_with("it has no case for the engine `t27b`"));
}

#[test]
fn other_keys_keep_every_digit_and_their_order() {
    let lab = Lab::new();
    let (first, last) = (r#""z": 1234.5678901234567"#, r#""a": [123456789012345678901234567890]"#);
    let mut settings = lab.settings(0);
    settings.json = Some(lab.write("lab.json", &format!(r#"{{{first}, "fuzz": 0, {last}}}"#)));
    lab.run(&Faulty::t27b(&[]).engines(), &settings);
    let text = fs::read_to_string(lab.path("lab.json")).unwrap();
    assert!(text.starts_with(&format!("{{\n  {first},\n")), "{text}");
    assert!(text.ends_with(&format!(",\n  {last}\n}}\n")), "{text}");
}

#[test]
fn a_run_that_cannot_begin_replaces_the_last_report() {
    let lab = Lab::new();
    let settings = lab.settings(1);
    assert_eq!(lab.run(&Faulty::t27b(&[]).engines(), &settings).conclusion, Conclusion::Clean);
    let broken = Faulty::t27b(&[("_", Fault::Crash)]).engines();
    let error = t27_fuzz::fuzz(&broken, &lab.fixtures(), &settings, &|_| {}).unwrap_err();
    let report = Report::read(&lab.path("out/latest.json")).unwrap();
    assert_eq!((report.conclusion, report.partial), (Conclusion::Unchecked, true));
    assert_eq!(report.reasons, [format!("the run could not begin: {error}")]);
    let merge = t27_fuzz::MergeSettings::new(lab.path("all"));
    assert!(t27_fuzz::merge(&[settings.out], &merge).is_err());
}

#[test]
fn refusals_by_name_are_ranked_and_fail_no_run_until_they_are_most_of_it() {
    let lab = Lab::new();
    let refusing = || Faulty::t27b(&[(NOT_OF_OPERATION, Fault::Unsupported)]);
    let report = lab.run(&refusing().engines(), &lab.settings(60));
    assert_eq!(report.conclusion, Conclusion::Clean, "{:?}", report.reasons);
    let [("Thing", own)] = report.counts.ranked_refusals(&EngineName::T27B)[..] else {
        panic!("{:?}", report.counts.refusals)
    };
    assert_eq!((own.cases, own.first), (report.counts.rejected, report.counts.seeds[0]));

    report.write_lab_summary(&lab.path("lab.json")).unwrap();
    let text = std::fs::read_to_string(lab.path("lab.json")).unwrap();
    let flat: serde_json::Value = serde_json::from_str(&text).unwrap();
    let count = |key: &str| flat[key].as_u64().unwrap();
    assert!(count("tests") > count("cases") && count("rejected") >= own.cases, "{flat}");
    assert_eq!(count("agree") + count("rejected"), count("tests"));

    let mut once = lab.settings(1);
    once.first = own.first.case;
    assert_eq!(lab.run(&refusing().engines(), &once).conclusion, Conclusion::Unchecked);
    let lost = refusing().engines().with_baseline(Faulty::t27b(&[]).oracle());
    once.reduce_time = std::time::Duration::ZERO;
    assert_eq!(lab.run(&lost, &once).conclusion, Conclusion::Findings);
}
