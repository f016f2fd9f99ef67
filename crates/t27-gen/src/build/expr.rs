//! Expressions of any type: which table applies, and the rows that all types share.

use t27_lang::ast::{Arm, BinaryOp, Expr, ExprKind, Pattern, Qualifier};
use t27_lang::{Construct as C, IntType, Type, Value};

use super::{Access, Builder, Sample, integer, scalar};
use crate::swarm::{Row, row};

/// Makes an expression of a type, whose operands have at most the given depth.
pub(super) type Make = fn(&mut Builder<'_, '_>, &Type, usize) -> Option<Sample>;

/// The share in percent of expressions that come from `SHARED` and not their type's own table.
const SHARED_ODDS: u8 = 22;

/// Operations that are remembered, to be repeated.
const REMEMBERED: usize = 8;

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

/// Rows that need their context to want the type.
const IN_CONTEXT: &[Row<Make>] = &[
    row(6, &[], |b, ty, _| b.some_literal(ty).and_then(|literal| b.vet_as(literal, Some(ty)))),
    row(2, &[C::LiteralArithmetic], |b, ty, depth| b.literal_arithmetic(ty, depth)),
    row(2, &[C::IfExpression], |b, ty, depth| b.if_expression(ty, depth, true)),
    row(1, &[C::SwitchInt], |b, ty, depth| b.switch(ty, depth, true, false)),
    row(2, &[C::SwitchEnum], |b, ty, depth| b.switch(ty, depth, true, true)),
    row(2, &[C::BitCast, C::F64], |b, ty, depth| b.bit_cast(ty, depth)),
];

impl Builder<'_, '_> {
    /// An expression that has exactly the type `ty`, whatever its context.
    pub(super) fn typed(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let own = match ty {
            Type::Int(_) => integer::INTEGER,
            Type::Bool => scalar::BOOL,
            Type::F64 => scalar::FLOAT,
            Type::Struct(_) | Type::Array(..) => AGGREGATE,
            Type::Void
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Enum(_)
            | Type::Optional(_) => SHARED,
            _ => unreachable!(),
        };
        let rows = if self.dice.percent(SHARED_ODDS) { SHARED } else { own };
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
    pub(super) fn fitting(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let special = match ty {
            Type::Optional(_) if self.dice.percent(20) => {
                self.vet_as(ExprKind::Null.into(), Some(ty))
            }
            Type::Optional(payload) if self.dice.percent(55) => {
                let value = self.fitting(payload, depth)?;
                self.vet_as(value.expr, Some(ty))
            }
            Type::Array(..) if self.dice.percent(60) => self.aggregate(ty, depth.saturating_sub(1)),
            Type::Enum(name) if self.dice.percent(5) => {
                let variant = self.variants(name).pop()?;
                self.vet_as(ExprKind::Variant(Qualifier::Inferred, variant).into(), Some(ty))
            }
            Type::Int(int) if self.dice.percent(self.swarm.narrower) => {
                self.narrower(*int, depth).and_then(|value| self.vet_as(value.expr, Some(ty)))
            }
            _ if self.dice.percent(self.swarm.literal / 2 + 8) => match depth.checked_sub(1) {
                Some(depth) => self.try_rows(IN_CONTEXT, |builder, make| make(builder, ty, depth)),
                None => self.some_literal(ty).and_then(|literal| self.vet_as(literal, Some(ty))),
            },
            _ => None,
        };
        special.or_else(|| self.typed(ty, depth)).or_else(|| {
            let literal = self.some_literal(ty)?;
            self.vet_as(literal, Some(ty))
        })
    }

    /// A depth for one operand, so that trees are lopsided.
    pub(super) fn lesser(&mut self, depth: usize) -> usize {
        if self.dice.flip() { depth } else { self.dice.below(depth + 1) }
    }

    /// The smallest expression of a type: a place, or failing that a conversion or a literal.
    #[expect(clippy::wildcard_enum_match_arm, reason = "any type falls back on a literal")]
    fn leaf(&mut self, ty: &Type) -> Option<Sample> {
        if let Some(place) = self.place(Access::Read, &|found| found == ty) {
            return Some(place);
        }
        let converted = match ty {
            Type::Int(_) | Type::F64 => {
                let source = self.run_time_place(&|found| found.as_int().is_some());
                source.and_then(|source| self.convert(source, ty))
            }
            Type::Bool => self.comparison(0),
            _ => None,
        };
        converted.or_else(|| {
            let literal = self.some_literal(ty)?;
            let typed =
                if ty.is_integer() || ty.is_float() { literal.cast(ty.clone()) } else { literal };
            self.vet(typed).filter(|sample| sample.expr.ty() == ty)
        })
    }

    fn repeated(&mut self, ty: &Type) -> Option<Sample> {
        let same: Vec<_> = self.frame.recent.iter().filter(|expr| expr.ty() == ty).collect();
        let expr = (*self.dice.pick(&same)?).clone();
        // It may name a local that has gone out of scope, or a new one of the same name.
        self.vet(expr)
    }

    /// The `index`-th branch of an `if` or a `switch`. Without a context, the first gives the type.
    fn branch(&mut self, ty: &Type, depth: usize, in_context: bool, index: usize) -> Option<Expr> {
        let depth = self.lesser(depth);
        if in_context {
            Some(self.fitting(ty, depth)?.expr)
        } else if index > 0 && ty.is_integer() && self.dice.percent(self.swarm.literal) {
            self.some_literal(ty)
        } else {
            Some(self.typed(ty, depth)?.expr)
        }
    }

    fn if_expression(&mut self, ty: &Type, depth: usize, in_context: bool) -> Option<Sample> {
        let condition = self.typed(&Type::Bool, depth.max(1))?.expr;
        let mut branches =
            [self.branch(ty, depth, in_context, 0)?, self.branch(ty, depth, in_context, 1)?];
        self.dice.shuffle(&mut branches);
        let [then, otherwise] = branches;
        self.vet_as(condition.select(then, otherwise), in_context.then_some(ty))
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
                self.dice.shuffle(&mut patterns);
                if self.dice.percent(30) {
                    patterns.truncate(self.dice.below(patterns.len()));
                    patterns.push(Pattern::Else);
                }
            }
            (Type::Int(int), Value::Int(value)) => {
                let near = [*value, *value, *value, int.wrap(value + 1), int.wrap(value - 1)];
                let mut values = vec![self.dice.one_of(near)];
                values.extend((0..self.dice.below(3)).map(|_| self.some_int(*int)));
                values.sort_unstable();
                values.dedup();
                self.dice.shuffle(&mut values);
                patterns.extend(values.into_iter().map(Pattern::Int).chain([Pattern::Else]));
            }
            _ => return None,
        }
        let arms = patterns.into_iter().enumerate().map(|(index, pattern)| {
            Some(Arm::new(pattern, self.branch(ty, depth.min(1), in_context, index)?))
        });
        let arms = arms.collect::<Option<_>>()?;
        self.vet_as(ExprKind::Switch(Box::new(subject.expr), arms).into(), in_context.then_some(ty))
    }

    /// A literal of a struct or an array, with computed parts.
    pub(super) fn aggregate(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let literal = self.aggregate_of(ty, &mut |builder, part| {
            let depth = builder.dice.below(depth + 1);
            Some(builder.fitting(part, depth)?.expr)
        })?;
        self.vet_as(literal, Some(ty))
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
                if self.dice.percent(20) {
                    self.dice.shuffle(&mut fields);
                }
                let values =
                    fields.into_iter().map(|field| Some((field.name, part(self, &field.ty)?)));
                Some(ExprKind::Struct(name.clone(), values.collect::<Option<_>>()?).into())
            }
            Type::Array(element, length)
                if self.swarm.has(C::ArrayRepeat) && self.dice.percent(20) =>
            {
                Some(ExprKind::Repeat(Box::new(part(self, element)?), *length).into())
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
        self.vet_as(fitted, Some(ty))
    }

    fn untyped_operation(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
        let op = self
            .dice
            .one_of([Add, Add, Sub, Sub, Mul, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor]);
        let left = match depth.checked_sub(1) {
            Some(depth) => self.untyped_operation(int, depth)?.expr,
            None => self.untyped_leaf(int),
        };
        let right = match op.is_shift() {
            true => Expr::int(self.edge_of(0, i128::from(int.bits()) - 1)),
            false => self.untyped_leaf(int),
        };
        self.vet(left.binary(op, right))
    }

    /// A literal, or an untyped constant that fits `int`.
    pub(super) fn untyped_leaf(&mut self, int: IntType) -> Expr {
        let named =
            self.dice.percent(35).then(|| self.place(Access::Read, &|ty| *ty == Type::UntypedInt));
        match named.flatten() {
            Some(constant) if constant.int().is_some_and(|value| int.holds(value)) => constant.expr,
            _ => Expr::int(self.some_int(int)),
        }
    }
}
