//! The evaluator, against unbounded integers and the machine's own floats.

use fastrand::Rng;
use num_bigint::BigInt;
use smt_terms::{Bits, Float, Format, Memory, Op, Terms, Value, evaluate};

fn bits(width: u32, value: i128) -> Value {
    Value::Bits(Bits::from_signed(width, value))
}

fn apply(op: Op, args: &[Value]) -> Option<Value> {
    let mut terms = Terms::new(64, 8);
    let variables: Vec<_> = args.iter().map(|arg| terms.variable("v", arg.sort())).collect();
    let term = terms.apply(op, &variables).unwrap();
    evaluate(&terms, args, &Memory::filled(0)).unwrap().value(term).cloned()
}

/// `n` modulo 2^width.
fn at(width: u32, n: BigInt) -> Value {
    let low: BigInt = n & ((BigInt::from(1) << width) - 1);
    Value::Bits(Bits::from_le_bytes(width, &low.to_bytes_le().1))
}

#[test]
fn bitvectors_of_any_width() {
    let rng = &mut Rng::with_seed(1);
    for width in [1, 2, 7, 64, 127, 128, 129, 300].repeat(150) {
        let modulus: BigInt = BigInt::from(1) << width;
        let mut draw = || {
            let any = BigInt::from(rng.u128(..)).pow(3);
            let near = [BigInt::from(0), &modulus / 2, any, rng.u32(..=width).into()];
            (&near[rng.usize(..4)] + &modulus + rng.i8(-1..=1)) % &modulus
        };
        let (a, b): (BigInt, BigInt) = (draw(), draw());
        let signed = |n: &BigInt| if n * 2 >= modulus { n - &modulus } else { n.clone() };
        let (x, y, by_zero) = (signed(&a), signed(&b), b == 0.into());
        let count = u32::try_from(&b).unwrap_or(width).min(width);
        let args = [at(width, a.clone()), at(width, b.clone())];
        let negative = x < 0.into();
        for (op, expected) in [
            (Op::BvAdd, at(width, &a + &b)),
            (Op::BvSub, at(width, &a - &b)),
            (Op::BvMul, at(width, &a * &b)),
            (Op::BvAnd, at(width, &a & &b)),
            (Op::BvOr, at(width, &a | &b)),
            (Op::BvXor, at(width, &a ^ &b)),
            (Op::BvShl, at(width, &a << count)),
            (Op::BvLshr, at(width, &a >> count)),
            (Op::BvAshr, at(width, &x >> count)),
            (Op::BvUdiv, if by_zero { bits(width, -1) } else { at(width, &a / &b) }),
            (
                Op::BvSdiv,
                if by_zero {
                    bits(width, if negative { 1 } else { -1 })
                } else {
                    at(width, &x / &y)
                },
            ),
            (Op::BvUrem, at(width, if by_zero { a.clone() } else { &a % &b })),
            (Op::BvSrem, at(width, if by_zero { a.clone() } else { &x % &y })),
            (Op::BvUlt, Value::Bool(a < b)),
            (Op::BvUle, Value::Bool(a <= b)),
            (Op::BvSlt, Value::Bool(x < y)),
            (Op::BvSle, Value::Bool(x <= y)),
            (Op::Concat, at(2 * width, (&a << width) + &b)),
        ] {
            assert_eq!(apply(op.clone(), &args), Some(expected), "{op:?} {args:?}");
        }
        let low = rng.u32(..width);
        for (op, expected) in [
            (Op::BvNeg, at(width, &modulus - &a)),
            (Op::BvNot, at(width, &modulus - &a - 1)),
            (Op::SignExtend { to: width + 70 }, at(width + 70, x)),
            (Op::ZeroExtend { to: width + 70 }, at(width + 70, a.clone())),
            (Op::Extract { high: width - 1, low }, at(width - low, &a >> low)),
        ] {
            assert_eq!(apply(op.clone(), &args[..1]), Some(expected), "{op:?} {args:?}");
        }
    }
}

fn float(format: Format, value: f64) -> Value {
    Value::Float(Float::from_f64(format, value))
}

#[test]
fn doubles_are_the_machines() {
    let rng = &mut Rng::with_seed(2);
    let special = [0.0, -0.0, 1.0, -1.5, f64::NAN, f64::INFINITY, f64::MAX, 5e-324, -2147483648.9];
    let double = |value| float(Format::Double, value);
    for _ in 0..3000 {
        let [a, b, c] = [(); 3].map(|()| {
            [f64::from_bits(rng.u64(..)), rng.f64() * 5e9, special[rng.usize(..special.len())]]
                [rng.usize(..3)]
        });
        let args = [a, b, c].map(double);
        for (op, arity, expected) in [
            (Op::FpAdd, 2, double(a + b)),
            (Op::FpSub, 2, double(a - b)),
            (Op::FpMul, 2, double(a * b)),
            (Op::FpDiv, 2, double(a / b)),
            (Op::FpFma, 3, double(a.mul_add(b, c))),
            (Op::FpEq, 2, Value::Bool(a == b)),
            (Op::FpLt, 2, Value::Bool(a < b)),
            (Op::FpLeq, 2, Value::Bool(a <= b)),
            (Op::Eq, 2, Value::Bool(a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())),
            (Op::FloatFromFloat(Format::Single), 1, float(Format::Single, (a as f32).into())),
        ] {
            assert_eq!(
                apply(op.clone(), &args[..arity]),
                Some(expected),
                "{op:?} {a:e} {b:e} {c:e}"
            );
        }
        let fits = a > -2147483649.0 && a < 2147483648.0;
        assert_eq!(
            apply(Op::SignedFromFloat { to: 32 }, &args[..1]),
            fits.then(|| bits(32, a as i128))
        );
        let encoding = (!a.is_nan()).then(|| bits(64, a.to_bits().into()));
        assert_eq!(apply(Op::BitsFromFloat, &args[..1]), encoding);
        let n = rng.i128(..) >> rng.u32(..128);
        assert_eq!(
            apply(Op::FloatFromSigned(Format::Double), &[bits(200, n)]),
            Some(double(n as f64))
        );
    }
}

#[test]
fn each_format_has_its_precision() {
    for format in [Format::Half, Format::Single, Format::Double, Format::Extended, Format::Quad] {
        let through = |n: &BigInt| {
            let float = apply(Op::FloatFromSigned(format), &[at(400, n.clone())]);
            apply(Op::SignedFromFloat { to: 400 }, &[float.unwrap()])
        };
        let exactly = |n: BigInt| Some(at(400, n));
        let end: BigInt = BigInt::from(1) << format.significand();
        assert_eq!(through(&(1 - &end)), exactly(1 - &end), "{format:?}");
        assert_eq!(through(&(&end + 1)), exactly(end.clone()), "a tie goes to even");
        // Just above a tie, by a bit that is far below the first 128.
        let rounded = (format.exponent() > 8).then(|| exactly((&end + 2) << 200)).flatten();
        assert_eq!(through(&(((&end + 1) << 200) + 1)), rounded, "{format:?}");
    }
}

#[test]
fn roots_and_unsigned_conversions_are_the_hosts() {
    use smt_terms::{Bits, Float, Format, Memory, Op, Sort, Terms, Value, evaluate};
    let mut terms = Terms::new(64, 8);
    let n = terms.variable("n", Sort::Bits(64));
    let x = terms.build(Op::FloatFromBits(Format::Double), &[n]);
    let root = terms.build(Op::FpSqrt, &[x]);
    let whole = terms.build(Op::UnsignedFromFloat { to: 64 }, &[x]);
    let nearest = terms.build(Op::FloatFromUnsigned(Format::Double), &[n]);
    let edges = [0.0, -0.0, -0.5, -1.0, 4.0, 5e-324, f64::MAX, f64::INFINITY, 1.8e19, 1.9e19];
    let spread = (0..3000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 16));
    for bits in edges.map(f64::to_bits).into_iter().chain(spread) {
        let (x, float) =
            (f64::from_bits(bits), |x| Value::Float(Float::from_f64(Format::Double, x)));
        let integer = |n: u64| Value::Bits(Bits::new(64, n.into()));
        let found = evaluate(&terms, &[integer(bits)], &Memory::filled(0)).unwrap();
        assert_eq!(found.value(root), Some(&float(x.sqrt())), "{x:e}");
        assert_eq!(found.value(nearest), Some(&float(bits as f64)));
        let fits = x > -1.0 && x < 2_f64.powi(64);
        assert_eq!(found.value(whole), fits.then(|| integer(x as u64)).as_ref(), "{x:e}");
    }
}
