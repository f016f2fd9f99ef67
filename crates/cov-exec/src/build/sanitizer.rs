//! Building with a sanitizer on stable rustc, which ships the runtime and has no flag for it.

use std::fs;

use cov_preflight::Toolchain;

use crate::{Error, Limits, Subject};

const VARIABLE: &str = "ASAN_OPTIONS";

/// The runtime's symbols, for shared libraries, and none of Rust's. To export all would keep the
/// default allocator in a program that has another, and so hide that it has.
const EXPORTS: [&str; 3] = [
    "-Wl,--export-dynamic-symbol=[a-z]*",
    "-Wl,--export-dynamic-symbol=_[_a-z][a-qs-z_]*",
    "-Wl,--export-dynamic-symbol=_Z[dn]*",
];

/// Freed memory is kept from reuse up to so many MiB: AddressSanitizer's default, and a size for
/// where that would crowd the limit.
const QUARANTINE_MIB: u64 = 256;
const SMALL_QUARANTINE_MIB: u64 = 16;

/// Small blocks take several times their size in the quarantine.
const LIMIT_PER_QUARANTINE: u64 = 8;

/// A checker that is compiled into a subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sanitizer {
    /// AddressSanitizer, for accesses out of bounds and after a free.
    Address,
}

/// What rustc needs for a sanitizer.
#[derive(Default)]
pub(super) struct Flags {
    /// For each crate. They must come after those for coverage, or each check would count as a
    /// branch.
    pub(super) compile: Vec<String>,
    /// For the binary alone.
    pub(super) link: Vec<String>,
}

impl Sanitizer {
    /// The variable, and its value, under which a subject with this limit on memory should run.
    ///
    /// Signals and failed allocations are left to end it as they would without the sanitizer, and
    /// addresses in a report to [`Backtrace`](crate::Backtrace). The sanitizer's own limit on what
    /// it maps stands in for the [limit on data](Limits::with_data). That counts the frames which
    /// it keeps after their return, so those of a thread are kept smaller than its stack.
    pub fn options(self, memory_limit: u64) -> (&'static str, String) {
        let options = format!(
            "symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:detect_leaks=0:\
             detect_odr_violation=0:allocator_may_return_null=1:mmap_limit_mb={}:\
             detect_stack_use_after_return=1:max_uar_stack_size_log=17:abort_on_error=1:\
             {}",
            Limits::data_for(memory_limit) >> 20,
            last_options(self.small_quarantine(memory_limit).unwrap_or(QUARANTINE_MIB))
        );
        (VARIABLE, options)
    }

    /// The MiB of freed memory that it watches under this limit, if that is less than its default.
    pub fn small_quarantine(self, memory_limit: u64) -> Option<u64> {
        (memory_limit >> 20 < QUARANTINE_MIB * LIMIT_PER_QUARANTINE).then_some(SMALL_QUARANTINE_MIB)
    }

    /// The variable, and its value, for a process of `subject` that runs many inputs. That would
    /// fill any quarantine, and nobody reads its warnings, so a refused allocation must end it.
    pub fn options_for_many(self, subject: &Subject) -> Option<(&'static str, String)> {
        let (_, options) = subject.env().into_iter().find(|(name, _)| *name == VARIABLE)?;
        let [large, small] = [QUARANTINE_MIB, SMALL_QUARANTINE_MIB].map(last_options);
        // A leak at its exit would name no input.
        let own = ":allocator_may_return_null=0:leak_check_at_exit=0";
        Some((VARIABLE, options.replacen(&large, &small, 1) + own))
    }

    pub(super) fn flags(self, toolchain: &Toolchain) -> Result<Flags, Error> {
        let sysroot = toolchain.rustc().ancestors().nth(2).unwrap_or(toolchain.rustc());
        let folder = sysroot.join("lib/rustlib").join(toolchain.triple()).join("lib");
        let files = fs::read_dir(&folder).map_err(Error::io("list", &folder))?;
        let mut files =
            files.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
        let runtime = files.find(|file| file.ends_with("_rt.asan.a")).ok_or_else(|| {
            let cause = "this toolchain ships none; those of rustup do, on x86-64 and AArch64";
            Error::io("find AddressSanitizer's runtime in", &folder)(std::io::Error::other(cause))
        })?;
        let compile = [
            // With several units, the pass would run again in ThinLTO, and rustc would crash.
            "-Ccodegen-units=1",
            // Unoptimised, no function gets the attribute, and no scope is marked.
            "-Copt-level=3",
            "-Cpasses=asan",
            "-Cllvm-args=-force-attribute=sanitize_address",
            "-Cllvm-args=-asan-use-after-scope",
        ];
        // As a library, it comes before the C library. After that, GNU ld fails on its thread-locals.
        let runtime = [
            format!("-Lnative={}", folder.display()),
            format!("-lstatic:+whole-archive,+verbatim={runtime}"),
        ];
        let rest = ["-lm", "-lc", "-lgcc_s", "-lresolv"].into_iter().chain(EXPORTS);
        let link = runtime.into_iter().chain(rest.map(|argument| format!("-Clink-arg={argument}")));
        Ok(Flags { compile: compile.map(String::from).into(), link: link.collect() })
    }
}

fn last_options(quarantine_mib: u64) -> String {
    format!("quarantine_size_mb={quarantine_mib}:malloc_context_size=0")
}
