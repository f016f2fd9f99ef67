//! The user's code as the macros hand it over, and the decoding of its input.

use std::fmt::Debug;
use std::io::{self, Write};

use arbitrary::{Arbitrary, Unstructured};

use crate::{Corpus, wire};

/// The body of `fuzz_mutator!`.
pub type Mutate = fn(&mut [u8], usize, usize, u32) -> usize;
/// The body of `fuzz_crossover!`.
pub type Cross = fn(&[u8], &[u8], &mut [u8], u32) -> usize;

/// The functions that `fuzz_target!` defines in the user's crate.
#[derive(Clone, Copy)]
pub struct Target {
    /// The `init:` clause.
    pub init: fn(),
    /// Decodes an input, and runs the body on it.
    pub call: fn(Call<'_>) -> Corpus,
    /// Does nothing, but has a coverage counter. The scout calls it before each input, so the
    /// profile tells which input was running, even after the process has died.
    pub tick: fn(),
    /// The custom mutator.
    pub mutator: Option<Mutate>,
    /// The custom crossover.
    pub crossover: Option<Cross>,
}

/// An input on its way to the body of a target.
pub struct Call<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) action: Action,
}

/// What to do with a decoded input.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Run,
    Print,
    PrintOnOneLine,
}

impl<'a> Call<'a> {
    pub(crate) fn run(bytes: &'a [u8]) -> Self {
        Call { bytes, action: Action::Run }
    }

    /// Hands the bytes over as they are.
    pub fn with_bytes<R: Into<Corpus>>(self, body: impl FnOnce(&'a [u8]) -> R) -> Corpus {
        if self.action == Action::Run { body(self.bytes).into() } else { Corpus::Reject }
    }

    /// Decodes as `libfuzzer-sys` does, so that one file means one value under both.
    pub fn with_arbitrary<T, R>(self, body: impl FnOnce(T) -> R) -> Corpus
    where
        T: Arbitrary<'a> + Debug,
        R: Into<Corpus>,
    {
        let value = if self.bytes.len() < T::size_hint(0).0 {
            Err(arbitrary::Error::NotEnoughData)
        } else {
            T::arbitrary_take_rest(Unstructured::new(self.bytes))
        };
        // Only the showing of a value can fail here, and no verdict rests on that.
        let _ = match (value, self.action) {
            (Ok(value), Action::Run) => return body(value).into(),
            (Err(_), Action::Run) => Ok(()),
            (Ok(value), Action::Print) => write!(io::stdout(), "{}{value:#?}", wire::SHOWN),
            (Ok(value), Action::PrintOnOneLine) => write!(io::stdout(), "{}{value:?}", wire::SHOWN),
            (Err(error), _) => write!(io::stdout(), "{}(no value: {error})", wire::SHOWN),
        };
        Corpus::Reject
    }
}
