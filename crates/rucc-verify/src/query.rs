//! A rule's question, as text for any solver.

use rule_lang::{Elaborated, Model, Rule, elaborate, elaborate_at};

use crate::Error;
use crate::goal::Goal;
use crate::smt::{Exact, pose};

/// A script in standard SMT-LIB whose answer is `unsat` if the rule holds at its own width, in
/// both readings of its guard and computed operands.
///
/// That alone is no proof: it is also `unsat` if nothing satisfies the guard, which
/// [`verify`](crate::verify) refuses.
pub fn query(rule: &Rule, model: &Model) -> Result<String, Error> {
    Ok(script(&elaborate(rule, model)?))
}

/// Like [`query`], with every width in the rule scaled so that its own becomes `width`.
pub fn query_at(rule: &Rule, model: &Model, width: u32) -> Result<String, Error> {
    if width == rule.width() {
        return query(rule, model);
    }
    Ok(script(&elaborate_at(rule, model, width)?))
}

fn script(rule: &Elaborated) -> String {
    // A name holds no line break, so it cannot get out of its comment.
    let names = rule.terms().variables().iter().enumerate();
    let legend: String = names.map(|(n, v)| format!("; v{n} is {}\n", v.name())).collect();
    let goal = Goal::of(rule);
    let both = rule.bitvector_reading().map(|other| goal.and(&Goal::of(other)));
    legend + &pose(&both.unwrap_or(goal), &Exact::Portable).question.script()
}
