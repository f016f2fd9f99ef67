//! The crate's error type.

use std::io;
use std::path::PathBuf;

use crate::ready::{KNOWN_LLVM, RELEASE_OF_NEWEST_LLVM};

/// Why a campaign was not read, or cannot run on this host.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A campaign file was refused.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// Why.
        cause: Box<Error>,
    },

    /// A file or folder could not be read.
    #[error("{0}")]
    Io(io::Error),

    /// The text is not TOML, or has a key or a value that a campaign cannot have. It names the line.
    #[error("{0}")]
    Syntax(String),

    /// The campaign is in a version of the format that is not known.
    #[error("this is a campaign of version {found}, and only {} is known", crate::file::VERSION)]
    #[non_exhaustive]
    Version {
        /// That version.
        found: u32,
    },

    /// The campaign declares what cannot be.
    #[error("the campaign's `{key}` is wrong: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// The key, as in a campaign file.
        key: &'static str,
        /// Why, in words.
        cause: String,
    },

    /// The campaign names an encoder that the caller does not have.
    #[error(
        "the campaign needs version {version} of the encoder {name:?}, which this program lacks"
    )]
    #[non_exhaustive]
    UnknownEncoder {
        /// Its name.
        name: String,
        /// Its version.
        version: u32,
    },

    /// The compiler is a nightly, a beta or a local build.
    #[error(
        "rustc {found} is not a stable release: run `rustup toolchain install {wanted}`, \
         and set RUSTUP_TOOLCHAIN={wanted}"
    )]
    #[non_exhaustive]
    NotStable {
        /// Its release.
        found: String,
        /// The release that the campaign demands, or `stable`.
        wanted: String,
    },

    /// The compiler is not the release that the campaign demands.
    #[error(
        "the campaign demands rustc {wanted}, and this is {found}: \
         run `rustup toolchain install {wanted}`, and set RUSTUP_TOOLCHAIN={wanted}"
    )]
    #[non_exhaustive]
    OtherRelease {
        /// Its release.
        found: String,
        /// The release that the campaign demands.
        wanted: String,
    },

    /// The compiler's LLVM is older than any whose profiles the direct reader knows.
    #[error(
        "rustc {release} has LLVM {llvm_major}, and coverage needs LLVM {} or later, as in Rust \
         1.85: run `rustup toolchain install stable`, and set RUSTUP_TOOLCHAIN=stable",
        KNOWN_LLVM.start()
    )]
    #[non_exhaustive]
    OldLlvm {
        /// The compiler's release.
        release: String,
        /// The major version of its LLVM.
        llvm_major: u32,
    },

    /// The compiler's LLVM is newer than any whose profiles the direct reader knows.
    #[error(
        "rustc {release} has LLVM {llvm_major}, and this macroonz knows the profiles of LLVM {} to \
         {}: update macroonz; or run `rustup toolchain install {RELEASE_OF_NEWEST_LLVM}`, and set \
         RUSTUP_TOOLCHAIN={RELEASE_OF_NEWEST_LLVM}; or pass `--campaign` a file that says \
         `reader = \"llvm\"`, which is slower",
        KNOWN_LLVM.start(),
        KNOWN_LLVM.end()
    )]
    #[non_exhaustive]
    UnknownLlvm {
        /// The compiler's release.
        release: String,
        /// The major version of its LLVM.
        llvm_major: u32,
    },

    /// An LLVM tool is missing, or is not of the compiler's LLVM.
    #[error(
        "rustc {release} needs the tools of LLVM {llvm_major} \
         (`rustup component add llvm-tools` has them): {cause}"
    )]
    #[non_exhaustive]
    LlvmTools {
        /// The compiler's release.
        release: String,
        /// The major version of its LLVM.
        llvm_major: u32,
        /// What was found instead.
        cause: Box<toolbox::Error>,
    },

    /// The compiler or the tool folder could not be identified, or this program was interrupted.
    #[error(transparent)]
    Toolbox(#[from] toolbox::Error),
}
