//! The reader that asks `llvm-profdata` and `llvm-cov`.
//!
//! It gives the points of a run. For a binary in a format that `cov-map` does not know, it also
//! gives the map and the counters, through a [`Listing`].

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_map::{Counters, CoverageMap, Span};
use cov_preflight::{Budget, Interpretation, ReadyPreflight};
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
    ready: &'a ReadyPreflight,
    program: &'a Path,
    pub(crate) path: PathBuf,
}

/// Where each function's regions lie among the counters of a [listed](CoverageMap::listed) map. A
/// function is known by its name and its files.
pub(crate) struct Listing {
    first_counters: HashMap<(String, Vec<String>), usize>,
    counter_count: usize,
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
    name: String,
    filenames: Vec<String>,
    regions: Vec<ExportedRegion>,
}

/// A span, a count, an index into the function's files, and two fields that rustc leaves zero.
type ExportedRegion = (u32, u32, u32, u32, u64, usize, u32, u32);

impl ExportedFunction {
    /// The file, the span and the count of each region.
    fn regions(&self) -> impl Iterator<Item = Result<(&str, Span, u64), Error>> {
        self.regions.iter().map(
            |&(start_line, start_column, end_line, end_column, count, file, ..)| {
                let path = self.filenames.get(file).ok_or_else(|| unusable("a file is missing"))?;
                Ok((path.as_str(), Span { start_line, start_column, end_line, end_column }, count))
            },
        )
    }
}

impl Listing {
    /// Asks for the regions of a program that has not run. Its files go into `folder`.
    pub(crate) fn of(
        ready: &ReadyPreflight,
        program: &Path,
        folder: &Path,
    ) -> Result<(CoverageMap, Listing), Error> {
        let empty = folder.join("empty.profraw");
        fs::write(&empty, []).map_err(Error::io("write", &empty))?;
        let functions = Indexed::in_folder(ready, program, folder, &[empty])?.functions()?;
        let mut listing = Listing { first_counters: HashMap::new(), counter_count: 0 };
        let mut listed = Vec::new();
        for function in &functions {
            let key = (function.name.clone(), function.filenames.clone());
            listing.first_counters.insert(key, listing.counter_count);
            listing.counter_count += function.regions.len();
            let regions =
                function.regions().map(|it| it.map(|(path, span, _)| (Path::new(path), span)));
            listed.push((function.name.as_str(), regions.collect::<Result<_, _>>()?));
        }
        Ok((CoverageMap::listed(listed), listing))
    }

    /// The counters of a profile. It has none if it is empty, or another program's.
    pub(crate) fn counters(&self, profile: &Indexed) -> Result<Option<Counters>, Error> {
        let mut values = vec![0; self.counter_count];
        for ExportedFunction { name, filenames, regions } in profile.functions()? {
            let first = self.first_counters.get(&(name, filenames));
            let own = first.and_then(|&first| values.get_mut(first..first + regions.len()));
            let own =
                own.ok_or_else(|| unusable("it has a function that it did not list before"))?;
            own.iter_mut().zip(regions).for_each(|(value, (_, _, _, _, count, ..))| *value = count);
        }
        Ok(values.iter().any(|&value| value != 0).then(|| values.into()))
    }
}

impl<'a> Indexed<'a> {
    /// Sums the `raw` profiles into a file in the case's folder.
    pub(crate) fn new(case: &Case<'a>, raw: &[PathBuf]) -> Result<Indexed<'a>, Error> {
        Indexed::in_folder(case.subject.ready(), case.subject.program(), &case.dir, raw)
    }

    fn in_folder(
        ready: &'a ReadyPreflight,
        program: &'a Path,
        folder: &Path,
        raw: &[PathBuf],
    ) -> Result<Indexed<'a>, Error> {
        let path = folder.join("sum.profdata");
        let job = Job::new(ready.toolchain().llvm_profdata()).deadline(DEADLINE);
        // A weight, since a comma in the path would otherwise be taken to end one.
        let inputs = raw.iter().map(|raw| {
            let mut input = std::ffi::OsString::from("--weighted-input=1,");
            input.push(raw);
            input
        });
        let job = job.args(["merge", "--num-threads=1", "-o"]).arg(&path).args(inputs);
        output_of("llvm-profdata merge", &job)?;
        Ok(Indexed { ready, program, path })
    }

    pub(crate) fn export(&self, flags: &[&str]) -> Result<Vec<u8>, Error> {
        let limit = self.limit();
        let job = Job::new(self.ready.toolchain().llvm_cov())
            .args(["export", "--num-threads=1"])
            .args(flags)
            .arg("--instr-profile")
            .arg(&self.path)
            .arg(self.program)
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

    pub(crate) fn reached(&self, subject: &Subject) -> Result<Reached, Error> {
        let mut reached = Reached { points: subject.no_points(), unmapped: Vec::new() };
        let mut sources: HashMap<String, Option<SourceFile>> = HashMap::new();
        let mut add = |file: &str, place| {
            if !sources.contains_key(file) {
                sources.insert(file.into(), subject.locate(Path::new(file)));
            }
            // Neither reader has points for a file under no root.
            let Some(source) = &sources[file] else { return };
            let point = Point::new(source, place);
            match reached.points.index_of(&point) {
                Some(index) => reached.points.insert(index),
                None => reached.unmapped.push(point),
            }
        };
        match self.ready.campaign().interpretation() {
            Interpretation::Regions => self.regions(&mut add)?,
            _ => self.lines(&mut add)?,
        }
        reached.unmapped.sort();
        reached.unmapped.dedup();
        Ok(reached)
    }

    fn limit(&self) -> u64 {
        self.ready.campaign().budgets().export_bytes()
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
        for region in self.functions()?.iter().flat_map(ExportedFunction::regions) {
            if let (path, span, 1..) = region? {
                add(path, Place::Region(span));
            }
        }
        Ok(())
    }

    fn functions(&self) -> Result<Vec<ExportedFunction>, Error> {
        let text = self.export(&["--format=text", "--skip-expansions"])?;
        let Export { data: [exported] } = serde_json::from_slice(&text).map_err(unusable)?;
        Ok(exported.functions)
    }
}

fn unusable(cause: impl ToString) -> Error {
    Error::Output { command: EXPORT, cause: cause.to_string() }
}
