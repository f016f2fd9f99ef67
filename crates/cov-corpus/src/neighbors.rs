//! The inputs that are one byte operation away from a given one, in a fixed order.

use std::collections::HashSet;
use std::fmt;
use std::iter::{FusedIterator, successors};
use std::ops::Range;

use crate::Dictionary;

/// The ends of a byte's range, signed and unsigned.
const BOUNDARY_VALUES: [u8; 4] = [0x00, 0x7f, 0x80, 0xff];

/// The documented order. Users' budgets select prefixes of it, so it can only grow at its end.
const OPERATIONS: [for<'a> fn(&Neighbors<'a>) -> Edits<'a>; 8] =
    [bit_flips, boundary_values, steps, deletions, insertions, duplications, splices, tokens];

/// Every input that one byte operation makes of `input`, each once, and never `input` itself.
///
/// Positions rise from the start. A run is 1, 2, 4, … bytes wide, the narrowest first.
///
/// 1. Bit flips: at each position, bits 0 to 7.
/// 2. Boundary values: at each position, `00`, `7f`, `80`, `ff`.
/// 3. Steps of one: at each position, plus one and minus one, wrapping.
/// 4. Deletions: for each width, the run at each position.
/// 5. Insertions: in each gap, the four boundary values.
/// 6. Duplications: for each width, the run at each position, repeated in place.
/// 7. Splices: for each partner, the input up to each position and the partner from there on;
///    then the whole input and the whole partner.
/// 8. Tokens: for each token, at each position, inserted and then written over what is there.
///
/// Nothing is made before it is asked for, so a budget is [`Iterator::take`]:
///
/// ```
/// let first: Vec<Vec<u8>> = cov_corpus::neighboring_inputs(b"a").take(3).collect();
/// assert_eq!(first, [b"`", b"c", b"e"]);
/// ```
pub fn neighboring_inputs(input: &[u8]) -> Neighbors<'_> {
    Neighbors {
        input,
        partners: Vec::new(),
        tokens: Vec::new(),
        max_len: usize::MAX,
        operations_begun: 0,
        edits: Box::new(std::iter::empty()),
        given: HashSet::from([blake3::hash(input)]),
    }
}

/// The iterator of [`neighboring_inputs`]. It holds 32 bytes for each neighbour it has given.
#[must_use = "no neighbour is made until it is asked for"]
pub struct Neighbors<'a> {
    input: &'a [u8],
    partners: Vec<&'a [u8]>,
    tokens: Vec<&'a [u8]>,
    max_len: usize,
    operations_begun: usize,
    edits: Edits<'a>,
    given: HashSet<blake3::Hash>,
}

impl<'a> Neighbors<'a> {
    /// Adds inputs to splice with.
    pub fn with_splices<P>(mut self, partners: impl IntoIterator<Item = &'a P>) -> Self
    where
        P: AsRef<[u8]> + ?Sized + 'a,
    {
        self.partners.extend(partners.into_iter().map(AsRef::as_ref));
        self
    }

    /// Adds a dictionary's tokens.
    pub fn with_tokens(mut self, dictionary: &'a Dictionary) -> Self {
        self.tokens.extend(dictionary.tokens().iter().map(Vec::as_slice));
        self
    }

    /// Leaves out the neighbours that are longer than this. The others keep their order.
    pub fn max_len(mut self, bytes: usize) -> Self {
        self.max_len = bytes;
        self
    }
}

impl Iterator for Neighbors<'_> {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            let Some(Edit(range, patch)) = self.edits.next() else {
                self.edits = OPERATIONS.get(self.operations_begun)?(self);
                self.operations_begun += 1;
                continue;
            };
            let parts = [&self.input[..range.start], patch.bytes(), &self.input[range.end..]];
            if parts.iter().map(|part| part.len()).sum::<usize>() <= self.max_len {
                let neighbor = parts.concat();
                if self.given.insert(blake3::hash(&neighbor)) {
                    return Some(neighbor);
                }
            }
        }
    }
}

impl FusedIterator for Neighbors<'_> {}

impl fmt::Debug for Neighbors<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Neighbors").field("input", &self.input).finish_non_exhaustive()
    }
}

/// A range of the input, and what stands in its place.
struct Edit<'a>(Range<usize>, Patch<'a>);

type Edits<'a> = Box<dyn Iterator<Item = Edit<'a>> + Send + 'a>;

enum Patch<'a> {
    Byte(u8),
    Bytes(&'a [u8]),
}

impl Patch<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Patch::Byte(byte) => std::slice::from_ref(byte),
            Patch::Bytes(bytes) => bytes,
        }
    }
}

fn replacements<const N: usize>(input: &[u8], values: fn(u8) -> [u8; N]) -> Edits<'_> {
    Box::new(input.iter().enumerate().flat_map(move |(at, &byte)| {
        values(byte).map(|value| Edit(at..at + 1, Patch::Byte(value)))
    }))
}

fn runs(len: usize) -> impl Iterator<Item = Range<usize>> {
    successors(Some(1usize), |width| width.checked_mul(2))
        .take_while(move |&width| width <= len)
        .flat_map(move |width| (0..=len - width).map(move |at| at..at + width))
}

fn bit_flips<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    replacements::<8>(of.input, |byte| std::array::from_fn(|bit| byte ^ (1 << bit)))
}

fn boundary_values<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    replacements(of.input, |_| BOUNDARY_VALUES)
}

fn steps<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    replacements(of.input, |byte| [byte.wrapping_add(1), byte.wrapping_sub(1)])
}

fn deletions<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    Box::new(runs(of.input.len()).map(|run| Edit(run, Patch::Bytes(&[]))))
}

fn insertions<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    let gaps = 0..=of.input.len();
    Box::new(gaps.flat_map(|at| BOUNDARY_VALUES.map(|value| Edit(at..at, Patch::Byte(value)))))
}

fn duplications<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    let input = of.input;
    Box::new(runs(input.len()).map(move |run| Edit(run.end..run.end, Patch::Bytes(&input[run]))))
}

fn splices<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    let len = of.input.len();
    Box::new(of.partners.clone().into_iter().flat_map(move |partner| {
        (0..=len.min(partner.len()))
            .map(move |at| Edit(at..len, Patch::Bytes(&partner[at..])))
            .chain([Edit(len..len, Patch::Bytes(partner))])
    }))
}

fn tokens<'a>(of: &Neighbors<'a>) -> Edits<'a> {
    let len = of.input.len();
    Box::new(of.tokens.clone().into_iter().flat_map(move |token| {
        (0..=len).flat_map(move |at| {
            [at, len.min(at + token.len())].map(|end| Edit(at..end, Patch::Bytes(token)))
        })
    }))
}
