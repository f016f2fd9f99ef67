//! Python wheels, pinned by their hashes.
//!
//! `wheels/PACKAGE.sha256` lists each Linux wheel of the pinned release as `sha256sum` would, with
//! the hashes that the package index publishes. pip picks the wheel that fits the host, and refuses
//! a file with any other hash, whichever index or mirror served it.

/// A package, and the files of it that may be installed.
#[derive(Clone, Copy)]
pub(crate) struct Wheels {
    pub(crate) package: &'static str,
    pub(crate) sums: &'static str,
}

macro_rules! wheels {
    ($package:literal) => {
        $crate::wheel::Wheels {
            package: $package,
            sums: include_str!(concat!("wheels/", $package, ".sha256")),
        }
    };
}
pub(crate) use wheels;

impl Wheels {
    /// The text of a requirements file, for `pip install --require-hashes`.
    pub(crate) fn requirement(self, version: &str) -> String {
        let hashes: String =
            self.files().map(|(hash, _)| format!(" --hash=sha256:{hash}")).collect();
        format!("{}=={version}{hashes}\n", self.package)
    }

    /// Each hash, with the name of its file.
    fn files(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.sums.lines().filter_map(|line| line.split_once("  "))
    }
}

#[cfg(test)]
mod tests {
    use crate::Tool;
    use crate::tool::Source;

    #[test]
    fn the_hashes_are_those_of_the_pinned_release_on_both_architectures() {
        for tool in Tool::ALL.iter().chain(Tool::SECOND_SOLVERS) {
            let (Source::Wheel(wheels) | Source::Library(wheels, _)) = tool.row().source else {
                continue;
            };
            assert_eq!(wheels.files().count(), wheels.sums.lines().count(), "{tool}");
            let release = format!("{}-{}", wheels.package.replace('-', "_"), tool.pin());
            for (hash, file) in wheels.files() {
                assert!(hash.len() == 64 && hash.chars().all(|c| c.is_ascii_hexdigit()), "{file}");
                assert!(file.starts_with(&release), "{file} is not of {release}");
            }
            for ending in ["_x86_64.whl", "_aarch64.whl"] {
                assert!(wheels.files().any(|(_, file)| file.ends_with(ending)), "{tool}{ending}");
            }
        }
    }
}
