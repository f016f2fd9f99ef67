//! Tests of whose body t27c has dropped some or all. It stops at a statement that it cannot lower,
//! and what it has printed until then passes.

use t27_lang::ast::{ExprKind, Stmt, StmtKind};
use t27_lang::visit;

use crate::case::Case;
use crate::outcome::{TestEnd, TestOutcome};

/// Each assertion that t27c prints, in any language, has one of these on its line.
const ASSERTION_WORDS: [&str; 3] = ["assert", "expect", "panic"];

/// Marks a test as skipped if it has passed, and the body that follows `head` in t27c's `output`
/// lacks an assertion or a call.
pub(crate) fn mark(test: &mut TestOutcome, case: &Case, output: &str, head: &str) {
    if test.end != TestEnd::Passed {
        return;
    }
    // A module that the model cannot read is no pass, whatever its engines agree on.
    let tests = case.program().into_iter().flat_map(|program| program.module().tests());
    let mut own = tests.filter(|own| own.name.as_str() == test.name);
    let (Some(own), Some((_, rest))) = (own.next(), output.split_once(head)) else { return };
    let is_comment = |line: &&str| ["//", "/*"].iter().any(|it| line.trim_start().starts_with(it));
    let lines = rest.lines().take_while(|line| *line != "}").filter(|line| !is_comment(line));
    if is_cut_short(&own.body, &lines.collect::<Vec<_>>()) {
        test.end = TestEnd::Skipped;
    }
}

/// t27c optimises no test, so even an assertion that cannot be reached is printed.
fn is_cut_short(body: &[Stmt], printed: &[&str]) -> bool {
    let asserts = |line: &&&str| ASSERTION_WORDS.iter().any(|word| line.contains(word));
    let is_lost = |callee: &str| !printed.iter().any(|line| line.contains(callee));
    printed.iter().filter(asserts).count() < assertions(body) || callees(body).any(is_lost)
}

/// Whether it asserts or calls something.
pub(crate) fn can_fail(body: &[Stmt]) -> bool {
    assertions(body) > 0 || callees(body).next().is_some()
}

fn assertions(body: &[Stmt]) -> usize {
    let asserts = |stmt: &&Stmt| {
        matches!(stmt.kind, StmtKind::Assert(_) | StmtKind::AssertEq(..) | StmtKind::Panic(..))
    };
    visit::statements_in(body).into_iter().filter(asserts).count()
}

fn callees(body: &[Stmt]) -> impl Iterator<Item = &str> {
    visit::expressions_in(body).into_iter().filter_map(|expr| match &expr.kind {
        ExprKind::Call(callee, _) => Some(callee.as_str()),
        _ => None,
    })
}
