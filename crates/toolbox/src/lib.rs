//! Finds the outside tools, checks their versions, and installs the pinned ones.
//!
//! A flag names a tool first. Then comes the tool folder, then `PATH`, where `NAME-MAJOR` counts
//! too; in both, a version other than the pin counts as missing. The tool folder holds one
//! folder `NAME-VERSION` for each finished install. The LLVM tools must have the major version of
//! rustc's LLVM, and are looked for in its sysroot before `PATH`.
//!
//! This crate runs a tool only to ask its version; using it is the caller's business. It
//! installs nothing unless asked to, and never needs root.
//!
//! ```
//! use toolbox::{Error, Tool, Toolbox};
//!
//! match Toolbox::from_env()?.find(Tool::Zig, None) {
//!     Ok(zig) => assert_eq!(zig.version(), Tool::Zig.pin()),
//!     Err(missing @ Error::Missing { .. }) => {
//!         assert!(missing.to_string().contains("macroonz tools install zig"));
//!     }
//!     Err(other) => return Err(other),
//! }
//! # Ok::<(), Error>(())
//! ```

mod error;
mod fetch;
mod find;
mod found;
mod install;
mod rustc;
mod source;
mod tool;
mod toolbox;
mod version;
mod wheel;

pub use error::{Error, Flaw};
pub use found::Found;
pub use rustc::Rustc;
pub use tool::Tool;
pub use toolbox::{Toolbox, cache_folder};
