//! The file of expected panics, and when an entry matches.

use std::path::{Path, PathBuf};

use cov_exec::Panic;
use serde::Deserialize;
use toml::Spanned;

use super::ExpectedPanic;
use crate::error::{Error, Result, shown};

/// Its name in the folder `fuzz`.
pub(crate) const DEFAULT_NAME: &str = "expected-panics.toml";

const VERSION: u32 = 1;

/// It is a page of text, so a file past this is some other file.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Fewer letters and digits than this are in the message of almost any panic.
const LEAST_LETTERS: usize = 4;

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<toml::Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    #[serde(rename = "version")]
    _version: toml::Value,
    #[serde(default)]
    panic: Vec<Spanned<DeclaredPanic>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeclaredPanic {
    at: Option<Spanned<String>>,
    message: Option<Spanned<String>>,
    reason: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(super) written: ExpectedPanic,
    pub(super) file: String,
    place: Option<Place>,
    /// The parts of the message between its wildcards.
    pub(super) pieces: Vec<String>,
}

#[derive(Clone, Debug)]
struct Place {
    file: PathBuf,
    /// None, the line, or the line and the column.
    numbers: Vec<usize>,
}

/// The offset in the file of something wrong, and what that is.
type Flaw = (usize, String);

pub(crate) fn read(path: &Path) -> Result<Vec<Entry>> {
    let text = storage::read_text(path, MAX_FILE_BYTES).map_err(Error::io("read", path))?;
    parse(&text, &shown(path)).map_err(|(offset, cause)| {
        Error::content(path, format!("line {}: {cause}", line_of(&text, offset)))
    })
}

fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

fn parse(text: &str, file: &str) -> Result<Vec<Entry>, Flaw> {
    let flaw =
        |error: toml::de::Error| (error.span().unwrap_or_default().start, error.message().into());
    let version = toml::from_str::<Versioned>(text).map_err(flaw)?.version;
    let version = version.ok_or((0, format!("the file must start with `version = {VERSION}`")))?;
    storage::check_version(version.get_ref(), VERSION)
        .map_err(|other| (version.span().start, other.to_string()))?;
    let declared = toml::from_str::<Declared>(text).map_err(flaw)?.panic;
    let entry = |panic: Spanned<DeclaredPanic>| {
        let start = panic.span().start;
        Entry::new(panic.into_inner(), file, start, line_of(text, start))
    };
    declared.into_iter().map(entry).collect()
}

impl Entry {
    fn new(declared: DeclaredPanic, file: &str, start: usize, line: usize) -> Result<Self, Flaw> {
        let DeclaredPanic { at, message, reason } = declared;
        let place = at.as_ref().map(|at| {
            let cause = format!("{:?} is no place; write it as `src/parse.rs:41`", at.get_ref());
            Place::parse(at.get_ref()).ok_or((at.span().start, cause))
        });
        let place = place.transpose()?;
        let has_line = place.as_ref().is_some_and(|place| !place.numbers.is_empty());
        let pieces = message
            .as_ref()
            .map(|text| pieces(&with_plain_spaces(text.get_ref())))
            .unwrap_or_default();
        let letters = pieces.concat().chars().filter(|c| c.is_alphanumeric()).count();
        match &message {
            Some(text) if pieces.is_empty() || !has_line && letters < LEAST_LETTERS => {
                let cause = format!(
                    "the message {:?} would match almost any panic; give at least \
                     {LEAST_LETTERS} letters or digits of it",
                    text.get_ref()
                );
                return Err((text.span().start, cause));
            }
            None if !has_line => {
                return Err((start, "an entry needs a `message`, or an `at` with a line".into()));
            }
            _ => {}
        }
        let written = ExpectedPanic {
            entry: format!("{file}:{line}"),
            at: at.map(Spanned::into_inner),
            message: message.map(Spanned::into_inner),
            reason,
            hits: 0,
            places: Vec::new(),
            input: None,
        };
        Ok(Self { written, file: file.into(), place, pieces })
    }

    /// `named` is the panic's file as a finding names it, if that differs. A scout tests a
    /// message by the same rule, to keep its samples apart.
    pub(super) fn matches(&self, panic: &Panic, named: Option<&str>) -> bool {
        let is_there = |place: &Place| {
            panic.location.as_ref().is_some_and(|at| {
                let mut names = named.into_iter().chain([at.file.as_str()]);
                [at.line, at.column].starts_with(&place.numbers)
                    && names.any(|name| Path::new(name).ends_with(&place.file))
            })
        };
        // Nothing marks the end of a report, so the later lines may be other words of the program's.
        let first_line =
            with_plain_spaces(panic.message.trim_start().lines().next().unwrap_or_default());
        let (mut pieces, message) = (self.pieces.iter(), with_plain_spaces(&panic.message));
        let starts_there = |it: &String| message.find(it).is_some_and(|at| at < first_line.len());
        self.place.iter().all(is_there)
            && self.pieces.first().is_none_or(starts_there)
            && pieces.try_fold(&*message, |rest, it| Some(rest.split_once(it)?.1)).is_some()
    }
}

impl Place {
    fn parse(text: &str) -> Option<Self> {
        let (mut file, mut numbers) = (text.trim(), Vec::new());
        while let Some((rest, number)) = file.rsplit_once(':') {
            numbers.insert(0, number.parse().ok().filter(|number| *number > 0)?);
            file = rest;
        }
        // Any path ends with one that has no name in it.
        let file = Path::new(file.trim_start_matches("./"));
        (numbers.len() <= 2 && file.extension().is_some())
            .then(|| Self { file: file.into(), numbers })
    }
}

/// A message that is copied from a page can have other white space than the panic's.
fn with_plain_spaces(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A `_` outside a word stands for any text, as it does in the title of a finding.
fn pieces(message: &str) -> Vec<String> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let wildcards = message.match_indices('_').map(|(at, _)| at).filter(|&at| {
        !message[..at].ends_with(is_in_word) && !message[at + 1..].starts_with(is_in_word)
    });
    let mut start = 0;
    let piece = |end: usize| message[std::mem::replace(&mut start, end + 1)..end].trim().to_owned();
    wildcards.chain([message.len()]).map(piece).filter(|piece| !piece.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use cov_exec::Symptoms;

    use super::*;

    fn entries(keys: &str) -> Result<Vec<Entry>, (usize, String)> {
        let text = format!("version = 1\n\n[[panic]]\n{keys}");
        parse(&text, "f").map_err(|(offset, cause)| (line_of(&text, offset), cause))
    }

    #[test]
    fn an_entry_matches_by_all_that_it_gives() {
        let said =
            b"thread 'main' panicked at /u/url/src/host.rs:105:9:\nthe len is 1 in a_b\nlogged\n";
        let panic = Symptoms::in_text(said).panic.unwrap();
        let rows = [
            ("at = 'src/host.rs:105'", true),
            ("at = './host.rs:105:9'", true),
            ("at = 'my-url/src/host.rs:105'", true),
            ("at = 'ost.rs:105'", false),
            ("at = 'host.rs:10'", false),
            ("at = 'host.rs:105:8'", false),
            ("message = 'len is _ in a_b'", true),
            ("message = 'in a_b _ len is'", false),
            ("message = 'len_is'", false),
            ("message = 'a_b logged'", true),
            ("message = 'logged'", false),
            ("message = 'the\u{a0}len  is'", true),
            ("at = 'host.rs'\nmessage = 'the len'", true),
            ("at = 'path.rs'\nmessage = 'the len'", false),
            ("at = 'host.rs:105'\nmessage = 'the key'", false),
        ];
        for (keys, expected) in rows {
            let entry = &entries(keys).unwrap()[0];
            assert_eq!(entry.matches(&panic, Some("my-url/src/host.rs")), expected, "{keys}");
        }
    }

    #[test]
    fn an_entry_that_would_hide_too_much_is_refused_at_its_line() {
        let rows = [
            ("", 3, "needs a `message`"),
            ("reason = 'known'", 3, "needs a `message`"),
            ("at = 'src/lib.rs'", 3, "an `at` with a line"),
            ("at = ''", 4, "is no place"),
            ("at = ':12'", 4, "is no place"),
            ("at = 'src:12'", 4, "is no place"),
            ("at = 'a.rs:0'", 4, "is no place"),
            ("message = ''", 4, "almost any panic"),
            ("message = ' _ e _ '", 4, "almost any panic"),
            ("at = 'a.rs:1'\nmessage = '  '", 5, "almost any panic"),
            ("at = 'a.rs:1'\nmesage = 'typed in haste'", 5, "unknown field `mesage`"),
        ];
        for (keys, line, words) in rows {
            let (at, cause) = entries(keys).unwrap_err();
            assert!(at == line && cause.contains(words), "{keys}: {at}: {cause}");
        }
        assert!(parse("", "f").unwrap_err().1.contains("`version = 1`"));
        assert!(parse("version = 2\nother = 1", "f").unwrap_err().1.contains("format 1, not 2"));
    }

    #[test]
    fn the_stored_sample_opens() {
        let sample = "/../../fixtures/formats/expected-panics/version-1.toml";
        let entries = read(format!("{}{sample}", env!("CARGO_MANIFEST_DIR")).as_ref()).unwrap();
        assert_eq!(entries[0].written.at.as_deref(), Some("src/host.rs:105"));
        assert_eq!(entries[1].pieces, ["not yet implemented: opcode"]);
    }
}
