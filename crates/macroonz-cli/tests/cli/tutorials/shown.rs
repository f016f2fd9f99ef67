//! Whether a command printed what its page shows.

use std::fmt;

/// Alone on a line it stands for any lines, and within one for any text.
const ELLIPSIS: &str = "...";

const TIME_UNITS: [&str; 6] = ["ms", "s", "second", "seconds", "min", "minutes"];

/// A word of this many hexadecimal digits is a hash, even if it starts with a letter.
const HASH_DIGITS: usize = 8;

/// Whether the numbers that are no times are the same in every run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbers {
    Fixed,
    Varying,
}

/// The lines below a command.
pub(super) struct Shown {
    lines: Vec<String>,
    numbers: Numbers,
}

impl Shown {
    pub(super) fn new<'a>(lines: impl Iterator<Item = &'a str>, numbers: Numbers) -> Self {
        Self { lines: lines.map(String::from).collect(), numbers }
    }

    pub(super) fn matches(&self, printed: &str) -> bool {
        let printed: Vec<String> = printed.trim_end().lines().map(|it| self.masked(it)).collect();
        let shown = self.lines.join("\n");
        let shown: Vec<String> = shown.trim_end().lines().map(|it| self.masked(it)).collect();
        let runs: Vec<&[String]> = shown.split(|line| line.trim() == ELLIPSIS).collect();
        has_runs(&printed, &runs, |printed, shown| {
            let runs: Vec<&[u8]> = shown.split(ELLIPSIS).map(str::as_bytes).collect();
            has_runs(printed.as_bytes(), &runs, u8::eq)
        })
    }

    /// `line` with one sign for all that may differ between runs.
    fn masked(&self, line: &str) -> String {
        let varies = self.numbers == Numbers::Varying;
        // The width of a number moves the columns beside it.
        let squeezed = || line.split_whitespace().collect::<Vec<_>>().join(" ");
        let line = if varies { squeezed() } else { line.trim_end().into() };
        let (mut masked, mut rest) = (String::new(), &*line);
        while let Some(start) = rest.find(char::is_alphanumeric) {
            masked += &rest[..start];
            let (word, after) = first_word(&rest[start..]);
            let is_number = word.starts_with(|c: char| c.is_ascii_digit());
            let is_hash = word.len() >= HASH_DIGITS && word.chars().all(|c| c.is_ascii_hexdigit());
            let (unit, after_unit) = match word.trim_start_matches(|c: char| !c.is_alphabetic()) {
                "" => first_word(after.strip_prefix(' ').unwrap_or(after)),
                unit => (unit, after),
            };
            let (sign, left) = match is_number && TIME_UNITS.contains(&unit) {
                true => ("<time>", after_unit),
                false if varies && (is_number || is_hash) => ("<number>", after),
                false => (word, after),
            };
            masked += sign;
            rest = left;
        }
        masked + rest
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// The letters and digits that `text` starts with, and the rest. `1,024.5` is one word.
fn first_word(text: &str) -> (&str, &str) {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_inside = |&(at, c): &(usize, char)| {
        c.is_alphanumeric()
            || ".,".contains(c)
                && text[..at].ends_with(is_digit)
                && text[at + 1..].starts_with(is_digit)
    };
    text.split_at(text.char_indices().find(|it| !is_inside(it)).map_or(text.len(), |(at, _)| at))
}

/// Whether `all` is `runs` in their order, with anything between one and the next.
fn has_runs<T>(all: &[T], runs: &[&[T]], same: impl Fn(&T, &T) -> bool) -> bool {
    let is_at = |at: usize, run: &[T]| {
        let there = all.get(at..at + run.len());
        there.is_some_and(|there| there.iter().zip(run).all(|(a, b)| same(a, b)))
    };
    let [first, middle @ .., last] = runs else {
        return all.len() == runs[0].len() && is_at(0, runs[0]);
    };
    let end = middle.iter().try_fold(first.len(), |from, run| {
        (from..=all.len()).find(|at| is_at(*at, run)).map(|at| at + run.len())
    });
    is_at(0, first)
        && end.is_some_and(|end| end + last.len() <= all.len())
        && is_at(all.len() - last.len(), last)
}

#[test]
fn only_what_a_page_leaves_open_may_differ() {
    use Numbers::{Fixed, Varying};
    for (shown, printed, numbers, matches) in [
        ("a\nb", "a \nb\n\n", Fixed, true),
        ("a", "a\nb", Fixed, false),
        ("a\n  b", "a\nb", Fixed, false),
        ("...", "", Fixed, true),
        ("a\n  ...\nc\n...", "a\nb\nb\nc", Fixed, true),
        ("...\nc\n...\nb\n...", "a\nb\nc", Fixed, false),
        ("a\n...\na", "a", Fixed, false),
        ("in .../src: 1 input...", "in /a/b/src: 1 inputs", Fixed, true),
        ("a...c", "a\nc", Fixed, false),
        ("2 rules in 0 seconds; 0.4s", "2 rules in 1 second; 12 ms", Fixed, true),
        ("2 rules in 0 seconds", "3 rules in 0 seconds", Fixed, false),
        ("2 seeds", "3 seeds", Fixed, false),
        ("  9 runs: crash-0a1b2c3d.", "1,024.5 runs: crash-ffeeddcc.", Varying, true),
        ("9 runs of t27c", "9 runs of t28c", Varying, false),
        ("9 runs", "no runs", Varying, false),
    ] {
        let found = Shown::new(shown.lines(), numbers).matches(printed);
        assert_eq!(found, matches, "{shown:?} and {printed:?}");
    }
}
