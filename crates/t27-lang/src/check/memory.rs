//! Checking what reaches into a value or through an address: fields, elements, pointers and slices.

use super::operator::{Typed, coerce, set_context};
use super::{Checker, known};
use crate::ast::{Expr, ExprKind, Note, Origin};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::position::Position;
use crate::types::{Access, IntType, Type};
use crate::value::Value;

/// How a checked expression can be used as a place. A value without a name is constant.
pub(super) fn access(place: &Expr) -> Result<Access> {
    if let ExprKind::Unwrap(_) = place.kind {
        return Err(Error::unsupported(place.position, "the payload of an optional as a place"));
    }
    match place.whole().map(|base| (base, base.ty())) {
        _ if place.is_length() => Ok(Access::Const),
        Some((_, Type::Pointer(_, access) | Type::Slice(_, access))) => Ok(*access),
        Some((base, _)) => access(base),
        None if place.facts.binding.is_some_and(|it| it.mutable) => Ok(Access::Mutable),
        None => Ok(Access::Const),
    }
}

/// The length of a checked array or slice, where a compiler knows it.
pub(super) fn length(expr: &Expr) -> Option<usize> {
    match (expr.ty().pointee(), expr.facts.note.as_deref(), &expr.facts.known) {
        (Type::Array(_, length), ..) | (_, Some(Note::Length(length)), _) => Some(*length),
        (.., Some(Value::Slice(slice))) => Some(slice.len()),
        _ => None,
    }
}

/// The local whose address a checked value plainly is, or has in a field.
pub(super) fn frame_address(value: &Expr) -> Option<&Name> {
    if matches!(value.kind, ExprKind::Struct(..)) {
        return value.children().find_map(frame_address);
    }
    let place = value.children().next().filter(|place| {
        matches!(value.kind, ExprKind::AddressOf(_))
            || matches!((&value.kind, place.ty()), (ExprKind::Slice(..), Type::Array(..)))
    })?;
    let is_local = place.root().facts.binding.is_some_and(|it| it.origin != Origin::Global);
    place.root().as_name().filter(|_| is_local && !place.is_indirect())
}

fn through_pointer(base: &Expr) -> Constructs {
    Constructs::default().with(Construct::PointerMember, matches!(base.ty(), Type::Pointer(..)))
}

impl Checker {
    /// Checks an array, a pointer to one or a slice, and gives the type of its elements.
    pub(super) fn element(&mut self, array: &mut Expr) -> Result<Type> {
        self.infer(array, None)?;
        match (array.ty(), array.ty().pointee()) {
            (Type::Slice(element, _), _) | (_, Type::Array(element, _)) => Ok((**element).clone()),
            (Type::Tuple(_), _) => Err(Error::unsupported(array.position, "an index into a tuple")),
            (ty, _) => Err(Error::invalid(array.position, format!("`{ty}` is not an array"))),
        }
    }

    pub(super) fn field(&mut self, base: &mut Expr, name: &Name, at: Position) -> Result<Typed> {
        self.infer(base, None)?;
        let uses = through_pointer(base);
        let found = match (base.ty(), base.ty().pointee()) {
            (_, Type::Struct(declared)) => {
                self.fields(declared, at)?.0.iter().find(|it| it.name == *name).map(|it| &it.ty)
            }
            (_, Type::Tuple(parts)) => name.as_index().and_then(|index| parts.get(index)),
            (Type::Slice(..), _) | (_, Type::Array(..)) if name.as_str() == "len" => {
                return Ok((IntType::Usize.into(), uses | Construct::Len));
            }
            (_, Type::Slice(..)) => {
                return Err(Error::unsupported(at, "a field of a slice other than `len`"));
            }
            _ => None,
        };
        let ty = found
            .ok_or_else(|| Error::invalid(at, format!("`{}` has no field `{name}`", base.ty())))?;
        Ok((ty.clone(), uses.with(Construct::NestedStruct, matches!(ty, Type::Struct(_)))))
    }

    pub(super) fn index(
        &mut self,
        base: &mut Expr,
        index: &mut Expr,
        at: Position,
    ) -> Result<Typed> {
        let element = self.element(base)?;
        self.position(index, at)?;
        let uses = through_pointer(base).with(Construct::RunTimeIndex, index.facts.known.is_none());
        Ok((element, uses))
    }

    /// Checks an index, or a bound of a slice.
    fn position(&mut self, index: &mut Expr, at: Position) -> Result<()> {
        let usize = Type::Int(IntType::Usize);
        self.infer(index, Some(&usize).filter(|_| matches!(index.kind, ExprKind::Builtin(..))))?;
        set_context(index, Some(&usize));
        match index.ty().as_int() {
            Some(int) if int.widens_to(IntType::Usize) => Ok(()),
            Some(_) if index.facts.constant => coerce(index, &usize),
            None if index.ty().is_integer() => Ok(()),
            _ => Err(Error::invalid(at, format!("`{}` cannot be an index", index.ty()))),
        }
    }

    pub(super) fn address_of(
        &mut self,
        place: &mut Expr,
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Typed> {
        // `&[1, 2]` takes the type of its elements from the slice that is wanted.
        let element = wanted
            .map(Type::payload)
            .filter(|ty| matches!(ty, Type::Slice(..)))
            .and_then(Type::inner);
        let array = element.filter(|_| matches!(place.kind, ExprKind::Array(None, _)));
        self.infer(place, array.map(|element| Type::array(element.clone(), 0)).as_ref())?;
        self.size(place.ty(), at)?;
        if place.is_length() {
            return Err(Error::unsupported(at, "the address of a length"));
        }
        Ok((Type::pointer(place.ty().clone(), access(place)?), Construct::AddressOf.into()))
    }

    pub(super) fn deref(&mut self, pointer: &mut Expr, at: Position) -> Result<Typed> {
        self.infer(pointer, None)?;
        let Type::Pointer(pointee, _) = pointer.ty() else {
            return Err(Error::invalid(at, format!("`{}` is not a pointer", pointer.ty())));
        };
        Ok(((**pointee).clone(), Construct::Deref.into()))
    }

    pub(super) fn slice(
        &mut self,
        base: &mut Expr,
        start: &mut Expr,
        end: Option<&mut Expr>,
        at: Position,
    ) -> Result<Typed> {
        let element = self.element(base)?;
        let construct = if end.is_some() { Construct::Slicing } else { Construct::OpenSlicing };
        [start].into_iter().chain(end).try_for_each(|bound| self.position(bound, at))?;
        let access = if let Type::Pointer(_, access) | Type::Slice(_, access) = base.ty() {
            *access
        } else {
            access(base)?
        };
        Ok((Type::slice(element, access), through_pointer(base) | construct))
    }

    /// Checks what a `for` runs over, and gives the types of its captures.
    pub(super) fn objects(
        &mut self,
        objects: &mut [Expr],
        at: Position,
    ) -> Result<(Vec<Type>, Constructs)> {
        let types = objects.iter_mut().map(|object| self.element(object)).collect::<Result<_>>()?;
        let mut lengths = objects.iter().filter_map(length);
        if lengths.next().is_some_and(|first| lengths.any(|other| other != first)) {
            return Err(known::refusal(known::FOR_LENGTH, at));
        }
        let over = |object: &Expr| match matches!(object.ty(), Type::Slice(..)) {
            true => Construct::ForSlice.into(),
            false => through_pointer(object) | Construct::ForArray,
        };
        Ok((types, objects.iter().map(over).collect()))
    }
}
