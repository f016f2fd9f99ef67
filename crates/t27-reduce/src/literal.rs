//! Writing values as literals, and knowing the type that a literal takes.

use std::collections::HashMap;

use t27_lang::ast::{Expr, ExprKind, Field, Item, Module, Qualifier, StmtKind};
use t27_lang::{IntType, Name, Type, Value, visit};

use crate::tree::{Node, NodeId};

/// Whether an expression is made of literals alone, with no operator.
pub(crate) fn is_literal(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Variant(..) => true,
        ExprKind::Struct(..) | ExprKind::Array(..) | ExprKind::Repeat(..) => {
            expr.children().all(is_literal)
        }
        ExprKind::Name(_)
        | ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Cast(..)
        | ExprKind::BitCast(_)
        | ExprKind::Call(..)
        | ExprKind::Field(..)
        | ExprKind::Index(..)
        | ExprKind::Unwrap(_)
        | ExprKind::If(..)
        | ExprKind::Switch(..) => false,
        _ => unreachable!(),
    }
}

/// Whether an item is a test of the one form that every back end can run:
/// `assert_eq(f(literals), literal)`.
pub(crate) fn is_plain_test(item: &Item) -> bool {
    let (Item::Test(_), [only]) = (item, item.body()) else { return false };
    let StmtKind::AssertEq(call, expected) = &only.kind else { return false };
    matches!(call.kind, ExprKind::Call(..)) && call.children().chain([expected]).all(is_literal)
}

/// The fields of the struct `name`.
pub(crate) fn fields<'a>(module: &'a Module, name: &Name) -> &'a [Field] {
    let found = module.items.iter().find_map(|item| {
        let Item::Struct(declared) = item else { return None };
        (declared.name == *name).then_some(&declared.fields[..])
    });
    found.unwrap_or_default()
}

/// The literal for `value`. There is none for a float that is not finite, nor for `void`.
pub(crate) fn of(module: &Module, ty: &Type, value: &Value) -> Option<Expr> {
    let kind = match value {
        Value::Null => ExprKind::Null,
        Value::Bool(value) => ExprKind::Bool(*value),
        Value::Int(value) => ExprKind::Int(*value),
        Value::Float(value) => value.is_finite().then_some(ExprKind::Float(*value))?,
        Value::Variant(name) => {
            let Type::Enum(ty) = ty.payload() else { return None };
            ExprKind::Variant(Qualifier::Dot(ty.clone()), name.clone())
        }
        Value::Array(values) => {
            let Type::Array(element, _) = ty.payload() else { return None };
            let elements = values.iter().map(|value| of(module, element, value));
            ExprKind::Array(None, elements.collect::<Option<_>>()?)
        }
        Value::Struct(_) => {
            let Type::Struct(name) = ty.payload() else { return None };
            let given = (fields(module, name).iter())
                .map(|f| Some((f.name.clone(), of(module, &f.ty, value.field(&f.name)?)?)));
            ExprKind::Struct(name.clone(), given.collect::<Option<_>>()?)
        }
        Value::Void => return None,
        _ => unreachable!(),
    };
    Some(kind.into())
}

/// A literal of type `ty` whose numbers are all `number`.
pub(crate) fn filled(module: &Module, ty: &Type, number: u8) -> Option<Expr> {
    let kind = match ty.payload() {
        Type::Bool => ExprKind::Bool(number != 0),
        Type::Int(_) | Type::UntypedInt => ExprKind::Int(number.into()),
        Type::F64 | Type::UntypedFloat => ExprKind::Float(number.into()),
        Type::Enum(name) => module.items.iter().find_map(|item| {
            let Item::Enum(declared) = item else { return None };
            let first = declared.variants.first().filter(|_| declared.name == *name)?;
            Some(ExprKind::Variant(Qualifier::Dot(name.clone()), first.clone()))
        })?,
        Type::Array(element, length) => {
            ExprKind::Array(None, vec![filled(module, element, number)?; *length])
        }
        Type::Struct(name) => {
            let given = (fields(module, name).iter())
                .map(|field| Some((field.name.clone(), filled(module, &field.ty, number)?)));
            ExprKind::Struct(name.clone(), given.collect::<Option<_>>()?)
        }
        Type::Void | Type::Null | Type::Optional(_) => return None,
        _ => unreachable!(),
    };
    Some(kind.into())
}

/// The literal for a value that was seen. Where none was, it holds ones: they divide, and seldom
/// overflow.
pub(crate) fn seen_or_any(module: &Module, ty: &Type, seen: Option<&Value>) -> Option<Expr> {
    seen.and_then(|value| of(module, ty, value)).or_else(|| filled(module, ty, 1))
}

/// The type that its context gives to each expression which has a context. The checker leaves
/// that out for untyped literals.
pub(crate) struct Contexts(HashMap<NodeId, Type>);

impl Contexts {
    pub(crate) fn of(module: &Module) -> Self {
        let mut contexts = Self(HashMap::new());
        for item in &module.items {
            if let Item::Global(global) = item {
                global.ty.iter().for_each(|ty| contexts.note(&global.value, ty));
            }
            for stmt in visit::statements_in(item.body()) {
                match (&stmt.kind, item) {
                    (StmtKind::Let { ty: Some(ty), value, .. }, _) => contexts.note(value, ty),
                    (StmtKind::Assign { target: left, value: right, .. }, _)
                    | (StmtKind::AssertEq(left, right), _) => contexts.note(right, left.ty()),
                    (StmtKind::Return(Some(value)), Item::Function(function)) => {
                        contexts.note(value, &function.result);
                    }
                    _ => {}
                }
            }
            item.walk_expressions(&mut |expr| contexts.note_children(module, expr));
        }
        contexts
    }

    /// The type of `expr`: its own, or if it has none, that of its context.
    pub(crate) fn type_of<'a>(&'a self, expr: &'a Expr) -> &'a Type {
        self.0.get(&expr.id()).filter(|_| expr.ty().is_untyped()).unwrap_or(expr.ty())
    }

    /// The integer type of `expr`, in an optional too.
    pub(crate) fn int_of(&self, expr: &Expr) -> Option<IntType> {
        self.type_of(expr).payload().as_int()
    }

    fn note(&mut self, expr: &Expr, ty: &Type) {
        self.0.insert(expr.id(), ty.clone());
    }

    fn note_children(&mut self, module: &Module, expr: &Expr) {
        let own = self.type_of(expr).clone();
        match &expr.kind {
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                self.note(left, right.ty());
                self.note(right, left.ty());
            }
            ExprKind::Call(name, arguments) => {
                let called = module.functions().filter(|function| function.name == *name);
                for (argument, field) in arguments.iter().zip(called.flat_map(|f| &f.parameters)) {
                    self.note(argument, &field.ty);
                }
            }
            ExprKind::Struct(name, given) => {
                for (field, value) in given {
                    let declared = fields(module, name).iter().filter(|f| f.name == *field);
                    declared.for_each(|declared| self.note(value, &declared.ty));
                }
            }
            ExprKind::Index(_, index) => self.note(index, &IntType::Usize.into()),
            ExprKind::Array(..) | ExprKind::Repeat(..) => {
                let element = own.inner().unwrap_or(&own);
                expr.children().for_each(|child| self.note(child, element));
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
            | ExprKind::Field(..)
            | ExprKind::Unwrap(_)
            | ExprKind::If(..)
            | ExprKind::Switch(..) => expr.children().for_each(|child| self.note(child, &own)),
            _ => unreachable!(),
        }
    }
}
