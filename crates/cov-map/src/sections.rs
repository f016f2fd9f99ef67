//! The sections that `-C instrument-coverage` adds to a binary, split into their records.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

use crate::Error;
use crate::cursor::{Cursor, reference};
use crate::format::{FORMATS, Format};

/// The field counts from 0, so this is what LLVM calls version 7, in use since LLVM 18.
const MAP_VERSION: u32 = 6;

/// The variable from which the profile's header gets its version.
const VERSION_SYMBOL: &str = "__llvm_profile_raw_version";

pub(crate) struct Sections<'a> {
    /// Each compilation unit's files, by the table's reference.
    pub(crate) file_tables: HashMap<u64, Vec<PathBuf>>,
    pub(crate) names: HashMap<u64, String>,
    pub(crate) functions: Vec<FunctionRecord<'a>>,
    pub(crate) data: Vec<DataRecord>,
    pub(crate) counter_count: usize,
}

/// A function's regions, still encoded.
pub(crate) struct FunctionRecord<'a> {
    pub(crate) name: u64,
    pub(crate) hash: u64,
    pub(crate) file_table: u64,
    pub(crate) mapping: &'a [u8],
}

/// Where a function's counters lie among the program's. A function that was never compiled to
/// code has none.
pub(crate) struct DataRecord {
    pub(crate) name: u64,
    pub(crate) hash: u64,
    pub(crate) first_counter: u32,
    pub(crate) counters: u32,
}

impl Sections<'_> {
    pub(crate) fn parse(binary: &[u8]) -> Result<Sections<'_>, Error> {
        let elf = ElfFile64::<LittleEndian>::parse(binary).map_err(|_| Error::NotElf)?;
        let find = |section| elf.section_by_name(section).ok_or(Error::NotInstrumented { section });
        let bytes = |section| find(section)?.data().map_err(|_| Error::NotElf);

        // First, since its version says how to read the rest.
        let file_tables = file_tables(bytes("__llvm_covmap")?)?;
        let counters = find("__llvm_prf_cnts")?;
        // Counted by the bytes that are there, since each counter gets a row and a header can lie.
        let counter_count = bytes("__llvm_prf_cnts")?.len() / size_of::<u64>();
        let counter_count = u32::try_from(counter_count).map_err(|_| Error::NotElf)?;
        let distance = counters.address().wrapping_sub(find("__llvm_prf_data")?.address());
        let records = bytes("__llvm_prf_data")?;
        let read = |format| data(records, format, distance, counter_count);
        let data = match stated_version(&elf) {
            Some(version) => read(Format::of(version)?)?,
            // A stripped program does not say. Its records make sense in only one format.
            None => FORMATS.iter().map(read).reduce(Result::or).expect("there is a format")?,
        };
        Ok(Sections {
            file_tables,
            names: names(bytes("__llvm_prf_names")?)?,
            functions: functions(bytes("__llvm_covfun")?)?,
            data,
            counter_count: counter_count as usize,
        })
    }
}

fn stated_version(elf: &ElfFile64<LittleEndian>) -> Option<u64> {
    let symbol = elf.symbol_by_name(VERSION_SYMBOL)?;
    let section = elf.section_by_index(symbol.section_index()?).ok()?;
    let word = section.data_range(symbol.address(), size_of::<u64>() as u64).ok()??;
    Some(u64::from_le_bytes(word.try_into().ok()?))
}

fn file_tables(section: &[u8]) -> Result<HashMap<u64, Vec<PathBuf>>, Error> {
    let mut tables = HashMap::new();
    let mut cursor = Cursor::new(section, "coverage map");
    while !cursor.rest().is_empty() {
        let (_, length, _, version) = (cursor.u32()?, cursor.u32()?, cursor.u32()?, cursor.u32()?);
        if version != MAP_VERSION {
            let (found, known) = (u64::from(version) + 1, u64::from(MAP_VERSION) + 1);
            return Err(Error::Version { format: "coverage map", found, known });
        }
        let table = cursor.take(length as usize)?;
        tables.insert(reference(table), file_table(table)?);
        cursor.align_to_8();
    }
    Ok(tables)
}

/// The first entry is the compiler's working folder, from which relative ones start.
fn file_table(table: &[u8]) -> Result<Vec<PathBuf>, Error> {
    let mut cursor = Cursor::new(table, "file table");
    let count = cursor.number()?;
    let block = cursor.block()?;
    let mut cursor = Cursor::new(&block, "file table");
    let mut paths: Vec<PathBuf> = Vec::new();
    for _ in 0..count {
        let length = cursor.count()?;
        let path = PathBuf::from(&*String::from_utf8_lossy(cursor.take(length)?));
        paths.push(match paths.first() {
            Some(folder) if path.is_relative() => without_dots(&folder.join(path)),
            _ => path,
        });
    }
    Ok(paths)
}

/// As `llvm-cov` spells it, without asking the file system.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

fn names(section: &[u8]) -> Result<HashMap<u64, String>, Error> {
    let mut names = HashMap::new();
    let mut cursor = Cursor::new(section, "list of functions");
    while !cursor.rest().is_empty() {
        for name in cursor.block()?.split(|&byte| byte == 1) {
            names.insert(reference(name), String::from_utf8_lossy(name).into_owned());
        }
        cursor.skip_zeros();
    }
    Ok(names)
}

fn functions(section: &[u8]) -> Result<Vec<FunctionRecord<'_>>, Error> {
    let mut records = Vec::new();
    let mut cursor = Cursor::new(section, "coverage map");
    while !cursor.rest().is_empty() {
        let (name, length) = (cursor.u64()?, cursor.u32()?);
        let (hash, file_table) = (cursor.u64()?, cursor.u64()?);
        let mapping = cursor.take(length as usize)?;
        records.push(FunctionRecord { name, hash, file_table, mapping });
        cursor.align_to_8();
    }
    Ok(records)
}

/// `distance` is from the start of this section to that of the counters.
fn data(
    section: &[u8],
    format: &Format,
    distance: u64,
    counter_count: u32,
) -> Result<Vec<DataRecord>, Error> {
    let records = section.chunks(format.record_bytes).enumerate().map(|(index, record)| {
        let mut cursor = Cursor::new(record, "table of counters");
        let (name, hash, pointer) = (cursor.u64()?, cursor.u64()?, cursor.u64()?);
        cursor.take(format.counter_count_at - 3 * size_of::<u64>())?;
        let counters = cursor.u32()?;
        if counters == 0 {
            return Err(cursor.malformed("a function has no counter"));
        }
        // The pointer is relative to its own record.
        let offset =
            pointer.wrapping_add((index * format.record_bytes) as u64).wrapping_sub(distance);
        if offset % 8 != 0 || offset / 8 + u64::from(counters) > u64::from(counter_count) {
            return Err(cursor.malformed("a function's counters lie outside the program's"));
        }
        Ok(DataRecord { name, hash, first_counter: (offset / 8) as u32, counters })
    });
    records.collect()
}
