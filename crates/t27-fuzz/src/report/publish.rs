//! Filling a run's folder: the failing cases, the findings, and last the report that names them.

use std::collections::BTreeMap;
use std::path::Path;

use super::{FILE_NAME, Report};
use crate::error::Result;
use crate::out::OutFolder;
use crate::selection::CaseId;
use crate::text::code_span;

impl Report {
    /// A paragraph for each tool that differs from the baseline's. A change seldom has a version of
    /// its own, so that would not tell a reader of a bug report which build to take.
    fn changed_builds(&self) -> String {
        let changed = self.tools.iter().filter_map(|own| {
            let old = self.baseline_tools.iter().find(|old| old.name == own.name)?;
            let [name, path] =
                [own.name.clone(), own.path.display().to_string()].map(|it| code_span(&it));
            let [hash, old_hash] = [own, old].map(|it| code_span(&format!("{:.12}", it.hash)));
            (old.hash != own.hash).then(|| format!(
                "\nThis was met with the {name} at {path}, whose BLAKE3 hash starts with {hash}. \
                 The baseline's starts with {old_hash}.\n"
            ))
        });
        changed.collect()
    }

    /// Concludes the report and writes it, with the text of each of `cases`.
    pub(crate) fn publish(
        &mut self,
        out: OutFolder,
        json: Option<&Path>,
        cases: &BTreeMap<CaseId, String>,
    ) -> Result<()> {
        self.conclude(out.path());
        let latest = out.path().join(FILE_NAME);
        let mut results = out.results();
        self.saved.clear();
        for (id, text) in cases {
            let file = results.add(&format!("cases/{}-{}", id.seed, id.case), "t27", text.clone());
            self.saved.insert(*id, file);
        }
        let builds = self.changed_builds();
        for finding in &mut self.findings {
            let fixture = finding.fixture()?;
            let stem = format!("findings/{}", fixture.place().trim_end_matches(".t27"));
            finding.file = results.add(&stem, "t27", fixture.to_string());
            finding.markdown_file =
                results.add(&stem, "md", fixture.markdown_with(finding.emitted.as_ref()) + &builds);
        }
        results.add("report", "html", super::page::render(self));
        // The folder always has the report, since a merge looks for it there.
        results.write(!self.partial, || self.write(&latest))?;
        json.map_or(Ok(()), |json| self.write(json))
    }
}
