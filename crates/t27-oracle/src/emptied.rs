//! Tests whose body t27c has dropped. It prints an empty one for what it cannot lower, which passes.

use t27_lang::ast::{ExprKind, Stmt, StmtKind};
use t27_lang::visit;

use crate::case::Case;
use crate::outcome::{TestEnd, TestOutcome};

/// Marks a test as skipped if it [can fail](can_fail), and nothing follows `head` in t27c's `output`.
pub(crate) fn mark(test: &mut TestOutcome, case: &Case, output: &str, head: &str) {
    let is_comment = |line: &&str| line.starts_with("//") || line.starts_with("/*");
    let is_empty = |(at, _): (usize, &str)| {
        let mut lines = output[at + head.len()..].lines().map(str::trim);
        lines.find(|line| !line.is_empty() && !is_comment(line)) == Some("}")
    };
    if test.end != TestEnd::Passed || !output.match_indices(head).any(is_empty) {
        return;
    }
    // A module that the model cannot read is no pass, whatever its engines agree on.
    let mut tests = case.program().into_iter().flat_map(|program| program.module().tests());
    if tests.any(|own| own.name.as_str() == test.name && can_fail(&own.body)) {
        test.end = TestEnd::Skipped;
    }
}

/// Whether it asserts or calls something.
pub(crate) fn can_fail(body: &[Stmt]) -> bool {
    let asserts = |stmt: &&Stmt| {
        matches!(stmt.kind, StmtKind::Assert(_) | StmtKind::AssertEq(..) | StmtKind::Panic(..))
    };
    visit::statements_in(body).iter().any(asserts)
        || visit::expressions_in(body).iter().any(|expr| matches!(expr.kind, ExprKind::Call(..)))
}
