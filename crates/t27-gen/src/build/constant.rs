//! Constants, which lean hard toward the values where arithmetic changes its behaviour.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Qualifier};
use t27_lang::{Construct, IntType, Name, Type, Value};

use super::Builder;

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
    pub(super) fn some_int(&mut self, int: IntType) -> i128 {
        let (min, max, dice) = (int.min_value(), int.max_value(), &mut self.dice);
        let value = match dice.below(20) {
            0..=4 => dice.one_of([0, 1, 1, -1, 2]),
            5..=8 => dice.one_of([min, max, max, min + 1, max - 1]),
            9..=13 => {
                let near_power =
                    (1 << dice.below(int.bits() as usize)) + dice.one_of([-1, 0, 0, 1]);
                if int.is_signed() && dice.percent(30) { -near_power } else { near_power }
            }
            14..=17 => dice.between(min.max(-12), 24),
            _ => dice.between(min, max),
        };
        int.wrap(value)
    }

    /// A value in `low..=high`, more often than not at one of its ends.
    pub(super) fn edge_of(&mut self, low: i128, high: i128) -> i128 {
        let inside = self.dice.between(low, high);
        self.dice.one_of([low, high, high, inside, inside])
    }

    pub(super) fn some_float(&mut self) -> f64 {
        let magnitude = match self.dice.below(10) {
            0 => 0.0,
            1..=6 => self.dice.one_of(FLOATS),
            _ => self.dice.between(1, 40_000) as f64 / self.dice.one_of([8.0, 10.0, 100.0]),
        };
        if self.dice.percent(30) { -magnitude } else { magnitude }
    }

    pub(super) fn some_value(&mut self, ty: &Type) -> Value {
        match ty {
            Type::Int(int) => Value::Int(self.some_int(*int)),
            Type::UntypedInt => Value::Int(self.some_int(IntType::I8)),
            Type::F64 | Type::UntypedFloat => Value::Float(self.some_float()),
            Type::Bool => Value::Bool(self.dice.flip()),
            Type::Enum(name) => {
                let variants = self.variants(name);
                Value::Variant(variants[self.dice.below(variants.len())].clone())
            }
            Type::Struct(name) => {
                let fields = self.fields_of(name).into_iter();
                Value::Struct(Arc::new(fields.map(|f| (f.name, self.some_value(&f.ty))).collect()))
            }
            Type::Array(element, length) => {
                Value::Array(Arc::new((0..*length).map(|_| self.some_value(element)).collect()))
            }
            Type::Optional(payload) if self.dice.percent(65) => self.some_value(payload),
            Type::Optional(_) | Type::Null => Value::Null,
            Type::Void => Value::Void,
            _ => unreachable!(),
        }
    }

    pub(super) fn variant(&mut self, ty: &Name, variant: Name) -> Expr {
        let qualifier = if self.dice.percent(80) { Qualifier::Dot } else { Qualifier::Colons };
        ExprKind::Variant(qualifier(ty.clone()), variant).into()
    }

    /// An array literal, in one of its two spellings.
    pub(super) fn array_of(&mut self, element: &Type, elements: Vec<Expr>) -> Expr {
        let spelled = self.dice.percent(20);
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
                    && self.dice.percent(30) =>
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
                if self.swarm.has(Construct::ArrayRepeat) && self.dice.percent(10) {
                    let first = self.literal(element, &values[0])?;
                    return Some(ExprKind::Repeat(Box::new(first), *length).into());
                }
                let elements = values.iter().map(|value| self.literal(element, value));
                let elements = elements.collect::<Option<_>>()?;
                self.array_of(element, elements)
            }
            Value::Void => return None,
            _ => unreachable!(),
        })
    }

    pub(super) fn some_literal(&mut self, ty: &Type) -> Option<Expr> {
        let value = self.some_value(ty);
        self.literal(ty, &value)
    }
}
