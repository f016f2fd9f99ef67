//! Advice on guards: which tests a proof does not need, and which would make a refuted rule true.
//!
//! Each is found by writing the rule out with another guard, and proving that. So what is shown is
//! the very text that was proved.

use std::collections::BTreeSet;
use std::time::Duration;

use rule_lang::Rule;
use smt_terms::Value;

use crate::counterexample::Counterexample;
use crate::numbers::signed;
use crate::pool::SolverError;
use crate::verdict::Verdict;

/// What a suggestion may cost. Nobody asked for it, and the refutation is waiting to be shown.
const FOR_A_SUGGESTION: Duration = Duration::from_secs(1);

/// What a rule gets without one of its tests. Its author has seen it proved with them.
const WITHOUT_A_TEST: Duration = Duration::from_secs(10);

/// More constants than an instruction has would make hundreds of guards to try.
const MAX_CONSTANTS: usize = 3;

/// The sizes of the usual immediates, largest first.
const IMMEDIATE_BITS: [u32; 16] = [32, 31, 26, 20, 16, 15, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4];

/// Tests of a proved rule's guard that can all go at once.
pub(crate) fn needless_tests(
    rule: &Rule,
    prove: impl Fn(&Rule, Duration) -> Verdict,
) -> Result<Vec<String>, SolverError> {
    let (tests, mut kept, mut needless) = (rule.guard_tests(), Vec::new(), Vec::new());
    for (at, test) in tests.iter().enumerate() {
        let others = [&kept, &tests[at + 1..]].concat();
        match verdict_with(&others, rule, &prove, WITHOUT_A_TEST) {
            Verdict::Discharged => needless.push(test.clone()),
            Verdict::Error(error) => return Err(error),
            _ => kept.push(test.clone()),
        }
    }
    Ok(needless)
}

/// A test of its constants that, added to its guard, makes a refuted rule proved.
pub(crate) fn suggested_test(
    rule: &Rule,
    found: &Counterexample,
    prove: impl Fn(&Rule, Duration) -> Verdict,
) -> Result<Option<String>, SolverError> {
    let (own, constants) = (rule.guard_tests(), rule.constants());
    let constants = &constants[..constants.len().min(MAX_CONSTANTS)];
    for test in candidates(constants, found, rule.width()) {
        let tests = [&own[..], std::slice::from_ref(&test)].concat();
        match verdict_with(&tests, rule, &prove, FOR_A_SUGGESTION) {
            Verdict::Discharged => return Ok(Some(test)),
            Verdict::Error(error) => return Err(error),
            // Most of the others would take as long.
            Verdict::GaveUp(_) => break,
            _ => {}
        }
    }
    Ok(None)
}

fn verdict_with(
    tests: &[String],
    rule: &Rule,
    prove: impl Fn(&Rule, Duration) -> Verdict,
    time: Duration,
) -> Verdict {
    match rule.with_guard(tests) {
        Ok(rule) => prove(&rule, time),
        // Written out, it is past a limit.
        Err(_) => Verdict::Invalid(Vec::new()),
    }
}

/// Tests that a compiler can run, those that admit the most values first.
fn candidates(constants: &[(&str, u32)], found: &Counterexample, rule_width: u32) -> Vec<String> {
    // Each with the bits of information that it leaves the constant, doubled to make room for ties.
    let mut all: Vec<(u32, String)> = Vec::new();
    for (at, &(k, width)) in constants.iter().enumerate().filter(|(_, it)| it.1 <= i128::BITS) {
        let mut add = |freedom: u32, test: String| all.push((2 * width - freedom, test));
        let greatest = i128::MAX >> (i128::BITS - width);
        let refuting = found.variables().find_map(|(name, value)| match value {
            Value::Bits(bits) if name == k => i128::try_from(signed(bits)).ok(),
            _ => None,
        });
        for value in [0, -1, 1, -greatest - 1, greatest].into_iter().chain(refuting) {
            add(2 * width, format!("(not (= {k} {value}))"));
        }
        for test in [">=", "<=", ">", "<"] {
            add(2 * width - 1, format!("({test} {k} 0)"));
        }
        for &(j, _) in constants[..at].iter().filter(|other| other.1 == width) {
            add(2 * width, format!("(not (= {j} {k}))"));
            for test in ["<=", ">=", "<", ">"] {
                add(2 * width - 1, format!("({test} {j} {k})"));
            }
            add(1, format!("(= {j} {k})"));
        }
        for bit in 0..2 {
            add(2 * width - 2, format!("(= (extract 0 0 {k}) {bit})"));
        }
        let range = |low: i128, end: i128| format!("(and (>= {k} {low}) (< {k} {end}))");
        for bits in IMMEDIATE_BITS.into_iter().filter(|bits| *bits < width) {
            add(2 * bits, range(-(1 << (bits - 1)), 1 << (bits - 1)));
            add(2 * bits, range(0, 1 << bits));
        }
        let few = 2 * width.ilog2();
        add(few, range(0, rule_width.into()));
        add(few, format!("(power_of_two.i{width} {k})"));
        add(few, format!("(and (> {k} 0) (power_of_two.i{width} {k}))"));
        add(few, range(1, rule_width.into()));
        for value in [0, 1, -1] {
            add(0, format!("(= {k} {value})"));
        }
    }
    all.sort_by_key(|(lost, _)| *lost);
    let mut seen = BTreeSet::new();
    all.into_iter().map(|(_, test)| test).filter(|test| seen.insert(test.clone())).collect()
}
