//! From a line of t27c's output back to a line of t27.
//!
//! The output has no line numbers. So a copy of the source, with a marker call at each statement,
//! goes through t27c too, and the markers say which statement each line of *its* output is. The
//! marked copy is never run, and is not made for a line that is evident without it.

mod clauses;
mod outline;
mod parser_lines;
mod token;

use t27_lang::Line;

pub(crate) use outline::Outline;
use outline::{BEFORE, INSIDE, Statement};

/// How t27c declares a subexpression that it has hoisted to the top of a function.
const HOISTED: &str = "const _cse";

/// One output of t27c, and the source that it is for.
pub(crate) struct Sites<'a> {
    outline: &'a Outline<'a>,
    output: Vec<&'a str>,
}

/// A marked copy's output without the markers, and the index of the statement that each line is in.
pub(crate) struct Marked(Vec<(String, Option<usize>)>);

impl Marked {
    pub(crate) fn read(output: &str) -> Self {
        let mut lines: Vec<(String, Option<usize>)> = Vec::new();
        let mut current = None;
        for text in output.lines().map(str::trim) {
            if let Some(statement) = marked(text, BEFORE) {
                current = Some(statement);
            } else if let Some(statement) = marked(text, INSIDE) {
                let start = start_of_if(&lines).unwrap_or(lines.len());
                lines[start..].iter_mut().for_each(|line| line.1 = Some(statement));
                current = None;
            } else {
                if matches!(text, "}" | "} else {") {
                    current = None;
                }
                lines.push((text.to_owned(), current));
            }
        }
        Self(lines)
    }
}

impl<'a> Sites<'a> {
    pub(crate) fn new(outline: &'a Outline<'a>, output: &'a str) -> Self {
        Self { outline, output: output.lines().map(str::trim).collect() }
    }

    /// The t27 line for the line of the output with this index, if no marked copy is needed to be sure.
    ///
    /// That is so where just one statement of the function reads as this line, and each that
    /// starts with the same word was printed as often as it was written. t27c changes no first
    /// word, so none of the others can have been turned into this one.
    pub(crate) fn evident_line(&self, index: usize) -> Option<Line> {
        let item = self.item_around(index);
        let head = token::tokens(self.output.get(item.start)?);
        let name = head.iter().skip_while(|token| !matches!(token.text, "fn" | "test")).nth(1)?;
        let name = name.text.trim_matches('"');
        let own = self.key_tokens(index);
        let written: Vec<_> = (self.outline.statements.iter())
            .filter(|found| found.item == name && found.key_tokens.first() == own.first())
            .collect();
        let mut alike = written.iter().filter(|statement| statement.key_tokens == own);
        let statement = alike.next().filter(|_| own.len() > 1 && alike.next().is_none())?;
        let printed: Vec<_> = item.map(|at| self.key_tokens(at)).collect();
        let faithful = written.iter().all(|Statement { key_tokens, .. }| {
            printed.iter().filter(|other| *other == key_tokens).count()
                == written.iter().filter(|other| other.key_tokens == *key_tokens).count()
        });
        statement.line.filter(|_| faithful)
    }

    /// The t27 line for the line of the output with this index, if the marked copy makes that certain.
    pub(crate) fn line(&self, index: usize, copy: &Marked) -> Option<Line> {
        let index = match self.output.get(index)?.starts_with(HOISTED) {
            true => self.first_use(index)?,
            false => index,
        };
        let marked = self.outline.statements.get(copy.0[self.in_marked(index, copy)?].1?)?;
        self.swapped_in(index, marked).unwrap_or(marked).line
    }

    /// The first statement that needs a hoisted value. t27c leaves the very first as it is
    /// written, and puts the name into the later ones.
    fn first_use(&self, hoisted: usize) -> Option<usize> {
        let (name, value) = self.output[hoisted].strip_prefix("const ")?.split_once(" = ")?;
        let written = [format!("= {value}"), format!("return {value}")];
        (hoisted..self.item_around(hoisted).end).find(|&index| {
            let text = self.output[index];
            !text.starts_with(HOISTED)
                && !text.starts_with("_ = _cse")
                && (written.iter().any(|form| text.ends_with(form))
                    || token::tokens(text).iter().any(|token| token.text == name))
        })
    }

    /// The same line in the marked copy's output. The two outputs are equal, unless the markers changed
    /// what the compiler did.
    fn in_marked(&self, index: usize, Marked(copy): &Marked) -> Option<usize> {
        let text = self.output[index];
        let here: Vec<_> = (0..self.output.len()).filter(|&at| self.output[at] == text).collect();
        let there: Vec<_> = (0..copy.len()).filter(|&at| copy[at].0 == text).collect();
        if here.len() == there.len() {
            return Some(there[here.binary_search(&index).ok()?]);
        }
        // A line that was changed where it stands is still the same statement.
        let same = |at: usize| self.output.get(at).copied() == copy.get(at).map(|l| &*l.0);
        let in_place = self.output.len() == copy.len() && index > 0;
        (in_place && same(index - 1) && same(index + 1)).then_some(index)
    }

    /// A compiler that reorders statements may leave the markers where they were. That shows as a
    /// line that reads as another statement, while the marked one stands elsewhere.
    fn swapped_in(&self, index: usize, marked: &Statement<'a>) -> Option<&Statement<'a>> {
        let own = self.key_tokens(index);
        let mut alike = (self.outline.statements.iter())
            .filter(|statement| statement.item == marked.item && statement.key_tokens == own);
        let other = alike.next().filter(|_| own != marked.key_tokens && alike.next().is_none())?;
        let rest: Vec<_> = self
            .item_around(index)
            .filter(|&at| at != index)
            .map(|at| self.key_tokens(at))
            .collect();
        (rest.contains(&marked.key_tokens) && !rest.contains(&own)).then_some(other)
    }

    fn key_tokens(&self, index: usize) -> Vec<&'a str> {
        token::key_tokens(&token::tokens(self.output.get(index).unwrap_or(&"")))
    }

    /// The lines of the function or test that holds this one.
    fn item_around(&self, index: usize) -> std::ops::Range<usize> {
        let starts = |at: &usize| self.output.get(*at).is_some_and(|text| starts_item(text));
        let end = (index + 1..self.output.len()).find(starts).unwrap_or(self.output.len());
        (0..=index).rfind(starts).unwrap_or(0)..end
    }
}

/// The words and single marks of t27, or of what t27c prints, without the comments.
pub(crate) fn words(text: &str) -> Vec<&str> {
    token::tokens(text).iter().map(|token| token.text).collect()
}

/// Whether a line of output opens a function or a test.
pub(crate) fn starts_item(text: &str) -> bool {
    ["fn ", "pub fn ", "test "].iter().any(|start| text.starts_with(start))
}

fn marked(text: &str, marker: &str) -> Option<usize> {
    text.split_once(marker)?.1.split_once('(')?.0.parse().ok()
}

/// Where the head of an `if` starts, given the lines up to its end. A `switch` makes it span lines.
fn start_of_if(lines: &[(String, Option<usize>)]) -> Option<usize> {
    let mut open = 0;
    lines.iter().rposition(|(text, _)| {
        open += text.matches('(').count() as isize - text.matches(')').count() as isize;
        open == 0 && (text.starts_with("if ") || text.starts_with("} else if "))
    })
}
