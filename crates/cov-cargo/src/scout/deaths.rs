//! What the inputs that take a scout down have in common.
//!
//! A death costs as much as ten thousand executions, and a hang ten times that. The region that
//! kills is never reached, so the search would keep aiming at it. So each such input becomes a
//! [`Pattern`] that mutants seldom may match. At first that is the input itself. A later one widens
//! a pattern to what both have in common, unless harmless inputs would then match it too.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use crate::wire::{Pattern, holds};

/// Past these, an input's bytes are seldom at the place where they were in its parent.
const FIXED_BYTES: usize = 64;
/// The longest needles of a pattern.
const NEEDLES: usize = 48;
/// Each mutant is held against all patterns.
const PATTERNS: usize = 32;
/// The latest inputs that ran before a death, and so show what ordinary mutants are like.
const SURVIVORS: usize = 1024;
/// A pattern may match one in this many of them, which is the part of the search that it costs.
const TOLERANCE: usize = 128;

#[derive(Default)]
pub(super) struct Deaths {
    pub(super) count: u64,
    /// The scout's finds, which no pattern may match.
    finds: Vec<Vec<u8>>,
    survivors: VecDeque<Vec<u8>>,
    pub(super) avoided: Vec<Pattern>,
}

impl Deaths {
    pub(super) fn found(&mut self, input: &[u8]) {
        self.avoided.retain(|pattern| !pattern.matches(input));
        self.finds.push(input.into());
    }

    /// `survivors` ran just before `input`.
    pub(super) fn died<'a>(
        &mut self,
        input: &[u8],
        survivors: Vec<Vec<u8>>,
        tokens: impl Iterator<Item = &'a Vec<u8>>,
    ) {
        self.count += 1;
        self.survivors.extend(survivors);
        self.survivors.drain(..self.survivors.len().saturating_sub(SURVIVORS));

        let mut wider: Vec<_> =
            self.avoided.iter().map(|it| widened(it, input)).enumerate().collect();
        wider.sort_by_key(|(_, pattern)| Reverse(strictness(pattern)));
        let known = wider.iter().position(|(at, _)| self.avoided[*at].matches(input));
        match known.or_else(|| wider.iter().position(|(_, it)| self.spares_the_harmless(it))) {
            Some(chosen) => {
                let (at, pattern) = wider.swap_remove(chosen);
                self.avoided[at] = pattern;
            }
            None => {
                // The oldest of those with the fewest deaths goes.
                self.avoided.sort_by_key(|pattern| Reverse(pattern.deaths));
                self.avoided.truncate(PATTERNS - 1);
                let alone = Some(exact(input, tokens)).filter(|it| self.spares_the_harmless(it));
                self.avoided.splice(..0, alone);
            }
        }
    }

    fn spares_the_harmless(&self, pattern: &Pattern) -> bool {
        let mut matched = self.survivors.iter().filter(|input| pattern.matches(input));
        matched.nth(self.survivors.len() / TOLERANCE).is_none()
            && !self.finds.iter().any(|input| pattern.matches(input))
    }
}

fn exact<'a>(input: &[u8], tokens: impl Iterator<Item = &'a Vec<u8>>) -> Pattern {
    let tokens = tokens.filter(|token| token.len() > 1 && holds(input, token)).cloned();
    let needles: BTreeSet<_> = tokens.chain(input.iter().map(|&byte| vec![byte])).collect();
    let mut needles = Vec::from_iter(needles);
    needles.sort_by_key(|needle| Reverse(needle.len()));
    needles.truncate(NEEDLES);
    let bits = input[..input.len().min(FIXED_BYTES)].to_vec();
    Pattern { mask: vec![u8::MAX; bits.len()], bits, needles, deaths: 1 }
}

/// The strictest pattern that matches all that `pattern` does, and `input`.
fn widened(pattern: &Pattern, input: &[u8]) -> Pattern {
    let fixed = pattern.mask.iter().zip(&pattern.bits).zip(input);
    let agreed = fixed.map(|((mask, bits), byte)| (mask & !(bits ^ byte), bits & byte));
    let (mask, bits) = agreed.unzip();
    let needles = pattern.needles.iter().filter(|needle| holds(input, needle)).cloned().collect();
    Pattern { mask, bits, needles, deaths: pattern.deaths.saturating_add(1) }
}

/// About the number of bits that it asks for.
fn strictness(pattern: &Pattern) -> usize {
    let fixed: u32 = pattern.mask.iter().map(|mask| mask.count_ones()).sum();
    fixed as usize + pattern.needles.iter().map(|needle| 4 * needle.len()).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 100,000 inputs: the deaths among those that are not avoided, and the harmless ones that are.
    fn search(make: impl Fn(&[u8]) -> Vec<u8>, kills: fn(&[u8]) -> bool) -> (u64, usize) {
        let (tokens, mut deaths) = (["HANG", "head"].map(Vec::from), Deaths::default());
        let (mut survivors, mut lost) = (Vec::new(), 0);
        for number in 0..100_000_u32 {
            let input = make(blake3::hash(&number.to_le_bytes()).as_bytes());
            match (deaths.avoided.iter().any(|it| it.matches(&input)), kills(&input)) {
                (true, is_deadly) => lost += usize::from(!is_deadly),
                (false, true) => deaths.died(&input, std::mem::take(&mut survivors), tokens.iter()),
                (false, false) => survivors.push(input),
            }
        }
        (deaths.count, lost)
    }

    #[test]
    fn a_token_a_byte_or_some_bits_that_kill_are_soon_avoided() {
        let random = |noise: &[u8]| noise[1..][..usize::from(noise[0] % 16)].to_vec();
        let with_token = |noise: &[u8]| {
            let token: &[u8] = if noise[31] < 4 { b"HANG" } else { b"head" };
            [&random(noise), token, &noise[20..24]].concat()
        };
        for (deaths, lost) in [
            search(with_token, |input| holds(input, b"HANG")),
            search(random, |input| input.first() == Some(&7) || input.get(2) == Some(&200)),
            search(random, |input| input.get(3).is_some_and(|byte| *byte >= 0xe0)),
        ] {
            assert!((1..60).contains(&deaths) && lost < 2000, "{deaths} deaths, {lost} lost");
        }
    }
}
