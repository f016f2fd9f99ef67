//! What a module has that its verdict says nothing of.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use t27_lang::ast::{Item, Module, StmtKind};
use t27_lang::visit;
use t27_oracle::{Case, EngineName};

use crate::engines::Engines;
use crate::error::Result;
use crate::idle;

/// What was not checked of a module, though the model has read it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// For each engine, the invariants that it does not check.
    pub invariants: BTreeMap<EngineName, Vec<String>>,
    /// The path of each `use` that found no module.
    pub uses: Vec<String>,
    /// The tests that have no statement, and so pass on any engine.
    pub empty_tests: Vec<String>,
    /// The benches, which no engine runs.
    pub benches: Vec<String>,
    /// The functions that no test or invariant refers to, even through others.
    pub functions: Vec<String>,
    /// The tests and functions that have a deferred statement, which by the rules never runs.
    pub deferring: Vec<String>,
}

impl LeftOut {
    pub(crate) fn of(engines: &Engines, case: &Case) -> Result<Self> {
        let mut invariants = BTreeMap::new();
        for engine in engines.oracle.engines() {
            let names = engine.unchecked_invariants(case, engines.limits)?;
            invariants.extend((!names.is_empty()).then(|| (engine.name(), names)));
        }
        // A module that the model cannot read is no pass, whatever else it leaves out.
        let items = case.program().map_or(&[][..], |program| &program.module().items);
        let is_empty = |item: &&Item| matches!(item, Item::Test(test) if test.body.is_empty());
        let defers = |item: &&Item| {
            visit::statements_in(item.body()).iter().any(|it| matches!(it.kind, StmtKind::Defer(_)))
        };
        Ok(Self {
            invariants,
            uses: case.unresolved_uses().to_vec(),
            empty_tests: items.iter().filter(is_empty).map(|it| it.name().to_string()).collect(),
            benches: case.benches(),
            functions: case.program().map_or(Vec::new(), |it| unreached(it.module())),
            deferring: items.iter().filter(defers).map(|it| it.name().to_string()).collect(),
        })
    }

    /// All that a verdict on a file leaves out, in words, with what the model passes over and whether
    /// its own tests fail.
    pub fn of_file(engines: &Engines, path: &Path) -> Result<Vec<String>> {
        let case = super::read(path)?;
        let faults = case.program().into_iter().flat_map(|it| it.passed_over());
        let faults = faults.map(|fault| format!("left out, since no test reaches it: {fault}"));
        let lines = engines.limits.traps_by_kind.then(|| "left out: the lines of traps".to_owned());
        let left_out = Self::of(engines, &case)?;
        let benches = (!left_out.benches.is_empty())
            .then(|| "left out: the benches, which no engine runs".to_owned());
        let functions = (!left_out.functions.is_empty()).then(|| {
            format!("left out: functions that no test reaches: {}", left_out.functions.join(", "))
        });
        let judgement = engines.judge(std::slice::from_ref(&case))?.remove(0);
        let failing =
            idle::fails(&judgement.model).then(|| "FAILING: a test of its own fails".to_owned());
        let last = [benches, functions, lines, failing].into_iter().flatten();
        Ok(faults.chain(left_out.notes()).chain(last).collect())
    }

    /// Each part, in words, but for the benches and the functions: most specs have some.
    pub fn notes(&self) -> Vec<String> {
        let invariants = (self.invariants.iter()).map(|(engine, names)| {
            format!("invariants not checked on {engine}: {}", names.join(", "))
        });
        let uses =
            self.uses.iter().map(|path| format!("`use {path}` finds no module that can be read"));
        let empty = (!self.empty_tests.is_empty())
            .then(|| format!("empty tests, which check nothing: {}", self.empty_tests.join(", ")));
        let deferred = (!self.deferring.is_empty()).then(|| {
            format!("`defer` never runs its statement, in: {}", self.deferring.join(", "))
        });
        invariants.chain(uses).chain(empty).chain(deferred).collect()
    }
}

pub(crate) fn unreached(module: &Module) -> Vec<String> {
    let reached = visit::reached(module);
    let functions = module.functions().filter(|it| !reached.contains(&it.name));
    functions.map(|it| it.name.to_string()).collect()
}
