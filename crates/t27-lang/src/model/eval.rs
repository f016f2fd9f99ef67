//! Evaluating expressions.

use std::sync::Arc;

use super::Ending;
use super::machine::{Flow, Machine, Step};
use super::order::Operands;
use crate::address::{Part, Slice};
use crate::arithmetic::{self, Fault, Overflow};
use crate::ast::{Arm, BinaryOp, Builtin, Conversion, Expr, ExprKind, Note, UnaryOp};
use crate::name::Name;
use crate::rule::{Gap, Rule, TrapKind};
use crate::types::Type;
use crate::value::Value;

fn is_nan(value: &Value) -> bool {
    value.as_float().is_some_and(f64::is_nan)
}

fn known(expr: &Expr) -> Value {
    expr.facts.known.clone().expect("the checker has its value")
}

impl Machine<'_> {
    /// The value of an expression that is used, and so must be defined.
    pub(super) fn eval(&mut self, expr: &Expr) -> Step<Value> {
        let value = self.eval_to_store(expr)?;
        self.defined(value)
    }

    pub(super) fn defined(&mut self, value: Value) -> Step<Value> {
        if matches!(value, Value::Undefined) {
            self.undefined(Gap::UndefinedRead)
        } else {
            Ok(value)
        }
    }

    /// The value of an expression that is only copied, and so may be undefined.
    pub(super) fn eval_to_store(&mut self, expr: &Expr) -> Step<Value> {
        let mut value = self.step(expr.facts.uses | expr.spelling, |machine| machine.node(expr))?;
        if let Some(conversion) = expr.facts.conversion {
            value = self.convert(expr, conversion, value)?;
        }
        self.report(expr, &value);
        Ok(value)
    }

    pub(super) fn report(&mut self, expr: &Expr, value: &Value) {
        if let Some(observe) = self.observe.as_mut().filter(|_| !self.speculating) {
            observe(expr, value);
        }
    }

    fn convert(&mut self, expr: &Expr, conversion: Conversion, value: Value) -> Step<Value> {
        let value = self.defined(value)?;
        match (conversion, expr.ty().pointee()) {
            (Conversion::Known, _) => {
                self.gap_if(expr.facts.widens_early, Gap::FloatWidening);
                Ok(known(expr))
            }
            (Conversion::Slice, Type::Array(_, length)) => {
                let array = if let Value::Pointer(address) = value {
                    address
                } else {
                    Arc::new(self.temporary(expr, value))
                };
                Ok(Value::Slice(Slice::whole(array, *length)))
            }
            _ => self.trap(arithmetic::convert(&value, &Type::F64)),
        }
    }

    /// Each arm is one call, which keeps this frame small: the model recurses through it.
    fn node(&mut self, expr: &Expr) -> Step<Value> {
        match &expr.kind {
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Variant(..)
            | ExprKind::String(_)
            | ExprKind::Undefined => Ok(known(expr)),
            ExprKind::Name(_) => Ok(self.read(expr)),
            ExprKind::Binary(op, left, right) => self.binary(expr, *op, left, right),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Cast(operand, _) => self.cast(expr, operand),
            ExprKind::BitCast(operand) => self.bit_cast(operand, expr.ty()),
            ExprKind::Suffixed(literal, _) => self.eval(literal),
            ExprKind::Unwrap(operand) => {
                self.eval(operand).and_then(|value| self.trap(arithmetic::unwrap(value)))
            }
            ExprKind::Field(base, name) => self.field(expr, base, name),
            ExprKind::Index(base, index) if matches!(base.ty(), Type::Array(..)) => {
                self.index(base, index)
            }
            ExprKind::Index(..) | ExprKind::Deref(_) => self.load_from(expr),
            ExprKind::AddressOf(place) => {
                self.address(place).map(|it| Value::Pointer(Arc::new(it)))
            }
            ExprKind::Slice(base, start, end) => self.slice(base, start, end.as_deref()),
            ExprKind::If(condition, then, otherwise) => {
                let taken = if self.eval(condition)?.is_true() { then } else { otherwise };
                self.eval_to_store(taken)
            }
            ExprKind::Switch(subject, arms) => self.switch(subject, arms),
            ExprKind::Call(name, _) => self.call(expr, name),
            ExprKind::Builtin(builtin, ..) => self.builtin(expr, *builtin),
            ExprKind::Struct(_, fields) => self.struct_literal(expr, fields),
            ExprKind::Array(..) | ExprKind::Tuple(_) => {
                Ok(Value::Array(Arc::new(self.operands(expr)?)))
            }
            ExprKind::Repeat(..) | ExprKind::Power(..) => self.repeat(expr),
        }
    }

    fn load_from(&mut self, place: &Expr) -> Step<Value> {
        let address = self.locate(place)?;
        self.load(&address)
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Step<Value> {
        let value = self.eval(operand)?;
        if op == UnaryOp::Neg && operand.ty().is_integer() {
            return self.operate(BinaryOp::Sub, operand.ty(), &Value::Int(0), &value);
        }
        self.trap(arithmetic::unary(op, operand.ty(), &value))
    }

    /// `left op right`, in the machine's mode.
    pub(super) fn operate(
        &self,
        op: BinaryOp,
        ty: &Type,
        left: &Value,
        right: &Value,
    ) -> Step<Value> {
        self.trap(arithmetic::binary(op, ty, left, right).or_else(|fault| match ty.as_int() {
            Some(int) if self.overflow == Overflow::Wrap => {
                arithmetic::wrapped(op, int, left, right)
            }
            _ => Err(fault),
        }))
    }

    fn cast(&mut self, expr: &Expr, operand: &Expr) -> Step<Value> {
        let (value, ty) = (self.eval(operand)?, expr.ty());
        self.announce(expr, None, [&value, &value]);
        let result = arithmetic::cast(&value, operand.ty(), ty);
        self.converted(&value, ty, result)
    }

    /// The result of converting `value` to `ty`, in the machine's mode.
    fn converted(&mut self, value: &Value, ty: &Type, result: Result<Value, Fault>) -> Step<Value> {
        self.gap_if(is_nan(value) && ty.is_integer(), Gap::NanToInt);
        match (result, ty.as_int()) {
            (Err(Fault(TrapKind::CastRange, _)), Some(int)) if self.overflow == Overflow::Wrap => {
                Ok(arithmetic::truncate(value, int))
            }
            (result, _) => self.trap(result),
        }
    }

    fn bit_cast(&mut self, operand: &Expr, ty: &Type) -> Step<Value> {
        let value = self.eval(operand)?;
        self.gap_if(is_nan(&value), Gap::NanBits);
        // One NaN stands for all, so that the answer does not depend on the host.
        let value = if is_nan(&value) { Value::Float(f64::NAN) } else { value };
        Ok(arithmetic::bit_cast(&value, operand.ty(), ty))
    }

    fn builtin(&mut self, expr: &Expr, builtin: Builtin) -> Step<Value> {
        let (ty, values) = (expr.ty(), self.operands(expr)?);
        if builtin != Builtin::As && values.contains(&Value::Undefined) {
            return self.undefined(Gap::UndefinedRead);
        }
        // IEEE 754 fixes the result at these two points.
        let is_rounded = builtin == Builtin::Exp && values != [Value::Float(0.0)]
            || builtin == Builtin::Log && values != [Value::Float(1.0)];
        self.gap_if(is_rounded, Gap::Libm);
        if expr.facts.widens_early {
            let [narrow, wide] =
                [ty, &Type::F64].map(|ty| arithmetic::builtin(builtin, ty, &values));
            let (narrow, wide) = (self.trap(narrow)?, self.trap(wide)?);
            self.gap_if(narrow != wide && !is_nan(&wide), Gap::FloatWidening);
        }
        if let (Builtin::DivTrunc | Builtin::Rem, [a, b]) = (builtin, &values[..]) {
            let op = if builtin == Builtin::Rem { BinaryOp::Rem } else { BinaryOp::Div };
            self.announce(expr, Some(op), [a, b]);
        }
        match (builtin, &values[..], expr.facts.note.as_deref()) {
            (_, [], _) => Ok(known(expr)),
            (_, [value], Some(Note::Numbers(numbers))) => {
                self.trap(arithmetic::enum_conversion(numbers, value))
            }
            (Builtin::DivTrunc, [a, b], _) => self.operate(BinaryOp::Div, ty, a, b),
            (Builtin::Min | Builtin::Max, [Value::Float(a), Value::Float(b)], _) if a == b => {
                self.gap_if(a.to_bits() != b.to_bits(), Gap::ZeroSign);
                Ok(Value::Float(*a))
            }
            (_, [first, ..], _) => {
                self.converted(first, ty, arithmetic::builtin(builtin, ty, &values))
            }
        }
    }

    fn field(&mut self, expr: &Expr, base: &Expr, name: &Name) -> Step<Value> {
        if expr.is_length() {
            return self.view(base).map(|view| Value::Int(view.len() as i128));
        }
        if matches!(base.ty(), Type::Pointer(..)) {
            return self.load_from(expr);
        }
        let whole = self.eval(base)?;
        Ok(whole
            .field(name)
            .or_else(|| Part::named(name).of(&whole))
            .expect("the field exists")
            .clone())
    }

    fn struct_literal(&mut self, expr: &Expr, fields: &[(Name, Expr)]) -> Step<Value> {
        let names = fields.iter().map(|(name, _)| name.clone());
        let mut fields: Vec<_> = names.zip(self.operands(expr)?).collect();
        if let Some(Note::Defaults(defaults)) = expr.facts.note.as_deref() {
            self.spend_on_copy(defaults.len())?;
            fields.extend_from_slice(defaults);
        }
        Ok(Value::Struct(Arc::new(fields)))
    }

    /// `[a; N]` or `a ** n`.
    fn repeat(&mut self, expr: &Expr) -> Step<Value> {
        let Type::Array(_, length) = *expr.ty() else { unreachable!("it makes an array") };
        let mut values = self.operands(expr)?;
        self.spend_on_copy(length)?;
        Ok(match values.get(1).and_then(Value::as_int) {
            Some(times) => arithmetic::power(&values[0], times as usize),
            None => Value::Array(Arc::new(vec![values.remove(0); length])),
        })
    }

    pub(super) fn pair(&mut self, left: &Expr, right: &Expr) -> Step<(Value, Value)> {
        let mut operands = Operands::default();
        let left = operands.next(self, |machine| machine.eval(left));
        let right = operands.next(self, |machine| machine.eval(right));
        operands.finish(left.zip(right))
    }

    /// The values of all the children of `expr`, defined or not.
    fn operands(&mut self, expr: &Expr) -> Step<Vec<Value>> {
        let mut operands = Operands::default();
        let mut values = Vec::new();
        for child in expr.children() {
            values.extend(operands.next(self, |machine| machine.eval_to_store(child)));
        }
        operands.finish(Some(values))
    }

    fn binary(&mut self, expr: &Expr, op: BinaryOp, left: &Expr, right: &Expr) -> Step<Value> {
        if op.is_logical() {
            let first = self.eval(left)?;
            let decides = first.is_true() == (op == BinaryOp::Or);
            return if decides { Ok(first) } else { self.eval(right) };
        }
        let (a, b) = self.pair(left, right)?;
        if expr.facts.conversion == Some(Conversion::Known) {
            return Ok(known(expr));
        }
        self.announce(expr, Some(op), [&a, &b]);
        match self.refer_to_equals(&a, &b)? {
            Some(equal) => Ok(Value::Bool(equal == (op == BinaryOp::Eq))),
            None => self.operate(op, expr.ty(), &a, &b),
        }
    }

    fn index(&mut self, base: &Expr, index: &Expr) -> Step<Value> {
        let (array, index) = self.pair(base, index)?;
        let elements = array.elements();
        Ok(elements[self.trap(arithmetic::index(&index, elements.len()))?].clone())
    }

    fn switch(&mut self, subject: &Expr, arms: &[Arm]) -> Step<Value> {
        let subject = self.eval(subject)?;
        let taken = arms.iter().position(|arm| arm.pattern.matches(&subject));
        let taken = taken.expect("a checked switch has an arm for each value");
        self.spend_on_copy(taken)?;
        self.eval_to_store(&arms[taken].value)
    }

    fn call(&mut self, expr: &Expr, name: &Name) -> Step<Value> {
        let arguments = self.operands(expr)?;
        let function = self.functions.function(name).ok_or_else(|| Box::new(Ending::OutOfFuel))?;
        let (caller, base, birth) = (self.line, self.stack.len(), self.birth());
        let outer = std::mem::replace(&mut self.base, base);
        self.calls.push(birth);
        arguments.into_iter().for_each(|argument| self.push(argument));
        let flow = self
            .step(function.uses | function.spelling, |machine| machine.statements(&function.body));
        self.calls.pop();
        self.pop_to(base);
        self.base = outer;
        self.effects.reads.forget_from(base);
        self.effects.writes.forget_from(base);

        let flow = flow?;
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
