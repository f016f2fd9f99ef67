//! The faults that can be planted. Each lowers one construct as if it were another, by running the
//! model on a source in which that one was rewritten.

use anyhow::{Context, Result};
use t27_lang::{Line, Program};

use crate::tree::Lines;

pub(crate) struct Fault {
    pub(crate) name: &'static str,
    pub(crate) what: &'static str,
    effect: Effect,
}

enum Effect {
    /// The first text of each pair is lowered as the second.
    Rewrites(&'static [(&'static str, &'static str)]),
    /// A trap's line is this much later than the parser's.
    LinesLater(u32),
}

use Effect::{LinesLater, Rewrites};

#[rustfmt::skip]
pub(crate) const FAULTS: &[Fault] = &[
    Fault { name: "late-line", what: "a trap is reported three lines late", effect: LinesLater(3) },
    Fault { name: "unchecked-add", what: "`+` wraps", effect: Rewrites(&[(" + ", " +% ")]) },
    Fault { name: "strict-compare", what: "`<=` is `<`", effect: Rewrites(&[(" <= ", " < ")]) },
];

impl Fault {
    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        let found = FAULTS.iter().find(|fault| fault.name == name);
        found.with_context(|| format!("no fault is called `{name}`; `faults` lists them"))
    }

    /// The program that is run in place of `program`, if the fault touches that. A place where the
    /// other construct would not be valid is lowered right.
    pub(crate) fn plant(&self, program: &Program, lines: &mut Lines) -> Option<Program> {
        let pairs = match self.effect {
            Rewrites(pairs) => pairs,
            LinesLater(by) => {
                lines.values_mut().for_each(|line| *line = Line(line.0 + by));
                return None;
            }
        };
        let source = program.source();
        let mut places: Vec<_> = (pairs.iter())
            .flat_map(|(old, new)| source.match_indices(old).map(move |(at, _)| (at, *old, *new)))
            .collect();
        places.sort_unstable();
        let rewritten = |source: &str, places: &[(usize, &str, &str)]| {
            let mut text = source.to_owned();
            for (at, old, new) in places.iter().rev() {
                if text.get(*at..).is_some_and(|rest| rest.starts_with(old)) {
                    text.replace_range(*at..at + old.len(), new);
                }
            }
            Program::parse(&text).ok()
        };
        rewritten(source, &places).or_else(|| {
            places.chunks(1).rev().fold(None, |best: Option<Program>, place| {
                rewritten(best.as_ref().map_or(source, Program::source), place).or(best)
            })
        })
    }
}
