//! Which of a scout's deaths by a fault are reported.
//!
//! Where every hundredth mutant faults, the fresh processes that name each fault take five times as
//! long as the search and its restarts. So once a signal is well known, only a sample of such deaths
//! is reported. That costs no verdict: the first of them have made a finding by then.

use std::collections::{HashMap, HashSet};

/// So many deaths by one signal are all reported, and one in as many after them.
const SAMPLE: u64 = 8;
/// So is the next after this many runs, which take about as long as the fresh processes for it. A
/// rare fault is thus never passed over.
const PAUSE: u64 = 10_000;

#[derive(Default)]
pub(super) struct Repeats {
    by_signal: HashMap<i32, Tally>,
    /// The counters that had moved in the processes that died.
    moved: HashSet<usize>,
}

#[derive(Default)]
struct Tally {
    deaths: u64,
    /// The runs of the processes that have died since the last report.
    runs: u64,
}

impl Repeats {
    /// For a process that died after so many `runs`, with these `counters`. One that ran code which
    /// no earlier one did may have met another bug.
    pub(super) fn is_reported(&mut self, signal: i32, runs: u64, counters: &[u64]) -> bool {
        let known = self.moved.len();
        self.moved.extend((0..counters.len()).filter(|&at| counters[at] != 0));
        let tally = self.by_signal.entry(signal).or_default();
        (tally.deaths, tally.runs) = (tally.deaths + 1, tally.runs + runs);
        let is_sampled = tally.deaths <= SAMPLE || tally.deaths.is_multiple_of(SAMPLE);
        let is_reported = is_sampled || tally.runs >= PAUSE || self.moved.len() > known;
        if is_reported {
            tally.runs = 0;
        }
        is_reported
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_frequent_death_by_a_known_signal_in_known_code_is_passed_over() {
        let mut repeats = Repeats::default();
        let reported = (1..=24).filter(|_| repeats.is_reported(11, 100, &[5, 0]));
        assert_eq!(Vec::from_iter(reported), [1, 2, 3, 4, 5, 6, 7, 8, 16, 24]);
        assert!(repeats.is_reported(6, 100, &[5, 0]));
        assert!(repeats.is_reported(11, 100, &[5, 1]));
        assert!(repeats.is_reported(11, PAUSE, &[5, 1]));
        assert!(!repeats.is_reported(11, 100, &[0, 1]));
    }
}
