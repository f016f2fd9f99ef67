//! The supervisor against real processes.

mod jobs;
mod limits;
mod scratch;
mod signals;
mod support;
