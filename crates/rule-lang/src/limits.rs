//! What is refused for its size alone. Real rule sets stay far below each of these.

/// The most bytes in a rule or model file: some 40,000 rules, whose syntax trees fit in memory.
pub(crate) const MAX_FILE_BYTES: usize = 8 << 20;

/// A model that has this many bytes, over all its files, may include no further one.
pub(crate) const MAX_MODEL_BYTES: usize = MAX_FILE_BYTES;

/// The most files in one model, and with that the longest chain of includes.
pub(crate) const MAX_MODEL_FILES: usize = 256;

/// The deepest nesting of parentheses. Syntax trees are walked by recursion.
pub(crate) const MAX_NESTING: usize = 128;

/// The deepest nesting once the model is expanded. Expansion recurses, and must fit in the
/// 2 MiB stack of a spawned thread in an unoptimised build.
pub(crate) const MAX_EXPANSION_DEPTH: usize = 256;

/// The most subterms visited in expanding one rule: a few milliseconds of work.
pub(crate) const MAX_EXPANSION_STEPS: usize = 100_000;

/// The most operations in one clause of a rule, were every shared subterm written out. Solvers
/// flatten sums and products, so sharing does not save them from a macro that doubles.
pub(crate) const MAX_WRITTEN_OUT: u64 = 1_000_000;

/// The most errors listed for one file. Past that it is not the kind of file it was taken for.
pub(crate) const MAX_DIAGNOSTICS: usize = 1000;

/// The most subterms that `widths` may copy in one file: about what the largest file holds.
pub(crate) const MAX_COPIED_FORMS: usize = 2_000_000;

/// The most loads and stores of a byte in one term: those of the widest bitvector, twice. Each
/// of a replacement is compared with each of its pattern.
pub(crate) const MAX_ACCESSES: usize = 2048;

/// Subterms visited in all, to learn whether a pattern's variables could have other widths. That
/// doubles with each bare operand of one operation, and a real one has a few.
pub(crate) const MAX_PROBED_SUBTERMS: usize = 400_000;
