//! Facts as ISLE rules. A rule's name gives the verdict and the count of proved instances that it
//! must get, and the term that it is about: `proved.1.iadd.17`.

use fastrand::Rng;

/// Stands for the term in a fact that Cranelift gets wrong: its `f16` and `f128` take a zero to be
/// equal to every number. `fixtures/isle/cranelift-bugs/` shows it.
pub const DEFECT: &str = "known_defect";

/// Whether floats of this width meet that defect when they are compared.
pub fn meets_defect(width: u32, x: u128, y: u128) -> bool {
    let is_zero = |bits: u128| bits << (129 - width) == 0;
    matches!(width, 16 | 128) && is_zero(x) != is_zero(y)
}

pub struct Facts {
    pub rng: Rng,
    count: usize,
}

impl Facts {
    pub fn new(seed: u64) -> Facts {
        println!("(extern const $F16X4 Type) (extern const $F32X2 Type)");
        Facts { rng: Rng::with_seed(seed), count: 0 }
    }

    pub fn rule(&mut self, verdict: &str, instances: usize, term: &str, rule: &str) {
        self.count += 1;
        println!("(rule {verdict}.{instances}.{term}.{} {rule})", self.count);
    }

    /// That `expr` matches `pattern`; or with none that it fails, or with an error that it panics.
    pub fn gives(&mut self, term: &str, expr: &str, pattern: Result<Option<String>, String>) {
        let (verdict, instances) = match pattern {
            Ok(Some(_)) => ("proved", 1),
            Ok(None) => ("vacuous", 0),
            Err(_) => ("panics", 0),
        };
        let pattern = pattern.ok().flatten().unwrap_or("_".into());
        self.rule(
            verdict,
            instances,
            term,
            &format!("(simplify v @ (iconst $I8 0)) (if-let {pattern} {expr}) v"),
        );
    }

    /// Bits of this width, often near 0, a power of two or the width itself.
    pub fn integer(&mut self, width: u32) -> u128 {
        let near = match self.rng.u8(..6) {
            0 => 0,
            1 => 1 << (width - 1),
            2 => 1 << self.rng.u32(..width),
            3 => self.rng.u128(..=u128::from(width)),
            _ => self.rng.u128(..),
        };
        near.wrapping_add([0, 0, 1, u128::MAX][self.rng.usize(..4)]) & u128::MAX >> (128 - width)
    }

    /// The bits of a float: often a zero, an infinity, a NaN, or a small number of quarters.
    pub fn float(&mut self, width: u32) -> u128 {
        let exponent = [5, 8, 11, 15][width.ilog2() as usize - 4];
        let (fraction, most) = (width - 1 - exponent, (1 << exponent) - 1);
        let any = self.integer(fraction);
        let (power, digits) = match self.rng.u8(..8) {
            0 => (0, 0),
            1 => (0, any),
            2 => (most, 0),
            3 => (most, any),
            4 => (self.rng.u128(..most), any),
            _ => (most / 2 - 2 + self.rng.u128(..5), self.rng.u128(..8) << (fraction - 3)),
        };
        (self.rng.u128(..2) << exponent | power) << fraction | digits
    }
}
