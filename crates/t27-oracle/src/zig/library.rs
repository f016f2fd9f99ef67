//! A view of zig's library in which a failed assertion is cheap to compile.
//!
//! Each assertion makes zig compile its formatting code anew, which is nearly half of all its work
//! on a case. The view is a folder of links to the real library, but for
//! `std/debug.zig`, whose `print` first offers its arguments to the test runner.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use supervisor::{Job, Scratch};

use crate::error::Error;
use crate::incident::{Incident, Incidents};
use crate::process;

const PRINT: &str = "\npub fn print(comptime fmt: []const u8, args: anytype) void {\n";
const PRINT_WITH_HOOK: &str = "
pub inline fn print(comptime fmt: []const u8, args: anytype) void {
    if (@hasDecl(root, \"printIntegers\") and comptime root.printsIntegers(fmt, @TypeOf(args))) {
        return root.printIntegers(args[0], args[1]);
    }
    if (@hasDecl(root, \"printNothing\") and comptime root.printsOperands(fmt, @TypeOf(args))) {
        return root.printNothing();
    }
    printAnything(fmt, args);
}
fn printAnything(comptime fmt: []const u8, args: anytype) void {
";

/// `zig env` only prints a few paths.
const ENV_DEADLINE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(super) struct Library {
    folder: PathBuf,
}

impl Library {
    /// Makes the view under `cache`, unless it is there. Gives none where zig's library is not
    /// as expected: batches are then slower, and no different.
    pub(super) fn prepare(
        zig: &Path,
        cache: &Path,
        incidents: &Incidents,
    ) -> Result<Option<Self>, Error> {
        let scratch = Scratch::new_in(cache)?;
        let job = Job::new(zig).arg("env").current_dir(scratch.path()).deadline(ENV_DEADLINE);
        let env = job.env("ZIG_GLOBAL_CACHE_DIR", scratch.path()).run()?;
        if process::crashed(env.exit) {
            incidents.add(Incident::Crash(process::describe("zig env", &env)));
        }
        let library = lib_dir(&String::from_utf8_lossy(&env.stdout))
            .ok_or_else(|| io::Error::other("`zig env` names no library"))
            .and_then(|real| Self::make(&scratch.path().join(real), scratch.path(), cache));
        Ok(library
            .inspect_err(|cause| incidents.warn(format!("batches will be slower: {cause}")))
            .ok())
    }

    fn make(real: &Path, scratch: &Path, cache: &Path) -> io::Result<Self> {
        let real = real.canonicalize()?;
        let debug = fs::read_to_string(real.join("std/debug.zig"))?;
        if !debug.contains(PRINT) {
            return Err(io::Error::other("std.debug.print is not as in zig 0.16"));
        }
        let debug = debug.replacen(PRINT, PRINT_WITH_HOOK, 1);
        let mut key = blake3::Hasher::new();
        key.update(real.as_os_str().as_encoded_bytes()).update(debug.as_bytes());
        let library = Self { folder: cache.join(&key.finalize().to_hex()[..16]) };
        if library.lib_dir().exists() {
            return Ok(library);
        }
        let draft = Self { folder: scratch.join("draft") };
        link_all_but("std", &real, &draft.lib_dir())?;
        link_all_but("debug.zig", &real.join("std"), &draft.lib_dir().join("std"))?;
        fs::write(draft.lib_dir().join("std/debug.zig"), debug)?;
        match fs::rename(&draft.folder, &library.folder) {
            // Another process may have made the same view meanwhile.
            Err(error) if !library.lib_dir().exists() => Err(error),
            _ => Ok(library),
        }
    }

    pub(super) fn lib_dir(&self) -> PathBuf {
        self.folder.join("lib")
    }

    /// zig's cache cannot tell the view from the real library, so each has its own.
    pub(super) fn global_cache(&self) -> PathBuf {
        self.folder.join("cache")
    }
}

fn lib_dir(env: &str) -> Option<&str> {
    env.lines().find_map(|line| line.trim().strip_prefix(".lib_dir = \"")?.strip_suffix("\","))
}

fn link_all_but(name: &str, real: &Path, view: &Path) -> io::Result<()> {
    fs::create_dir_all(view)?;
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        if entry.file_name() != name {
            process::symlink(entry.path(), view.join(entry.file_name()))?;
        }
    }
    Ok(())
}
