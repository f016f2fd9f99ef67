//! The files of JSON that a run stores: a seed pack, a replay file, and the report of a t27 run.

#![no_main]

use cov_corpus::SeedPack;
use cov_replay::Replay;
use macroonz_fuzz::{as_file, read_every_way};
use t27_fuzz::Report;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    read_every_way(data, |bytes| SeedPack::open(as_file(bytes)));
    if let Some(replay) = read_every_way(data, |bytes| Replay::open(as_file(bytes))) {
        assert!(!replay.fingerprint().to_string().is_empty());
    }
    read_every_way(data, |bytes| Report::read(&as_file(bytes)).map(|it| format!("{it:?}")));
});
