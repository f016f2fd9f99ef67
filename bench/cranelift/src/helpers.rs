//! The external helpers whose work is done by a public function of Cranelift or of Rust.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64, Ieee128, Imm64};
use cranelift_codegen::ir::{TrapCode, Type};

use crate::facts::{DEFECT, Facts, meets_defect};
use crate::instructions::{TYPES, isle};
use crate::run::caught;

const SAMPLES: usize = 12;

/// What a helper gives, as an ISLE pattern; `None` if it does not match.
trait Shown {
    fn shown(self) -> Option<String>;
}

impl<T: Shown> Shown for Option<T> {
    fn shown(self) -> Option<String> {
        self?.shown()
    }
}

macro_rules! shown {
    ($it:ident: $($ty:ty),* => $text:expr) => {$(
        impl Shown for $ty {
            fn shown(self) -> Option<String> {
                let $it = self;
                Some($text)
            }
        }
    )*};
}

shown!(it: bool, u8, u16, u32, u64, u128 => it.to_string());
// ISLE cannot write the least `i128`, but takes its bits.
shown!(it: i8, i16, i32, i64, i128 => it.cast_unsigned().to_string());
shown!(it: Ieee16, Ieee32, Ieee64, Ieee128 => it.bits().to_string());
shown!(it: Type => isle(it));
shown!(it: IntCC => format!("(IntCC.{it:?})"));

/// The fact that the constructor `name` gives `result` for these arguments.
macro_rules! fact {
    ($facts:ident, $name:expr, [$($arg:expr),*], $result:expr) => {{
        let (name, args): (&str, &[Option<String>]) = (&$name, &[$($arg.shown()),*]);
        let args: Vec<&str> = args.iter().flatten().map(String::as_str).collect();
        $facts.gives(name, &format!("({name} {})", args.join(" ")), caught(|| $result.shown()));
    }};
}

/// The same for an extractor of one argument, on a value of the ISLE type `ty`.
fn extracts(facts: &mut Facts, name: &str, from: String, ty: &str, result: Option<String>) {
    let pattern = format!("({name} {})", result.as_deref().unwrap_or("_"));
    let (verdict, instances) = if result.is_some() { ("proved", 1) } else { ("vacuous", 0) };
    let rule =
        format!("(simplify v @ (iconst $I8 0)) (if-let {pattern} (let ((x {ty} {from})) x)) v");
    facts.rule(verdict, instances, name, &rule);
}

/// The plain form, which panics, and the checked one.
macro_rules! checked {
    ($facts:ident, $ty:ty, $($name:literal $args:tt $result:expr;)*) => {$(
        fact!($facts, format!("{}_checked_{}", stringify!($ty), $name), $args, $result);
        fact!($facts, format!("{}_{}", stringify!($ty), $name), $args, $result.expect("it fits"));
    )*};
}

macro_rules! each {
    ($facts:ident, $prefix:expr, $($name:literal $args:tt $result:expr;)*) => {$(
        fact!($facts, format!("{}_{}", $prefix, $name), $args, $result);
    )*};
}

macro_rules! conversions {
    ($facts:ident, $x:ident, $from:ty, $($to:ty),*) => {$({
        let (from, to, fitted) = (stringify!($from), stringify!($to), <$to>::try_from($x).ok());
        if from != to {
            fact!($facts, format!("{from}_try_into_{to}"), [$x], fitted);
            fact!($facts, format!("{from}_unwrap_into_{to}"), [$x], fitted.expect("it fits"));
            fact!($facts, format!("{from}_truncate_into_{to}"), [$x], $x as $to);
            if fitted.is_some() {
                fact!($facts, format!("{from}_into_{to}"), [$x], fitted);
            }
            extracts($facts, &format!("{to}_from_{from}"), $x.shown().expect("a number"), from, fitted.shown());
        }
    })*};
}

macro_rules! integers {
    ($facts:ident, $($ty:ty),*) => {$(for sample in 0..SAMPLES {
        let [x, y] = [(); 2].map(|()| $facts.integer(<$ty>::BITS) as $ty);
        let n = $facts.rng.u32(..<$ty>::BITS + 4);
        checked!($facts, $ty,
            "add" [x, y] x.checked_add(y); "sub" [x, y] x.checked_sub(y); "mul" [x, y] x.checked_mul(y);
            "div" [x, y] x.checked_div(y); "rem" [x, y] x.checked_rem(y); "neg" [x] x.checked_neg();
            "shl" [x, n] x.checked_shl(n); "shr" [x, n] x.checked_shr(n); "ilog2" [x] x.checked_ilog2();
        );
        each!($facts, stringify!($ty),
            "eq" [x, y] x == y; "ne" [x, y] x != y; "lt" [x, y] x < y; "gt" [x, y] x > y;
            "lt_eq" [x, y] x <= y; "gt_eq" [x, y] x >= y; "lt_eq" [x, x] true; "gt" [x, x] false;
            "and" [x, y] x & y; "or" [x, y] x | y; "xor" [x, y] x ^ y; "not" [x] !x;
            "wrapping_add" [x, y] x.wrapping_add(y); "wrapping_sub" [x, y] x.wrapping_sub(y);
            "wrapping_mul" [x, y] x.wrapping_mul(y); "wrapping_div" [x, y] x.wrapping_div(y);
            "wrapping_shl" [x, n] x.wrapping_shl(n); "wrapping_shr" [x, n] x.wrapping_shr(n);
            "wrapping_neg" [x] x.wrapping_neg(); "rotl" [x, n] x.rotate_left(n); "rotr" [x, n] x.rotate_right(n);
            "leading_zeros" [x] x.leading_zeros(); "leading_ones" [x] x.leading_ones();
            "trailing_zeros" [x] x.trailing_zeros(); "trailing_ones" [x] x.trailing_ones();
            "cast_signed" [x] x; "cast_unsigned" [x] x;
        );
        let tests = [("zero", x == 0), ("non_zero", x != 0), ("odd", x & 1 == 1), ("even", x & 1 == 0)];
        for (test, truth) in tests.into_iter().chain([("power_of_two", x.count_ones() == 1)]) {
            let (ty, shown) = (stringify!($ty), x.shown().expect("a number"));
            fact!($facts, format!("{ty}_is_{test}"), [x], truth);
            extracts($facts, &format!("{ty}_extract_{test}"), shown, ty, truth.then_some(x).shown());
        }
        if sample % 2 == 0 {
            conversions!($facts, x, $ty, u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);
        }
    })*};
}

macro_rules! floats {
    ($facts:ident, $ty:ident, $bits:literal, |$x:ident, $y:ident| $($more:tt)*) => {
        for _ in 0..3 * SAMPLES {
            let [$x, $y] = [(); 2].map(|()| $ty::with_bits($facts.float($bits) as _));
            each!($facts, concat!("f", $bits),
                "neg" [$x] -$x; "abs" [$x] $x.abs(); "copysign" [$x, $y] $x.copysign($y);
                $($more)*
            );
            let is_defective = meets_defect($bits, $x.bits().into(), $y.bits().into());
            for (name, result) in [("min", $x.minimum($y)), ("max", $x.maximum($y))] {
                let name = format!("f{}_{name}", $bits);
                let call = format!("({name} {} {})", $x.bits(), $y.bits());
                $facts.gives(if is_defective { DEFECT } else { &name }, &call, Ok(result.non_nan().shown()));
            }
        }
    };
}

macro_rules! arithmetic {
    ($facts:ident, $ty:ident, $float:ty, $bits:literal) => {
        floats!($facts, $ty, $bits, |x, y|
            "add" [x, y] (x + y).non_nan(); "sub" [x, y] (x - y).non_nan();
            "mul" [x, y] (x * y).non_nan(); "div" [x, y] (x / y).non_nan();
            "sqrt" [x] x.sqrt().non_nan(); "ceil" [x] x.ceil().non_nan(); "floor" [x] x.floor().non_nan();
            "trunc" [x] x.trunc().non_nan(); "nearest" [x] x.round_ties_even().non_nan();
        );
        for _ in 0..SAMPLES {
            let n = $facts.integer(64) as u64;
            // They are not declared pure, so they cannot stand in an `if-let`.
            for (name, float) in [("uint", n as $float), ("sint", n.cast_signed() as $float)] {
                let (name, made) = (format!("f{}_from_{name}", $bits), format!("f{0}const $F{0}", $bits));
                let bits = $ty::with_float(float).bits();
                $facts.rule("proved", 1, &name, &format!("(simplify ({made} {bits})) ({made} ({name} {n}))"));
            }
        }
    };
}

pub fn add(facts: &mut Facts) {
    integers!(facts, u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);
    floats!(facts, Ieee16, 16, |x, y|);
    floats!(facts, Ieee128, 128, |x, y|);
    arithmetic!(facts, Ieee32, f32, 32);
    arithmetic!(facts, Ieee64, f64, 64);
    for _ in 0..SAMPLES {
        let x = facts.integer(64) as u64;
        each!(facts, "u64", "bswap16" [x] (x as u16).swap_bytes(); "bswap32" [x] (x as u32).swap_bytes(); "bswap64" [x] x.swap_bytes(););
    }
    for &code in IntCC::all() {
        let rule = |name: &str, result: IntCC| {
            let [code, result] = [code, result].map(|it| it.shown().expect("a code"));
            format!(
                "(simplify (icmp $I8 {result} x @ (value_type $I8) y)) (icmp $I8 ({name} {code}) x y)"
            )
        };
        facts.rule("proved", 1, "intcc_complement", &rule("intcc_complement", code.complement()));
        facts.rule("proved", 1, "intcc_swap_args", &rule("intcc_swap_args", code.swap_args()));
        fact!(facts, "signed_cond_code", [code], (code != code.unsigned()).then_some(code));
    }
    each!(facts, "trap_code",
        "division_by_zero" [] TrapCode::INTEGER_DIVISION_BY_ZERO.as_raw().get();
        "integer_overflow" [] TrapCode::INTEGER_OVERFLOW.as_raw().get();
        "bad_conversion_to_integer" [] TrapCode::BAD_CONVERSION_TO_INTEGER.as_raw().get();
    );
    TYPES.into_iter().for_each(|ty| of_type(facts, ty));
}

fn of_type(facts: &mut Facts, ty: Type) {
    let (bits, is_vector, has_ints) = (ty.bits(), ty.is_vector(), ty.lane_type().is_int());
    each!(facts, "ty", "bits" [ty] bits; "bits_u16" [ty] bits; "bits_u64" [ty] bits; "lane_count" [ty] ty.lane_count(););
    fact!(facts, "lane_type", [ty], ty.lane_type());
    if ty.half_width().is_none_or(|half| TYPES.contains(&half)) {
        fact!(facts, "ty_half_width", [ty], ty.half_width());
    }
    for (name, passes) in [
        ("fits_in_16", bits <= 16),
        ("fits_in_32", bits <= 32),
        ("fits_in_64", bits <= 64),
        ("ty_int", ty.is_int()),
        ("ty_scalar_float", ty.is_float()),
        ("ty_int_ref_scalar_64_extract", ty.is_int() && bits <= 64),
        ("ty_vec64", is_vector && bits == 64),
        ("ty_vec128", is_vector && bits == 128),
        ("ty_vec128_int", is_vector && bits == 128 && has_ints),
        ("ty_int_vec128", has_ints && (!is_vector || bits == 128)),
    ] {
        extracts(facts, name, isle(ty), "Type", passes.then_some(ty).shown());
    }
    fact!(facts, "ty_vector_not_float", [ty], (is_vector && has_ints).then_some(ty));
    if ty.is_int() && bits <= 64 {
        let (x, (least, most)) = (facts.integer(64) as i64, ty.bounds(true));
        let mask = ty.bounds(false).1;
        each!(facts, "ty", "umax" [ty] mask; "mask" [ty] mask; "smin" [ty] least & mask; "smax" [ty] most;);
        fact!(facts, "imm64_masked", [ty, x], Imm64::new(x).zero_extend_from_width(bits).bits());
        fact!(
            facts,
            "i64_sextend_imm64",
            [ty, x],
            Imm64::new(x).sign_extend_from_width(bits).bits()
        );
    }
}
