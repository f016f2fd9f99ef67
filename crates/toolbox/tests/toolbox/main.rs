//! The toolbox against the real tools, and against scripts that stand in for broken ones.

mod find;
mod install;
mod llvm;
mod support;
