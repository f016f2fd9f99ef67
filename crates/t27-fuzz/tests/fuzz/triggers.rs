//! Guessed triggers, and what the triggers of fixtures take out of a run.

use t27_fuzz::{Accepted, Conclusion, Fixtures, Origin};
use t27_lang::{Construct, Program};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, edit};

#[test]
fn a_guess_spares_the_uses_of_a_construct_that_pass() {
    let lab = Lab::new();
    let engines = Faulty::t27b(&[("(while:has break)", Fault::Refused("zig"))]).engines();
    let function = |body: &str| {
        format!(
            "module M; fn f(a: u8) -> u8 {{ {body} return a; }} test t {{ assert_eq(f(1), 1); }}"
        )
    };
    let path = lab.write("m.t27", &function("while (a > 0) { if (a == 1) { break; } }"));
    let time = std::time::Duration::MAX;
    let recorded = t27_fuzz::reduce(&engines, &Fixtures::default(), &path, time, &|_| {});
    let recorded = recorded.unwrap().unwrap();
    let test = recorded.trigger_test.unwrap();
    assert!(test.kept && test.matches_case && test.avoiding > 0, "{test:?}");
    for body in ["for (0..9) |_| { break; }", "while (a > 1) { return 2; }"] {
        let passing = Program::parse(&function(body)).unwrap();
        assert!(!recorded.fixture.is_triggered_by(&passing), "{test}");
    }
}

#[test]
fn a_module_that_is_not_reduced_gets_no_untested_guess() {
    let lab = Lab::new();
    let engines = Faulty::t27b(&[("neg", Fault::Crash)]).engines();
    let path = lab.write("m.t27", crate::support::NEG_MODULE);
    let whole = t27_fuzz::record(&engines, &Fixtures::default(), &path).unwrap().unwrap();
    assert!(whole.trigger_test.is_none() && whole.fixture.triggers().is_empty());
}

#[test]
fn a_refused_construct_is_one_finding_and_leaves_most_cases_to_run() {
    let lab = Lab::new();
    let engines = Faulty::t27b(&[
        ("(function:signed:has tail-expression)", Fault::Refused("zig")),
        ("tail-expression", Fault::Refused("t27c")),
    ]);
    let report = lab.run(&engines.engines(), &lab.settings(200));
    let [finding] = &report.findings[..] else { panic!("{:#?}", report.findings) };
    assert!(finding.origins.contains(&Origin::Probe(Construct::TailExpression)));
    assert!((1..20).contains(&report.counts.rejected), "{}", report.counts.rejected);
    assert_eq!((report.conclusion, finding.also.len()), (Conclusion::Findings, 1));

    assert_eq!(report.finding(&finding.id[..4]).unwrap(), finding);
    assert_eq!(report.finding(&format!("out/{}", finding.markdown_file)).unwrap(), finding);
    assert!(report.finding("").is_err());
    let Accepted::Written(path) = finding.accept(&lab.path("fixtures")).unwrap() else { panic!() };
    let moved = lab.path("fixtures").join(path.file_name().unwrap());
    std::fs::rename(path, &moved).unwrap();
    assert_eq!(finding.accept(&lab.path("fixtures")).unwrap(), Accepted::Exists(moved));
}

#[test]
fn a_trigger_that_takes_a_working_construct_or_a_kind_of_trap_out_is_named() {
    let (lab, engines) = (Lab::new(), Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    edit(&lab.record_neg(&engines), NEG_OF_BINARY, "(any neg break traps-overflow)");
    let account = lab.run(&engines, &lab.settings(200)).account;
    let traps: Vec<_> = account.kept_out_traps.iter().map(ToString::to_string).collect();
    assert_eq!(traps, ["neg keeps out every `overflow` trap"]);
    let said: Vec<_> = account.kept_out.iter().map(ToString::to_string).collect();
    assert!(
        said.contains(&"neg keeps out every `break`, though its probe passes".into()),
        "{said:?}"
    );
}

#[test]
fn a_missed_trap_does_not_make_a_trigger_of_every_such_trap() {
    let lab = Lab::new();
    let engines = Faulty::t27b(&[("traps-division-by-zero", Fault::Value("5"))]).engines();
    let module = "module M; fn f(a: u8) -> u8 { return 9 / a; } test t { assert_eq(f(0), 1); }";
    let (path, time) = (lab.write("m.t27", module), std::time::Duration::MAX);
    let recorded = t27_fuzz::reduce(&engines, &Fixtures::default(), &path, time, &|_| {});
    // No variant both traps and passes, so nothing shows what the failure takes.
    let recorded = recorded.unwrap().unwrap();
    assert!(!recorded.trigger_test.unwrap().kept && recorded.fixture.triggers().is_empty());
}
