//! Compiling and running the Zig that t27c prints.
//!
//! `batch` builds many files into one executable with a test runner of our own, and `records` reads
//! what that prints. `plain` runs one file as a user would, to confirm a finding. Both give a `Stop`
//! for each test, and `diagnostics` reads the errors of a build that fails.

mod batch;
mod diagnostics;
mod library;
mod plain;
mod records;
mod stop;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use supervisor::{Exit, Finished, Job, Scratch};
use toolbox::{Tool, Toolbox};

use crate::engine::ToolBuild;
use crate::error::Error;
use crate::incident::Incidents;
use crate::limits::Limits;
use crate::name::EngineName;
use crate::outcome::{Outcome, Stage, TestOutcome};
use crate::process;
use library::Library;
pub(crate) use stop::Stop;

/// A first build also makes zig's run-time library, which takes several seconds.
const BUILD_CPU: Duration = Duration::from_secs(60);
/// Fifty times what a generated case takes.
const BUILD_CPU_PER_FILE: Duration = Duration::from_millis(200);
/// Below this, the kernel's clock ticks would make hangs of tests that end.
const LEAST_TIMEOUT: Duration = Duration::from_millis(20);
/// An hour is no limit in practice, and keeps the sums of limits in range.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

/// Each test of a file by name, and how it stopped; or the outcome of a file that did not run.
pub(crate) type Run = Result<Vec<(String, Stop)>, Outcome>;

/// What t27c printed for one case.
#[derive(Clone, Copy)]
pub(crate) struct File<'a> {
    pub(crate) text: &'a str,
    /// Whether its refusal would be no surprise.
    pub(crate) is_doubtful: bool,
}

/// zig, as the second stage of an engine.
#[derive(Clone, Debug)]
pub(crate) struct Zig {
    pub(crate) tool: ToolBuild,
    /// The engine that is broken if zig is.
    pub(crate) engine: EngineName,
    pub(crate) incidents: Incidents,
    /// What outlasts a batch. Nothing in it depends on a case.
    cache: PathBuf,
    library: Option<Library>,
    /// Whether zig refused a file of the last batch that nobody doubted, and so is likely to again.
    refused_lately: Arc<AtomicBool>,
    /// Holds the cache where the tool folder cannot be written.
    _temporary: Option<Arc<Scratch>>,
}

impl Zig {
    /// The zig at `flag`, or the pinned one.
    pub(crate) fn find(
        toolbox: &Toolbox,
        flag: Option<&Path>,
        engine: EngineName,
    ) -> Result<Self, Error> {
        let tool = ToolBuild::new(Tool::Zig.name(), &toolbox.find(Tool::Zig, flag)?)?;
        let mut cache = toolbox.folder().join("zig-cache");
        let (mut temporary, incidents) = (None, Incidents::default());
        if let Err(cause) = Scratch::new_in(&cache) {
            incidents.warn(format!("zig's cache will not outlast this run: {cause}"));
            cache = temporary.insert(Arc::new(Scratch::new()?)).path().to_owned();
        }
        let library = Library::prepare(&tool.path, &cache, &incidents)?;
        Ok(Self {
            tool,
            incidents,
            engine,
            cache,
            library,
            refused_lately: Arc::default(),
            _temporary: temporary,
        })
    }

    fn compile(&self, job: Job, files: usize) -> Result<Finished, Error> {
        let built = process::run(job, build_cpu(files), &self.incidents)?;
        process::note_alarm("zig", &built, &self.incidents);
        Ok(built)
    }

    /// `zig test` on `root` in `folder`, up to the executable `output`. Without one, it only checks.
    fn build(&self, folder: &Path, root: &str, output: Option<&str>) -> Job {
        Job::new(&self.tool.path)
            .current_dir(folder)
            .args(["test", root, "--test-no-exec", "--color", "off", "--cache-dir", "cache"])
            .arg(output.map_or("-fno-emit-bin".to_owned(), |name| format!("-femit-bin={name}")))
    }
}

/// `text` as zig's errors, as the records of a batch, and as zig's own report of a test `t`.
pub(crate) fn read_output(text: &str) -> Vec<Outcome> {
    let errors = diagnostics::read(text);
    let rejected = |message| Outcome::Rejected { stage: Stage::ZIG, message };
    let records = records::Executable::new(Path::new("")).read(text).into_iter().flatten();
    let stops = records.flat_map(|test| test.stop).chain(plain::stop("t", text, Exit::Code(1)));
    let ran = Outcome::Ran(stops.map(|stop| TestOutcome::new("t", stop.end(text, None))).collect());
    errors.own.into_values().chain(errors.first).map(rejected).chain([ran]).collect()
}

fn build_cpu(files: usize) -> Duration {
    BUILD_CPU + BUILD_CPU_PER_FILE * u32::try_from(files).unwrap_or(u32::MAX)
}

fn timeout(limits: Limits) -> Duration {
    limits.timeout.clamp(LEAST_TIMEOUT, LONGEST_TIMEOUT)
}

/// The name of the nth file of a batch, without `.zig`. No t27 program has a use for this word.
fn stem(index: usize) -> String {
    format!("{STEM}{index}")
}

/// The reverse of [`stem`], for a name or a path with or without `.zig`.
fn index_of(file: &str) -> Option<usize> {
    let name = file.rsplit('/').next()?;
    name.strip_suffix(".zig").unwrap_or(name).strip_prefix(STEM)?.parse().ok()
}

const STEM: &str = "t27case";
