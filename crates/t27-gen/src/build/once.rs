//! Variables that are read, or stored to, in one place only.
//!
//! An optimiser walks a function to learn what it reads and writes, and a walk that forgets one kind
//! of place does no harm as long as the variable is also used elsewhere. The checksum uses nearly
//! every variable, so these are kept from it. Each has its one use in a place that is drawn from a
//! table, within a block of a kind that is drawn too.

use t27_lang::ast::BinaryOp::{Add, BitXor, Eq, Lt, Ne};
use t27_lang::ast::{Arm, Builtin, Expr, ExprKind, Field, Iterable, Pattern, RangeStyle, StmtKind};
use t27_lang::{Construct as C, IntType, Type, Value};

use super::builtin::call;
use super::stmt::if_then;
use super::{Access, Builder};
use crate::probability::PROBABILITY;
use crate::swarm::{Row, row};

/// The greatest value of such a variable, so that it can be an index or a count.
const GREATEST: i128 = 3;

/// A variable that is still to be read.
struct Unread {
    name: Expr,
    int: IntType,
    value: i128,
}

type Read = fn(&mut Builder<'_, '_>, Unread) -> Option<()>;

const READS: &[Row<Read>] = &[
    row(2, &[], |b, it| b.observe(it.name)),
    row(3, &[C::RunTimeIndex], |b, it| {
        let (array, element) = b.long_array(Access::Write, it.value)?;
        let value = b.expr_for(&element, 1)?.expr;
        b.assign(array.at(it.name), None, value)
    }),
    row(2, &[C::RunTimeIndex], |b, it| {
        let (array, _) = b.long_array(Access::Read, it.value)?;
        b.observe(array.at(it.name))
    }),
    row(1, &[C::Slicing], |b, it| {
        let (array, _) = b.long_array(Access::Read, it.value)?;
        b.observe(array.sliced(Expr::int(0), Some(it.name)).field("len".into()))
    }),
    row(2, &[C::If], |b, it| {
        let then = b.block(Builder::mark_path)?;
        b.push(if_then(it.name.binary(Eq, Expr::int(it.value)), then))
    }),
    row(2, &[], |b, it| b.range_loop(it.name, Builder::mark_path)),
    row(1, &[C::While], |b, it| {
        let counter = Expr::name(b.local(true, Some(it.int.into()), Expr::int(0))?);
        let value = counter.clone().binary(Add, Expr::int(1));
        let body = vec![StmtKind::Assign { target: counter.clone(), op: None, value }.into()];
        b.push(StmtKind::While { condition: counter.binary(Lt, it.name), step: None, body })
    }),
    row(2, &[C::Assert], |b, it| b.push(StmtKind::Assert(it.name.binary(Eq, Expr::int(it.value))))),
    row(2, &[], |b, it| b.call_with(it.name, &it.int.into())),
    row(1, &[C::SwitchInt], |b, it| {
        let (taken, other) = (b.typed(&it.int.into(), 0)?.expr, Expr::int(b.some_int(it.int)));
        b.observe(two_arms(it.name, it.value, taken, other))
    }),
    row(2, &[C::SwitchInt], |b, it| {
        let subject = b.run_time_place(&|ty| ty.as_int().is_some())?;
        let (label, other) = (subject.int()?, b.typed(&it.int.into(), 0)?.expr);
        let switch = match b.random.below(2) {
            0 => two_arms(subject.expr, label, it.name, other),
            _ => two_arms(subject.expr, label ^ 1, other, it.name),
        };
        b.observe(switch)
    }),
    row(2, &[C::IfExpression], |b, it| {
        let (holds, other) = (b.random.below(2) == 0, b.typed(&it.int.into(), 0)?.expr);
        let (then, otherwise) = if holds { (it.name, other) } else { (other, it.name) };
        let condition = b.condition(holds)?;
        b.observe(condition.select(then, otherwise))
    }),
    row(2, &[], |b, it| {
        let (own, mut name) = (Type::from(it.int), Some(it.name));
        let ty = b
            .type_where(|ty| ty.is_aggregate())
            .filter(|ty| b.contains(ty, Access::Read, &|part| *part == own));
        let ty = ty.unwrap_or_else(|| Type::array(own.clone(), 2));
        let literal = b.aggregate_of(&ty, &mut |builder, part| {
            name.take_if(|_| *part == own).or_else(|| Some(builder.expr_for(part, 0)?.expr))
        })?;
        b.local(false, Some(ty), literal).map(drop)
    }),
    row(1, &[C::CompoundAssign], |b, it| {
        let target = b.place(Access::Write, &|ty| ty.as_int() == Some(it.int))?;
        b.assign(target.expr, Some(BitXor), it.name)
    }),
    row(1, &[C::MinMax], |b, it| b.observe(call(Builtin::Max, [it.name, Expr::int(1)]))),
    row(1, &[], |b, it| b.observe(it.name.binary(Ne, Expr::int(it.value)))),
];

fn two_arms(subject: Expr, label: i128, first: Expr, otherwise: Expr) -> Expr {
    let arms = vec![Arm::new(Pattern::Int(label), first), Arm::new(Pattern::Else, otherwise)];
    ExprKind::Switch(Box::new(subject), arms).into()
}

impl Builder<'_, '_> {
    /// Lets `fill` add its statements here, or in a new block of any kind that runs.
    pub(super) fn somewhere(&mut self, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let nests =
            self.may_nest().is_some() && self.random.chance(PROBABILITY.lone_use_in_a_block);
        if !nests {
            return fill(self);
        }
        match self.random.below(9) {
            0 | 1 => self.in_branch(fill),
            2 | 3 => self.in_else(fill),
            4 => self.in_else(|builder| builder.in_branch(fill)),
            5..=7 => {
                let end = Expr::int(self.random.one_of([1, 2, 4, 5, 6]));
                self.range_loop(end, fill)
            }
            _ => {
                let body = self.round(Vec::new(), |builder| {
                    fill(builder)?;
                    builder.fold_locals_from(builder.frame.outer_locals);
                    builder.push(StmtKind::Break)
                })?;
                self.push(StmtKind::While {
                    condition: ExprKind::Bool(true).into(),
                    step: None,
                    body,
                })
            }
        }
    }

    fn in_branch(&mut self, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let (condition, then) = (self.condition(true)?, self.block(fill)?);
        self.push(if_then(condition, then))
    }

    fn in_else(&mut self, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let (condition, then) = (self.condition(false)?, self.block(Self::mark_path)?);
        let otherwise = self.block(fill)?;
        self.push(StmtKind::If { condition, capture: None, then, otherwise })
    }

    /// `for _ in 0..end`, in either style.
    fn range_loop(&mut self, end: Expr, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let counter = (Field::new("_".into(), IntType::Usize.into()), Value::Int(0));
        let body = self.round(vec![counter], fill)?;
        let style = self.random.one_of([RangeStyle::In, RangeStyle::In, RangeStyle::Capture]);
        let over = Iterable::Range(Box::new(Expr::int(0)), Box::new(end), style);
        self.push_loop(StmtKind::For { capture: "_".into(), over, body })
    }

    /// An array that has an element of this index, and the type of its elements.
    pub(super) fn long_array(&mut self, access: Access, index: i128) -> Option<(Expr, Type)> {
        let is_long = |ty: &Type| matches!(ty, Type::Array(_, length) if *length as i128 > index);
        let array = self.place(access, &is_long).or_else(|| {
            let ty = Type::array(self.int_type().into(), GREATEST as usize + 1);
            let first = self.some_literal(&ty)?;
            let name = self.local(true, Some(ty), first)?;
            self.validate(Expr::name(name))
        })?;
        let element = array.expr.ty().inner()?.clone();
        Some((array.expr, element))
    }

    /// Declares a `var` whose first value is `first`, and stores `value` in it. Nothing else may use it.
    pub(super) fn stored(&mut self, ty: &Type, first: Expr, value: Expr) -> Option<Expr> {
        let name = Expr::name(self.hidden(true, Some(ty.clone()), first)?);
        self.push(StmtKind::Assign { target: name.clone(), op: None, value })?;
        Some(name)
    }

    fn hidden(&mut self, mutable: bool, ty: Option<Type>, value: Expr) -> Option<t27_lang::Name> {
        let name = self.declare("o", mutable, ty, value)?;
        self.restrict_last(Access::Hidden);
        Some(name)
    }

    /// A variable, a constant or a copy, and its only read.
    pub(super) fn read_once(&mut self) -> Option<()> {
        (self.frame.sum.is_some() && !self.frame.dead).then_some(())?;
        let read = self.swarm.choose(&mut self.random, READS)?;
        let int = self.int_type_where(|int| !int.is_signed() && int.holds(GREATEST));
        let (int, ty) = int.map_or((IntType::U8, IntType::U8.into()), |int| (int, Type::from(int)));
        let source = self.typed(&ty, 1)?;
        let source = self.within(source, 0, GREATEST)?;
        let value = source.int()?;
        let name = match self.random.below(10) {
            0 => Expr::name(self.hidden(false, Some(ty), source.expr)?),
            1 => Expr::name(self.hidden(false, Some(ty), Expr::int(value))?),
            2 if self.swarm.has(C::UntypedLocal) => {
                let original = Expr::name(self.hidden(false, Some(ty), source.expr)?);
                Expr::name(self.hidden(false, None, original)?)
            }
            3 if self.swarm.has(C::Undefined) => {
                self.stored(&ty, ExprKind::Undefined.into(), source.expr)?
            }
            _ => self.stored(&ty, Expr::int(value ^ 1), source.expr)?,
        };
        self.somewhere(|builder| read(builder, Unread { name, int, value }))
    }
}
