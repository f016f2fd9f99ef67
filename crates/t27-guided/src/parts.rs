//! The compiler's lines and functions, by the type or module that they belong to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cov_exec::FileCoverage;
use t27_fuzz::{Part, Reach, Unreached};

pub(crate) fn reach_of(files: &[FileCoverage]) -> Reach {
    let mut reach = Reach::default();
    let mut parts: BTreeMap<&str, Part> = BTreeMap::new();
    for file in files {
        reach.lines += file.lines.len() as u64;
        reach.reached += reached(&file.lines);

        // A closure or a nested function counts toward the function around it, so that each
        // function has the lines up to the start of the next.
        let names: BTreeSet<_> = file.functions.iter().map(|f| bare(&f.name)).collect();
        let is_outer = |name: &str| !name.contains("{closure") && !names.contains(split(name).0);
        let outer: Vec<_> = file.functions.iter().filter(|f| is_outer(&f.name)).collect();
        let ends = outer.iter().skip(1).map(|next| next.line).chain([u32::MAX]);
        for (function, end) in outer.iter().zip(ends) {
            let from = |line: u32| file.lines.partition_point(|&(number, _)| number < line);
            let lines = &file.lines[from(function.line)..from(end)];
            let (owner, name) = split(&function.name);
            let part = parts.entry(owner).or_default();
            part.lines += lines.len() as u64;
            part.reached += reached(lines);
            if function.count == 0 {
                let mut unreached = Unreached::default();
                unreached.name = name.to_owned();
                unreached.file = file.source.path().to_string();
                (unreached.line, unreached.lines) = (function.line, lines.len() as u64);
                part.unreached.push(unreached);
            }
        }
    }
    for (name, mut part) in parts {
        if part.reached == 0 {
            reach.parts_not_entered += 1;
            continue;
        }
        part.name = name.to_owned();
        part.unreached.sort_by_key(|function| Reverse(function.lines));
        reach.parts.push(part);
    }
    reach.parts.sort_by_key(|part| Reverse(part.reached));
    reach
}

fn reached(lines: &[(u32, u64)]) -> u64 {
    lines.iter().filter(|(_, count)| *count > 0).count() as u64
}

/// The places of the `::` that stand outside all angle brackets.
fn separators(path: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0i32;
    (0..path.len()).filter(move |&at| {
        let bytes = path.as_bytes();
        match bytes[at] {
            b'<' => depth += 1,
            b'>' if !bytes[..at].ends_with(b"-") => depth -= 1,
            _ => {}
        }
        depth == 0 && bytes[at..].starts_with(b"::")
    })
}

/// A function's path without the generic arguments at its end.
fn bare(path: &str) -> &str {
    let arguments = separators(path).last().filter(|&at| path[at..].starts_with("::<"));
    arguments.map_or(path, |at| &path[..at])
}

/// The type or module of a function, and its own name.
fn split(path: &str) -> (&str, &str) {
    let path = bare(path);
    let Some(at) = separators(path).last() else { return ("", path) };
    let owner = &path[..at];
    let within = owner.strip_prefix('<').and_then(|owner| owner.strip_suffix('>'));
    (within.and_then(|owner| owner.split(" as ").next()).unwrap_or(owner), &path[at + 2..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_method_belongs_to_its_type_and_a_function_to_its_module() {
        for (path, owner, name) in [
            ("t27c::opt::fold", "t27c::opt", "fold"),
            ("<t27c::Parser>::item", "t27c::Parser", "item"),
            ("<t27c::Node as core::clone::Clone>::clone", "t27c::Node", "clone"),
            ("t27c::walk::<fn(a::B) -> c::D>", "t27c", "walk"),
            ("<t27c::Parser>::item::inner", "<t27c::Parser>::item", "inner"),
            ("main", "", "main"),
        ] {
            assert_eq!(super::split(path), (owner, name));
        }
    }
}
