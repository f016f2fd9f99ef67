//! Locals that are declared in a way of their own, and stores that are.
//!
//! Each is a short run of statements, since one alone would be invalid or show nothing: an
//! `undefined` needs its stores, and a 128-bit integer the operation that fills its upper half.

use t27_lang::ast::BinaryOp::{Add, BitXor, Div, Mul, Shl, Shr, Sub, WrapMul};
use t27_lang::ast::{Builtin, Expr, ExprKind, StmtKind};
use t27_lang::{IntType, Name, Type};

use super::builtin::call;
use super::{Access, Builder, RUN};
use crate::probability::PROBABILITY;

impl Builder<'_, '_> {
    /// `var v: T = undefined;`, which nothing may read until all its parts are stored.
    pub(super) fn undefined_local(&mut self) -> Option<()> {
        let ty = self.plain_type();
        let by_parts = self.random.chance(PROBABILITY.undefined_filled_by_parts);
        let name = self.declare("z", true, Some(ty.clone()), ExprKind::Undefined.into())?;
        self.restrict_last(Access::Hidden);
        let (whole, slot) = (Expr::name(name), self.frame.locals.len() - 1);
        let parts = if by_parts { self.parts(&whole, &ty) } else { Vec::new() };
        for (target, ty) in if parts.is_empty() { vec![(whole.clone(), ty)] } else { parts } {
            let value = self.expr_for(&ty, 1)?.expr;
            self.push(StmtKind::Assign { target, op: None, value })?;
        }
        self.frame.locals[slot].access = Access::Write;
        self.mark_pending(whole);
        Some(())
    }

    /// `const (a, b) = value;`
    pub(super) fn destructure(&mut self) -> Option<()> {
        let ty = self.type_where(|ty| matches!(ty, Type::Tuple(_)))?;
        let called = self.call_for(&ty, 1).map(|call| call.expr);
        let value = called.or_else(|| Some(self.typed(&ty, 1)?.expr))?;
        self.bind_parts(&ty, value)
    }

    pub(super) fn bind_parts(&mut self, ty: &Type, value: Expr) -> Option<()> {
        let names: Vec<_> = ty.parts().iter().map(|_| self.local_name("v")).collect();
        let mutable = self.random.chance(self.swarm.mutable);
        self.push(StmtKind::Destructure { names: names.clone(), mutable, value })?;
        names.into_iter().for_each(|name| self.mark_pending(Expr::name(name)));
        Some(())
    }

    /// Arithmetic in 128 bits. Its locals stay hidden from the other rows, which steer in `i128`.
    pub(super) fn wide_arithmetic(&mut self, wide: IntType) -> Option<()> {
        let mut operand = || {
            let narrow = self.int_type_where(|int| int.widens_to(wide))?;
            let value = self.typed(&narrow.into(), 1)?.expr;
            let name = self.declare("w", true, Some(wide.into()), value)?;
            self.restrict_last(Access::Hidden);
            Some(Expr::name(name))
        };
        let (left, right) = (operand()?, operand()?);
        let factor = Expr::int(self.some_int(IntType::I64).abs());
        let product = left.binary(self.random.one_of([Mul, Mul, WrapMul]), factor);
        let value = match self.random.below(6) {
            0 => call(Builtin::DivTrunc, [product, right]),
            1 => product.binary(Shr, Expr::int(self.edge_of(1, 127))).binary(Add, right),
            2 => right.binary(Shl, Expr::int(self.edge_of(1, 127))).binary(BitXor, product),
            _ => product.binary(self.random.one_of([Add, Sub, Mul, Div]), right),
        };
        self.local(false, Some(wide.into()), value)?;
        self.restrict_last(Access::Hidden);
        Some(())
    }

    /// `var n = 7;`
    pub(super) fn untyped_var(&mut self) -> Option<()> {
        let int = self.random.one_of([IntType::U8, IntType::U32, IntType::U32, IntType::U64]);
        let value = Expr::int(self.some_int(int));
        let name = Expr::name(self.local(true, None, value)?);
        // Its value alone would not show which width it got.
        self.observe(name.binary(WrapMul, Expr::int(u32::MAX.into())));
        Some(())
    }

    /// `const v: T = 1 << n;`
    pub(super) fn literal_shift(&mut self) -> Option<()> {
        let int = self.int_type();
        let amount = self.run_time_place(&|ty| ty.as_int().is_some())?;
        let amount = self.within(amount, 0, i128::from(int.bits()) - 1)?.expr;
        let (literal, op) =
            self.random.one_of([(1, Shl), (1, Shl), (3, Shl), (int.max_value(), Shr)]);
        self.local(false, Some(int.into()), Expr::int(literal).binary(op, amount)).map(drop)
    }

    /// A typed constant that goes into a type which does not hold all of its own.
    pub(super) fn narrowed_constant(&mut self) -> Option<()> {
        let from = self.int_type();
        let to = self.int_type_where(|to| !from.widens_to(to))?;
        let value = self.some_int(to).clamp(from.min_value(), from.max_value());
        let constant = self.declare("c", false, Some(from.into()), Expr::int(value))?;
        self.local(true, Some(to.into()), Expr::name(constant)).map(drop)
    }

    /// A local with the name of a function.
    pub(super) fn shadowing_local(&mut self) -> Option<()> {
        let function = self.random.pick(&self.functions.0).map(|function| function.name.clone());
        let (name, ty) = (function.unwrap_or_else(|| Name::from(RUN)), self.any_type());
        let (value, mutable) =
            (self.expr_for(&ty, 1)?.expr, self.random.chance(self.swarm.mutable));
        self.push(StmtKind::Let { name: name.clone(), mutable, ty: Some(ty), value })?;
        self.mark_pending(Expr::name(name));
        Some(())
    }

    /// A store to a parameter, or to a part of one, which the caller must not see.
    pub(super) fn assigned_parameter(&mut self) -> Option<()> {
        let parameter = self.random.pick(&self.frame.locals[..self.frame.parameters])?.clone();
        let name = Expr::name(parameter.name);
        self.somewhere(|builder| {
            let target = builder.part_of(name, parameter.ty, Access::Write, &|_| true)?;
            builder.overwrite(target.expr)
        })
    }

    /// A deferred store, which never happens.
    pub(super) fn deferred_store(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &|_| true)?.expr;
        // `defer (` would start a call.
        (!target.to_string().starts_with('(')).then_some(())?;
        let value = self.expr_for(&target.ty().clone(), 1)?.expr;
        let store = StmtKind::Assign { target: target.clone(), op: None, value };
        self.push(StmtKind::Defer(Box::new(store.into())))?;
        self.mark_pending(target);
        Some(())
    }
}
