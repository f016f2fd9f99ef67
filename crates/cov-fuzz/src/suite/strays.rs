//! What lies beside the targets' own folders of inputs and artifacts, and so is run by none; and
//! the source files that no target is built from.
//!
//! All of it is named. It fails the run if it is in a corpus that the user named, or is a failing
//! input: the folder of a target that was renamed looks just so.

use std::path::{Path, PathBuf};

use super::Suite;
use crate::account::{Omission, OmissionKind};
use crate::error::shown;
use crate::failure::ARTIFACT_PREFIXES;
use crate::listing::Listing;
use crate::settings::Settings;
use crate::target::nearby;

/// The files of a folder that are named one by one.
const MOST_NAMED: usize = 3;

/// A manifest is a few pages of text.
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

const WHY: &str = "only the folder of each target is read, and no target has such a name. Move it \
                   into the folder of its target, or away";

const SPARE: &str = "`cmin` has moved these inputs out of the corpus";

impl Suite {
    pub(super) fn strays(&self, settings: &Settings) -> Vec<Omission> {
        let root = |named: &Option<PathBuf>, own| named.clone().unwrap_or(self.fuzz.join(own));
        let (corpus, artifacts) =
            (root(&settings.corpus, "corpus"), root(&settings.artifacts, "artifacts"));
        let used = [&corpus, &artifacts, &self.report_file(), &self.page_file()];
        let used = used.into_iter().chain(&settings.json).filter_map(|it| it.canonicalize().ok());
        let used: Vec<_> = used.collect();
        let is_used = |path: &Path| {
            path.canonicalize().is_ok_and(|path| used.iter().any(|it| it.starts_with(&path)))
        };
        let is_artifact = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            ARTIFACT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };

        let mut omissions = Vec::new();
        let roots =
            [(&corpus, settings.corpus.is_some()), (&artifacts, settings.artifacts.is_none())];
        for (root, all_count) in roots {
            let (mut failing, mut others, mut spare) = (Vec::new(), Vec::new(), Vec::new());
            // Each target's run says so if the folder cannot be read.
            for entry in root.read_dir().into_iter().flatten().flatten() {
                let (path, name) = (entry.path(), entry.file_name());
                if self.has_place_for(&name.to_string_lossy())
                    || storage::is_unfinished(&name)
                    || is_used(&path)
                {
                    continue;
                }
                // What cannot be listed stands for itself.
                let files = Listing::of(&[&path]).map_or(vec![path.clone()], |listing| {
                    listing.files.into_iter().map(|file| file.path).collect()
                });
                let name = name.to_string_lossy();
                let is_spare = root == &corpus
                    && name.strip_suffix(".spare").is_some_and(|it| self.has_place_for(it));
                let counts = (all_count && !is_spare || files.iter().any(is_artifact))
                    && !self.is_binary(&name);
                match (counts, is_spare) {
                    _ if files.is_empty() => {}
                    (true, _) => failing.push(shown(&path)),
                    (false, true) => spare.push(shown(&path)),
                    (false, false) => others.push(shown(&path)),
                }
            }
            omissions
                .extend(named(failing).map(|it| Omission::unchosen(OmissionKind::Files, it, WHY)));
            omissions
                .extend(named(others).map(|it| Omission::chosen(OmissionKind::Files, it, WHY)));
            omissions
                .extend(named(spare).map(|it| Omission::chosen(OmissionKind::Files, it, SPARE)));
        }
        omissions.dedup();
        omissions
    }

    /// A file that is written as a target fails the run: its `[[bin]]` may have been forgotten.
    pub(super) fn unbuilt_files(&self) -> impl Iterator<Item = Omission> {
        self.unbuilt.iter().map(|file| {
            let what = shown(&nearby(file.path.clone()));
            let why = file.why();
            let advice = "Give it a `[[bin]]`, or move it away";
            match file.has_entry_point {
                true => Omission::unchosen(OmissionKind::Code, what, format!("{why}. {advice}")),
                false => Omission::chosen(OmissionKind::Code, what, why),
            }
        })
    }

    /// Whether this is a target's folder, or a file of git's.
    fn has_place_for(&self, name: &str) -> bool {
        name.starts_with(".git") || self.names.iter().chain(&self.others).any(|it| it == name)
    }

    /// Whether the package around the project has such a binary, whose inputs `--bin` keeps here.
    fn is_binary(&self, name: &str) -> bool {
        let name = name.strip_suffix(".spare").unwrap_or(name);
        let package = self.fuzz.join("..");
        let has = |file: &str| package.join(file).is_file();
        let text = storage::read_text(&package.join("Cargo.toml"), MAX_MANIFEST_BYTES);
        let manifest: toml::Table = text.ok().and_then(|it| it.parse().ok()).unwrap_or_default();
        let declared = manifest.get("bin").and_then(toml::Value::as_array).into_iter().flatten();
        let mut tables = declared.chain(manifest.get("package").filter(|_| has("src/main.rs")));
        tables.any(|table| table.get("name").and_then(toml::Value::as_str) == Some(name))
            || has(&format!("src/bin/{name}.rs"))
            || has(&format!("src/bin/{name}/main.rs"))
    }
}

fn named(mut paths: Vec<String>) -> Option<String> {
    paths.sort();
    let more = paths.len().saturating_sub(MOST_NAMED);
    paths.truncate(MOST_NAMED);
    paths.extend((more > 0).then(|| format!("and {more} more")));
    (!paths.is_empty()).then(|| paths.join(", "))
}
