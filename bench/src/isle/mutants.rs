//! Mutants of the release's rules. Each is written as CLIF at random values that it matches, and
//! Cranelift's interpreter runs the pattern and the replacement.

use anyhow::{Result, ensure};
use cli_output::{line, note};
use fastrand::Rng;
use isle_rules::{Case, Ending, Release};

use super::{Bench, is_entry, tally};
use crate::rules::tree::Tree;
use crate::{Bound, Target};

const MUTANTS: usize = 300;

/// The values that one mutant is run at, and how many may be drawn to find them.
const SAMPLES: usize = 60;
const DRAWS: usize = 3000;

/// A term may become another of its family.
const FAMILIES: [&str; 17] = [
    "iadd isub imul band bor bxor smin umin smax umax",
    "ishl ushr sshr rotl rotr",
    "eq ne ult ule ugt uge slt sle sgt sge",
    "ineg bnot iabs popcnt clz ctz bitrev",
    "uextend sextend",
    "uextend_maybe sextend_maybe",
    "spaceship_u spaceship_s",
    "iconst_u iconst_s",
    "udiv sdiv urem srem",
    "umulhi smulhi",
    "trapz trapnz",
    "fadd fsub fmul fdiv fmin fmax fcopysign",
    "fneg fabs sqrt ceil floor trunc nearest",
    "imm64_add imm64_sub imm64_mul imm64_and imm64_or imm64_xor imm64_shl imm64_ushr imm64_sshr",
    "u64_eq u64_lt u64_lt_eq u64_gt",
    "ty_umax ty_smin ty_smax",
    "true false",
];

pub(super) fn run(bench: &Bench, seed: u64) -> Result<Vec<Target>> {
    let mut rng = Rng::with_seed(seed);
    let mut rules: Vec<Tree> = bench.forms()?.into_iter().filter(is_entry).collect();
    rng.shuffle(&mut rules);
    let mutants = rules.iter().filter_map(|rule| rng.choice(mutants_of(rule)));
    let mutants: Vec<String> = mutants.map(|it| it.to_string()).take(2 * MUTANTS).collect();
    // What ISLE itself refuses is no mutant.
    let all = Release::read(&bench.folder("candidates", &mutants, true)?)?;
    let is_valid = |rule: &&_| {
        let instances = all.instances(rule);
        !instances
            .iter()
            .flat_map(|it| it.cases())
            .any(|it| matches!(it.ending(), Ending::Invalid(_)))
    };
    let valid: Vec<_> = all.rules().iter().filter(is_valid).take(MUTANTS).collect();
    ensure!(valid.len() == MUTANTS, "only {} mutants type-check", valid.len());
    let texts: Vec<String> = valid.iter().map(|rule| rule.source().into()).collect();
    let run = bench.verify(&bench.folder("mutants", &texts, true)?)?;
    ensure!(run.rules.len() == MUTANTS, "not every mutant has a verdict");

    let (mut rows, mut accepted_wrongly, mut not_wrong) = (Vec::new(), 0, 0);
    for (rule, judged) in valid.into_iter().zip(&run.rules) {
        let instances = all.instances(rule);
        let cases = instances.iter().flat_map(|it| it.cases());
        let cases: Vec<&Case> = cases.filter(|it| *it.ending() == Ending::Replaced).collect();
        let samples = (0..DRAWS).filter_map(|_| sample(rng.choice(&cases)?, &mut rng));
        let mut pieces = vec![judged.clif().unwrap_or_default().to_owned()];
        pieces.extend(samples.take(SAMPLES));
        let answers = bench.ask("compare", &pieces)?;
        let found =
            ["differs", "same"].into_iter().find(|word| answers[1..].iter().any(|it| it == word));
        let is_accepted = matches!(&*judged.verdict, "proved" | "panics");
        if is_accepted && found == Some("differs") {
            accepted_wrongly += 1;
            note(format!("accepted, and wrong: {}", judged.rule));
        }
        if judged.verdict == "refuted" && answers[0] == "same" {
            not_wrong += 1;
            note(format!("refuted by values at which it is right: {}\n{}", judged.rule, pieces[0]));
        }
        rows.push(format!("{} ({})", judged.verdict, found.unwrap_or("not run")));
    }
    line(format!("mutants, and what the interpreter says: {}", tally(rows.iter().map(|it| &**it))));
    Ok(vec![
        Target::new(
            "Mutants that are accepted and wrong",
            accepted_wrongly.into(),
            Bound::AtMost(0.0),
        ),
        Target::new(
            "Counterexamples that the interpreter denies",
            not_wrong.into(),
            Bound::AtMost(0.0),
        ),
    ])
}

/// The rule with one change: another term, a number off by one, two operands exchanged, one in the
/// place of another, or a condition left out.
fn mutants_of(rule: &Tree) -> Vec<Tree> {
    let mut all = Vec::new();
    for list in rule.lists() {
        let items = list.items();
        let mut with = |items: Vec<Tree>| all.push(rule.replacing(list, &Tree::List(items)));
        for (index, item) in items.iter().enumerate() {
            let put = |new: Option<Tree>| {
                let mut items = items.to_vec();
                items.splice(index..=index, new);
                items
            };
            let word = item.atom().unwrap_or_default();
            let family = FAMILIES.iter().find(|family| family.split(' ').any(|it| it == word));
            // Two of its family, lest such mutants crowd out the others.
            let cycle = family.into_iter().flat_map(|it| it.split(' ').cycle());
            let others = cycle.skip_while(|it| *it != word).skip(1).take(2).map(String::from);
            let numbers = word.parse::<i64>().into_iter().flat_map(|it| [it - 1, it + 1]);
            others
                .chain(numbers.map(|it| it.to_string()))
                .for_each(|it| with(put(Some(Tree::Atom(it)))));
            if matches!(item.head(), Some("if-let" | "if")) {
                with(put(None));
            }
        }
        if let ([front @ .., a, b], true) = (items, items.len() > 3 && list.head() != Some("rule"))
        {
            for pair in [[b, a], [a, a], [b, b]] {
                with(front.iter().chain(pair).cloned().collect());
            }
        }
    }
    // A swap around an `@` would not parse.
    all.retain(|mutant| mutant != rule && bindings(mutant) == bindings(rule));
    all
}

/// What stands around each `@`.
fn bindings(rule: &Tree) -> Vec<(bool, bool)> {
    let lists = rule.lists().into_iter().map(Tree::items);
    let around = |items: &[Tree]| {
        let marks = items
            .iter()
            .enumerate()
            .filter(|(_, it)| it.atom().is_some_and(|it| it.ends_with('@')));
        marks
            .map(|(at, _)| {
                (
                    items[at - 1].atom().is_some(),
                    items.get(at + 1).is_some_and(|it| it.atom().is_none()),
                )
            })
            .collect::<Vec<_>>()
    };
    lists.flat_map(around).collect()
}

/// The case as CLIF at random values, if it matches those.
fn sample(case: &Case, rng: &mut Rng) -> Option<String> {
    let mut numbers: Vec<u128> = Vec::new();
    for width in case.widths() {
        let near = match rng.u8(..8) {
            0 => 0,
            1 => 1 << (width.min(128) - 1),
            2 => 1 << rng.u32(..width.min(128)),
            3 => rng.u128(..=128),
            4 | 5 => rng.choice(&numbers).copied().unwrap_or_default(),
            _ => rng.u128(..),
        };
        numbers.push(near.wrapping_add([0, 0, 1, u128::MAX][rng.usize(..4)]));
    }
    Some(case.sample(&numbers)?.clif)
}
