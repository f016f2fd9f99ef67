//! The inputs that the scout has kept, what they reach, and which to mutate next.

use super::counters::Counters;
use crate::random::Random;
use crate::wire::{Entry, Gate, Record};

/// What a run costs before it has raised any counter, in counts.
const BASE_COST: u64 = 100;
/// A expression that was claimed in vain is ignored for this many runs, and twice as long each
/// time.
const FIRST_REST: u64 = 1024;
/// Added to each count, so that an expression that has run once does not outweigh all the others.
const HEAD_START: f64 = 1000.0;
/// A expression counts this much more if an unreached region with literals follows it.
const GATE_WEIGHT: f64 = 3.0;

/// The input that has run an expression most often gets this much of the weight of the cheapest.
const RECORD_WEIGHT: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Not reached, and watched.
    Sought,
    /// Not reached, and not watched until the process has made this many runs.
    Resting(u64),
    /// Reached, most cheaply by this entry.
    Held(usize),
}

pub(super) struct Parent {
    pub(super) input: Vec<u8>,
    pub(super) cost: u64,
    /// The tokens of the gates at which this input turns away.
    pub(super) hints: Vec<u32>,
}

pub(super) struct Pool {
    parents: Vec<Parent>,
    /// By expression.
    states: Vec<State>,
    /// By expression: the highest count of one input, and that parent.
    records: Vec<Option<(u64, usize)>>,
    gates: Vec<Gate>,
    /// The parents that have held an expression. One that only set a record is mostly repetition.
    donors: Vec<usize>,
    /// The running sum of the parents' weights.
    weights: Vec<f64>,
    /// The hints of all parents.
    pub(super) hints: Vec<u32>,
}

impl Pool {
    pub(super) fn new(exprs: usize, gates: Vec<Gate>) -> Pool {
        let states = vec![State::Sought; exprs];
        let records = vec![None; exprs];
        Pool {
            parents: Vec::new(),
            states,
            records,
            gates,
            donors: Vec::new(),
            weights: Vec::new(),
            hints: Vec::new(),
        }
    }

    pub(super) fn is_sought(&self, expr: u32) -> bool {
        self.states[expr as usize] == State::Sought
    }

    pub(super) fn is_resting(&self, expr: u32) -> bool {
        matches!(self.states[expr as usize], State::Resting(_))
    }

    pub(super) fn sought(&self) -> impl Iterator<Item = u32> {
        (0..self.states.len() as u32).filter(|&expr| self.is_sought(expr))
    }

    /// Whether this count is half as high again as any so far. One more round is no news.
    pub(super) fn is_record(&self, expr: u32, count: u64) -> bool {
        let best = self.records[expr as usize].map_or(1, |(best, _)| best);
        count > best + best / 2
    }

    /// Takes from an entry the expressions that a cheaper input holds.
    pub(super) fn narrow(&self, entry: &mut Entry) {
        let cost = cost(entry);
        let is_cheaper = |holder: usize| self.parents[holder].cost <= cost;
        entry
            .exprs
            .retain(|&it| !matches!(self.states[it as usize], State::Held(by) if is_cheaper(by)));
    }

    pub(super) fn keep(&mut self, mut entry: Entry) {
        self.narrow(&mut entry);
        let (cost, index) = (cost(&entry), self.parents.len());
        entry.exprs.iter().for_each(|&expr| self.states[expr as usize] = State::Held(index));
        self.donors.extend((!entry.exprs.is_empty()).then_some(index));
        for Record { expr, count } in entry.records {
            self.records[expr as usize] = Some((count, index));
        }
        self.parents.push(Parent { input: entry.input, cost, hints: Vec::new() });
    }

    pub(super) fn rest(&mut self, expr: u32, misses: u32, now: u64) {
        let rest = FIRST_REST << misses.saturating_sub(1).min(u32::BITS);
        self.states[expr as usize] = State::Resting(now + rest);
    }

    /// Seeks again the expressions whose rest is over, and says whether there were any.
    pub(super) fn wake(&mut self, now: u64) -> bool {
        let due = |state: &&mut State| matches!(**state, State::Resting(until) if until <= now);
        self.states.iter_mut().filter(due).map(|state| *state = State::Sought).count() > 0
    }

    /// An input weighs as much as the expressions that it holds are rare, and less the more it
    /// costs. Mutating it makes those expressions less rare, so attention moves on by itself.
    /// Edges and records count for `hint_weight`, and regions for 1.
    pub(super) fn weigh(&mut self, counters: &Counters, first_edge: u32, hint_weight: f64) {
        let rarity = |expr| (counters.count(expr).max(0) as f64 + HEAD_START).sqrt().recip();
        let mut weights = vec![0.0f64; self.parents.len()];
        for (expr, state) in self.states.iter().enumerate() {
            if let State::Held(holder) = *state {
                let weight = if expr < first_edge as usize { 1.0 } else { hint_weight };
                weights[holder] = weights[holder].max(rarity(expr as u32) * weight);
            }
            if let Some((_, holder)) = self.records[expr] {
                weights[holder] =
                    weights[holder].max(rarity(expr as u32) * RECORD_WEIGHT * hint_weight);
            }
        }
        self.parents.iter_mut().for_each(|parent| parent.hints.clear());
        self.hints.clear();
        for gate in &self.gates {
            if matches!(self.states[gate.expr as usize], State::Held(_)) {
                continue;
            }
            let nearest =
                gate.approaches.iter().find_map(|&expr| match self.states[expr as usize] {
                    State::Held(holder) => Some((expr, holder)),
                    _ => None,
                });
            if let Some((expr, holder)) = nearest {
                self.parents[holder].hints.extend(&gate.tokens);
                self.hints.extend(&gate.tokens);
                weights[holder] = weights[holder].max(rarity(expr) * GATE_WEIGHT);
            }
        }
        let mut sum = 0.0;
        let weighed = weights.iter().zip(&self.parents).map(|(weight, parent)| {
            sum += weight / parent.cost as f64;
            sum
        });
        self.weights = weighed.collect();
    }

    /// A parent, by the last weighing.
    pub(super) fn choose(&self, random: &mut Random) -> Option<&Parent> {
        let ticket = random.fraction() * self.weights.last()?;
        self.parents.get(self.weights.partition_point(|&sum| sum < ticket))
    }

    pub(super) fn donor(&self, random: &mut Random) -> Option<&Parent> {
        random.pick(&self.donors).map(|&at| &self.parents[at])
    }

    pub(super) fn any(&self, random: &mut Random) -> Option<&Parent> {
        random.pick(&self.parents)
    }
}

fn cost(entry: &Entry) -> u64 {
    BASE_COST + entry.cost + entry.input.len() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_belongs_to_the_cheapest_input_that_reaches_it() {
        let mut pool = Pool::new(3, Vec::new());
        for (cost, exprs) in [(50, vec![0, 1]), (10, vec![1]), (10, vec![1])] {
            pool.keep(Entry { exprs, cost, ..Entry::default() });
        }
        assert!(pool.states == [State::Held(0), State::Held(1), State::Sought]);
        assert_eq!(Vec::from_iter(pool.sought()), [2]);
    }

    #[test]
    fn each_miss_doubles_the_pause_before_an_expression_is_sought_again() {
        let mut pool = Pool::new(1, Vec::new());
        for (misses, pause) in [(1, FIRST_REST), (2, 2 * FIRST_REST), (3, 4 * FIRST_REST)] {
            pool.rest(0, misses, 7);
            assert!(!pool.wake(6 + pause) && pool.is_resting(0));
            assert!(pool.wake(7 + pause) && pool.is_sought(0));
        }
    }
}
