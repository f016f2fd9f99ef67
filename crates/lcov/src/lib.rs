//! Reads LCOV tracefiles.
