//! The macros that hold what is looked for, and their calls.

use proc_macro2::{TokenStream, TokenTree};

use super::finds_in;
use crate::sources::MAX_NESTING;
use crate::stretches::{Find, Stretch, stretch};

const MACRO_RULES: &str = "macro_rules";

/// The macros in whose rules `find` finds something, and those that call one of them.
pub(super) fn macros_with(texts: &[&str], find: Find) -> Vec<String> {
    let (mut rest, mut names) = (Vec::new(), Vec::new());
    let may_define = |text: &&&str| text.contains(MACRO_RULES) || text.contains(" as ");
    for text in texts.iter().filter(may_define) {
        find_macros(text.parse().unwrap_or_default(), 0, false, &mut rest);
    }
    loop {
        let holds = |(_, rules): &(String, TokenStream)| {
            let mut found = Vec::new();
            find(rules.clone(), 0, &mut found);
            find_calls(rules.clone(), 0, &names, &mut found);
            !found.is_empty()
        };
        let more: Vec<_>;
        (more, rest) = rest.into_iter().partition(holds);
        if more.is_empty() {
            return names;
        }
        names.extend(more.into_iter().map(|(name, _)| name));
    }
}

/// Adds the name and the rules of each macro. A second name is taken for a macro that calls the first.
fn find_macros(
    stream: TokenStream,
    depth: usize,
    mut is_use: bool,
    macros: &mut Vec<(String, TokenStream)>,
) {
    let trees: Vec<_> = stream.into_iter().collect();
    for (at, tree) in trees.iter().enumerate().filter(|_| depth < MAX_NESTING) {
        if let [.., TokenTree::Ident(old), TokenTree::Ident(word), TokenTree::Ident(new)] =
            &trees[..=at]
            && word == "as"
            && is_use
        {
            macros.push((new.to_string(), format!("{old}!()").parse().unwrap_or_default()));
        }
        match tree {
            TokenTree::Ident(word) if word == "use" => is_use = true,
            TokenTree::Punct(mark) if mark.as_char() == ';' => is_use = false,
            _ => {}
        }
        let TokenTree::Group(group) = tree else { continue };
        match &trees[..at] {
            [.., TokenTree::Ident(word), _, TokenTree::Ident(name)] if word == MACRO_RULES => {
                macros.push((name.to_string(), group.stream()));
            }
            _ => find_macros(group.stream(), depth + 1, is_use, macros),
        }
    }
}

pub(super) fn find_calls(
    stream: TokenStream,
    depth: usize,
    macros: &[String],
    calls: &mut Vec<Stretch>,
) {
    let trees: Vec<_> = stream.into_iter().collect();
    for (at, tree) in trees.iter().enumerate().filter(|_| depth < MAX_NESTING) {
        let TokenTree::Group(group) = tree else { continue };
        match &trees[..at] {
            [.., TokenTree::Ident(name), TokenTree::Punct(mark)]
                if mark.as_char() == '!' && macros.iter().any(|it| name == it) =>
            {
                calls.push(stretch(name.span()).start..stretch(group.span()).end);
            }
            _ => find_calls(group.stream(), depth + 1, macros, calls),
        }
    }
}

/// Whether `find` finds something in what the source of a procedural macro writes: in a string, or
/// in a `quote!`. The rest runs in the compiler.
pub(super) fn emits(source: &str, find: Find) -> bool {
    let mut waiting = vec![source.parse::<TokenStream>().unwrap_or_default()];
    while let Some(stream) = waiting.pop() {
        let trees: Vec<_> = stream.into_iter().collect();
        for (at, tree) in trees.iter().enumerate() {
            let is_quoted = matches!(&trees[..at], [.., TokenTree::Ident(name), TokenTree::Punct(_)]
                if name.to_string().contains("quote"));
            let code = match tree {
                TokenTree::Literal(text) => text.to_string().replace(['"', '\\'], " "),
                TokenTree::Group(group) if is_quoted => group.to_string(),
                TokenTree::Group(group) => {
                    waiting.push(group.stream());
                    continue;
                }
                _ => continue,
            };
            if finds_in(&code, find) {
                return true;
            }
        }
    }
    false
}

#[test]
fn a_macro_emits_what_it_quotes_and_not_what_it_runs() {
    let sources = [
        "fn a() { quote!(unsafe { b() }) }",
        "fn a() { \"unsafe { b() }\".parse() }",
        "fn a() { unsafe { b() } }",
    ];
    assert_eq!(sources.map(|it| emits(it, super::find_blocks)), [true, true, false]);
}
