//! A dictionary harvested from the subject's own source.
//!
//! It is advice to the mutator, and no verdict rests on it. So a file that cannot be split into
//! tokens is passed over.

mod scan;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use cov_exec::Subject;

use crate::sources::{self, Sources, with_lexer};
use scan::{Mention, Place, Scanned, scan};

/// How many named constants may lie between a mention and a literal.
const MAX_INDIRECTION: usize = 3;
/// How many tokens one name may stand for. A table of keywords fits; one of numbers is cut.
const MAX_TOKENS_A_NAME: usize = 128;

/// The strings, characters and integers in the source of the subject's roots, as bytes that an
/// input may hold. An integer comes in both byte orders and as text.
pub fn literals(subject: &Subject) -> Vec<Vec<u8>> {
    Harvest::of(&Sources::of(subject)).tokens
}

pub(crate) struct Harvest {
    pub(crate) tokens: Vec<Vec<u8>>,
    /// For each file of the coverage map: where it mentions which token, in order.
    pub(crate) mentions: Vec<Vec<(Place, u32)>>,
}

impl Harvest {
    pub(crate) fn of(sources: &Sources<'_>) -> Harvest {
        let files = sources.by_index().map(|it| it.map(|it| (it.file.location(), it.text())));
        let files: Vec<_> = files.collect();
        with_lexer(|| Harvest::of_files(&files))
    }

    fn of_files(files: &[Option<(&Path, &str)>]) -> Harvest {
        let scanned: Vec<Scanned> =
            files.iter().map(|file| file.map(|(_, text)| scan(text)).unwrap_or_default()).collect();
        // A file of nothing but constants has no code, so the map does not list it.
        let listed: HashSet<&Path> = files.iter().flatten().map(|&(path, _)| path).collect();
        let unlisted = neighbours(&listed).into_iter().filter(|file| !listed.contains(&**file));
        let unlisted: Vec<Scanned> = unlisted.map(|file| scan(&sources::read(&file))).collect();
        let everywhere = constants(scanned.iter().chain(&unlisted));

        let mut harvest = Harvest { tokens: Vec::new(), mentions: Vec::new() };
        let mut indices: HashMap<&[u8], u32> = HashMap::new();
        for file in &scanned {
            let scopes = [&constants([file]), &everywhere];
            let mut mentions = Vec::new();
            for (place, mention) in &file.mentions {
                let mut tokens = Vec::new();
                resolve(mention, scopes, MAX_INDIRECTION, &mut tokens);
                for token in tokens {
                    let index = *indices.entry(token).or_insert_with(|| {
                        harvest.tokens.push(token.to_vec());
                        harvest.tokens.len() as u32 - 1
                    });
                    mentions.push((*place, index));
                }
            }
            harvest.mentions.push(mentions);
        }
        harvest
    }
}

type Constants<'a> = HashMap<&'a str, Vec<&'a Mention>>;

fn constants<'a>(files: impl IntoIterator<Item = &'a Scanned>) -> Constants<'a> {
    let mut constants = Constants::new();
    for file in files {
        for (name, range) in &file.constants {
            let mentions = file.mentions[range.clone()].iter().take(MAX_TOKENS_A_NAME);
            constants.entry(name).or_default().extend(mentions.map(|(_, mention)| mention));
        }
    }
    constants
}

/// Names are not resolved as rustc would: a constant of the same file wins, and else all count.
fn resolve<'a>(
    mention: &'a Mention,
    scopes: [&Constants<'a>; 2],
    depth: usize,
    tokens: &mut Vec<&'a [u8]>,
) {
    match mention {
        _ if tokens.len() >= MAX_TOKENS_A_NAME => {}
        Mention::Token(token) => tokens.push(token),
        Mention::Name(_) if depth == 0 => {}
        Mention::Name(name) => {
            let values = scopes.iter().find_map(|scope| scope.get(name.as_str()));
            for value in values.into_iter().flatten().take(MAX_TOKENS_A_NAME) {
                resolve(value, scopes, depth - 1, tokens);
            }
        }
    }
}

/// The Rust files beside these, and beside the folders of these that lie within a `src`.
fn neighbours(files: &HashSet<&Path>) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for file in files {
        let src = file.ancestors().position(|folder| folder.ends_with("src"));
        // Cargo's own folder of downloaded packages has that name too.
        let package = file.ancestors().position(|folder| folder.join("Cargo.toml").is_file());
        let depth = src.filter(|&src| Some(src) < package).unwrap_or(1);
        folders.extend(file.ancestors().skip(1).take(depth));
    }
    let entries = folders.into_iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten();
    let paths = entries.flatten().flat_map(|entry| [entry.path().join("mod.rs"), entry.path()]);
    paths.filter(|path| path.extension() == Some("rs".as_ref()) && path.is_file()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tokens that each line of `main` mentions.
    fn by_line(main: &str, other: &str) -> Vec<Vec<Vec<u8>>> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.rs");
        fs::write(&path, main).unwrap();
        fs::write(folder.path().join("other.rs"), other).unwrap();
        let harvest = Harvest::of_files(&[Some((&path, &sources::read(&path)))]);
        let mut lines = vec![Vec::new(); main.lines().count()];
        for &((line, _), token) in &harvest.mentions[0] {
            lines[line as usize - 1].push(harvest.tokens[token as usize].clone());
        }
        lines
    }

    #[test]
    fn each_kind_of_literal_becomes_the_bytes_that_an_input_would_hold() {
        let cases: &[(&str, &[&[u8]])] = &[
            (r##"f("a\n", r#"b"c"#, b"\xff", c"d");"##, &[b"a\n", b"b\"c", b"\xff", b"d"]),
            ("f('é', b'\\t');", &["é".as_bytes(), b"\t"]),
            ("x == 0x0102_u16", &[&[2, 1], &[1, 2], b"258"]),
            ("x == 0x01_0203", &[&[3, 2, 1, 0], &[0, 1, 2, 3], b"66051"]),
            ("x == -300", &[&[0xd4, 0xfe], &[0xfe, 0xd4], b"-300"]),
            ("x - 3", &[&[3], b"3"]),
            ("x == 1.5e3f64", &[b"1.5e3"]),
            ("[0x89, b'P', 7]", &[&[0x89], b"137", b"P", &[7], b"7", b"\x89P\x07"]),
            (r#"panic!("no {}", "this"); x.expect("no");"#, &[b"this"]),
            (r#"/** "no" */ #[cfg(test)] mod t { f("no"); } #[a = "no"] f("this");"#, &[b"this"]),
        ];
        for (source, expected) in cases {
            assert_eq!(by_line(source, "")[0], *expected, "{source}");
        }
    }

    #[test]
    fn a_name_stands_for_its_constant_in_a_file_without_code() {
        let other = "const A: [u8; 2] = *b\"hi\"; pub const B: &[u8] = &A; const C: u8 = C; \
                     enum E { One = b'x' as isize, Two }";
        for main in ["f(B);\nf(C);\nf(E::One);", "\u{feff}f(B);\r\nf(C);\r\nf(E::One);\r\n"] {
            assert_eq!(by_line(main, other), [vec![b"hi".to_vec()], vec![], vec![b"x".to_vec()]]);
        }
    }

    #[test]
    fn source_that_is_broken_or_nested_without_end_gives_nothing() {
        let deep = format!("{}\"a\"{}", "(".repeat(100_000), ")".repeat(100_000));
        for source in ["f(\"a\"", &deep] {
            assert_eq!(by_line(source, ""), [Vec::<Vec<u8>>::new()]);
        }
    }
}
