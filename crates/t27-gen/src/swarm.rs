//! Swarm testing: each case draws its own features, weights and odds. A case that leaves much
//! out can put what remains close together, and defects live in such neighbourhoods.

use t27_lang::{Construct, Constructs};

use crate::choices::Dice;

/// One in this many cases traps on purpose.
pub(crate) const TRAPPING_CASES: usize = 5;

/// The chance in percent that a case leaves out any one construct.
const LEFT_OUT: u8 = 15;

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

/// The temperament of one case. Odds are in percent.
pub(crate) struct Swarm {
    /// The constructs that rows are chosen for. The checksum may use any that the lane allows.
    constructs: Constructs,
    emphasis: u64,
    /// Statements to make, not counting the checksum's.
    pub(crate) statements: usize,
    /// Levels of operators in an expression, at most.
    pub(crate) depth: usize,
    /// That an operand is a literal.
    pub(crate) literal: u8,
    /// That an operand has a narrower type than its context.
    pub(crate) narrower: u8,
    /// That a local is a `var`.
    pub(crate) mutable: u8,
    /// That a local's type is left out.
    pub(crate) untyped: u8,
    /// That an index is computed.
    pub(crate) computed_index: u8,
    /// That a name is a field's, or a word that a back end's target language reserves.
    pub(crate) odd_name: u8,
    /// That the names of a block are used again after its end.
    pub(crate) reused_names: u8,
}

impl Swarm {
    pub(crate) fn draw(dice: &mut Dice, allowed: Constructs) -> Self {
        // Drawn for every construct, so that leaving one out of a lane does not move the others.
        let drawn = (Constructs::all() - Constructs::spellings())
            .iter()
            .filter(|_| !dice.percent(LEFT_OUT));
        let constructs = drawn.collect::<Constructs>() & allowed;
        let odds_if = |construct, odds| if constructs.contains(construct) { odds } else { 0 };
        Self {
            constructs,
            emphasis: dice.bits(),
            statements: dice.count(18, 30),
            depth: dice.one_of([1, 2, 2, 2, 3]),
            literal: dice.one_of([15, 30, 45]),
            narrower: odds_if(Construct::MixedWidths, dice.one_of([5, 15, 30])),
            mutable: dice.one_of([25, 40, 60]),
            untyped: odds_if(Construct::UntypedLocal, dice.one_of([5, 15, 35])),
            computed_index: odds_if(Construct::RunTimeIndex, dice.one_of([30, 50, 80])),
            odd_name: dice.one_of([0, 0, 0, 0, 0, 0, 0, 20]),
            reused_names: dice.one_of([0, 0, 0, 0, 0, 0, 0, 60]),
        }
    }

    pub(crate) fn has(&self, construct: Construct) -> bool {
        self.constructs.contains(construct)
    }

    /// One of the rows whose constructs this case has.
    pub(crate) fn choose<F: Copy>(&self, dice: &mut Dice, rows: &[Row<F>]) -> Option<F> {
        // Three bits a row. Tables of different lengths start at different places.
        let emphasis =
            |index: usize| self.emphasis.rotate_right((3 * index + 7 * rows.len()) as u32);
        dice.weighted(rows.iter().enumerate().map(|(index, row)| {
            let usable = row.needs.iter().all(|construct| self.has(*construct));
            (row.make, u32::from(usable) * row.weight * EMPHASIS[(emphasis(index) & 7) as usize])
        }))
    }
}
