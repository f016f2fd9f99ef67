//! Which invariants do not hold.
//!
//! t27c prints each as a `comptime` block, so one that fails makes zig refuse the file, and no test
//! runs. Such a file is built again without its invariants, and then with each alone.

use t27_lang::TrapKind;
use t27_lang::ast::Test;

use crate::case::Case;
use crate::emptied::{can_fail, is_cut_short};
use crate::outcome::{Outcome, Stage, TestEnd, TestOutcome};
use crate::sites::words;

const BLOCK: &str = "comptime {\n";
const START: &str = "comptime {\n    // invariant: ";
const END: &str = "\n}\n";

/// How zig's errors start when what it evaluates would trap.
const TRAPS: &[(&str, &[TrapKind])] = &[
    ("assertion failed", &[TrapKind::Assert]),
    ("encountered @panic at comptime", &[TrapKind::Assert]),
    ("overflow of integer type", &[TrapKind::Overflow]),
    ("division by zero", &[TrapKind::DivisionByZero]),
    ("unable to unwrap null", &[TrapKind::NullUnwrap]),
    ("index ", &[TrapKind::IndexBounds]),
];

/// Zig that t27c has typed wrongly gets this error too, and no generated invariant fails so.
const OUT_OF_RANGE: (&str, &[TrapKind]) =
    ("' cannot represent integer value", &[TrapKind::CastRange, TrapKind::ShiftAmount]);

/// How an invariant ended, if this is the outcome of a file in which one failed.
pub(super) fn failure(outcome: &Outcome, case: &Case) -> Option<TestEnd> {
    let Outcome::Rejected { stage, message } = outcome else { return None };
    let out_of_range =
        (case.is_written && message.contains(OUT_OF_RANGE.0)).then_some(&OUT_OF_RANGE);
    let (_, kinds) = TRAPS.iter().find(|(start, _)| message.starts_with(start)).or(out_of_range)?;
    (*stage == Stage::ZIG).then(|| TestEnd::Trapped { kinds: kinds.to_vec(), line: None })
}

/// What stands before the name of each invariant, in the layout of this file.
fn start(zig: &str) -> &str {
    let own = zig.match_indices(BLOCK).find_map(|(at, _)| {
        let comment = zig[at + BLOCK.len()..].trim_start().strip_prefix("//")?;
        let name = comment.trim_start().strip_prefix("invariant")?.trim_start_matches(':');
        Some(&zig[at..zig.len() - name.strip_prefix(' ')?.len()])
    });
    own.unwrap_or(START)
}

/// The name of each invariant of a file.
pub(super) fn names(zig: &str) -> Vec<&str> {
    zig.split(start(zig)).skip(1).filter_map(|rest| rest.lines().next()).collect()
}

/// Whether the file has this invariant, with all of its body.
pub(super) fn is_checked(zig: &str, invariant: &Test) -> bool {
    let name = invariant.name.as_str();
    let blocks = zig.split(start(zig)).skip(1).filter_map(|rest| rest.split_once(END));
    let mut own =
        blocks.map(|(block, _)| block).filter(|it| it.lines().next() == Some(name)).peekable();
    let is_whole = |block: &str| {
        block.lines().skip(1).any(|line| !line.trim_start().starts_with("//"))
            && !["NOT CHECKED", "NOT LOWERED"].iter().any(|mark| block.contains(mark))
            && !is_cut_short(&invariant.body, &words(block.split_once('\n').unwrap_or_default().1))
    };
    own.peek().is_some() && own.all(is_whole)
}

/// The invariants of a case, a probe or a fixture that `zig` lacks, as tests that were skipped. t27c
/// lowers only some forms, so those of a spec that a person wrote are named beside its verdict instead.
pub(super) fn dropped(case: &Case, zig: &str) -> Vec<TestOutcome> {
    let program = case.program().ok().filter(|_| !case.is_written);
    let all = program.into_iter().flat_map(|program| program.module().invariants());
    all.filter(|it| can_fail(&it.body) && !is_checked(zig, it))
        .map(|it| TestOutcome::of_invariant(it.name.as_str(), TestEnd::Skipped))
        .collect()
}

/// The file with no invariant but the nth, if any. No line moves.
pub(super) fn keeping(zig: &str, kept: Option<usize>) -> String {
    let start = start(zig);
    let mut pieces = zig.split(start);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (nth, piece) in pieces.enumerate() {
        match piece.split_once(END).filter(|_| kept != Some(nth)) {
            Some((body, rest)) => {
                text.extend([start, body, END].iter().flat_map(|part| part.matches('\n')));
                text += rest;
            }
            None => text.extend([start, piece]),
        }
    }
    text
}
