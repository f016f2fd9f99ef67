//! Writing statements.

use std::fmt::{Display, Formatter, Result};

use super::expr::{Tight, integer, string};
use super::{declaration, list};
use crate::ast::{BinaryOp, Expr, ExprKind, Iterable, RangeStyle, Stmt, StmtKind};
use crate::construct::{Construct, Constructs};
use crate::spelling::{Standing, else_if};

/// What a comment says: marks that would mislead a pass which goes by the text.
const REMARK: &str = "it's \"{ v0; ] *";

impl Display for Stmt {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        statement(f, self, 0, Standing::Joined)
    }
}

fn indent(f: &mut Formatter<'_>, depth: usize) -> Result {
    (0..depth).try_for_each(|_| f.write_str("    "))
}

pub(super) fn block(
    f: &mut Formatter<'_>,
    body: &[Stmt],
    depth: usize,
    standing: Standing,
) -> Result {
    // Clauses have no braces, and end with an empty line.
    let (open, close) = if standing == Standing::Clause { ("", "") } else { ("{", "}") };
    writeln!(f, "{open}")?;
    for (index, stmt) in body.iter().enumerate() {
        indent(f, depth + 1)?;
        statement(f, stmt, depth + 1, standing.at(index, body.len()))?;
        f.write_str("\n")?;
    }
    indent(f, depth)?;
    f.write_str(close)
}

fn assignment(f: &mut Formatter<'_>, target: &Expr, op: Option<BinaryOp>, value: &Expr) -> Result {
    write!(f, "{target} {}= {value}", op.map_or("", BinaryOp::symbol))
}

fn statement(f: &mut Formatter<'_>, stmt: &Stmt, depth: usize, standing: Standing) -> Result {
    let spelling = stmt.fitting(stmt.spelling, standing);
    let is = |construct| spelling.contains(construct);
    if is(Construct::LineComment) {
        writeln!(f, "// {REMARK}")?;
        indent(f, depth)?;
    }
    if is(Construct::BlockComment) {
        write!(f, "/* {REMARK} */ ")?;
    }
    let (open, close) = if is(Construct::BareCondition) { ("", "") } else { ("(", ")") };
    match &stmt.kind {
        StmtKind::Let { name, ty, value, .. } if standing == Standing::Clause => {
            write!(f, "given {name}")?;
            ty.iter().try_for_each(|ty| write!(f, ": {ty}"))?;
            write!(f, " = {value}")
        }
        StmtKind::Assert(condition) if standing == Standing::Clause => {
            write!(f, "then {condition}")
        }
        StmtKind::Assert(condition) if is(Construct::StdTesting) => {
            write!(f, "try std.testing.expect({condition});")
        }
        StmtKind::Assert(condition) if is(Construct::InvariantAssert) => {
            write!(f, "invariant {condition};")
        }
        StmtKind::AssertEq(left, right) if is(Construct::StdTesting) => {
            write!(f, "try std.testing.expectEqual({left}, {right});")
        }
        StmtKind::If { condition, then, otherwise, .. }
            if is(Construct::BareBranch) && otherwise.is_empty() =>
        {
            writeln!(f, "if ({condition})")?;
            indent(f, depth + 1)?;
            statement(f, &then[0], depth + 1, Standing::OnItsLine)
        }
        StmtKind::Destructure { names, mutable, value } => {
            f.write_str(if *mutable { "var (" } else { "const (" })?;
            list(f, names)?;
            write!(f, ") = {value};")
        }
        StmtKind::ForEach { captures, objects, body } => {
            f.write_str("for (")?;
            list(f, objects)?;
            f.write_str(") |")?;
            list(f, captures)?;
            f.write_str("| ")?;
            block(f, body, depth, Standing::OnItsLine)
        }
        StmtKind::Defer(inner) => write!(f, "defer {inner}"),
        StmtKind::Panic(message) => {
            f.write_str("@panic(")?;
            string(f, message)?;
            f.write_str(");")
        }
        StmtKind::Let { name, mutable, ty, value } => {
            let keywords =
                if is(Construct::LetKeyword) { ["let", "let mut"] } else { ["const", "var"] };
            let keyword = keywords[usize::from(*mutable)];
            match ty {
                Some(ty) if is(Construct::NoInitialiser) => write!(f, "{keyword} {name}: {ty};"),
                _ => declaration(f, keyword, name, ty.as_ref(), value),
            }
        }
        StmtKind::Assign { target, op, value } => {
            assignment(f, target, *op, value)?;
            f.write_str(";")
        }
        StmtKind::If { condition, capture, then, otherwise } => {
            write!(f, "if {open}{condition}{close} ")?;
            if let Some(capture) = capture {
                write!(f, "|{capture}| ")?;
            }
            let inner = standing.of_branches(otherwise, spelling);
            block(f, then, depth, inner)?;
            if otherwise.is_empty() {
                return Ok(());
            }
            if is(Construct::BareBranch) {
                f.write_str(" else\n")?;
                indent(f, depth + 1)?;
                return statement(f, &otherwise[0], depth + 1, Standing::OnItsLine);
            }
            f.write_str(" else ")?;
            match else_if(otherwise) {
                Some(next) => statement(f, next, depth, Standing::Joined),
                None => block(f, otherwise, depth, inner),
            }
        }
        StmtKind::While { condition, step, body } => {
            write!(f, "while {open}{condition}{close} ")?;
            if let Some(StmtKind::Assign { target, op, value }) = step.as_ref().map(|s| &s.kind) {
                f.write_str(": (")?;
                assignment(f, target, *op, value)?;
                f.write_str(") ")?;
            }
            block(f, body, depth, Standing::OnItsLine)
        }
        StmtKind::For { capture, over, body } => {
            let with_in = matches!(over, Iterable::Range(_, _, RangeStyle::In));
            let over = std::fmt::from_fn(|f| iterable(f, over, spelling));
            match with_in || is(Construct::ForInArray) {
                true => write!(f, "for {capture} in {over} ")?,
                false => write!(f, "for ({over}) |{capture}| ")?,
            }
            block(f, body, depth, Standing::OnItsLine)
        }
        StmtKind::Break => f.write_str("break;"),
        StmtKind::Continue => f.write_str("continue;"),
        StmtKind::Return(None) => f.write_str("return;"),
        StmtKind::Return(Some(value)) if is(Construct::TailExpression) => value.fmt(f),
        StmtKind::Return(Some(value)) => write!(f, "return {value};"),
        StmtKind::Call(call) => write!(f, "{call};"),
        StmtKind::Discard(value) if is(Construct::DeclaredDiscard) => {
            write!(f, "const _ = {value};")
        }
        StmtKind::Discard(value) => write!(f, "_ = {value};"),
        StmtKind::Assert(condition) if is(Construct::BareAssert) => {
            write!(f, "assert {condition};")
        }
        StmtKind::Assert(condition) => write!(f, "assert({condition});"),
        StmtKind::AssertEq(left, right) => write!(f, "assert_eq({left}, {right});"),
    }
}

fn iterable(f: &mut Formatter<'_>, over: &Iterable, spelling: Constructs) -> Result {
    match over {
        Iterable::Array(array) => array.fmt(f),
        Iterable::Range(start, end, _) => {
            if let ExprKind::Int(past) = end.kind
                && spelling.contains(Construct::InclusiveRange)
            {
                write!(f, "{}..=", Tight(start))?;
                return integer(f, past - 1, end.spelling);
            }
            write!(f, "{}..{}", Tight(start), Tight(end))
        }
    }
}
