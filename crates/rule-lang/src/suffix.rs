//! The sort that a head declares by the text after its last dot.

use smt_terms::MAX_WIDTH;

use crate::{Format, Sort};

/// What `head` declares, if anything. The error is the message for a width out of range.
pub(crate) fn declared(head: &str) -> Result<Option<Sort>, String> {
    let Some((_, suffix)) = head.rsplit_once('.') else { return Ok(None) };
    if let Some(size) = suffix.strip_prefix('f') {
        return Ok(number(size).and_then(Format::named).map(Sort::Float));
    }
    let width = suffix.strip_prefix('i').and_then(|size| match size.split_once('x') {
        Some((lane, lanes)) => Some(number(lane)?.saturating_mul(number(lanes)?)),
        None => number(size),
    });
    match width {
        None | Some(1..=MAX_WIDTH) => Ok(width.map(Sort::Bits)),
        Some(_) => Err(width_out_of_range()),
    }
}

pub(crate) fn width_out_of_range() -> String {
    format!("a width must be from 1 bit up to the limit of {MAX_WIDTH} bits")
}

/// The value of a run of digits, or `u32::MAX` if it is greater.
pub(crate) fn number(digits: &str) -> Option<u32> {
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(u32::MAX))
}
