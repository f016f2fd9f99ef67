//! Proof obligations for Cranelift's mid-end rules, from its own ISLE files.
//!
//! [`Release::read`] parses and type-checks the folder of a `cranelift-codegen` crate, with our
//! declarations in place of those that its build would generate. [`Release::instances`] runs one
//! [`Rule`] on symbolic operands, at each type that it admits. Each way through the rule is a
//! [`Case`], which is right if its [`Obligation`]s hold.
//!
//! This crate knows no solver, gives no verdict, and builds and runs nothing of the folder.
//!
//! ```
//! use isle_rules::{Ending, Release};
//!
//! let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/isle/right");
//! let release = Release::read(folder.as_ref())?;
//! let rule = &release.rules()[0];
//! assert_eq!(rule.text(), "(rule (simplify (isub ty x (iconst_u ty 0))) (subsume x))");
//!
//! let instances = release.instances(rule);
//! let types: Vec<_> = instances.iter().map(|instance| instance.types()).collect();
//! assert_eq!(types, ["i8", "i16", "i32", "i64"]);
//! assert_eq!(instances[0].cases()[0].ending(), &Ending::Replaced);
//! # Ok::<(), isle_rules::Error>(())
//! ```

mod builder;
mod case;
mod clif;
mod error;
mod execute;
mod floats;
mod folder;
mod forms;
mod generated;
mod instruction;
mod obligation;
mod path;
mod program;
mod release;
mod spec;
mod types;
mod value;

pub use case::{Case, Ending, Example, Instance};
pub use error::Error;
pub use folder::Unread;
pub use obligation::Obligation;
pub use release::{Release, Rule};
