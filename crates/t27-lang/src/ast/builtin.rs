//! The builtins, which are written with `@`.

use crate::construct::Construct;

macro_rules! builtins {
    ($($variant:ident $name:literal $operands:literal $construct:ident,)*) => {
        /// A builtin that gives a value. `@bitCast` and `@panic` have nodes of their own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Builtin {
            $(#[doc = concat!("`@", $name, "`")] $variant,)*
        }

        impl Builtin {
            /// Every builtin.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name, without the `@`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// How many values it takes.
            pub fn operands(self) -> usize {
                match self { $(Self::$variant => $operands,)* }
            }

            /// The construct that it counts as.
            pub fn construct(self) -> Construct {
                match self { $(Self::$variant => Construct::$construct,)* }
            }
        }
    };
}

builtins! {
    As "as" 1 BuiltinAs,
    IntCast "intCast" 1 IntCast,
    Truncate "truncate" 1 Truncate,
    FloatCast "floatCast" 1 FloatCast,
    FloatFromInt "floatFromInt" 1 FloatFromInt,
    IntFromFloat "intFromFloat" 1 IntFromFloat,
    IntFromBool "intFromBool" 1 IntFromBool,
    IntFromEnum "intFromEnum" 1 IntFromEnum,
    EnumFromInt "enumFromInt" 1 EnumFromInt,
    Min "min" 2 MinMax,
    Max "max" 2 MinMax,
    Abs "abs" 1 Abs,
    DivTrunc "divTrunc" 2 BuiltinDivision,
    Rem "rem" 2 BuiltinDivision,
    Sqrt "sqrt" 1 Sqrt,
    Floor "floor" 1 Rounding,
    Ceil "ceil" 1 Rounding,
    Round "round" 1 Rounding,
    Trunc "trunc" 1 Rounding,
    Exp "exp" 1 Libm,
    Log "log" 1 Libm,
    SizeOf "sizeOf" 0 SizeOf,
}

impl Builtin {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|builtin| builtin.name() == name)
    }

    /// The builtin that a call of `name` is, where no function has that name.
    pub(crate) fn without_sigil(name: &str) -> Option<Self> {
        use Builtin::{Abs, Ceil, Floor, Max, Min, Round, Sqrt};
        Self::from_name(name)
            .filter(|it| matches!(it, Abs | Ceil | Floor | Max | Min | Round | Sqrt))
    }

    /// Whether a type is written before its values.
    pub fn takes_type(self) -> bool {
        matches!(self, Self::As | Self::SizeOf)
    }
}
