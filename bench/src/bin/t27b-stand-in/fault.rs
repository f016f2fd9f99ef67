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
    Fault { name: "min-is-max", what: "`@min` is `@max`", effect: Rewrites(&[("@min(", "@max(")]) },
    Fault { name: "unchecked-int-cast", what: "`@intCast` truncates", effect: Rewrites(&[("@intCast(", "@truncate(")]) },
    Fault { name: "wide-f32", what: "an `f32` has 64 bits", effect: Rewrites(&[("f32", "f64")]) },
    Fault { name: "rounding-truncates", what: "`@floor`, `@ceil` and `@round` are `@trunc`", effect: Rewrites(&[("@floor(", "@trunc("), ("@ceil(", "@trunc("), ("@round(", "@trunc(")]) },
    Fault { name: "rem-divides", what: "`@rem` is `@divTrunc`", effect: Rewrites(&[("@rem(", "@divTrunc(")]) },
    Fault { name: "long-len", what: "`.len` is one too many", effect: Rewrites(&[(".len", ".len + 1")]) },
    Fault { name: "slice-from-zero", what: "a slice ignores a start of 1 or 2", effect: Rewrites(&[("[1..", "[0.."), ("[2..", "[0..")]) },
    Fault { name: "pointer-store-adds", what: "a store through a pointer keeps the old bits", effect: Rewrites(&[(".* = ", ".* |= ")]) },
    Fault { name: "escape-is-a-letter", what: "`\\n` and `\\t` are `n` and `t`", effect: Rewrites(&[("\\n", "n"), ("\\t", "t")]) },
    Fault { name: "strings-compare-inverted", what: "`==` with a string literal is `!=`", effect: Rewrites(&[(" == \"", " != \""), ("\" == ", "\" != ")]) },
    Fault { name: "defer-runs-at-once", what: "`defer` runs its statement where it stands", effect: Rewrites(&[("defer ", "")]) },
    Fault { name: "narrow-is-a-byte", what: "an integer of under 8 bits has 8", effect: Rewrites(&[("u1", "u8"), ("u2", "u8"), ("u3", "u8"), ("u4", "u8"), ("u5", "u8"), ("u6", "u8"), ("u7", "u8"), ("i2", "i8"), ("i3", "i8"), ("i4", "i8"), ("i5", "i8"), ("i6", "i8"), ("i7", "i8")]) },
    Fault { name: "size-of-padded", what: "`@sizeOf` is one too many", effect: Rewrites(&[("@sizeOf(", "1 + @sizeOf(")]) },
    Fault { name: "invariant-not-run", what: "an invariant is compiled and never run", effect: Rewrites(&[("\ninvariant ", "\nbench ")]) },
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
        // `u3` is no part of `u32`.
        let is_in_word = |at: usize| {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            source[..at].ends_with(is_word) && source[at..].starts_with(is_word)
        };
        places.retain(|(at, old, _)| {
            old.starts_with('\\') || !is_in_word(*at) && !is_in_word(at + old.len())
        });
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
