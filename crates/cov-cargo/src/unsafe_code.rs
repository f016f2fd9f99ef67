//! Whether a run has been in code of the user's own that can hide a fault: `unsafe` code, where only
//! a sanitizer sees one, an allocation whose failure is handled, or a `fork`.

use std::ops::Range;

use cov_exec::{Place, Point, PointSet, Subject};
use proc_macro2::{Delimiter, LineColumn, Span, TokenStream, TokenTree};

use crate::sources::{MAX_NESTING, Source, Sources, with_lexer};

/// Where cargo keeps the packages that it has downloaded.
const DOWNLOADS: [&str; 2] = ["/registry/src/", "/git/checkouts/"];

const TRY_RESERVE: &str = "try_reserve";
const FORK: &str = "fork";

/// From one line and column to another, both counted from 1.
type Stretch = Range<(u32, u32)>;

/// The first of these points that lies in an `unsafe` block or function of a local package. A
/// file that cannot be read is left to [`reached_unread`].
pub fn reached_unsafe(subject: &Subject, reached: &PointSet) -> Option<Point> {
    first_reached(subject, reached, "unsafe", find_blocks)
}

/// Like [`reached_unsafe`], for a call of `try_reserve` or `try_reserve_exact`.
pub fn reached_try_reserve(subject: &Subject, reached: &PointSet) -> Option<Point> {
    first_reached(subject, reached, TRY_RESERVE, find_reservations)
}

/// Like [`reached_unsafe`], for a call of a function `fork` that is no method.
pub fn reached_fork(subject: &Subject, reached: &PointSet) -> Option<Point> {
    first_reached(subject, reached, FORK, find_forks)
}

/// The first of these points in a local file that cannot be read, and so may hold any of those.
pub fn reached_unread(subject: &Subject, reached: &PointSet) -> Option<Point> {
    let sources = Sources::of(subject);
    let mut unread = sources.iter().filter(|source| is_local(source) && source.text().is_empty());
    unread.find_map(|source| points_in(source, reached).next())
}

fn is_local(source: &Source<'_>) -> bool {
    !DOWNLOADS.iter().any(|it| source.file.location().to_string_lossy().contains(it))
}

fn points_in(source: &Source<'_>, points: &PointSet) -> impl Iterator<Item = Point> {
    points.iter().filter(|it| (it.root(), it.path()) == (source.file.root(), source.file.path()))
}

/// `find` is asked about the files that hold `word`.
fn first_reached(
    subject: &Subject,
    reached: &PointSet,
    word: &str,
    find: fn(TokenStream, usize, &mut Vec<Stretch>),
) -> Option<Point> {
    let sources = Sources::of(subject);
    with_lexer(|| {
        sources.iter().filter(|source| is_local(source)).find_map(|source| {
            let (text, mut blocks) = (source.text(), Vec::new());
            find(text.contains(word).then(|| text.parse().ok())??, 0, &mut blocks);
            points_in(source, reached).find(|point| {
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

fn find_forks(stream: TokenStream, depth: usize, calls: &mut Vec<Stretch>) {
    let trees: Vec<_> = stream.into_iter().collect();
    for (index, tree) in trees.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| &trees[index]);
        match (before, tree, trees.get(index + 1)) {
            (Some(TokenTree::Punct(mark)), ..) if mark.as_char() == '.' => {}
            (Some(TokenTree::Ident(word)), TokenTree::Ident(_), _) if word == "fn" => {}
            (_, TokenTree::Ident(word), Some(TokenTree::Group(_))) if word == FORK => {
                calls.push(stretch(word.span()));
            }
            (_, TokenTree::Group(group), _) if depth < MAX_NESTING => {
                find_forks(group.stream(), depth + 1, calls);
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

    #[test]
    fn a_method_or_a_declaration_is_no_fork() {
        let source = "fn fork() { input.fork(); let fork = 1;\n libc::fork() }";
        let mut calls = Vec::new();
        super::find_forks(source.parse().unwrap(), 0, &mut calls);
        assert_eq!(calls, [(2, 8)..(2, 12); 1]);
    }
}
