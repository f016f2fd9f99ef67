//! Line ends that a reader sees and t27c does not.

use crate::error::{Error, Result};
use crate::position::{Line, Position};

/// What Unicode counts as the end of a line, but for the line feed.
const STRAY: [char; 6] = ['\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// Refuses a text in which a comment hides what looks like a line of its own.
///
/// t27c ends a comment only at a line feed. After a lone carriage return it drops a test or a
/// statement without a word, and so would every engine. [`Program::parse`](crate::Program::parse)
/// makes this check first.
pub fn check_line_ends(text: &str) -> Result<()> {
    let unmarked = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut offset = text.len() - unmarked.len();
    for (line, number) in unmarked.split_inclusive('\n').zip(1..) {
        // By the line and not by tokens, so that it also serves a text that the model cannot read.
        // t27c skips the rest of a line after these three.
        let start = [line.find("//"), line.find('#'), line.starts_with(';').then_some(0)];
        let start = start.into_iter().flatten().min().unwrap_or(line.len());
        let mut comment = line[start..].trim_end().char_indices();
        if let Some((at, end)) = comment.find(|(_, c)| STRAY.contains(c)) {
            let position = Position { line: Line(number), offset: offset + start + at };
            return Err(Error::line_end(position, end));
        }
        offset += line.len();
    }
    Ok(())
}
