//! Many files in one compilation, each with the result that it would have alone.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job};

use super::{Compiler, EXECUTABLE, File, STEM, Stop};
use crate::engine::Limits;
use crate::error::Error;
use crate::incident::BatchFailure;
use crate::outcome::Outcome;
use crate::process;
use crate::t27c::T27c;

/// A first build may have to make parts of the compiler's run-time library.
const BUILD_CPU: Duration = Duration::from_secs(60);
/// Over ten times what a generated case takes.
const BUILD_CPU_PER_FILE: Duration = Duration::from_millis(300);
/// Below this, starting a process on a busy machine would count as a hang.
const LEAST_TIMEOUT: Duration = Duration::from_millis(100);

/// How each test of a file stopped; or the outcome of a file that did not run.
type Run = Result<Vec<Stop>, Outcome>;

pub(super) struct Batch<'a, C> {
    compiler: &'a C,
    t27c: &'a T27c,
    folder: &'a Path,
    timeout: Duration,
    /// By stem. Each file is either here or in one of the groups.
    runs: BTreeMap<String, Run>,
    /// Files to build together.
    groups: Vec<Vec<&'a File>>,
    /// The groups that failed with no file to blame.
    failures: Vec<(Vec<&'a File>, BatchFailure)>,
    compiler_works: bool,
}

impl<'a, C: Compiler> Batch<'a, C> {
    pub(super) fn new(compiler: &'a C, t27c: &'a T27c, folder: &'a Path, limits: Limits) -> Self {
        let timeout = limits.timeout.max(LEAST_TIMEOUT);
        let (runs, groups, failures) = Default::default();
        Self { compiler, t27c, folder, timeout, runs, groups, failures, compiler_works: false }
    }

    /// The run of each file, by its stem.
    pub(super) fn run(mut self, files: &[&'a File]) -> Result<BTreeMap<String, Run>, Error> {
        for file in files {
            process::write(&self.folder.join(&file.stem).with_extension(C::EXTENSION), &file.text)?;
        }
        let (shared, alone): (Vec<_>, Vec<_>) =
            files.iter().partition(|file| C::can_share(&file.text));
        self.groups = alone.into_iter().map(|file| vec![file]).chain([shared]).collect();
        while let Some(group) = self.groups.pop() {
            if !group.is_empty() {
                self.settle(group)?;
            }
        }
        for (group, failure) in self.failures {
            let outcomes = group.iter().filter_map(|file| self.runs[&file.stem].as_ref().err());
            self.t27c.incidents.add_unexplained(failure, outcomes);
        }
        Ok(self.runs)
    }

    /// Builds a group. Each of its files gets its result, or goes into a smaller group.
    fn settle(&mut self, mut group: Vec<&'a File>) -> Result<(), Error> {
        let built = self.build(&group)?;
        if built.exit == Exit::Code(0) {
            return self.run_tests(&group);
        }
        // A compiler that crashed or was stopped has refused nothing, whatever it printed.
        let stderr = String::from_utf8_lossy(&built.stderr);
        let errors: Vec<_> =
            stderr.lines().filter(|_| built.exit == Exit::Code(1)).filter_map(error).collect();
        let size = group.len();
        for (stem, message) in &errors {
            if let Some(culprit) = group.iter().position(|file| file.stem == *stem) {
                self.runs.insert(group.remove(culprit).stem.clone(), Err(self.rejected(message)));
            }
        }
        if group.len() < size {
            // Errors of one stage hide those of the next, so the rest may fail again.
            self.groups.push(group);
            return Ok(());
        }
        self.check_compiler()?;
        let compiler = &self.compiler.tool().name;
        let failure = BatchFailure::of_build(compiler, &built);
        if let [file] = group[..] {
            let outcome = match errors.first() {
                Some((_, message)) => self.rejected(message),
                None => failure.outcome(compiler),
            };
            self.runs.insert(file.stem.clone(), Err(outcome));
        } else {
            self.failures.push((group.clone(), failure));
            self.groups.push(group.split_off(size / 2));
            self.groups.push(group);
        }
        Ok(())
    }

    /// Halving is futile, and slow, if the compiler fails without any file too.
    fn check_compiler(&mut self) -> Result<(), Error> {
        if !self.compiler_works {
            let built = self.build(&[])?;
            if built.exit != Exit::Code(0) {
                let (engine, cause) = (self.t27c.engine.clone(), self.describe(&built));
                return Err(Error::Broken { engine, cause });
            }
            self.compiler_works = true;
        }
        Ok(())
    }

    fn build(&self, group: &[&File]) -> Result<Finished, Error> {
        let files = u32::try_from(group.len()).unwrap_or(u32::MAX);
        let job = self.compiler.build(group, self.folder)?.current_dir(self.folder);
        process::run(job, BUILD_CPU + BUILD_CPU_PER_FILE * files)
    }

    fn run_tests(&mut self, group: &[&File]) -> Result<(), Error> {
        let mut numbers = 0..;
        for file in group {
            let stops = (file.entries.iter().zip(&mut numbers))
                .map(|(_, number)| self.run_test(number))
                .collect::<Result<Vec<_>, _>>()?;
            let run = stops.into_iter().collect::<Result<_, _>>().map_err(Outcome::Failed);
            self.runs.insert(file.stem.clone(), run);
        }
        Ok(())
    }

    /// A test that hangs gets a second run.
    fn run_test(&self, number: usize) -> Result<Result<Stop, String>, Error> {
        let run = || {
            let job = Job::new(self.folder.join(EXECUTABLE)).arg(number.to_string());
            process::run(job.current_dir(self.folder), self.timeout).map(|ended| Stop::read(&ended))
        };
        let first = run()?;
        if first != Ok(Stop::Hung) {
            return Ok(first);
        }
        let second = run()?;
        if second.as_ref().is_ok_and(|stop| *stop != Stop::Hung) {
            self.t27c.incidents.warn("a test hangs, but not when run again".to_owned());
        }
        Ok(second)
    }

    fn rejected(&self, message: &str) -> Outcome {
        let stage = self.compiler.tool().name.as_str().into();
        Outcome::Rejected { stage, message: without_batch_names(C::own_part(message)) }
    }

    fn describe(&self, built: &Finished) -> String {
        process::describe(&self.compiler.tool().name, built)
    }
}

/// Reads `FILE:LINE:COLUMN: error: MESSAGE`, where rustc puts a code after `error`, into the stem
/// of the file and the message.
fn error(line: &str) -> Option<(&str, &str)> {
    if let Some((_, symbol)) = line.split_once("error: undefined symbol") {
        return Some(("", &line[line.len() - symbol.len() - "undefined symbol".len()..]));
    }
    let (place, rest) = line.split_once(": error").or_else(|| line.split_once(": fatal error"))?;
    let mut parts = place.rsplitn(3, ':');
    let numbered = parts.by_ref().take(2).all(|number| number.parse::<u32>().is_ok());
    let stem = Path::new(parts.next().filter(|_| numbered)?).file_stem()?.to_str()?;
    Some((stem, rest.split_once(": ")?.1))
}

/// A name in a message may have its file's stem before it, which varies with the batch.
fn without_batch_names(message: &str) -> String {
    let pieces = message.split(STEM).enumerate().map(|(nth, piece)| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        match nth {
            0 => piece,
            _ => rest.strip_prefix("::").or_else(|| rest.strip_prefix('_')).unwrap_or(rest),
        }
    });
    process::one_line(&pieces.collect::<String>())
}
