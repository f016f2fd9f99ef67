//! Proves rewrite and lowering rules with an SMT solver.
