//! Checking a whole module, whose items may be used before they are declared.

use std::collections::{HashMap, HashSet};

use super::Checker;
use crate::ast::{Item, Module};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::types::Type;
use crate::visit;

pub(crate) fn module(module: &mut Module) -> Result<()> {
    let structs = module.items.iter().filter(|item| matches!(item, Item::Struct(_)));
    let structs = structs.map(|item| item.name().clone()).collect();
    let mut checker = Checker { structs, ..Checker::default() };
    // A global's slot is its place among the globals of the source.
    let slots: Vec<usize> = (module.items.iter())
        .scan(0, |next, item| {
            Some(std::mem::replace(next, *next + usize::from(matches!(item, Item::Global(_)))))
        })
        .collect();
    for index in declaration_order(&module.items) {
        checker.globals = slots[index];
        match &mut module.items[index] {
            Item::Enum(declared) => checker.declare_enum(declared)?,
            Item::Struct(declared) => checker.declare_struct_mut(declared)?,
            Item::Alias(alias) => checker.declare_alias(alias)?,
            Item::Global(global) => drop(checker.declare_global(global)?),
            Item::Function(function) => checker.declare_function(function)?,
            Item::Test(_) | Item::Invariant(_) | Item::Bench(_) => {}
        }
    }
    let mut tests = HashSet::new();
    for item in &mut module.items {
        match item {
            Item::Function(function) => checker.function(function)?,
            Item::Test(test) if !tests.insert(test.name.clone()) => {
                return Err(Error::invalid(
                    test.position,
                    format!("two tests are `{}`", test.name),
                ));
            }
            Item::Test(test) | Item::Bench(test) => checker.test(test)?,
            Item::Invariant(invariant) => checker.invariant(invariant)?,
            Item::Struct(_) | Item::Enum(_) | Item::Alias(_) | Item::Global(_) => {}
        }
    }
    Ok(())
}

/// The indices of the items, each after those that its declaration needs. Of a circle some item
/// comes too early, and is refused for that.
fn declaration_order(items: &[Item]) -> Vec<usize> {
    let named = items.iter().enumerate().filter(|(_, item)| !item.is_root());
    let indices: HashMap<&Name, usize> = named.map(|(index, item)| (item.name(), index)).collect();
    let (mut order, mut entered) = (Vec::new(), vec![false; items.len()]);
    let mut waiting: Vec<_> = (0..items.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(index);
        } else if !std::mem::replace(&mut entered[index], true) {
            waiting.push((index, true));
            let needed = needs(&items[index]).into_iter().filter_map(|name| indices.get(name));
            waiting.extend(needed.map(|index| (*index, false)));
        }
    }
    order
}

/// The names that must be declared before an item.
fn needs(item: &Item) -> Vec<&Name> {
    /// A struct behind a pointer only has to exist.
    fn of_type<'a>(ty: &'a Type, is_behind: bool, found: &mut Vec<&'a Name>) {
        found.extend(ty.named().filter(|_| !(is_behind && matches!(ty, Type::Struct(_)))));
        let is_behind = is_behind || matches!(ty, Type::Pointer(..) | Type::Slice(..));
        ty.parts().iter().for_each(|part| of_type(part, is_behind, found));
    }
    let mut found = Vec::new();
    match item {
        Item::Struct(declared) if item.constants().is_empty() => {
            declared.fields.iter().for_each(|field| of_type(&field.ty, false, &mut found));
        }
        Item::Alias(alias) => of_type(&alias.ty, false, &mut found),
        Item::Function(function) => {
            let types = function.parameters.iter().map(|it| &it.ty).chain([&function.result]);
            types.for_each(|ty| of_type(ty, false, &mut found));
        }
        Item::Struct(_) | Item::Global(_) => found = visit::references(item),
        Item::Enum(_) | Item::Test(_) | Item::Invariant(_) | Item::Bench(_) => {}
    }
    found
}
