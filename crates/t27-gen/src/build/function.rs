//! Functions and calls.
//!
//! A function is built at its first call, from a prototype and the values of that call's arguments:
//! the builder sets the caller's frame aside, builds the body in a new one, and comes back. So the
//! body is built on known values like any other code. A later call has other arguments, and is kept
//! only if it runs without a trap.

use t27_lang::ast::{BinaryOp, Expr, ExprKind, Field, Function, Item, Stmt, StmtKind};
use t27_lang::limits::MAX_PARAMETERS;
use t27_lang::{Construct, IntType, Name, Type, visit};

use super::memory::is_reference;
use super::stmt::if_then;
use super::{Access, Builder, Frame, Sample, Variable};
use crate::probability::PROBABILITY;
use crate::trigger::{DataFlow, Values};

/// Functions in a case besides `run`, and calls under way while one is built.
const MAX_FUNCTIONS: usize = 7;
const MAX_CALLS: usize = 3;

/// The signature and first arguments of a function that is still to be built.
pub(super) struct Prototype {
    pub(super) parameters: Vec<(Field, Sample)>,
    pub(super) result: Type,
}

/// The call that a new function was built for.
pub(super) struct FirstCall {
    name: Name,
    arguments: Vec<Expr>,
    pub(super) result: Type,
    guarded_argument: Option<(usize, i128)>,
}

impl FirstCall {
    pub(super) fn expr(&self) -> Expr {
        ExprKind::Call(self.name.clone(), self.arguments.clone()).into()
    }
}

impl Builder<'_, '_> {
    /// A type for a parameter or a result, given which of the two kinds of aggregate may be one.
    fn signature_type(&mut self, structs: Construct, arrays: Construct) -> Type {
        let (structs, arrays) = (self.swarm.has(structs), self.swarm.has(arrays));
        let aggregate = |ty: &Type| match ty {
            Type::Struct(_) => structs,
            Type::Array(..) => arrays,
            Type::Void
            | Type::Bool
            | Type::Int(_)
            | Type::F64
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Enum(_)
            | Type::Optional(_) => false,
            Type::Tuple(_) | Type::Pointer(..) | Type::Slice(..) => true,
            Type::F32 => false,
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
            _ => unreachable!(),
        };
        let preferred = self
            .random
            .chance(PROBABILITY.aggregate_in_signature)
            .then(|| self.type_where(aggregate))
            .flatten();
        (preferred.or_else(|| self.type_where(|ty| !ty.is_aggregate() || aggregate(ty))))
            .unwrap_or(IntType::U64.into())
    }

    pub(super) fn prototype(&mut self) -> Option<Prototype> {
        let more = if self.swarm.has(Construct::ManyParameters) { self.random.below(4) } else { 0 };
        let count = self.random.one_of([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, MAX_PARAMETERS + more]);
        let parameters = (0..count).map(|index| {
            let ty = self.signature_type(Construct::StructParameter, Construct::ArrayParameter);
            let depth = usize::from(count < 4 && self.random.chance(PROBABILITY.computed_argument));
            let literal = self.random.chance(PROBABILITY.literal_for_slice_argument);
            let literal = literal.then(|| self.slice_literal(&ty)).flatten();
            let argument = literal.or_else(|| self.expr_for(&ty, depth))?;
            Some((Field::new(self.name("p", index), ty), argument))
        });
        let parameters = parameters.collect::<Option<_>>()?;
        let for_effects = self.global_sum.is_some() && self.swarm.has(Construct::CallStatement);
        let result = match for_effects && self.random.chance(PROBABILITY.void_function) {
            true => Type::Void,
            false => self.signature_type(Construct::StructResult, Construct::ArrayResult),
        };
        // What it pointed to could end with the call.
        let has_reference = self.contains(&result, Access::Read, &is_reference);
        let result = if has_reference { self.int_type().into() } else { result };
        Some(Prototype { parameters, result })
    }

    /// Builds a function, whose statements `fill` adds, and comes back to the present one.
    pub(super) fn function(
        &mut self,
        name: Name,
        prototype: Prototype,
        fill: impl FnOnce(&mut Self, &Name) -> Option<()>,
    ) -> Option<FirstCall> {
        let (parameters, arguments): (Vec<_>, Vec<_>) = prototype.parameters.into_iter().unzip();
        let locals: Vec<_> = (parameters.iter())
            .map(|Field { name, ty, .. }| Variable::new(name.clone(), ty.clone(), Access::Read))
            .collect();
        let mut flow = DataFlow::default();
        let parameters = parameters.into_iter().map(|Field { name, ty, .. }| {
            let ty = self.written(ty);
            flow.note_written(&name, Some(&ty));
            Field::new(name, ty)
        });
        let parameters = parameters.collect();
        let result = self.written(prototype.result.clone());
        let mut function = Function::new(name.clone(), parameters, result, Vec::new());
        let number = self.function_count;
        self.function_count += 1;
        self.checker.declare_function(&function).ok()?;
        let scope = self.checker.enter_function(&function).ok()?;
        let frame = Frame {
            number,
            result: prototype.result.clone(),
            parameters: locals.len(),
            locals,
            flow,
            calls: self.frame.calls + 1,
            reused: !self.runs_once()
                || (number > 0 && self.random.chance(PROBABILITY.built_for_reuse)),
            ..Frame::default()
        };
        let (caller, state) = (std::mem::replace(&mut self.frame, frame), self.state.clone());
        self.state.enter_call(arguments.iter().map(|argument| argument.value.clone()).collect());
        let filled = fill(self, &name);
        let callee = std::mem::replace(&mut self.frame, caller);
        self.state = state;
        self.checker.leave_function(scope);
        filled?;
        function.body = callee.body;
        self.checker.function(&mut function).ok()?;
        let item = Item::Function(function);
        self.filter.admits_item(&item, &self.fields).then_some(())?;
        let Item::Function(function) = item else { return None };
        self.functions.0.push(function);
        let arguments = arguments.into_iter().map(|argument| argument.expr).collect();
        Some(FirstCall {
            name,
            arguments,
            result: prototype.result,
            guarded_argument: callee.guarded_argument,
        })
    }

    pub(super) fn function_name(&mut self) -> Name {
        format!("h{}", self.function_count).into()
    }

    /// The statements of an ordinary function, up to its end.
    pub(super) fn body(&mut self, count: usize) -> Option<()> {
        self.start_checksum()?;
        for parameter in self.frame.locals.clone() {
            if parameter.access == Access::Read
                && self.random.chance(PROBABILITY.parameter_in_checksum)
            {
                self.mark_pending(Expr::name(parameter.name));
            }
        }
        // Only an operation on parameters can be hoisted, so this is the place for one.
        let has_integer =
            self.frame.locals.iter().any(|it| it.access == Access::Read && it.ty.is_integer());
        for _ in 0..2 {
            if has_integer && self.random.chance(PROBABILITY.function_starts_with_a_repetition) {
                self.repeated_subexpression();
            }
        }
        self.statements(count);
        self.fold_all();
        Some(())
    }

    /// Ends a function: with a `return`, with two of them, or with none if it has no result.
    fn end(&mut self) -> Option<()> {
        if self.swarm.has(Construct::EarlyReturn)
            && self.swarm.has(Construct::If)
            && self.random.chance(PROBABILITY.conditional_return)
        {
            let holds = self.random.chance(PROBABILITY.conditional_return_taken);
            let condition = self.condition(holds)?;
            if self.random.chance(PROBABILITY.return_in_both_branches) {
                let then = self.block(Self::push_return)?;
                let otherwise = self.block(Self::push_return)?;
                return self.push(StmtKind::If { condition, capture: None, then, otherwise });
            }
            self.return_if(condition);
        }
        if self.frame.result == Type::Void { self.export_checksum() } else { self.push_return() }
    }

    /// Returns from the function, and takes its checksum along.
    pub(super) fn push_return(&mut self) -> Option<()> {
        let (ty, depth) = (self.frame.result.clone(), self.some_depth());
        let exports = ty == Type::Void
            || (self.frame.number > 0 && self.random.chance(PROBABILITY.checksum_through_global));
        let exported = exports && self.export_checksum().is_some();
        if ty == Type::Void {
            return self.push(StmtKind::Return(None));
        }
        let mut result = if exported { None } else { self.checksum_as(&ty) };
        // A variable that only the `return` reads.
        if self.frame.blocks == 0
            && ty.is_integer()
            && self.random.chance(PROBABILITY.result_through_a_variable)
        {
            result =
                result.map(|value| self.stored(&ty, Expr::int(0), value.clone()).unwrap_or(value));
        }
        result.and_then(|value| self.push(StmtKind::Return(Some(value)))).or_else(|| {
            let value = self.expr_for(&ty, depth)?;
            self.push(StmtKind::Return(Some(value.expr)))
        })
    }

    /// Builds a function and calls it.
    pub(super) fn call_new(&mut self) -> Option<()> {
        let has_room = self.function_count <= MAX_FUNCTIONS && self.frame.calls < MAX_CALLS;
        (has_room && !self.frame.dead && self.budget > 0).then_some(())?;
        let (name, mut prototype) = (self.function_name(), self.prototype()?);
        let gives_value = prototype.result != Type::Void;
        let passed = prototype.parameters.iter().map(|(it, _)| it.ty.clone()).rfind(is_reference);
        let call = match self.random.below(12) {
            // A reference that comes back, so that the caller has a second name for its value.
            3 if passed.is_some() => {
                prototype.result = passed?;
                self.function(name, prototype, |builder, _| {
                    let ty = builder.frame.result.clone();
                    let value = builder.place(Access::Read, &|found| *found == ty)?;
                    builder.push(StmtKind::Return(Some(value.expr)))
                })
            }
            0 | 1 if gives_value && !prototype.parameters.is_empty() => {
                self.function(name, prototype, |builder, _| {
                    let (ty, depth) = (builder.frame.result.clone(), builder.swarm.depth);
                    let value = builder.expr_for(&ty, depth)?;
                    builder.push(StmtKind::Return(Some(value.expr)))
                })
            }
            4 | 5
                if gives_value
                    && !prototype.parameters.is_empty()
                    && self.swarm.has(Construct::EarlyReturn) =>
            {
                self.function(name, prototype, |builder, _| builder.guards())
            }
            2 if prototype.result.is_integer() && self.swarm.has(Construct::Recursion) => {
                let depth = self.random.between(1, 3);
                let levels = (
                    Field::new("levels".into(), self.int_type().into()),
                    self.validate(Expr::int(depth))?,
                );
                prototype.parameters.truncate(MAX_PARAMETERS - 1);
                prototype.parameters.insert(0, levels);
                self.function(name, prototype, Self::recursive_body)
            }
            _ => {
                let count = self.random.count(1, 5);
                self.function(name, prototype, |builder, _| {
                    builder.body(count).and_then(|()| builder.end())
                })
            }
        };
        let mut call = call?;
        self.use_call(call.expr(), &call.result)?;
        if let Some((index, value)) = call.guarded_argument {
            call.arguments[index] = Expr::int(value);
            self.use_call(call.expr(), &call.result);
        }
        Some(())
    }

    /// The body of a function that keeps no checksum: it returns one of several values of its own.
    fn guards(&mut self) -> Option<()> {
        self.frame.reused = true;
        let returning = |builder: &mut Self| {
            let (ty, depth) = (builder.frame.result.clone(), builder.some_depth());
            let value = builder.expr_for(&ty, depth)?.expr;
            builder.push(StmtKind::Return(Some(value)))
        };
        for left in (0..self.random.count(1, 3)).rev() {
            let holds = self.random.chance(PROBABILITY.guard_returns);
            let (condition, then) = (self.condition(holds)?, self.block(returning)?);
            if left == 0 && self.random.chance(PROBABILITY.return_in_both_branches) {
                let otherwise = self.block(returning)?;
                return self.push(StmtKind::If { condition, capture: None, then, otherwise });
            }
            self.push(if_then(condition, then))?;
        }
        returning(self)
    }

    /// The body of a function whose first parameter counts the levels that are left.
    fn recursive_body(&mut self, name: &Name) -> Option<()> {
        self.frame.reused = true;
        let parameters = self.frame.locals.clone();
        let levels = Expr::name(parameters[0].name.clone());
        self.body(1)?;
        self.return_if(levels.clone().binary(BinaryOp::Eq, Expr::int(0)))?;
        let mut arguments = vec![levels.binary(BinaryOp::Sub, Expr::int(1))];
        for parameter in &parameters[1..] {
            arguments.push(self.expr_for(&parameter.ty, 1)?.expr);
        }
        let own = self.checksum_as(&self.frame.result.clone())?;
        let deeper = Expr::from(ExprKind::Call(name.clone(), arguments));
        // It cannot run before the function is complete. The first call will try it.
        let mut last = Stmt::from(StmtKind::Return(Some(deeper.binary(BinaryOp::WrapSub, own))));
        (self.checks(&mut last) && self.admits(&last, Values::NONE))
            .then(|| self.frame.body.push(last))
    }

    /// Makes a statement of a call.
    fn use_call(&mut self, mut call: Expr, result: &Type) -> Option<()> {
        let effects_only = self.swarm.has(Construct::CallStatement) && self.global_sum.is_some();
        if *result == Type::Void || (effects_only && self.random.chance(PROBABILITY.result_ignored))
        {
            return self.push(StmtKind::Call(call));
        }
        if matches!(result, Type::Tuple(_))
            && self.swarm.has(Construct::Destructure)
            && self.random.chance(PROBABILITY.result_destructured)
        {
            return self.bind_parts(result, call);
        }
        self.checker.expression(&mut call, None).ok()?;
        let target = self
            .random
            .chance(PROBABILITY.result_assigned)
            .then(|| self.place(Access::Write, &|ty| ty == result));
        match target.flatten() {
            Some(target) => self.assign(target.expr, None, call),
            None => self.bind(result, call).map(drop),
        }
    }

    /// A call, with new arguments, of a function whose result passes `test`.
    fn some_call(
        &mut self,
        depth: usize,
        test: impl Fn(&Self, &Function, &Type) -> bool,
    ) -> Option<(Expr, Type)> {
        let result =
            |function: &Function| self.checker.resolve(&function.result).unwrap_or_default();
        let all = self.functions.0.iter().map(|function| (function, result(function)));
        let fitting: Vec<_> =
            all.filter(|(function, result)| test(self, function, result)).collect();
        let (function, result) = self.random.pick(&fitting)?.clone();
        let (name, parameters) = (function.name.clone(), function.parameters.clone());
        let arguments = parameters.iter().map(|parameter| {
            let (ty, depth) =
                (self.checker.resolve(&parameter.ty).ok()?, self.random.below(depth + 1));
            Some(self.expr_for(&ty, depth)?.expr)
        });
        Some((ExprKind::Call(name, arguments.collect::<Option<_>>()?).into(), result))
    }

    pub(super) fn call_again(&mut self) -> Option<()> {
        let (call, result) = self.some_call(1, |_, _, _| true)?;
        self.use_call(call, &result)
    }

    /// A call that gives a value and stores to the global checksum, and the type of that value.
    pub(super) fn call_with_effects(&mut self) -> Option<(Expr, Type)> {
        let global_sum = self.global_sum.clone()?;
        let exports = |function: &Function| visit::mentions(&function.body, &global_sum) > 0;
        self.some_call(1, |_, function, result| *result != Type::Void && exports(function))
    }

    /// A statement that calls a function with `argument`, which has the type `ty`.
    pub(super) fn call_with(&mut self, argument: Expr, ty: &Type) -> Option<()> {
        let (mut call, result) = self.some_call(0, |_, _, _| true)?;
        let ExprKind::Call(_, arguments) = &mut call.kind else { return None };
        *arguments.iter_mut().rfind(|it| it.type_in_context() == ty)? = argument;
        self.use_call(call, &result)
    }

    /// A call that gives `ty`, or the part of a call's result that has that type.
    pub(super) fn call_for(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let test = |found: &Type| found == ty;
        let (call, result) =
            self.some_call(depth.min(1), |b, _, result| b.contains(result, Access::Read, &test))?;
        self.part_of(call, result, Access::Read, &test)
    }
}
