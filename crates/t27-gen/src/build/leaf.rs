//! The leaves of expressions: places and literals.
//!
//! A place is a variable in scope, or a field, an element or a payload inside one; it is found by
//! walking down from the variable until the type suits. A literal is written from a value, and
//! values lean hard toward those where arithmetic changes its behaviour: 0, powers of two and the
//! limits of each type, which a uniform draw would hardly ever give.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Qualifier};
use t27_lang::{Construct, IntType, Name, Type, Value};

use super::{Access, Builder, Sample, Variable};
use crate::probability::PROBABILITY;

/// The weights of a variable whose value a compiler can see, of any other, and of the last few
/// locals. Recent values make long chains of data flow; known ones are folded away.
const WEIGHTS: [u32; 3] = [2, 5, 12];
const RECENT: usize = 3;

/// Floats that are exact, inexact, huge, tiny, or at the edge of an integer type.
const FLOATS: [f64; 20] = [
    0.0,
    1.0,
    0.5,
    1.5,
    2.0,
    0.1,
    0.3,
    3.75,
    0.999,
    127.5,
    255.0,
    256.0,
    65_535.9,
    2_147_483_648.0,
    9_007_199_254_740_992.0,
    9_223_372_036_854_775_808.0,
    1.0e-7,
    1.0e300,
    f64::MAX,
    f64::MIN_POSITIVE,
];

impl Builder<'_, '_> {
    /// Whether a value of type `ty` is, or has a part that is, of a type that passes `test`.
    pub(super) fn contains(&self, ty: &Type, access: Access, test: &dyn Fn(&Type) -> bool) -> bool {
        test(ty)
            || match ty {
                Type::Struct(name) => self
                    .struct_fields(name)
                    .iter()
                    .any(|field| self.contains(&field.ty, access, test)),
                Type::Array(element, _) => self.contains(element, access, test),
                Type::Optional(payload) => {
                    access == Access::Read && self.contains(payload, access, test)
                }
                Type::Void
                | Type::Bool
                | Type::Int(_)
                | Type::F64
                | Type::UntypedInt
                | Type::UntypedFloat
                | Type::Null
                | Type::Enum(_) => false,
                Type::F32
                | Type::Pointer(..)
                | Type::Slice(..)
                | Type::Tuple(_)
                | Type::Alias(_)
                | Type::NamedArray(..) => unreachable!("the generator makes none yet"),
                _ => unreachable!(),
            }
    }

    /// A variable that passes `test`.
    pub(super) fn variable(
        &mut self,
        access: Access,
        test: impl Fn(&Self, &Variable) -> bool,
    ) -> Option<Variable> {
        let all = self.frame.locals.iter().rev().chain(&self.globals).enumerate();
        let fitting = all.filter(|(_, variable)| variable.access >= access && test(self, variable));
        let weighted = fitting.map(|(age, variable)| {
            (variable, WEIGHTS[if variable.constant { 0 } else { 1 + usize::from(age < RECENT) }])
        });
        let weighted: Vec<_> = weighted.collect();
        self.random.weighted(weighted.into_iter()).cloned()
    }

    /// A variable or a part of one, of a type that passes `test`.
    pub(super) fn place(&mut self, access: Access, test: &dyn Fn(&Type) -> bool) -> Option<Sample> {
        let variable = self.variable(access, |builder, v| builder.contains(&v.ty, access, test))?;
        self.part_of(Expr::name(variable.name), variable.ty, access, test)
    }

    /// A place that is not known at compile time, where there is one.
    pub(super) fn run_time_place(&mut self, test: &dyn Fn(&Type) -> bool) -> Option<Sample> {
        let fits = |builder: &Self, v: &Variable| {
            !v.constant && builder.contains(&v.ty, Access::Read, test)
        };
        let variable = self.variable(Access::Read, fits)?;
        self.part_of(Expr::name(variable.name), variable.ty, Access::Read, test)
    }

    /// `expr`, which has type `ty`, or a part of it.
    pub(super) fn part_of(
        &mut self,
        mut expr: Expr,
        mut ty: Type,
        access: Access,
        test: &dyn Fn(&Type) -> bool,
    ) -> Option<Sample> {
        loop {
            let deeper: Vec<(Option<Name>, Type)> = match &ty {
                Type::Struct(name) => self
                    .struct_fields(name)
                    .iter()
                    .map(|f| (Some(f.name.clone()), f.ty.clone()))
                    .collect(),
                Type::Array(inner, _) => vec![(None, (**inner).clone())],
                Type::Optional(inner) if access == Access::Read => vec![(None, (**inner).clone())],
                Type::Void
                | Type::Bool
                | Type::Int(_)
                | Type::F64
                | Type::UntypedInt
                | Type::UntypedFloat
                | Type::Null
                | Type::Enum(_)
                | Type::Optional(_) => Vec::new(),
                Type::F32
                | Type::Pointer(..)
                | Type::Slice(..)
                | Type::Tuple(_)
                | Type::Alias(_)
                | Type::NamedArray(..) => unreachable!("the generator makes none yet"),
                _ => unreachable!(),
            };
            let deeper: Vec<_> =
                deeper.into_iter().filter(|(_, part)| self.contains(part, access, test)).collect();
            if test(&ty) && (deeper.is_empty() || self.random.chance(PROBABILITY.whole_place)) {
                return self.validate(expr);
            }
            let (field, part) = self.random.pick(&deeper)?.clone();
            expr = match (field, &ty) {
                (Some(field), _) => expr.field(field),
                (_, Type::Array(_, length)) => expr.at(self.index(*length)),
                (_, Type::Optional(_)) => expr.unwrapped(),
                _ => unreachable!("no step leads into a `{ty}`"),
            };
            ty = part;
        }
    }

    /// An index into an array of `length` elements.
    fn index(&mut self, length: usize) -> Expr {
        let last = length as i128 - 1;
        let computed =
            self.random.chance(self.swarm.computed_index).then(|| self.unsigned_within(last));
        computed.flatten().map_or_else(|| Expr::int(self.edge_of(0, last)), |index| index.expr)
    }

    /// An unsigned run-time value of at most `high`.
    pub(super) fn unsigned_within(&mut self, high: i128) -> Option<Sample> {
        let counter = self
            .frame
            .loops
            .last()
            .cloned()
            .flatten()
            .filter(|_| self.random.chance(PROBABILITY.index_from_counter));
        // Only whole variables, or an index would need an index.
        let name = counter.or_else(|| {
            Some(self.variable(Access::Read, |_, v| !v.constant && v.ty.as_int().is_some())?.name)
        })?;
        let source = self.validate(Expr::name(name))?;
        let within = self.within(source, 0, high)?;
        match within.expr.ty().as_int()?.is_signed() {
            true => self.validate(within.expr.cast(IntType::Usize)),
            false => Some(within),
        }
    }

    pub(super) fn some_int(&mut self, int: IntType) -> i128 {
        let (min, max, random) = (int.min_value(), int.max_value(), &mut self.random);
        let value = match random.below(20) {
            0..=4 => random.one_of([0, 1, 1, -1, 2]),
            5..=8 => random.one_of([min, max, max, min + 1, max - 1]),
            9..=13 => {
                let near_power =
                    (1 << random.below(int.bits() as usize)) + random.one_of([-1, 0, 0, 1]);
                if int.is_signed() && random.chance(PROBABILITY.negative_near_power) {
                    -near_power
                } else {
                    near_power
                }
            }
            14..=17 => random.between(min.max(-12), 24),
            _ => random.between(min, max),
        };
        int.wrap(value)
    }

    /// A value in `low..=high`, more often than not at one of its ends.
    pub(super) fn edge_of(&mut self, low: i128, high: i128) -> i128 {
        let inside = self.random.between(low, high);
        self.random.one_of([low, high, high, inside, inside])
    }

    fn some_float(&mut self) -> f64 {
        let magnitude = match self.random.below(10) {
            0 => 0.0,
            1..=6 => self.random.one_of(FLOATS),
            _ => self.random.between(1, 40_000) as f64 / self.random.one_of([8.0, 10.0, 100.0]),
        };
        if self.random.chance(PROBABILITY.negative_float) { -magnitude } else { magnitude }
    }

    pub(super) fn some_value(&mut self, ty: &Type) -> Value {
        match ty {
            Type::Int(int) => Value::Int(self.some_int(*int)),
            Type::UntypedInt => Value::Int(self.some_int(IntType::I8)),
            Type::F64 | Type::UntypedFloat => Value::Float(self.some_float()),
            Type::Bool => Value::Bool(self.random.chance(PROBABILITY.true_literal)),
            Type::Enum(name) => {
                let variants = self.variants(name);
                Value::Variant(variants[self.random.below(variants.len())].clone())
            }
            Type::Struct(name) => {
                let fields = self.fields_of(name).into_iter();
                Value::Struct(Arc::new(fields.map(|f| (f.name, self.some_value(&f.ty))).collect()))
            }
            Type::Array(element, length) => {
                Value::Array(Arc::new((0..*length).map(|_| self.some_value(element)).collect()))
            }
            Type::Optional(payload) if self.random.chance(PROBABILITY.present_optional) => {
                self.some_value(payload)
            }
            Type::Optional(_) | Type::Null => Value::Null,
            Type::Void => Value::Void,
            Type::F32
            | Type::Pointer(..)
            | Type::Slice(..)
            | Type::Tuple(_)
            | Type::Alias(_)
            | Type::NamedArray(..) => unreachable!("the generator makes none yet"),
            _ => unreachable!(),
        }
    }

    pub(super) fn variant(&mut self, ty: &Name, variant: Name) -> Expr {
        let qualifier = if self.random.chance(PROBABILITY.variant_with_dot) {
            Qualifier::Dot
        } else {
            Qualifier::Colons
        };
        ExprKind::Variant(qualifier(ty.clone()), variant).into()
    }

    /// An array literal, in one of its two spellings.
    pub(super) fn array_of(&mut self, element: &Type, elements: Vec<Expr>) -> Expr {
        let spelled = self.random.chance(PROBABILITY.array_with_element_type);
        ExprKind::Array(spelled.then(|| element.clone()), elements).into()
    }

    /// `value` as a literal, for a place where `ty` is wanted.
    pub(super) fn literal(&mut self, ty: &Type, value: &Value) -> Option<Expr> {
        Some(match value {
            Value::Int(int) => Expr::int(*int),
            // An untyped integer takes the type `f64` too.
            Value::Float(float)
                if float.fract() == 0.0
                    && (1.0..1e15).contains(&float.abs())
                    && self.random.chance(PROBABILITY.float_without_point) =>
            {
                Expr::int(*float as i128)
            }
            Value::Float(float) => float.is_finite().then_some(ExprKind::Float(*float))?.into(),
            Value::Bool(truth) => ExprKind::Bool(*truth).into(),
            Value::Null => ExprKind::Null.into(),
            Value::Variant(variant) => {
                let Type::Enum(name) = ty.payload() else { return None };
                self.variant(name, variant.clone())
            }
            Value::Struct(_) => {
                let Type::Struct(name) = ty.payload() else { return None };
                let fields = self.fields_of(name).into_iter().map(|field| {
                    let value = self.literal(&field.ty, value.field(&field.name)?)?;
                    Some((field.name, value))
                });
                ExprKind::Struct(name.clone(), fields.collect::<Option<_>>()?).into()
            }
            Value::Array(values) => {
                let Type::Array(element, length) = ty.payload() else { return None };
                if self.swarm.has(Construct::ArrayRepeat)
                    && self.random.chance(PROBABILITY.repeated_literal)
                {
                    let first = self.literal(element, &values[0])?;
                    return Some(ExprKind::Repeat(Box::new(first), *length).into());
                }
                let elements = values.iter().map(|value| self.literal(element, value));
                let elements = elements.collect::<Option<_>>()?;
                self.array_of(element, elements)
            }
            Value::Void => return None,
            Value::Huge(_) | Value::Undefined | Value::Pointer(_) | Value::Slice(_) => {
                unreachable!("the generator makes none yet")
            }
            _ => unreachable!(),
        })
    }

    pub(super) fn some_literal(&mut self, ty: &Type) -> Option<Expr> {
        let value = self.some_value(ty);
        self.literal(ty, &value)
    }
}
