//! A tracefile: its lines come in order, and reading it twice over executes no other line.

#![no_main]

use lcov::{Tracefile, read_lcov};
use macroonz_fuzz::read_every_way;

fn executed(tracefile: &Tracefile) -> Vec<(&str, Vec<u32>, usize)> {
    let files = tracefile.files();
    files
        .map(|(path, it)| (path, it.executed_lines().collect(), it.executed_branches().count()))
        .collect()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let read = |bytes: &[u8]| read_lcov(bytes, u64::MAX);
    let Some(once) = read_every_way(data, read) else { return };
    assert!(executed(&once).iter().all(|(_, lines, _)| lines.is_sorted()));
    if let Ok(twice) = read(&[data, b"\n", data].concat()) {
        assert_eq!(executed(&twice), executed(&once));
    }
});
