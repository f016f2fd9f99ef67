//! From bytes to a [`Tracefile`], a line at a time.

use std::io::{BufRead, BufReader, Read};

use crate::record::Record;
use crate::{LcovError, SourceFile, Tracefile};

/// The longest line, less its end. Mangled names run to tens of kilobytes; a file that is not
/// text must not be held whole in the search for a line feed.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// How much of a malformed line an error quotes: enough to find it by.
const QUOTED_CHARS: usize = 80;

/// Reads a tracefile of at most `budget` bytes, and takes no more than one byte past that from
/// `reader`. Only one line of the text is in memory at a time.
pub fn read_lcov(reader: impl Read, budget: u64) -> Result<Tracefile, LcovError> {
    let mut reader = BufReader::new(reader.take(budget.saturating_add(1)));
    let mut sections = Sections::default();
    let mut bytes = Vec::new();
    let mut spent = 0;
    for line in 1.. {
        bytes.clear();
        let room = (MAX_LINE_BYTES + "\r\n".len()) as u64;
        if reader.by_ref().take(room).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        spent += bytes.len() as u64;
        if spent > budget {
            return Err(LcovError::OverBudget { budget });
        }
        let content = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
        let content = content.strip_suffix(b"\r").unwrap_or(content);
        if content.len() > MAX_LINE_BYTES {
            return Err(LcovError::LineTooLong { line });
        }
        let text = String::from_utf8_lossy(content);
        // On any line, since users join tracefiles with `cat`.
        let text = text.trim_start_matches('\u{feff}');
        if let Err(mut cause) = Record::parse(text).and_then(|record| sections.add(record)) {
            if !bytes.ends_with(b"\n") && sections.open.is_some() {
                cause.push_str(" (the file ends here, and may have been cut short)");
            }
            let text = text.chars().take(QUOTED_CHARS).collect();
            return Err(LcovError::Malformed { line, text, cause });
        }
    }
    sections.done.cut_short = sections.close();
    Ok(sections.done)
}

#[derive(Default)]
struct Sections {
    done: Tracefile,
    open: Option<(String, SourceFile)>,
}

impl Sections {
    fn add(&mut self, record: Record<'_>) -> Result<(), String> {
        match (record, &mut self.open) {
            (Record::Nothing, _) | (Record::Detail, Some(_)) => {}
            (Record::Source(path), None) => {
                let earlier = self.done.files.remove(path).unwrap_or_default();
                self.open = Some((path.into(), earlier));
            }
            (Record::Source(_), Some(_)) => {
                return Err("the section before this one has no `end_of_record`".into());
            }
            (_, None) => return Err("no `SF:` record has opened a section".into()),
            (Record::Line { line, count }, Some((_, file))) => {
                let sum = file.lines.entry(line).or_default();
                *sum = sum.saturating_add(count);
            }
            (Record::Branch { branch, taken }, Some((_, file))) => {
                if taken > 0 {
                    file.branches.insert(branch);
                }
            }
            (Record::End, Some(_)) => drop(self.close()),
        }
        Ok(())
    }

    /// Whether a section was open.
    fn close(&mut self) -> bool {
        self.open.take().map(|(path, file)| self.done.files.insert(path, file)).is_some()
    }
}
