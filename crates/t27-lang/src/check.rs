//! Deciding whether a module is valid, and giving each expression its facts: declarations and scopes.

mod expr;
mod known;
mod operator;
mod stmt;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::ast::{
    Binding, Enum, Expr, ExprKind, Field, Function, Global, Item, Module, Origin, Struct, Test,
};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::{MAX_NAMES, MAX_NESTING, MAX_PARAMETERS, MAX_SCALARS};
use crate::name::Name;
use crate::position::Position;
use crate::types::Type;
use crate::value::Value;

/// The type checker, for a caller that builds a module piece by piece.
/// [`Program::parse`](crate::Program::parse) does all of this for a whole source.
#[derive(Clone, Debug, Default)]
pub struct Checker {
    declared: HashMap<Name, Declared>,
    globals: usize,
    scope: Scope,
}

#[derive(Clone, Debug)]
enum Declared {
    Struct(Arc<[Field]>, Size),
    Enum(Arc<[Name]>),
    Global(Variable),
    Function(Arc<Signature>),
}

#[derive(Debug)]
struct Signature {
    name: Name,
    parameters: Vec<Field>,
    result: Type,
}

#[derive(Clone, Debug)]
struct Variable {
    name: Name,
    ty: Type,
    binding: Binding,
    known: Option<Value>,
    used: bool,
}

#[derive(Clone, Copy, Debug)]
struct Size {
    scalars: usize,
    depth: usize,
}

/// The inside of one function or test, as far as it has been checked.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    function: Option<Arc<Signature>>,
    locals: Vec<Variable>,
    mark: Mark,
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

/// Checks a whole module. Types and functions may be used before they are declared.
pub(crate) fn module(module: &mut Module) -> Result<()> {
    let mut checker = Checker::default();
    let mut waiting = Vec::new();
    for item in &module.items {
        match item {
            Item::Enum(declared) => checker.declare_enum(declared)?,
            Item::Struct(declared) => waiting.push(declared),
            Item::Global(_) | Item::Function(_) | Item::Test(_) => {}
        }
    }
    // Each round declares the structs whose fields' types are known by now.
    while !waiting.is_empty() {
        let (before, mut first_error) = (waiting.len(), None);
        waiting.retain(|declared| {
            checker
                .declare_struct(declared)
                .map_err(|error| first_error.get_or_insert(error))
                .is_err()
        });
        if let Some(error) = first_error
            && (waiting.len() == before || error.kind() == crate::ErrorKind::Limit)
        {
            return Err(error);
        }
    }
    module.functions().try_for_each(|function| checker.declare_function(function))?;
    for item in &mut module.items {
        if let Item::Global(global) = item {
            checker.declare_global(global)?;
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
            Item::Test(test) => checker.test(test)?,
            Item::Struct(_) | Item::Enum(_) | Item::Global(_) => {}
        }
    }
    Ok(())
}

impl Checker {
    /// Declares a struct. The types of its fields must be declared already.
    pub fn declare_struct(&mut self, declared: &Struct) -> Result<()> {
        let position = declared.position;
        distinct(declared.fields.iter().map(|field| &field.name), position)?;
        let mut size = Size { scalars: 0, depth: 0 };
        for field in &declared.fields {
            let inner = self.size(&field.ty, position)?;
            size =
                Size { scalars: size.scalars + inner.scalars, depth: size.depth.max(inner.depth) };
        }
        let size = size.wrapped(1, position)?;
        self.declare(&declared.name, position, Declared::Struct(declared.fields[..].into(), size))
    }

    /// Declares an enum.
    pub fn declare_enum(&mut self, declared: &Enum) -> Result<()> {
        let Enum { name, tag, variants, position, .. } = declared;
        distinct(variants.iter(), *position)?;
        if variants.is_empty() || !tag.holds(variants.len() as i128 - 1) {
            let most = tag.max_value() + 1;
            return Err(Error::invalid(*position, format!("`{name}` needs 1 to {most} variants")));
        }
        // Of a source the parser has said this, at the very variant.
        let mut taken = HashSet::new();
        if !declared.numbers().into_iter().all(|number| tag.holds(number) && taken.insert(number)) {
            let message = format!("a number in `{name}` is taken or no `{tag}`");
            return Err(Error::invalid(*position, message));
        }
        self.declare(name, *position, Declared::Enum(variants[..].into()))
    }

    /// Checks and declares a global, and gives its first value.
    pub fn declare_global(&mut self, global: &mut Global) -> Result<Value> {
        let outer = std::mem::take(&mut self.scope);
        let ty = self.initialiser(global.mutable, global.ty.as_ref(), &mut global.value);
        self.scope = outer;
        let ty = ty?;
        let runs = global.value.any(&mut |expr: &Expr| {
            matches!(expr.kind, ExprKind::Call(..)) || expr.facts.binding.is_some_and(|b| b.mutable)
        });
        let Some(value) = global.value.facts.known.clone().filter(|_| !runs) else {
            return Err(Error::invalid(global.position, "a global must start from a constant"));
        };
        let (mutable, annotated) = (global.mutable, global.ty.is_some());
        let binding = Binding { origin: Origin::Global, mutable, annotated, slot: self.globals };
        let known = (!mutable).then(|| value.clone());
        let variable = Variable { name: global.name.clone(), ty, binding, known, used: false };
        self.declare(&global.name, global.position, Declared::Global(variable))?;
        self.globals += 1;
        Ok(value)
    }

    /// Declares a function by its signature, so that it can be called. Its body is not read.
    pub fn declare_function(&mut self, function: &Function) -> Result<()> {
        let Function { name, parameters, result, position, .. } = function;
        if parameters.len() > MAX_PARAMETERS {
            let message = format!("a function has at most {MAX_PARAMETERS} parameters");
            return Err(Error::invalid(*position, message));
        }
        let types = parameters.iter().map(|parameter| &parameter.ty);
        for ty in types.chain(Some(result).filter(|ty| **ty != Type::Void)) {
            self.size(ty, *position)?;
        }
        let signature = Signature {
            name: name.clone(),
            parameters: parameters.clone(),
            result: result.clone(),
        };
        self.declare(name, *position, Declared::Function(Arc::new(signature)))
    }

    /// Checks the body of a declared function.
    pub fn function(&mut self, function: &mut Function) -> Result<()> {
        let outer = self.enter_function(function)?;
        let checked = self.statements(&mut function.body);
        self.leave_function(outer);
        checked?;
        let result = &function.result;
        let passes = |test: fn(&Type) -> bool| function.parameters.iter().any(|p| test(&p.ty));
        let types = function.parameters.iter().map(|parameter| &parameter.ty).chain([result]);
        function.uses = (types.map(Constructs::of_type).collect::<Constructs>())
            .with(Construct::StructParameter, passes(|ty| matches!(ty, Type::Struct(_))))
            .with(Construct::ArrayParameter, passes(|ty| matches!(ty, Type::Array(..))))
            .with(Construct::StructResult, matches!(result, Type::Struct(_)))
            .with(Construct::ArrayResult, matches!(result, Type::Array(..)))
            .with(Construct::MissingReturn, *result != Type::Void && !stmt::ends(&function.body));
        Ok(())
    }

    fn test(&mut self, test: &mut Test) -> Result<()> {
        self.scope = Scope::default();
        self.statements(&mut test.body)
    }

    /// Starts on the body of a declared function, and gives back the scope that was open.
    pub fn enter_function(&mut self, function: &Function) -> Result<Scope> {
        let signature = self.signature(&function.name, function.position)?;
        let inner = Scope { function: Some(signature), ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);
        for Field { name, ty } in &function.parameters {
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
        self.open_block(is_loop, capture, Position::default())
    }

    fn open_block(&mut self, is_loop: bool, capture: Option<&Field>, at: Position) -> Result<()> {
        self.scope.mark.blocks += 1;
        self.scope.mark.loops += usize::from(is_loop);
        if let Some(Field { name, ty }) = capture {
            self.bind(name, ty.clone(), Origin::Capture, at)?;
        }
        Ok(())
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
        let taken = self.declared.contains_key(name) || locals.iter().any(|v| v.name == *name);
        if taken && !name.is_discard() {
            return Err(Error::invalid(at, format!("`{name}` shadows an earlier declaration")));
        }
        if locals.len() == MAX_NAMES {
            return Err(Error::limit(at, MAX_NAMES, "locals in scope"));
        }
        let annotated = origin == Origin::Parameter;
        let binding = Binding { origin, mutable: false, annotated, slot: locals.len() };
        Ok(locals.push_mut(Variable { name: name.clone(), ty, binding, known: None, used: false }))
    }

    fn variable(&mut self, name: &Name, position: Position) -> Result<&Variable> {
        let local = self.scope.locals.iter_mut().rfind(|local| local.name == *name);
        if let Some(local) = local.filter(|_| !name.is_discard()) {
            local.used = true;
            return Ok(local);
        }
        match self.declared.get(name) {
            Some(Declared::Global(global)) => Ok(global),
            _ => Err(Error::invalid(position, format!("no variable `{name}` is declared here"))),
        }
    }

    fn signature(&self, name: &Name, position: Position) -> Result<Arc<Signature>> {
        match self.declared.get(name) {
            Some(Declared::Function(signature)) => Ok(signature.clone()),
            _ => Err(Error::invalid(position, format!("no function `{name}` is declared"))),
        }
    }

    fn fields(&self, name: &Name, position: Position) -> Result<(&Arc<[Field]>, Size)> {
        match self.declared.get(name) {
            Some(Declared::Struct(fields, size)) => Ok((fields, *size)),
            _ => {
                let message =
                    format!("`{name}` is not a type that the rules cover, or holds itself");
                Err(Error::invalid(position, message))
            }
        }
    }

    fn variants(&self, name: &Name, position: Position) -> Result<&Arc<[Name]>> {
        match self.declared.get(name) {
            Some(Declared::Enum(variants)) => Ok(variants),
            _ => Err(Error::invalid(position, format!("no enum `{name}` is declared"))),
        }
    }

    /// The size of a type that is written in the source, if a value can have that type.
    fn size(&self, ty: &Type, position: Position) -> Result<Size> {
        const SCALAR: Size = Size { scalars: 1, depth: 0 };
        match ty {
            Type::Bool | Type::Int(_) | Type::F64 => Ok(SCALAR),
            Type::Enum(name) => self.variants(name, position).map(|_| SCALAR),
            Type::Struct(name) => Ok(self.fields(name, position)?.1),
            Type::Array(element, length) if *length > 0 => {
                self.size(element, position)?.wrapped(*length, position)
            }
            Type::Optional(payload) if !matches!(**payload, Type::Optional(_)) => {
                self.size(payload, position)
            }
            Type::Void
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Array(..)
            | Type::Optional(_) => {
                Err(Error::invalid(position, format!("no rule covers values of type `{ty}`")))
            }
        }
    }

    /// Checks the value of a `const` or `var`, and gives the type of the name.
    fn initialiser(&mut self, mutable: bool, ty: Option<&Type>, value: &mut Expr) -> Result<Type> {
        if let Some(ty) = ty {
            self.size(ty, value.position)?;
        }
        self.expression(value, ty)?;
        let ty = ty.unwrap_or(value.ty());
        if matches!(ty, Type::Void | Type::Null) || (mutable && ty.is_untyped()) {
            return Err(Error::invalid(value.position, format!("`{ty}` gives the name no type")));
        }
        Ok(ty.clone())
    }
}

impl Size {
    /// The size of an aggregate that holds `count` of these.
    fn wrapped(self, count: usize, position: Position) -> Result<Self> {
        let size =
            Self { scalars: self.scalars.max(1).saturating_mul(count), depth: self.depth + 1 };
        if size.scalars > MAX_SCALARS {
            return Err(Error::limit(position, MAX_SCALARS, "scalars in one value"));
        }
        if size.depth > MAX_NESTING {
            return Err(Error::limit(position, MAX_NESTING, "levels of nesting"));
        }
        Ok(size)
    }
}
