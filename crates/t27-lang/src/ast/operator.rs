//! Operators, and how they are written.

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnaryOp {
    /// `-`
    Neg,
    /// `!`
    Not,
    /// `~`
    BitNot,
}

impl UnaryOp {
    /// Every unary operator.
    pub const ALL: &[Self] = &[Self::Neg, Self::Not, Self::BitNot];

    /// The operator as it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Neg => "-",
            Self::Not => "!",
            Self::BitNot => "~",
        }
    }

    /// The operator that is written `symbol`.
    pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.symbol() == symbol)
    }
}

macro_rules! binary_operators {
    ($($variant:ident $symbol:literal $precedence:literal,)*) => {
        /// An operator between its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum BinaryOp {
            $(#[doc = concat!("`", $symbol, "`")] $variant,)*
        }

        impl BinaryOp {
            /// Every binary operator.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The operator as it is written.
            pub fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol,)* }
            }

            /// The operator that is written `symbol`.
            pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
                match symbol { $($symbol => Some(Self::$variant),)* _ => None }
            }

            /// Higher binds tighter. All associate to the left.
            pub(crate) fn precedence(self) -> u8 {
                match self { $(Self::$variant => $precedence,)* }
            }
        }
    };
}

binary_operators! {
    Or "or" 1,
    And "and" 2,
    Eq "==" 3,
    Ne "!=" 3,
    Lt "<" 3,
    Le "<=" 3,
    Gt ">" 3,
    Ge ">=" 3,
    BitOr "|" 4,
    BitXor "^" 5,
    BitAnd "&" 6,
    Shl "<<" 7,
    Shr ">>" 7,
    Add "+" 8,
    Sub "-" 8,
    WrapAdd "+%" 8,
    WrapSub "-%" 8,
    Mul "*" 9,
    Div "/" 9,
    Rem "%" 9,
    WrapMul "*%" 9,
}

#[derive(PartialEq)]
enum Family {
    Logical,
    Comparison,
    Shift,
    Arithmetic,
}

impl BinaryOp {
    /// The operators that have an assigning form, such as `+=`.
    pub const COMPOUND: &[Self] = &[
        Self::Add,
        Self::Sub,
        Self::Mul,
        Self::Div,
        Self::Rem,
        Self::BitAnd,
        Self::BitOr,
        Self::BitXor,
    ];

    fn family(self) -> Family {
        match self {
            Self::Or | Self::And => Family::Logical,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge => Family::Comparison,
            Self::Shl | Self::Shr => Family::Shift,
            // Of these, an operator with an assigning form must be in `COMPOUND` too.
            Self::BitOr
            | Self::BitXor
            | Self::BitAnd
            | Self::Add
            | Self::Sub
            | Self::WrapAdd
            | Self::WrapSub
            | Self::Mul
            | Self::Div
            | Self::Rem
            | Self::WrapMul => Family::Arithmetic,
        }
    }

    /// Whether this is one of `== != < <= > >=`.
    pub fn is_comparison(self) -> bool {
        self.family() == Family::Comparison
    }

    /// Whether this is `and` or `or`.
    pub(crate) fn is_logical(self) -> bool {
        self.family() == Family::Logical
    }

    /// Whether this is `<<` or `>>`.
    pub fn is_shift(self) -> bool {
        self.family() == Family::Shift
    }
}
