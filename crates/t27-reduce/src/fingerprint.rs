//! What two reductions of one defect have in common.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use t27_lang::ast::{BinaryOp, Expr, ExprKind, Item, Iterable, Origin, Qualifier, Stmt, StmtKind};
use t27_lang::{Construct, Constructs, Program, Type};

use crate::{literal, size};

/// Hex digits in a fingerprint: short enough for a file name, and among a million findings a
/// collision is still unlikely.
const DIGITS: usize = 16;

/// The operators whose operands a reduction may leave in either order.
const COMMUTATIVE: &[BinaryOp] = {
    use BinaryOp::*;
    &[Add, Mul, WrapAdd, WrapMul, BitAnd, BitOr, BitXor, Eq, Ne]
};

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
        (program.constructs() & Constructs::spellings()).iter().map(|it| it.to_string());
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
            format!("struct{}", set(declared.fields.iter().map(|f| ty(&f.ty))))
        }
        Item::Enum(_) => "enum".to_owned(),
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
        _ => format!("test{}", block(item.body())),
    })
}

/// A function has to return something. Which constant or variable that is, is incidental.
fn without_plain_return(body: &[Stmt]) -> &[Stmt] {
    match body {
        [rest @ .., Stmt { kind: StmtKind::Return(Some(value)), .. }]
            if value.children().next().is_none() =>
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
        Type::Int(int) => if int.is_signed() { "signed" } else { "unsigned" }.to_owned(),
        Type::Struct(_) => "struct".to_owned(),
        Type::Enum(_) => "enum".to_owned(),
        Type::Array(element, _) => format!("[]{}", ty(element)),
        Type::Optional(payload) => format!("?{}", ty(payload)),
        other => other.to_string(),
    }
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
        StmtKind::For { over: Iterable::Range(_, _, style), .. } => format!("for{style:?}"),
        StmtKind::For { .. } => "for".to_owned(),
        StmtKind::Break => "break".to_owned(),
        StmtKind::Continue => "continue".to_owned(),
        StmtKind::Return(_) => "return".to_owned(),
        StmtKind::Discard(_) => "discard".to_owned(),
        StmtKind::Assert(_) | StmtKind::AssertEq(..) => "assert".to_owned(),
        _ => "call".to_owned(),
    };
    let blocks = stmt.blocks().map(block);
    format!("{head}{}", list(stmt.expressions().map(expression).chain(blocks)))
}

fn operand(expr: &Expr) -> String {
    match expr.kind {
        ExprKind::Int(0) => "zero".to_owned(),
        _ if literal::is_literal(expr) => "constant".to_owned(),
        _ => expression(expr),
    }
}

fn expression(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Name(_) => match expr.facts.binding.map(|b| (b.origin, b.mutable)) {
            Some((Origin::Global, _)) => "global",
            Some((Origin::Capture, _)) => "capture",
            Some((Origin::Local, true)) => "var",
            Some((Origin::Local, false)) => "const",
            _ => "value",
        },
        ExprKind::Unary(op, _) => op.symbol(),
        ExprKind::Binary(op, ..) => op.symbol(),
        ExprKind::Cast(operand, target) => match (operand.ty(), target) {
            (Type::Int(from), Type::Int(to)) if from.widens_to(*to) => "widen",
            (Type::Int(from), Type::Int(to)) if from.truncates_to(*to) => "truncate",
            (Type::Bool, _) => "from-bool",
            (from, _) if from.is_float() => "from-float",
            _ => "cast",
        },
        ExprKind::Null => "null",
        ExprKind::Variant(Qualifier::Colons(_), _) => "::",
        ExprKind::Variant(Qualifier::Inferred, _) => ".",
        ExprKind::BitCast(_) => "bit-cast",
        ExprKind::Call(..) => "call",
        ExprKind::Field(..) => "field",
        ExprKind::Index(..) => "index",
        ExprKind::Unwrap(_) => "unwrap",
        ExprKind::If(..) => "if",
        ExprKind::Switch(..) => "switch",
        ExprKind::Struct(..) => "struct",
        ExprKind::Array(None, _) => "array",
        ExprKind::Array(Some(_), _) => "typed-array",
        ExprKind::Repeat(..) => "repeat",
        _ => "value",
    };
    if !size::has_operands(expr) {
        return match expr.kind {
            ExprKind::Index(..) | ExprKind::If(..) => {
                format!("{head}{}", list(expr.children().map(expression)))
            }
            _ => format!("{head}{}", set(expr.children().map(expression))),
        };
    }
    let mixes = expr.children().any(|child| child.facts.uses.contains(Construct::MixedWidths));
    // The type of a comparison is in its operands; that of a shift's amount is incidental.
    let typed = match &expr.kind {
        ExprKind::Binary(op, left, right) if op.is_comparison() => {
            if left.ty().is_untyped() {
                right
            } else {
                left
            }
        }
        _ => expr,
    };
    let operands = expr.children().map(operand);
    let commutes = matches!(expr.kind, ExprKind::Binary(op, ..) if COMMUTATIVE.contains(&op));
    let operands = if commutes { set(operands) } else { list(operands) };
    format!("{head}:{}{}{operands}", ty(typed.ty()), if mixes { ":mixed" } else { "" })
}
