//! From a type as it is written to the type that it stands for, and how large its values are.

use std::sync::Arc;

use super::{Checker, Declared};
use crate::error::{Error, Result};
use crate::limits::{MAX_NESTING, MAX_SCALARS};
use crate::name::Name;
use crate::position::Position;
use crate::types::Type;
use crate::value::Value;

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    scalars: usize,
    depth: usize,
}

impl Size {
    const SCALAR: Self = Self { scalars: 1, depth: 0 };

    /// The size of an aggregate that holds `count` of these.
    fn wrapped(self, count: usize, position: Position) -> Result<Self> {
        let size =
            Self { scalars: self.scalars.max(1).saturating_mul(count), depth: self.depth + 1 };
        if size.scalars > MAX_SCALARS {
            return Err(Error::limit(position, MAX_SCALARS, "scalars in one value"));
        }
        if size.depth > MAX_NESTING {
            return Err(Error::limit(position, MAX_NESTING, "levels of nesting"));
        }
        Ok(size)
    }
}

impl Checker {
    /// What a written type stands for, with no alias and no named length left in it.
    pub fn resolve(&self, ty: &Type) -> Result<Type> {
        self.resolve_at(ty, Position::default())
    }

    pub(super) fn resolve_at(&self, ty: &Type, at: Position) -> Result<Type> {
        let inner = |ty: &Type| self.resolve_at(ty, at).map(Arc::new);
        let uncovered = || Error::invalid(at, format!("no rule covers values of type `{ty}`"));
        Ok(match ty {
            Type::Bool | Type::Int(_) | Type::F32 | Type::F64 => ty.clone(),
            Type::Struct(name) if self.structs.contains(name) => ty.clone(),
            Type::Struct(name) => self.fields(name, at).map(|_| ty.clone())?,
            Type::Enum(name) => self.enumeration(name, at).map(|_| ty.clone())?,
            Type::Alias(name) => match self.declared.get(name) {
                Some(Declared::Alias(ty)) => ty.clone(),
                _ => Type::predefined(name.as_str()).ok_or_else(|| {
                    Error::invalid(at, format!("no type `{name}` is declared, or it holds itself"))
                })?,
            },
            Type::Array(element, length) => Type::Array(inner(element)?, *length),
            Type::NamedArray(element, name) => {
                Type::Array(inner(element)?, self.named_length(name, at)?)
            }
            Type::Optional(payload) => match inner(payload)? {
                payload if matches!(*payload, Type::Optional(_)) => {
                    return Err(Error::unsupported(at, "an optional of an optional"));
                }
                payload => Type::Optional(payload),
            },
            Type::Pointer(pointee, access) => Type::Pointer(inner(pointee)?, *access),
            Type::Slice(element, access) => Type::Slice(inner(element)?, *access),
            Type::Tuple(parts) if parts.len() > 1 => Type::Tuple(
                parts.iter().map(|part| self.resolve_at(part, at)).collect::<Result<_>>()?,
            ),
            Type::Void => return Err(Error::unsupported(at, "a value of type `void`")),
            Type::UntypedInt | Type::UntypedFloat | Type::Null | Type::Tuple(_) => {
                return Err(uncovered());
            }
        })
    }

    /// What an alias stands for. Aliases of aliases could double it at each step, so it has a limit.
    pub(super) fn aliased(&self, ty: &Type, at: Position) -> Result<Type> {
        fn parts(ty: &Type) -> usize {
            1 + ty.parts().iter().map(parts).sum::<usize>()
        }
        let ty = self.resolve_at(ty, at)?;
        if parts(&ty) > MAX_NESTING {
            return Err(Error::limit(at, MAX_NESTING, "parts in a type"));
        }
        Ok(ty)
    }

    /// [`resolve`](Self::resolve), for a type that a value must be able to have.
    pub(super) fn value_type(&self, ty: &Type, at: Position) -> Result<Type> {
        let ty = self.resolve_at(ty, at)?;
        self.size(&ty, at).map(|_| ty)
    }

    fn named_length(&self, name: &Name, at: Position) -> Result<usize> {
        if self.scope.locals.iter().any(|local| local.name == *name) {
            return Err(Error::unsupported(at, "a local as the length of an array"));
        }
        let Some(Declared::Global(global)) = self.declared.get(name) else {
            return Err(Error::invalid(at, format!("no constant `{name}` is declared")));
        };
        count(global.known.as_ref(), at)
    }

    /// The size of a resolved type.
    pub(super) fn size(&self, ty: &Type, at: Position) -> Result<Size> {
        match ty {
            Type::Struct(name) => Ok(self.fields(name, at)?.1),
            Type::Array(element, length) => self.size(element, at)?.wrapped(*length, at),
            Type::Optional(payload) => self.size(payload, at),
            Type::Tuple(parts) => self.size_of_all(parts.iter(), at),
            Type::Bool
            | Type::Int(_)
            | Type::F32
            | Type::F64
            | Type::Enum(_)
            | Type::Pointer(..)
            | Type::Slice(..) => Ok(Size::SCALAR),
            Type::Void
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Alias(_)
            | Type::NamedArray(..) => {
                Err(Error::invalid(at, format!("no rule covers values of type `{ty}`")))
            }
        }
    }

    /// The size of a struct or a tuple of these types.
    pub(super) fn size_of_all<'a>(
        &self,
        types: impl Iterator<Item = &'a Type>,
        at: Position,
    ) -> Result<Size> {
        let mut size = Size { scalars: 0, depth: 0 };
        for ty in types {
            let inner = self.size(ty, at)?;
            size =
                Size { scalars: size.scalars + inner.scalars, depth: size.depth.max(inner.depth) };
        }
        size.wrapped(1, at)
    }

    /// A value of a type that has a size, with nothing in it defined.
    pub(super) fn undefined(&self, ty: &Type) -> Value {
        if let Type::Array(element, length) = ty {
            Value::Array(Arc::new(vec![self.undefined(element); *length]))
        } else if let Type::Tuple(parts) = ty {
            Value::Array(Arc::new(parts.iter().map(|part| self.undefined(part)).collect()))
        } else if let Some(Declared::Struct(fields, _)) =
            ty.named().and_then(|name| self.declared.get(name))
        {
            Value::Struct(Arc::new(
                fields.iter().map(|it| (it.name.clone(), self.undefined(&it.ty))).collect(),
            ))
        } else {
            Value::Undefined
        }
    }
}

/// A constant as a number of elements.
pub(super) fn count(known: Option<&Value>, at: Position) -> Result<usize> {
    match known.and_then(Value::as_int) {
        Some(count @ 0..) => (usize::try_from(count).ok().filter(|count| *count <= MAX_SCALARS))
            .ok_or_else(|| Error::limit(at, MAX_SCALARS, "elements in an array")),
        _ => Err(Error::invalid(at, "a length must be a constant that is not negative")),
    }
}
