//! Statements.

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
}

/// What a `for` runs over.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Iterable {
    /// From the first up to, and without, the second.
    Range(Box<Expr>, Box<Expr>, RangeStyle),
    /// The elements of an array.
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
    ($kind:expr $(, $mutable:tt)?) => {
        match $kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(None) => [None, None],
            StmtKind::Let { value: a, .. }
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
        }
        .into_iter()
        .flatten()
    };
}

/// The blocks of a `StmtKind`, as shared or as mutable references.
macro_rules! blocks {
    ($kind:expr) => {
        match $kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::While { body, .. } | StmtKind::For { body, .. } => [Some(body), None],
            StmtKind::Let { .. }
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
        let step =
            if let StmtKind::While { step, .. } = &self.kind { step.as_deref() } else { None };
        step.into_iter().chain(self.blocks().flatten())
    }

    /// [`children`](Self::children), to be changed.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (step, first, second): (Option<&mut Self>, &mut [Self], &mut [Self]) =
            match &mut self.kind {
                StmtKind::If { then, otherwise, .. } => (None, then, otherwise),
                StmtKind::While { step, body, .. } => (step.as_deref_mut(), body, &mut []),
                StmtKind::For { body, .. } => (None, body, &mut []),
                StmtKind::Let { .. }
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

    /// The variable that it stores in, whole or in part, if it is an assignment.
    pub fn assigned(&self) -> Option<&Name> {
        let StmtKind::Assign { target, .. } = &self.kind else { return None };
        target.root().as_name()
    }

    /// The name that it binds for its first block, if it is an `if` or a `for` that has one.
    pub fn capture(&self) -> Option<&Name> {
        match &self.kind {
            StmtKind::If { capture, .. } => capture.as_ref(),
            StmtKind::For { capture, .. } => Some(capture),
            StmtKind::Let { .. }
            | StmtKind::Assign { .. }
            | StmtKind::While { .. }
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..) => None,
        }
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
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => true,
            StmtKind::If { then, otherwise, .. } => ends(then) && ends(otherwise),
            StmtKind::Let { .. }
            | StmtKind::Assign { .. }
            | StmtKind::While { .. }
            | StmtKind::For { .. }
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..) => false,
        }
    }
}
