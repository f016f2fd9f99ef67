//! What a module declares and never uses, and taking that out.

use std::collections::{HashMap, HashSet};

use t27_lang::ast::{Item, Module, NodeId};
use t27_lang::{Name, visit};

use crate::tree;

/// Something that can be taken out if nothing uses it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Declaration {
    Item(Name),
    Local(NodeId),
    Parameter { function: Name, name: Name },
}

/// The items that no test reaches, and the locals and parameters that are never mentioned.
pub(crate) fn find(module: &Module) -> Vec<Declaration> {
    find_without(module, |_| false)
}

/// As [`find`], where an unused local that `goes` keeps no other in use. So a chain of them takes
/// one search, and not one for each link.
fn find_without(module: &Module, goes: impl Fn(&Declaration) -> bool) -> Vec<Declaration> {
    let reached = reached(module);
    let mut unused = Vec::new();
    for item in &module.items {
        if !item.is_root() && !reached.contains(item.name()) {
            unused.push(Declaration::Item(item.name().clone()));
        }
        if let Item::Function(function) = item {
            let names = function.parameters.iter().map(|parameter| &parameter.name);
            for name in names.filter(|name| visit::mentions(&function.body, name) == 0) {
                let (function, name) = (function.name.clone(), name.clone());
                unused.push(Declaration::Parameter { function, name });
            }
        }
        for block in visit::blocks(item) {
            let mut later = HashSet::new();
            for stmt in block.iter().rev() {
                // The statements that an edit has just built have no ids to tell them apart.
                if !stmt.declared().is_empty()
                    && stmt.declared().iter().all(|name| !later.contains(name))
                    && stmt.id != NodeId::NONE
                {
                    let local = Declaration::Local(stmt.id);
                    let is_gone = goes(&local);
                    unused.push(local);
                    if is_gone {
                        continue;
                    }
                }
                stmt.walk_expressions(&mut |expr| later.extend(expr.as_name()));
            }
        }
    }

    unused
}

/// Takes out all that is unused, but for `spared`: what was unused before an edit may be the very
/// thing that an engine fails on.
pub(crate) fn sweep(module: &mut Module, spared: &[Declaration]) {
    let spared: HashSet<_> = spared.iter().collect();
    let mut last = Vec::new();
    loop {
        let mut unused = find_without(module, |local| !spared.contains(local));
        unused.retain(|declaration| !spared.contains(declaration));
        // What a spared item uses must stay as well.
        let kept = module.items.iter().map(Item::name).cloned().map(Declaration::Item);
        let kept: HashSet<_> = kept.filter(|item| spared.contains(item)).collect();
        if !kept.is_empty() {
            let needed =
                reached_from(module, |item| kept.contains(&Declaration::Item(item.name().clone())));
            unused.retain(|unused| !matches!(unused, Declaration::Item(n) if needed.contains(n)));
        }
        // An edit may have left the module invalid, so progress is checked and not assumed.
        if unused.is_empty() || unused == last {
            return;
        }
        remove(module, &unused);
        last = unused;
    }
}

/// Takes out the items that no test reaches.
pub(crate) fn sweep_items(module: &mut Module) {
    let reached: HashSet<Name> = reached(module).into_iter().cloned().collect();
    module.items.retain(|item| item.is_root() || reached.contains(item.name()));
}

pub(crate) fn remove(module: &mut Module, declarations: &[Declaration]) {
    let removed: HashSet<_> = declarations.iter().collect();
    module.items.retain(|item| {
        item.is_root() || !removed.contains(&Declaration::Item(item.name().clone()))
    });
    visit::rewrite_blocks(module, &mut |block| {
        block.retain(|stmt| !removed.contains(&Declaration::Local(stmt.id)));
    });
    for declaration in declarations {
        if let Declaration::Parameter { function, name } = declaration {
            remove_parameter(module, function, name);
        }
    }
}

fn remove_parameter(module: &mut Module, function: &Name, name: &Name) {
    let Some(found) = module.functions_mut().find(|f| f.name == *function) else { return };
    let Some(index) = found.parameters.iter().position(|p| p.name == *name) else { return };
    found.parameters.remove(index);
    tree::rewrite_calls(module, function, |arguments| {
        if index < arguments.len() {
            arguments.remove(index);
        }
    });
}

fn reached(module: &Module) -> HashSet<&Name> {
    reached_from(module, Item::is_root)
}

/// The names that the `roots` refer to, directly or through other items.
fn reached_from(module: &Module, roots: impl Fn(&Item) -> bool) -> HashSet<&Name> {
    let declared = module.items.iter().filter(|item| !item.is_root());
    let items: HashMap<&Name, &Item> = declared.map(|item| (item.name(), item)).collect();
    let mut reached = HashSet::new();
    let mut waiting: Vec<&Item> = module.items.iter().filter(|item| roots(item)).collect();
    while let Some(item) = waiting.pop() {
        for name in visit::references(item) {
            waiting.extend(items.get(name).filter(|_| reached.insert(name)));
        }
    }
    reached
}
