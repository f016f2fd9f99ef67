//! Passes that change a type everywhere, and with it the expressions of that type.

use std::collections::HashSet;
use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Item, Module, Pattern, StmtKind};
use t27_lang::{IntType, Name, Type, visit};

use crate::edit::Edit;
use crate::literal;
use crate::size::{self, INT_TYPES};
use crate::subject::Subject;

/// A constant this close to the edge of its type is taken to be there on purpose.
const NEAR_EDGE: i128 = 3;

/// The types that are written in a module, and those of its array literals, once each.
fn types(module: &Module) -> Vec<Type> {
    let mut seen = HashSet::new();
    let arrays =
        visit::expressions(module).into_iter().map(Expr::ty).filter(|ty| ty.is_aggregate());
    let all = module.items.iter().flat_map(visit::written_types).chain(arrays);
    all.filter(|ty| seen.insert(*ty)).cloned().collect()
}

fn replace_type(module: &mut Module, old: &Type, new: &Type) {
    visit::rewrite_types(module, &|ty| (ty == old).then(|| new.clone()));
}

/// Replaces a struct or a tuple by one of its parts, a type that is built from one other by that,
/// and any other type but an integer by `u8`.
#[warn(clippy::wildcard_enum_match_arm, reason = "every type must have a way to `u8`")]
pub(super) fn collapse(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for old in types(subject.module()) {
        let parts: Vec<(Option<Name>, Type)> = match &old {
            Type::Struct(name) => (literal::fields(subject.module(), name).iter())
                .map(|field| (Some(field.name.clone()), subject.module().resolve(&field.ty)))
                .collect(),
            Type::Tuple(parts) => (0..)
                .map(|index: usize| Some(index.to_string().into()))
                .zip(parts.iter().cloned())
                .collect(),
            Type::Int(_) | Type::Void | Type::Alias(_) | Type::NamedArray(..) => continue,
            Type::Bool
            | Type::F32
            | Type::Pointer(..)
            | Type::Slice(..)
            | Type::F64
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Enum(_)
            | Type::Array(..)
            | Type::Optional(_) => vec![(None, old.inner().cloned().unwrap_or(IntType::U8.into()))],
            _ => unreachable!(),
        };
        edits.extend(parts.into_iter().map(|(field, new)| {
            let old = old.clone();
            Edit::whole((old.clone(), field.clone()), move |module| {
                let zero = literal::filled(module, &new, 0);
                visit::rewrite_expressions(module, &mut |expr| {
                    let own = expr.type_in_context();
                    let is_old = *own == old || *own.payload() == old;
                    let part = collapsed(expr, is_old, &old, field.as_ref(), zero.as_ref());
                    if let Some(mut part) = part {
                        // The expression around it recognises it by its old type.
                        part.facts = expr.facts.clone();
                        *expr = part;
                    }
                });
                replace_type(module, &old, &new);
            })
        }));
    }
    edits
}

/// What stands for `expr` once the type `old` is collapsed, if that changes it.
fn collapsed(
    expr: &Expr,
    is_old: bool,
    old: &Type,
    field: Option<&Name>,
    zero: Option<&Expr>,
) -> Option<Expr> {
    match &expr.kind {
        ExprKind::Field(base, _) if expr.is_length() && base.ty() == old => Some(Expr::int(1)),
        ExprKind::Field(..) | ExprKind::Index(..) if matches!(old, Type::Pointer(..)) => None,
        ExprKind::Field(base, _)
        | ExprKind::Index(base, _)
        | ExprKind::Unwrap(base)
        | ExprKind::Deref(base) => (base.ty() == old).then(|| (**base).clone()),
        _ if !is_old => None,
        ExprKind::Tuple(parts) => parts.get(field?.as_index()?).cloned(),
        ExprKind::AddressOf(place) if matches!(old, Type::Pointer(..)) => Some((**place).clone()),
        ExprKind::String(_)
        | ExprKind::Slice(..)
        | ExprKind::AddressOf(_)
        | ExprKind::Power(..)
            if !matches!(old, Type::Optional(_)) =>
        {
            zero.cloned()
        }
        ExprKind::Struct(_, given) => {
            given.iter().find(|(name, _)| Some(name) == field).map(|(_, value)| value.clone())
        }
        ExprKind::Array(..) | ExprKind::Repeat(..) if matches!(old, Type::Array(..)) => {
            expr.children().next().cloned()
        }
        ExprKind::Null => zero.cloned(),
        _ if matches!(old, Type::Optional(_)) => None,
        ExprKind::Bool(value) => Some(Expr::int((*value).into())),
        ExprKind::Float(value) => Some(Expr::int((value.abs() as u8).into())),
        ExprKind::Variant(..) => zero.cloned(),
        _ => None,
    }
}

/// Writes each alias and each named length as what it stands for: all at once, and one by one.
pub(super) fn spell_out(subject: &Arc<Subject>) -> Vec<Edit> {
    let names = types(subject.module())
        .into_iter()
        .filter(|ty| matches!(ty, Type::Alias(_) | Type::NamedArray(..)));
    let meanings: Vec<_> = names.map(|ty| (subject.module().resolve(&ty), ty)).collect();
    let edit = |meanings: Vec<(Type, Type)>| {
        Edit::whole(meanings.clone(), move |module| {
            meanings.iter().for_each(|(new, old)| replace_type(module, old, new));
            visit::rewrite_expressions(module, &mut |expr| {
                if let (ExprKind::Struct(name, _), Type::Struct(own)) =
                    (&mut expr.kind, &expr.facts.ty)
                {
                    *name = own.clone();
                }
            });
        })
    };
    let all = (meanings.len() > 1).then(|| edit(meanings.clone()));
    all.into_iter().chain(meanings.iter().map(|one| edit(vec![one.clone()]))).collect()
}

/// Makes `f32` an `f64`, gives each enum a tag, and writes out the defaults of each struct.
pub(super) fn plain_declarations(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = vec![Edit::whole("f64", |module| replace_type(module, &Type::F32, &Type::F64))];
    for (index, item) in subject.module().items.iter().enumerate() {
        match item {
            Item::Enum(declared) if !declared.has_tag => {
                edits.push(Edit::whole(declared.name.clone(), move |module| {
                    if let Some(Item::Enum(declared)) = module.items.get_mut(index) {
                        (declared.has_tag, declared.tag) = (true, IntType::U8);
                    }
                }))
            }
            Item::Struct(declared) => {
                for field in &declared.fields {
                    let (owner, name, Some(default)) =
                        (declared.name.clone(), field.name.clone(), field.default.clone())
                    else {
                        continue;
                    };
                    edits.push(Edit::whole((owner.clone(), name.clone()), move |module| {
                        drop_default(module, &owner, &name, &default)
                    }));
                }
            }
            _ => {}
        }
    }
    edits
}

fn drop_default(module: &mut Module, owner: &Name, field: &Name, default: &Expr) {
    for item in module.items.iter_mut().filter(|item| item.name() == owner) {
        if let Item::Struct(declared) = item {
            declared
                .fields
                .iter_mut()
                .filter(|it| it.name == *field)
                .for_each(|it| it.default = None);
        }
    }
    visit::rewrite_expressions(module, &mut |expr| match &mut expr.kind {
        ExprKind::Struct(name, given) if name == owner && given.iter().all(|it| it.0 != *field) => {
            given.push((field.clone(), default.clone()))
        }
        _ => {}
    });
}

/// Takes a field out of a struct, or a variant out of an enum.
pub(super) fn drop_members(subject: &Arc<Subject>) -> Vec<Edit> {
    type Remove = fn(&mut Module, &Name, &Name);
    let mut edits = Vec::new();
    for item in &subject.module().items {
        let (members, remove): (Vec<Name>, Remove) = match item {
            Item::Struct(s) => (s.fields.iter().map(|f| f.name.clone()).collect(), drop_field),
            Item::Enum(declared) => (declared.variants.clone(), drop_variant),
            _ => continue,
        };
        edits.extend(members.into_iter().map(|member| {
            let owner = item.name().clone();
            Edit::whole((owner.clone(), member.clone()), move |m| remove(m, &owner, &member))
        }));
    }
    edits
}

fn drop_field(module: &mut Module, owner: &Name, field: &Name) {
    for item in &mut module.items {
        // A struct without fields is a case of its own for a compiler.
        if let Item::Struct(declared) = item
            && declared.name == *owner
            && declared.fields.len() > 1
        {
            declared.fields.retain(|other| other.name != *field);
        }
    }
    let ty = Type::Struct(owner.clone());
    let mut is_field = |expr: &Expr| matches!(&expr.kind, ExprKind::Field(base, name) if name == field && *base.ty().pointee() == ty);
    visit::rewrite_blocks(module, &mut |block| {
        block.retain(|stmt| {
            !matches!(&stmt.kind, StmtKind::Assign { target, .. } if target.any(&mut is_field))
        });
    });
    visit::rewrite_expressions(module, &mut |expr| match &mut expr.kind {
        ExprKind::Struct(name, given) if name == owner => given.retain(|(name, _)| name != field),
        _ => {}
    });
}

/// Its uses become those of the first variant that is left.
fn drop_variant(module: &mut Module, owner: &Name, variant: &Name) {
    let first = module.items.iter_mut().find_map(|item| match item {
        Item::Enum(declared) if declared.name == *owner => {
            declared.remove_variant(variant);
            Some((declared.variants.first()?.clone(), declared.variants.len()))
        }
        _ => None,
    });
    let Some((first, left)) = first else { return };
    let ty = Type::Enum(owner.clone());
    visit::rewrite_expressions(module, &mut |expr| match &mut expr.kind {
        ExprKind::Variant(_, name) if name == variant && expr.facts.ty == ty => {
            *name = first.clone();
        }
        ExprKind::Switch(subject, arms) if *subject.ty() == ty => {
            arms.retain(|arm| arm.pattern != Pattern::Variant(variant.clone()));
            arms.truncate(left);
        }
        _ => {}
    });
}

/// Cuts all the arrays of one type to one element, to two, or to half.
pub(super) fn shorten_arrays(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for old in types(subject.module()) {
        let Type::Array(_, length) = old else { continue };
        for shorter in
            [1, 2, length / 2].into_iter().filter(|shorter| (1..length).contains(shorter))
        {
            let old = old.clone();
            edits.push(Edit::whole((old.clone(), shorter), move |m| shorten(m, &old, shorter)));
        }
    }
    edits
}

fn cap(position: &mut Expr, greatest: usize) {
    if let ExprKind::Int(position) = &mut position.kind {
        *position = (*position).min(greatest as i128);
    }
}

fn shorten(module: &mut Module, old: &Type, length: usize) {
    let Type::Array(element, _) = old else { return };
    visit::rewrite_expressions(module, &mut |expr| match &mut expr.kind {
        ExprKind::Array(_, elements) if expr.facts.ty == *old => elements.truncate(length),
        ExprKind::Repeat(_, count) if expr.facts.ty == *old => *count = length,
        ExprKind::Index(base, index) if base.ty().pointee() == old => cap(index, length - 1),
        ExprKind::Slice(base, start, end) if base.ty().pointee() == old => {
            [start].into_iter().chain(end).for_each(|bound| cap(bound, length));
        }
        ExprKind::Power(array, times) if expr.facts.ty == *old => {
            if let ExprKind::Array(_, elements) = &mut array.kind {
                elements.truncate(1);
                **times = Expr::int(length as i128);
            }
        }
        _ => {}
    });
    replace_type(module, old, &Type::Array(element.clone(), length));
}

fn int_types(module: &Module) -> Vec<IntType> {
    let tags = module.items.iter().filter_map(|item| match item {
        Item::Enum(declared) => Some(declared.tag),
        _ => None,
    });
    let mut used: Vec<_> = types(module).iter().filter_map(Type::as_int).chain(tags).collect();
    used.sort_by_key(|int| size::int_rank(*int));
    used.dedup();
    used
}

/// The type of the `width`th width, from 8 bits up.
fn sized(signed: bool, width: usize) -> IntType {
    INT_TYPES[2 * width.min(3) + usize::from(signed)]
}

/// Changes all integer types at once: to `u8`; to `i8`; to 8 bits of their sign; and to the
/// narrowest widths that stay in the same order, so that a cast stays of its kind.
pub(super) fn narrow_all(_: &Arc<Subject>) -> Vec<Edit> {
    const WAYS: &[fn(IntType, &[IntType]) -> IntType] = &[
        |_, _| IntType::U8,
        |_, _| IntType::I8,
        |int, _| sized(int.is_signed(), 0),
        |int, used| {
            let narrower = used.iter().map(|other| other.bits()).filter(|bits| *bits < int.bits());
            sized(int.is_signed(), narrower.collect::<HashSet<_>>().len())
        },
    ];
    let mut edits = Vec::new();
    for fit in [Fit::Clamp, Fit::Wrap] {
        edits.extend(WAYS.iter().enumerate().map(|(index, way)| {
            Edit::whole((index, fit), move |module| {
                let used = int_types(module);
                retype(module, fit, &|int| way(int, &used));
            })
        }));
    }
    edits
}

/// Changes one integer type to a simpler one: to 8 or 16 bits, or to the other sign.
pub(super) fn narrow_each(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for old in int_types(subject.module()) {
        let simpler = INT_TYPES.into_iter().take(size::int_rank(old));
        for new in simpler
            .filter(|new| new.bits() <= 16 || new.bits() == old.bits().next_power_of_two().min(64))
        {
            edits.push(Edit::whole((old, new), move |module| {
                retype(module, Fit::Clamp, &|int| if int == old { new } else { int });
            }));
        }
    }
    edits
}

/// What becomes of a constant that its new type cannot hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fit {
    /// The nearest value, which keeps an overflow.
    Clamp,
    /// Its low bits, which keeps values apart. What may be the amount of a shift stays below the
    /// width.
    Wrap,
}

impl Fit {
    fn constant(self, value: i128, old: IntType, new: IntType) -> i128 {
        let (below_max, above_min) =
            (old.max_value().saturating_sub(value), value.saturating_sub(old.min_value()));
        match self {
            _ if old == new => value,
            _ if below_max <= NEAR_EDGE => new.max_value() - below_max,
            _ if above_min <= NEAR_EDGE && value < 0 && new.is_signed() => {
                new.min_value() + above_min
            }
            Self::Wrap if (new.bits().into()..old.bits().into()).contains(&value) => {
                i128::from(new.bits()) - 1
            }
            Self::Wrap => new.wrap(value),
            Self::Clamp if new.is_signed() => value.clamp(new.min_value(), new.max_value()),
            Self::Clamp => value.saturating_abs().min(new.max_value()),
        }
    }
}

fn retype(module: &mut Module, fit: Fit, new: &impl Fn(IntType) -> IntType) {
    visit::rewrite_expressions(
        module,
        &mut |expr| match (literal::int_type(expr), &mut expr.kind) {
            (Some(old), ExprKind::Int(value)) if old.holds(*value) => {
                *value = fit.constant(*value, old, new(old));
            }
            (_, ExprKind::Switch(subject, arms)) => {
                for arm in arms {
                    if let (Pattern::Int(value), Some(old)) =
                        (&mut arm.pattern, subject.ty().as_int())
                    {
                        *value = fit.constant(*value, old, new(old));
                    }
                }
            }
            _ => {}
        },
    );
    visit::rewrite_types(module, &|ty| ty.as_int().map(|int| new(int).into()));
    for item in &mut module.items {
        if let Item::Enum(declared) = item
            && declared.has_tag
        {
            declared.tag = new(declared.tag);
        }
    }
}
