//! Operations at the boundary of a trap: just inside it, or just across.

use t27_lang::ast::BinaryOp::{self, Add, And, Div, Eq, Mul, Ne, Or, Rem, Shl, Shr, Sub};
use t27_lang::ast::{Expr, ExprKind, StmtKind, UnaryOp};
use t27_lang::{Construct, IntType, TrapKind, Type, Value};

use super::branch::if_then;
use super::{Access, Builder};

/// An operation that traps, or nearly does.
pub(super) struct Hazard {
    pub(super) expr: Expr,
    pub(super) ty: Type,
    /// The operand that is at the boundary, and a literal of its value.
    culprit: (Expr, Expr),
}

impl Hazard {
    /// A comparison of the operand that is at the boundary with its value.
    pub(super) fn guard(&self, op: BinaryOp) -> Expr {
        self.culprit.0.clone().binary(op, self.culprit.1.clone())
    }
}

/// Makes a hazard. The number is how far it goes across the boundary: 0 or 1.
type Make = fn(&mut Builder<'_, '_>, i128) -> Option<Hazard>;

/// The hazards that end in each kind of trap, and the construct that each is.
const HAZARDS: &[(TrapKind, Construct, Make)] = &[
    (TrapKind::Overflow, Construct::Add, |b, over| b.overflow(Add, over)),
    (TrapKind::Overflow, Construct::Sub, |b, over| b.overflow(Sub, over)),
    (TrapKind::Overflow, Construct::Mul, |b, over| b.product(over)),
    (TrapKind::Overflow, Construct::Neg, |b, over| b.negated_minimum(None, over)),
    (TrapKind::Overflow, Construct::Div, |b, over| b.negated_minimum(Some(Div), over)),
    // `MIN % -1` looks like one, and is 0.
    (TrapKind::Overflow, Construct::Rem, |b, _| b.negated_minimum(Some(Rem), 1)),
    (TrapKind::DivisionByZero, Construct::Div, |b, over| b.division(Div, over)),
    (TrapKind::DivisionByZero, Construct::Rem, |b, over| b.division(Rem, over)),
    (TrapKind::ShiftAmount, Construct::Shl, |b, over| b.long_shift(Shl, over)),
    (TrapKind::ShiftAmount, Construct::Shr, |b, over| b.long_shift(Shr, over)),
    (TrapKind::CastRange, Construct::CastChecked, |b, over| b.lossy_cast(over)),
    (TrapKind::FloatRange, Construct::CastFromFloat, |b, over| b.float_cast(over)),
    (TrapKind::IndexBounds, Construct::RunTimeIndex, |b, over| b.last_element(over)),
    (TrapKind::NullUnwrap, Construct::Unwrap, |b, over| b.unwrapping(over)),
];

impl Builder<'_, '_> {
    /// A hazard of this kind of trap, or of any kind. It may declare what it needs.
    pub(super) fn hazard(&mut self, kind: Option<TrapKind>, traps: bool) -> Option<Hazard> {
        let allowed = self.filter.allowed();
        let weighted = HAZARDS.iter().map(|(own, construct, make)| {
            let wanted = kind.map_or(self.swarm.has(*construct), |kind| kind == *own);
            (make, u32::from(wanted && allowed.contains(*construct)))
        });
        let make = self.dice.weighted(weighted)?;
        make(self, traps.into())
    }

    /// An operation that stops just short of a trap.
    pub(super) fn near_miss(&mut self) -> Option<()> {
        (self.is_steady() && !self.frame.dead).then_some(())?;
        let Hazard { expr, ty, .. } = self.hazard(None, false)?;
        self.local(false, Some(ty), expr).map(drop)
    }

    /// An operation that would trap, behind a guard that keeps it from running.
    pub(super) fn guarded_hazard(&mut self) -> Option<()> {
        self.may_nest().filter(|()| self.is_steady())?;
        let hazard = self.hazard(None, true)?;
        let (safe, would_trap) = (hazard.guard(Ne), hazard.guard(Eq));
        let Hazard { expr, ty, .. } = hazard;
        let other = self.some_literal(&ty)?;
        let (ty, value) = match self.dice.below(4) {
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
    fn opaque(&mut self, ty: &Type, value: &Value) -> Option<Expr> {
        let literal = self.literal(ty, value)?;
        self.declare("t", true, Some(ty.clone()), literal).map(Expr::name)
    }

    /// A run-time expression of type `int` with this value.
    pub(super) fn exactly(&mut self, int: IntType, value: i128) -> Option<Expr> {
        int.holds(value).then_some(())?;
        let source =
            self.dice.percent(65).then(|| self.run_time_place(&|ty| ty.as_int() == Some(int)));
        let moved = source.flatten().and_then(|source| self.moved(source, value));
        moved.map(|moved| moved.expr).or_else(|| self.opaque(&int.into(), &Value::Int(value)))
    }

    /// A run-time integer, and its value.
    fn any_operand(&mut self, int: IntType) -> Option<(Expr, i128)> {
        if let Some(place) = self.run_time_place(&|ty| ty.as_int() == Some(int)) {
            return Some((place.expr, place.value.as_int()?));
        }
        let value = self.some_int(int);
        Some((self.exactly(int, value)?, value))
    }

    /// One of the case's integer types that passes `test`, or failing that any such type.
    fn hazard_type(&mut self, test: impl Fn(IntType) -> bool) -> Option<IntType> {
        let all: Vec<_> = IntType::ALL.iter().copied().filter(|int| test(*int)).collect();
        self.int_type_where(test).or_else(|| self.dice.pick(&all).copied())
    }

    fn literal_or_exactly(&mut self, int: IntType, value: i128) -> Option<Expr> {
        if self.dice.flip() { Some(Expr::int(value)) } else { self.exactly(int, value) }
    }

    fn overflow(&mut self, op: BinaryOp, over: i128) -> Option<Hazard> {
        let int = self.int_type();
        let (left, value) = self.any_operand(int)?;
        let mut ends = [int.max_value() + over, int.min_value() - over];
        self.dice.shuffle(&mut ends);
        let needed = ends.map(|end| if op == Add { end - value } else { value - end });
        let right =
            self.literal_or_exactly(int, needed.into_iter().find(|right| int.holds(*right))?)?;
        Some(Hazard {
            expr: left.clone().binary(op, right),
            ty: int.into(),
            culprit: (left, Expr::int(value)),
        })
    }

    fn product(&mut self, over: i128) -> Option<Hazard> {
        let int = self.int_type();
        let factor =
            self.some_int(int).unsigned_abs().clamp(2, int.max_value().unsigned_abs()) as i128;
        let downward = int.is_signed() && self.dice.flip();
        let value = if downward {
            int.min_value() / factor - over
        } else {
            int.max_value() / factor + over
        };
        let (left, right) = (self.exactly(int, value)?, self.literal_or_exactly(int, factor)?);
        Some(Hazard {
            expr: left.clone().binary(Mul, right),
            ty: int.into(),
            culprit: (left, Expr::int(value)),
        })
    }

    /// `-MIN`, or with `op`, `MIN op -1`.
    fn negated_minimum(&mut self, op: Option<BinaryOp>, over: i128) -> Option<Hazard> {
        let int = self.hazard_type(IntType::is_signed)?;
        let value = int.min_value() + 1 - over;
        let least = self.exactly(int, value)?;
        let expr = match op {
            Some(op) => least.clone().binary(op, self.literal_or_exactly(int, -1)?),
            None => least.clone().unary(UnaryOp::Neg),
        };
        Some(Hazard { expr, ty: int.into(), culprit: (least, Expr::int(value)) })
    }

    fn division(&mut self, op: BinaryOp, over: i128) -> Option<Hazard> {
        let int = self.int_type();
        let (left, divisor) = (self.operand(int, 0)?.expr, self.exactly(int, 1 - over)?);
        Some(Hazard {
            expr: left.binary(op, divisor.clone()),
            ty: int.into(),
            culprit: (divisor, Expr::int(1 - over)),
        })
    }

    fn long_shift(&mut self, op: BinaryOp, over: i128) -> Option<Hazard> {
        let (int, amount_type) = (self.int_type(), self.int_type());
        let downward = amount_type.is_signed() && self.dice.percent(35);
        let value = if downward { -over } else { i128::from(int.bits()) - 1 + over };
        let (left, amount) = (self.typed(&int.into(), 0)?.expr, self.exactly(amount_type, value)?);
        Some(Hazard {
            expr: left.binary(op, amount.clone()),
            ty: int.into(),
            culprit: (amount, Expr::int(value)),
        })
    }

    fn lossy_cast(&mut self, over: i128) -> Option<Hazard> {
        let source = self.hazard_type(|_| true)?;
        let target =
            self.hazard_type(|target| !source.widens_to(target) && !source.truncates_to(target))?;
        let mut ends = [(target.max_value(), 1), (target.min_value(), -1)];
        self.dice.shuffle(&mut ends);
        let (end, outward) = ends.into_iter().find(|(end, outward)| source.holds(end + outward))?;
        let value = end + outward * over;
        let operand = self.exactly(source, value)?;
        Some(Hazard {
            expr: operand.clone().cast(target),
            ty: target.into(),
            culprit: (operand, Expr::int(value)),
        })
    }

    fn float_cast(&mut self, over: i128) -> Option<Hazard> {
        let int = self.int_type();
        // The nearest floats whose integer parts do not fit. Below -2^63, floats lie far apart.
        let least = int.min_value() as f64;
        let (above, below) = ((int.max_value() + 1) as f64, (least - 1.0).min(least.next_down()));
        let value = match (self.dice.flip(), over) {
            (true, 0) => above.next_down(),
            (true, _) => above,
            (false, 0) => below.next_up(),
            (false, _) => below,
        };
        let operand = self.opaque(&Type::F64, &Value::Float(value))?;
        let culprit = (operand.clone(), ExprKind::Float(value).into());
        Some(Hazard { expr: operand.cast(int), ty: int.into(), culprit })
    }

    /// A place whose type passes `test`, or else a new variable of type `ty`.
    fn place_or_new(&mut self, test: &dyn Fn(&Type) -> bool, ty: &Type) -> Option<Expr> {
        let place = self.place(Access::Read, test).map(|place| place.expr);
        let value = self.some_value(ty);
        place.or_else(|| self.opaque(ty, &value).and_then(|new| self.vet(new)).map(|new| new.expr))
    }

    pub(super) fn some_array(&mut self) -> Option<(Expr, Type, i128)> {
        let fresh = Type::array(self.int_type().into(), self.dice.count(2, 4));
        let array = self.place_or_new(&|ty| matches!(ty, Type::Array(..)), &fresh)?;
        let Type::Array(element, length) = array.ty().clone() else { return None };
        Some((array, (*element).clone(), length as i128))
    }

    fn last_element(&mut self, over: i128) -> Option<Hazard> {
        let (array, ty, length) = self.some_array()?;
        let int = self.hazard_type(|int| !int.is_signed())?;
        let index = self.exactly(int, length - 1 + over)?;
        Some(Hazard {
            expr: array.at(index.clone()),
            ty,
            culprit: (index, Expr::int(length - 1 + over)),
        })
    }

    fn unwrapping(&mut self, over: i128) -> Option<Hazard> {
        let found = self.run_time_place(&|ty| matches!(ty, Type::Optional(_)));
        let optional = match found.filter(|found| (found.value == Value::Null) == (over == 1)) {
            Some(found) => found.expr,
            None => {
                let payload = self.int_type().into();
                let value = if over == 1 { Value::Null } else { self.some_value(&payload) };
                let new = self.opaque(&Type::optional(payload), &value)?;
                self.vet(new)?.expr
            }
        };
        let ty = optional.ty().payload().clone();
        Some(Hazard {
            expr: optional.clone().unwrapped(),
            ty,
            culprit: (optional, ExprKind::Null.into()),
        })
    }
}
