//! The invariants, benches and small tests that stand beside the test of the checksum.
//!
//! Each states one fact: the result of a function on constants, or failing that the value of a
//! constant. Zig runs an invariant while it compiles, so the function uses no `var` of the module,
//! calls nothing, and takes few steps.

use t27_lang::ast::{BinaryOp, Expr, ExprKind, Function, Item, Stmt, StmtKind, Test};
use t27_lang::stepwise::Machine;
use t27_lang::{Construct as C, Fuel, Type};

use super::Builder;
use crate::probability::PROBABILITY;

/// Fewer than the 1,000 backward branches that zig allows itself while it compiles.
const COMPILE_TIME_FUEL: Fuel = Fuel(900);

/// Makes a root of its body.
type Kind = fn(Test) -> Item;

impl Builder<'_, '_> {
    /// The further roots of a module of these `items`.
    pub(super) fn roots(&mut self, items: &[Item]) -> Vec<Item> {
        let kinds: [(Kind, _, _); 3] = [
            (Item::Invariant, "holds", self.swarm.has(C::Invariant)),
            (Item::Bench, "speed", self.swarm.has(C::Bench)),
            (Item::Test, "w", self.swarm.has(C::TestStatements)),
        ];
        let root = |(kind, name, wanted): (Kind, &str, bool)| {
            (wanted && self.random.chance(PROBABILITY.further_root)).then_some(())?;
            let mut test = Test::new(name.into(), self.fact(items)?);
            self.checker.invariant(&mut test).ok()?;
            Some(kind(test)).filter(|item| self.filter.admits_item(item, &self.fields))
        };
        kinds.into_iter().filter_map(root).collect()
    }

    /// `const r: T = value; assert(r == literal);`
    fn fact(&mut self, items: &[Item]) -> Option<Vec<Stmt>> {
        let is_pure = |item: &&Item| {
            let uses = item.constructs();
            !uses.contains(C::VarGlobal) && !uses.contains(C::Call)
        };
        let pure = items.iter().filter(is_pure).filter_map(|item| {
            if let Item::Function(function) = item { Some(function) } else { None }
        });
        let pure: Vec<_> = pure.filter(|function| function.result.is_integer()).collect();
        let called = self.random.pick(&pure).and_then(|function| self.constant_call(function));
        let (ty, value, result) = called.or_else(|| {
            let int = self.int_type();
            let value = self.some_int(int);
            Some((int.into(), Expr::int(value), value))
        })?;
        let holds = Expr::name("r".into()).binary(BinaryOp::Eq, Expr::int(result));
        let given = StmtKind::Let { name: "r".into(), mutable: false, ty: Some(ty), value };
        Some(vec![given.into(), StmtKind::Assert(holds).into()])
    }

    /// A call of `function` on literals, with its type and its value.
    fn constant_call(&mut self, function: &Function) -> Option<(Type, Expr, i128)> {
        let arguments = function.parameters.iter().map(|parameter| {
            let ty = self.checker.resolve(&parameter.ty).ok()?;
            self.some_literal(&ty)
        });
        let arguments = arguments.collect::<Option<_>>()?;
        let mut call = Expr::from(ExprKind::Call(function.name.clone(), arguments));
        self.checker.expression(&mut call, None).ok()?;
        let mut machine = Machine::new(&self.functions, COMPILE_TIME_FUEL);
        let result = machine.evaluate(&call, &self.state).ok()?.as_int()?;
        machine.gaps().is_empty().then(|| (function.result.clone(), call, result))
    }
}
