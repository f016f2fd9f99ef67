//! `cov-map` on real files: as they are, in continuous mode, and damaged.

use std::fs;

use cov_exec::{Binary, Build, Subject};
use cov_map::{CoverageMap, Error, counter_bytes};
use object::{Object, ObjectSection};
use supervisor::Job;

use crate::{CONDUCT, TARGET, campaign, conduct, fixture, points, ready};

fn profile(binary: &Binary, pattern: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let job = Job::new(binary.path()).env("LLVM_PROFILE_FILE", folder.path().join(pattern));
    assert!(job.stdin("abc").run().unwrap().exit.success());
    fs::read(folder.path().join("raw")).unwrap()
}

/// Where the header of the coverage map's first file table is.
fn map_header(binary: &[u8]) -> usize {
    let is_header = |bytes: &[u8]| {
        bytes[..4] == [0; 4] && bytes[4..8] != [0; 4] && bytes[8..16] == [0, 0, 0, 0, 6, 0, 0, 0]
    };
    let refused = |at: &usize| {
        let mut changed = binary.to_vec();
        changed[at + 12] = 7;
        CoverageMap::parse(&changed).is_err()
    };
    let headers = binary.windows(16).enumerate().filter(|(_, bytes)| is_header(bytes));
    headers.map(|(at, _)| at).find(refused).unwrap()
}

#[test]
fn continuous_mode_has_the_same_counters() {
    let ready = ready(&campaign());
    let build = Build::bin(fixture("conduct/Cargo.toml"), "conduct").target_dir(TARGET);
    let flags = ["-C", "llvm-args=-runtime-counter-relocation"];
    let binary = build.coverage_flags(flags).run(&ready).unwrap();
    let subject = Subject::new(&ready, &binary).unwrap();
    assert_eq!(points(&subject, "abc"), points(&conduct(&campaign()), "abc"));

    let live = profile(&binary, "%craw");
    let counters = subject.map().counters(&live).unwrap();
    assert_eq!(counters, subject.map().counters(&profile(&binary, "raw")).unwrap());
    let bytes: Vec<u8> = counters.values().iter().flat_map(|value| value.to_le_bytes()).collect();
    assert_eq!(live[counter_bytes(&live).unwrap()], bytes);
    assert!(counters.values().iter().any(|&value| value > 0));
}

#[test]
fn an_unknown_version_is_refused_by_name() {
    let mut binary = fs::read(CONDUCT.path()).unwrap();
    let map = CoverageMap::parse(&binary).unwrap();
    let mut raw = profile(&CONDUCT, "raw");
    raw[8] = 11;
    assert_eq!(
        map.counters(&raw).unwrap_err().to_string(),
        "its profile has version 11, and only 10 is known"
    );

    let version = map_header(&binary) + 12;
    binary[version] = 7;
    let said = CoverageMap::parse(&binary).unwrap_err().to_string();
    assert_eq!(said, "its coverage map has version 8, and only 7 is known");
}

#[test]
fn a_profile_that_is_cut_short_or_of_another_program_is_refused() {
    let map = CoverageMap::parse(&fs::read(CONDUCT.path()).unwrap()).unwrap();
    let mut raw = profile(&CONDUCT, "raw");
    // What may be missing without loss is the padding at the end.
    assert!((0..raw.len() - 7).all(|length| map.counters(&raw[..length]).is_err()));
    let last_record = counter_bytes(&raw).unwrap().start - 64;
    raw[last_record + 8] ^= 1;
    assert_eq!(map.counters(&raw), Err(Error::NoProfile));
}

#[test]
fn a_damaged_number_cannot_ask_for_gigabytes() {
    let binary = fs::read(CONDUCT.path()).unwrap();
    let elf = object::File::parse(&binary[..]).unwrap();
    let range = |name| elf.section_by_name(name).unwrap().file_range().unwrap();
    let with = |at: usize, bytes: &[u8]| {
        let changed = [&binary[..at], bytes, &binary[at + bytes.len()..]].concat();
        CoverageMap::parse(&changed).err().unwrap().to_string()
    };

    // In a section's header, its size follows its offset.
    let (offset, size) = range("__llvm_prf_cnts");
    let fields = [offset, size].map(u64::to_le_bytes).concat();
    let header = memchr::memmem::rfind(&binary, &fields).unwrap();
    assert!(with(header + 8, &(30_u64 << 30).to_le_bytes()).contains("ELF"));

    // One file, no expression, and one region of 14 million lines, after the record's 28 bytes.
    let mapping = [1, 1, 0, 1, 0, 1, 1, 0x80, 0x80, 0x80, 7, 1];
    let mut record = range("__llvm_covfun").0 as usize;
    let length = |at: usize| u32::from_le_bytes(*binary[at + 8..].first_chunk().unwrap()) as usize;
    while length(record) < mapping.len() {
        record += (28 + length(record)).next_multiple_of(8);
    }
    assert!(with(record + 28, &mapping).contains("more lines than the program has bytes"));
}

#[test]
fn damage_is_read_or_refused_without_a_panic() {
    let mut binary = fs::read(CONDUCT.path()).unwrap();
    let raw = profile(&CONDUCT, "raw");
    let (header, mut random) = (map_header(&binary), fastrand::Rng::with_seed(1));
    let map = CoverageMap::parse(&binary).unwrap();
    let mut refused = 0;
    for _ in 0..1000 {
        // The linker puts the functions' records next to the file tables.
        let at = random.usize(header - 1000..header + 1000);
        let kept = std::mem::replace(&mut binary[at], random.u8(..));
        let read =
            CoverageMap::parse(&binary).and_then(|map| Ok(map.line_counts(&map.counters(&raw)?)));
        refused += usize::from(read.is_err());
        binary[at] = kept;

        let mut damaged = raw.clone();
        damaged[random.usize(..128)] = random.u8(..);
        let _either = map.counters(&damaged);
    }
    assert!(refused > 50, "{refused}");
}
