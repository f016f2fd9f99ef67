//! The table of crates in `docs/ARCHITECTURE.md`, and the dependencies that it allows.

use anyhow::{Context, Result};

/// The page, from the top of the repository.
pub const PAGE: &str = "docs/ARCHITECTURE.md";

/// Every crate may use this group.
const BASE: &str = "base";
/// Only this group may use several checkers.
const TOP: &str = "top";
/// These do no I/O, so they have no use for the base.
const PURE: &[&str] = &["t27-lang", "t27-reduce", "t27-gen"];

/// Each crate with its group, from the top of the table down.
pub struct Layers(pub Vec<(String, String)>);

impl Layers {
    /// Reads the table from the text of the page.
    pub fn parse(page: &str) -> Result<Layers> {
        let (_, table) = page.split_once("| Group | Crate |").context("no table of crates")?;
        let (mut rows, mut group) = (Vec::new(), "");
        for row in table.lines().skip(2).take_while(|line| line.starts_with('|')) {
            let mut cells = row.split('|').skip(1).map(|cell| cell.trim().trim_matches('`'));
            // An empty cell continues the group above it.
            group = cells.next().filter(|cell| !cell.is_empty()).unwrap_or(group);
            rows.push((cells.next().context("a row names no crate")?.into(), group.into()));
        }
        Ok(Layers(rows))
    }

    /// Why `user` may not depend on `used`.
    pub fn objection(&self, user: &str, used: &str) -> Option<&'static str> {
        let row = |name| self.0.iter().position(|(listed, _)| listed == name);
        let (Some(user_row), Some(used_row)) = (row(user), row(used)) else {
            return Some("one of them has no row in the table");
        };
        let (user_group, used_group) = (&self.0[user_row].1, &self.0[used_row].1);
        if used_row > user_row {
            Some("that points down the table")
        } else if user_group != used_group && user_group != TOP && used_group != BASE {
            Some("the checkers never use each other")
        } else if PURE.contains(&user) && used_group == BASE {
            Some("it does no I/O")
        } else {
            None
        }
    }
}
