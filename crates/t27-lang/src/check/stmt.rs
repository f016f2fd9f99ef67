//! Checking statements.

use super::expr::copies_array;
use super::operator::set_context;
use super::{Checker, known};
use crate::ast::{BinaryOp, Expr, ExprKind, Field, Iterable, Origin, RangeStyle, Stmt, StmtKind};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::position::Position;
use crate::types::{IntType, Type};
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
            | StmtKind::AssertEq(..) => false,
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
        | StmtKind::AssertEq(..) => last.diverges(),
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
                let (ty, construct) = self.iterable(over, at)?;
                self.block(body, true, Some(Field::new(capture.clone(), ty)), at)?;
                construct.into()
            }
            StmtKind::Break | StmtKind::Continue if self.scope.mark.loops == 0 => {
                return Err(Error::invalid(at, "there is no loop around this"));
            }
            StmtKind::Break => Construct::Break.into(),
            StmtKind::Continue => Construct::Continue.into(),
            StmtKind::Return(value) => self.return_statement(value.as_mut(), at)?,
            StmtKind::Call(call) if matches!(call.kind, ExprKind::Call(..)) => {
                self.expression(call, None)?;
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
                self.binary(BinaryOp::Eq, left, right, at)?;
                // The first value is the context of the second, which is the one expected.
                set_context(left, None);
                Constructs::default()
            }
        };
        Ok(())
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
        capture: Option<Field>,
        at: Position,
    ) -> Result<()> {
        let mark = self.mark();
        let checked = self.open_block(is_loop, capture.as_ref(), at).and_then(|()| {
            self.statements(body)?;
            match capture {
                Some(Field { name, .. })
                    if !name.is_discard() && !self.scope.locals[mark.locals].used =>
                {
                    Err(Error::invalid(at, format!("the capture `{name}` is unused: call it `_`")))
                }
                _ => Ok(()),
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
        let ty = self.initialiser(mutable, written, value)?;
        let uses = (Constructs::of_type(&ty).with(Construct::UntypedLocal, written.is_none()))
            .with(Construct::ArrayCopy, copies_array(value));
        let local = self.bind(name, ty, Origin::Local, at)?;
        (local.binding.mutable, local.binding.annotated) = (mutable, written.is_some());
        local.known = value.facts.known.clone().filter(|_| !mutable);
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
        if !target.root().facts.binding.is_some_and(|binding| binding.mutable) {
            return Err(Error::invalid(at, format!("`{target}` is not a `var`, or part of one")));
        }
        let ty = target.ty().clone();
        let Some(op) = op else {
            self.expression(value, Some(&ty))?;
            return Ok(
                Constructs::default().with(Construct::ArrayCopy, matches!(ty, Type::Array(..)))
            );
        };
        let (result, uses) = self.binary(op, target, value, at)?;
        if result != ty || !BinaryOp::COMPOUND.contains(&op) {
            let message = format!("`{}=` cannot store `{result}` in `{ty}`", op.symbol());
            return Err(Error::invalid(at, message));
        }
        known::binary(op, &ty, target, value).map_err(|fault| known::refusal(fault, at))?;
        Ok(uses | Construct::CompoundAssign)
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
        self.block(then, false, capture, at)?;
        self.block(otherwise, false, None, at)?;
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
        self.block(body, true, None, at)?;
        Ok(uses)
    }

    /// Checks what a `for` runs over, and gives the type of its capture.
    fn iterable(&mut self, over: &mut Iterable, at: Position) -> Result<(Type, Construct)> {
        let (start, end, style) = match over {
            Iterable::Array(array) => return Ok((self.element(array)?, Construct::ForArray)),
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
        Ok((counter, if *style == RangeStyle::In { Construct::ForIn } else { Construct::ForRange }))
    }

    fn return_statement(&mut self, value: Option<&mut Expr>, at: Position) -> Result<Constructs> {
        let function = self.scope.function.clone();
        match (value, function.as_ref().map_or(&Type::Void, |function| &function.result)) {
            (None, Type::Void) => {}
            (Some(_), Type::Void) => return Err(Error::invalid(at, "no result is wanted here")),
            (None, ty) => return Err(Error::invalid(at, format!("a result of `{ty}` is owed"))),
            (Some(value), ty) => self.expression(value, Some(ty))?,
        }
        Ok(Constructs::default().with(Construct::EarlyReturn, self.scope.mark.blocks > 0))
    }
}
