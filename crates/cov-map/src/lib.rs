//! Reads a binary's coverage map and a profile's counters.
