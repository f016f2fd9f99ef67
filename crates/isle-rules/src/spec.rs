//! The meanings of instructions and of external helpers, from `spec` forms.
//!
//! A spec is a relation between a term's arguments and its result. Cranelift's own model knows a
//! type only by its bits, and none past 64. So its spec is used where that is enough, and ours
//! elsewhere. `relation.rs` solves a spec for the side that is not known, and `expression.rs` makes
//! terms of its parts.

mod expression;
mod operators;
mod relation;

use cranelift_isle::ast::{self, AttrKind, AttrTarget, Def, ModelType, ModelValue};
use rustc_hash::{FxHashMap, FxHashSet};
use smt_terms::Sort;

pub(crate) use self::relation::{Relation, Slot};

/// Marks a spec of ours that is used even where Cranelift has one.
const PREFERRED: &str = "preferred";

/// The specs of one author, and the macros that they use.
#[derive(Debug, Default)]
struct Library {
    specs: FxHashMap<String, ast::Spec>,
    macros: FxHashMap<String, ast::SpecMacro>,
    sorts: FxHashMap<String, Sort>,
    preferred: FxHashSet<String>,
}

impl Library {
    /// What it passes over gives no meaning, and a rule that needs one is then unsupported.
    fn extend(&mut self, defs: impl IntoIterator<Item = Def>) {
        for def in defs {
            match def {
                Def::Spec(spec) => _ = self.specs.insert(spec.term.0.clone(), spec),
                Def::SpecMacro(it) => _ = self.macros.insert(it.name.0.clone(), it),
                Def::Model(ast::Model { name, val: ModelValue::TypeValue(ty) }) => match ty {
                    ModelType::Bool => _ = self.sorts.insert(name.0, Sort::Bool),
                    ModelType::BitVec(Some(width @ 1..=128)) => {
                        self.sorts.insert(name.0, Sort::Bits(width as u32));
                    }
                    _ => {}
                },
                Def::Attr(ast::Attr { target: AttrTarget::Term(term), kinds, .. }) => {
                    let is_mark = |it: &_| matches!(it, AttrKind::Tag(tag) if tag.0 == PREFERRED);
                    self.preferred.extend(kinds.iter().any(is_mark).then_some(term.0));
                }
                _ => {}
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Specs {
    theirs: Library,
    ours: Library,
}

#[derive(Clone, Copy)]
pub(crate) struct Spec<'a> {
    form: &'a ast::Spec,
    macros: &'a FxHashMap<String, ast::SpecMacro>,
}

impl Specs {
    /// A numeric helper that a release declares itself need not mean what today's does, so the spec
    /// of one holds only if we `supplied` the term.
    pub(crate) fn new(
        cranelifts: Vec<Def>,
        written: Vec<Def>,
        numerics: Vec<Def>,
        supplied: &FxHashSet<String>,
    ) -> Specs {
        let (mut theirs, mut ours) = (Library::default(), Library::default());
        theirs.extend(cranelifts);
        ours.extend(written);
        let holds = |def: &Def| !matches!(def, Def::Spec(it) if !supplied.contains(&it.term.0));
        ours.extend(numerics.into_iter().filter(holds));
        Specs { theirs, ours }
    }

    /// The spec of `term`. `is_modelled` says whether Cranelift's model has the types at hand.
    pub(crate) fn of(&self, term: &str, is_modelled: bool) -> Option<Spec<'_>> {
        let theirs = is_modelled && !self.ours.preferred.contains(term);
        let libraries = theirs.then_some(&self.theirs).into_iter().chain([&self.ours]);
        libraries
            .into_iter()
            .find_map(|it| Some(Spec { form: it.specs.get(term)?, macros: &it.macros }))
    }

    /// The sort that stands for an ISLE type, if that is a number or a truth.
    pub(crate) fn sort(&self, ty: &str) -> Option<Sort> {
        self.ours.sorts.get(ty).or_else(|| self.theirs.sorts.get(ty)).copied()
    }
}

impl Spec<'_> {
    /// Whether a NaN that it gives stands for any quiet one.
    pub(crate) fn relaxes_nans(self) -> bool {
        self.form.modifies.iter().any(|it| it.state.0 == "relax_nan")
    }
}
