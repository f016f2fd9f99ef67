//! The attributes and the macros under which code stands, and whether a `cfg` leaves it in the build.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::sources::MAX_NESTING;
use crate::stretches::{Stretch, stretch};

/// The options without a value that are known to be off. `unix` is on.
const OFF: [&str; 6] = ["windows", "test", "doc", "docsrs", "doctest", "miri"];

#[derive(Debug, PartialEq)]
pub(crate) enum Mark {
    /// A `cfg`, and whether it holds, where that is known.
    Cfg(Option<bool>),
    /// Another attribute, by the last word of its path.
    Attribute(String),
    /// The arguments of this macro.
    Macro(String),
}

pub(crate) struct Marks(Vec<(Mark, Stretch)>);

impl Marks {
    /// Those of a file, in a crate that has these `features`.
    pub(crate) fn of(tokens: TokenStream, features: &[String]) -> Marks {
        let mut marks = Marks(Vec::new());
        marks.add(tokens, (0, 0)..(u32::MAX, 0), 0, features);
        marks
    }

    pub(crate) fn around(&self, code: &Stretch) -> impl Iterator<Item = &Mark> {
        let all = self.0.iter();
        all.filter(|(_, it)| it.start <= code.start && code.end <= it.end).map(|(mark, _)| mark)
    }

    pub(crate) fn is_configured_out(&self, code: &Stretch) -> bool {
        self.around(code).any(|mark| *mark == Mark::Cfg(Some(false)))
    }

    fn add(&mut self, stream: TokenStream, whole: Stretch, depth: usize, features: &[String]) {
        let trees: Vec<_> = stream.into_iter().collect();
        for (at, tree) in trees.iter().enumerate().filter(|_| depth < MAX_NESTING) {
            let TokenTree::Group(group) = tree else { continue };
            let here = stretch(group.span());
            match &trees[..at] {
                [.., hash] if is_mark(hash, '#') => {
                    let item = here.start..end_of_item(&trees[at..]);
                    self.0.extend(attribute(group.stream(), features).map(|mark| (mark, item)));
                }
                [.., hash, bang] if is_mark(hash, '#') && is_mark(bang, '!') => {
                    let mark = attribute(group.stream(), features);
                    let cfg = mark.filter(|it| matches!(it, Mark::Cfg(_)));
                    self.0.extend(cfg.map(|mark| (mark, whole.clone())));
                }
                [.., TokenTree::Ident(name), bang]
                | [.., TokenTree::Ident(name), bang, TokenTree::Ident(_)]
                    if is_mark(bang, '!') =>
                {
                    self.0.push((Mark::Macro(name.to_string()), here.clone()));
                }
                _ => {}
            }
            self.add(group.stream(), here, depth + 1, features);
        }
    }
}

pub(crate) fn is_mark(tree: &TokenTree, mark: char) -> bool {
    matches!(tree, TokenTree::Punct(it) if it.as_char() == mark)
}

/// Of the item, statement, field or arm that the attribute at the start of `trees` is for.
fn end_of_item(trees: &[TokenTree]) -> (u32, u32) {
    // In an item's head a comma parts its generics.
    let mut is_item = false;
    let last = trees.iter().find(|tree| match tree {
        TokenTree::Group(body) => body.delimiter() == Delimiter::Brace,
        TokenTree::Ident(word) => {
            is_item |= ["fn", "impl", "trait", "let"].iter().any(|it| word == it);
            false
        }
        other => is_mark(other, ';') || !is_item && is_mark(other, ','),
    });
    last.or(trees.last()).map_or((0, 0), |it| stretch(it.span()).end)
}

/// Nothing for a `cfg_attr` that is not known to apply.
fn attribute(inside: TokenStream, features: &[String]) -> Option<Mark> {
    let trees: Vec<_> = inside.into_iter().collect();
    match &trees[..] {
        [TokenTree::Ident(name), TokenTree::Group(it)] if name == "cfg" => {
            Some(Mark::Cfg(holds(arguments(it).first()?, 0, features)))
        }
        [TokenTree::Ident(name), TokenTree::Group(it)] if name == "cfg_attr" => {
            let [condition, first, ..] = &arguments(it)[..] else { return None };
            holds(condition, 0, features)?.then(|| named(first))?
        }
        _ => named(&trees),
    }
}

fn named(attribute: &[TokenTree]) -> Option<Mark> {
    let path =
        attribute.iter().take_while(|it| matches!(it, TokenTree::Ident(_)) || is_mark(it, ':'));
    path.last().map(|name| Mark::Attribute(name.to_string()))
}

fn arguments(group: &Group) -> Vec<Vec<TokenTree>> {
    let trees: Vec<_> = group.stream().into_iter().collect();
    trees.split(|it| is_mark(it, ',')).filter(|it| !it.is_empty()).map(<[_]>::to_vec).collect()
}

fn holds(condition: &[TokenTree], depth: usize, features: &[String]) -> Option<bool> {
    match condition {
        [TokenTree::Ident(name)] if name == "unix" => Some(true),
        [TokenTree::Ident(name)] => OFF.iter().any(|it| name == it).then_some(false),
        [TokenTree::Ident(key), _, TokenTree::Literal(value)] => {
            let value = value.to_string();
            let value = value.trim_matches('"');
            match &*key.to_string() {
                "feature" => Some(features.iter().any(|it| it == value)),
                "target_os" => Some(value == std::env::consts::OS),
                "target_arch" => Some(value == std::env::consts::ARCH),
                "target_family" => Some(value == std::env::consts::FAMILY),
                _ => None,
            }
        }
        [TokenTree::Ident(name), TokenTree::Group(group)] if depth < MAX_NESTING => {
            let parts = arguments(group);
            let parts: Vec<_> = parts.iter().map(|it| holds(it, depth + 1, features)).collect();
            // One part with this value decides, and otherwise all must be known.
            let decided_by = |value: bool| match parts.contains(&Some(value)) {
                true => Some(value),
                false => parts.iter().all(Option::is_some).then_some(!value),
            };
            match &*name.to_string() {
                "all" => decided_by(false),
                "any" => decided_by(true),
                "not" => decided_by(true).map(|it| !it),
                _ => None,
            }
        }
        _ => None,
    }
}

#[test]
fn a_cfg_holds_or_fails_only_where_that_is_known() {
    for (condition, value) in [
        ("unix", Some(true)),
        ("feature = \"on\"", Some(true)),
        ("not(feature = \"off\")", Some(true)),
        ("any(own, unix)", Some(true)),
        ("all(own, windows,)", Some(false)),
        ("any(test, target_os = \"macos\")", Some(false)),
        ("all(own, unix)", None),
        ("not(own)", None),
    ] {
        let tokens =
            format!("#[cfg({condition})]\nfn a<B, C>() {{}}\nfn d() {{}}").parse().unwrap();
        let marks = Marks::of(tokens, &["on".to_owned()]);
        assert_eq!(
            Vec::from_iter(marks.around(&((2, 14)..(2, 16)))),
            [&Mark::Cfg(value)],
            "{condition}"
        );
        assert_eq!(marks.around(&((3, 1)..(3, 3))).count(), 0);
    }
}
