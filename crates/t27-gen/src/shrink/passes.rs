//! The table of passes, and the order in which their edits are tried.

mod constants;
mod expressions;
mod items;
mod outline;
mod statements;
mod types;
mod variables;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::edit::{Edit, EditKey};
use super::subject::Subject;

/// How early the edits of a pass are tried. Within a stage the passes take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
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
    pub(super) const FIRST: Self = Self::Cut;
}

type Pass = fn(&Arc<Subject>) -> Vec<Edit>;

/// Each pass gives its most promising edits first.
const PASSES: &[(Stage, Pass)] = &[
    (Stage::Cut, items::keep_one_test),
    (Stage::Cut, items::drop_all_unused),
    (Stage::Cut, statements::drop_unexecuted),
    (Stage::Cut, outline::functions),
    (Stage::Cut, outline::statements),
    (Stage::Cut, statements::delete_long_runs),
    (Stage::Prune, outline::slices),
    (Stage::Prune, statements::delete_short_runs),
    (Stage::Prune, statements::unwrap),
    (Stage::Prune, items::drop_each),
    (Stage::Prune, items::inline_functions),
    (Stage::Prune, variables::drop_stores),
    (Stage::Prune, variables::to_parameters),
    (Stage::Prune, variables::inline),
    (Stage::Prune, expressions::whole_to_literals),
    (Stage::Simplify, outline::subexpressions),
    (Stage::Simplify, expressions::hoist_children),
    (Stage::Simplify, expressions::to_parameters),
    (Stage::Simplify, expressions::drop_arms),
    (Stage::Simplify, variables::merge_stores),
    (Stage::Simplify, variables::localise_globals),
    (Stage::Simplify, types::collapse),
    (Stage::Simplify, types::drop_members),
    (Stage::Simplify, types::shorten_arrays),
    (Stage::Simplify, types::narrow_all),
    (Stage::Simplify, constants::all_at_once),
    (Stage::Polish, outline::early_returns),
    (Stage::Polish, outline::other_inputs),
    (Stage::Polish, statements::delete_without_sweep),
    (Stage::Polish, statements::respell),
    (Stage::Polish, expressions::parts_to_literals),
    (Stage::Polish, expressions::hoist_grandchildren),
    (Stage::Polish, expressions::respell),
    (Stage::Polish, types::narrow_each),
    (Stage::Polish, constants::one_by_one),
    (Stage::Polish, items::shorten_names),
];

/// An edit, with its place in the queue.
pub(super) struct Proposal {
    pub(super) stage: Stage,
    pub(super) edit: Edit,
}

/// Every edit of `subject`, in the order to try them.
pub(super) fn propose(subject: &Arc<Subject>, failed: &HashSet<EditKey>) -> VecDeque<Proposal> {
    let mut all = Vec::new();
    for (index, (stage, pass)) in PASSES.iter().enumerate() {
        let edits = pass(subject).into_iter().map(|edit| edit.of_pass(index));
        let (again, fresh): (Vec<_>, Vec<_>) = edits.partition(|edit| failed.contains(&edit.key()));
        for (stage, edits) in [(*stage, fresh), (Stage::Again, again)] {
            all.extend(edits.into_iter().map(|edit| Proposal { stage, edit }).enumerate());
        }
    }
    all.sort_by_key(|(turn, proposal)| (proposal.stage, *turn));
    all.into_iter().map(|(_, proposal)| proposal).collect()
}
