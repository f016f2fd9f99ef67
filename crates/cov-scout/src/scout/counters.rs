//! The process's own coverage counters. In continuous mode they live in the profile file, where
//! safe code can read them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use crate::wire::{Form, Term};

/// Copying this many counters costs about as much as one more system call.
const WORTH_SKIPPING: usize = 512;

/// Some forms to watch, and the counters that they need.
#[derive(Clone)]
pub(super) struct Gauge {
    forms: Rc<[u32]>,
    stretches: Vec<Range<usize>>,
}

pub(super) struct Counters {
    profile: File,
    start: u64,
    /// As last read. Only the stretches of the last gauge are sure to be recent.
    values: Vec<[u8; 8]>,
    /// The terms of all forms, in one piece since most of them are read after each batch.
    terms: Vec<Term>,
    /// Where the terms of each form start, and where those of the last end.
    bounds: Vec<u32>,
    /// The counts of the last gauge's forms.
    marks: Vec<i64>,
    /// That gauge's forms, unless the target has run since.
    marked: Option<Rc<[u32]>>,
}

impl Counters {
    pub(super) fn open(path: &Path, bytes: Range<u64>, forms: Vec<Form>) -> io::Result<Counters> {
        let (mut terms, mut bounds) = (Vec::new(), vec![0]);
        for form in forms {
            terms.extend(form.terms);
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

    /// A gauge that reads every counter: for many forms, or to learn a cost.
    pub(super) fn wide_gauge(&self, forms: impl Iterator<Item = u32>) -> Gauge {
        Gauge { forms: forms.collect(), stretches: std::iter::once(0..self.values.len()).collect() }
    }

    /// A gauge that reads no more than it needs.
    pub(super) fn narrow_gauge(&self, forms: impl Iterator<Item = u32>) -> Gauge {
        let forms: Rc<[u32]> = forms.collect();
        let terms = forms.iter().flat_map(|&form| self.terms_of(form));
        let mut needed: Vec<usize> = terms.map(|term| term.counter as usize).collect();
        needed.sort_unstable();
        let near = needed.chunk_by(|low, high| high - low <= WORTH_SKIPPING);
        Gauge { forms, stretches: near.map(|run| run[0]..run[run.len() - 1] + 1).collect() }
    }

    /// The user's code has run, so the marks are behind.
    pub(super) fn go_stale(&mut self) {
        self.marked = None;
    }

    /// Notes the gauge's counts, for [`Counters::moved`].
    pub(super) fn mark(&mut self, gauge: &Gauge) -> io::Result<()> {
        if !self.marked.as_ref().is_some_and(|forms| Rc::ptr_eq(forms, &gauge.forms)) {
            self.read(gauge)?;
            self.marks = gauge.forms.iter().map(|&form| self.count(form)).collect();
            self.marked = Some(gauge.forms.clone());
        }
        Ok(())
    }

    /// The forms whose counts have changed since the mark, which moves up.
    pub(super) fn moved(&mut self, gauge: &Gauge) -> io::Result<Vec<(u32, i64)>> {
        self.read(gauge)?;
        let mut moved = Vec::new();
        for (index, &form) in gauge.forms.iter().enumerate() {
            let count = self.count(form);
            let before = std::mem::replace(&mut self.marks[index], count);
            if count != before {
                moved.push((form, count.wrapping_sub(before)));
            }
        }
        self.marked = Some(gauge.forms.clone());
        Ok(moved)
    }

    /// How often a form has run in this process, as of the last reading.
    pub(super) fn count(&self, form: u32) -> i64 {
        self.terms_of(form).iter().fold(0, |sum: i64, term| {
            let value = i64::from_le_bytes(self.values[term.counter as usize]);
            sum.wrapping_add(value.wrapping_mul(term.factor.into()))
        })
    }

    /// All counters together, as of the last reading.
    pub(super) fn sum(&self) -> u64 {
        self.values.iter().fold(0, |sum: u64, value| sum.wrapping_add(u64::from_le_bytes(*value)))
    }

    fn terms_of(&self, form: u32) -> &[Term] {
        &self.terms[self.bounds[form as usize] as usize..self.bounds[form as usize + 1] as usize]
    }

    fn read(&mut self, gauge: &Gauge) -> io::Result<()> {
        gauge.stretches.iter().try_for_each(|stretch| {
            let offset = self.start + 8 * stretch.start as u64;
            self.profile.read_exact_at(self.values[stretch.clone()].as_flattened_mut(), offset)
        })
    }
}
