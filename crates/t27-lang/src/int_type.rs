//! The integer types.

use std::fmt;

macro_rules! int_types {
    (
        named { $($named:ident $name:literal $signed:literal $bits:literal,)* }
        odd_unsigned { $($unsigned:ident $unsigned_bits:literal,)* }
        odd_signed { $($odd:ident $odd_bits:literal,)* }
    ) => {
        /// An integer type: any width from 1 to 64 bits, or 128. `usize` and `isize` have 64 bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each variant is the type of that name")]
        pub enum IntType { $($named,)* $($unsigned,)* $($odd,)* }

        /// Each type with its name, sign and width, in the order of the variants.
        static TABLE: &[(IntType, &str, bool, u32)] = &[
            $((IntType::$named, $name, $signed, $bits),)*
            $((IntType::$unsigned, concat!("u", $unsigned_bits), false, $unsigned_bits),)*
            $((IntType::$odd, concat!("i", $odd_bits), true, $odd_bits),)*
        ];
    };
}

int_types! {
    named {
        U8 "u8" false 8, U16 "u16" false 16, U32 "u32" false 32, U64 "u64" false 64,
        Usize "usize" false 64,
        I8 "i8" true 8, I16 "i16" true 16, I32 "i32" true 32, I64 "i64" true 64,
        Isize "isize" true 64,
        U128 "u128" false 128, I128 "i128" true 128,
    }
    odd_unsigned {
        U1 1, U2 2, U3 3, U4 4, U5 5, U6 6, U7 7, U9 9, U10 10, U11 11,
        U12 12, U13 13, U14 14, U15 15, U17 17, U18 18, U19 19, U20 20, U21 21, U22 22,
        U23 23, U24 24, U25 25, U26 26, U27 27, U28 28, U29 29, U30 30, U31 31, U33 33,
        U34 34, U35 35, U36 36, U37 37, U38 38, U39 39, U40 40, U41 41, U42 42, U43 43,
        U44 44, U45 45, U46 46, U47 47, U48 48, U49 49, U50 50, U51 51, U52 52, U53 53,
        U54 54, U55 55, U56 56, U57 57, U58 58, U59 59, U60 60, U61 61, U62 62, U63 63,
    }
    odd_signed {
        I1 1, I2 2, I3 3, I4 4, I5 5, I6 6, I7 7, I9 9, I10 10, I11 11,
        I12 12, I13 13, I14 14, I15 15, I17 17, I18 18, I19 19, I20 20, I21 21, I22 22,
        I23 23, I24 24, I25 25, I26 26, I27 27, I28 28, I29 29, I30 30, I31 31, I33 33,
        I34 34, I35 35, I36 36, I37 37, I38 38, I39 39, I40 40, I41 41, I42 42, I43 43,
        I44 44, I45 45, I46 46, I47 47, I48 48, I49 49, I50 50, I51 51, I52 52, I53 53,
        I54 54, I55 55, I56 56, I57 57, I58 58, I59 59, I60 60, I61 61, I62 62, I63 63,
    }
}

impl IntType {
    /// The types that a machine has registers for. [`new`](Self::new) gives the others too.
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

    /// The type of this sign and width, if there is one. It is never `usize` or `isize`.
    pub fn new(signed: bool, bits: u32) -> Option<Self> {
        TABLE.iter().find(|row| (row.2, row.3) == (signed, bits)).map(|row| row.0)
    }

    /// The narrowest type that holds both numbers.
    pub(crate) fn fitting(least: i128, greatest: i128) -> Self {
        let bits = |value: i128| i128::BITS - value.max(!value).leading_zeros();
        let signed = least < 0;
        let width = bits(least).max(bits(greatest)) + u32::from(signed);
        Self::new(signed, width.max(1)).unwrap_or(if signed { Self::I128 } else { Self::U128 })
    }

    /// The type as it is written.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// The type that is written `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let rows = if name.starts_with(['u', 'i']) { TABLE } else { &[] };
        rows.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// The width.
    pub fn bits(self) -> u32 {
        TABLE[self as usize].3
    }

    /// Whether it has negative values.
    pub fn is_signed(self) -> bool {
        TABLE[self as usize].2
    }

    /// The least value.
    pub fn min_value(self) -> i128 {
        if self.is_signed() { -1 << (self.bits() - 1) } else { 0 }
    }

    /// The greatest value. For `u128` it is the greatest that a literal can have, 2^127 - 1.
    pub fn max_value(self) -> i128 {
        i128::MAX >> (i128::BITS - self.bits() + u32::from(self.is_signed())).saturating_sub(1)
    }

    /// Whether `value` is one of its values.
    pub fn holds(self, value: i128) -> bool {
        (self.min_value()..=self.max_value()).contains(&value)
    }

    /// The value of this type with the low bits of `value`. A `u128` loses its highest bit.
    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        if self.is_signed() { (value << spare) >> spare } else { value & self.max_value() }
    }

    /// Whether `other` holds every value of this type.
    pub fn widens_to(self, other: Self) -> bool {
        match (self.is_signed(), other.is_signed()) {
            (true, false) => false,
            (false, true) => self.bits() < other.bits(),
            _ => self.bits() <= other.bits(),
        }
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
