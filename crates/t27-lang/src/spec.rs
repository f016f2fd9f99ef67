//! Reading a module as far as its tests need it.
//!
//! Zig looks only into what a test reaches, so real specs are full of functions that no compiler
//! has checked. Their faults must not cost the tests their verdict.

use std::collections::{HashMap, HashSet};

use crate::ast::{Item, Module};
use crate::checked::CheckedModule;
use crate::error::{Error, ErrorKind, Result};
use crate::name::Name;
use crate::{parse, visit};

/// The checked module, and the faults of what was left out of it.
pub(crate) fn read(source: &str) -> Result<(CheckedModule, Vec<Error>)> {
    let (mut module, unread) = parse::module(source)?;
    let (lines, has_tests) = (source.lines().count(), module.tests().next().is_some());
    let reached = reached(&module);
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

fn runs(item: &Item) -> bool {
    matches!(item, Item::Test(_) | Item::Invariant(_))
}

/// The names that the tests and invariants refer to, directly or through other items.
fn reached(module: &Module) -> HashSet<Name> {
    let named = module.items.iter().filter(|item| !item.is_root());
    let items: HashMap<&Name, &Item> = named.map(|item| (item.name(), item)).collect();
    let mut reached = HashSet::new();
    let mut waiting: Vec<&Item> = module.items.iter().filter(|item| runs(item)).collect();
    while let Some(item) = waiting.pop() {
        for name in visit::references(item) {
            if reached.insert(name.clone()) {
                waiting.extend(items.get(name));
            }
        }
    }
    reached
}
