//! Passes over the tests, functions and other items of a module.

use std::mem::discriminant;
use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Item, Module, NodeId, StmtKind};
use t27_lang::{Name, visit};

use crate::edit::Edit;
use crate::names;
use crate::subject::Subject;
use crate::unused::{self, Declaration};

fn keep_tests(kept: Vec<Name>) -> Edit {
    Edit::whole(kept.clone(), move |module| {
        module.items.retain(|item| !matches!(item, Item::Test(test) if !kept.contains(&test.name)));
    })
}

/// Takes out every invariant and every bench.
pub(super) fn keep_only_tests(_: &Arc<Subject>) -> Vec<Edit> {
    vec![Edit::whole((), |module| {
        module.items.retain(|item| !matches!(item, Item::Invariant(_) | Item::Bench(_)))
    })]
}

/// Keeps half of the tests, a quarter, and so on down to each one alone.
pub(super) fn keep_one_test(subject: &Arc<Subject>) -> Vec<Edit> {
    let tests: Vec<Name> = subject.module().tests().map(|test| test.name.clone()).collect();
    let halved = |length: &usize| (*length > 1).then(|| length.div_ceil(2));
    let lengths = std::iter::successors(halved(&tests.len()), halved);
    lengths.flat_map(|length| tests.chunks(length)).map(|kept| keep_tests(kept.to_vec())).collect()
}

/// Takes out all that is unused; or, failing that, the unused items.
pub(super) fn drop_all_unused(_: &Arc<Subject>) -> Vec<Edit> {
    vec![
        Edit::whole("all", |module| unused::sweep(module, &[])),
        Edit::whole("items", unused::sweep_items),
    ]
}

/// Takes out one unused declaration, or one test, invariant or bench.
pub(super) fn drop_each(subject: &Arc<Subject>) -> Vec<Edit> {
    let declarations = subject.draft.unused().iter().cloned().map(|declaration| {
        let anchor = if let Declaration::Local(id) = declaration { id } else { NodeId::NONE };
        Edit::at(anchor, declaration.clone(), move |module| {
            unused::remove(module, std::slice::from_ref(&declaration))
        })
    });
    let roots = subject.module().items.iter().filter(|item| item.is_root());
    let tests = roots.map(|root| (discriminant(root), root.name().clone())).map(|root| {
        Edit::whole(root.clone(), move |module| {
            module.items.retain(|item| (discriminant(item), item.name()) != (root.0, &root.1));
        })
    });
    declarations.chain(tests).collect()
}

/// Puts the body of a function that only returns an expression in place of its calls.
pub(super) fn inline_functions(subject: &Arc<Subject>) -> Vec<Edit> {
    let short = subject.module().functions().filter(|function| function.body.len() == 1);
    (short.map(|function| function.name.clone()))
        .map(|name| Edit::whole(name.clone(), move |module| inline(module, &name)))
        .collect()
}

fn inline(module: &mut Module, name: &Name) {
    let Some(function) = module.functions().find(|f| f.name == *name).cloned() else { return };
    let [only] = &function.body[..] else { return };
    let StmtKind::Return(Some(result)) = &only.kind else { return };
    let expand = |arguments: &[Expr]| {
        let mut expanded = result.clone();
        visit::rewrite_expr(&mut expanded, &mut |expr| {
            let mut given = function.parameters.iter().zip(arguments);
            if let Some((_, argument)) = given.find(|(p, _)| Some(&p.name) == expr.as_name()) {
                *expr = argument.clone();
            }
        });
        expanded
    };
    for caller in module.functions_mut().filter(|caller| caller.name != *name) {
        visit::rewrite_expressions_in(&mut caller.body, &mut |expr| match &expr.kind {
            ExprKind::Call(callee, arguments) if callee == name => *expr = expand(arguments),
            _ => {}
        });
    }
}

/// Shortens one name. This counts only where the disagreement does not survive renaming them all.
pub(super) fn shorten_names(subject: &Arc<Subject>) -> Vec<Edit> {
    (names::long(subject.module()).into_iter())
        .map(|named| Edit::whole(named.clone(), move |module| names::shorten(module, &named)))
        .map(Edit::without_sweep)
        .collect()
}
