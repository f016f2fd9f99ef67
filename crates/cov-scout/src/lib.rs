//! What is linked into a fuzz target: the macro and the mutation loop.
