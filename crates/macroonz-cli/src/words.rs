//! Commands that the program prints for its user to run.

use std::ffi::{OsStr, OsString};
use std::fmt;

use storage::shell_word;

/// The words of a command. They display as a line for a shell, whatever they hold.
pub(crate) struct Words(String);

impl Words {
    /// This program as it was called, since it need not be on PATH, and then `subcommand`.
    pub(crate) fn of(subcommand: &[&str]) -> Self {
        let program = std::env::args_os().next().unwrap_or_else(|| "macroonz".into());
        let mut words = Self(shell_word(program));
        subcommand.iter().for_each(|word| words.word(word));
        words
    }

    pub(crate) fn word(&mut self, word: impl AsRef<OsStr>) {
        self.0.push(' ');
        self.0 += &shell_word(word);
    }

    /// Adds the flag once for each value.
    pub(crate) fn flag(&mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        for value in values {
            let value = value.as_ref();
            if value.as_encoded_bytes().starts_with(b"-") {
                self.word([name.as_ref(), "=".as_ref(), value].into_iter().collect::<OsString>());
            } else {
                self.word(name);
                self.word(value);
            }
        }
    }

    pub(crate) fn switch(&mut self, name: &str, on: bool) {
        if on {
            self.word(name);
        }
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
