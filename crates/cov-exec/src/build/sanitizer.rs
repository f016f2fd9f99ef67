//! Building with a sanitizer on stable rustc, which ships the runtime and has no flag for it.

use std::fs;

use cov_preflight::Toolchain;

use crate::Error;

/// A checker that is compiled into a subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sanitizer {
    /// AddressSanitizer, for accesses out of bounds and after a free.
    Address,
}

impl Sanitizer {
    /// The variable, and its value, under which a subject with this limit on memory should run.
    ///
    /// Signals and failed allocations are left to end it as they would without the sanitizer, and
    /// addresses in a report to [`Backtrace`](crate::Backtrace).
    pub fn options(self, memory_limit: u64) -> (&'static str, String) {
        let options = format!(
            "symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:detect_leaks=0:\
             detect_odr_violation=0:allocator_may_return_null=1:max_allocation_size_mb={}:\
             quarantine_size_mb=16:malloc_context_size=0",
            (memory_limit >> 20).max(1)
        );
        ("ASAN_OPTIONS", options)
    }

    /// They must come after the flags for coverage, or each check would count as a branch.
    pub(super) fn flags(self, toolchain: &Toolchain) -> Result<Vec<String>, Error> {
        let sysroot = toolchain.rustc().ancestors().nth(2).unwrap_or(toolchain.rustc());
        let folder = sysroot.join("lib/rustlib").join(toolchain.triple()).join("lib");
        let files = fs::read_dir(&folder).map_err(Error::io("list", &folder))?;
        let mut files = files.flatten().map(|entry| entry.path().to_string_lossy().into_owned());
        let runtime = files.find(|file| file.ends_with("_rt.asan.a")).ok_or_else(|| {
            let cause = "this toolchain ships none; those of rustup do, on x86-64 and AArch64";
            Error::io("find AddressSanitizer's runtime in", &folder)(std::io::Error::other(cause))
        })?;
        // With several units, the pass would run again in ThinLTO, and rustc would crash.
        let compile =
            ["-Ccodegen-units=1", "-Cpasses=asan", "-Cllvm-args=-force-attribute=sanitize_address"];
        let link = ["-Wl,--whole-archive", &runtime, "-Wl,--no-whole-archive"];
        let link =
            link.into_iter().chain(["-lm", "-lc", "-lgcc_s", "-lresolv", "-Wl,--export-dynamic"]);
        let link = link.map(|argument| format!("-Clink-arg={argument}"));
        Ok(compile.map(String::from).into_iter().chain(link).collect())
    }
}
