//! Checking expressions.

use std::collections::HashSet;

use super::operator::{self, Typed, coerce, set_context, wider};
use super::{Checker, distinct, known};
use crate::ast::{Arm, BinaryOp, Expr, ExprKind, Facts, Origin, Pattern, Qualifier};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::position::Position;
use crate::types::{IntType, Type};
use crate::value::Value;

fn plain(ty: Type) -> Result<Typed> {
    Ok((ty, Constructs::default()))
}

impl Checker {
    /// Checks an expression and fills in its facts. With `wanted`, it must fit that type; `null`,
    /// array literals, `@bitCast` and branches of literals can only stand where one is wanted.
    pub fn expression(&mut self, expr: &mut Expr, wanted: Option<&Type>) -> Result<()> {
        self.infer(expr, wanted)?;
        wanted.map_or(Ok(()), |wanted| coerce(expr, wanted))
    }

    fn infer(&mut self, expr: &mut Expr, wanted: Option<&Type>) -> Result<()> {
        self.find_facts(expr, wanted)?;
        // An enum of one variant has only one value, whatever computes it.
        if let Type::Enum(name) = expr.ty()
            && let [only] = &self.variants(name, expr.position)?[..]
        {
            expr.facts.known = Some(Value::Variant(only.clone()));
        }
        Ok(())
    }

    fn find_facts(&mut self, expr: &mut Expr, wanted: Option<&Type>) -> Result<()> {
        let position = expr.position;
        if let ExprKind::Name(name) = &expr.kind {
            let variable = self.variable(name, position)?;
            let (ty, binding) = (variable.ty.clone(), variable.binding);
            let is_global = binding.origin == Origin::Global;
            let uses = Constructs::of_type(&ty)
                .with(Construct::VarGlobal, is_global && binding.mutable)
                .with(Construct::ConstGlobal, is_global && !binding.mutable);
            let known = variable.known.clone();
            expr.facts = Facts { ty, context: None, uses, known, binding: Some(binding) };
            return Ok(());
        }
        let (ty, uses) = self.node(&mut expr.kind, wanted, position)?;
        let known =
            known::node(&expr.kind, &ty).map_err(|fault| known::refusal(fault, position))?;
        let uses = uses | Constructs::of_type(&ty);
        expr.facts = Facts { ty, context: None, uses, known, binding: None };
        Ok(())
    }

    fn node(&mut self, kind: &mut ExprKind, wanted: Option<&Type>, at: Position) -> Result<Typed> {
        match kind {
            ExprKind::Int(_) => plain(Type::UntypedInt),
            ExprKind::Float(_) => plain(Type::UntypedFloat),
            ExprKind::Bool(_) => plain(Type::Bool),
            ExprKind::Null => plain(Type::Null),
            ExprKind::Name(name) => plain(self.variable(name, at)?.ty.clone()),
            ExprKind::Variant(qualifier, name) => self.variant(qualifier, name, wanted, at),
            ExprKind::Unary(op, operand) => {
                self.infer(operand, None)?;
                operator::unary(*op, operand, at)
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, at),
            ExprKind::Cast(operand, target) => {
                self.infer(operand, None)?;
                set_context(operand, Some(target));
                operator::cast(operand.ty(), target, at)
            }
            ExprKind::BitCast(operand) => self.bit_cast(operand, wanted, at),
            ExprKind::Call(name, arguments) => self.call(name, arguments, at),
            ExprKind::Field(base, name) => self.field(base, name, at),
            ExprKind::Index(base, index) => self.index(base, index, at),
            ExprKind::Unwrap(operand) => Ok((self.payload(operand)?, Construct::Unwrap.into())),
            ExprKind::If(condition, then, otherwise) => {
                self.expression(condition, Some(&Type::Bool))?;
                let taken =
                    condition.facts.known.as_ref().map(|known| usize::from(!known.is_true()));
                let ty = self.branches(&mut [then, otherwise], taken, wanted, at)?;
                Ok((ty, Construct::IfExpression.into()))
            }
            ExprKind::Switch(subject, arms) => self.switch(subject, arms, wanted, at),
            ExprKind::Struct(name, fields) => self.struct_literal(name, fields, at),
            ExprKind::Array(element, elements) => {
                let length = elements.len();
                plain(self.array_literal(element.as_ref(), elements, length, wanted, at)?)
            }
            ExprKind::Repeat(element, count) => {
                let elements = std::slice::from_mut(&mut **element);
                let ty = self.array_literal(None, elements, *count, wanted, at)?;
                Ok((ty, Construct::ArrayRepeat.into()))
            }
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &mut Expr,
        right: &mut Expr,
        position: Position,
    ) -> Result<Typed> {
        self.infer(left, None)?;
        self.infer(right, Some(left.ty()).filter(|ty| matches!(ty, Type::Enum(_))))?;
        operator::binary(op, left, right, position)
    }

    /// Checks an optional, and gives the type inside it.
    pub(super) fn payload(&mut self, optional: &mut Expr) -> Result<Type> {
        self.infer(optional, None)?;
        let ty = optional.ty();
        let Type::Optional(payload) = ty else {
            return Err(Error::invalid(optional.position, format!("`{ty}` is not an optional")));
        };
        Ok((**payload).clone())
    }

    /// Checks an array, and gives the type of its elements.
    pub(super) fn element(&mut self, array: &mut Expr) -> Result<Type> {
        self.infer(array, None)?;
        let ty = array.ty();
        let Type::Array(element, _) = ty else {
            return Err(Error::invalid(array.position, format!("`{ty}` is not an array")));
        };
        Ok((**element).clone())
    }

    fn variant(
        &self,
        qualifier: &Qualifier,
        name: &Name,
        wanted: Option<&Type>,
        position: Position,
    ) -> Result<Typed> {
        let ty = match (qualifier, wanted.map(Type::payload)) {
            (Qualifier::Dot(ty) | Qualifier::Colons(ty), _) | (_, Some(Type::Enum(ty))) => ty,
            _ => return Err(Error::invalid(position, format!("no enum is wanted for `.{name}`"))),
        };
        if !self.variants(ty, position)?.contains(name) {
            return Err(Error::invalid(position, format!("`{ty}` has no variant `{name}`")));
        }
        plain(Type::Enum(ty.clone()))
    }

    fn bit_cast(
        &mut self,
        operand: &mut Expr,
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Typed> {
        self.infer(operand, None)?;
        match (operand.ty(), wanted) {
            (Type::F64, Some(Type::Int(int))) if int.bits() == 64 => {
                Ok(((*int).into(), Construct::BitCast.into()))
            }
            _ => Err(Error::invalid(at, "`@bitCast` takes an `f64` where 64 bits are wanted")),
        }
    }

    fn call(&mut self, name: &Name, arguments: &mut [Expr], position: Position) -> Result<Typed> {
        let signature = self.signature(name, position)?;
        let (wanted, given) = (signature.parameters.len(), arguments.len());
        if wanted != given {
            let message = format!("`{name}` takes {wanted} arguments, and is given {given}");
            return Err(Error::invalid(position, message));
        }
        for (argument, parameter) in arguments.iter_mut().zip(&signature.parameters) {
            self.expression(argument, Some(&parameter.ty))?;
        }
        let recurs = self.scope.function.as_ref().is_some_and(|current| current.name == *name);
        let uses = Constructs::from(Construct::Call).with(Construct::Recursion, recurs);
        Ok((signature.result.clone(), uses))
    }

    fn field(&mut self, base: &mut Expr, name: &Name, position: Position) -> Result<Typed> {
        self.infer(base, None)?;
        if let Type::Struct(declared) = base.ty()
            && let Some(field) = self.fields(declared, position)?.0.iter().find(|f| f.name == *name)
        {
            let nested = matches!(field.ty, Type::Struct(_));
            return Ok((
                field.ty.clone(),
                Constructs::default().with(Construct::NestedStruct, nested),
            ));
        }
        Err(Error::invalid(position, format!("`{}` has no field `{name}`", base.ty())))
    }

    fn index(&mut self, base: &mut Expr, index: &mut Expr, position: Position) -> Result<Typed> {
        let element = self.element(base)?;
        self.infer(index, None)?;
        set_context(index, Some(&IntType::Usize.into()));
        if !index.ty().is_integer() || index.ty().as_int().is_some_and(|int| int.is_signed()) {
            return Err(Error::invalid(position, format!("`{}` cannot be an index", index.ty())));
        }
        Ok((
            element,
            Constructs::default().with(Construct::RunTimeIndex, index.facts.known.is_none()),
        ))
    }

    /// Brings the branches of an `if` or a `switch` to one type. `taken` is the branch that
    /// constants alone select, if they do.
    fn branches(
        &mut self,
        all: &mut [&mut Expr],
        taken: Option<usize>,
        wanted: Option<&Type>,
        at: Position,
    ) -> Result<Type> {
        all.iter_mut().try_for_each(|branch| self.infer(branch, wanted))?;
        let ty = wanted.or_else(|| all.iter().map(|branch| branch.ty()).reduce(wider));
        let Some(ty) = ty.filter(|ty| !ty.is_untyped() && **ty != Type::Void).cloned() else {
            return Err(Error::invalid(at, "no branch has a type, and none is wanted here"));
        };
        // Zig never looks at the other branches then, so they cannot lend this one their type.
        if let Some(taken) = taken.filter(|taken| wanted.is_none() && *all[*taken].ty() != ty) {
            let message = format!("constants select this branch, so it must have the type `{ty}`");
            return Err(Error::invalid(all[taken].position, message));
        }
        all.iter_mut().try_for_each(|branch| coerce(branch, &ty))?;
        Ok(ty)
    }

    fn switch(
        &mut self,
        subject: &mut Expr,
        arms: &mut [Arm],
        wanted: Option<&Type>,
        position: Position,
    ) -> Result<Typed> {
        self.infer(subject, None)?;
        let construct = self.patterns(subject.ty(), arms, position)?;
        let known = subject.facts.known.as_ref();
        let taken = known.and_then(|known| arms.iter().position(|arm| arm.pattern.matches(known)));
        let mut values: Vec<_> = arms.iter_mut().map(|arm| &mut arm.value).collect();
        let ty = self.branches(&mut values, taken, wanted, position)?;
        set_context(subject, Some(&ty));
        Ok((ty, construct.into()))
    }

    /// Checks that each value of `subject` has one arm, and each arm a value.
    fn patterns(&self, subject: &Type, arms: &[Arm], position: Position) -> Result<Construct> {
        let (variants, values, construct): (&[Name], i128, _) = match subject {
            Type::Enum(name) => {
                let variants = self.variants(name, position)?;
                (variants, variants.len() as i128, Construct::SwitchEnum)
            }
            Type::Int(int) => (&[], 1 << int.bits(), Construct::SwitchInt),
            Type::UntypedInt => (&[], i128::MAX, Construct::SwitchInt),
            Type::Void
            | Type::Bool
            | Type::F64
            | Type::UntypedFloat
            | Type::Null
            | Type::Struct(_)
            | Type::Array(..)
            | Type::Optional(_) => {
                return Err(Error::invalid(position, format!("no rule switches on `{subject}`")));
            }
        };
        let mut seen = HashSet::new();
        for (index, Arm { pattern, value }) in arms.iter().enumerate() {
            let can_be_taken = match pattern {
                Pattern::Int(int) => {
                    variants.is_empty() && subject.as_int().is_none_or(|t| t.holds(*int))
                }
                Pattern::Variant(name) => variants.contains(name),
                Pattern::Else => index + 1 == arms.len() && (index as i128) < values,
            };
            if !can_be_taken || !seen.insert(pattern) {
                let message =
                    format!("the arm `{pattern}` is out of place in a switch on `{subject}`");
                return Err(Error::invalid(value.position, message));
            }
        }
        if !seen.contains(&Pattern::Else) && (arms.len() as i128) < values {
            return Err(Error::invalid(
                position,
                format!("some values of `{subject}` have no arm"),
            ));
        }
        Ok(construct)
    }

    fn struct_literal(
        &mut self,
        name: &Name,
        given: &mut [(Name, Expr)],
        at: Position,
    ) -> Result<Typed> {
        let fields = self.fields(name, at)?.0.clone();
        distinct(given.iter().map(|(name, _)| name), at)?;
        if let Some(missing) = fields.iter().find(|f| given.iter().all(|(name, _)| *name != f.name))
        {
            return Err(Error::invalid(at, format!("the field `{}` has no value", missing.name)));
        }
        let mut uses = Constructs::default();
        for (field_name, value) in given {
            let Some(field) = fields.iter().find(|field| field.name == *field_name) else {
                return Err(Error::invalid(at, format!("`{name}` has no field `{field_name}`")));
            };
            self.expression(value, Some(&field.ty))?;
            uses = (uses.with(Construct::NestedStruct, matches!(field.ty, Type::Struct(_))))
                .with(Construct::ArrayCopy, copies_array(value));
        }
        Ok((Type::Struct(name.clone()), uses))
    }

    fn array_literal(
        &mut self,
        written: Option<&Type>,
        elements: &mut [Expr],
        length: usize,
        wanted: Option<&Type>,
        position: Position,
    ) -> Result<Type> {
        let element = match (written, wanted.map(Type::payload)) {
            (Some(element), _) => element,
            (None, Some(Type::Array(element, _))) => element,
            _ => return Err(Error::invalid(position, "no array type is wanted for this literal")),
        };
        let ty = Type::array(element.clone(), length);
        self.size(&ty, position)?;
        elements.iter_mut().try_for_each(|value| self.expression(value, Some(element)))?;
        Ok(ty)
    }
}

/// Whether storing `value` copies an array that exists already.
pub(super) fn copies_array(value: &Expr) -> bool {
    matches!(value.ty(), Type::Array(..))
        && !matches!(value.kind, ExprKind::Array(..) | ExprKind::Repeat(..))
}
