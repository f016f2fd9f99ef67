//! A coverage-guided run: inputs are proposed, and a fresh process confirms each.
