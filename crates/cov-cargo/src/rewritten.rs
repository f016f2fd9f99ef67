//! The user's own code that a macro has rewritten, and to which rustc has then given no points.
//!
//! Code that is configured out has none either, so only what stands under a macro and under no
//! `cfg` is taken for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cov_exec::Subject;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::sources::{self, MAX_NESTING, Sources, with_lexer};
use crate::unsafe_code::{Find, Stretch, overlaps, points_in, stretch};

/// The attributes that are known to leave an item as it is.
const INERT: [&str; 11] = [
    "allow",
    "cold",
    "deny",
    "deprecated",
    "derive",
    "doc",
    "expect",
    "inline",
    "must_use",
    "track_caller",
    "warn",
];

/// In the name of an attribute or a macro whose code this build may lack.
const CONDITIONAL: [&str; 4] = ["cfg", "test", "bench", "macro_rules"];

/// The file and the first line of each body of a local `async fn` that has no points.
pub fn rewritten_functions(subject: &Subject) -> Vec<(PathBuf, u32)> {
    without_points(subject, "async", find_bodies)
}

/// Where `find` finds something in such code, in the local files that hold `word`.
pub(crate) fn without_points(subject: &Subject, word: &str, find: Find) -> Vec<(PathBuf, u32)> {
    let (sources, all) = (Sources::of(subject), subject.all_points());
    let in_file = |file: &Path| {
        let text = sources::read(file);
        let mut found = if text.contains(word) { under_macros(&text, find) } else { Vec::new() };
        for source in sources.iter().filter(|it| it.file.location() == file) {
            found.retain(|it| !points_in(source, &all).any(|point| overlaps(&point, it)));
        }
        found.into_iter().map(|it| (file.to_owned(), it.start.0)).collect::<Vec<_>>()
    };
    let files = BTreeSet::from_iter(subject.local_sources());
    with_lexer(|| files.into_iter().flat_map(in_file).collect())
}

fn under_macros(text: &str, find: Find) -> Vec<Stretch> {
    let tokens: TokenStream = text.parse().unwrap_or_default();
    let (mut found, mut marked) = (Vec::new(), Vec::new());
    find(tokens.clone(), 0, &mut found);
    find_marked(tokens, 0, &mut marked);
    found.retain(|it| {
        let around =
            marked.iter().filter(|(_, outer)| outer.start <= it.start && it.end <= outer.end);
        let names: Vec<_> = around.map(|(name, _)| name.as_str()).collect();
        names.iter().any(|name| !INERT.contains(name))
            && !names.iter().any(|name| CONDITIONAL.iter().any(|part| name.contains(part)))
    });
    found
}

/// Adds each item that has an attribute, and the arguments of each macro, by the name of that.
fn find_marked(stream: TokenStream, depth: usize, marked: &mut Vec<(String, Stretch)>) {
    let trees: Vec<_> = stream.into_iter().collect();
    let is_mark = |tree: &TokenTree, c| matches!(tree, TokenTree::Punct(it) if it.as_char() == c);
    for (at, tree) in trees.iter().enumerate().filter(|_| depth < MAX_NESTING) {
        let TokenTree::Group(group) = tree else { continue };
        let here = stretch(group.span());
        match &trees[..at] {
            [.., mark] if is_mark(mark, '#') => {
                let ends_item = |it: &&TokenTree| match it {
                    TokenTree::Group(body) => body.delimiter() == Delimiter::Brace,
                    other => is_mark(other, ';'),
                };
                let last = trees[at..].iter().find(ends_item).unwrap_or(tree);
                let path = group.stream().into_iter().map_while(|it| match it {
                    TokenTree::Ident(word) => Some(word.to_string()),
                    other => is_mark(&other, ':').then(String::new),
                });
                marked.push((path.collect(), here.start..stretch(last.span()).end));
            }
            [.., TokenTree::Ident(name), mark]
            | [.., TokenTree::Ident(name), mark, TokenTree::Ident(_)]
                if is_mark(mark, '!') =>
            {
                marked.push((name.to_string(), here));
            }
            _ => {}
        }
        find_marked(group.stream(), depth + 1, marked);
    }
}

/// The lines between the braces, which are the user's even where a macro takes the braces for its own.
fn find_bodies(stream: TokenStream, depth: usize, bodies: &mut Vec<Stretch>) {
    let (mut is_async, mut awaits_body) = (false, false);
    for tree in stream {
        match tree {
            TokenTree::Ident(word) if word == "async" => is_async = true,
            TokenTree::Ident(word) if word == "fn" => awaits_body |= is_async,
            TokenTree::Punct(mark) if mark.as_char() == ';' => {
                (is_async, awaits_body) = (false, false)
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let Stretch { start: (first, _), end: (last, _) } = stretch(group.span());
                let is_body = awaits_body && first + 1 < last && !group.stream().is_empty();
                bodies.extend(is_body.then_some((first + 1, 0)..(last - 1, u32::MAX)));
                (is_async, awaits_body) = (false, false);
                if depth < MAX_NESTING {
                    find_bodies(group.stream(), depth + 1, bodies);
                }
            }
            _ => {}
        }
    }
}

#[test]
fn only_a_body_under_a_macro_and_under_no_cfg_is_a_candidate() {
    let heads = [
        ("/// Plain.\n#[inline] async fn a()", false),
        ("#[tracing::instrument(skip(b))] async fn a(b: [u8; 2])", true),
        ("#[async_trait] impl A for B { async fn a()", true),
        ("#[async_trait] trait A { async fn a(); fn b()", false),
        ("#[cfg(windows)] mod m { #[instrument] async fn a()", false),
        ("#[tokio::test] async fn a()", false),
        ("macro_rules! m { #[instrument] async fn a()", false),
    ];
    for (head, is_candidate) in heads {
        let text = format!("{head} {{\n work()\n}}{}", "}".repeat(head.matches('{').count()));
        assert_eq!(under_macros(&text, find_bodies).len(), usize::from(is_candidate), "{head}");
    }
}
