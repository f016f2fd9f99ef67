//! `cargo xtask toolchains`: coverage fuzzing with other releases of Rust than ours.
//!
//! A user's toolchain compiles the scout, writes the profiles and brings the LLVM tools, so the
//! tests, which have only the pinned one, cannot vouch for any other. Each setup here is a folder
//! of programs that goes first on `PATH`, under which a copy of a small project is fuzzed.

mod emulation;
mod fetch;
mod linker;
mod profile;
mod trial;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use cli_output::{Exit, line, note};
use supervisor::{Job, Scratch};
use toolbox::Rustc;

use emulation::Emulated;
use trial::Trial;
use xtask::workspace;

const DEFAULT_SETUPS: [&str; 6] =
    ["1.85", "1.90", "pin", "emulated-1.99", "emulated-unknown", "sccache"];

/// Fuzz a binary and a cargo-fuzz project with several releases of Rust.
#[derive(Parser)]
#[command(name = "cargo xtask toolchains", no_binary_name = true)]
struct Options {
    /// One of the defaults, or any toolchain of rustup's, such as `stable`
    #[arg(value_name = "SETUP", default_values = DEFAULT_SETUPS)]
    setups: Vec<String>,
    /// The program to try [default: a dev build]
    #[arg(long, value_name = "FILE")]
    macroonz: Option<PathBuf>,
}

/// What a project is built with.
enum Setup {
    /// The toolchain in this folder, which must do all that ours does.
    Supported(PathBuf),
    /// One whose profiles only its own LLVM tools can read.
    Unknown(PathBuf),
    /// A toolchain, and the `sccache` to put in front of it.
    Cached(PathBuf, PathBuf),
}

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    if let Some(exit) = emulation::act(flags)? {
        return Ok(exit);
    }
    let Options { setups, macroonz } = Options::parse_from(flags);
    let macroonz = match macroonz {
        Some(path) => std::path::absolute(path)?,
        None => workspace::build_in("dev", "macroonz-cli", "macroonz")?,
    };
    let mut worst = Exit::Clean;
    for name in setups {
        note(format!("Trying {name}"));
        let scratch = Scratch::new()?;
        let setup = Setup::named(&name, &scratch.path().join("toolchain"));
        let setup = setup.with_context(|| format!("cannot set up {name}"))?;
        let (Setup::Supported(sysroot) | Setup::Unknown(sysroot) | Setup::Cached(sysroot, _)) =
            &setup;
        let rustc = Rustc::ask(&Job::new(sysroot.join("bin/rustc")))?;
        let trial = Trial::new(&macroonz, sysroot, scratch.path())?;
        let result = match &setup {
            Setup::Supported(_) => trial.of_supported_release(),
            Setup::Unknown(_) => trial.of_unknown_format(),
            Setup::Cached(_, sccache) => trial.under_cache(sccache),
        };
        let name = format!("{name} (rustc {}, LLVM {})", rustc.release(), rustc.llvm_major());
        match result {
            Ok(()) => line(format!("{name}: works")),
            Err(cause) if supervisor::interrupted() => return Err(cause),
            Err(cause) => {
                line(format!("{name}: FAILS: {cause:#}"));
                worst = Exit::Finding;
            }
        }
    }
    Ok(worst)
}

impl Setup {
    /// An emulated toolchain is made in `folder`.
    fn named(name: &str, folder: &Path) -> Result<Setup> {
        let pin = || Rustc::ask(&Job::new("rustc").current_dir(workspace::root()));
        Ok(match name {
            "pin" => Setup::Supported(pin()?.sysroot().into()),
            "emulated-1.99" => Setup::Supported(Emulated::RUST_1_99.lay_out(&pin()?, folder)?),
            "emulated-unknown" => Setup::Unknown(Emulated::UNKNOWN.lay_out(&pin()?, folder)?),
            "sccache" => Setup::Cached(pin()?.sysroot().into(), fetch::sccache()?),
            release => Setup::Supported(fetch::rust(release, pin()?.host())?),
        })
    }
}
