//! The emulation's linker: it widens each function's record to LLVM 23's layout, in the objects
//! that rustc has written, and links them with that LLVM's profile runtime.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::elf::{Rela64, SectionHeader64, Sym64};
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{LittleEndian as Le, Object, ObjectSection, ObjectSymbol, U64};
use supervisor::{Job, Scratch};

use super::emulation::{NEW_POINTER, NEW_RECORD, NEW_VERSION, OLD_RECORD};
use xtask::child::succeed;
use xtask::workspace::files;

const RECORDS: &[u8] = b"__llvm_prf_data";
const VERSION_SYMBOL: &str = "__llvm_profile_raw_version";

/// Runs `cc`.
pub(super) fn link(runtime: &Path, hides_version: bool, arguments: &[OsString]) -> Result<()> {
    let scratch = Scratch::new()?;
    let mut cc = Job::new("cc");
    for (index, argument) in arguments.iter().enumerate() {
        let (text, file) = (argument.to_string_lossy(), Path::new(argument));
        let copy = scratch.path().join(index.to_string());
        cc = if text.contains("/libprofiler_builtins-") {
            cc.arg(runtime)
        } else if text.ends_with(".o") {
            fs::write(&copy, widened(&fs::read(file)?)?)?;
            cc.arg(copy)
        } else if text.ends_with(".rlib") && !text.contains("/lib/rustlib/") {
            widen_archive(file, &copy)?;
            cc.arg(copy)
        } else {
            cc.arg(argument)
        };
    }
    succeed(&cc)?;
    let output = arguments.iter().skip_while(|it| *it != "-o").nth(1).context("no output")?;
    set_version(output.as_ref(), hides_version)
}

fn widen_archive(archive: &Path, copy: &Path) -> Result<()> {
    let folder = copy.with_extension("members");
    fs::create_dir(&folder)?;
    succeed(&Job::new("ar").arg("x").arg(std::path::absolute(archive)?).current_dir(&folder))?;
    let members = files(&folder, "o")?;
    for member in &members {
        fs::write(member, widened(&fs::read(member)?)?)?;
    }
    succeed(&Job::new("ar").arg("rcs").arg(copy).args(members)).map(drop)
}

/// Each section of records moves to the end of the file, where it has room to grow. A record's
/// pointer to its counters is relative to the record, and so stays right.
fn widened(object: &[u8]) -> Result<Vec<u8>> {
    let elf = ElfFile64::<Le>::parse(object)?;
    let table = elf.elf_section_table();
    let holds_records = |header| table.section_name(Le, header).is_ok_and(|name| name == RECORDS);
    let mut bytes = object.to_vec();
    for (index, header) in table.enumerate() {
        if holds_records(header) {
            let start = bytes.len().next_multiple_of(8);
            bytes.resize(start, 0);
            for record in header.data(Le, object)?.chunks(OLD_RECORD) {
                let (before, after) = record.split_at(NEW_POINTER.start);
                bytes.extend([before, &[0; NEW_RECORD - OLD_RECORD], after].concat());
            }
            let [sh_offset, sh_size] = [start, bytes.len() - start].map(|n| U64::new(Le, n as u64));
            let moved = SectionHeader64 { sh_offset, sh_size, ..*header };
            put(&mut bytes, elf.elf_header().e_shoff(Le), index.0, &moved);
        } else if let Some((relocations, _)) = header.rela(Le, object)?
            && holds_records(table.section(header.info_link(Le))?)
        {
            for (index, relocation) in relocations.iter().enumerate() {
                let r_offset =
                    U64::new(Le, new_offset(relocation.r_offset.get(Le) as usize) as u64);
                put(&mut bytes, header.sh_offset(Le), index, &Rela64 { r_offset, ..*relocation });
            }
        }
    }
    Ok(bytes)
}

/// Where a byte of a section of records lies once they are widened.
fn new_offset(old: usize) -> usize {
    let (record, within) = (old / OLD_RECORD, old % OLD_RECORD);
    record * NEW_RECORD + within + if within < NEW_POINTER.start { 0 } else { NEW_POINTER.len() }
}

/// Replaces an entry of the table that starts at `table`.
fn put<T: object::Pod>(bytes: &mut [u8], table: u64, index: usize, entry: &T) {
    let at = table as usize + index * size_of::<T>();
    bytes[at..at + size_of::<T>()].copy_from_slice(object::bytes_of(entry));
}

/// A program with edge counters has the compiler's version in place of the runtime's. A build
/// script has none.
///
/// The runtime refuses any version but its own. To hide it, only the symbol is moved, to the zeros
/// after its first byte.
fn set_version(program: &Path, is_hidden: bool) -> Result<()> {
    let mut bytes = fs::read(program)?;
    let elf = ElfFile64::<Le>::parse(&*bytes)?;
    let Some(symbol) = elf.symbol_by_name(VERSION_SYMBOL) else { return Ok(()) };
    let section = elf.section_by_index(symbol.section_index().context("no version")?)?;
    let (start, _) = section.file_range().context("the version is not in the file")?;
    let at = start + symbol.address() - section.address();
    let table =
        elf.section_by_name(".symtab").and_then(|it| it.file_range()).context("no symbols")?;
    let st_value = U64::new(Le, symbol.address() + u64::from(is_hidden));
    let (index, entry) = (symbol.index().0, Sym64 { st_value, ..*symbol.elf_symbol() });
    put(&mut bytes, table.0, index, &entry);
    bytes[at as usize] = NEW_VERSION;
    Ok(fs::write(program, bytes)?)
}
