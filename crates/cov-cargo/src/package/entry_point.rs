//! Targets that export `rust_fuzzer_test_input` themselves, as all did before `fuzz_target!`.
//!
//! Safe Rust cannot call a function by its symbol. So such a target is built from a copy of its
//! root file, at whose end a macro calls the function by its name. The copy lies among links to
//! the files around the original, so that its modules and includes are found.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cargo_metadata::Target;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::{link_files, write};
use crate::project::LIBFUZZER;
use crate::sources::{self, with_lexer};
use crate::{Error, Project};

pub(crate) const SYMBOL: &str = "rust_fuzzer_test_input";

/// The root file of a target, with the call added.
pub(crate) struct Completed {
    pub(super) target: String,
    pub(super) root_file: PathBuf,
    /// The folder that holds it, at some depth.
    pub(crate) copy: PathBuf,
    /// The folder for which that one stands.
    pub(crate) original: PathBuf,
}

/// Completes each target that needs it, in a folder of its own under `copies`.
pub(super) fn complete_all(project: &Project, copies: &Path) -> Result<Vec<Completed>, Error> {
    let programs = project.package.targets.iter().filter(|target| target.is_bin());
    programs.filter_map(|target| complete(project, target, copies).transpose()).collect()
}

fn complete(project: &Project, target: &Target, copies: &Path) -> Result<Option<Completed>, Error> {
    // A file that cannot be read or lexed is for rustc to refuse.
    let file = target.src_path.as_std_path();
    let text = sources::read(file);
    let find = || with_lexer(|| exported_function(text.parse().ok()?));
    let Some(function) = text.contains(SYMBOL).then(find).flatten() else { return Ok(None) };

    let file = file.canonicalize().map_err(Error::io("find", file))?;
    let original = file.ancestors().find(|it| project.folder().starts_with(it)).unwrap_or(&file);
    let steps: Vec<&OsStr> = file.iter().skip(original.iter().count()).collect();
    // Named after the path, so that no folder on the way to the copy was ever a link to the user's.
    let key = blake3::hash(file.as_os_str().as_encoded_bytes()).to_hex();
    let copy = copies.join(&key[..16]);
    let root_file = steps.iter().fold(copy.clone(), |path, step| path.join(step));

    let dependency = project.package.dependencies.iter().find(|used| used.name == LIBFUZZER);
    let name = dependency.and_then(|used| used.rename.as_deref()).unwrap_or(LIBFUZZER);
    let call = format!(
        "#[allow(unused_extern_crates)] extern crate {} as macroonz_scout;\n\
         macroonz_scout::hand_written_target!({function});",
        name.replace('-', "_")
    );
    write(&root_file, &format!("{text}\n{call}\n"))?;
    for (from, to) in file.ancestors().zip(root_file.ancestors()).skip(1).take(steps.len()) {
        link_files(from, to).map_err(Error::io("link files into", to))?;
    }
    Ok(Some(Completed { target: target.name.clone(), root_file, copy, original: original.into() }))
}

/// The name of the function, among the items of a file, that has the symbol for its name or in an
/// attribute.
fn exported_function(items: TokenStream) -> Option<String> {
    let (mut is_exported, mut follows_fn) = (false, false);
    let quoted = format!("\"{SYMBOL}\"");
    let names_it =
        |attribute: &str| attribute.contains("export_name") && attribute.contains(&quoted);
    for tree in items {
        match &tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                is_exported |= names_it(&group.to_string());
            }
            TokenTree::Ident(name) if follows_fn && (is_exported || name == SYMBOL) => {
                return Some(name.to_string());
            }
            _ => {}
        }
        follows_fn = matches!(&tree, TokenTree::Ident(word) if word == "fn");
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_exported_function_is_an_entry_point() {
        for (source, name) in [
            (
                r#"fn a() {} #[export_name="rust_fuzzer_test_input"] pub extern fn b() {}"#,
                Some("b"),
            ),
            (r#"#[unsafe(export_name = "rust_fuzzer_test_input")] #[inline] fn c() {}"#, Some("c")),
            ("#[no_mangle] fn rust_fuzzer_test_input() {}", Some("rust_fuzzer_test_input")),
            ("/// Was `rust_fuzzer_test_input`.\nfn d() { rust_fuzzer_test_input() }", None),
        ] {
            assert_eq!(super::exported_function(source.parse().unwrap()).as_deref(), name);
        }
    }
}
