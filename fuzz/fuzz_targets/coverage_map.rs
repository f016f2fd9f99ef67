//! A binary's coverage sections and a raw profile: what is read is in order, and can be counted.
//!
//! An input is the length of the binary in two bytes, the binary, and then the profile.

#![no_main]

use cov_map::{CoverageMap, counter_bytes};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((length, rest)) = data.split_first_chunk() else { return };
    let (binary, profile) = rest.split_at(rest.len().min(u16::from_le_bytes(*length).into()));
    let live = counter_bytes(profile);
    let Ok(map) = CoverageMap::parse(binary) else { return };

    let (regions, lines) = (map.regions(), map.lines());
    assert!(regions.iter().all(|region| region.file() < map.files().len()));
    assert!(lines.is_sorted_by(|a, b| (a.file(), a.number()) < (b.file(), b.number())));
    for line in lines {
        assert!(line.regions().iter().all(|&at| regions[at as usize].file() == line.file()));
    }

    let Ok(counters) = map.counters(profile) else { return };
    assert!(live.is_ok_and(|bytes| bytes.end <= profile.len()));
    // The map counts by counter; a region's own terms must give the same.
    for (region, count) in regions.iter().zip(map.region_counts(&counters)) {
        let terms = region.terms().iter();
        let terms =
            terms.map(|it| counters.values()[it.counter as usize].wrapping_mul(it.factor as u64));
        assert_eq!(terms.fold(0, u64::wrapping_add), count);
    }
    assert_eq!(map.line_counts(&counters).len(), lines.len());
    map.functions().iter().for_each(|function| _ = function.count(&counters));
});
