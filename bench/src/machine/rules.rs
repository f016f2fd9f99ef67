//! Rules with a narrower instruction, and rules without the guard on an immediate's range.
//!
//! A few of them are still right. Telling which would rest on the description that is measured, so
//! each is taken to change behaviour, and those that pass are printed.

use anyhow::{Context, Result, ensure};
use cli_output::line;
use supervisor::{Job, Scratch};
use xtask::machines::Machine;

use super::{Judged, Report, Share, apart};
use crate::rules::corpus::RuleFile;
use crate::rules::tree::Tree;
use crate::rules::write_pair;

/// How the names of an instruction and of its narrower sibling differ.
const NARROWER: [(&str, &str); 10] = [
    ("128", "64"),
    ("64", "32"),
    ("32", "16"),
    ("16", "8"),
    ("sd_", "ss_"),
    ("sd2si", "ss2si"),
    ("q_", "d_"),
    ("_2d", "_4s"),
    ("_4s", "_8h"),
    ("_8h", "_16b"),
];

/// How the tests that keep a number within a range or a pattern of bits begin.
const RANGE_TESTS: [&str; 6] = ["<", ">", "sign_extend", "extract", "logical_imm", "power_of_two"];

const KINDS: [&str; 2] = ["a narrower instruction", "no guard on an immediate"];

pub(super) fn judge(
    machine: &Machine,
    file: &RuleFile,
    verifier: &Job,
    all: &mut Share,
) -> Result<()> {
    let scratch = Scratch::new()?;
    let model: String = file.entries.values().map(|entry| format!("{entry}\n")).collect();
    let mutants = file.rules.iter().map(|rule| mutants(rule, file)).collect::<Option<Vec<_>>>();
    // A rule without a guard hides a later one of its pattern.
    let groups =
        apart(mutants.context("a rule has no replacement")?.concat(), |it| it.1.items()[1].clone());
    let mut paths = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let rules: String = group.iter().map(|(_, rule)| format!("{rule}\n")).collect();
        paths.push(write_pair(&scratch.path().join(format!("{index}.rules")), &rules, &model)?);
    }
    let job = verifier.clone().args(["--timeout", "2", "--machine"]).arg(machine.description());
    let report = Report::of(job.args(&paths))?;
    ensure!(report.rules.len() == groups.concat().len(), "not every mutant has a verdict");

    for kind in KINDS {
        let (mut count, mut by_proof, mut refused) = (0, 0, 0);
        for (path, group) in paths.iter().zip(&groups) {
            for (number, (_, rule)) in (1..).zip(group).filter(|(_, it)| it.0 == kind) {
                let says = |judged: &[Judged], verdicts: &[&str]| {
                    let own = judged.iter().find(|it| it.file == *path && it.line == number);
                    own.is_some_and(|it| verdicts.contains(&it.verdict.as_str()))
                };
                let is_false = says(&report.rules, &["refuted", "invalid"]);
                let is_refused =
                    is_false || says(&report.machine.not_held, &["wrong-sort", "unencodable"]);
                (count, by_proof) = (count + 1, by_proof + usize::from(is_false));
                refused += usize::from(is_refused);
                if !is_refused {
                    line(format!("  passes: {rule}"));
                }
            }
        }
        line(format!("{count} rules with {kind}: {refused} refused, {by_proof} without --machine"));
        (all.part, all.whole) = (all.part + refused, all.whole + count);
    }
    Ok(())
}

/// Each mutant of `rule`, after its kind.
fn mutants(rule: &Tree, file: &RuleFile) -> Option<Vec<(&'static str, Tree)>> {
    let without = |rule: &Tree, head: &str| {
        Tree::List(rule.items().iter().filter(|it| it.head() != Some(head)).cloned().collect())
    };
    // A narrow width proves other things than the rule, so none is asked.
    let rule = &without(rule, "bounded");
    let guard = rule.items().get(2).filter(|it| it.head() == Some("if"));
    let replacement = rule.items().get(2 + usize::from(guard.is_some()))?;
    let mut mutants = Vec::new();
    for list in replacement.lists() {
        let head = list.head()?;
        // The last size in a name is that of its result.
        let siblings = NARROWER.iter().flat_map(|(wide, narrow)| {
            head.match_indices(wide).map(move |(at, _)| {
                (at, format!("{}{narrow}{}", &head[..at], &head[at + wide.len()..]))
            })
        });
        if let Some((_, sibling)) = siblings.filter(|it| file.entries.contains_key(&it.1)).max() {
            mutants.push((KINDS[0], rule.replacing(&list.items()[0], &Tree::Atom(sibling))));
        }
    }
    let bounds_an_immediate = |guard: &Tree| {
        let heads = || guard.lists().into_iter().filter_map(Tree::head);
        heads().any(|head| RANGE_TESTS.iter().any(|test| head.starts_with(test)))
            && variables(guard).any(|name| variables(replacement).any(|it| it == name))
    };
    mutants.extend(
        guard.filter(|it| bounds_an_immediate(it)).map(|_| (KINDS[1], without(rule, "if"))),
    );
    Some(mutants)
}

fn variables(term: &Tree) -> impl Iterator<Item = &str> {
    let atoms = term.lists().into_iter().flat_map(|list| &list.items()[1..]).filter_map(Tree::atom);
    atoms.filter(|atom| atom.starts_with(char::is_alphabetic))
}
