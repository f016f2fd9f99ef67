//! A module that is known to be valid.

use crate::arithmetic::Overflow;
use crate::ast::{Expr, Module};
use crate::checked::CheckedModule;
use crate::construct::Constructs;
use crate::error::Error;
use crate::model::{Fuel, TestRun};
use crate::parse;
use crate::value::Value;

/// A source, and its syntax tree with every expression's type. Only a valid module becomes one:
///
/// ```compile_fail,E0451
/// # fn forge(checked: t27_lang::CheckedModule) -> t27_lang::Program {
/// t27_lang::Program { source: String::new(), checked, passed_over: Vec::new() }
/// # }
/// ```
///
/// The same names compile where the checker makes it:
///
/// ```
/// fn read(_: t27_lang::CheckedModule) -> Result<t27_lang::Program, t27_lang::Error> {
///     t27_lang::Program::parse("module M;")
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    source: String,
    checked: CheckedModule,
    passed_over: Vec<Error>,
}

impl Program {
    /// Reads and checks a source.
    pub fn parse(source: &str) -> Result<Self, Error> {
        let (module, unread) = parse::module(source)?;
        if let Some(first) = unread.into_iter().next() {
            return Err(first.error);
        }
        let checked = CheckedModule::placed(module, source.lines().count())?;
        Ok(Self { source: source.to_owned(), checked, passed_over: Vec::new() })
    }

    /// As [`parse`](Self::parse), for a module that a person wrote. Like Zig, it bears with a
    /// fault in what no test or invariant reaches, and leaves that out of the tree.
    /// [`passed_over`](Self::passed_over) then says so.
    pub fn parse_spec(source: &str) -> Result<Self, Error> {
        let (checked, passed_over) = crate::spec::read(source)?;
        Ok(Self { source: source.to_owned(), checked, passed_over })
    }

    /// Why parts of the source are not in the tree. If there is any, the source as a whole is not
    /// known to be valid, and an engine may be right to refuse it.
    pub fn passed_over(&self) -> &[Error] {
        &self.passed_over
    }

    /// Prints a syntax tree and reads it back, so that every node has its place in the text.
    /// Where no text is needed, [`CheckedModule::new`] is quicker.
    ///
    /// The [`limits`](crate::limits) bind the printed text. That can have more parentheses than the
    /// source of the tree had, so a tree that was read near a limit may be refused.
    pub fn from_module(module: &Module) -> Result<Self, Error> {
        Self::parse(&module.to_string())
    }

    /// The text that was read.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The checked syntax tree.
    pub fn module(&self) -> &Module {
        self.checked.module()
    }

    /// The program without its text.
    pub fn checked(&self) -> &CheckedModule {
        &self.checked
    }

    /// The constructs that it contains, whether or not they run.
    pub fn constructs(&self) -> Constructs {
        self.checked.constructs()
    }

    /// Runs each test on the model, from fresh globals and with `fuel` of its own.
    pub fn run(&self, fuel: Fuel) -> Vec<TestRun> {
        self.checked.run(fuel)
    }

    /// As [`run`](Self::run), in either of t27b's modes.
    pub fn run_with(&self, fuel: Fuel, overflow: Overflow) -> Vec<TestRun> {
        self.checked.run_with(fuel, overflow)
    }

    /// Runs each invariant, as if it were a test.
    pub fn run_invariants(&self, fuel: Fuel, overflow: Overflow) -> Vec<TestRun> {
        self.checked.run_invariants(fuel, overflow)
    }

    /// As [`run`](Self::run), and calls `observe` each time that an expression of
    /// [`module`](Self::module) gives a value.
    pub fn trace(&self, fuel: Fuel, observe: impl FnMut(&Expr, &Value)) -> Vec<TestRun> {
        self.checked.trace(fuel, observe)
    }
}
