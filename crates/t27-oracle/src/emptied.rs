//! Tests of whose body t27c has dropped some or all. It stops at a statement that it cannot lower,
//! and what it has printed until then passes.

use std::collections::HashSet;

use t27_lang::ast::{ExprKind, Stmt, StmtKind};
use t27_lang::visit;

use crate::case::Case;
use crate::outcome::{Outcome, TestEnd, TestOutcome};
use crate::sites::words;

/// In the name of what a failed assertion calls in Zig. Its arguments repeat the operands.
const REPORT: &str = "fail";

/// One of these is in the name of what t27c calls for an assertion, in any language. Only parts are
/// looked for, so that a build may rename its helpers. Zig's `std.testing` has more.
const ASSERTIONS: [&str; 5] = ["assert", "check", "expect", "panic", REPORT];

/// What t27c has printed for a case.
pub(crate) struct Printed<'a>(Vec<&'a str>);

impl<'a> Printed<'a> {
    pub(crate) fn new(output: &'a str) -> Self {
        Self(words(output))
    }

    /// Marks a test as skipped if it has passed, and the body after the two words of `head` lacks an
    /// assertion or a call. If there is no such body, the error is the outcome of the case.
    pub(crate) fn mark(
        &self,
        mut test: TestOutcome,
        case: &Case,
        head: [&str; 2],
    ) -> Result<TestOutcome, Outcome> {
        // A module that the model cannot read is no pass, whatever its engines agree on.
        let mut tests = case.program().into_iter().flat_map(|program| program.module().tests());
        let own = tests.find(|own| own.name.as_str() == test.name);
        let Some(own) = own.filter(|_| test.end == TestEnd::Passed) else { return Ok(test) };
        let lost = || {
            Outcome::Failed(format!("the body of test {} is not where t27c prints it", own.name))
        };
        if is_cut_short(&own.body, self.body(head).ok_or_else(lost)?) {
            test.end = TestEnd::Skipped;
        }
        Ok(test)
    }

    fn body(&self, [keyword, name]: [&str; 2]) -> Option<&[&'a str]> {
        let unescaped = |word: &str| word.replace('\\', "");
        let is_head =
            |at: &usize| self.0[at - 1] == keyword && unescaped(self.0[*at]) == unescaped(name);
        (1..self.0.len()).filter(is_head).find_map(|at| {
            let open = at + self.0[at..].iter().position(|word| matches!(*word, "{" | ";"))?;
            (self.0[open] == "{").then(|| group(&self.0[open..], "{", "}"))
        })
    }
}

/// From the bracket that `words` start with to the one that closes it.
fn group<'a, 'b>(words: &'b [&'a str], open: &str, close: &str) -> &'b [&'a str] {
    let mut depth = 0;
    let end = words.iter().position(|word| {
        depth += i32::from(*word == open) - i32::from(*word == close);
        depth == 0
    });
    end.map_or(words, |end| &words[..=end])
}

/// Whether the printed `words` have fewer assertions than `body`, or fewer calls of some function.
/// t27c optimises no test or invariant, so even what cannot be reached is printed.
pub(crate) fn is_cut_short(body: &[Stmt], words: &[&str]) -> bool {
    // A reserved name is quoted, or gets an underscore.
    let bare = |name: &'_ str| name.trim_matches(['"', '_']).to_owned();
    let own: HashSet<_> = callees(body).map(bare).collect();
    let is_helper =
        |at: usize, part: &str| words[at].contains(part) && !own.contains(&bare(words[at]));
    let (mut called, mut at) = (Vec::new(), 0);
    while at + 1 < words.len() {
        called.extend(matches!(words[at + 1..], ["(", ..] | ["!", "(", ..]).then_some(at));
        let message = (words[at + 1] == "(" && is_helper(at, REPORT))
            .then(|| group(&words[at + 1..], "(", ")"));
        at += 1 + message.map_or(0, <[_]>::len);
    }
    let asserts = |at: &&usize| {
        ASSERTIONS.iter().any(|part| is_helper(**at, part))
            || words[..**at].ends_with(&["testing", "."])
    };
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
    undeferred(body).into_iter().filter(asserts).count()
}

fn callees(body: &[Stmt]) -> impl Iterator<Item = &str> {
    let expressions = undeferred(body).into_iter().flat_map(Stmt::expressions);
    expressions.flat_map(visit::subexpressions).filter_map(|expr| match &expr.kind {
        ExprKind::Call(callee, _) => Some(callee.as_str()),
        _ => None,
    })
}

/// The statements at any depth, less the deferred ones, which by the rules never run.
fn undeferred(body: &[Stmt]) -> Vec<&Stmt> {
    let (mut all, mut waiting) = (Vec::new(), Vec::from_iter(body));
    while let Some(stmt) = waiting.pop() {
        if !matches!(stmt.kind, StmtKind::Defer(_)) {
            all.push(stmt);
            waiting.extend(stmt.children());
        }
    }
    all
}
