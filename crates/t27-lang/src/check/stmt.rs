//! Checking statements.

use super::aggregate::copies_array;
use super::operator::{pin, set_context};
use super::{Checker, known, memory, widening};
use crate::ast::{BinaryOp, Expr, ExprKind, Field, Iterable, Origin, RangeStyle, Stmt, StmtKind};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::position::Position;
use crate::types::{Access, IntType, Type};
use crate::value::Value;

/// Whether control never reaches the end of `block`.
pub(super) fn ends(block: &[Stmt]) -> bool {
    fn breaks(stmt: &Stmt) -> bool {
        match stmt.kind {
            StmtKind::Break => true,
            StmtKind::If { .. } => stmt.children().any(breaks),
            StmtKind::Let { .. }
            | StmtKind::Assign { .. }
            | StmtKind::While { .. }
            | StmtKind::For { .. }
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Discard(_)
            | StmtKind::Assert(_)
            | StmtKind::AssertEq(..)
            | StmtKind::Destructure { .. }
            | StmtKind::ForEach { .. }
            | StmtKind::Defer(_)
            | StmtKind::Panic(_) => false,
        }
    }
    block.last().is_some_and(|last| match &last.kind {
        StmtKind::If { then, otherwise, .. } => ends(then) && ends(otherwise),
        StmtKind::While { condition, body, .. } => {
            condition.kind == ExprKind::Bool(true) && !body.iter().any(breaks)
        }
        StmtKind::Let { .. }
        | StmtKind::Assign { .. }
        | StmtKind::For { .. }
        | StmtKind::Break
        | StmtKind::Continue
        | StmtKind::Return(_)
        | StmtKind::Call(_)
        | StmtKind::Discard(_)
        | StmtKind::Assert(_)
        | StmtKind::AssertEq(..)
        | StmtKind::Destructure { .. }
        | StmtKind::ForEach { .. }
        | StmtKind::Defer(_)
        | StmtKind::Panic(_) => last.diverges(),
    })
}

impl Checker {
    /// Checks a statement with all that is inside it. A declaration stays in scope.
    pub fn statement(&mut self, stmt: &mut Stmt) -> Result<()> {
        let at = stmt.position;
        stmt.uses = match &mut stmt.kind {
            StmtKind::Let { name, mutable, ty, value } => {
                self.declaration(name, *mutable, ty.as_ref(), value, at)?
            }
            StmtKind::Assign { target, op, value } => self.assignment(target, *op, value, at)?,
            StmtKind::If { condition, capture, then, otherwise } => {
                self.if_statement(condition, capture.as_ref(), then, otherwise, at)?
            }
            StmtKind::While { condition, step, body } => {
                self.while_loop(condition, step.as_deref_mut(), body, at)?
            }
            StmtKind::For { capture, over, body } => {
                let (ty, uses) = self.iterable(over, at)?;
                self.block(body, true, &[Field::new(capture.clone(), ty)], at)?;
                uses
            }
            StmtKind::ForEach { captures, objects, body } => {
                if objects.len() < 2 || objects.len() != captures.len() {
                    return Err(Error::invalid(
                        at,
                        "a `for` needs a capture for each of its objects",
                    ));
                }
                let (types, uses) = self.objects(objects, at)?;
                let captures =
                    captures.iter().cloned().zip(types).map(|(name, ty)| Field::new(name, ty));
                self.block(body, true, &captures.collect::<Vec<_>>(), at)?;
                uses | Construct::ForMulti
            }
            StmtKind::Destructure { names, mutable, value } => {
                self.destructure(names, *mutable, value, at)?
            }
            StmtKind::Defer(inner)
                if matches!(inner.kind, StmtKind::Call(_) | StmtKind::Assign { .. }) =>
            {
                self.statement(inner)?;
                Construct::Defer.into()
            }
            StmtKind::Defer(_) => {
                return Err(Error::unsupported(at, "`defer` of what is no call or assignment"));
            }
            StmtKind::Panic(_) => Construct::Panic.into(),
            StmtKind::Break | StmtKind::Continue if self.scope.mark.loops == 0 => {
                return Err(Error::invalid(at, "there is no loop around this"));
            }
            StmtKind::Break => Construct::Break.into(),
            StmtKind::Continue => Construct::Continue.into(),
            StmtKind::Return(value) => self.return_statement(value.as_mut(), at)?,
            StmtKind::Call(call) if matches!(call.kind, ExprKind::Call(..)) => {
                self.expression(call, None)?;
                // It may have turned out to be a builtin.
                if !matches!(call.kind, ExprKind::Call(..)) {
                    return Err(Error::unsupported(at, "a value as a statement"));
                }
                Construct::CallStatement.into()
            }
            StmtKind::Call(_) => return Err(Error::invalid(at, "only a call can stand alone")),
            StmtKind::Discard(value) => {
                self.expression(value, None)?;
                Construct::Discard.into()
            }
            StmtKind::Assert(condition) => {
                self.expression(condition, Some(&Type::Bool))?;
                Construct::Assert.into()
            }
            StmtKind::AssertEq(left, right) => {
                let (_, uses) = self.binary(BinaryOp::Eq, left, right, at)?;
                if [&*left, &*right]
                    .iter()
                    .any(|side| matches!(side.ty().payload(), Type::Pointer(..) | Type::Slice(..)))
                {
                    return Err(Error::unsupported(at, "`assert_eq` of pointers or strings"));
                }
                // The first value is the context of the second, which is the one expected.
                set_context(left, None);
                uses & (Constructs::from(Construct::MixedSignCompare) | Construct::OptionalCompare)
            }
        };
        if self.shadows(stmt.declared().iter().chain(stmt.captures())) {
            stmt.uses |= Construct::Shadowing;
        }
        Ok(())
    }

    /// In a test, the first store to a name that is not declared declares it.
    pub(super) fn declare_by_store(&self, body: &mut [Stmt]) {
        let mut stores = std::collections::HashMap::new();
        for stmt in crate::visit::statements_in(body) {
            stmt.assigned()
                .into_iter()
                .for_each(|name| *stores.entry(name.clone()).or_insert(0) += 1);
        }
        stores.retain(|name, _| !self.declared.contains_key(name));
        for stmt in body {
            stmt.declared().iter().for_each(|name| _ = stores.remove(name));
            if let StmtKind::Assign { target, op: None, value } = &stmt.kind
                && let Some((name, count)) =
                    target.as_name().and_then(|name| stores.remove_entry(name))
            {
                stmt.kind =
                    StmtKind::Let { name, mutable: count > 1, ty: None, value: value.clone() };
            }
        }
    }

    fn destructure(
        &mut self,
        names: &[Name],
        mutable: bool,
        value: &mut Expr,
        at: Position,
    ) -> Result<Constructs> {
        self.expression(value, None)?;
        if !matches!(value.ty(), Type::Tuple(parts) if parts.len() == names.len()) {
            let message = format!("`{}` is not a tuple of {}", value.ty(), names.len());
            return Err(Error::invalid(at, message));
        }
        for (index, (name, ty)) in names.iter().zip(value.ty().parts()).enumerate() {
            let local = self.bind(name, ty.clone(), Origin::Local, at)?;
            local.binding.mutable = mutable;
            // Zig knows the constants of a literal even where it does not know its other parts.
            let written =
                value.children().nth(index).filter(|_| matches!(value.kind, ExprKind::Tuple(_)));
            let known = value.facts.known.as_ref().map(|known| known.elements()[index].clone());
            local.known = known.or_else(|| written?.facts.known.clone()).filter(|_| !mutable);
        }
        Ok(Construct::Destructure.into())
    }

    pub(super) fn statements(&mut self, body: &mut [Stmt]) -> Result<()> {
        if let Some(pair) = body.windows(2).find(|pair| pair[0].diverges()) {
            return Err(Error::invalid(pair[1].position, "this statement is unreachable"));
        }
        body.iter_mut().try_for_each(|stmt| self.statement(stmt))
    }

    fn block(
        &mut self,
        body: &mut [Stmt],
        is_loop: bool,
        captures: &[Field],
        at: Position,
    ) -> Result<()> {
        let mark = self.mark();
        let checked = self.open_block(is_loop, captures, at).and_then(|()| {
            self.statements(body)?;
            let captures = &self.scope.locals[mark.locals..][..captures.len()];
            match captures.iter().find(|it| !it.name.is_discard() && !it.used) {
                Some(it) => Err(Error::invalid(
                    at,
                    format!("the capture `{}` is unused: call it `_`", it.name),
                )),
                None => Ok(()),
            }
        });
        self.rewind(mark);
        checked
    }

    fn declaration(
        &mut self,
        name: &Name,
        mutable: bool,
        written: Option<&Type>,
        value: &mut Expr,
        at: Position,
    ) -> Result<Constructs> {
        if name.is_discard() {
            return Err(Error::invalid(at, "`_` cannot be declared"));
        }
        let is_pinned = mutable && written.is_none() && matches!(value.kind, ExprKind::Int(0..));
        self.scope.declared_int =
            written.and_then(Type::as_int).filter(|int| IntType::ALL.contains(int));
        let ty = self.initialiser(mutable && !is_pinned, written, value);
        self.scope.declared_int = None;
        let mut ty = ty?;
        if is_pinned && pin(value, None)? {
            ty = value.ty().clone();
        }
        let uses = (Constructs::of_type(&ty)
            | written.map(Constructs::of_type).unwrap_or_default())
        .with(Construct::UntypedLocal, written.is_none())
        .with(Construct::UntypedVar, is_pinned)
        .with(Construct::ArrayCopy, copies_array(value));
        let local = self.bind(name, ty, Origin::Local, at)?;
        (local.binding.mutable, local.binding.annotated) = (mutable, written.is_some());
        if !mutable {
            local.hold(value);
        }
        Ok(uses)
    }

    fn assignment(
        &mut self,
        target: &mut Expr,
        op: Option<BinaryOp>,
        value: &mut Expr,
        at: Position,
    ) -> Result<Constructs> {
        self.expression(target, None)?;
        let is_parameter = !target.is_indirect()
            && !target.is_length()
            && target.root().facts.binding.is_some_and(|it| it.origin == Origin::Parameter);
        if memory::access(target)? == Access::Const && !is_parameter {
            return Err(Error::invalid(at, format!("`{target}` is not a `var`, or part of one")));
        }
        let ty = target.ty().clone();
        let place = (Constructs::default().with(Construct::AssignedParameter, is_parameter))
            .with(Construct::PointerStore, target.is_indirect());
        let Some(op) = op else {
            self.expression(value, Some(&ty))?;
            return Ok(place.with(Construct::ArrayCopy, matches!(ty, Type::Array(..))));
        };
        let (result, uses) = self.binary(op, target, value, at)?;
        if result != ty || !BinaryOp::COMPOUND.contains(&op) {
            let message = format!("`{}=` cannot store `{result}` in `{ty}`", op.symbol());
            return Err(Error::invalid(at, message));
        }
        widening::mark(value, Some(&ty));
        known::binary(op, &ty, target, value).map_err(|fault| known::refusal(fault, at))?;
        Ok(uses | place | Construct::CompoundAssign)
    }

    fn if_statement(
        &mut self,
        condition: &mut Expr,
        capture: Option<&Name>,
        then: &mut [Stmt],
        otherwise: &mut [Stmt],
        at: Position,
    ) -> Result<Constructs> {
        let capture = match capture {
            Some(name) => Some(Field::new(name.clone(), self.payload(condition)?)),
            None => self.expression(condition, Some(&Type::Bool)).map(|()| None)?,
        };
        let uses = Constructs::from(Construct::If).with(Construct::IfCapture, capture.is_some());
        self.block(then, false, capture.as_slice(), at)?;
        self.block(otherwise, false, &[], at)?;
        if let [next @ Stmt { kind: StmtKind::If { .. }, .. }] = otherwise {
            next.uses |= Construct::ElseIf;
        }
        Ok(uses)
    }

    fn while_loop(
        &mut self,
        condition: &mut Expr,
        step: Option<&mut Stmt>,
        body: &mut [Stmt],
        at: Position,
    ) -> Result<Constructs> {
        self.expression(condition, Some(&Type::Bool))?;
        let uses = Constructs::from(Construct::While).with(Construct::WhileStep, step.is_some());
        match step {
            Some(step @ Stmt { kind: StmtKind::Assign { .. }, .. }) => self.statement(step)?,
            Some(_) => return Err(Error::invalid(at, "the step of a loop must be an assignment")),
            None => {}
        }
        self.block(body, true, &[], at)?;
        Ok(uses)
    }

    /// Checks what a `for` runs over, and gives the type of its capture.
    fn iterable(&mut self, over: &mut Iterable, at: Position) -> Result<(Type, Constructs)> {
        let (start, end, style) = match over {
            Iterable::Array(array) => {
                let (mut types, uses) = self.objects(std::slice::from_mut(array), at)?;
                return Ok((types.remove(0), uses));
            }
            Iterable::Range(start, end, style) => (start, end, style),
        };
        let counter = Type::Int(IntType::Usize);
        for bound in [&mut *start, &mut *end] {
            self.expression(bound, Some(&counter))?;
            set_context(bound, None);
        }
        if let (Some(Value::Int(start)), Some(Value::Int(end))) =
            (&start.facts.known, &end.facts.known)
            && start > end
        {
            return Err(Error::invalid(at, "this range ends before it starts"));
        }
        let construct =
            if *style == RangeStyle::In { Construct::ForIn } else { Construct::ForRange };
        Ok((counter, construct.into()))
    }

    fn return_statement(&mut self, value: Option<&mut Expr>, at: Position) -> Result<Constructs> {
        let function = self.scope.function.clone();
        match (value, function.as_ref().map_or(&Type::Void, |function| &function.result)) {
            (None, Type::Void) => {}
            (Some(_), Type::Void) => return Err(Error::invalid(at, "no result is wanted here")),
            (None, ty) => return Err(Error::invalid(at, format!("a result of `{ty}` is owed"))),
            (Some(value), ty) => {
                self.expression(value, Some(ty))?;
                if let Some(name) = memory::frame_address(value) {
                    return Err(Error::invalid(
                        at,
                        format!("the address of `{name}` ends with this call"),
                    ));
                }
            }
        }
        Ok(Constructs::default().with(Construct::EarlyReturn, self.scope.mark.blocks > 0))
    }
}
