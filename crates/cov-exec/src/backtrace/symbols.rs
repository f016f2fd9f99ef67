//! From addresses in the subject to its functions and lines, by its debug information.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use addr2line::Loader;

use super::Frame;
use crate::Subject;

/// Nothing is read before the first failure, and no address is looked up twice.
#[derive(Default)]
pub(crate) struct Symbols(Mutex<Cache>);

#[derive(Default)]
struct Cache {
    /// The inner `None` is a program whose debug information cannot be read.
    loader: Option<Option<Loader>>,
    frames: HashMap<u64, Vec<Frame>>,
}

impl Symbols {
    /// The frames under a root, innermost first.
    pub(super) fn frames(&self, subject: &Subject, addresses: &[u64]) -> Vec<Frame> {
        let Cache { loader, frames } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut all = Vec::new();
        for &address in addresses {
            let loader = loader.get_or_insert_with(|| Loader::new(subject.program()).ok());
            let look_up = || look_up(loader.as_ref()?, address, subject);
            all.extend_from_slice(
                frames.entry(address).or_insert_with(|| look_up().unwrap_or_default()),
            );
        }
        all
    }
}

fn look_up(loader: &Loader, address: u64, subject: &Subject) -> Option<Vec<Frame>> {
    let mut inlined = loader.find_frames(address).ok()?;
    let mut frames = Vec::new();
    while let Some(frame) = inlined.next().ok()? {
        let own = || {
            let (place, name) = (frame.location.as_ref()?, frame.function.as_ref()?);
            let source =
                subject.locate(Some(Path::new(place.file?)).filter(|it| it.is_absolute())?)?;
            let name = format!("{:#}", rustc_demangle::demangle(&name.raw_name().ok()?));
            let (line, column) = (place.line.unwrap_or(0), place.column.unwrap_or(0));
            Some(Frame { function: without_generic_arguments(&name), source, line, column })
        };
        frames.extend(own());
    }
    Some(frames)
}

/// All instantiations of a function have one fault, and their arguments can fill a screen.
fn without_generic_arguments(name: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for c in name.replace("->", "\0").chars() {
        let follows_name = || kept.ends_with(|c: char| c.is_alphanumeric() || "_:".contains(c));
        match c {
            '<' if depth > 0 || follows_name() => depth += 1,
            '>' if depth > 0 => {
                depth -= 1;
                kept.truncate(kept.trim_end_matches(':').len());
            }
            _ if depth > 0 => {}
            _ => kept.push(c),
        }
    }
    kept.replace('\0', "->")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_keeps_its_type_and_its_trait() {
        for (name, expected) in [
            ("p::pick::<fn() -> Vec<u8>>::{closure#0}", "p::pick::{closure#0}"),
            ("<p::Lexer<&str> as q::Next<u8>>::next::<u8>", "<p::Lexer as q::Next>::next"),
        ] {
            assert_eq!(super::without_generic_arguments(name), expected);
        }
    }
}
