//! The values that a program computes.

use std::fmt;
use std::sync::Arc;

use crate::address::{Address, Slice};
use crate::name::Name;

/// A value, without its type. Widening changes nothing, and an optional is `Null` or its payload.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// What a function without a result gives.
    Void,
    /// `true` or `false`.
    Bool(bool),
    /// An integer of any type, below 2^127.
    Int(i128),
    /// A float of either width.
    Float(f64),
    /// A value of an enum.
    Variant(Name),
    /// An optional that holds nothing.
    Null,
    /// The elements of an array or a tuple.
    Array(Arc<Vec<Value>>),
    /// The fields of a struct, in the order of the literal that made it.
    Struct(Arc<Vec<(Name, Value)>>),
    /// A `u128` of 2^127 or more.
    Huge(u128),
    /// What `undefined` leaves in each scalar.
    Undefined,
    /// A pointer.
    Pointer(Arc<Address>),
    /// A slice or a string.
    Slice(Slice),
}

impl Value {
    /// The string of these bytes.
    pub fn string(bytes: &[u8]) -> Self {
        let bytes = bytes.iter().map(|byte| Self::Int((*byte).into())).collect();
        Self::Slice(Slice::of_constant(Arc::new(bytes), None))
    }

    pub(crate) fn unsigned(value: u128) -> Self {
        i128::try_from(value).map_or(Self::Huge(value), Self::Int)
    }

    /// The two's complement of an integer.
    pub(crate) fn as_bits(&self) -> Option<u128> {
        if let Self::Huge(value) = self {
            Some(*value)
        } else {
            self.as_int().map(i128::cast_unsigned)
        }
    }

    pub(crate) fn as_float(&self) -> Option<f64> {
        if let Self::Float(value) = self { Some(*value) } else { None }
    }

    /// The integer, if this is one.
    pub fn as_int(&self) -> Option<i128> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// Whether this is `true`.
    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    /// The elements of an array; none for any other value.
    pub fn elements(&self) -> &[Self] {
        if let Self::Array(elements) = self { elements } else { &[] }
    }

    /// A field of a struct.
    pub fn field(&self, name: &Name) -> Option<&Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().find(|field| field.0 == *name).map(|field| &field.1)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index: usize| if index == 0 { "" } else { ", " };
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Variant(name) => write!(f, ".{name}"),
            Self::Huge(value) => value.fmt(f),
            Self::Undefined => f.write_str("undefined"),
            Self::Pointer(_) => f.write_str("a pointer"),
            Self::Slice(slice) => write!(f, "a slice of {}", slice.len()),
            Self::Null => f.write_str("null"),
            Self::Array(elements) => {
                f.write_str("[")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", separator(index))?;
                }
                f.write_str("]")
            }
            Self::Struct(fields) => {
                f.write_str("{ ")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {value}", separator(index))?;
                }
                f.write_str(" }")
            }
        }
    }
}
