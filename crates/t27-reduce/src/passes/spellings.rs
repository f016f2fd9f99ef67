//! Passes that write a module in the plain way.

use std::sync::Arc;

use t27_lang::Constructs;
use t27_lang::ast::Module;

use crate::edit::Edit;
use crate::subject::Subject;

/// Takes off every spelling; or, failing that, all but one kind, or one kind.
pub(super) fn plain(subject: &Arc<Subject>) -> Vec<Edit> {
    let used = subject.draft.checked().constructs() & Constructs::spellings();
    let all_but = used.iter().map(|kept| used - kept);
    let sets = [used].into_iter().chain(all_but).chain(used.iter().map(Constructs::from));
    let edit = |gone: Constructs| {
        Edit::whole(gone, move |module| for_each(module, |own| *own = *own - gone)).without_sweep()
    };
    sets.filter(|gone| !gone.is_empty()).map(edit).collect()
}

/// Takes the spellings off one node.
pub(super) fn plain_each(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut spelled = 0;
    for_each(&mut subject.module().clone(), |_| spelled += 1);
    let edit = |nth: usize| {
        let change = move |module: &mut Module| {
            let mut index = 0..;
            for_each(module, |own| {
                if index.next() == Some(nth) {
                    *own = Constructs::default();
                }
            });
        };
        Edit::whole((nth, spelled), change).without_sweep()
    };
    (0..spelled).map(edit).collect()
}

/// Calls `visit` for each node that has a spelling.
fn for_each(module: &mut Module, mut visit: impl FnMut(&mut Constructs)) {
    for item in &mut module.items {
        item.respell(Constructs::default(), |own, _| {
            if !own.is_empty() {
                visit(own);
            }
        });
    }
}
