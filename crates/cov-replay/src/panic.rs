//! Finding, in what a Rust program wrote to standard error, the panic that ended it.

/// What the runtime prints after a message.
const TRAILERS: [&str; 5] = [
    "\nnote: run with `RUST_BACKTRACE",
    "\nstack backtrace:",
    "\nthread caused non-unwinding panic",
    "\nthread panicked while",
    "\nfatal runtime error",
];

/// Panics of the runtime that only follow from an earlier one on the same thread.
const AFTERMATHS: [&str; 2] =
    ["panic in a function that cannot unwind", "panic in a destructor during cleanup"];

/// Folders that lie somewhere else on each machine, and how many components after each vary too.
const WELL_KNOWN: [(&str, usize); 4] =
    [("/lib/rustlib/src/rust/", 0), ("/registry/src/", 1), ("/git/checkouts/", 0), ("/out/", 0)];

/// One report of the standard panic hook.
#[derive(Debug, PartialEq)]
pub(crate) struct Panic<'a> {
    thread: &'a str,
    pub(crate) file: &'a str,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) message: &'a str,
}

/// Whether `stderr` holds a report of the standard panic hook. A supervisor can then call a run a
/// failure although its panic was caught, or ended only another thread.
pub fn has_panic(stderr: &[u8]) -> bool {
    !reports(&String::from_utf8_lossy(stderr)).is_empty()
}

/// The panic to blame. One on another thread comes before the `join` or the channel that passes it
/// on; on one thread, all but the last were caught.
pub(crate) fn culprit(stderr: &str) -> Option<Panic<'_>> {
    let mut panics = reports(stderr);
    let last_thread = panics.last()?.thread;
    let thread = panics.iter().map(|panic| panic.thread).find(|&thread| thread != last_thread);
    panics.retain(|panic| panic.thread == thread.unwrap_or(last_thread));
    let is_cause = |panic: &Panic| !AFTERMATHS.contains(&panic.message);
    Some(panics.swap_remove(panics.iter().rposition(is_cause).unwrap_or(0)))
}

fn reports(stderr: &str) -> Vec<Panic<'_>> {
    let mut panics = Vec::new();
    // From the end, so that a message stops where the next report starts.
    let mut end = stderr.len();
    for (start, _) in stderr.rmatch_indices("thread '") {
        if let Some(panic) = report(&stderr[start..end]) {
            panics.push(panic);
            end = start;
        }
    }
    panics.reverse();
    panics
}

fn report(text: &str) -> Option<Panic<'_>> {
    let (heading, body) = text.split_once('\n')?;
    let (thread, location) = heading.split_once(" panicked at ")?;
    let (location, column) = location.strip_suffix(':')?.rsplit_once(':')?;
    let (file, line) = location.rsplit_once(':')?;
    let end = TRAILERS.iter().filter_map(|trailer| body.find(trailer)).min();
    let message = body[..end.unwrap_or(body.len())].trim_end_matches('\n');
    Some(Panic { thread, file, line: line.parse().ok()?, column: column.parse().ok()?, message })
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
    use super::{culprit, portable};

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
    fn a_path_may_hold_colons_and_a_thread_may_lack_its_number() {
        let stderr = "log: thread 'x' started\nthread 'a b' panicked at a:b c.rs:3:9:\none\ntwo\n";
        let panic = culprit(stderr).unwrap();
        assert_eq!((panic.file, panic.line, panic.column), ("a:b c.rs", 3, 9));
        assert_eq!(panic.message, "one\ntwo");
        assert_eq!(culprit("thread 'main' has overflowed its stack\n"), None);
    }
}
