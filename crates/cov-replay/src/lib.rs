//! Failure fingerprints, reduction and replay.
