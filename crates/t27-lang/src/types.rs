//! The types of t27.

use std::fmt;
use std::sync::Arc;

pub use crate::int_type::IntType;
use crate::name::Name;

/// Whether a pointer or a slice can be stored through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// `*const T` and `[]const T`.
    Const,
    /// `*T` and `[]T`.
    Mutable,
}

impl Access {
    fn keyword(self) -> &'static str {
        if self == Self::Const { "const " } else { "" }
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
    /// `f32`.
    F32,
    /// `*T` or `*const T`.
    Pointer(Arc<Type>, Access),
    /// `[]T` or `[]const T`. A string is a `[]const u8`.
    Slice(Arc<Type>, Access),
    /// `(A, B)`.
    Tuple(Arc<[Type]>),
    /// Another name for a type: a declared one, or one such as `str`. It is only ever written; the
    /// checker gives an expression the type that it stands for.
    Alias(Name),
    /// `[N]T`, where `N` names a constant. Like an alias, it is only ever written.
    NamedArray(Arc<Type>, Name),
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

    /// `*pointee`.
    pub fn pointer(pointee: Self, access: Access) -> Self {
        Self::Pointer(Arc::new(pointee), access)
    }

    /// `[]element`.
    pub fn slice(element: Self, access: Access) -> Self {
        Self::Slice(Arc::new(element), access)
    }

    /// `[]const u8`, which `str` stands for.
    pub fn string() -> Self {
        Self::slice(IntType::U8.into(), Access::Const)
    }

    /// What an alias stands for that no module has to declare.
    pub(crate) fn predefined(name: &str) -> Option<Self> {
        Some(match name {
            "str" | "&str" | "string" => Self::string(),
            "float" | "double" => Self::F64,
            "int" => IntType::I32.into(),
            "uint" => IntType::U32.into(),
            _ => return None,
        })
    }

    /// The type that is written as one word and needs no declaration.
    pub(crate) fn primitive(name: &str) -> Option<Self> {
        Some(match name {
            "void" => Self::Void,
            "bool" => Self::Bool,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => IntType::from_name(name)?.into(),
        })
    }

    pub(crate) fn is_builtin(name: &str) -> bool {
        Self::primitive(name).or_else(|| Self::predefined(name)).is_some()
    }

    /// Whether this is `[]const u8`.
    pub fn is_string(&self) -> bool {
        matches!(self, Self::Slice(byte, Access::Const) if **byte == Self::Int(IntType::U8))
    }

    /// The type that a pointer points to, or else this type.
    pub fn pointee(&self) -> &Self {
        if let Self::Pointer(pointee, _) = self { pointee } else { self }
    }

    /// The types that this one is written with.
    pub fn parts(&self) -> &[Self] {
        if let Self::Tuple(parts) = self {
            return parts;
        }
        self.inner().map(std::slice::from_ref).unwrap_or_default()
    }

    /// [`parts`](Self::parts), to be changed.
    pub fn parts_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Tuple(parts) => Arc::make_mut(parts),
            Self::Array(inner, _)
            | Self::NamedArray(inner, _)
            | Self::Optional(inner)
            | Self::Pointer(inner, _)
            | Self::Slice(inner, _) => std::slice::from_mut(Arc::make_mut(inner)),
            Self::Void
            | Self::Bool
            | Self::Int(_)
            | Self::F32
            | Self::F64
            | Self::UntypedInt
            | Self::UntypedFloat
            | Self::Null
            | Self::Struct(_)
            | Self::Enum(_)
            | Self::Alias(_) => &mut [],
        }
    }

    /// Whether `test` holds for this type or for one that it is written with, at any depth.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    /// The item that it names itself: a struct, an enum, an alias, or the constant of its length.
    pub fn named(&self) -> Option<&Name> {
        match self {
            Self::Struct(name)
            | Self::Enum(name)
            | Self::Alias(name)
            | Self::NamedArray(_, name) => Some(name),
            Self::Void
            | Self::Bool
            | Self::Int(_)
            | Self::F32
            | Self::F64
            | Self::UntypedInt
            | Self::UntypedFloat
            | Self::Null
            | Self::Array(..)
            | Self::Optional(_)
            | Self::Pointer(..)
            | Self::Slice(..)
            | Self::Tuple(_) => None,
        }
    }

    fn class(&self) -> Class {
        match self {
            Self::Int(_) | Self::UntypedInt => Class::Integer,
            Self::F32 | Self::F64 | Self::UntypedFloat => Class::Float,
            Self::Struct(_) | Self::Array(..) | Self::NamedArray(..) | Self::Tuple(_) => {
                Class::Aggregate
            }
            Self::Void
            | Self::Bool
            | Self::Null
            | Self::Enum(_)
            | Self::Optional(_)
            | Self::Pointer(..)
            | Self::Slice(..)
            | Self::Alias(_) => Class::Other,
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
        match self {
            Self::UntypedInt | Self::UntypedFloat | Self::Null => true,
            Self::Void
            | Self::Bool
            | Self::Int(_)
            | Self::F32
            | Self::F64
            | Self::Struct(_)
            | Self::Enum(_)
            | Self::Array(..)
            | Self::Optional(_)
            | Self::Pointer(..)
            | Self::Slice(..)
            | Self::Tuple(_)
            | Self::Alias(_)
            | Self::NamedArray(..) => false,
        }
    }

    /// Whether this is a struct, an array or a tuple.
    pub fn is_aggregate(&self) -> bool {
        self.class() == Class::Aggregate
    }

    /// The one type that this one is built from: that of its elements, its payload or its pointee.
    pub fn inner(&self) -> Option<&Self> {
        match self {
            Self::Array(inner, _)
            | Self::NamedArray(inner, _)
            | Self::Optional(inner)
            | Self::Pointer(inner, _)
            | Self::Slice(inner, _) => Some(inner),
            Self::F32
            | Self::Tuple(_)
            | Self::Alias(_)
            | Self::Void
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
            Self::F32 => f.write_str("f32"),
            Self::Pointer(pointee, access) => write!(f, "*{}{pointee}", access.keyword()),
            Self::Slice(element, access) => write!(f, "[]{}{element}", access.keyword()),
            Self::Tuple(parts) => {
                f.write_str("(")?;
                crate::print::list(f, parts.iter())?;
                f.write_str(")")
            }
            Self::NamedArray(element, length) => write!(f, "[{length}]{element}"),
            Self::Struct(name) | Self::Enum(name) | Self::Alias(name) => name.fmt(f),
            Self::Array(element, length) => write!(f, "[{length}]{element}"),
            Self::Optional(payload) => write!(f, "?{payload}"),
        }
    }
}
