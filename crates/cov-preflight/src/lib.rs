//! A coverage campaign, its budgets, and the qualified toolchain.
