//! Naming the place of a failure alike on every machine.

use std::path::Path;

use cov_exec::{Backtrace, SanitizerReport, Subject};

/// How the functions start that every fault of a kind passes through.
const RUNTIME: [&str; 14] = [
    "__",
    "alloc::",
    "calloc",
    "core::",
    "free",
    "malloc",
    "memcmp",
    "memcpy",
    "memmove",
    "memset",
    "posix_memalign",
    "realloc",
    "std::",
    "strlen",
];

/// Without names, this many frames reach past the sanitizer's and the allocator's own.
const BARE_FRAMES: usize = 4;

/// Folders that lie somewhere else on each machine, and how many components after each vary too.
const WELL_KNOWN: [(&str, usize); 4] =
    [("/lib/rustlib/src/rust/", 0), ("/registry/src/", 1), ("/git/checkouts/", 0), ("/out/", 0)];

/// The innermost frame that is the subject's own: by its line if the report or the binary has
/// lines, else by its function, else by offsets in the binary.
pub(crate) fn of_report(report: &SanitizerReport, subject: &Subject) -> Option<String> {
    let heading = report.text.lines().next()?;
    if let Some((place, _)) = heading.split_once(": runtime error: ") {
        return Some(under_root(place, subject).unwrap_or_else(|| portable(place).into()));
    }
    let frames = first_stack(&report.text);
    let line = frames.iter().find_map(|frame| under_root(&frame[frame.find(" /")? + 1..], subject));
    let looked_up = || {
        let backtrace = Backtrace::of_report(report, subject);
        let frame = backtrace.frames().first()?;
        Some(format!("{}:{}:{}", frame.source, frame.line, frame.column))
    };
    line.or_else(looked_up)
        .or_else(|| frames.iter().find_map(|frame| function(frame)))
        .or_else(|| offsets(&frames))
}

/// `place` is `FILE:LINE`, with or without a column and a module after it.
fn under_root(place: &str, subject: &Subject) -> Option<String> {
    let place = place.split_once(" (").map_or(place, |(place, _)| place);
    let file = place.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    Some(format!("{}{}", subject.locate(Path::new(file))?, &place[file.len()..]))
}

/// Each frame of the stack at the fault, without its number and address.
fn first_stack(report: &str) -> Vec<&str> {
    let lines = report.lines().map(str::trim_start).skip_while(|line| !line.starts_with("#0 "));
    let frames = lines.map_while(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
    let frames = frames.map(|frame| match frame.split_once(' ') {
        Some((address, rest)) if address.starts_with("0x") => rest.trim_start(),
        _ => frame,
    });
    frames.map(|frame| frame.strip_prefix("in ").unwrap_or(frame)).collect()
}

fn function(frame: &str) -> Option<String> {
    let is_place = |word: &&str| word.starts_with(['/', '(']) || word.contains("-cgu.");
    let name = frame.split(' ').take_while(|word| !is_place(word)).collect::<Vec<_>>().join(" ");
    let is_hash =
        |hash: &str| hash.len() >= 16 && hash.bytes().take(16).all(|c| c.is_ascii_hexdigit());
    let name = name.rsplit_once("::h").filter(|(_, hash)| is_hash(hash)).map_or(&*name, |it| it.0);
    let path = name.trim_start_matches(['<', '_', '$']).trim_start_matches("LT$");
    let is_runtime = |start: &&str| match start.ends_with("::") {
        true => path.starts_with(start) || path.starts_with(&start.replace("::", "..")),
        false => name.starts_with(start) && (start.starts_with('_') || !name.contains("::")),
    };
    (!name.is_empty() && !RUNTIME.iter().any(is_runtime)).then(|| name.into())
}

fn offsets(frames: &[&str]) -> Option<String> {
    let offsets = frames.iter().filter_map(|frame| frame.split_once("+0x")?.1.split(')').next());
    let offsets: Vec<_> = offsets.take(BARE_FRAMES).map(|offset| format!("+0x{offset}")).collect();
    (!offsets.is_empty()).then(|| offsets.join(" "))
}

/// A name for a source file under no root that is the same on every machine.
pub(crate) fn portable(file: &str) -> &str {
    fn skip(path: &str, components: usize) -> &str {
        path.splitn(components + 1, '/').last().unwrap_or(path)
    }
    if !file.starts_with('/') {
        return file;
    }
    if let Some(in_compiler) = file.strip_prefix("/rustc/") {
        return skip(in_compiler, 1);
    }
    let known = WELL_KNOWN
        .iter()
        .find_map(|&(folder, varying)| Some(skip(file.rsplit_once(folder)?.1, varying)));
    // Of any other package, its own folder's name and the path below it.
    let in_package = || Some(&file[file[..file.rfind("/src/")?].rfind('/')? + 1..]);
    known.or_else(in_package).unwrap_or_else(|| skip(file, file.len()))
}

#[cfg(test)]
mod tests {
    use super::{first_stack, function, offsets, portable};

    #[test]
    fn a_file_under_no_root_loses_what_is_particular_to_the_machine() {
        let rows = [
            ("src/main.rs", "src/main.rs"),
            ("/rustc/59807616e/library/core/src/str/mod.rs", "library/core/src/str/mod.rs"),
            ("/t/lib/rustlib/src/rust/library/core/src/str/mod.rs", "library/core/src/str/mod.rs"),
            ("/u/.cargo/registry/src/index-1949/url-2.5.0/src/lib.rs", "url-2.5.0/src/lib.rs"),
            ("/u/.cargo/git/checkouts/url-7f/0a1b/src/lib.rs", "url-7f/0a1b/src/lib.rs"),
            ("/u/target/debug/build/url-0a1b/out/table.rs", "table.rs"),
            ("/u/src/my work/parser/src/lex/mod.rs", "parser/src/lex/mod.rs"),
            ("/u/subject.rs", "subject.rs"),
        ];
        for (file, expected) in rows {
            assert_eq!(portable(file), expected);
        }
    }

    #[test]
    fn a_report_without_lines_is_placed_by_a_function_or_by_offsets() {
        let named = first_stack(
            "READ of size 1\n  #0 0x55 in __asan_memcpy (/u/p+0x1a) (BuildId: 3f)\n  \
             #1 0x56 in core::ptr::read::h0123456789abcdef p.1f-cgu.0\n  \
             #2 0x57 in freetype::scan::h0123456789abcdef p.1f-cgu.0\n\n  #0 0x58 in other\n",
        );
        let names: Vec<_> = named.iter().filter_map(|frame| function(frame)).collect();
        assert_eq!(names, ["freetype::scan"]);

        let bare = first_stack("  #0 0x55  (/u/p+0x1a) (BuildId: 3f)\n  #1 0x56  (/u/p+0x2b)\n");
        assert_eq!(bare.iter().find_map(|frame| function(frame)), None);
        assert_eq!(offsets(&bare).unwrap(), "+0x1a +0x2b");
    }
}
