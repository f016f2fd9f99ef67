//! A t27 module: it is read and checked, prints as the same tree, and runs.

#![no_main]

use macroonz_fuzz::read_every_way;
use t27_lang::{ErrorKind, Fuel, Program};

/// Enough to enter every construct, and too little for a loop to slow the search.
const FUEL: Fuel = Fuel(2_000);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let parse = |bytes: &[u8]| Program::parse(&String::from_utf8_lossy(bytes));
    let read = |bytes: &[u8]| parse(bytes).map(|program| program.module().clone());
    let Some(module) = read_every_way(data, read) else { return };
    match Program::from_module(&module) {
        Ok(printed) => assert!(*printed.module() == module, "it prints as:\n{}", printed.source()),
        // The limits bind the text, to which printing adds parentheses.
        Err(refusal) => assert_eq!(refusal.kind(), ErrorKind::Limit, "{refusal}"),
    }
    parse(data).unwrap().run(FUEL);
});
