//! The search for a smaller input. It knows nothing of failures, probes or budgets.

use std::collections::HashSet;
use std::ops::Range;

/// What a byte that does not matter becomes: printable, and part of most grammars' words.
const PLAIN: u8 = b'0';

/// Up to this length, runs are also deleted at every offset: that costs some hundred candidates.
const SHORT_INPUT: usize = 64;

/// The widest run that is deleted at every offset: a keyword, or a field of a binary format.
const WIDEST_RUN: usize = 8;

/// Replaces `best` by ever simpler inputs that `keeps` accepts, until it accepts no deletion and
/// no plain byte, or stops the search with an error. It is never asked about an input twice.
pub(crate) fn shrink<Stop>(
    best: &mut Vec<u8>,
    keeps: impl FnMut(&[u8]) -> Result<bool, Stop>,
) -> Result<(), Stop> {
    let mut search = Search { tried: HashSet::from([blake3::hash(best)]), best, keeps };
    search.attempt(Vec::new())?;
    loop {
        let before = search.best.clone();
        search.delete_chunks()?;
        search.delete_runs()?;
        // Deletion comes to its end first, so that a budget is spent on length before looks.
        if *search.best == before {
            search.simplify_chunks()?;
        }
        if *search.best == before {
            return Ok(());
        }
    }
}

struct Search<'a, F> {
    best: &'a mut Vec<u8>,
    /// An accepted candidate is simpler than all before it, so one that comes again was refused.
    tried: HashSet<blake3::Hash>,
    keeps: F,
}

impl<Stop, F: FnMut(&[u8]) -> Result<bool, Stop>> Search<'_, F> {
    fn attempt(&mut self, candidate: Vec<u8>) -> Result<bool, Stop> {
        let kept = self.tried.insert(blake3::hash(&candidate)) && (self.keeps)(&candidate)?;
        if kept {
            *self.best = candidate;
        }
        Ok(kept)
    }

    fn delete(&mut self, run: Range<usize>) -> Result<bool, Stop> {
        self.attempt([&self.best[..run.start], &self.best[run.end..]].concat())
    }

    /// From the end, where a deletion moves no byte that matters from its offset.
    fn delete_chunks(&mut self) -> Result<(), Stop> {
        for width in halvings(self.best.len()) {
            let mut end = self.best.len();
            while end > 0 {
                let start = end.saturating_sub(width);
                self.delete(start..end)?;
                end = start;
            }
        }
        Ok(())
    }

    /// Finds what must go together and lies across two chunks, such as a pair of brackets.
    fn delete_runs(&mut self) -> Result<(), Stop> {
        if self.best.len() > SHORT_INPUT {
            return Ok(());
        }
        for width in 2..=WIDEST_RUN {
            let mut start = 0;
            while start + width <= self.best.len() {
                if !self.delete(start..start + width)? {
                    start += 1;
                }
            }
        }
        Ok(())
    }

    /// In chunks, since an accepted candidate is the dear one when the failure is a hang.
    fn simplify_chunks(&mut self) -> Result<(), Stop> {
        let len = self.best.len();
        for width in halvings(len) {
            for start in (0..len).step_by(width) {
                let chunk = start..len.min(start + width);
                if self.best[chunk.clone()].iter().any(|&byte| byte != PLAIN) {
                    let mut candidate = self.best.clone();
                    candidate[chunk].fill(PLAIN);
                    self.attempt(candidate)?;
                }
            }
        }
        Ok(())
    }
}

/// `len`, half of it, and so on down to 1.
fn halvings(len: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(len.max(1)), |&width| (width > 1).then(|| width.div_ceil(2)))
}
