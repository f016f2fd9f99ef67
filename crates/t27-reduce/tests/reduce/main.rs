//! The tests of this crate, as one program.

mod fingerprints;
mod shrinker;

use t27_lang::Program;

fn parse(source: &str) -> Program {
    Program::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"))
}
