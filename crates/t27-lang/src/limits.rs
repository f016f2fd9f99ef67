//! How large a module may be. Anything beyond is refused at once, by name.

/// Bytes of source. Reading stays instant, and t27's own specs are far smaller.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;

/// Levels of blocks, expressions and types inside each other. Every pass recurses on them, and
/// must fit the 2 MiB stack of a spawned thread.
pub const MAX_NESTING: usize = 100;

/// Items in a module, fields or variants in a type, and locals in scope at once. They are found
/// by linear search.
pub const MAX_NAMES: usize = 4096;

/// Scalars in one value. The model holds each of them in memory.
pub const MAX_SCALARS: usize = 1 << 16;

/// Parameters that t27b passes in registers. A function may have more.
pub const MAX_PARAMETERS: usize = 8;
