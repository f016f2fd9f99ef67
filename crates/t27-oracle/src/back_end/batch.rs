//! Building many files of C or Rust as one executable, for [`Bisection`].

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job};

use super::{Compiler, EXECUTABLE, File, STEM, Stop};
use crate::bisect::{self, Bisection, Builder, Diagnostics, Failure};
use crate::error::Error;
use crate::limits::Limits;
use crate::outcome::Outcome;
use crate::process;
use crate::t27c::T27c;

/// A first build may have to make parts of the compiler's run-time library.
const BUILD_CPU: Duration = Duration::from_secs(60);
/// Over ten times what a generated case takes.
const BUILD_CPU_PER_FILE: Duration = Duration::from_millis(300);
/// Below this, starting a process on a busy machine would count as a hang.
const LEAST_TIMEOUT: Duration = Duration::from_millis(100);

type Run = bisect::Run<Vec<Stop>>;

/// The run of each file, in order.
pub(super) fn run<C: Compiler>(
    compiler: &C,
    t27c: &T27c,
    files: &[&File],
    folder: &Path,
    limits: Limits,
) -> Result<Vec<Run>, Error> {
    for file in files {
        process::write(&folder.join(&file.stem).with_extension(C::EXTENSION), &file.text)?;
    }
    let batch = Batch { compiler, t27c, files, folder, timeout: limits.timeout.max(LEAST_TIMEOUT) };
    let mut bisection = Bisection::new(&batch);
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, file) in files.iter().enumerate() {
        match C::shared_part(&file.text) {
            Some(part) => groups.entry(part).or_default().push(index),
            None => bisection.add(vec![index]),
        }
    }
    groups.into_values().for_each(|group| bisection.add(group));
    let mut runs = bisection.finish(&t27c.incidents)?;
    for (index, run) in runs.iter_mut().enumerate().filter(|(index, _)| files[*index].is_written) {
        if let Ok(stops) = run
            && let Some(outcome) = batch.differs_alone(index, stops)?
        {
            *run = Err(outcome);
        }
    }
    Ok(runs)
}

struct Batch<'a, C> {
    compiler: &'a C,
    t27c: &'a T27c,
    files: &'a [&'a File],
    folder: &'a Path,
    timeout: Duration,
}

impl<C: Compiler> Builder for Batch<'_, C> {
    type Stops = Vec<Stop>;

    fn build_and_run(&self, group: &[usize]) -> Result<Result<Vec<Run>, Failure>, Error> {
        let files: Vec<&File> = group.iter().map(|&file| self.files[file]).collect();
        // The last group's must not run for this one. There is none before the first.
        let _ = std::fs::remove_file(self.folder.join(EXECUTABLE));
        match self.compile(self.compiler.build(&files, self.folder)?, group)? {
            Ok(()) => self.run_tests(&files).map(Ok),
            Err(failure) => Ok(Err(failure)),
        }
    }

    fn broken(&self, cause: String) -> Error {
        Error::Broken { engine: self.t27c.engine.clone(), cause }
    }
}

impl<C: Compiler> Batch<'_, C> {
    /// The outcome of a file that had these `stops` in a batch, if it does otherwise as its user builds it.
    fn differs_alone(&self, index: usize, stops: &[Stop]) -> Result<Option<Outcome>, Error> {
        let (file, program) = (self.files[index], self.folder.join(format!("alone-{index}")));
        let job = self.compiler.build_alone(file, self.folder, &program);
        if let Err(failure) = self.compile(job, &[index])? {
            return Ok(Some(failure.outcome()));
        }
        if !program.exists() {
            return Ok(None);
        }
        // Built so, it has no checks for undefined behaviour, and stops at its first false assertion.
        let first_failure = stops.iter().find(|stop| **stop != Stop::Returned);
        let unchecked = |why| {
            self.t27c
                .incidents
                .warn(format!("a spec's C is also run as its user builds it, but {why}"));
        };
        if first_failure.is_some() && stops.contains(&Stop::Returned) {
            unchecked(
                "it stops at the test that fails. Fix that test, and the others are checked there too",
            );
        }
        if !first_failure.is_none_or(Stop::is_assertion) {
            return Ok(None);
        }
        let cpu = self.timeout.saturating_mul(stops.len().try_into().unwrap_or(u32::MAX));
        let ran = self.run(Job::new(program).no_core_dump(), cpu)?;
        if ran.exit.success() == first_failure.is_none() {
            return Ok(None);
        }
        if file.shares_state {
            unchecked(
                "it ends otherwise than its tests alone, but there they share a global `var`",
            );
            return Ok(None);
        }
        let batch = if first_failure.is_some() { "an assertion fails" } else { "its tests pass" };
        let alone = process::describe("built unchanged, it", &ran);
        Ok(Some(Outcome::Failed(format!("{alone}, though {batch} in a batch"))))
    }

    fn run(&self, job: Job, cpu: Duration) -> Result<Finished, Error> {
        process::run(job.current_dir(self.folder), cpu, &self.t27c.incidents)
    }

    fn compile(&self, job: Job, group: &[usize]) -> Result<Result<(), Failure>, Error> {
        let count = u32::try_from(group.len()).unwrap_or(u32::MAX);
        let cpu = BUILD_CPU + BUILD_CPU_PER_FILE * count;
        let built = self.run(job, cpu)?;
        process::note_alarm(&self.compiler.tool().name, &built, &self.t27c.incidents);
        // A wrapper may lose the exit code.
        let has_errors =
            String::from_utf8_lossy(&built.stderr).lines().any(|it| error(it).is_some());
        if built.exit == Exit::Code(0) && !has_errors {
            return Ok(Ok(()));
        }
        Ok(Err(Failure::of_build(&self.compiler.tool().name, &built, self.errors(group, &built))))
    }

    /// A compiler that crashed or was stopped has refused nothing, whatever it printed.
    fn errors(&self, group: &[usize], built: &Finished) -> Diagnostics {
        let mut found = Diagnostics::default();
        let stderr = String::from_utf8_lossy(&built.stderr);
        let lines = stderr.lines().filter(|_| matches!(built.exit, Exit::Code(0 | 1)));
        for (stem, message) in lines.filter_map(error) {
            let message = without_batch_names(C::own_part(message));
            if let Some(&file) = group.iter().find(|&&file| self.files[file].stem == stem) {
                found.own.entry(file).or_insert_with(|| message.clone());
            }
            found.first.get_or_insert(message);
        }
        found
    }

    fn run_tests(&self, files: &[&File]) -> Result<Vec<Run>, Error> {
        let (mut runs, mut numbers) = (Vec::new(), 0..);
        for file in files {
            let stops = (file.entries.iter().zip(&mut numbers))
                .map(|(_, number)| self.run_test(number))
                .collect::<Result<Vec<_>, _>>()?;
            // One test without a report leaves the whole file unjudged, which the account counts.
            runs.push(stops.into_iter().collect::<Result<_, _>>().map_err(Outcome::Failed));
        }
        Ok(runs)
    }

    /// A test that hangs gets a second run.
    fn run_test(&self, number: usize) -> Result<Result<Stop, String>, Error> {
        let run = || {
            let job = Job::new(self.folder.join(EXECUTABLE)).arg(number.to_string());
            self.run(job, self.timeout).map(|ended| Stop::read(&ended))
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
