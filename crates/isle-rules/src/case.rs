//! The instances of a rule, the ways through each, and examples of them.

use rustc_hash::{FxHashMap, FxHashSet};
use smt_terms::{Bits, Evaluation, Memory, Op, TermId, Terms, Value, evaluate};

use crate::clif::Printer;
use crate::obligation::Obligation;
use crate::path::Path;
use crate::value::{Node, Side, Val};

/// A rule at one choice of types and condition codes.
#[derive(Debug)]
pub struct Instance {
    types: String,
    cases: Vec<Case>,
}

impl Instance {
    /// The pattern's type, then each that was free, with the instruction that takes it:
    /// `i8, icmp Equal, icmp i32`. It is empty if there is no type.
    pub fn types(&self) -> &str {
        &self.types
    }

    /// The ways through the rule on which it matches. The guard of one may still be unsatisfiable.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub(crate) fn without_types(ending: Ending) -> Instance {
        let mut path = Path::new();
        let claims = [path.builder.terms.boolean(false)];
        let case = Case::new(ending, &claims, path, Vec::new(), Vec::new(), Vec::new());
        Instance { types: String::new(), cases: vec![case] }
    }

    /// Those with the same types go together. One that is plainly not taken is left out.
    pub(crate) fn group(cases: Vec<(String, Case)>) -> Vec<Instance> {
        let (mut all, mut places) = (Vec::new(), FxHashMap::default());
        for (types, case) in cases {
            if *case.terms.op(case.guard) != Op::Bool(false) {
                let place = *places.entry(types.clone()).or_insert_with(|| {
                    all.push(Instance { types, cases: Vec::new() });
                    all.len() - 1
                });
                all[place].cases.push(case);
            }
        }
        all
    }
}

/// What Cranelift does at the end of a way through a rule. For all but the first the claim is
/// false, so that the obligation holds just if the way cannot be taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It makes a well-typed replacement.
    Replaced,
    /// It makes IR that is ill typed, for this reason.
    IllTyped(String),
    /// It panics for this reason, and replaces nothing.
    Panics(String),
    /// We cannot say.
    Unsupported {
        /// The term or the type that is in the way.
        term: String,
        /// What is the matter with it, to follow its name.
        why: String,
    },
    /// It does not build: ISLE's type checker says this of the rule, or of a helper that it calls.
    Invalid(String),
}

impl Ending {
    pub(crate) fn unsupported(term: &str, why: &str) -> Ending {
        Ending::Unsupported { term: term.into(), why: why.into() }
    }
}

/// One way through a rule.
#[derive(Debug)]
pub struct Case {
    ending: Ending,
    obligations: Vec<Obligation>,
    terms: Terms,
    guard: TermId,
    /// The variables that the guard makes equal to a term, and those terms.
    solved: Vec<(TermId, TermId)>,
    nodes: Vec<Node>,
    variables: Vec<(String, Val)>,
    sides: Vec<Side>,
}

/// A case, at some values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Example {
    /// The name and the value of each of the rule's variables.
    pub variables: Vec<(String, String)>,
    /// What the pattern does and what the replacement does, as far as the rule got.
    pub results: Vec<String>,
    /// Those as the CLIF functions `%pattern` and `%replacement`, with a call of each.
    pub clif: String,
}

impl Case {
    pub(crate) fn new(
        ending: Ending,
        claims: &[TermId],
        mut path: Path,
        nodes: Vec<Node>,
        variables: Vec<(String, Val)>,
        sides: Vec<Side>,
    ) -> Case {
        let (guard, mut claims) = (path.guard(), path.resolved(claims));
        claims.dedup();
        let (terms, mut keys) = (path.builder.terms, FxHashSet::default());
        let obligations = claims.into_iter().map(|claim| Obligation::new(&terms, guard, claim));
        let obligations = obligations.filter(|it| keys.insert(it.key().to_owned())).collect();
        let solved = path.solved.into_iter().collect();
        Case { ending, obligations, terms, guard, solved, nodes, variables, sides }
    }

    /// How it ends.
    pub fn ending(&self) -> &Ending {
        &self.ending
    }

    /// All that must hold: at least one, and all with the same guard.
    pub fn obligations(&self) -> &[Obligation] {
        &self.obligations
    }

    /// The width of each number that the case depends on; 1 for a truth.
    pub fn widths(&self) -> impl Iterator<Item = u32> {
        self.terms.variables().iter().map(|variable| variable.sort().width().unwrap_or(1))
    }

    /// The case with a number for each of its [`widths`](Self::widths), if the guard admits them.
    pub fn sample(&self, numbers: &[u128]) -> Option<Example> {
        let values = self.evaluate(numbers);
        (values.truth(self.guard) == Some(true)).then(|| self.shown(&values))
    }

    /// The case with these values for the variables of one of its obligations, and 0 for the rest.
    pub fn example(&self, obligation: &Obligation, values: &[Value]) -> Example {
        let mut numbers = vec![0; self.terms.variables().len()];
        for (origin, value) in obligation.origins.iter().zip(values) {
            numbers[*origin] = number(value);
        }
        self.shown(&self.evaluate(&numbers))
    }

    fn evaluate(&self, numbers: &[u128]) -> Evaluation {
        let numbers = numbers.iter().copied().chain(std::iter::repeat(0));
        let values = self.terms.variables().iter().zip(numbers).map(|(variable, number)| {
            let width = variable.sort().width();
            width.map_or(Value::Bool(number & 1 == 1), |it| Value::Bits(Bits::new(it, number)))
        });
        let mut values: Vec<Value> = values.collect();
        let run = |values: &[Value]| {
            evaluate(&self.terms, values, &Memory::filled(0)).expect("made for these variables")
        };
        let first = run(&values);
        for &(variable, term) in &self.solved {
            if let (&Op::Var(index), Some(value)) = (self.terms.op(variable), first.value(term)) {
                values[index] = value.clone();
            }
        }
        run(&values)
    }

    fn shown(&self, values: &Evaluation) -> Example {
        let printer = Printer { nodes: &self.nodes, values };
        let variables = self.variables.iter().map(|(name, it)| (name.clone(), printer.value(it)));
        Example {
            variables: variables.collect(),
            results: self.sides.iter().map(|side| printer.result(side)).collect(),
            clif: printer.functions(&self.sides),
        }
    }
}

pub(crate) fn number(value: &Value) -> u128 {
    match value {
        Value::Bits(bits) => bits.to_u128().unwrap_or_default(),
        other => u128::from(*other == Value::Bool(true)),
    }
}
