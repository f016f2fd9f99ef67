//! Runs on the real engines, and on the model with faults put into it.

mod account;
mod baseline;
mod fixtures;
mod format;
mod issues;
mod page;
mod runs;
mod shards;
mod stored;
mod support;
mod triggers;
