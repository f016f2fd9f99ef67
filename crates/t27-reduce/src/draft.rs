//! From an edit to a valid program: repairing what the edit broke, and refusing what strays.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use t27_lang::ast::{Item, Module, Stmt, StmtKind};
use t27_lang::{Construct, Ending, Fuel, Gap, Name, Program, TestRun, visit};

use crate::edit::Edit;
use crate::literal;
use crate::size::Size;
use crate::tree::{self, NodeId};
use crate::unused::{self, Declaration};

/// Steps that a candidate may take beyond twice the original's. An edit that makes a loop endless
/// is refused in well under a millisecond.
const SPARE_STEPS: u64 = 5_000;

/// How often one candidate is run again to correct its expected values. A run corrects one
/// `assert_eq` of each test; a test with more wrong ones than this has to lose some first.
const MAX_REFRESHES: usize = 8;

/// A valid program whose nodes have ids. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Draft(Arc<Checked>);

struct Checked {
    program: Program,
    /// The tree of `program`, with ids in place of offsets.
    module: Module,
    runs: Vec<TestRun>,
    size: Size,
    ids: HashSet<NodeId>,
    /// The greatest id that this draft, or one that it came from, has given out.
    last_id: NodeId,
    unused: OnceLock<Vec<Declaration>>,
}

impl Draft {
    /// Gives the nodes of `program` the ids that they have in `edited`, which it was printed from.
    fn new(program: Program, runs: Vec<TestRun>, edited: &mut Module, mut last_id: NodeId) -> Self {
        let mut inherited = Vec::new();
        tree::rewrite_positions(edited, &mut |position| inherited.push(NodeId(position.offset)));
        let mut inherited = inherited.into_iter();
        let mut module = program.module().clone();
        let mut ids = HashSet::from([NodeId::NONE]);
        tree::rewrite_positions(&mut module, &mut |position| {
            let id = inherited.next().filter(|id| !ids.contains(id)).unwrap_or_else(|| {
                last_id.0 += 1;
                last_id
            });
            ids.insert(id);
            position.offset = id.0;
        });
        let (size, unused) = (Size::of(&program), Default::default());
        Self(Arc::new(Checked { program, module, runs, size, ids, last_id, unused }))
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0.program
    }

    pub(crate) fn module(&self) -> &Module {
        &self.0.module
    }

    pub(crate) fn runs(&self) -> &[TestRun] {
        &self.0.runs
    }

    pub(crate) fn contains(&self, id: NodeId) -> bool {
        self.0.ids.contains(&id)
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
}

impl Bounds {
    /// The bounds that `original` sets, and the draft to start from.
    pub(crate) fn of(original: &Program) -> (Self, Draft) {
        // Printed, it has one statement a line, so that a line that ran names a statement.
        let program = Program::from_module(original.module()).unwrap_or_else(|_| original.clone());
        let runs = program.run(Fuel::DEFAULT);
        let ended = runs.iter().filter(|run| run.ending != Ending::OutOfFuel);
        let bounds = Self {
            fuel: Fuel(2 * ended.map(|run| run.steps.0).max().unwrap_or(0) + SPARE_STEPS),
            gaps: runs.iter().flat_map(|run| run.gaps.iter().copied()).collect(),
            has_test: !runs.is_empty(),
            has_unequal: runs.iter().any(|run| matches!(run.ending, Ending::Unequal { .. })),
            has_missing_return: program.constructs().contains(Construct::MissingReturn),
        };
        let mut no_ids = Module::new(program.module().name.clone(), Vec::new());
        (bounds, Draft::new(program, runs, &mut no_ids, NodeId::NONE))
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

        let mut program = Program::from_module(&module).ok()?;
        let strays = (self.has_test && module.tests().next().is_none())
            || (!self.has_missing_return
                && program.constructs().contains(Construct::MissingReturn));
        if strays || Size::of(&program) >= draft.0.size {
            return None;
        }
        let mut runs = program.run(self.fuel);
        for _ in 0..MAX_REFRESHES {
            let Some(refreshed) = refresh(&program, &runs) else { break };
            program = Program::from_module(&refreshed).ok()?;
            runs = program.run(self.fuel);
        }
        self.allow(&runs).then(|| Draft::new(program, runs, &mut module, draft.0.last_id))
    }

    /// Whether a candidate may run like this.
    pub(crate) fn allow(&self, runs: &[TestRun]) -> bool {
        let ends_well = |run: &TestRun| match run.ending {
            Ending::OutOfFuel => false,
            Ending::Unequal { .. } => self.has_unequal,
            Ending::Passed | Ending::Trapped(_) => true,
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
    if let StmtKind::If { capture: Some(capture), then: body, .. }
    | StmtKind::For { capture, body, .. } = &mut stmt.kind
        && visit::mentions(body, capture) == 0
    {
        *capture = Name::from("_");
    }
}

/// The module with the model's value in each `assert_eq` that failed against a literal, and with
/// zero in a plain test that traps before it compares. Nothing if it is like that already.
fn refresh(program: &Program, runs: &[TestRun]) -> Option<Module> {
    let old = program.module();
    let mut corrections = Vec::new();
    let tests = old.items.iter().filter(|item| matches!(item, Item::Test(_)));
    for (test, run) in tests.zip(runs) {
        let (line, value) = match &run.ending {
            Ending::Unequal { line, left, .. } => (*line, Some(left)),
            Ending::Trapped(_) if literal::is_plain_test(test) => {
                (test.body()[0].position.line, None)
            }
            Ending::Passed | Ending::Trapped(_) | Ending::OutOfFuel => continue,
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
            *expected = new;
        }
    });
    (module != *old).then_some(module)
}
