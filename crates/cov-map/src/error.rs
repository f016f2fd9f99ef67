//! The crate's error type.

/// Why a binary or a profile was not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is not a program of the one kind that is read.
    #[error("it is not a 64-bit little-endian ELF program")]
    NotElf,

    /// The program lacks a section that source coverage adds.
    #[error("it has no section `{section}`: build it with `-C instrument-coverage`, unstripped")]
    #[non_exhaustive]
    NotInstrumented {
        /// That section.
        section: &'static str,
    },

    /// A version field has a value that is not known.
    #[error("its {format} has version {found}, which is not known; the newest known is {known}")]
    #[non_exhaustive]
    Version {
        /// Whose field it is.
        format: &'static str,
        /// Its value.
        found: u64,
        /// The newest value that is known.
        known: u64,
    },

    /// It uses a feature that stable rustc does not.
    #[error("it has {0}, which source coverage on stable rustc does not")]
    Unsupported(&'static str),

    /// It is cut short, or contradicts itself.
    #[error("its {part} is malformed: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// Which part.
        part: &'static str,
        /// How.
        cause: &'static str,
    },

    /// The profile is empty, or some other program wrote it.
    #[error("it holds no profile of this program")]
    NoProfile,
}
