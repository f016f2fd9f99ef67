//! The faults.
//!
//! Every third is held out, so the order is fixed: add rows only at the end, and never drop or
//! weaken one because it is missed.

use super::Edit::{self, Part, Swap, Whole};
use super::Fault;
use super::site::Site::{self, Any, Cast, Literal, Shift, Store};
use super::syntax::Kind::{self, Assign, Binary, Builtin, Jump, Unary};

const INTEGER: &str = "@typeInfo($T) == .int";
const SIGNED: &str = "@typeInfo($T).int.signedness == .signed";
const UNSIGNED: &str = "@typeInfo($T).int.signedness == .unsigned";
const LEFT_INTEGER: &str = "@typeInfo($L) == .int";
const BOTH_INTEGERS: &str = "@typeInfo($P) == .int";

const DROPPED: Edit = Whole("(if (false) { $$; })");
const AMOUNT_MASKED: Edit = Part(1, "@mod(@as(i128, $1), @bitSizeOf($L))");

const fn fault(
    name: &'static str,
    site: Site,
    guards: &'static [&'static str],
    edit: Edit,
) -> Fault {
    Fault { name, site, guards, edit }
}

pub(super) static FAULTS: &[Fault] = &[
    // Arithmetic.
    fault("add-loses-trap", Any(Binary("+")), &[INTEGER], Whole("$0 +% $1")),
    fault("i16-mul-loses-trap", Any(Binary("*")), &["$T == i16"], Whole("$0 *% $1")),
    fault("unsigned-sub-loses-trap", Any(Binary("-")), &[INTEGER, UNSIGNED], Whole("$0 -% $1")),
    fault("neg-loses-trap", Any(Unary("-")), &[INTEGER], Whole("-%$0")),
    fault("wrap-sub-swaps-operands", Any(Binary("-%")), &[], Swap(0, 1)),
    fault("i8-wrap-add-saturates", Any(Binary("+%")), &["$T == i8"], Whole("$0 +| $1")),
    fault("signed-wrap-mul-traps", Any(Binary("*%")), &[INTEGER, SIGNED], Whole("$0 * $1")),
    fault("div-rounds-down", Any(Builtin("@divTrunc")), &[INTEGER], Whole("@divFloor($0, $1)")),
    fault("rem-has-divisor-sign", Any(Builtin("@rem")), &[INTEGER], Whole("@mod($0, $1)")),
    fault("div-loses-zero-trap", Any(Binary("/")), &[INTEGER, UNSIGNED], Part(1, "@max($1, 1)")),
    fault(
        "div-loses-overflow-trap",
        Any(Builtin("@divTrunc")),
        &[INTEGER, SIGNED],
        Whole(
            "$N: { const $Na: $T = $0; const $Nb: $T = $1; \
             break :$N if ($Nb == -1) -%$Na else @divTrunc($Na, $Nb); }",
        ),
    ),
    fault("rem-loses-zero-trap", Any(Binary("%")), &[INTEGER, UNSIGNED], Part(1, "@max($1, 1)")),
    fault("add-assign-loses-trap", Any(Assign("+=")), &[LEFT_INTEGER], Whole("$0 +%= $1")),
    fault("literal-add-is-or", Any(Binary("+")), &["$T == comptime_int"], Whole("($0) | ($1)")),
    fault(
        "mixed-add-in-narrow-type",
        Any(Binary("+")),
        &[LEFT_INTEGER, "@bitSizeOf($L) < @bitSizeOf($T)"],
        Whole("@as($T, @as($L, @intCast($$)))"),
    ),
    // Bits and shifts.
    fault("xor-is-or", Any(Binary("^")), &[INTEGER], Whole("$0 | $1")),
    fault("u32-not-is-neg", Any(Unary("~")), &["$T == u32"], Whole("0 -% $0")),
    fault("or-assign-is-xor", Any(Assign("|=")), &[LEFT_INTEGER], Whole("$0 ^= $1")),
    fault(
        "signed-shr-is-logical",
        Any(Binary(">>")),
        &[INTEGER, SIGNED],
        Whole("@as($T, @bitCast(@as(@Int(.unsigned, @bitSizeOf($T)), @bitCast($0)) >> $1))"),
    ),
    fault("shl-loses-trap", Shift("<<"), &[LEFT_INTEGER], AMOUNT_MASKED),
    fault("shr-loses-trap", Shift(">>"), &[LEFT_INTEGER], AMOUNT_MASKED),
    fault(
        "u8-shl-saturates",
        Any(Binary("<<")),
        &["$T == u8"],
        Whole("@as(u8, @intCast(@min(@as(u16, $0) << @as(u3, $1), 255)))"),
    ),
    // Comparisons and logic.
    fault("less-includes-equal", Any(Binary("<")), &[], Whole("$0 <= $1")),
    fault("i32-at-least-excludes-equal", Any(Binary(">=")), &["$P == i32"], Whole("$0 > $1")),
    fault(
        "signed-greater-is-unsigned",
        Any(Binary(">")),
        &[BOTH_INTEGERS],
        Whole("@as(u128, @bitCast(@as(i128, $0))) > @as(u128, @bitCast(@as(i128, $1)))"),
    ),
    fault(
        "equal-compares-32-bits",
        Any(Binary("==")),
        &[BOTH_INTEGERS, "@bitSizeOf($P) == 64"],
        Whole("(@as($P, $0) ^ @as($P, $1)) & 0xffffffff == 0"),
    ),
    fault(
        "and-evaluates-both",
        Any(Binary("and")),
        &[],
        Whole("(@intFromBool($0) & @intFromBool($1) == 1)"),
    ),
    fault(
        "or-evaluates-both",
        Any(Binary("or")),
        &[],
        Whole("(@intFromBool($0) | @intFromBool($1) == 1)"),
    ),
    fault(
        "enum-equal-is-at-least",
        Any(Binary("==")),
        &["@typeInfo($P) == .@\"enum\""],
        Whole("@intFromEnum(@as($P, $0)) >= @intFromEnum(@as($P, $1))"),
    ),
    // Casts and floats.
    fault(
        "cast-loses-trap",
        Cast("@intCast"),
        &[],
        Part(1, "std.math.lossyCast($0, @as(i128, $1))"),
    ),
    fault("i16-zero-extends", Cast("@intCast"), &["$R == i16"], Part(1, "@as(u16, @bitCast($1))")),
    fault(
        "truncation-saturates",
        Cast("@truncate"),
        &[],
        Whole("@as($0, @min($1, std.math.maxInt($0)))"),
    ),
    fault("float-cast-rounds", Cast("@intFromFloat"), &[], Part(1, "@round(@as(f64, $1))")),
    fault(
        "float-cast-loses-trap",
        Cast("@intFromFloat"),
        &[],
        Whole("std.math.lossyCast($0, @as(f64, $1))"),
    ),
    fault(
        "cast-to-float-through-f32",
        Cast("@floatFromInt"),
        &[],
        Whole("@as($0, @as(f32, @floatFromInt($1)))"),
    ),
    fault(
        "float-div-by-reciprocal",
        Any(Binary("/")),
        &["$T == f64"],
        Whole("$0 * (1.0 / @as(f64, $1))"),
    ),
    fault("float-neg-subtracts-from-zero", Any(Unary("-")), &["$T == f64"], Whole("0.0 - $0")),
    fault("bit-cast-loses-sign", Any(Builtin("@bitCast")), &[], Part(0, "@abs(@as(f64, $0))")),
    // Branches and loops.
    fault("if-expression-swaps-branches", Any(Kind::IfExpression), &[], Part(0, "!($0)")),
    fault("else-if-never-taken", Any(Kind::ElseIf), &[], Part(0, "($0) and false")),
    fault("switch-swaps-later-arms", Any(Kind::Switch { on_enum: false }), &[], Swap(2, 3)),
    fault("enum-switch-swaps-arms", Any(Kind::Switch { on_enum: true }), &[], Swap(1, 2)),
    fault("range-ends-early", Any(Kind::Range), &[], Part(1, "@max($0, ($1) -| 1)")),
    fault("empty-range-runs-once", Any(Kind::Range), &[], Part(1, "@max(($0) +| 1, $1)")),
    fault("for-skips-first-element", Site::ForArray, &[], Part(0, "($0)[1..]")),
    fault("break-dropped", Any(Jump("break")), &[], DROPPED),
    fault("while-step-dropped", Any(Kind::Step), &[], DROPPED),
    fault("continue-dropped", Any(Jump("continue")), &[], DROPPED),
    fault("assert-loses-trap", Any(Kind::Assert), &[], Part(0, "($0 or true)")),
    // Aggregates and optionals.
    fault(
        "struct-swaps-like-fields",
        Any(Kind::Struct),
        &["@typeInfo($T).@\"struct\".fields[0].type == @typeInfo($T).@\"struct\".fields[1].type"],
        Swap(0, 1),
    ),
    fault("array-swaps-elements", Any(Kind::Array), &[], Swap(1, 2)),
    fault(
        "repeat-leaves-last-zero",
        Site::Repeat,
        &["($L == comptime_int or @typeInfo($L) == .int)"],
        Whole(".{ $0 } ** ($1 - 1) ++ .{ 0 }"),
    ),
    fault("index-loses-trap", Any(Kind::Index), &[], Part(1, "($1) % @typeInfo($L).array.len")),
    fault("field-store-dropped", Store(Kind::Field), &[], DROPPED),
    fault("element-store-dropped", Store(Kind::Index), &[], DROPPED),
    fault(
        "array-copy-misses-last",
        Store(Kind::Word),
        &["@typeInfo($L) == .array"],
        Whole("const $N = $0[$0.len - 1]; $$; $0[$0.len - 1] = $N"),
    ),
    fault("unwrap-loses-trap", Any(Kind::Unwrap), &[INTEGER], Whole("$0 orelse 0")),
    fault(
        "optional-zero-is-null",
        Any(Binary("!=")),
        &[
            "$R == @TypeOf(null)",
            "@typeInfo($L) == .optional",
            "@typeInfo(@typeInfo($L).optional.child) == .int",
        ],
        Whole("($0 orelse 0) != 0"),
    ),
    fault("null-store-dropped", Site::StoreNull, &[], DROPPED),
    // Calls, globals and constants.
    fault(
        "call-swaps-like-arguments",
        Any(Kind::Call),
        &["@typeInfo($L).@\"fn\".params[0].type.? == @typeInfo($L).@\"fn\".params[1].type.?"],
        Swap(1, 2),
    ),
    fault("discarded-call-dropped", Site::DiscardedCall, &[], DROPPED),
    fault("bare-return-dropped", Site::BareReturn, &[], DROPPED),
    fault(
        "global-stale-after-call",
        Any(Kind::Call),
        &[],
        Whole("($N: { const $Na = $G; defer $G = $Na; break :$N $$; })"),
    ),
    fault("global-starts-at-zero", Site::IntegerGlobal { mutable: true }, &[], Part(1, "0")),
    fault("i64-min-is-one-more", Literal("-9223372036854775808"), &[], Whole("($$ + 1)")),
    fault("two-to-the-32-is-one-less", Literal("4294967296"), &[], Whole("($$ - 1)")),
];
