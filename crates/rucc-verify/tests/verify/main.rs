//! The library and the program, with the real z3.

mod cache;
mod faults;
mod fixtures;
mod library;
mod program;
mod support;
