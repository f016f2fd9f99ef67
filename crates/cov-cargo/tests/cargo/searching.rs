//! What a scout finds, and what it spends.

use cov_cargo::{Allowance, is_rejected, literals};

use crate::support::{Search, observe, settings, stderr, subject};

#[test]
fn each_planted_panic_falls() {
    for (target, words) in
        [("magic_string", "string"), ("constant", "constant"), ("length_field", "length")]
    {
        let mut search = Search::new(subject("planted", target, ""), settings(1));
        search.until(|search| !search.suspects.is_empty());
        let said = stderr(&search.subject, &search.suspects[0]);
        assert!(said.contains(&format!("planted behind a {words}")), "{said}");
    }
}

#[test]
fn the_harvest_follows_a_named_constant() {
    let tokens = literals(&subject("planted", "constant", ""));
    assert!(tokens.contains(&vec![0x5e, 0xc7, 0xa9, 0x1d]));
    assert!(!tokens.contains(&b"planted behind a constant".to_vec()));
}

#[test]
fn a_rejected_input_is_never_proposed() {
    let mut search = Search::new(subject("forms", "typed", ""), settings(1));
    search.until(|search| !search.suspects.is_empty());
    assert!(stderr(&search.subject, &search.suspects[0]).contains("the typed bug"));
    assert!(search.kept.len() >= 2 && search.unconfirmed == 0);
    for input in &search.kept {
        assert!(!is_rejected(observe(&search.subject, input).stderr_tail()), "{input:?}");
    }
}

#[test]
fn a_custom_mutator_and_crossover_make_the_inputs() {
    let mut search = Search::new(subject("forms", "hooked", ""), settings(1));
    let has =
        |search: &Search, body: &[u8]| search.suspects.iter().any(|s| s[8..].starts_with(body));
    search.until(|search| has(search, b"mutated") && has(search, b"x\x01\x02\x03"));
}

#[test]
fn one_seed_gives_one_search_even_through_crashes() {
    let subject = subject("forms", "awkward", "abort");
    let search = |seed| {
        let mut search = Search::new(subject.clone(), settings(seed));
        search.until(|search| search.suspects(b"trap") && search.runs > 50_000);
        (search.kept, search.suspects, search.runs)
    };
    assert_eq!(search(5), search(5));
    assert_ne!(search(5), search(6));
}

#[test]
fn an_allowance_is_spent_to_its_edge_and_never_passed() {
    let subject = subject("forms", "awkward", "panic");
    for (runs, bytes) in
        [(0, 100), (1, 100), (7, 10_000), (5_000, u64::MAX), (1 << 30, 0), (1 << 30, 999)]
    {
        let mut search = Search::new(subject.clone(), settings(runs).max_len(9));
        let (mut runs_left, mut bytes_left) = (runs, bytes);
        loop {
            let report = search.scout.search(Allowance::new(runs_left).bytes(bytes_left)).unwrap();
            runs_left = runs_left.checked_sub(report.executions()).unwrap();
            bytes_left = bytes_left.checked_sub(report.bytes()).unwrap();
            assert!(report.bytes() <= 9 * report.executions());
            if report.executions() == 0 {
                break;
            }
        }
        assert!(runs_left == 0 || bytes_left == 0, "{runs_left} runs, {bytes_left} bytes left");
    }
}

#[test]
fn the_work_of_a_process_that_died_is_counted() {
    let mut search = Search::awkward("abort");
    let report = search.triage(&["trap"]);
    assert_eq!((report.executions(), report.bytes()), (1, 4));
}

#[test]
fn triage_proposes_only_what_adds_points_and_runs_little_twice() {
    let mut inputs: Vec<Vec<u8>> = (0..50_000).map(|n| format!("input {n}").into_bytes()).collect();
    (inputs[20_000], inputs[30_000], inputs[49_999]) =
        ("gxxx".into(), "gyyy".into(), "goxx".into());
    let mut search = Search::awkward("");
    let report = search.triage(&inputs);
    assert_eq!(report.proposals(), [&b"input 0"[..], b"gxxx", b"goxx"]);
    assert!((50_000..51_000).contains(&report.executions()), "{}", report.executions());

    // Another scout takes them as parents, and does not propose what is known.
    let mut other = Search::new(search.subject.clone(), settings(2));
    other.scout.settle(&search.frontier);
    assert!(other.triage(&search.kept).proposals().is_empty());
}

#[test]
fn the_users_dictionary_is_used() {
    // The target computes this, so that no literal of its source gives it away.
    let token: Vec<u8> = (b'a'..=b'z').rev().collect();
    let settings = settings(1).dictionary(vec![token.clone()]);
    let mut search = Search::new(subject("forms", "awkward", "secret"), settings);
    search.until(|search| search.suspects(&token));
}
