//! Each instruction at each choice of types that Cranelift's IR verifier takes, on the interpreter.

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::*;

use crate::facts::{DEFECT, Facts, meets_defect};
use crate::run::{Ending, canonical, interpret, is_valid, parse};

const SAMPLES: usize = 10;

pub const TYPES: [Type; 21] = [
    I8, I16, I32, I64, I128, F16, F32, F64, F128, I8X16, I16X8, I32X4, I64X2, F16X8, F32X4, F64X2,
    I8X8, I16X4, I32X2, F16X4, F32X2,
];

/// Each letter is an operand: `r` has the result's type, and `a` any type, which is the same for
/// each `a`. The verifier says which of those are right. A row that starts with `.` names its type.
const TABLE: &[(&str, &str)] = &[
    ("ineg iabs popcnt bitrev clz cls ctz bswap bnot fneg fabs", "a"),
    ("swiden_low swiden_high uwiden_low uwiden_high", "a"),
    ("bmask uextend sextend ireduce splat scalar_to_vector fcvt_from_uint fcvt_from_sint", ".a"),
    ("iadd isub imul umulhi smulhi smin umin smax umax band bor bxor fcopysign iconcat", "aa"),
    ("icmp fcmp", "aa"),
    ("ishl ushr sshr rotl rotr", "ra"),
    ("select select_spectre_guard bitselect", "arr"),
    ("sqrt ceil floor trunc nearest", "a"),
    ("fadd fsub fmul fdiv fmin fmax", "aa"),
    ("fma", "aaa"),
    (TRAPPING, "aa"),
];
const TRAPPING: &str = "udiv sdiv urem srem uadd_overflow_trap";
const ANY_NAN: &str = "sqrt ceil floor trunc nearest fadd fsub fmul fdiv fmin fmax fma";

fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

pub fn isle(ty: Type) -> String {
    format!("${ty}").to_uppercase()
}

/// `is_made` is for a right side, where `iconcat` takes the type of a half.
fn constant(ty: Type, bits: u128, is_made: bool) -> String {
    let name = if ty.is_vector() {
        "v".into()
    } else if ty.is_float() {
        ty.to_string()
    } else {
        "i".into()
    };
    if ty != I128 {
        return format!("({name}const {} {bits:#x})", isle(ty));
    }
    let [low, high] = [bits as u64, (bits >> 64) as u64].map(|it| constant(I64, it.into(), false));
    format!("(iconcat {} {low} {high})", isle(if is_made { I64 } else { I128 }))
}

/// An instruction's immediates before and after its operands, in CLIF and in ISLE.
struct Immediates {
    clif: [String; 2],
    isle: [String; 2],
}

fn immediates(name: &str) -> Vec<Immediates> {
    let before = |clif: String, isle: String| Immediates {
        clif: [clif, "".into()],
        isle: [isle, "".into()],
    };
    match name {
        "icmp" => IntCC::all()
            .iter()
            .map(|it| before(it.to_string(), format!("(IntCC.{it:?})")))
            .collect(),
        "fcmp" => FloatCC::all()
            .iter()
            .map(|it| before(it.to_string(), format!("(FloatCC.{it:?})")))
            .collect(),
        "uadd_overflow_trap" => {
            vec![Immediates { clif: ["".into(), ", user7".into()], isle: ["".into(), "7".into()] }]
        }
        _ => vec![before("".into(), "".into())],
    }
}

pub fn add(facts: &mut Facts) {
    for &(names, letters) in TABLE {
        for name in names.split(' ') {
            let all = immediates(name);
            let mut typings = 0;
            for (result, any) in TYPES.into_iter().flat_map(|r| TYPES.map(|a| (r, a))) {
                // The verifier leaves this to the documentation.
                if name.starts_with("fcvt") && result.lane_count() != any.lane_count() {
                    continue;
                }
                let types = letters
                    .trim_start_matches('.')
                    .chars()
                    .map(|it| if it == 'r' { result } else { any });
                let case = Case {
                    name,
                    result,
                    types: types.collect(),
                    is_named: letters.starts_with('.'),
                };
                typings += all.iter().take_while(|immediates| case.add(facts, immediates)).count();
            }
            // With a fact at each typing, their count shows that the verifier under test has no other.
            let blanks =
                "_ ".repeat(letters.trim_start_matches('.').len() + usize::from(all.len() > 1));
            match name {
                _ if is_in(TRAPPING, name) => {
                    let (pattern, tail) = ("x y", &all[0].isle[1]);
                    let same = format!(
                        "(simplify_skeleton ({name} {pattern} {tail})) ({name} {pattern} {tail})"
                    );
                    facts.rule("proved", typings, name, &same);
                }
                _ => facts.rule(
                    "proved",
                    typings,
                    name,
                    &format!("(simplify v @ ({name} _ {blanks})) v"),
                ),
            }
        }
    }
    conditional_traps(facts);
}

struct Case<'a> {
    name: &'a str,
    result: Type,
    types: Vec<Type>,
    is_named: bool,
}

impl Case<'_> {
    /// Gives whether it is well typed.
    fn add(
        &self,
        facts: &mut Facts,
        Immediates { clif, isle: [first, last] }: &Immediates,
    ) -> bool {
        let Case { name, result, .. } = *self;
        let list = |show: &dyn Fn(usize, Type) -> String| {
            self.types
                .iter()
                .enumerate()
                .map(|(at, ty)| show(at, *ty))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let text = format!(
            "function %f({}) -> {result} {{\nblock0({}):\nv9 = {name}{} {} {}{}\nreturn v9\n}}",
            list(&|_, ty| ty.to_string()),
            list(&|at, ty| format!("v{at}: {ty}")),
            if self.is_named { format!(".{result}") } else { String::new() },
            clif[0],
            list(&|at, _| format!("v{at}")),
            clif[1],
        );
        let Some(function) = parse(&text).and_then(|mut all| all.pop()).filter(is_valid) else {
            return false;
        };
        let typed: String =
            self.types.iter().map(|ty| format!("(value_type {}) ", isle(*ty))).collect();
        if !is_in(TRAPPING, name) {
            facts.rule(
                "proved",
                1,
                "typing",
                &format!("(simplify v @ ({name} {} {first} {typed})) v", isle(result)),
            );
        }
        for _ in 0..SAMPLES {
            let mut bits: Vec<u128> = self.types.iter().map(|ty| draw(facts, *ty)).collect();
            if facts.rng.u8(..6) == 0 && self.types.get(1) == self.types.first() {
                bits[1] = bits[0];
            }
            let pairs = || self.types.iter().copied().zip(bits.iter().copied());
            let args: Vec<_> = pairs()
                .map(|(ty, it)| DataValue::read_from_slice_le(&it.to_le_bytes(), ty))
                .collect();
            let operands: String = pairs().map(|(ty, it)| constant(ty, it, false) + " ").collect();
            let skeleton = format!("(simplify_skeleton ({name} {operands}{last}))");
            let pure = format!("({name} {} {first} {operands})", isle(result));
            let rule = match interpret(&function, &args) {
                Some(Ending::Traps(code)) => {
                    format!(
                        "{skeleton} (replace_with_val (trapz (iconst $I8 0) {code}) {})",
                        constant(result, 0, true)
                    )
                }
                Some(Ending::Returns(Some(value))) if is_in(TRAPPING, name) => {
                    format!("{skeleton} {}", constant(result, value, true))
                }
                Some(Ending::Returns(Some(value)))
                    if !result.is_vector() || result.bits() == 128 =>
                {
                    let value = if is_in(ANY_NAN, name) { canonical(result, value) } else { value };
                    format!("(simplify {pure}) {}", constant(result, value, true))
                }
                // No rule can make a constant of 8 bytes, so the pattern has it.
                Some(Ending::Returns(Some(value)))
                    if !is_in(ANY_NAN, name) || !has_nan(result, value) =>
                {
                    format!(
                        "(simplify (select _ (iconst $I8 1) {pure} v @ {})) v",
                        constant(result, value, false)
                    )
                }
                _ => continue,
            };
            let width = self.types[0].lane_bits();
            let mut lanes = (0..self.types[0].lane_count()).map(|lane| lane * width);
            let is_defective = is_in("fcmp fmin fmax", name)
                && lanes.any(|at| meets_defect(width, bits[0] >> at, bits[1] >> at));
            facts.rule("proved", 1, if is_defective { DEFECT } else { name }, &rule);
        }
        true
    }
}

/// Only a NaN is the same with any sign.
fn has_nan(ty: Type, value: u128) -> bool {
    let signs = (1..=ty.lane_count()).map(|lane| 1 << (lane * ty.lane_bits() - 1));
    signs.into_iter().any(|sign: u128| canonical(ty, value) == canonical(ty, value ^ sign))
}

fn draw(facts: &mut Facts, ty: Type) -> u128 {
    let width = ty.lane_bits();
    let mut lane =
        || if ty.lane_type().is_float() { facts.float(width) } else { facts.integer(width) };
    (0..ty.lane_count()).map(|index| lane() << (index * width)).sum()
}

fn conditional_traps(facts: &mut Facts) {
    for (name, ty) in ["trapz", "trapnz"]
        .into_iter()
        .flat_map(|name| TYPES[..5].iter().map(move |ty| (name, *ty)))
    {
        let text = format!("function %f({ty}) {{\nblock0(v0: {ty}):\n{name} v0, user7\nreturn\n}}");
        let function = parse(&text).and_then(|mut all| all.pop()).expect("it is CLIF");
        for bits in [0, 1, 1_u128 << (ty.bits() - 1)] {
            let replacement = match interpret(
                &function,
                &[DataValue::read_from_slice_le(&bits.to_le_bytes(), ty)],
            ) {
                Some(Ending::Traps(code)) => format!("(trapz (iconst $I8 0) {code})"),
                Some(Ending::Returns(_)) => "(remove_inst)".into(),
                None => continue,
            };
            facts.rule(
                "proved",
                1,
                name,
                &format!(
                    "(simplify_skeleton ({name} {} 7)) {replacement}",
                    constant(ty, bits, false)
                ),
            );
        }
    }
}
