//! What a run did not check, and what that means for it.

use std::fmt;
use std::path::{Path, PathBuf};

use super::standing::Standing;

/// Why something has no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Omission {
    /// The rules of a file that no `FILE:LINE` names.
    OtherLines,
    /// Rules that another path names too. They count once.
    Duplicate,
    /// A subfolder that holds rule files, or may.
    Subfolder,
    /// A file that begins with a rule, and whose name says that it is no rule file.
    OtherName,
    /// A model that has no rule file, and that no other model includes.
    UnusedModel,
    /// A file that seems meant as a rule file, and is not named `*.rules`.
    Misnamed,
    /// A pipe, a device, or a folder without rule files, that is named `*.rules`.
    NotAFile,
    /// A folder that cannot be listed.
    Unreadable,
    /// A folder that was given, and that adds nothing to the run.
    EmptyFolder,
    /// A rule file whose rules could not be had. Its [`error`](super::FileAccount::error) says why.
    Unread,
    /// A rule file that the run did not get to.
    NotReached,
}

impl Omission {
    /// Whether the user chose it: by a line, by a name, or by giving a folder, which stands only
    /// for the `*.rules` directly in it. Any other omission fails the run.
    pub fn is_chosen(self) -> bool {
        self.standing().is_none()
    }

    /// One word, as in the JSON report.
    pub fn name(self) -> &'static str {
        match self {
            Omission::OtherLines => "other-lines",
            Omission::Duplicate => "duplicate",
            Omission::Subfolder => "subfolder",
            Omission::OtherName => "other-name",
            Omission::UnusedModel => "unused-model",
            Omission::Misnamed => "misnamed",
            Omission::NotAFile => "not-a-file",
            Omission::Unreadable => "unreadable",
            Omission::EmptyFolder => "empty-folder",
            Omission::Unread => "unread",
            Omission::NotReached => "not-reached",
        }
    }

    /// The best that a run with this omission can stand, if it cannot pass.
    pub(super) fn standing(self) -> Option<Standing> {
        use Omission::*;
        match self {
            OtherLines | Duplicate | Subfolder | OtherName | UnusedModel => None,
            EmptyFolder | Unread => Some(Standing::Refused),
            Misnamed | NotAFile | Unreadable | NotReached => Some(Standing::Unchecked),
        }
    }
}

/// A file or a folder that was not checked, or not whole. It displays as `PATH: message`.
#[derive(Clone, Debug)]
pub struct LeftOut {
    path: PathBuf,
    why: Omission,
    message: String,
}

impl LeftOut {
    pub(super) fn new(path: &Path, why: Omission, message: impl Into<String>) -> LeftOut {
        LeftOut { path: path.into(), why, message: message.into() }
    }

    /// The file or the folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kind of reason.
    pub fn why(&self) -> Omission {
        self.why
    }

    /// The reason in words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.message)
    }
}
