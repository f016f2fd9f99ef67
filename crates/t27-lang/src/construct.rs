//! The constructs of the language: what a program contains, executes, and may be kept from using.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use serde::{Deserialize, Serialize};

use crate::ast::{Enum, Global, StmtKind, Struct, Test};
use crate::named::named_enum;
use crate::rule::Rule;
use crate::types::{IntType, Type};

macro_rules! constructs {
    ($($(#[$doc:meta])* $variant:ident $name:literal $rule:ident,)*) => {
        named_enum! {
            /// A construct of t27.
            Construct, "construct" { $($(#[$doc])* $variant $name,)* }
        }

        impl Construct {
            /// The written rule that gives it its meaning.
            pub fn rule(self) -> Rule {
                match self { $(Self::$variant => Rule::$rule,)* }
            }
        }
    };
}

constructs! {
    U8 "u8" Types,
    U16 "u16" Types,
    U32 "u32" Types,
    U64 "u64" Types,
    Usize "usize" Types,
    I8 "i8" Types,
    I16 "i16" Types,
    I32 "i32" Types,
    I64 "i64" Types,
    Isize "isize" Types,
    Bool "bool" Types,
    F64 "f64" Float,
    Add "add" Checked,
    Sub "sub" Checked,
    Mul "mul" Checked,
    Neg "neg" Checked,
    WrapAdd "wrap-add" Wrapping,
    WrapSub "wrap-sub" Wrapping,
    WrapMul "wrap-mul" Wrapping,
    Div "div" Division,
    Rem "rem" Remainder,
    BitAnd "bit-and" Bits,
    BitOr "bit-or" Bits,
    BitXor "bit-xor" Bits,
    BitNot "bit-not" Bits,
    Shl "shl" Shift,
    Shr "shr" Shift,
    Compare "compare" Compare,
    /// `and` and `or`.
    Logic "logic" ShortCircuit,
    Not "not" ShortCircuit,
    FloatArithmetic "float-arithmetic" Float,
    /// An operator whose operands are all untyped.
    LiteralArithmetic "literal-arithmetic" Literals,
    /// An operator on two integer types, or an integer that is widened to fit its context.
    MixedWidths "mixed-widths" MixedTypes,
    /// A cast that cannot lose anything.
    CastWiden "cast-widen" CastChecked,
    CastTruncate "cast-truncate" CastTruncate,
    CastChecked "cast-checked" CastChecked,
    CastBool "cast-bool" CastBool,
    CastToFloat "cast-to-float" CastFloat,
    CastFromFloat "cast-from-float" CastFloat,
    BitCast "bit-cast" BitCast,
    If "if" Branches,
    ElseIf "else-if" Branches,
    IfExpression "if-expression" Branches,
    /// `if (optional) |payload|`.
    IfCapture "if-capture" Optionals,
    SwitchInt "switch-int" Branches,
    SwitchEnum "switch-enum" Branches,
    /// `for (0..5) |i|`.
    ForRange "for-range" Loops,
    /// `for i in 0..5`.
    ForIn "for-in" Loops,
    ForArray "for-array" Loops,
    While "while" Loops,
    WhileStep "while-step" Loops,
    Break "break" Loops,
    Continue "continue" Loops,
    Struct "struct" Aggregates,
    NestedStruct "nested-struct" Aggregates,
    StructParameter "struct-parameter" Aggregates,
    StructResult "struct-result" Aggregates,
    Enum "enum" Types,
    Array "array" Aggregates,
    NestedArray "nested-array" Aggregates,
    /// `[a; N]`.
    ArrayRepeat "array-repeat" Aggregates,
    /// A whole array that is assigned, or that initialises something without being a literal.
    ArrayCopy "array-copy" Aggregates,
    ArrayParameter "array-parameter" Aggregates,
    ArrayResult "array-result" Aggregates,
    RunTimeIndex "run-time-index" Index,
    Optional "optional" Optionals,
    Unwrap "unwrap" Optionals,
    ConstGlobal "const-global" Variables,
    VarGlobal "var-global" Variables,
    /// A local whose type is not written.
    UntypedLocal "untyped-local" Variables,
    CompoundAssign "compound-assign" Variables,
    /// `_ = value;`
    Discard "discard" Variables,
    Call "call" Calls,
    /// A call that is a statement, for its effects.
    CallStatement "call-statement" Calls,
    /// A function that calls itself.
    Recursion "recursion" Calls,
    /// A `return` inside an `if` or a loop.
    EarlyReturn "early-return" Calls,
    Assert "assert" Assert,
    /// A function that owes a result and can reach its end.
    MissingReturn "missing-return" MissingReturn,
    /// A test with a statement that is no `assert` or `assert_eq`.
    TestStatements "test-statements" Assert,
    /// `0xFF`.
    HexLiteral "hex-literal" Spelling,
    /// `0b101`.
    BinaryLiteral "binary-literal" Spelling,
    /// `1_000`.
    DigitGroups "digit-groups" Spelling,
    /// `'a'`.
    CharLiteral "char-literal" Spelling,
    /// `&&` and `||`.
    SymbolicLogic "symbolic-logic" Spelling,
    /// `a | b & c`: an operand that only t27's own precedence holds together.
    FewParentheses "few-parentheses" Spelling,
    /// `if (c) { a } else { b }` as a value.
    BracedBranches "braced-branches" Spelling,
    /// `S { .a = 1 }`.
    DottedFields "dotted-fields" Spelling,
    /// `[2]u8{ a, b }`.
    SizedArray "sized-array" Spelling,
    /// A comma after the last argument, field or element.
    TrailingComma "trailing-comma" Spelling,
    /// `let` and `let mut`.
    LetKeyword "let-keyword" Spelling,
    /// `const _ = value;`
    DeclaredDiscard "declared-discard" Spelling,
    /// `assert c;`
    BareAssert "bare-assert" Spelling,
    /// `if c {` and `while c {`.
    BareCondition "bare-condition" Spelling,
    /// `for x in array`.
    ForInArray "for-in-array" Spelling,
    /// `0..=4`.
    InclusiveRange "inclusive-range" Spelling,
    /// A function's last value, without `return` and semicolon.
    TailExpression "tail-expression" Spelling,
    /// `//` before a statement.
    LineComment "line-comment" Spelling,
    /// `/* */` before a statement.
    BlockComment "block-comment" Spelling,
    /// `pub` before a function or a global.
    Public "public" Spelling,
    /// `fn f() u8`, and `fn f()` for `void`.
    ShortSignature "short-signature" Spelling,
    /// `const S = struct { };`
    ConstStruct "const-struct" Spelling,
    /// `enum E(u8) { }`.
    EnumKeyword "enum-keyword" Spelling,
    /// `a = 1` in an enum.
    EnumValues "enum-values" Spelling,
    F32 "f32" Float,
    I128 "i128" Types,
    U128 "u128" Types,
    /// An integer type such as `u3`.
    OddWidth "odd-width" Types,
    /// `7u8`.
    LiteralSuffix "literal-suffix" Literals,
    /// `1 << n`.
    LiteralShift "literal-shift" Shift,
    /// `var n = 0;`
    UntypedVar "untyped-var" Variables,
    /// A typed constant that goes into a type which does not hold all of its own.
    ConstantNarrowing "constant-narrowing" MixedTypes,
    /// An `f32` or a typed integer where a float that holds it is wanted.
    ImplicitFloat "implicit-float" MixedTypes,
    /// A comparison of two integer types of which neither holds the other.
    MixedSignCompare "mixed-sign-compare" Compare,
    /// `&`, `^` and their kin on `bool`.
    BoolBits "bool-bits" Bits,
    /// `==` of an optional and a payload.
    OptionalCompare "optional-compare" Optionals,
    /// More parameters than go in registers.
    ManyParameters "many-parameters" Calls,
    AssignedParameter "assigned-parameter" Calls,
    /// A local with the name of an item.
    Shadowing "shadowing" Variables,
    Pointer "pointer" Pointers,
    AddressOf "address-of" Pointers,
    /// `p.*`.
    Deref "deref" Pointers,
    /// A field or an element through a pointer, without `.*`.
    PointerMember "pointer-member" Pointers,
    /// An assignment through a pointer or a slice.
    PointerStore "pointer-store" Pointers,
    PointerCompare "pointer-compare" Pointers,
    /// A slice that is no string.
    Slice "slice" Slices,
    /// `a[i..j]`.
    Slicing "slicing" Slices,
    /// `a[i..]`.
    OpenSlicing "open-slicing" Slices,
    /// A pointer to an array where a slice is wanted.
    ArrayToSlice "array-to-slice" Slices,
    /// An array literal where a slice is wanted.
    SliceLiteral "slice-literal" Slices,
    Len "len" Slices,
    String "string" Strings,
    StringEscape "string-escape" Strings,
    StringCompare "string-compare" Strings,
    ForSlice "for-slice" Loops,
    /// A `for` over several objects.
    ForMulti "for-multi" Loops,
    Tuple "tuple" Tuples,
    Destructure "destructure" Tuples,
    Alias "alias" Aliases,
    /// `[N]T`, where `N` is a name.
    NamedLength "named-length" Aliases,
    FieldDefault "field-default" Aggregates,
    Undefined "undefined" Undefined,
    /// An enum whose numbers do not rise by one.
    SparseEnum "sparse-enum" Enums,
    UntaggedEnum "untagged-enum" Enums,
    /// `a ** n`.
    ArrayPower "array-power" Aggregates,
    Defer "defer" Defer,
    Invariant "invariant" Invariants,
    Bench "bench" Invariants,
    Panic "panic" Assert,
    /// Any `@bitCast` but that of an `f64` to an integer.
    ScalarBitCast "scalar-bit-cast" BitCast,
    BuiltinAs "builtin-as" Builtins,
    IntCast "int-cast" Builtins,
    Truncate "truncate" Builtins,
    FloatCast "float-cast" Builtins,
    FloatFromInt "float-from-int" Builtins,
    IntFromFloat "int-from-float" Builtins,
    IntFromBool "int-from-bool" Builtins,
    IntFromEnum "int-from-enum" Enums,
    EnumFromInt "enum-from-int" Enums,
    MinMax "min-max" Builtins,
    Abs "abs" Builtins,
    /// `@divTrunc` and `@rem`.
    BuiltinDivision "builtin-division" Builtins,
    Sqrt "sqrt" Builtins,
    /// `@floor`, `@ceil`, `@round` and `@trunc`.
    Rounding "rounding" Builtins,
    /// `@exp` and `@log`.
    Libm "libm" Builtins,
    SizeOf "size-of" Builtins,
    /// `'\n'`, or a character that is no letter or digit.
    CharEscape "char-escape" Spelling,
    /// `'a' =>` in a `switch`.
    CharLabel "char-label" Spelling,
    /// `if (c) return a;`
    BareBranch "bare-branch" Spelling,
    /// `invariant c;` as a statement.
    InvariantAssert "invariant-assert" Spelling,
    /// `try std.testing.expect(c);` and `expectEqual`.
    StdTesting "std-testing" Spelling,
    /// A test of `given` and `then`.
    Clauses "clauses" Spelling,
    /// `var a: u8;`, for a local that starts `undefined`.
    NoInitialiser "no-initialiser" Spelling,
}

impl From<IntType> for Construct {
    #[expect(clippy::wildcard_enum_match_arm, reason = "the rest are the odd widths")]
    fn from(int: IntType) -> Self {
        match int {
            IntType::U8 => Self::U8,
            IntType::U16 => Self::U16,
            IntType::U32 => Self::U32,
            IntType::U64 => Self::U64,
            IntType::Usize => Self::Usize,
            IntType::I8 => Self::I8,
            IntType::I16 => Self::I16,
            IntType::I32 => Self::I32,
            IntType::I64 => Self::I64,
            IntType::Isize => Self::Isize,
            IntType::I128 => Self::I128,
            IntType::U128 => Self::U128,
            _ => Self::OddWidth,
        }
    }
}

/// A set of constructs. It is stored as a list of their names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Construct>", into = "Vec<Construct>")]
pub struct Constructs([u64; WORDS]);

const WORD_BITS: usize = u64::BITS as usize;

/// A set has a bit for each construct, however many there are.
const WORDS: usize = Construct::ALL.len().div_ceil(WORD_BITS);

/// Combines two sets word by word. Matching triggers spends most of its time here, and a lightly
/// optimised build would pay a call for each step of an iterator.
macro_rules! combine {
    ($left:expr, $right:expr, |$a:ident, $b:ident| $word:expr) => {{
        let (Constructs(mut words), Constructs(others), mut at) = ($left, $right, 0);
        while at < WORDS {
            let ($a, $b) = (words[at], others[at]);
            words[at] = $word;
            at += 1;
        }
        Constructs(words)
    }};
}

impl Constructs {
    /// Every construct.
    pub fn all() -> Self {
        Construct::ALL.iter().copied().collect()
    }

    /// Whether `construct` is in the set.
    #[inline]
    pub fn contains(self, construct: Construct) -> bool {
        self.0[construct as usize / WORD_BITS] >> (construct as usize % WORD_BITS) & 1 == 1
    }

    /// Whether the set has no member.
    #[inline]
    pub fn is_empty(self) -> bool {
        let (mut any, mut at) = (0, 0);
        while at < WORDS {
            any |= self.0[at];
            at += 1;
        }
        any == 0
    }

    /// The members, in the order of [`Construct::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Construct> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let index = rest.iter().position(|word| *word != 0)?;
            let bit = rest[index].trailing_zeros() as usize;
            rest[index] &= rest[index] - 1;
            Some(Construct::ALL[index * WORD_BITS + bit])
        })
    }

    /// The constructs that it takes to write `ty`, without those inside a struct.
    pub fn of_type(ty: &Type) -> Self {
        match ty {
            Type::Void | Type::UntypedInt => Self::default(),
            Type::Bool => Construct::Bool.into(),
            Type::Int(int) => Construct::from(*int).into(),
            Type::F64 | Type::UntypedFloat => Construct::F64.into(),
            Type::Null => Construct::Optional.into(),
            Type::Struct(_) => Construct::Struct.into(),
            Type::Enum(_) => Construct::Enum.into(),
            Type::Array(element, _) => (Self::of_type(element) | Construct::Array)
                .with(Construct::NestedArray, matches!(**element, Type::Array(..))),
            Type::Optional(payload) => Self::of_type(payload) | Construct::Optional,
            Type::F32 => Construct::F32.into(),
            Type::Pointer(pointee, _) => Self::of_type(pointee) | Construct::Pointer,
            Type::Slice(..) if ty.is_string() => Construct::String.into(),
            Type::Slice(element, _) => Self::of_type(element) | Construct::Slice,
            Type::Tuple(parts) => {
                parts.iter().map(Self::of_type).collect::<Self>() | Construct::Tuple
            }
            Type::Alias(name) => match Type::predefined(name.as_str()) {
                Some(ty) if ty.is_string() => Construct::String.into(),
                _ => Construct::Alias.into(),
            },
            Type::NamedArray(element, _) => {
                Self::of_type(element) | Construct::Array | Construct::NamedLength
            }
        }
    }

    pub(crate) fn of_enum(declared: &Enum) -> Self {
        let is_sparse =
            declared.numbers().windows(2).any(|pair| pair[0].checked_add(1) != Some(pair[1]));
        let tag = Construct::from(declared.tag);
        (Self::from(Construct::Enum).with(Construct::SparseEnum, is_sparse))
            .with(Construct::UntaggedEnum, !declared.has_tag)
            .with(tag, declared.has_tag && !IntType::ALL.contains(&declared.tag))
    }

    pub(crate) fn of_struct(declared: &Struct) -> Self {
        let fields = declared.fields.iter().map(|field| Self::of_type(&field.ty));
        let inner = fields.fold(Self::default(), BitOr::bitor);
        (inner | Construct::Struct)
            .with(Construct::NestedStruct, inner.contains(Construct::Struct))
            .with(
                Construct::FieldDefault,
                declared.fields.iter().any(|field| field.default.is_some()),
            )
    }

    pub(crate) fn of_global(global: &Global) -> Self {
        let kind = if global.mutable { Construct::VarGlobal } else { Construct::ConstGlobal };
        global.ty.as_ref().map(Self::of_type).unwrap_or_default() | kind
    }

    /// The constructs that a test uses itself, without its body.
    pub fn of_test(test: &Test) -> Self {
        let asserts =
            |kind: &StmtKind| matches!(kind, StmtKind::Assert(_) | StmtKind::AssertEq(..));
        Self::default().with(Construct::TestStatements, !test.body.iter().all(|s| asserts(&s.kind)))
    }

    /// This set, and `construct` too if `condition` holds.
    pub(crate) fn with(self, construct: Construct, condition: bool) -> Self {
        if condition { self | construct } else { self }
    }
}

impl std::fmt::Debug for Constructs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl From<Construct> for Constructs {
    #[inline]
    fn from(construct: Construct) -> Self {
        let mut words = [0; WORDS];
        words[construct as usize / WORD_BITS] = 1 << (construct as usize % WORD_BITS);
        Self(words)
    }
}

impl From<Vec<Construct>> for Constructs {
    fn from(list: Vec<Construct>) -> Self {
        list.into_iter().collect()
    }
}

impl From<Constructs> for Vec<Construct> {
    fn from(set: Constructs) -> Self {
        set.iter().collect()
    }
}

impl<T: Into<Self>> FromIterator<T> for Constructs {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        members.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

impl<T: Into<Self>> BitOr<T> for Constructs {
    type Output = Self;

    #[inline]
    fn bitor(self, other: T) -> Self {
        combine!(self, other.into(), |a, b| a | b)
    }
}

impl<T: Into<Self>> BitOrAssign<T> for Constructs {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl BitAnd for Constructs {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        combine!(self, other, |a, b| a & b)
    }
}

impl<T: Into<Self>> Sub<T> for Constructs {
    type Output = Self;

    #[inline]
    fn sub(self, other: T) -> Self {
        combine!(self, other.into(), |a, b| a & !b)
    }
}
