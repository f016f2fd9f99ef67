//! Triggers: patterns over the typed syntax tree that say which programs set off a known defect.
//! `docs/t27-triggers.md` has the language.

mod copies;
mod flow;
mod index;
mod learn;
mod parse;
mod pattern;
mod rewrite;
mod suggest;
mod tag;
mod tree;
mod values;

use std::fmt;
use std::str::FromStr;

pub(crate) use flow::{Context, DataFlow, RESERVED, declared_type};
pub(crate) use index::Index;
pub use learn::Example;
pub use parse::TriggerError;
use pattern::Pattern;
use serde::{Deserialize, Serialize};
use t27_lang::{Constructs, Program};
pub(crate) use tag::Needs;
pub(crate) use tree::Tree;
pub(crate) use values::Values;

/// A pattern that a program either contains or does not.
///
/// ```
/// use t27_gen::Trigger;
/// use t27_lang::Program;
///
/// let trigger: Trigger = "(neg binary:signed)".parse()?;
/// let module = |body| Program::parse(&format!("module M; fn f(a: i8) -> i8 {{ {body} }}"));
/// assert!(trigger.matches(&module("return -(a + 1);")?));
/// assert!(!trigger.matches(&module("return -a + 1;")?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Trigger {
    text: String,
    alternatives: Vec<Pattern>,
    needs: Needs,
    /// The constructs that it names.
    constructs: Constructs,
}

impl Trigger {
    /// Whether it matches anywhere in `program`, in code that runs or not.
    pub fn matches(&self, program: &Program) -> bool {
        self.occurs_in(&Tree::of_program(program, self.needs))
    }

    /// Whether one of `all` matches. That costs little more than to ask it of one.
    pub fn any_matches(all: &[Self], program: &Program) -> bool {
        let needs = all.iter().map(Self::needs).reduce(Needs::or);
        needs.is_some_and(|needs| {
            let tree = Tree::of_program(program, needs);
            all.iter().any(|trigger| trigger.occurs_in(&tree))
        })
    }

    pub(crate) fn needs(&self) -> Needs {
        self.needs
    }

    pub(crate) fn constructs(&self) -> Constructs {
        self.constructs
    }

    /// A first guess at the trigger of a reduced program: its most unusual node, with that node's
    /// children. It matches that program. There is none for a program that has only what every
    /// case needs. A person who knows the cause can do better.
    pub fn suggest(program: &Program) -> Option<Self> {
        let text = suggest::pattern(&Tree::of_module(program.module()))?;
        Some(text.parse().expect("a suggestion is made of known tags"))
    }

    pub(crate) fn occurs_in(&self, tree: &Tree) -> bool {
        let mut likely = self.alternatives.iter().filter(|pattern| pattern.may_match(tree.tags()));
        likely.any(|pattern| tree.nodes().any(|node| pattern.matches(node)))
    }
}

impl FromStr for Trigger {
    type Err = TriggerError;

    fn from_str(text: &str) -> Result<Self, TriggerError> {
        let pattern = parse::pattern(text)?;
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mentioned = pattern.mentioned();
        Ok(Self {
            text,
            needs: Needs::of(mentioned),
            constructs: mentioned.constructs(),
            alternatives: pattern.into_alternatives(),
        })
    }
}

impl TryFrom<String> for Trigger {
    type Error = TriggerError;

    fn try_from(text: String) -> Result<Self, TriggerError> {
        text.parse()
    }
}

impl From<Trigger> for String {
    fn from(trigger: Trigger) -> Self {
        trigger.text
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
