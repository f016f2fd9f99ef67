//! A valid module as a tree alone, for a caller that edits one and tries it many times.

use std::collections::HashSet;

use crate::arithmetic::Overflow;
use crate::ast::{Expr, Item, Module, NodeId};
use crate::construct::Constructs;
use crate::error::Error;
use crate::limits::MAX_NAMES;
use crate::model::{self, Fuel, TestRun};
use crate::position::Position;
use crate::value::Value;
use crate::{check, print, visit};

/// A syntax tree that the checker has accepted. Each expression has its facts, and each node an id
/// of its own. A [`Program`](crate::Program) is one of these and its text.
///
/// ```
/// use t27_lang::ast::{Expr, ExprKind};
/// use t27_lang::{CheckedModule, Program, visit};
///
/// let program = Program::parse("module M; fn f(a: u8) -> u8 { return a + 1; }")?;
/// let with_literal = |value| {
///     let mut module = program.module().clone();
///     visit::rewrite_expressions(&mut module, &mut |expr| {
///         if matches!(expr.kind, ExprKind::Int(_)) {
///             *expr = Expr::int(value);
///         }
///     });
///     CheckedModule::new(module)
/// };
/// assert!(with_literal(255).is_ok());
/// assert_eq!(with_literal(256).unwrap_err().to_string(), "line 3: 256 does not fit `u8`");
/// # Ok::<(), t27_lang::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CheckedModule {
    module: Module,
    lines: usize,
}

impl CheckedModule {
    /// Checks a tree as it is, without printing it.
    ///
    /// Each node gets the line and the spellings that it would have in print, and the offset 0. It
    /// keeps its id, unless it has none or an earlier node has the same.
    ///
    /// What binds only a text is left to [`Program::from_module`](crate::Program::from_module): its
    /// length, the nesting of its parentheses, and that names and floats can be written.
    pub fn new(mut module: Module) -> Result<Self, Error> {
        if module.items.len() > MAX_NAMES {
            return Err(Error::limit(Position::default(), MAX_NAMES, "items in a module"));
        }
        let lines = print::lay_out(&mut module)?;
        Self::placed(module, lines)
    }

    /// Checks a tree whose nodes have their places in a text of so many lines.
    pub(crate) fn placed(mut module: Module, lines: usize) -> Result<Self, Error> {
        check::module(&mut module)?;
        number_nodes(&mut module);
        Ok(Self { module, lines })
    }

    /// The tree.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The number of lines in the text that it was read from, or that it would be printed as.
    pub fn lines(&self) -> usize {
        self.lines
    }

    /// The constructs that it contains, whether or not they run.
    pub fn constructs(&self) -> Constructs {
        self.module.items.iter().map(Item::constructs).collect()
    }

    /// Runs each test on the model, from fresh globals and with `fuel` of its own.
    pub fn run(&self, fuel: Fuel) -> Vec<TestRun> {
        self.run_with(fuel, Overflow::Trap)
    }

    /// As [`run`](Self::run), in either of t27b's modes.
    pub fn run_with(&self, fuel: Fuel, overflow: Overflow) -> Vec<TestRun> {
        model::run(&self.module, self.module.tests(), fuel, overflow, None)
    }

    /// Runs each invariant, as if it were a test.
    pub fn run_invariants(&self, fuel: Fuel, overflow: Overflow) -> Vec<TestRun> {
        model::run(&self.module, self.module.invariants(), fuel, overflow, None)
    }

    /// As [`run`](Self::run), and calls `observe` each time that an expression gives a value.
    pub fn trace(&self, fuel: Fuel, mut observe: impl FnMut(&Expr, &Value)) -> Vec<TestRun> {
        model::run(&self.module, self.module.tests(), fuel, Overflow::Trap, Some(&mut observe))
    }
}

/// Gives a new id to each node that has none, or that of an earlier node.
fn number_nodes(module: &mut Module) {
    // Nodes may have come from another module.
    let mut last = module.last_id;
    for_each_id(module, |id| last = last.max(*id));
    let mut kept = HashSet::new();
    for_each_id(module, |id| {
        if *id == NodeId::NONE || !kept.insert(*id) {
            last.0 += 1;
            *id = last;
        }
    });
    module.last_id = last;
}

fn for_each_id(module: &mut Module, mut change: impl FnMut(&mut NodeId)) {
    visit::rewrite_statements(module, &mut |stmt| change(&mut stmt.id));
    visit::rewrite_expressions(module, &mut |expr| change(&mut expr.id));
}
