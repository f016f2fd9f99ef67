//! Which cases a run takes: a seed, a range of case numbers, and one shard of that range.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use t27_lang::Construct;

/// What the cases of a run are drawn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub u64);

impl Seed {
    /// A seed from the operating system. It is below 2^53, which any JSON reader keeps exact.
    pub fn fresh() -> Self {
        // The standard library keys each hasher from the operating system's generator.
        Self(RandomState::new().hash_one(()) >> (u64::BITS - f64::MANTISSA_DIGITS))
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One case of one seed, written `seed:case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CaseId {
    /// The seed of the run.
    pub seed: Seed,
    /// The number of the case.
    pub case: u64,
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.seed, self.case)
    }
}

impl From<CaseId> for String {
    fn from(id: CaseId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for CaseId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (seed, case) = two_numbers(&text, ':').ok_or(format!("`{text}` is not `SEED:CASE`"))?;
        Ok(Self { seed: Seed(seed), case })
    }
}

/// Where a disagreement was met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Origin {
    /// In the probe of a construct. It is stored as the construct's name.
    Probe(Construct),
    /// In a generated case. It is stored as `seed:case`.
    Case(CaseId),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Probe(construct) => write!(f, "probe {construct}"),
            Self::Case(id) => id.fmt(f),
        }
    }
}

/// Part `I` of `N` of a run, written `I/N`: the cases whose number leaves `I` when divided by `N`.
///
/// ```
/// use t27_fuzz::Shard;
///
/// assert_eq!("0/1".parse(), Ok(Shard::WHOLE));
/// assert!("4/4".parse::<Shard>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

/// A text that does not name a [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a shard is `I/N`, where I counts from 0 and is less than N, and N is at most {MAX_SHARDS}"
)]
#[non_exhaustive]
pub struct BadShard;

/// The most that a Kubernetes Indexed Job has. A merge names each missing shard.
const MAX_SHARDS: u32 = 100_000;

impl Shard {
    /// All of a run.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Every shard of the run that this one is part of.
    pub(crate) fn siblings(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| Self { index, ..self })
    }

    pub(crate) fn count(self) -> u32 {
        self.count
    }

    /// How many of the `cases` numbers from `first` on are its own.
    pub(crate) fn count_of(self, first: u64, cases: u64) -> u64 {
        self.cases(first, cases).size_hint().0 as u64
    }

    /// Its cases among the `cases` numbers from `first` on, in order.
    pub(crate) fn cases(self, first: u64, cases: u64) -> impl Iterator<Item = u64> {
        let (index, count) = (u64::from(self.index), u64::from(self.count));
        let start = first.saturating_add((index + count - first % count) % count);
        (start..first.saturating_add(cases)).step_by(self.count as usize)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        match two_numbers(text, '/') {
            Some((index, count)) if index < count && count <= MAX_SHARDS => {
                Ok(Self { index, count })
            }
            _ => Err(BadShard),
        }
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = BadShard;

    fn try_from(text: String) -> Result<Self, BadShard> {
        text.parse()
    }
}

fn two_numbers<T: FromStr>(text: &str, separator: char) -> Option<(T, T)> {
    let (left, right) = text.split_once(separator)?;
    Some((left.parse().ok()?, right.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_share_out_a_range_exactly() {
        for (first, cases) in [(0, 10), (7, 1), (5, 0), (1001, 23), (u64::MAX - 4, 4)] {
            let shards = "0/3".parse::<Shard>().unwrap().siblings();
            let mut all: Vec<_> = shards.flat_map(|shard| shard.cases(first, cases)).collect();
            all.sort_unstable();
            assert_eq!(all, (first..first + cases).collect::<Vec<_>>());
        }
    }

    #[test]
    fn fresh_seeds_differ_and_survive_a_json_reader() {
        let seeds: std::collections::BTreeSet<_> = (0..100).map(|_| Seed::fresh()).collect();
        assert_eq!(seeds.len(), 100);
        assert!(seeds.iter().all(|seed| seed.0 < 1 << 53));
    }
}
