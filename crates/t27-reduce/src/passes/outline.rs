//! Passes that make a small part of the program the whole of it.
//!
//! The part becomes a function, its free variables become parameters, and the one test passes the
//! values that the model saw there. Most defects lie in one statement, and end up here in one round.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use t27_lang::ast::{
    BinaryOp, Expr, ExprKind, Field, Function, Item, Module, NodeId, Origin, Stmt, StmtKind, Test,
};
use t27_lang::limits::MAX_PARAMETERS;
use t27_lang::{IntType, Name, Type, Value, visit};

use super::statements::drop_jumps;
use crate::edit::Edit;
use crate::subject::Subject;
use crate::tree;
use crate::{literal, unused};

/// Results that are tried for one part, where it computes several. A test compares one scalar.
const MAX_RESULTS: usize = 3;

/// How many earlier statements a short slice and a long one take in.
const SLICE_LENGTHS: [usize; 2] = [1, 6];

/// How far back in its block a part may start. Without a limit, the parts of a long block would
/// take quadratic time and memory, and deletions soon make it short.
const LOOK_BACK: usize = 32;

/// A statement, with the item and the block that it stands in.
#[derive(Clone, Copy)]
struct Site<'a> {
    item: &'a Item,
    block: &'a [Stmt],
    index: usize,
}

/// Statements of one block, and the scalar that is returned after them.
#[derive(Clone)]
struct Part {
    /// The function or test that it comes from.
    source: Name,
    /// The statement at whose start the free variables take their values.
    start: NodeId,
    statements: Vec<NodeId>,
    /// A value that is only stored in a local, after the statements.
    stored: Option<(Expr, Type)>,
    result: Option<(Expr, Type)>,
}

/// Where a part gets its free variables from.
#[derive(Clone, Copy, Default, Hash)]
struct Inputs {
    /// Which time that the part ran; 0 is the last.
    visit: usize,
    /// Whether a local stays a local, where the compiler can see its value.
    keeps_locals: bool,
}

/// Every statement of a block: one that traps, then those that ran, the longest first.
fn sites(subject: &Subject) -> Vec<Site<'_>> {
    let mut sites = Vec::new();
    for item in subject.module().items.iter().filter(|item| !literal::is_plain_test(item)) {
        for block in visit::blocks(item) {
            sites.extend((0..block.len()).map(|index| Site { item, block, index }));
        }
    }
    sites.sort_by_cached_key(|site| {
        let length = visit::expressions_in(&site.block[site.index..=site.index]).len();
        (!subject.traps_at(site.stmt()), !subject.executed(site.stmt()), Reverse(length))
    });
    sites
}

impl<'a> Site<'a> {
    fn stmt(self) -> &'a Stmt {
        &self.block[self.index]
    }

    /// The parts that run `statements`, and then return some scalar of `value`.
    fn returning(self, subject: &Subject, statements: &[&Stmt], value: &Expr) -> Vec<Part> {
        let mut results = Vec::new();
        scalars(subject.module(), value.clone(), value.type_in_context(), &mut results);
        results.into_iter().map(|result| self.part(statements, Some(result))).collect()
    }

    fn part(self, statements: &[&Stmt], result: Option<(Expr, Type)>) -> Part {
        Part {
            source: self.item.name().clone(),
            start: statements.first().unwrap_or(&self.stmt()).id,
            statements: statements.iter().map(|stmt| stmt.id).collect(),
            stored: None,
            result,
        }
    }

    /// The parts that compute the statement's own expressions, after `before`.
    fn values(self, subject: &Subject, before: &[&Stmt]) -> Vec<Part> {
        let values: Vec<Expr> = match &self.stmt().kind {
            StmtKind::Assign { target, op: Some(op), value } => {
                let mut combined = target.clone().binary(*op, value.clone());
                combined.facts.ty = target.ty().clone();
                vec![combined]
            }
            StmtKind::Assign { value, .. } => vec![value.clone()],
            _ => self.stmt().expressions().cloned().collect(),
        };
        let computed = values.iter().filter(|value| !before.is_empty() || is_computed(value));
        computed.flat_map(|value| self.returning(subject, before, value)).collect()
    }

    /// The parts that run `before` and the statement, and return something that it stores.
    fn effects(self, subject: &Subject, before: &[&Stmt]) -> Vec<Part> {
        let statements = [before, &[self.stmt()]].concat();
        let inside = visit::statements_in(&self.block[self.index..=self.index]);
        let mut stored: Vec<Expr> = Vec::new();
        if let StmtKind::Let { name, ty, value, .. } = &self.stmt().kind {
            stored.push(Expr::name(name.clone()));
            stored[0].facts.ty = ty.as_ref().unwrap_or(value.ty()).clone();
        }
        if let StmtKind::Destructure { names, value, .. } = &self.stmt().kind {
            for (name, ty) in names.iter().zip(value.ty().parts()).filter(|it| !it.0.is_discard()) {
                stored.push_mut(Expr::name(name.clone())).facts.ty = ty.clone();
            }
        }
        let is_inner = |name| inside.iter().any(|stmt| stmt.declared().contains(name));
        for stmt in &inside {
            if let StmtKind::Assign { target, .. } = &stmt.kind {
                let place = if inside.len() == 1 { target } else { target.root() };
                if !stmt.assigned().is_some_and(is_inner) && !stored.contains(place) {
                    stored.push(place.clone());
                }
            }
        }
        let mut parts: Vec<Part> =
            stored.iter().flat_map(|place| self.returning(subject, &statements, place)).collect();
        parts.truncate(MAX_RESULTS);
        if parts.is_empty() || inside.iter().any(|stmt| matches!(stmt.kind, StmtKind::Return(_))) {
            parts.push(self.part(&statements, None));
        }
        parts
    }

    /// The smallest parts that hold all that the statement does.
    fn alone(self, subject: &Subject, before: &[&Stmt]) -> Vec<Part> {
        let is_scalar = |expr: &Expr| !expr.ty().is_aggregate() && *expr.ty() != Type::Void;
        let stmt = self.stmt();
        let is_simple = stmt.children().next().is_none() && stmt.expressions().all(is_scalar);
        match &stmt.kind {
            StmtKind::Break | StmtKind::Continue => Vec::new(),
            StmtKind::Return(_) => self.values(subject, before),
            StmtKind::Assign { target, .. } if is_computed(target) => self.effects(subject, before),
            _ if is_simple => self.values(subject, before),
            _ => self.effects(subject, before),
        }
    }

    /// The last `length` statements of the block that the statement depends on.
    fn slice(self, length: usize) -> Vec<&'a Stmt> {
        let read = |stmt: &'a Stmt| {
            let all = visit::expressions_in(std::slice::from_ref(stmt)).into_iter();
            // A running sum depends on everything, and its past seldom matters.
            all.filter_map(Expr::as_name).filter(move |name| Some(*name) != stmt.assigned())
        };
        let mut needed: HashSet<&Name> = read(self.stmt()).collect();
        let mut slice = Vec::new();
        for stmt in self.block[..self.index].iter().rev().take(LOOK_BACK) {
            let mut inside = visit::statements_in(std::slice::from_ref(stmt)).into_iter();
            if slice.len() < length
                && inside.any(|inner| tree::defined(inner).any(|name| needed.contains(name)))
            {
                needed.extend(read(stmt));
                slice.insert(0, stmt);
            }
        }
        slice
    }
}

fn is_computed(expr: &Expr) -> bool {
    !literal::is_literal(expr) && expr.as_name().is_none()
}

/// Adds the first few scalars inside `value`, with their types.
#[warn(clippy::wildcard_enum_match_arm, reason = "every type must yield a result")]
fn scalars(module: &Module, value: Expr, ty: &Type, found: &mut Vec<(Expr, Type)>) {
    match &module.resolve(ty) {
        _ if found.len() >= MAX_RESULTS => {}
        Type::Struct(name) => {
            for Field { name, ty, .. } in literal::fields(module, name) {
                scalars(module, value.clone().field(name.clone()), ty, found);
            }
        }
        Type::Array(element, length) => {
            for index in (0..*length).take(MAX_RESULTS) {
                scalars(module, value.clone().at(Expr::int(index as i128)), element, found);
            }
        }
        Type::Optional(payload) => {
            found.push((value.clone().binary(BinaryOp::Eq, ExprKind::Null.into()), Type::Bool));
            scalars(module, value.unwrapped(), payload, found);
        }
        Type::UntypedInt => found.push((value, IntType::I64.into())),
        Type::UntypedFloat => found.push((value, Type::F64)),
        Type::Tuple(parts) => {
            for (index, ty) in parts.iter().enumerate() {
                scalars(module, value.clone().field(index.to_string().into()), ty, found);
            }
        }
        Type::Pointer(pointee, _) if !matches!(**pointee, Type::Struct(_)) => {
            scalars(module, value.dereferenced(), pointee, found)
        }
        // A struct may point to its own kind.
        Type::Pointer(..) => found.push((value.clone().binary(BinaryOp::Eq, value), Type::Bool)),
        Type::Slice(element, _) => {
            found.push((value.clone().field("len".into()), IntType::Usize.into()));
            scalars(module, value.at(Expr::int(0)), element, found);
        }
        Type::Void | Type::Null | Type::Alias(_) | Type::NamedArray(..) => {}
        Type::Bool | Type::Int(_) | Type::F32 | Type::F64 | Type::Enum(_) => {
            found.push((value, ty.clone()))
        }
        _ => unreachable!(),
    }
}

fn edits(subject: &Arc<Subject>, parts: impl IntoIterator<Item = Part>) -> Vec<Edit> {
    parts.into_iter().map(|part| part.edit(subject, Inputs::default())).collect()
}

fn bodies(subject: &Subject) -> Vec<Part> {
    let mut parts = Vec::new();
    for item in subject.module().items.iter().filter(|item| matches!(item, Item::Function(_))) {
        let Some((last, before)) = item.body().split_last() else { continue };
        let site = Site { item, block: item.body(), index: before.len() };
        let before: Vec<&Stmt> = before.iter().collect();
        parts.extend(match &last.kind {
            StmtKind::Return(Some(value)) => site.returning(subject, &before, value),
            _ => site.effects(subject, &before),
        });
    }
    parts
}

/// Makes the test call an inner function.
pub(super) fn functions(subject: &Arc<Subject>) -> Vec<Edit> {
    edits(subject, bodies(subject))
}

/// Keeps one statement.
pub(super) fn statements(subject: &Arc<Subject>) -> Vec<Edit> {
    edits(subject, sites(subject).into_iter().flat_map(|site| site.alone(subject, &[])))
}

/// Keeps one statement, and some that it depends on.
pub(super) fn slices(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut parts = Vec::new();
    for length in SLICE_LENGTHS {
        for site in sites(subject) {
            parts.extend(match site.slice(length).as_slice() {
                [] => site.effects(subject, &[]),
                slice => site.alone(subject, slice),
            });
        }
    }
    edits(subject, parts)
}

fn inner_values(site: Site<'_>) -> impl Iterator<Item = &Expr> {
    site.stmt().expressions().flat_map(visit::subexpressions).filter(|e| !literal::is_literal(e))
}

/// Keeps one expression. A defect nearly always shows in an operator and those right below it, so
/// one expression of each such shape comes before any second one, the shortest first.
pub(super) fn subexpressions(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut all = Vec::new();
    for site in sites(subject) {
        all.extend(
            inner_values(site).filter(|value| is_computed(value)).map(|value| (site, value)),
        );
    }
    let mut counts = HashMap::new();
    all.sort_by_cached_key(|(site, value)| {
        let shape: Vec<_> = [*value].into_iter().chain(value.children()).map(head).collect();
        let earlier = *counts.entry(shape).and_modify(|count| *count += 1).or_insert(0);
        let is_flat = !value.children().any(is_computed);
        let stmt = site.stmt();
        (
            !subject.traps_at(stmt),
            earlier,
            is_flat,
            !subject.executed(stmt),
            visit::subexpressions(value).len(),
        )
    });
    edits(subject, all.into_iter().flat_map(|(site, value)| site.returning(subject, &[], value)))
}

/// What an expression is, without its operands.
fn head(expr: &Expr) -> (Discriminant<ExprKind>, Option<BinaryOp>) {
    let op = if let ExprKind::Binary(op, ..) = expr.kind { Some(op) } else { None };
    (discriminant(&expr.kind), op)
}

/// Keeps one struct or array, which no test can compare, as the value of a local.
pub(super) fn aggregates(subject: &Arc<Subject>) -> Vec<Edit> {
    let parts = sites(subject).into_iter().flat_map(|site| {
        let all = site.stmt().expressions().flat_map(visit::subexpressions);
        let built = all.filter(|value| value.children().next().is_some());
        built.filter(|value| value.ty().payload().is_aggregate()).map(move |value| Part {
            stored: Some((value.clone(), value.ty().clone())),
            ..site.part(&[], None)
        })
    });
    edits(subject, parts)
}

/// Keeps a block up to some statement, and returns a value that this statement computes or reads.
pub(super) fn early_returns(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut parts = Vec::new();
    for site in sites(subject).into_iter().filter(|site| (1..=LOOK_BACK).contains(&site.index)) {
        let before: Vec<&Stmt> = site.block[..site.index].iter().collect();
        parts.extend(inner_values(site).flat_map(|value| site.returning(subject, &before, value)));
    }
    edits(subject, parts)
}

/// Keeps one function or statement, with the values of another time that it ran, or with its
/// locals as they are.
pub(super) fn other_inputs(subject: &Arc<Subject>) -> Vec<Edit> {
    let alone = sites(subject).into_iter().flat_map(|site| site.alone(subject, &[]));
    let mut edits = Vec::new();
    for part in bodies(subject).into_iter().chain(alone) {
        let visits = 1..subject.snapshots(part.start).count();
        let earlier = visits.map(|visit| Inputs { visit, keeps_locals: false });
        let all = earlier.chain([Inputs { visit: 0, keeps_locals: true }]);
        edits.extend(all.map(|inputs| part.clone().edit(subject, inputs)));
    }
    edits
}

impl Part {
    fn edit(self, subject: &Arc<Subject>, inputs: Inputs) -> Edit {
        let result =
            self.result.as_ref().or(self.stored.as_ref()).map(|(value, _)| value.to_string());
        let (subject, detail) = (subject.clone(), (self.statements.clone(), result, inputs));
        Edit::at(self.start, detail, move |module| {
            if let Some(outlined) = self.module(&subject, inputs) {
                // The module itself stays, since it knows which ids were given out.
                (module.name, module.items) = (outlined.name, outlined.items);
            }
        })
    }

    /// The body of the function, and the type of its result.
    fn body(&self, old: &Module) -> Option<(Vec<Stmt>, Type)> {
        let ids: HashSet<&NodeId> = self.statements.iter().collect();
        let kept = visit::statements(old).into_iter().filter(|stmt| ids.contains(&stmt.id));
        let mut body: Vec<Stmt> = kept.cloned().collect();
        drop_jumps(&mut body);
        body.extend(self.stored.clone().map(|(value, ty)| {
            StmtKind::Let { name: "stored".into(), mutable: false, ty: Some(ty), value }.into()
        }));
        let own = old.functions().find(|function| function.name == self.source).map(|f| &f.result);
        let is_scalar = |ty: &&Type| ty.is_integer() || **ty == Type::Bool;
        let (result, ty) = self.result.clone().or_else(|| {
            let ty = own.filter(is_scalar).cloned().unwrap_or(IntType::U8.into());
            Some((literal::filled(old, &ty, 0)?, ty))
        })?;
        if own != Some(&ty) {
            let zero = literal::filled(old, &ty, 0)?;
            visit::rewrite_statements_in(&mut body, &mut |stmt| {
                if let StmtKind::Return(value) = &mut stmt.kind {
                    *value = Some(zero.clone());
                }
            });
        }
        body.push(StmtKind::Return(Some(result)).into());
        Some((body, ty))
    }

    fn module(&self, subject: &Subject, inputs: Inputs) -> Option<Module> {
        let old = subject.module();
        let snapshot = subject.snapshots(self.start).nth(inputs.visit);
        let seen = |name: &Name| snapshot?.iter().find(|seen| seen.0 == *name).map(|seen| &seen.1);
        let (body, result) = self.body(old)?;

        let (mut parameters, mut arguments, mut prologue) = (Vec::new(), Vec::new(), Vec::new());
        let inside = visit::statements_in(&body);
        for (name, read) in free_variables(&body) {
            let (binding, ty) = (read.facts.binding?, read.ty().clone());
            let Some(mut value) = literal::seen_or_any(old, &ty, seen(name)) else {
                prologue.extend(with_target(old, name, ty, seen(name))?);
                continue;
            };
            let mutable = inside.iter().any(|stmt| stmt.assigned() == Some(name))
                || binding.mutable
                    && visit::expressions_in(&body).iter().any(|it| tree::borrows(it, name));
            let stays = (inputs.keeps_locals && binding.origin == Origin::Local)
                || parameters.len() == MAX_PARAMETERS
                || ty.is_untyped();
            if !stays {
                let passed = if mutable { format!("{name}_first").into() } else { name.clone() };
                parameters.push(Field::new(passed.clone(), ty.clone()));
                arguments.push(std::mem::replace(&mut value, Expr::name(passed)));
            }
            if stays || mutable {
                let (mutable, ty) =
                    (binding.mutable || mutable, Some(ty).filter(|ty| !ty.is_untyped()));
                prologue.push(StmtKind::Let { name: name.clone(), mutable, ty, value }.into());
            }
        }

        let mut items: Vec<Item> =
            old.items.iter().filter(|item| !item.is_root()).cloned().collect();
        for item in &mut items {
            if let Item::Global(global) = item
                && let Some(value) = seen(&global.name)
            {
                let ty = global.ty.as_ref().unwrap_or(global.value.ty());
                global.value = literal::of(old, ty, value).unwrap_or(global.value.clone());
            }
        }
        let mut names = (0..).map(|number| Name::from(format!("part{number}")));
        let name = names.find(|name| items.iter().all(|item| item.name() != name))?;
        let call = ExprKind::Call(name.clone(), arguments).into();
        let check = StmtKind::AssertEq(call, literal::filled(old, &result, 0)?);
        prologue.extend(body);
        items.push(Item::Function(Function::new(name, parameters, result, prologue)));
        items.push(Item::Test(Test::new("t".into(), vec![check.into()])));
        let mut module = Module::new(old.name.clone(), items);
        unused::sweep_items(&mut module);
        Some(module)
    }
}

/// Declares a pointer or a slice, and a variable for it to point to.
fn with_target(module: &Module, name: &Name, ty: Type, seen: Option<&Value>) -> Option<[Stmt; 2]> {
    let inner = ty.payload().inner()?.clone();
    let target_type = match (ty.payload(), seen) {
        (Type::Slice(..), Some(Value::Slice(slice))) => Type::array(inner, slice.len()),
        (Type::Slice(..), _) => Type::array(inner, 1),
        _ => inner,
    };
    let (target, value) =
        (Name::from(format!("{name}_target")), literal::filled(module, &target_type, 1)?);
    let address = Expr::name(target.clone()).address();
    Some([
        StmtKind::Let { name: target, mutable: true, ty: Some(target_type), value }.into(),
        StmtKind::Let { name: name.clone(), mutable: false, ty: Some(ty), value: address }.into(),
    ])
}

/// The first use of each local that `body` uses and does not declare.
fn free_variables(body: &[Stmt]) -> Vec<(&Name, &Expr)> {
    let mut known: HashSet<&Name> = HashSet::new();
    for stmt in visit::statements_in(body) {
        known.extend(stmt.captures().iter().chain(stmt.declared()));
    }
    let is_local = |expr: &&Expr| expr.facts.binding.is_some_and(|b| b.origin != Origin::Global);
    (visit::expressions_in(body).into_iter().filter(is_local))
        .filter_map(|expr| Some((expr.as_name()?, expr)))
        .filter(|(name, _)| known.insert(name))
        .collect()
}
