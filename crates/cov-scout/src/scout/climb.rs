//! Running inputs alone, to see how far each goes in a loop or a recursion.
//!
//! The counts of a batch are sums, which do not show that one input went further than any before.
//! Reading all counters for one input can cost as much as a hundred runs, so only a share of the
//! effort goes this way. It is spent on ordinary mutants, which are kept if they set a record, and
//! on [stretches](Stretch).
//!
//! A long input is slow, so a stretch is first tried short. Only if it runs some expression more
//! often than any other of that length is it made longer and longer, while its cost keeps growing.

use super::evaluate::{Finds, Profile};
use super::stretch::Stretch;
use super::{Scout, Stop};

/// The effort of batches that earns one of climbing, once regions have dried up.
const SHARE: u64 = 5;
/// The effort of reading the counters once, besides one for every four expressions.
const EFFORT_OF_A_LOOK: u64 = 600;
/// A process that dies takes the account of its effort with it, and a long input is a likely cause.
/// So the next one waits, for about a tenth of a second for each death so far.
const DEBT_OF_A_DEATH: u64 = 4_000_000;
/// The bytes that a stretch adds at first.
const FIRST_ROOM: usize = 256;
/// An expression that those make run less often than this is in no loop over them.
const LEAST_ROUNDS: i64 = 12;
/// Each further step is so many times as long, and must cost half as many times as much.
const GROWTH: usize = 4;

pub(super) struct Climb {
    earned: u64,
    spent: u64,
    /// By expression: the highest count of a stretch at its first length.
    densest: Vec<i64>,
    /// The effort of all inputs that have run alone.
    effort: u64,
}

impl Climb {
    pub(super) fn new(exprs: usize, deaths: u64) -> Climb {
        let spent = deaths.saturating_mul(DEBT_OF_A_DEATH);
        Climb { earned: 0, spent, densest: vec![LEAST_ROUNDS; exprs], effort: 0 }
    }

    pub(super) fn note_run(&mut self, cost: u64) {
        self.effort += cost + EFFORT_OF_A_LOOK + self.densest.len() as u64 / 4;
    }

    /// Whether any count is clearly the highest so far.
    fn is_densest(&mut self, profile: &Profile) -> bool {
        let mut is_densest = false;
        for &(expr, count) in &profile.changes {
            let best = &mut self.densest[expr as usize];
            if count > *best + *best / 4 {
                (*best, is_densest) = (count, true);
            }
        }
        is_densest
    }
}

impl Scout {
    /// Spends what a batch of this effort has earned, and says how much that was.
    pub(super) fn climb(&mut self, effort: u64) -> Result<u64, Stop> {
        self.climb.earned += (effort as f64 * self.hint_weight()) as u64 / SHARE;
        let at_first = self.climb.spent;
        while self.climb.spent < self.climb.earned {
            let before = self.climb.effort;
            let stretches = !self.generator.has_hooks() && self.random.one_in(2);
            let result = if stretches { self.try_stretch() } else { self.try_mutant() };
            self.climb.spent += (self.climb.effort - before).max(EFFORT_OF_A_LOOK);
            match result {
                // A shorter input may still fit the allowance.
                Err(Stop::Spent) => break,
                result => result?,
            }
        }
        Ok(self.climb.spent - at_first)
    }

    fn try_mutant(&mut self) -> Result<(), Stop> {
        let mut inputs = [Vec::new()];
        let (count, _) = self.generator.generate(&self.pool, &mut inputs, &self.runner.allowed)?;
        if self.generator.has_hooks() {
            self.runner.counters.go_stale();
        }
        if count == 0 {
            return Err(Stop::Spent);
        }
        self.evaluate(&[&inputs[0]], Finds::Trimmed).map(drop)
    }

    fn try_stretch(&mut self) -> Result<(), Stop> {
        let Some(parent) = self.pool.choose(&mut self.random) else { return Ok(()) };
        let Some(stretch) = Stretch::draw(&parent.input, &mut self.random) else { return Ok(()) };
        let most = self.generator.max_len.saturating_sub(parent.input.len());
        // The counts of a long parent would be its own, and not those of the part.
        let is_short = parent.input.len() <= FIRST_ROOM / GROWTH;
        let (mut room, mut least_cost) = (FIRST_ROOM, 0);
        loop {
            let input = stretch.by(room.min(most));
            if self.generator.avoids(&input) {
                return Ok(());
            }
            let Some(mut profile) = self.profile(&input)? else { return Ok(()) };
            let goes_on = match room {
                FIRST_ROOM => is_short && self.climb.is_densest(&profile),
                _ => profile.entry.cost >= least_cost,
            };
            least_cost = profile.entry.cost.saturating_mul(GROWTH as u64 / 2);
            // Such records would be out of the reach of every mutant, and make slow parents.
            profile.entry.records.clear();
            self.consider(profile.entry, Finds::Trimmed)?;
            if !goes_on || room >= most {
                return Ok(());
            }
            room = room.saturating_mul(GROWTH);
        }
    }
}
