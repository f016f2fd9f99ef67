//! The three checkers behind one crate.
