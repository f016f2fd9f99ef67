//! The table of passes, and the order in which their edits are tried.

mod constants;
mod expressions;
mod items;
mod outline;
mod spellings;
mod statements;
mod twins;
mod types;
mod variables;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use crate::edit::{Edit, EditKey, PassId};
use crate::subject::Subject;

/// Failures in a row that move a pass to the next stage. Some defects need their surroundings, and
/// the hundreds of ways to cut those off must not hold up the passes that make progress.
const PATIENCE: usize = 16;

/// How early the edits of a pass are tried. Within a stage the passes take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// Takes out most of a program at once.
    Cut,
    /// Takes out statements and declarations.
    Prune,
    /// Makes what is left simpler.
    Simplify,
    /// Seldom works, or gains little.
    Polish,
    /// Failed before, on a larger program.
    Again,
}

impl Stage {
    pub(crate) const FIRST: Self = Self::Cut;

    /// The stage of a pass that has failed `misses` times in a row.
    fn after(self, misses: usize) -> Self {
        let stages = [Self::Cut, Self::Prune, Self::Simplify, Self::Polish];
        let mut later = stages.into_iter().filter(|stage| *stage >= self);
        later.nth(misses / PATIENCE).unwrap_or(Self::Polish)
    }
}

type Pass = fn(&Arc<Subject>) -> Vec<Edit>;

/// The stage of each pass, and how many edits it has in a turn. It gives its most promising first.
const PASSES: &[(Stage, usize, Pass)] = &[
    (Stage::Cut, 1, items::keep_one_test),
    (Stage::Cut, 1, items::keep_only_tests),
    (Stage::Cut, 1, types::spell_out),
    (Stage::Cut, 1, spellings::plain),
    (Stage::Cut, 1, items::drop_all_unused),
    (Stage::Cut, 1, statements::drop_unexecuted),
    (Stage::Cut, 1, outline::functions),
    (Stage::Cut, 2, outline::statements),
    (Stage::Cut, 1, outline::subexpressions),
    (Stage::Cut, 2, statements::delete_long_runs),
    (Stage::Prune, 1, outline::slices),
    (Stage::Prune, 5, statements::delete_short_runs),
    (Stage::Prune, 1, statements::unwrap),
    (Stage::Prune, 1, items::drop_each),
    (Stage::Prune, 1, items::inline_functions),
    (Stage::Prune, 1, variables::drop_stores),
    (Stage::Prune, 1, variables::to_parameters),
    (Stage::Prune, 1, variables::inline),
    (Stage::Prune, 1, expressions::whole_to_literals),
    (Stage::Simplify, 1, outline::aggregates),
    (Stage::Simplify, 1, twins::together),
    (Stage::Simplify, 2, expressions::hoist_children),
    (Stage::Simplify, 2, expressions::to_parameters),
    (Stage::Simplify, 1, expressions::drop_arms),
    (Stage::Simplify, 1, variables::merge_stores),
    (Stage::Simplify, 1, variables::localise_globals),
    (Stage::Simplify, 1, statements::take_apart),
    (Stage::Simplify, 1, types::plain_declarations),
    (Stage::Simplify, 1, types::collapse),
    (Stage::Simplify, 1, types::drop_members),
    (Stage::Simplify, 1, types::shorten_arrays),
    (Stage::Simplify, 1, types::narrow_all),
    (Stage::Simplify, 1, constants::all_at_once),
    (Stage::Polish, 1, outline::early_returns),
    (Stage::Polish, 1, outline::other_inputs),
    (Stage::Polish, 1, statements::delete_without_sweep),
    (Stage::Polish, 1, spellings::plain_each),
    (Stage::Polish, 1, statements::respell),
    (Stage::Polish, 1, expressions::parts_to_literals),
    (Stage::Polish, 1, expressions::hoist_grandchildren),
    (Stage::Polish, 1, expressions::respell),
    (Stage::Polish, 1, types::narrow_each),
    (Stage::Polish, 2, constants::one_by_one),
    (Stage::Polish, 1, items::shorten_names),
];

/// An edit, with its place in the queue.
pub(crate) struct Proposal {
    pub(crate) stage: Stage,
    turn: usize,
    pub(crate) edit: Edit,
}

/// What has been learned of the passes in one reduction.
#[derive(Default)]
pub(crate) struct Schedule {
    failed: HashSet<EditKey>,
    /// By pass: its failures since its last success.
    misses: HashMap<PassId, usize>,
}

impl Schedule {
    /// Notes the verdict on an edit that was tried alone.
    pub(crate) fn learn(&mut self, edit: &Edit, worked: bool) {
        let misses = self.misses.entry(edit.key().pass).or_default();
        *misses = if worked { 0 } else { *misses + 1 };
        if !worked {
            self.failed.insert(edit.key());
        }
    }

    /// Every edit of `subject`, in the order to try them.
    pub(crate) fn propose(&self, subject: &Arc<Subject>) -> VecDeque<Proposal> {
        let mut all = VecDeque::new();
        for (index, (stage, share, pass)) in PASSES.iter().enumerate() {
            let id = PassId(index);

            let (again, fresh): (Vec<_>, Vec<_>) = (pass(subject).into_iter())
                .map(|edit| edit.of_pass(id))
                .partition(|edit| self.failed.contains(&edit.key()));
            for (stage, edits) in [(*stage, fresh), (Stage::Again, again)] {
                let numbered = edits.into_iter().enumerate();
                all.extend(numbered.map(|(place, edit)| Proposal {
                    stage,
                    turn: place / share,
                    edit,
                }));
            }
        }
        self.sort(&mut all);
        all
    }

    /// Puts a queue in order, by all that has been learned so far.
    pub(crate) fn sort(&self, queue: &mut VecDeque<Proposal>) {
        for proposal in queue.iter_mut().filter(|proposal| proposal.stage != Stage::Again) {
            let pass = proposal.edit.key().pass;
            proposal.stage = PASSES[pass.0].0.after(self.misses.get(&pass).copied().unwrap_or(0));
        }
        queue.make_contiguous().sort_by_key(|proposal| (proposal.stage, proposal.turn));
    }
}
