//! The scripts around rustc, which instrument some packages and not others.
//!
//! `RUSTFLAGS` would reach every package, and would displace the flags in the user's cargo
//! configuration. cargo passes `--target` only for what goes into the binary, so build scripts and
//! procedural macros are compiled as ever.
//!
//! rustc obeys the last of two flags, so ours outrank any profile and any `RUSTFLAGS`. They are
//! added twice: by a `RUSTC_WRAPPER` before the user's wrappers, since a cache must see them, and
//! by a `RUSTC` after those, which may have added flags of their own.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use cov_preflight::Toolchain;
use supervisor::Job;

use super::{Build, sanitizer};
use crate::Error;

/// The variable that passes on the user's own wrapper.
const INNER: &str = "MACROONZ_INNER_RUSTC_WRAPPER";

/// What [`Wrapper::apply`] sets.
pub(super) const VARIABLES: [&str; 4] = ["RUSTC_WRAPPER", "RUSTC", INNER, "CARGO_BUILD_BUILD_DIR"];

/// Enough of a hash to keep one user's builds apart.
const NAME_DIGITS: usize = 16;

/// The file that says that rustc itself was told to instrument a crate. It lies beside the scripts.
const STAMP: &str = r#""${0%/*}/$CARGO_PKG_NAME.$CARGO_BIN_NAME""#;

/// The packages that get more than the common flags.
#[derive(Default)]
pub(super) struct Selection<'a> {
    pub(super) instrumented: BTreeSet<&'a str>,
    /// Those with debug assertions and overflow checks, whatever their profile says.
    pub(super) checked: BTreeSet<&'a str>,
}

pub(super) struct Wrapper {
    /// The folder to build in.
    pub(super) build_dir: PathBuf,
    scripts: PathBuf,
    inner: OsString,
}

impl Wrapper {
    /// cargo does not rebuild when a wrapper changes, so each has a folder of its own. So has each
    /// choice of features: cargo gives every build the same path, where another run's could replace
    /// it before it is read. And so has each place of the workspace: cargo knows a member by its
    /// relative path, and would take the build of another checkout for fresh.
    pub(super) fn write(
        builds: &Path,
        workspace: &Path,
        build: &Build,
        toolchain: &Toolchain,
        selection: &Selection,
    ) -> Result<Wrapper, Error> {
        let sanitizing = build.sanitizer.map(|sanitizer| sanitizer.flags(toolchain)).transpose()?;
        let (sanitizing, linking) = (sanitizing.unwrap_or_default(), linking(builds, toolchain));
        let [outer, rustc] = scripts(build, toolchain, selection, &sanitizing, linking)
            .map_err(|cause| Error::io("write a wrapper in", builds)(io::Error::other(cause)))?;
        let inner = variable(build, "RUSTC_WRAPPER");
        let features: Vec<_> = build.cargo_args.iter().filter(|a| a.contains("features")).collect();
        let key = (
            workspace,
            &outer,
            &rustc,
            features,
            &inner,
            variable(build, "RUSTC_WORKSPACE_WRAPPER"),
        );
        let hash = blake3::hash(format!("{key:?}").as_bytes());
        let build_dir = builds.join(&hash.to_hex()[..NAME_DIGITS]);
        let scripts = build_dir.join("scripts");
        for (name, script) in [("rustc-wrapper", outer), ("rustc", rustc)] {
            let path = scripts.join(name);
            if !path.exists() {
                storage::write_executable(&path, script).map_err(Error::io("write", &path))?;
            }
        }
        Ok(Wrapper { build_dir, scripts, inner })
    }

    pub(super) fn apply(&self, cargo: Job) -> Job {
        let [outer, rustc] = ["rustc-wrapper", "rustc"].map(|name| self.scripts.join(name).into());
        let values = [outer, rustc, self.inner.clone(), self.build_dir.clone().into()];
        VARIABLES.iter().zip(values).fold(cargo, |job, (name, value)| job.env(name, value))
    }

    /// Whether the flags reached rustc for a package's library, or for its binary `bin`. They did
    /// not if a wrapper of the user's answered from a cache, or ran a compiler of its own choice.
    pub(super) fn instrumented(&self, package: &str, bin: Option<&str>) -> bool {
        self.scripts.join(format!("{package}.{}", bin.unwrap_or_default())).exists()
    }
}

/// As cargo would see it. To cargo, an empty wrapper is none.
fn variable(build: &Build, name: &str) -> OsString {
    let set = build.env.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.clone());
    set.or_else(|| env::var_os(name)).unwrap_or_default()
}

/// lld takes each `%` in the path of its output for a random digit. It is rustc's own choice on one
/// platform since 1.90, so there the system's linker has to do, for build scripts too.
fn linking(builds: &Path, toolchain: &Toolchain) -> Option<&'static str> {
    let minor = toolchain.release().split('.').nth(1).and_then(|minor| minor.parse().ok());
    let has_lld = toolchain.triple() == "x86_64-unknown-linux-gnu" && minor >= Some(90_u32);
    (has_lld && builds.to_string_lossy().contains('%')).then_some("-Clinker-features=-lld")
}

/// The command that makes `env!("CARGO_MANIFEST_DIR")` name the folder where the source is, in a
/// package whose manifest was generated elsewhere.
fn relocation(build: &Build) -> Result<String, shlex::QuoteError> {
    let Some(source_dir) = &build.source_dir else { return Ok(String::new()) };
    let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from);
    let manifest = std::path::absolute(&build.manifest).unwrap_or(build.manifest.clone());
    Ok(format!(
        r#"[ "$CARGO_MANIFEST_DIR/Cargo.toml" -ef {} ] && export CARGO_MANIFEST_DIR={} CARGO_MANIFEST_PATH={}"#,
        quoted(&manifest)?,
        quoted(source_dir)?,
        quoted(&source_dir.join("Cargo.toml"))?,
    ))
}

/// The `RUSTC_WRAPPER` and the `RUSTC`.
fn scripts(
    build: &Build,
    toolchain: &Toolchain,
    selection: &Selection,
    sanitizing: &sanitizer::Flags,
    linking: Option<&str>,
) -> Result<[String; 2], shlex::QuoteError> {
    let words = |flags: &[String]| shlex::try_join(flags.iter().map(String::as_str));
    let instrumented = shlex::try_join(selection.instrumented.iter().copied())?;
    let checked = shlex::try_join(selection.checked.iter().copied())?;
    let left_out = words(&build.uninstrumented)?;
    let triple = shlex::try_quote(toolchain.triple())?;
    let remap = |(copy, original): &(PathBuf, PathBuf)| {
        format!("--remap-path-prefix={}={}", copy.display(), original.display())
    };
    let copies = words(&build.copies.iter().map(remap).collect::<Vec<_>>())?;
    let relocation = relocation(build)?;
    // cargo passes its arguments in an `@` file when they are too many. A remapped path would lie
    // under no root, and a stripped binary has no coverage map.
    let script =
        |[flags, coverage_flags, sanitizing, runtime]: [&str; 4], stamp: &str, program: &str| {
            format!(
                r#"#!/bin/sh
{relocation}
is_linked= previous= is_value=
for argument do
    case $previous=$argument in
        --target={triple} | *=--target={triple}) is_linked=1 ;;
        *=@*) grep -qsx -e --target "${{argument#@}}" && is_linked=1 ;;
    esac
    previous=$argument
done
if [ "$is_linked" ]; then
    for argument do
        shift
        case $is_value:$argument in
            1:*) is_value= ;;
            :--remap-path-prefix) is_value=1 ;;
            :--remap-path-prefix=*) ;;
            *) set -- "$@" "$argument" ;;
        esac
    done
    set -- "$@" -C strip=none {copies} {flags}
    for package in {checked}; do
        [ "$package" = "$CARGO_PKG_NAME" ] || continue
        set -- "$@" -C debug-assertions=on -C overflow-checks=on
    done
    for package in {instrumented}; do
        [ "$package" = "$CARGO_PKG_NAME" ] || continue
        set -- "$@" -C instrument-coverage {coverage_flags}
        {stamp} {STAMP}
    done
    is_left_out=
    for package in {left_out}; do
        [ "$package" = "$CARGO_PKG_NAME" ] && is_left_out=1
    done
    [ "$is_left_out" ] || set -- "$@" {sanitizing}
    [ "$CARGO_BIN_NAME" ] && set -- "$@" {runtime}
fi
exec {program} "$@"
"#
            )
        };
    let (flags, coverage_flags) = (words(&build.rustc_flags)?, words(&build.coverage_flags)?);
    let rustc = toolchain.rustc().to_string_lossy();
    Ok([
        script(
            [&flags, &coverage_flags, &words(&sanitizing.compile)?, &words(&sanitizing.link)?],
            "rm -f",
            &format!(r#"${{{INNER}:+"${INNER}"}}"#),
        ),
        script([""; 4], "touch", &shlex::try_join([&*rustc].into_iter().chain(linking))?),
    ])
}
