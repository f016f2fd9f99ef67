//! The supervisor against real processes.

mod conversation;
mod jobs;
mod limits;
mod scratch;
mod signals;
mod support;
