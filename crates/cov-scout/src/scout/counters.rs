//! The process's own coverage counters. In continuous mode they live in the profile file, where
//! safe code can read them.
//!
//! A large target has tens of thousands, and one input moves a few hundred. So a reading is compared
//! with the one before, and only the counters that have moved are added to their expressions.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use super::bisect::Changes;
use crate::wire::{CounterExpr, Term};

/// Copying this many counters costs about as much as one more system call.
const WORTH_SKIPPING: usize = 512;
/// So many counters are read at once, into a buffer that stays in the processor's cache.
const PIECE: usize = 8192;
/// So many are compared at once. Those of one function lie together.
const BLOCK: usize = 32;

type Value = [u8; 8];

/// Some expressions to watch, and the counters that they need.
#[derive(Clone)]
pub(super) struct WatchList {
    /// By expression.
    is_watched: Rc<[bool]>,
    stretches: Rc<[Range<usize>]>,
}

pub(super) struct Counters {
    profile: File,
    start: u64,
    /// As last read.
    values: Vec<Value>,
    /// The stretches in which they are recent: the target has not run since they were read.
    recent: Option<Rc<[Range<usize>]>>,
    all: Rc<[Range<usize>]>,
    sum: u64,
    buffer: Vec<Value>,
    exprs: Vec<CounterExpr>,
    /// By counter: the expressions that it is a term of, and its factor in each.
    uses: Vec<Vec<(u32, i32)>>,
    /// By expression. All are 0 between two readings.
    differences: Vec<i64>,
}

impl Counters {
    pub(super) fn open(
        path: &Path,
        bytes: Range<u64>,
        exprs: Vec<CounterExpr>,
    ) -> io::Result<Counters> {
        let count = (bytes.end - bytes.start) as usize / size_of::<Value>();
        let mut uses = vec![Vec::new(); count];
        for (expr, CounterExpr { terms }) in (0..).zip(&exprs) {
            terms.iter().for_each(|term| uses[term.counter as usize].push((expr, term.factor)));
        }
        Ok(Counters {
            profile: File::open(path)?,
            start: bytes.start,
            values: vec![Value::default(); count],
            recent: None,
            all: std::iter::once(0..count).collect(),
            sum: 0,
            buffer: vec![Value::default(); PIECE.min(count)],
            differences: vec![0; exprs.len()],
            exprs,
            uses,
        })
    }

    /// A watch list that reads every counter: for many expressions, or to learn a cost.
    pub(super) fn wide_watch_list(&self, exprs: impl Iterator<Item = u32>) -> WatchList {
        let mut is_watched = vec![false; self.exprs.len()];
        exprs.for_each(|expr| is_watched[expr as usize] = true);
        WatchList { is_watched: is_watched.into(), stretches: self.all.clone() }
    }

    /// A watch list that reads no more than it needs.
    pub(super) fn narrow_watch_list(&self, exprs: impl Iterator<Item = u32> + Clone) -> WatchList {
        let terms = exprs.clone().flat_map(|expr| &self.exprs[expr as usize].terms);
        let mut needed: Vec<usize> = terms.map(|term| term.counter as usize).collect();
        needed.sort_unstable();
        let near = needed.chunk_by(|low, high| high - low <= WORTH_SKIPPING);
        let stretches = near.map(|run| run[0]..run[run.len() - 1] + 1).collect();
        WatchList { stretches, ..self.wide_watch_list(exprs) }
    }

    /// The user's code has run, so the last reading is behind.
    pub(super) fn go_stale(&mut self) {
        self.recent = None;
    }

    /// Notes the watch list's counts, for [`Counters::changes`].
    pub(super) fn mark(&mut self, watch_list: &WatchList) -> io::Result<()> {
        let covers_it = |it| Rc::ptr_eq(it, &watch_list.stretches) || Rc::ptr_eq(it, &self.all);
        if !self.recent.as_ref().is_some_and(covers_it) {
            self.read(watch_list, |_, _, _| {})?;
        }
        Ok(())
    }

    /// The expressions whose counts have changed since the mark, which moves up.
    pub(super) fn changes(&mut self, watch_list: &WatchList) -> io::Result<Changes> {
        let mut moved = Vec::new();
        self.read(watch_list, |Counters { uses, differences, .. }, counter, rise| {
            let watched = uses[counter].iter().filter(|it| watch_list.is_watched[it.0 as usize]);
            for &(expr, factor) in watched {
                let difference = &mut differences[expr as usize];
                moved.extend((*difference == 0).then_some(expr));
                *difference = difference.wrapping_add(rise.wrapping_mul(factor.into()));
            }
        })?;
        moved.sort_unstable();
        let taken = |expr: u32| (expr, std::mem::take(&mut self.differences[expr as usize]));
        Ok(moved.into_iter().map(taken).filter(|&(_, difference)| difference != 0).collect())
    }

    /// How often an expression has run in this process, as of the last reading.
    pub(super) fn count(&self, expr: u32) -> i64 {
        self.exprs[expr as usize].terms.iter().fold(0, |sum: i64, &Term { counter, factor }| {
            let value = i64::from_le_bytes(self.values[counter as usize]);
            sum.wrapping_add(value.wrapping_mul(factor.into()))
        })
    }

    /// All counters together, as of the last reading.
    pub(super) fn sum(&self) -> u64 {
        self.sum
    }

    /// Tells `moved` of each counter that has, and by how much.
    fn read(
        &mut self,
        watch_list: &WatchList,
        mut moved: impl FnMut(&mut Counters, usize, i64),
    ) -> io::Result<()> {
        let pieces = watch_list.stretches.iter().flat_map(|stretch| split(stretch.clone(), PIECE));
        for piece in pieces {
            let offset = self.start + (piece.start * size_of::<Value>()) as u64;
            self.profile.read_exact_at(self.buffer[..piece.len()].as_flattened_mut(), offset)?;
            for block in split(piece.clone(), BLOCK) {
                let read = &self.buffer[block.start - piece.start..][..block.len()];
                if read.as_flattened() == self.values[block.clone()].as_flattened() {
                    continue;
                }
                for counter in block {
                    let now = self.buffer[counter - piece.start];
                    let before = std::mem::replace(&mut self.values[counter], now);
                    let rise = i64::from_le_bytes(now).wrapping_sub(i64::from_le_bytes(before));
                    if rise != 0 {
                        self.sum = self.sum.wrapping_add_signed(rise);
                        moved(self, counter, rise);
                    }
                }
            }
        }
        self.recent = Some(watch_list.stretches.clone());
        Ok(())
    }
}

fn split(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_that_of_a_watched_sum_since_its_mark() {
        let far = PIECE + BLOCK + 1;
        let expr = |terms: &[(usize, i32)]| CounterExpr {
            terms: terms.iter().map(|&(at, factor)| Term { counter: at as u32, factor }).collect(),
        };
        let exprs = vec![expr(&[(far, 2)]), expr(&[(0, 1), (far, -1)]), expr(&[(1, 1)])];
        let file = tempfile::NamedTempFile::new().unwrap();
        let set = |at: usize, value: u64| {
            file.as_file().write_all_at(&value.to_le_bytes(), 8 + 8 * at as u64).unwrap();
        };
        set(far, 1);
        let mut counters = Counters::open(file.path(), 8..16 + 8 * far as u64, exprs).unwrap();
        let (wide, narrow) = (counters.wide_watch_list(0..3), counters.narrow_watch_list(2..3));

        counters.mark(&wide).unwrap();
        [(0, 3), (1, 5), (far, 4)].into_iter().for_each(|(at, value)| set(at, value));
        assert_eq!(counters.changes(&wide).unwrap(), [(0, 6), (2, 5)]);
        [(1, 6), (far, 5)].into_iter().for_each(|(at, value)| set(at, value));
        assert_eq!(counters.changes(&narrow).unwrap(), [(2, 1)]);
        // What the narrow list did not read is no change of a later run.
        counters.mark(&wide).unwrap();
        assert_eq!(counters.changes(&wide).unwrap(), []);
        assert_eq!((counters.count(1), counters.sum()), (-2, 14));
    }
}
