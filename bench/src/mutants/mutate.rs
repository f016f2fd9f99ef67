//! One small edit of a published rule, or of a model entry that it uses.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::rules::corpus::{Corpus, RuleFile};
use crate::rules::tree::Tree;

/// Builtins that take and give the same sorts, so that one is an easy slip for another.
const FAMILIES: &[&[&str]] = &[
    &["bvadd", "bvsub", "bvmul", "bvand", "bvor", "bvxor"],
    &["bvshl", "bvlshr", "bvashr"],
    &["bvudiv", "bvsdiv", "bvurem", "bvsrem"],
    &["bvult", "bvule", "bvugt", "bvuge", "bvslt", "bvsle", "bvsgt", "bvsge"],
    &["<", "<=", ">", ">=", "="],
    &["+", "-"],
    &["bvneg", "bvnot"],
    &["and", "or"],
    &["sign_extend", "zero_extend"],
    &["fp.add", "fp.sub", "fp.mul", "fp.div"],
    &["fp.eq", "fp.lt", "fp.leq", "fp.gt", "fp.geq"],
];

/// One rule, with as much of its model as it uses.
pub(super) struct Mutant<'a> {
    pub(super) file: &'a RuleFile,
    /// The place in `file` of the rule that it was made from.
    pub(super) index: usize,
    pub(super) rule: Tree,
    pub(super) model: String,
    pub(super) edits_model: bool,
}

impl<'a> Mutant<'a> {
    /// `None` if the edit that was drawn does not apply where it was drawn.
    pub(super) fn draw(corpus: &'a Corpus, edits_model: bool, rng: &mut Rng) -> Option<Self> {
        let places =
            corpus.files.iter().flat_map(|file| (0..file.rules.len()).map(move |i| (file, i)));
        let (file, index) = rng.choice(places.collect::<Vec<_>>())?;
        // A narrow width proves and refutes other things than the rule, so none is asked.
        let clauses = file.rules[index].items().iter().filter(|it| it.head() != Some("bounded"));
        let mut rule = Tree::List(clauses.cloned().collect());
        let mut edited = None;
        if edits_model {
            let head = rng.choice(used_heads(&rule, file, None))?;
            let entry = &file.entries[head];
            let body = entry.items().last()?;
            edited = Some((head, entry.replacing(body, &edit(body, file, rng)?)));
        } else {
            // The guard, the replacement or the spec: the pattern says what the rule is about.
            let clause = rng.choice(rule.items().get(2..)?)?;
            rule = rule.replacing(clause, &edit(clause, file, rng)?);
        }
        let entry = |head| match &edited {
            Some((edited, entry)) if *edited == head => entry,
            _ => &file.entries[head],
        };
        let heads = used_heads(&rule, file, edited.as_ref().map(|(_, entry)| entry));
        let forms = heads.into_iter().map(entry).chain(&file.address);
        let model = forms.map(|form| format!("{form}\n")).collect();
        Some(Self { file, index, rule, model, edits_model })
    }
}

/// The entries that `rule` and `also` reach.
fn used_heads<'a>(rule: &Tree, file: &'a RuleFile, also: Option<&Tree>) -> BTreeSet<&'a str> {
    let mut used = BTreeSet::new();
    let mut waiting: Vec<&Tree> = also.into_iter().chain([rule]).collect();
    while let Some(tree) = waiting.pop() {
        let heads = tree.lists().into_iter().filter_map(Tree::head);
        let entries = heads.filter_map(|head| file.entries.get_key_value(head));
        waiting.extend(entries.filter(|(head, _)| used.insert(head.as_str())).map(|(_, it)| it));
    }
    used
}

/// `tree` with one of its applications changed.
pub(crate) fn edit(tree: &Tree, file: &RuleFile, rng: &mut Rng) -> Option<Tree> {
    let list = rng.choice(tree.lists())?;
    let (head, mut items) = (list.head()?, list.items().to_vec());
    let arg = rng.choice(1..items.len())?;
    match rng.u8(..5) {
        0 | 1 => items[0] = Tree::Atom(similar_head(head, file, rng)?.to_owned()),
        2 => {
            let number: i128 = items[arg].atom()?.parse().ok()?;
            let near = rng.choice([number + 1, number - 1, number * 2, number / 2, -number])?;
            items[arg] = Tree::Atom(near.to_string());
        }
        3 => {
            let other = rng.usize(1..items.len());
            items.swap(arg, other);
        }
        _ if matches!(head, "and" | "or") && items.len() > 2 => drop(items.remove(arg)),
        _ => items[arg] = items[rng.usize(1..items.len())].clone(),
    }
    (items != list.items()).then(|| tree.replacing(list, &Tree::List(items)))
}

/// A builtin of the same family, or an entry with as many parameters that ends in the same width.
fn similar_head<'a>(head: &str, file: &'a RuleFile, rng: &mut Rng) -> Option<&'a str> {
    if let Some(family) = FAMILIES.iter().find(|family| family.contains(&head)) {
        return rng.choice(family.iter().copied());
    }
    let shape = |head: &str| {
        let width = head.rsplit(['.', '_']).next()?.to_owned();
        Some((width, file.entries.get(head)?.items().get(1)?.items().len()))
    };
    let wanted = Some(shape(head)?);
    let similar = file.entries.keys().map(String::as_str).filter(|other| shape(other) == wanted);
    rng.choice(similar.collect::<Vec<_>>())
}
