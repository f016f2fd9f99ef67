//! Reads, expands, sorts and evaluates rules and models.
