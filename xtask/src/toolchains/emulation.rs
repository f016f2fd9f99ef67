//! A later release of Rust, made of the pinned one and the real profile runtime of LLVM 23.
//!
//! It is a sysroot of scripts. Its rustc claims the later release, and links through
//! [`linker`], which lays out the program's records as LLVM 23 does. Its `llvm-profdata` is the
//! pinned one behind [`profile`], which turns each profile back into the older format. So it shows
//! that we read what that runtime writes, and nothing of a later rustc, cargo or `llvm-cov`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cli_output::Exit;
use storage::shell_word;
use toolbox::{Rustc, Tool, Toolbox};

use super::{fetch, linker, profile};

/// The flags with which the scripts call this program.
const LINK: &str = "--emulate-linker";
const MERGE: &str = "--emulate-llvm-profdata";

/// The version of the profile that LLVM 23 writes.
pub(super) const NEW_VERSION: u8 = 11;
/// The bytes of a function's record in version 10 of the profile, and in version 11.
pub(super) const OLD_RECORD: usize = 64;
pub(super) const NEW_RECORD: usize = 72;
/// Where version 11 has its new pointer. Its other new field takes the place of padding.
pub(super) const NEW_POINTER: std::ops::Range<usize> = 24..32;

pub(super) struct Emulated {
    release: &'static str,
    llvm: &'static str,
    /// Whether its programs claim a version that no reader of ours knows.
    hides_version: bool,
}

impl Emulated {
    pub(super) const RUST_1_99: Emulated =
        Emulated { release: "1.99.0", llvm: "23.1.0", hides_version: false };
    pub(super) const UNKNOWN: Emulated =
        Emulated { release: "1.999.0", llvm: "99.1.0", hides_version: true };

    /// Makes the sysroot, and returns it.
    pub(super) fn lay_out(&self, pin: &Rustc, sysroot: &Path) -> Result<PathBuf> {
        let Emulated { release, llvm, hides_version } = self;
        let word = |path: &Path| shell_word(path);
        let toolbox = Toolbox::from_env()?.for_rustc(pin.clone());
        let (profdata, cov) = (toolbox.ensure(Tool::LlvmProfdata)?, toolbox.ensure(Tool::LlvmCov)?);
        let (profdata, cov) = (word(profdata.path()), word(cov.path()));
        let (rustc, here) = (word(&pin.sysroot().join("bin/rustc")), word(sysroot));
        let (xtask, runtime) = (word(&std::env::current_exe()?), word(&fetch::profile_runtime()?));

        let compiler = format!(
            r#"case $* in
    -vV) {rustc} -vV | sed 's/^release: .*/release: {release}/; s/^LLVM version: .*/LLVM version: {llvm}/' ;;
    --print=sysroot) echo {here} ;;
    *) exec {rustc} "$@" -Clinker={here}/libexec/cc ;;
esac"#
        );
        let claim = format!(r#"[ "$1" = --version ] && exec echo LLVM version {llvm}"#);
        let own = Path::new("lib/rustlib").join(pin.host());
        let link = format!(r#"exec {xtask} toolchains {LINK} {runtime} {hides_version} "$@""#);
        let merge = format!(r#"exec {xtask} toolchains {MERGE} {profdata} "$@""#);
        for (path, script) in [
            ("bin/rustc".into(), compiler),
            ("libexec/cc".into(), link),
            (own.join("bin/llvm-profdata"), format!("{claim}\n{merge}")),
            (own.join("bin/llvm-cov"), format!("{claim}\nexec {cov} \"$@\"")),
        ] {
            let path = sysroot.join(path);
            fs::create_dir_all(path.parent().unwrap_or(sysroot))?;
            storage::write_executable(&path, format!("#!/bin/sh\n{script}\n"))?;
        }
        for path in ["bin/cargo".into(), own.join("lib")] {
            symlink(pin.sysroot().join(&path), sysroot.join(&path))?;
        }
        Ok(sysroot.into())
    }
}

/// Does the work of a script, if one has called.
pub(super) fn act(flags: &[OsString]) -> Result<Option<Exit>> {
    match flags {
        [role, runtime, hides_version, arguments @ ..] if role == LINK => {
            linker::link(runtime.as_ref(), hides_version == "true", arguments)?;
        }
        [role, tool, arguments @ ..] if role == MERGE => profile::merge(tool.as_ref(), arguments)?,
        _ => return Ok(None),
    }
    Ok(Some(Exit::Clean))
}
