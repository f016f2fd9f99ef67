//! Short canonical names.
//!
//! Renaming is one to one over the whole module. Two functions that share the name of a local
//! still share it afterwards, because a compiler may confuse them for just that reason.

use std::collections::{HashMap, HashSet};

use t27_lang::ast::{ExprKind, Item, Module, Origin, Pattern, Qualifier};
use t27_lang::{Name, Type, visit};

/// What a name is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Module,
    Struct,
    Enum,
    Alias,
    Function,
    Test,
    Global,
    Variable,
    Field,
    Variant,
}

impl Kind {
    /// The letters of its names. No two kinds share one, and none has `i`, `u` or `f` in a place
    /// where a number could follow it: Zig reads `i1`, `u2` and `f16` as types.
    fn letters(self) -> &'static str {
        match self {
            Self::Module => "M",
            Self::Struct => "STU",
            Self::Enum => "EF",
            Self::Alias => "AB",
            Self::Function => "fgh",
            Self::Test => "t",
            // The helpers that a back end emits have parameters such as `a`, and Zig forbids shadowing.
            Self::Global => "GHK",
            Self::Variable => "abcdejkmnv",
            Self::Field => "xyzw",
            Self::Variant => "pqr",
        }
    }

    /// One letter each, and then the last letter with a number.
    fn nth(self, index: usize) -> Name {
        let letters = self.letters();
        match letters.get(index..=index) {
            Some(letter) => letter.into(),
            None => {
                format!("{}{}", &letters[letters.len() - 1..], index + 2 - letters.len()).into()
            }
        }
    }

    fn is_short(self, name: &Name) -> bool {
        name.as_str().len() == 1 && self.letters().contains(name.as_str())
    }
}

/// A name, as that of one kind of thing.
pub(crate) type Named = (Kind, Name);

/// Everything that a module names, once, in the order of the source.
fn declared(module: &Module) -> Vec<Named> {
    let mut all = vec![(Kind::Module, &module.name)];
    for item in &module.items {
        all.push((kind_of(item), item.name()));
        match item {
            Item::Struct(s) => all.extend(s.fields.iter().map(|field| (Kind::Field, &field.name))),
            Item::Enum(e) => all.extend(e.variants.iter().map(|name| (Kind::Variant, name))),
            Item::Function(f) => all.extend(f.parameters.iter().map(|p| (Kind::Variable, &p.name))),
            Item::Global(_)
            | Item::Test(_)
            | Item::Alias(_)
            | Item::Invariant(_)
            | Item::Bench(_) => {}
            _ => unreachable!(),
        }
        for stmt in visit::statements_in(item.body()) {
            all.extend(
                stmt.declared().iter().chain(stmt.captures()).map(|name| (Kind::Variable, name)),
            );
        }
    }
    let mut seen = HashSet::new();
    all.retain(|named| !named.1.is_discard() && seen.insert(*named));
    all.into_iter().map(|(kind, name)| (kind, name.clone())).collect()
}

fn kind_of(item: &Item) -> Kind {
    match item {
        Item::Struct(_) => Kind::Struct,
        Item::Enum(_) => Kind::Enum,
        Item::Function(_) => Kind::Function,
        Item::Test(_) | Item::Invariant(_) | Item::Bench(_) => Kind::Test,
        Item::Alias(_) => Kind::Alias,
        Item::Global(_) => Kind::Global,
        _ => unreachable!(),
    }
}

fn canonical_names(module: &Module) -> HashMap<Named, Name> {
    let mut counts = HashMap::new();
    let number = |(kind, name): Named| {
        let index = counts.entry(kind).and_modify(|count| *count += 1).or_insert(0);
        ((kind, name), kind.nth(*index))
    };
    declared(module).into_iter().map(number).collect()
}

/// The module with every name canonical.
pub(crate) fn canonical(module: &Module) -> Module {
    let mut renamed = module.clone();
    rename(&mut renamed, &canonical_names(module));
    renamed
}

/// How far its names are from the canonical ones, for which this is least.
pub(crate) fn distance(module: &Module) -> usize {
    let names = canonical_names(module);
    names.keys().filter(|(kind, name)| !kind.is_short(name)).count()
        + usize::from(names.iter().any(|((_, old), new)| old != new))
}

/// The names that are not short yet.
pub(crate) fn long(module: &Module) -> Vec<Named> {
    declared(module).into_iter().filter(|(kind, name)| !kind.is_short(name)).collect()
}

/// Gives one thing the first short name that is free.
pub(crate) fn shorten(module: &mut Module, named: &Named) {
    let taken: HashSet<Name> = declared(module).into_iter().map(|(_, name)| name).collect();
    let free = (0..).map(|index| named.0.nth(index)).find(|name| !taken.contains(name));
    rename(module, &free.map(|free| (named.clone(), free)).into_iter().collect());
}

fn renamed_type(ty: &Type, new: &impl Fn(Kind, &Name) -> Option<Name>) -> Type {
    let mut ty = ty.clone();
    ty.parts_mut().iter_mut().for_each(|part| *part = renamed_type(part, new));
    let (kind, name) = match &mut ty {
        Type::Struct(name) => (Kind::Struct, name),
        Type::Enum(name) => (Kind::Enum, name),
        Type::Alias(name) => (Kind::Alias, name),
        Type::NamedArray(_, name) => (Kind::Global, name),
        Type::Void
        | Type::Bool
        | Type::Int(_)
        | Type::F32
        | Type::F64
        | Type::UntypedInt
        | Type::UntypedFloat
        | Type::Null
        | Type::Array(..)
        | Type::Optional(_)
        | Type::Pointer(..)
        | Type::Slice(..)
        | Type::Tuple(_) => return ty,
        _ => unreachable!(),
    };
    new(kind, name).into_iter().for_each(|new| *name = new);
    ty
}

fn rename(module: &mut Module, names: &HashMap<Named, Name>) {
    let new = |kind, name: &Name| names.get(&(kind, name.clone())).cloned();
    let set = |kind, name: &mut Name| new(kind, name).into_iter().for_each(|new| *name = new);
    set(Kind::Module, &mut module.name);
    for item in &mut module.items {
        match item {
            Item::Struct(declared) => {
                set(Kind::Struct, &mut declared.name);
                declared.fields.iter_mut().for_each(|field| set(Kind::Field, &mut field.name));
            }
            Item::Enum(declared) => {
                set(Kind::Enum, &mut declared.name);
                declared.variants.iter_mut().for_each(|name| set(Kind::Variant, name));
            }
            Item::Function(function) => {
                set(Kind::Function, &mut function.name);
                function.parameters.iter_mut().for_each(|p| set(Kind::Variable, &mut p.name));
            }
            Item::Global(global) => set(Kind::Global, &mut global.name),
            Item::Test(test) | Item::Invariant(test) | Item::Bench(test) => {
                set(Kind::Test, &mut test.name)
            }
            Item::Alias(alias) => set(Kind::Alias, &mut alias.name),
            _ => unreachable!(),
        }
    }
    visit::rewrite_types(module, &|ty| Some(renamed_type(ty, &new)));
    visit::rewrite_statements(module, &mut |stmt| {
        stmt.names_mut().iter_mut().for_each(|name| set(Kind::Variable, name));
    });
    visit::rewrite_expressions(module, &mut |expr| match &mut expr.kind {
        ExprKind::Name(name)
            if expr.facts.binding.is_some_and(|it| it.origin == Origin::Global) =>
        {
            set(Kind::Global, name)
        }
        ExprKind::Name(name) => set(Kind::Variable, name),
        ExprKind::Call(name, _) => set(Kind::Function, name),
        ExprKind::Field(base, name) if matches!(base.ty().pointee(), Type::Struct(_)) => {
            set(Kind::Field, name)
        }
        ExprKind::Struct(name, fields) => {
            set(
                if names.contains_key(&(Kind::Alias, name.clone())) {
                    Kind::Alias
                } else {
                    Kind::Struct
                },
                name,
            );
            fields.iter_mut().for_each(|(name, _)| set(Kind::Field, name));
        }
        ExprKind::Variant(qualifier, name) => {
            set(Kind::Variant, name);
            if let Qualifier::Dot(ty) | Qualifier::Colons(ty) = qualifier {
                set(Kind::Enum, ty);
            }
        }
        ExprKind::Switch(_, arms) => {
            for arm in arms {
                if let Pattern::Variant(name) = &mut arm.pattern {
                    set(Kind::Variant, name);
                }
            }
        }
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Cast(..)
        | ExprKind::BitCast(_)
        | ExprKind::Index(..)
        | ExprKind::Unwrap(_)
        | ExprKind::If(..)
        | ExprKind::Array(..)
        | ExprKind::Repeat(..)
        | ExprKind::Field(..)
        | ExprKind::String(_)
        | ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::AddressOf(_)
        | ExprKind::Deref(_)
        | ExprKind::Slice(..)
        | ExprKind::Tuple(_)
        | ExprKind::Power(..)
        | ExprKind::Builtin(..) => {}
        _ => unreachable!(),
    });
}
