//! Carrying values to the checksum.
//!
//! Each function folds the values that it computes into a local, as `sum = sum *% odd +% value`.
//! That step is a bijection both of the sum and of the value, so one wrong value always shows.
//! The sum leaves a function in its result, or through a global.

#[cfg(test)]
mod tests;

use t27_lang::ast::BinaryOp::{Add, BitAnd, BitXor, Eq, Lt, Ne, Rem, Shr, WrapAdd, WrapMul};
use t27_lang::ast::{Arm, Builtin, Expr, ExprKind, Pattern, StmtKind};
use t27_lang::{IntType, Type, Value};

use super::builtin::call;
use super::memory::length;
use super::{Access, Builder};
use crate::probability::PROBABILITY;

/// Values that one statement folds in.
const TERMS_PER_STATEMENT: usize = 6;

const SUM: IntType = IntType::U64;

/// The largest prime that `int` holds, or for an odd width the largest odd number. A remainder by it
/// depends on every bit of the sum.
fn modulus(int: IntType) -> i128 {
    match int.bits() - u32::from(int.is_signed()) {
        7 => 127,
        8 => 251,
        15 => 32_749,
        16 => 65_521,
        31 => 2_147_483_647,
        32 => 4_294_967_291,
        63 | 64 => 9_223_372_036_854_775_783,
        _ => int.max_value(),
    }
}

/// The aggregate that `place` is a field or an element of, and whether that part is always the
/// same.
fn parent(place: &Expr) -> Option<(&Expr, bool)> {
    match &place.kind {
        ExprKind::Index(base, index) => Some((base, matches!(index.kind, ExprKind::Int(_)))),
        ExprKind::Field(base, _) | ExprKind::Deref(base) => Some((base, true)),
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Name(_)
        | ExprKind::Variant(..)
        | ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Cast(..)
        | ExprKind::BitCast(_)
        | ExprKind::Call(..)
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
        | ExprKind::Slice(..)
        | ExprKind::Tuple(_)
        | ExprKind::Power(..)
        | ExprKind::Builtin(..) => None,
        _ => unreachable!(),
    }
}

/// The part of `place` that its names alone decide: all of an array whose index is computed.
fn fixed_part(place: &Expr) -> &Expr {
    let Some((base, is_fixed)) = parent(place) else { return place };
    let part = fixed_part(base);
    if is_fixed && std::ptr::eq(part, base) { place } else { part }
}

/// Whether `inner` is `outer` or a part of it.
fn lies_in(inner: &Expr, outer: &Expr) -> bool {
    inner == outer || parent(inner).is_some_and(|(base, _)| lies_in(base, outer))
}

impl Builder<'_, '_> {
    pub(super) fn start_checksum(&mut self) -> Option<()> {
        let (name, first) = (t27_lang::Name::from("sum"), Expr::int(self.random.between(1, 99)));
        self.push(StmtKind::Let {
            name: name.clone(),
            mutable: true,
            ty: Some(SUM.into()),
            value: first,
        })?;
        self.restrict_last(Access::Hidden);
        self.frame.sum = Some(name);
        Some(())
    }

    pub(super) fn sum(&self) -> Option<Expr> {
        self.frame.sum.clone().map(Expr::name)
    }

    /// Notes that the value in `place` must reach the checksum before it goes out of scope.
    pub(super) fn mark_pending(&mut self, place: Expr) {
        let (place, pending) = (fixed_part(&place), &mut self.frame.pending);
        if !pending.iter().any(|other| lies_in(place, other)) {
            pending.retain(|other| !lies_in(other, place));
            pending.push(place.clone());
        }
    }

    /// Folds `place` if it is still pending, because it is about to be overwritten.
    pub(super) fn fold_now(&mut self, place: &Expr) {
        let place = fixed_part(place);
        if !self.frame.dead && self.frame.pending.iter().any(|other| lies_in(place, other)) {
            self.fold(vec![place.clone()]);
        }
    }

    /// Folds what is pending of the locals from this index on, whose scope ends.
    pub(super) fn fold_locals_from(&mut self, first: usize) {
        let names: Vec<_> =
            self.frame.locals[first..].iter().map(|v| Expr::name(v.name.clone())).collect();
        let ending =
            self.frame.pending.extract_if(.., |place| names.contains(place.root())).collect();
        self.fold(ending);
    }

    pub(super) fn fold_all(&mut self) {
        let pending = std::mem::take(&mut self.frame.pending);
        self.fold(pending);
    }

    /// Folds the value of an expression in, here and now.
    pub(super) fn fold_one(&mut self, value: Expr) -> Option<()> {
        let before = self.frame.body.len();
        self.fold(vec![value]).filter(|()| self.frame.body.len() > before)
    }

    /// Brings the value of an expression to the checksum, directly or through a new local.
    pub(super) fn observe(&mut self, value: Expr) -> Option<()> {
        let value = self.validate(value)?.expr;
        match self.random.chance(PROBABILITY.observed_through_a_local) {
            true => self.local(false, Some(value.ty().clone()), value).map(drop),
            false => self.fold_one(value),
        }
    }

    /// Changes the checksum, to show that control came this way.
    pub(super) fn mark_path(&mut self) -> Option<()> {
        let term = Expr::int(self.random.between(1, 9));
        self.sum().and_then(|sum| self.mix(sum, &[term]))
    }

    fn fold(&mut self, places: Vec<Expr>) -> Option<()> {
        let (sum, mut terms) = (self.sum()?, Vec::new());
        for place in places {
            self.add_terms(place, &mut terms);
        }
        for group in terms.chunks(TERMS_PER_STATEMENT) {
            if self.mix(sum.clone(), group).is_none() {
                for term in group.chunks(1) {
                    self.mix(sum.clone(), term);
                }
            }
        }
        Some(())
    }

    /// Adds `sum = sum *% odd +% term ...`, or the nearest thing that the lane allows.
    fn mix(&mut self, sum: Expr, terms: &[Expr]) -> Option<()> {
        [true, false].into_iter().find_map(|wraps| {
            let value = terms.iter().cloned().fold(sum.clone(), |value, term| {
                // A factor of its own each time, or an optimiser would see a repeated
                // subexpression.
                let odd = Expr::int(2 * self.random.between(1, 499) + 1);
                match wraps {
                    true => value.binary(WrapMul, odd).binary(WrapAdd, term),
                    false => value.binary(BitXor, term),
                }
            });
            self.push(StmtKind::Assign { target: sum.clone(), op: None, value })
        })
    }

    /// Adds `u64` expressions that together show the whole value of `place`.
    fn add_terms(&mut self, place: Expr, terms: &mut Vec<Expr>) -> Option<()> {
        let sample = self.validate(place)?;
        let (length, place) = (length(&sample), sample.expr);
        let ty = place.ty().clone();
        match ty.clone() {
            Type::Int(int) => terms.extend(self.integer_terms(place, int)?),
            Type::Bool => terms.push(self.bool_term(place)?),
            Type::F32 | Type::F64 => terms.push(self.float_term(place, &sample.value)?),
            Type::Enum(name) => {
                let arms = self.variants(&name).into_iter().zip(1..).map(|(variant, number)| {
                    Arm::new(
                        Pattern::Variant(variant),
                        if number == 1 { Expr::int(1).cast(SUM) } else { Expr::int(number) },
                    )
                });
                let numbered =
                    Expr::from(ExprKind::Switch(Box::new(place.clone()), arms.collect()));
                let term = self
                    .validate(numbered)
                    .and_then(|numbered| self.validate(numbered.expr.cast(SUM)));
                terms.push(
                    term.map(|term| term.expr)
                        .or_else(|| self.is_as_expected(place, &sample.value))?,
                );
            }
            Type::Struct(_) | Type::Array(..) | Type::Tuple(_) => {
                for (part, _) in self.parts(&place, &ty) {
                    self.add_terms(part, terms);
                }
            }
            Type::Optional(_) => {
                let present = place.clone().binary(Ne, ExprKind::Null.into());
                // In a later iteration it may be null, so each term of the payload has its own
                // guard.
                let mut inner = Vec::new();
                self.add_terms(place.unwrapped(), &mut inner);
                let guarded = inner
                    .into_iter()
                    .map(|term| present.clone().select(term, Expr::int(5)).cast(SUM));
                let guarded: Vec<_> =
                    guarded.filter_map(|term| Some(self.validate(term)?.expr)).collect();
                terms.extend(if guarded.is_empty() {
                    vec![self.bool_term(present)?]
                } else {
                    guarded
                });
            }
            // Only a constant has one of these types, and nothing is computed for it.
            Type::Void | Type::UntypedInt | Type::UntypedFloat | Type::Null => {}
            Type::Pointer(..) => self.add_terms(place.dereferenced(), terms)?,
            Type::Slice(..) => {
                self.add_terms(place.clone().field("len".into()), terms);
                for index in 0..length? as i128 {
                    self.add_terms(place.clone().at(Expr::int(index)), terms);
                }
            }
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
            _ => unreachable!(),
        }
        Some(())
    }

    fn integer_terms(&mut self, place: Expr, int: IntType) -> Option<Vec<Expr>> {
        // A negative value cannot be cast to `u64`, so its sign is taken apart.
        let parts = match (int.is_signed(), int.bits()) {
            _ if int == SUM => return Some(vec![place]),
            (_, 128) => {
                let halves = [place.clone(), place.binary(Shr, Expr::int(64))];
                let low_bits = |half: Expr| half.binary(BitAnd, Expr::int(SUM.max_value()));
                let terms =
                    halves.map(|half| call(Builtin::IntCast, [low_bits(half)]).coerced(SUM.into()));
                return terms.into_iter().map(|term| Some(self.validate(term)?.expr)).collect();
            }
            (false, _) => vec![place],
            (true, 64) => vec![
                place.clone().binary(BitAnd, Expr::int(int.max_value())),
                place.binary(Shr, Expr::int(63)).binary(BitAnd, Expr::int(1)),
            ],
            (true, _) => vec![place.cast(IntType::I64).binary(Add, Expr::int(-int.min_value()))],
        };
        parts.into_iter().map(|part| Some(self.validate(part.cast(SUM))?.expr)).collect()
    }

    fn bool_term(&mut self, truth: Expr) -> Option<Expr> {
        let select = |condition: Expr| condition.select(Expr::int(1).cast(SUM), Expr::int(2));
        let compared = truth.clone().binary(Ne, ExprKind::Bool(false).into());
        let forms = [truth.clone(), select(truth), select(compared)];
        let first = usize::from(self.random.chance(PROBABILITY.bool_term_by_select));
        forms.into_iter().skip(first).find_map(|form| {
            let number = self.validate(form)?;
            Some(self.validate(number.expr.cast(SUM))?.expr)
        })
    }

    /// A term that shows whether `place` has the value that it has now.
    fn is_as_expected(&mut self, place: Expr, value: &Value) -> Option<Expr> {
        let expected = self.literal(&place.ty().clone(), value)?;
        self.bool_term(place.binary(Eq, expected))
    }

    fn float_term(&mut self, place: Expr, value: &Value) -> Option<Expr> {
        let int = if *place.ty() == Type::F32 { IntType::U32 } else { SUM };
        let bits = Expr::from(ExprKind::BitCast(Box::new(place.clone())));
        // A payload is read behind a guard, where a declaration cannot stand.
        let in_payload = place.any(&mut |part| matches!(part.kind, ExprKind::Unwrap(_)));
        let inline = in_payload.then(|| self.validate(bits.clone().coerced(int.into()))).flatten();
        let bits = inline.map(|bits| bits.expr).or_else(|| {
            let name = self.declare("b", false, Some(int.into()), bits)?;
            self.restrict_last(Access::Hidden);
            Some(Expr::name(name))
        });
        if let Some(bits) = bits {
            return self.integer_terms(bits, int)?.pop();
        }
        self.is_as_expected(place.clone(), value)
            .or_else(|| self.bool_term(place.binary(Lt, ExprKind::Float(0.0).into())))
    }

    /// Folds this function's checksum into the global one.
    pub(super) fn export_checksum(&mut self) -> Option<()> {
        let (global_sum, sum) = (Expr::name(self.global_sum.clone()?), self.sum()?);
        self.mix(global_sum, &[sum])
    }

    /// Shrinks the checksum to a value that `int` holds, and gives it as that type.
    fn reduced_sum(&mut self, int: IntType) -> Option<Expr> {
        let sum = self.sum()?;
        if int == SUM {
            return Some(sum);
        }
        let value = sum.clone().binary(Rem, Expr::int(modulus(int)));
        self.push(StmtKind::Assign { target: sum.clone(), op: None, value })?;
        Some(self.cast_to(sum, &int.into())?.expr)
    }

    /// A value of type `ty` that depends on the checksum.
    pub(super) fn checksum_as(&mut self, ty: &Type) -> Option<Expr> {
        let is_low = |builder: &mut Self| {
            builder.reduced_sum(IntType::U8)?;
            Some(builder.sum()?.binary(Lt, Expr::int(modulus(IntType::U8) / 2)))
        };
        match ty {
            Type::Int(int)
                if self.frame.number > 0
                    && self.random.chance(PROBABILITY.checksum_mixed_into_result) =>
            {
                let (own, other) = (self.reduced_sum(*int)?, self.typed(ty, 1)?);
                Some(other.expr.binary(self.random.one_of([BitXor, WrapAdd]), own))
            }
            Type::Int(int) => self.reduced_sum(*int),
            Type::F64 => Some(self.reduced_sum(IntType::U32)?.cast(Type::F64)),
            Type::F32 => Some(self.reduced_sum(IntType::U16)?.cast(Type::F32)),
            Type::Bool => is_low(self),
            Type::Enum(name) => {
                let variants = self.variants(name);
                let [first, last] =
                    [variants.first()?, variants.last()?].map(|v| self.variant(name, v.clone()));
                Some(is_low(self)?.select(first, last))
            }
            Type::Optional(payload) => self.checksum_as(payload),
            Type::Void | Type::UntypedInt | Type::UntypedFloat | Type::Null => None,
            Type::Struct(_) | Type::Array(..) | Type::Tuple(_) => {
                let mut is_first = true;
                self.aggregate_of(ty, &mut |builder, part| match std::mem::take(&mut is_first) {
                    true => builder.checksum_as(part),
                    false => Some(builder.expr_for(part, 0)?.expr),
                })
            }
            Type::Pointer(..) | Type::Slice(..) => None,
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
            _ => unreachable!(),
        }
    }
}
