//! Which copy of the target a scout runs, where panics are expected and can be hidden.
//!
//! The copy that aborts at any panic sees those that a hook hides. But an expected panic kills it
//! too, so it learns to avoid inputs like that one, and any bug among them. The plain program goes
//! on past a panic, and avoids nothing for it. So from the first abort on, the two take turns.

/// The runs of the first stint: five times what a new process costs. They double each round.
const FIRST_RUNS: u64 = 50_000;

#[derive(Default)]
pub(super) struct Stints {
    /// How many have ended.
    ended: u32,
    /// The runs that are left of this one. The first has no end but an abort.
    left: Option<u64>,
}

impl Stints {
    pub(super) fn is_plain(&self) -> bool {
        self.ended % 2 == 1
    }

    pub(super) fn aborted(&mut self) {
        self.left.get_or_insert(0);
    }

    pub(super) fn ran(&mut self, runs: u64) {
        self.left = self.left.map(|left| left.saturating_sub(runs));
    }

    /// Begins the next stint if this one is over, and says so.
    pub(super) fn advance(&mut self) -> bool {
        let is_over = self.left == Some(0);
        if is_over {
            self.left = Some(FIRST_RUNS.saturating_mul(2_u64.saturating_pow(self.ended / 2)));
            self.ended += 1;
        }
        is_over
    }
}
