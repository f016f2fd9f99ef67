//! Writing a finished module in some of the other ways that t27 has.

use t27_lang::ast::Item;
use t27_lang::{Construct, Constructs, Name};

use crate::choices::Random;
use crate::filter::Filter;
use crate::probability::{PROBABILITY, Spelling};

#[expect(clippy::wildcard_enum_match_arm, reason = "a new spelling takes the usual rate")]
fn probability(spelling: Construct) -> Spelling {
    use Construct as C;
    match spelling {
        C::LineComment | C::BlockComment | C::BinaryLiteral => {
            PROBABILITY.spelling_with_many_places
        }
        C::NoInitialiser
        | C::FewParentheses
        | C::DeclaredDiscard
        | C::ForInArray
        | C::BareAssert
        | C::CharLabel
        | C::Clauses => PROBABILITY.spelling_with_few_places,
        _ => PROBABILITY.spelling,
    }
}

/// Gives each item the spellings that the lane admits for it.
pub(crate) fn spell(
    items: &mut [Item],
    fields: &[Name],
    random: &mut Random,
    filter: &mut Filter<'_>,
) {
    // Drawn for every spelling, so that leaving one out of a lane does not move the others.
    let drawn = Constructs::spellings().iter().filter(|it| random.chance(probability(*it).case));
    let mut wanted = drawn.collect::<Constructs>() & filter.allowed();
    // That spelling gives the variants other numbers, and an enum without a tag another type.
    if wanted.contains(Construct::EnumValues) {
        let numbered = Constructs::from(Construct::IntFromEnum)
            | Construct::EnumFromInt
            | Construct::UntaggedEnum;
        if items.iter().any(|item| !(item.constructs() & numbered).is_empty()) {
            wanted = wanted - Construct::EnumValues;
        }
    }
    for item in items {
        let (random, mut kept) = (Random::new(random.bits()), wanted);
        loop {
            let used = apply(item, kept, random.clone());
            let Some(refused) = filter.objection(item, fields, used) else { break };
            kept = kept - refused;
        }
    }
}

/// Gives the spellings that some node took.
fn apply(item: &mut Item, spellings: Constructs, mut random: Random) -> Constructs {
    let mut used = Constructs::default();
    item.respell(spellings, |own, fitting| {
        // A source of its own, so that leaving out one spelling does not move the later nodes.
        let mut random = Random::new(random.bits());
        *own = fitting.iter().filter(|it| random.chance(probability(*it).node)).collect();
        used |= *own;
    });
    used
}
