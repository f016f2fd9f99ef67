//! The order in which one program is smaller than another.
//!
//! Beyond length, it prefers one of any two forms to the other, so that reductions of one
//! defect end in the same place.

use std::collections::HashSet;

use t27_lang::ast::{
    BinaryOp, Expr, ExprKind, Item, Iterable, Module, Origin, Qualifier, RangeStyle, Stmt,
    StmtKind, UnaryOp,
};
use t27_lang::{CheckedModule, Construct, IntType, Type, visit};

use crate::{literal, names};

/// The integer types, from the simplest.
pub(crate) const INT_TYPES: [IntType; 10] = {
    use IntType::*;
    [U8, I8, U16, I16, U32, I32, U64, I64, Usize, Isize]
};

/// The operators that can stand in for each other, each family from its simplest.
pub(crate) const OPERATORS: [&[BinaryOp]; 3] = {
    use BinaryOp::*;
    [
        &[Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, WrapAdd, WrapSub, WrapMul, Shl, Shr],
        &[Eq, Lt, Gt, Ne, Le, Ge],
        &[And, Or],
    ]
};

// What these lists lacked would rank as the simplest of all.
const _: () = assert!(INT_TYPES.len() == IntType::ALL.len());
const _: () =
    assert!(OPERATORS[0].len() + OPERATORS[1].len() + OPERATORS[2].len() == BinaryOp::ALL.len());

/// More than the rank of any of [`INT_TYPES`]: no choice of types makes up for one oddity.
const ODDITY: usize = 64;

/// Counts, compared from the first. So every descending chain ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Size {
    /// Tests that only some back ends can run.
    irregular_tests: usize,
    lines: usize,
    operations: usize,
    /// A compiler treats a constant operand apart. One that stays is part of the defect.
    constant_operands: usize,
    /// Uses of any variable but a parameter.
    variables: usize,
    nodes: usize,
    /// Uses of the constructs that are only another way to write something.
    spellings: usize,
    oddities: usize,
    constants: usize,
    names: usize,
}

impl Size {
    pub(crate) fn of(checked: &CheckedModule) -> Self {
        let module = checked.module();
        let mut size =
            Self { lines: checked.lines(), names: names::distance(module), ..Self::default() };
        // An expected value follows from the rest, and changes after the size is taken.
        let mut expected = HashSet::new();
        for stmt in visit::statements(module) {
            size.add_statement(stmt);
            if let StmtKind::AssertEq(_, value) = &stmt.kind
                && literal::is_literal(value)
            {
                expected.insert(value.id);
            }
        }
        module.items.iter().for_each(|item| size.add_item(item));
        for expr in visit::expressions(module) {
            size.spellings += expr.spelling.iter().count();
            if !expected.contains(&expr.id) {
                size.add_expression(expr);
            }
        }
        size
    }

    /// The size of the same program with the names that it has in `renamed`.
    pub(crate) fn with_names_of(self, renamed: &Module) -> Self {
        Self { names: names::distance(renamed), ..self }
    }

    pub(crate) fn has_spellings(&self) -> bool {
        self.spellings > 0
    }

    fn add_item(&mut self, item: &Item) {
        self.spellings += item.spelling().iter().count();
        match item {
            Item::Test(_) => self.irregular_tests += usize::from(!literal::is_plain_test(item)),
            Item::Struct(declared) => {
                self.nodes += declared.fields.len();
                // One that is written out in each literal costs as much there.
                self.operations += item.constants().len();
            }
            Item::Alias(_) | Item::Invariant(_) | Item::Bench(_) => self.oddities += ODDITY,
            Item::Enum(declared) => {
                self.nodes += declared.variants.len();
                self.oddities += if declared.has_tag { int_rank(declared.tag) } else { ODDITY };
            }
            Item::Function(function) => self.nodes += function.parameters.len(),
            Item::Global(global) => {
                let oddities = 3 + usize::from(global.mutable) + usize::from(global.ty.is_none());
                self.oddities += ODDITY * oddities;
            }
            _ => unreachable!(),
        }
        for ty in visit::written_types(item) {
            self.oddities += match ty {
                Type::Int(int) => int_rank(*int),
                Type::F32 | Type::Pointer(..) | Type::Slice(..) | Type::Tuple(_) => {
                    2 * INT_TYPES.len()
                }
                Type::Alias(_) | Type::NamedArray(..) => ODDITY,
                Type::Array(_, length) => INT_TYPES.len() + length,
                Type::Void
                | Type::Bool
                | Type::F64
                | Type::UntypedInt
                | Type::UntypedFloat
                | Type::Null
                | Type::Struct(_)
                | Type::Enum(_)
                | Type::Optional(_) => INT_TYPES.len(),
                _ => unreachable!(),
            };
        }
    }

    fn add_statement(&mut self, stmt: &Stmt) {
        self.spellings += stmt.spelling.iter().count();
        self.nodes += 1;
        self.constant_operands +=
            usize::from(assigned_operand(stmt).is_some_and(literal::is_literal));
        self.oddities += match &stmt.kind {
            StmtKind::Let { mutable, ty, .. } => {
                ODDITY * (usize::from(*mutable) + usize::from(ty.is_none()))
            }
            StmtKind::Assign { op: Some(op), .. } => ODDITY + operator_rank(*op),
            StmtKind::For { over: Iterable::Range(_, _, RangeStyle::In), .. }
            | StmtKind::ForEach { .. }
            | StmtKind::Defer(_) => ODDITY,
            StmtKind::Destructure { mutable, .. } => ODDITY * (2 + usize::from(*mutable)),
            StmtKind::Panic(message) => ODDITY + message.len(),
            StmtKind::Assign { .. }
            | StmtKind::If { .. }
            | StmtKind::While { .. }
            | StmtKind::For { .. }
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..) => 0,
            _ => unreachable!(),
        };
    }

    fn add_expression(&mut self, expr: &Expr) {
        self.nodes += 1;
        self.oddities += ODDITY * usize::from(expr.facts.uses.contains(Construct::MixedWidths));
        match &expr.kind {
            ExprKind::Int(value) => self.constants += int_cost(*value),
            ExprKind::Float(value) => self.constants += float_cost(*value),
            ExprKind::Bool(value) => self.constants += usize::from(*value),
            ExprKind::Name(_) => {
                let origin = expr.facts.binding.map(|binding| binding.origin);
                self.variables += usize::from(origin != Some(Origin::Parameter));
                self.nodes += 1;
            }
            ExprKind::Null => self.constants += 1,
            ExprKind::Variant(Qualifier::Dot(_), _) => {}
            ExprKind::Variant(..) | ExprKind::Array(Some(_), _) => self.oddities += ODDITY,
            ExprKind::Repeat(_, count) => {
                self.nodes += count - 1;
                self.oddities += ODDITY;
            }
            ExprKind::Array(..) | ExprKind::Struct(..) | ExprKind::Tuple(_) => {}
            ExprKind::String(text) => {
                self.constants +=
                    text.chars().map(|it| if it == 'a' { 1 } else { 2 }).sum::<usize>()
            }
            ExprKind::Undefined
            | ExprKind::Suffixed(..)
            | ExprKind::AddressOf(_)
            | ExprKind::Deref(_)
            | ExprKind::Slice(..)
            | ExprKind::Power(..)
            | ExprKind::Builtin(..) => self.operations += 1,
            ExprKind::Binary(op, ..) => {
                self.operations += 1;
                self.oddities += operator_rank(*op);
            }
            ExprKind::Unary(op, _) => {
                self.operations += 1;
                self.oddities += rank(UnaryOp::ALL, *op);
            }
            ExprKind::Cast(..)
            | ExprKind::BitCast(_)
            | ExprKind::Call(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_)
            | ExprKind::If(..)
            | ExprKind::Switch(..) => self.operations += 1,
            _ => unreachable!(),
        }

        if has_operands(expr) {
            self.constant_operands += expr.children().filter(|e| literal::is_literal(e)).count();
        }
    }
}

/// Whether a compiler may well treat `expr` in another way when a child of it is a constant.
pub(crate) fn has_operands(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Cast(..) | ExprKind::Builtin(..) => {
            true
        }
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Name(_)
        | ExprKind::Variant(..)
        | ExprKind::BitCast(_)
        | ExprKind::Call(..)
        | ExprKind::Field(..)
        | ExprKind::Index(..)
        | ExprKind::Unwrap(_)
        | ExprKind::If(..)
        | ExprKind::Switch(..)
        | ExprKind::Struct(..)
        | ExprKind::Array(..)
        | ExprKind::Repeat(..)
        | ExprKind::String(_)
        | ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::AddressOf(_)
        | ExprKind::Deref(_)
        | ExprKind::Slice(..)
        | ExprKind::Tuple(_)
        | ExprKind::Power(..) => false,
        _ => unreachable!(),
    }
}

/// The right operand of an assignment such as `x += 1`.
pub(crate) fn assigned_operand(stmt: &Stmt) -> Option<&Expr> {
    if let StmtKind::Assign { op: Some(_), value, .. } = &stmt.kind { Some(value) } else { None }
}

pub(crate) fn rank<T: PartialEq>(all: &[T], one: T) -> usize {
    all.iter().position(|other| *other == one).unwrap_or(0)
}

/// An odd width, or 128 bits, comes after every type of [`INT_TYPES`].
pub(crate) fn int_rank(int: IntType) -> usize {
    let after = INT_TYPES.len() + 2 * int.bits() as usize + usize::from(int.is_signed());
    INT_TYPES.iter().position(|other| *other == int).unwrap_or(after)
}

fn operator_rank(op: BinaryOp) -> usize {
    OPERATORS.iter().map(|family| rank(family, op)).sum()
}

/// 0, 1, -1, 2 and the other digits; then the edges of a width; then the rest, by their length.
/// The steps are coarse, because each one costs a round.
pub(crate) fn int_cost(value: i128) -> usize {
    let magnitude = value.unsigned_abs();
    let bits = (u128::BITS - magnitude.leading_zeros()) as usize;
    let class = match magnitude {
        0..=9 => magnitude as usize,
        _ if magnitude.is_power_of_two() || (magnitude + 1).is_power_of_two() => 10 + bits,
        _ => 200 + bits,
    };
    2 * class + usize::from(value < 0)
}

/// A whole number costs what the integer does; then come halves, and then the rest.
pub(crate) fn float_cost(value: f64) -> usize {
    const HALVES: usize = 1_000;
    let is_whole = |value: f64| value.fract() == 0.0 && value.abs() < 1e30;
    match value {
        0.0 => usize::from(value.is_sign_negative()),
        _ if is_whole(value) => int_cost(value as i128),
        _ if is_whole(2.0 * value) => HALVES + int_cost((2.0 * value) as i128),
        _ => 2 * HALVES + format!("{value:?}").len(),
    }
}
