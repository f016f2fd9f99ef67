//! Builds a cargo-fuzz target against the scout, and drives the scout.
