//! The tags that a run gives: what the operands of an operation were.
//!
//! Most defects of an operator bite only on some values. The model reports each integer operation
//! that it performs, and those on such values are noted here, so that a trigger can leave the other
//! runs of the same shape in the programs.

use t27_lang::ast::{BinaryOp, Expr, Function, Item, Module};
use t27_lang::stepwise::{Functions, Machine, Operation, State};
use t27_lang::{Ending, Fuel, Name, Trap};

use super::tag::Tag;
use crate::CASE_FUEL;

/// The operations that had such operands. A node is known by its address, since one that is still
/// being built has no id; so the tree that is matched must be the very tree that ran.
#[derive(Debug, Default)]
pub(crate) struct Values(Vec<(usize, Tag)>);

fn address(expr: &Expr) -> usize {
    std::ptr::from_ref(expr).addr()
}

/// The result in exact integers, if an `i128` holds it. For `%` that is the quotient.
#[expect(clippy::wildcard_enum_match_arm, reason = "no other operator can overflow")]
fn exact(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    match op {
        BinaryOp::Add | BinaryOp::WrapAdd => left.checked_add(right),
        BinaryOp::Sub | BinaryOp::WrapSub => left.checked_sub(right),
        BinaryOp::Mul | BinaryOp::WrapMul => left.checked_mul(right),
        BinaryOp::Shl => left.checked_mul(2_i128.checked_pow(right.try_into().ok()?)?),
        BinaryOp::Div | BinaryOp::Rem if right == -1 => left.checked_neg(),
        _ => Some(0),
    }
}

impl Values {
    pub(crate) const NONE: &'static Self = &Self(Vec::new());

    /// Gives `run` a machine, and notes what that performs if the values are `wanted`.
    pub(crate) fn of<T>(
        functions: &dyn Functions,
        fuel: Fuel,
        wanted: bool,
        run: impl FnOnce(&mut Machine<'_>) -> T,
    ) -> (T, Self) {
        let mut values = Self::default();
        let mut note = |node: &Expr, operation| values.note(node, operation);
        let machine = Machine::new(functions, fuel);
        let result = run(&mut if wanted { machine.watched(&mut note) } else { machine });
        values.0.sort_unstable();
        values.0.dedup();
        (result, values)
    }

    fn note(&mut self, node: &Expr, operation: Operation) {
        let (result, is_negative) = match operation {
            Operation::Binary(op, left, right) => (exact(op, left, right), left < 0 || right < 0),
            Operation::Cast(operand) => (Some(operand), operand < 0),
            _ => unreachable!(),
        };
        if node.ty().as_int().is_some_and(|int| !result.is_some_and(|it| int.holds(it))) {
            self.0.push((address(node), Tag::Overflows));
        }
        if is_negative {
            self.0.push((address(node), Tag::NegativeOperand));
        }
    }

    /// The tags of an operation, or of the compound assignment that has this target.
    pub(super) fn tags(&self, node: &Expr) -> impl Iterator<Item = Tag> {
        let node = address(node);
        let first = self.0.partition_point(|(other, _)| *other < node);
        self.0[first..].iter().take_while(move |(other, _)| *other == node).map(|(_, tag)| *tag)
    }
}

struct Declared<'a>(&'a Module);

impl Functions for Declared<'_> {
    fn function(&self, name: &Name) -> Option<&Function> {
        self.0.functions().find(|function| function.name == *name)
    }
}

/// Runs each test, invariant and bench of a checked module, and gives the traps that end them.
pub(super) fn run(module: &Module, with_values: bool) -> (Vec<Trap>, Values) {
    let (mut start, functions) = (State::default(), Declared(module));
    for item in &module.items {
        if let Item::Global(global) = item {
            start.push_global(global.value.facts.known.clone().expect("a global is a constant"));
        }
    }
    let (mut traps, mut all) = (Vec::new(), Values::default());
    for root in module.items.iter().filter(|item| item.is_root()) {
        let run = |machine: &mut Machine<'_>| machine.run(root.body(), &mut start.clone());
        let (ended, values) = Values::of(&functions, CASE_FUEL, with_values, run);
        if let Err(Ending::Trapped(trap)) = ended {
            traps.push(trap);
        }
        all.0.extend(values.0);
    }
    all.0.sort_unstable();
    (traps, all)
}
