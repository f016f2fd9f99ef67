//! Shrinks a program while something about it stays true, and tells reduced programs apart.
//!
//! A [`Shrinker`] offers smaller valid programs in batches, because an engine judges fifty of them
//! in about twice the time of one. The caller says which of them still show the disagreement. All
//! the edits that worked are combined in the next batch, so a reduction takes few rounds.
//!
//! ```
//! use t27_reduce::t27_lang::{Construct, Program};
//! use t27_reduce::{Shrinker, fingerprint};
//!
//! let program = Program::parse(
//!     "module Big;
//!      fn run() -> i64 {
//!          var sum: i64 = 40;
//!          for (0..3) |_| { sum += 7; }
//!          return (-sum) * 2;
//!      }
//!      test whole { assert_eq(run(), -122); }",
//! )?;
//! // A real caller runs the batch on an engine.
//! let disagrees = |program: &Program| program.constructs().contains(Construct::Neg);
//!
//! let mut shrinker = Shrinker::new(program, |_| true);
//! loop {
//!     let batch = shrinker.candidates(64);
//!     if batch.is_empty() {
//!         break;
//!     }
//!     shrinker.report(&batch.iter().map(disagrees).collect::<Vec<_>>());
//! }
//! assert!(shrinker.best().source().contains("fn f(a: i8) -> i8 {\n    return -a;\n}"));
//!
//! let alike = "module N; fn g(x: i32) -> i32 { return -x; } test u { assert_eq(g(5), -5); }";
//! assert_eq!(fingerprint(shrinker.best()), fingerprint(&Program::parse(alike)?));
//! # Ok::<(), t27_reduce::t27_lang::Error>(())
//! ```

// The tree is `#[non_exhaustive]`, so rustc cannot list the places that a new variant must reach.
// Clippy does: a match names every variant, and its last arm is `_ => unreachable!()`.
#![warn(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod draft;
mod edit;
mod fingerprint;
mod literal;
mod names;
#[expect(
    clippy::wildcard_enum_match_arm,
    reason = "a pass skips the nodes that it has no edit for"
)]
mod passes;
mod size;
mod subject;
mod tree;
mod unused;

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

pub use t27_lang;
use t27_lang::Program;

use draft::{Bounds, Draft};
use edit::Edit;
pub use fingerprint::{Fingerprint, InvalidFingerprint, fingerprint};
use passes::{Proposal, Schedule, Stage};
use size::Size;
use subject::Subject;

/// Candidates that cost an engine about as much as starting a round does. A batch of this size
/// does not go on to a stage of finer edits, which a success among the coarser would make moot.
const WORTH_A_ROUND: usize = 32;

/// A reduction under way. It does no I/O, and the same verdicts give the same candidates.
///
/// Every candidate is valid, passes `keep`, is smaller than [`best`](Self::best), and is offered
/// once. It ends under the model, and touches no [`Gap`](t27_lang::Gap) that the original does
/// not. The literal that an `assert_eq` expects is the model's value.
pub struct Shrinker<'a> {
    keep: Box<dyn Fn(&Program) -> bool + Send + 'a>,
    bounds: Bounds,
    best: Program,
    size: Size,
    /// `best` with the names that the edits know.
    subject: Arc<Subject>,
    /// Whether the disagreement is known to survive renaming, so that every candidate is renamed.
    renames: bool,
    /// The edits of `subject` that are still to try.
    queue: VecDeque<Proposal>,
    /// Edits that worked, and are not part of `best` yet.
    promising: Vec<Edit>,
    schedule: Schedule,
    seen: HashSet<blake3::Hash>,
    offered: Vec<Offer>,
}

/// A candidate that waits for its verdict. Only one of a batch is needed again, so it is kept as
/// the edits that make it: its trees are a thousand times larger.
struct Offer {
    size: Size,
    edits: Vec<Edit>,
    renamed: bool,
}

/// The candidates of one round.
struct Batch {
    programs: Vec<Program>,
    max: usize,
}

impl<'a> Shrinker<'a> {
    /// Starts from a program that shows the disagreement. `keep` is a cheap filter: a program
    /// that it refuses is never offered.
    pub fn new(program: Program, keep: impl Fn(&Program) -> bool + Send + 'a) -> Self {
        let (bounds, draft) = Bounds::of(&program);
        let subject = Arc::new(Subject::observe(draft));
        let schedule = Schedule::default();
        Self {
            keep: Box::new(keep),
            bounds,
            size: subject.draft.size(),
            renames: false,
            queue: schedule.propose(&subject),
            subject,
            promising: Vec::new(),
            schedule,
            seen: HashSet::from([blake3::hash(program.source().as_bytes())]),
            offered: Vec::new(),
            best: program,
        }
    }

    /// The next batch, of at most `max` programs and often fewer. It is empty when the reduction
    /// is done, or if `max` is 0. A batch that got no [`report`](Self::report) counts as refused.
    pub fn candidates(&mut self, max: usize) -> Vec<Program> {
        self.report(&[]);
        let mut batch = Batch { programs: Vec::new(), max };
        let subject = self.subject.clone();
        self.offer(&mut batch, &subject.draft, Vec::new(), true);
        let combined = self.offer_combinations(&mut batch);
        let mut postponed = Vec::new();
        let mut stage = Stage::FIRST;
        while let Some(next) = self.queue.pop_front_if(|next| {
            batch.programs.len() < if next.stage == stage { max } else { max.min(WORTH_A_ROUND) }
        }) {
            stage = next.stage;
            // Until the combination is judged, an edit of what it removes would probably be wasted.
            if combined
                .as_ref()
                .is_some_and(|all| stage == Stage::Again || !all.can_take(&next.edit))
            {
                postponed.push(next);
            } else if let Some(draft) = self.bounds.apply(&subject.draft, &next.edit) {
                self.offer(&mut batch, &draft, vec![next.edit], self.renames);
            }
        }
        postponed.into_iter().rev().for_each(|proposal| self.queue.push_front(proposal));
        batch.programs
    }

    /// Takes the verdicts on the last batch, in its order: `true` where the disagreement is kept.
    /// A candidate without a verdict counts as refused.
    pub fn report(&mut self, kept: &[bool]) {
        let mut winners = Vec::new();
        for (index, offer) in std::mem::take(&mut self.offered).into_iter().enumerate() {
            let worked = kept.get(index) == Some(&true);
            if let [only] = offer.edits.as_slice() {
                self.schedule.learn(only, worked);
            }
            winners.extend(worked.then_some(offer));
        }
        self.renames |= winners.iter().any(|offer| offer.renamed);
        winners.sort_by_key(|offer| offer.size);
        let mut winners = winners.into_iter();
        let Some(smallest) = winners.next() else { return self.schedule.sort(&mut self.queue) };

        let (draft, best) = self.rebuild(&smallest).expect("the same edits give the same program");
        (self.best, self.size) = (best, smallest.size);
        self.subject = Arc::new(Subject::observe(draft));
        self.queue = self.schedule.propose(&self.subject);
        let mut taken: HashSet<_> = smallest.edits.iter().map(Edit::key).collect();
        self.promising =
            winners.flat_map(|offer| offer.edits).filter(|edit| taken.insert(edit.key())).collect();
    }

    /// The smallest program that is known to show the disagreement.
    pub fn best(&self) -> &Program {
        &self.best
    }

    fn rebuild(&self, offer: &Offer) -> Option<(Draft, Program)> {
        let start = self.subject.draft.clone();
        let draft = offer.edits.iter().try_fold(start, |draft, e| self.bounds.apply(&draft, e))?;
        let program = Program::parse(&presented(&draft, offer.renamed).0).ok()?;
        Some((draft, program))
    }

    /// Offers the promising edits together: all, half, a quarter and so on, from either end of their
    /// list. Gives the draft that has them all, if that is among the offers.
    fn offer_combinations(&mut self, batch: &mut Batch) -> Option<Draft> {
        let mut edits = std::mem::take(&mut self.promising);
        let mut combined = None;
        for _ in 0..2 {
            let chain = self.chain(&edits);
            let halves = std::iter::successors(Some(chain.len()), |length| Some(length / 2));
            for length in halves.take_while(|length| *length > 0) {
                let draft = &chain[length - 1].1;
                let edits = chain[..length].iter().map(|(edit, _)| edit.clone()).collect();
                if self.offer(batch, draft, edits, self.renames) {
                    combined.get_or_insert_with(|| draft.clone());
                }
            }
            edits.reverse();
        }
        combined
    }

    /// Applies one edit after the other, without those that no longer give a smaller program.
    fn chain(&self, edits: &[Edit]) -> Vec<(Edit, Draft)> {
        let mut chain: Vec<(Edit, Draft)> = Vec::new();
        for edit in edits {
            let last = chain.last().map_or(&self.subject.draft, |(_, draft)| draft);
            let next = last.can_take(edit).then(|| self.bounds.apply(last, edit)).flatten();
            let is_kept =
                |next: &Draft| Program::from_module(next.module()).is_ok_and(|it| (self.keep)(&it));
            if let Some(next) = next.filter(is_kept) {
                chain.push((edit.clone(), next));
            }
        }
        chain
    }

    /// Adds a draft to the batch, if there is room and it is new, smaller and to be kept.
    fn offer(&mut self, batch: &mut Batch, draft: &Draft, edits: Vec<Edit>, renamed: bool) -> bool {
        if batch.programs.len() >= batch.max || !self.bounds.allow(draft.runs()) {
            return false;
        }
        let (text, size) = presented(draft, renamed);
        if size >= self.size || !self.seen.insert(blake3::hash(text.as_bytes())) {
            return false;
        }
        // An engine gets the text, so the caller's program is what that text reads as.
        let Some(program) = Program::parse(&text).ok().filter(|program| (self.keep)(program))
        else {
            return false;
        };
        self.offered.push(Offer { size, edits, renamed });
        batch.programs.push(program);
        true
    }
}

/// The text that the caller sees of a draft, and its size.
fn presented(draft: &Draft, renamed: bool) -> (String, Size) {
    if !renamed {
        return (draft.module().to_string(), draft.size());
    }
    let module = names::canonical(draft.module());
    (module.to_string(), draft.size().with_names_of(&module))
}

impl fmt::Debug for Shrinker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shrinker").field("best", &self.best.source()).finish_non_exhaustive()
    }
}
