//! The shrinker, against predicates that stand in for an engine.

use std::collections::HashSet;

use t27_gen::{Choices, Profile, generate};
use t27_lang::ast::{BinaryOp, Expr, ExprKind, Module, UnaryOp};
use t27_lang::{Construct, Ending, Fuel, Gap, Program, TrapKind, Value, visit};
use t27_reduce::{Shrinker, fingerprint};

use crate::parse;

const BATCH: usize = 40;

struct Reduction {
    best: Program,
    rounds: usize,
    offered: Vec<String>,
}

fn lines(program: &Program) -> usize {
    program.source().lines().count()
}

fn gaps(program: &Program) -> HashSet<Gap> {
    program.run(Fuel::DEFAULT).into_iter().flat_map(|run| run.gaps).collect()
}

/// Reduces to the end, and holds every candidate to what the shrinker promises.
fn reduce_with(
    original: &Program,
    keep: fn(&Program) -> bool,
    max: usize,
    shows: impl Fn(&Program) -> bool,
) -> Reduction {
    assert!(shows(original), "{}", original.source());
    let allowed = gaps(original);
    let mut shrinker = Shrinker::new(original.clone(), keep);
    let mut seen = HashSet::from([original.source().to_owned()]);
    let (mut rounds, mut offered) = (0, Vec::new());
    loop {
        let batch = shrinker.candidates(max);
        if batch.is_empty() {
            assert!(shows(shrinker.best()));
            return Reduction { best: shrinker.best().clone(), rounds, offered };
        }
        assert!(batch.len() <= max);
        for candidate in &batch {
            let source = candidate.source();
            assert!(keep(candidate), "refused by the filter:\n{source}");
            assert!(seen.insert(source.to_owned()), "offered twice:\n{source}");
            for run in parse(source).run(Fuel(1_000_000)) {
                assert!(matches!(run.ending, Ending::Passed | Ending::Trapped(_)), "{source}");
                assert!(run.gaps.iter().all(|gap| allowed.contains(gap)), "{source}");
            }
            offered.push(source.to_owned());
        }
        shrinker.report(&batch.iter().map(&shows).collect::<Vec<_>>());
        rounds += 1;
    }
}

fn reduce(original: &Program, shows: impl Fn(&Program) -> bool) -> Reduction {
    reduce_with(original, |_| true, BATCH, shows)
}

/// The first generated programs that assert the right checksum, and on which `shows` holds.
fn generated(count: usize, shows: impl Fn(&Program) -> bool) -> Vec<Program> {
    let profile = Profile::default();
    let all = (0..3_000).map(|case| generate(&profile, &Choices::of_case(7, case)).program);
    let is_right =
        |it: &Program| !matches!(it.run(Fuel::DEFAULT)[0].ending, Ending::Unequal { .. });
    let found: Vec<_> = all.filter(shows).filter(is_right).take(count).collect();
    assert_eq!(found.len(), count, "too few generated programs show it");
    found
}

fn median(mut numbers: Vec<usize>) -> usize {
    numbers.sort_unstable();
    numbers[numbers.len() / 2]
}

/// Reduces generated programs, and checks that the median takes few rounds to get small.
fn reduce_generated(shows: impl Fn(&Program) -> bool) -> Vec<Program> {
    let all: Vec<_> = generated(7, &shows).iter().map(|program| reduce(program, &shows)).collect();
    let sources: String = all.iter().map(|reduction| reduction.best.source()).collect();
    assert!(
        median(all.iter().map(|reduction| lines(&reduction.best)).collect()) <= 12,
        "{sources}"
    );
    assert!(median(all.iter().map(|reduction| reduction.rounds).collect()) <= 12);
    all.into_iter().map(|reduction| reduction.best).collect()
}

fn fingerprints(programs: &[Program]) -> usize {
    programs.iter().map(fingerprint).collect::<HashSet<_>>().len()
}

fn traps(program: &Program, kind: TrapKind) -> bool {
    let runs = program.run(Fuel::DEFAULT);
    runs.iter().any(|run| matches!(run.ending, Ending::Trapped(trap) if trap.kind == kind))
}

fn contains(program: &Program, test: impl Fn(&Expr) -> bool) -> bool {
    visit::expressions(program.module()).into_iter().any(test)
}

/// Whether a compiler that rewrites expressions with `fault` makes a passing test fail.
fn miscompiles(program: &Program, fault: fn(&mut Expr)) -> bool {
    let mut module: Module = program.module().clone();
    let bodies = module.items.iter_mut().filter_map(|item| item.body_mut());
    bodies.for_each(|body| visit::rewrite_expressions_in(body, &mut { fault }));
    let Ok(wrong) = Program::from_module(&module) else { return false };
    let mut runs = program.run(Fuel::DEFAULT).into_iter().zip(wrong.run(Fuel(1_000_000)));
    runs.any(|(right, wrong)| {
        right.ending == Ending::Passed && matches!(wrong.ending, Ending::Unequal { .. })
    })
}

/// `-(a + b)` becomes `-a + b`.
fn lose_parentheses(expr: &mut Expr) {
    if let ExprKind::Unary(UnaryOp::Neg, inner) = &expr.kind
        && let ExprKind::Binary(BinaryOp::Add, left, right) = &inner.kind
    {
        *expr = left.clone().unary(UnaryOp::Neg).binary(BinaryOp::Add, (**right).clone());
    }
}

fn shift_the_other_way(expr: &mut Expr) {
    if let ExprKind::Binary(op @ BinaryOp::Shr, ..) = &mut expr.kind {
        *op = BinaryOp::Shl;
    }
}

#[test]
fn a_wrong_value_ends_as_one_expression() {
    let reduced = reduce_generated(|program| miscompiles(program, shift_the_other_way));
    assert_eq!(median(reduced.iter().map(lines).collect()), 7);
    assert!(fingerprints(&reduced) <= 2, "{reduced:?}");
}

#[test]
fn a_trap_keeps_its_kind() {
    for kind in [TrapKind::Overflow, TrapKind::DivisionByZero, TrapKind::IndexBounds] {
        let reduced = reduce_generated(|program| traps(program, kind));
        assert!(reduced.iter().all(|program| program.source().contains("assert_eq(f(")));
    }
}

#[test]
fn reductions_of_one_refusal_converge() {
    let reduced = reduce_generated(|program| program.constructs().contains(Construct::CastBool));
    assert_eq!(fingerprints(&reduced), 1);
    let plainest = "module M;\nfn f(a: bool) -> u8 {\n    return a as u8;\n}\n\
                    test t {\n    assert_eq(f(false), 0);\n}\n";
    assert!(reduced.iter().any(|program| program.source() == plainest));
}

#[test]
fn what_needs_several_statements_gets_small_too() {
    for construct in [Construct::Continue, Construct::IfCapture, Construct::NestedStruct] {
        reduce_generated(|program| program.run(Fuel::DEFAULT)[0].executed.contains(construct));
    }
}

#[test]
fn it_ends_whatever_the_verdicts_are() {
    for program in generated(4, |_| true) {
        assert_eq!(lines(&reduce(&program, |_| true).best), 7);
        // Verdicts that follow no pattern, as those of an engine that fails at random.
        let at_random = |candidate: &Program| {
            candidate.source() == program.source()
                || blake3::hash(candidate.source().as_bytes()).as_bytes()[0] < 64
        };
        assert!(lines(&reduce(&program, at_random).best) < lines(&program));
    }
}

const USERS_MODULE: &str = "module Ledger;
    pub struct Entry { credit: i32, debit: i32, settled: bool, }
    pub const Side = enum(u8) { left, right };
    const RATE: i32 = 3;
    var calls: u32 = 0;
    fn balance(entry: Entry) -> i32 {
        calls += 1;
        const total: i32 = -(entry.credit + entry.debit);
        if (entry.settled) { return 0; }
        return total * RATE;
    }
    fn sign(side: Side) -> i32 { return switch (side) { .left => -1, .right => 1, }; }
    test signs { assert_eq(sign(Side.left), -1); assert(sign(Side.right) > 0); }
    test \"an open entry\" {
        var entries: [2]Entry = [Entry { credit: 40, debit: 2, settled: false }; 2];
        entries[0].settled = true;
        for (entries) |entry| { assert(balance(entry) <= 0); }
        assert_eq(balance(entries[1]), -126);
    }";

fn loses_parentheses(program: &Program) -> bool {
    miscompiles(program, lose_parentheses)
}

#[test]
fn a_module_with_several_tests_ends_with_one_plain_test() {
    let best = reduce(&parse(USERS_MODULE), loses_parentheses).best;
    let sample = "module M;
        fn f(a: i32, b: i32) -> i32 { return -(a + b); }
        test t { assert_eq(f(3, 4), -7); }";
    assert_eq!(lines(&best), 7, "{}", best.source());
    assert_eq!(fingerprint(&best), fingerprint(&parse(sample)), "{}", best.source());
}

#[test]
fn the_same_verdicts_give_the_same_candidates() {
    let offered = || reduce(&parse(USERS_MODULE), loses_parentheses).offered;
    assert_eq!(offered(), offered());
}

#[test]
fn batches_of_one_get_there_too() {
    let best = reduce_with(&parse(USERS_MODULE), |_| true, 1, loses_parentheses).best;
    assert_eq!(lines(&best), 7, "{}", best.source());
}

#[test]
fn what_the_filter_refuses_is_never_offered() {
    let has_no_i8 = |program: &Program| !program.constructs().contains(Construct::I8);
    let best = reduce_with(&parse(USERS_MODULE), has_no_i8, BATCH, loses_parentheses).best;
    assert!(best.source().contains("-> i16"), "{}", best.source());
}

#[test]
fn nothing_changes_if_no_candidate_is_kept() {
    let reduction = reduce(&parse(USERS_MODULE), |program| program.source() == USERS_MODULE);
    assert_eq!(reduction.best.source(), USERS_MODULE);
    assert!(reduction.offered.len() > BATCH);
}

#[test]
fn a_batch_without_verdicts_counts_as_refused() {
    let mut shrinker = Shrinker::new(parse(USERS_MODULE), |_| true);
    assert!(shrinker.candidates(0).is_empty());
    let (first, second) = (shrinker.candidates(5), shrinker.candidates(5));
    assert!(second.iter().all(|b| first.iter().all(|a| a.source() != b.source())));
    assert_eq!(shrinker.best().source(), USERS_MODULE);
    shrinker.report(&[false, true]);
    assert_eq!(shrinker.best().source(), second[1].source());
}

#[test]
fn a_name_that_matters_stays_and_the_others_are_shortened() {
    let best = reduce(&parse(USERS_MODULE), |program| program.source().contains("RATE")).best;
    let expected = "module M;\nconst RATE: u8 = 0;\nfn f() -> u8 {\n    return 0;\n}\n\
                    test t {\n    assert_eq(f(), 0);\n}\n";
    assert_eq!(best.source(), expected);
}

#[test]
fn the_copies_of_an_expression_shrink_together() {
    let original = parse(
        "module M;
         fn f(a: u32, b: u32) -> u32 {
             const first: u32 = (a * 7 - b / 3) >> 2;
             return first ^ ((a * 7 - b / 3) >> 2);
         }
         test t { assert_eq(f(100, 9), 0); }",
    );
    let repeats_a_shift = |program: &Program| {
        contains(program, |expr| {
            matches!(expr.kind, ExprKind::Binary(BinaryOp::Shr, ..))
                && program.source().matches(&expr.to_string()).count() > 1
        })
    };
    let best = reduce(&original, repeats_a_shift).best;
    assert!(!best.source().contains(['*', '/']), "{}", best.source());
}

#[test]
fn a_value_from_one_round_of_a_loop_becomes_an_argument() {
    let original = parse(
        "module M;
         fn f() -> u32 {
             var x: u32 = 1;
             for (0..4) |_| { x = x * 3; }
             return x;
         }
         test t { assert_eq(f(), 81); }",
    );
    let multiplies_to_27 = |program: &Program| {
        let mut found = false;
        program.trace(Fuel::DEFAULT, |expr, value| {
            found |= matches!(expr.kind, ExprKind::Binary(..)) && *value == Value::Int(27);
        });
        found
    };
    let best = reduce(&original, multiplies_to_27).best;
    assert!(best.source().contains("assert_eq(f(9, 3), 27);"), "{}", best.source());
}

#[test]
fn a_module_without_tests_shrinks() {
    let original = parse(
        "module M;
         fn other(a: u64) -> u64 { return a + 1; }
         fn negate(a: i64, b: i64) -> i64 { const c = a * b; return (-c) + 1; }",
    );
    let best = reduce(&original, |program| program.constructs().contains(Construct::Neg)).best;
    assert_eq!(best.source(), "module M;\nfn f(a: i8) -> i8 {\n    return -a;\n}\n");
}

#[test]
fn a_long_module_takes_few_rounds() {
    let helpers: String =
        (0..200).map(|n| format!("fn h{n}(a: i32) -> i32 {{ return a ^ {n}; }}\n")).collect();
    let steps: String = (1..600)
        .map(|n| match n {
            300 => "const v300: i32 = -(v299 + 5);\n".to_owned(),
            _ => format!("const v{n}: i32 = h{}(v{});\n", n % 200, n - 1),
        })
        .collect();
    let source = format!(
        "module M; {helpers} fn f(v0: i32) -> i32 {{ {steps} return v599; }}
         test t {{ assert(f(1) != 0); }}"
    );
    let reduction = reduce(&parse(&source), |p| p.constructs().contains(Construct::Neg));
    assert_eq!(lines(&reduction.best), 7);
    assert!(reduction.rounds <= 10, "{} rounds", reduction.rounds);
}

#[test]
fn the_wider_language_reduces_to_a_few_lines_that_are_told_apart() {
    use Construct as C;
    let program = parse(include_str!("wide.t27"));
    let mut fingerprints = HashSet::new();
    // Those that take a pass of their own to get at.
    for construct in [
        C::PointerStore,
        C::ArrayToSlice,
        C::ForMulti,
        C::Destructure,
        C::NamedLength,
        C::FieldDefault,
        C::Defer,
        C::OddWidth,
    ] {
        let best = reduce(&program, |program| program.constructs().contains(construct)).best;
        assert!(lines(&best) <= 12, "{construct}:\n{}", best.source());
        assert!(fingerprints.insert(fingerprint(&best)), "{construct}:\n{}", best.source());
    }
}
