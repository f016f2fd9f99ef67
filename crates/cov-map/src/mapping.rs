//! One function's regions, with each count flattened into a sum of counters.

use crate::cursor::Cursor;
use crate::{Error, Span, Term};

/// A linear form: sorted by counter, with no counter twice and no factor of zero.
pub(crate) type Form = Vec<Term>;

/// A region of one instantiation. Its counters are numbered within the function.
pub(crate) struct RawRegion {
    /// An index into the file table.
    pub(crate) file: usize,
    pub(crate) span: Span,
    pub(crate) form: Form,
}

/// The top bit of a region's last column marks the gap between two statements.
const GAP: u32 = 1 << 31;

pub(crate) fn decode(mapping: &[u8]) -> Result<Vec<RawRegion>, Error> {
    let mut cursor = Cursor::new(mapping, "coverage map");
    let files = (0..cursor.count()?).map(|_| cursor.number()).collect::<Result<Vec<_>, _>>()?;
    let operands = (0..cursor.count()?).map(|_| Ok([cursor.number()?, cursor.number()?]));
    let mut expressions = Expressions::new(operands.collect::<Result<_, Error>>()?);

    let mut regions = Vec::new();
    for file in files {
        let mut start_line = 0_u32;
        for _ in 0..cursor.count()? {
            let count = cursor.number()?;
            // The bits above a zero tag hold the kind of any region that is not plain code.
            if count & 3 == 0 && count != 0 {
                return Err(Error::Unsupported("branch, expansion or skipped regions"));
            }
            let (step, start_column) = (cursor.number()?, cursor.number()?);
            let (lines, end_column) = (cursor.number()?, cursor.number()?);
            if end_column & GAP != 0 {
                return Err(Error::Unsupported("gap regions"));
            }
            start_line = start_line.saturating_add(step);
            let end_line = start_line.saturating_add(lines);
            let span = Span { start_line, start_column, end_line, end_column };
            if span.end() < span.start() || end_line > MAX_LINE {
                return Err(cursor.malformed("a region ends before its start, or past any file"));
            }
            let form = expressions.form(count).map_err(|cause| cursor.malformed(cause))?;
            regions.push(RawRegion { file: file as usize, span, form });
        }
    }
    Ok(regions)
}

/// No source file is this long, and a line past it could overflow a sum.
const MAX_LINE: u32 = 1 << 24;

/// A reference's low two bits say zero, counter, difference or sum; the rest is an index.
struct Expressions {
    operands: Vec<[u32; 2]>,
    forms: Vec<Option<Form>>,
}

impl Expressions {
    fn new(operands: Vec<[u32; 2]>) -> Expressions {
        Expressions { forms: vec![None; operands.len()], operands }
    }

    fn known(&self, reference: u32) -> Option<Form> {
        match reference & 3 {
            0 => Some(Form::new()),
            1 => Some(vec![Term { counter: reference >> 2, factor: 1 }]),
            _ => self.forms.get((reference >> 2) as usize)?.clone(),
        }
    }

    /// With a stack of its own, since a large `match` nests thousands deep.
    fn form(&mut self, reference: u32) -> Result<Form, &'static str> {
        if let Some(form) = self.known(reference) {
            return Ok(form);
        }
        let mut pending = vec![reference];
        while let Some(&top) = pending.last() {
            if pending.len() > self.operands.len() + 1 {
                return Err("an expression contains itself");
            }
            let index = (top >> 2) as usize;
            let &[left, right] = self.operands.get(index).ok_or("an expression is missing")?;
            match (self.known(left), self.known(right)) {
                (None, _) => pending.push(left),
                (_, None) => pending.push(right),
                (Some(mut sum), Some(right)) => {
                    let sign = if top & 3 == 2 { -1 } else { 1 };
                    let signed =
                        |term: Term| Term { factor: term.factor.wrapping_mul(sign), ..term };
                    sum.extend(right.into_iter().map(signed));
                    normalize(&mut sum);
                    self.forms[index] = Some(sum);
                    pending.pop();
                }
            }
        }
        Ok(self.known(reference).expect("it was the last to be worked out"))
    }
}

pub(crate) fn normalize(form: &mut Form) {
    form.sort_by_key(|term| term.counter);
    form.dedup_by(|next, kept| {
        let same = next.counter == kept.counter;
        if same {
            kept.factor = kept.factor.wrapping_add(next.factor);
        }
        same
    });
    form.retain(|term| term.factor != 0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_that_cancel_leave_the_form() {
        // e0 = c0 + c1; e1 = e0 - c0; one region counted by e1.
        let regions = decode(&[1, 1, 2, 1, 5, 3, 1, 1, 6, 7, 2, 1, 9]).unwrap();
        assert_eq!(regions[0].form, [Term { counter: 1, factor: 1 }]);
        assert_eq!((regions[0].span.start(), regions[0].span.end()), ((7, 2), (8, 9)));
    }

    #[test]
    fn a_cycle_and_a_branch_region_are_refused() {
        let refusal = |mapping: &[u8]| decode(mapping).err().unwrap().to_string();
        assert!(refusal(&[1, 1, 1, 3, 1, 1, 3, 1, 1, 0, 2]).contains("contains itself"));
        assert!(refusal(&[1, 1, 0, 1, 4 << 3, 1, 5, 1, 1, 0, 2]).contains("branch"));
    }
}
