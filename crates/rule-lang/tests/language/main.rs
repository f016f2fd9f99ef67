//! The language, from text to values.

mod files;
mod forms;
mod limits;
mod readings;
mod refusals;
mod t27;
mod values;
mod widths;

use rule_lang::{Bits, Elaborated, Error, Memory, Model, RuleFile, Sort, TermId, Value};

/// The leaves and one operator at each usual width.
fn base_model() -> String {
    let at = |n: u32| {
        format!(
            "(semantics (reg.i{n} r) r) (semantics (imm.i{n} k) k)
             (semantics (plus.i{n} a b) (bvadd a b))"
        )
    };
    [1, 8, 16, 32, 64, 128].map(at).concat()
}

/// The first rule, under `model` and the base model, at `width` or at its own.
fn read_at(rules: &str, model: &str, width: Option<u32>) -> Result<Elaborated, Error> {
    let file = RuleFile::parse("t.rules", rules)?;
    let model = Model::parse("t.model", &format!("{model}\n{}", base_model()))?;
    let rule = &file.rules()[0];
    rule_lang::elaborate_at(rule, &model, width.unwrap_or(rule.width()))
}

fn read(rules: &str, model: &str) -> Elaborated {
    read_at(rules, model, None).unwrap_or_else(|error| panic!("{rules}\n{error}"))
}

fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    match result {
        Err(error @ Error::Refused(_)) => error.to_string(),
        other => panic!("expected a refusal, not {other:?}"),
    }
}

/// The value of `term`, for bitvector variables of these values.
fn value(rule: &Elaborated, term: TermId, variables: &[i128]) -> Value {
    let sorts = rule.terms().variables().iter().map(|variable| variable.sort());
    let bits = |(sort, n): (Sort, &i128)| Value::Bits(Bits::from_signed(sort.width().unwrap(), *n));
    let values: Vec<Value> = sorts.zip(variables).map(bits).collect();
    let done = rule_lang::evaluate(rule.terms(), &values, &Memory::noise(1)).unwrap();
    done.value(term).expect("the value is specified").clone()
}

fn holds(rule: &Elaborated, term: TermId, variables: &[i128]) -> bool {
    value(rule, term, variables) == Value::Bool(true)
}

fn bits(width: u32, value: i128) -> Value {
    Value::Bits(Bits::from_signed(width, value))
}
