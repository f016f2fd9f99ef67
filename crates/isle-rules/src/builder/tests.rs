//! The identities and the operations on floats, held to the evaluator and to Rust's own floats.

use fastrand::Rng;
use smt_terms::{Bits, Memory, Op, Sort, TermId, Value, evaluate};

use super::Builder;
use crate::floats::{Floats, Rounding};

const BINARY: [Op; 13] = {
    use Op::*;
    [BvAdd, BvSub, BvMul, BvAnd, BvOr, BvXor, BvShl, BvLshr, BvAshr, BvUdiv, BvSdiv, BvUrem, BvSrem]
};
const COMPARISONS: [Op; 5] = [Op::Eq, Op::BvUlt, Op::BvUle, Op::BvSlt, Op::BvSle];

/// A term as it was asked for, and as the builder made it.
type Pair = [TermId; 2];

struct Generator {
    builder: Builder,
    rng: Rng,
    variables: [TermId; 2],
    made: Vec<Pair>,
}

impl Generator {
    fn apply(&mut self, op: Op, args: &[Pair]) -> Pair {
        let side = |side: usize| args.iter().map(|pair| pair[side]).collect::<Vec<_>>();
        let plain = self.builder.terms.build(op.clone(), &side(0));
        let pair = [plain, self.builder.build(op, &side(1))];
        self.made.push(pair);
        pair
    }

    fn truth(&mut self, depth: u32) -> Pair {
        let below = depth.saturating_sub(1);
        let (op, args) = match self.rng.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => return [self.builder.terms.boolean(self.rng.bool()); 2],
            1..=3 => {
                let width = self.rng.u32(1..=5);
                let op = self.rng.choice(COMPARISONS).unwrap();
                (op, vec![self.bits(width, depth), self.bits(width, depth)])
            }
            4 => (Op::Not, vec![self.truth(below)]),
            5 => (Op::Ite, vec![self.truth(below), self.truth(below), self.truth(below)]),
            _ => {
                let first = self.truth(below);
                let seconds = [first, self.apply(Op::Not, &[first]), self.truth(below)];
                let op = self.rng.choice([Op::And, Op::Or, Op::Eq]).unwrap();
                (op, vec![first, self.rng.choice(seconds).unwrap()])
            }
        };
        self.apply(op, &args)
    }

    fn bits(&mut self, width: u32, depth: u32) -> Pair {
        let (below, part) = (depth.saturating_sub(1), self.rng.u32(1..=width));
        let extension = [Op::ZeroExtend { to: width }, Op::SignExtend { to: width }];
        let extension = self.rng.choice(extension).unwrap();
        let (op, args) = match self.rng.u8(..if depth == 0 { 3 } else { 12 }) {
            0 => return [self.builder.number(width, self.rng.u128(..) & ((1 << part) - 1)); 2],
            1 | 2 => {
                let variable = [self.variables[self.rng.usize(..2)]; 2];
                let low = Op::Extract { high: part.min(3) - 1, low: 0 };
                (extension, vec![self.apply(low, &[variable])])
            }
            3 => (extension, vec![self.bits(part, below)]),
            4 | 5 => {
                let (low, above) = (self.rng.u32(..3), self.rng.u32(..3));
                let whole = self.bits(width + low + above, below);
                (Op::Extract { high: width + low - 1, low }, vec![whole])
            }
            6 if part < width => {
                (Op::Concat, vec![self.bits(part, below), self.bits(width - part, below)])
            }
            6 | 7 => {
                (self.rng.choice([Op::BvNot, Op::BvNeg]).unwrap(), vec![self.bits(width, below)])
            }
            8 => (Op::Ite, vec![self.truth(0), self.bits(width, below), self.bits(width, below)]),
            _ => {
                let op = self.rng.choice(BINARY).unwrap();
                (op, vec![self.bits(width, below), self.bits(width, below)])
            }
        };
        self.apply(op, &args)
    }
}

#[test]
fn each_identity_holds_for_all_values() {
    let mut simplified = 0;
    for seed in 0..60 {
        let mut builder = Builder::new();
        let variables = ["x", "y"].map(|name| builder.terms.variable(name, Sort::Bits(3)));
        let mut all = Generator { builder, rng: Rng::with_seed(seed), variables, made: Vec::new() };
        (0..150).for_each(|index| _ = all.truth(index % 4));
        simplified += all.made.iter().filter(|[plain, simple]| plain != simple).count();
        for both in 0..64 {
            let values = [both, both >> 3].map(|it| Value::Bits(Bits::new(3, it)));
            let terms = &all.builder.terms;
            let found = evaluate(terms, &values, &Memory::filled(0)).unwrap();
            for &[plain, simple] in &all.made {
                let op = terms.op(plain);
                assert_eq!(found.value(plain), found.value(simple), "{op:?}, seed {seed}");
            }
        }
    }
    assert!(simplified > 30_000, "{simplified}");
}

#[test]
fn floats_as_bits_are_rusts_floats() {
    let mut builder = Builder::new();
    let [x, y] = ["x", "y"].map(|name| builder.terms.variable(name, Sort::Bits(32)));
    let mut floats = Floats::of(&mut builder, 32).unwrap();
    type Operation = fn(f32, f32) -> f32;
    let numbers: [(TermId, Operation); 7] = [
        (floats.round(x, Rounding::Up), |x, _| x.ceil()),
        (floats.round(x, Rounding::Down), |x, _| x.floor()),
        (floats.round(x, Rounding::ToZero), |x, _| x.trunc()),
        (floats.round(x, Rounding::Nearest), |x, _| x.round_ties_even()),
        (floats.arithmetic(Op::FpMul, &[x, y]), |x, y| x * y),
        (floats.arithmetic(Op::FpDiv, &[x, y]), |x, y| x / y),
        (floats.arithmetic(Op::FpFma, &[x, y, x]), |x, y| x.mul_add(y, x)),
    ];
    let truths = [floats.less(x, y), floats.equal(x, y), floats.is_nan(x), floats.is_infinite(x)];

    let edges = [0.0, 1e-40, 0.3, 0.5, 0.7, 1.0, 1.5, 2.5, 3.5, 8388607.5, 8388608.0, 3e38];
    let mut rng = Rng::with_seed(0);
    let drawn = (0..20).map(|_| f32::from_bits(rng.u32(0x3e00_0000..0x4c00_0000)));
    let all = edges.into_iter().chain([f32::INFINITY, f32::NAN]).chain(drawn);
    let all: Vec<f32> = all.flat_map(|it| [it, -it]).collect();
    let bits = |float: f32| Value::Bits(Bits::new(32, float.to_bits().into()));
    for (&a, &b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        let found = evaluate(&builder.terms, &[bits(a), bits(b)], &Memory::filled(0)).unwrap();
        for (term, operation) in numbers {
            let expected = Some(operation(a, b)).filter(|it| !it.is_nan());
            let expected = bits(expected.unwrap_or(f32::from_bits(0x7fc0_0000)));
            assert_eq!(found.value(term), Some(&expected), "{a}, {b}");
        }
        let expected = [a < b, a == b, a.is_nan(), a.is_infinite()];
        assert_eq!(truths.map(|it| found.truth(it).unwrap()), expected, "{a}, {b}");
    }
}
