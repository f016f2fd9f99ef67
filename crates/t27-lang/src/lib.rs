//! The t27 language.
