//! The oracle, on the real t27c and zig. Scripts stand in only for faults, and for t27b.

mod back_ends;
mod batching;
mod classes;
mod conformance;
mod faults;
mod incidents;
mod own;
mod samples;
mod sites;
mod stored;
mod support;
mod t27b;
mod values;
