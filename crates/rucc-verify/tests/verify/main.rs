//! The library and the program, with the real z3.

mod account;
mod advice;
mod cache;
mod faults;
mod fixtures;
mod formats;
mod goals;
mod help;
mod isle;
mod library;
mod machine;
mod outputs;
mod program;
mod second;
mod support;
