//! Solves a spec for what is not known: a constructor's result, or an extractor's arguments.
//!
//! An equation with one open variable on a side gives that variable its term. What is left over is
//! handed back, and never assumed here: for a constructor it is an obligation.

use cranelift_isle::ast::{SpecExpr, SpecOp};
use smt_terms::{Op, Sort, TermId};

use super::Spec;
use super::expression::{Evaluated, Evaluator, Failure, unsupported};
use crate::path::Path;
use crate::value::Val;

#[derive(Clone, Debug)]
pub(crate) enum Slot {
    Known(Val),
    /// To be solved for. It has a sort if it is a number or a truth.
    Open(Option<Sort>),
}

/// What a spec says of one use of its term.
pub(crate) struct Relation {
    /// The `require` clauses. Outside them the helper panics.
    pub(crate) required: TermId,
    /// The `match` clauses.
    pub(crate) matched: TermId,
    /// What the `provide` clauses say beyond giving the values.
    pub(crate) rest: TermId,
    /// The arguments, then the result. Empty if `required` or `matched` is plainly false.
    pub(crate) values: Vec<Val>,
    pub(crate) trap: Option<TermId>,
    pub(crate) target: Option<TermId>,
}

impl<'a> Spec<'a> {
    /// `slots` has the arguments, then the result. An extractor's arguments that no equation gives
    /// become variables. The error says what the spec does that we cannot follow.
    pub(crate) fn relate(
        self,
        path: &mut Path,
        slots: Vec<Slot>,
        is_extractor: bool,
    ) -> Result<Relation, String> {
        let count = slots.len();
        if count != self.form.args.len() + 1 {
            return Err("has another number of arguments".into());
        }
        let names = self.form.args.iter().map(|it| &*it.0).chain(["result"]);
        let mut scope: Vec<_> = names.zip(slots).collect();
        for modified in &self.form.modifies {
            let slot = match &*modified.state.0 {
                "clif_trap" => Slot::Open(Some(Sort::Bool)),
                "clif_target" => Slot::Open(Some(Sort::Bits(64))),
                "relax_nan" => Slot::Known(Val::Term(path.builder.terms.boolean(true))),
                other => return Err(format!("modifies `{other}`")),
            };
            scope.push((&modified.state.0, slot));
            scope.extend(modified.cond.iter().map(|it| (&*it.0, Slot::Open(Some(Sort::Bool)))));
        }
        Evaluator::new(self, path, scope).relate(count, is_extractor).map_err(|it| match it {
            Failure::Unsolved => "does not give its result as a function of its arguments".into(),
            Failure::Unsupported(why) => why,
        })
    }
}

impl<'a> Evaluator<'a, '_> {
    fn relate(&mut self, count: usize, is_extractor: bool) -> Evaluated<Relation> {
        let form = self.spec.form;
        let always = self.path.builder.terms.boolean(true);
        let (values, trap, target) = (Vec::new(), None, None);
        let mut relation =
            Relation { required: always, matched: always, rest: always, values, trap, target };
        // Where a spec does not apply, its result may be ill sorted.
        if self.conditions(&mut relation).is_ok() {
            let conditions = [relation.required, relation.matched];
            if conditions.iter().any(|it| self.path.builder.truth(*it) == Some(false)) {
                return Ok(relation);
            }
        }
        relation.rest = match self.solve_all(&form.provides) {
            Err(Failure::Unsolved) if is_extractor => {
                for (_, slot) in &mut self.scope {
                    if let Slot::Open(Some(sort)) = *slot {
                        *slot = Slot::Known(Val::Term(self.path.fresh(sort)));
                    }
                }
                self.solve_all(&form.provides)?
            }
            solved => solved?,
        };
        self.conditions(&mut relation)?;
        for (index, (name, slot)) in self.scope.iter().enumerate() {
            match (*name, slot) {
                (_, Slot::Open(_)) => return Err(Failure::Unsolved),
                (_, Slot::Known(value)) if index < count => relation.values.push(value.clone()),
                ("clif_trap", Slot::Known(Val::Term(term))) => relation.trap = Some(*term),
                ("clif_target", Slot::Known(Val::Term(term))) => relation.target = Some(*term),
                _ => {}
            }
        }
        Ok(relation)
    }

    fn conditions(&mut self, relation: &mut Relation) -> Evaluated<()> {
        let form = self.spec.form;
        let [required, matched] = [&form.requires, &form.matches].map(|clauses| {
            clauses.iter().try_fold(self.path.builder.terms.boolean(true), |all, clause| {
                let clause = self.truth(clause)?;
                Evaluated::Ok(self.path.builder.and(all, clause))
            })
        });
        (relation.required, relation.matched) = (required?, matched?);
        Ok(())
    }

    /// A clause that has to wait for a later one gets another turn. A failure leaves all as it was.
    fn solve_all(&mut self, clauses: &'a [SpecExpr]) -> Evaluated<TermId> {
        let (mut rest, start) = (self.path.builder.terms.boolean(true), self.scope.clone());
        let mut waiting: Vec<_> = clauses.iter().collect();
        while !waiting.is_empty() {
            let before = waiting.len();
            for clause in std::mem::take(&mut waiting) {
                match self.solve(clause) {
                    Ok(more) => rest = self.path.builder.and(rest, more),
                    Err(Failure::Unsolved) => waiting.push(clause),
                    Err(other) => return Err(other),
                }
            }
            if waiting.len() == before {
                self.scope = start;
                return Err(Failure::Unsolved);
            }
        }
        Ok(rest)
    }

    /// Gives open variables the values that `clause` forces. The result is what else it says.
    fn solve(&mut self, clause: &'a SpecExpr) -> Evaluated<TermId> {
        match self.truth(clause) {
            Err(Failure::Unsolved) => {}
            other => return other,
        }
        let [no, yes] = [false, true].map(|it| Val::Term(self.path.builder.terms.boolean(it)));
        let size = self.scope.len();
        let solved = match clause {
            SpecExpr::Var { .. } => self.equate(clause, yes),
            SpecExpr::Let { defs, body, .. } => self.bind(defs).and_then(|()| self.solve(body)),
            SpecExpr::With { decls, body, .. } => {
                self.scope.extend(decls.iter().map(|it| (&*it.0, Slot::Open(None))));
                self.solve(body)
            }
            SpecExpr::Op { op, args, .. } => match (op, &args[..]) {
                (SpecOp::And, _) => self.solve_all(args),
                (SpecOp::Not, [x]) => self.equate(x, no),
                (SpecOp::If, [condition, a, b]) => self.solve_either(condition, [a, b]),
                (SpecOp::Eq, [a, b]) => match self.value(a) {
                    Err(Failure::Unsolved) => self.value(b).and_then(|it| self.equate(a, it)),
                    known => self.equate(b, known?),
                },
                _ => Err(Failure::Unsolved),
            },
            _ => Err(Failure::Unsolved),
        };
        self.scope.truncate(size);
        solved
    }

    /// A variable that only one branch gives may be anything in the other.
    fn solve_either(
        &mut self,
        condition: &'a SpecExpr,
        branches: [&'a SpecExpr; 2],
    ) -> Evaluated<TermId> {
        let (condition, start) = (self.truth(condition)?, self.scope.clone());
        let [first, second] = branches.map(|branch| {
            let rest = self.solve(branch);
            rest.map(|rest| (rest, std::mem::replace(&mut self.scope, start.clone())))
        });
        let ((first, a), (second, b)) = (first?, second?);
        for (index, slots) in a.into_iter().zip(b).enumerate() {
            let (Slot::Open(_), ((_, a), (_, b))) = (&start[index].1, slots) else { continue };
            let mut any = |like| self.path.fresh(self.path.builder.terms.sort(like));
            let [a, b] = match (a, b) {
                (Slot::Open(_), Slot::Open(_)) => continue,
                (Slot::Known(Val::Term(a)), Slot::Known(Val::Term(b))) => [a, b],
                (Slot::Known(Val::Term(a)), Slot::Open(_)) => [a, any(a)],
                (Slot::Open(_), Slot::Known(Val::Term(b))) => [any(b), b],
                _ => return unsupported("chooses between types or enums by a value"),
            };
            let either = self.path.builder.apply(Op::Ite, &[condition, a, b])?;
            self.scope[index].1 = Slot::Known(Val::Term(either));
        }
        Ok(self.path.builder.ite(condition, first, second))
    }

    /// Solves `expr = value` for an open variable: alone, extended, or as the high half of a pair.
    fn equate(&mut self, expr: &'a SpecExpr, value: Val) -> Evaluated<TermId> {
        let always = self.path.builder.terms.boolean(true);
        if let Some((at, sort)) = self.open(expr) {
            let found = if let Val::Term(it) = value {
                Some(self.path.builder.terms.sort(it))
            } else {
                None
            };
            if sort.is_some() && sort != found {
                return unsupported(format!(
                    "gives `{}` another sort than it has",
                    self.scope[at].0
                ));
            }
            self.scope[at].1 = Slot::Known(value);
            return Ok(always);
        }
        let (SpecExpr::Op { op, args, .. }, Val::Term(whole)) = (expr, value) else {
            return Err(Failure::Unsolved);
        };
        let all = self.path.builder.width(whole);
        let width_of =
            |it| self.open(it).and_then(|(_, sort)| sort?.width()).filter(|it| *it <= all);
        match (op, &args[..]) {
            (SpecOp::ZeroExt | SpecOp::SignExt, [_, x]) => {
                let width = width_of(x).ok_or(Failure::Unsolved)?;
                let low = self.path.builder.extract(whole, width - 1, 0);
                self.equate(x, Val::Term(low))?;
                let sides = [self.term(expr)?, whole];
                Ok(self.path.builder.apply(Op::Eq, &sides)?)
            }
            (SpecOp::Concat, [high, low]) if self.open(low).is_some() => {
                let width = width_of(high).filter(|it| *it < all).ok_or(Failure::Unsolved)?;
                let upper = self.path.builder.extract(whole, all - 1, all - width);
                let lower = self.path.builder.extract(whole, all - width - 1, 0);
                self.equate(high, Val::Term(upper))?;
                self.equate(low, Val::Term(lower))
            }
            _ => Err(Failure::Unsolved),
        }
    }

    fn open(&self, expr: &SpecExpr) -> Option<(usize, Option<Sort>)> {
        let at = self.variable(expr)?;
        if let Slot::Open(sort) = self.scope[at].1 { Some((at, sort)) } else { None }
    }
}
