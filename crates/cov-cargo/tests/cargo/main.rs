//! Real cargo-fuzz projects, built by the real cargo and searched by real scouts.

mod building;
mod failures;
mod searching;
mod starting;
mod support;
