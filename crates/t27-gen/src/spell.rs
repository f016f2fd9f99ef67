//! Writing a finished module in some of the other ways that t27 has.

use t27_lang::ast::Item;
use t27_lang::{Construct, Constructs, Name};

use crate::choices::Dice;
use crate::filter::Filter;

/// Chances in percent.
struct Odds {
    /// That a case uses a spelling.
    case: u8,
    /// That a node then takes it. Some do not, so that one thing is written in two ways.
    node: u8,
}

#[expect(clippy::wildcard_enum_match_arm, reason = "a new spelling takes the usual odds")]
fn odds(spelling: Construct) -> Odds {
    use Construct as C;
    match spelling {
        // These fit nearly anywhere, and would swell the text.
        C::LineComment | C::BlockComment | C::BinaryLiteral => Odds { case: 35, node: 10 },
        // Few cases have a place for these.
        C::DeclaredDiscard | C::ForInArray | C::BareAssert => Odds { case: 70, node: 90 },
        _ => Odds { case: 35, node: 70 },
    }
}

/// Gives each item the spellings that the lane admits for it.
pub(crate) fn spell(items: &mut [Item], fields: &[Name], dice: &mut Dice, filter: &mut Filter<'_>) {
    // Drawn for every spelling, so that leaving one out of a lane does not move the others.
    let drawn = Constructs::spellings().iter().filter(|it| dice.percent(odds(*it).case));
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
    item.respell(spellings, |own, fitting| {
        // Dice of its own, so that leaving out one spelling does not move the later nodes.
        let mut dice = Dice::new(dice.bits());
        *own = fitting.iter().filter(|it| dice.percent(odds(*it).node)).collect();
    });
}
