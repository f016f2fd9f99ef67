//! The public paths of a release's items. rustdoc gives only the place where each is defined.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::json::{items, list, tagged, text};

/// These need no path in any Rust file.
const PRELUDE: &str = "AsRef Box Clone Copy Default Drop Eq ExactSizeIterator Extend Fn FnMut \
    FnOnce From FromIterator Into IntoIterator Iterator Option Ord PartialEq PartialOrd Send Sized \
    String Sync TryFrom Unpin Vec";

#[derive(Default)]
pub(super) struct Paths<'a> {
    /// Each item once, after its shortest path in its own crate, and that crate.
    pub(super) items: Vec<(String, &'a Value, &'a Value)>,
    /// Each further path, with the first path of what it names.
    pub(super) aliases: Vec<(String, String)>,
    /// That first path, by the kind of the item and the place of its definition.
    public: BTreeMap<String, String>,
}

fn definition<'a>(krate: &'a Value, id: &Value) -> &'a Value {
    &krate["paths"][id.to_string()]
}

fn key(definition: &Value) -> String {
    format!("{} {}", definition["kind"], definition["path"])
}

fn root(krate: &Value) -> &Value {
    &krate["index"][krate["root"].to_string()]
}

impl<'a> Paths<'a> {
    pub(super) fn find(crates: &'a [Value]) -> Result<Self> {
        let (mut paths, mut exports) = (Self::default(), Vec::new());
        let roots = crates.iter().map(|it| (text(&root(it)["name"]).to_owned(), it, root(it)));
        let mut queue: VecDeque<_> = roots.collect();
        while let Some((path, krate, item)) = queue.pop_front() {
            let key = key(definition(krate, &item["id"]));
            if let Some(first) = paths.public.get(&key) {
                paths.aliases.push((path, first.clone()));
                continue;
            }
            for child in items(krate, &item["inner"]["module"]["items"]) {
                match tagged(&child["inner"]) {
                    ("use", export) => match krate["index"].get(export["id"].to_string()) {
                        Some(own) if export["is_glob"] == false => {
                            queue.push_back((
                                format!("{path}::{}", text(&export["name"])),
                                krate,
                                own,
                            ));
                        }
                        _ => exports.push((path.clone(), krate, export)),
                    },
                    _ => {
                        queue.push_back((format!("{path}::{}", text(&child["name"])), krate, child))
                    }
                }
            }
            paths.public.insert(key, path.clone());
            paths.items.push((path, krate, item));
        }

        for (module, krate, export) in exports {
            let target = paths.name(krate, &export["id"])?;
            if export["is_glob"] == false {
                paths.aliases.push((format!("{module}::{}", text(&export["name"])), target));
                continue;
            }
            let source = crates.iter().find(|it| root(it)["name"] == *target);
            let source = source.with_context(|| format!("`{target}::*` is not a whole crate"))?;
            for child in items(source, &root(source)["inner"]["module"]["items"]) {
                let export = &child["inner"]["use"];
                ensure!(export["is_glob"] != true, "`{target}::*` holds another glob");
                let name = child["name"].as_str().unwrap_or(text(&export["name"]));
                paths.aliases.push((format!("{module}::{name}"), format!("{target}::{name}")));
            }
        }
        paths.items.sort_by(|a, b| a.0.cmp(&b.0));
        paths.aliases.sort();
        Ok(paths)
    }

    /// A path by which a user names the item that has this id in `krate`.
    pub(super) fn name(&self, krate: &Value, id: &Value) -> Result<String> {
        let definition = definition(krate, id);
        if let Some(path) = self.public.get(&key(definition)) {
            return Ok(path.clone());
        }
        // Other people's crates export from their top, or from the modules just below it.
        let segments: Vec<_> = list(&definition["path"]).iter().map(text).collect();
        Ok(match segments[..] {
            ["std" | "core" | "alloc", .., name] if PRELUDE.split(' ').any(|it| it == name) => {
                name.to_owned()
            }
            ["core", "result", "Result"] => "Result".to_owned(),
            ["std" | "core" | "alloc", module, .., name] => format!("std::{module}::{name}"),
            ["serde_core", module, .., name] => format!("serde::{module}::{name}"),
            [first, .., name] => format!("{first}::{name}"),
            _ => segments.first().context("rustdoc gives no path for a type")?.to_string(),
        })
    }
}
