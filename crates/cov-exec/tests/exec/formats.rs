//! `cov-map` on real files: as they are, in continuous mode, and damaged.

use std::fs;

use cov_exec::{Binary, Build, CorpusProfile, Subject};
use cov_map::{CoverageMap, Error, counter_bytes};
use cov_preflight::{Interpretation, Reader};
use object::{Object, ObjectSection, ObjectSymbol};
use supervisor::Job;

use crate::{CONDUCT, TARGET, campaign, conduct, fixture, patient, points, ready};

const VERSION_SYMBOL: &str = "__llvm_profile_raw_version";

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

/// Records of version 10 as those of 11, each with one more pointer. Each lies further on, and so
/// nearer to its counters.
fn widened(records: &[u8]) -> Vec<u8> {
    let widen = |(record, index): (&[u8], u64)| {
        let distance =
            u64::from_le_bytes(record[16..24].try_into().unwrap()).wrapping_sub(8 * index);
        [&record[..16], &distance.to_le_bytes(), &[0; 8], &record[24..]].concat()
    };
    records.chunks(64).zip(0..).flat_map(widen).collect()
}

/// `cargo xtask toolchains` has LLVM 23's own runtime write such a profile.
#[test]
fn version_11_gives_the_counts_of_version_10_even_without_symbols() {
    let (old, raw) = (fs::read(CONDUCT.path()).unwrap(), profile(&CONDUCT, "raw"));
    let elf = object::File::parse(&old[..]).unwrap();
    let section = elf.section_by_name("__llvm_prf_data").unwrap();
    let ((offset, size), records) =
        (section.file_range().unwrap(), widened(section.data().unwrap()));
    let version = elf.symbol_by_name(VERSION_SYMBOL).unwrap();
    let holder = elf.section_by_index(version.section_index().unwrap()).unwrap();
    let mut new = old.clone();
    new[(holder.file_range().unwrap().0 + version.address() - holder.address()) as usize] = 11;
    let header =
        memchr::memmem::rfind(&old, &[offset, size].map(u64::to_le_bytes).concat()).unwrap();
    let moved = [old.len(), records.len()].map(usize::to_le_bytes).concat();
    new[header..header + 16].copy_from_slice(&moved);
    new.extend(&records);

    let counters = counter_bytes(&raw).unwrap();
    let (start, rest) = (counters.start - size as usize, &raw[counters.start..]);
    let mut new_raw = [&raw[..72], &[0; 24], &raw[72..start], &records, rest].concat();
    new_raw[8] = 11;
    assert_eq!(new_raw[counter_bytes(&new_raw).unwrap()], raw[counters]);

    let counts = |binary: &[u8], raw: &[u8]| {
        let map = CoverageMap::parse(binary).unwrap();
        map.line_counts(&map.counters(&[raw, raw].concat()).unwrap())
    };
    assert_eq!(counts(&new, &new_raw), counts(&old, &raw));
    let names: Vec<usize> = memchr::memmem::find_iter(&new, VERSION_SYMBOL).collect();
    names.into_iter().for_each(|at| new[at] = b'x');
    assert_eq!(counts(&new, &new_raw), counts(&old, &raw));
}

#[test]
fn llvms_own_tools_read_a_format_that_the_direct_reader_does_not_know() {
    let folder = tempfile::tempdir().unwrap();
    // The runtime would refuse another version, so only the symbol moves: to a word of zero.
    let mut bytes = fs::read(CONDUCT.path()).unwrap();
    let elf = object::File::parse(&bytes[..]).unwrap();
    let symbol = elf.symbol_by_name(VERSION_SYMBOL).unwrap();
    let table = elf.section_by_name(".symtab").unwrap().file_range().unwrap().0 as usize;
    let (value, moved) = (table + 24 * symbol.index().0 + 8, symbol.address() + 1);
    bytes[value..value + 8].copy_from_slice(&moved.to_le_bytes());
    fs::write(folder.path().join("conduct"), bytes).unwrap();
    let binary =
        Binary::new(folder.path().join("conduct"), TARGET).root("conduct", fixture("conduct"));
    let refusal = Subject::new(&ready(&campaign()), &binary).unwrap_err().to_string();
    assert!(refusal.contains("its profile has version 0"), "{refusal}");

    for interpretation in [Interpretation::Regions, Interpretation::LinesAndBranches] {
        let campaign = campaign().with_interpretation(interpretation);
        let known = conduct(&campaign);
        let listed = Subject::new(&ready(&campaign.with_reader(Reader::Llvm)), &binary).unwrap();
        assert!(known.has_known_format() && !listed.has_known_format());
        let facts = |subject: &Subject| {
            let corpus = CorpusProfile::collect(subject, &patient(), ["", "abc"]).unwrap();
            assert!(corpus.audit(corpus.points()).unwrap().agrees());
            let sets = [&subject.all_points(), &points(subject, "abc"), corpus.points()];
            (sets.map(|set| set.iter().collect::<Vec<_>>()), corpus.files())
        };
        assert_eq!(facts(&listed), facts(&known));
    }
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
    raw[8] = 12;
    assert_eq!(
        map.counters(&raw).unwrap_err().to_string(),
        "its profile has version 12, which is not known; the newest known is 11"
    );

    let version = map_header(&binary) + 12;
    binary[version] = 7;
    let said = CoverageMap::parse(&binary).unwrap_err().to_string();
    assert_eq!(said, "its coverage map has version 8, which is not known; the newest known is 7");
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
