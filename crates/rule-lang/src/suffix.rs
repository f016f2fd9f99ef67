//! The sort that a head declares by the text after its last dot.

use smt_terms::MAX_WIDTH;

use crate::error::quoted;
use crate::{Format, Sort};

/// What `head` declares, if anything. The error is the message for a suffix that is meant as a
/// sort and is none.
pub(crate) fn declared(head: &str) -> Result<Option<Sort>, String> {
    let Some((_, suffix)) = head.rsplit_once('.') else { return Ok(None) };
    match (sized(suffix), integer_width(suffix)) {
        (None, Some(_)) => Err(width_out_of_range()),
        (None, _) if looks_like_a_sort(suffix) => Err(format!(
            "the suffix {} looks like a sort, and is none: those are `iN` and `iNxM`, with \
             numbers for N and M, and `f16`, `f32`, `f64`, `f80` and `f128`",
            quoted(suffix)
        )),
        (sort, _) => Ok(sort),
    }
}

/// The sort of that name.
pub(crate) fn sort(name: &str) -> Option<Sort> {
    match name {
        "Bool" => Some(Sort::Bool),
        "Memory" => Some(Sort::Memory),
        _ => sized(name),
    }
}

fn sized(name: &str) -> Option<Sort> {
    match name.strip_prefix('f') {
        Some(size) => number(size).and_then(Format::named).map(Sort::Float),
        None => integer_width(name).filter(|it| (1..=MAX_WIDTH).contains(it)).map(Sort::Bits),
    }
}

fn integer_width(name: &str) -> Option<u32> {
    let size = name.strip_prefix('i')?;
    match size.split_once('x') {
        Some((lane, lanes)) => Some(number(lane)?.saturating_mul(number(lanes)?)),
        None => number(size),
    }
}

/// Such as `u8`, `I32`, `f24`, `f32x4`, `v4i32`, `int32`, `iN` or `usize`.
fn looks_like_a_sort(suffix: &str) -> bool {
    let is_size = |size: &str| {
        number(size).is_some() || size.len() == 1 && size.bytes().all(|it| it.is_ascii_uppercase())
    };
    let lanes = suffix.strip_prefix('v').filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let lane = lanes.map_or(suffix, |it| it.trim_start_matches(|c: char| c.is_ascii_digit()));
    let kinds = ["i", "u", "s", "f", "bf", "I", "U", "F", "int", "uint", "float"];
    let mut sizes = kinds.iter().filter_map(|it| lane.strip_prefix(it));
    matches!(suffix, "isize" | "usize")
        || sizes
            .any(|size| is_size(size) || size.trim_end_matches('x').split(['x', 'X']).all(is_size))
}

pub(crate) fn width_out_of_range() -> String {
    format!("a width must be from 1 bit up to the limit of {MAX_WIDTH} bits")
}

/// The value of a run of digits, or `u32::MAX` if it is greater.
pub(crate) fn number(digits: &str) -> Option<u32> {
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(u32::MAX))
}
