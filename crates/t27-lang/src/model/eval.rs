//! Evaluating expressions.

use std::sync::Arc;

use super::Ending;
use super::machine::{Flow, Machine, Step};
use super::order::{Globals, Operands};
use crate::arithmetic::{self, Fault};
use crate::ast::{Arm, BinaryOp, Expr, ExprKind, Origin};
use crate::name::Name;
use crate::rule::{Gap, Rule, TrapKind};
use crate::types::Type;
use crate::value::Value;

fn is_nan(value: &Value) -> bool {
    matches!(value, Value::Float(float) if float.is_nan())
}

impl Machine<'_> {
    pub(super) fn eval(&mut self, expr: &Expr, locals: &[Value]) -> Step<Value> {
        let value =
            self.step(expr.facts.uses | expr.spelling, |machine| machine.node(expr, locals))?;
        if let Some(observe) = self.observe.as_mut().filter(|_| !self.speculating) {
            observe(expr, &value);
        }
        Ok(value)
    }

    fn node(&mut self, expr: &Expr, locals: &[Value]) -> Step<Value> {
        let ty = expr.ty();
        match &expr.kind {
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Variant(..) => Ok(expr.facts.known.clone().expect("a literal is known")),
            ExprKind::Name(_) => Ok(self.read(expr, locals).clone()),
            ExprKind::Binary(op, left, right) => self.binary(*op, ty, left, right, locals),
            ExprKind::Unary(_, operand)
            | ExprKind::Cast(operand, _)
            | ExprKind::BitCast(operand)
            | ExprKind::Field(operand, _)
            | ExprKind::Unwrap(operand)
            | ExprKind::Repeat(operand, _) => {
                let value = self.eval(operand, locals)?;
                self.apply(expr, operand.ty(), value)
            }
            ExprKind::Index(base, index) => self.index(base, index, locals),
            ExprKind::If(condition, then, otherwise) => {
                let taken = if self.eval(condition, locals)?.is_true() { then } else { otherwise };
                self.eval(taken, locals)
            }
            ExprKind::Switch(subject, arms) => self.switch(subject, arms, locals),
            ExprKind::Call(name, _) => {
                let arguments = self.operands(expr, locals)?;
                self.call(name, arguments)
            }
            ExprKind::Struct(_, fields) => {
                let names = fields.iter().map(|(name, _)| name.clone());
                Ok(Value::Struct(Arc::new(names.zip(self.operands(expr, locals)?).collect())))
            }
            ExprKind::Array(..) => Ok(Value::Array(Arc::new(self.operands(expr, locals)?))),
        }
    }

    /// Applies a node that has one operand to the value of that operand.
    fn apply(&mut self, expr: &Expr, source: &Type, value: Value) -> Step<Value> {
        let ty = expr.ty();
        match &expr.kind {
            ExprKind::Unary(op, _) => self.trap(arithmetic::unary(*op, ty, &value)),
            ExprKind::Cast(..) => {
                self.gap_if(is_nan(&value) && ty.is_integer(), Gap::NanToInt);
                self.trap(arithmetic::cast(&value, source, ty))
            }
            ExprKind::BitCast(_) => {
                self.gap_if(is_nan(&value), Gap::NanBits);
                // One NaN stands for all, so that the answer does not depend on the host.
                let value = if is_nan(&value) { Value::Float(f64::NAN) } else { value };
                Ok(arithmetic::bit_cast(&value, ty))
            }
            ExprKind::Field(_, name) => Ok(value.field(name).expect("the field exists").clone()),
            ExprKind::Repeat(_, count) => {
                self.spend_on_copy(*count)?;
                Ok(Value::Array(Arc::new(vec![value; *count])))
            }
            ExprKind::Unwrap(_) => self.trap(arithmetic::unwrap(value)),
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::Binary(..)
            | ExprKind::Call(..)
            | ExprKind::Index(..)
            | ExprKind::If(..)
            | ExprKind::Switch(..)
            | ExprKind::Struct(..)
            | ExprKind::Array(..) => unreachable!("`node` applies only those with one operand"),
        }
    }

    /// The variable that `name` stands for, with a note that it was read.
    pub(super) fn read<'s>(&'s mut self, name: &Expr, locals: &'s [Value]) -> &'s Value {
        let binding = name.facts.binding.expect("a checked name is bound");
        if binding.origin != Origin::Global {
            return &locals[binding.slot];
        }
        let global = Globals::of(binding.slot);
        if binding.mutable {
            self.effects.reads |= global;
            if !self.overwritten.meets(global) {
                self.inherited |= global;
            }
        }
        &self.globals[binding.slot]
    }

    pub(super) fn pair(
        &mut self,
        left: &Expr,
        right: &Expr,
        locals: &[Value],
    ) -> Step<(Value, Value)> {
        let mut operands = Operands::default();
        let left = operands.next(self, |machine| machine.eval(left, locals));
        let right = operands.next(self, |machine| machine.eval(right, locals));
        operands.finish(left.zip(right))
    }

    /// The values of all the children of `expr`.
    fn operands(&mut self, expr: &Expr, locals: &[Value]) -> Step<Vec<Value>> {
        let mut operands = Operands::default();
        let mut values = Vec::new();
        for child in expr.children() {
            values.extend(operands.next(self, |machine| machine.eval(child, locals)));
        }
        operands.finish(Some(values))
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        ty: &Type,
        left: &Expr,
        right: &Expr,
        locals: &[Value],
    ) -> Step<Value> {
        if op.is_logical() {
            let first = self.eval(left, locals)?;
            let decides = first.is_true() == (op == BinaryOp::Or);
            return if decides { Ok(first) } else { self.eval(right, locals) };
        }
        let (a, b) = self.pair(left, right, locals)?;
        let untyped = |operand: &Expr| *operand.ty() == Type::UntypedFloat;
        self.gap_if(untyped(left) && untyped(right), Gap::UntypedFloat);
        self.trap(arithmetic::binary(op, ty, &a, &b))
    }

    fn index(&mut self, base: &Expr, index: &Expr, locals: &[Value]) -> Step<Value> {
        let (array, index) = self.pair(base, index, locals)?;
        let elements = array.elements();
        Ok(elements[self.trap(arithmetic::index(&index, elements.len()))?].clone())
    }

    fn switch(&mut self, subject: &Expr, arms: &[Arm], locals: &[Value]) -> Step<Value> {
        let subject = self.eval(subject, locals)?;
        let taken = arms.iter().position(|arm| arm.pattern.matches(&subject));
        let taken = taken.expect("a checked switch has an arm for each value");
        self.spend_on_copy(taken)?;
        self.eval(&arms[taken].value, locals)
    }

    fn call(&mut self, name: &Name, mut arguments: Vec<Value>) -> Step<Value> {
        let function = self.functions.function(name).ok_or_else(|| Box::new(Ending::OutOfFuel))?;
        let caller = self.line;
        let flow = self.step(function.uses | function.spelling, |machine| {
            machine.statements(&function.body, &mut arguments)
        })?;
        self.line = function.position.line;
        let result = if let Flow::Return(result) = flow {
            result
        } else if function.result == Type::Void {
            Value::Void
        } else {
            return self.trap(Err(Fault(TrapKind::MissingReturn, Rule::MissingReturn)));
        };
        self.line = caller;
        Ok(result)
    }
}
