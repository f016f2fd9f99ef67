//! Filling a run's folder: the failing cases, the findings, and last the report that names them.

use std::collections::BTreeMap;
use std::path::Path;

use super::{FILE_NAME, Report};
use crate::error::Result;
use crate::out::OutFolder;
use crate::selection::CaseId;

impl Report {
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
        for finding in &mut self.findings {
            let fixture = finding.fixture()?;
            let stem = format!("findings/{}", fixture.place().trim_end_matches(".t27"));
            finding.file = results.add(&stem, "t27", fixture.to_string());
            finding.markdown_file =
                results.add(&stem, "md", fixture.markdown_with(finding.emitted.as_ref()));
        }
        results.add("report", "html", super::page::render(self));
        // The folder always has the report, since a merge looks for it there.
        results.write(!self.partial, || self.write(&latest))?;
        json.map_or(Ok(()), |json| self.write(json))
    }
}
