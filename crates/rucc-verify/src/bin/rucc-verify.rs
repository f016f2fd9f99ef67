//! The `rucc-verify` program. `macroonz verify` is the same, so all of it is in the library.

use std::process::ExitCode;

use clap::Parser;
use rucc_verify::program::Arguments;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    cli_output::main(|| {
        supervisor::handle_interrupts()?;
        arguments.run()
    })
}
