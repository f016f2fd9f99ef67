//! Executing statements.

use super::Ending;
use super::cycle::Rounds;
use super::machine::{Flow, Machine, Step};
use super::order::Operands;
use crate::arithmetic::{self, Fault};
use crate::ast::{BinaryOp, Expr, Iterable, Stmt, StmtKind};
use crate::construct::Constructs;
use crate::rule::{Rule, TrapKind};
use crate::value::Value;

const ASSERT: Fault = Fault(TrapKind::Assert, Rule::Assert);

impl Machine<'_> {
    pub(super) fn statements(&mut self, body: &[Stmt]) -> Step<Flow> {
        for stmt in body {
            let flow = self.statement(stmt)?;
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn block(&mut self, body: &[Stmt], captures: impl IntoIterator<Item = Value>) -> Step<Flow> {
        let outer = self.stack.len();
        captures.into_iter().for_each(|capture| self.push(capture));
        let flow = self.statements(body);
        self.pop_to(outer);
        flow
    }

    fn statement(&mut self, stmt: &Stmt) -> Step<Flow> {
        self.line = stmt.position.line;
        if !self.speculating {
            let line = self.line.0 as usize;
            self.lines.resize(self.lines.len().max(line + 1), false);
            self.lines[line] = true;
        }
        self.step(stmt.uses | stmt.spelling, |machine| match &stmt.kind {
            StmtKind::If { condition, capture, then, otherwise } => {
                let tested = machine.eval(condition)?;
                if capture.is_some() && tested != Value::Null {
                    return machine.block(then, Some(tested));
                }
                machine.block(if tested.is_true() { then } else { otherwise }, None)
            }
            StmtKind::While { condition, step, body } => {
                machine.while_loop(condition, step.as_deref(), body)
            }
            StmtKind::For { over: Iterable::Range(start, end, _), body, .. } => {
                machine.for_range(start, end, body)
            }
            StmtKind::For { over: Iterable::Array(array), body, .. } => {
                machine.for_each(std::slice::from_ref(array), body)
            }
            StmtKind::ForEach { objects, body, .. } => machine.for_each(objects, body),
            // By the rule `defer`, what is deferred never runs.
            StmtKind::Defer(_) => Ok(Flow::Next),
            StmtKind::Panic(_) => machine.trap(Err(ASSERT)),
            StmtKind::Break => Ok(Flow::Break),
            StmtKind::Continue => Ok(Flow::Continue),
            StmtKind::Return(None) => Ok(Flow::Return(Value::Void)),
            StmtKind::Return(Some(value)) => machine.eval_to_store(value).map(Flow::Return),
            StmtKind::Let { value, .. } => machine.declare(value, false),
            StmtKind::Destructure { value, .. } => machine.declare(value, true),
            StmtKind::Assign { target, op, value } => machine.assign(target, *op, value),
            StmtKind::Call(value) | StmtKind::Discard(value) => {
                machine.eval_to_store(value).map(|_| Flow::Next)
            }
            StmtKind::Assert(condition) => machine.assert(condition),
            StmtKind::AssertEq(left, right) => machine.assert_eq(left, right),
        })
    }

    fn assert(&mut self, condition: &Expr) -> Step<Flow> {
        let holds = self.eval(condition)?.is_true();
        self.trap(holds.then_some(Flow::Next).ok_or(ASSERT))
    }

    fn assert_eq(&mut self, left: &Expr, right: &Expr) -> Step<Flow> {
        let ty = if left.ty().is_untyped() || right.ty().is_float() {
            right.type_in_context()
        } else {
            left.ty()
        };
        let (left, right) = self.pair(left, right)?;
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
        captures: impl IntoIterator<Item = Value>,
    ) -> Step<Option<Flow>> {
        let line = self.line;
        let flow = self.step(Constructs::default(), |machine| machine.block(body, captures))?;
        self.line = line;
        Ok(match flow {
            Flow::Next | Flow::Continue => None,
            Flow::Break => Some(Flow::Next),
            result @ Flow::Return(_) => Some(result),
        })
    }

    fn while_loop(&mut self, condition: &Expr, step: Option<&Stmt>, body: &[Stmt]) -> Step<Flow> {
        let line = self.line;
        let mut rounds = Rounds::default();
        while self.eval(condition)?.is_true() {
            if rounds.repeats(self) {
                self.endless = true;
                return Err(Box::new(Ending::OutOfFuel));
            }
            if let Some(flow) = self.round(body, None)? {
                return Ok(flow);
            }
            if let Some(step) = step {
                self.statement(step)?;
                self.line = line;
            }
        }
        Ok(Flow::Next)
    }

    fn for_range(&mut self, start: &Expr, end: &Expr, body: &[Stmt]) -> Step<Flow> {
        let (Value::Int(start), Value::Int(end)) = self.pair(start, end)? else {
            unreachable!("the bounds of a checked range are integers")
        };
        if start > end {
            return self.trap(Err(Fault(TrapKind::Overflow, Rule::Loops)));
        }
        for counter in start..end {
            if let Some(flow) = self.round(body, Some(Value::Int(counter)))? {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// A `for` over arrays and slices. It reads each element when its round comes.
    fn for_each(&mut self, objects: &[Expr], body: &[Stmt]) -> Step<Flow> {
        let (mut operands, mut views) = (Operands::default(), Vec::new());
        for object in objects {
            views.extend(operands.next(self, |machine| machine.view(object)));
        }
        let views = operands.finish(Some(views))?;
        if views.iter().any(|view| view.len() != views[0].len()) {
            return self.trap(Err(Fault(TrapKind::ForLength, Rule::Loops)));
        }
        for (object, view) in objects.iter().zip(&views) {
            if self.observe.is_some() && object.ty().is_aggregate() {
                let array = self.load(&view.array)?;
                self.report(object, &array);
            }
        }
        for index in 0..views[0].len() {
            let elements = views.iter().map(|view| self.load(&view.clone().into_element(index)));
            let elements = elements.collect::<Step<Vec<_>>>()?;
            if let Some(flow) = self.round(body, elements)? {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Declares the value, or with `splits` each of its parts.
    fn declare(&mut self, value: &Expr, splits: bool) -> Step<Flow> {
        match self.eval_to_store(value)? {
            value if splits => value.elements().iter().for_each(|part| self.push(part.clone())),
            value => self.push(value),
        }
        Ok(Flow::Next)
    }

    fn assign(&mut self, target: &Expr, op: Option<BinaryOp>, value: &Expr) -> Step<Flow> {
        let mut operands = Operands::default();
        let place = operands.next(self, |machine| {
            let address = machine.address(target)?;
            let old = op.map(|_| machine.load(&address)).transpose()?;
            Ok((address, old))
        });
        let value = operands.next(self, |machine| machine.eval_to_store(value));
        let ((address, old), mut value) = operands.finish(place.zip(value))?;
        if let Some((op, old)) = op.zip(old) {
            let (old, operand) = (self.defined(old)?, self.defined(value)?);
            self.announce(target, Some(op), [&old, &operand]);
            value = self.operate(op, target.ty(), &old, &operand)?;
        }
        self.store(&address, value).map(|()| Flow::Next)
    }
}
