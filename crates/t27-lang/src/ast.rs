//! The syntax tree. The checker fills in the [`Facts`] of each expression.

mod expr;
mod id;
mod item;
mod operator;
mod stmt;

pub use expr::{Arm, Binding, Expr, ExprKind, Facts, Origin, Pattern, Qualifier};
pub use id::NodeId;
pub use item::{Enum, Field, Function, Global, Item, Module, Struct, Test};
pub use operator::{BinaryOp, UnaryOp};
pub use stmt::{Iterable, RangeStyle, Stmt, StmtKind};
