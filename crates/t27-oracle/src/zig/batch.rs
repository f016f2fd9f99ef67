//! Building many Zig files as one executable with our own test runner, for [`Bisection`].

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use supervisor::{Exit, Finished};

use super::records::{Executable, Test};
use super::{File, Run, Stop, Zig, diagnostics, stem};
use crate::bisect::{Bisection, Builder, Failure};
use crate::error::Error;
use crate::limits::Limits;
use crate::outcome::Outcome;
use crate::process;

const RUNNER: &str = include_str!("runner.zig");
const EXECUTABLE: &str = "batch";

/// None of these changes what a program does: it starts no thread and holds no C. More than one
/// thread costs zig more CPU, and each core has a batch of its own.
const FLAGS: &[&str] =
    &["--test-runner", "runner.zig", "-fsingle-threaded", "-fno-ubsan-rt", "-j1"];

impl Zig {
    /// Runs the tests of these Zig files, working in `folder`.
    pub(crate) fn run_batch(
        &self,
        files: &[File<'_>],
        folder: &Path,
        limits: Limits,
    ) -> Result<Vec<Run>, Error> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        process::write(&folder.join("runner.zig"), RUNNER)?;
        for (index, file) in files.iter().enumerate() {
            process::write(&folder.join(stem(index) + ".zig"), file.text)?;
        }
        let batch = Batch { zig: self, folder, timeout: super::timeout(limits) };
        let mut bisection = Bisection::new(&batch);
        // A build that fails costs as much as one that works, and a mere check a third of that.
        let doubts_all = self.refused_lately.load(Ordering::Relaxed);
        let (doubted, mut group): (Vec<usize>, Vec<usize>) = (0..files.len())
            .partition(|&file| files.len() > 1 && (doubts_all || files[file].is_doubtful));
        if !doubted.is_empty() {
            let checked = batch.build(&doubted, None)?;
            group.extend(bisection.checked(
                doubted,
                diagnostics::failure(&checked),
                checked.exit,
                &self.incidents,
            ));
            group.sort_unstable();
        }
        bisection.add(group);
        let runs = bisection.finish(&self.incidents)?;
        let is_surprise = |(file, run): (&File<'_>, &Run)| {
            !file.is_doubtful && matches!(run, Err(Outcome::Rejected { .. }))
        };
        self.refused_lately.store(files.iter().zip(&runs).any(is_surprise), Ordering::Relaxed);
        Ok(runs)
    }

    /// The errors that zig prints for one file, which it calls `case.zig`.
    pub(crate) fn errors(&self, text: &str, folder: &Path) -> Result<String, Error> {
        process::write(&folder.join("runner.zig"), RUNNER)?;
        process::write(&folder.join(stem(0) + ".zig"), text)?;
        let checked = Batch { zig: self, folder, timeout: Duration::ZERO }.build(&[0], None)?;
        let printed = String::from_utf8_lossy(&checked.stderr).replace(&stem(0), "case");
        // The trace of references ends in our runner, which a reader does not have.
        let own = printed.lines().take_while(|line| !line.starts_with("referenced by:"));
        Ok(own.collect::<Vec<_>>().join("\n"))
    }
}

struct Batch<'a> {
    zig: &'a Zig,
    folder: &'a Path,
    timeout: Duration,
}

impl Builder for Batch<'_> {
    type Stops = Vec<(String, Stop)>;

    fn build_and_run(&self, group: &[usize]) -> Result<Result<Vec<Run>, Failure>, Error> {
        let built = self.build(group, Some(EXECUTABLE))?;
        if built.exit != Exit::Code(0) {
            return Ok(Err(diagnostics::failure(&built)));
        }
        let runs = self.run()?.map(|tests| by_file(group, tests));
        Ok(runs.map_err(|cause| Failure::of_run("zig", cause)))
    }

    fn broken(&self, cause: String) -> Error {
        Error::Broken { engine: self.zig.engine.clone(), cause }
    }
}

impl Batch<'_> {
    fn build(&self, group: &[usize], output: Option<&str>) -> Result<Finished, Error> {
        let imports =
            group.iter().map(|&file| format!("    _ = @import(\"{}.zig\");\n", stem(file)));
        let root = format!("comptime {{\n{}}}\n", imports.collect::<String>());
        process::write(&self.folder.join("batch.zig"), &root)?;
        let job = self.zig.build(self.folder, "batch.zig", output).args(FLAGS);
        // The trace leads from an error in zig's library back to the file that caused it.
        let job = job.arg("-freference-trace=16").arg("--global-cache-dir");
        let job = match &self.zig.library {
            Some(library) => {
                job.arg(library.global_cache()).arg("--zig-lib-dir").arg(library.lib_dir())
            }
            None => job.arg(self.zig.cache.join("plain")),
        };
        self.zig.compile(job, group.len())
    }

    /// Runs what was built last. A test that hangs gets a second run, alone.
    fn run(&self) -> Result<Result<Vec<Test>, String>, Error> {
        let path = self.folder.join(EXECUTABLE);
        let executable = Executable::new(&path);
        let mut tests = executable.run(None, self.timeout)?;
        for test in tests.iter_mut().flatten().filter(|test| test.stop == Ok(Stop::Hung)) {
            test.stop = executable
                .run(Some(test.index), self.timeout)?
                .and_then(|mut again| again.pop().ok_or("the test runner left out a test")?.stop);
            if test.stop.as_ref().is_ok_and(|stop| *stop != Stop::Hung) {
                self.zig.incidents.warn("a test hangs, but not when run again".to_owned());
            }
        }
        Ok(tests)
    }
}

/// The run of each file of `group`.
fn by_file(group: &[usize], tests: Vec<Test>) -> Vec<Run> {
    let mut runs: Vec<Run> = vec![Ok(Vec::new()); group.len()];
    for test in tests {
        // The executable holds no other file. A test that went missing would count as dropped.
        let Some(nth) = group.iter().position(|file| *file == test.file) else { continue };
        match (test.stop, &mut runs[nth]) {
            (Ok(stop), Ok(stops)) => stops.push((test.name, stop)),
            (Err(cause), run) => *run = Err(Outcome::Failed(cause)),
            // The file is unjudged already.
            (Ok(_), Err(_)) => {}
        }
    }
    runs
}
