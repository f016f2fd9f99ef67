//! One change to a module. It names nodes by their ids, so it still applies after other edits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use t27_lang::ast::{Expr, Module, NodeId, Stmt};
use t27_lang::visit;

use crate::tree;

/// A row of the table of passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PassId(pub(crate) usize);

/// Recognises an edit when a pass proposes it again, for a later program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EditKey {
    pub(crate) pass: PassId,
    hash: u64,
}

impl EditKey {
    fn of(what: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        what.hash(&mut hasher);
        Self { pass: PassId::default(), hash: hasher.finish() }
    }
}

/// A change that may well leave the module invalid, or no smaller. Such a result is dropped.
#[derive(Clone)]
pub(crate) struct Edit {
    anchor: NodeId,
    key: EditKey,
    sweeps: bool,
    change: Arc<dyn Fn(&mut Module) + Send + Sync>,
}

impl Edit {
    /// An edit that makes sense as long as the node `anchor` lives. `detail` tells it from the
    /// other edits that its pass makes there.
    pub(crate) fn at(
        anchor: NodeId,
        detail: impl Hash,
        change: impl Fn(&mut Module) + Send + Sync + 'static,
    ) -> Self {
        Self { anchor, key: EditKey::of((anchor, detail)), sweeps: true, change: Arc::new(change) }
    }

    /// An edit of the module as a whole.
    pub(crate) fn whole(
        detail: impl Hash,
        change: impl Fn(&mut Module) + Send + Sync + 'static,
    ) -> Self {
        Self::at(NodeId::NONE, detail, change)
    }

    /// Replaces one expression, if `replacement` gives another for it.
    pub(crate) fn expression(
        expr: &Expr,
        detail: impl Hash,
        replacement: impl Fn(&Expr) -> Option<Expr> + Send + Sync + 'static,
    ) -> Self {
        let id = expr.id;
        Self::at(id, detail, move |module| {
            visit::rewrite_expressions(module, &mut |expr| {
                if let Some(new) = (expr.id == id).then(|| replacement(expr)).flatten() {
                    *expr = new;
                }
            });
        })
    }

    /// Replaces one statement of a block by any number of others.
    pub(crate) fn statement(
        stmt: &Stmt,
        detail: impl Hash,
        replacement: impl Fn(Stmt) -> Vec<Stmt> + Send + Sync + 'static,
    ) -> Self {
        let id = stmt.id;
        Self::at(id, detail, move |module| {
            tree::at_statement(module, id, |block, index| {
                let new = replacement(block.remove(index));
                block.splice(index..index, new);
            });
        })
    }

    /// The same edit, which leaves in place what it makes unused.
    pub(crate) fn without_sweep(self) -> Self {
        Self { sweeps: false, ..self }
    }

    /// The same edit, told apart from those of other passes.
    pub(crate) fn of_pass(self, pass: PassId) -> Self {
        Self { key: EditKey { pass, ..self.key }, ..self }
    }

    pub(crate) fn anchor(&self) -> NodeId {
        self.anchor
    }

    pub(crate) fn key(&self) -> EditKey {
        self.key
    }

    pub(crate) fn sweeps(&self) -> bool {
        self.sweeps
    }

    pub(crate) fn apply(&self, module: &mut Module) {
        (self.change)(module);
    }
}
