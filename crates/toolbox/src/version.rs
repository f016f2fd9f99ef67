//! Asking a program for its version.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use supervisor::{Finished, Job};

use crate::{Error, Flaw, Tool};

/// An answer takes milliseconds. This allows for a cold disk, an emulator and a loaded machine.
const DEADLINE: Duration = Duration::from_secs(10);

/// Enough for a program that answers with its whole help text.
const OUTPUT_LIMIT: usize = 1 << 20;

/// How much of a wrong answer a message quotes: one line of a terminal.
const QUOTED_CHARS: usize = 100;

/// Enough for a pre-release tag and a full commit hash.
const MAX_VERSION_BYTES: usize = 80;

/// A program's version, or why it gave none. Kept apart from [`Error`], which ends a search,
/// because a flaw only moves it on to the next candidate.
pub(crate) type Answer = Result<String, Flaw>;

/// Asks `program` for its version in the way of `tool`.
pub(crate) fn of(tool: Tool, program: &Path) -> Result<Answer, Error> {
    match check_file(program) {
        Ok(()) => ask(Job::new(program).arg(tool.row().version_arg)),
        Err(flaw) => Ok(Err(flaw)),
    }
}

/// Like [`of`], but any version other than `wanted` is a flaw. For an LLVM tool, `wanted` is a
/// major version.
pub(crate) fn exactly(tool: Tool, program: &Path, wanted: &str) -> Result<Answer, Error> {
    let will_do =
        |found: &str| found == wanted || tool.is_llvm() && found.split('.').next() == Some(wanted);
    Ok(match of(tool, program)? {
        Ok(found) if !will_do(&found) => Err(Flaw::WrongVersion { found, wanted: wanted.into() }),
        answer => answer,
    })
}

pub(crate) fn check_file(program: &Path) -> Result<(), Flaw> {
    match program.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(()),
        Ok(_) => Err(Flaw::NotAFile),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(Flaw::Absent)
        }
        Err(error) => Err(Flaw::CannotStart(error)),
    }
}

/// Runs a job that should print a version. Its program must be known to exist.
pub(crate) fn ask(job: Job) -> Result<Answer, Error> {
    match job.deadline(DEADLINE).output_limit(OUTPUT_LIMIT).run() {
        Ok(finished) => Ok(read(&finished)),
        Err(supervisor::Error::Spawn { cause, .. }) => Ok(Err(match cause.kind() {
            // A cause in the supervisor's own words, such as a `noexec` mount, says more.
            ErrorKind::PermissionDenied if cause.raw_os_error().is_some() => Flaw::NotExecutable,
            ErrorKind::NotFound => {
                Flaw::CannotStart(io::Error::other("its interpreter or loader does not exist"))
            }
            _ => Flaw::CannotStart(cause),
        })),
        Err(error) => Err(error.into()),
    }
}

fn read(finished: &Finished) -> Answer {
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let stderr = String::from_utf8_lossy(&finished.stderr);
    if !finished.exit.success() {
        return Err(Flaw::Failed { exit: finished.exit, said: first_line([&stderr, &stdout]) });
    }
    match parse(&stdout) {
        Some(version) => Ok(version.into()),
        None => Err(Flaw::NoVersion { said: first_line([&stdout, &stderr]) }),
    }
}

fn first_line(streams: [&str; 2]) -> String {
    let line = streams.into_iter().flat_map(str::lines).map(str::trim).find(|l| !l.is_empty());
    line.unwrap_or_default().chars().take(QUOTED_CHARS).collect()
}

/// The first word that looks like a version.
fn parse(text: &str) -> Option<&str> {
    let words = text.split_whitespace();
    words.map(|word| word.strip_prefix('v').unwrap_or(word)).find(|word| is_version(word))
}

/// Whether `word` is `MAJOR.MINOR` and perhaps more. Such a word is safe in a file's name.
pub(crate) fn is_version(word: &str) -> bool {
    let Some((major, rest)) = word.split_once('.') else { return false };
    word.len() <= MAX_VERSION_BYTES
        && !major.is_empty()
        && major.bytes().all(|byte| byte.is_ascii_digit())
        && rest.starts_with(|c: char| c.is_ascii_digit())
        && rest.chars().all(|c| c.is_ascii_alphanumeric() || ".+-_".contains(c))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn finds_the_version_among_other_words() {
        for (text, version) in [
            ("t27c 0.5.2\n", Some("0.5.2")),
            ("0.16.0\r\n", Some("0.16.0")),
            ("0.16.0-dev.1484+d0ba6642b\n", Some("0.16.0-dev.1484+d0ba6642b")),
            ("t27b v1.2 (abc 2026-01-01)", Some("1.2")),
            ("Z3 version 5.5.0 - 64 bit", Some("5.5.0")),
            ("usage: t27b FILE.t27", None),
            ("1. read the manual", None),
            ("0.5.2\u{1b}[2J", None),
            ("", None),
        ] {
            assert_eq!(parse(text), version, "in {text:?}");
        }
    }
}
