//! The built-in predicates: facts about data flow and names that no pattern can state.
//!
//! They are gathered from a function's statements in order, so that the generator can ask about a
//! statement before the function is complete. Copies, propagated literals and repeated operations
//! are found as t27c's optimiser finds them, since its defects depend on what it sees.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;
use t27_lang::ast::{BinaryOp, Expr, ExprKind, Item, Iterable, Stmt, StmtKind, UnaryOp};
use t27_lang::{Construct, Constructs, IntType, Name, Type, Value, visit};

use super::copies::Copies;
use super::tag::{Tag, Tags};
use super::values::Values;

/// Names that t27 allows, and that a back end's target language keeps for itself.
pub(crate) const RESERVED: &[&str] = &[
    "align",
    "error",
    "type",
    "undefined",
    "std",
    "u1",
    "i3",
    "int",
    "long",
    "main",
    "loop",
    "match",
];

/// With a function's parameters, this many waiting values can fill the registers of x86-64.
const CROWD: usize = 6;

/// Stands for an expression of names, literals and binary operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key(u64);

impl Key {
    fn of(parts: impl Hash) -> Self {
        // Keys are only compared with each other, so the hash need not be the same everywhere.
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// What an optimiser may put in the place of a local.
#[derive(Clone, Debug)]
enum Alias {
    Literal(i128),
    Copy(Name),
}

/// What is known of one function, from the top-level statements that were noted so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct DataFlow {
    aliases: Vec<(Name, Alias)>,
    computed: Vec<Key>,
    pub(super) copies: Copies,
    pub(super) locals: Locals,
    /// Locals that nothing in the whole function reads.
    pub(crate) never_read: Vec<Name>,
    /// Parameters and locals whose type is written as a declared alias.
    pub(super) aliased: Vec<Name>,
}

/// The locals of a function so far, in the order of the source.
#[derive(Clone, Debug, Default)]
pub(super) struct Locals {
    declared: Vec<(Name, Type)>,
    /// The constants that are not read yet.
    unread: Vec<Name>,
}

/// The type of the `const` or `var` that has this checked value, with no alias in it.
pub(crate) fn declared_type(value: &Expr) -> &Type {
    value.facts.context.as_ref().unwrap_or(value.ty())
}

/// The names that a statement declares or captures, each with its type.
fn declared_by(stmt: &Stmt) -> impl Iterator<Item = (&Name, &Type)> {
    let type_of = move |nth: usize| match &stmt.kind {
        StmtKind::Let { value, .. } => Some(declared_type(value)),
        StmtKind::Destructure { value, .. } => value.ty().parts().get(nth),
        StmtKind::If { capture: Some(_), condition, .. } => Some(condition.ty().payload()),
        StmtKind::For { over: Iterable::Range(..), .. } => Some(&Type::Int(IntType::Usize)),
        StmtKind::For { .. } | StmtKind::ForEach { .. } => {
            stmt.expressions().filter_map(|object| object.ty().pointee().inner()).nth(nth)
        }
        StmtKind::Assign { .. }
        | StmtKind::If { .. }
        | StmtKind::While { .. }
        | StmtKind::Break
        | StmtKind::Continue
        | StmtKind::Return(_)
        | StmtKind::Call(_)
        | StmtKind::Discard(_)
        | StmtKind::Assert(_)
        | StmtKind::AssertEq(..)
        | StmtKind::Defer(_)
        | StmtKind::Panic(_) => None,
        _ => unreachable!(),
    };
    let names = stmt.declared().iter().chain(stmt.captures()).enumerate();
    let named = names.filter(|(_, name)| !name.is_discard());
    named.filter_map(move |(nth, name)| Some((name, type_of(nth)?)))
}

impl Locals {
    /// Takes in a statement, without those inside it.
    pub(super) fn pass(&mut self, stmt: &Stmt, never_read: &[Name]) {
        if self.has_unread() {
            let mut read = |expr: &Expr| {
                expr.as_name().inspect(|read| self.unread.retain(|name| name != *read));
            };
            stmt.expressions().for_each(|expr| expr.walk(&mut read));
        }
        if let StmtKind::Let { mutable: false, .. } | StmtKind::Destructure { mutable: false, .. } =
            &stmt.kind
        {
            self.unread
                .extend(stmt.declared().iter().filter(|it| !never_read.contains(it)).cloned());
        }
        self.declared.extend(declared_by(stmt).map(|(name, ty)| (name.clone(), ty.clone())));
    }

    fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// The tags of a statement that comes after these locals.
    pub(super) fn tags_of(&self, stmt: &Stmt) -> Tags {
        let mut tags = (Tags::default().with(Tag::UnreadConstant, self.has_unread()))
            .with(Tag::Crowded, self.unread.len() >= CROWD);
        for (name, ty) in declared_by(stmt) {
            for (_, earlier) in self.declared.iter().filter(|(earlier, _)| earlier == name) {
                tags = tags.with(Tag::Retyped, earlier != ty) | Tag::Redeclared;
            }
        }
        tags
    }
}

/// Where a node stands.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) flow: &'a DataFlow,
    /// The name of each field of each struct in the module.
    pub(crate) fields: &'a [Name],
    /// Whether its statement is directly in the body of a function.
    pub(crate) top_level: bool,
    /// The variable that its statement assigns.
    pub(crate) target: Option<&'a Name>,
    /// What a run of it computed.
    pub(crate) values: &'a Values,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        flow: &'a DataFlow,
        fields: &'a [Name],
        top_level: bool,
        values: &'a Values,
    ) -> Self {
        Self { flow, fields, top_level, target: None, values }
    }
}

#[expect(
    clippy::wildcard_enum_match_arm,
    reason = "the optimiser that it imitates knows few nodes"
)]
impl DataFlow {
    /// The flow at the start of a finished function or test.
    pub(super) fn entering(item: &Item) -> Self {
        let (mut flow, mut never_read) = (Self::default(), Vec::new());
        let mut read = FxHashSet::default();
        if let Item::Function(function) = item {
            function.parameters.iter().for_each(|it| flow.note_written(&it.name, Some(&it.ty)));
        }
        for stmt in visit::statements_in(item.body()) {
            if let StmtKind::Let { name, ty, .. } = &stmt.kind {
                flow.note_written(name, ty.as_ref());
                never_read.push(name.clone());
            }
            let overwrites =
                matches!(&stmt.kind, StmtKind::Assign { target, .. } if target.as_name().is_some());
            for expr in stmt.expressions().skip(overwrites.into()) {
                expr.walk(&mut |inner| read.extend(inner.as_name()));
            }
        }
        never_read.retain(|name| !read.contains(name));
        Self { never_read, ..flow }
    }

    /// Takes in how the type of a parameter or a local is written.
    pub(crate) fn note_written(&mut self, name: &Name, ty: Option<&Type>) {
        if ty.is_some_and(|ty| Constructs::of_type(ty).contains(Construct::Alias)) {
            self.aliased.push(name.clone());
        }
    }

    /// Takes in the next top-level statement.
    pub(crate) fn note(&mut self, stmt: &Stmt) {
        self.copies.note(stmt);
        stmt.walk(&mut |inner| self.locals.pass(inner, &self.never_read));
        let value = match &stmt.kind {
            StmtKind::Let { value, .. }
            | StmtKind::Assign { value, .. }
            | StmtKind::Discard(value) => value,
            _ => return,
        };
        self.computed
            .extend(self.key(value).filter(|_| matches!(value.kind, ExprKind::Binary(..))));
        if let StmtKind::Let { name, mutable, ty, .. } = &stmt.kind {
            let value =
                if let ExprKind::Suffixed(literal, _) = &value.kind { literal } else { value };
            let alias = match &value.kind {
                ExprKind::Int(literal) if !mutable && *literal >= 0 => Alias::Literal(*literal),
                ExprKind::Name(source) if ty.is_none() => Alias::Copy(source.clone()),
                _ => return,
            };
            self.aliases.push((name.clone(), alias));
        }
    }

    fn alias(&self, name: &Name) -> Option<&Alias> {
        self.aliases.iter().find(|(local, _)| local == name).map(|(_, alias)| alias)
    }

    pub(super) fn is_bound_to_literal(&self, name: &Name) -> bool {
        matches!(self.alias(name), Some(Alias::Literal(_)))
    }

    pub(super) fn is_copy(&self, name: &Name) -> bool {
        matches!(self.alias(name), Some(Alias::Copy(_)))
    }

    /// Whether an earlier top-level statement had this very operation as its whole value.
    pub(super) fn is_repeated(&self, expr: &Expr) -> bool {
        !self.computed.is_empty() && self.key(expr).is_some_and(|key| self.computed.contains(&key))
    }

    /// The value of an expression that is nothing but literals once constants are propagated.
    fn constant_value(&self, expr: &Expr) -> Option<i128> {
        let value = expr.facts.known.as_ref().and_then(Value::as_int)?;
        let is_constant = match &expr.kind {
            ExprKind::Int(_) => true,
            ExprKind::Name(name) => self.is_bound_to_literal(name),
            ExprKind::Unary(..) | ExprKind::Binary(..) => {
                expr.children().all(|operand| self.constant_value(operand).is_some())
            }
            _ => false,
        };
        is_constant.then_some(value)
    }

    fn key(&self, expr: &Expr) -> Option<Key> {
        if let ExprKind::Binary(op, left, right) = &expr.kind {
            let operand =
                |side: &Expr| self.constant_value(side).map(Key::of).or_else(|| self.key(side));
            // An optimiser writes a multiplication by a power of two as a shift.
            let (op, right) = match (op, self.constant_value(right)) {
                (BinaryOp::Mul, Some(factor)) if factor > 1 && factor.count_ones() == 1 => {
                    (BinaryOp::Shl, Key::of(i128::from(factor.trailing_zeros())))
                }
                _ => (*op, operand(right)?),
            };
            return Some(Key::of((op, operand(left)?, right)));
        }
        match &expr.kind {
            ExprKind::Name(name) => Some(match self.alias(name) {
                Some(Alias::Literal(value)) => Key::of(*value),
                Some(Alias::Copy(source)) => Key::of(source),
                None => Key::of(name),
            }),
            // Only here when it stands for a float, and so has no integer value to fold.
            ExprKind::Int(value) => Some(Key::of(value)),
            ExprKind::Suffixed(literal, _) => self.key(literal),
            ExprKind::Unary(UnaryOp::Neg, _) => self.constant_value(expr).map(Key::of),
            ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Variant(..)
            | ExprKind::String(_) => Some(Key::of(expr.to_string())),
            _ => None,
        }
    }
}
