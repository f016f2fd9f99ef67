//! Holding a rule to a description: its replacement must be made of described forms.
//!
//! This is instruction selection in reverse. Each part of the replacement is matched with the forms
//! of its head, whose register operands are then matched in their turn. Sorts and classes of
//! registers settle most at once. What is left is a term for a solver: that the immediates of some
//! form that matches can be encoded, and that the result has the zeros above it which its readers
//! count on.

mod class;
mod extension;

use rule_lang::{Bits, Diagnostic, Kind, Memory, Model, Op, Part, PartKind, Replacement, Rule};
use rule_lang::{Sort, Span, TermId, Terms, Value};

use self::class::Class;
use self::extension::Extension;
use crate::Description;
use crate::description::tokens;
use crate::form::{Form, NUMBER_BITS, Operand, Shape, Storage};

/// How a rule stands to a description.
#[derive(Debug)]
pub enum Fit {
    /// It is no `lower` rule, and its replacement has no instruction.
    NoInstruction,
    /// Its replacement has these heads, which the description does not have.
    Undescribed(Vec<Diagnostic>),
    /// No form takes what a part of its replacement is given.
    Refused(Diagnostic),
    /// Its sorts are right. If more is asked of it, it is held once this is proved.
    Sorted(Option<Obligation>),
}

/// That a rule's immediates can be encoded, and its result is zero-extended, wherever its guard holds.
#[derive(Clone, Debug)]
pub struct Obligation {
    /// The terms, over the variables of the elaborated rule.
    pub terms: Terms,
    /// The rule's guard, as the compiler reads it.
    pub guard: Option<TermId>,
    /// What it must imply.
    pub claim: TermId,
    limits: Vec<Limit>,
    extension: Option<Extension>,
}

/// One of the tests that a claim is made of.
#[derive(Clone, Debug)]
struct Limit {
    span: Span,
    holds: TermId,
    /// Whether its part can be emitted, in this form or another. `None` is always.
    part: Option<TermId>,
    numbers: Vec<TermId>,
    head: String,
    /// What the numbers must do.
    demand: String,
}

impl Obligation {
    /// Which immediate cannot be encoded, given values of the variables that refute the claim.
    pub fn explain(&self, variables: &[Value], memory: &Memory) -> Option<Diagnostic> {
        let values = rule_lang::evaluate(&self.terms, variables, memory).ok()?;
        // A part that is emitted only within the form of another has limits that the claim lacks.
        let claimed = self.terms.reachable(&[self.claim]);
        let fails =
            |term| values.truth(term) == Some(false) && claimed.binary_search(&term).is_ok();
        let limit = self.limits.iter().find(|it| fails(it.holds) && it.part.is_some_and(fails))?;
        let numbers = limit.numbers.iter().filter_map(|&number| match values.value(number)? {
            Value::Bits(bits) => Some((bits.to_u128()? as i128).to_string()),
            _ => None,
        });
        let (Limit { head, demand, .. }, numbers) = (limit, Vec::from_iter(numbers).join(" with "));
        let why = match self.guard {
            Some(_) => "the guard does not rule that out",
            None => "the rule has no guard",
        };
        let message = format!("`{head}` cannot encode {numbers}, and {why}: it must {demand}");
        Some(Diagnostic::new(limit.span.clone(), message))
    }

    /// That the result lacks its zeros, if that is how these values refute the claim.
    pub fn explain_extension(&self, variables: &[Value], memory: &Memory) -> Option<Diagnostic> {
        let values = rule_lang::evaluate(&self.terms, variables, memory).ok()?;
        self.extension.as_ref()?.explain(&values)
    }
}

impl Description {
    /// Holds `rule` to the description. The error is that of a rule which `model` refuses.
    pub fn hold(&self, rule: &Rule, model: &Model) -> Result<Fit, rule_lang::Error> {
        let Replacement { terms, guard, parts, .. } =
            Replacement::of(rule, model, self.constants.as_deref())?;
        let heads = || {
            parts.iter().filter_map(|part| match &part.kind {
                PartKind::Apply(head, _) => Some((head, &part.span)),
                _ => None,
            })
        };
        // By the text, since the arguments of a builtin are no parts.
        let written = tokens(&rule.conclusion_text()[0]);
        let is_instruction = |pair: &[String]| pair[0] == "(" && self.may_be_instruction(&pair[1]);
        if rule.kind() != Kind::Lower && !written.windows(2).any(is_instruction) {
            return Ok(Fit::NoInstruction);
        }
        let undescribed = heads().filter(|(head, _)| !self.names(head)).map(|(head, span)| {
            Diagnostic::new(span.clone(), format!("`{head}` has no description"))
        });
        let undescribed: Vec<_> = undescribed.collect();
        if !undescribed.is_empty() {
            return Ok(Fit::Undescribed(undescribed));
        }
        // The replacement's terms begin with these, so that an id means the same in both.
        let elaborated = rule_lang::elaborate(rule, model)?;
        let (pattern, whole) = (rule.pattern_text(), parts.last().expect("it is the last part"));
        let classes = Class::of_pattern(&pattern, terms.sort(elaborated.pattern()));
        let mut matcher = Matcher {
            parts: &parts,
            pattern: &pattern,
            terms,
            limits: Vec::new(),
            done: Vec::new(),
        };
        for part in &parts {
            let fits = matcher.part(self, part);
            matcher.done.push(fits);
        }
        let emitted = match whole.kind {
            PartKind::Number(_) => {
                let message = "this is a constant, and no instruction puts it in a register";
                Err(Match::default().mismatch(whole, message.into()))
            }
            _ => matcher.given_to(parts.len() - 1, &classes, "the pattern's value is in"),
        };
        let extension = match classes.contains(&Class::General) {
            true => Extension::of(self, &elaborated, &whole.span, &mut matcher.terms),
            false => Ok(None),
        };
        let (emitted, extension) = match (emitted, extension) {
            (Ok(emitted), Ok(extension)) => (emitted, extension),
            (Err(Mismatch { why, .. }), _) | (_, Err(why)) => return Ok(Fit::Refused(why)),
        };
        let claims = emitted.into_iter().chain(extension.as_ref().map(|it| it.holds));
        let claim = matcher.joined(Op::And, claims.collect());
        let Matcher { terms, limits, .. } = matcher;
        Ok(Fit::Sorted(claim.map(|claim| Obligation { terms, guard, claim, limits, extension })))
    }
}

#[derive(Clone)]
struct Mismatch {
    why: Diagnostic,
    /// How far the match got, to report the form that came nearest.
    progress: usize,
}

/// When a part can be emitted, if it ever can. `None` is always.
type Emitted = Result<Option<TermId>, Mismatch>;

/// The classes in which a part can leave its value, and when. There is at least one.
type Fits = Result<Vec<(Class, Option<TermId>)>, Mismatch>;

struct Matcher<'a> {
    parts: &'a [Part],
    pattern: &'a str,
    terms: Terms,
    limits: Vec<Limit>,
    /// For each part so far, as the result of an instruction of its own.
    done: Vec<Fits>,
}

/// What the match of one form has found so far.
#[derive(Default)]
struct Match {
    progress: usize,
    registers: Vec<(usize, Class)>,
    numbers: Vec<TermId>,
    limits: Vec<Limit>,
}

impl Matcher<'_> {
    fn part(&mut self, description: &Description, part: &Part) -> Fits {
        let PartKind::Apply(head, _) = &part.kind else {
            let name = &part.span.source()[part.span.range()];
            let classes = Class::of_variable(self.pattern, name, part.sort);
            return Ok(classes.into_iter().map(|class| (class, None)).collect());
        };
        let (mut fits, mut mismatches) = (Vec::new(), Vec::new());
        for form in description.headed_by(head) {
            let own_limits = self.limits.len();
            match self.form(description, form, part) {
                Ok(when) => {
                    fits.push((Class::of(form.result), when, own_limits..self.limits.len()))
                }
                Err(mismatch) => mismatches.push(mismatch),
            }
        }
        if fits.is_empty() {
            let nearest = mismatches.into_iter().rev().max_by_key(|it| it.progress);
            let message = format!("`{head}` is described only as a part of an instruction");
            return Err(nearest.unwrap_or_else(|| Match::default().mismatch(part, message)));
        }
        fits.sort_by_key(|(class, ..)| *class);
        let by_class = fits.chunk_by(|a, b| a.0 == b.0).map(|forms| {
            let when = self.any(forms.iter().map(|it| it.1));
            forms.iter().flat_map(|it| it.2.clone()).for_each(|at| self.limits[at].part = when);
            (forms[0].0, when)
        });
        Ok(by_class.collect())
    }

    /// When the part at `at` can be emitted for a reader that wants its value in one of `classes`.
    fn given_to(&mut self, at: usize, classes: &[Class], reader: &str) -> Emitted {
        let all = self.done[at].clone()?;
        let fits: Vec<_> = all.iter().filter(|it| classes.contains(&it.0)).map(|it| it.1).collect();
        if fits.is_empty() {
            let message = format!("{reader} {}, and this is in {}", classes[0], all[0].0);
            return Err(Match::default().mismatch(&self.parts[at], message));
        }
        Ok(self.any(fits.into_iter()))
    }

    /// When one of them holds, where `None` is always.
    fn any(&mut self, conditions: impl Iterator<Item = Option<TermId>>) -> Option<TermId> {
        self.joined(Op::Or, conditions.collect::<Option<_>>()?)
    }

    fn joined(&mut self, op: Op, truths: Vec<TermId>) -> Option<TermId> {
        truths.into_iter().reduce(|a, b| self.terms.build(op.clone(), &[a, b]))
    }

    fn form(&mut self, description: &Description, form: &Form, part: &Part) -> Emitted {
        let mut found = Match::default();
        self.shape(form, &form.shape, part, None, &mut found)?;
        let (head, gives) = (form.head(), form.result.sort());
        if let Some(sort) = part.sort.filter(|sort| *sort != gives) {
            let message = format!("`{head}` gives {gives}, and is taken to give {sort} here");
            return Err(found.mismatch(part, message));
        }
        if description.leaves_upper_bits(form) {
            let message = format!(
                "`{head}` stands for no instruction, so nothing gives its {gives} the zeros above it"
            );
            return Err(found.mismatch(part, message));
        }
        if let Some(condition) = &form.encodable {
            let holds = condition.truth(&mut self.terms, &found.numbers);
            let demand = format!("meet {}, {}", condition.name, condition.text);
            let (span, numbers) = (part.span.clone(), found.numbers.clone());
            found.limits.push(Limit {
                span,
                holds,
                part: None,
                numbers,
                head: head.into(),
                demand,
            });
        }
        let mut conditions: Vec<_> = found.limits.iter().map(|it| it.holds).collect();
        for &(operand, class) in &found.registers {
            let inner = self.given_to(operand, &[class], &format!("`{head}` takes this in"));
            conditions.extend(inner.map_err(|it| Mismatch { progress: found.progress, ..it })?);
        }
        self.limits.append(&mut found.limits);
        Ok(self.joined(Op::And, conditions))
    }

    /// Matches `part`, which is at `at` among the parts unless it is the whole of the form.
    fn shape(
        &mut self,
        form: &Form,
        shape: &Shape,
        part: &Part,
        at: Option<usize>,
        found: &mut Match,
    ) -> Result<(), Mismatch> {
        let mut limit = |number: TermId, holds: TermId, demand: String| {
            let (span, head) = (part.span.clone(), form.head().into());
            found.limits.push(Limit {
                span,
                holds,
                part: None,
                numbers: vec![number],
                head,
                demand,
            });
        };
        let wanted = match (shape, &part.kind) {
            (Shape::Apply(head, shapes), PartKind::Apply(given, args))
                if head == given && shapes.len() == args.len() =>
            {
                found.progress += 1;
                let parts = self.parts;
                return (shapes.iter().zip(args))
                    .try_for_each(|(it, &at)| self.shape(form, it, &parts[at], Some(at), found));
            }
            (Shape::Apply(head, _), _) => Some(format!("`{head}`")),
            (&Shape::Integer(only), &PartKind::Number(number)) => {
                let value = self.terms.constant(Bits::from_signed(NUMBER_BITS, only));
                limit(number, self.terms.build(Op::Eq, &[number, value]), format!("be {only}"));
                None
            }
            (Shape::Integer(only), _) => Some(only.to_string()),
            (&Shape::Operand(index), kind) => {
                let operand @ Operand { sort, storage, .. } = &form.operands[index];
                let has_sort = part.sort.is_none_or(|it| it == *sort);
                match (storage, kind) {
                    (Storage::Immediate(encoding), &PartKind::Number(number)) if has_sort => {
                        let demand = format!("meet {}, {}", encoding.name, encoding.text);
                        limit(number, encoding.truth(&mut self.terms, &[number]), demand);
                        let holds = operand.holds(&mut self.terms, number);
                        limit(number, holds, format!("fit in {sort}"));
                        found.numbers.push(number);
                        None
                    }
                    (&Storage::Register(register), PartKind::Variable | PartKind::Apply(..))
                        if has_sort =>
                    {
                        found.registers.extend(at.map(|at| (at, register.into())));
                        None
                    }
                    _ => Some(named(Some(*sort), operand.register().is_none())),
                }
            }
        };
        let Some(wanted) = wanted else {
            found.progress += 1;
            return Ok(());
        };
        let given = match (&part.kind, shape) {
            (PartKind::Apply(head, _), Shape::Apply(..)) => format!("`{head}`"),
            (kind, _) => named(part.sort, matches!(kind, PartKind::Number(_))),
        };
        let head = form.head();
        Err(found.mismatch(part, format!("`{head}` takes {wanted} here, and this is {given}")))
    }
}

impl Match {
    fn mismatch(&self, part: &Part, message: String) -> Mismatch {
        Mismatch { why: Diagnostic::new(part.span.clone(), message), progress: self.progress }
    }
}

fn named(sort: Option<Sort>, is_constant: bool) -> String {
    match sort {
        None => "a literal".into(),
        Some(sort @ (Sort::Bool | Sort::Memory)) => format!("a {sort}"),
        Some(sort) => format!("an {sort} {}", if is_constant { "constant" } else { "register" }),
    }
}
