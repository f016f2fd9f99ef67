//! Keeping a lane's triggers and left-out constructs out of a program.

use std::collections::BTreeMap;

use t27_lang::ast::{Expr, Item, Stmt};
use t27_lang::{Constructs, Name, Program, TrapKind};

use crate::profile::Lane;
use crate::trigger::{Context, Index, Needs, Tree, Trigger, Values};

pub(crate) struct Filter<'a> {
    without: Constructs,
    /// Each trigger with its name, and the number of candidates that it has removed.
    triggers: Vec<(&'a str, &'a Trigger, u32)>,
    index: Index<'a>,
    needs: Needs,
    /// Kept for its memory.
    tree: Tree,
}

impl<'a> Filter<'a> {
    pub(crate) fn new(lane: &'a Lane) -> Self {
        let triggers =
            lane.avoid.iter().map(|(name, trigger)| (name.as_str(), trigger, 0)).collect();
        let needs = lane.avoid.values().map(Trigger::needs).fold(Needs::default(), Needs::or);
        let index = Index::new(lane.avoid.values());
        Self { without: lane.without, triggers, index, needs, tree: Tree::default() }
    }

    /// Whether a trigger asks what the operands of an operation were.
    pub(crate) fn needs_values(&self) -> bool {
        self.needs.values
    }

    pub(crate) fn allowed(&self) -> Constructs {
        Constructs::all() - self.without
    }

    fn admits(
        &mut self,
        uses: impl FnOnce() -> Constructs,
        add: impl FnOnce(&mut Tree),
        first_match: fn(&Index<'a>, &Tree) -> Option<usize>,
    ) -> bool {
        if !self.without.is_empty() && !(uses() & self.without).is_empty() {
            return false;
        }
        if self.triggers.is_empty() {
            return true;
        }
        self.tree.clear();
        add(&mut self.tree);
        first_match(&self.index, &self.tree).map(|place| self.triggers[place].2 += 1).is_none()
    }

    /// A quick test of an expression that is built from admitted ones: only its root is matched.
    pub(crate) fn admits_expr(&mut self, expr: &Expr, context: Context<'_>) -> bool {
        let uses = || expr.children().chain([expr]).map(|node| node.facts.uses).collect();
        self.admits(uses, |tree| tree.add_expr(expr, context), Index::first_at_root)
    }

    /// Tests a statement, as far as the function around it is known. It is to end in `trap`.
    pub(crate) fn admits_stmt(
        &mut self,
        stmt: &Stmt,
        context: Context<'_>,
        trap: Option<TrapKind>,
    ) -> bool {
        let uses = || {
            let mut all = Constructs::default();
            stmt.walk(&mut |inner| all |= inner.uses);
            stmt.walk_expressions(&mut |expr| all |= expr.facts.uses);
            all
        };
        let add = |tree: &mut Tree| {
            tree.add_stmt(stmt, context);
            trap.into_iter().for_each(|kind| tree.mark_trap(kind, None));
        };
        self.admits(uses, add, Index::first_in)
    }

    /// Tests a finished item. `fields` names the fields of the module's structs.
    pub(crate) fn admits_item(&mut self, item: &Item, fields: &[Name]) -> bool {
        self.admits(
            || item.constructs(),
            |tree| tree.add_item(item, fields, Values::NONE),
            Index::first_in,
        )
    }

    /// Those of the `spellings` of an item that a trigger objects to. The item was admitted without
    /// them, so only a trigger that names one can match now.
    pub(crate) fn objection(
        &mut self,
        item: &Item,
        fields: &[Name],
        spellings: Constructs,
    ) -> Option<Constructs> {
        let named = |trigger: &Trigger| trigger.constructs() & spellings;
        let mut concerned =
            self.triggers.iter_mut().filter(|(_, it, _)| !named(it).is_empty()).peekable();
        concerned.peek()?;
        self.tree.clear();
        self.tree.add_item(item, fields, Values::NONE);
        let (_, trigger, removed) =
            concerned.find(|(_, trigger, _)| trigger.occurs_in(&self.tree))?;
        *removed += 1;
        Some(named(trigger))
    }

    /// The exact test, of the text that an engine will get. The tests above see a tree that is not
    /// printed yet, a trap only in the statement that plans it, and a function only on its first call.
    pub(crate) fn admits_program(&mut self, program: &Program) -> bool {
        let needs = self.needs;
        let add = |tree: &mut Tree| *tree = Tree::of_program(program, needs);
        self.admits(|| program.constructs(), add, Index::first_in)
    }

    pub(crate) fn removed(&self) -> BTreeMap<String, u32> {
        let hit = self.triggers.iter().filter(|(_, _, removed)| *removed > 0);
        hit.map(|(name, _, removed)| ((*name).to_owned(), *removed)).collect()
    }
}
