//! The syntax tree. The checker fills in the [`Facts`] of each expression.

mod builtin;
mod expr;
mod id;
mod item;
mod operator;
mod stmt;

pub use builtin::Builtin;
pub use expr::{Arm, Binding, Expr, ExprKind, Facts, Origin, Pattern, Qualifier};
pub(crate) use expr::{Conversion, Note};
pub use id::NodeId;
pub use item::{Alias, Enum, Field, Function, Global, Item, Module, Struct, Test};
pub use operator::{BinaryOp, UnaryOp};
pub use stmt::{Iterable, RangeStyle, Stmt, StmtKind};
