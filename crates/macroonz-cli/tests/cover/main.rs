//! `macroonz cover`, as a user runs it, on the real compiler and LLVM tools.

mod accounts;
mod folders;
mod habits;
mod package;
mod panics;
mod places;
mod points;
mod search;
mod stored;
#[expect(dead_code, reason = "the rest serves the tests of t27")]
#[path = "../cli/support.rs"]
mod support;
mod targets;
mod verdicts;
