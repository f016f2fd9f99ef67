//! Why a folder gives no rules.

use std::io;
use std::path::PathBuf;

/// Why [`Release::read`](crate::Release::read) failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a folder cannot be read, or is past a limit of size.
    #[error("cannot read `{}`: {cause}", path.display())]
    Unreadable {
        /// Which.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// The folder has no `src/prelude_opt.isle`.
    #[error(
        "`{}` has no `src/prelude_opt.isle`: give a `cranelift-codegen` crate, or \
         `cranelift/codegen` of a wasmtime checkout",
        .0.display()
    )]
    NotCranelift(PathBuf),
    /// A file is no ISLE, has a declaration that does not type-check, or is past a limit.
    #[error("{}:{line}:{column}: {message}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// The column, from 1.
        column: usize,
        /// What is wrong there.
        message: String,
    },
}
