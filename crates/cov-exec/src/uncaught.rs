//! All the panics of a run, and whether one of them ended it.
//!
//! The tripwire shows only the first panic, and a hook can keep the later ones silent or word them
//! in any way. A program that catches a panic can also choose the exit code 101 itself, and nothing
//! that it prints tells the two apart. So the input runs once more, in a copy with two changes.
//!
//! Its `set_hook` does nothing, so the standard hook reports every panic. And its tables for
//! unwinding lack the runtime's frames around `main`. A panic that the program catches never gets
//! that far. One that would leave `main` finds no handler, upon which the standard library says so
//! and aborts.

use std::fs;
use std::sync::{Arc, Mutex, PoisonError};

use addr2line::gimli::{BaseAddresses, EhFrame, LittleEndian, UnwindSection};
use object::read::elf::ElfFile64;
use object::{Architecture, Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::binary::PrivateCopy;
use crate::subject::MAX_BINARY_BYTES;
use crate::{Error, Subject};

/// What the standard library says of a panic for which there is no handler.
pub(crate) const NO_HANDLER: &str = "fatal runtime error: failed to initiate panic";

/// In the names of the functions that catch what leaves `main`, in both manglings.
const RUNTIME: &str = "lang_start";
/// The C function, into which LTO can inline all of those.
const ENTRY: &str = "main";

/// The function's name ends so in one mangling, and has only a hash after it in the other.
const SET_HOOK: &str = "3std9panicking8set_hook";

/// Where an entry of `.eh_frame` has the length of its function, after three other 32-bit fields.
const LENGTH_AT: usize = 12;

/// As long as the name of the subject's own folder, like the tripwire's.
const FOLDER: &str = "end";

/// That copy. Few commands need it, so it is made when it is first asked for.
#[derive(Default)]
pub(crate) struct Uncaught(Mutex<Option<Arc<PrivateCopy>>>);

impl Uncaught {
    pub(crate) fn copy(&self, subject: &Subject) -> Result<Arc<PrivateCopy>, Error> {
        let mut made = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(copy) = &*made {
            return Ok(copy.clone());
        }
        let program = subject.program();
        let mut bytes =
            storage::read(program, MAX_BINARY_BYTES).map_err(Error::io("read", program))?;
        // Where none is found the copy never aborts, and so no panic is taken for the cause.
        for at in lengths(&bytes).unwrap_or_default() {
            bytes[at..at + size_of::<u32>()].fill(0);
        }
        // A binary without symbols keeps its hook, and the account says what that can hide.
        for (at, code) in returns(&bytes).unwrap_or_default() {
            bytes[at..at + code.len()].copy_from_slice(code);
        }
        let folder = subject.scratch_root().join(FOLDER);
        fs::create_dir_all(&folder).map_err(Error::io("make", &folder))?;
        let path = folder.join(program.file_name().unwrap_or_default());
        Ok(made.insert(Arc::new(PrivateCopy::write(path, &bytes)?)).clone())
    }
}

/// The places in the file at which the tables give the lengths of the runtime's functions.
fn lengths(bytes: &[u8]) -> Option<Vec<usize>> {
    let elf = ElfFile64::<object::LittleEndian>::parse(bytes).ok()?;
    let section = elf.section_by_name(".eh_frame")?;
    let (start, _) = section.file_range()?;
    let tables = EhFrame::new(section.data().ok()?, LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(section.address());
    let is_runtime = |name: &str| name == ENTRY || name.contains("2rt") && name.contains(RUNTIME);
    let functions = elf.symbols().filter(|it| it.kind() == SymbolKind::Text);
    let places = functions.filter(|it| it.name().is_ok_and(is_runtime)).filter_map(|function| {
        let entry = tables.fde_for_address(&bases, function.address(), EhFrame::cie_from_offset);
        let entry = entry.ok()?;
        let at = start as usize + entry.offset() + LENGTH_AT;
        let length = u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?);
        (u64::from(length) == entry.len()).then_some(at)
    });
    Some(places.collect())
}

/// The places in the file at which `set_hook` starts, each with the instruction that returns.
fn returns(bytes: &[u8]) -> Option<Vec<(usize, &'static [u8])>> {
    let elf = ElfFile64::<object::LittleEndian>::parse(bytes).ok()?;
    let code: &[u8] = match elf.architecture() {
        Architecture::X86_64 => &[0xc3],
        Architecture::Aarch64 => &[0xc0, 0x03, 0x5f, 0xd6],
        _ => return None,
    };
    let is_it = |name: &str| {
        name.split_once(SET_HOOK)
            .is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with("17h"))
    };
    let functions = elf.symbols().filter(|it| it.kind() == SymbolKind::Text);
    let places = functions.filter(|it| it.name().is_ok_and(is_it)).filter_map(|function| {
        let section = elf.section_by_index(function.section_index()?).ok()?;
        let at = section.file_range()?.0 + function.address().checked_sub(section.address())?;
        bytes.get(at as usize..)?.get(..code.len()).map(|_| (at as usize, code))
    });
    Some(places.collect())
}
