//! Workflow commands that put a message beside a run or a line in GitHub.

use std::env;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// How much an annotation matters.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Level {
    /// The run fails for it.
    Error,
    /// It deserves a look.
    Warning,
    /// It is good to know.
    Notice,
}

/// A place in a file.
#[derive(Clone, Debug)]
pub struct Place<'a> {
    file: &'a Path,
    lines: RangeInclusive<u32>,
    column: u32,
}

impl<'a> Place<'a> {
    /// Lines and columns count from 1.
    pub fn new(file: &'a Path, lines: RangeInclusive<u32>, column: u32) -> Self {
        Place { file, lines, column }
    }
}

/// Prints an annotation under GitHub Actions, and nothing elsewhere.
pub fn annotate(level: Level, at: Option<Place>, message: &str) {
    if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        crate::verbatim(&command(level, at, message));
    }
}

fn command(level: Level, at: Option<Place>, message: &str) -> String {
    let level = match level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Notice => "notice",
    };
    format!("::{level}{}::{}\n", at.map_or_else(String::new, properties), data(message))
}

fn properties(Place { file, lines, column }: Place) -> String {
    let workspace = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
    let here = env::current_dir().unwrap_or_default();
    let file = data(&in_checkout(file, &here, workspace.as_deref()).to_string_lossy());
    let file = file.replace(':', "%3A").replace(',', "%2C");
    let (first, last) = lines.into_inner();
    // It takes columns only for an annotation of one line.
    let extent = if first == last { format!("col={column}") } else { format!("endLine={last}") };
    format!(" file={file},line={first},{extent}")
}

/// GitHub knows a file by its path from the workspace, wherever the step works.
fn in_checkout(file: &Path, here: &Path, workspace: Option<&Path>) -> PathBuf {
    let whole: PathBuf = here.join(file).components().collect();
    let inside = workspace.into_iter().chain([here]).find_map(|top| whole.strip_prefix(top).ok());
    inside.unwrap_or(file).into()
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(safe_text::is_unsafe, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_from_the_workspace() {
        let name = |file, workspace: Option<&str>| {
            in_checkout(Path::new(file), Path::new("/repo/sub"), workspace.map(Path::new))
        };
        assert_eq!(name("./a.rules", Some("/repo")).to_str(), Some("sub/a.rules"));
        assert_eq!(name("./a.rules", None).to_str(), Some("a.rules"));
        assert_eq!(name("/repo/b.rules", Some("/repo")).to_str(), Some("b.rules"));
    }

    #[test]
    fn a_name_and_a_message_stay_within_their_fields() {
        let at = Place::new(Path::new("/a,line=9::b\n.rules"), 2..=2, 5);
        assert_eq!(
            command(Level::Error, Some(at), "50%\n::stop-commands::x\u{1b}"),
            "::error file=/a%2Cline=9%3A%3Ab%0A.rules,line=2,col=5::50%25%0A::stop-commands::x \n"
        );
    }
}
