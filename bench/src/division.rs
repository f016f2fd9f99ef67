//! `bench division`: what it costs to prove the products that a compiler divides by, and whether a
//! multiplier that is off by one is refuted.

use anyhow::Result;
use cli_output::line;
use supervisor::Scratch;

use super::rules::verifiers::{Run, ours_alone};
use super::rules::write_pair;
use super::{Bound, Options, Target};

const CPU_SECONDS: Bound = Bound::AtMost(60.0);

const MODEL: &str = "(widths (N 32 64) (W 64 128) (TOP 63 127)
  (semantics (udiv.iN a b) (bvudiv a b))
  (semantics (sdiv.iN a b) (bvsdiv a b))
  (semantics (urem.iN a b) (bvurem a b))
  (semantics (srem.iN a b) (bvsrem a b))
  (semantics (umulh.iN a b) (extract TOP N (bvmul (zero_extend N W a) (zero_extend N W b))))
  (semantics (smulh.iN a b) (extract TOP N (bvmul (sign_extend N W a) (sign_extend N W b)))))";

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let (job, scratch) = (ours_alone(&options.rules)?.arg("--no-cache"), Scratch::new()?);
    let measure = |what: &str, error: i128| -> Result<Run> {
        let path =
            write_pair(&scratch.path().join("division.rules"), &rules(error).concat(), MODEL)?;
        let run = Run::of(job.clone().arg(path))?;
        line(format!("{what}: {run}"));
        Ok(run)
    };
    let right = measure("right multipliers", 0)?;
    let wrong = [measure("one too small", -1)?, measure("one too large", 1)?];
    let (all, refuted) = (rules(0).len() as f64, wrong.iter().map(|run| run.count("refuted")));
    Ok(vec![
        Target::new("Proved", right.count("discharged") as f64, Bound::AtLeast(all)),
        Target::new("Seconds of CPU for that", right.cpu_seconds, CPU_SECONDS),
        Target::new("Refuted", refuted.sum::<usize>() as f64, Bound::AtLeast(2.0 * all)),
    ])
}

/// A quotient and a remainder for each width, divisor and sign, with `error` added to each multiplier.
fn rules(error: i128) -> Vec<String> {
    let mut rules = Vec::new();
    for (bits, divisor) in [32, 64].into_iter().flat_map(|n| (3..=100).map(move |d| (n, d))) {
        let both = [("u", unsigned(bits, divisor, error)), ("s", signed(bits, divisor, error))];
        for (sign, quotient) in both {
            let remainder = format!("(bvsub x (bvmul {quotient} {divisor}))");
            rules.extend([("div", quotient), ("rem", remainder)].map(|(name, replacement)| {
                let pattern = format!("({sign}{name}.i{bits} x {divisor})");
                format!("(rule (simplify {pattern}) {replacement} (spec (= (result) (result))))\n")
            }));
        }
    }
    rules
}

/// The multiplier of the least shift at which its excess over `2^(bits + shift) / divisor` cannot
/// change a quotient, and that shift. A signed dividend is half as large, so twice the excess will do.
fn multiplier(bits: u32, divisor: i128, is_signed: bool) -> (i128, u32) {
    let at = |shift: u32| {
        let scale = 1_i128 << (bits + shift);
        // A negative dividend needs some excess, even for a power of two.
        let multiplier = (scale - i128::from(!is_signed)) / divisor + 1;
        let is_exact = multiplier * divisor - scale <= 1 << (shift + u32::from(is_signed));
        is_exact.then_some((multiplier, shift))
    };
    (0..bits).find_map(at).expect("a shift as wide as the divisor will do")
}

fn unsigned(bits: u32, divisor: i128, error: i128) -> String {
    let (multiplier, shift) = multiplier(bits, divisor, false);
    let high = format!("(umulh.i{bits} x {})", (multiplier + error) % (1 << bits));
    if multiplier < 1 << bits {
        return format!("(bvlshr {high} {shift})");
    }
    // The multiplier has one bit too many, which adds `x`; halving first keeps the sum in range.
    format!("(bvlshr (bvadd (bvlshr (bvsub x {high}) 1) {high}) {})", shift - 1)
}

fn signed(bits: u32, divisor: i128, error: i128) -> String {
    let (multiplier, shift) = multiplier(bits, divisor, true);
    let mut high = format!("(smulh.i{bits} x {})", multiplier + error);
    if multiplier + error >= 1 << (bits - 1) {
        high = format!("(bvadd {high} x)");
    }
    format!("(bvadd (bvashr {high} {shift}) (bvlshr x {}))", bits - 1)
}
