//! The repository's fixtures, and what becomes of a fixture over the life of a defect.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use t27_fuzz::{Conclusion, EngineSettings, Engines, Fixture, Fixtures, ReplayState, Status};
use t27_gen::Choices;
use t27_lang::{Construct, Ending, Fuel, TrapKind};
use t27_oracle::{Class, Engine, EngineName, Limits, Oracle};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, edit, states};

fn repository() -> Fixtures {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/t27");
    Fixtures::default().with_folder(&folder).unwrap()
}

#[test]
fn the_shipped_fixtures_are_the_repositorys() {
    let texts = |set: Fixtures| set.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(texts(Fixtures::shipped().unwrap()), texts(repository()));
}

#[test]
fn every_fixture_does_as_recorded_on_the_real_engines() {
    let (lab, fixtures) = (Lab::new(), repository());
    let mut settings = EngineSettings::default();
    // t27b's are replayed on its stand-in, by the tests of that.
    let own = || fixtures.iter().filter(|fixture| *fixture.engine() != EngineName::T27B);
    settings.names = own().map(|fixture| fixture.engine().to_string()).collect();
    let mut run = lab.settings(0);
    run.reduce_time = Duration::ZERO;
    let report =
        t27_fuzz::fuzz(&Engines::open(&settings).unwrap(), &fixtures, &run, &|_| {}).unwrap();
    assert_eq!(report.fixtures.iter().filter(|it| !it.name.contains('@')).count(), own().count());
    for replay in &report.fixtures {
        let recorded = match replay.status {
            Status::Open => ReplayState::StillFails,
            _ => ReplayState::StaysFixed,
        };
        assert_eq!(replay.state, recorded, "{}: {}", replay.name, replay.observed);
    }
}

#[test]
fn every_open_fixture_has_its_own_trigger_and_no_others() {
    let fixtures = repository();
    let open: Vec<_> = fixtures.iter().filter(|fixture| fixture.status() == Status::Open).collect();
    let mut wrong = Vec::new();
    for fixture in &open {
        let mut peers = open.iter().filter(|other| other.engine() == fixture.engine());
        // One without a trigger shows another effect of a cause, whose trigger keeps it out too.
        if fixture.triggers().is_empty() {
            let is_avoided = peers.any(|other| other.is_triggered_by(fixture.program()));
            let is_wrong_line = *fixture.engine() == EngineName::T27B;
            assert!(is_avoided || is_wrong_line, "{}", fixture.name());
            continue;
        }
        for other in peers {
            let due = other.name() == fixture.name();
            if other.is_triggered_by(fixture.program()) != due {
                let verb = if due { "lacks" } else { "has" };
                wrong.push(format!("{} {verb} the trigger of {}", fixture.name(), other.name()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_defect_is_avoided_while_it_lasts_and_may_not_change_or_come_back() {
    let lab = Lab::new();
    let broken = Faulty::t27b(&[(NEG_OF_BINARY, Fault::Value("5"))]).engines();
    let mended = Faulty::t27b(&[]).engines();
    let path = lab.record_neg(&broken);
    edit(&path, "// status: open\n", "// status: open\n//\n// cause: A hand\n//   added this.\n");

    let avoided = lab.run(&broken, &lab.settings(200));
    assert_eq!((avoided.conclusion, avoided.counts.agree), (Conclusion::Clean, 200));
    assert_eq!(states(&avoided), [ReplayState::StillFails]);
    assert!(avoided.fixtures[0].removed > 0);

    for other in [Fault::Value("6"), Fault::Crash] {
        let changed = lab.run(&Faulty::t27b(&[(NEG_OF_BINARY, other)]).engines(), &lab.settings(0));
        assert_eq!(
            (changed.conclusion, states(&changed)),
            (Conclusion::Findings, vec![ReplayState::Changed])
        );
    }
    let failing = Faulty::t27b(&[(NEG_OF_BINARY, Fault::ToolFailure)]).engines();
    assert_eq!(lab.run(&failing, &lab.settings(0)).conclusion, Conclusion::Unchecked);
    assert_eq!(states(&lab.run(&Faulty::reference(&[]).engines(), &lab.settings(0))), []);

    let passing = lab.run(&mended, &lab.settings(0));
    assert_eq!(
        (passing.conclusion, states(&passing)),
        (Conclusion::Clean, vec![ReplayState::NowPasses])
    );
    assert!(passing.profile.content.lanes()[0].avoid.is_empty());
    lab.fixtures().record_fixed(&passing, &lab.path("fixtures")).unwrap();
    let fixed = Fixture::read(&path).unwrap();
    assert_eq!(
        (fixed.status(), fixed.get("cause").unwrap()),
        (Status::Fixed, "A hand added this.".into())
    );
    assert_eq!(states(&lab.run(&mended, &lab.settings(0))), [ReplayState::StaysFixed]);

    let again = lab.run(&broken, &lab.settings(0));
    assert_eq!(
        (again.conclusion, states(&again)),
        (Conclusion::Findings, vec![ReplayState::Regressed])
    );
}

#[test]
fn without_avoidance_a_known_defect_fails_the_run_under_its_name() {
    let lab = Lab::new();
    let broken = Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines();
    lab.record_neg(&broken);
    let mut settings = lab.settings(200);
    settings.avoid = false;
    let report = lab.run(&broken, &settings);
    assert_eq!(report.conclusion, Conclusion::Findings);
    assert!(!report.fixtures[0].matched.is_empty());
    assert!(report.findings.iter().all(|finding| !finding.header.contains("symptom: value")));
}

#[test]
fn a_fault_of_t27b_under_a_trigger_of_the_reference_is_caught() {
    let lab = Lab::new();
    let real = Engines::open(&EngineSettings::default()).unwrap();
    lab.record_neg(&real);
    // The real reference has other defects than this one, which are not what is being tested.
    let known = Fixtures::shipped().unwrap().with_folder(&lab.path("fixtures")).unwrap();
    let t27b: Arc<dyn Engine> = Arc::new(Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]));
    let both = Oracle::new([real.oracle().engines()[0].clone(), t27b]).unwrap();
    let mut settings = lab.settings(400);
    settings.reduce_time = Duration::ZERO;
    let report =
        t27_fuzz::fuzz(&Engines::new(both, Limits::DEFAULT), &known, &settings, &|_| {}).unwrap();

    assert!(report.fixtures.iter().any(|f| f.name == "neg" && f.state == ReplayState::StillFails));
    assert!(report.counts.verdicts[&EngineName::T27B].contains_key(&Class::T27bBug));
    assert!(report.unreduced.iter().any(|group| group.signature.class == Class::T27bBug));
    assert_eq!(report.conclusion, Conclusion::Findings);
    for lane in report.profile.content.lanes() {
        assert_eq!(lane.avoid.contains_key("neg"), lane.audience != ["t27b"]);
    }
}

#[test]
fn the_table_of_defects_has_a_row_for_each_fixture_and_no_other() {
    let table = include_str!("../../../../docs/t27-defects.md").replace("\\|", "|");
    let fixtures = repository();
    for fixture in fixtures.iter() {
        let row = table.lines().find(|row| row.contains(&format!("[{}](", fixture.name())));
        assert!(row.is_some_and(|row| row.contains(fixture.title())), "{}", fixture.name());
    }
    assert_eq!(table.matches("(../fixtures/t27/").count(), fixtures.iter().count());
}

/// A trigger that is too wide makes runs quiet by testing less.
#[test]
fn the_shipped_triggers_leave_the_cases_their_size_constructs_and_traps() {
    const CASES: usize = 1600;
    let profile = t27_fuzz::default_profile(&repository()).unwrap();
    let generate = |case| t27_gen::generate(&profile, &Choices::of_case(1, case)).program;
    let programs: Vec<_> = (0..CASES as u64).map(generate).collect();
    let runs: Vec<_> = programs.iter().flat_map(|program| program.run(Fuel::DEFAULT)).collect();

    let long = programs.iter().filter(|program| program.source().lines().count() >= 60).count();
    assert!(long > CASES / 2, "{long} cases have 60 lines");
    let rare = Construct::ALL.iter().filter(|construct| {
        runs.iter().filter(|run| run.executed.contains(**construct)).count() < CASES * 3 / 100
    });
    // t27c 0.5.2 compiles no use of these.
    let broken = [
        Construct::CastBool,
        Construct::IfCapture,
        Construct::MissingReturn,
        Construct::OpenSlicing,
        Construct::CharLabel,
    ];
    assert_eq!(rare.copied().collect::<Vec<_>>(), broken);
    let rare = TrapKind::ALL.iter().filter(|kind| {
        let ends_in_it = |ending: &Ending| matches!(ending, Ending::Trapped(t) if t.kind == **kind);
        runs.iter().filter(|run| ends_in_it(&run.ending)).count() < CASES / 200
    });
    assert_eq!(rare.copied().collect::<Vec<_>>(), [TrapKind::MissingReturn]);
}

#[test]
fn only_an_open_fixture_may_be_unsupported() {
    let lab = Lab::new();
    let path = lab.record_neg(&Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    let lacking = Faulty::t27b(&[(NEG_OF_BINARY, Fault::Unsupported)]).engines();
    assert_eq!(states(&lab.run(&lacking, &lab.settings(0))), [ReplayState::Unsupported]);
    edit(&path, "status: open", "status: fixed");
    let again = lab.run(&lacking, &lab.settings(0));
    assert_eq!(
        (again.conclusion, states(&again)),
        (Conclusion::Findings, vec![ReplayState::Regressed])
    );
}

#[test]
fn fixtures_of_an_unknown_engine_are_counted() {
    let lab = Lab::new();
    let path = lab.record_neg(&Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines());
    let skipped = || lab.run(&Faulty::reference(&[]).engines(), &lab.settings(0)).not_replayed;
    assert_eq!(skipped(), [].into());
    edit(&path, "engine: t27b", "engine: t72b");
    assert_eq!(skipped(), [("t72b".into(), 1)].into());
}

#[test]
fn a_probe_is_known_only_if_it_fails_as_the_fixture_does() {
    let lab = Lab::new();
    let engines =
        |shl| Faulty::t27b(&[(NEG_OF_BINARY, Fault::Refused("zig")), ("shl", shl)]).engines();
    let path = lab.record_neg(&engines(Fault::Crash));
    edit(&path, "// trigger: ", "// trigger: shl\n// trigger: ");
    let mut settings = lab.settings(0);
    settings.reduce_time = Duration::ZERO;
    for (fault, known) in
        [(Fault::Refused("zig"), true), (Fault::Refused("t27c"), false), (Fault::Crash, false)]
    {
        let report = lab.run(&engines(fault), &settings);
        assert_eq!(report.failed_probes[0].known.is_some(), known);
        assert_eq!(report.conclusion == Conclusion::Clean, known);
    }
}

#[test]
fn a_trigger_that_starves_the_cases_fails_the_run_by_name() {
    let lab = Lab::new();
    let engines = Faulty::t27b(&[(NEG_OF_BINARY, Fault::Crash)]).engines();
    edit(&lab.record_neg(&engines), NEG_OF_BINARY, "_");
    let shards = ["0/2", "1/2"].map(|shard| {
        let mut settings = lab.settings(4);
        (settings.shard, settings.out) = (shard.parse().unwrap(), lab.path(&shard[..1]));
        assert_eq!(lab.run(&engines, &settings).conclusion, Conclusion::Unchecked);
        settings.out
    });
    let whole = t27_fuzz::merge(&shards, &t27_fuzz::MergeSettings::new(lab.path("all"))).unwrap();
    assert_eq!((whole.conclusion, whole.counts.starved), (Conclusion::Unchecked, 4));
    assert!(whole.reasons[0].contains("those of neg ("), "{:?}", whole.reasons);
}
