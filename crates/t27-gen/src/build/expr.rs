//! Expressions, built from the variables in scope and from smaller expressions.
//!
//! Each type has a table of rows, and a row is one way to make an expression of that type. Operands
//! are built first and evaluated at once, so a row knows their values. The rows for numbers are
//! carried out in `arithmetic`, and those for `bool` are in `condition`.

use t27_lang::ast::BinaryOp::{
    Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub, WrapAdd, WrapMul, WrapSub,
};
use t27_lang::ast::{Arm, Expr, ExprKind, Pattern, Qualifier, UnaryOp};
use t27_lang::{Construct as C, Type, Value};

use super::condition::BOOL;
use super::memory::is_reference;
use super::{Access, Builder, Sample};
use crate::probability::PROBABILITY;
use crate::swarm::{Row, row};

/// Makes an expression of a type, whose operands have at most the given depth.
pub(super) type Make = fn(&mut Builder<'_, '_>, &Type, usize) -> Option<Sample>;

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
    pub(super) fn operand_depth(&mut self, depth: usize) -> usize {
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
}
