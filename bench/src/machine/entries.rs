//! Models with one small edit in an instruction's entry.
//!
//! z3, and not the test that is measured, says which edits change behaviour: it looks for operands
//! that a description admits, and for which the two entries differ. No instruction's entry uses
//! another, so many edits share one model and one run.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cli_output::line;
use fastrand::Rng;
use rucc_verify::{Goal, Model, Op, Refinement, Solver, Terms};
use rule_machine::{Description, Form};
use supervisor::{Job, Scratch};
use xtask::machines::Machine;

use super::{Report, Share, apart};
use crate::mutants::mutate::edit;
use crate::rules::corpus::RuleFile;
use crate::rules::tree::Tree;
use crate::rules::write_pair;

/// Most draws change nothing or are ill sorted; this many for each mutant means there are no more.
const DRAWS_A_MUTANT: usize = 1000;

/// An edit that the solver cannot call harmless in this time is taken to change behaviour.
const TIMEOUT: Duration = Duration::from_secs(5);

struct Mutant<'a> {
    head: &'a str,
    entry: Tree,
    changes_behaviour: bool,
}

pub(super) fn judge(
    machine: &Machine,
    file: &RuleFile,
    verifier: &Job,
    (wanted, random): (usize, &mut Rng),
    all: &mut Share,
) -> Result<()> {
    let description = Description::read(&machine.description())?;
    let mutants = draw(&description, file, wanted, random)?;
    let (scratch, mut changed, mut caught) = (Scratch::new()?, 0, 0);
    for group in apart(mutants, |mutant| mutant.head) {
        let path = scratch.path().join("mutants.rules");
        let path = write_pair(&path, &file.rules[0].to_string(), &model_text(file, &group))?;
        let report = Report::of(machine.testing(verifier.clone(), &path)?)?;
        let mut different = report.entries().iter().filter(|entry| entry.status == "different");
        let is_changed =
            |head: &str| group.iter().any(|it| it.head == head && it.changes_behaviour);
        if let Some(entry) = different.clone().find(|entry| !is_changed(&entry.name)) {
            anyhow::bail!("`{}` differs from the machine, and no edit changed it", entry.name);
        }
        for mutant in group.iter().filter(|mutant| mutant.changes_behaviour) {
            let is_caught = different.clone().any(|entry| entry.name == mutant.head);
            (changed, caught) = (changed + 1, caught + usize::from(is_caught));
            if !is_caught {
                line(format!("  missed: {}", mutant.entry));
            }
        }
        ensure!(different.next().is_none() || !report.accepted, "a run with a difference passed");
    }
    line(format!("{wanted} edited entries: {changed} change behaviour, and {caught} are caught"));
    (all.part, all.whole) = (all.part + caught, all.whole + changed);
    Ok(())
}

fn model_text(file: &RuleFile, mutants: &[Mutant]) -> String {
    let entries = file.entries.iter().map(|(head, entry)| {
        mutants.iter().find(|it| it.head == head).map_or(entry, |mutant| &mutant.entry)
    });
    entries.map(|entry| format!("{entry}\n")).collect()
}

/// Distinct mutants that are well sorted in each of their forms.
fn draw<'a>(
    description: &'a Description,
    file: &RuleFile,
    wanted: usize,
    random: &mut Rng,
) -> Result<Vec<Mutant<'a>>> {
    let (solver, original) =
        (Solver::find()?.with_timeout(TIMEOUT), Model::load(Model::path_for(&file.path))?);
    let instructions = || description.forms().iter().filter(|form| form.is_instruction());
    let mut heads: Vec<_> = instructions().map(Form::head).collect();
    heads.sort_unstable();
    heads.dedup();
    let (mut mutants, mut draws) = (Vec::<Mutant>::new(), 0..wanted * DRAWS_A_MUTANT);
    while mutants.len() < wanted {
        draws.next().context("this model does not have that many mutants")?;
        let head = heads[random.usize(..heads.len())];
        let (entry, body) = (&file.entries[head], &file.entries[head].items()[2]);
        let Some(entry) = edit(body, file, random).map(|it| entry.replacing(body, &it)) else {
            continue;
        };
        if mutants.iter().any(|it| it.entry == entry) {
            continue;
        }
        let mut mutant = [Mutant { head, entry, changes_behaviour: false }];
        let Ok(model) = Model::parse("mutant.model", &model_text(file, &mutant)) else { continue };
        let goals = instructions().filter(|form| form.head() == head);
        let goals = goals.map(|form| sameness(form, &original, &model));
        let Ok(goals) = goals.collect::<Result<Vec<_>>>() else { continue };
        for goal in goals {
            mutant[0].changes_behaviour =
                mutant[0].changes_behaviour || !solver.prove(&goal)?.is_proved();
        }
        mutants.extend(mutant);
    }
    Ok(mutants)
}

/// That both models say the same of `form`, wherever it can be encoded and is not known to differ.
fn sameness(form: &Form, original: &Model, edited: &Model) -> Result<Goal> {
    let mut terms = Terms::new(original.address_bits(), 8);
    let (before, after) = (form.meaning(original, &mut terms)?, form.meaning(edited, &mut terms)?);
    let same = Refinement::new(&mut terms, &before.computation, &after.computation, None)?.holds;
    let is_compared = terms.build(Op::Not, &[before.is_known_to_differ]);
    let guard = terms.build(Op::And, &[before.encodable, is_compared]);
    let (terms, moved) = terms.pruned_to(&[guard, same]);
    Ok(Goal::new(terms, Some(moved(guard)), moved(same))?)
}
