//! What two reductions of one defect have in common.
//!
//! The program's shape is written out as a text, and that is hashed. Findings are stored and matched
//! by the hash, so the text is a stored format: each word of it is spelled out in this file, but
//! for operators and the names of spellings, which the language and the profiles fix.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use t27_lang::ast::{
    BinaryOp, Binding, Builtin, Expr, ExprKind, Field, Item, Iterable, Origin, Qualifier,
    RangeStyle, Stmt, StmtKind,
};
use t27_lang::{Access, Construct, Constructs, IntType, Program, Type};

use crate::{literal, size};

/// Hex digits in a fingerprint: short enough for a file name, and among a million findings a
/// collision is still unlikely.
const DIGITS: usize = 16;

/// The shape of a reduced program. It is written as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint(u64);

/// A text that is not a [`Fingerprint`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a fingerprint, which has {DIGITS} hex digits")]
pub struct InvalidFingerprint(String);

/// Hashes the shape of a program: its statements, operators, kinds of type and spellings.
///
/// It ignores names, layout, the order of items and of operands that commute, the widths of
/// integers, the lengths of arrays, and tests of the form `assert_eq(f(literals), literal)`. Of
/// constants it keeps only whether an operand is one, and then whether it is zero. It keeps the
/// sign of a type, and whether a cast widens, truncates or checks.
///
/// It does not say how an engine failed, so group findings by that as well.
pub fn fingerprint(program: &Program) -> Fingerprint {
    let items = program.module().items.iter().filter(|item| !literal::is_plain_test(item));
    let spellings =
        (program.constructs() & Constructs::spellings()).iter().map(|it| it.name().to_owned());
    let hash = blake3::hash(set(items.filter_map(item).chain(spellings)).as_bytes());
    let bytes = hash.as_bytes().iter().take(DIGITS / 2);
    Fingerprint(bytes.fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:0DIGITS$x}", self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = InvalidFingerprint;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_hex = text.len() == DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = u64::from_str_radix(text, 16).ok().filter(|_| is_hex);
        number.map(Self).ok_or_else(|| InvalidFingerprint(text.to_owned()))
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = InvalidFingerprint;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

fn list(members: impl Iterator<Item = String>) -> String {
    format!("({})", members.collect::<Vec<_>>().join(" "))
}

/// A list in which neither order nor repeats count.
fn set(members: impl Iterator<Item = String>) -> String {
    list(members.collect::<std::collections::BTreeSet<_>>().into_iter())
}

/// Nothing for a function that is only there because a test needs one to call.
fn item(item: &Item) -> Option<String> {
    Some(match item {
        Item::Struct(declared) => {
            format!("struct{}", set(declared.fields.iter().map(field)))
        }
        Item::Enum(declared) => if declared.has_tag { "enum" } else { "untagged" }.to_owned(),
        Item::Alias(alias) => format!("alias={}", ty(&alias.ty)),
        Item::Invariant(_) => format!("invariant{}", block(item.body())),
        Item::Bench(_) => format!("bench{}", block(item.body())),
        Item::Global(global) => declaration(global.mutable, global.ty.as_ref(), &global.value),
        Item::Function(function) => {
            // Scalar parameters show in the operators that read them.
            let types = function.parameters.iter().map(|parameter| &parameter.ty);
            let types: Vec<_> =
                types.chain([&function.result]).filter(|ty| !is_scalar(ty)).collect();
            let body = without_plain_return(&function.body);
            if body.is_empty() && types.is_empty() {
                return None;
            }
            format!("fn{}{}", set(types.into_iter().map(ty)), block(body))
        }
        Item::Test(_) => format!("test{}", block(item.body())),
        _ => unreachable!(),
    })
}

fn field(field: &Field) -> String {
    let default = field.default.as_ref().map(|default| format!("={}", expression(default)));
    ty(&field.ty) + &default.unwrap_or_default()
}

/// A function has to return something. Which constant or variable that is, is incidental.
fn without_plain_return(body: &[Stmt]) -> &[Stmt] {
    match body {
        [rest @ .., Stmt { kind: StmtKind::Return(Some(value)), .. }]
            if value.children().next().is_none()
                && !matches!(
                    value.kind,
                    ExprKind::Undefined | ExprKind::String(_) | ExprKind::Builtin(..)
                ) =>
        {
            rest
        }
        _ => body,
    }
}

fn is_scalar(ty: &Type) -> bool {
    ty.is_integer() || ty.is_float() || *ty == Type::Bool
}

fn ty(of: &Type) -> String {
    match of {
        Type::Int(int) => {
            let width = match int.bits() {
                _ if IntType::ALL.contains(int) => "",
                128 => "wide ",
                _ => "odd ",
            };
            format!("{width}{}", if int.is_signed() { "signed" } else { "unsigned" })
        }
        Type::F32 => "f32".to_owned(),
        Type::Pointer(pointee, it) => format!("*{}{}", access(*it), ty(pointee)),
        Type::Slice(element, it) => format!("[..]{}{}", access(*it), ty(element)),
        Type::Tuple(parts) => format!("tuple{}", set(parts.iter().map(ty))),
        Type::Alias(_) => "alias".to_owned(),
        Type::NamedArray(element, _) => format!("[name]{}", ty(element)),
        Type::Struct(_) => "struct".to_owned(),
        Type::Enum(_) => "enum".to_owned(),
        Type::Array(element, _) => format!("[]{}", ty(element)),
        Type::Optional(payload) => format!("?{}", ty(payload)),
        Type::Bool => "bool".to_owned(),
        Type::F64 => "f64".to_owned(),
        Type::Void => "void".to_owned(),
        Type::Null => "null".to_owned(),
        Type::UntypedInt => "untyped integer".to_owned(),
        Type::UntypedFloat => "untyped float".to_owned(),
        _ => unreachable!(),
    }
}

fn access(access: Access) -> &'static str {
    if access == Access::Const { "const " } else { "" }
}

fn declaration(mutable: bool, written: Option<&Type>, value: &Expr) -> String {
    let keyword = if mutable { "var" } else { "const" };
    format!("{keyword}:{}={}", written.map(ty).unwrap_or_default(), expression(value))
}

fn block(body: &[Stmt]) -> String {
    list(body.iter().map(statement))
}

fn statement(stmt: &Stmt) -> String {
    let head = match &stmt.kind {
        StmtKind::Let { mutable, ty, value, .. } => {
            return declaration(*mutable, ty.as_ref(), value);
        }
        StmtKind::Assign { op, .. } => format!("{}=", op.map_or("", |op| op.symbol())),
        StmtKind::If { capture, .. } => if capture.is_some() { "if||" } else { "if" }.to_owned(),
        StmtKind::While { step, .. } => format!("while{}", list(step.iter().map(|s| statement(s)))),
        StmtKind::For { over, .. } => loop_head(over).to_owned(),
        StmtKind::Break => "break".to_owned(),
        StmtKind::Continue => "continue".to_owned(),
        StmtKind::Return(_) => "return".to_owned(),
        StmtKind::Discard(_) => "discard".to_owned(),
        StmtKind::Assert(_) | StmtKind::AssertEq(..) => "assert".to_owned(),
        StmtKind::Call(_) => "call".to_owned(),
        StmtKind::Destructure { mutable, .. } => {
            if *mutable { "var()" } else { "const()" }.to_owned()
        }
        StmtKind::ForEach { .. } => "forEach".to_owned(),
        StmtKind::Defer(inner) => format!("defer {}", statement(inner)),
        StmtKind::Panic(_) => "panic".to_owned(),
        _ => unreachable!(),
    };
    let blocks = stmt.blocks().map(block);
    format!("{head}{}", list(stmt.expressions().map(expression).chain(blocks)))
}

fn loop_head(over: &Iterable) -> &'static str {
    match over {
        Iterable::Range(_, _, style) => match style {
            RangeStyle::Capture => "forCapture",
            RangeStyle::In => "forIn",
            _ => unreachable!(),
        },
        Iterable::Array(_) => "for",
        _ => unreachable!(),
    }
}

fn operand(expr: &Expr) -> String {
    if expr.kind == ExprKind::Int(0) {
        "zero".to_owned()
    } else if literal::is_literal(expr) {
        "constant".to_owned()
    } else {
        expression(expr)
    }
}

/// Whether a reduction may leave its operands in either order.
fn commutes(op: BinaryOp) -> bool {
    use BinaryOp::*;
    match op {
        Add | Mul | WrapAdd | WrapMul | BitAnd | BitOr | BitXor | Eq | Ne => true,
        Sub | WrapSub | Div | Rem | Shl | Shr | Lt | Le | Gt | Ge | And | Or => false,
        _ => unreachable!(),
    }
}

/// Whether the order of its children tells two defects apart.
fn is_ordered(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Binary(op, ..) => !commutes(*op),
        ExprKind::Builtin(builtin, ..) => !matches!(builtin, Builtin::Min | Builtin::Max),
        ExprKind::Unary(..)
        | ExprKind::Cast(..)
        | ExprKind::Index(..)
        | ExprKind::If(..)
        | ExprKind::Slice(..)
        | ExprKind::Power(..) => true,
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Name(_)
        | ExprKind::Variant(..)
        | ExprKind::BitCast(_)
        | ExprKind::Call(..)
        | ExprKind::Field(..)
        | ExprKind::Unwrap(_)
        | ExprKind::Switch(..)
        | ExprKind::Struct(..)
        | ExprKind::Array(..)
        | ExprKind::Repeat(..)
        | ExprKind::String(_)
        | ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::AddressOf(_)
        | ExprKind::Deref(_)
        | ExprKind::Tuple(_) => false,
        _ => unreachable!(),
    }
}

fn variable(binding: Binding) -> &'static str {
    match binding.origin {
        Origin::Global => "global",
        Origin::Capture => "capture",
        Origin::Local if binding.mutable => "var",
        Origin::Local => "const",
        Origin::Parameter => "value",
        _ => unreachable!(),
    }
}

fn cast(source: &Type, target: &Type) -> &'static str {
    let to = target.as_int();
    match source {
        Type::Int(from) if to.is_some_and(|to| from.widens_to(to)) => "widen",
        Type::Int(from) if to.is_some_and(|to| from.truncates_to(to)) => "truncate",
        Type::Int(_) | Type::UntypedInt => "cast",
        Type::Bool => "from-bool",
        Type::F32 | Type::F64 | Type::UntypedFloat => "from-float",
        Type::Void
        | Type::Pointer(..)
        | Type::Slice(..)
        | Type::Tuple(_)
        | Type::Alias(_)
        | Type::NamedArray(..)
        | Type::Null
        | Type::Struct(_)
        | Type::Enum(_)
        | Type::Array(..)
        | Type::Optional(_) => unreachable!("the checker casts no `{source}`"),
        _ => unreachable!(),
    }
}

fn expression(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Name(_) => variable(expr.facts.binding.expect("a checked name is bound")),
        ExprKind::Unary(op, _) => op.symbol(),
        ExprKind::Binary(op, ..) => op.symbol(),
        ExprKind::Cast(operand, _) => cast(operand.ty(), expr.ty()),
        ExprKind::Null => "null",
        ExprKind::Variant(qualifier, _) => match qualifier {
            Qualifier::Dot(_) => "value",
            Qualifier::Colons(_) => "::",
            Qualifier::Inferred => ".",
            _ => unreachable!(),
        },
        ExprKind::BitCast(_) => "bit-cast",
        ExprKind::Call(..) => "call",
        ExprKind::Field(..) if expr.is_length() => "len",
        ExprKind::Field(..) => "field",
        ExprKind::String(_) if expr.facts.uses.contains(Construct::StringEscape) => "escape",
        ExprKind::String(_) => "string",
        ExprKind::Suffixed(..) => "suffix",
        ExprKind::Undefined => "undefined",
        ExprKind::AddressOf(_) => "address",
        ExprKind::Deref(_) => "deref",
        ExprKind::Slice(..) => "slice",
        ExprKind::Tuple(_) => "tuple",
        ExprKind::Power(..) => "power",
        ExprKind::Builtin(builtin, ..) => builtin.name(),
        ExprKind::Index(..) => "index",
        ExprKind::Unwrap(_) => "unwrap",
        ExprKind::If(..) => "if",
        ExprKind::Switch(..) => "switch",
        ExprKind::Struct(..) => "struct",
        ExprKind::Array(None, _) => "array",
        ExprKind::Array(..) => "typed-array",
        ExprKind::Repeat(..) => "repeat",
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) => "value",
        _ => unreachable!(),
    };
    if !size::has_operands(expr) {
        let parts = expr.children().map(expression);
        return format!("{head}{}", if is_ordered(&expr.kind) { list(parts) } else { set(parts) });
    }
    let mixes = expr.children().any(|child| child.facts.uses.contains(Construct::MixedWidths));
    // The type of a comparison is in its operands; that of a shift's amount is incidental.
    let typed = if let ExprKind::Binary(op, left, right) = &expr.kind
        && op.is_comparison()
    {
        if left.ty().is_untyped() { right } else { left }
    } else {
        expr
    };
    let operands = expr.children().map(operand);
    let operands = if is_ordered(&expr.kind) { list(operands) } else { set(operands) };
    format!("{head}:{}{}{operands}", ty(typed.ty()), if mixes { ":mixed" } else { "" })
}
