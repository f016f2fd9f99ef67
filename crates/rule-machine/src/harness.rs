//! Running assembly on the machine.
//!
//! Each distinct line of assembly becomes a stub in one freestanding program, which zig's clang
//! assembles and its lld links. The program reads records, runs for each the stub that it names,
//! catches traps, and writes the records back. It is a supervised child, so nothing that a stub
//! does can reach this process.

pub(crate) mod record;

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use supervisor::{Finished, Job, Scratch};
use toolbox::{Tool, Toolbox};

use self::record::{RECORD_BYTES, REGION, REGION_BYTES, Record, Word};
use crate::architecture::Architecture;
use crate::{Description, Error};

pub(crate) const SIGILL: u64 = 4;

/// The signals that an instruction can raise.
pub(crate) const SIGNALS: [(u64, &str); 5] =
    [(SIGILL, "SIGILL"), (5, "SIGTRAP"), (7, "SIGBUS"), (8, "SIGFPE"), (11, "SIGSEGV")];

/// The CPU time of a child is this, and as much again for each [`RECORDS_A_STEP`]. An emulator needs
/// a twentieth of it, and a stub that loops is ended soon.
const CPU_STEP: Duration = Duration::from_secs(2);
const RECORDS_A_STEP: usize = 2000;

/// For a child that uses no CPU here, such as a runner that waits for another host.
const DEADLINE: Duration = Duration::from_secs(300);

const MEMORY_BYTES: u64 = 2 << 30;

/// What runs the instructions of a description: this CPU, or a runner. It displays as "natively"
/// or "under `RUNNER`".
#[derive(Debug)]
pub struct Machine<'a> {
    pub(crate) description: &'a Description,
    zig: PathBuf,
    /// A command and its arguments, or nothing.
    runner: Vec<String>,
    /// The features of the description whose probes trap.
    pub(crate) lacks: Vec<&'a str>,
}

/// The records after a run, or why there are none.
pub(crate) type Ran = Result<Vec<Record>, String>;

impl<'a> Machine<'a> {
    /// Finds zig, sees that a program runs and that its traps are caught, and probes the features.
    /// `runner` is a command as a shell would split it, to which the program's path is added.
    pub fn new(description: &'a Description, runner: Option<&str>) -> Result<Self, Error> {
        let architecture = description.architecture;
        let runner = match runner.map(shlex::split) {
            Some(Some(words)) if !words.is_empty() => words,
            Some(_) => return Err(Error::Machine("the runner is no command".into())),
            None if architecture.name() == std::env::consts::ARCH => Vec::new(),
            None => {
                let name = architecture.name();
                let cause = format!("this CPU is no {name}: give a runner, such as `qemu-{name}`");
                return Err(Error::Machine(cause));
            }
        };
        let zig = Toolbox::from_env()?.find(Tool::Zig, None)?.path().to_owned();
        let mut machine = Self { description, zig, runner, lacks: Vec::new() };
        match machine.signals(&["nop", architecture.undefined()])?.as_deref() {
            Ok([0, SIGILL]) => {}
            Ok(_) => return Err(Error::Machine("a trial trap was not caught as SIGILL".into())),
            Err(cause) => return Err(Error::Machine(format!("in a trial, {cause}"))),
        }
        for (feature, (place, probe)) in &description.features {
            if machine.signals(&[probe])?.map_err(|cause| place.error(cause))? != [0] {
                machine.lacks.push(feature);
            }
        }
        Ok(machine)
    }

    /// The architecture, as `uname -m` names it.
    pub fn architecture(&self) -> &'static str {
        self.description.architecture.name()
    }

    /// The runner's command, unless the instructions run natively.
    pub fn runner(&self) -> Option<String> {
        let words: Vec<_> = self.runner.iter().map(storage::shell_word).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// The signal that each line raises, or 0.
    fn signals(&self, lines: &[&str]) -> Result<Result<Vec<u64>, String>, Error> {
        let record = Record::noise(self.description.architecture, &mut fastrand::Rng::with_seed(0));
        let runs: Vec<_> = lines.iter().map(|line| (*line, &record)).collect();
        Ok(self.run(&runs)?.map(|after| after.iter().map(|it| it.word(Word::Signal)).collect()))
    }

    /// Runs each line of assembly on its record.
    pub(crate) fn run(&self, runs: &[(&str, &Record)]) -> Result<Ran, Error> {
        let architecture = self.description.architecture;
        let (mut stubs, mut numbers) = (Vec::new(), HashMap::new());
        let mut input = Vec::with_capacity(runs.len() * RECORD_BYTES);
        for &(line, record) in runs {
            let number = *numbers.entry(line).or_insert_with(|| {
                stubs.push(line);
                stubs.len() as u64
            });
            let mut record = record.clone();
            record.set_word(Word::Stub, number);
            input.extend_from_slice(&record.0);
        }
        let scratch = Scratch::new()?;
        let [source, object, program] =
            ["stubs.s", "stubs.o", "stubs"].map(|it| scratch.path().join(it));
        std::fs::write(&source, assembly(architecture, &stubs, input.len())).map_err(|cause| {
            Error::Machine(format!("cannot write `{}`: {cause}", source.display()))
        })?;

        // `zig cc` would build its runtime first, and keep each object in a cache.
        let triple = format!("{}-linux", architecture.name());
        let assemble = Job::new(&self.zig).args(["clang", "-cc1as", "-filetype", "obj", "-triple"]);
        let assemble = assemble.arg(triple).args(architecture.assembler_flags());
        let link = Job::new(&self.zig).args(["ld.lld", "--static", "--threads=1"]);
        let steps = 1 + runs.len().div_ceil(RECORDS_A_STEP) as u32;
        let supervised = |job: Job| {
            let job = job.cpu_limit(CPU_STEP * steps).deadline(DEADLINE).memory_limit(MEMORY_BYTES);
            job.no_core_dump().run()
        };
        for (tool, job, from, to) in
            [("the assembler", assemble, &source, &object), ("the linker", link, &object, &program)]
        {
            let finished = supervised(job.arg(from).arg("-o").arg(to))?;
            if !finished.exit.success() {
                return Ok(Err(failure(tool, &finished)));
            }
        }

        let job = match self.runner.split_first() {
            Some((runner, args)) => Job::new(runner).args(args).arg(&program),
            None => Job::new(&program),
        };
        let bytes = input.len();
        let finished = supervised(job.stdin(input))?;
        let child = if self.runner.is_empty() { "the program" } else { "the runner" };
        if !finished.exit.success() {
            return Ok(Err(failure(child, &finished)));
        }
        if finished.stdout.len() != bytes {
            return Ok(Err(format!("{child} wrote {} bytes, not {bytes}", finished.stdout.len())));
        }
        let after: Vec<_> = finished.stdout.as_chunks().0.iter().map(|it| Record(*it)).collect();
        let strays =
            |(run, after): &(&(&str, _), &Record)| after.word(Word::Reached) != numbers[run.0];
        Ok(match runs.iter().zip(&after).find(strays) {
            Some(((line, _), _)) => Err(format!("`{line}` neither came to its end nor trapped")),
            None => Ok(after),
        })
    }
}

impl fmt::Display for Machine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.runner() {
            Some(runner) => write!(f, "under `{runner}`"),
            None => f.write_str("natively"),
        }
    }
}

/// The whole program, for that many bytes of records.
fn assembly(architecture: Architecture, stubs: &[&str], bytes: usize) -> String {
    let mut text = (architecture.harness())
        .replace("@REGION@", &REGION.to_string())
        .replace("@REGION_BYTES@", &REGION_BYTES.to_string())
        .replace("@RECORDS_BYTES@", &bytes.to_string())
        .replace("@SIGNALS@", &SIGNALS.map(|it| it.0.to_string()).join(", "));
    // One more label than stubs, so that each has its end.
    let mut table = format!(".Lstub{}:\n.data\n.balign 8\n.Lstubs:\n", stubs.len() + 1);
    for (number, line) in (1..).zip(stubs) {
        let written = writeln!(text, ".Lstub{number}:\n{line}\n{}", architecture.stub_end(number));
        written.and(writeln!(table, ".quad .Lstub{number}")).expect("a String takes any text");
    }
    format!("{text}{table}.quad .Lstub{}\n", stubs.len() + 1)
}

/// How a child ended, with its first error and, from the assembler, the line of that.
fn failure(child: &str, finished: &Finished) -> String {
    let said = String::from_utf8_lossy(&finished.stderr);
    let mut lines =
        said.lines().skip_while(|line| said.contains("error: ") && !line.contains("error: "));
    match lines.next().map(|line| line.split_once("error: ").unwrap_or(("", line))) {
        Some((place, error)) if place.contains("stubs.s:") => {
            format!("{child} refuses `{}`: {error}", lines.next().unwrap_or_default())
        }
        Some((_, error)) => format!("{child} {}: {error}", finished.exit),
        None => format!("{child} {}", finished.exit),
    }
}
