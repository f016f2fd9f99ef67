//! Each route against the evaluator, over every value at small widths.

use fastrand::Rng;
use smt_terms::Op::*;
use smt_terms::{Bits, Float, Format, Memory, Op, Sort, TermId, Terms, Value};

use super::{Abstraction, Attempt, integers, normalized, powers, remainders, rotations};
use crate::assignment::{Assignment, NOTABLE_FLOATS};
use crate::goal::{Goal, width};
use crate::pool::{Answer, Budget, CheckOptions, Context, ProcessPool};
use crate::smt::Exact;

const NONLINEAR: [Op; 5] = [BvMul, BvUdiv, BvSdiv, BvUrem, BvSrem];
const BITWISE: [Op; 6] = [BvAnd, BvOr, BvXor, BvShl, BvLshr, BvAshr];
const LINEAR: [Op; 8] = [BvAdd, BvSub, BvUlt, BvUle, BvSlt, BvSle, Eq, Concat];

/// An arena with the variables `x` and `y`.
fn arena(bits: u32) -> (Terms, TermId, TermId) {
    let mut terms = Terms::new(64, 8);
    let [x, y] = ["x", "y"].map(|name| terms.variable(name, Sort::Bits(bits)));
    (terms, x, y)
}

fn unguarded(mut terms: Terms, claim: TermId) -> Goal {
    Goal { guard: terms.boolean(true), terms, claim }
}

/// Every value of `x` and `y`.
fn assignments(terms: &Terms) -> impl Iterator<Item = Assignment> + use<> {
    let bits = width(terms, terms.variables()[0].term());
    (0..1 << (2 * bits)).map(move |both: u128| Assignment {
        variables: [both, both >> bits].map(|value| Value::Bits(Bits::new(bits, value))).into(),
        memory: Memory::filled(0),
    })
}

fn holds(goal: &Goal) -> bool {
    assignments(&goal.terms).all(|values| values.refutes(goal) == Some(false))
}

/// Every operator on bitvectors, with the number of its arguments.
fn operators(bits: u32) -> Vec<(Op, usize)> {
    let binary = [&NONLINEAR[..], &BITWISE, &LINEAR, &[And, Or]].concat();
    let mut unary = vec![BvNeg, BvNot, Not];
    for high in 0..2 * bits {
        unary.extend((0..=high).map(|low| Extract { high, low }));
        unary.extend([SignExtend { to: high + 1 }, ZeroExtend { to: high + 1 }]);
    }
    let with = |ops: Vec<Op>, arity| ops.into_iter().map(move |op| (op, arity));
    with(binary, 2).chain(with(unary, 1)).chain([(Ite, 3)]).collect()
}

/// An arena of terms that are put together at random, each from earlier ones.
fn random_terms(seed: u64) -> Terms {
    let mut rng = Rng::with_seed(seed);
    let bits = rng.u32(1..=3);
    let (mut terms, ..) = arena(bits);
    terms.constant(Bits::new(bits, rng.u128(..)));
    terms.boolean(rng.bool());
    let operators = operators(bits);
    while terms.ids().len() < 30 {
        let (op, arity) = operators[rng.usize(..operators.len())].clone();
        // Most choices are ill sorted. More tries keep the choosy operators from being rare.
        for _ in 0..20 {
            let args: Vec<_> = (0..arity).filter_map(|_| rng.choice(terms.ids())).collect();
            if terms.apply(op.clone(), &args).is_ok() {
                break;
            }
        }
    }
    terms
}

/// Asserts that `term` keeps its value under both rewrites, and returns whether one changed it.
fn rewrites_keep(terms: &Terms, term: TermId) -> bool {
    // A rewrite does not care that this claim is no truth value.
    let goal = unguarded(terms.clone(), term).rebuild(Terms::build);
    let rewritten = [normalized(&goal), remainders::rewritten(&normalized(&goal))];
    for values in assignments(terms) {
        let before = values.evaluate(&goal.terms);
        for new in &rewritten {
            let after = values.evaluate(&new.terms);
            assert_eq!(before.value(goal.claim), after.value(new.claim), "{values:?} {goal:?}");
        }
    }
    rewritten[1].subterms().len() != goal.subterms().len()
}

#[test]
fn rewrites_keep_every_field_of_every_operation_on_extended_operands() {
    for (bits, to) in [(1, 2), (2, 2), (2, 3), (2, 4), (3, 4), (3, 6), (4, 5)] {
        let extensions = [SignExtend { to }, ZeroExtend { to }];
        for (op, pick) in
            operators(0).into_iter().flat_map(|op| (0..4).map(move |n| (op.clone(), n)))
        {
            let (mut terms, x, y) = arena(bits);
            let x = terms.build(extensions[pick & 1].clone(), &[x]);
            let y = terms.build(extensions[pick >> 1].clone(), &[y]);
            let Ok(whole) = terms.apply(op.0, &[x, y, x][..op.1]) else { continue };
            rewrites_keep(&terms, whole);
            for high in 0..terms.sort(whole).width().unwrap_or(0) {
                for low in 0..=high {
                    let field = terms.build(Extract { high, low }, &[whole]);
                    rewrites_keep(&terms, field);
                }
            }
        }
    }
}

#[test]
fn rewrites_keep_the_value_of_random_terms() {
    let mut changed = 0;
    for terms in (0..400).map(random_terms) {
        changed += terms.ids().filter(|&term| rewrites_keep(&terms, term)).count();
    }
    assert!(changed > 1000, "only {changed} terms were rewritten at all");
}

#[test]
fn a_remainder_computed_wider_becomes_the_same_term() {
    let (mut terms, x, y) = arena(16);
    let narrow = terms.build(BvSrem, &[x, y]);
    let [x, y] = [x, y].map(|variable| terms.build(SignExtend { to: 32 }, &[variable]));
    let wide = terms.build(BvSrem, &[x, y]);
    let cut = terms.build(Extract { high: 15, low: 0 }, &[wide]);
    let same = terms.build(Eq, &[narrow, cut]);
    assert!(remainders::rewritten(&unguarded(terms, same)).is_trivial());
}

/// For every set of values that a guard can admit, and every one value at which a claim can fail.
#[test]
fn the_powers_prove_a_goal_only_if_it_holds_and_they_cover_its_guard() {
    const BITS: u32 = 3;
    for (admitted, failing) in (0..256_u32).flat_map(|set| (0..8).map(move |k| (set, k))) {
        let (mut terms, _, k) = arena(BITS);
        let is = |terms: &mut Terms, value: u32| {
            let value = terms.constant(Bits::new(BITS, value.into()));
            terms.build(Eq, &[k, value])
        };
        let mut guard = terms.boolean(false);
        for value in (0..8).filter(|value| admitted >> value & 1 == 1) {
            let case = is(&mut terms, value);
            guard = terms.build(Or, &[guard, case]);
        }
        let fails = is(&mut terms, failing);
        let claim = terms.build(Not, &[fails]);
        let goal = Goal { terms, guard, claim };
        let only_powers = admitted & !0b1_0110 == 0;
        assert_eq!(powers::cases(&goal, 1).iter().all(holds), only_powers && holds(&goal));
    }
}

#[test]
fn each_power_of_two_keeps_the_value_of_random_terms() {
    for terms in (0..100).map(random_terms) {
        for term in terms.ids() {
            let goal = unguarded(terms.clone(), term);
            for case in &powers::cases(&goal, 1)[1..] {
                let mut admitted = 0;
                for values in assignments(&terms) {
                    let (before, after) = (values.evaluate(&terms), values.evaluate(&case.terms));
                    if after.truth(case.guard) == Some(true) {
                        assert_eq!(
                            before.value(term),
                            after.value(case.claim),
                            "{values:?} {goal:?}"
                        );
                        admitted += 1;
                    }
                }
                assert_eq!(admitted, 1 << width(&terms, terms.variables()[0].term()));
            }
        }
    }
}

#[test]
fn what_is_beyond_a_proved_goal_has_the_same_counterexamples() {
    let mut narrowed = 0;
    for terms in (0..60).map(random_terms) {
        let truths: Vec<_> =
            terms.ids().filter(|&term| terms.sort(term) == Sort::Bool).take(4).collect();
        let pairs =
            truths.iter().flat_map(|&guard| truths.iter().map(move |&claim| (guard, claim)));
        let goals: Vec<_> =
            pairs.map(|(guard, claim)| Goal { terms: terms.clone(), guard, claim }).collect();
        for proved in goals.iter().filter(|goal| holds(goal)) {
            for goal in &goals {
                let rest = goal.clone().beyond(&proved.rebuild(Terms::build));
                narrowed += usize::from(rest.guard != goal.guard);
                assert!(
                    assignments(&terms).all(|values| values.refutes(&rest) == values.refutes(goal))
                );
            }
        }
    }
    assert!(narrowed > 100);
}

/// Whether z3 answers `unsat` to all of an attempt. What it finds must be a counterexample
/// wherever the attempt says so.
fn proves(solver: &ProcessPool, goal: &Goal, attempt: &Attempt) -> bool {
    let budget = Budget(solver.timeout());
    let options = CheckOptions { context: Context::Shared, tactic: attempt.tactic, budget };
    attempt.queries.iter().all(|query| {
        let (answer, reply) = solver.check(query, options).unwrap();
        assert_ne!(answer, Answer::Unknown, "{query:?}");
        if answer == Answer::Sat && attempt.exact {
            let found = query.values.read(&goal.terms, &reply).unwrap();
            assert_eq!(found.refutes(goal), Some(true), "{reply} for {query:?}");
        }
        answer == Answer::Unsat
    })
}

/// That `term` has the value that the evaluator gives it in each of these rows; or, with `lie`,
/// that in the last row it has not.
fn table(terms: &Terms, term: TermId, rows: &[Assignment], lie: bool) -> Goal {
    let goal = unguarded(terms.clone(), term).rebuild(Terms::build);
    let mut terms = goal.terms.clone();
    let is = |terms: &mut Terms, term, value: &Value| {
        let value = match value {
            Value::Bool(truth) => terms.boolean(*truth),
            Value::Bits(bits) => terms.constant(bits.clone()),
            Value::Float(float) => {
                let bits = terms.constant(Bits::new(float.format().bits(), float.to_bits()));
                terms.build(FloatFromBits(float.format()), &[bits])
            }
            other => unreachable!("no table holds {other:?}"),
        };
        terms.build(Eq, &[term, value])
    };
    let rows = rows
        .iter()
        .filter_map(|row| Some((row, row.evaluate(&goal.terms).value(goal.claim)?.clone())));
    let mut claim = terms.boolean(true);
    let mut rows = rows.peekable();
    while let Some((row, result)) = rows.next() {
        let mut entry = is(&mut terms, goal.claim, &result);
        if lie && rows.peek().is_none() {
            entry = terms.build(Not, &[entry]);
        }
        for (variable, value) in goal.terms.variables().iter().zip(&row.variables) {
            let here = is(&mut terms, variable.term(), value);
            let elsewhere = terms.build(Not, &[here]);
            entry = terms.build(Or, &[elsewhere, entry]);
        }
        claim = terms.build(And, &[claim, entry]);
    }
    unguarded(terms, claim)
}

#[test]
fn bit_blasting_and_integers_give_each_operator_the_evaluators_whole_table() {
    let solver = ProcessPool::of_pinned_z3().unwrap();
    let mut translated = 0;
    for (bits, (op, arity)) in (1..=3).flat_map(|n| operators(n).into_iter().map(move |op| (n, op)))
    {
        let (mut terms, x, y) = arena(bits);
        let less = terms.build(BvUlt, &[x, y]);
        let odd = terms.build(Extract { high: 0, low: 0 }, &[y]);
        let one = terms.constant(Bits::new(1, 1));
        let odd = terms.build(Eq, &[odd, one]);
        let choices = [[x, y, y], [less, odd, odd], [less, x, y]];
        let applied = choices.iter().find_map(|args| terms.apply(op.clone(), &args[..arity]).ok());
        let Some(term) = applied else { continue };
        let rows: Vec<_> = assignments(&terms).collect();
        for lie in [false, true] {
            let goal = table(&terms, term, &rows, lie);
            assert_eq!(
                proves(&solver, &goal, &Attempt::bit_blast(&goal, Exact::Z3)),
                !lie,
                "{op:?}"
            );
            let attempt = as_integers(&goal);
            let proved = proves(&solver, &goal, &attempt);
            assert!(proved != lie || !attempt.exact && !proved, "{op:?}");
            translated += usize::from(attempt.exact);
        }
    }
    assert!(translated > 100);
}

#[test]
fn integers_decide_random_goals_as_the_evaluator_does() {
    let solver = ProcessPool::of_pinned_z3().unwrap();
    let mut decided = [0, 0];
    for terms in (0..150).map(random_terms) {
        for claim in terms.ids().rev().filter(|&term| terms.sort(term) == Sort::Bool).take(3) {
            let goal = unguarded(terms.clone(), claim);
            let attempt = as_integers(&goal);
            let proved = proves(&solver, &goal, &attempt);
            assert!(proved == holds(&goal) || !attempt.exact && !proved, "{goal:?}");
            decided[usize::from(proved)] += 1;
        }
    }
    assert!(decided.iter().all(|&count| count > 20), "{decided:?}");
}

fn as_integers(goal: &Goal) -> Attempt {
    Attempt::integers(integers::translate(goal).unwrap())
}

/// The other operand is `x`, or `x - y`, whose integer is out of range. With a constant the route
/// is exact, so a table that it proves is the only one that it could.
#[test]
fn integers_give_each_operator_its_whole_table_with_every_constant() {
    let solver = ProcessPool::of_pinned_z3().unwrap();
    for (bits, wraps) in [(1, true), (2, true), (3, false), (4, false)] {
        let ops = NONLINEAR.iter().chain(&BITWISE);
        for (op, constant) in ops.flat_map(|op| (0..1 << bits).map(move |it| (op, it))) {
            let (mut terms, x, y) = arena(bits);
            let operand = if wraps { terms.build(BvSub, &[x, y]) } else { x };
            let constant = terms.constant(Bits::new(bits, constant));
            let term = terms.build(op.clone(), &[operand, constant]);
            let rows = assignments(&terms).take(if wraps { usize::MAX } else { 1 << bits });
            let goal = table(&terms, term, &rows.collect::<Vec<_>>(), false);
            let attempt = as_integers(&goal);
            assert!(attempt.exact && proves(&solver, &goal, &attempt), "{op:?} {goal:?}");
        }
    }
}

/// The ranges of atoms are assumed and not asserted, so a wrong one would exclude some values.
/// Each row must stay a solution, and here the solver is told which.
#[test]
fn integers_lose_no_value_of_random_terms_or_of_high_products() {
    let solver = ProcessPool::of_pinned_z3().unwrap();
    let products = (0..4).map(|pick: usize| {
        let (mut terms, x, y) = arena(2);
        let extensions = [SignExtend { to: 4 }, ZeroExtend { to: 4 }];
        let x = terms.build(extensions[pick & 1].clone(), &[x]);
        let y = terms.build(extensions[pick >> 1].clone(), &[y]);
        let product = terms.build(BvMul, &[x, y]);
        terms.build(Extract { high: 3, low: 2 }, &[product]);
        terms
    });
    let small = |terms: &Terms| width(terms, terms.variables()[0].term()) <= 2;
    for terms in products.chain((200..260).map(random_terms).filter(small)) {
        for row in assignments(&terms) {
            let mut terms = terms.clone();
            let (values, mut all) = (row.evaluate(&terms), terms.boolean(true));
            for term in terms.ids().filter(|term| values.value(*term).is_some()) {
                let value = match values.value(term) {
                    Some(Value::Bits(bits)) => terms.constant(bits.clone()),
                    _ => terms.boolean(values.truth(term).unwrap()),
                };
                let same = terms.build(Eq, &[term, value]);
                all = terms.build(And, &[all, same]);
            }
            let claim = terms.build(Not, &[all]);
            let goal = unguarded(terms, claim);
            assert!(!proves(&solver, &goal, &as_integers(&goal)), "{row:?} {goal:?}");
        }
    }
}

/// The counts are `y & a` and `(c - y) & b`, or `c - (y & a)`, of which few make a rotation.
#[test]
fn joined_rotations_keep_their_value_wherever_they_are_shown_to_rotate() {
    let mut rotating = 0;
    let picks = [3, 7].into_iter().flat_map(|a| [3, 7, 15].map(|b| (a, b)));
    for ((a, b), c) in picks.flat_map(|masks| (0..=5).map(move |c| (masks, c))) {
        let (mut terms, x, y) = arena(4);
        let [a, b, c] = [a, b, c].map(|value| terms.constant(Bits::new(4, value)));
        let mut turn = |value, count| {
            let left = terms.build(BvAnd, &[count, a]);
            let rest = terms.build(BvSub, &[c, left]);
            let right = terms.build(BvAnd, &[rest, b]);
            let halves = [terms.build(BvLshr, &[value, right]), terms.build(BvShl, &[value, left])];
            terms.build(BvOr, &halves)
        };
        let once = turn(x, y);
        let (twice, other) = (turn(once, x), turn(y, x));
        let same = terms.build(Eq, &[twice, other]);
        for term in [twice, same] {
            let goal = unguarded(terms.clone(), term);
            let [rotate, joined] = rotations::goals(&goal).unwrap();
            for values in assignments(&terms).filter(|it| it.refutes(&rotate) == Some(false)) {
                let (before, after) = (values.evaluate(&terms), values.evaluate(&joined.terms));
                assert_eq!(before.value(term), after.value(joined.claim), "{values:?} {goal:?}");
            }
            rotating += usize::from(holds(&rotate));
        }
    }
    assert!((8..40).contains(&rotating), "{rotating}");
}

#[test]
fn uninterpreted_functions_prove_only_equations_that_hold() {
    let solver = ProcessPool::of_pinned_z3().unwrap();
    let ops = [&NONLINEAR[..], &[BvShl, BvLshr, BvAshr]].concat();
    for (left, right) in ops.iter().flat_map(|a| ops.iter().map(move |b| (a, b))) {
        for (bits, swapped) in [(3, false), (3, true)] {
            let (mut terms, x, y) = arena(bits);
            let a = terms.build(left.clone(), &[x, y]);
            let b = terms.build(right.clone(), &if swapped { [y, x] } else { [x, y] });
            let same = terms.build(Eq, &[a, b]);
            let goal = unguarded(terms, same);
            let abstracting = |abstraction| Attempt::uninterpreted(&goal, abstraction, Exact::Z3);
            let rewritten = Attempt::remainders(&goal, Exact::Z3);
            for attempt in
                [abstracting(Abstraction::Products), abstracting(Abstraction::Shifts), rewritten]
            {
                let proved = proves(&solver, &goal, &attempt);
                assert_eq!(proved, holds(&goal), "{left:?} and {right:?}, swapped: {swapped}");
            }
        }
    }
}

#[test]
fn both_exact_encodings_agree_with_the_evaluator_on_floats() {
    let solver = ProcessPool::of_pinned_z3().unwrap();
    let half = |value: f64| Value::Float(Float::from_f64(Format::Half, value));
    let pairs = NOTABLE_FLOATS.iter().zip(NOTABLE_FLOATS.iter().cycle().skip(5));
    let rows = pairs.chain([(&0.0, &-0.0), (&2.5, &2.5), (&-2.75, &0.1)]).map(|(&x, &y)| {
        Assignment { variables: vec![half(x), half(y)], memory: Memory::filled(0) }
    });
    let rows: Vec<_> = rows.collect();
    let unary = [FpIsNan, BitsFromFloat, FloatFromFloat(Format::Single), SignedFromFloat { to: 8 }];
    let more = [FpNeg, FpAbs, FpSqrt, UnsignedFromFloat { to: 2 }];
    let binary = [FpAdd, FpSub, FpMul, FpDiv, FpEq, FpLt, FpLeq, FpMin, FpMax];
    let ops = unary.into_iter().chain(more).map(|op| (op, 1)).chain(binary.map(|op| (op, 2)));
    for (op, arity) in ops.chain([(FpFma, 3)]) {
        let mut terms = Terms::new(64, 8);
        let [x, y] = ["x", "y"].map(|name| terms.variable(name, Sort::Float(Format::Half)));
        let term = terms.build(op.clone(), &[x, y, x][..arity]);
        let encodings = [Exact::Z3, Exact::Portable];
        for (encoding, lie) in encodings
            .into_iter()
            .zip([false, true])
            .chain(encodings.into_iter().zip([true, false]).filter(|_| op == BitsFromFloat))
        {
            let goal = table(&terms, term, &rows, lie);
            assert_eq!(proves(&solver, &goal, &Attempt::plain(&goal, encoding)), !lie, "{op:?}");
        }
    }
}

/// Each entry is proved, and its opposite is not.
#[cfg(feature = "program")]
#[test]
fn diagrams_have_the_table_of_each_operator() {
    use super::diagrams::{Decided, decide};
    for (bits, (op, arity)) in (1..=4).flat_map(|n| operators(n).into_iter().map(move |it| (n, it)))
    {
        let (mut terms, x, y) = arena(bits);
        let Ok(term) = terms.apply(op.clone(), &[x, y, x][..arity]) else { continue };
        let both = terms.build(Concat, &[y, x]);
        for (index, values) in (0..).zip(assignments(&terms)) {
            let mut terms = terms.clone();
            let expected = match values.evaluate(&terms).value(term).unwrap() {
                Value::Bits(bits) => terms.constant(bits.clone()),
                truth => terms.boolean(*truth == Value::Bool(true)),
            };
            let here = terms.constant(Bits::new(2 * bits, index));
            let (guard, claim) =
                (terms.build(Eq, &[both, here]), terms.build(Eq, &[term, expected]));
            let wrong = terms.build(Not, &[claim]);
            let mut goal = Goal { terms, guard, claim };
            assert_eq!(decide(&goal), Some(Decided::Holds), "{op:?} {values:?}");
            goal.claim = wrong;
            assert_eq!(decide(&goal), Some(Decided::Fails), "{op:?} {values:?}");
        }
    }
}

#[cfg(feature = "program")]
#[test]
fn diagrams_decide_random_goals_as_the_evaluator_does() {
    use super::diagrams::{Decided, decide};
    let mut counts = [0; 3];
    for terms in (0..300).map(random_terms) {
        let tables: Vec<_> = assignments(&terms).map(|values| values.evaluate(&terms)).collect();
        let truths: Vec<_> = terms.ids().filter(|it| terms.sort(*it) == Sort::Bool).collect();
        for (&guard, &claim) in truths.iter().flat_map(|a| truths.iter().map(move |b| (a, b))) {
            let admitted: Vec<_> = tables.iter().filter(|it| it.truth(guard).unwrap()).collect();
            let expected = match admitted.iter().all(|it| it.truth(claim).unwrap()) {
                _ if admitted.is_empty() => Decided::Vacuous,
                true => Decided::Holds,
                false => Decided::Fails,
            };
            let goal = Goal { terms: terms.clone(), guard, claim };
            assert_eq!(decide(&goal), Some(expected), "{goal:?}");
            counts[expected as usize] += 1;
        }
    }
    assert!(counts.iter().all(|count| *count > 1000), "{counts:?}");
}
