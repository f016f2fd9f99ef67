//! Builds a subject with source coverage, and observes one supervised run.
