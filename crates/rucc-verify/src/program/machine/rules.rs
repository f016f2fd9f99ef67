//! Holding each rule of a run to the description.

use std::path::Path;

use anyhow::Result;
use cli_output::{counted, inline, line};
use rule_machine::{Description, Fit, Obligation};
use serde::Serialize;

use crate::program::refusal;
use crate::{Account, Decision, Diagnostic, Error, Goal, Model, Rule, Solver};

#[derive(Default, Serialize)]
pub(super) struct Rules {
    held: usize,
    without_instruction: usize,
    not_held: Vec<NotHeld>,
}

#[derive(Serialize)]
struct NotHeld {
    file: String,
    line: usize,
    column: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<String>,
    verdict: Verdict,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Held,
    WithoutInstruction,
    WrongSort,
    Unencodable,
    NotExtended,
    GaveUp,
    /// It is invalid or vacuous, as its proof has said.
    Meaningless,
    Undescribed,
    Error,
}

impl Rules {
    pub(super) fn accepts(&self, file: &str) -> bool {
        self.not_held.iter().all(|rule| rule.file != file)
    }

    pub(super) fn hold(
        &mut self,
        description: &Description,
        solver: &Solver,
        account: &Account,
    ) -> Result<()> {
        for file in account.files() {
            // Otherwise it has no rules, and its error is in the account.
            let Some(model) = file.model() else { continue };
            for rule in file.rules() {
                let (verdict, reasons) = judge(description, solver, rule, model);
                if supervisor::interrupted() {
                    return Err(Error::Interrupted.into());
                }
                self.add(file.path(), rule, verdict, &reasons);
            }
        }
        Ok(())
    }

    fn add(&mut self, file: &Path, rule: &Rule, verdict: Verdict, reasons: &[Diagnostic]) {
        match verdict {
            Verdict::Held => return self.held += 1,
            Verdict::WithoutInstruction => return self.without_instruction += 1,
            _ => {}
        }
        let which = rule.instance().map(|it| format!("for {it}, ")).unwrap_or_default();
        for reason in reasons.iter().filter(|_| verdict != Verdict::Meaningless) {
            let message = format!("{which}{}", reason.message());
            refusal::diagnostic(&Diagnostic::new(reason.span().clone(), message));
        }
        self.not_held.push(NotHeld {
            file: file.display().to_string(),
            line: rule.span().line(),
            column: rule.span().column(),
            instance: rule.instance().map(Into::into),
            verdict,
            message: Vec::from_iter(reasons.iter().map(ToString::to_string)).join("\n"),
        });
    }

    /// Prints the counts, and tells the account unless they add up to a pass.
    pub(super) fn conclude(&self, description: &str, account: &mut Account) {
        let (name, all) = (inline(description), account.rules());
        let is_refused =
            |it: &&NotHeld| !matches!(it.verdict, Verdict::Undescribed | Verdict::Error);
        let refused = self.not_held.iter().filter(is_refused).count();
        let unchecked = all - self.held - self.without_instruction - refused;
        let mut counts = format!("{name}: {}: {} held to it", counted(all, "rule"), self.held);
        for (count, what) in [
            (self.without_instruction, "without an instruction"),
            (refused, "refused"),
            (unchecked, "not checked"),
        ] {
            counts.extend((count > 0).then(|| format!(", {count} {what}")));
        }
        line(counts);
        if refused > 0 {
            account.refuse(format!("`{name}` refuses {}", counted(refused, "rule")));
        }
        if unchecked > 0 {
            account.fail(format!("could not hold {} to `{name}`", counted(unchecked, "rule")));
        }
        if self.without_instruction == all {
            account.refuse(format!("no rule has an instruction, so none is held to `{name}`"));
        }
    }
}

fn judge(
    description: &Description,
    solver: &Solver,
    rule: &Rule,
    model: &Model,
) -> (Verdict, Vec<Diagnostic>) {
    let whole = |message: String| Diagnostic::new(rule.span(), message);
    let obligation = match description.hold(rule, model) {
        Ok(Fit::Sorted(Some(obligation))) => obligation,
        Ok(Fit::Sorted(None)) => return (Verdict::Held, Vec::new()),
        Ok(Fit::NoInstruction) => return (Verdict::WithoutInstruction, Vec::new()),
        Ok(Fit::Undescribed(heads)) => return (Verdict::Undescribed, heads),
        Ok(Fit::Refused(why)) => return (Verdict::WrongSort, vec![why]),
        Err(_) => return (Verdict::Meaningless, vec![whole("the rule is invalid".into())]),
    };
    let Obligation { terms, guard, claim, .. } = &obligation;
    let (terms, moved) = terms.pruned_to(&Vec::from_iter(guard.iter().copied().chain([*claim])));
    let goal = Goal::new(terms, guard.map(&moved), moved(*claim));
    let (verdict, why) = match solver.prove(&goal.expect("a rule's terms make a goal")) {
        Ok(Decision::Proved { .. }) => return (Verdict::Held, Vec::new()),
        Ok(Decision::Refuted(found)) => {
            let (variables, memory) = (found.variables(), found.memory());
            let unnamed = || whole("the guard admits an immediate that cannot be encoded".into());
            let extension = obligation.explain_extension(variables, memory);
            match (obligation.explain(variables, memory), extension) {
                (None, Some(why)) => (Verdict::NotExtended, why),
                (why, _) => (Verdict::Unencodable, why.unwrap_or_else(unnamed)),
            }
        }
        Ok(Decision::Vacuous) => (Verdict::Meaningless, whole("the guard is never true".into())),
        Ok(Decision::GaveUp | Decision::GaveUpOnGuard) => {
            let message = "the solver gave up on the immediates, or on the zeros above the result";
            (Verdict::GaveUp, whole(message.into()))
        }
        Err(error) => (Verdict::Error, whole(format!("cannot hold the rule: {error}"))),
    };
    (verdict, vec![why])
}
