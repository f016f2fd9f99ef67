//! A test that holds a copy of a fuzz target, with `fuzz_target!` made a plain function.
//!
//! The copy is the target's own text, with its comments, less what needs `libfuzzer-sys`. Nothing
//! here has to be sure that it compiles, since the caller tries.

use std::ops::Range;
use std::thread;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::literal;

const LIBFUZZER: &str = "libfuzzer_sys";

/// The types whose `Debug` prints an expression of that type.
const PRINTED_AS_RUST: [&str; 16] = [
    "Option", "bool", "char", "i128", "i16", "i32", "i64", "i8", "isize", "str", "u128", "u16",
    "u32", "u64", "u8", "usize",
];

/// What `libfuzzer-sys` passes on from `arbitrary`.
const REEXPORTS: [&str; 2] = ["Arbitrary", "Unstructured"];

const CORPUS: &str = "#[allow(dead_code)]\nenum Corpus {\n    Keep,\n    Reject,\n}\n\n";

/// A target, as plain Rust.
struct Plain {
    code: String,
    /// The type of its argument, unless that is bytes.
    argument: Option<String>,
}

/// The ways to write the test, the plainest first. `value` is what an `Arbitrary` target makes of
/// `input`. There are none if `code` has no `fuzz_target!` of its own.
pub(super) fn sources(code: &str, input: &[u8], value: Option<&str>, name: &str) -> Vec<String> {
    // The lexer's memory goes with its thread.
    let plain = thread::scope(|scope| scope.spawn(|| Plain::of(code)).join());
    let Some(Plain { code, argument }) = plain.unwrap_or_else(|it| std::panic::resume_unwind(it))
    else {
        return Vec::new();
    };
    let test = |body: String| format!("{}\n\n#[test]\nfn {name}() {{\n{body}}}\n", code.trim());
    let bytes = format!("    let input: &[u8] = {};\n", literal(input));
    let Some(argument) = argument else { return vec![test(bytes + "    fuzz_target(input);\n")] };

    let mut words = argument
        .split(|c: char| !c.is_alphanumeric())
        .filter(|it| it.starts_with(char::is_alphabetic));
    let printed = value.filter(|_| words.all(|word| PRINTED_AS_RUST.contains(&word)));
    let decoded = bytes
        + "    let value = arbitrary::Arbitrary::arbitrary_take_rest(arbitrary::Unstructured::new(input));\n"
        + "    fuzz_target(value.expect(\"the input no longer decodes\"));\n";
    printed
        .map(|value| format!("    fuzz_target({value});\n"))
        .into_iter()
        .chain([decoded])
        .map(test)
        .collect()
}

impl Plain {
    fn of(code: &str) -> Option<Self> {
        let tokens: Vec<_> = code.parse::<TokenStream>().ok()?.into_iter().collect();
        let (mut plain, mut done, mut argument) = (String::new(), 0, None);
        for item in items(&tokens) {
            let is_path =
                |token: &&TokenTree| !is_mark(token, '!') && !is_group(token, Delimiter::Brace);
            let called = item.iter().take_while(is_path).last().map(ToString::to_string);
            let arguments = item.iter().skip_while(|it| !is_mark(it, '!')).find_map(group);
            let text = &code[range(item)?];
            let replacement = match (called.as_deref(), arguments) {
                (Some("#"), _) if text.contains("no_main") || text == "#![cfg(fuzzing)]" => {
                    String::new()
                }
                (Some("fuzz_mutator" | "fuzz_crossover"), Some(_)) => String::new(),
                (Some("fuzz_target"), Some(arguments)) => {
                    let function = function(code, arguments)?;
                    argument = Some(function.argument);
                    let corpus = if code.contains("Corpus") { CORPUS } else { "" };
                    format!("{corpus}{}", function.code)
                }
                _ if is_import(item) => imports(text),
                _ => continue,
            };
            let place = range(item)?;
            plain += &code[done..place.start];
            plain += &replacement;
            done = place.end
                + usize::from(replacement.is_empty() && code[place.end..].starts_with('\n'));
        }
        plain += &code[done..];
        Some(Self {
            code: plain
                .replace("libfuzzer_sys::arbitrary", "arbitrary")
                .replace("libfuzzer_sys::Corpus", "Corpus"),
            argument: argument?,
        })
    }
}

/// Each ends with `;`, a block, or the brackets of an inner attribute.
fn items(tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let (mut items, mut start) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let is_inner =
            at == start + 2 && is_mark(&tokens[start], '#') && is_mark(&tokens[start + 1], '!');
        let is_last = !tokens.get(at + 1).is_some_and(|next| is_mark(next, ';'));
        if is_inner || is_mark(token, ';') || is_group(token, Delimiter::Brace) && is_last {
            items.push(&tokens[start..=at]);
            start = at + 1;
        }
    }
    items
}

fn is_import(item: &[TokenTree]) -> bool {
    let words: Vec<_> = item
        .iter()
        .filter(|it| matches!(it, TokenTree::Ident(_)))
        .map(ToString::to_string)
        .collect();
    words.windows(2).any(|pair| ["use", "crate"].contains(&&*pair[0]) && pair[1] == LIBFUZZER)
}

/// What stands in for an import from `libfuzzer-sys`.
fn imports(text: &str) -> String {
    let names = REEXPORTS.iter().filter(|name| text.contains(**name));
    names.map(|name| format!("use arbitrary::{name};")).collect::<Vec<_>>().join("\n")
}

/// From `init: EXPRESSION, |NAME: TYPE| -> RESULT BODY`, of which some parts may be missing.
fn function(code: &str, arguments: &Group) -> Option<Plain> {
    let tokens: Vec<_> = arguments.stream().into_iter().collect();
    let text = |tokens: &[TokenTree]| range(tokens).map(|place| &code[place]);
    let opens =
        |at: &usize| is_mark(&tokens[*at], '|') && (*at == 0 || is_mark(&tokens[at - 1], ','));
    let open = (0..tokens.len()).find(opens)?;
    let close = open + 1 + tokens[open + 1..].iter().position(|it| is_mark(it, '|'))?;
    let init = tokens.get(2..open.saturating_sub(1)).and_then(text);
    let (name, kind) =
        (&tokens[open + 1], tokens.get(open + 3..close).and_then(text).unwrap_or("&[u8]"));

    let rest = &tokens[close + 1..];
    let (result, body) =
        if is_mark(rest.first()?, '-') { rest.split_at(rest.len() - 1) } else { (&[][..], rest) };
    let result = text(result).map(|it| format!("{it} ")).unwrap_or_default();
    let body = match (init, body) {
        (None, [block]) if is_group(block, Delimiter::Brace) => text(body)?.into(),
        _ => format!(
            "{{\n    {}{}\n}}",
            init.map(|it| format!("{it};\n    ")).unwrap_or_default(),
            text(body)?
        ),
    };
    let is_bytes = kind.replace(' ', "") == "&[u8]";
    let code = format!("fn fuzz_target({name}: {kind}) {result}{body}");
    Some(Plain { code, argument: (!is_bytes).then(|| kind.into()) })
}

fn range(tokens: &[TokenTree]) -> Option<Range<usize>> {
    Some(tokens.first()?.span().byte_range().start..tokens.last()?.span().byte_range().end)
}

fn group(token: &TokenTree) -> Option<&Group> {
    if let TokenTree::Group(group) = token { Some(group) } else { None }
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    group(token).is_some_and(|group| group.delimiter() == delimiter)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_needs_libfuzzer_goes_and_the_rest_stays() {
        let code = "#![no_main]\n#![cfg(fuzzing)]\n#[macro_use] extern crate libfuzzer_sys;\nextern crate url;\n// é\n\
                    fuzz_target!(|data| {\n    url::parse(data);\n});\n";
        let expected = "extern crate url;\n// é\nfn fuzz_target(data: &[u8]) {\n    url::parse(data);\n}\n\n\
                        #[test]\nfn t() {\n    let input: &[u8] = b\"a\";\n    fuzz_target(input);\n}\n";
        assert_eq!(sources(code, b"a", None, "t"), [expected]);
        assert!(sources("helper::target!(parse);", b"a", None, "t").is_empty());
    }

    #[test]
    fn a_value_is_written_out_only_where_debug_prints_rust() {
        let code = |kind: &str| {
            format!(
                "use libfuzzer_sys::{{Corpus, arbitrary::Arbitrary}};\n\
                 libfuzzer_sys::fuzz_target!(init: start(), |it: {kind}| -> Corpus {{ go(it) }});"
            )
        };
        let [printed, decoded] = &sources(&code("(u8, &str)"), b"", Some("(1, \"\")"), "t")[..]
        else {
            panic!("not two forms");
        };
        assert!(printed.starts_with("use arbitrary::Arbitrary;\n#[allow(dead_code)]\nenum Corpus"));
        assert!(printed.contains("(it: (u8, &str)) -> Corpus {\n    start();\n    { go(it) }\n}"));
        assert!(
            printed.contains("fuzz_target((1, \"\"));") && decoded.contains("arbitrary_take_rest")
        );
        assert_eq!(sources(&code("Mine"), b"", Some("evil()"), "t").len(), 1);
    }
}
