//! A user's package that depends by git on one crate, and has that crate's example as its `main`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::checkout::Checkout;
use crate::metadata::{self, Package};
use xtask::architecture::{self, Layers};
use xtask::workspace::{read, write};

/// Builds the package in `folder`, and returns its program.
pub(super) fn build(checkout: &Checkout, name: &str, folder: &Path) -> Result<PathBuf> {
    let library = read(&checkout.path().join("crates").join(name).join("src/lib.rs"))?;
    let package = format!("uses-{name}");
    write(&folder.join("src/main.rs"), example_as_program(&library)?)?;
    write(&folder.join("Cargo.toml"), manifest(&package, name, &checkout.url()))?;
    checkout.fetch_with(checkout.cargo("build").current_dir(folder))?;

    let packages = metadata::packages(checkout.cargo("metadata").current_dir(folder))?;
    let is_ours = |it: &&Package| it.source.as_ref().is_some_and(|from| from.starts_with("git+"));
    let ours: Vec<_> = packages.iter().filter(is_ours).map(|it| it.name.as_str()).collect();
    ensure!(ours.contains(&name), "cargo did not take `{name}` from git");
    let layers = Layers::parse(&read(&checkout.path().join(architecture::PAGE))?)?;
    for used in &ours {
        if let Some(objection) = layers.objection(name, used) {
            bail!("it pulls in `{used}`, and {objection}");
        }
    }
    cli_output::note(format!("It pulls in {}", ours.join(", ")));

    let program = folder.join(&package);
    fs::copy(checkout.target_folder().join("debug").join(&package), &program)?;
    Ok(program)
}

/// An example may want a folder to work in, and no other crate.
fn manifest(package: &str, name: &str, url: &str) -> String {
    format!(
        r#"[package]
name = "{package}"
edition = "2024"

[dependencies]
{name} = {{ git = {url:?} }}
tempfile = "3"

[profile.dev]
debug = false

[workspace]
"#
    )
}

/// The first example of a `lib.rs`, made into a program as rustdoc does it.
fn example_as_program(library: &str) -> Result<String> {
    let docs = library.lines().filter_map(|line| line.strip_prefix("//!"));
    let docs = docs.map(|line| line.strip_prefix(' ').unwrap_or(line));
    let example = docs.skip_while(|line| *line != "```").skip(1).take_while(|line| *line != "```");
    let shown = |line| if line == "#" { "" } else { str::strip_prefix(line, "# ").unwrap_or(line) };
    let lines: Vec<_> = example.map(shown).collect();
    let is_fallible =
        lines.last().context("its lib.rs has no example that runs")?.ends_with("(())");
    let returns = if is_fallible { "-> Result<(), impl std::fmt::Debug> " } else { "" };
    Ok(format!("fn main() {returns}{{\n{}\n}}\n", lines.join("\n")))
}

#[cfg(test)]
mod tests {
    use super::example_as_program;

    #[test]
    fn only_the_first_example_is_taken_and_its_hidden_lines_too() {
        let library = "//! Text.\n//! ```\n//! # use a::b;\n//! b();\n//! ```\n//! ```\n//! c();";
        assert_eq!(example_as_program(library).unwrap(), "fn main() {\nuse a::b;\nb();\n}\n");
    }

    #[test]
    fn an_example_that_does_not_run_is_none() {
        assert!(example_as_program("//! ```no_run\n//! b();\n//! ```\n").is_err());
    }
}
