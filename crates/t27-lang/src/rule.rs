//! The ids of the written rules and of the gaps between them. `specs/t27/rules.md` has their text.

use crate::named::named_enum;

named_enum! {
    /// A written rule of t27, by its id.
    Rule, "rule" {
        Types "types",
        Literals "literals",
        MixedTypes "mixed-types",
        Grouping "grouping",
        Checked "checked-arithmetic",
        Wrapping "wrapping-arithmetic",
        Division "division",
        Remainder "remainder",
        Shift "shift",
        CastTruncate "cast-truncate",
        CastBool "cast-bool",
        CastChecked "cast-checked",
        CastFloat "cast-float",
        Bits "bit-operations",
        Compare "comparison",
        ShortCircuit "short-circuit",
        Float "float",
        BitCast "bit-cast",
        Aggregates "aggregates",
        Index "index",
        Optionals "optionals",
        Variables "variables",
        Branches "branches",
        Loops "loops",
        Calls "calls",
        Assert "assert",
        MissingReturn "missing-return",
        Validity "validity",
        Spelling "spelling",
        Pointers "pointers",
        Slices "slices",
        Strings "strings",
        Tuples "tuples",
        Aliases "aliases",
        Undefined "undefined",
        Enums "enums",
        Builtins "builtins",
        Defer "defer",
        Invariants "invariants",
        WrapMode "wrap-mode",
    }
}

named_enum! {
    /// Behaviour that no written rule covers. The model picks one answer, or stops, and says so.
    ///
    /// A closed gap has a rule by now. The model reports none, but stored reports name them.
    Gap, "gap" {
        /// The bits of a NaN.
        NanBits "nan-bits",
        /// A NaN cast to an integer.
        NanToInt "nan-to-int",
        /// The result depends on the order in which operands are evaluated.
        OperandOrder "operand-order",
        /// Closed: the precision of an operation on two untyped floats.
        UntypedFloat "untyped-float",
        /// Closed: a `for` over a range that ends before it starts.
        ReversedRange "reversed-range",
        /// Closed: a `for` over an array that its body changes.
        ArrayChangedInLoop "array-changed-in-loop",
        /// Closed: a test reads a global that an earlier test wrote.
        GlobalAcrossTests "global-across-tests",
        /// A use of what is `undefined`.
        UndefinedRead "undefined-read",
        /// A use of a pointer or a slice whose variable has ended.
        DanglingPointer "dangling-pointer",
        /// A store through a slice of a literal.
        ConstantStore "constant-store",
        /// Whether two pointers to constants are equal.
        ConstantAddress "constant-address",
        /// The last bit of `@exp` and `@log`.
        Libm "libm",
        /// The sign of `@min` or `@max` of two zeros.
        ZeroSign "zero-sign",
        /// The precision of an operation on `f32` where an `f64` is wanted.
        FloatWidening "float-widening",
    }
}

named_enum! {
    /// Why a program stopped.
    TrapKind, "kind of trap" {
        /// `+ - *`, unary `-`, or `MIN / -1` gave a result that does not fit.
        Overflow "overflow",
        /// `/` or `%` by zero.
        DivisionByZero "division-by-zero",
        /// A shift by an amount outside the width.
        ShiftAmount "shift-amount",
        /// A lossy cast between integers.
        CastRange "cast-range",
        /// A cast of a float whose integer part does not fit.
        FloatRange "float-range",
        /// An index past the end, or the bounds of a slice past the end or reversed.
        IndexBounds "index-bounds",
        /// `.?` on null.
        NullUnwrap "null-unwrap",
        /// `assert` of something false, or `@panic`.
        Assert "assert",
        /// The end of a function that owes a result.
        MissingReturn "missing-return",
        /// `@enumFromInt` of a number that no variant has.
        EnumValue "enum-value",
        /// A `for` over objects of different lengths.
        ForLength "for-length",
    }
}
