//! Makes a value of a spec's expression, given those of its variables.

use cranelift_isle::ast::{FieldInit, Ident, ModelType, SpecExpr, SpecOp};
use smt_terms::{Op, SortError, TermId};

use super::{Slot, Spec};
use crate::path::Path;
use crate::types::Type;
use crate::value::Val;

/// The nesting of expressions and of macros together. Cranelift's deepest has some 30.
const MAX_DEPTH: u32 = 100;

/// The expressions of one use of a spec. Macros could double them at each step.
const MAX_STEPS: u32 = 50_000;

/// Why an expression has no value.
pub(super) enum Failure {
    /// It has a variable that is not solved yet.
    Unsolved,
    /// What is wrong with the spec, or what it uses that we lack.
    Unsupported(String),
}

impl From<SortError> for Failure {
    fn from(error: SortError) -> Failure {
        Failure::Unsupported(format!("has an operator that {error}"))
    }
}

pub(super) type Evaluated<T = Val> = Result<T, Failure>;

pub(super) fn unsupported<T>(why: impl Into<String>) -> Evaluated<T> {
    Err(Failure::Unsupported(why.into()))
}

pub(super) struct Evaluator<'a, 'p> {
    pub(super) spec: Spec<'a>,
    pub(super) path: &'p mut Path,
    /// The innermost comes last.
    pub(super) scope: Vec<(&'a str, Slot)>,
    /// Where the scope of the macro that is being expanded starts.
    floor: usize,
    depth: u32,
    steps: u32,
}

impl<'a, 'p> Evaluator<'a, 'p> {
    pub(super) fn new(spec: Spec<'a>, path: &'p mut Path, scope: Vec<(&'a str, Slot)>) -> Self {
        Evaluator { spec, path, scope, floor: 0, depth: 0, steps: 0 }
    }

    /// The place in the scope of an expression that is a variable.
    pub(super) fn variable(&self, expr: &SpecExpr) -> Option<usize> {
        let SpecExpr::Var { var, .. } = expr else { return None };
        Some(self.floor + self.scope[self.floor..].iter().rposition(|(name, _)| *name == var.0)?)
    }

    pub(super) fn term(&mut self, expr: &'a SpecExpr) -> Evaluated<TermId> {
        match self.value(expr)? {
            Val::Term(term) => Ok(term),
            _ => unsupported("has something else where a bitvector or a truth belongs"),
        }
    }

    pub(super) fn truth(&mut self, expr: &'a SpecExpr) -> Evaluated<TermId> {
        let both = [self.term(expr)?, self.path.builder.terms.boolean(true)];
        Ok(self.path.builder.apply(Op::And, &both)?)
    }

    pub(super) fn value(&mut self, expr: &'a SpecExpr) -> Evaluated {
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return unsupported("is too large once its macros are expanded");
        }
        let (size, floor) = (self.scope.len(), self.floor);
        self.depth += 1;
        let value = self.evaluate(expr);
        self.depth -= 1;
        self.scope.truncate(size);
        self.floor = floor;
        value
    }

    fn values(&mut self, exprs: &'a [SpecExpr]) -> Evaluated<Vec<Val>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn evaluate(&mut self, expr: &'a SpecExpr) -> Evaluated {
        let builder = &mut self.path.builder;
        match expr {
            SpecExpr::ConstInt { val, .. } => Ok(Val::Int(*val)),
            SpecExpr::ConstBool { val, .. } => Ok(Val::Term(builder.terms.boolean(*val))),
            SpecExpr::ConstBitVec { val, width: width @ 1..=128, .. } => {
                Ok(Val::Term(builder.number(*width as u32, *val)))
            }
            SpecExpr::Var { var, .. } => match self.variable(expr).map(|at| &self.scope[at].1) {
                Some(Slot::Known(value)) => Ok(value.clone()),
                Some(Slot::Open(_)) => Err(Failure::Unsolved),
                None => unsupported(format!("names `{}`, which it does not bind", var.0)),
            },
            SpecExpr::As { x, ty: ModelType::BitVec(_) | ModelType::Bool, .. } => self.value(x),
            SpecExpr::Field { field, x, .. } => self.field(field, x),
            SpecExpr::Struct { fields, .. } => self.structure(fields),
            SpecExpr::Enum { variant, args, .. } => {
                Ok(Val::Variant(variant.0.clone(), self.values(args)?))
            }
            SpecExpr::Let { defs, body, .. } => {
                self.bind(defs)?;
                self.value(body)
            }
            SpecExpr::Match { x, arms, .. } => {
                let Val::Variant(name, fields) = self.value(x)? else {
                    return unsupported("matches on something that is no enum");
                };
                let Some(arm) = arms.iter().find(|arm| arm.variant.0 == name) else {
                    return unsupported(format!("has no arm for `{name}`"));
                };
                self.push(&arm.args, fields);
                self.value(&arm.body)
            }
            SpecExpr::Expand { name, args, .. } => {
                let args = self.values(args)?;
                let found = self.spec.macros.get(&name.0);
                let Some(found) = found.filter(|it| it.params.len() == args.len()) else {
                    return self.built_in(&name.0, &args);
                };
                self.floor = self.scope.len();
                self.push(&found.params, args);
                self.value(&found.body)
            }
            SpecExpr::Op { op, args, .. } => self.operation(op, args),
            SpecExpr::With { .. } => Err(Failure::Unsolved),
            _ => unsupported("has a kind of expression that we lack"),
        }
    }

    fn push(&mut self, names: &'a [Ident], values: Vec<Val>) {
        self.scope.extend(names.iter().map(|it| &*it.0).zip(values.into_iter().map(Slot::Known)));
    }

    pub(super) fn bind(&mut self, defs: &'a [(Ident, SpecExpr)]) -> Evaluated<()> {
        for (name, expr) in defs {
            let value = self.value(expr)?;
            self.scope.push((&name.0, Slot::Known(value)));
        }
        Ok(())
    }

    fn field(&mut self, field: &Ident, x: &'a SpecExpr) -> Evaluated {
        match (self.value(x)?, &*field.0) {
            (Val::Type(ty), "bits") => Ok(Val::Int(ty.bits().into())),
            (Val::Type(ty), "lanes") => Ok(Val::Int(ty.lanes.into())),
            (Val::Type(ty), "lane_bits") => Ok(Val::Int(ty.lane_bits.into())),
            (Val::Type(ty), "is_float") => {
                Ok(Val::Term(self.path.builder.terms.boolean(ty.is_float)))
            }
            (_, field) => unsupported(format!("reads a field `{field}`")),
        }
    }

    /// The only structure is a type.
    fn structure(&mut self, fields: &'a [FieldInit]) -> Evaluated {
        let mut field = |name: &str| match fields.iter().find(|field| field.name.0 == name) {
            Some(field) => self.value(&field.value),
            None => unsupported("makes a structure that is no type"),
        };
        let ty = match (field("is_float")?, field("lane_bits")?, field("lanes")?) {
            (Val::Term(is_float), Val::Int(bits @ 0..=128), Val::Int(lanes @ 0..=256)) => {
                let is_float = self.path.builder.truth(is_float);
                is_float.and_then(|it| Type::new(it, bits as u32, lanes as u32))
            }
            _ => None,
        };
        ty.map_or_else(|| unsupported("makes a type that CLIF lacks"), |ty| Ok(Val::Type(ty)))
    }

    /// A branch that cannot be taken is not looked at, since it may be ill sorted at this width.
    fn operation(&mut self, op: &SpecOp, args: &'a [SpecExpr]) -> Evaluated {
        match (op, args) {
            (SpecOp::If, [condition, a, b]) => {
                let condition = self.truth(condition)?;
                if let Some(truth) = self.path.builder.truth(condition) {
                    return self.value(if truth { a } else { b });
                }
                let args = [condition, self.term(a)?, self.term(b)?];
                Ok(Val::Term(self.path.builder.apply(Op::Ite, &args)?))
            }
            (SpecOp::Switch, [on, cases @ ..]) => {
                let on @ Val::Int(_) = self.value(on)? else {
                    return unsupported("switches on something that is not a width");
                };
                for case in cases {
                    if let SpecExpr::Pair { l, r, .. } = case
                        && self.value(l)? == on
                    {
                        return self.value(r);
                    }
                }
                unsupported("has no case for this width")
            }
            (SpecOp::WidthOf, [x]) => match self.variable(x).map(|at| &self.scope[at].1) {
                Some(Slot::Open(sort)) => {
                    let width = sort.and_then(|sort| sort.width()).ok_or(Failure::Unsolved)?;
                    Ok(Val::Int(width.into()))
                }
                _ => self.term(x).map(|it| Val::Int(self.path.builder.width(it).into())),
            },
            _ => {
                let args = self.values(args)?;
                self.operator(op, &args)
            }
        }
    }
}
