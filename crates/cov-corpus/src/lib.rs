//! The novelty frontier, neighbouring inputs, generated streams and seed packs.
