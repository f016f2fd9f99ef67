//! Writing a finished module in some of the other ways that t27 has.

use t27_lang::Constructs;
use t27_lang::Name;
use t27_lang::ast::Item;

use crate::choices::Dice;
use crate::filter::Filter;

/// The chance in percent that a case uses any one spelling.
const IN_A_CASE: u8 = 35;

/// The chance that a node then takes it. Some do not, so that one thing is written in two ways.
const ON_A_NODE: u8 = 70;

/// The same for comments and binary literals, which fit nearly anywhere and would swell the text.
const RARELY: u8 = 10;

/// Gives each item the spellings that the lane admits for it.
pub(crate) fn spell(items: &mut [Item], fields: &[Name], dice: &mut Dice, filter: &mut Filter<'_>) {
    // Drawn for every spelling, so that leaving one out of a lane does not move the others.
    let drawn = Constructs::spellings().iter().filter(|_| dice.percent(IN_A_CASE));
    let wanted = drawn.collect::<Constructs>() & filter.allowed();
    for item in items {
        let dice = Dice::new(dice.bits());
        let mut admits = |spellings| {
            apply(item, spellings, dice.clone());
            filter.admits_item(item, fields)
        };
        if !admits(wanted) {
            let one_more = |kept: Constructs, it| if admits(kept | it) { kept | it } else { kept };
            let kept = wanted.iter().fold(Constructs::default(), one_more);
            apply(item, kept, dice);
        }
    }
}

fn apply(item: &mut Item, spellings: Constructs, mut dice: Dice) {
    use t27_lang::Construct::{BinaryLiteral, BlockComment, LineComment};
    item.respell(spellings, |own, fitting| {
        let mut dice = Dice::new(dice.bits());
        *own = match fitting.is_empty() {
            true => fitting,
            false => (fitting.iter())
                .filter(|it| match it {
                    LineComment | BlockComment | BinaryLiteral => dice.percent(RARELY),
                    _ => dice.percent(ON_A_NODE),
                })
                .collect(),
        };
    });
}
