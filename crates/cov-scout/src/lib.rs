//! What is linked into a fuzz target in place of `libfuzzer-sys`.
//!
//! This crate owns [`fuzz_target!`] and its companions, the [`Mutator`], and the scout: a loop that
//! mutates inputs inside the target, and watches the target's own coverage counters. A program
//! made with the macro runs one input, from a file argument or from standard input, unless
//! `cov-cargo` starts it as a scout.
//!
//! It only proposes. It admits nothing to a corpus and judges no failure: a fresh process does
//! both. It reads no coverage map either, since it travels as source into users' builds and
//! depends on nothing but `arbitrary`.
//!
//! ```
//! use cov_scout::Mutator;
//!
//! let mutant = |seed| {
//!     let mut input = b"let x = 1;".to_vec();
//!     Mutator::new(seed, vec![b"while".to_vec()]).mutate(&mut input, b"f(y)", 64);
//!     input
//! };
//! assert_eq!(mutant(1), mutant(1));
//! assert_ne!(mutant(1), mutant(2));
//! ```

// Public only because the macros expand to its names in the user's crate.
#[doc(hidden)]
pub mod expansion;
mod macros;
mod memory;
mod mutator;
mod random;
mod scout;
mod stack;
mod target;
#[expect(dead_code, reason = "the rest is the host's end, in `cov-cargo`")]
mod wire;

pub use arbitrary;
pub use mutator::{Mutator, fuzzer_mutate, make_ascii};

/// What a target says of its input. Targets match on it as `libfuzzer-sys` defines it, so it will
/// not grow.
#[derive(Debug)]
pub enum Corpus {
    /// Keep the input, if it reaches something new.
    Keep,
    /// Never keep the input.
    Reject,
}

impl From<()> for Corpus {
    fn from((): ()) -> Corpus {
        Corpus::Keep
    }
}
