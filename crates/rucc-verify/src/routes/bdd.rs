//! Reduced, ordered binary decision diagrams, with a limit on their work.
//!
//! A function of some bits is a node, and equal functions are one node.

use rustc_hash::FxHashMap;

pub(super) type Bit = u32;

pub(super) const FALSE: Bit = 0;
pub(super) const TRUE: Bit = 1;

/// A tenth of a second, and some 50 MB.
const MAX_STEPS: u32 = 2_000_000;

/// Below all variables.
const LEAF_LEVEL: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: u32,
    low: Bit,
    high: Bit,
}

pub(super) struct Diagrams {
    nodes: Vec<Node>,
    unique: FxHashMap<Node, Bit>,
    /// Recent results of `ite`, each in the one place that its operands hash to. All zeros is a
    /// true entry.
    recent: Vec<([Bit; 3], Bit)>,
    steps: u32,
}

/// Each operation gives `None` once the work is past the limit.
impl Diagrams {
    pub(super) fn new() -> Diagrams {
        let nodes = [FALSE, TRUE].map(|it| Node { level: LEAF_LEVEL, low: it, high: it }).into();
        Diagrams {
            nodes,
            unique: FxHashMap::default(),
            recent: vec![([0; 3], 0); 1 << 10],
            steps: 0,
        }
    }

    /// A lower level is tested first.
    pub(super) fn variable(&mut self, level: u32) -> Bit {
        self.node(Node { level, low: FALSE, high: TRUE })
    }

    fn node(&mut self, node: Node) -> Bit {
        if node.low == node.high {
            return node.low;
        }
        if self.nodes.len() > self.recent.len() {
            self.recent = vec![([0; 3], 0); 4 * self.recent.len()];
        }
        *self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as Bit - 1
        })
    }

    fn place(&self, [a, b, c]: [Bit; 3]) -> usize {
        let mixed = [a, b, c].into_iter().fold(0_u64, |hash, bit| {
            (hash.rotate_left(21) ^ u64::from(bit)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        (mixed >> 32) as usize & (self.recent.len() - 1)
    }

    pub(super) fn ite(&mut self, condition: Bit, yes: Bit, no: Bit) -> Option<Bit> {
        let yes = if yes == condition { TRUE } else { yes };
        let no = if no == condition { FALSE } else { no };
        match (condition, yes, no) {
            (TRUE, ..) => return Some(yes),
            (FALSE, ..) => return Some(no),
            (_, TRUE, FALSE) => return Some(condition),
            _ if yes == no => return Some(yes),
            _ => {}
        }
        let operands = [condition, yes, no];
        let (known, result) = self.recent[self.place(operands)];
        if known == operands {
            return Some(result);
        }
        self.steps = Some(self.steps + 1).filter(|steps| *steps < MAX_STEPS)?;
        let [a, b, c] =
            [self.nodes[condition as usize], self.nodes[yes as usize], self.nodes[no as usize]];
        let level = a.level.min(b.level).min(c.level);
        let split =
            |node: Node, bit| if node.level == level { (node.low, node.high) } else { (bit, bit) };
        let (a, b, c) = (split(a, condition), split(b, yes), split(c, no));
        let (low, high) = (self.ite(a.0, b.0, c.0)?, self.ite(a.1, b.1, c.1)?);
        let result = self.node(Node { level, low, high });
        let place = self.place(operands);
        self.recent[place] = (operands, result);
        Some(result)
    }

    pub(super) fn not(&mut self, a: Bit) -> Option<Bit> {
        self.ite(a, FALSE, TRUE)
    }

    pub(super) fn and(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.ite(a.min(b), a.max(b), FALSE)
    }

    pub(super) fn or(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.ite(a.min(b), TRUE, a.max(b))
    }

    pub(super) fn xor(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        if a == b {
            return Some(FALSE);
        }
        let flipped = self.not(a.min(b))?;
        self.ite(a.max(b), flipped, a.min(b))
    }
}
