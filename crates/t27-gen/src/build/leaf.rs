//! The leaves of expressions: places and literals.
//!
//! A place is a variable in scope, or a field, an element, a payload or a pointee that it leads to;
//! it is found by walking down until the type suits. A literal is written from a value, and
//! values lean hard toward those where arithmetic changes its behaviour: 0, powers of two and the
//! limits of each type, which a uniform draw would hardly ever give.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Qualifier};
use t27_lang::{Construct, IntType, Name, Type, Value};

use super::memory::length;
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

/// Whether the parts of a value of type `ty` can be stored to, given whether it can be itself.
fn is_writable_in(ty: &Type, writable: bool) -> bool {
    if let Type::Pointer(_, rights) | Type::Slice(_, rights) = ty {
        return *rights == t27_lang::Access::Mutable;
    }
    writable
}

impl Builder<'_, '_> {
    /// Whether a value of type `ty` is, or has a part that is, of a type that passes `test`.
    pub(super) fn contains(&self, ty: &Type, access: Access, test: &dyn Fn(&Type) -> bool) -> bool {
        self.reaches(ty, true, access, test)
    }

    /// As `contains`, for a value that may not be `writable`. What it points to still may be.
    fn reaches(
        &self,
        ty: &Type,
        writable: bool,
        access: Access,
        test: &dyn Fn(&Type) -> bool,
    ) -> bool {
        let inside = |part| self.reaches(part, is_writable_in(ty, writable), access, test);
        ((writable || access != Access::Write) && test(ty))
            || if let Type::Struct(name) = ty {
                self.struct_fields(name).iter().any(|field| inside(&field.ty))
            } else {
                (access == Access::Read || !matches!(ty, Type::Optional(_)))
                    && ty.parts().iter().any(inside)
            }
    }

    /// The fields or elements of a struct, a tuple or an array, each with its type.
    pub(super) fn parts(&self, whole: &Expr, ty: &Type) -> Vec<(Expr, Type)> {
        if let Type::Array(element, length) = ty {
            let at = |index| (whole.clone().at(Expr::int(index)), (**element).clone());
            return (0..*length as i128).map(at).collect();
        }
        self.members(ty).into_iter().map(|(name, ty)| (whole.clone().field(name), ty)).collect()
    }

    /// The fields of a struct or a tuple.
    fn members(&self, ty: &Type) -> Vec<(Name, Type)> {
        if let Type::Struct(name) = ty {
            return self.fields_of(name).into_iter().map(|field| (field.name, field.ty)).collect();
        }
        let parts = if let Type::Tuple(parts) = ty { &parts[..] } else { &[] };
        parts.iter().enumerate().map(|(at, part)| (at.to_string().into(), part.clone())).collect()
    }

    /// A variable that passes `test`.
    pub(super) fn variable(
        &mut self,
        access: Access,
        test: impl Fn(&Self, &Variable) -> bool,
    ) -> Option<Variable> {
        let locals = &self.frame.locals;
        let unshadowed =
            self.globals.iter().filter(|it| locals.iter().all(|own| own.name != it.name));
        let all = locals.iter().rev().chain(unshadowed).enumerate();
        let fitting = all.filter(|(_, variable)| variable.access >= access && test(self, variable));
        let weighted = fitting.map(|(age, variable)| {
            (variable, WEIGHTS[if variable.constant { 0 } else { 1 + usize::from(age < RECENT) }])
        });
        let weighted: Vec<_> = weighted.collect();
        self.random.weighted(weighted.into_iter()).cloned()
    }

    /// A variable or a part of one, of a type that passes `test`.
    pub(super) fn place(&mut self, access: Access, test: &dyn Fn(&Type) -> bool) -> Option<Sample> {
        let fits = |builder: &Self, v: &Variable| {
            builder.reaches(&v.ty, v.access == Access::Write, access, test)
        };
        let Variable { name, ty, access: own, .. } = self.variable(Access::Read, fits)?;
        self.part_from(Expr::name(name), ty, own == Access::Write, access, test)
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
        expr: Expr,
        ty: Type,
        access: Access,
        test: &dyn Fn(&Type) -> bool,
    ) -> Option<Sample> {
        self.part_from(expr, ty, true, access, test)
    }

    /// As `part_of`, for an expression that may not be `writable` itself.
    pub(super) fn part_from(
        &mut self,
        mut expr: Expr,
        mut ty: Type,
        mut writable: bool,
        access: Access,
        test: &dyn Fn(&Type) -> bool,
    ) -> Option<Sample> {
        loop {
            let suits = (writable || access != Access::Write) && test(&ty);
            writable = is_writable_in(&ty, writable);
            let inner = ty.inner().filter(|_| access == Access::Read || ty.payload() == &ty);
            let members = self.members(&ty).into_iter().map(|(name, part)| (Some(name), part));
            let deeper: Vec<_> = (members.chain(inner.map(|inner| (None, inner.clone()))))
                .filter(|(_, part)| self.reaches(part, writable, access, test))
                .collect();
            if suits && (deeper.is_empty() || self.random.chance(PROBABILITY.whole_place)) {
                return self.validate(expr);
            }
            let (field, part) = self.random.pick(&deeper)?.clone();
            if let ExprKind::Deref(pointer) = &expr.kind
                && ty.is_aggregate()
                && self.random.chance(PROBABILITY.implicit_dereference)
            {
                expr = (**pointer).clone();
            }
            expr = match (field, &ty) {
                (Some(field), _) => expr.field(field),
                (_, Type::Array(_, length)) => expr.at(self.index(*length)),
                (_, Type::Optional(_)) => expr.unwrapped(),
                (_, Type::Pointer(..)) => expr.dereferenced(),
                _ => {
                    let slice = self.validate(expr)?;
                    let length = length(&slice).filter(|length| *length > 0)?;
                    slice.expr.at(self.index(length))
                }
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
            Type::F32 => Value::Float((self.some_float() as f32).clamp(f32::MIN, f32::MAX).into()),
            Type::Tuple(parts) => {
                Value::Array(Arc::new(parts.iter().map(|part| self.some_value(part)).collect()))
            }
            Type::Slice(..) if ty.is_string() => self.some_string(),
            // It has no value without a place, so nothing can be built on it.
            Type::Pointer(..) | Type::Slice(..) => Value::Undefined,
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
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
            Value::Array(values) if matches!(ty.payload(), Type::Tuple(_)) => {
                let parts = ty.payload().parts().iter().zip(values.iter());
                let parts = parts.map(|(ty, value)| self.literal(ty, value));
                ExprKind::Tuple(parts.collect::<Option<_>>()?).into()
            }
            Value::Slice(slice) => {
                let bytes = slice.constant().filter(|_| ty.payload().is_string())?.iter();
                let text = bytes.map(|byte| Some(char::from(u8::try_from(byte.as_int()?).ok()?)));
                let is_written = |it: &char| matches!(it, ' '..='~' | '\n' | '\t');
                let text = text.map(|it| it.filter(is_written)).collect::<Option<String>>()?;
                ExprKind::String(text.into()).into()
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
            Value::Void | Value::Huge(_) | Value::Undefined | Value::Pointer(_) => return None,
            _ => unreachable!(),
        })
    }

    pub(super) fn some_literal(&mut self, ty: &Type) -> Option<Expr> {
        let value = self.some_value(ty);
        self.literal(ty, &value)
    }
}
