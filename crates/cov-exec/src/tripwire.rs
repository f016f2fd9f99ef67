//! A second copy of the subject, which aborts at its first panic.
//!
//! A hook can word a panic in any way or keep silent, and any program can print the standard words.
//! So text does not show whether there was a panic. But the standard library has a flag, meant for
//! a child after `fork`, with which a panic prints its place and message, runs no hook, and aborts.
//! The copy differs from the subject only in starting with that flag set, so until it panics it
//! does the same work at the same cost.

use std::fs;
use std::path::Path;

use memchr::memmem;
use object::elf::{FileHeader64, PT_LOAD, ProgramHeader64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian as Le, Object, ObjectSymbol, U64};

use crate::Error;
use crate::binary::PrivateCopy;
use crate::symptoms::ABORTING;

/// The flag is the top bit of this counter, whose name ends so in both manglings.
const COUNTER: &str = "3std9panicking11panic_count18GLOBAL_PANIC_COUNT";
const COUNTER_BYTES: usize = 8;
const FLAG: u8 = 0x80;

/// The zeroed statics before the counter have to be written out. A sanitizer has some ten MiB.
const MAX_SEGMENT_BYTES: usize = 256 << 20;

/// As long as the name of the subject's own folder, since the length of a path can change what a
/// program executes.
const FOLDER: &str = "arm";

/// What a program calls to run Rust that has a standard library, and so a flag, of its own.
const LOADERS: [&str; 8] =
    ["dlopen", "execv", "execve", "execvp", "popen", "posix_spawn", "posix_spawnp", "system"];

/// The one of those that `std::process` needs, and that no sanitizer's runtime has.
const STARTER: &str = "execvp";

/// It shows a use only where it is imported: a sanitizer's runtime defines its own.
const FORK: &str = "fork";

/// How the sanitizers start that map a shadow of all memory, or a heap as large.
const SHADOWING: [&str; 5] =
    ["__asan_init", "__hwasan_init", "__lsan_init", "__msan_init", "__tsan_init"];

/// The first calls the second, which the linker drops if the program has an allocator of its own.
const ALLOCATOR: &str = "__rust_alloc";
const DEFAULT_ALLOCATOR: &str = "__rdl_alloc";

/// The shared libraries that are known to hold no Rust.
const SYSTEM_LIBRARIES: [&str; 9] = [
    "ld-",
    "libc.",
    "libdl.",
    "libgcc_s.",
    "libm.",
    "libpthread.",
    "libresolv.",
    "librt.",
    "libutil.",
];

pub(crate) struct Tripwire {
    /// None if the flag cannot be found, as in a stripped binary.
    pub(crate) copy: Option<PrivateCopy>,
    /// Whether other programs or libraries may panic on its behalf, which only their words show.
    pub(crate) runs_other_code: bool,
    pub(crate) starts_programs: bool,
    pub(crate) links_ubsan: bool,
    /// Whether it has a sanitizer that keeps a shadow of all memory.
    pub(crate) has_shadow: bool,
    pub(crate) has_own_allocator: bool,
}

impl Tripwire {
    /// `program` is the private copy of `bytes`.
    pub(crate) fn lay(program: &Path, bytes: &[u8]) -> Result<Tripwire, Error> {
        // The coverage map was read from it, so this fails only where `sees_every_panic` says so.
        let Ok(elf) = ElfFile64::<Le>::parse(bytes) else {
            return Ok(Tripwire {
                copy: None,
                runs_other_code: true,
                starts_programs: true,
                links_ubsan: false,
                has_shadow: false,
                has_own_allocator: false,
            });
        };
        let (mut counters, mut loads, mut links_ubsan) = (Vec::new(), false, false);
        let (mut has_shadow, mut allocates, mut has_default_allocator) = (false, false, false);
        let mut starts_programs = false;
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            // A name that is no text is none of those that are looked for.
            let name = symbol.name().unwrap_or_default();
            if name.contains(COUNTER) && symbol.is_definition() {
                counters.push(symbol.address());
            }
            loads |= LOADERS.contains(&name);
            starts_programs |= name == STARTER || name == FORK && symbol.is_undefined();
            links_ubsan |= name.starts_with("__ubsan_handle");
            has_shadow |= SHADOWING.contains(&name);
            allocates |= name.ends_with(ALLOCATOR);
            has_default_allocator |= name.ends_with(DEFAULT_ALLOCATOR);
        }
        // What is exported is kept even if nothing calls it.
        let is_default = |name: &str| name.ends_with(DEFAULT_ALLOCATOR);
        has_default_allocator &= !elf.dynamic_symbols().any(|it| it.name().is_ok_and(is_default));
        counters.sort_unstable();
        counters.dedup();

        let write = |armed: Vec<u8>| {
            let folder = program.parent().unwrap_or(program).with_file_name(FOLDER);
            fs::create_dir(&folder).map_err(Error::io("make", &folder))?;
            PrivateCopy::write(folder.join(program.file_name().unwrap_or_default()), &armed)
        };
        Ok(Tripwire {
            copy: with_flags(&elf, &counters).map(write).transpose()?,
            runs_other_code: loads || !needs_only_system_libraries(&elf),
            starts_programs,
            links_ubsan,
            has_shadow,
            has_own_allocator: allocates && !has_default_allocator,
        })
    }
}

fn needs_only_system_libraries(elf: &ElfFile64<Le>) -> bool {
    let is_system = |name: &[u8]| SYSTEM_LIBRARIES.iter().any(|it| name.starts_with(it.as_bytes()));
    elf.import_libraries().is_ok_and(|mut libraries| {
        libraries.all(|library| library.is_ok_and(|library| is_system(library.name())))
    })
}

/// The program, with the flag set in the counters at these ascending addresses.
///
/// A counter starts as zero, and so has no bytes in the file. Its segment is therefore moved to
/// the end of the file, where it has room to grow.
fn with_flags(elf: &ElfFile64<Le>, counters: &[u64]) -> Option<Vec<u8>> {
    // A standard library without these words has no such flag.
    memmem::find(elf.data(), ABORTING.as_bytes())?;
    let holds_all = |segment: &ProgramHeader64<Le>| {
        let start = segment.p_vaddr(Le);
        let holds = |&at: &u64| at >= start && at - start < segment.p_memsz(Le);
        segment.p_type(Le) == PT_LOAD && counters.iter().all(holds)
    };
    let index = elf.elf_program_headers().iter().position(holds_all)?;
    let mut segment = elf.elf_program_headers()[index];
    let (address, align) = (segment.p_vaddr(Le), segment.p_align(Le).max(1));
    let end_of = |counter: &u64| (counter - address) as usize + COUNTER_BYTES;
    let contents = segment.data(Le, elf.data()).ok()?;
    let len = end_of(counters.last()?).max(contents.len());
    if len - contents.len() > MAX_SEGMENT_BYTES || align > MAX_SEGMENT_BYTES as u64 {
        return None;
    }

    let mut bytes = elf.data().to_vec();
    let start = ((bytes.len() as u64).next_multiple_of(align) + address % align) as usize;
    bytes.resize(start, 0);
    bytes.extend(contents);
    bytes.resize(start + len, 0);
    for counter in counters {
        bytes[start + end_of(counter) - 1] = FLAG;
    }

    (segment.p_offset, segment.p_filesz) = (U64::new(Le, start as u64), U64::new(Le, len as u64));
    let header: &FileHeader64<Le> = elf.elf_header();
    let entry = object::bytes_of(&segment);
    let at = header.e_phoff(Le) as usize + index * entry.len();
    bytes[at..at + entry.len()].copy_from_slice(entry);
    Some(bytes)
}
