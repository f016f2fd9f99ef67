//! Checking the literals of structs, arrays and tuples.

use super::operator::Typed;
use super::types::count;
use super::{Checker, distinct};
use crate::ast::{Expr, ExprKind, Field};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::position::Position;
use crate::types::Type;

/// Whether it writes out an array, which then has no place of its own.
pub(super) fn is_array_literal(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Array(..) | ExprKind::Repeat(..) | ExprKind::Power(..))
}

/// Whether storing `value` copies an array that exists already.
pub(super) fn copies_array(value: &Expr) -> bool {
    matches!(value.ty(), Type::Array(..))
        && !is_array_literal(value)
        && value.kind != ExprKind::Undefined
}

/// The fields that a literal leaves out.
pub(super) fn left_out<'a>(
    fields: &'a [Field],
    given: &'a [(Name, Expr)],
) -> impl Iterator<Item = &'a Field> {
    fields.iter().filter(|field| given.iter().all(|(name, _)| *name != field.name))
}

impl Checker {
    /// A literal without a name, `.{ .a = 1 }`, is given that of the struct which is wanted.
    pub(super) fn struct_literal(
        &mut self,
        written: &mut Name,
        given: &mut [(Name, Expr)],
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Typed> {
        if written.as_str().is_empty() {
            let Some(Type::Struct(name)) = wanted.map(Type::payload) else {
                return Err(Error::unsupported(at, "a struct literal without a type"));
            };
            *written = name.clone();
        }
        let aliased = self.resolve_at(&Type::Alias(written.clone()), at);
        let name = if let Ok(Type::Struct(name)) = &aliased { name } else { &*written };
        let fields = self.fields(name, at)?.0.clone();
        distinct(given.iter().map(|(name, _)| name), at)?;
        if let Some(missing) = left_out(&fields, given).find(|field| field.default.is_none()) {
            return Err(Error::invalid(at, format!("the field `{}` has no value", missing.name)));
        }
        let mut uses = (Constructs::default().with(Construct::Alias, aliased.is_ok()))
            .with(Construct::FieldDefault, given.len() < fields.len());
        for (field_name, value) in given {
            let Some(field) = fields.iter().find(|field| field.name == *field_name) else {
                return Err(Error::invalid(at, format!("`{name}` has no field `{field_name}`")));
            };
            self.expression(value, Some(&field.ty))?;
            uses = (uses.with(Construct::NestedStruct, matches!(field.ty, Type::Struct(_))))
                .with(Construct::ArrayCopy, copies_array(value));
        }
        Ok((Type::Struct(name.clone()), uses))
    }

    pub(super) fn array_literal(
        &mut self,
        written: Option<&Type>,
        elements: &mut [Expr],
        length: usize,
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Type> {
        let element = match (written, wanted.map(Type::payload)) {
            (Some(element), _) => self.resolve_at(element, at)?,
            (None, Some(Type::Array(element, _) | Type::Slice(element, _))) => (**element).clone(),
            (None, None) => {
                return Err(Error::unsupported(at, "an array literal where no type is wanted"));
            }
            _ => return Err(Error::invalid(at, "no array type is wanted for this literal")),
        };
        let ty = Type::array(element.clone(), length);
        self.size(&ty, at)?;
        elements.iter_mut().try_for_each(|value| self.expression(value, Some(&element)))?;
        Ok(ty)
    }

    pub(super) fn power(
        &mut self,
        array: &mut Expr,
        times: &mut Expr,
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Typed> {
        self.infer(array, wanted.filter(|_| is_array_literal(array)))?;
        self.infer(times, None)?;
        let Type::Array(element, length) = array.ty() else {
            return Err(Error::unsupported(at, "`**` on what is no array"));
        };
        let times = count(times.facts.known.as_ref().filter(|_| times.facts.constant), at)?;
        let ty = Type::Array(element.clone(), length * times);
        self.size(&ty, at).map(|_| (ty, Construct::ArrayPower.into()))
    }

    pub(super) fn tuple(
        &mut self,
        parts: &mut [Expr],
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Type> {
        if let Some(ty @ Type::Tuple(types)) = wanted.map(Type::payload)
            && types.len() == parts.len()
        {
            parts
                .iter_mut()
                .zip(types.iter())
                .try_for_each(|(part, ty)| self.expression(part, Some(ty)))?;
            return Ok(ty.clone());
        }
        parts.iter_mut().try_for_each(|part| self.infer(part, None))?;
        if parts.iter().any(|part| part.ty().is_untyped()) {
            return Err(Error::unsupported(
                at,
                "an untyped value in a tuple where no type is wanted",
            ));
        }
        self.value_type(&Type::Tuple(parts.iter().map(|part| part.ty().clone()).collect()), at)
    }
}
