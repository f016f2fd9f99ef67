//! Runs a rule as Cranelift would, but on operands that stand for all values.
//!
//! A pattern makes the operands that it asks for: an instruction in it picks types for its own, and
//! has its subpatterns make those. A test that could go either way is a choice, with an assumption
//! on each side. A helper that is defined by rules is run too, so it needs no spec. This file has
//! ISLE itself; `instructions.rs` has CLIF, and `claim.rs` what is to be proved at the end.

mod claim;
mod instructions;

use cranelift_isle::sema::{self, ConstructorKind, Expr, Pattern, TermFlags, TermKind, TypeId};
use smt_terms::{Bits, Op, Sort, TermId};

use crate::case::{Case, Ending, Instance};
use crate::path::{Choices, Path};
use crate::program::Program;
use crate::release::Release;
use crate::spec::{Relation, Slot};
use crate::types::Type;
use crate::value::{Node, Side, Val};

/// Patterns, expressions and calls within each other. Cranelift's deepest rule has some 30.
const MAX_DEPTH: u32 = 120;

/// The patterns and expressions that are run for one rule. Cranelift's largest takes some 100,000.
const MAX_STEPS: u32 = 3_000_000;

/// The terms in all the cases of one rule. Cranelift's largest has some 300,000.
const MAX_TERMS: usize = 2_000_000;

/// Why a path goes no further.
enum Stop {
    NoMatch,
    Ends(Ending),
}

type Flow<T = Val> = Result<T, Stop>;

fn unsupported<T>(term: &str, why: &str) -> Flow<T> {
    Err(Stop::Ends(Ending::unsupported(term, why)))
}

/// The variables of one rule, by their index.
type Frame = Vec<Option<Val>>;

pub(crate) fn instances(release: &Release, rule: &sema::Rule) -> Vec<Instance> {
    let (mut choices, mut all, mut steps, mut terms) = (Choices::default(), Vec::new(), 0, 0);
    let Program { types, terms: declared, .. } = &release.program;
    let name = &types.syms[declared.terms[rule.root_term.index()].name.index()];
    loop {
        let (path, nodes, types) = (Path::new(), Vec::new(), Vec::new());
        let choices = &mut choices;
        let (pooled, fallbacks, depth) = (Vec::new(), 0, 0);
        let mut machine =
            Machine { release, choices, path, nodes, types, pooled, fallbacks, depth, steps };
        let (mut frame, mut sides) = (vec![None; rule.vars.len()], Vec::new());
        let ended = match machine.entry(rule, &mut frame, &mut sides) {
            Ok(claims) => Some((Ending::Replaced, claims)),
            Err(Stop::Ends(ending)) => {
                Some((ending, vec![machine.path.builder.terms.boolean(false)]))
            }
            Err(Stop::NoMatch) => None,
        };
        steps = machine.steps;
        if let Some((ending, claims)) = ended {
            let names = rule.vars.iter().map(|it| machine.symbol(it.name).to_owned());
            let variables = names.zip(frame).filter_map(|(name, it)| Some((name, it?))).collect();
            let Machine { path, nodes, types, .. } = machine;
            terms += path.builder.terms.ids().len();
            let case = Case::new(ending, &claims, path, nodes, variables, sides);
            all.push((types.join(", "), case));
        }
        if !choices.advance() {
            return Instance::group(all);
        }
        if steps > MAX_STEPS || terms > MAX_TERMS {
            let too_many = Ending::unsupported(name, "has too many ways through this rule");
            let mut all = Instance::group(all);
            all.push(Instance::without_types(too_many));
            return all;
        }
    }
}

struct Machine<'a> {
    release: &'a Release,
    choices: &'a mut Choices,
    path: Path,
    nodes: Vec<Node>,
    /// What names the instance: the pattern's type, and each type or condition code that was free.
    types: Vec<String>,
    /// Each `Constant` that the pattern has matched, with the size in bytes of its instruction.
    pooled: Vec<(TermId, u32)>,
    /// How many helpers would try another rule if the match at hand failed.
    fallbacks: u32,
    depth: u32,
    steps: u32,
}

impl<'a> Machine<'a> {
    /// Gives the claims, and leaves in `sides` the pattern and the replacement, as far as it got.
    fn entry(
        &mut self,
        rule: &'a sema::Rule,
        frame: &mut Frame,
        sides: &mut Vec<Side>,
    ) -> Flow<Vec<TermId>> {
        let (term, name) = self.term(rule.root_term);
        let root = match (&rule.args[..], term.arg_tys.first().map(|ty| self.type_name(*ty))) {
            ([_], Some("Value")) => Val::AnyValue(self.pick_type("", |_| true)?),
            ([_], Some("Inst")) => Val::AnyInst,
            _ => return unsupported(name, "takes something else than a value or an instruction"),
        };
        let root = self.pattern(&rule.args[0], root, frame)?;
        let root = self.node(root, name)?;
        sides.push(self.side_of(root));
        self.iflets(rule, frame)?;
        let replacement = self.expr(&rule.rhs, frame)?;
        sides.push(self.replacement(root, replacement)?);
        self.claims(&sides[0], &sides[1])
    }

    fn symbol(&self, symbol: sema::Sym) -> &'a str {
        &self.release.program.types.syms[symbol.index()]
    }

    fn term(&self, id: sema::TermId) -> (&'a sema::Term, &'a str) {
        let term = &self.release.program.terms.terms[id.index()];
        (term, self.symbol(term.name))
    }

    fn type_name(&self, ty: TypeId) -> &'a str {
        let types = &self.release.program.types;
        types.types[ty.index()].name(types)
    }

    fn sort(&self, ty: TypeId) -> Option<Sort> {
        self.release.specs.sort(self.type_name(ty))
    }

    /// A test of the match. The way on which it fails matters only if another rule is tried then.
    fn test(&mut self, condition: TermId) -> Flow<()> {
        self.branch(condition, self.fallbacks > 0).then_some(()).ok_or(Stop::NoMatch)
    }

    /// Where `condition` is false, the path ends so.
    fn require(&mut self, condition: TermId, ending: impl FnOnce() -> Ending) -> Flow<()> {
        self.branch(condition, true).then_some(()).ok_or_else(|| Stop::Ends(ending()))
    }

    fn branch(&mut self, condition: TermId, both_ways: bool) -> bool {
        let condition = self.path.resolved(&[condition])[0];
        self.path.builder.truth(condition).unwrap_or_else(|| {
            let holds = !both_ways || self.choices.choose(2) == 0;
            let assumed = if holds { condition } else { self.path.builder.not(condition) };
            self.path.assume(assumed);
            holds
        })
    }

    fn nested<T>(&mut self, name: &str, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.steps += 1;
        let is_large = self.steps > MAX_STEPS || self.path.builder.terms.ids().len() > MAX_TERMS;
        if self.depth == MAX_DEPTH || is_large {
            return unsupported(name, "is nested too deep, or takes too many steps");
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    fn literal(&mut self, ty: TypeId, number: i128) -> Flow {
        match self.sort(ty) {
            Some(Sort::Bits(width)) => {
                Ok(Val::Term(self.path.builder.terms.constant(Bits::from_signed(width, number))))
            }
            _ => unsupported(self.type_name(ty), "is a type with no model"),
        }
    }

    fn constant(&mut self, name: sema::Sym) -> Flow {
        match self.symbol(name).trim_start_matches('$') {
            word @ ("true" | "false") => Ok(self.truth(word == "true")),
            name => Type::named(name)
                .map_or_else(|| unsupported(name, "has no meaning"), |it| Ok(Val::Type(it))),
        }
    }

    fn truth(&mut self, truth: bool) -> Val {
        Val::Term(self.path.builder.terms.boolean(truth))
    }

    /// Matches, and gives `value` with what the pattern has made of it.
    fn pattern(&mut self, pattern: &'a Pattern, value: Val, frame: &mut Frame) -> Flow {
        let known = match pattern {
            Pattern::Wildcard(_) => return Ok(value),
            Pattern::And(_, parts) => {
                return parts
                    .iter()
                    .try_fold(value, |value, part| self.pattern(part, value, frame));
            }
            Pattern::BindPattern(_, variable, inner) => {
                let value = match self.pattern(inner, value, frame)? {
                    Val::AnyValue(ty) => Val::Node(self.input(ty)),
                    Val::AnyInst => return unsupported("Inst", "is bound before it is matched"),
                    value => value,
                };
                return Ok(frame[variable.index()].insert(value).clone());
            }
            Pattern::Term(_, id, args) => {
                return self.nested(self.term(*id).1, |it| it.extract(*id, args, value, frame));
            }
            Pattern::Var(_, variable) => bound(frame, *variable),
            Pattern::ConstBool(_, truth) => self.truth(*truth),
            Pattern::ConstInt(ty, number) => self.literal(*ty, *number)?,
            Pattern::ConstPrim(_, name) => self.constant(*name)?,
        };
        self.same(&value, &known, self.type_name(pattern.ty()))?;
        Ok(if matches!(value, Val::AnyValue(_)) { known } else { value })
    }

    fn same(&mut self, value: &Val, known: &Val, ty: &str) -> Flow<()> {
        let is_same = match (value, known) {
            (&Val::Term(a), &Val::Term(b)) => match self.path.builder.apply(Op::Eq, &[a, b]) {
                Ok(equal) => return self.test(equal),
                Err(_) => return unsupported(ty, "has values of two sorts"),
            },
            (Val::Type(a), Val::Type(b)) => a == b,
            (Val::Variant(a, these), Val::Variant(b, those)) => {
                if a == b {
                    return these.iter().zip(those).try_for_each(|(a, b)| self.same(a, b, ty));
                }
                false
            }
            (Val::AnyValue(ty), &Val::Node(node)) => self.nodes[node].ty == Some(*ty),
            (&Val::Node(a), &Val::Node(b)) if ty == "Value" => {
                // Values that are equal need not be the same value, so failing assumes nothing.
                let may_be = a != b && self.nodes[a].ty == self.nodes[b].ty;
                let is_one = may_be && (self.fallbacks == 0 || self.choices.choose(2) == 0);
                if is_one {
                    self.unite(a, b);
                }
                a == b || is_one
            }
            _ => return unsupported(ty, "cannot be compared"),
        };
        is_same.then_some(()).ok_or(Stop::NoMatch)
    }

    fn patterns(
        &mut self,
        patterns: &'a [Pattern],
        values: Vec<Val>,
        frame: &mut Frame,
    ) -> Flow<()> {
        patterns
            .iter()
            .zip(values)
            .try_for_each(|(it, value)| self.pattern(it, value, frame).map(drop))
    }

    fn extract(
        &mut self,
        id: sema::TermId,
        args: &'a [Pattern],
        value: Val,
        frame: &mut Frame,
    ) -> Flow {
        let (term, name) = self.term(id);
        if let Some(why) = self.release.program.set_aside.helpers.get(name) {
            return Err(Stop::Ends(why.clone()));
        }
        let fields = match (&term.kind, &value) {
            (TermKind::EnumVariant { .. }, Val::Variant(variant, fields)) => {
                (variant == own_name(name)).then(|| fields.clone()).ok_or(Stop::NoMatch)?
            }
            (_, Val::AnyValue(_) | Val::AnyInst | Val::Node(_)) => {
                return self.extract_node(name, args, value, frame);
            }
            _ => {
                let open = term.arg_tys.iter().map(|ty| Slot::Open(self.sort(*ty)));
                let slots = open.chain([Slot::Known(value.clone())]).collect();
                let relation = self.helper(name, slots, true)?;
                self.test(relation.matched)?;
                self.path.assume(relation.rest);
                relation.values
            }
        };
        self.patterns(args, fields, frame)?;
        Ok(value)
    }

    /// What the spec of an external helper says. The path goes on only where it does not panic.
    fn helper(&mut self, name: &str, slots: Vec<Slot>, is_extractor: bool) -> Flow<Relation> {
        let is_modelled = slots.iter().all(|slot| match slot {
            Slot::Known(Val::Type(ty)) => ty.is_scalar_int() && ty.bits() <= 64,
            _ => true,
        });
        self.relate(name, is_modelled, slots, is_extractor)
    }

    fn relate(
        &mut self,
        name: &str,
        is_modelled: bool,
        slots: Vec<Slot>,
        is_extractor: bool,
    ) -> Flow<Relation> {
        let Some(spec) = self.release.specs.of(name, is_modelled) else {
            return unsupported(name, "has no meaning");
        };
        match spec.relate(&mut self.path, slots, is_extractor) {
            Ok(relation) => {
                self.require(relation.required, || {
                    Ending::Panics(format!("`{name}` does not take these arguments"))
                })?;
                Ok(relation)
            }
            Err(why) => unsupported(name, &format!("has a spec that {why}")),
        }
    }

    fn iflets(&mut self, rule: &'a sema::Rule, frame: &mut Frame) -> Flow<()> {
        for iflet in &rule.iflets {
            let value = self.expr(&iflet.rhs, frame)?;
            self.pattern(&iflet.lhs, value, frame)?;
        }
        Ok(())
    }

    fn expr(&mut self, expr: &'a Expr, frame: &mut Frame) -> Flow {
        match expr {
            Expr::Var(_, variable) => Ok(bound(frame, *variable)),
            Expr::ConstBool(_, truth) => Ok(self.truth(*truth)),
            Expr::ConstInt(ty, number) => self.literal(*ty, *number),
            Expr::ConstPrim(_, name) => self.constant(*name),
            Expr::Let { bindings, body, .. } => self.nested("let", |machine| {
                for (variable, _, value) in bindings {
                    frame[variable.index()] = Some(machine.expr(value, frame)?);
                }
                machine.expr(body, frame)
            }),
            Expr::Term(_, id, args) => self.nested(self.term(*id).1, |machine| {
                let args = args.iter().map(|arg| machine.expr(arg, frame)).collect::<Flow<_>>()?;
                machine.construct(*id, args)
            }),
        }
    }

    fn construct(&mut self, id: sema::TermId, mut args: Vec<Val>) -> Flow {
        let (term, name) = self.term(id);
        if let Some(why) = self.release.program.set_aside.helpers.get(name) {
            return Err(Stop::Ends(why.clone()));
        }
        let (flags, kind) = match &term.kind {
            TermKind::Decl { flags, constructor_kind, .. } => (*flags, constructor_kind),
            TermKind::EnumVariant { .. } => return Ok(Val::Variant(own_name(name).into(), args)),
            TermKind::Struct => return unsupported(name, "is a structure"),
        };
        if *kind == Some(ConstructorKind::InternalConstructor) {
            return self.call(id, flags, args);
        }
        if let Some(&instruction) = self.release.instructions.get(name) {
            return self.make(instruction, args).map(Val::Node);
        }
        // They only mark their value, for the choice among equal ones.
        if let ("subsume" | "remat", [Val::Node(_)]) = (name, &args[..]) {
            return Ok(args.remove(0));
        }
        let result = Slot::Open(self.sort(term.ret_ty));
        let mut relation =
            self.helper(name, args.into_iter().map(Slot::Known).chain([result]).collect(), false)?;
        if flags.partial {
            self.test(relation.matched)?;
        } else {
            self.require(relation.matched, || {
                Ending::Panics(format!("`{name}` does not take these arguments"))
            })?;
        }
        self.require(relation.rest, || {
            Ending::unsupported(name, "has a spec that gives no result for some arguments")
        })?;
        let result = relation.values.pop().expect("a spec that applies gives the result");
        self.of_type(result, term.ret_ty, name)
    }

    /// `value`, which a spec has made, if it is of the kind that `ty` needs.
    fn of_type(&self, value: Val, ty: TypeId, term: &str) -> Flow {
        let is_variant = |name: &str| self.variants(ty).iter().any(|it| it.0 == name && it.1 == 0);
        let fits = match &value {
            Val::Term(_) => self.sort(ty).is_some(),
            Val::Type(_) => self.type_name(ty) == "Type",
            Val::Variant(name, fields) => fields.is_empty() && is_variant(name),
            Val::Int(_) | Val::Node(_) | Val::AnyValue(_) | Val::AnyInst => false,
        };
        if fits { Ok(value) } else { unsupported(term, "has a spec that gives another type") }
    }

    /// The name of each, and the count of its fields. None, unless `ty` is an enum.
    fn variants(&self, ty: TypeId) -> Vec<(&'a str, usize)> {
        let sema::Type::Enum { variants, .. } = &self.release.program.types.types[ty.index()]
        else {
            return Vec::new();
        };
        variants.iter().map(|it| (self.symbol(it.name), it.fields.types().len())).collect()
    }

    /// A term that is defined by rules: the first that matches gives its value, or for a multi-term
    /// each that does. ISLE refuses rules of one priority that overlap.
    fn call(&mut self, id: sema::TermId, flags: TermFlags, args: Vec<Val>) -> Flow {
        let mut rules = &self.release.rules_of[id.index()][..];
        if flags.multi && !rules.is_empty() {
            rules = std::slice::from_ref(&rules[self.choices.choose(rules.len())]);
        }
        for rule in rules {
            let rule = &self.release.program.terms.rules[rule.index()];
            let mut frame = vec![None; rule.vars.len()];
            self.steps += 1;
            self.fallbacks += u32::from(!flags.multi);
            let matched = self.patterns(&rule.args, args.clone(), &mut frame);
            let matched = matched.and_then(|()| self.iflets(rule, &mut frame));
            self.fallbacks -= u32::from(!flags.multi);
            match matched {
                Ok(()) => return self.expr(&rule.rhs, &mut frame),
                Err(Stop::NoMatch) => {}
                Err(ends) => return Err(ends),
            }
        }
        if flags.multi || flags.partial {
            return Err(Stop::NoMatch);
        }
        Err(Stop::Ends(Ending::Panics(format!("no rule of `{}` matches", self.term(id).1))))
    }
}

fn bound(frame: &Frame, variable: sema::VarId) -> Val {
    frame[variable.index()]
        .clone()
        .expect("the type checker has each variable bound before its use")
}

/// `Equal` of `IntCC.Equal`.
fn own_name(variant: &str) -> &str {
    variant.split_once('.').map_or(variant, |(_, name)| name)
}
