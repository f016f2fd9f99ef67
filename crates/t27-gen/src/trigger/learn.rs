//! Learning a trigger from programs that fail and programs that pass.
//!
//! Every pattern that is tried matches the reduced module, and is made of that module's own tags. It
//! costs something for each word, for each passing program that it matches, and for each failing one
//! that it misses. A beam search adds one word at a time, and the cheapest pattern wins: so a word
//! gets in only if it saves enough passing programs. Adding a word can only lose matches, so a
//! pattern is tried just on the nodes that its parent matched.

use std::collections::BTreeSet;

use t27_lang::ast::BinaryOp;
use t27_lang::{Construct, IntType, Program};

use super::Trigger;
use super::tag::{Tag, Tags};
use super::tree::{Node, Tree};

/// The patterns that are kept after each added word. At first most are about equally bad.
const BEAM: &[usize] = &[40, 20, 12, 8, 6, 6, 4];

/// Tags that any reduced module is likely to have, because reducing leads to them.
const INCIDENTAL: &[&str] =
    &["zero", "block", "top-level", "never-read", "diverges", "empty", "single", "return"];

/// Tags whose absence says something.
const NEGATABLE: &[&str] = &[
    "annotated",
    "constant",
    "mutable",
    "top-level",
    "global",
    "untyped",
    "name",
    "literal",
    "integer",
];

/// A program as triggers see it, for matching many of them against it.
#[derive(Debug)]
pub struct Example(Tree);

impl Example {
    /// Runs the program, since some tags depend on what it does.
    pub fn of(program: &Program) -> Self {
        Self(Tree::of_program(program, super::Needs { traps: true, ..Default::default() }))
    }

    /// Whether `trigger` matches the program.
    pub fn has(&self, trigger: &Trigger) -> bool {
        trigger.occurs_in(&self.0)
    }
}

impl Trigger {
    /// The cheapest trigger that was found to match `module`, which should be reduced.
    ///
    /// Each of `evidence` comes with a weight. A positive one is what it costs to match that
    /// program, and a negative one what it costs to miss it. A word of the trigger costs about 1.
    pub fn learn(module: &Example, evidence: &[(&Example, f64)]) -> Self {
        let search = Search::new(module, evidence);
        let text = search.text(&search.best());
        text.parse().expect("it is made of a few known tags")
    }
}

/// A tag, or the absence of one.
struct Word {
    name: &'static str,
    tags: Tags,
    negated: bool,
    price: f64,
}

/// A set of the words of a search, a bit for each.
type Words = u128;

/// How a part of a pattern lies below its node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    At(usize),
    Child,
    Has,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    words: Words,
    /// Sorted, so that each pattern has one form.
    parts: Vec<(Link, Shape)>,
}

/// A node of the module or of an example.
struct Entry {
    words: Words,
    /// Those of it and of all below it.
    within: Words,
    /// The index after the last node below it.
    end: usize,
    /// A statement's place in a block is an accident of reducing.
    is_block: bool,
    /// 0 for the module, and then the evidence in its order.
    program: usize,
}

struct Guess {
    shape: Shape,
    /// The nodes that it matches, in order.
    hits: Vec<usize>,
    /// The part of its cost that no further word can lower.
    floor: f64,
    cost: f64,
    /// Orders the beam. Among patterns that all match most programs, the rarer is closer to done.
    rank: f64,
}

struct Search {
    words: Vec<Word>,
    /// All programs, each in preorder.
    nodes: Vec<Entry>,
    weights: Vec<f64>,
}

fn price(name: &str) -> f64 {
    match name {
        _ if IntType::ALL.iter().any(|int| int.name() == name) => 2.2,
        _ if INCIDENTAL.contains(&name) => 1.8,
        "parameter" => 1.3,
        _ if BinaryOp::ALL.iter().any(|op| op.symbol() == name) => 1.2,
        // Most name one operator or one form of a kind of node.
        _ if Construct::ALL.iter().any(|construct| construct.name() == name) => 1.1,
        _ => 1.0,
    }
}

/// The words that hold for some node of `tree`, the cheapest first.
fn words_of(tree: &Tree) -> Vec<Word> {
    let named = Tags::vocabulary()
        .filter(|(tags, name)| tree.tags().has_all(*tags) && Tags::named(name) == Some(*tags));
    let mut words: Vec<Word> = Vec::new();
    for (tags, name) in named {
        if words.iter().all(|word| word.name != name) {
            words.push(Word { name, tags, negated: false, price: price(name) });
        }
    }
    let negated = |name: &&'static str| {
        Some(Word { name, tags: Tags::named(name)?, negated: true, price: 1.5 })
    };
    words.extend(NEGATABLE.iter().filter_map(negated));
    words.sort_by(|a, b| a.price.total_cmp(&b.price));
    words.truncate(Words::BITS as usize);
    words
}

fn each(words: Words) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(words), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl Search {
    fn new(module: &Example, evidence: &[(&Example, f64)]) -> Self {
        let mut search =
            Self { words: words_of(&module.0), nodes: Vec::new(), weights: Vec::new() };
        for (example, weight) in [(module, 0.0)].iter().chain(evidence) {
            let start = search.nodes.len();
            for (index, node) in example.0.nodes().enumerate() {
                // An item is added with all that is below it.
                if start + index == search.nodes.len() {
                    search.add(node);
                }
            }
            search.weights.push(*weight);
        }
        search
    }

    fn add(&mut self, node: Node<'_>) -> Words {
        let (at, tags) = (self.nodes.len(), node.tags());
        let holding =
            self.words.iter().enumerate().filter(|(_, it)| tags.has_any(it.tags) != it.negated);
        let words = holding.fold(0, |all, (bit, _)| all | 1 << bit);
        let (is_block, program) = (tags.has_all(Tag::Block), self.weights.len());
        self.nodes.push(Entry { words, within: 0, end: 0, is_block, program });
        let within = node.children().fold(words, |all, child| all | self.add(child));
        (self.nodes[at].within, self.nodes[at].end) = (within, self.nodes.len());
        within
    }

    fn best(&self) -> Shape {
        let mut beam = vec![self.guess(Shape::default(), (0..self.nodes.len()).collect())];
        let mut best = (f64::INFINITY, Shape::default());
        for width in BEAM {
            let (mut tried, mut next) = (BTreeSet::new(), Vec::new());
            for parent in &beam {
                let own = parent.hits.iter().take_while(|node| self.nodes[**node].program == 0);
                for shape in own.flat_map(|node| self.refinements(&parent.shape, *node)) {
                    if self.price(&shape) >= best.0 || !tried.insert(shape.clone()) {
                        continue;
                    }
                    let hits = parent.hits.iter().copied().filter(|at| self.matches(&shape, *at));
                    let hits: Vec<_> = hits.collect();
                    if hits.len() < parent.hits.len() {
                        let guess = self.guess(shape, hits);
                        if guess.cost < best.0 {
                            best = (guess.cost, guess.shape.clone());
                        }
                        next.push(guess);
                    }
                }
            }
            // Another word costs at least 1.
            next.retain(|guess| guess.floor + 1.0 < best.0);
            next.sort_by(|a, b| a.rank.total_cmp(&b.rank));
            beam.clear();
            for guess in next {
                if beam.len() < *width && beam.iter().all(|kept| kept.hits != guess.hits) {
                    beam.push(guess);
                }
            }
        }
        best.1
    }

    fn guess(&self, shape: Shape, hits: Vec<usize>) -> Guess {
        let mut counts = vec![0_u32; self.weights.len()];
        hits.iter().for_each(|node| counts[self.nodes[*node].program] += 1);
        let (mut floor, mut matched, mut smoothed) = (self.price(&shape), 0.0, 0.0);
        for (weight, count) in self.weights.iter().zip(counts) {
            if *weight < 0.0 && count == 0 {
                floor -= weight;
            } else if *weight > 0.0 && count > 0 {
                matched += weight;
                smoothed += weight * (2.0 - 1.0 / f64::from(count).sqrt()) / 2.0;
            }
        }
        Guess { shape, hits, floor, cost: floor + matched, rank: floor + smoothed }
    }

    fn price(&self, shape: &Shape) -> f64 {
        let link = |link: &Link| match link {
            Link::Child => 0.1,
            Link::At(_) => 0.2,
            Link::Has => 0.6,
        };
        let parts = shape.parts.iter().map(|(how, part)| link(how) + self.price(part));
        each(shape.words).map(|bit| self.words[bit].price).chain(parts).sum()
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(node + 1), |at| self.nodes.get(*at).map(|it| it.end));
        all.take_while(move |child| *child < self.nodes[node].end)
    }

    fn matches(&self, shape: &Shape, node: usize) -> bool {
        let Entry { words, within, end, .. } = self.nodes[node];
        words & shape.words == shape.words
            && shape.parts.iter().all(|(link, part)| {
                let matches = |below| self.matches(part, below);
                within & part.words == part.words
                    && match link {
                        Link::At(place) => self.children(node).nth(*place).is_some_and(matches),
                        Link::Child => self.children(node).any(matches),
                        Link::Has => (node..end).any(matches),
                    }
            })
    }

    /// The patterns of one more word that still match `node` of the module, as `shape` does.
    fn refinements(&self, shape: &Shape, node: usize) -> Vec<Shape> {
        let tags = (0..self.words.len()).filter(|bit| !self.words[*bit].negated);
        let tags: Words = tags.fold(0, |all, bit| all | 1 << bit);
        // A node is first said to be something, and only then not to be something else.
        let addable = if shape.words == 0 { tags } else { !shape.words };
        let with_word = |bit: usize| Shape { words: shape.words | 1 << bit, ..shape.clone() };
        let mut all: Vec<_> = each(self.nodes[node].words & addable).map(with_word).collect();
        if shape.words == 0 {
            return all;
        }
        let with_parts = |mut parts: Vec<_>| {
            parts.sort();
            Shape { words: shape.words, parts }
        };
        let children = self.children(node).enumerate();
        let links = children.flat_map(|(place, at)| [(Link::At(place), at), (Link::Child, at)]);
        let below = (node + 1..self.nodes[node].end).map(|at| (Link::Has, at));
        for (link, at) in links.chain(below) {
            let is_taken = matches!(link, Link::At(_)) && shape.parts.iter().any(|it| it.0 == link);
            let is_by_chance = matches!(link, Link::At(_)) && self.nodes[node].is_block;
            for bit in each(self.nodes[at].words & tags).filter(|_| !is_taken && !is_by_chance) {
                let part = (link, Shape { words: 1 << bit, parts: Vec::new() });
                all.push(with_parts([&shape.parts[..], &[part]].concat()));
            }
            for (index, (_, part)) in shape.parts.iter().enumerate().filter(|(_, it)| it.0 == link)
            {
                if self.matches(part, at) {
                    all.extend(self.refinements(part, at).into_iter().map(|refined| {
                        let mut parts = shape.parts.clone();
                        parts[index].1 = refined;
                        with_parts(parts)
                    }));
                }
            }
        }
        all
    }

    fn text(&self, shape: &Shape) -> String {
        let word = |bit: usize| {
            let Word { name, negated, .. } = self.words[bit];
            format!("{}{name}", if negated { "!" } else { "" })
        };
        let head = each(shape.words).map(word).collect::<Vec<_>>().join(":");
        let (mut places, mut relations) = (Vec::new(), Vec::new());
        for (link, part) in &shape.parts {
            match link {
                Link::At(place) => {
                    places.resize(*place, "_".to_owned());
                    places.push(self.text(part));
                }
                Link::Child => relations.push(format!("child {}", self.text(part))),
                Link::Has => relations.push(format!("has {}", self.text(part))),
            }
        }
        let own = match &places[..] {
            [] if head.is_empty() => "_".to_owned(),
            [] => head,
            _ => format!("({head} {})", places.join(" ")),
        };
        match &relations[..] {
            [] => own,
            [only] if places.is_empty() => format!("({own}:{only})"),
            _ => format!("(all {own} ({}))", relations.join(") (")),
        }
    }
}
