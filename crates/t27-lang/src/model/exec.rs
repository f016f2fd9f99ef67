//! Executing statements.

use std::sync::Arc;

use super::Ending;
use super::machine::{Flow, Machine, Step};
use super::order::{Globals, Operands};
use crate::arithmetic::{self, Fault};
use crate::ast::{BinaryOp, Expr, ExprKind, Iterable, Origin, Stmt, StmtKind};
use crate::construct::Constructs;
use crate::name::Name;
use crate::rule::{Gap, Rule, TrapKind};
use crate::types::Type;
use crate::value::Value;

/// One step from a variable toward the part of it that is assigned.
enum Part<'e> {
    Field(&'e Name),
    Element(usize),
}

impl Part<'_> {
    fn of<'v>(&self, value: &'v Value) -> &'v Value {
        match self {
            Self::Field(name) => value.field(name).expect("the field exists"),
            Self::Element(index) => &value.elements()[*index],
        }
    }

    /// The part, to be changed. An aggregate that is shared is copied, and `copied` counts that.
    fn of_mut<'v>(&self, value: &'v mut Value, copied: &mut usize) -> &'v mut Value {
        fn own<'v, T: Clone>(shared: &'v mut Arc<Vec<T>>, copied: &mut usize) -> &'v mut Vec<T> {
            *copied += if Arc::strong_count(shared) > 1 { shared.len() } else { 0 };
            Arc::make_mut(shared)
        }
        match (self, value) {
            (Self::Element(index), Value::Array(elements)) => &mut own(elements, copied)[*index],
            (Self::Field(name), Value::Struct(fields)) => {
                let field = own(fields, copied).iter_mut().find(|field| field.0 == **name);
                &mut field.expect("the field exists").1
            }
            _ => unreachable!("a checked place has this part"),
        }
    }
}

impl Machine<'_> {
    pub(super) fn statements(&mut self, body: &[Stmt], locals: &mut Vec<Value>) -> Step<Flow> {
        for stmt in body {
            let flow = self.statement(stmt, locals)?;
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn block(
        &mut self,
        body: &[Stmt],
        capture: Option<Value>,
        locals: &mut Vec<Value>,
    ) -> Step<Flow> {
        let outer = locals.len();
        locals.extend(capture);
        let flow = self.statements(body, locals);
        locals.truncate(outer);
        flow
    }

    fn statement(&mut self, stmt: &Stmt, locals: &mut Vec<Value>) -> Step<Flow> {
        self.line = stmt.position.line;
        if !self.speculating {
            let line = self.line.0 as usize;
            self.lines.resize(self.lines.len().max(line + 1), false);
            self.lines[line] = true;
        }
        self.step(stmt.uses | stmt.spelling, |machine| match &stmt.kind {
            StmtKind::If { condition, capture, then, otherwise } => {
                let tested = machine.eval(condition, locals)?;
                if capture.is_some() && tested != Value::Null {
                    return machine.block(then, Some(tested), locals);
                }
                machine.block(if tested.is_true() { then } else { otherwise }, None, locals)
            }
            StmtKind::While { condition, step, body } => {
                machine.while_loop(condition, step.as_deref(), body, locals)
            }
            StmtKind::For { over: Iterable::Range(start, end, _), body, .. } => {
                machine.for_range(start, end, body, locals)
            }
            StmtKind::For { over: Iterable::Array(array), body, .. } => {
                machine.for_array(array, body, locals)
            }
            StmtKind::Break => Ok(Flow::Break),
            StmtKind::Continue => Ok(Flow::Continue),
            StmtKind::Return(None) => Ok(Flow::Return(Value::Void)),
            StmtKind::Return(Some(value)) => machine.eval(value, locals).map(Flow::Return),
            StmtKind::Let { value, .. } => machine.eval(value, locals).map(|value| {
                locals.push(value);
                Flow::Next
            }),
            StmtKind::Assign { target, op, value } => machine.assign(target, *op, value, locals),
            StmtKind::Call(value) | StmtKind::Discard(value) => {
                machine.eval(value, locals).map(|_| Flow::Next)
            }
            StmtKind::Assert(condition) => machine.assert(condition, locals),
            StmtKind::AssertEq(left, right) => machine.assert_eq(left, right, locals),
        })
    }

    fn assert(&mut self, condition: &Expr, locals: &[Value]) -> Step<Flow> {
        let holds = self.eval(condition, locals)?.is_true();
        self.trap(holds.then_some(Flow::Next).ok_or(Fault(TrapKind::Assert, Rule::Assert)))
    }

    fn assert_eq(&mut self, left: &Expr, right: &Expr, locals: &[Value]) -> Step<Flow> {
        let ty = if left.ty().is_untyped() { right.ty() } else { left.ty() };
        let (left, right) = self.pair(left, right, locals)?;
        if arithmetic::compare(BinaryOp::Eq, &left, &right) {
            return Ok(Flow::Next);
        }
        self.compared.get_or_insert_with(|| ty.clone());
        Err(Box::new(Ending::Unequal { line: self.line, left, right }))
    }

    /// Runs one round of a loop. Gives where control goes if the loop ends with it.
    fn round(
        &mut self,
        body: &[Stmt],
        capture: Option<Value>,
        locals: &mut Vec<Value>,
    ) -> Step<Option<Flow>> {
        let line = self.line;
        let flow =
            self.step(Constructs::default(), |machine| machine.block(body, capture, locals))?;
        self.line = line;
        Ok(match flow {
            Flow::Next | Flow::Continue => None,
            Flow::Break => Some(Flow::Next),
            result @ Flow::Return(_) => Some(result),
        })
    }

    fn while_loop(
        &mut self,
        condition: &Expr,
        step: Option<&Stmt>,
        body: &[Stmt],
        locals: &mut Vec<Value>,
    ) -> Step<Flow> {
        let line = self.line;
        while self.eval(condition, locals)?.is_true() {
            if let Some(flow) = self.round(body, None, locals)? {
                return Ok(flow);
            }
            if let Some(step) = step {
                self.statement(step, locals)?;
                self.line = line;
            }
        }
        Ok(Flow::Next)
    }

    fn for_range(
        &mut self,
        start: &Expr,
        end: &Expr,
        body: &[Stmt],
        locals: &mut Vec<Value>,
    ) -> Step<Flow> {
        let (Value::Int(start), Value::Int(end)) = self.pair(start, end, locals)? else {
            unreachable!("the bounds of a checked range are integers")
        };
        self.gap_if(start > end, Gap::ReversedRange);
        for counter in start..end {
            if let Some(flow) = self.round(body, Some(Value::Int(counter)), locals)? {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn for_array(&mut self, array: &Expr, body: &[Stmt], locals: &mut Vec<Value>) -> Step<Flow> {
        let mut variable = array.root();
        while let ExprKind::Unwrap(inner) = &variable.kind {
            variable = inner.root();
        }
        let elements = self.eval(array, locals)?;
        let can_change = variable.facts.binding.is_some_and(|binding| binding.mutable);
        let before = can_change.then(|| self.read(variable, locals).clone());
        for element in elements.elements() {
            // `before` shares the aggregate, so any write since has moved the variable to a copy.
            let changed =
                before.as_ref().is_some_and(|before| match (before, self.read(variable, locals)) {
                    (Value::Array(a), Value::Array(b)) => !Arc::ptr_eq(a, b),
                    (Value::Struct(a), Value::Struct(b)) => !Arc::ptr_eq(a, b),
                    _ => true,
                });
            self.gap_if(changed, Gap::ArrayChangedInLoop);
            if let Some(flow) = self.round(body, Some(element.clone()), locals)? {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// The way from the variable of `target` to the part that it names.
    fn path<'e>(&mut self, target: &'e Expr, locals: &[Value]) -> Step<Vec<Part<'e>>> {
        self.step(target.facts.uses, |machine| match &target.kind {
            ExprKind::Field(base, name) => {
                let mut path = machine.path(base, locals)?;
                path.push(Part::Field(name));
                Ok(path)
            }
            ExprKind::Index(base, index) => {
                let mut operands = Operands::default();
                let path = operands.next(machine, |machine| machine.path(base, locals));
                let index = operands.next(machine, |machine| machine.eval(index, locals));
                let (mut path, index) = operands.finish(path.zip(index))?;
                let Type::Array(_, length) = base.ty() else { unreachable!("an array is indexed") };
                path.push(Part::Element(machine.trap(arithmetic::index(&index, *length))?));
                Ok(path)
            }
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Cast(..)
            | ExprKind::BitCast(_)
            | ExprKind::Call(..)
            | ExprKind::Unwrap(_)
            | ExprKind::If(..)
            | ExprKind::Switch(..)
            | ExprKind::Struct(..)
            | ExprKind::Array(..)
            | ExprKind::Repeat(..) => Ok(Vec::new()),
        })
    }

    fn assign(
        &mut self,
        target: &Expr,
        op: Option<BinaryOp>,
        value: &Expr,
        locals: &mut [Value],
    ) -> Step<Flow> {
        let mut operands = Operands::default();
        let place = operands.next(self, |machine| {
            let path = machine.path(target, locals)?;
            let old = op.map(|op| {
                let variable = machine.read(target.root(), locals);
                (op, path.iter().fold(variable, |value, part| part.of(value)).clone())
            });
            Ok((path, old))
        });
        let value = operands.next(self, |machine| machine.eval(value, locals));
        let ((path, old), mut value) = operands.finish(place.zip(value))?;
        if let Some((op, old)) = old {
            value = self.trap(arithmetic::binary(op, target.ty(), &old, &value))?;
        }
        self.store(target.root(), &path, value, locals)
    }

    fn store(
        &mut self,
        name: &Expr,
        path: &[Part<'_>],
        value: Value,
        locals: &mut [Value],
    ) -> Step<Flow> {
        let binding = name.facts.binding.expect("a checked place starts at a name");
        let variable = if binding.origin == Origin::Global {
            self.effects.writes |= Globals::of(binding.slot);
            if path.is_empty() {
                self.overwritten |= Globals::of(binding.slot);
            }
            &mut Arc::make_mut(&mut self.globals)[binding.slot]
        } else {
            &mut locals[binding.slot]
        };
        let mut copied = 0;
        *path.iter().fold(variable, |value, part| part.of_mut(value, &mut copied)) = value;
        self.spend_on_copy(copied).map(|()| Flow::Next)
    }
}
