//! Many C files in one translation unit, since to start clang costs as much as ten cases.
//!
//! Each file is included as it is. Macros around it give what it declares a name of its own, and
//! take back the macros that it defines. A copy of its `main` follows it, through which each test
//! is reached.

use std::collections::BTreeSet;

use crate::back_end::File;
use crate::sites::words;

const PRELUDE: &str = include_str!("prelude.h");

/// What t27c includes for any module that has an assertion. `stdio.h` is only for its `main`.
const HEADERS: &[&str] = &["<stdint.h>", "<stdbool.h>", "<stddef.h>", "<assert.h>", "<stdio.h>"];

/// What t27c tells its users to define, to get a `main`.
const MAIN_GUARD: &str = "\n#ifdef T27_TEST_MAIN\n";

/// What t27c prints for a constant invariant. It looks like the declaration of a function.
const STATIC_ASSERT: &str = "_Static_assert";

/// What stands at the top of a file without being declared there.
#[rustfmt::skip]
const FOREIGN: &[&str] = &[
    "auto", "bool", "break", "case", "char", "const", "continue", "default", "defined", "do",
    "double", "else", "enum", "extern", "float", "for", "goto", "if", "inline", "int", "long",
    "register", "restrict", "return", "short", "signed", "sizeof", "static", "struct", "switch",
    "typedef", "typeof", "union", "unsigned", "void", "volatile", "while", "asm", STATIC_ASSERT,
    "int8_t", "int16_t", "int32_t", "int64_t", "uint8_t", "uint16_t", "uint32_t", "uint64_t",
    "size_t", "ptrdiff_t", "intptr_t", "uintptr_t",
];

/// The file that includes these, and lists their entries.
pub(super) fn text(files: &[&File]) -> String {
    let mut unit = PRELUDE.to_owned();
    // Headers come first, so that no renaming reaches into them.
    let headers: BTreeSet<_> = files.iter().flat_map(|file| leading_headers(&file.text)).collect();
    for header in headers.into_iter().filter(|header| *header != "<stdio.h>") {
        unit += &format!("#include {header}\n");
    }
    let mut mains = Vec::new();
    for file @ File { stem, text, entries, .. } in files {
        let declared = declared(text);
        let macros: BTreeSet<_> = declared.iter().copied().chain(macros(text)).collect();
        for name in macros.iter().filter(|name| **name != "assert_eq") {
            unit += &format!("#pragma push_macro(\"{name}\")\n");
        }
        unit += &format!(
            "#undef T27_DECIDE\n#undef T27_COMPARE\n{}",
            decision(text).unwrap_or_default()
        );
        // The file defines `assert_eq` and then declares something, which brings ours back.
        unit += "#undef assert_eq\n#define assert_eq T27_ASSERT_EQ\n";
        unit += "#pragma push_macro(\"assert_eq\")\n";
        for name in declared {
            let ours = r#"_Pragma("pop_macro(\"assert_eq\")")"#;
            unit += &format!("#ifndef {name}\n#define {name} {ours} {stem}_{name}\n#endif\n");
        }
        unit += &format!("#include \"{stem}.c\"\n");
        unit += &own_main(file, mains.len());
        for name in macros.iter().filter(|name| **name != "assert_eq") {
            unit += &format!("#pragma pop_macro(\"{name}\")\n");
        }
        mains.extend(entries.iter().map(|_| format!("t27_main_{stem},\n")));
    }
    unit + &format!("int (*const t27_mains[])(void) = {{\n{}0 }};\n", mains.concat())
}

/// The number of the line that opens the `main` which t27c leaves switched off, and what follows.
pub(super) fn main_body(text: &str) -> Option<(usize, &str)> {
    let (before, rest) = text.rsplit_once("\nint main(void) {")?;
    before.contains(MAIN_GUARD).then_some(())?;
    Some((before.matches('\n').count() + 2, rest.split("\n#endif").next()?))
}

/// A copy of a file's `main` that prints nothing, and calls only the chosen test. Its tests are
/// numbered from `first`.
fn own_main(File { stem, text, entries, .. }: &File, first: usize) -> String {
    let Some((line, body)) = main_body(text) else { return String::new() };
    let call = |(number, entry): (usize, &String)| {
        format!("#undef {entry}\n#define {entry}() T27_CALL({number}, {stem}_{entry})\n")
    };
    let calls: String = (first..).zip(entries).map(call).collect();
    // Without its header, the real one would be undeclared.
    let printf = if headers(text).any(|it| it == "<stdio.h>") { "t27_discard" } else { "printf" };
    format!(
        "{calls}#pragma push_macro(\"printf\")\n#undef printf\n#define printf {printf}\n\
         #line {line} \"{stem}.c\"\nint t27_main_{stem}(void) {{{body}\n#line 1 \"batch.c\"\n\
         #pragma pop_macro(\"printf\")\n"
    )
}

/// The file's own `assert_eq` as the macro `T27_DECIDE`, which sets a flag where that would trap.
fn decision(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("#define assert_eq(")?;
    let rest = rest.replace("\\\n", "");
    let macro_text = rest.lines().next()?.replace("__builtin_trap()", "(t27_fails = 1)");
    let (parameters, body) = macro_text.split_once(')')?;
    let (parameters, body) = (words(parameters), words(body));
    let is_bare = |around: &[&str]| {
        is_identifier(around[1])
            && parameters.contains(&around[1])
            && [around[0], around[2]] != ["(", ")"]
    };
    let compare = if body.windows(3).any(is_bare) { "AS_WRITTEN" } else { "KEEPING_OPERANDS" };
    Some(format!("#define T27_DECIDE({macro_text}\n#define T27_COMPARE T27_{compare}\n"))
}

/// Whether nothing of a file reaches past its end: no header of its own, nothing left open, and
/// no declaration that is not renamed.
pub(super) fn is_contained(text: &str) -> bool {
    let words = code(text);
    let count = |word| words.iter().filter(|found| **found == word).count();
    let mut depth = 0_usize;
    let declares_foreign = words.windows(2).any(|pair| {
        depth = deeper(depth, pair[0]);
        depth == 0
            && is_foreign(pair[0])
            && pair[0] != STATIC_ASSERT
            && matches!(pair[1], "(" | "[" | "=" | ";")
    });
    let leading = leading_headers(text);
    headers(text).all(|header| HEADERS.contains(&header))
        && headers(text).all(|header| header == "<stdio.h>" || leading.contains(&header))
        && [("{", "}"), ("(", ")"), ("[", "]")].iter().all(|(a, b)| count(*a) == count(*b))
        && matches!(words.last(), None | Some(&("}" | ";")))
        && !declares_foreign
}

pub(super) fn headers(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("#include ")).map(str::trim)
}

/// Those that stand before all code, and so may be included sooner.
fn leading_headers(text: &str) -> Vec<&str> {
    let mut ends = text.match_indices("\n#include ").map(|(at, _)| at);
    let first_late = ends.find(|&at| !code(&text[..at]).is_empty());
    headers(&text[..first_late.unwrap_or(text.len())]).collect()
}

fn macros(text: &str) -> impl Iterator<Item = &str> {
    let defined = text.lines().filter_map(|line| line.trim_start().strip_prefix("#define "));
    defined.filter_map(|rest| words(rest).first().copied().filter(|word| is_identifier(word)))
}

/// The words of a file, without its directives and without the `main` that t27c leaves switched off.
fn code(text: &str) -> Vec<&str> {
    let text = text.split(MAIN_GUARD).next().unwrap_or(text);
    text.split("\n#")
        .enumerate()
        .flat_map(|(nth, piece)| match nth {
            0 => words(piece),
            _ => words(piece.split_once('\n').map_or("", |(_, rest)| rest)),
        })
        .collect()
}

/// The functions, variables, types and enumerators that a file declares outside its functions.
fn declared(text: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    let (mut depth, mut in_enum, mut in_value) = (0, false, false);
    for word in code(text) {
        depth = deeper(depth, word);
        match word {
            "enum" if depth == 0 => in_enum = true,
            "=" if depth == usize::from(in_enum) => in_value = true,
            "," if in_enum && depth == 1 => in_value = false,
            ";" | "}" if depth == 0 => (in_enum, in_value) = (false, false),
            _ if in_value || depth > usize::from(in_enum) => {}
            _ if is_identifier(word) && !is_foreign(word) => drop(names.insert(word)),
            _ => {}
        }
    }
    names
}

fn deeper(depth: usize, word: &str) -> usize {
    match word {
        "{" | "(" | "[" => depth + 1,
        "}" | ")" | "]" => depth.saturating_sub(1),
        _ => depth,
    }
}

fn is_foreign(word: &str) -> bool {
    FOREIGN.contains(&word) || word.starts_with("__")
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
