//! Numbers as people type them: `5m`, `10k`, `1_000`.

use std::num::{NonZeroU64, NonZeroUsize};

const COUNTS: [(&str, u64); 7] = [
    ("", 1),
    ("k", 1_000),
    ("K", 1_000),
    ("m", 1_000_000),
    ("M", 1_000_000),
    ("g", 1_000_000_000),
    ("G", 1_000_000_000),
];

const BYTES: [(&str, u64); 7] = [
    ("", 1),
    ("k", 1 << 10),
    ("K", 1 << 10),
    ("KiB", 1 << 10),
    ("m", 1 << 20),
    ("M", 1 << 20),
    ("MiB", 1 << 20),
];

const SECONDS: [(&str, u64); 6] =
    [("", 1), ("s", 1), ("m", 60), ("min", 60), ("h", 3600), ("d", 86_400)];

/// One whole number and its unit.
fn scaled(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (_, factor) = units.iter().find(|(unit, _)| *unit == &text[digits.len()..])?;
    digits.replace('_', "").parse::<u64>().ok()?.checked_mul(*factor)
}

pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    scaled(text, &COUNTS).ok_or("give a whole number, such as 500, 10k or 2M")
}

pub(super) fn bytes(text: &str) -> Result<NonZeroUsize, &'static str> {
    let bytes = scaled(text, &BYTES).and_then(|it| NonZeroUsize::new(it.try_into().ok()?));
    bytes.ok_or("give a number of bytes above zero, such as 500, 64k or 1M")
}

pub(super) fn seconds(text: &str) -> Result<NonZeroU64, &'static str> {
    let (mut rest, mut sum) = (text, Some(0_u64));
    while let Some(unit) = rest.find(char::is_alphabetic) {
        let end =
            rest[unit..].find(|c: char| c.is_ascii_digit()).map_or(rest.len(), |it| unit + it);
        sum = sum.and_then(|sum| sum.checked_add(scaled(&rest[..end], &SECONDS)?));
        rest = &rest[end..];
    }
    // In `1h30` the last number could be either minutes or seconds.
    let sum = if rest == text { scaled(text, &SECONDS) } else { sum.filter(|_| rest.is_empty()) };
    sum.and_then(NonZeroU64::new).ok_or("give a time above zero, such as 90, 5m or 1h30m")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_scales_and_anything_in_doubt_is_refused() {
        let times = ["90", "5m", "1h30m", "2d", "45s"].map(|it| seconds(it).unwrap().get());
        assert_eq!(times, [90, 300, 5400, 172_800, 45]);
        for text in ["", "0", "0m", "m", "1h30", "5ms", "1.5h", "-1", "5é", "999999999999999999d"]
        {
            assert!(seconds(text).is_err(), "{text}");
        }
        assert_eq!(
            ["0", "10k", "1_000", "2M"].map(|it| count(it).unwrap()),
            [0, 10_000, 1000, 2_000_000]
        );
        assert_eq!(["7", "64k", "1MiB"].map(|it| bytes(it).unwrap().get()), [7, 65_536, 1 << 20]);
        assert!(count("k").is_err() && count("1e6").is_err() && bytes("0").is_err());
    }
}
