//! All that happens to a rule before a solver sees it.

use rule_lang::{
    Bits, Elaborated, Float, Memory, Model, RuleFile, Sort, Value, elaborate, elaborate_at,
    evaluate,
};

/// The narrowest width that a bounded rule is proved at.
const NARROW: u32 = 4;

/// Expands each rule at its own width and at a narrow one, and evaluates it.
pub fn exercise(file: &RuleFile, model: &Model) {
    for rule in file.rules() {
        let narrow = elaborate_at(rule, model, NARROW.min(rule.width()));
        for elaborated in [elaborate(rule, model), narrow] {
            match elaborated {
                Ok(elaborated) => check_sorts(&elaborated),
                Err(refusal) => assert!(!refusal.to_string().is_empty()),
            }
        }
    }
}

/// A term that has passed the sort checker evaluates to a value of its sort.
fn check_sorts(rule: &Elaborated) {
    let terms = rule.terms();
    let inputs: Vec<_> = terms.variables().iter().map(|variable| value(variable.sort())).collect();
    let values = evaluate(terms, &inputs, &Memory::filled(0x5a)).unwrap();
    for term in [rule.pattern(), rule.replacement(), rule.agreement(), rule.claim()] {
        assert!(values.value(term).is_none_or(|value| value.sort() == terms.sort(term)));
    }
}

fn value(sort: Sort) -> Value {
    match sort {
        Sort::Bool => Value::Bool(true),
        Sort::Bits(width) => Value::Bits(Bits::from_signed(width, -1)),
        Sort::Float(format) => Value::Float(Float::from_f64(format, -1.5)),
        _ => Value::Memory(Memory::filled(0)),
    }
}
