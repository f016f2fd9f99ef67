//! Deciding whether a module is valid, and giving each expression its facts: declarations and scopes.

mod aggregate;
mod builtin;
mod expr;
mod known;
mod memory;
mod operator;
mod order;
mod stmt;
mod types;
mod widening;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(crate) use order::module;
use types::Size;

use crate::ast::{
    Alias, Binding, Enum, Expr, ExprKind, Field, Function, Global, Note, Origin, Struct, Test,
};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::{MAX_NAMES, MAX_PARAMETERS};
use crate::name::Name;
use crate::position::Position;
use crate::types::{IntType, Type};
use crate::value::Value;

/// The type checker, for a caller that builds a module piece by piece.
/// [`Program::parse`](crate::Program::parse) does all of this for a whole source.
#[derive(Clone, Debug, Default)]
pub struct Checker {
    declared: HashMap<Name, Declared>,
    /// The structs that a pointer may point to, declared yet or not.
    structs: HashSet<Name>,
    globals: usize,
    scope: Scope,
}

#[derive(Clone, Debug)]
enum Declared {
    Struct(Arc<[Field]>, Size),
    Enum(Arc<Enum>, Constructs),
    Alias(Type),
    Global(Variable),
    Function(Arc<Signature>),
}

#[derive(Debug)]
struct Signature {
    name: Name,
    parameters: Vec<Type>,
    result: Type,
}

#[derive(Clone, Debug)]
struct Variable {
    name: Name,
    ty: Type,
    binding: Binding,
    known: Option<Value>,
    constant: bool,
    note: Option<Arc<Note>>,
    used: bool,
}

impl Variable {
    /// One that has no known value.
    fn new(name: &Name, ty: Type, binding: Binding) -> Self {
        Self {
            name: name.clone(),
            ty,
            binding,
            known: None,
            constant: false,
            note: None,
            used: false,
        }
    }

    /// Takes on what is known of the value that it keeps for good.
    fn hold(&mut self, value: &Expr) {
        (self.known, self.constant) = (value.facts.known.clone(), value.facts.constant);
        self.note = value.facts.note.clone().filter(|_| !self.binding.annotated);
    }
}

/// The inside of one function or test, as far as it has been checked.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    function: Option<Arc<Signature>>,
    locals: Vec<Variable>,
    mark: Mark,
    is_invariant: bool,
    /// The integer type that is written for the local whose value is being checked.
    declared_int: Option<IntType>,
}

/// A point in a [`Scope`] that the checker can go back to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    locals: usize,
    blocks: usize,
    loops: usize,
}

/// Refuses the second of two equal names, and too many of them.
fn distinct<'a>(names: impl Iterator<Item = &'a Name>, position: Position) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name) {
            return Err(Error::invalid(position, format!("`{name}` is named twice")));
        }
        if seen.len() > MAX_NAMES {
            return Err(Error::limit(position, MAX_NAMES, "members"));
        }
    }
    Ok(())
}

impl Checker {
    /// Declares a struct. The types of its fields must be declared already.
    ///
    /// It checks a copy of each default. [`declare_struct_mut`](Self::declare_struct_mut) leaves
    /// them their facts.
    pub fn declare_struct(&mut self, declared: &Struct) -> Result<()> {
        self.declare_struct_mut(&mut declared.clone())
    }

    /// As [`declare_struct`](Self::declare_struct), and gives each default its facts.
    pub fn declare_struct_mut(&mut self, declared: &mut Struct) -> Result<()> {
        let position = declared.position;
        distinct(declared.fields.iter().map(|field| &field.name), position)?;
        self.structs.insert(declared.name.clone());
        let mut fields = Vec::new();
        for field in &mut declared.fields {
            let ty = self.resolve_at(&field.ty, position)?;
            if let Some(default) = &mut field.default {
                self.constant(false, Some(&ty), default)?;
            }
            fields.push(Field { ty, ..field.clone() });
        }
        let size = self.size_of_all(fields.iter().map(|field| &field.ty), position)?;
        self.declare(&declared.name, position, Declared::Struct(fields.into(), size))
    }

    /// Declares an alias. What it stands for must be declared already.
    pub fn declare_alias(&mut self, alias: &Alias) -> Result<()> {
        let ty = self.aliased(&alias.ty, alias.position)?;
        self.declare(&alias.name, alias.position, Declared::Alias(ty))
    }

    /// Declares an enum.
    pub fn declare_enum(&mut self, declared: &Enum) -> Result<()> {
        let Enum { name, tag, variants, position, .. } = declared;
        distinct(variants.iter(), *position)?;
        if variants.is_empty() || !tag.holds(variants.len() as i128 - 1) {
            let most = tag.max_value().saturating_add(1);
            return Err(Error::invalid(*position, format!("`{name}` needs 1 to {most} variants")));
        }
        // Of a source the parser has said this, at the very variant.
        let mut taken = HashSet::new();
        if !declared.numbers().into_iter().all(|number| tag.holds(number) && taken.insert(number)) {
            let message = format!("a number in `{name}` is taken or no `{tag}`");
            return Err(Error::invalid(*position, message));
        }
        self.declare(
            name,
            *position,
            Declared::Enum(Arc::new(declared.clone()), Constructs::of_enum(declared)),
        )
    }

    /// Checks and declares a global, and gives its first value.
    pub fn declare_global(&mut self, global: &mut Global) -> Result<Value> {
        let (ty, value) = self.constant(global.mutable, global.ty.as_ref(), &mut global.value)?;
        let (mutable, annotated) = (global.mutable, global.ty.is_some());
        let binding = Binding { origin: Origin::Global, mutable, annotated, slot: self.globals };
        let mut variable = Variable::new(&global.name, ty, binding);
        if !mutable {
            variable.hold(&global.value);
        }
        self.declare(&global.name, global.position, Declared::Global(variable))?;
        self.globals += 1;
        Ok(value)
    }

    /// Checks the value of a global or the default of a field, and gives its type and value.
    fn constant(
        &mut self,
        mutable: bool,
        ty: Option<&Type>,
        value: &mut Expr,
    ) -> Result<(Type, Value)> {
        let outer = std::mem::take(&mut self.scope);
        let ty = self.initialiser(mutable, ty, value);
        self.scope = outer;
        let (ty, at) = (ty?, value.position);
        if value.any(&mut |expr| matches!(expr.kind, ExprKind::Call(..))) {
            return Err(Error::unsupported(at, "a call in the value of a global or a default"));
        }
        if value.any(&mut |expr| matches!(expr.kind, ExprKind::AddressOf(_))) {
            return Err(Error::unsupported(at, "an address in the value of a global or a default"));
        }
        // No test runs this value, so none could report the gap.
        if value.any(&mut |expr| expr.facts.widens_early) {
            return Err(Error::unsupported(at, "an `f32` builtin in the value of a global `f64`"));
        }
        let runs = value.any(&mut |expr| expr.facts.binding.is_some_and(|it| it.mutable));
        match value.facts.known.clone() {
            _ if runs => Err(Error::invalid(at, "a global must start from a constant")),
            Some(known) => Ok((ty, known)),
            None => Err(Error::unsupported(at, "a constant that the model does not fold")),
        }
    }

    /// Declares a function by its signature, so that it can be called. Its body is not read.
    pub fn declare_function(&mut self, function: &Function) -> Result<()> {
        let Function { name, parameters, result, position, .. } = function;
        let parameters = parameters.iter().map(|it| self.value_type(&it.ty, *position));
        let signature = Signature {
            name: name.clone(),
            parameters: parameters.collect::<Result<_>>()?,
            result: if *result == Type::Void {
                Type::Void
            } else {
                self.value_type(result, *position)?
            },
        };
        self.declare(name, *position, Declared::Function(Arc::new(signature)))
    }

    /// Checks the body of a declared function.
    pub fn function(&mut self, function: &mut Function) -> Result<()> {
        let outer = self.open_function(function)?;
        let checked = self.statements(&mut function.body);
        self.leave_function(outer);
        checked?;
        let signature = self.signature(&function.name, function.position)?;
        let (parameters, result) = (&signature.parameters, &signature.result);
        let passes = |test: fn(&Type) -> bool| parameters.iter().any(test);
        let written = function.parameters.iter().map(|it| &it.ty).chain([&function.result]);
        let types = parameters.iter().chain([result]).chain(written);
        function.uses = (types.map(Constructs::of_type).collect::<Constructs>())
            .with(Construct::ManyParameters, parameters.len() > MAX_PARAMETERS)
            .with(Construct::Shadowing, self.shadows(function.parameters.iter().map(|it| &it.name)))
            .with(Construct::StructParameter, passes(|ty| matches!(ty, Type::Struct(_))))
            .with(Construct::ArrayParameter, passes(|ty| matches!(ty, Type::Array(..))))
            .with(Construct::StructResult, matches!(result, Type::Struct(_)))
            .with(Construct::ArrayResult, matches!(result, Type::Array(..)))
            .with(Construct::MissingReturn, *result != Type::Void && !stmt::ends(&function.body));
        Ok(())
    }

    /// Checks the body of a test or a bench.
    pub fn test(&mut self, test: &mut Test) -> Result<()> {
        self.root(test, false)
    }

    /// Checks the body of an invariant.
    pub fn invariant(&mut self, invariant: &mut Test) -> Result<()> {
        self.root(invariant, true)
    }

    fn root(&mut self, test: &mut Test, is_invariant: bool) -> Result<()> {
        self.declare_by_store(&mut test.body);
        let outer = std::mem::replace(&mut self.scope, Scope { is_invariant, ..Scope::default() });
        let checked = self.statements(&mut test.body);
        self.scope = outer;
        checked
    }

    /// Starts on the body of a declared function, and gives back the scope that was open.
    ///
    /// Like the other ways to enter a scope, it refuses a name that would hide an item: a caller
    /// who goes on to write that name means the item.
    pub fn enter_function(&mut self, function: &Function) -> Result<Scope> {
        self.hide_no_item(&function.parameters, function.position)?;
        self.open_function(function)
    }

    fn hide_no_item(&self, locals: &[Field], at: Position) -> Result<()> {
        match locals.iter().find(|local| self.declared.contains_key(&local.name)) {
            Some(Field { name, .. }) => {
                Err(Error::invalid(at, format!("`{name}` shadows an earlier declaration")))
            }
            None => Ok(()),
        }
    }

    fn open_function(&mut self, function: &Function) -> Result<Scope> {
        let signature = self.signature(&function.name, function.position)?;
        let inner = Scope { function: Some(signature.clone()), ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        for (Field { name, .. }, ty) in function.parameters.iter().zip(&signature.parameters) {
            if let Err(error) = self.bind(name, ty.clone(), Origin::Parameter, function.position) {
                self.scope = outer;
                return Err(error);
            }
        }
        Ok(outer)
    }

    /// Goes back to the scope that [`enter_function`](Self::enter_function) gave.
    pub fn leave_function(&mut self, outer: Scope) {
        self.scope = outer;
    }

    /// The present point of the scope.
    pub fn mark(&self) -> Mark {
        Mark { locals: self.scope.locals.len(), ..self.scope.mark }
    }

    /// Forgets the locals that were declared, and leaves the blocks that were entered, since `mark`.
    pub fn rewind(&mut self, mark: Mark) {
        self.scope.locals.truncate(mark.locals);
        self.scope.mark = mark;
    }

    /// Enters the block of an `if` or a loop, with its capture. [`rewind`](Self::rewind) leaves it.
    pub fn enter_block(&mut self, is_loop: bool, capture: Option<&Field>) -> Result<()> {
        let captures = capture.map(std::slice::from_ref).unwrap_or_default();
        self.hide_no_item(captures, Position::default())?;
        self.open_block(is_loop, captures, Position::default())
    }

    /// Enters the body of a `for` over several objects.
    pub fn enter_loop(&mut self, captures: &[Field]) -> Result<()> {
        self.hide_no_item(captures, Position::default())?;
        self.open_block(true, captures, Position::default())
    }

    fn open_block(&mut self, is_loop: bool, captures: &[Field], at: Position) -> Result<()> {
        self.scope.mark.blocks += 1;
        self.scope.mark.loops += usize::from(is_loop);
        for Field { name, ty, .. } in captures {
            self.bind(name, ty.clone(), Origin::Capture, at)?;
        }
        Ok(())
    }

    /// Whether a local of any of these names hides an item.
    fn shadows<'a>(&self, mut names: impl Iterator<Item = &'a Name>) -> bool {
        names.any(|name| self.declared.contains_key(name))
    }

    fn is_variable(&self, name: &Name) -> bool {
        self.scope.locals.iter().any(|local| local.name == *name)
            || matches!(self.declared.get(name), Some(Declared::Global(_)))
    }

    fn declare(&mut self, name: &Name, position: Position, declared: Declared) -> Result<()> {
        if name.is_discard() || self.declared.contains_key(name) {
            return Err(Error::invalid(position, format!("the name `{name}` is taken")));
        }
        self.declared.insert(name.clone(), declared);
        Ok(())
    }

    /// Adds a local that cannot be assigned and has no known value.
    fn bind(
        &mut self,
        name: &Name,
        ty: Type,
        origin: Origin,
        at: Position,
    ) -> Result<&mut Variable> {
        let locals = &mut self.scope.locals;
        // Only a `var` of the module could be taken for the local in a store.
        let hides_variable =
            matches!(self.declared.get(name), Some(Declared::Global(it)) if it.binding.mutable);
        let taken =
            hides_variable && origin != Origin::Parameter || locals.iter().any(|v| v.name == *name);
        if taken && !name.is_discard() {
            return Err(Error::invalid(at, format!("`{name}` shadows an earlier declaration")));
        }
        if locals.len() == MAX_NAMES {
            return Err(Error::limit(at, MAX_NAMES, "locals in scope"));
        }
        let annotated = origin == Origin::Parameter;
        let binding = Binding { origin, mutable: false, annotated, slot: locals.len() };
        Ok(locals.push_mut(Variable::new(name, ty, binding)))
    }

    fn variable(&mut self, name: &Name, position: Position) -> Result<&Variable> {
        let local = self.scope.locals.iter_mut().rfind(|local| local.name == *name);
        if let Some(local) = local.filter(|_| !name.is_discard()) {
            local.used = true;
            return Ok(local);
        }
        match self.declared.get(name) {
            Some(Declared::Global(global)) if global.binding.mutable && self.scope.is_invariant => {
                Err(Error::invalid(position, format!("an invariant cannot use the `var` `{name}`")))
            }
            Some(Declared::Global(global)) => Ok(global),
            Some(Declared::Function(_)) => {
                Err(Error::unsupported(position, "a function as a value"))
            }
            Some(_) => Err(Error::unsupported(position, "a type as a value")),
            _ if Type::is_builtin(name.as_str()) => {
                Err(Error::unsupported(position, "a type as a value"))
            }
            _ => Err(Error::invalid(position, format!("no variable `{name}` is declared here"))),
        }
    }

    fn signature(&self, name: &Name, position: Position) -> Result<Arc<Signature>> {
        match self.declared.get(name) {
            Some(Declared::Function(signature)) => Ok(signature.clone()),
            _ if matches!(name.as_str(), "default_input" | "valid_input") => {
                Err(Error::unsupported(position, "a placeholder such as `default_input()`"))
            }
            _ => Err(Error::invalid(position, format!("no function `{name}` is declared"))),
        }
    }

    fn fields(&self, name: &Name, position: Position) -> Result<(&Arc<[Field]>, Size)> {
        match self.declared.get(name) {
            Some(Declared::Struct(fields, size)) => Ok((fields, *size)),
            _ => {
                let message = format!("no type `{name}` is declared, or it holds itself");
                Err(Error::invalid(position, message))
            }
        }
    }

    fn enumeration(&self, name: &Name, position: Position) -> Result<(&Enum, Constructs)> {
        match self.declared.get(name) {
            Some(Declared::Enum(declared, uses)) => Ok((declared, *uses)),
            _ => Err(Error::invalid(position, format!("no enum `{name}` is declared"))),
        }
    }

    /// Checks the value of a `const` or `var`, and gives the type of the name.
    fn initialiser(&mut self, mutable: bool, ty: Option<&Type>, value: &mut Expr) -> Result<Type> {
        let written = ty.map(|ty| self.value_type(ty, value.position)).transpose()?;
        self.expression(value, written.as_ref())?;
        if let Some(ty) = written {
            return Ok(ty);
        }
        let ty = value.ty();
        if matches!(ty, Type::Void | Type::Null) || (mutable && ty.is_untyped()) {
            return Err(Error::invalid(value.position, format!("`{ty}` gives the name no type")));
        }
        if mutable && matches!(ty, Type::Slice(..)) && memory::length(value).is_some() {
            return Err(Error::unsupported(
                value.position,
                "a `var` without a type that holds a string or a slice of constant length",
            ));
        }
        Ok(ty.clone())
    }
}
