//! The user's own code that a macro has rewritten, and to which rustc has then given no points.
//!
//! Code that is configured out has none either, so only what stands under a macro, and under no
//! `cfg` that may fail, is taken for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cov_exec::{Point, Subject};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::marks::{Mark, Marks, is_mark};
use crate::sources::{self, MAX_NESTING, Sources, with_lexer};
use crate::stretches::{Find, Stretch, overlaps, points_in, stretch};

/// The attributes that are known to leave an item as it is.
const INERT: &str = "allow cold deny deprecated derive doc expect forbid inline link macro_export \
                     macro_use must_use no_mangle skip target_feature track_caller unsafe warn";

/// In the name of an attribute or a macro whose code this build may lack.
const CONDITIONAL: [&str; 8] =
    ["cfg", "test", "bench", "quickcheck", "macro_rules", "quote", "stringify", "proc_macro"];

/// A local file that was compiled.
struct File<'a> {
    path: &'a Path,
    tokens: TokenStream,
    marks: Marks,
    points: Vec<Point>,
}

struct Body {
    whole: Stretch,
    is_async: bool,
    /// Its words, less those of its closures and inner functions, which keep their points.
    words: Vec<Stretch>,
}

/// The file and the line of each body of a local function that has no points.
pub fn rewritten_functions(subject: &Subject) -> Vec<(PathBuf, u32)> {
    scan(subject, "#[", |file| file.blind_bodies())
}

/// Where `find` finds something in such code, in the local files that hold `word`.
pub(crate) fn without_points(subject: &Subject, word: &str, find: Find) -> Vec<(PathBuf, u32)> {
    scan(subject, word, |file| {
        let mut found = Vec::new();
        find(file.tokens.clone(), 0, &mut found);
        found.retain(|it| file.is_under(it, |_| true) && !file.has_point(it));
        found
    })
}

fn scan(
    subject: &Subject,
    word: &str,
    find: impl Fn(&File<'_>) -> Vec<Stretch> + Sync,
) -> Vec<(PathBuf, u32)> {
    let (sources, all) = (Sources::of(subject), subject.all_points());
    let features = BTreeMap::from_iter(subject.local_sources());
    let texts: Vec<_> = features.keys().map(|&path| (path, sources::read(path))).collect();
    let embedded: Vec<_> = texts.iter().flat_map(|(_, text)| embedded_in(text)).collect();
    let is_code = |path: &Path| !embedded.iter().any(|name| path.ends_with(name));
    let in_file = |(path, text): &(&Path, String)| {
        let tokens: TokenStream = text.parse().unwrap_or_default();
        let mapped = sources.iter().filter(|it| it.file.location() == *path);
        let points = mapped.flat_map(|source| points_in(source, &all)).collect();
        let file = File { path, marks: Marks::of(tokens.clone(), features[path]), tokens, points };
        find(&file).iter().map(|it| (file.path.to_owned(), it.start.0)).collect::<Vec<_>>()
    };
    let files = texts.iter().filter(|(path, text)| text.contains(word) && is_code(path));
    with_lexer(|| files.flat_map(in_file).collect())
}

/// The names of the files that `text` takes in as data.
fn embedded_in(text: &str) -> impl Iterator<Item = &str> {
    let calls = ["include_str!(\"", "include_bytes!(\""].map(|call| text.split(call).skip(1));
    calls.into_iter().flatten().filter_map(|rest| rest.split('"').next()?.rsplit('/').next())
}

impl File<'_> {
    fn blind_bodies(&self) -> Vec<Stretch> {
        let mut bodies = Vec::new();
        find_bodies(self.tokens.clone(), 0, &mut bodies);
        bodies.retain(|body| {
            // A file with no points may be that of a library which the binary does not use.
            (body.is_async || !self.points.is_empty())
                && self.is_under(&body.whole, |mark| matches!(mark, Mark::Attribute(_)))
                && !body.words.is_empty()
                && !body.words.iter().any(|word| self.has_point(word))
        });
        bodies.into_iter().map(|body| body.whole).collect()
    }

    /// Whether the code is surely in the build, under a macro of the `wanted` sort.
    fn is_under(&self, code: &Stretch, wanted: fn(&Mark) -> bool) -> bool {
        let may_lack = |mark: &Mark| match mark {
            Mark::Cfg(holds) => *holds != Some(true),
            Mark::Attribute(name) | Mark::Macro(name) => {
                CONDITIONAL.iter().any(|it| name.contains(it))
            }
        };
        let rewrites = |mark: &Mark| match mark {
            Mark::Cfg(_) => false,
            Mark::Attribute(name) => !INERT.split(' ').any(|it| it == name),
            Mark::Macro(_) => true,
        };
        self.marks.around(code).any(|it| wanted(it) && rewrites(it))
            && !self.marks.around(code).any(may_lack)
    }

    fn has_point(&self, code: &Stretch) -> bool {
        self.points.iter().any(|point| overlaps(point, code))
    }
}

fn find_bodies(stream: TokenStream, depth: usize, bodies: &mut Vec<Body>) {
    let (mut is_async, mut is_function) = (false, false);
    for tree in stream {
        match tree {
            TokenTree::Ident(word) if word == "async" => is_async = true,
            TokenTree::Ident(word) if word == "fn" => is_function = true,
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                if is_function {
                    let mut words = Vec::new();
                    find_words(group.stream(), depth, &mut words);
                    bodies.push(Body { whole: stretch(group.span()), is_async, words });
                } else if depth < MAX_NESTING {
                    find_bodies(group.stream(), depth + 1, bodies);
                }
                (is_async, is_function) = (false, false);
            }
            other if is_mark(&other, ';') || is_mark(&other, '=') && !is_async => {
                (is_async, is_function) = (false, false);
            }
            _ => {}
        }
    }
}

fn find_words(stream: TokenStream, depth: usize, words: &mut Vec<Stretch>) {
    let trees: Vec<_> = stream.into_iter().collect();
    let is_block =
        |it: &TokenTree| matches!(it, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    let mut is_inner = false;
    for tree in &trees {
        is_inner |= is_mark(tree, '|') || matches!(tree, TokenTree::Ident(word) if word == "fn");
        match tree {
            _ if is_inner => is_inner = !is_block(tree) && !is_mark(tree, ';'),
            TokenTree::Ident(_) | TokenTree::Literal(_) => words.push(stretch(tree.span())),
            TokenTree::Group(group) if depth < MAX_NESTING => {
                find_words(group.stream(), depth + 1, words)
            }
            _ => {}
        }
    }
}

#[test]
fn a_body_with_no_points_counts_under_a_macro_that_is_surely_in_the_build() {
    for (head, is_blind) in [
        ("/// Plain.\n#[inline] async fn a()", false),
        ("#[tracing::instrument(skip(b))] async fn a(b: [u8; 2])", true),
        ("#[cfg_attr(unix, instrument)] async fn a()", true),
        ("#[cfg_attr(docsrs, instrument)] async fn a()", false),
        ("#[cfg(unix)] #[async_trait] impl<C, D> A for B { async fn a()", true),
        ("#[async_trait] trait A { async fn a(); fn b()", false),
        ("#[cfg(windows)] mod m { #[instrument] async fn a()", false),
        ("#![cfg(own)] #[instrument] async fn a()", false),
        ("#[tokio::test] async fn a()", false),
        ("macro_rules! m { #[instrument] async fn a()", false),
    ] {
        let text = format!("{head} {{ work() }}{}", "}".repeat(head.matches('{').count()));
        let tokens: TokenStream = text.parse().unwrap();
        let marks = Marks::of(tokens.clone(), &[]);
        let file = File { path: "".as_ref(), tokens, marks, points: Vec::new() };
        assert_eq!(file.blind_bodies().len(), usize::from(is_blind), "{head}");
    }
}
