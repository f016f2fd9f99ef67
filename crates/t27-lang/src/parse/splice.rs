//! Resolving `use`, as t27c does: in the text, before anything is parsed.
//!
//! A `use` names a module, and so do the `use` lines of that module. Of all their declarations,
//! those are copied to the end of the importer whose names it mentions and does not declare, and
//! then those which the copies mention. A name that two modules declare differently is left out.
//! The lines of the importer keep their numbers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::lex::{Token, TokenKind};
use super::{Parser, tokens};
use crate::error::{Error, Result};
use crate::limits::MAX_NAMES;
use crate::position::Position;

/// The top of a module, as far as importing needs it.
#[derive(Default)]
struct Outline<'a> {
    /// Each `use`: its bytes, and the names in its path.
    uses: Vec<(Range<usize>, Vec<String>)>,
    /// Each declaration: its name and its tokens. Of these a `var` cannot be imported.
    declarations: Vec<(&'a str, Range<usize>)>,
    tokens: Vec<Token<'a>>,
}

fn end(token: &Token<'_>) -> usize {
    token.position.offset + token.text.len()
}

impl<'a> Outline<'a> {
    fn of(source: &'a str) -> Result<Self> {
        let mut parser = Parser { tokens: tokens(source)?, ..Parser::default() };
        let mut outline = Self::default();
        while parser.peek().kind != TokenKind::End {
            let (start, skipped) = (parser.next, usize::from(parser.peek().text == "pub"));
            match parser.ahead(skipped).text {
                "use" => {
                    parser.skip_use();
                    let all = &parser.tokens[start..parser.next];
                    let path = all[1..]
                        .iter()
                        .map(|token| token.text)
                        .take_while(|text| !matches!(*text, "{" | ";" | "as"));
                    let path = path.collect::<String>();
                    let names =
                        path.split([':', '.']).filter(|name| !name.is_empty()).map(str::to_owned);
                    outline
                        .uses
                        .push((all[0].position.offset..end(&all[all.len() - 1]), names.collect()));
                }
                "fn" | "struct" | "enum" | "const" | "var" => {
                    let name = parser.ahead(skipped + 1).text;
                    parser.skip_item(start);
                    outline.declarations.push((name, start..parser.next));
                }
                "test" | "invariant" | "bench" => parser.skip_item(start),
                _ => parser.next += 1,
            }
        }
        Ok(Self { tokens: parser.tokens, ..outline })
    }
}

/// A declaration of an imported module.
struct Declaration {
    text: String,
    /// Its tokens, but for a `pub`.
    words: Vec<String>,
}

/// The modules that a `use` may name: whole, or by one of their items.
fn candidates(path: &[String]) -> impl Iterator<Item = &[String]> {
    let is_plain = |name: &String| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    let both = [path, &path[..path.len().saturating_sub(1)]];
    both.into_iter().filter(move |path| !path.is_empty() && path.iter().all(is_plain))
}

/// The path, such as `a::b`, of each `use` of a source, or of a module that it uses, for which
/// [`resolve_uses`] finds no module that it can read.
pub fn unresolved_uses(
    source: &str,
    mut load: impl FnMut(&[String]) -> Option<String>,
) -> Result<Vec<String>> {
    let paths =
        |outline: Outline<'_>| outline.uses.into_iter().map(|(_, path)| path).collect::<Vec<_>>();
    let (mut waiting, mut seen, mut unresolved) =
        (paths(Outline::of(source)?), HashSet::new(), Vec::new());
    // Past that many, `resolve_uses` refuses the source.
    while let Some(path) = waiting.pop().filter(|_| seen.len() <= MAX_NAMES) {
        if seen.insert(path.clone()) {
            let text = candidates(&path).find_map(&mut load);
            match text.as_deref().map(Outline::of) {
                Some(Ok(module)) => waiting.extend(paths(module)),
                _ => unresolved.push(path.join("::")),
            }
        }
    }
    unresolved.sort();
    Ok(unresolved)
}

/// The source with the declarations that it imports, so that it needs no other file.
///
/// `load` gives the text of the module of a path such as `["a", "b"]`, if there is one. Each name
/// in the path is of letters, digits, `_` and `-`. For t27c that is `a/b.t27` in the nearest folder
/// `specs` above the importer. A `use` that finds no module stays, and brings nothing.
///
/// ```
/// let load = |path: &[String]| (path == ["lib", "one"]).then(|| "fn one() -> u8 { return 1; }".to_owned());
/// let whole = t27_lang::resolve_uses("use lib::one;\ntest t { assert_eq(one::one(), 1); }", load)?;
/// assert_eq!(t27_lang::Program::parse(&whole)?.module().functions().count(), 1);
/// # Ok::<(), t27_lang::Error>(())
/// ```
pub fn resolve_uses(
    source: &str,
    mut load: impl FnMut(&[String]) -> Option<String>,
) -> Result<String> {
    let own = Outline::of(source)?;
    let mut modules: BTreeMap<Vec<String>, Option<String>> = BTreeMap::new();
    // The path of the module that a `use` names, whole or by one of its items, and its text if new.
    let mut find = |path: &[String]| {
        candidates(path).find_map(|path| {
            let is_new = !modules.contains_key(path);
            let text = modules.entry(path.to_vec()).or_insert_with(|| load(path)).as_ref()?;
            Some((path.len(), is_new.then(|| text.clone())))
        })
    };
    let (mut waiting, mut qualifiers, mut blanks) = (Vec::new(), HashSet::new(), Vec::new());
    for (bytes, path) in &own.uses {
        if let Some((length, text)) = find(path) {
            waiting.extend(text);
            qualifiers.extend(path.last().filter(|_| length == path.len()).map(String::as_str));
            blanks.push(bytes.clone());
        }
    }
    let (mut available, mut count) = (HashMap::<String, Vec<Declaration>>::new(), 0);
    while let Some(text) = waiting.pop() {
        count += 1;
        if count > MAX_NAMES {
            return Err(Error::limit(Position::default(), MAX_NAMES, "imported modules"));
        }
        // t27c too takes nothing from a module that it cannot read.
        let Ok(module) = Outline::of(&text) else { continue };
        waiting.extend(module.uses.iter().filter_map(|(_, path)| find(path)?.1));
        for (name, range) in module.declarations {
            let all = &module.tokens[range];
            let words: Vec<_> = all
                .iter()
                .map(|token| token.text.to_owned())
                .skip_while(|word| word == "pub")
                .collect();
            if words[0] != "var" {
                let text = text[all[0].position.offset..end(&all[all.len() - 1])].to_owned();
                available.entry(name.to_owned()).or_default().push(Declaration { text, words });
            }
        }
    }

    let mut known: HashSet<&str> = own.declarations.iter().map(|it| it.0).collect();
    let mut copies = String::new();
    let is_in_use =
        |token: &&Token<'_>| blanks.iter().any(|bytes| bytes.contains(&token.position.offset));
    let mut needed: Vec<&str> = own
        .tokens
        .iter()
        .filter(|token| available.contains_key(token.text) && !is_in_use(token))
        .map(|token| token.text)
        .rev()
        .collect();
    while let Some(name) = needed.pop() {
        if let Some([first, others @ ..]) = available.get(name).map(Vec::as_slice)
            && others.iter().all(|other| other.words == first.words)
            && known.insert(name)
        {
            copies.extend(["\n", &first.text, "\n"]);
            let free = first.words.windows(2).filter(|pair| pair[0] != "@");
            needed.extend(free.map(|pair| pair[1].as_str()));
        }
    }
    if copies.is_empty() {
        return Ok(source.to_owned());
    }
    for three in own.tokens.windows(3) {
        let is_qualifier =
            qualifiers.contains(three[0].text) && matches!(three[1].text, "::" | ".");
        if is_qualifier && known.contains(three[2].text) && available.contains_key(three[2].text) {
            blanks.push(three[0].position.offset..end(&three[1]));
        }
    }
    let ends = own.tokens.iter().filter(|token| token.text == "endmodule");
    blanks.extend(ends.map(|token| token.position.offset..end(token)));
    // With spaces, so that every place in the text stays where it was.
    let mut text = source.to_owned();
    for bytes in blanks {
        let spaces =
            source[bytes.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
        text.replace_range(bytes, &spaces.collect::<String>());
    }
    Ok(text + &copies)
}
