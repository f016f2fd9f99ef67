//! Writing a syntax tree as t27 source, one statement a line, so that a line names a trap site.

use std::fmt::{Display, Formatter, Result};

use crate::ast::{
    BinaryOp, Expr, ExprKind, Field, Item, Iterable, Module, Pattern, Qualifier, RangeStyle, Stmt,
    StmtKind, UnaryOp,
};
use crate::name::Name;
use crate::parse::is_identifier;
use crate::types::Type;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "module {};", self.name)?;
        self.items.iter().try_for_each(|item| writeln!(f, "{item}"))
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Struct(declared) => {
                write!(f, "pub struct {} {{ ", declared.name)?;
                declared.fields.iter().try_for_each(|field| write!(f, "{field}, "))?;
                f.write_str("}")
            }
            Self::Enum(declared) => {
                write!(f, "pub const {} = enum({}) {{ ", declared.name, declared.tag)?;
                list(f, &declared.variants)?;
                f.write_str(" };")
            }
            Self::Global(global) => {
                declaration(f, &global.name, global.mutable, global.ty.as_ref(), &global.value)
            }
            Self::Function(function) => {
                write!(f, "fn {}(", function.name)?;
                list(f, &function.parameters)?;
                write!(f, ") -> {} ", function.result)?;
                block(f, &function.body, 0)
            }
            Self::Test(test) => {
                let quote = if is_identifier(test.name.as_str()) { "" } else { "\"" };
                write!(f, "test {quote}{}{quote} ", test.name)?;
                block(f, &test.body, 0)
            }
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}: {}", self.name, self.ty)
    }
}

impl Display for Stmt {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        statement(f, self, 0)
    }
}

fn list(f: &mut Formatter<'_>, members: &[impl Display]) -> Result {
    for (index, member) in members.iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        member.fmt(f)?;
    }
    Ok(())
}

fn declaration(
    f: &mut Formatter<'_>,
    name: &Name,
    mutable: bool,
    ty: Option<&Type>,
    value: &Expr,
) -> Result {
    write!(f, "{} {name}", if mutable { "var" } else { "const" })?;
    if let Some(ty) = ty {
        write!(f, ": {ty}")?;
    }
    write!(f, " = {value};")
}

fn block(f: &mut Formatter<'_>, body: &[Stmt], depth: usize) -> Result {
    let indent = |f: &mut Formatter<'_>, depth| (0..depth).try_for_each(|_| f.write_str("    "));
    f.write_str("{\n")?;
    for stmt in body {
        indent(f, depth + 1)?;
        statement(f, stmt, depth + 1)?;
        f.write_str("\n")?;
    }
    indent(f, depth)?;
    f.write_str("}")
}

fn assignment(f: &mut Formatter<'_>, target: &Expr, op: Option<BinaryOp>, value: &Expr) -> Result {
    write!(f, "{target} {}= {value}", op.map_or("", BinaryOp::symbol))
}

fn statement(f: &mut Formatter<'_>, stmt: &Stmt, depth: usize) -> Result {
    match &stmt.kind {
        StmtKind::Let { name, mutable, ty, value } => {
            declaration(f, name, *mutable, ty.as_ref(), value)
        }
        StmtKind::Assign { target, op, value } => {
            assignment(f, target, *op, value)?;
            f.write_str(";")
        }
        StmtKind::If { condition, capture, then, otherwise } => {
            write!(f, "if ({condition}) ")?;
            if let Some(capture) = capture {
                write!(f, "|{capture}| ")?;
            }
            block(f, then, depth)?;
            if !otherwise.is_empty() {
                f.write_str(" else ")?;
            }
            match otherwise.as_slice() {
                [] => Ok(()),
                [next @ Stmt { kind: StmtKind::If { .. }, .. }] => statement(f, next, depth),
                _ => block(f, otherwise, depth),
            }
        }
        StmtKind::While { condition, step, body } => {
            write!(f, "while ({condition}) ")?;
            if let Some(StmtKind::Assign { target, op, value }) = step.as_ref().map(|s| &s.kind) {
                f.write_str(": (")?;
                assignment(f, target, *op, value)?;
                f.write_str(") ")?;
            }
            block(f, body, depth)
        }
        StmtKind::For { capture, over, body } => {
            match over {
                Iterable::Array(array) => write!(f, "for ({array}) |{capture}| ")?,
                Iterable::Range(start, end, RangeStyle::Capture) => {
                    write!(f, "for ({}..{}) |{capture}| ", Tight(start), Tight(end))?;
                }
                Iterable::Range(start, end, RangeStyle::In) => {
                    write!(f, "for {capture} in {}..{} ", Tight(start), Tight(end))?;
                }
            }
            block(f, body, depth)
        }
        StmtKind::Break => f.write_str("break;"),
        StmtKind::Continue => f.write_str("continue;"),
        StmtKind::Return(None) => f.write_str("return;"),
        StmtKind::Return(Some(value)) => write!(f, "return {value};"),
        StmtKind::Call(call) => write!(f, "{call};"),
        StmtKind::Discard(value) => write!(f, "_ = {value};"),
        StmtKind::Assert(condition) => write!(f, "assert({condition});"),
        StmtKind::AssertEq(left, right) => write!(f, "assert_eq({left}, {right});"),
    }
}

/// An operand, in parentheses unless it is a name, a call, a path or a literal without a sign.
struct Tight<'a>(&'a Expr);

impl Display for Tight<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let bare = match &self.0.kind {
            ExprKind::Int(value) => *value >= 0,
            ExprKind::Float(value) => value.is_sign_positive(),
            ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Cast(..)
            | ExprKind::If(..)
            | ExprKind::Switch(..)
            | ExprKind::Struct(..)
            | ExprKind::Array(..)
            | ExprKind::Repeat(..) => false,
            _ => true,
        };
        if bare { self.0.fmt(f) } else { write!(f, "({})", self.0) }
    }
}

/// Writes an operand of `parent`. Parentheses are left out only where arithmetic's precedence,
/// which C, Zig and Rust share, makes them needless.
fn operand(f: &mut Formatter<'_>, expr: &Expr, parent: BinaryOp, is_left: bool) -> Result {
    let additive = BinaryOp::Add.precedence();
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) => expr.fmt(f),
        ExprKind::Binary(op, ..)
            if parent.precedence() == additive
                && op.precedence() + u8::from(is_left) > additive =>
        {
            expr.fmt(f)
        }
        _ => Tight(expr).fmt(f),
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            ExprKind::Int(value) => value.fmt(f),
            ExprKind::Float(value) => {
                // Rust writes 1e300; a t27 float always has its point.
                let text = format!("{value:?}");
                f.write_str(&if text.contains('.') { text } else { text.replace('e', ".0e") })
            }
            ExprKind::Bool(value) => value.fmt(f),
            ExprKind::Null => f.write_str("null"),
            ExprKind::Name(name) => name.fmt(f),
            ExprKind::Variant(Qualifier::Dot(ty), name) => write!(f, "{ty}.{name}"),
            ExprKind::Variant(Qualifier::Colons(ty), name) => write!(f, "{ty}::{name}"),
            ExprKind::Variant(Qualifier::Inferred, name) => write!(f, ".{name}"),
            // `-5` would read back as one literal.
            ExprKind::Unary(UnaryOp::Neg, inner)
                if matches!(inner.kind, ExprKind::Int(_) | ExprKind::Float(_)) =>
            {
                write!(f, "-({inner})")
            }
            ExprKind::Unary(op, inner) => write!(f, "{}{}", op.symbol(), Tight(inner)),
            ExprKind::Binary(op, left, right) => {
                operand(f, left, *op, true)?;
                write!(f, " {} ", op.symbol())?;
                operand(f, right, *op, false)
            }
            ExprKind::Cast(inner, ty) => write!(f, "{} as {ty}", Tight(inner)),
            ExprKind::BitCast(inner) => write!(f, "@bitCast({inner})"),
            ExprKind::Call(name, arguments) => {
                write!(f, "{name}(")?;
                list(f, arguments)?;
                f.write_str(")")
            }
            ExprKind::Field(base, name) => write!(f, "{}.{name}", Tight(base)),
            ExprKind::Index(base, index) => write!(f, "{}[{index}]", Tight(base)),
            ExprKind::Unwrap(base) => write!(f, "{}.?", Tight(base)),
            ExprKind::If(condition, then, otherwise) => {
                write!(f, "if ({condition}) ")?;
                match then.kind {
                    ExprKind::If(..) => write!(f, "({then}) else {otherwise}"),
                    _ => write!(f, "{then} else {otherwise}"),
                }
            }
            ExprKind::Switch(subject, arms) => {
                write!(f, "switch ({subject}) {{ ")?;
                arms.iter().try_for_each(|arm| write!(f, "{} => {}, ", arm.pattern, arm.value))?;
                f.write_str("}")
            }
            ExprKind::Struct(name, fields) => {
                write!(f, "{name} {{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{} {name}: {value}", if index == 0 { "" } else { "," })?;
                }
                f.write_str(" }")
            }
            ExprKind::Array(None, elements) => {
                f.write_str("[")?;
                list(f, elements)?;
                f.write_str("]")
            }
            ExprKind::Array(Some(ty), elements) => {
                write!(f, "[_]{ty}{{ ")?;
                list(f, elements)?;
                f.write_str(" }")
            }
            ExprKind::Repeat(element, count) => write!(f, "[{element}; {count}]"),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Variant(name) => write!(f, ".{name}"),
            Self::Else => f.write_str("else"),
        }
    }
}
