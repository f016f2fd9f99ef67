//! The program, as a user runs it, on the real tools.

mod account;
mod commands;
mod faults;
mod help;
mod lab;
mod reach;
mod support;
mod tutorials;
