//! Checking expressions.

use std::collections::HashSet;
use std::sync::Arc;

use super::aggregate::left_out;
use super::operator::{self, Typed, coerce, set_context, wider};
use super::{Checker, known, widening};
use crate::ast::{
    Arm, BinaryOp, Builtin, Conversion, Expr, ExprKind, Facts, Note, Origin, Pattern, Qualifier,
};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;
use crate::position::Position;
use crate::spelling::STRING_ESCAPES;
use crate::types::Type;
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

    pub(super) fn infer(&mut self, expr: &mut Expr, wanted: Option<&Type>) -> Result<()> {
        self.settle_name(&mut expr.kind);
        self.find_facts(expr, wanted)?;
        widening::mark(expr, wanted);
        if let Type::Enum(name) = expr.ty() {
            let (declared, uses) = self.enumeration(name, expr.position)?;
            expr.facts.uses |= uses;
            // An enum of one variant has only one value, whatever computes it.
            if let [only] = &declared.variants[..] {
                expr.facts.known = Some(Value::Variant(only.clone()));
            }
        }
        Ok(())
    }

    /// Gives the names that t27 predefines their meaning, where no declaration has taken them.
    fn settle_name(&self, kind: &mut ExprKind) {
        if matches!(kind, ExprKind::Name(name) if name.as_str() == "undefined" && !self.is_variable(name))
        {
            *kind = ExprKind::Undefined;
        } else if let ExprKind::Call(name, arguments) = kind
            && !self.declared.contains_key(name)
        {
            if let Some(builtin) = Builtin::without_sigil(name.as_str()) {
                *kind = ExprKind::Builtin(builtin, None, std::mem::take(arguments));
            } else if name.as_str() == "len" && arguments.len() == 1 {
                *kind = arguments.remove(0).field(name.clone()).kind;
            }
        }
    }

    fn find_facts(&mut self, expr: &mut Expr, wanted: Option<&Type>) -> Result<()> {
        let at = expr.position;
        if let ExprKind::Name(name) = &expr.kind {
            let variable = self.variable(name, at)?;
            let (ty, binding) = (variable.ty.clone(), variable.binding);
            let is_global = binding.origin == Origin::Global;
            let uses = Constructs::of_type(&ty)
                .with(Construct::VarGlobal, is_global && binding.mutable)
                .with(Construct::ConstGlobal, is_global && !binding.mutable);
            let (known, constant, note) =
                (variable.known.clone(), variable.constant, variable.note.clone());
            expr.facts = Facts {
                ty,
                uses,
                known,
                binding: Some(binding),
                constant,
                note,
                ..Facts::default()
            };
            return Ok(());
        }
        let (ty, uses) = self.node(&mut expr.kind, wanted, at)?;
        let note = self.note(expr, &ty)?;
        let known = match (&expr.kind, note.as_deref()) {
            (ExprKind::Undefined, _) => Some(self.undefined(&ty)),
            (ExprKind::Builtin(Builtin::SizeOf, Some(of), _), _) => {
                Some(Value::Int(self.size_of(of, at)?))
            }
            (kind, note) => {
                known::node(kind, &ty, note).map_err(|fault| known::refusal(fault, at))?
            }
        };
        let constant = known.is_some()
            && (expr.children().all(|child| child.facts.constant)
                || matches!(&expr.kind, ExprKind::Field(base, _) if matches!(base.ty(), Type::Array(..))));
        let conversion = known::is_precise(&expr.kind).then_some(Conversion::Known);
        let uses = uses | Constructs::of_type(&ty);
        expr.facts = Facts { ty, uses, known, constant, conversion, note, ..Facts::default() };
        Ok(())
    }

    /// What the model, or the node around it, needs to know of a node whose children are checked.
    fn note(&self, expr: &Expr, ty: &Type) -> Result<Option<Arc<Note>>> {
        let at = expr.position;
        let note = match (&expr.kind, ty) {
            (ExprKind::Struct(_, given), Type::Struct(name)) => {
                let known = |it: &crate::ast::Field| {
                    Some((it.name.clone(), it.default.as_ref()?.facts.known.clone()?))
                };
                let defaults: Vec<_> =
                    left_out(self.fields(name, at)?.0, given).filter_map(known).collect();
                (!defaults.is_empty()).then_some(Note::Defaults(defaults))
            }
            (ExprKind::Builtin(Builtin::IntFromEnum | Builtin::EnumFromInt, _, operands), _) => {
                let name = ty.named().or(operands[0].ty().named()).expect("one side is an enum");
                let declared = self.enumeration(name, at)?.0;
                Some(Note::Numbers(
                    declared.variants.iter().cloned().zip(declared.numbers()).collect(),
                ))
            }
            // The parser keeps the digits that an `f64` has no room for.
            (ExprKind::Float(value), _) => {
                let is_its = |note: &Arc<Note>| matches!(&**note, Note::Exact(it) if it.to_f64().to_bits() == value.to_bits());
                return Ok(expr.facts.note.clone().filter(is_its));
            }
            (kind, Type::UntypedFloat) => Some(Note::Exact(known::exact(kind, at)?)),
            (kind, _) => known::slice_length(kind).map(Note::Length),
        };
        Ok(note.map(Arc::new))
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
                let ty = self.resolve_at(target, at)?;
                set_context(operand, Some(&ty));
                if *operand.ty() == Type::UntypedFloat && ty == Type::F32 {
                    coerce(operand, &ty)?;
                }
                operator::cast(operand.ty(), &ty, at)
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
            ExprKind::Struct(name, fields) => self.struct_literal(name, fields, wanted, at),
            ExprKind::Array(element, elements) => {
                let length = elements.len();
                let ty = self.array_literal(element.as_ref(), elements, length, wanted, at)?;
                Ok((ty, element.iter().map(Constructs::of_type).collect()))
            }
            ExprKind::Repeat(element, count) => {
                let elements = std::slice::from_mut(&mut **element);
                let ty = self.array_literal(None, elements, *count, wanted, at)?;
                Ok((ty, Construct::ArrayRepeat.into()))
            }
            ExprKind::String(text) => {
                let escapes = STRING_ESCAPES.iter().any(|(escaped, _)| text.contains(*escaped));
                super::types::count(Some(&Value::Int(text.len() as i128)), at)?;
                Ok((Type::string(), Constructs::default().with(Construct::StringEscape, escapes)))
            }
            ExprKind::Suffixed(literal, ty) => self.suffixed(literal, ty, at),
            ExprKind::Undefined => match wanted {
                _ if self.is_variable(&"undefined".into()) => {
                    Err(Error::invalid(at, "a variable is called `undefined` here"))
                }
                Some(ty) => self.size(ty, at).map(|_| (ty.clone(), Construct::Undefined.into())),
                None => Err(Error::unsupported(at, "`undefined` where no type is wanted")),
            },
            ExprKind::AddressOf(place) => self.address_of(place, wanted, at),
            ExprKind::Deref(pointer) => self.deref(pointer, at),
            ExprKind::Slice(base, start, end) => self.slice(base, start, end.as_deref_mut(), at),
            ExprKind::Tuple(parts) => plain(self.tuple(parts, wanted, at)?),
            ExprKind::Power(array, times) => self.power(array, times, wanted, at),
            ExprKind::Builtin(builtin, ty, operands) => {
                self.builtin(*builtin, ty.as_ref(), operands, wanted, at)
            }
        }
    }

    fn suffixed(&mut self, literal: &mut Expr, ty: &Type, at: Position) -> Result<Typed> {
        let can_be_written = match (&literal.kind, ty) {
            (ExprKind::Int(0..), Type::Int(int)) => crate::IntType::ALL.contains(int),
            (ExprKind::Float(value), Type::F32 | Type::F64) => value.is_sign_positive(),
            _ => false,
        };
        if !can_be_written {
            return Err(Error::invalid(at, format!("`{literal}` cannot have the suffix `{ty}`")));
        }
        self.expression(literal, Some(ty))?;
        Ok((ty.clone(), Construct::LiteralSuffix.into()))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &mut Expr,
        right: &mut Expr,
        position: Position,
    ) -> Result<Typed> {
        // `.a` takes its enum from the other operand.
        let is_reversed = matches!(left.kind, ExprKind::Variant(Qualifier::Inferred, _));
        let (first, second) =
            if is_reversed { (&mut *right, &mut *left) } else { (&mut *left, &mut *right) };
        self.infer(first, None)?;
        self.infer(second, Some(first.ty().payload()).filter(|ty| matches!(ty, Type::Enum(_))))?;
        operator::binary(op, left, right, self.scope.declared_int, position)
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
        if !self.enumeration(ty, position)?.0.variants.contains(name) {
            return Err(Error::invalid(position, format!("`{ty}` has no variant `{name}`")));
        }
        plain(Type::Enum(ty.clone()))
    }

    fn call(&mut self, name: &Name, arguments: &mut [Expr], position: Position) -> Result<Typed> {
        if self.scope.locals.iter().any(|local| local.name == *name) {
            return Err(Error::unsupported(position, "a call of a name that a local has"));
        }
        let signature = self.signature(name, position)?;
        let (wanted, given) = (signature.parameters.len(), arguments.len());
        if wanted != given {
            let message = format!("`{name}` takes {wanted} arguments, and is given {given}");
            return Err(Error::invalid(position, message));
        }
        for (argument, parameter) in arguments.iter_mut().zip(&signature.parameters) {
            self.expression(argument, Some(parameter))?;
        }
        let recurs = self.scope.function.as_ref().is_some_and(|current| current.name == *name);
        let uses = Constructs::from(Construct::Call).with(Construct::Recursion, recurs);
        Ok((signature.result.clone(), uses))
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
                let variants = &self.enumeration(name, position)?.0.variants;
                (variants, variants.len() as i128, Construct::SwitchEnum)
            }
            Type::Int(int) => (&[], 1 << int.bits().min(64), Construct::SwitchInt),
            Type::UntypedInt => (&[], i128::MAX, Construct::SwitchInt),
            Type::Bool => return Err(Error::unsupported(position, "a `switch` on `bool`")),
            Type::Void
            | Type::F32
            | Type::Pointer(..)
            | Type::Slice(..)
            | Type::Tuple(_)
            | Type::Alias(_)
            | Type::NamedArray(..)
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
}
