//! Candidates made in this process, for a subject that can only be run whole.
//!
//! Each costs a process, so none is made twice, and half of them come from the [`walk`] that has
//! had the fewest so far: a new input gets that half to itself until it has caught up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::iter::successors;
use std::sync::Arc;

use cov_corpus::GeneratedStream;
use cov_scout::Mutator;
use rustc_hash::FxBuildHasher;

use super::walk::{self, Walk};
use super::{Allowance, Batch, Claim, Shape, Source};
use crate::error::Result;

/// Hashes of past candidates are forgotten at this count, which holds them to about 16 MiB.
const REMEMBERED: usize = 1 << 20;

/// With a tiny `max_len` every input is soon an old one, and the search for a new one must end.
const TRIES_FOR_A_NEW_INPUT: usize = 64;

/// A mutant may be twice as long as its parent, or this long: short inputs are the quickest to
/// walk and to reduce.
const SHORT: usize = 16;

/// One candidate in this many owes nothing to the corpus, in case that is a dead end.
const GENERATED_ONE_IN: u32 = 32;

pub(crate) struct Mutations {
    rng: fastrand::Rng,
    mutator: Mutator,
    generated: GeneratedStream,
    tokens: Vec<Arc<[u8]>>,
    max_len: usize,
    only_ascii: bool,
    /// Zeros of rising lengths, so that a check of length is first passed by a short input.
    starters: Box<dyn Iterator<Item = usize> + Send>,
    pool: Vec<Arc<[u8]>>,
    /// By the candidates that each has given, and then the newest input of the pool first.
    walks: BTreeMap<(u64, Reverse<usize>), Walk>,
    /// The input of the pool that the last candidate was made from.
    parent: Option<usize>,
    tried: HashSet<u64, FxBuildHasher>,
}

impl Mutations {
    pub(crate) fn new(seed: u64, tokens: &[Vec<u8>], Shape { max_len, only_ascii }: Shape) -> Self {
        let lengths = (0..8).chain(successors(Some(8_usize), |len| len.checked_mul(2)));
        Self {
            rng: fastrand::Rng::with_seed(seed),
            mutator: Mutator::new(seed, tokens.to_vec()),
            generated: GeneratedStream::new(seed, max_len),
            tokens: tokens.iter().map(|token| token[..].into()).collect(),
            max_len,
            only_ascii,
            starters: Box::new(lengths.take_while(move |len| *len <= max_len)),
            pool: Vec::new(),
            walks: BTreeMap::new(),
            parent: None,
            tried: HashSet::default(),
        }
    }

    fn next(&mut self) -> Vec<u8> {
        self.parent = None;
        if let Some(len) = self.starters.next() {
            return vec![0; len];
        }
        if self.pool.is_empty() {
            return self.generated.next().unwrap_or_default();
        }
        if self.rng.u32(..GENERATED_ONE_IN) == 0 {
            return self.generated.next().into_iter().flatten().take(SHORT).collect();
        }
        let walked = if self.rng.bool() { self.step() } else { None };
        walked.unwrap_or_else(|| self.mutant())
    }

    fn step(&mut self) -> Option<Vec<u8>> {
        let ((given, Reverse(parent)), mut walk) = self.walks.pop_first()?;
        let candidate = walk.next()?;
        self.walks.insert((given + 1, Reverse(parent)), walk);
        self.parent = Some(parent);
        Some(candidate)
    }

    fn mutant(&mut self) -> Vec<u8> {
        // The later of two, since late finds lie deeper.
        let count = self.pool.len();
        let parent = self.rng.usize(..count).max(self.rng.usize(..count));
        self.parent = Some(parent);
        let mut input = self.pool[parent].to_vec();
        let room = (2 * input.len()).max(SHORT).min(self.max_len);
        self.mutator.mutate(&mut input, &self.pool[self.rng.usize(..count)], room);
        input
    }

    fn is_new(&mut self, input: &[u8]) -> bool {
        if self.tried.len() == REMEMBERED {
            self.tried.clear();
        }
        self.tried.insert(FxBuildHasher.hash_one(input))
    }
}

impl Source for Mutations {
    fn triage(&mut self, inputs: &[Vec<u8>], _: Allowance) -> Result<Batch> {
        self.parent = None;
        let first = inputs.first().map(|input| (Claim::Untried, input.clone()));
        Ok(Batch { inputs: 1, candidates: first.into_iter().collect(), ..Batch::default() })
    }

    fn propose(&mut self, _: Allowance) -> Result<Batch> {
        let mut input = Vec::new();
        for _ in 0..TRIES_FOR_A_NEW_INPUT {
            input = self.next();
            input.truncate(self.max_len);
            if self.only_ascii {
                cov_scout::make_ascii(&mut input);
            }
            if self.is_new(&input) {
                break;
            }
        }
        Ok(Batch { inputs: 1, candidates: vec![(Claim::Untried, input)], ..Batch::default() })
    }

    /// Their finders walk them.
    fn share(&mut self, inputs: &[Vec<u8>], _: Allowance) -> Result<Batch> {
        self.pool.extend(inputs.iter().map(|input| Arc::from(&input[..])));
        Ok(Batch { inputs: inputs.len() as u64, ..Batch::default() })
    }

    fn admitted(&mut self, input: &[u8]) {
        let focus = match self.parent {
            Some(parent) => walk::focus(&self.pool[parent], input),
            // Zeros have passed a check of length, and anything else most likely one of byte 0.
            None => usize::from(input.first().is_some_and(|byte| *byte != 0)),
        };
        let input: Arc<[u8]> = input.into();
        let walk = walk::walk(input.clone(), focus, &self.tokens, &mut self.rng);
        self.walks.insert((0, Reverse(self.pool.len())), walk);
        self.pool.push(input);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The candidates that it takes to get every check right, each check being a point.
    fn cost(checks: &[(usize, u8)], seed: u64) -> usize {
        let unlimited = Allowance { executions: u64::MAX, bytes: u64::MAX, until: None };
        let mut source = Mutations::new(seed, &[], Shape { max_len: 4096, only_ascii: false });
        let mut reached = HashSet::new();
        let mut is_last = || {
            let (_, input) = source.propose(unlimited).unwrap().candidates.remove(0);
            let passed = checks.iter().take_while(|(at, byte)| input.get(*at) == Some(byte));
            let depth = (input.len() >= 8).then(|| passed.count());
            if reached.insert(depth) {
                source.admitted(&input);
            }
            depth == Some(checks.len())
        };
        (1..300_000).find(|_| is_last()).unwrap_or(usize::MAX)
    }

    #[test]
    fn four_byte_checks_fall_without_any_literal() {
        // A lucky mutant can hide which byte mattered, so the worst seed costs far more than most.
        for (places, median) in [([0, 1, 2, 3], 4_000), ([6, 1, 4, 3], 30_000)] {
            let checks: Vec<_> = places.into_iter().zip([0xde, 0xad, 0xbe, 0xef]).collect();
            let mut costs: Vec<_> = (0..21).map(|seed| cost(&checks, seed)).collect();
            costs.sort_unstable();
            assert!(costs[10] < median && costs[20] < usize::MAX, "{places:?}: {costs:?}");
        }
    }
}
