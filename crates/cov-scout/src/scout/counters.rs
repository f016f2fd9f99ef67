//! The process's own coverage counters. In continuous mode they live in the profile file, where
//! safe code can read them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use crate::wire::{CounterExpr, Term};

/// Copying this many counters costs about as much as one more system call.
const WORTH_SKIPPING: usize = 512;

/// Some expressions to watch, and the counters that they need.
#[derive(Clone)]
pub(super) struct WatchList {
    exprs: Rc<[u32]>,
    stretches: Vec<Range<usize>>,
}

pub(super) struct Counters {
    profile: File,
    start: u64,
    /// As last read. Only the stretches of the last watch list are sure to be recent.
    values: Vec<[u8; 8]>,
    /// The terms of all expressions, in one piece since most of them are read after each batch.
    terms: Vec<Term>,
    /// Where the terms of each expression start, and where those of the last end.
    bounds: Vec<u32>,
    /// The counts of the last watch list's expressions.
    marks: Vec<i64>,
    /// That watch list's expressions, unless the target has run since.
    marked: Option<Rc<[u32]>>,
}

impl Counters {
    pub(super) fn open(
        path: &Path,
        bytes: Range<u64>,
        exprs: Vec<CounterExpr>,
    ) -> io::Result<Counters> {
        let (mut terms, mut bounds) = (Vec::new(), vec![0]);
        for expr in exprs {
            terms.extend(expr.terms);
            bounds.push(terms.len() as u32);
        }
        Ok(Counters {
            profile: File::open(path)?,
            start: bytes.start,
            values: vec![[0; 8]; (bytes.end - bytes.start) as usize / 8],
            terms,
            bounds,
            marks: Vec::new(),
            marked: None,
        })
    }

    /// A watch list that reads every counter: for many expressions, or to learn a cost.
    pub(super) fn wide_watch_list(&self, exprs: impl Iterator<Item = u32>) -> WatchList {
        WatchList {
            exprs: exprs.collect(),
            stretches: std::iter::once(0..self.values.len()).collect(),
        }
    }

    /// A watch list that reads no more than it needs.
    pub(super) fn narrow_watch_list(&self, exprs: impl Iterator<Item = u32>) -> WatchList {
        let exprs: Rc<[u32]> = exprs.collect();
        let terms = exprs.iter().flat_map(|&expr| self.terms_of(expr));
        let mut needed: Vec<usize> = terms.map(|term| term.counter as usize).collect();
        needed.sort_unstable();
        let near = needed.chunk_by(|low, high| high - low <= WORTH_SKIPPING);
        WatchList { exprs, stretches: near.map(|run| run[0]..run[run.len() - 1] + 1).collect() }
    }

    /// The user's code has run, so the marks are behind.
    pub(super) fn go_stale(&mut self) {
        self.marked = None;
    }

    /// Notes the watch list's counts, for [`Counters::changes`].
    pub(super) fn mark(&mut self, watch_list: &WatchList) -> io::Result<()> {
        if !self.marked.as_ref().is_some_and(|exprs| Rc::ptr_eq(exprs, &watch_list.exprs)) {
            self.read(watch_list)?;
            self.marks = watch_list.exprs.iter().map(|&expr| self.count(expr)).collect();
            self.marked = Some(watch_list.exprs.clone());
        }
        Ok(())
    }

    /// The expressions whose counts have changed since the mark, which moves up.
    pub(super) fn changes(&mut self, watch_list: &WatchList) -> io::Result<Vec<(u32, i64)>> {
        self.read(watch_list)?;
        let mut changes = Vec::new();
        for (index, &expr) in watch_list.exprs.iter().enumerate() {
            let count = self.count(expr);
            let before = std::mem::replace(&mut self.marks[index], count);
            if count != before {
                changes.push((expr, count.wrapping_sub(before)));
            }
        }
        self.marked = Some(watch_list.exprs.clone());
        Ok(changes)
    }

    /// How often a expression has run in this process, as of the last reading.
    pub(super) fn count(&self, expr: u32) -> i64 {
        self.terms_of(expr).iter().fold(0, |sum: i64, term| {
            let value = i64::from_le_bytes(self.values[term.counter as usize]);
            sum.wrapping_add(value.wrapping_mul(term.factor.into()))
        })
    }

    /// All counters together, as of the last reading.
    pub(super) fn sum(&self) -> u64 {
        self.values.iter().fold(0, |sum: u64, value| sum.wrapping_add(u64::from_le_bytes(*value)))
    }

    fn terms_of(&self, expr: u32) -> &[Term] {
        &self.terms[self.bounds[expr as usize] as usize..self.bounds[expr as usize + 1] as usize]
    }

    fn read(&mut self, watch_list: &WatchList) -> io::Result<()> {
        watch_list.stretches.iter().try_for_each(|stretch| {
            let offset = self.start + 8 * stretch.start as u64;
            self.profile.read_exact_at(self.values[stretch.clone()].as_flattened_mut(), offset)
        })
    }
}
