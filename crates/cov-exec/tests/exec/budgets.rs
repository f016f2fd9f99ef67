//! Each budget at its edge.

use cov_exec::{Error, Observation, Subject};
use cov_preflight::{Budget, CoverageBudgets, Interpretation, Reader};

use crate::{campaign, case_folders, conduct, observe, patient};

fn subject(budgets: CoverageBudgets) -> Subject {
    conduct(&campaign().with_budgets(budgets))
}

fn refused(result: Result<Observation, Error>) -> Option<Budget> {
    match result {
        Ok(_) => None,
        Err(Error::Budget { budget, .. }) => Some(budget),
        Err(other) => panic!("{other}"),
    }
}

fn spent(subject: &Subject) -> (u64, u64) {
    (subject.ledger().attempts(), subject.ledger().candidate_bytes())
}

#[test]
fn the_last_attempt_runs_and_the_next_spends_nothing() {
    let subject = subject(CoverageBudgets::default().with_attempts(2));
    assert_eq!(refused(observe(&subject, "a")), None);
    assert_eq!(refused(observe(&subject, "abort")), None);
    assert_eq!(refused(observe(&subject, "a")), Some(Budget::Attempts));
    assert_eq!((spent(&subject), case_folders(&subject)), ((2, 6), 0));

    subject.run(&patient(), b"a").unwrap();
    assert_eq!(spent(&subject), (2, 6));
}

#[test]
fn candidate_bytes_may_be_reached_and_not_passed() {
    let subject = subject(CoverageBudgets::default().with_candidate_bytes(5));
    assert_eq!(refused(observe(&subject, "123")), None);
    assert_eq!(refused(observe(&subject, "123")), Some(Budget::CandidateBytes));
    assert_eq!(spent(&subject), (1, 3));
    assert_eq!(refused(observe(&subject, "12")), None);
    assert_eq!(refused(observe(&subject, "")), None);
    assert_eq!(refused(observe(&subject, "1")), Some(Budget::CandidateBytes));
}

#[test]
fn threads_and_batches_share_one_ledger() {
    let subject = subject(CoverageBudgets::default().with_attempts(110));
    assert!(subject.ledger().charge(111, 1).is_err());
    assert!(subject.ledger().charge(1, u64::MAX).is_err());
    subject.ledger().charge(100, 7).unwrap();
    let observed: usize = std::thread::scope(|scope| {
        let work = || (0..5).filter(|_| refused(observe(&subject, "a")).is_none()).count();
        [(); 4].map(|()| scope.spawn(work)).into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!((observed, spent(&subject)), (10, (110, 17)));
}

/// The size of what each reader reads is measured apart from it, with the tools themselves.
#[test]
fn export_bytes_may_be_reached_and_not_passed() {
    let plain = conduct(&campaign());
    let folder = tempfile::tempdir().unwrap();
    let run =
        |job: supervisor::Job| job.current_dir(folder.path()).run().unwrap().stdout.len() as u64;
    let tools = plain.ready().toolchain();
    run(supervisor::Job::new(plain.program()).env("LLVM_PROFILE_FILE", "raw"));
    run(supervisor::Job::new(tools.llvm_profdata()).args(["merge", "raw", "-o", "indexed"]));
    let export = |flags: [&str; 2]| {
        let job =
            supervisor::Job::new(tools.llvm_cov()).args(["export", "--instr-profile=indexed"]);
        run(job.args(flags).arg(plain.program()))
    };
    let lines = Interpretation::LinesAndBranches;
    for (reader, interpretation, size) in [
        (Reader::Direct, lines, folder.path().join("raw").metadata().unwrap().len()),
        (Reader::Llvm, lines, export(["--format=lcov", "--skip-functions"])),
        (Reader::Llvm, Interpretation::Regions, export(["--format=text", "--skip-expansions"])),
    ] {
        for (limit, expected) in [(size, None), (size - 1, Some(Budget::ExportBytes))] {
            let campaign = campaign().with_reader(reader).with_interpretation(interpretation);
            let budgets = CoverageBudgets::default().with_export_bytes(limit);
            let subject = conduct(&campaign.with_budgets(budgets));
            assert_eq!(refused(observe(&subject, "")), expected, "{reader:?} {interpretation:?}");
            assert_eq!((spent(&subject), case_folders(&subject)), ((1, 0), 0));
        }
    }
}
