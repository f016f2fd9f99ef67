//! The counters in a `.profraw` file.

use std::ops::Range;

use crate::Error;
use crate::cursor::Cursor;
use crate::format::Format;

const MAGIC: u64 = 0xff6c_7072_6f66_7281;
/// The variant of a program that has LLVM's own counters too. They are laid out as the others.
const HAS_EDGES: u64 = 1 << 24;

/// Each counter's value, from one run or summed over several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counters(pub(crate) Vec<u64>);

impl Counters {
    /// The values, by the index that a [`Term`](crate::Term) has.
    pub fn values(&self) -> &[u64] {
        &self.0
    }

    /// Adds those of other runs of the same program.
    pub fn add(&mut self, other: &Counters) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, more)| *sum = sum.saturating_add(*more));
    }
}

/// For a map that was [listed](crate::CoverageMap::listed).
impl From<Vec<u64>> for Counters {
    fn from(values: Vec<u64>) -> Counters {
        Counters(values)
    }
}

/// Where a profile's counters lie in its file, as little-endian `u64`s. In continuous mode they
/// can be read there while the program runs.
pub fn counter_bytes(profile: &[u8]) -> Result<Range<usize>, Error> {
    Ok(Layout::read(profile)?.counters)
}

struct Layout {
    record_bytes: usize,
    data: Range<usize>,
    counters: Range<usize>,
    end: usize,
}

impl Layout {
    fn read(profile: &[u8]) -> Result<Layout, Error> {
        let mut cursor = Cursor::new(profile, "profile");
        if cursor.u64()? != MAGIC {
            return Err(cursor.malformed("it does not start as a 64-bit `.profraw` does"));
        }
        let version = cursor.u64()?;
        let format = Format::of(version)?;
        if (version >> 32) & !HAS_EDGES != 0 {
            return Err(Error::Unsupported("another variant of counters"));
        }

        // The header gives the size of each part, in the order of the file.
        let mut end = format.header_bytes;
        let mut part = |unit: usize| {
            let size = usize::try_from(cursor.u64()?).ok().and_then(|n| n.checked_mul(unit));
            let start = end;
            end = (size.and_then(|size| start.checked_add(size)))
                .ok_or_else(|| cursor.malformed("a size is too large"))?;
            Ok::<_, Error>(start..end)
        };
        let (_binary_ids, data, _padding) = (part(1)?, part(format.record_bytes)?, part(1)?);
        let (counters, _padding) = (part(8)?, part(1)?);
        let (_bitmap, _padding) = (part(1)?, part(1)?);
        if format.has_uniform_counters {
            // The third field is an address, and takes no room in the file.
            let (_uniform_counters, _padding, _address) = (part(8)?, part(1)?, part(0)?);
        }
        Ok(Layout { record_bytes: format.record_bytes, data, counters, end: part(1)?.end })
    }
}

/// Sums the profiles in `file` that come from the program with these functions, each a name and a
/// hash. There are several when the program's children inherit its `LLVM_PROFILE_FILE`.
pub(crate) fn read(
    mut file: &[u8],
    functions: &[[u64; 2]],
    count: usize,
) -> Result<Counters, Error> {
    let mut sums: Option<Vec<u64>> = None;
    while !file.is_empty() {
        let layout = Layout::read(file)?;
        let mut cursor = Cursor::new(file, "profile");
        let profile = cursor.take(layout.end)?;
        let records = profile[layout.data].chunks_exact(layout.record_bytes);
        let (values, _) = profile[layout.counters].as_chunks::<8>();
        let matches = |(record, [name, hash]): (&[u8], &[u64; 2])| {
            record[..8] == name.to_le_bytes() && record[8..16] == hash.to_le_bytes()
        };
        let same_size = values.len() == count && records.len() == functions.len();
        if same_size && records.zip(functions).all(matches) {
            for (sum, value) in sums.get_or_insert_with(|| vec![0; count]).iter_mut().zip(values) {
                *sum = sum.wrapping_add(u64::from_le_bytes(*value));
            }
        }
        cursor.skip_zeros();
        file = cursor.rest();
    }
    sums.map(Counters).ok_or(Error::NoProfile)
}
