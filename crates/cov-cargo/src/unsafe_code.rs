//! Whether a run has been in code of the user's own that can hide a fault: `unsafe` code, where only
//! a sanitizer sees one, an allocation whose failure is handled, or a `fork`.

mod macros;

use std::path::{Path, PathBuf};

use cov_exec::{Point, PointSet, Subject};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use self::macros::{emits, find_calls, macros_with};
use crate::marks::Marks;
use crate::sources::{self, MAX_NESTING, Source, Sources, with_lexer};
use crate::stretches::{Find, Stretch, overlaps, points_in, stretch};
use crate::{macro_files, rewritten};

/// Where cargo keeps the packages that it has downloaded, and what it leaves at the top of each. A
/// user's folder can have such a name, and a user's copy that file.
const DOWNLOADS: [&str; 2] = ["/registry/src/", "/git/checkouts/"];
const DOWNLOADED: &str = ".cargo-ok";

const TRY_RESERVE: &str = "try_reserve";
const FORK: &str = "fork";

/// The first of these points that lies in an `unsafe` block or function of a local package. A
/// file that cannot be read is left to [`reached_unread`].
pub fn reached_unsafe(subject: &Subject, reached: &PointSet) -> Option<Point> {
    first_reached(subject, reached, "unsafe", find_blocks)
}

/// A file that gives a local package `unsafe` code by way of a macro or a build script, so that no
/// point shows whether it ran.
pub fn generated_unsafe(subject: &Subject) -> Option<PathBuf> {
    let rewritten = || rewritten::without_points(subject, "unsafe", find_blocks).pop();
    let generating = first_generating(subject, "unsafe", find_blocks).map(PathBuf::from);
    generating.or_else(|| Some(rewritten()?.0))
}

/// Like [`reached_unsafe`], for a call of `try_reserve` or `try_reserve_exact`.
pub fn reached_try_reserve(subject: &Subject, reached: &PointSet) -> Option<Point> {
    reached_anywhere(subject, reached, TRY_RESERVE, find_reservations)
}

/// Like [`reached_unsafe`], for a call of a function `fork` that is no method.
pub fn reached_fork(subject: &Subject, reached: &PointSet) -> Option<Point> {
    reached_anywhere(subject, reached, FORK, find_forks)
}

/// The first of these points in a local file that cannot be read, and so may hold any of those.
pub fn reached_unread(subject: &Subject, reached: &PointSet) -> Option<Point> {
    let sources = Sources::of(subject);
    let mut unread = sources
        .iter()
        .filter(|source| is_local(source.file.location()) && source.text().is_empty());
    unread.find_map(|source| points_in(source, reached).next())
}

fn is_local(file: &Path) -> bool {
    !DOWNLOADS.iter().any(|it| file.to_string_lossy().contains(it))
        || !file.ancestors().skip(1).any(|folder| folder.join(DOWNLOADED).exists())
}

/// `find` is asked about the files that hold `word`. A macro's body has no points, so each call of
/// one in which it finds something counts too.
fn first_reached(subject: &Subject, reached: &PointSet, word: &str, find: Find) -> Option<Point> {
    let sources = Sources::of(subject);
    let local: Vec<_> = sources.iter().filter(|it| is_local(it.file.location())).collect();
    let mut files = macro_files::of(subject, &sources);
    files.retain(|file| is_local(&file.path));
    with_lexer(|| {
        let texts = local.iter().map(|it| it.text()).chain(files.iter().map(|it| &*it.text));
        let texts: Vec<_> = texts.collect();
        let macros = match texts.iter().any(|text| text.contains(word)) {
            true => macros_with(&texts, find),
            false => Vec::new(),
        };
        local.iter().find_map(|source| {
            let (text, mut blocks) = (source.text(), Vec::new());
            let mut macros = macros.clone();
            macros.extend(includes(source, find).then(|| "include".to_owned()));
            let is_of_interest = text.contains(word) || macros.iter().any(|it| text.contains(it));
            let tokens: TokenStream = is_of_interest.then(|| text.parse().ok())??;
            find(tokens.clone(), 0, &mut blocks);
            find_calls(tokens.clone(), 0, &macros, &mut blocks);
            let mut crates = subject.local_sources();
            if let Some((_, features)) = crates.find(|(file, _)| *file == source.file.location()) {
                let marks = Marks::of(tokens, features);
                blocks.retain(|it| !marks.is_configured_out(it));
            }
            points_in(source, reached).find(|point| blocks.iter().any(|it| overlaps(point, it)))
        })
    })
}

/// The first file that code is generated from, and in which `find` finds something.
fn first_generating<'a>(subject: &'a Subject, word: &str, find: Find) -> Option<&'a Path> {
    let first = |files: &'a [PathBuf], holds: fn(&str, Find) -> bool| {
        let texts = files.iter().map(|file| (&**file, sources::read(file)));
        texts.filter(|(_, text)| text.contains(word)).find(|(_, text)| holds(text, find))
    };
    let in_macros = || first(subject.macro_sources(), emits);
    with_lexer(|| first(subject.generated_sources(), finds_in).or_else(in_macros)).map(|it| it.0)
}

/// Generated code has no points, so any point stands for it.
fn reached_anywhere(
    subject: &Subject,
    reached: &PointSet,
    word: &str,
    find: Find,
) -> Option<Point> {
    first_reached(subject, reached, word, find)
        .or_else(|| first_generating(subject, word, find).and(reached.iter().next()))
}

fn finds_in(text: &str, find: Find) -> bool {
    let mut found = Vec::new();
    find(text.parse().unwrap_or_default(), 0, &mut found);
    !found.is_empty()
}

/// Whether `find` finds something in a file that `source` includes by its path. An expression that
/// comes in so has no points of its own.
fn includes(source: &Source<'_>, find: Find) -> bool {
    let calls = source.text().split("include!(\"").skip(1);
    let mut paths = calls.filter_map(|rest| rest.split('"').next());
    paths.any(|path| finds_in(&sources::read(&source.file.location().with_file_name(path)), find))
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
    fn a_call_of_a_macro_with_unsafe_code_is_unsafe_code() {
        let source = "mod m { macro_rules! raw { () => { unsafe { a() } } } macro_rules! no { () => {} } }\n\
                      fn f() { no!(); at!() }";
        let outer = "macro_rules! get { () => { raw!() } } use self::{get as at};";
        let (macros, mut calls) =
            (super::macros_with(&[outer, source], super::find_blocks), Vec::new());
        super::find_calls(source.parse().unwrap(), 0, &macros, &mut calls);
        assert_eq!(calls, [(2, 17)..(2, 22); 1]);
    }

    #[test]
    fn a_folder_named_registry_is_local() {
        assert!(super::is_local("/nowhere/crates/registry/src/lib.rs".as_ref()));
    }

    #[test]
    fn a_method_or_a_declaration_is_no_fork() {
        let source = "fn fork() { input.fork(); let fork = 1;\n libc::fork() }";
        let mut calls = Vec::new();
        super::find_forks(source.parse().unwrap(), 0, &mut calls);
        assert_eq!(calls, [(2, 8)..(2, 12); 1]);
    }
}
