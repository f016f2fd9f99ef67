//! The source of `cov-scout`, carried inside this program and written out as `libfuzzer-sys`.

use std::path::Path;

use cargo_metadata::semver::Version;

use super::write;
use crate::Error;

macro_rules! sources {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../cov-scout/src/", $path)))),*]
    };
}

/// A file that is missing here fails every build of a target, and so every test.
const SOURCES: &[(&str, &str)] = sources![
    "expansion.rs",
    "lib.rs",
    "macros.rs",
    "memory.rs",
    "mutator.rs",
    "mutator/draft.rs",
    "mutator/edits.rs",
    "random.rs",
    "scout.rs",
    "scout/bisect.rs",
    "scout/climb.rs",
    "scout/counters.rs",
    "scout/evaluate.rs",
    "scout/generator.rs",
    "scout/pool.rs",
    "scout/runner.rs",
    "scout/stretch.rs",
    "stack.rs",
    "target.rs",
    "wire.rs",
];

/// `libfuzzer-sys` 0.3 decodes with `arbitrary` 0.4, whose trait has no lifetime.
const OLD_SERIES: u64 = 3;
const BOUND: &str = "T: Arbitrary<'a>";
const OLD_BOUND: &str = "T: Arbitrary";

/// The releases before that decode in ways that later ones gave up.
pub(super) fn note(version: &Version) -> Option<String> {
    (version.minor < OLD_SERIES).then(|| {
        format!(
            "the project has `libfuzzer-sys` 0.{}; an argument other than `&[u8]` is decoded as \
             under 0.4, with `arbitrary` 1",
            version.minor
        )
    })
}

/// It has the real crate's features, and leaves the version of `arbitrary` to the user's lock file.
pub(super) fn write_to(folder: &Path, version: &Version) -> Result<(), Error> {
    let (arbitrary, bound) =
        if version.minor == OLD_SERIES { ("0.4", OLD_BOUND) } else { ("1", BOUND) };
    let manifest = format!(
        r#"[package]
name = "libfuzzer-sys"
version = "{version}"
edition = "2024"

[dependencies]
arbitrary = "{arbitrary}"

[features]
default = ["link_libfuzzer"]
link_libfuzzer = []
arbitrary-derive = ["arbitrary/derive"]

[lints.rust]
unsafe_code = "forbid"
"#
    );
    write(&folder.join("Cargo.toml"), &manifest)?;
    SOURCES.iter().try_for_each(|(path, text)| {
        write(&folder.join("src").join(path), &text.replace(BOUND, bound))
    })
}
