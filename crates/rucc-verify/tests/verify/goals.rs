//! Proof obligations that are made from terms, with no rule file.

use std::time::Duration;

use rucc_verify::{Bits, Decision, Goal, GoalError, Op, Route, Solver, Sort, TermId, Terms, Value};

use crate::support::Folder;

/// An arena with the variables `x` and `y`.
fn arena(bits: u32) -> (Terms, TermId, TermId) {
    let mut terms = Terms::new(64, 8);
    let [x, y] = ["x", "y"].map(|name| terms.variable(name, Sort::Bits(bits)));
    (terms, x, y)
}

#[test]
fn a_goal_gets_the_routes_and_the_cache() {
    let (mut terms, x, y) = arena(32);
    let sum = terms.build(Op::BvAdd, &[x, y]);
    let back = terms.build(Op::BvSub, &[sum, y]);
    let claim = terms.build(Op::Eq, &[back, x]);
    let goal = Goal::new(terms, None, claim).unwrap();
    let folder = Folder::empty();
    let prove = |solver: &Solver| match solver.prove(&goal).unwrap() {
        Decision::Proved { route, cached, .. } => (route, cached, solver.questions()),
        other => panic!("{other:?}"),
    };
    let [cold, warm] = [(); 2].map(|()| Solver::find().unwrap().with_cache(folder.path("cache")));
    assert_eq!(prove(&cold), (Route::BitBlast, false, 1));
    assert_eq!(prove(&cold), (Route::SameQuery, false, 1));
    assert_eq!(prove(&warm), (Route::BitBlast, true, 0));

    folder.write("file", "");
    let unkept = Solver::find().unwrap().with_cache(folder.path("file"));
    prove(&unkept);
    assert_eq!((warm.warnings().len(), unkept.warnings().len()), (0, 1));
}

#[test]
fn a_solvers_values_of_every_sort_are_read_and_confirmed() {
    let (mut terms, address, _) = arena(64);
    let flag = terms.variable("a flag\n(assert false)", Sort::Bool);
    let memory = terms.build(Op::Mem, &[]);
    let byte = terms.build(Op::Select, &[memory, address]);
    let magic = terms.constant(Bits::new(8, 0xa5));
    let is_magic = terms.build(Op::Eq, &[byte, magic]);
    let claim = terms.build(Op::Not, &[is_magic]);
    let goal = Goal::new(terms, Some(flag), claim).unwrap();

    let decision = Solver::find().unwrap().plain().prove(&goal).unwrap();
    let Decision::Refuted(found) = decision else { panic!("{decision:?}") };
    assert_eq!((found.route(), found.is_confirmed()), (Route::Plain, true));
    let [Value::Bits(at), _, Value::Bool(true)] = found.variables() else { panic!("{found:?}") };
    assert_eq!(found.memory().get(at.to_u128().unwrap() as u64), 0xa5);
}

#[test]
fn an_empty_guard_and_giving_up_are_no_proof() {
    let (mut terms, x, y) = arena(64);
    let never = terms.build(Op::BvUlt, &[x, x]);
    let [and, or] = [Op::BvAnd, Op::BvOr].map(|op| terms.build(op, &[x, y]));
    let [a, b, whole] = [and, or, x].map(|factor| terms.build(Op::BvMul, &[factor, y]));
    let square = terms.build(Op::BvMul, &[y, y]);
    let sides = [[a, b], [whole, square]].map(|pair| terms.build(Op::BvAdd, &pair));
    let holds = terms.build(Op::Eq, &sides);
    let fails = terms.build(Op::Not, &[holds]);

    let solver = Solver::find().unwrap().with_timeout(Duration::from_millis(10));
    let decide = |guard| solver.prove(&Goal::new(terms.clone(), guard, holds).unwrap()).unwrap();
    let decisions = [Some(never), Some(fails), None].map(decide);
    assert!(
        matches!(decisions, [Decision::Vacuous, Decision::GaveUpOnGuard, Decision::GaveUp]),
        "{decisions:?}"
    );
    assert!(!decisions.iter().any(Decision::is_proved));
}

#[test]
fn terms_that_make_no_goal_are_refused() {
    let (mut terms, x, y) = arena(8);
    let claim = terms.build(Op::Eq, &[x, y]);
    let refusal = |terms: &Terms, guard, claim| Goal::new(terms.clone(), guard, claim).unwrap_err();
    assert_eq!(refusal(&terms, None, x), GoalError::NotBool(Sort::Bits(8)));
    assert_eq!(refusal(&terms, Some(x), claim), GoalError::NotBool(Sort::Bits(8)));
    assert_eq!(refusal(&arena(8).0, None, claim), GoalError::ForeignTerm);
    for (sort, error) in [
        (Sort::Bits(0), GoalError::Width(0)),
        (Sort::Bits(1 << 20), GoalError::Width(1 << 20)),
        (Sort::Memory, GoalError::MemoryVariable("m".into())),
    ] {
        let mut terms = terms.clone();
        terms.variable("m", sort);
        assert_eq!(refusal(&terms, None, claim), error);
    }
}
