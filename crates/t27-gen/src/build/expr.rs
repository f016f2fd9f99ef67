//! Expressions, built from the variables in scope and from smaller expressions.
//!
//! Each type has a table of rows, and a row is one way to make an expression of that type. Operands
//! are built first and evaluated at once, so a row knows their values. It uses them to keep an
//! operation from trapping, by masking or adjusting an operand, and to compare a value with its
//! neighbours. Random operands alone would trap in most programs, and seldom tell `<` from `<=`.

use t27_lang::ast::BinaryOp::{
    self, Add, And, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr,
    Sub, WrapAdd, WrapMul, WrapSub,
};
use t27_lang::ast::{Arm, Expr, ExprKind, Pattern, Qualifier, UnaryOp};
use t27_lang::{Construct as C, IntType, Type, Value};

use super::memory::is_reference;
use super::{Access, Builder, Sample};
use crate::probability::PROBABILITY;
use crate::swarm::{Row, row};

/// Makes an expression of a type, whose operands have at most the given depth.
type Make = fn(&mut Builder<'_, '_>, &Type, usize) -> Option<Sample>;

/// Operations that are remembered, to be repeated.
const REMEMBERED: usize = 8;

/// A label that can be spelled `'a'`.
const LETTER: i128 = b'a' as i128;

const SHARED: &[Row<Make>] = &[
    row(5, &[C::IfExpression], |b, ty, depth| b.if_expression(ty, depth, false)),
    row(3, &[C::SwitchInt], |b, ty, depth| b.switch(ty, depth, false, false)),
    row(5, &[C::SwitchEnum], |b, ty, depth| b.switch(ty, depth, false, true)),
    row(8, &[], |b, ty, depth| b.call_for(ty, depth)),
    row(4, &[], |b, ty, _| b.repeated(ty)),
];

const AGGREGATE: &[Row<Make>] = &[
    row(3, &[], |b, ty, depth| b.aggregate(ty, depth)),
    row(2, &[], |b, ty, _| b.place(Access::Read, &|found| found == ty)),
];

const REFERENCE: &[Row<Make>] = &[
    row(2, &[], |b, ty, _| b.reference(ty)),
    row(3, &[], |b, ty, _| b.place(Access::Read, &|found| found == ty)),
];

/// Rows that need their context to want the type.
const IN_CONTEXT: &[Row<Make>] = &[
    row(6, &[], |b, ty, _| b.some_literal(ty).and_then(|literal| b.validate_as(literal, Some(ty)))),
    row(2, &[C::LiteralArithmetic], |b, ty, depth| b.literal_arithmetic(ty, depth)),
    row(2, &[C::IfExpression], |b, ty, depth| b.if_expression(ty, depth, true)),
    row(1, &[C::SwitchInt], |b, ty, depth| b.switch(ty, depth, true, false)),
    row(2, &[C::SwitchEnum], |b, ty, depth| b.switch(ty, depth, true, true)),
    row(2, &[C::BitCast, C::F64], |b, ty, depth| b.bit_cast(ty, depth)),
    row(5, &[], |b, ty, depth| b.builtin(ty, depth, true)),
    row(1, &[C::LiteralSuffix], |b, ty, _| b.suffixed(ty)),
];

const INTEGER: &[Row<Make>] = &[
    row(7, &[C::Add], |b, ty, depth| b.arithmetic(Add, ty, depth)),
    row(7, &[C::Sub], |b, ty, depth| b.arithmetic(Sub, ty, depth)),
    row(6, &[C::Mul], |b, ty, depth| b.arithmetic(Mul, ty, depth)),
    row(6, &[C::Div], |b, ty, depth| b.arithmetic(Div, ty, depth)),
    row(6, &[C::Rem], |b, ty, depth| b.arithmetic(Rem, ty, depth)),
    row(4, &[C::WrapAdd], |b, ty, depth| b.arithmetic(WrapAdd, ty, depth)),
    row(5, &[C::WrapSub], |b, ty, depth| b.arithmetic(WrapSub, ty, depth)),
    row(4, &[C::WrapMul], |b, ty, depth| b.arithmetic(WrapMul, ty, depth)),
    row(3, &[C::BitAnd], |b, ty, depth| b.arithmetic(BitAnd, ty, depth)),
    row(4, &[C::BitOr], |b, ty, depth| b.arithmetic(BitOr, ty, depth)),
    row(4, &[C::BitXor], |b, ty, depth| b.arithmetic(BitXor, ty, depth)),
    row(5, &[C::Shl], |b, ty, depth| b.shift(Shl, ty, depth)),
    row(5, &[C::Shr], |b, ty, depth| b.shift(Shr, ty, depth)),
    row(10, &[], |b, ty, depth| b.beside_constant(ty, depth)),
    row(18, &[], |b, ty, _| b.chain(ty)),
    row(9, &[C::LiteralArithmetic], |b, ty, _| b.beside_literals(ty)),
    row(5, &[C::Neg], |b, ty, depth| b.unary(UnaryOp::Neg, ty, depth)),
    row(4, &[C::BitNot], |b, ty, depth| b.unary(UnaryOp::BitNot, ty, depth)),
    row(11, &[], |b, ty, depth| {
        b.type_where(Type::is_integer).and_then(|source| b.cast_from(&source, ty, depth))
    }),
    row(7, &[C::CastTruncate], |b, ty, depth| {
        let source =
            b.int_type_where(|source| ty.as_int().is_some_and(|to| source.truncates_to(to)))?;
        b.cast_from(&source.into(), ty, depth)
    }),
    row(3, &[C::CastBool], |b, ty, depth| b.cast_from(&Type::Bool, ty, depth)),
    row(7, &[C::CastFromFloat], |b, ty, depth| {
        b.type_where(Type::is_float).and_then(|float| b.cast_from(&float, ty, depth))
    }),
    row(22, &[], |b, ty, depth| b.builtin(ty, depth, false)),
    row(2, &[C::LiteralSuffix], |b, ty, _| b.suffixed(ty)),
    row(2, &[C::Len], |b, ty, _| b.some_length(ty)),
];

/// The operator that gives the same low bits and never traps.
pub(super) fn wrapping(op: BinaryOp) -> Option<BinaryOp> {
    [(Add, WrapAdd), (Sub, WrapSub), (Mul, WrapMul)]
        .into_iter()
        .find_map(|(checked, wrapping)| (checked == op).then_some(wrapping))
}

/// The right operands for which `left op right` fits `int`. A divisor must not be 0 either.
fn safe_range(op: BinaryOp, int: IntType, left: i128) -> (i128, i128) {
    let (min, max) = (int.min_value(), int.max_value());
    let (low, high) = match op {
        Add => (min - left, max - left),
        Sub => (left - max, left - min),
        Mul if left > 0 => (min / left, max / left),
        Mul if left < 0 => (max / left, min / left),
        Or | And | Eq | Ne | Lt | Le | Gt | Ge | BitOr | BitXor | BitAnd | Shl | Shr | WrapAdd
        | WrapSub | Mul | Div | Rem | WrapMul => (min, max),
        _ => unreachable!(),
    };
    (low.max(min), high.min(max))
}

const COMPARISONS: [BinaryOp; 6] = [Eq, Ne, Lt, Le, Gt, Ge];

const BOOL: &[Row<Make>] = &[
    row(16, &[], |b, _, depth| b.comparison(depth)),
    row(9, &[C::Logic], |b, _, depth| b.logic(depth)),
    row(3, &[C::Not], |b, ty, depth| b.unary(UnaryOp::Not, ty, depth)),
    row(8, &[], |b, _, depth| b.float_comparison(depth)),
    row(8, &[], |b, _, depth| b.equality(depth)),
    row(4, &[C::Optional], |b, _, _| b.null_test()),
    row(2, &[], |b, ty, _| b.place(Access::Read, &|found| found == ty)),
    row(1, &[C::LiteralArithmetic], |b, _, _| b.literal_comparison()),
    row(2, &[C::MixedSignCompare], |b, _, depth| b.mixed_sign_comparison(depth)),
    row(2, &[C::BoolBits], |b, ty, depth| {
        let (left, right) = (b.typed(ty, depth)?.expr, b.typed(ty, depth)?.expr);
        let op = b.random.one_of([BitAnd, BitOr, BitXor]);
        b.validate(left.binary(op, right))
    }),
    row(12, &[C::OptionalCompare], |b, _, _| b.payload_test()),
    row(8, &[C::PointerCompare], |b, _, _| {
        b.reference_equality(|ty| matches!(ty, Type::Pointer(..)))
    }),
    row(10, &[C::StringCompare], |b, _, _| b.reference_equality(Type::is_string)),
];

const FLOAT: &[Row<Make>] = &[
    row(12, &[C::FloatArithmetic], |b, ty, depth| b.float_arithmetic(ty, depth)),
    row(4, &[C::FloatArithmetic], |b, ty, depth| b.unary(UnaryOp::Neg, ty, depth)),
    row(4, &[C::CastToFloat], |b, ty, depth| {
        let source = b.type_where(|it| it != ty && (it.is_integer() || it.is_float()))?;
        b.cast_from(&source, ty, depth)
    }),
    row(20, &[], |b, ty, depth| b.builtin(ty, depth, false)),
    row(1, &[C::LiteralSuffix], |b, ty, _| b.suffixed(ty)),
];

fn opposite(op: BinaryOp) -> Option<BinaryOp> {
    [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Gt, Le), (Le, Gt)]
        .into_iter()
        .find_map(|(from, to)| (from == op).then_some(to))
}

impl Builder<'_, '_> {
    /// An expression that has exactly the type `ty`, whatever its context.
    pub(super) fn typed(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let own = match ty {
            Type::Int(_) => INTEGER,
            Type::Bool => BOOL,
            Type::F64 => FLOAT,
            Type::Struct(_) | Type::Array(..) => AGGREGATE,
            Type::Void
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Enum(_)
            | Type::Optional(_) => SHARED,
            Type::F32 => FLOAT,
            Type::Tuple(_) => AGGREGATE,
            Type::Pointer(..) | Type::Slice(..) => REFERENCE,
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
            _ => unreachable!(),
        };
        let rows = if self.random.chance(PROBABILITY.shared_row) { SHARED } else { own };
        let made = depth.checked_sub(1).and_then(|depth| {
            self.try_rows(rows, |builder, make| {
                make(builder, ty, depth).filter(|s| s.expr.ty() == ty)
            })
        });
        let Some(made) = made else { return self.leaf(ty) };
        if matches!(made.expr.kind, ExprKind::Binary(..)) {
            let recent = &mut self.frame.recent;
            recent.insert(0, made.expr.clone());
            recent.truncate(REMEMBERED);
        }
        Some(made)
    }

    /// An expression for a place where `ty` is wanted.
    #[expect(clippy::wildcard_enum_match_arm, reason = "any type falls back on `typed`")]
    pub(super) fn expr_for(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let special = match ty {
            Type::Optional(_) if self.random.chance(PROBABILITY.null_for_optional) => {
                self.validate_as(ExprKind::Null.into(), Some(ty))
            }
            Type::Optional(payload) if self.random.chance(PROBABILITY.payload_for_optional) => {
                let value = self.expr_for(payload, depth)?;
                self.validate_as(value.expr, Some(ty))
            }
            Type::Array(..) if self.random.chance(PROBABILITY.literal_for_array) => {
                self.aggregate(ty, depth.saturating_sub(1))
            }
            Type::Enum(name) if self.random.chance(PROBABILITY.inferred_variant) => {
                let variant = self.variants(name).pop()?;
                self.validate_as(ExprKind::Variant(Qualifier::Inferred, variant).into(), Some(ty))
            }
            Type::Enum(_) if self.random.chance(PROBABILITY.number_for_enum) => {
                self.builtin(ty, 0, true)
            }
            Type::Pointer(..) | Type::Slice(..)
                if self.random.chance(PROBABILITY.new_reference) =>
            {
                self.reference(ty)
            }
            Type::Int(int) if self.random.chance(self.swarm.narrower) => {
                self.narrower(*int, depth).and_then(|value| self.validate_as(value.expr, Some(ty)))
            }
            _ if self.random.chance(self.swarm.literals.in_context) => match depth.checked_sub(1) {
                Some(depth) => self.try_rows(IN_CONTEXT, |builder, make| make(builder, ty, depth)),
                None => {
                    self.some_literal(ty).and_then(|literal| self.validate_as(literal, Some(ty)))
                }
            },
            _ => None,
        };
        special.or_else(|| self.typed(ty, depth)).or_else(|| self.reference(ty)).or_else(|| {
            let literal = self.some_literal(ty)?;
            self.validate_as(literal, Some(ty))
        })
    }

    /// A depth for one operand, so that trees are lopsided.
    fn operand_depth(&mut self, depth: usize) -> usize {
        if self.random.chance(PROBABILITY.full_depth_operand) {
            depth
        } else {
            self.random.below(depth + 1)
        }
    }

    /// The smallest expression of a type: a place, or failing that a conversion or a literal.
    #[expect(clippy::wildcard_enum_match_arm, reason = "any type falls back on a literal")]
    fn leaf(&mut self, ty: &Type) -> Option<Sample> {
        if let Some(place) = self.place(Access::Read, &|found| found == ty) {
            return Some(place);
        }
        let converted = match ty {
            Type::Int(_) | Type::F32 | Type::F64 => {
                let source = self.run_time_place(&|found| found.as_int().is_some());
                source.and_then(|source| self.convert(source, ty))
            }
            Type::Bool => self.comparison(0),
            _ if is_reference(ty) => self.reference(ty).filter(|it| it.expr.ty() == ty),
            _ if !self.is_plain(ty) => self.aggregate(ty, 0),
            _ => None,
        };
        converted.or_else(|| {
            let literal = self.some_literal(ty)?;
            let is_number = ty.is_integer() || ty.is_float();
            let typed = if is_number { self.cast_to(literal, ty) } else { self.validate(literal) };
            typed.filter(|sample| sample.expr.ty() == ty)
        })
    }

    fn repeated(&mut self, ty: &Type) -> Option<Sample> {
        let same: Vec<_> = self.frame.recent.iter().filter(|expr| expr.ty() == ty).collect();
        let expr = (*self.random.pick(&same)?).clone();
        // It may name a local that has gone out of scope, or a new one of the same name.
        self.validate(expr)
    }

    /// The `index`-th branch of an `if` or a `switch`. Without a context, the first gives the type.
    fn branch(&mut self, ty: &Type, depth: usize, in_context: bool, index: usize) -> Option<Expr> {
        let depth = self.operand_depth(depth);
        if in_context {
            Some(self.expr_for(ty, depth)?.expr)
        } else if index > 0 && ty.is_integer() && self.random.chance(self.swarm.literals.integer) {
            self.some_literal(ty)
        } else {
            Some(self.typed(ty, depth)?.expr)
        }
    }

    fn if_expression(&mut self, ty: &Type, depth: usize, in_context: bool) -> Option<Sample> {
        let condition = self.typed(&Type::Bool, depth.max(1))?.expr;
        let mut branches =
            [self.branch(ty, depth, in_context, 0)?, self.branch(ty, depth, in_context, 1)?];
        self.random.shuffle(&mut branches);
        let [then, otherwise] = branches;
        self.validate_as(condition.select(then, otherwise), in_context.then_some(ty))
    }

    fn switch(
        &mut self,
        ty: &Type,
        depth: usize,
        in_context: bool,
        on_enum: bool,
    ) -> Option<Sample> {
        let subject = self
            .type_where(|ty| if on_enum { matches!(ty, Type::Enum(_)) } else { ty.is_integer() })?;
        let subject = self.typed(&subject, depth.min(1))?;
        let mut patterns = Vec::new();
        match (subject.expr.ty(), &subject.value) {
            (Type::Enum(name), _) => {
                patterns.extend(self.variants(name).into_iter().map(Pattern::Variant));
                self.random.shuffle(&mut patterns);
                if self.random.chance(PROBABILITY.else_arm) {
                    patterns.truncate(self.random.below(patterns.len()));
                    patterns.push(Pattern::Else);
                }
            }
            (Type::Int(int), Value::Int(value)) => {
                let near = [*value, *value, *value, int.wrap(value + 1), int.wrap(value - 1)];
                let mut values = vec![self.random.one_of(near)];
                values.extend((0..self.random.below(3)).map(|_| self.some_int(*int)));
                if int.holds(LETTER) && self.random.chance(PROBABILITY.letter_label) {
                    values.push(LETTER);
                }
                values.sort_unstable();
                values.dedup();
                self.random.shuffle(&mut values);
                patterns.extend(values.into_iter().map(Pattern::Int).chain([Pattern::Else]));
            }
            _ => return None,
        }
        let arms = patterns.into_iter().enumerate().map(|(index, pattern)| {
            Some(Arm::new(pattern, self.branch(ty, depth.min(1), in_context, index)?))
        });
        let arms = arms.collect::<Option<_>>()?;
        self.validate_as(
            ExprKind::Switch(Box::new(subject.expr), arms).into(),
            in_context.then_some(ty),
        )
    }

    /// A literal of a struct or an array, with computed parts.
    pub(super) fn aggregate(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let literal = self.aggregate_of(ty, &mut |builder, part| {
            let depth = builder.random.below(depth + 1);
            Some(builder.expr_for(part, depth)?.expr)
        })?;
        self.validate_as(literal, Some(ty))
    }

    /// A literal of a struct or an array, whose parts `part` makes from their types.
    pub(super) fn aggregate_of(
        &mut self,
        ty: &Type,
        part: &mut dyn FnMut(&mut Self, &Type) -> Option<Expr>,
    ) -> Option<Expr> {
        match ty {
            Type::Struct(name) => {
                let mut fields = self.fields_of(name);
                if self.random.chance(PROBABILITY.shuffled_fields) {
                    self.random.shuffle(&mut fields);
                }
                let omits = self.random.chance(PROBABILITY.default_taken);
                fields.retain(|field| !omits || field.default.is_none());
                let values =
                    fields.into_iter().map(|field| Some((field.name, part(self, &field.ty)?)));
                Some(ExprKind::Struct(name.clone(), values.collect::<Option<_>>()?).into())
            }
            Type::Array(element, length)
                if self.swarm.has(C::ArrayRepeat)
                    && self.random.chance(PROBABILITY.repeated_element) =>
            {
                Some(ExprKind::Repeat(Box::new(part(self, element)?), *length).into())
            }
            Type::Array(element, length @ 2..)
                if self.swarm.has(C::ArrayPower) && self.random.chance(PROBABILITY.array_power) =>
            {
                let run = if length % 2 == 0 { self.random.count(1, 2) } else { 1 };
                let elements = (0..run).map(|_| part(self, element)).collect::<Option<_>>()?;
                let times = Expr::int((length / run) as i128);
                let run = ExprKind::Array(Some((**element).clone()), elements).into();
                Some(ExprKind::Power(Box::new(run), Box::new(times)).into())
            }
            Type::Array(element, length) => {
                let elements = (0..*length).map(|_| part(self, element)).collect::<Option<_>>()?;
                Some(self.array_of(element, elements))
            }
            Type::Void
            | Type::Bool
            | Type::Int(_)
            | Type::F64
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Enum(_)
            | Type::Optional(_) => None,
            Type::Tuple(parts) => Some(
                ExprKind::Tuple(parts.iter().map(|ty| part(self, ty)).collect::<Option<_>>()?)
                    .into(),
            ),
            Type::F32 | Type::Pointer(..) | Type::Slice(..) => None,
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
            _ => unreachable!(),
        }
    }

    /// An expression of nothing but untyped integers, which a compiler must compute exactly.
    pub(super) fn literal_arithmetic(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let int = ty.as_int()?;
        let exact = self.untyped_operation(int, depth.min(1))?;
        // Exact arithmetic may pass through values that no type holds.
        let fitted = match exact.int()? {
            value if int.holds(value) => exact.expr,
            value => {
                let target = self.some_int(int);
                exact.expr.binary(BinaryOp::Sub, Expr::int(value.checked_sub(target)?))
            }
        };
        self.validate_as(fitted, Some(ty))
    }

    fn untyped_operation(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let op = self
            .random
            .one_of([Add, Add, Sub, Sub, Mul, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor]);
        let left = match depth.checked_sub(1) {
            Some(depth) => self.untyped_operation(int, depth)?.expr,
            None => self.untyped_leaf(int),
        };
        let right = match op.is_shift() {
            true => Expr::int(self.edge_of(0, i128::from(int.bits()) - 1)),
            false => self.untyped_leaf(int),
        };
        self.validate(left.binary(op, right))
    }

    /// A literal, or an untyped constant that fits `int`.
    pub(super) fn untyped_leaf(&mut self, int: IntType) -> Expr {
        let named = self
            .random
            .chance(PROBABILITY.named_untyped_constant)
            .then(|| self.place(Access::Read, &|ty| *ty == Type::UntypedInt));
        match named.flatten() {
            Some(constant) if constant.int().is_some_and(|value| int.holds(value)) => constant.expr,
            _ => Expr::int(self.some_int(int)),
        }
    }

    /// An expression of a narrower type that widens to `int`.
    pub(super) fn narrower(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let source = self.int_type_where(|source| source != int && source.widens_to(int))?;
        self.typed(&source.into(), depth)
    }

    /// The second operand of an operator whose first has the type `int`.
    pub(super) fn operand(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let depth = self.operand_depth(depth);
        if self.random.chance(self.swarm.literals.integer) {
            let literal = self.untyped_leaf(int);
            return self.validate(literal);
        }
        let narrower = self.random.chance(self.swarm.narrower).then(|| self.narrower(int, depth));
        narrower.flatten().or_else(|| self.typed(&int.into(), depth))
    }

    /// A right operand, made from `right`, for which `op` does not trap.
    pub(super) fn safe_operand(
        &mut self,
        op: BinaryOp,
        int: IntType,
        left: i128,
        right: Sample,
    ) -> Option<Expr> {
        let value = right.int()?;
        let is_typed = !right.expr.ty().is_untyped();
        if matches!(op, Div | Rem) {
            let traps = value == 0 || (op == Div && value == -1 && left == int.min_value());
            let may_trap =
                is_typed && !self.runs_once() && self.random.chance(PROBABILITY.nonzero_divisor);
            // A divisor that is plainly positive, whatever its operand is.
            if op == Rem
                && int.is_signed()
                && is_typed
                && self.random.chance(PROBABILITY.masked_divisor)
            {
                let low_bits =
                    right.expr.binary(BitAnd, Expr::int(self.random.one_of([7, 63, 127])));
                return Some(low_bits.binary(BitOr, Expr::int(self.random.one_of([1, 2]))));
            }
            return Some(match (traps || may_trap, is_typed && value != -1) {
                (false, _) => right.expr,
                (true, true) => right.expr.binary(BitOr, Expr::int(self.random.one_of([1, 2, 5]))),
                (true, false) => Expr::int(self.random.one_of([2, 3, 7, int.max_value()])),
            });
        }
        let (low, high) = safe_range(op, int, left);
        if (low..=high).contains(&value) {
            Some(right.expr)
        } else if is_typed {
            Some(self.within(right, low, high)?.expr)
        } else {
            Some(Expr::int(self.edge_of(low, high)))
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        let int = ty.as_int()?;
        let (mut left, mut right) = (self.typed(ty, depth)?, self.operand(int, depth)?);
        if left.expr == right.expr {
            let literal = self.untyped_leaf(int);
            right = self.validate(literal)?;
        }
        if self.random.chance(PROBABILITY.swapped_integer_operands) {
            std::mem::swap(&mut left, &mut right);
        }
        // A product that fits now is unlikely to fit in the next iteration.
        let op = match wrapping(op) {
            Some(safe)
                if !self.runs_once() && self.random.chance(PROBABILITY.wrapping_when_rerun) =>
            {
                safe
            }
            _ => op,
        };
        let right = self.safe_operand(op, int, left.int()?, right)?;
        self.validate(left.expr.binary(op, right))
    }

    fn shift(&mut self, op: BinaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        let last = i128::from(ty.as_int()?.bits()) - 1;
        let left = self.typed(ty, depth)?;
        let amount = if self.random.chance(PROBABILITY.literal_shift_amount) {
            let small = self.random.between(1, 4);
            Expr::int(if self.random.chance(PROBABILITY.small_shift_amount) {
                small
            } else {
                self.edge_of(0, last)
            })
        } else {
            let (ty, depth) = (self.int_type().into(), self.random.below(depth + 1));
            let amount = self.typed(&ty, depth)?;
            self.within(amount, 0, last)?.expr
        };
        self.validate(left.expr.binary(op, amount))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        if op == UnaryOp::Neg && ty.as_int().is_some_and(|int| !int.is_signed()) {
            return None;
        }
        let operand = self.typed(ty, depth)?;
        self.validate(operand.expr.unary(op))
    }

    fn cast_from(&mut self, source: &Type, target: &Type, depth: usize) -> Option<Sample> {
        let source = self.typed(source, depth)?;
        self.convert(source, target)
    }

    /// `source as target`, with `source` brought into range if it has to be.
    pub(super) fn convert(&mut self, source: Sample, target: &Type) -> Option<Sample> {
        let source = match (source.expr.ty().as_int(), &source.value, target.as_int()) {
            (Some(from), _, Some(to)) if !from.truncates_to(to) && !from.widens_to(to) => {
                self.within(source, to.min_value(), to.max_value())?.expr
            }
            (_, Value::Float(_), Some(to)) => self.scaled_into(source, to)?,
            _ => source.expr,
        };
        self.cast_to(source, target)
    }

    /// An expression like `source`, a float, whose integer part fits `int`.
    pub(super) fn scaled_into(&mut self, source: Sample, int: IntType) -> Option<Expr> {
        let Value::Float(float) = source.value else { return None };
        if int.holds(float as i128) {
            return Some(source.expr);
        }
        let scale = float / (self.some_int(int) as f64 * 0.999 + 0.5);
        let is_finite = if *source.expr.ty() == Type::F32 {
            (scale as f32).is_finite()
        } else {
            scale.is_finite()
        };
        is_finite.then(|| source.expr.binary(Div, ExprKind::Float(scale).into()))
    }

    /// An expression like `source`, a typed integer, whose value lies in `low..=high`.
    pub(super) fn within(&mut self, source: Sample, low: i128, high: i128) -> Option<Sample> {
        let int = source.expr.ty().as_int()?;
        let (low, high) = (low.max(int.min_value()), high.min(int.max_value()));
        let fits = (low..=high).contains(&source.int()?);
        if low > high
            || (fits && (self.runs_once() || self.random.chance(PROBABILITY.unmasked_when_rerun)))
        {
            return fits.then_some(source);
        }
        let holds_for_any_value = low <= 0
            && high > 0
            && (!self.runs_once() || self.random.chance(PROBABILITY.masked_when_run_once));
        if !holds_for_any_value {
            let target = self.edge_of(low, high);
            return self.adjusted_to(source, target);
        }
        let (op, bound) = match !int.is_signed()
            && int.holds(high + 1)
            && self.random.chance(PROBABILITY.remainder_for_mask)
        {
            true => (Rem, high + 1),
            false => (BitAnd, (1 << (high + 1).ilog2()) - 1),
        };
        self.validate(source.expr.binary(op, Expr::int(bound)))
    }

    /// An expression like `source`, a typed integer, whose value is `target`.
    pub(super) fn adjusted_to(&mut self, source: Sample, target: i128) -> Option<Sample> {
        let (int, value) = (source.expr.ty().as_int()?, source.int()?);
        if value == target {
            return Some(source);
        }
        let (op, by) = match self.random.below(4) {
            0 | 1 if int.holds(value - target) => (Sub, value - target),
            0 | 1 if int.holds(target - value) => (Add, target - value),
            2 => (WrapAdd, int.wrap(target - value)),
            _ => (BitXor, value ^ target),
        };
        self.validate(source.expr.binary(op, Expr::int(by)))
    }

    /// A condition that has the value `truth` here.
    pub(super) fn condition(&mut self, truth: bool) -> Option<Expr> {
        let depth = self.random.count(1, self.swarm.depth.min(2));
        let Sample { mut expr, value } = self.typed(&Type::Bool, depth)?;
        if value.is_true() != truth {
            if let ExprKind::Binary(op, ..) = &mut expr.kind
                && op.is_comparison()
            {
                *op = opposite(*op)?;
            } else {
                expr = expr.unary(UnaryOp::Not);
            }
        }
        self.validate(expr)
            .filter(|sample| sample.value.is_true() == truth)
            .map(|sample| sample.expr)
    }

    fn compared(&mut self, left: Expr, right: Expr) -> Option<Sample> {
        let op = self.random.one_of(COMPARISONS);
        let (left, right) = if self.random.chance(PROBABILITY.swapped_comparison) {
            (right, left)
        } else {
            (left, right)
        };
        self.validate(left.binary(op, right))
    }

    /// A comparison of integers, often of equal or neighbouring ones: only there do `<` and `<=`
    /// differ.
    fn comparison(&mut self, depth: usize) -> Option<Sample> {
        let left = match depth {
            0 => self.run_time_place(&|ty| ty.as_int().is_some())?,
            _ => self.type_where(Type::is_integer).and_then(|ty| self.typed(&ty, depth))?,
        };
        let int = left.expr.ty().as_int()?;
        // The last two differ only in the upper half, which a narrow comparison would not see.
        let distances = [0, 0, 0, 0, 1, -1, 1 << (int.bits() / 2), 1 << (int.bits() - 1)];
        let neighbour = Expr::int(int.wrap(left.int()? + self.random.one_of(distances)));
        let right = match self.random.chance(PROBABILITY.compared_with_neighbour) {
            true => neighbour,
            false if self.random.chance(PROBABILITY.compared_with_an_operation) => {
                self.typed(&int.into(), 1)?.expr
            }
            false => Some(self.operand(int, depth)?.expr)
                .filter(|it| *it != left.expr)
                .unwrap_or(neighbour),
        };
        self.compared(left.expr, right)
    }

    fn literal_comparison(&mut self) -> Option<Sample> {
        let int = self.int_type();
        let (left, right) = (self.untyped_leaf(int), self.untyped_leaf(int));
        self.compared(left, right)
    }

    fn logic(&mut self, depth: usize) -> Option<Sample> {
        let op = self.random.one_of([And, Or]);
        // Operands of depth 0 would be mostly variables; comparisons say more.
        let operand = |builder: &mut Self| match depth {
            0 if builder.random.chance(PROBABILITY.comparison_in_logic) => builder.comparison(0),
            _ => builder.typed(&Type::Bool, depth),
        };
        let (mut left, right) = (operand(self)?, operand(self)?);
        // Three operands, which a parser has to group.
        if self.random.chance(PROBABILITY.logic_of_three) {
            let (first, middle) = (if op == And { Or } else { And }, operand(self)?);
            left = self.validate(left.expr.binary(first, middle.expr))?;
        }
        self.validate(left.expr.binary(op, right.expr))
    }

    /// `==` or `!=` of two `bool`s or two values of an enum.
    fn equality(&mut self, depth: usize) -> Option<Sample> {
        let ty = self.type_where(|ty| matches!(ty, Type::Bool | Type::Enum(_)))?;
        let left = self.typed(&ty, depth)?.expr;
        let right = if self.random.chance(PROBABILITY.equality_with_literal) {
            self.some_literal(&ty)?
        } else {
            self.typed(&ty, 0)?.expr
        };
        let op = self.random.one_of([Eq, Ne]);
        self.validate(left.binary(op, right))
    }

    /// A comparison of two integers of which neither type holds the other.
    fn mixed_sign_comparison(&mut self, depth: usize) -> Option<Sample> {
        let one = self.int_type();
        let other = self.int_type_where(|it| !it.widens_to(one) && !one.widens_to(it))?;
        let (left, right) = (self.typed(&one.into(), depth)?, self.typed(&other.into(), depth)?);
        self.compared(left.expr, right.expr)
    }

    /// `==` or `!=` of an optional and a payload, which is often its own.
    fn payload_test(&mut self) -> Option<Sample> {
        let is_comparable = |ty: &Type| ty.payload() != ty && ty.payload().inner().is_none();
        let optional = self.place(Access::Read, &is_comparable)?;
        let payload = optional.expr.ty().payload().clone();
        let right = match optional.value != Value::Null && self.random.below(2) == 0 {
            true => self.literal(&payload, &optional.value)?,
            false => self.typed(&payload, 0)?.expr,
        };
        let op = self.random.one_of([Eq, Ne]);
        self.validate(optional.expr.binary(op, right))
    }

    fn null_test(&mut self) -> Option<Sample> {
        let optional = self.place(Access::Read, &|ty| matches!(ty, Type::Optional(_)))?;
        let op = self.random.one_of([Eq, Ne]);
        self.validate(optional.expr.binary(op, ExprKind::Null.into()))
    }

    pub(super) fn float_operand(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        if self.random.chance(self.swarm.literals.float) {
            return self.some_literal(ty);
        }
        let depth = self.operand_depth(depth);
        Some(self.typed(ty, depth)?.expr)
    }

    fn float_comparison(&mut self, depth: usize) -> Option<Sample> {
        let ty = &self.type_where(Type::is_float)?;
        let left = self.typed(ty, depth)?;
        let same = self
            .random
            .chance(PROBABILITY.compared_with_same_float)
            .then(|| self.literal(ty, &left.value))
            .flatten();
        let right = same.or_else(|| self.float_operand(ty, depth))?;
        self.compared(left.expr, right)
    }

    fn float_arithmetic(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let op = self.random.one_of([Add, Sub, Mul, Div]);
        let (left, right) = (self.typed(ty, depth)?.expr, self.float_operand(ty, depth)?);
        let (left, right) = if self.random.chance(PROBABILITY.swapped_float_operands) {
            (right, left)
        } else {
            (left, right)
        };
        // A NaN or an infinity swallows all that follows, so few are let through.
        let rare = self.random.chance(PROBABILITY.non_finite_float);
        self.validate(left.binary(op, right)).filter(|sample| {
            rare || matches!(sample.value, Value::Float(float) if float.is_finite())
        })
    }

    fn bit_cast(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        ty.as_int().filter(|int| int.bits() == 64)?;
        let operand =
            self.type_where(|ty| *ty == Type::F64).and_then(|float| self.typed(&float, depth))?;
        self.validate_as(ExprKind::BitCast(Box::new(operand.expr)).into(), Some(ty))
    }
}
