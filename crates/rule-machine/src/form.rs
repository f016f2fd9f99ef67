//! One way in which entries of a model are an instruction, and what the model says of it.

use std::sync::Arc;

use rule_lang::{Bits, DEFAULT_WIDTH, Expression, Model, Op, Sort, TermId, Terms};
use smt_terms::Computation;

use crate::architecture::Register;
use crate::error::reason;
use crate::template::Template;
use crate::{Error, Place};

/// An immediate is the compiler's integer, which has this many bits.
pub(crate) const NUMBER_BITS: u32 = 128;

/// A term over entries of the model, with a sort for each operand and for the result.
#[derive(Debug)]
pub struct Form {
    pub(crate) place: Place,
    /// The term as the description has it, with its family's values written in.
    pub(crate) written: String,
    pub(crate) shape: Shape,
    pub(crate) term: Expression,
    pub(crate) operands: Vec<Operand>,
    pub(crate) result: Output,
    /// What its immediates must meet together.
    pub(crate) encodable: Option<Condition>,
    /// `None` for what stands for no instruction.
    pub(crate) assembly: Option<Template>,
    pub(crate) needs: Option<String>,
    pub(crate) known: Option<KnownDifference>,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Operand(usize),
    Integer(i128),
    Apply(String, Vec<Shape>),
}

#[derive(Debug)]
pub(crate) struct Operand {
    pub(crate) name: String,
    pub(crate) sort: Sort,
    pub(crate) storage: Storage,
}

#[derive(Debug)]
pub(crate) enum Storage {
    Register(Register),
    /// In the instruction, if it meets this encoding.
    Immediate(Arc<Condition>),
}

/// Where an instruction leaves its result.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Output {
    Register(Sort, Register),
    Memory,
}

/// The values for which the model is known not to describe the instruction.
#[derive(Debug)]
pub(crate) struct KnownDifference {
    pub(crate) when: Expression,
    pub(crate) why: String,
}

/// A test of immediates, which is read as the compiler reads a guard.
#[derive(Debug)]
pub(crate) struct Condition {
    pub(crate) name: String,
    pub(crate) text: String,
    test: Expression,
}

/// What a model says of a form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Meaning {
    /// What it computes.
    pub computation: Computation,
    /// Whether its immediates can be encoded.
    pub encodable: TermId,
    /// Whether the operands are those of a known difference.
    pub is_known_to_differ: TermId,
    /// The numbers that its assembly computes from the immediates.
    pub(crate) fields: Vec<TermId>,
}

/// The bits of a register that a value of `sort` takes.
pub(crate) fn bits_of(sort: Sort) -> u32 {
    match sort {
        Sort::Float(format) => format.bits(),
        _ => sort.width().expect("a register holds a bitvector or a float"),
    }
}

impl Condition {
    pub(crate) fn parse(name: String, text: &str, names: &[&str]) -> Result<Self, String> {
        /// Each form that it is used by reads it again.
        const MAX_BYTES: usize = 2048;
        if text.len() > MAX_BYTES {
            return Err(format!("this is past the limit of {MAX_BYTES} bytes"));
        }
        let test = Expression::parse(text, names).map_err(reason)?;
        let mut terms = Terms::new(64, 8);
        let numbers = vec![terms.variable("", Sort::Bits(NUMBER_BITS)); names.len()];
        test.exact_truth(&mut terms, &numbers).ok_or("this is no test that a guard compiles to")?;
        Ok(Self { name, text: text.split_whitespace().collect::<Vec<_>>().join(" "), test })
    }

    pub(crate) fn truth(&self, terms: &mut Terms, numbers: &[TermId]) -> TermId {
        self.test.exact_truth(terms, numbers).expect("it compiled when it was read")
    }
}

impl Operand {
    pub(crate) fn register(&self) -> Option<Register> {
        if let Storage::Register(register) = self.storage { Some(register) } else { None }
    }

    /// The names of the immediates among `operands`.
    pub(crate) fn immediates(operands: &[Operand]) -> Vec<&str> {
        operands.iter().filter(|it| it.register().is_none()).map(|it| it.name.as_str()).collect()
    }

    /// The least and the greatest number that its sort holds, with a sign or without. A constant of
    /// one bit is 0 or 1.
    pub(crate) fn range(&self) -> [i128; 2] {
        let bits = bits_of(self.sort);
        [if bits == 1 { 0 } else { -1 << (bits - 1) }, (1 << bits) - 1]
    }

    /// Whether `number` is within that [range](Self::range).
    pub(crate) fn holds(&self, terms: &mut Terms, number: TermId) -> TermId {
        let [least, most] =
            self.range().map(|it| terms.constant(Bits::from_signed(NUMBER_BITS, it)));
        let within = [[least, number], [number, most]].map(|it| terms.build(Op::BvSle, &it));
        terms.build(Op::And, &within)
    }
}

impl Output {
    pub(crate) fn sort(self) -> Sort {
        if let Output::Register(sort, _) = self { sort } else { Sort::Memory }
    }
}

impl Form {
    /// The outermost entry of its term.
    pub fn head(&self) -> &str {
        let Shape::Apply(head, _) = &self.shape else { unreachable!("the reader refuses that") };
        head
    }

    /// Whether it has assembly.
    pub fn is_instruction(&self) -> bool {
        self.assembly.is_some()
    }

    /// Each entry of its term.
    pub(crate) fn heads(&self) -> Vec<&str> {
        let (mut heads, mut waiting) = (Vec::new(), vec![&self.shape]);
        while let Some(shape) = waiting.pop() {
            if let Shape::Apply(head, args) = shape {
                heads.push(head.as_str());
                waiting.extend(args);
            }
        }
        heads
    }

    pub(crate) fn error(&self, cause: impl AsRef<str>) -> Error {
        self.place.error(format!("in `{}`: {}", self.written, cause.as_ref()))
    }

    /// What `model` says of it. The variables of `terms` are the bits of each operand in a register
    /// and the number of each immediate, in their order; they are made if `terms` has none.
    pub fn meaning(&self, model: &Model, terms: &mut Terms) -> Result<Meaning, Error> {
        if terms.variables().is_empty() {
            for operand in &self.operands {
                let bits = operand.register().map_or(NUMBER_BITS, |_| bits_of(operand.sort));
                terms.variable(&operand.name, Sort::Bits(bits));
            }
        }
        let (mut args, mut numbers, mut immediates) = (Vec::new(), Vec::new(), Vec::new());
        let mut conditions = vec![terms.boolean(true)];
        for (at, operand) in self.operands.iter().enumerate() {
            let variable = terms.variables()[at].term();
            args.push(match operand.sort {
                // From bits, so that a NaN keeps them.
                Sort::Float(format) => terms.build(Op::FloatFromBits(format), &[variable]),
                sort => terms.resize(variable, bits_of(sort), false),
            });
            if let Storage::Immediate(encoding) = &operand.storage {
                conditions.push(operand.holds(terms, variable));
                conditions.push(encoding.truth(terms, &[variable]));
                numbers.push(variable);
                immediates.push(args[at]);
            }
        }
        conditions.extend(self.encodable.iter().map(|it| it.truth(terms, &numbers)));
        let encodable = conditions.into_iter().reduce(|a, b| terms.build(Op::And, &[a, b]));

        let width = match self.result {
            Output::Register(sort, _) => bits_of(sort),
            Output::Memory => DEFAULT_WIDTH,
        };
        let mut expand = |what: &str, term: &Expression, args: &[TermId], sort: Option<Sort>| {
            let expanded = term.expand(model, terms, args, width);
            let expanded = expanded.map_err(|it| self.error(format!("{what}: {}", reason(it))))?;
            match (terms.sort(expanded.value), sort) {
                (Sort::Bits(..=NUMBER_BITS), None) => Ok(expanded),
                (found, None) => Err(self.error(format!("{what} is {found}, and no number"))),
                (found, Some(sort)) if found == sort => Ok(expanded),
                (found, Some(sort)) => Err(self.error(format!("{what} is {found}, not {sort}"))),
            }
        };
        let computation = expand("the term", &self.term, &args, Some(self.result.sort()))?;
        let known =
            self.known.as_ref().map(|it| expand("`when`", &it.when, &args, Some(Sort::Bool)));
        let known = known.transpose()?;
        let fields = self.assembly.iter().flat_map(Template::fields);
        let fields = fields.map(|it| Ok(expand("a term of `asm`", it, &immediates, None)?.value));
        Ok(Meaning {
            fields: fields.collect::<Result<_, Error>>()?,
            is_known_to_differ: known.map_or_else(|| terms.boolean(false), |it| it.value),
            encodable: encodable.expect("there is always one"),
            computation,
        })
    }
}
