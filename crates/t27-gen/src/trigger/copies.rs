//! Which copies of a function are stale: their source may have changed since they were made.
//!
//! It goes by top-level statements, as t27c's copy propagation does. A statement that may store to
//! the source makes the copy stale for all of itself, since a loop may read after it has stored.

use t27_lang::ast::{Expr, ExprKind, Origin, Stmt, StmtKind};
use t27_lang::{Construct, Name};

#[derive(Clone, Debug, Default)]
pub(super) struct Copies {
    all: Vec<Copy>,
    /// The variables whose address was taken.
    exposed: Vec<Name>,
}

#[derive(Clone, Debug)]
struct Copy {
    name: Name,
    source: Name,
    source_is_global: bool,
    is_stale: bool,
}

/// The variable that `target` is, or is a direct part of: the stores that t27c sees.
#[expect(clippy::wildcard_enum_match_arm, reason = "no other node is a direct part")]
fn seen_store(target: &Expr) -> Option<&Name> {
    match &target.kind {
        ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Deref(base) => {
            base.as_name()
        }
        _ => target.as_name(),
    }
}

impl Copies {
    pub(super) fn is_stale(&self, name: &Name) -> bool {
        self.all.iter().any(|copy| copy.is_stale && copy.name == *name)
    }

    pub(super) fn has_fresh(&self) -> bool {
        self.all.iter().any(|copy| !copy.is_stale)
    }

    /// Takes in what a top-level statement may store to.
    pub(super) fn note_stores(&mut self, stmt: &Stmt) {
        let (mut stored, mut anywhere) = (Vec::new(), false);
        stmt.walk(&mut |inner| {
            stored.extend(inner.assigned());
            anywhere |= inner.uses.contains(Construct::PointerStore);
        });
        stmt.walk_expressions(&mut |expr| {
            anywhere |= matches!(expr.kind, ExprKind::Call(..));
            if let ExprKind::AddressOf(place) | ExprKind::Slice(place, ..) = &expr.kind {
                self.exposed.extend(place.root().as_name().cloned());
            }
        });
        for copy in &mut self.all {
            let is_reachable = copy.source_is_global || self.exposed.contains(&copy.source);
            copy.is_stale |= stored.contains(&&copy.source) || (anywhere && is_reachable);
        }
    }

    /// Takes in the next top-level statement.
    pub(super) fn note(&mut self, stmt: &Stmt) {
        self.note_stores(stmt);
        if let StmtKind::Let { name, ty: None, value, .. } = &stmt.kind
            && let Some((source, binding)) = value.as_name().zip(value.facts.binding)
            && (binding.mutable || binding.origin == Origin::Parameter)
        {
            let (name, source) = (name.clone(), source.clone());
            let source_is_global = binding.origin == Origin::Global;
            self.all.push(Copy { name, source, source_is_global, is_stale: false });
        }
        // A copy that is assigned is not propagated.
        if let StmtKind::Assign { target, .. } = &stmt.kind {
            self.all.retain(|copy| Some(&copy.name) != seen_store(target));
        }
    }
}
