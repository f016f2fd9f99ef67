//! An input with one part repeated, at any length: a long list, or a deep nest.

use std::ops::Range;

use crate::random::Random;

/// A part is an item with its comma, or what opens one level of a nest.
const LONGEST_PART: usize = 16;
/// One stretch in this many has a second part, which may close each level again.
const CLOSER_ODDS: usize = 3;

pub(super) struct Stretch {
    input: Vec<u8>,
    opener: Range<usize>,
    /// After the opener. It may be empty.
    closer: Range<usize>,
}

impl Stretch {
    /// There is none of the empty input.
    pub(super) fn draw(input: &[u8], random: &mut Random) -> Option<Stretch> {
        let mut part = |within: Range<usize>| {
            let size = random.size(within.len().min(LONGEST_PART));
            let start = within.start + random.below(within.len() - size + 1);
            start..start + size
        };
        let opener = part(0..input.len());
        let closer = part(opener.end..input.len());
        let closer = if random.one_in(CLOSER_ODDS) { closer } else { opener.end..opener.end };
        (!opener.is_empty()).then(|| Stretch { input: input.to_vec(), opener, closer })
    }

    /// The input, with as many more of both parts as fit in `room` more bytes.
    pub(super) fn by(&self, room: usize) -> Vec<u8> {
        let Stretch { input, opener, closer } = self;
        let times = room / (opener.len() + closer.len());
        let [openers, closers] = [opener, closer].map(|part| input[part.clone()].repeat(times));
        let (before, between) = (&input[..opener.end], &input[opener.end..closer.end]);
        [before, &openers, between, &closers, &input[closer.end..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nest_gets_deeper_and_stays_closed() {
        let mut random = Random::new(1);
        let stretch = |_| Stretch::draw(b"a=f(x);", &mut random).unwrap().by(7);
        let all: Vec<_> = (0..2000).map(stretch).collect();
        assert!(all.iter().all(|input| input.len() <= 14));
        assert!(all.iter().any(|input| input == b"a=f(f(f(x)));"));
    }
}
