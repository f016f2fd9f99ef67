//! One `llvm-cov` over a whole corpus.

use cov_exec::CorpusProfile;
use cov_preflight::Interpretation;

use crate::{campaign, conduct, line_of, patient, points, reaches};

#[test]
fn an_audit_names_each_difference_and_leaves_out_failed_runs() {
    for interpretation in [Interpretation::LinesAndBranches, Interpretation::Regions] {
        let subject = conduct(&campaign().with_interpretation(interpretation));
        let inputs = ["panic", "abc", "abort", "exit 3", "child", "abc"];
        let profile = CorpusProfile::collect(&subject, &patient(), inputs).unwrap();
        assert_eq!((profile.failed(), subject.ledger().attempts()), (&[0, 2, 3][..], 0));

        let mut frontier = points(&subject, "abc");
        frontier.merge(&points(&subject, "child")).unwrap();
        assert_eq!(profile.points(), &frontier);
        assert!(profile.audit(&frontier).unwrap().agrees());

        let other = points(&subject, "show");
        let audit = profile.audit(&other).unwrap();
        assert!(!audit.agrees() && reaches(audit.unconfirmed(), "CONDUCT_SETTING"));
        assert_eq!(audit.unconfirmed(), &other.difference(&frontier));
        assert_eq!(audit.unexpected(), &frontier.difference(&other));

        let lcov = profile.lcov().unwrap();
        assert!(lcov.contains(&format!("\nDA:{},2\n", line_of("let all ="))), "{lcov}");
        assert!(lcov.contains(&format!("\nDA:{},0\n", line_of("create_dir"))), "{lcov}");
    }
}

#[test]
fn a_corpus_collected_in_parts_has_the_counts_of_the_whole() {
    let subject = conduct(&campaign());
    let collect = |inputs: &[&str]| CorpusProfile::collect(&subject, &patient(), inputs).unwrap();
    let whole = collect(&["abc", "panic", "abort", "", "abc"]);
    let mut parts = collect(&["abc", "panic"]);
    parts.append(collect(&[])).unwrap();
    parts.append(collect(&["abort", "", "abc"])).unwrap();
    assert_eq!((parts.failed(), parts.points()), (whole.failed(), whole.points()));
    assert_eq!((parts.files(), parts.lcov().unwrap()), (whole.files(), whole.lcov().unwrap()));

    let other = conduct(&campaign().with_revision("another"));
    assert!(parts.append(CorpusProfile::collect(&other, &patient(), [""; 0]).unwrap()).is_err());
}

#[test]
fn an_empty_corpus_reaches_nothing() {
    let subject = conduct(&campaign());
    let profile = CorpusProfile::collect(&subject, &patient(), [""; 0]).unwrap();
    assert!(profile.audit(&subject.no_points()).unwrap().agrees());
    assert!(profile.lcov().unwrap().contains("\nLH:0\n"));
    let lines = &profile.files()[0].lines;
    assert!(!lines.is_empty() && lines.iter().all(|&(_, count)| count == 0));
}
