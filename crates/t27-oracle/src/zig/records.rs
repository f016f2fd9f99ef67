//! Running a batch's executable, and reading the records that `runner.zig` prints.

use std::cell::OnceCell;
use std::path::Path;
use std::time::Duration;

use addr2line::Loader;
use supervisor::{Exit, Job};

use super::{Stop, index_of};
use crate::error::Error;
use crate::outcome::Crash;
use crate::process;

/// The runner's timer for CPU time raises this, and its timer for wall time the next.
const SIGPROF: i32 = 27;
const SIGALRM: i32 = 14;
/// No t27 program sleeps, so a test's wall time only has to end one that gets no CPU.
const WALL_PER_CPU: u32 = 10;
const LEAST_WALL: Duration = Duration::from_secs(10);
/// Far more than a test can reach: it has a stack of 16 MiB, and no heap.
const MEMORY_LIMIT: u64 = 4 << 30;

/// One test of a batch.
pub(super) struct Test {
    /// Its place among the executable's tests.
    pub(super) index: usize,
    /// The file that holds it.
    pub(super) file: usize,
    pub(super) name: String,
    /// How it stopped, or why that is not known.
    pub(super) stop: Result<Stop, String>,
}

/// A batch that was built.
pub(super) struct Executable<'a> {
    path: &'a Path,
    /// Read when a test first needs it.
    debug_info: OnceCell<Option<Loader>>,
}

impl<'a> Executable<'a> {
    pub(super) fn new(path: &'a Path) -> Self {
        Self { path, debug_info: OnceCell::new() }
    }

    /// Runs every test, or `only` one. The inner error says why the runner itself failed.
    pub(super) fn run(
        &self,
        only: Option<usize>,
        timeout: Duration,
    ) -> Result<Result<Vec<Test>, String>, Error> {
        let wall = (timeout * WALL_PER_CPU).max(LEAST_WALL);
        // The runner ends each test itself, so it needs no deadline.
        let job = Job::new(self.path)
            .args([timeout, wall].map(|limit| limit.as_millis().to_string()))
            .args(only.map(|index| index.to_string()))
            .memory_limit(MEMORY_LIMIT);
        let finished = match job.run() {
            Err(error @ supervisor::Error::Spawn { .. }) => return Ok(Err(error.to_string())),
            other => other?,
        };
        if finished.exit != Exit::Code(0) {
            return Ok(Err(process::describe("the test runner", &finished)));
        }
        let tests = self.read(&String::from_utf8_lossy(&finished.stdout));
        Ok(tests.ok_or_else(|| "the test runner's report cannot be read".to_owned()))
    }

    pub(super) fn read(&self, report: &str) -> Option<Vec<Test>> {
        let mut tests: Vec<Test> = Vec::new();
        for record in report.strip_suffix("done\n")?.lines() {
            let fields: Vec<&str> = record.split(' ').collect();
            if let ["test", index, name] = fields[..] {
                let name = text(name)?;
                let (file, name) = name.split_once('.')?;
                tests.push(Test {
                    index: number(index)?,
                    file: index_of(file)?,
                    name: name.strip_prefix("test.").unwrap_or(name).to_owned(),
                    stop: Err("a test ended without a report".to_owned()),
                });
                continue;
            }
            let test = tests.last_mut()?;
            test.stop = match fields[..] {
                ["pass"] => Ok(Stop::Returned),
                ["error", name, printed, ref addresses @ ..] => Ok(match text(name)? {
                    name if name == "SkipZigTest" => Stop::Skipped,
                    name => Stop::Error {
                        name,
                        printed: text(printed)?,
                        frames: self.frames(addresses, test.file),
                    },
                }),
                ["panic", message, printed, ref addresses @ ..] => Ok(Stop::Panic {
                    message: text(message)?,
                    printed: text(printed)?,
                    frames: self.frames(addresses, test.file),
                }),
                ["signal", signal, ref addresses @ ..] => Ok(Stop::Signal {
                    number: number(signal)?.try_into().ok()?,
                    frames: self.frames(addresses, test.file),
                }),
                // The low bits of a wait status hold the signal that ended the process.
                ["end", status] => match (number(status)? & 0x7f) as i32 {
                    // The test keeps what it has reported, or else stays without a report.
                    0 => continue,
                    SIGPROF => Ok(Stop::Hung),
                    SIGALRM => Err("a test got too little CPU time to end".to_owned()),
                    number if !Crash::is_own_signal(number) => {
                        Err("a test was killed from outside".to_owned())
                    }
                    number => Ok(Stop::Signal { number, frames: Vec::new() }),
                },
                _ => return None,
            };
        }
        Some(tests)
    }

    /// The lines in `file` of these addresses. It stops at one without a line, so that a caller
    /// is never taken for the site. A trap without a site leaves its case unjudged.
    fn frames(&self, addresses: &[&str], file: usize) -> Vec<usize> {
        let debug_info = self.debug_info.get_or_init(|| Loader::new(self.path).ok());
        let place = |address: &&str| {
            let place = debug_info.as_ref()?.find_location(number(address)? as u64).ok()??;
            Some((index_of(place.file?), place.line? as usize))
        };
        let places = addresses.iter().map_while(place);
        places.filter_map(|(within, line)| (within == Some(file)).then_some(line)).collect()
    }
}

fn number(hex: &str) -> Option<usize> {
    usize::from_str_radix(hex, 16).ok()
}

fn text(hex: &str) -> Option<String> {
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..hex.len()).step_by(2).map(byte).collect();
    Some(String::from_utf8_lossy(&bytes?).into_owned())
}
