//! `macroonz completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use cli_output::Exit;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The shell to write it for
    shell: Shell,
}

impl Arguments {
    pub(crate) fn run(self) -> Exit {
        // Not straight to standard output, where a closed pipe would be a panic.
        let mut script = Vec::new();
        let mut command = crate::Arguments::command();
        clap_complete::generate(self.shell, &mut command, "macroonz", &mut script);
        cli_output::verbatim(&String::from_utf8_lossy(&script));
        Exit::Clean
    }
}
