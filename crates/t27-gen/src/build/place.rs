//! Variables, and the fields and elements inside them.

use t27_lang::ast::Expr;
use t27_lang::{Name, Type};

use super::{Access, Builder, Sample, Variable};

/// The weights of a variable whose value a compiler can see, of any other, and of the last few
/// locals. Recent values make long chains of data flow; known ones are folded away.
const WEIGHTS: [u32; 3] = [2, 5, 12];
const RECENT: usize = 3;

impl Builder<'_, '_> {
    /// Whether a value of type `ty` is, or has a part that is, of a type that passes `test`.
    pub(super) fn contains(&self, ty: &Type, access: Access, test: &dyn Fn(&Type) -> bool) -> bool {
        test(ty)
            || match ty {
                Type::Struct(name) => self
                    .struct_fields(name)
                    .iter()
                    .any(|field| self.contains(&field.ty, access, test)),
                Type::Array(element, _) => self.contains(element, access, test),
                Type::Optional(payload) => {
                    access == Access::Read && self.contains(payload, access, test)
                }
                Type::Void
                | Type::Bool
                | Type::Int(_)
                | Type::F64
                | Type::UntypedInt
                | Type::UntypedFloat
                | Type::Null
                | Type::Enum(_) => false,
                _ => unreachable!(),
            }
    }

    /// A variable that passes `test`.
    pub(super) fn variable(
        &mut self,
        access: Access,
        test: impl Fn(&Self, &Variable) -> bool,
    ) -> Option<Variable> {
        let all = self.frame.locals.iter().rev().chain(&self.globals).enumerate();
        let fitting = all.filter(|(_, variable)| variable.access >= access && test(self, variable));
        let weighted = fitting.map(|(age, variable)| {
            (variable, WEIGHTS[if variable.constant { 0 } else { 1 + usize::from(age < RECENT) }])
        });
        let weighted: Vec<_> = weighted.collect();
        self.dice.weighted(weighted.into_iter()).cloned()
    }

    /// A variable or a part of one, of a type that passes `test`.
    pub(super) fn place(&mut self, access: Access, test: &dyn Fn(&Type) -> bool) -> Option<Sample> {
        let variable = self.variable(access, |builder, v| builder.contains(&v.ty, access, test))?;
        self.part_of(Expr::name(variable.name), variable.ty, access, test)
    }

    /// A place that is not known at compile time, where there is one.
    pub(super) fn run_time_place(&mut self, test: &dyn Fn(&Type) -> bool) -> Option<Sample> {
        let fits = |builder: &Self, v: &Variable| {
            !v.constant && builder.contains(&v.ty, Access::Read, test)
        };
        let variable = self.variable(Access::Read, fits)?;
        self.part_of(Expr::name(variable.name), variable.ty, Access::Read, test)
    }

    /// `expr`, which has type `ty`, or a part of it.
    pub(super) fn part_of(
        &mut self,
        mut expr: Expr,
        mut ty: Type,
        access: Access,
        test: &dyn Fn(&Type) -> bool,
    ) -> Option<Sample> {
        loop {
            let deeper: Vec<(Option<Name>, Type)> = match &ty {
                Type::Struct(name) => self
                    .struct_fields(name)
                    .iter()
                    .map(|f| (Some(f.name.clone()), f.ty.clone()))
                    .collect(),
                Type::Array(inner, _) => vec![(None, (**inner).clone())],
                Type::Optional(inner) if access == Access::Read => vec![(None, (**inner).clone())],
                Type::Void
                | Type::Bool
                | Type::Int(_)
                | Type::F64
                | Type::UntypedInt
                | Type::UntypedFloat
                | Type::Null
                | Type::Enum(_)
                | Type::Optional(_) => Vec::new(),
                _ => unreachable!(),
            };
            let deeper: Vec<_> =
                deeper.into_iter().filter(|(_, part)| self.contains(part, access, test)).collect();
            if test(&ty) && (deeper.is_empty() || self.dice.percent(30)) {
                return self.vet(expr);
            }
            let (field, part) = self.dice.pick(&deeper)?.clone();
            expr = match (field, &ty) {
                (Some(field), _) => expr.field(field),
                (_, Type::Array(_, length)) => expr.at(self.index(*length)),
                _ => expr.unwrapped(),
            };
            ty = part;
        }
    }

    /// An index into an array of `length` elements.
    pub(super) fn index(&mut self, length: usize) -> Expr {
        let last = length as i128 - 1;
        let computed =
            self.dice.percent(self.swarm.computed_index).then(|| self.unsigned_within(last));
        computed.flatten().map_or_else(|| Expr::int(self.edge_of(0, last)), |index| index.expr)
    }

    /// An unsigned run-time value of at most `high`.
    pub(super) fn unsigned_within(&mut self, high: i128) -> Option<Sample> {
        let counter = self.frame.loops.last().cloned().flatten().filter(|_| self.dice.flip());
        // Only whole variables, or an index would need an index.
        let name = counter.or_else(|| {
            Some(self.variable(Access::Read, |_, v| !v.constant && v.ty.as_int().is_some())?.name)
        })?;
        let source = self.vet(Expr::name(name))?;
        let within = self.within(source, 0, high)?;
        match within.expr.ty().as_int()?.is_signed() {
            true => self.vet(within.expr.cast(t27_lang::IntType::Usize)),
            false => Some(within),
        }
    }
}
