//! Makes valid t27 programs from a sequence of choices.
//!
//! A program is a pure function of [`VERSION`], a [`Profile`] and [`Choices`]. It is valid, it
//! ends, and it touches nothing that the written rules leave open. This crate does no I/O and
//! knows no engine.
//!
//! ```
//! use t27_gen::t27_lang::{Ending, Fuel};
//! use t27_gen::{Choices, Profile, generate};
//!
//! let case = generate(&Profile::default(), &Choices::of_case(1, 0));
//! assert!(case.program.source().contains("fn run("));
//! let runs = case.program.run(Fuel::DEFAULT);
//! assert!(matches!(runs[0].ending, Ending::Passed | Ending::Unequal { .. } | Ending::Trapped(_)));
//! ```

// The tree is `#[non_exhaustive]`, so rustc cannot list the places that a new variant must reach.
// Clippy does: a match names every variant, and its last arm is `_ => unreachable!()`.
#![warn(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod build;
mod choices;
mod filter;
mod ignore;
mod probability;
mod probe;
mod profile;
mod spell;
mod swarm;
mod trigger;

use std::collections::BTreeMap;

use choices::Slot;
pub use choices::{Choices, Decisions};
use filter::Filter;
pub use probe::{Probe, failing_probes, false_comparisons, probes, trap_probes};
pub use profile::{Lane, Profile, ProfileError};
pub use t27_lang;
use t27_lang::ast::Module;
use t27_lang::{Fuel, Program};
pub use trigger::{Example, Trigger, TriggerError};

/// The reducer of the crate `t27-reduce`, for a caller that depends on this crate alone.
pub mod shrink {
    pub use t27_reduce::{Fingerprint, InvalidFingerprint, Shrinker, fingerprint};
}

/// Changes whenever the same profile and choices would give another program.
pub const VERSION: u32 = 2;

/// Attempts at a whole program. One fails when a trigger shows only in the finished program.
const ATTEMPTS: u8 = 8;

/// Steps that a whole case may take. Each statement is within `STEP_FUEL`, so this is ample; it
/// binds a candidate of a reduction, which may never end.
const CASE_FUEL: Fuel = Fuel(1_000_000);

/// A case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    /// Its program: declarations, `fn run() -> u64`, and a test of `run`'s checksum, which in
    /// one case of four asserts a wrong one.
    pub program: Program,
    /// The index of its lane in the profile.
    pub lane: usize,
    /// For each trigger that did, how many candidates it kept out of this case.
    pub removed: BTreeMap<String, u32>,
    /// Whether the lane left room for so little that `run` only returns a constant.
    pub starved: bool,
    /// What [`Choices::vary`] may draw again.
    pub decisions: Decisions,
    /// The one of its lane's [`may_ignore`](Lane::may_ignore) that its program matches.
    pub ignored: Option<String>,
}

/// The case that these choices stand for.
pub fn generate(profile: &Profile, choices: &Choices) -> Generated {
    let weights = profile.lanes().iter().map(|lane| lane.weight).enumerate();
    let lane = choices.random(Slot::Lane, 0).weighted(weights).expect("some lane has a weight");
    let own = &profile.lanes()[lane];
    let usual = generate_in(own, lane, choices);
    ignore::one_trigger(own, &usual, choices).unwrap_or(usual)
}

/// The case within the restrictions `own`, which are those of the lane of this index.
fn generate_in(own: &Lane, lane: usize, choices: &Choices) -> Generated {
    let mut filter = Filter::new(own);
    let case = (0..ATTEMPTS).find_map(|attempt| {
        let (module, decisions) = build::build(choices, attempt, &mut filter)?;
        let program = printed(&module);
        filter.admits_program(&program).then_some((program, decisions))
    });
    let starved = case.is_none();
    let (program, decisions) =
        case.unwrap_or_else(|| (printed(&build::trivial()), Decisions::default()));
    Generated { program, lane, removed: filter.removed(), starved, decisions, ignored: None }
}

fn printed(module: &Module) -> Program {
    Program::from_module(module)
        .unwrap_or_else(|error| panic!("the generator made an invalid program: {error}\n{module}"))
}
