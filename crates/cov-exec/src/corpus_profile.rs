//! The summed profile of many inputs: for the closing audit, and for reports.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cov_map::Counters;

use crate::case::Case;
use crate::llvm::Indexed;
use crate::{Class, Error, Point, PointSet, SourceFile, Subject, Supervisor};

/// With `%m`, the subject's own profile runtime adds its counters to those already in the file.
/// The sum then owes nothing to the direct reader, and costs no `llvm-profdata` an input.
const POOL: &str = "pool-%m.profraw";

/// The coverage of all the inputs of a corpus that succeed.
#[derive(Debug)]
pub struct CorpusProfile {
    subject: Subject,
    /// One for each collection in which an input has succeeded.
    pools: Vec<Pool>,
    points: PointSet,
    paths_differ: bool,
    runs: usize,
    failed: Vec<usize>,
}

#[derive(Debug)]
struct Pool {
    name: OsString,
    bytes: Vec<u8>,
    counters: Counters,
}

/// How `llvm-cov` and a set of points differ.
#[derive(Clone, Debug)]
pub struct Audit {
    points: PointSet,
    unconfirmed: PointSet,
    unexpected: PointSet,
    unmapped: Vec<Point>,
}

/// The counts in one source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileCoverage {
    /// The file.
    pub source: SourceFile,
    /// Every instrumented line, in order, with its count.
    pub lines: Vec<(u32, u64)>,
    /// Every function and closure, in order.
    pub functions: Vec<FunctionCoverage>,
}

/// A function or a closure, with all its instantiations.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionCoverage {
    /// Its path, demangled. Of several instantiations, this is the shortest.
    pub name: String,
    /// The line on which it starts.
    pub line: u32,
    /// The line on which it ends.
    pub last_line: u32,
    /// How often it was entered.
    pub count: u64,
}

impl CorpusProfile {
    /// Runs each input in a fresh process, as the iterator yields it. The ledger is not charged,
    /// so that a campaign which has spent its attempts can still be audited.
    pub fn collect(
        subject: &Subject,
        supervisor: &dyn Supervisor,
        inputs: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<CorpusProfile, Error> {
        let (mut pool, mut points, mut failed) = (None::<Pool>, subject.no_points(), Vec::new());
        let mut counts = vec![0; subject.map().regions().len()];
        let (mut runs, mut paths_differ) = (0, false);
        for (index, input) in inputs.into_iter().enumerate() {
            runs += 1;
            // Each run adds to a copy, so that one which fails leaves the sum as it was.
            let case = Case::new(subject)?;
            let copy = pool.as_ref().map(|pool| pool.copy_into(&case)).transpose()?;
            if case.run(supervisor, input.as_ref(), Some(POOL))?.class() != Class::Success {
                failed.push(index);
                continue;
            }
            if let Some(copy) = copy.filter(|copy| is_untouched(copy)) {
                // The run has written no profile, as after `_exit`, and the copy must not pass for one.
                fs::remove_file(&copy).map_err(Error::io("remove", &copy))?;
            }
            let (is_first, mut own) = (pool.is_none(), subject.no_points());
            let sum =
                subject.map().region_counts(&pool.insert(Pool::find(subject, &case)?).counters);
            let reached = sum.iter().zip(&counts).map(|(after, before)| after != before);
            subject.0.direct.credit(reached, &mut own);
            paths_differ |= !is_first && own != points;
            points.merge(&own)?;
            counts = sum;
        }
        let pools = pool.into_iter().collect();
        Ok(CorpusProfile { subject: subject.clone(), pools, points, paths_differ, runs, failed })
    }

    /// Adds what another thread collected, as if its inputs had come after these.
    pub fn append(&mut self, other: CorpusProfile) -> Result<(), Error> {
        let identity = |subject: &Subject| (subject.id(), subject.ready().campaign_id());
        if identity(&self.subject) != identity(&other.subject) {
            return Err(Error::ForeignPoints);
        }
        let both_ran = !self.pools.is_empty() && !other.pools.is_empty();
        self.paths_differ |= other.paths_differ || both_ran && self.points != other.points;
        self.points.merge(&other.points)?;
        self.pools.extend(other.pools);
        self.failed.extend(other.failed.iter().map(|index| self.runs + index));
        self.runs += other.runs;
        Ok(())
    }

    /// The positions of the inputs that did not succeed, and so were left out.
    pub fn failed(&self) -> &[usize] {
        &self.failed
    }

    /// The points that the direct reader saw in these very runs. An audit of these shows only how
    /// the readers differ; one of a campaign's frontier also shows the points that come and go.
    pub fn points(&self) -> &PointSet {
        &self.points
    }

    /// Whether two of the inputs that succeeded reached different points.
    pub fn paths_differ(&self) -> bool {
        self.paths_differ
    }

    /// Asks `llvm-cov`, once, what was reached, and compares that with `expected`.
    pub fn audit(&self, expected: &PointSet) -> Result<Audit, Error> {
        let reached = self.indexed(|indexed| indexed.reached(&self.subject))?;
        Ok(Audit {
            unconfirmed: expected.difference(&reached.points),
            unexpected: reached.points.difference(expected),
            points: reached.points,
            unmapped: reached.unmapped,
        })
    }

    /// The tracefile that `llvm-cov` writes, for the files under the roots.
    pub fn lcov(&self) -> Result<String, Error> {
        let text = self.indexed(|indexed| indexed.export(&["--format=lcov"]))?;
        let under_a_root = |section: &&str| {
            let file = section.lines().find_map(|line| line.strip_prefix("SF:"));
            file.is_some_and(|file| self.subject.locate(Path::new(file)).is_some())
        };
        let text = String::from_utf8_lossy(&text);
        Ok(text.split_inclusive("\nend_of_record\n").filter(under_a_root).collect())
    }

    /// The counts in each file under the roots, in order, by the direct reader.
    pub fn files(&self) -> Vec<FileCoverage> {
        type Found = (BTreeMap<u32, u64>, BTreeMap<(u32, u32), FunctionCoverage>);
        let map = self.subject.map();
        let sum = self.sum();
        let counters = sum.as_ref();
        let mut files: BTreeMap<&SourceFile, Found> = BTreeMap::new();

        let counts = counters.map_or_else(|| vec![0; map.lines().len()], |c| map.line_counts(c));
        for (line, count) in map.lines().iter().zip(counts) {
            let Some(source) = self.subject.source(line.file()) else { continue };
            let sum = files.entry(source).or_default().0.entry(line.number()).or_default();
            *sum = sum.saturating_add(count);
        }
        for function in map.functions() {
            let Some(source) = self.subject.source(function.file()) else { continue };
            let name = format!("{:#}", rustc_demangle::demangle(function.name()));
            let (line, last_line) = (function.line(), function.last_line());
            let all = (files.entry(source).or_default().1.entry((line, function.column())))
                .or_insert_with(|| FunctionCoverage {
                    name: name.clone(),
                    line,
                    last_line,
                    count: 0,
                });
            all.count = all.count.saturating_add(counters.map_or(0, |c| function.count(c)));
            if (name.len(), &name) < (all.name.len(), &all.name) {
                all.name = name;
            }
        }
        let files = files.into_iter().map(|(source, (lines, functions))| FileCoverage {
            source: source.clone(),
            lines: lines.into_iter().collect(),
            functions: functions.into_values().collect(),
        });
        files.collect()
    }

    /// The count of each region of the subject's map, by the direct reader.
    pub fn region_counts(&self) -> Vec<u64> {
        let map = self.subject.map();
        self.sum().map_or_else(|| vec![0; map.regions().len()], |sum| map.region_counts(&sum))
    }

    /// The bytes of a `.profdata` file, for `llvm-cov` and the subject's binary.
    pub fn profdata(&self) -> Result<Vec<u8>, Error> {
        self.indexed(|indexed| fs::read(&indexed.path).map_err(Error::io("read", &indexed.path)))
    }

    fn sum(&self) -> Option<Counters> {
        self.pools.iter().map(|pool| pool.counters.clone()).reduce(|mut sum, more| {
            sum.add(&more);
            sum
        })
    }

    fn indexed<T>(&self, ask: impl FnOnce(&Indexed) -> Result<T, Error>) -> Result<T, Error> {
        let case = Case::new(&self.subject)?;
        // `llvm-profdata` needs an input, and takes an empty file for one that reached nothing.
        let mut raw = Vec::new();
        for index in 0..self.pools.len().max(1) {
            raw.push(case.dir.join(format!("{index}.profraw")));
            write(&raw[index], self.pools.get(index).map_or(&[], |pool| &pool.bytes))?;
        }
        ask(&Indexed::new(&case, &raw)?)
    }
}

/// Whether a copy of a pool still has the time that it was given.
fn is_untouched(copy: &Path) -> bool {
    fs::metadata(copy).and_then(|it| it.modified()).is_ok_and(|time| time == UNIX_EPOCH)
}

impl Pool {
    fn copy_into(&self, case: &Case<'_>) -> Result<PathBuf, Error> {
        let copy = case.dir.join(&self.name);
        write(&copy, &self.bytes)?;
        let dated = fs::File::open(&copy).and_then(|file| file.set_modified(UNIX_EPOCH));
        dated.map_err(Error::io("write", &copy))?;
        Ok(copy)
    }

    /// The runtime names the file after the program, and the subject's children may add others.
    /// Those are refused, and it is an error only if none is left.
    fn find(subject: &Subject, case: &Case) -> Result<Pool, Error> {
        let mut refusal = cov_map::Error::NoProfile;
        for entry in fs::read_dir(&case.dir).map_err(Error::io("list", &case.dir))? {
            let name = entry.map_err(Error::io("list", &case.dir))?.file_name();
            if name.to_str().is_some_and(|name| name.starts_with("pool-")) {
                let bytes = case.read_profile(&case.dir.join(&name))?;
                let counters = match &subject.0.listing {
                    None => subject.map().counters(&bytes),
                    Some(listing) => listing
                        .counters(&Indexed::new(case, &[case.dir.join(&name)])?)?
                        .ok_or(cov_map::Error::NoProfile),
                };
                match counters {
                    Ok(counters) => return Ok(Pool { name, bytes, counters }),
                    Err(cause) => refusal = cause,
                }
            }
        }
        Err(subject.bad_profile()(refusal))
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    fs::write(path, bytes).map_err(Error::io("write", path))
}

impl Audit {
    /// Whether there is no difference at all.
    pub fn agrees(&self) -> bool {
        self.unconfirmed.is_empty() && self.unexpected.is_empty() && self.unmapped.is_empty()
    }

    /// The points that `llvm-cov` says were reached.
    pub fn points(&self) -> &PointSet {
        &self.points
    }

    /// The points that were expected, and that `llvm-cov` does not report.
    pub fn unconfirmed(&self) -> &PointSet {
        &self.unconfirmed
    }

    /// The points that `llvm-cov` reports, and that were not expected.
    pub fn unexpected(&self) -> &PointSet {
        &self.unexpected
    }

    /// The points that `llvm-cov` reports, and that the direct reader does not find in the binary
    /// at all. Any is a defect of that reader.
    pub fn unmapped(&self) -> &[Point] {
        &self.unmapped
    }
}
