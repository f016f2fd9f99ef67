//! Many files in one compilation, each with the result that it would have alone.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use supervisor::{Exit, Finished};

use super::diagnostics::{Diagnostics, rejected};
use super::records::{Executable, Test};
use super::{Run, Stop, Zig, stem};
use crate::engine::Limits;
use crate::error::Error;
use crate::incident::BatchFailure;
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
        files: &[&str],
        folder: &Path,
        limits: Limits,
    ) -> Result<Vec<Run>, Error> {
        process::write(&folder.join("runner.zig"), RUNNER)?;
        for (index, text) in files.iter().enumerate() {
            process::write(&folder.join(stem(index) + ".zig"), text)?;
        }
        let mut batch = Batch {
            zig: self,
            folder,
            timeout: super::timeout(limits),
            runs: BTreeMap::new(),
            groups: Vec::new(),
            failures: Vec::new(),
            zig_works: false,
        };
        let mut all: Vec<usize> = (0..files.len()).collect();
        // A build that fails costs as much as one that works, and a mere check a third of that.
        if self.refused_lately.load(Ordering::Relaxed) && all.len() > 1 {
            let checked = batch.build(&all, None)?;
            if !matches!(checked.exit, Exit::Code(0 | 1)) {
                batch.failures.push((all.clone(), BatchFailure::of_build("zig", &checked)));
            }
            batch.drop_culprits(&mut all, &mut Diagnostics::of(&checked));
        }
        batch.groups.push(all);
        while let Some(group) = batch.groups.pop() {
            if !group.is_empty() {
                batch.settle(group)?;
            }
        }
        for (group, failure) in batch.failures {
            let outcomes = group.iter().filter_map(|file| batch.runs[file].as_ref().err());
            self.incidents.add_unexplained(failure, outcomes);
        }
        let refused = batch.runs.values().any(|run| matches!(run, Err(Outcome::Rejected { .. })));
        self.refused_lately.store(refused, Ordering::Relaxed);
        Ok(batch.runs.into_values().collect())
    }
}

struct Batch<'a> {
    zig: &'a Zig,
    folder: &'a Path,
    timeout: Duration,
    /// Each file is either here or in one of the groups.
    runs: BTreeMap<usize, Run>,
    /// Files to build together.
    groups: Vec<Vec<usize>>,
    /// The groups that failed with no file to blame.
    failures: Vec<(Vec<usize>, BatchFailure)>,
    zig_works: bool,
}

impl Batch<'_> {
    /// Builds a group. Each of its files gets its result, or goes into a smaller group.
    fn settle(&mut self, mut group: Vec<usize>) -> Result<(), Error> {
        let built = self.build(&group, Some(EXECUTABLE))?;
        if built.exit == Exit::Code(0) {
            return match self.run()? {
                Ok(tests) => {
                    self.record(&group, tests);
                    Ok(())
                }
                Err(cause) => self.split(group, BatchFailure { cause, crash: None }, None),
            };
        }
        let mut errors = Diagnostics::of(&built);
        let size = group.len();
        self.drop_culprits(&mut group, &mut errors);
        if group.len() == size {
            return self.split(group, BatchFailure::of_build("zig", &built), errors.alone());
        }
        // Errors of one stage hide those of the next, so the rest may fail again.
        self.groups.push(group);
        Ok(())
    }

    /// Takes out of a group the files that its errors point to.
    fn drop_culprits(&mut self, group: &mut Vec<usize>, errors: &mut Diagnostics) {
        let alone = group.len() == 1;
        group.retain(|file| {
            if let Some(message) = errors.own.remove(file) {
                self.runs.insert(*file, Err(rejected(message)));
            } else if !alone && errors.suspects.contains(file) {
                // One that builds alone has only met another file's exported name.
                self.groups.push(vec![*file]);
            } else {
                return true;
            }
            false
        });
    }

    /// Halves a group that failed with no file to blame. A file that is alone is refused with
    /// zig's `error`, if there is one.
    fn split(
        &mut self,
        mut group: Vec<usize>,
        failure: BatchFailure,
        error: Option<String>,
    ) -> Result<(), Error> {
        self.check_zig()?;
        if let [file] = group[..] {
            self.runs.insert(file, Err(error.map_or_else(|| failure.outcome("zig"), rejected)));
        } else {
            self.failures.push((group.clone(), failure));
            self.groups.push(group.split_off(group.len() / 2));
            self.groups.push(group);
        }
        Ok(())
    }

    /// Halving is futile, and slow, if zig fails without any file too.
    fn check_zig(&mut self) -> Result<(), Error> {
        if !self.zig_works {
            let built = self.build(&[], Some(EXECUTABLE))?;
            let ran = match built.exit {
                Exit::Code(0) => self.run()?,
                _ => Err(process::describe("zig", &built)),
            };
            ran.map_err(|cause| Error::Broken { engine: self.zig.engine.clone(), cause })?;
            self.zig_works = true;
        }
        Ok(())
    }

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
        process::run(job, super::build_cpu(group.len()))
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

    fn record(&mut self, group: &[usize], tests: Vec<Test>) {
        self.runs.extend(group.iter().map(|&file| (file, Ok(Vec::new()))));
        for test in tests.into_iter().filter(|test| group.contains(&test.file)) {
            let run = self.runs.get_mut(&test.file).expect("each file of the group has a run");
            match (test.stop, &mut *run) {
                (Ok(stop), Ok(stops)) => stops.push((test.name, stop)),
                (Err(cause), _) => *run = Err(Outcome::Failed(cause)),
                // The file is unjudged already.
                (Ok(_), Err(_)) => {}
            }
        }
    }
}
