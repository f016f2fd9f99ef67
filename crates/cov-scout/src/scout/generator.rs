//! Makes the next batch of inputs from the pool.

use super::Stop;
use super::pool::Pool;
use super::runner::guarded;
use crate::mutator::{self, Mutator};
use crate::random::Random;
use crate::target::Target;
use crate::wire::{Pattern, Work};

/// Short inputs are quick, and their mutants stay near them.
const FIRST_LIMIT: usize = 32;
/// After this effort without a find, some thousands of runs, inputs may be twice as long.
const EFFORT_TO_GROW: u64 = 1 << 22;
/// The same after this many deaths.
const DEATHS_TO_GROW: u64 = 16;
/// A batch ends at this cost, which takes some milliseconds. It bounds what a crash throws away.
const BATCH_COST: u64 = 2_000_000;
/// The share of inputs that a custom crossover makes.
const CROSSOVER_ODDS: usize = 4;
/// A mutant that matches a pattern is still run now and then, since another fault may lie behind
/// it: four times less often for each death, down to one in this many.
const LONGEST_ODDS: usize = 1 << 16;

pub(super) struct Generator {
    target: Target,
    random: Random,
    mutator: Mutator,
    /// The user's tokens, which follow the harvested ones.
    dictionary: Vec<u32>,
    avoided: Vec<Pattern>,
    pub(super) max_len: usize,
    pub(super) only_ascii: bool,
    limit: usize,
    idle_effort: u64,
    /// What a custom mutator or crossover writes to. As under libFuzzer, it is as long as the
    /// longest input, and holds what earlier calls have left.
    buffer: Vec<u8>,
}

impl Generator {
    pub(super) fn new(
        target: Target,
        seed: u64,
        max_len: usize,
        mut tokens: Vec<Vec<u8>>,
        dictionary: Vec<Vec<u8>>,
    ) -> Generator {
        let harvested = tokens.len() as u32;
        tokens.extend(dictionary);
        let mut random = Random::new(seed);
        if target.mutator.is_some() || target.crossover.is_some() {
            mutator::lend(Mutator::new(random.next(), tokens.clone()));
        }
        Generator {
            target,
            dictionary: (harvested..tokens.len() as u32).collect(),
            mutator: Mutator::new(random.next(), tokens),
            random,
            avoided: Vec::new(),
            max_len,
            only_ascii: false,
            limit: FIRST_LIMIT,
            idle_effort: 0,
            buffer: Vec::new(),
        }
    }

    /// A process that keeps dying never lives to raise its own limit of length.
    pub(super) fn after_deaths(self, avoided: Vec<Pattern>, deaths: u64) -> Generator {
        let doublings = deaths / DEATHS_TO_GROW;
        let factor = 2_usize.saturating_pow(u32::try_from(doublings).unwrap_or(u32::MAX));
        Generator { avoided, limit: self.limit.saturating_mul(factor).min(self.max_len), ..self }
    }

    /// Whether generating runs the user's code, which moves counters.
    pub(super) fn has_hooks(&self) -> bool {
        self.target.mutator.is_some() || self.target.crossover.is_some()
    }

    /// Whether to leave out an input that is likely to kill the process.
    pub(super) fn avoids(&mut self, input: &[u8]) -> bool {
        let matching = self.avoided.iter().filter(|pattern| pattern.matches(input));
        let deaths = matching.map(|pattern| pattern.deaths).max();
        deaths.is_some_and(|it| !self.random.one_in(4_usize.saturating_pow(it).min(LONGEST_ODDS)))
    }

    pub(super) fn note_batch(&mut self, effort: u64, fruitful: bool) {
        self.idle_effort = if fruitful { 0 } else { self.idle_effort + effort };
        if self.idle_effort >= EFFORT_TO_GROW {
            (self.limit, self.idle_effort) = (self.max_len.min(self.limit * 2), 0);
        }
    }

    /// Fills the first few of `inputs`, within `allowed`. Returns how many, and their likely cost.
    pub(super) fn generate(
        &mut self,
        pool: &Pool,
        inputs: &mut [Vec<u8>],
        allowed: &Work,
    ) -> Result<(usize, u64), Stop> {
        let (mut count, mut cost, mut bytes_left) = (0, 0, allowed.bytes);
        while count < inputs.len() && cost < BATCH_COST && bytes_left > 0 {
            let input = &mut inputs[count];
            cost += self.generate_one(pool, input)?;
            if self.only_ascii {
                mutator::make_ascii(input);
            }
            // An empty batch would mean that the allowance is spent.
            if self.avoids(input) && (count > 0 || cost < BATCH_COST) {
                continue;
            }
            input.truncate(usize::try_from(bytes_left).unwrap_or(usize::MAX));
            bytes_left -= input.len() as u64;
            count += 1;
        }
        Ok((count, cost))
    }

    fn generate_one(&mut self, pool: &Pool, input: &mut Vec<u8>) -> Result<u64, Stop> {
        let parent = pool.choose(&mut self.random);
        let donor = pool.donor(&mut self.random).map_or(&[][..], |donor| &donor.input);
        input.clear();
        input.extend_from_slice(parent.map_or(&[], |parent| &parent.input));
        let size = input.len();
        let (max_len, buffer) = (self.max_len, &mut self.buffer);

        if let Some(cross) = self.target.crossover.filter(|_| self.random.one_in(CROSSOVER_ODDS)) {
            buffer.resize(max_len, 0);
            let seed = self.random.next() as u32;
            let size = guarded(|| cross(input, donor, buffer, seed)).map_err(Stop::Hook)?;
            buffer[..size.min(max_len)].clone_into(input);
        } else if let Some(mutate) = self.target.mutator {
            // Such a target may take its input's format for granted, so nothing else touches it.
            buffer.resize(max_len.max(size), 0);
            buffer[..size].copy_from_slice(input);
            let seed = self.random.next() as u32;
            let size = guarded(|| mutate(buffer, size, max_len, seed)).map_err(Stop::Hook)?;
            buffer[..size.min(max_len)].clone_into(input);
        } else {
            // A parent that is long already may still grow.
            let limit = self.limit.max(size + size / 2 + FIRST_LIMIT / 2).min(max_len);
            let hints = parent.map_or(&[][..], |parent| &parent.hints);
            let favoured = [hints, &pool.hints, &self.dictionary];
            self.mutator.mutate_favouring(input, donor, limit, favoured);
        }
        Ok(parent.map_or(0, |parent| parent.cost) + input.len() as u64)
    }
}
