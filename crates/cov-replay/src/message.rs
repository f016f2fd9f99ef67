//! What is left of a panic's message without the values that one input put there.

/// Stands for a value, or for several in a row.
const VALUE: &str = "_";

/// Enough to tell two messages apart, and little enough for one line of a report.
const MAX_WORDS: usize = 24;

/// Messages of the standard library that only values follow.
const FIXED_OPENINGS: [&str; 4] = [
    "called `Option::unwrap()` on a `None` value",
    "called `Result::unwrap()` on an `Err` value",
    "assertion `left == right` failed",
    "assertion `left != right` failed",
];

/// After these, the standard library prints the string that was sliced, with nothing escaped.
const BEFORE_RAW_TEXT: [&str; 3] = [") of `", " out of bounds of `", " when slicing `"];

const ENCLOSURES: [(char, char); 6] =
    [('"', '"'), ('`', '`'), ('\'', '\''), ('(', ')'), ('[', ']'), ('{', '}')];

/// The first line of `message`, with `_` for numbers, for what is quoted or bracketed, and for
/// text that was copied from `input`. `calls` has the source from the panic's location on, of each
/// file that the location may mean.
pub(crate) fn shape(message: &str, calls: &[String], input: &[u8]) -> String {
    if let Some(opening) = FIXED_OPENINGS.iter().find(|opening| message.starts_with(**opening)) {
        return (*opening).into();
    }
    let input = String::from_utf8_lossy(input);
    let mut formats = calls.iter().flat_map(|call| format_strings(call));
    let masked = formats.find_map(|format| without_echoes(message, format, &input));
    let line = masked.as_deref().unwrap_or(message).lines().next().unwrap_or_default();

    let raw_text = BEFORE_RAW_TEXT.iter().filter_map(|mark| Some(line.find(mark)? + mark.len()));
    let line = without_enclosures(&line[..raw_text.min().unwrap_or(line.len())]);
    let is_value = |word: &str| {
        word.contains(|c: char| c.is_numeric() || c.is_control())
            || !word.contains(char::is_alphabetic)
    };
    let mut words: Vec<&str> =
        line.split_whitespace().map(|word| if is_value(word) { VALUE } else { word }).collect();
    words.dedup_by(|a, b| *a == VALUE && *b == VALUE);
    words.truncate(MAX_WORDS);
    words.join(" ")
}

/// The string literals with a placeholder in the macro call that `call` starts with.
fn format_strings(call: &str) -> Vec<&str> {
    let after_name = call.trim_start_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
    let Some(arguments) = after_name.strip_prefix('!') else { return Vec::new() };
    let (mut formats, mut depth) = (Vec::new(), 0);
    let mut pieces = arguments.split('"');
    while let Some(code) = pieces.next() {
        for c in code.chars() {
            depth += i32::from(c == '(') - i32::from(c == ')');
            if c == ')' && depth == 0 {
                return formats;
            }
        }
        formats.extend(pieces.next().filter(|literal| literal.contains('{')));
    }
    formats
}

/// Masks what a placeholder took from the input, or gives `None` if `format` did not make the
/// message. The format's own words are never masked, even when the input holds them too; and other
/// text in a placeholder stays, since that is how one helper reports many different faults.
fn without_echoes(message: &str, format: &str, input: &str) -> Option<String> {
    // Only the first line counts, and an escape is not spelled in the message as in the source.
    let (format, message) = match format.split_once("\\n") {
        Some((first_line, _)) => (first_line, message.lines().next()?),
        None => (format, message),
    };
    let mut pieces = format.split('{');
    let opening = pieces.next()?;
    let (before, mut rest) = message.split_once(opening)?;
    let mut masked = format!("{before}{opening}");
    let mut pieces = pieces.peekable();
    while let Some(piece) = pieces.next() {
        let (placeholder, fixed) = piece.split_once('}')?;
        let value;
        (value, rest) =
            if pieces.peek().is_some() { rest.split_once(fixed) } else { rest.rsplit_once(fixed) }?;
        let is_incidental = input.contains(value.trim())
            || placeholder
                .to_ascii_lowercase()
                .split_once(':')
                .is_some_and(|(_, how)| how.contains('x'))
            || (value.chars().count() == 1 && !value.is_ascii());
        masked += &format!(" {} {fixed}", if is_incidental { VALUE } else { value });
    }
    Some(masked)
}

/// An enclosure runs to the last closing mark of the line, since the value may hold that mark.
fn without_enclosures(line: &str) -> String {
    let mut kept = String::new();
    let mut rest = line;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let is_apostrophe = c == '\'' && kept.ends_with(char::is_alphabetic);
        match ENCLOSURES.iter().find(|(opening, _)| *opening == c && !is_apostrophe) {
            Some(&(_, closing)) => {
                kept += &format!(" {VALUE} ");
                rest = rest.rsplit_once(closing).map_or("", |(_, after)| after);
            }
            None => kept.push(c),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::shape;

    #[test]
    fn values_are_masked_and_words_are_kept() {
        let rows = [
            (
                "index out of bounds: the len is 3 but the index is 17",
                "index out of bounds: the len is _ but the index is _",
            ),
            ("can't scale -1.5e3 by 0xff", "can't scale _ by _"),
            ("bad name \"a \\\" b\" in header\nsecond line", "bad name _ in header"),
            ("stray Token { text: \"}\", at: [1, 2] }", "stray Token _"),
            ("it is inside 'é' (bytes 0..2) of `é`x`", "it is inside _ of _"),
            (
                "called `Result::unwrap()` on an `Err` value: Eof",
                "called `Result::unwrap()` on an `Err` value",
            ),
            ("red \u{1b}[m", "red _"),
            ("", ""),
        ];
        for (message, expected) in rows {
            assert_eq!(shape(message, &[], b""), expected);
        }
    }

    #[test]
    fn only_what_a_placeholder_took_from_the_input_is_masked() {
        let unknown = "panic!(\"key {key} is unknown\");";
        let rows = [
            (unknown, "key ab cd is unknown", "=ab cd=", "key _ is unknown"),
            (unknown, "key a\nz is unknown", "a\nz", "key _ is unknown"),
            (unknown, "key  is unknown", "key is unknown", "key _ is unknown"),
            ("assert!(f(\"{\"), \"tag {:x}\")", "tag ff", "", "tag _"),
            ("panic!(\"bug: {why}\")", "bug: no type", "x", "bug: no type"),
            ("panic!(\"bug: {why}\")", "bug: add", "x", "bug: add"),
            ("panic!(\"boom\"); f(\"{}\")", "boom", "boom", "boom"),
            ("expect(\"{}\")", "boom", "boom", "boom"),
        ];
        for (call, message, input, expected) in rows {
            assert_eq!(shape(message, &[call.into()], input.as_bytes()), expected);
        }
    }
}
