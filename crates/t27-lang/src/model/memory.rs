//! The model's store: variables, the addresses of their parts, and loads and stores through those.
//!
//! Aggregates are plain values, so an address is a variable and a path into its value. Locals live
//! on one stack. Each has a birth number, which an address keeps, so that a pointer to a variable
//! that has ended is never taken for one to the next variable in its slot.

use std::sync::Arc;

use super::machine::{Machine, Step};
use super::order::{Operands, Variables};
use crate::address::{Address, Life, Part, Root, Slice};
use crate::arithmetic;
use crate::ast::{Expr, ExprKind, Origin};
use crate::rule::Gap;
use crate::types::Type;
use crate::value::Value;

impl Machine<'_> {
    pub(super) fn birth(&mut self) -> u64 {
        self.births.last += 1;
        self.births.last
    }

    pub(super) fn push(&mut self, value: Value) {
        let birth = self.birth();
        self.stack.push(value);
        self.births.slots.push(birth);
    }

    /// Ends the locals from this index of the stack on.
    pub(super) fn pop_to(&mut self, index: usize) {
        self.stack.truncate(index);
        self.births.slots.truncate(index);
    }

    fn root(&self, name: &Expr) -> Root {
        let binding = name.facts.binding.expect("a checked name is bound");
        let (index, mutable) = (self.base + binding.slot, binding.mutable);
        match binding.origin == Origin::Global {
            true => Root::Global { slot: binding.slot, mutable },
            false => Root::Local { life: Life { index, birth: self.births.slots[index] }, mutable },
        }
    }

    /// The value of the variable that `name` stands for, with a note that it was read.
    pub(super) fn read(&mut self, name: &Expr) -> Value {
        let binding = name.facts.binding.expect("a checked name is bound");
        let (variable, value) = match binding.origin == Origin::Global {
            true => (Variables::global(binding.slot), &self.globals[binding.slot]),
            false => {
                (Variables::local(self.base + binding.slot), &self.stack[self.base + binding.slot])
            }
        };
        if binding.mutable {
            self.effects.reads |= variable;
        }
        value.clone()
    }

    /// The variable of an address, unless that has ended.
    fn alive(&mut self, address: &Address) -> Step<Variables> {
        match address.root {
            Root::Local { life, .. } if self.births.slots.get(life.index) == Some(&life.birth) => {
                Ok(Variables::local(life.index))
            }
            Root::Global { slot, .. } => Ok(Variables::global(slot)),
            Root::Constant { call, .. } if call.is_none_or(|call| self.calls.contains(&call)) => {
                Ok(Variables::default())
            }
            Root::Local { .. } | Root::Constant { .. } => self.undefined(Gap::DanglingPointer),
        }
    }

    pub(super) fn load(&mut self, address: &Address) -> Step<Value> {
        let variable = self.alive(address)?;
        self.effects.reads |= variable;
        let whole = match &address.root {
            Root::Local { life, .. } => &self.stack[life.index],
            Root::Global { slot, .. } => &self.globals[*slot],
            Root::Constant { value, .. } => value,
        };
        let part = address.path.iter().try_fold(whole, |value, part| part.of(value)).cloned();
        part.map_or_else(|| self.undefined(Gap::DanglingPointer), Ok)
    }

    pub(super) fn store(&mut self, address: &Address, value: Value) -> Step<()> {
        let variable = self.alive(address)?;
        self.effects.writes |= variable;
        let whole = match address.root {
            Root::Local { life, .. } => &mut self.stack[life.index],
            Root::Global { slot, .. } => &mut Arc::make_mut(&mut self.globals)[slot],
            Root::Constant { .. } => return self.undefined(Gap::ConstantStore),
        };
        let mut copied = 0;
        match address.path.iter().try_fold(whole, |value, part| part.of_mut(value, &mut copied)) {
            Some(part) => *part = value,
            None => return self.undefined(Gap::DanglingPointer),
        }
        self.spend_on_copy(copied)
    }

    /// The elements of a slice.
    pub(super) fn elements(&mut self, slice: &Slice) -> Step<Vec<Value>> {
        self.spend_on_copy(slice.len())?;
        let elements = self.load(&slice.array)?.elements().get(slice.range()).map(<[_]>::to_vec);
        elements.map_or_else(|| self.undefined(Gap::DanglingPointer), Ok)
    }

    /// Whether two pointers or two strings are equal. Nothing for other values.
    pub(super) fn refer_to_equals(&mut self, left: &Value, right: &Value) -> Step<Option<bool>> {
        Ok(match (left, right) {
            (Value::Pointer(a), Value::Pointer(b)) => {
                self.alive(a).and(self.alive(b))?;
                let is_one_constant = a == b && !matches!(a.root, Root::Constant { .. });
                self.gap_if(
                    !a.is_variable() && !b.is_variable() && !is_one_constant,
                    Gap::ConstantAddress,
                );
                Some(a == b)
            }
            (Value::Slice(a), Value::Slice(b)) if a.len() != b.len() => Some(false),
            (Value::Slice(a), Value::Slice(b)) => {
                let (a, b) = (self.elements(a)?, self.elements(b)?);
                if a.iter().chain(&b).any(|byte| *byte == Value::Undefined) {
                    return self.undefined(Gap::UndefinedRead);
                }
                Some(a == b)
            }
            _ => None,
        })
    }

    /// A place for a value that has no name. Unless it is a constant, it ends with the call.
    pub(super) fn temporary(&self, expr: &Expr, value: Value) -> Address {
        let call = self.calls.last().copied().filter(|_| !expr.facts.constant);
        Address::of(Root::Constant { value, call })
    }

    /// What an expression of a pointer type points to.
    pub(super) fn pointee(&mut self, pointer: &Expr) -> Step<Arc<Address>> {
        let Value::Pointer(address) = self.eval(pointer)? else {
            unreachable!("a checked pointer is one")
        };
        Ok(address)
    }

    /// Where an array or a struct is, which `base` is or points to.
    fn container(&mut self, base: &Expr) -> Step<Address> {
        if matches!(base.ty(), Type::Pointer(..)) {
            return self.pointee(base).map(Arc::unwrap_or_clone);
        }
        self.address(base)
    }

    /// All the elements of an array, a pointer to one or a slice.
    pub(super) fn view(&mut self, base: &Expr) -> Step<Slice> {
        if let Type::Array(_, length) = base.ty().pointee() {
            return Ok(Slice::whole(Arc::new(self.container(base)?), *length));
        }
        let Value::Slice(slice) = self.eval(base)? else { unreachable!("a checked slice is one") };
        Ok(slice)
    }

    /// Where the value of `place` is.
    pub(super) fn address(&mut self, place: &Expr) -> Step<Address> {
        let is_place = place.whole().is_some() && !place.is_length()
            || matches!(place.kind, ExprKind::Name(_) | ExprKind::Unwrap(_));
        if !is_place {
            let value = self.eval_to_store(place)?;
            return Ok(self.temporary(place, value));
        }
        self.step(place.facts.uses, |machine| machine.locate(place))
    }

    /// [`address`](Self::address), as part of a step that is being taken.
    pub(super) fn locate(&mut self, place: &Expr) -> Step<Address> {
        if let ExprKind::Field(base, name) = &place.kind {
            Ok(self.container(base)?.join(Part::named(name)))
        } else if let ExprKind::Index(base, index) = &place.kind {
            let mut operands = Operands::default();
            let view = operands.next(self, |machine| machine.view(base));
            let index = operands.next(self, |machine| machine.eval(index));
            let (view, index) = operands.finish(view.zip(index))?;
            let index = self.trap(arithmetic::index(&index, view.len()))?;
            Ok(view.into_element(index))
        } else if let ExprKind::Deref(pointer) = &place.kind {
            self.pointee(pointer).map(Arc::unwrap_or_clone)
        } else if let ExprKind::Unwrap(optional) = &place.kind {
            let address = self.address(optional)?;
            let value = self.load(&address).and_then(|value| self.defined(value))?;
            self.trap(arithmetic::unwrap(value)).map(|_| address)
        } else {
            Ok(Address::of(self.root(place)))
        }
    }

    /// `base[start..end]`.
    pub(super) fn slice(&mut self, base: &Expr, start: &Expr, end: Option<&Expr>) -> Step<Value> {
        let mut operands = Operands::default();
        let view = operands.next(self, |machine| machine.view(base));
        let start = operands.next(self, |machine| machine.eval(start));
        let end = operands.next(self, |machine| end.map(|end| machine.eval(end)).transpose());
        let ((view, start), end) = operands.finish(view.zip(start).zip(end))?;
        let range = self.trap(arithmetic::range(&start, end.as_ref(), view.len()))?;
        Ok(Value::Slice(view.part(range)))
    }
}
