//! The part of a suite that falls to one of several jobs.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// Odd, with well-mixed bits, and not the stride between the seeds of workers.
const SEED_STRIDE: u64 = 0xd1b5_4a32_d192_ed03;

/// Part `I/N` of the targets, with `I` counted from 0. The targets are dealt out in the order of
/// their names. Where there are more shards than targets, several search the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn has(self, target: usize, targets: usize) -> bool {
        let hands = self.count.min(targets);
        target % hands == self.index % hands
    }

    /// Shards that are given one seed still search differently. It stays exact in any JSON reader.
    pub(super) fn seed(self, shared: u64) -> u64 {
        shared ^ (SEED_STRIDE.wrapping_mul(self.index as u64) >> (u64::BITS - f64::MANTISSA_DIGITS))
    }

    pub(super) fn folder_name(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|shard| shard.index < shard.count).ok_or_else(|| {
            Error::Settings("a shard is `I/N`, where I counts from 0 and is less than N".into())
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_has_a_shard_and_every_shard_a_target() {
        for (count, targets) in (1..8).flat_map(|count| (1..8).map(move |it| (count, it))) {
            let shards = || (0..count).map(|index| Shard { index, count });
            assert!(shards().all(|shard| (0..targets).any(|it| shard.has(it, targets))));
            for target in 0..targets {
                let jobs = shards().filter(|shard| shard.has(target, targets)).count();
                assert!(jobs == 1 || jobs > 1 && count > targets);
            }
        }
        assert!(["2/2", "0/0", "1", "-1/2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
