//! Reading zig's compile errors.

use supervisor::{Exit, Finished};

use super::{STEM, index_of};
use crate::bisect::{Diagnostics, Failure};
use crate::process::one_line;

/// How a build failed. A zig that crashed or was stopped has refused nothing, whatever it printed.
pub(super) fn failure(built: &Finished) -> Failure {
    let errors =
        (built.exit == Exit::Code(1)).then(|| read(&String::from_utf8_lossy(&built.stderr)));
    Failure::of_build("zig", built, errors.unwrap_or_default())
}

pub(super) fn read(stderr: &str) -> Diagnostics {
    let mut found = Diagnostics::default();
    let mut elsewhere = false;
    for line in stderr.lines() {
        let Some((place, message)) = error(line) else {
            found.implicated.extend(mentioned(line).filter(|_| elsewhere));
            continue;
        };
        let message = without_batch_names(message);
        let file = place.and_then(index_of);
        // Two files may export one name, and each be right alone.
        elsewhere = file.is_none() || message.starts_with("exported symbol collision");
        match file {
            Some(file) if elsewhere => drop(found.implicated.insert(file)),
            Some(file) => drop(found.own.entry(file).or_insert_with(|| message.clone())),
            None => {}
        }
        found.first.get_or_insert(message);
    }
    found.implicated.retain(|file| !found.own.contains_key(file));
    found
}

/// The file, if any, and the message of a line that starts an error.
fn error(line: &str) -> Option<(Option<&str>, &str)> {
    // Only the linker's errors have no place and are still about the program.
    if let Some(message) = line.strip_prefix("error: ") {
        return message.starts_with("undefined symbol").then_some((None, message));
    }
    let (place, message) = line.split_once(": error: ")?;
    let mut parts = place.rsplitn(3, ':');
    let numbered = parts.by_ref().take(2).all(|number| number.parse::<u32>().is_ok());
    parts.next().filter(|_| numbered).map(|file| (Some(file), message))
}

fn mentioned(line: &str) -> impl Iterator<Item = usize> {
    line.split(STEM).skip(1).filter_map(|rest| rest.split_once(".zig:")?.0.parse().ok())
}

/// zig names a type after its file, and numbers what has no name. Both vary with the batch.
fn without_batch_names(message: &str) -> String {
    let mut message = message.to_owned();
    let numbered = ["__anon_", "__struct_", "__enum_", "__union_", "__opaque_"].map(|n| (n, n));
    for (prefix, plain) in [(STEM, "case")].into_iter().chain(numbered) {
        let pieces = message.split(prefix).enumerate().map(|(nth, piece)| match nth {
            0 => piece,
            _ => piece.trim_start_matches(|c: char| c.is_ascii_digit()),
        });
        message = pieces.collect::<Vec<_>>().join(plain);
    }
    one_line(&message)
}
