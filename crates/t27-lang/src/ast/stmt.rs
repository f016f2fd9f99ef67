//! Statements.

use std::sync::Arc;

use super::expr::Expr;
use super::id::NodeId;
use super::operator::BinaryOp;
use crate::construct::Constructs;
use crate::name::Name;
use crate::position::Position;
use crate::types::Type;

/// A statement. Two are equal when they differ at most in spelling, whether checked or not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stmt {
    /// What it is.
    pub kind: StmtKind,
    /// Which node of its module it is.
    pub id: NodeId,
    /// Where it starts. A trap inside it has this line.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
    /// The constructs that it uses itself, without its expressions and blocks. The checker sets it.
    pub uses: Constructs,
}

/// The forms of a statement.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant shows its fields in their places")]
pub enum StmtKind {
    /// `const name: ty = value;`, or with `var`.
    Let { name: Name, mutable: bool, ty: Option<Type>, value: Expr },
    /// `target = value;` or `target op= value;`.
    Assign { target: Expr, op: Option<BinaryOp>, value: Expr },
    /// `if (condition) |capture| { then } else { otherwise }`. An empty `otherwise` is not
    /// written, and one that is a single `if` is written `else if`.
    If { condition: Expr, capture: Option<Name>, then: Vec<Stmt>, otherwise: Vec<Stmt> },
    /// `while (condition) : (step) { body }`. The step is an assignment.
    While { condition: Expr, step: Option<Box<Stmt>>, body: Vec<Stmt> },
    /// `for (over) |capture| { body }`.
    For { capture: Name, over: Iterable, body: Vec<Stmt> },
    /// `break;`
    Break,
    /// `continue;`
    Continue,
    /// `return value;`
    Return(Option<Expr>),
    /// `f(a);`
    Call(Expr),
    /// `_ = value;`
    Discard(Expr),
    /// `assert(condition);`
    Assert(Expr),
    /// `assert_eq(left, right);`
    AssertEq(Expr, Expr),
    /// `const (a, b) = value;`, or with `var`.
    Destructure { names: Vec<Name>, mutable: bool, value: Expr },
    /// `for (a, b) |x, y| { body }`, over two or more arrays or slices.
    ForEach { captures: Vec<Name>, objects: Vec<Expr>, body: Vec<Stmt> },
    /// `defer f();`, of a call or an assignment.
    Defer(Box<Stmt>),
    /// `@panic("message");`
    Panic(Arc<str>),
}

/// What a `for` runs over.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Iterable {
    /// From the first up to, and without, the second.
    Range(Box<Expr>, Box<Expr>, RangeStyle),
    /// The elements of an array or a slice.
    Array(Box<Expr>),
}

/// The two ways to write a counted loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RangeStyle {
    /// `for (0..5) |i|`.
    Capture,
    /// `for i in 0..5`.
    In,
}

impl PartialEq for Stmt {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Self {
        let (id, position, spelling, uses) = Default::default();
        Self { kind, id, position, spelling, uses }
    }
}

/// The expressions of a `StmtKind`, as shared or as mutable references.
macro_rules! expressions {
    ($kind:expr $(, $mutable:tt)?) => {{
        let mut list: &$($mutable)? [Expr] = &$($mutable)? [];
        let fixed = match $kind {
            StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(None)
            | StmtKind::Defer(_)
            | StmtKind::Panic(_) => [None, None],
            StmtKind::ForEach { objects, .. } => {
                list = objects;
                [None, None]
            }
            StmtKind::Let { value: a, .. }
            | StmtKind::Destructure { value: a, .. }
            | StmtKind::If { condition: a, .. }
            | StmtKind::While { condition: a, .. }
            | StmtKind::Return(Some(a))
            | StmtKind::Call(a)
            | StmtKind::Discard(a)
            | StmtKind::Assert(a) => [Some(a), None],
            StmtKind::Assign { target: a, value: b, .. } | StmtKind::AssertEq(a, b) => {
                [Some(a), Some(b)]
            }
            StmtKind::For { over: Iterable::Array(a), .. } => [Some(&$($mutable)? **a), None],
            StmtKind::For { over: Iterable::Range(a, b, _), .. } => {
                [Some(&$($mutable)? **a), Some(&$($mutable)? **b)]
            }
        };
        fixed.into_iter().flatten().chain(list)
    }};
}

/// The blocks of a `StmtKind`, as shared or as mutable references.
macro_rules! blocks {
    ($kind:expr) => {
        match $kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. } => [Some(body), None],
            StmtKind::Let { .. }
            | StmtKind::Destructure { .. }
            | StmtKind::Defer(_)
            | StmtKind::Panic(_)
            | StmtKind::Assign { .. }
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..) => [None, None],
        }
        .into_iter()
        .flatten()
    };
}

/// The names that a `StmtKind` binds, as a shared or as a mutable slice.
macro_rules! names {
    ($kind:expr, $one:ident $(, $mutable:tt)?) => {
        match $kind {
            StmtKind::Let { name, .. }
            | StmtKind::If { capture: Some(name), .. }
            | StmtKind::For { capture: name, .. } => std::slice::$one(name),
            StmtKind::Destructure { names, .. } | StmtKind::ForEach { captures: names, .. } => names,
            StmtKind::If { .. }
            | StmtKind::Assign { .. }
            | StmtKind::While { .. }
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..)
            | StmtKind::Defer(_)
            | StmtKind::Panic(_) => &$($mutable)? [],
        }
    };
}

impl Stmt {
    /// Its own expressions, without those of the statements inside it.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        expressions!(&self.kind)
    }

    /// [`expressions`](Self::expressions), to be changed.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        expressions!(&mut self.kind, mut)
    }

    /// The statements directly inside it, a loop's step first.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.joined().into_iter().chain(self.blocks().flatten())
    }

    /// The statement inside it that is in no block: a loop's step, or what a `defer` defers.
    pub fn joined(&self) -> Option<&Self> {
        if let StmtKind::While { step: Some(inner), .. } | StmtKind::Defer(inner) = &self.kind {
            return Some(inner);
        }
        None
    }

    /// [`children`](Self::children), to be changed.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (step, first, second): (Option<&mut Self>, &mut [Self], &mut [Self]) = match &mut self
            .kind
        {
            StmtKind::If { then, otherwise, .. } => (None, then, otherwise),
            StmtKind::While { step, body, .. } => (step.as_deref_mut(), body, &mut []),
            StmtKind::For { body, .. } | StmtKind::ForEach { body, .. } => (None, body, &mut []),
            StmtKind::Defer(inner) => (Some(inner), &mut [], &mut []),
            StmtKind::Let { .. }
            | StmtKind::Destructure { .. }
            | StmtKind::Panic(_)
            | StmtKind::Assign { .. }
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..) => (None, &mut [], &mut []),
        };
        step.into_iter().chain(first).chain(second)
    }

    /// Its blocks, in the order of the source. A missing `else` is an empty one.
    pub fn blocks(&self) -> impl Iterator<Item = &[Self]> {
        blocks!(&self.kind).map(Vec::as_slice)
    }

    /// Its blocks, to add statements to or take them from.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Self>> {
        blocks!(&mut self.kind)
    }

    /// The variable that it stores in, whole or in part, or through, if it is an assignment.
    pub fn assigned(&self) -> Option<&Name> {
        let StmtKind::Assign { target, .. } = &self.kind else { return None };
        target.root().as_name()
    }

    /// The first of its [`captures`](Self::captures).
    pub fn capture(&self) -> Option<&Name> {
        self.captures().first()
    }

    /// The names that it binds for its first block.
    pub fn captures(&self) -> &[Name] {
        if self.blocks().next().is_some() { names!(&self.kind, from_ref) } else { &[] }
    }

    /// The names that it declares for the statements after it.
    pub fn declared(&self) -> &[Name] {
        if self.blocks().next().is_none() { names!(&self.kind, from_ref) } else { &[] }
    }

    /// What it captures or declares, to be changed.
    pub fn names_mut(&mut self) -> &mut [Name] {
        names!(&mut self.kind, from_mut, mut)
    }

    /// Calls `visit` on this statement, and then on every statement inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// Calls `visit` on every expression in this statement and in those inside it, at any depth.
    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |stmt| stmt.expressions().for_each(|expr| expr.walk(visit)));
    }

    /// Whether its form alone shows that the next statement is never reached.
    pub fn diverges(&self) -> bool {
        let ends = |block: &[Self]| block.last().is_some_and(Self::diverges);
        match &self.kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Panic(_) => true,
            StmtKind::If { then, otherwise, .. } => ends(then) && ends(otherwise),
            StmtKind::Let { .. }
            | StmtKind::Assign { .. }
            | StmtKind::While { .. }
            | StmtKind::For { .. }
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..)
            | StmtKind::Destructure { .. }
            | StmtKind::ForEach { .. }
            | StmtKind::Defer(_) => false,
        }
    }
}
