//! The regressions, and the switches that turn an optimiser pass off.
//!
//! Both are edits of t27c's `compiler.rs`. An edit names a function and a few tokens in it, so none
//! of that file's text is kept here.

use serde::Deserialize;

/// A mistake that somebody could make in t27c.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Regression {
    pub(super) name: String,
    /// `parser`, `back-end`, or the name of one of [`PASSES`].
    pub(super) part: String,
    pub(super) site: Site,
    pub(super) edit: Edit,
    /// The items of a module that shows it,
    module: String,
    /// and the call in that module that does.
    call: String,
    #[serde(skip)]
    pub(super) group: Group,
}

/// A place in the source.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Site {
    /// The first function of this name.
    pub(super) function: String,
    /// Text in that function, outside comment lines.
    pub(super) at: String,
    /// Which occurrence of that text it is, counting from 1. Without it, the first.
    pub(super) nth: Option<usize>,
}

/// What happens at a site while its switch is on.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Edit {
    /// The site is an expression, and this one is evaluated in its place.
    Instead(String),
    /// The site starts a statement, and these statements run before it.
    Before(String),
}

/// Whether the generator may be tuned on a regression.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Group {
    #[default]
    Tuning,
    HeldOut,
}

/// Each pass of the optimiser: its name, the function that does its work, and the statement that
/// makes that function do nothing.
pub(super) const PASSES: [(&str, &str, &str); 8] = [
    ("dead-locals", "is_dead_local", "return false;"),
    ("constants", "const_propagate", "return;"),
    ("folding", "fold_stmt", "return;"),
    ("copies", "copy_propagate", "return;"),
    ("strength", "strength_reduce", "return;"),
    ("subexpressions", "common_subexpr_elim", "return;"),
    ("dead-stores", "dead_store_elim_with", "return;"),
    ("unrolling", "loop_unroll", "return;"),
];

/// One regression in this many is held out.
const HELD_OUT: usize = 3;

pub(super) fn all() -> Vec<Regression> {
    #[derive(Deserialize)]
    struct List {
        regression: Vec<Regression>,
    }
    let List { regression: mut all } =
        toml::from_str(include_str!("list.toml")).expect("a test reads the list");
    all.iter_mut().skip(HELD_OUT - 1).step_by(HELD_OUT).for_each(|it| it.group = Group::HeldOut);
    all
}

impl Regression {
    /// A module on which the published t27c agrees with the model, and one with this regression
    /// does not. A verdict rests on the value that was computed, so the 0 need not be right.
    pub(super) fn witness(&self) -> String {
        format!("module M;\n{}\ntest t {{\n    assert_eq({}, 0);\n}}\n", self.module, self.call)
    }
}

#[test]
fn each_part_has_regressions_in_both_groups_and_each_has_a_valid_witness() {
    let all = all();
    assert!(all.len() >= 60);
    let parts = PASSES.map(|(name, ..)| name).into_iter().chain(["parser", "back-end"]);
    for part in parts.clone() {
        for group in [Group::Tuning, Group::HeldOut] {
            assert!(all.iter().any(|it| it.part == part && it.group == group), "{part}");
        }
    }
    for (index, regression) in all.iter().enumerate() {
        let name = &regression.name;
        assert!(parts.clone().any(|part| part == regression.part), "{name}");
        assert!(all[..index].iter().all(|earlier| earlier.name != *name), "{name}");
        t27_lang::Program::parse(&regression.witness()).unwrap_or_else(|e| panic!("{name}: {e}"));
    }
}
