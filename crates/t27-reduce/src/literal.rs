//! Writing values as literals.

use t27_lang::ast::{Expr, ExprKind, Field, Item, Module, Qualifier, StmtKind};
use t27_lang::{IntType, Name, Type, Value};

/// Whether an expression is made of literals alone, with no operator.
pub(crate) fn is_literal(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::String(_)
        | ExprKind::Variant(..) => true,
        ExprKind::Struct(..) | ExprKind::Array(..) | ExprKind::Repeat(..) | ExprKind::Tuple(_) => {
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
        | ExprKind::Switch(..)
        | ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::AddressOf(_)
        | ExprKind::Deref(_)
        | ExprKind::Slice(..)
        | ExprKind::Power(..)
        | ExprKind::Builtin(..) => false,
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

/// The literal for `value`. There is none for a float that is not finite, for `void`, or for what
/// points to a variable.
pub(crate) fn of(module: &Module, ty: &Type, value: &Value) -> Option<Expr> {
    let ty = &module.resolve(ty);
    let kind = match value {
        Value::Null => ExprKind::Null,
        Value::Bool(value) => ExprKind::Bool(*value),
        Value::Int(value) => ExprKind::Int(*value),
        Value::Float(value) => value.is_finite().then_some(ExprKind::Float(*value))?,
        Value::Variant(name) => {
            let Type::Enum(ty) = ty.payload() else { return None };
            ExprKind::Variant(Qualifier::Dot(ty.clone()), name.clone())
        }
        Value::Slice(slice) if ty.payload().is_string() => {
            let bytes = slice.constant()?.iter().map(|byte| u8::try_from(byte.as_int()?).ok());
            let text = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
            ExprKind::String(text.into())
        }
        Value::Array(values) if matches!(ty.payload(), Type::Tuple(_)) => {
            let parts = ty.payload().parts().iter().zip(values.iter());
            ExprKind::Tuple(parts.map(|(ty, value)| of(module, ty, value)).collect::<Option<_>>()?)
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
        Value::Void | Value::Huge(_) | Value::Undefined | Value::Pointer(_) | Value::Slice(_) => {
            return None;
        }
        _ => unreachable!(),
    };
    Some(kind.into())
}

/// A literal of type `ty` whose numbers are all `number`.
pub(crate) fn filled(module: &Module, ty: &Type, number: u8) -> Option<Expr> {
    let ty = &module.resolve(ty);
    let kind = match ty.payload() {
        Type::Bool => ExprKind::Bool(number != 0),
        Type::Int(int) => ExprKind::Int(int.max_value().min(number.into())),
        Type::UntypedInt => ExprKind::Int(number.into()),
        Type::F32 | Type::F64 | Type::UntypedFloat => ExprKind::Float(number.into()),
        string if string.is_string() => ExprKind::String("a".repeat(number.into()).into()),
        Type::Tuple(parts) => ExprKind::Tuple(
            parts.iter().map(|ty| filled(module, ty, number)).collect::<Option<_>>()?,
        ),
        Type::Pointer(..) | Type::Slice(..) if matches!(ty, Type::Optional(_)) => ExprKind::Null,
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
        Type::Void
        | Type::Null
        | Type::Optional(_)
        | Type::Pointer(..)
        | Type::Slice(..)
        | Type::Alias(_)
        | Type::NamedArray(..) => return None,
        _ => unreachable!(),
    };
    Some(kind.into())
}

/// The literal for a value that was seen. Where none was, it holds ones: they divide, and seldom
/// overflow.
pub(crate) fn seen_or_any(module: &Module, ty: &Type, seen: Option<&Value>) -> Option<Expr> {
    seen.and_then(|value| of(module, ty, value)).or_else(|| filled(module, ty, 1))
}

/// The integer type that `expr` has in its context, in an optional too.
pub(crate) fn int_type(expr: &Expr) -> Option<IntType> {
    expr.type_in_context().payload().as_int()
}
