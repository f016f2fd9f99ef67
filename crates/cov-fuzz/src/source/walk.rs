//! The systematic changes to a new input, likeliest first.
//!
//! At a few hundred executions a second, chance takes minutes to get one byte right. But an input
//! that has just passed one check usually meets the next at the following byte, where 256 tries
//! are certain.

use std::iter::once_with;
use std::sync::Arc;

use cov_corpus::neighboring_inputs;

/// Tokens tried at the focus. More would cost more than trying every byte there.
const TOKENS_AT_FOCUS: usize = 96;

/// Literal bytes tried at each position, an eighth of the cost of trying all.
const LITERAL_BYTES: usize = 32;

/// Checks of single bytes sit just after the last change, or in a header. These many positions
/// of each are tried.
const AFTER_FOCUS: usize = 8;
const HEADER: usize = 56;

/// Neighbours are held in memory, and a long input's first ones are all bit flips.
const NEIGHBORS_UP_TO_LEN: usize = 32;
const NEIGHBORS: usize = 512;

pub(super) type Walk = Box<dyn Iterator<Item = Vec<u8>> + Send>;

/// The byte after the first run of bytes in which `child` differs from `parent`.
pub(super) fn focus(parent: &[u8], child: &[u8]) -> usize {
    let differs = |at: &usize| parent.get(*at) != child.get(*at);
    let first = (0..child.len()).find(differs).unwrap_or(child.len());
    (first..child.len()).find(|at| !differs(at)).unwrap_or(child.len())
}

/// `rng` varies the order, so that a resumed run does not only repeat the last one.
pub(super) fn walk(
    input: Arc<[u8]>,
    focus: usize,
    tokens: &[Arc<[u8]>],
    rng: &mut fastrand::Rng,
) -> Walk {
    let bytes = tokens.iter().filter(|token| token.len() == 1).map(|token| token[0]);
    let bytes = rng.choose_multiple(bytes, LITERAL_BYTES);
    let tokens = rng.choose_multiple(tokens.iter().cloned(), TOKENS_AT_FOCUS);
    let offset = rng.u8(..);

    // The place after the last byte is one too: writing there appends.
    let places = input.len() + 1;
    let near = focus..places.min(focus + AFTER_FOCUS);
    let positions =
        near.clone().chain((0..places.min(HEADER)).filter(move |at| !near.contains(at)));
    let with = {
        let input = input.clone();
        move |(at, patch): (usize, &[u8])| {
            [&input[..at], patch, input.get(at + patch.len()..).unwrap_or_default()].concat()
        }
    };
    let with_byte = {
        let with = with.clone();
        move |(at, byte): (usize, u8)| with((at, &[byte]))
    };
    let every_value = move |at| (0..=u8::MAX).map(move |value| (at, value ^ offset));

    let tokens_at_focus = tokens.into_iter().map(move |token| with((focus, &token)));
    let literal_bytes = (positions.clone().skip(1))
        .flat_map(move |at| bytes.clone().into_iter().map(move |byte| (at, byte)));
    let neighbors = once_with(move || {
        let count = if input.len() <= NEIGHBORS_UP_TO_LEN { NEIGHBORS } else { 0 };
        neighboring_inputs(&input).take(count).collect::<Vec<_>>()
    });
    Box::new(
        tokens_at_focus
            .chain(every_value(focus).chain(literal_bytes).map(with_byte.clone()))
            .chain(neighbors.flatten())
            .chain(positions.skip(1).flat_map(every_value).map(with_byte)),
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_focus_follows_the_change() {
        assert_eq!(focus(b"F...", b"FU.."), 2);
        assert_eq!(focus(b"", b"GET"), 3);
        assert_eq!(focus(b"long", b"lo"), 2);
    }

    #[test]
    fn the_header_of_a_long_input_is_tried_wherever_the_focus_is() {
        let mut all = walk([0; 500][..].into(), 300, &[], &mut fastrand::Rng::with_seed(1));
        assert!(all.any(|input| input[1] == 0x93));
    }

    #[test]
    fn every_value_is_tried_at_the_focus_first_and_everywhere_in_the_end() {
        let all: Vec<_> =
            walk(b"abc"[..].into(), 2, &[], &mut fastrand::Rng::with_seed(1)).collect();
        let first: BTreeSet<_> = all[..256].iter().cloned().collect();
        assert_eq!(first, (0..=255).map(|value| vec![b'a', b'b', value]).collect());
        for wanted in [&b"\x93bc"[..], b"a\x93c", b"abc\x93", b"ac"] {
            assert!(all.iter().any(|input| input == wanted), "{wanted:?}");
        }
    }
}
