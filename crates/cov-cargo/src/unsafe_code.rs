//! Whether a run has been in `unsafe` code of the user's own, where only a sanitizer sees a fault.

use std::ops::Range;
use std::path::Path;

use cov_exec::{Place, Point, PointSet, Subject};
use proc_macro2::{Delimiter, LineColumn, TokenStream, TokenTree};

/// A longer source file is a generated table.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// Keeps the scan within its stack.
const MAX_NESTING: usize = 100;
/// Where cargo keeps the packages that it has downloaded.
const DOWNLOADS: [&str; 2] = ["/registry/src/", "/git/checkouts/"];

/// From one line and column to another, both counted from 1.
type Stretch = Range<(u32, u32)>;

/// The first of these points that lies in an `unsafe` block or function of a local package. It is
/// only advice, so a file that cannot be read is passed over.
pub fn reached_unsafe(subject: &Subject, reached: &PointSet) -> Option<Point> {
    let sources = (0..subject.map().files().len()).filter_map(|file| subject.source(file));
    let is_local = |path: &Path| !DOWNLOADS.iter().any(|it| path.to_string_lossy().contains(it));
    let search = || {
        sources.filter(|source| is_local(source.location())).find_map(|source| {
            let text = storage::read_text(source.location(), MAX_FILE_BYTES).ok()?;
            let mut blocks = Vec::new();
            find_blocks(text.contains("unsafe").then(|| text.parse().ok())??, 0, &mut blocks);
            let in_file = |it: &Point| (it.root(), it.path()) == (source.root(), source.path());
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
    };
    // The lexer keeps all that it has read until its thread ends.
    std::thread::scope(|scope| scope.spawn(search).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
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
                let place = |at: LineColumn| (at.line as u32, at.column as u32 + 1);
                blocks.push(place(group.span().start())..place(group.span().end()));
                is_unsafe = false;
            }
            TokenTree::Group(group) if depth < MAX_NESTING => {
                find_blocks(group.stream(), depth + 1, blocks);
            }
            _ => {}
        }
    }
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
