//! The `RUSTC_WRAPPER` that instruments some packages and not others.
//!
//! `RUSTFLAGS` would reach every package, and would displace the flags in the user's cargo
//! configuration. cargo passes `--target` only for what goes into the binary, so build scripts and
//! procedural macros are compiled as ever.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::Build;
use crate::Error;

/// The variable that passes on the user's own wrapper.
pub(super) const INNER: &str = "MACROONZ_INNER_RUSTC_WRAPPER";

/// Enough of a hash to keep one user's builds apart.
const NAME_DIGITS: usize = 16;

/// Gives a folder to build in, and the wrapper. cargo does not rebuild when a wrapper changes, so
/// each has a folder of its own. So has each choice of features: cargo gives every build the same
/// path, where another run's could replace it before it is read.
pub(super) fn write(
    builds: &Path,
    build: &Build,
    instrumented: &BTreeSet<&str>,
) -> Result<(PathBuf, PathBuf), Error> {
    let script = script(build, instrumented)
        .map_err(|cause| Error::io("write a wrapper in", builds)(io::Error::other(cause)))?;
    let features = build.cargo_args.iter().filter(|arg| arg.contains("features"));
    let key = features.fold(script.clone(), |key, arg| key + arg);
    let dir = builds.join(&blake3::hash(key.as_bytes()).to_hex()[..NAME_DIGITS]);
    let path = dir.join("rustc-wrapper");
    if !path.exists() {
        storage::write_executable(&path, script).map_err(Error::io("write", &path))?;
    }
    Ok((dir, path))
}

fn script(build: &Build, instrumented: &BTreeSet<&str>) -> Result<String, shlex::QuoteError> {
    let words = |flags: &[String]| shlex::try_join(flags.iter().map(String::as_str));
    let (rustc_flags, coverage_flags) = (words(&build.rustc_flags)?, words(&build.coverage_flags)?);
    let packages = shlex::try_join(instrumented.iter().copied())?;
    Ok(format!(
        r#"#!/bin/sh
for argument do
    [ "$argument" = --target ] || continue
    set -- "$@" {rustc_flags}
    for package in {packages}; do
        [ "$package" = "$CARGO_PKG_NAME" ] && set -- "$@" -C instrument-coverage {coverage_flags}
    done
    break
done
exec ${{{INNER}:+"${INNER}"}} "$@"
"#
    ))
}
