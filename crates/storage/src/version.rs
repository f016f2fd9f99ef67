//! The version that every stored format carries.

use std::fmt::Display;

/// A file's version that is not the one which this release reads.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this program reads format {known}, not {found}")]
#[non_exhaustive]
pub struct OtherVersion {
    /// What the file says.
    pub found: String,
    /// The version that this release reads.
    pub known: u32,
}

/// Refuses a version other than `known`. A reader asks before it looks at the rest of a file,
/// since another version may have any shape.
///
/// ```
/// assert_eq!(storage::check_version("1", 1), Ok(()));
/// let refusal = storage::check_version(-2, 1).unwrap_err();
/// assert_eq!(refusal.to_string(), "this program reads format 1, not -2");
/// ```
pub fn check_version(found: impl Display, known: u32) -> Result<(), OtherVersion> {
    let found = found.to_string();
    if found.parse() == Ok(known) { Ok(()) } else { Err(OtherVersion { found, known }) }
}
