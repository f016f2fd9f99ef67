//! Commands that the program quotes for its user to run.

use std::ffi::OsStr;

/// The words of a command line.
pub(crate) struct Words(pub(crate) Vec<String>);

impl Words {
    /// This program as it was called, since it need not be on PATH, and then `subcommand`.
    pub(crate) fn of(subcommand: &[&str]) -> Self {
        let program = std::env::args_os().next().unwrap_or_else(|| "macroonz".into());
        let program = program.to_string_lossy();
        Self([&*program].iter().chain(subcommand).map(|word| (*word).to_owned()).collect())
    }

    /// Adds the flag once for each value.
    pub(crate) fn flag(&mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        for value in values {
            match value.as_ref().to_string_lossy() {
                value if value.starts_with('-') => self.0.push(format!("{name}={value}")),
                value => self.0.extend([name.to_owned(), value.into_owned()]),
            }
        }
    }

    pub(crate) fn switch(&mut self, name: &str, on: bool) {
        self.0.extend(on.then(|| name.to_owned()));
    }
}
