//! The reader that asks `llvm-profdata` and `llvm-cov`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_map::Span;
use cov_preflight::{Budget, Interpretation};
use serde::Deserialize;
use supervisor::{Exit, Job};

use crate::case::Case;
use crate::error::output_of;
use crate::{Error, Place, Point, PointSet, SourceFile, Subject};

/// Only against a hang: an export of a whole compiler takes seconds.
const DEADLINE: Duration = Duration::from_secs(20 * 60);

const EXPORT: &str = "llvm-cov export";

/// A profile in the form that `llvm-cov` takes.
pub(crate) struct Indexed<'a> {
    subject: &'a Subject,
    pub(crate) path: PathBuf,
}

/// What `llvm-cov` says was reached under the roots.
pub(crate) struct Reached {
    pub(crate) points: PointSet,
    /// Those that the direct reader does not know of.
    pub(crate) unmapped: Vec<Point>,
}

#[derive(Deserialize)]
struct Export {
    data: [Exported; 1],
}

#[derive(Deserialize)]
struct Exported {
    functions: Vec<ExportedFunction>,
}

#[derive(Deserialize)]
struct ExportedFunction {
    filenames: Vec<String>,
    regions: Vec<ExportedRegion>,
}

/// A span, a count, an index into the function's files, and two fields that rustc leaves zero.
type ExportedRegion = (u32, u32, u32, u32, u64, usize, u32, u32);

impl<'a> Indexed<'a> {
    /// Sums the `raw` profiles into a file in the case's folder.
    pub(crate) fn new(
        subject: &'a Subject,
        case: &Case,
        raw: &[PathBuf],
    ) -> Result<Indexed<'a>, Error> {
        let path = case.dir.join("sum.profdata");
        let job = Job::new(subject.ready().toolchain().llvm_profdata()).deadline(DEADLINE);
        // A weight, since a comma in the path would otherwise be taken to end one.
        let inputs = raw.iter().map(|raw| {
            let mut input = std::ffi::OsString::from("--weighted-input=1,");
            input.push(raw);
            input
        });
        let job = job.args(["merge", "--num-threads=1", "-o"]).arg(&path).args(inputs);
        output_of("llvm-profdata merge", &job)?;
        Ok(Indexed { subject, path })
    }

    pub(crate) fn export(&self, flags: &[&str]) -> Result<Vec<u8>, Error> {
        let limit = self.limit();
        let job = Job::new(self.subject.ready().toolchain().llvm_cov())
            .args(["export", "--num-threads=1"])
            .args(flags)
            .arg("--instr-profile")
            .arg(&self.path)
            .arg(self.subject.program())
            .env_remove("DEBUGINFOD_URLS")
            .output_limit(limit.try_into().unwrap_or(usize::MAX))
            .deadline(DEADLINE);
        output_of(EXPORT, &job).map_err(|error| match error {
            Error::Tool { exit: Exit::OutputLimit, .. } => {
                Error::Budget { budget: Budget::ExportBytes, limit }
            }
            other => other,
        })
    }

    pub(crate) fn reached(&self) -> Result<Reached, Error> {
        let mut reached = Reached { points: self.subject.no_points(), unmapped: Vec::new() };
        let mut sources: HashMap<String, Option<SourceFile>> = HashMap::new();
        let mut add = |file: &str, place| {
            if !sources.contains_key(file) {
                sources.insert(file.into(), self.subject.locate(Path::new(file)));
            }
            // Neither reader has points for a file under no root.
            let Some(source) = &sources[file] else { return };
            let point = Point::new(source, place);
            match reached.points.index_of(&point) {
                Some(index) => reached.points.insert(index),
                None => reached.unmapped.push(point),
            }
        };
        match self.subject.ready().campaign().interpretation() {
            Interpretation::Regions => self.regions(&mut add)?,
            _ => self.lines(&mut add)?,
        }
        reached.unmapped.sort();
        reached.unmapped.dedup();
        Ok(reached)
    }

    fn limit(&self) -> u64 {
        self.subject.ready().campaign().budgets().export_bytes()
    }

    fn lines(&self, add: &mut impl FnMut(&str, Place)) -> Result<(), Error> {
        let text = self.export(&["--format=lcov", "--skip-functions"])?;
        let tracefile = lcov::read_lcov(&text[..], self.limit()).map_err(unusable)?;
        if tracefile.is_cut_short() {
            return Err(unusable("it is cut short"));
        }
        for (path, file) in tracefile.files() {
            if file.executed_branches().next().is_some() {
                return Err(unusable("it has branch rows, and the coverage map has no branches"));
            }
            file.executed_lines().for_each(|line| add(path, Place::Line(line)));
        }
        Ok(())
    }

    fn regions(&self, add: &mut impl FnMut(&str, Place)) -> Result<(), Error> {
        let text = self.export(&["--format=text", "--skip-expansions"])?;
        let Export { data: [exported] } = serde_json::from_slice(&text).map_err(unusable)?;
        for function in exported.functions {
            for (start_line, start_column, end_line, end_column, count, file, ..) in
                function.regions
            {
                let path =
                    function.filenames.get(file).ok_or_else(|| unusable("a file is missing"));
                if count > 0 {
                    let span = Span { start_line, start_column, end_line, end_column };
                    add(path?, Place::Region(span));
                }
            }
        }
        Ok(())
    }
}

fn unusable(cause: impl ToString) -> Error {
    Error::Output { command: EXPORT, cause: cause.to_string() }
}
