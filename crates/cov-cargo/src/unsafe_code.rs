//! Whether a run has been in code of the user's own that can hide a fault: `unsafe` code, where only
//! a sanitizer sees one, or an allocation whose failure is handled.

use std::ops::Range;
use std::path::Path;

use cov_exec::{Place, Point, PointSet, Subject};
use proc_macro2::{Delimiter, LineColumn, Span, TokenStream, TokenTree};

use crate::sources::{MAX_NESTING, Sources, with_lexer};

/// Where cargo keeps the packages that it has downloaded.
const DOWNLOADS: [&str; 2] = ["/registry/src/", "/git/checkouts/"];

const TRY_RESERVE: &str = "try_reserve";

/// From one line and column to another, both counted from 1.
type Stretch = Range<(u32, u32)>;

/// The first of these points that lies in an `unsafe` block or function of a local package. It is
/// only advice, so a file that cannot be read is passed over.
pub fn reached_unsafe(subject: &Subject, reached: &PointSet) -> Option<Point> {
    first_reached(subject, reached, "unsafe", find_blocks)
}

/// Like [`reached_unsafe`], for a call of `try_reserve` or `try_reserve_exact`.
pub fn reached_try_reserve(subject: &Subject, reached: &PointSet) -> Option<Point> {
    first_reached(subject, reached, TRY_RESERVE, find_reservations)
}

/// `find` is asked about the files that hold `word`.
fn first_reached(
    subject: &Subject,
    reached: &PointSet,
    word: &str,
    find: fn(TokenStream, usize, &mut Vec<Stretch>),
) -> Option<Point> {
    let sources = Sources::of(subject);
    let is_local = |path: &Path| !DOWNLOADS.iter().any(|it| path.to_string_lossy().contains(it));
    with_lexer(|| {
        sources.iter().filter(|source| is_local(source.file.location())).find_map(|source| {
            let (file, text, mut blocks) = (source.file, source.text(), Vec::new());
            find(text.contains(word).then(|| text.parse().ok())??, 0, &mut blocks);
            let in_file = |it: &Point| (it.root(), it.path()) == (file.root(), file.path());
            reached.iter().filter(in_file).find(|point| {
                let (start, end) = match point.place() {
                    Place::Region(at) => {
                        ((at.start_line, at.start_column), (at.end_line, at.end_column))
                    }
                    _ => ((point.line(), 0), (point.line(), u32::MAX)),
                };
                blocks.iter().any(|block| block.start < end && start < block.end)
            })
        })
    })
}

fn find_blocks(stream: TokenStream, depth: usize, blocks: &mut Vec<Stretch>) {
    let mut is_unsafe = false;
    for tree in stream {
        match tree {
            TokenTree::Ident(word) if word == "unsafe" => is_unsafe = true,
            // What is in one of these is safe code.
            TokenTree::Ident(word) if word == "impl" || word == "trait" => is_unsafe = false,
            TokenTree::Punct(mark) if ";,=".contains(mark.as_char()) => is_unsafe = false,
            TokenTree::Group(group) if is_unsafe && group.delimiter() == Delimiter::Brace => {
                blocks.push(stretch(group.span()));
                is_unsafe = false;
            }
            TokenTree::Group(group) if depth < MAX_NESTING => {
                find_blocks(group.stream(), depth + 1, blocks);
            }
            _ => {}
        }
    }
}

fn find_reservations(stream: TokenStream, depth: usize, calls: &mut Vec<Stretch>) {
    for tree in stream {
        match tree {
            TokenTree::Ident(word) if word.to_string().starts_with(TRY_RESERVE) => {
                calls.push(stretch(word.span()));
            }
            TokenTree::Group(group) if depth < MAX_NESTING => {
                find_reservations(group.stream(), depth + 1, calls);
            }
            _ => {}
        }
    }
}

fn stretch(span: Span) -> Stretch {
    let place = |at: LineColumn| (at.line as u32, at.column as u32 + 1);
    place(span.start())..place(span.end())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_blocks_and_functions_are_unsafe_code() {
        let source = "fn a() { // unsafe {\n unsafe { b() } }\n unsafe fn b(c: u8) -> u8 {\n c }\n\
                      unsafe impl Send for A { fn d() { \"unsafe {}\" } }\n\
                      #[unsafe(no_mangle)] fn e(f: unsafe fn()) {}";
        let mut blocks = Vec::new();
        super::find_blocks(source.parse().unwrap(), 0, &mut blocks);
        assert_eq!(blocks, [(2, 9)..(2, 16), (3, 27)..(4, 5)]);
    }
}
