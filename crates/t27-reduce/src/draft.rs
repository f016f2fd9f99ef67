//! From an edit to a valid program: repairing what the edit broke, and refusing what strays.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use t27_lang::ast::{Item, Module, NodeId, Stmt, StmtKind};
use t27_lang::{
    CheckedModule, Construct, Ending, Fuel, Gap, Name, Overflow, Program, TestRun, visit,
};

use crate::edit::Edit;
use crate::literal;
use crate::size::Size;

use crate::unused::{self, Declaration};

/// Steps that a candidate may take beyond twice the original's. An edit that makes a loop endless
/// is refused in well under a millisecond.
const SPARE_STEPS: u64 = 5_000;

/// How often one candidate is run again to correct its expected values. A run corrects one
/// `assert_eq` of each test; a test with more wrong ones than this has to lose some first.
const MAX_REFRESHES: usize = 8;

/// A valid module, as a tree without a text, and how it ran. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Draft(Arc<Shared>);

struct Shared {
    checked: CheckedModule,
    runs: Vec<TestRun>,
    size: Size,
    ids: OnceLock<HashSet<NodeId>>,
    unused: OnceLock<Vec<Declaration>>,
}

impl Draft {
    fn new(checked: CheckedModule, runs: Vec<TestRun>) -> Self {
        let (size, ids, unused) = (Size::of(&checked), OnceLock::new(), OnceLock::new());
        Self(Arc::new(Shared { checked, runs, size, ids, unused }))
    }

    pub(crate) fn checked(&self) -> &CheckedModule {
        &self.0.checked
    }

    pub(crate) fn module(&self) -> &Module {
        self.0.checked.module()
    }

    pub(crate) fn size(&self) -> Size {
        self.0.size
    }

    pub(crate) fn runs(&self) -> &[TestRun] {
        &self.0.runs
    }

    /// Whether what `edit` changes is still there.
    pub(crate) fn can_take(&self, edit: &Edit) -> bool {
        let ids = || {
            let statements = visit::statements(self.module()).into_iter().map(|stmt| stmt.id);
            statements.chain(visit::expressions(self.module()).iter().map(|expr| expr.id)).collect()
        };
        edit.anchor() == NodeId::NONE || self.0.ids.get_or_init(ids).contains(&edit.anchor())
    }

    /// What it declares and never uses.
    pub(crate) fn unused(&self) -> &[Declaration] {
        self.0.unused.get_or_init(|| unused::find(self.module()))
    }
}

/// What the original does, and so what a candidate may do.
pub(crate) struct Bounds {
    fuel: Fuel,
    gaps: BTreeSet<Gap>,
    has_test: bool,
    /// Whether some `assert_eq` fails under the rules.
    has_unequal: bool,
    /// Nearly every deletion could end a function without its result. That is a case of its own
    /// for a compiler, so a reduction must not drift into it.
    has_missing_return: bool,
    /// The same goes for an invariant that does not hold.
    breaks_invariant: bool,
}

impl Bounds {
    /// The bounds that `original` sets, and the draft to start from.
    pub(crate) fn of(original: &Program) -> (Self, Draft) {
        // Laid out anew, it has one statement a line, so that a line that ran names a statement.
        let checked = CheckedModule::new(original.module().clone())
            .unwrap_or_else(|_| original.checked().clone());
        let runs = checked.run(Fuel::DEFAULT);
        let invariants = checked.run_invariants(Fuel::DEFAULT, Overflow::Trap);
        let ended = runs.iter().chain(&invariants).filter(|run| run.ending != Ending::OutOfFuel);
        let bounds = Self {
            fuel: Fuel(2 * ended.map(|run| run.steps.0).max().unwrap_or(0) + SPARE_STEPS),
            gaps: runs.iter().flat_map(|run| run.gaps.iter().copied()).collect(),
            breaks_invariant: breaks_invariant(&checked, Fuel::DEFAULT),
            has_test: !runs.is_empty(),
            has_unequal: runs.iter().any(|run| matches!(run.ending, Ending::Unequal { .. })),
            has_missing_return: checked.constructs().contains(Construct::MissingReturn),
        };
        (bounds, Draft::new(checked, runs))
    }

    /// `draft` after `edit`, if that is valid, smaller and within the bounds.
    pub(crate) fn apply(&self, draft: &Draft, edit: &Edit) -> Option<Draft> {
        let mut module = draft.module().clone();
        edit.apply(&mut module);
        // Equality overlooks spellings.
        if module == *draft.module() && !draft.0.size.has_spellings() {
            return None;
        }
        visit::rewrite_blocks(&mut module, &mut drop_unreachable);
        if edit.sweeps() {
            unused::sweep(&mut module, draft.unused());
        }
        visit::rewrite_statements(&mut module, &mut discard_unused_capture);

        let mut checked = CheckedModule::new(module).ok()?;
        let strays = (self.has_test && checked.module().tests().next().is_none())
            || (!self.has_missing_return
                && checked.constructs().contains(Construct::MissingReturn));
        if strays || Size::of(&checked) >= draft.size() {
            return None;
        }
        if !self.breaks_invariant && breaks_invariant(&checked, self.fuel) {
            return None;
        }
        let mut runs = checked.run(self.fuel);
        for _ in 0..MAX_REFRESHES {
            let Some(refreshed) = refresh(checked.module(), &runs) else { break };
            checked = CheckedModule::new(refreshed).ok()?;
            runs = checked.run(self.fuel);
        }
        self.allow(&runs).then(|| Draft::new(checked, runs))
    }

    /// Whether a candidate may run like this.
    pub(crate) fn allow(&self, runs: &[TestRun]) -> bool {
        let ends_well = |run: &TestRun| match run.ending {
            Ending::OutOfFuel => false,
            Ending::Unequal { .. } => self.has_unequal,
            Ending::Passed | Ending::Trapped(_) | Ending::Undefined { .. } => true,
            _ => unreachable!(),
        };
        runs.iter().all(|run| ends_well(run) && run.gaps.is_subset(&self.gaps))
    }
}

fn drop_unreachable(block: &mut Vec<Stmt>) {
    if let Some(last) = block.iter().position(Stmt::diverges) {
        block.truncate(last + 1);
    }
}

fn discard_unused_capture(stmt: &mut Stmt) {
    let Some(body) = stmt.blocks().next() else { return };
    let unused: Vec<bool> =
        stmt.captures().iter().map(|it| visit::mentions(body, it) == 0).collect();
    for (capture, _) in stmt.names_mut().iter_mut().zip(unused).filter(|(_, unused)| *unused) {
        *capture = Name::from("_");
    }
}

/// Whether an invariant does not hold, or touches a gap.
fn breaks_invariant(checked: &CheckedModule, fuel: Fuel) -> bool {
    let runs = checked.run_invariants(fuel, Overflow::Trap);
    runs.iter().any(|run| run.ending != Ending::Passed || !run.gaps.is_empty())
}

/// The module with the model's value in each `assert_eq` that failed against a literal, and with
/// zero in a plain test that traps before it compares. Nothing if it is like that already.
fn refresh(old: &Module, runs: &[TestRun]) -> Option<Module> {
    let mut corrections = Vec::new();
    let tests = old.items.iter().filter(|item| matches!(item, Item::Test(_)));
    for (test, run) in tests.zip(runs) {
        let (line, value) = match &run.ending {
            Ending::Unequal { line, left, .. } => (*line, Some(left)),
            Ending::Trapped(_) if literal::is_plain_test(test) => {
                (test.body()[0].position.line, None)
            }
            Ending::Passed | Ending::Trapped(_) | Ending::OutOfFuel | Ending::Undefined { .. } => {
                continue;
            }
            _ => unreachable!(),
        };
        corrections.push((line, value));
    }
    let mut module = (!corrections.is_empty()).then(|| old.clone())?;
    visit::rewrite_statements(&mut module, &mut |stmt| {
        if let StmtKind::AssertEq(actual, expected) = &mut stmt.kind
            && literal::is_literal(expected)
            && let Some((_, value)) = corrections.iter().find(|c| c.0 == stmt.position.line)
            && let Some(new) = match value {
                Some(value) => literal::of(old, actual.ty(), value),
                None => literal::filled(old, actual.ty(), 0),
            }
            && actual.ty().inner().is_none()
        {
            (expected.kind, expected.spelling) = (new.kind, new.spelling);
        }
    });
    (module != *old).then_some(module)
}
