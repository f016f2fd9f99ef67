//! A t27 module: it is read and checked, prints as the same tree, and runs.

#![no_main]

use macroonz_fuzz::read_every_way;
use t27_lang::{Fuel, Program};

/// Enough to enter every construct, and too little for a loop to slow the search.
const FUEL: Fuel = Fuel(2_000);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let parse = |bytes: &[u8]| Program::parse(&String::from_utf8_lossy(bytes));
    let read = |bytes: &[u8]| parse(bytes).map(|program| program.module().clone());
    let Some(module) = read_every_way(data, read) else { return };
    let printed = Program::from_module(&module).unwrap();
    assert!(*printed.module() == module, "another tree is printed:\n{}", printed.source());
    printed.run(FUEL);
});
