//! A module that is known to be valid.

use crate::ast::{Expr, Item, Module};
use crate::construct::Constructs;
use crate::error::Error;
use crate::model::{self, Fuel, TestRun};
use crate::value::Value;
use crate::{check, parse};

/// A source, and its syntax tree with every expression's type. Only a valid module becomes one:
///
/// ```compile_fail
/// # fn forge(module: t27_lang::ast::Module) -> t27_lang::Program {
/// t27_lang::Program { source: String::new(), module }
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    source: String,
    module: Module,
}

impl Program {
    /// Reads and checks a source.
    pub fn parse(source: &str) -> Result<Self, Error> {
        let mut module = parse::module(source)?;
        check::module(&mut module)?;
        Ok(Self { source: source.to_owned(), module })
    }

    /// Prints a syntax tree and reads it back, so that every node has its line and its type.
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
        &self.module
    }

    /// The constructs that it contains, whether or not they run.
    pub fn constructs(&self) -> Constructs {
        self.module.items.iter().map(Item::constructs).collect()
    }

    /// Runs each test on the model, from fresh globals and with `fuel` of its own.
    pub fn run(&self, fuel: Fuel) -> Vec<TestRun> {
        model::run(&self.module, fuel, None)
    }

    /// As [`run`](Self::run), and calls `observe` each time that an expression of
    /// [`module`](Self::module) gives a value.
    pub fn trace(&self, fuel: Fuel, mut observe: impl FnMut(&Expr, &Value)) -> Vec<TestRun> {
        model::run(&self.module, fuel, Some(&mut observe))
    }
}
