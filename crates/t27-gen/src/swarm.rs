//! Swarm testing: each case draws its own features, weights and probabilities. A case that leaves
//! much out can put what remains close together, and defects live in such neighbourhoods.

use t27_lang::{Construct, Constructs};

use crate::choices::Random;
use crate::probability::{Literals, PROBABILITY, Percent};

/// What a case multiplies the weight of a row by.
const EMPHASIS: [u32; 8] = [0, 1, 2, 2, 2, 2, 4, 8];

/// One way to make something: how often, with which constructs, and how.
pub(crate) struct Row<F> {
    weight: u32,
    needs: &'static [Construct],
    make: F,
}

pub(crate) const fn row<F>(weight: u32, needs: &'static [Construct], make: F) -> Row<F> {
    Row { weight, needs, make }
}

/// What one case has drawn.
pub(crate) struct Swarm {
    /// The constructs that rows are chosen for. The checksum may use any that the lane allows.
    constructs: Constructs,
    emphasis: u64,
    /// Statements to make, not counting the checksum's.
    pub(crate) statements: usize,
    /// Levels of operators in an expression, at most.
    pub(crate) depth: usize,
    // One entry of each list of the same name in `PROBABILITY`.
    pub(crate) literals: Literals,
    pub(crate) narrower: Percent,
    pub(crate) mutable: Percent,
    pub(crate) untyped: Percent,
    pub(crate) computed_index: Percent,
    pub(crate) odd_name: Percent,
    pub(crate) reused_names: Percent,
}

impl Swarm {
    pub(crate) fn draw(random: &mut Random, allowed: Constructs) -> Self {
        // Drawn for every construct, so that leaving one out of a lane does not move the others.
        let drawn = (Constructs::all() - Constructs::spellings())
            .iter()
            .filter(|_| !random.chance(PROBABILITY.construct_left_out));
        let constructs = drawn.collect::<Constructs>() & allowed;
        let only_with = |construct, percent| {
            if constructs.contains(construct) { percent } else { Percent::NEVER }
        };
        Self {
            constructs,
            emphasis: random.bits(),
            statements: random.count(18, 30),
            depth: random.one_of([1, 2, 2, 2, 3]),
            literals: random.one_of(PROBABILITY.literals),
            narrower: only_with(Construct::MixedWidths, random.one_of(PROBABILITY.narrower)),
            mutable: random.one_of(PROBABILITY.mutable),
            untyped: only_with(Construct::UntypedLocal, random.one_of(PROBABILITY.untyped)),
            computed_index: only_with(
                Construct::RunTimeIndex,
                random.one_of(PROBABILITY.computed_index),
            ),
            odd_name: random.one_of(PROBABILITY.odd_name),
            reused_names: random.one_of(PROBABILITY.reused_names),
        }
    }

    pub(crate) fn has(&self, construct: Construct) -> bool {
        self.constructs.contains(construct)
    }

    /// One of the rows whose constructs this case has.
    pub(crate) fn choose<F: Copy>(&self, random: &mut Random, rows: &[Row<F>]) -> Option<F> {
        // Three bits a row. Tables of different lengths start at different places.
        let emphasis =
            |index: usize| self.emphasis.rotate_right((3 * index + 7 * rows.len()) as u32);
        random.weighted(rows.iter().enumerate().map(|(index, row)| {
            let usable = row.needs.iter().all(|construct| self.has(*construct));
            (row.make, u32::from(usable) * row.weight * EMPHASIS[(emphasis(index) & 7) as usize])
        }))
    }
}
