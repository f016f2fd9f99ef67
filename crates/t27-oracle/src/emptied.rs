//! Tests whose body t27c has dropped. It prints an empty one for what it cannot lower, which passes.

use t27_lang::ast::StmtKind;
use t27_lang::visit;

use crate::case::Case;
use crate::outcome::{TestEnd, TestOutcome};

/// Marks a test as skipped if it asserts something, and nothing follows `head` in t27c's `output`.
pub(crate) fn mark(test: &mut TestOutcome, case: &Case, output: &str, head: &str) {
    let is_comment = |line: &&str| line.starts_with("//") || line.starts_with("/*");
    let is_empty = |(at, _): (usize, &str)| {
        let mut lines = output[at + head.len()..].lines().map(str::trim);
        lines.find(|line| !line.is_empty() && !is_comment(line)) == Some("}")
    };
    if test.end != TestEnd::Passed || !output.match_indices(head).any(is_empty) {
        return;
    }
    let own = case.program().into_iter().flat_map(|program| program.module().tests());
    let mut statements = (own.filter(|own| own.name.as_str() == test.name))
        .flat_map(|own| visit::statements_in(&own.body));
    if statements.any(|it| matches!(it.kind, StmtKind::Assert(_) | StmtKind::AssertEq(..))) {
        test.end = TestEnd::Skipped;
    }
}
