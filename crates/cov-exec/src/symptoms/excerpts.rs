//! The parts of a stream of any length that may be reports, in bounded memory.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::panic::{ABORTING, MAX_MESSAGE_BYTES, PANICKED_AT};
use super::sanitizer::{RUNTIME_ERROR, SANITIZER};

/// Every report has one of these in its first line.
static MARKS: LazyLock<[Finder<'static>; 4]> =
    LazyLock::new(|| [ABORTING, PANICKED_AT, RUNTIME_ERROR, SANITIZER].map(Finder::new));

/// A stream is kept or passed over in pieces of at most this size.
const PIECE_BYTES: usize = 64 << 10;

/// What is kept before a mark: a thread's name, or a path.
const BEFORE_BYTES: usize = 4 << 10;

/// What is kept after one: the rest of its line, and a message.
const AFTER_BYTES: usize = BEFORE_BYTES + MAX_MESSAGE_BYTES;

/// Of a flood of reports, at least this much of the first and of the last is kept. The panic to
/// blame is the first of its thread, or the last.
const END_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct Excerpts {
    kept: Vec<u8>,
    /// The end of the stream so far.
    recent: Vec<u8>,
    /// How many bytes have gone by since the last that was kept.
    passed: usize,
    /// How many more belong to the last mark.
    wanted: usize,
    /// Whether the middle of a flood has been dropped.
    pub(crate) has_gap: bool,
}

impl Excerpts {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        bytes.chunks(PIECE_BYTES).for_each(|piece| self.push_piece(piece));
    }

    fn push_piece(&mut self, piece: &[u8]) {
        let known = self.recent.len();
        self.recent.extend_from_slice(piece);
        self.passed = self.passed.saturating_add(piece.len());
        let is_new = |mark: &Finder| {
            mark.find(&self.recent[known.saturating_sub(mark.needle().len() - 1)..]).is_some()
        };
        if MARKS.iter().any(is_new) {
            self.wanted = piece.len() + AFTER_BYTES;
        }
        if self.wanted > 0 {
            if self.passed > self.recent.len() {
                self.kept.push(b'\n');
            }
            self.kept.extend(&self.recent[self.recent.len().saturating_sub(self.passed)..]);
            (self.passed, self.wanted) = (0, self.wanted.saturating_sub(piece.len()));
        }
        if self.kept.len() > 3 * END_BYTES {
            self.kept.splice(END_BYTES..self.kept.len() - END_BYTES, [b'\n']);
            self.has_gap = true;
        }
        self.recent.drain(..self.recent.len().saturating_sub(BEFORE_BYTES));
    }

    pub(crate) fn into_text(self) -> String {
        String::from_utf8_lossy(&self.kept).into()
    }
}

#[cfg(test)]
mod tests {
    use super::{END_BYTES, Excerpts};

    const REPORT: &str = "thread 'a' panicked at a.rs:1:2:\nboom\n";

    fn excerpts(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
        let mut excerpts = Excerpts::default();
        pieces.into_iter().for_each(|piece| excerpts.push(piece.as_ref()));
        excerpts.into_text()
    }

    #[test]
    fn a_report_is_kept_whole_wherever_the_stream_is_split() {
        let log = "a line of a log\n".repeat(100_000);
        assert_eq!(excerpts([&log]), "");
        assert_eq!(excerpts(REPORT.as_bytes().chunks(1)), REPORT);
        for at in 0..REPORT.len() {
            let kept = excerpts([&log, &REPORT[..at], &REPORT[at..], &log]);
            assert!(kept.contains(REPORT) && kept.len() < log.len() / 4, "{at}");
        }
    }

    #[test]
    fn a_flood_of_reports_keeps_its_ends() {
        let flood = REPORT.repeat(500_000);
        let kept = excerpts(["first ", &flood, "last"]);
        assert!(kept.starts_with("first thread") && kept.ends_with("boom\nlast"));
        assert!(kept.len() <= 3 * END_BYTES);
    }
}
