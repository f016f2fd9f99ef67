//! The stacked mutator: a few edits, drawn from a table, on top of each other.

mod draft;
mod edits;

use std::cell::RefCell;

use crate::random::Random;
use draft::Draft;

/// After each edit, one input in this many is done. Most finds are one or two edits away from their
/// parent, and each further edit may undo what the parent reached.
const STOP_ODDS: usize = 2;
/// The most edits to one input.
const MAX_EDITS: usize = 12;
/// One input in this many gets a token of the first favoured list, and no other edit. In a long
/// input, the right token would otherwise seldom meet the right place.
const GATE_ODDS: usize = 6;

/// Makes inputs from inputs. The same seed and calls give the same bytes.
///
/// ```
/// let mut mutator = cov_scout::Mutator::new(7, vec![b"SELECT".to_vec()]);
/// let mut mutants = std::iter::repeat_with(|| {
///     let mut input = b"1;".to_vec();
///     mutator.mutate(&mut input, b"another input", 16);
///     input
/// });
/// assert!(mutants.by_ref().take(1000).all(|input| input.len() <= 16));
/// assert!(mutants.take(10_000).any(|input| input == b"SELECT1;"));
/// ```
#[derive(Clone, Debug)]
pub struct Mutator {
    random: Random,
    tokens: Vec<Vec<u8>>,
    spare: Vec<u8>,
}

/// The tokens to try before the others, as lists of indices. Each list that is not empty is drawn
/// from as often as the whole dictionary.
pub(crate) type Favoured<'a> = [&'a [u32]; 3];

impl Mutator {
    /// A mutator that draws on this dictionary.
    pub fn new(seed: u64, tokens: Vec<Vec<u8>>) -> Mutator {
        Mutator { random: Random::new(seed), tokens, spare: Vec::new() }
    }

    /// Changes `input`, leaving it at most `max_len` bytes long. Parts of `donor` may be spliced in.
    pub fn mutate(&mut self, input: &mut Vec<u8>, donor: &[u8], max_len: usize) {
        self.mutate_favouring(input, donor, max_len, Favoured::default());
    }

    pub(crate) fn mutate_favouring(
        &mut self,
        input: &mut Vec<u8>,
        donor: &[u8],
        max_len: usize,
        favoured: Favoured<'_>,
    ) {
        input.truncate(max_len);
        let Mutator { random, tokens, spare } = self;
        // Text seldom has these bytes, and a binary format nearly always does.
        let binary = input.iter().take(64).any(|&byte| byte < b'\t');
        let mut draft =
            Draft { bytes: input, piece: spare, random, donor, tokens, favoured, max_len, binary };
        if !favoured[0].is_empty() && draft.random.one_in(GATE_ODDS) {
            return edits::put_nearest_token(&mut draft);
        }
        for _ in 0..MAX_EDITS {
            edits::apply_one(&mut draft);
            if draft.random.one_in(STOP_ODDS) {
                break;
            }
        }
    }
}

thread_local! {
    /// The mutator behind [`fuzzer_mutate`], whose callers have no way to pass one.
    static LENT: RefCell<Mutator> = RefCell::new(Mutator::new(0, Vec::new()));
}

pub(crate) fn lend(mutator: Mutator) {
    LENT.set(mutator);
}

/// The built-in mutator, for a custom one to call. It changes the first `size` bytes of `data`, and
/// returns the new size, which is at most `max_size`.
///
/// # Panics
///
/// If `size` or `max_size` is more than `data` holds.
pub fn fuzzer_mutate(data: &mut [u8], size: usize, max_size: usize) -> usize {
    assert!(size.max(max_size) <= data.len(), "`fuzzer_mutate` got a size beyond its buffer");
    let mut input = data[..size].to_vec();
    LENT.with_borrow_mut(|mutator| mutator.mutate(&mut input, &data[..size], max_size));
    data[..input.len()].copy_from_slice(&input);
    input.len()
}

/// Turns `input` into printable ASCII and white space, as libFuzzer's `-only_ascii` does.
pub fn make_ascii(input: &mut [u8]) {
    for byte in input {
        let low = *byte & 0x7f;
        *byte = if low.is_ascii_graphic() || low.is_ascii_whitespace() { low } else { b' ' };
    }
}
