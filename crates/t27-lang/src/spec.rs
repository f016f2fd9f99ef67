//! Reading a module as far as its tests need it.
//!
//! Zig looks only into what a test reaches, so real specs are full of functions that no compiler
//! has checked. Their faults must not cost the tests their verdict.

use std::collections::{HashMap, HashSet};

use crate::ast::{ExprKind, Item, Module, Stmt, StmtKind};
use crate::checked::CheckedModule;
use crate::error::{Error, ErrorKind, Result};
use crate::{parse, visit};

/// The checked module, and the faults of what was left out of it.
pub(crate) fn read(source: &str) -> Result<(CheckedModule, Vec<Error>)> {
    let (mut module, unread) = parse::module(source)?;
    visit::rewrite_blocks(&mut module, &mut |block| make_assigned_mutable(block));
    number_twins(&mut module);
    let (lines, has_tests) = (source.lines().count(), module.tests().next().is_some());
    let reached = visit::reached(&module);
    let mut faults = Vec::new();
    for item in unread {
        if item.runs || !has_tests || item.name.is_some_and(|name| reached.contains(&name)) {
            return Err(item.error);
        }
        faults.push(item.error);
    }
    match CheckedModule::placed(module.clone(), lines) {
        Ok(checked) => return Ok((checked, faults)),
        Err(error) if !has_tests || error.kind() == ErrorKind::Limit => return Err(error),
        Err(error) => faults.push(error),
    }
    faults.sort_by_key(Error::offset);
    module.items.retain(|item| runs(item) || !item.is_root() && reached.contains(item.name()));
    Ok((CheckedModule::placed(module, lines)?, faults))
}

/// t27c and t27b take a `const` local that is assigned for a `var`.
fn make_assigned_mutable(block: &mut [Stmt]) {
    let mut assigned = HashSet::new();
    for stmt in block.iter_mut().rev() {
        if let StmtKind::Let { name, mutable, value, .. } = &mut stmt.kind {
            // A store through a pointer or a slice is none to its name.
            let refers = matches!(value.kind, ExprKind::AddressOf(_) | ExprKind::Slice(..));
            *mutable |= assigned.remove(name) && !refers;
        }
        stmt.walk(&mut |inner| assigned.extend(inner.assigned().cloned()));
    }
}

/// t27c runs the second test of one name as `NAME__dup2`.
fn number_twins(module: &mut Module) {
    let mut counts = HashMap::new();
    for item in &mut module.items {
        if let Item::Test(test) = item
            && let count @ 2.. =
                *counts.entry(test.name.clone()).and_modify(|it| *it += 1).or_insert(1_usize)
        {
            test.name = format!("{}__dup{count}", test.name).into();
        }
    }
}

fn runs(item: &Item) -> bool {
    matches!(item, Item::Test(_) | Item::Invariant(_))
}
