//! The words of the trigger language. A node of the syntax tree has a set of them.
//!
//! The words are those listed here, the binary operators, the integer types and the constructs. A
//! set has a bit for each, so that matching a node takes a few operations on words; its size
//! follows from those lists.

use std::collections::HashMap;
use std::ops::{BitAnd, BitOr, BitOrAssign};
use std::sync::LazyLock;

use t27_lang::ast::BinaryOp;
use t27_lang::{Construct, Constructs, IntType};

macro_rules! tags {
    ($($variant:ident $name:literal,)*) => {
        /// A tag that is not an operator, an integer type or a construct.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Tag { $($variant,)* }

        const NAMED: &[(Tag, &str)] = &[$((Tag::$variant, $name),)*];
    };
}

tags! {
    // What kind of node it is.
    Literal "literal",
    Name "name",
    Variant "variant",
    Neg "neg",
    Not "not",
    BitNot "~",
    Unary "unary",
    Binary "binary",
    As "as",
    Field "field",
    Index "index",
    Switch "switch",
    StructLiteral "struct-literal",
    ArrayLiteral "array-literal",
    TupleLiteral "tuple-literal",
    StringLiteral "string-literal",
    Builtin "builtin",
    Let "let",
    Assign "assign",
    For "for",
    Return "return",
    AssertEq "assert-eq",
    Block "block",
    Function "function",
    Test "test",
    Declaration "declaration",
    // Its type.
    Integer "integer",
    Signed "signed",
    Unsigned "unsigned",
    Bool "bool",
    Float "float",
    Untyped "untyped",
    Struct "struct",
    Array "array",
    Enum "enum",
    Optional "optional",
    Void "void",
    F32 "f32",
    Pointer "pointer",
    Slice "slice",
    String "string",
    Tuple "tuple",
    ReadOnly "read-only",
    OfArray "of-array",
    OfOptional "of-optional",
    OfPointer "of-pointer",
    OfSlice "of-slice",
    OfTuple "of-tuple",
    DoublePointer "double-pointer",
    OptionalStruct "optional-struct",
    Wrapped "wrapped",
    OptionalElement "optional-element",
    // What a name stands for.
    Global "global",
    Parameter "parameter",
    Local "local",
    Capture "capture",
    Mutable "mutable",
    Annotated "annotated",
    Aliased "aliased",
    Indirect "indirect",
    Inferred "inferred",
    Digits "digits",
    NoPoint "no-point",
    // Its value, where a compiler can see that.
    Constant "constant",
    Zero "zero",
    Negative "negative",
    PowerOfTwo "power-of-two",
    Large "large",
    Huge "huge",
    // Its form and place.
    Single "single",
    Empty "empty",
    Few "few",
    Diverges "diverges",
    TopLevel "top-level",
    // Data flow, and other facts that no pattern can state.
    Repeated "repeated",
    NeverRead "never-read",
    Target "target",
    BoundToLiteral "bound-to-literal",
    Copy "copy",
    Stale "stale",
    UnreadConstant "unread-constant",
    Crowded "crowded",
    Redeclared "redeclared",
    Retyped "retyped",
    Namesake "namesake",
    Reserved "reserved",
    NamedMatch "named-match",
    // What a run computes there, and what a rewrite would do to it.
    Overflows "overflows",
    NegativeOperand "negative-operand",
    TrapsIfHoisted "traps-if-hoisted",
    InvalidIfUnrolled "invalid-if-unrolled",
    // How a run ends in it. These come last.
    Traps "traps",
    TrapsOverflow "traps-overflow",
    TrapsDivisionByZero "traps-division-by-zero",
    TrapsShiftAmount "traps-shift-amount",
    TrapsCastRange "traps-cast-range",
    TrapsFloatRange "traps-float-range",
    TrapsIndexBounds "traps-index-bounds",
    TrapsNullUnwrap "traps-null-unwrap",
    TrapsAssert "traps-assert",
    TrapsEnumValue "traps-enum-value",
    TrapsForLength "traps-for-length",
}

/// The tags that cost more than a look at the tree, and are only given where a trigger has them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Needs {
    pub(crate) values: bool,
    pub(super) traps: bool,
    pub(super) hoisting: bool,
    pub(super) unrolling: bool,
}

impl Needs {
    pub(super) fn of(tags: Tags) -> Self {
        let is_trap = |(tag, _): &&(Tag, &str)| *tag >= Tag::Traps;
        Self {
            values: tags.has_any(Tags::from(Tag::Overflows) | Tag::NegativeOperand),
            traps: NAMED.iter().filter(is_trap).any(|(tag, _)| tags.has_all(*tag)),
            hoisting: tags.has_all(Tag::TrapsIfHoisted),
            unrolling: tags.has_all(Tag::InvalidIfUnrolled),
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            values: self.values || other.values,
            traps: self.traps || other.traps,
            hoisting: self.hoisting || other.hoisting,
            unrolling: self.unrolling || other.unrolling,
        }
    }
}

/// After the named tags come a bit for each operator, and then one for each integer type.
const OPERATORS: usize = NAMED.len();
const INTEGERS: usize = OPERATORS + BinaryOp::ALL.len();

const WORD_BITS: usize = u64::BITS as usize;
const WORDS: usize = (INTEGERS + IntType::ALL.len()).div_ceil(WORD_BITS);

/// A loop without an iterator, for each step of which a lightly optimised build would pay a call.
macro_rules! for_each_word {
    ($at:ident => $step:expr) => {
        let mut $at = 0;
        while $at < WORDS {
            $step;
            $at += 1;
        }
    };
}

/// A set of tags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tags {
    own: [u64; WORDS],
    constructs: Constructs,
}

impl Tags {
    /// Each tag has a number below this.
    pub(super) const COUNT: usize = WORDS * WORD_BITS + Construct::ALL.len();

    /// Calls `visit` with the number of each of these tags.
    #[inline]
    pub(super) fn for_each_number(self, mut visit: impl FnMut(usize)) {
        for_each_word!(at => {
            let mut rest = self.own[at];
            while rest != 0 {
                visit(at * WORD_BITS + rest.trailing_zeros() as usize);
                rest &= rest - 1;
            }
        });
        if !self.constructs.is_empty() {
            self.constructs.iter().for_each(|it| visit(WORDS * WORD_BITS + it as usize));
        }
    }

    /// Each of these tags alone.
    pub(super) fn each(self) -> impl Iterator<Item = Self> {
        let mut all = Vec::new();
        Self { own: self.own, ..Self::default() }.for_each_number(|at| all.push(Self::bit(at)));
        self.constructs.iter().map(|it| Constructs::from(it).into()).chain(all)
    }

    fn bit(index: usize) -> Self {
        let mut tags = Self::default();
        tags.own[index / WORD_BITS] = 1 << (index % WORD_BITS);
        tags
    }

    /// Every tag with its name. Where a construct is called the same as another tag, that one
    /// counts.
    pub(super) fn vocabulary() -> impl Iterator<Item = (Self, &'static str)> {
        (BinaryOp::ALL.iter().map(|op| (Self::from(*op), op.symbol())))
            .chain(NAMED.iter().map(|(tag, name)| (Self::from(*tag), *name)))
            .chain(IntType::ALL.iter().map(|int| (Self::from(*int), int.name())))
            .chain(Construct::ALL.iter().map(|c| (Constructs::from(*c).into(), c.name())))
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Tags>> = LazyLock::new(|| {
            let all: Vec<_> = Tags::vocabulary().map(|(tags, name)| (name, tags)).collect();
            all.into_iter().rev().collect()
        });
        BY_NAME.get(name).copied()
    }

    pub(super) fn constructs(self) -> Constructs {
        self.constructs
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        !self.has_any(self)
    }

    #[inline]
    pub(super) fn has_all(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        let mut missing = 0;
        for_each_word!(at => missing |= other.own[at] & !self.own[at]);
        missing == 0 && (other.constructs - self.constructs).is_empty()
    }

    #[inline]
    pub(super) fn has_any(self, other: Self) -> bool {
        let mut shared = 0;
        for_each_word!(at => shared |= other.own[at] & self.own[at]);
        shared != 0 || !(other.constructs & self.constructs).is_empty()
    }

    /// These tags, and `tag` too if `condition` holds.
    #[inline]
    pub(super) fn with(mut self, tag: Tag, condition: bool) -> Self {
        self.own[tag as usize / WORD_BITS] |= u64::from(condition) << (tag as usize % WORD_BITS);
        self
    }
}

impl From<Tag> for Tags {
    fn from(tag: Tag) -> Self {
        Self::bit(tag as usize)
    }
}

impl From<BinaryOp> for Tags {
    fn from(op: BinaryOp) -> Self {
        Self::bit(OPERATORS + op as usize)
    }
}

impl From<IntType> for Tags {
    fn from(int: IntType) -> Self {
        match IntType::ALL.contains(&int) {
            true => Self::bit(INTEGERS + int as usize),
            false => Constructs::from(Construct::from(int)).into(),
        }
    }
}

impl From<Constructs> for Tags {
    fn from(constructs: Constructs) -> Self {
        Self { constructs, ..Self::default() }
    }
}

impl<T: Into<Self>> BitOr<T> for Tags {
    type Output = Self;

    #[inline]
    fn bitor(mut self, other: T) -> Self {
        let other = other.into();
        for_each_word!(at => self.own[at] |= other.own[at]);
        self.constructs |= other.constructs;
        self
    }
}

impl BitAnd for Tags {
    type Output = Self;

    #[inline]
    fn bitand(mut self, other: Self) -> Self {
        for_each_word!(at => self.own[at] &= other.own[at]);
        Self { constructs: self.constructs & other.constructs, ..self }
    }
}

impl<T: Into<Self>> BitOrAssign<T> for Tags {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

#[test]
fn the_manual_has_every_named_tag() {
    let manual = include_str!("../../../../docs/t27-triggers.md");
    for (_, name) in NAMED {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
