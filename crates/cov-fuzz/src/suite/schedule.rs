//! Whose turn it is, among targets that share a time.
//!
//! Each target has a first turn, whatever the others have spent. After that, each turn's time is
//! credited to the targets by their shares, and the one with the most credit goes next. A quarter is
//! shared equally, since a target that has found nothing for long may yet. The rest goes by the
//! rates at which they still find something. All times here are parts of the whole.

use std::time::Duration;

const EQUAL_PART: f64 = 0.25;

/// The turns that a target would get if all were alike: enough for the shares to take effect.
const TURNS: f64 = 8.0;

/// Each turn starts new scouts, which take up the corpus before they search.
const SHORTEST_TURN: Duration = Duration::from_secs(1);

/// In a long run, a target that has dried up is noticed after this.
const LONGEST_TURN: Duration = Duration::from_secs(120);

/// What is left is not worth a turn if it is less than this part of one.
const LEAST_REST: f64 = 0.1;

pub(super) struct Schedule {
    turn: f64,
    left: f64,
    /// How many have had their first turn.
    begun: usize,
    credits: Vec<f64>,
    shares: Vec<f64>,
}

impl Schedule {
    /// With no time to share, each target has one turn that ends by itself.
    pub(super) fn new(targets: usize, whole: Option<Duration>) -> Self {
        let equal = 1.0 / targets as f64;
        let turn = whole.filter(|_| targets > 1).map_or(1.0, |whole| {
            let [least, most] = [SHORTEST_TURN, LONGEST_TURN].map(|it| it.div_duration_f64(whole));
            (equal / TURNS).clamp(least, most).min(equal)
        });
        let left = if whole.is_some() { 1.0 } else { 0.0 };
        Self { turn, left, begun: 0, credits: vec![0.0; targets], shares: Vec::new() }
    }

    /// The next target, and the length of its turn. One whose run has ended has no rate.
    pub(super) fn next(&mut self, rates: &[Option<f64>]) -> Option<(usize, f64)> {
        if self.begun < rates.len() {
            self.begun += 1;
            return Some((self.begun - 1, self.turn));
        }
        let (open, sum) = (rates.iter().flatten().count(), rates.iter().flatten().sum::<f64>());
        let equal = 1.0 / open as f64;
        let earned = |rate: f64| if sum > 0.0 { rate / sum } else { equal };
        let share = |rate| EQUAL_PART * equal + (1.0 - EQUAL_PART) * earned(rate);
        self.shares = rates.iter().map(|rate| rate.map_or(0.0, share)).collect();

        let claim = |index: &usize| self.credits[*index] + self.shares[*index] * self.turn;
        let waiting = (0..rates.len()).filter(|&index| rates[index].is_some());
        let next = waiting.max_by(|a, b| claim(a).total_cmp(&claim(b)))?;
        let length = if open == 1 { self.left } else { self.turn.min(self.left) };
        (self.left > self.turn * LEAST_REST).then_some((next, length))
    }

    pub(super) fn charge(&mut self, target: usize, spent: f64) {
        self.left -= spent;
        if !self.shares.is_empty() {
            self.credits[target] -= spent;
            self.credits.iter_mut().zip(&self.shares).for_each(|(it, share)| *it += share * spent);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The percent that each gets of an hour, if each turn takes `overrun` times its length.
    fn percents(rates: &[Option<f64>], overrun: f64) -> Vec<u32> {
        let mut schedule = Schedule::new(rates.len(), Some(Duration::from_secs(3600)));
        let mut spent = vec![0.0; rates.len()];
        while let Some((target, length)) = schedule.next(rates) {
            spent[target] += length * overrun;
            schedule.charge(target, length * overrun);
        }
        spent.into_iter().map(|part: f64| (part * 100.0).round() as u32).collect()
    }

    #[test]
    fn time_goes_to_what_still_finds_and_nobody_starves() {
        assert_eq!(percents(&[Some(0.0), Some(0.0)], 1.0), [50, 50]);
        assert_eq!(percents(&[Some(0.0), Some(2.0)], 1.0), [13, 87]);
        assert_eq!(percents(&[None, Some(0.0)], 1.0), [3, 97]);
        assert_eq!(percents(&[Some(9.0), Some(0.0), Some(0.0)], 60.0), [200, 200, 200]);
    }
}
