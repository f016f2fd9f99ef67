//! The sequence of choices that decides a program.

use crate::probability::Percent;

/// Bytes that one decision reads.
const WORD: usize = 4;

/// Decisions that are made once for a case, before any statement.
const CASE_SLOTS: usize = 8;

/// Functions, and statements in each, that have choices of their own. Later ones share.
const FUNCTIONS: usize = 10;
const STATEMENTS: usize = 48;

/// A sequence of choices. Any byte string is one.
///
/// Each group of four bytes belongs to one decision, at a fixed place: the features of the case,
/// its types, or the n-th statement of its m-th function. So a change of a few bytes rewrites one
/// statement and what depends on it, and not all that follows. Missing bytes count as zeros, and
/// those past [`LENGTH`](Self::LENGTH) are not read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choices(Vec<u8>);

/// What a group of choices decides.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Lane,
    Swarm,
    Types,
    Globals,
    Trap,
    Spelling,
    Statement { function: usize, index: usize },
}

impl Slot {
    /// Which group of the choices it reads, and a number that no other slot has.
    fn place(self) -> (usize, usize) {
        match self {
            Slot::Lane => (0, 0),
            Slot::Swarm => (1, 1),
            Slot::Types => (2, 2),
            Slot::Globals => (3, 3),
            Slot::Trap => (4, 4),
            Slot::Spelling => (5, 5),
            Slot::Statement { function, index } => (
                CASE_SLOTS + function % FUNCTIONS * STATEMENTS + index % STATEMENTS,
                CASE_SLOTS + (function << 12) + index,
            ),
        }
    }
}

/// The statements that a program was made of, in the order in which they were decided. Most of a
/// sequence of choices is never read, and changing that would change nothing.
#[derive(Clone, Debug, Default)]
pub struct Decisions(pub(crate) Vec<Slot>);

impl Choices {
    /// The number of bytes that the generator reads.
    pub const LENGTH: usize = WORD * (CASE_SLOTS + FUNCTIONS * STATEMENTS);

    /// The choices of one numbered case of a seed.
    pub fn of_case(seed: u64, case: u64) -> Self {
        let mut bytes = vec![0; Self::LENGTH];
        let mut hasher = blake3::Hasher::new();
        hasher.update(&seed.to_le_bytes()).update(&case.to_le_bytes());
        hasher.finalize_xof().fill(&mut bytes);
        Self(bytes)
    }

    /// These bytes as choices.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Choices for a program near the one that these gave, whose statements were `decisions`.
    /// The lane, the features and the types stay. Most often one or two statements are drawn
    /// again; sometimes the trap, the spellings, or all from one statement on.
    #[must_use]
    pub fn vary(&self, decisions: &Decisions, seed: u64) -> Self {
        let (mut random, made) = (Random::new(seed), &decisions.0[..]);
        let at = random.below(made.len());
        let again: Vec<Slot> = match random.below(10) {
            _ if made.is_empty() => vec![Slot::Swarm],
            0..3 => vec![made[at]],
            3..6 => vec![made[at], made[random.below(made.len())]],
            6 => vec![Slot::Trap],
            7 => vec![Slot::Spelling],
            _ => made[at..].to_vec(),
        };
        let mut bytes = self.0.clone();
        bytes.resize(Self::LENGTH, 0);
        for slot in again {
            let word = &mut bytes[slot.place().0 * WORD..][..WORD];
            word.copy_from_slice(&random.bits().to_le_bytes()[..WORD]);
        }
        Self(bytes)
    }

    /// The random source of one decision. Each `attempt` at a whole program has another.
    pub(crate) fn random(&self, slot: Slot, attempt: u8) -> Random {
        let (place, number) = slot.place();
        let word =
            std::array::from_fn(|byte| self.0.get(place * WORD + byte).copied().unwrap_or(0));
        let word = u64::from(u32::from_le_bytes(word));
        Random::new(word << 32 | u64::from(attempt) << 24 | number as u64)
    }
}

/// The random source behind one decision: SplitMix64, so that its draws are the same everywhere.
#[derive(Clone, Debug)]
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// A number in `0..count`, or 0 if that is empty.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// A number in `low..=high`.
    pub(crate) fn count(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    /// A value in `low..=high`, a range of at most 2^64 values.
    pub(crate) fn between(&mut self, low: i128, high: i128) -> i128 {
        low + i128::from(self.bits()) % (high - low + 1)
    }

    /// True with this probability.
    pub(crate) fn chance(&mut self, probability: Percent) -> bool {
        self.below(100) < probability.get().into()
    }

    pub(crate) fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N)]
    }

    pub(crate) fn pick<'a, T>(&mut self, options: &'a [T]) -> Option<&'a T> {
        options.get(self.below(options.len()))
    }

    /// One of `options`, each as likely as its weight. None if all weigh nothing.
    pub(crate) fn weighted<T>(
        &mut self,
        options: impl Iterator<Item = (T, u32)> + Clone,
    ) -> Option<T> {
        let total: u64 = options.clone().map(|(_, weight)| u64::from(weight)).sum();
        let mut left = ((u128::from(self.bits()) * u128::from(total)) >> 64) as u64;
        for (option, weight) in options {
            match left.checked_sub(weight.into()) {
                Some(rest) => left = rest,
                None => return Some(option),
            }
        }
        None
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
