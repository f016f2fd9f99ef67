//! Walking the stack of a stopped thread, by the tables in `.eh_frame`.
//!
//! Neither the C library nor optimised Rust keeps frame pointers, but both have these tables. For
//! each address they say where the frame ends, and where the caller's registers were saved.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use addr2line::gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, LittleEndian, RegisterRule, UnwindContext,
    UnwindSection,
};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment};

use super::Stack;
use crate::subject::MAX_BINARY_BYTES;

/// Those of x86-64, by their numbers in DWARF.
pub(crate) type Registers = [u64; 17];
const STACK_POINTER: usize = 7;
const RETURN_ADDRESS: usize = 16;

/// The tables of each file that a stack has passed through, by its path.
#[derive(Default)]
pub(crate) struct Unwinder(Mutex<HashMap<String, Option<Tables>>>);

struct Tables {
    /// The address, by the file's own reckoning, of its first byte.
    base: u64,
    bases: BaseAddresses,
    index: Vec<u8>,
    frames: Vec<u8>,
}

/// A line of `/proc/PID/maps`.
struct Mapping<'a> {
    addresses: Range<u64>,
    path: &'a str,
}

impl Unwinder {
    /// At most `most` frames of a stopped thread. The walk ends early at code without tables.
    pub(crate) fn unwind(&self, thread: i32, registers: Registers, most: usize) -> Stack {
        let mut stack = Stack::default();
        stack.is_cut = self.walk(thread, registers, most, &mut stack.addresses).is_some();
        stack
    }

    /// `None` once there is no caller to be found.
    fn walk(
        &self,
        thread: i32,
        mut registers: Registers,
        most: usize,
        addresses: &mut Vec<u64>,
    ) -> Option<()> {
        let memory = File::open(format!("/proc/{thread}/mem")).ok()?;
        let program = fs::read_link(format!("/proc/{thread}/exe")).ok()?;
        let maps = fs::read(format!("/proc/{thread}/maps")).ok()?;
        let maps = String::from_utf8_lossy(&maps);
        let mappings: Vec<Mapping> = maps.lines().filter_map(Mapping::parse).collect();
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut context = UnwindContext::new();
        for depth in 0..most {
            // A return address is that of the instruction after the call, which may be another line's.
            let at = registers[RETURN_ADDRESS].checked_sub((depth > 0).into())?;
            let path = mappings.iter().find(|it| it.addresses.contains(&at))?.path;
            let start = mappings.iter().find(|it| it.path == path)?.addresses.start;
            let tables = files.entry(path.into()).or_insert_with(|| Tables::read(path)).as_ref()?;
            let address = at - start + tables.base;
            addresses.extend((program.as_os_str() == path).then_some(address));
            registers = tables.caller(address, &registers, &memory, &mut context)?;
        }
        Some(())
    }
}

impl Mapping<'_> {
    /// Only those of files.
    fn parse(line: &str) -> Option<Mapping<'_>> {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let [start, end] = [start, end].map(|bound| u64::from_str_radix(bound, 16).ok());
        Some(Mapping { addresses: start?..end?, path: &line[line.find('/')?..] })
    }
}

impl Tables {
    fn read(path: &str) -> Option<Tables> {
        let bytes = storage::read(path.as_ref(), MAX_BINARY_BYTES).ok()?;
        let elf = ElfFile64::<object::LittleEndian>::parse(&*bytes).ok()?;
        let (index, frames) =
            (elf.section_by_name(".eh_frame_hdr")?, elf.section_by_name(".eh_frame")?);
        let first = elf.segments().next()?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.address());
        Some(Tables {
            base: first.address().checked_sub(first.file_range().0)?,
            bases: bases.set_eh_frame(frames.address()),
            index: index.data().ok()?.into(),
            frames: frames.data().ok()?.into(),
        })
    }

    /// The registers of the caller of the code at `address`.
    fn caller(
        &self,
        address: u64,
        registers: &Registers,
        mut memory: &File,
        context: &mut UnwindContext<usize>,
    ) -> Option<Registers> {
        let Tables { bases, index, frames, .. } = self;
        let index =
            EhFrameHdr::new(index, LittleEndian).parse(bases, size_of::<u64>() as u8).ok()?;
        let frames = EhFrame::new(frames, LittleEndian);
        let row = (index.table()?)
            .unwind_info_for_address(&frames, bases, context, address, EhFrame::cie_from_offset)
            .ok()?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let frame_end = registers.get(usize::from(register.0))?.checked_add_signed(offset)?;

        let mut caller = *registers;
        (caller[STACK_POINTER], caller[RETURN_ADDRESS]) = (frame_end, 0);
        for (register, rule) in row.registers() {
            if let (Some(value), &RegisterRule::Offset(offset)) =
                (caller.get_mut(usize::from(register.0)), rule)
            {
                let mut saved = [0; 8];
                memory.seek(SeekFrom::Start(frame_end.checked_add_signed(offset)?)).ok()?;
                memory.read_exact(&mut saved).ok()?;
                *value = u64::from_le_bytes(saved);
            }
        }
        Some(caller)
    }
}
