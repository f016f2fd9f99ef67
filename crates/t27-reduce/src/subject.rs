//! The program that is being shrunk, with what the model saw when it ran.

use std::collections::{BTreeSet, HashMap};

use t27_lang::ast::{Expr, ExprKind, Item, Module, NodeId, Stmt, StmtKind};
use t27_lang::{CheckedModule, Ending, Fuel, Line, Name, Value, visit};

use crate::draft::Draft;
use crate::literal;

/// Visits of one node that are remembered: the first few, and the last.
const VISITS: usize = 4;

/// The locals, and as many globals, that are read before each statement. Reading all of them
/// would make the probed program quadratic in the size of the subject.
const PROBED_VARIABLES: usize = 40;

/// A few hundredths of a second. What a longer test does after that is not seen, which only makes
/// the edits that use values guess.
const PROBE_FUEL: Fuel = Fuel(2_000_000);

/// The values of the variables as a statement starts.
pub(crate) type Snapshot = Vec<(Name, Value)>;

/// What the passes propose edits for.
pub(crate) struct Subject {
    pub(crate) draft: Draft,

    lines: BTreeSet<Line>,
    values: HashMap<NodeId, Vec<Value>>,
    snapshots: HashMap<NodeId, Vec<Snapshot>>,
}

impl Subject {
    pub(crate) fn observe(draft: Draft) -> Self {
        let mut subject = Self {
            lines: draft.runs().iter().flat_map(|run| run.lines.iter().copied()).collect(),
            values: HashMap::new(),
            snapshots: HashMap::new(),
            draft: draft.clone(),
        };
        let probed = with_probes(draft.module());

        let owners = expression_ids(&probed);
        match CheckedModule::new(probed) {
            Ok(checked) => subject.record(&checked, owners),
            // The probes took it past a limit.
            Err(_) => subject.record(draft.checked(), expression_ids(draft.module())),
        }
        subject
    }

    pub(crate) fn module(&self) -> &Module {
        self.draft.module()
    }

    pub(crate) fn executed(&self, stmt: &Stmt) -> bool {
        self.lines.contains(&stmt.position.line)
    }

    pub(crate) fn traps_at(&self, stmt: &Stmt) -> bool {
        let mut endings = self.draft.runs().iter().map(|run| &run.ending);
        endings.any(|end| matches!(end, Ending::Trapped(trap) if trap.line == stmt.position.line))
    }

    /// Some of the values that `expr` gave, the last one first.
    pub(crate) fn values(&self, expr: &Expr) -> impl Iterator<Item = &Value> {
        self.values.get(&expr.id).into_iter().flatten().rev()
    }

    /// A literal that can stand for `expr`: its last value, if it had one.
    pub(crate) fn literal(&self, expr: &Expr) -> Option<Expr> {
        literal::seen_or_any(self.module(), expr.type_in_context(), self.values(expr).next())
    }

    /// The variables at some of the times that the statement `id` started, the last time first.
    pub(crate) fn snapshots(&self, id: NodeId) -> impl Iterator<Item = &Snapshot> {
        self.snapshots.get(&id).into_iter().flatten().rev()
    }

    /// Runs `checked`. For each of its expressions, `owners` has the node of the draft that it tells of.
    fn record(&mut self, checked: &CheckedModule, owners: Vec<NodeId>) {
        let ids: HashMap<NodeId, NodeId> =
            expression_ids(checked.module()).into_iter().zip(owners).collect();
        let statements = visit::statements(self.draft.module());
        self.snapshots = statements.iter().map(|stmt| (stmt.id, Vec::new())).collect();
        checked.trace(PROBE_FUEL, |expr, value| {
            let Some(&id) = ids.get(&expr.id) else { return };
            match (self.snapshots.get_mut(&id), &expr.kind) {
                (Some(all), ExprKind::Name(name)) => {
                    all.last_mut().into_iter().for_each(|s| s.push((name.clone(), value.clone())));
                }
                (Some(all), _) => remember(all, Snapshot::new()),
                (None, _) => remember(self.values.entry(id).or_default(), value.clone()),
            }
        });
    }
}

fn expression_ids(module: &Module) -> Vec<NodeId> {
    visit::expressions(module).into_iter().map(|expr| expr.id).collect()
}

fn remember<T>(visits: &mut Vec<T>, latest: T) {
    visits.truncate(VISITS - 1);
    visits.push(latest);
}

/// The module with `_ = 0;` before each statement, and then `_ = x;` for each variable in scope.
/// Until it is checked, these expressions carry the id of the statement.
fn with_probes(module: &Module) -> Module {
    let globals: Vec<Name> = (module.items.iter())
        .filter(|item| matches!(item, Item::Global(global) if global.mutable))
        .map(|item| item.name().clone())
        .take(PROBED_VARIABLES)
        .collect();
    let mut probed = module.clone();
    for item in &mut probed.items {
        let mut scope = match item {
            Item::Function(function) => {
                function.parameters.iter().map(|p| p.name.clone()).collect()
            }
            Item::Struct(_)
            | Item::Enum(_)
            | Item::Global(_)
            | Item::Test(_)
            | Item::Alias(_)
            | Item::Invariant(_)
            | Item::Bench(_) => Vec::new(),
            _ => unreachable!(),
        };
        let globals = if matches!(item, Item::Invariant(_)) { &[] } else { &globals[..] };
        item.body_mut().into_iter().for_each(|body| probe(body, globals, &mut scope));
    }
    probed
}

fn probe(block: &mut Vec<Stmt>, globals: &[Name], scope: &mut Vec<Name>) {
    let outer = scope.len();
    for mut stmt in std::mem::take(block) {
        let locals = scope.iter().rev().filter(|name| !name.is_discard()).take(PROBED_VARIABLES);
        for mut read in
            [Expr::int(0)].into_iter().chain(locals.chain(globals).cloned().map(Expr::name))
        {
            read.id = stmt.id;
            block.push(StmtKind::Discard(read).into());
        }
        let mut captures = stmt.captures().to_vec();
        for inner in stmt.blocks_mut() {
            let before = scope.len();
            // Only the first block sees the capture.
            scope.append(&mut captures);
            probe(inner, globals, scope);
            scope.truncate(before);
        }
        scope.extend_from_slice(stmt.declared());
        block.push(stmt);
    }
    scope.truncate(outer);
}
