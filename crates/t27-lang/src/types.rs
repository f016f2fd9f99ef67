//! The types of t27.

use std::fmt;
use std::sync::Arc;

use crate::name::Name;

/// An integer type. `usize` and `isize` have 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is the type of that name")]
pub enum IntType {
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I16,
    I32,
    I64,
    Isize,
}

impl IntType {
    /// Every integer type.
    pub const ALL: &[Self] = &[
        Self::U8,
        Self::U16,
        Self::U32,
        Self::U64,
        Self::Usize,
        Self::I8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::Isize,
    ];

    /// The type as it is written.
    pub fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::Usize => "usize",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Isize => "isize",
        }
    }

    /// The type that is written `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|int| int.name() == name)
    }

    /// The width.
    pub fn bits(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 => 16,
            Self::U32 | Self::I32 => 32,
            Self::U64 | Self::I64 | Self::Usize | Self::Isize => 64,
        }
    }

    /// Whether it has negative values.
    pub fn is_signed(self) -> bool {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Isize => true,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::Usize => false,
        }
    }

    /// The least value.
    pub fn min_value(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value.
    pub fn max_value(self) -> i128 {
        self.min_value() + (1 << self.bits()) - 1
    }

    /// Whether `value` is one of its values.
    pub fn holds(self, value: i128) -> bool {
        (self.min_value()..=self.max_value()).contains(&value)
    }

    /// The value of this type with the low bits of `value`.
    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        if self.is_signed() { (value << spare) >> spare } else { value & self.max_value() }
    }

    /// Whether `other` holds every value of this type.
    pub fn widens_to(self, other: Self) -> bool {
        other.holds(self.min_value()) && other.holds(self.max_value())
    }

    /// Whether `as` from this type to `target` keeps the low bits instead of trapping.
    pub fn truncates_to(self, target: Self) -> bool {
        !self.is_signed() && !target.is_signed() && target.bits() < self.bits()
    }
}

impl fmt::Display for IntType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The type of a declaration or an expression.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// The result of a function that has none; also an expression that was not checked yet.
    #[default]
    Void,
    /// `bool`.
    Bool,
    /// An integer type.
    Int(IntType),
    /// `f64`.
    F64,
    /// An exact integer made of literals, which takes its type from where it is used.
    UntypedInt,
    /// A float made of literals.
    UntypedFloat,
    /// The literal `null`.
    Null,
    /// A declared struct.
    Struct(Name),
    /// A declared enum.
    Enum(Name),
    /// `[N]T`.
    Array(Arc<Type>, usize),
    /// `?T`.
    Optional(Arc<Type>),
}

#[derive(PartialEq)]
enum Class {
    Integer,
    Float,
    Aggregate,
    Other,
}

impl Type {
    /// `[length]element`.
    pub fn array(element: Self, length: usize) -> Self {
        Self::Array(Arc::new(element), length)
    }

    /// `?payload`.
    pub fn optional(payload: Self) -> Self {
        Self::Optional(Arc::new(payload))
    }

    fn class(&self) -> Class {
        match self {
            Self::Int(_) | Self::UntypedInt => Class::Integer,
            Self::F64 | Self::UntypedFloat => Class::Float,
            Self::Struct(_) | Self::Array(..) => Class::Aggregate,
            Self::Void | Self::Bool | Self::Null | Self::Enum(_) | Self::Optional(_) => {
                Class::Other
            }
        }
    }

    /// The integer type, if this is one.
    pub fn as_int(&self) -> Option<IntType> {
        if let Self::Int(int) = self { Some(*int) } else { None }
    }

    /// Whether this is an integer, typed or not.
    pub fn is_integer(&self) -> bool {
        self.class() == Class::Integer
    }

    /// Whether this is a float, typed or not.
    pub fn is_float(&self) -> bool {
        self.class() == Class::Float
    }

    /// Whether this is the type of a literal that still needs a type from its context.
    pub fn is_untyped(&self) -> bool {
        matches!(self, Self::UntypedInt | Self::UntypedFloat | Self::Null)
    }

    /// Whether this is a struct or an array.
    pub fn is_aggregate(&self) -> bool {
        self.class() == Class::Aggregate
    }

    /// The type that this one is built from: that of an array's elements, or an optional's payload.
    pub fn inner(&self) -> Option<&Self> {
        match self {
            Self::Array(inner, _) | Self::Optional(inner) => Some(inner),
            Self::Void
            | Self::Bool
            | Self::Int(_)
            | Self::F64
            | Self::UntypedInt
            | Self::UntypedFloat
            | Self::Null
            | Self::Struct(_)
            | Self::Enum(_) => None,
        }
    }

    /// The type inside `?`, or else this type.
    pub fn payload(&self) -> &Self {
        if let Self::Optional(payload) = self { payload } else { self }
    }
}

impl From<IntType> for Type {
    fn from(int: IntType) -> Self {
        Self::Int(int)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("bool"),
            Self::Int(int) => int.fmt(f),
            Self::F64 => f.write_str("f64"),
            Self::UntypedInt => f.write_str("untyped integer"),
            Self::UntypedFloat => f.write_str("untyped float"),
            Self::Null => f.write_str("null"),
            Self::Struct(name) | Self::Enum(name) => name.fmt(f),
            Self::Array(element, length) => write!(f, "[{length}]{element}"),
            Self::Optional(payload) => write!(f, "?{payload}"),
        }
    }
}
