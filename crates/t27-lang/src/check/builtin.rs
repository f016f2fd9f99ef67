//! Checking the builtins.

use super::Checker;
use super::operator::{self, Typed, coerce, set_context};
use crate::ast::{BinaryOp, Builtin, Expr};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::position::Position;
use crate::types::{IntType, Type};

/// The width of a type of numbers.
fn bits(ty: &Type) -> Option<u32> {
    match (ty, ty.as_int()) {
        (Type::F32, _) => Some(32),
        (Type::F64, _) => Some(64),
        (_, int) => int.map(IntType::bits),
    }
}

/// The type of `@min` or `@max` of integers. In Zig it is the narrowest that holds every result.
/// If that is only 0, it is `u0`, which the rules do not have.
fn extreme_type(builtin: Builtin, operands: &[Expr], common: IntType) -> Option<IntType> {
    let bounds = operands.iter().map(|operand| {
        let known = operand.facts.known.as_ref().filter(|_| operand.facts.constant);
        let own = operand.ty().as_int().unwrap_or(common);
        known.and_then(|it| it.as_int()).map_or((own.min_value(), own.max_value()), |it| (it, it))
    });
    let pick = if builtin == Builtin::Min { i128::min } else { i128::max };
    let bounds = bounds.reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1)));
    bounds.filter(|it| *it != (0, 0)).map(|(least, greatest)| IntType::fitting(least, greatest))
}

impl Checker {
    pub(super) fn bit_cast(
        &mut self,
        operand: &mut Expr,
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Typed> {
        self.infer(operand, None)?;
        match wanted.filter(|ty| bits(ty).is_some() && bits(ty) == bits(operand.ty())) {
            Some(ty @ Type::Int(_)) if *operand.ty() == Type::F64 => {
                Ok((ty.clone(), Construct::BitCast.into()))
            }
            Some(ty) => Ok((ty.clone(), Construct::ScalarBitCast.into())),
            None => Err(Error::invalid(
                at,
                "`@bitCast` takes a number where one of its width is wanted",
            )),
        }
    }

    /// The bytes of a type, where every target lays it out alike.
    pub(super) fn size_of(&self, ty: &Type, at: Position) -> Result<i128> {
        let ty = self.resolve_at(ty, at)?;
        let bits = match (&ty, bits(&ty)) {
            (_, Some(bits)) => bits,
            (Type::Bool, _) => 1,
            _ => return Err(Error::unsupported(at, "`@sizeOf` of a type that is no number")),
        };
        Ok(bits.div_ceil(8).next_power_of_two().into())
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        written: Option<&Type>,
        operands: &mut [Expr],
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Typed> {
        let name = builtin.name();
        if matches!(builtin, Builtin::Min | Builtin::Max) && operands.len() > 2 {
            return Err(Error::unsupported(at, "`@min` or `@max` of more than two"));
        }
        if operands.len() != builtin.operands() || written.is_some() != builtin.takes_type() {
            return Err(Error::invalid(
                at,
                format!("`@{name}` is given the wrong number of arguments"),
            ));
        }
        let uses = Constructs::from(builtin.construct());
        match (written, &mut *operands) {
            (Some(written), [operand]) => {
                let ty = self.value_type(written, at)?;
                self.expression(operand, Some(&ty))?;
                return Ok((ty, uses | Constructs::of_type(written)));
            }
            (Some(written), _) => {
                return Ok((Type::UntypedInt, uses | Constructs::of_type(written)));
            }
            _ => operands.iter_mut().try_for_each(|operand| self.infer(operand, None))?,
        }
        let (source, wanted) = (operands[0].ty().clone(), wanted.map(Type::payload));
        let to = |test: fn(&Type) -> bool| wanted.filter(|ty| test(ty)).cloned();
        let ty = match builtin {
            Builtin::IntCast => to(Type::is_integer).filter(|_| source.is_integer()),
            Builtin::Truncate => to(Type::is_integer).filter(|ty| {
                let (from, to) = (source.as_int(), ty.as_int());
                from.zip(to).is_some_and(|(from, to)| {
                    from.is_signed() == to.is_signed() && to.widens_to(from)
                })
            }),
            Builtin::FloatCast => to(Type::is_float).filter(|_| source.is_float()),
            Builtin::FloatFromInt => to(Type::is_float).filter(|_| source.is_integer()),
            Builtin::IntFromFloat => to(Type::is_integer).filter(|_| source.is_float()),
            Builtin::IntFromBool => (source == Type::Bool).then_some(IntType::U1.into()),
            Builtin::EnumFromInt => {
                to(|ty| matches!(ty, Type::Enum(_))).filter(|_| source.is_integer())
            }
            Builtin::IntFromEnum => {
                match source.named().filter(|_| matches!(source, Type::Enum(_))) {
                    Some(name) => Some(self.enumeration(name, at)?.0.tag.into()),
                    None => None,
                }
            }
            Builtin::Min | Builtin::Max | Builtin::DivTrunc | Builtin::Rem => {
                Some(pair(builtin, operands, at)?)
            }
            Builtin::Abs => match source.as_int() {
                Some(IntType::Isize | IntType::Usize) => Some(IntType::Usize.into()),
                Some(int) => IntType::new(false, int.bits()).map(Type::Int),
                None => (source.is_integer() || source.is_float()).then(|| source.clone()),
            },
            Builtin::Sqrt
            | Builtin::Floor
            | Builtin::Ceil
            | Builtin::Round
            | Builtin::Trunc
            | Builtin::Exp
            | Builtin::Log => source.is_float().then(|| source.clone()),
            Builtin::As | Builtin::SizeOf => None,
        };
        match ty {
            Some(Type::UntypedFloat) => Err(Error::unsupported(at, "a builtin on untyped floats")),
            Some(ty) => {
                if let [operand] = operands {
                    set_context(operand, Some(&ty).filter(|ty| ty.is_integer()));
                    if source == Type::UntypedFloat && ty.is_float() {
                        coerce(operand, &ty)?;
                    }
                }
                Ok((ty, uses))
            }
            None => {
                let goal = wanted.map_or("no type".to_owned(), |ty| format!("`{ty}`"));
                Err(Error::invalid(
                    at,
                    format!("no rule applies `@{name}` to `{source}` where {goal} is wanted"),
                ))
            }
        }
    }
}

/// The type of a builtin on two numbers.
fn pair(builtin: Builtin, operands: &mut [Expr], at: Position) -> Result<Type> {
    let [left, right] = operands else { unreachable!("the operands were counted") };
    let ty = operator::binary(BinaryOp::Div, left, right, None, at)?.0;
    match ty.as_int() {
        None if builtin == Builtin::DivTrunc && ty.is_float() => {
            Err(Error::unsupported(at, "`@divTrunc` of floats"))
        }
        // Its bounds are past what the model's constants hold.
        Some(IntType::U128) if builtin.construct() == Construct::MinMax => {
            Err(Error::unsupported(at, "`@min` or `@max` of `u128`"))
        }
        Some(int) if builtin.construct() == Construct::MinMax => {
            let no_bits = || Error::unsupported(at, "`@min` or `@max` that can only be 0");
            extreme_type(builtin, operands, int).map(Type::Int).ok_or_else(no_bits)
        }
        _ => Ok(ty),
    }
}
