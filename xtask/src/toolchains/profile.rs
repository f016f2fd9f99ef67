//! The emulation's `llvm-profdata`: the pinned one, on profiles turned from the layout of version
//! 11 into version 10. It shares no code with `cov-map`, which the audit is to check.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use supervisor::{Job, Scratch};

use super::emulation::{NEW_POINTER, NEW_RECORD, NEW_VERSION, OLD_RECORD};
use xtask::child::succeed;

const INPUT: &str = "--weighted-input=1,";

/// The header is so many words. These are the places of some.
const HEADER_WORDS: usize = 19;
const VERSION: usize = 1;
const BINARY_ID_BYTES: usize = 2;
const RECORD_COUNT: usize = 3;
/// The number of uniform counters, their padding and their address, which version 10 lacks.
const UNIFORM: std::ops::Range<usize> = 9..12;

/// Where a record has the distance to its counters.
const COUNTER_POINTER: std::ops::Range<usize> = 16..24;

/// Runs `llvm_profdata`.
pub(super) fn merge(llvm_profdata: &Path, arguments: &[OsString]) -> Result<()> {
    let scratch = Scratch::new()?;
    let mut job = Job::new(llvm_profdata);
    for (index, argument) in arguments.iter().enumerate() {
        job = match argument.to_str().and_then(|it| it.strip_prefix(INPUT)) {
            Some(input) => {
                let copy = scratch.path().join(index.to_string());
                fs::write(&copy, narrowed(&fs::read(input)?)?)?;
                job.arg(copy)
            }
            None => job.arg(argument),
        };
    }
    succeed(&job).map(drop)
}

fn narrowed(profile: &[u8]) -> Result<Vec<u8>> {
    if profile.is_empty() {
        return Ok(Vec::new());
    }
    let (header, body) = profile.split_at_checked(HEADER_WORDS * 8).context("no header")?;
    let mut words = header.as_chunks::<8>().0.to_vec();
    ensure!(words[VERSION][0] == NEW_VERSION, "the profile is not of version {NEW_VERSION}");
    words[VERSION][0] = 10;
    let [id_bytes, count, uniform_count] = [BINARY_ID_BYTES, RECORD_COUNT, UNIFORM.start]
        .map(|at| u64::from_le_bytes(words[at]) as usize);
    ensure!(uniform_count == 0, "the profile has uniform counters");
    words.drain(UNIFORM);

    let (ids, body) = body.split_at(id_bytes);
    let (records, rest) = body.split_at(count * NEW_RECORD);
    let mut narrowed = [words.as_flattened(), ids].concat();
    for (index, record) in records.chunks(NEW_RECORD).enumerate() {
        // The record has moved back by what those before it have lost.
        let distance = u64::from_le_bytes(record[COUNTER_POINTER].try_into()?);
        let distance = distance.wrapping_add((index * (NEW_RECORD - OLD_RECORD)) as u64);
        let (before, after) = (&record[..COUNTER_POINTER.start], &record[NEW_POINTER.end..]);
        narrowed.extend([before, &distance.to_le_bytes(), after].concat());
    }
    narrowed.extend(rest);
    Ok(narrowed)
}
