//! Planned traps, and operations that stop just short of one.
//!
//! Both are built from a boundary operation: one whose operand has the last value that does not
//! trap, or the first that does, since a check that is off by one shows only there. Any statement
//! may be such an operation on the safe side, or on the other behind a guard. A planned trap comes
//! last in `run`, and is reached only with the right checksum, so that the case still tests all
//! that it computed before.

use t27_lang::ast::BinaryOp::{self, Add, And, Div, Eq, Gt, Lt, Mul, Ne, Or, Rem, Shl, Shr, Sub};
use t27_lang::ast::{Builtin, Expr, ExprKind, Iterable, RangeStyle, StmtKind, UnaryOp};
use t27_lang::{Construct as C, IntType, TrapKind, Type, Value};

use super::builtin::call;
use super::stmt::if_then;
use super::{Access, Builder};
use crate::probability::PROBABILITY;

/// Attempts at inserting one trap. Several operations of a kind may be under known triggers.
const ATTEMPTS: usize = 10;

/// Each kind of trap, a construct without which it cannot happen, and its weight. A kind with many
/// forms has more. So has an assertion, since `@panic` can run in no other way.
const KINDS: [(TrapKind, C, u32); 11] = [
    (TrapKind::Overflow, C::Add, 20),
    (TrapKind::DivisionByZero, C::Div, 3),
    (TrapKind::ShiftAmount, C::Shl, 4),
    (TrapKind::CastRange, C::CastChecked, 7),
    (TrapKind::FloatRange, C::CastFromFloat, 2),
    (TrapKind::IndexBounds, C::RunTimeIndex, 3),
    (TrapKind::NullUnwrap, C::Unwrap, 2),
    (TrapKind::Assert, C::Assert, 12),
    (TrapKind::MissingReturn, C::MissingReturn, 3),
    // Most cases have no enum, so those that have one make up for it.
    (TrapKind::EnumValue, C::EnumFromInt, 13),
    (TrapKind::ForLength, C::ForMulti, 2),
];

/// Kinds that are tried, before a case goes without its trap.
const KINDS_TRIED: usize = 3;

/// An operation that traps, or nearly does.
struct BoundaryOp {
    expr: Expr,
    ty: Type,
    /// The operand that is at the boundary, and a literal of its value.
    critical: (Expr, Expr),
}

impl BoundaryOp {
    /// The same cast, written with a builtin.
    fn by(self, builtin: Builtin) -> Option<Self> {
        let ExprKind::Cast(operand, ty) = self.expr.kind else { return None };
        Some(Self { expr: call(builtin, [*operand]).coerced(ty), ..self })
    }

    /// A comparison of the operand that is at the boundary with its value.
    fn guard(&self, op: BinaryOp) -> Expr {
        self.critical.0.clone().binary(op, self.critical.1.clone())
    }
}

/// Makes a boundary operation. The number is how far it goes across the boundary: 0 or 1.
type MakeBoundaryOp = fn(&mut Builder<'_, '_>, i128) -> Option<BoundaryOp>;

/// The boundary operations that end in each kind of trap, each with its construct and its weight.
const BOUNDARY_OPS: &[(TrapKind, C, u32, MakeBoundaryOp)] = &[
    (TrapKind::Overflow, C::Add, 1, |b, over| b.overflow(Add, over)),
    (TrapKind::Overflow, C::Sub, 1, |b, over| b.overflow(Sub, over)),
    (TrapKind::Overflow, C::Mul, 1, |b, over| b.product(over)),
    // A product that becomes a shift loses its check.
    (TrapKind::Overflow, C::Mul, 5, |b, over| b.shift_like_product(over)),
    (TrapKind::Overflow, C::Neg, 1, |b, over| b.negated_minimum(None, over)),
    (TrapKind::Overflow, C::Div, 1, |b, over| b.negated_minimum(Some(Div), over)),
    // `MIN % -1` looks like one, and is 0.
    (TrapKind::Overflow, C::Rem, 1, |b, _| b.negated_minimum(Some(Rem), 1)),
    (TrapKind::DivisionByZero, C::Div, 1, |b, over| b.division(Div, over)),
    (TrapKind::DivisionByZero, C::Rem, 1, |b, over| b.division(Rem, over)),
    (TrapKind::ShiftAmount, C::Shl, 1, |b, over| b.long_shift(Shl, over)),
    (TrapKind::ShiftAmount, C::Shr, 1, |b, over| b.long_shift(Shr, over)),
    (TrapKind::CastRange, C::CastChecked, 1, |b, over| b.lossy_cast(over)),
    (TrapKind::FloatRange, C::CastFromFloat, 1, |b, over| b.float_cast(over)),
    (TrapKind::IndexBounds, C::RunTimeIndex, 1, |b, over| b.last_element(over)),
    (TrapKind::NullUnwrap, C::Unwrap, 1, |b, over| b.unwrapping(over)),
    (TrapKind::CastRange, C::IntCast, 1, |b, over| {
        b.lossy_cast(over).and_then(|it| it.by(Builtin::IntCast))
    }),
    (TrapKind::FloatRange, C::IntFromFloat, 1, |b, over| {
        b.float_cast(over).and_then(|it| it.by(Builtin::IntFromFloat))
    }),
    (TrapKind::IndexBounds, C::Slicing, 1, |b, over| b.slice_end(over)),
    (TrapKind::EnumValue, C::EnumFromInt, 1, |b, over| b.last_variant(over)),
];

impl Builder<'_, '_> {
    /// The kinds of trap to try in turn: none, if this case is not to trap.
    pub(super) fn trap_candidates(&mut self) -> Vec<TrapKind> {
        if !self.random.chance(PROBABILITY.planned_trap) {
            return Vec::new();
        }
        let allowed = self.filter.allowed();
        let has_enum = self.types.iter().any(|(ty, _)| matches!(ty, Type::Enum(_)));
        let weights = KINDS.map(|(kind, needs, weight)| {
            let can_happen = allowed.contains(needs) && (has_enum || kind != TrapKind::EnumValue);
            (kind, weight * u32::from(can_happen))
        });
        (0..KINDS_TRIED).filter_map(|_| self.random.weighted(weights.into_iter())).collect()
    }

    /// Adds the statement that traps.
    fn with_planned_trap(
        &mut self,
        kind: TrapKind,
        push: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.planned_trap = Some(kind);
        let pushed = push(self);
        self.planned_trap = None;
        pushed
    }

    /// Ends `run` in a trap that is reached only with the right checksum, which nobody would
    /// see otherwise.
    pub(super) fn insert_trap(&mut self, kind: TrapKind) -> Option<()> {
        let sum = self.sum().and_then(|sum| self.validate(sum))?;
        let is = |op| sum.expr.clone().binary(op, Expr::int(sum.int().unwrap_or(0)));
        let insert = |builder: &mut Self| (0..ATTEMPTS).find_map(|_| builder.try_trap(kind));
        if self.random.chance(PROBABILITY.trap_after_early_return)
            && self.return_if(is(Ne)).is_some()
        {
            return insert(self);
        }
        let then = self.block(insert)?;
        self.with_planned_trap(kind, |builder| builder.push(if_then(is(Eq), then)))
    }

    /// One attempt at a trap. If it fails, the declarations that it made are taken back.
    fn try_trap(&mut self, kind: TrapKind) -> Option<()> {
        let (mark, state, flow) =
            (self.checker.mark(), self.state.clone(), self.frame.flow.clone());
        let Self { frame, .. } = self;
        let (statements, locals, pending) =
            (frame.body.len(), frame.locals.len(), frame.pending.clone());
        let inserted = match (kind, self.random.below(10)) {
            (TrapKind::MissingReturn, _) | (_, 0..=3) => self.trap_in_function(kind),
            (TrapKind::IndexBounds | TrapKind::Overflow, 4 | 5) => {
                self.trap_in_last_iteration(kind)
            }
            _ => self.trap_here(kind),
        };
        if inserted.is_none() {
            self.checker.rewind(mark);
            self.frame.body.truncate(statements);
            self.frame.locals.truncate(locals);
            (self.state, self.frame.flow, self.frame.pending) = (state, flow, pending);
        }
        inserted
    }

    fn trap_in_function(&mut self, kind: TrapKind) -> Option<()> {
        let (name, mut prototype) = (self.function_name(), self.prototype()?);
        if prototype.result == Type::Void {
            prototype.result = self.int_type().into();
        }
        let call = self.function(name, prototype, |builder, _| {
            builder.frame.reused = false;
            builder.start_checksum()?;
            if kind == TrapKind::MissingReturn {
                return builder.condition(false).and_then(|condition| builder.return_if(condition));
            }
            builder.trap_here(kind)?;
            builder.fold_all();
            if builder.frame.body.last()?.diverges() { Some(()) } else { builder.push_return() }
        })?;
        self.with_planned_trap(kind, |builder| {
            builder.local(false, Some(call.result.clone()), call.expr()).map(drop)
        })
    }

    fn trap_here(&mut self, kind: TrapKind) -> Option<()> {
        if kind == TrapKind::ForLength {
            return self.unequal_lengths();
        }
        if kind == TrapKind::Assert && self.random.chance(PROBABILITY.panic_for_assert) {
            let (condition, panic) = (self.condition(true)?, StmtKind::Panic("stop".into()));
            let stop = if_then(condition, vec![panic.into()]);
            return self.with_planned_trap(kind, |builder| builder.push(stop));
        }
        if kind == TrapKind::Assert {
            let at_boundary = self
                .run_time_place(&|ty| ty.as_int().is_some())
                .filter(|_| self.random.chance(PROBABILITY.assert_on_boundary));
            let condition = match at_boundary {
                Some(operand) => {
                    let value = Expr::int(operand.int()?);
                    operand.expr.binary(self.random.one_of([Lt, Gt, Ne]), value)
                }
                None => self.assertion_that_fails()?,
            };
            return self
                .with_planned_trap(kind, |builder| builder.push(StmtKind::Assert(condition)));
        }
        let BoundaryOp { expr, ty, .. } = self.boundary_op(Some(kind), true)?;
        let other = self.some_literal(&ty)?;
        // A rule that drops an operand must keep its trap.
        let expr =
            match ty.is_integer() && self.random.chance(PROBABILITY.trap_in_an_absorbed_operand) {
                true => expr.binary(self.random.one_of([Mul, BinaryOp::BitAnd]), Expr::int(0)),
                false => expr,
            };
        let statement = match (self.random.below(16), expr.kind) {
            (0..=2, ExprKind::Binary(op, left, right)) if BinaryOp::COMPOUND.contains(&op) => {
                let target = Expr::name(self.local(true, Some(ty), *left)?);
                StmtKind::Assign { target, op: Some(op), value: *right }
            }
            (0..=3, element @ ExprKind::Index(..)) => {
                StmtKind::Assign { target: element.into(), op: None, value: other }
            }
            (4, operation) => {
                StmtKind::Assign { target: self.unread(&ty)?, op: None, value: operation.into() }
            }
            (5, operation) if ty.is_integer() => {
                let then = self.block(Self::mark_path)?;
                if_then(Expr::from(operation).binary(Lt, other), then)
            }
            (6, operation) => StmtKind::Discard(operation.into()),
            (7 | 8, operation) if ty == self.frame.result => {
                StmtKind::Return(Some(operation.into()))
            }
            (9, operation) => {
                let target = Expr::name(self.local(true, Some(ty), other)?);
                StmtKind::Assign { target, op: None, value: operation.into() }
            }
            (10, operation) => {
                let name = self.local_name("d");
                self.frame.flow.never_read.push(name.clone());
                let unread =
                    StmtKind::Let { name, mutable: false, ty: Some(ty), value: operation.into() };
                self.with_planned_trap(kind, |builder| builder.push(unread))?;
                self.restrict_last(Access::Hidden);
                return Some(());
            }
            (_, operation) => {
                return self.with_planned_trap(kind, |builder| {
                    builder.local(false, Some(ty), operation.into()).map(drop)
                });
            }
        };
        self.with_planned_trap(kind, |builder| builder.push(statement))
    }

    /// Something false; at times with an operand that would trap if it were evaluated.
    fn assertion_that_fails(&mut self) -> Option<Expr> {
        if self.random.chance(PROBABILITY.plain_failing_assert) {
            return self.condition(false);
        }
        let operation =
            self.boundary_op(None, true).filter(|operation| operation.ty.is_integer())?;
        let other = self.some_literal(&operation.ty)?;
        Some(operation.guard(Ne).binary(BinaryOp::And, operation.expr.binary(Eq, other)))
    }

    /// A loop that goes one iteration too far.
    fn trap_in_last_iteration(&mut self, kind: TrapKind) -> Option<()> {
        let counter = self.local_name("k");
        let (iterations, capture, store) = if kind == TrapKind::IndexBounds {
            let (array, ty, length) = self.some_array()?;
            let first = self.some_literal(&ty)?;
            let target = Expr::name(self.local(true, Some(ty), first)?);
            let value = array.at(Expr::name(counter.clone()));
            (length + 1, counter, StmtKind::Assign { target, op: None, value })
        } else {
            let (int, iterations, step) =
                (self.int_type(), self.random.between(2, 6), self.random.between(1, 3));
            let first = self.run_time_int(int, int.max_value() + 1 - iterations * step)?;
            let target = Expr::name(self.local(true, Some(int.into()), first)?);
            self.restrict_last(Access::Read);
            (
                iterations,
                "_".into(),
                StmtKind::Assign { target, op: Some(Add), value: Expr::int(step) },
            )
        };
        let style = self.random.one_of([RangeStyle::Capture, RangeStyle::In]);
        let over = Iterable::Range(Box::new(Expr::int(0)), Box::new(Expr::int(iterations)), style);
        self.with_planned_trap(kind, |builder| {
            builder.push(StmtKind::For { capture, over, body: vec![store.into()] })
        })
    }

    /// An operation at the boundary of this kind of trap, or of any kind. It may declare what it
    /// needs.
    fn boundary_op(&mut self, kind: Option<TrapKind>, traps: bool) -> Option<BoundaryOp> {
        let allowed = self.filter.allowed();
        let weighted = BOUNDARY_OPS.iter().map(|(own, construct, weight, make)| {
            let wanted = kind.map_or(self.swarm.has(*construct), |kind| kind == *own);
            (make, weight * u32::from(wanted && allowed.contains(*construct)))
        });
        let make = self.random.weighted(weighted)?;
        make(self, traps.into())
    }

    /// An operation that stops just short of a trap.
    pub(super) fn near_miss(&mut self) -> Option<()> {
        (self.runs_once() && !self.frame.dead).then_some(())?;
        let BoundaryOp { expr, ty, .. } = self.boundary_op(None, false)?;
        self.local(false, Some(ty), expr).map(drop)
    }

    /// An operation that would trap, behind a guard that keeps it from running.
    pub(super) fn guarded_trap(&mut self) -> Option<()> {
        self.may_nest().filter(|()| self.runs_once())?;
        let operation = self.boundary_op(None, true)?;
        let (safe, would_trap) = (operation.guard(Ne), operation.guard(Eq));
        let BoundaryOp { expr, ty, .. } = operation;
        let other = self.some_literal(&ty)?;
        let (ty, value) = match self.random.below(4) {
            0 if ty.is_integer() => (Type::Bool, safe.binary(And, expr.binary(Eq, other))),
            1 if ty.is_integer() => (Type::Bool, would_trap.binary(Or, expr.binary(Eq, other))),
            2 => (ty, safe.select(expr, other)),
            _ => {
                let target = Expr::name(self.local(true, Some(ty), other)?);
                let store = StmtKind::Assign { target, op: None, value: expr };
                return self.push(if_then(safe, vec![store.into()]));
            }
        };
        self.local(false, Some(ty), value).map(drop)
    }

    /// A `var` that starts with `value`, so that no compiler knows it.
    pub(super) fn opaque(&mut self, ty: &Type, value: &Value) -> Option<Expr> {
        let literal = self.literal(ty, value)?;
        self.declare("t", true, Some(ty.clone()), literal).map(Expr::name)
    }

    /// A run-time expression of type `int` with this value.
    pub(super) fn run_time_int(&mut self, int: IntType, value: i128) -> Option<Expr> {
        int.holds(value).then_some(())?;
        let source = self
            .random
            .chance(PROBABILITY.boundary_from_place)
            .then(|| self.run_time_place(&|ty| ty.as_int() == Some(int)));
        let moved = source.flatten().and_then(|source| self.adjusted_to(source, value));
        moved.map(|moved| moved.expr).or_else(|| self.opaque(&int.into(), &Value::Int(value)))
    }

    /// A run-time integer, and its value.
    fn any_operand(&mut self, int: IntType) -> Option<(Expr, i128)> {
        if let Some(place) = self.run_time_place(&|ty| ty.as_int() == Some(int)) {
            return Some((place.expr, place.value.as_int()?));
        }
        let value = self.some_int(int);
        Some((self.run_time_int(int, value)?, value))
    }

    /// One of the case's integer types that passes `test`, or failing that any such type.
    fn int_type_or_any(&mut self, test: impl Fn(IntType) -> bool) -> Option<IntType> {
        let all: Vec<_> = IntType::ALL.iter().copied().filter(|int| test(*int)).collect();
        self.int_type_where(test).or_else(|| self.random.pick(&all).copied())
    }

    fn literal_or_run_time_int(&mut self, int: IntType, value: i128) -> Option<Expr> {
        if self.random.chance(PROBABILITY.literal_boundary_operand) {
            Some(Expr::int(value))
        } else {
            self.run_time_int(int, value)
        }
    }

    fn overflow(&mut self, op: BinaryOp, over: i128) -> Option<BoundaryOp> {
        let int = self.int_type();
        let (left, value) = self.any_operand(int)?;
        let mut ends = [int.max_value() + over, int.min_value() - over];
        self.random.shuffle(&mut ends);
        let needed = ends.map(|end| if op == Add { end - value } else { value - end });
        let right =
            self.literal_or_run_time_int(int, needed.into_iter().find(|right| int.holds(*right))?)?;
        Some(BoundaryOp {
            expr: left.clone().binary(op, right),
            ty: int.into(),
            critical: (left, Expr::int(value)),
        })
    }

    fn product(&mut self, over: i128) -> Option<BoundaryOp> {
        let int = self.int_type();
        let factor =
            self.some_int(int).unsigned_abs().clamp(2, int.max_value().unsigned_abs()) as i128;
        let downward = int.is_signed() && self.random.chance(PROBABILITY.product_below_minimum);
        let value = if downward {
            int.min_value() / factor - over
        } else {
            int.max_value() / factor + over
        };
        let (left, right) =
            (self.run_time_int(int, value)?, self.literal_or_run_time_int(int, factor)?);
        Some(BoundaryOp {
            expr: left.clone().binary(Mul, right),
            ty: int.into(),
            critical: (left, Expr::int(value)),
        })
    }

    /// A product with a literal power of two, on the left or on the right.
    fn shift_like_product(&mut self, over: i128) -> Option<BoundaryOp> {
        let int = self.int_type();
        let factor = self.power_of_two(int);
        let value = int.max_value() / factor + over;
        let (operand, factor) = (self.run_time_int(int, value)?, Expr::int(factor));
        let [left, right] = if self.random.below(2) == 0 {
            [factor, operand.clone()]
        } else {
            [operand.clone(), factor]
        };
        Some(BoundaryOp {
            expr: left.binary(Mul, right),
            ty: int.into(),
            critical: (operand, Expr::int(value)),
        })
    }

    /// `-MIN`, or with `op`, `MIN op -1`.
    fn negated_minimum(&mut self, op: Option<BinaryOp>, over: i128) -> Option<BoundaryOp> {
        let int = self.int_type_or_any(IntType::is_signed)?;
        let value = int.min_value() + 1 - over;
        let least = self.run_time_int(int, value)?;
        let expr = match op {
            Some(op) => least.clone().binary(op, self.literal_or_run_time_int(int, -1)?),
            None => least.clone().unary(UnaryOp::Neg),
        };
        Some(BoundaryOp { expr, ty: int.into(), critical: (least, Expr::int(value)) })
    }

    fn division(&mut self, op: BinaryOp, over: i128) -> Option<BoundaryOp> {
        let int = self.int_type();
        let (left, divisor) = (self.operand(int, 0)?.expr, self.run_time_int(int, 1 - over)?);
        Some(BoundaryOp {
            expr: left.binary(op, divisor.clone()),
            ty: int.into(),
            critical: (divisor, Expr::int(1 - over)),
        })
    }

    fn long_shift(&mut self, op: BinaryOp, over: i128) -> Option<BoundaryOp> {
        let (int, amount_type) = (self.int_type(), self.int_type());
        let downward =
            amount_type.is_signed() && self.random.chance(PROBABILITY.negative_shift_amount);
        let value = if downward { -over } else { i128::from(int.bits()) - 1 + over };
        let (left, amount) =
            (self.typed(&int.into(), 0)?.expr, self.run_time_int(amount_type, value)?);
        Some(BoundaryOp {
            expr: left.binary(op, amount.clone()),
            ty: int.into(),
            critical: (amount, Expr::int(value)),
        })
    }

    fn lossy_cast(&mut self, over: i128) -> Option<BoundaryOp> {
        let source = self.int_type_or_any(|_| true)?;
        let target = self
            .int_type_or_any(|target| !source.widens_to(target) && !source.truncates_to(target))?;
        let mut ends = [(target.max_value(), 1), (target.min_value(), -1)];
        self.random.shuffle(&mut ends);
        let (end, outward) = ends.into_iter().find(|(end, outward)| source.holds(end + outward))?;
        let value = end + outward * over;
        let operand = self.run_time_int(source, value)?;
        Some(BoundaryOp {
            expr: operand.clone().cast(target),
            ty: target.into(),
            critical: (operand, Expr::int(value)),
        })
    }

    fn float_cast(&mut self, over: i128) -> Option<BoundaryOp> {
        let int = self.int_type();
        // The nearest floats whose integer parts do not fit. Below -2^63, floats lie far apart.
        let least = int.min_value() as f64;
        let (above, below) = ((int.max_value() + 1) as f64, (least - 1.0).min(least.next_down()));
        let value = match (self.random.chance(PROBABILITY.float_above_maximum), over) {
            (true, 0) => above.next_down(),
            (true, _) => above,
            (false, 0) => below.next_up(),
            (false, _) => below,
        };
        let operand = self.opaque(&Type::F64, &Value::Float(value))?;
        let critical = (operand.clone(), ExprKind::Float(value).into());
        Some(BoundaryOp { expr: operand.cast(int), ty: int.into(), critical })
    }

    /// A place whose type passes `test`, or else a new variable of type `ty`.
    fn place_or_new(&mut self, test: &dyn Fn(&Type) -> bool, ty: &Type) -> Option<Expr> {
        let place = self.place(Access::Read, test).map(|place| place.expr);
        let value = self.some_value(ty);
        place.or_else(|| {
            self.opaque(ty, &value).and_then(|new| self.validate(new)).map(|new| new.expr)
        })
    }

    fn some_array(&mut self) -> Option<(Expr, Type, i128)> {
        let fresh = Type::array(self.int_type().into(), self.random.count(2, 4));
        let array = self.place_or_new(&|ty| matches!(ty, Type::Array(..)), &fresh)?;
        let Type::Array(element, length) = array.ty().clone() else { return None };
        Some((array, (*element).clone(), length as i128))
    }

    fn last_element(&mut self, over: i128) -> Option<BoundaryOp> {
        let (array, ty, length) = self.some_array()?;
        let int = self.int_type_or_any(|int| !int.is_signed())?;
        let index = self.run_time_int(int, length - 1 + over)?;
        Some(BoundaryOp {
            expr: array.at(index.clone()),
            ty,
            critical: (index, Expr::int(length - 1 + over)),
        })
    }

    /// `array[0..end]`, where `end` is this far past its length and no compiler knows it.
    fn slice_to(&mut self, past: i128) -> Option<(Expr, Expr, (Expr, Expr))> {
        let (array, _, length) = self.some_array()?;
        let end = self.run_time_int(IntType::Usize, length + past)?;
        let slice = array.clone().sliced(Expr::int(0), Some(end.clone()));
        Some((array, slice, (end, Expr::int(length + past))))
    }

    fn slice_end(&mut self, over: i128) -> Option<BoundaryOp> {
        let (_, slice, critical) = self.slice_to(over)?;
        Some(BoundaryOp { expr: slice.field("len".into()), ty: IntType::Usize.into(), critical })
    }

    /// A `for` over an array and all but its last element.
    fn unequal_lengths(&mut self) -> Option<()> {
        let (array, slice, _) = self.slice_to(-1)?;
        let (mut objects, body) = (vec![array, slice], self.block(Self::mark_path)?);
        self.random.shuffle(&mut objects);
        let unequal = StmtKind::ForEach { captures: vec!["_".into(); 2], objects, body };
        self.with_planned_trap(TrapKind::ForLength, |builder| builder.push(unequal))
    }

    fn last_variant(&mut self, over: i128) -> Option<BoundaryOp> {
        let ty = self.type_where(|ty| matches!(ty, Type::Enum(_)))?;
        // Zig converts to an enum of one variant without looking at the number.
        let (tag, numbers) = self.numbers(&ty).filter(|(_, numbers)| numbers.len() > 1)?;
        let value = numbers.iter().max()? + over;
        let number = self.run_time_int(tag, value)?;
        let expr = call(Builtin::EnumFromInt, [number.clone()]).coerced(ty.clone());
        Some(BoundaryOp { expr, ty, critical: (number, Expr::int(value)) })
    }

    fn unwrapping(&mut self, over: i128) -> Option<BoundaryOp> {
        let found = self.run_time_place(&|ty| matches!(ty, Type::Optional(_)));
        let optional = match found.filter(|found| (found.value == Value::Null) == (over == 1)) {
            Some(found) => found.expr,
            None => {
                let payload = self.int_type().into();
                let value = if over == 1 { Value::Null } else { self.some_value(&payload) };
                let new = self.opaque(&Type::optional(payload), &value)?;
                self.validate(new)?.expr
            }
        };
        let ty = optional.ty().payload().clone();
        Some(BoundaryOp {
            expr: optional.clone().unwrapped(),
            ty,
            critical: (optional, ExprKind::Null.into()),
        })
    }
}
