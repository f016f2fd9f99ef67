//! Tests of whose body t27c has dropped some or all. It stops at a statement that it cannot lower,
//! and what it has printed until then passes.

use t27_lang::ast::{ExprKind, Stmt, StmtKind};
use t27_lang::visit;

use crate::case::Case;
use crate::outcome::{TestEnd, TestOutcome};
use crate::sites::words;

/// What t27c calls for an assertion, in any language. Zig's `std.testing` has more.
const ASSERTIONS: [&str; 6] =
    ["assert", "assert_eq", "t27_assert", "__t27_assert_fail", "@panic", "panic"];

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
    // In Rust, a `match` within the body ends at the margin too.
    let is_whole = |body: &&str| {
        let words = words(body);
        let count = |brace| words.iter().filter(|word| **word == brace).count();
        count("{") <= count("}")
    };
    let body = rest.match_indices("\n}").map(|(end, _)| &rest[..end]).find(is_whole);
    if is_cut_short(&own.body, body.unwrap_or(rest)) {
        test.end = TestEnd::Skipped;
    }
}

/// Whether `printed` has fewer assertions than `body`, or fewer calls of some function. t27c
/// optimises no test or invariant, so even what cannot be reached is printed.
pub(crate) fn is_cut_short(body: &[Stmt], printed: &str) -> bool {
    let words = words(printed);
    let is_called = |at: &usize| matches!(words.get(at + 1), Some(&("(" | "!")));
    let called: Vec<_> = (0..words.len()).filter(is_called).collect();
    let asserts = |at: &&usize| {
        ASSERTIONS.contains(&words[**at]) || words[..**at].ends_with(&["testing", "."])
    };
    // A reserved name is quoted, or gets an underscore.
    let bare = |name: &'_ str| name.trim_matches(['"', '_']).to_owned();
    let mut printed_calls: Vec<_> = called.iter().map(|&at| bare(words[at])).collect();
    let mut take = |callee: &str| {
        let at = printed_calls.iter().position(|it| *it == bare(callee));
        at.map(|at| printed_calls.swap_remove(at))
    };
    called.iter().filter(asserts).count() < assertions(body)
        || callees(body).any(|callee| take(callee).is_none())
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
