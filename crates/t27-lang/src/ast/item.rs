//! Modules and what they declare.

use super::expr::Expr;
use super::id::NodeId;
use super::stmt::Stmt;
use crate::construct::{Construct, Constructs};
use crate::name::Name;
use crate::position::Position;
use crate::types::{IntType, Type};

/// `module name;` and its items. Two are equal when they differ at most in layout and spelling.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    /// Its name.
    pub name: Name,
    /// Its declarations, in the order of the source.
    pub items: Vec<Item>,
    /// The greatest id that any node of it has had, so that none is given out twice.
    pub(crate) last_id: NodeId,
}

/// A declaration at the top of a module.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is the type of that name")]
pub enum Item {
    Struct(Struct),
    Enum(Enum),
    Global(Box<Global>),
    Function(Function),
    Test(Test),
    Alias(Alias),
    /// It runs like a test, and may use no `var` of the module.
    Invariant(Test),
    /// It is checked, and never run.
    Bench(Test),
}

/// `const name = ty;`
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alias {
    /// Its name.
    pub name: Name,
    /// What it stands for.
    pub ty: Type,
    /// Where it starts.
    pub position: Position,
}

/// A field of a struct, or a parameter of a function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: Type,
    /// The constant that a struct's field has where a literal leaves it out.
    pub default: Option<Box<Expr>>,
}

/// `pub struct name { fields }`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Struct {
    /// Its name.
    pub name: Name,
    /// Its fields.
    pub fields: Vec<Field>,
    /// Where it starts.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
}

/// `pub const name = enum(tag) { variants };`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Enum {
    /// Its name.
    pub name: Name,
    /// The integer type that holds it.
    pub tag: IntType,
    /// Whether the tag is written. If not, it must be the one that [`Enum::untagged`] picks.
    pub has_tag: bool,
    /// Its values.
    pub variants: Vec<Name>,
    /// For each variant, the number after its `=`. It is empty unless the source had one.
    pub(crate) written: Vec<Option<i128>>,
    /// Whether those numbers are printed whatever the spelling is.
    pub(crate) pinned: bool,
    /// Where it starts.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
}

/// `const name: ty = value;`, or with `var`, outside a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    /// Its name.
    pub name: Name,
    /// Whether it is declared with `var`.
    pub mutable: bool,
    /// Its type, if that is written.
    pub ty: Option<Type>,
    /// Its value when a test starts.
    pub value: Expr,
    /// Where it starts.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
}

/// `fn name(parameters) -> result { body }`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its name.
    pub name: Name,
    /// Its parameters.
    pub parameters: Vec<Field>,
    /// The type of its result, which may be `void`.
    pub result: Type,
    /// Its statements.
    pub body: Vec<Stmt>,
    /// Where it starts.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
    /// The constructs that it uses itself, without its body. The checker sets it.
    pub uses: Constructs,
}

/// `test name { body }`. An invariant and a bench have the same parts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Test {
    /// Its name.
    pub name: Name,
    /// Its statements.
    pub body: Vec<Stmt>,
    /// Where it starts.
    pub position: Position,
    /// The spellings that it is written with.
    pub spelling: Constructs,
}

impl Module {
    /// A module of these items.
    pub fn new(name: Name, items: Vec<Item>) -> Self {
        Self { name, items, last_id: NodeId::NONE }
    }

    /// Its functions.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Function(it) = item { Some(it) } else { None })
    }

    /// [`functions`](Self::functions), to be changed.
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.items
            .iter_mut()
            .filter_map(|item| if let Item::Function(it) = item { Some(it) } else { None })
    }

    /// Its tests.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.items.iter().filter_map(|item| if let Item::Test(it) = item { Some(it) } else { None })
    }

    /// Its invariants.
    pub fn invariants(&self) -> impl Iterator<Item = &Test> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Invariant(it) = item { Some(it) } else { None })
    }

    /// What a written type stands for, with no alias and no named length left in it. The module
    /// must have been checked.
    pub fn resolve(&self, ty: &Type) -> Type {
        let item = |name| self.items.iter().find(|item| item.name() == name && !item.is_root());
        let mut resolved = ty.clone();
        resolved.parts_mut().iter_mut().for_each(|part| *part = self.resolve(part));
        match (&resolved, ty.named().and_then(item)) {
            (Type::Alias(_), Some(Item::Alias(alias))) => self.resolve(&alias.ty),
            (Type::Alias(name), _) => Type::predefined(name.as_str()).unwrap_or(resolved),
            (Type::NamedArray(element, _), Some(Item::Global(global))) => {
                let length = global.value.facts.known.as_ref().and_then(|it| it.as_int());
                Type::Array(element.clone(), length.unwrap_or(0) as usize)
            }
            _ => resolved,
        }
    }
}

impl Item {
    /// Whether it is a test, an invariant or a bench, which nothing refers to.
    pub fn is_root(&self) -> bool {
        matches!(self, Self::Test(_) | Self::Invariant(_) | Self::Bench(_))
    }

    /// Its expressions that are in no statement: a global's value, and the defaults of fields.
    pub fn constants(&self) -> Vec<&Expr> {
        match self {
            Self::Global(global) => vec![&global.value],
            Self::Struct(it) => it.fields.iter().filter_map(|f| f.default.as_deref()).collect(),
            Self::Enum(_)
            | Self::Alias(_)
            | Self::Function(_)
            | Self::Test(_)
            | Self::Invariant(_)
            | Self::Bench(_) => Vec::new(),
        }
    }

    /// [`constants`](Self::constants), to be changed.
    pub fn constants_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Global(global) => vec![&mut global.value],
            Self::Struct(it) => {
                it.fields.iter_mut().filter_map(|f| f.default.as_deref_mut()).collect()
            }
            Self::Enum(_)
            | Self::Alias(_)
            | Self::Function(_)
            | Self::Test(_)
            | Self::Invariant(_)
            | Self::Bench(_) => Vec::new(),
        }
    }

    /// The name that it declares.
    pub fn name(&self) -> &Name {
        match self {
            Self::Struct(Struct { name, .. })
            | Self::Enum(Enum { name, .. })
            | Self::Function(Function { name, .. })
            | Self::Alias(Alias { name, .. })
            | Self::Invariant(Test { name, .. })
            | Self::Bench(Test { name, .. })
            | Self::Test(Test { name, .. }) => name,
            Self::Global(global) => &global.name,
        }
    }

    /// The statements of a function or a test; none for any other item.
    pub fn body(&self) -> &[Stmt] {
        match self {
            Self::Function(Function { body, .. })
            | Self::Test(Test { body, .. })
            | Self::Invariant(Test { body, .. })
            | Self::Bench(Test { body, .. }) => body,
            Self::Struct(_) | Self::Enum(_) | Self::Global(_) | Self::Alias(_) => &[],
        }
    }

    /// The statements of a function or a test, to be changed.
    pub fn body_mut(&mut self) -> Option<&mut Vec<Stmt>> {
        match self {
            Self::Function(Function { body, .. })
            | Self::Test(Test { body, .. })
            | Self::Invariant(Test { body, .. })
            | Self::Bench(Test { body, .. }) => Some(body),
            Self::Struct(_) | Self::Enum(_) | Self::Global(_) | Self::Alias(_) => None,
        }
    }

    /// Calls `visit` on every expression in it, at any depth.
    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.constants().into_iter().for_each(|expr| expr.walk(visit));
        self.body().iter().for_each(|stmt| stmt.walk_expressions(visit));
    }

    /// The constructs that it contains, whether or not they run. It must have been checked.
    pub fn constructs(&self) -> Constructs {
        let mut all = match self {
            Self::Struct(declared) => Constructs::of_struct(declared),
            Self::Enum(declared) => Constructs::of_enum(declared),
            Self::Alias(alias) => Constructs::of_type(&alias.ty) | Construct::Alias,
            Self::Invariant(_) => Construct::Invariant.into(),
            Self::Bench(_) => Construct::Bench.into(),
            Self::Global(global) => Constructs::of_global(global),
            Self::Function(function) => function.uses,
            Self::Test(test) => Constructs::of_test(test),
        } | self.spelling();
        self.body()
            .iter()
            .for_each(|stmt| stmt.walk(&mut |inner| all |= inner.uses | inner.spelling));
        self.walk_expressions(&mut |expr| all |= expr.facts.uses | expr.spelling);
        all
    }
}

impl Field {
    /// `name: ty`.
    pub fn new(name: Name, ty: Type) -> Self {
        Self { name, ty, default: None }
    }
}

impl Alias {
    /// `const name = ty;`
    pub fn new(name: Name, ty: Type) -> Self {
        Self { name, ty, position: Position::default() }
    }
}

impl Struct {
    /// A struct of these fields.
    pub fn new(name: Name, fields: Vec<Field>) -> Self {
        let (position, spelling) = Default::default();
        Self { name, fields, position, spelling }
    }
}

impl Enum {
    /// An enum of these variants.
    pub fn new(name: Name, tag: IntType, variants: Vec<Name>) -> Self {
        let (position, spelling) = Default::default();
        Self {
            name,
            tag,
            has_tag: true,
            variants,
            written: Vec::new(),
            pinned: false,
            position,
            spelling,
        }
    }

    /// `enum { variants }`, whose tag is the narrowest unsigned type that holds them.
    pub fn untagged(name: Name, variants: Vec<Name>) -> Self {
        let mut declared = Self { has_tag: false, ..Self::new(name, IntType::U8, variants) };
        declared.infer_tag();
        declared
    }

    /// Gives each variant its number. No change of spelling takes these away.
    pub fn set_numbers(&mut self, numbers: &[i128]) {
        (self.written, self.pinned) = (numbers.iter().copied().map(Some).collect(), true);
        self.spelling |= Construct::EnumValues;
        self.infer_tag();
    }

    pub(crate) fn is_numbered(&self) -> bool {
        self.pinned || self.spelling.contains(Construct::EnumValues)
    }

    /// Sets a tag that is not written. With numbers it is `i32`.
    pub(crate) fn infer_tag(&mut self) {
        if !self.has_tag {
            let narrowest = IntType::fitting(0, self.variants.len().max(1) as i128 - 1);
            self.tag = if self.is_numbered() { IntType::I32 } else { narrowest };
        }
    }

    /// The number of each variant: the one after its `=`, or else one more than the last, from 0.
    pub fn numbers(&self) -> Vec<i128> {
        let mut next = 0_i128;
        let number = |written: Option<i128>| {
            let number = written.unwrap_or(next);
            next = number.saturating_add(1);
            number
        };
        self.printed_numbers().into_iter().map(number).collect()
    }

    /// Takes out a variant. Where the source gave numbers, the others keep theirs.
    pub fn remove_variant(&mut self, variant: &Name) {
        let Some(index) = self.variants.iter().position(|name| name == variant) else { return };
        if self.written.len() == self.variants.len() {
            self.written = self.numbers().into_iter().map(Some).collect();
            self.written.remove(index);
        }
        self.variants.remove(index);
    }

    /// For each variant, the number that is printed after it, if any.
    pub(crate) fn printed_numbers(&self) -> Vec<Option<i128>> {
        let count = self.variants.len();
        match self.is_numbered() {
            false => vec![None; count],
            true if self.written.len() == count => self.written.clone(),
            // An enum that was built has the spelling and no numbers, so any will do that fit.
            true => (self.tag.min_value().max(-1)..).take(count).map(Some).collect(),
        }
    }
}

impl Global {
    /// A global with this first value.
    pub fn new(name: Name, mutable: bool, ty: Option<Type>, value: Expr) -> Self {
        let (position, spelling) = Default::default();
        Self { name, mutable, ty, value, position, spelling }
    }
}

impl Function {
    /// A function with this body.
    pub fn new(name: Name, parameters: Vec<Field>, result: Type, body: Vec<Stmt>) -> Self {
        let (position, spelling, uses) = Default::default();
        Self { name, parameters, result, body, position, spelling, uses }
    }
}

impl Test {
    /// A test with this body.
    pub fn new(name: Name, body: Vec<Stmt>) -> Self {
        Self { name, body, position: Position::default(), spelling: Constructs::default() }
    }
}

/// Equality by the fields that bear on the meaning.
macro_rules! equal_by {
    ($($item:ident: $($field:ident),+;)*) => {$(
        impl PartialEq for $item {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&+
            }
        }
    )*};
}

equal_by! {
    Module: name, items;
    Struct: name, fields;
    Enum: name, tag, has_tag, variants;
    Test: name, body;
    Global: name, mutable, ty, value;
    Function: name, parameters, result, body;
}
