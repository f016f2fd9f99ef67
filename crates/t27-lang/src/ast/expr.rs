//! Expressions.

use std::sync::Arc;

use super::builtin::Builtin;
use super::id::NodeId;
use super::operator::{BinaryOp, UnaryOp};
use crate::construct::Constructs;
use crate::name::Name;
use crate::position::Position;
use crate::quad::Quad;
use crate::types::Type;
use crate::value::Value;

/// An expression. Parentheses leave no trace: the printer puts back those that are needed.
///
/// Two expressions are equal when they differ at most in spelling, whether checked or not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Which node of its module it is.
    pub id: NodeId,
    /// Where it starts; for an operator, where that stands.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
    /// What the checker found.
    pub facts: Facts,
}

/// The forms of an expression.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ExprKind {
    /// An integer literal, with its sign.
    Int(i128),
    /// A finite float literal, with its sign.
    Float(f64),
    /// `true` or `false`.
    Bool(bool),
    /// `null`.
    Null,
    /// A variable, constant, parameter or capture.
    Name(Name),
    /// A value of an enum.
    Variant(Qualifier, Name),
    /// `-a`, `!a`, `~a`.
    Unary(UnaryOp, Box<Expr>),
    /// `a + b` and the like.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `a as T`.
    Cast(Box<Expr>, Type),
    /// `@bitCast(a)`.
    BitCast(Box<Expr>),
    /// `f(a, b)`.
    Call(Name, Vec<Expr>),
    /// `a.field`, also through a pointer. `a.len` and a tuple's `a.0` are written the same way.
    Field(Box<Expr>, Name),
    /// `a[i]`.
    Index(Box<Expr>, Box<Expr>),
    /// `a.?`.
    Unwrap(Box<Expr>),
    /// `if (condition) a else b`.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `switch (a) { pattern => b, }`.
    Switch(Box<Expr>, Vec<Arm>),
    /// `S { field: a }`.
    Struct(Name, Vec<(Name, Expr)>),
    /// `[a, b]`, or with its element type `[_]T{ a, b }`.
    Array(Option<Type>, Vec<Expr>),
    /// `[a; N]`.
    Repeat(Box<Expr>, usize),
    /// `"text"`, with its escapes replaced.
    String(Arc<str>),
    /// `7u8` or `0.5f32`: a literal without a sign, and its type.
    Suffixed(Box<Expr>, Type),
    /// `undefined`.
    Undefined,
    /// `&a`.
    AddressOf(Box<Expr>),
    /// `a.*`.
    Deref(Box<Expr>),
    /// `a[start..end]`, or `a[start..]`.
    Slice(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// `(a, b)`.
    Tuple(Vec<Expr>),
    /// `array ** count`. `[a; N]` with a name for `N` is read as `[a] ** N`.
    Power(Box<Expr>, Box<Expr>),
    /// `@min(a, b)`, or with a type `@as(T, a)`.
    Builtin(Builtin, Option<Type>, Vec<Expr>),
}

/// How a value of an enum names its type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Qualifier {
    /// `E.a`.
    Dot(Name),
    /// `E::a`.
    Colons(Name),
    /// `.a`, where the context gives the type.
    Inferred,
}

/// One arm of a `switch`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Arm {
    /// When it is taken.
    pub pattern: Pattern,
    /// What it gives.
    pub value: Expr,
}

/// What stands before `=>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pattern {
    /// One integer.
    Int(i128),
    /// `.a`.
    Variant(Name),
    /// `else`.
    Else,
}

impl Arm {
    /// `pattern => value`.
    pub fn new(pattern: Pattern, value: Expr) -> Self {
        Self { pattern, value }
    }
}

impl Pattern {
    /// Whether an arm with this pattern takes `value`, if no arm before it did.
    pub fn matches(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Int(pattern), Value::Int(value)) => pattern == value,
            (Self::Variant(pattern), Value::Variant(value)) => pattern == value,
            (pattern, _) => *pattern == Self::Else,
        }
    }
}

/// What the checker knows of an expression.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Facts {
    /// Its own type, before it is widened to fit its context.
    pub ty: Type,
    /// The type that its place gives it: that of the variable, parameter, field or element that it
    /// goes into, of the other operand, or of the cast or `switch` that takes it. An untyped
    /// operation hands its own on to its operands. The bounds of a range, and the first value of an
    /// `assert_eq`, have none.
    pub context: Option<Type>,
    /// The constructs that this node uses, without those of its children.
    pub uses: Constructs,
    /// Its value, where a compiler can see that without running the program.
    pub known: Option<Value>,
    /// For a name, what it stands for.
    pub binding: Option<Binding>,
    /// Whether it is made of literals and constants alone, so that every compiler knows its value.
    pub(crate) constant: bool,
    pub(crate) conversion: Option<Conversion>,
    /// Whether it is an untyped float that became an `f32`, and would be another number as an `f64`.
    pub(crate) lost_precision: bool,
    /// Whether it is an `f32` that Zig computes as an `f64`, since its place wants one.
    pub(crate) widens_early: bool,
    pub(crate) note: Option<Arc<Note>>,
}

/// What the model does to a value, to make it that of its context.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Conversion {
    /// Takes the checker's value, which was found with more precision.
    Known,
    /// From an integer to a float that holds it.
    Float,
    /// From an array literal, or a pointer to an array.
    Slice,
}

/// What only a few expressions have, and their type does not say.
#[derive(Debug)]
pub(crate) enum Note {
    /// The value of an untyped float.
    Exact(Quad),
    /// The length of a slice whose bounds are constants. To Zig it is a pointer to an array.
    Length(usize),
    /// The number of each variant of the enum that a builtin converts.
    Numbers(Vec<(Name, i128)>),
    /// The fields that a struct literal leaves out.
    Defaults(Vec<(Name, Value)>),
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// What declared it.
    pub origin: Origin,
    /// Whether it was declared with `var`.
    pub mutable: bool,
    /// Whether its declaration spells its type.
    pub annotated: bool,
    /// Its index among the globals, or among the locals in scope.
    pub(crate) slot: usize,
}

/// What can declare a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// `const` or `var` outside a function.
    Global,
    /// A function's parameter.
    Parameter,
    /// `const` or `var` inside a function or test.
    Local,
    /// The variable of a `for`, or the payload of an `if`.
    Capture,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        let (id, position, spelling, facts) = Default::default();
        Self { kind, id, position, spelling, facts }
    }
}

/// The children of an expression, as shared or as mutable references. Every walk of a tree goes
/// through this, so it is one small enum and no chain of iterators.
enum Children<E, L, A, F> {
    Fixed(Option<E>, Option<E>, Option<E>),
    List(L),
    Switch(Option<E>, A),
    Fields(F),
}

impl<E, L, A, F> Iterator for Children<E, L, A, F>
where
    L: Iterator<Item = E>,
    A: Iterator<Item = E>,
    F: Iterator<Item = E>,
{
    type Item = E;

    #[inline]
    fn next(&mut self) -> Option<E> {
        match self {
            Self::Fixed(first, second, third) => {
                std::mem::replace(first, std::mem::replace(second, third.take()))
            }
            Self::List(all) => all.next(),
            Self::Switch(subject, arms) => subject.take().or_else(|| arms.next()),
            Self::Fields(all) => all.next(),
        }
    }
}

macro_rules! children {
    ($kind:expr, $iter:ident, $deref:ident $(, $mutable:tt)?) => {{
        macro_rules! some {
            ($boxed:expr) => { Some(&$($mutable)? **$boxed) };
        }
        match $kind {
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::String(_)
            | ExprKind::Undefined
            | ExprKind::Variant(..) => Children::Fixed(None, None, None),
            ExprKind::Unary(_, a)
            | ExprKind::Suffixed(a, _)
            | ExprKind::AddressOf(a)
            | ExprKind::Deref(a)
            | ExprKind::Cast(a, _)
            | ExprKind::BitCast(a)
            | ExprKind::Field(a, _)
            | ExprKind::Unwrap(a)
            | ExprKind::Repeat(a, _) => Children::Fixed(some!(a), None, None),
            ExprKind::Binary(_, a, b) | ExprKind::Index(a, b) | ExprKind::Power(a, b) => {
                Children::Fixed(some!(a), some!(b), None)
            }
            ExprKind::Slice(a, b, c) => Children::Fixed(some!(a), some!(b), c.$deref()),
            ExprKind::If(a, b, c) => Children::Fixed(some!(a), some!(b), some!(c)),
            ExprKind::Switch(a, arms) => {
                Children::Switch(some!(a), arms.$iter().map(|arm| &$($mutable)? arm.value))
            }
            ExprKind::Call(_, all)
            | ExprKind::Array(_, all)
            | ExprKind::Tuple(all)
            | ExprKind::Builtin(_, _, all) => Children::List(all.$iter()),
            ExprKind::Struct(_, all) => Children::Fields(all.$iter().map(|(_, value)| value)),
        }
    }};
}

impl Expr {
    /// An integer literal.
    pub fn int(value: i128) -> Self {
        ExprKind::Int(value).into()
    }

    /// A use of `name`.
    pub fn name(name: Name) -> Self {
        ExprKind::Name(name).into()
    }

    /// `op self`.
    pub fn unary(self, op: UnaryOp) -> Self {
        ExprKind::Unary(op, Box::new(self)).into()
    }

    /// `self op right`.
    pub fn binary(self, op: BinaryOp, right: Self) -> Self {
        ExprKind::Binary(op, Box::new(self), Box::new(right)).into()
    }

    /// `self as ty`.
    pub fn cast(self, ty: impl Into<Type>) -> Self {
        ExprKind::Cast(Box::new(self), ty.into()).into()
    }

    /// `self.name`.
    pub fn field(self, name: Name) -> Self {
        ExprKind::Field(Box::new(self), name).into()
    }

    /// `self[index]`.
    pub fn at(self, index: Self) -> Self {
        ExprKind::Index(Box::new(self), Box::new(index)).into()
    }

    /// `self.?`.
    pub fn unwrapped(self) -> Self {
        ExprKind::Unwrap(Box::new(self)).into()
    }

    /// `&self`.
    pub fn address(self) -> Self {
        ExprKind::AddressOf(Box::new(self)).into()
    }

    /// `self.*`.
    pub fn dereferenced(self) -> Self {
        ExprKind::Deref(Box::new(self)).into()
    }

    /// `self[start..end]`.
    pub fn sliced(self, start: Self, end: Option<Self>) -> Self {
        ExprKind::Slice(Box::new(self), Box::new(start), end.map(Box::new)).into()
    }

    /// `@as(ty, self)`.
    pub fn coerced(self, ty: Type) -> Self {
        ExprKind::Builtin(Builtin::As, Some(ty), vec![self]).into()
    }

    /// `if (self) then else otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        ExprKind::If(Box::new(self), Box::new(then), Box::new(otherwise)).into()
    }

    /// Its type, once it is checked.
    pub fn ty(&self) -> &Type {
        &self.facts.ty
    }

    /// Its own type; or, if it is untyped, that of its [context](Facts::context).
    pub fn type_in_context(&self) -> &Type {
        self.facts.context.as_ref().filter(|_| self.ty().is_untyped()).unwrap_or(self.ty())
    }

    /// The variable that it is, if it is one.
    pub fn as_name(&self) -> Option<&Name> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// The expressions directly inside it, in the order of the source.
    #[inline]
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        children!(&self.kind, iter, as_deref)
    }

    /// [`children`](Self::children), to be changed.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        children!(&mut self.kind, iter_mut, as_deref_mut, mut)
    }

    /// Calls `visit` on this expression, and then on everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// Whether `test` holds for this expression or for one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// What remains without fields, indices and `.*`: `a` in `a.b[i].*`.
    pub fn root(&self) -> &Self {
        self.whole().map_or(self, Self::root)
    }

    /// What it is a field, an element or the pointee of.
    pub(crate) fn whole(&self) -> Option<&Self> {
        use ExprKind::{Deref, Field, Index};
        if let Field(base, _) | Index(base, _) | Deref(base) = &self.kind {
            Some(base)
        } else {
            None
        }
    }

    /// Whether it is a place that is reached through a pointer or a slice. It must be checked.
    pub fn is_indirect(&self) -> bool {
        self.whole().is_some_and(|base| {
            matches!(base.ty(), Type::Pointer(..) | Type::Slice(..)) || base.is_indirect()
        })
    }

    /// Whether it is the `len` of an array or a slice. It must be checked.
    pub fn is_length(&self) -> bool {
        let ExprKind::Field(base, _) = &self.kind else { return false };
        matches!(base.ty().pointee(), Type::Array(..) | Type::Slice(..))
    }
}
