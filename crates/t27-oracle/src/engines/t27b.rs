//! t27b, or any program that takes its command line and prints its report.
//!
//! Its exit code says what kind of outcome there is, and its lines say which. A report counts only
//! if the two bear each other out. It compiles and runs in one process and prints last, so the
//! test in which it died is found by running each alone.

mod report;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job, Scratch};
use t27_lang::Overflow;
use toolbox::Toolbox;

use crate::case::Case;
use crate::engine::{Conventions, Engine, ToolBuild};
use crate::error::Error;
use crate::incident::{Incident, Incidents};
use crate::limits::Limits;
use crate::name::{EngineName, Role};
use crate::outcome::{Crash, Outcome, Stage, TestEnd, TestOutcome};
use crate::process::{self, Attempt};
use crate::sites::Outline;
use crate::stored;
use report::Report;
pub(crate) use report::read_output;

/// For starting an emulator and compiling the module, which no test's timeout should pay for.
const START_CPU: Duration = Duration::from_secs(1);

/// The exit codes that t27b documents.
mod code {
    pub(super) const PASSED: i32 = 0;
    pub(super) const FAILED: i32 = 1;
    pub(super) const UNSUPPORTED: i32 = 2;
    pub(super) const INVALID: i32 = 3;
    pub(super) const MISMATCH: i32 = 4;
    pub(super) const LIMIT: i32 = 5;
}

/// The native back end, run as `[RUNNER] t27b test FILE` once a case.
#[derive(Clone, Debug)]
pub struct T27b {
    name: EngineName,
    tool: ToolBuild,
    runner: Vec<OsString>,
    check: bool,
    conventions: Conventions,
    incidents: Incidents,
}

impl T27b {
    /// The t27b at `path`.
    ///
    /// `runner` is a command that starts it, such as `qemu-aarch64 -L DIR`. That is split into
    /// words as a shell would, but no shell runs it and nothing is expanded.
    pub fn new(toolbox: &Toolbox, path: &Path, runner: Option<&str>) -> Result<Self, Error> {
        let words = |command: &str| shlex::split(command).ok_or(Error::Runner(command.to_owned()));
        let runner: Vec<OsString> =
            words(runner.unwrap_or_default())?.into_iter().map(OsString::from).collect();
        let tool = ToolBuild::new("t27b", &toolbox.identify(path, &runner)?)?;
        Ok(Self {
            name: EngineName::T27B,
            tool,
            runner,
            check: false,
            conventions: Conventions::T27B,
            incidents: Incidents::default(),
        })
    }

    /// Passes `--check`, so that t27b also holds its JIT against its interpreter. A difference is
    /// a crash of that test.
    #[must_use]
    pub fn with_check(self) -> Self {
        Self { check: true, ..self }
    }

    /// The same engine under another name, with the role [`Role::Other`].
    #[must_use]
    pub fn named(mut self, name: EngineName) -> Self {
        self.tool.name = name.to_string();
        Self { name, ..self }
    }

    pub(super) fn with_conventions(self, conventions: Conventions) -> Self {
        Self { conventions, ..self }
    }

    /// It must report the invariants that have braces, and those that the model has `read`.
    fn run_module(
        &self,
        module: &str,
        read: &[&str],
        file: &Path,
        limits: Limits,
    ) -> Result<Outcome, Error> {
        let outline = Outline::new(module);
        let unread = outline.invariants().iter().filter(|name| !read.contains(name));
        let invariants: Vec<&str> = read.iter().chain(unread).copied().collect();
        let tests = u32::try_from(outline.check_count()).unwrap_or(u32::MAX);
        let cpu = limits.timeout.saturating_mul(tests).saturating_add(START_CPU);
        let mode: &[&str] = match limits.overflow {
            Overflow::Trap => &[],
            Overflow::Wrap => &["--overflow", "wrap"],
        };
        let run = |source: &str, flag: Option<&str>| {
            process::write(file, source)?;
            process::run(
                self.job().arg("test").arg(file).args(flag).args(mode),
                cpu,
                &self.incidents,
            )
        };
        let test = |source: &str| run(source, self.check.then_some("--check"));
        let fault = |ended: &Finished| death(ended).map(|_| self.describe(ended, file));
        let ended = match process::attempt(&self.name, &self.incidents, module, test, fault)? {
            Attempt::Ended(ended) => ended,
            Attempt::Killed(cause) => return Ok(Outcome::Failed(cause)),
            Attempt::Failed(failed) if failed.stdout.is_empty() && outline.check_count() > 1 => {
                let alone =
                    self.run_each_alone(&outline, read, process::hung(&failed), file, limits)?;
                return Ok(alone.unwrap_or_else(|| self.died(&failed, outline.tests(), file)));
            }
            Attempt::Failed(failed) => return Ok(self.died(&failed, outline.tests(), file)),
        };
        if let Some(failed) = self.alarm(&ended, file) {
            return Ok(failed);
        }
        Ok(match ended.exit {
            Exit::Code(code @ (code::PASSED | code::FAILED | code::MISMATCH)) => {
                self.reported(code, &ended, &invariants, file)
            }
            Exit::Code(code::UNSUPPORTED) => {
                let listed = run(module, Some("--blockers"))?;
                if process::crashed(listed.exit) {
                    return Ok(self.died(&listed, outline.tests(), file));
                }
                if let Some(failed) = self.alarm(&listed, file) {
                    return Ok(failed);
                }
                if listed.exit != ended.exit && !listed.exit.success() {
                    let how = self.describe(&listed, file);
                    self.incidents.warn(format!("{how}, when asked for its `--blockers`"));
                }
                let named =
                    [&listed, &ended].map(|run| report::blockers(&[&run.stderr, &run.stdout]));
                match named.into_iter().find(|found| !found.is_empty()) {
                    Some(blockers) => Outcome::Unsupported(blockers),
                    // Shells and argument parsers exit with 2 as well.
                    None => Outcome::Failed(self.describe(&ended, file)),
                }
            }
            Exit::Code(code::INVALID) => {
                match report::front_end_error(&process::stderr(&ended, file)) {
                    Some(message) if self.conventions.t27c_front_end => {
                        Outcome::Rejected { stage: Stage::T27C, message }
                    }
                    _ => self.rejected(&ended, file),
                }
            }
            Exit::Code(code::LIMIT) => match report::blockers(&[&ended.stderr]) {
                none if none.is_empty() => self.rejected(&ended, file),
                blockers => Outcome::Unsupported(blockers),
            },
            _ => Outcome::Failed(self.describe(&ended, file)),
        })
    }

    /// The tests of a module on which it died, each from a run of its own. Gives nothing unless it
    /// dies so in one of those too: a death must not go missing, not even behind a test's hang.
    fn run_each_alone(
        &self,
        outline: &Outline<'_>,
        read: &[&str],
        hung: bool,
        file: &Path,
        limits: Limits,
    ) -> Result<Option<Outcome>, Error> {
        let mut tests = Vec::new();
        // Those without braces stay in every module, and any run that ends must report them.
        let braced = outline.invariants();
        let bare: Vec<_> = read.iter().copied().filter(|name| !braced.contains(name)).collect();
        for module in outline.each_check_alone() {
            // Each run must have fewer tests than the last, whatever is left of an odd module.
            if Outline::new(&module).check_count() != 1 {
                return Ok(None);
            }
            let Outcome::Ran(own) = self.run_module(&module, &bare, file, limits)? else {
                return Ok(None);
            };
            for test in own {
                if !(test.is_invariant() && tests.contains(&test)) {
                    tests.push(test);
                }
            }
        }
        let died = |test: &TestOutcome| {
            matches!(test.end, TestEnd::Crashed { line: None, .. })
                || hung && test.end == TestEnd::Hung
        };
        Ok(tests.iter().any(died).then_some(Outcome::Ran(tests)))
    }

    /// The outcome of a run that ended by itself after a panic, a sanitizer's report, or a failure
    /// that its outcome would leave out. That is a crash too, since a run bears with a few unjudged
    /// cases, and with many that are unsupported.
    fn alarm(&self, ended: &Finished, file: &Path) -> Option<Outcome> {
        let [report, aside] =
            [&ended.stdout, &ended.stderr].map(|it| Report::parse(&String::from_utf8_lossy(it)));
        let refuses =
            matches!(ended.exit, Exit::Code(code::UNSUPPORTED | code::INVALID | code::LIMIT));
        let (cause, flaw) = if process::has_alarm(ended) || report.alarm {
            ("a panic or a sanitizer's report", "leaves out what went wrong")
        } else if report.lacks_a_failure_of(&aside) {
            ("a failure on standard error", "leaves out what went wrong")
        } else if refuses && report.has_failure() {
            ("a test that failed", "contradicts that")
        } else if report.has_failure()
            && !report.mismatch
            && let Some(flaw) = report.flaw()
        {
            ("a test that failed", flaw)
        } else {
            return None;
        };
        let what = format!("{} {} after {cause}", self.name, stored::exit(ended.exit));
        self.incidents.add(Incident::Crash(what));
        Some(Outcome::Failed(format!("{}, and its report {flaw}", self.describe(ended, file))))
    }

    fn job(&self) -> Job {
        match self.runner.split_first() {
            Some((runner, args)) => Job::new(runner).args(args).arg(&self.tool.path),
            None => Job::new(&self.tool.path),
        }
    }

    /// The tests of a run that ended by itself, if its report and its exit code bear each other out.
    fn reported(&self, code: i32, ended: &Finished, invariants: &[&str], file: &Path) -> Outcome {
        let mut report = Report::parse(&String::from_utf8_lossy(&ended.stdout));
        let flaw = match (report.mismatch, report.flaw()) {
            (true, _) => return Outcome::Ran(report.into_tests()),
            _ if code == code::MISMATCH => "names no mismatch",
            (_, Some(flaw)) => flaw,
            _ if report.has_failure() != (code == code::FAILED) => "contradicts that",
            _ => {
                report.add_unreported(invariants);
                return Outcome::Ran(report.into_tests());
            }
        };
        Outcome::Failed(format!("{}, and its report {flaw}", self.describe(ended, file)))
    }

    /// The first test that was not reported is the one that crashed or hung.
    fn died(&self, failed: &Finished, names: &[&str], file: &Path) -> Outcome {
        let mut tests = Report::parse(&String::from_utf8_lossy(&failed.stdout)).into_tests();
        let unreported = names.iter().find(|name| tests.iter().all(|test| test.name != **name));
        let Some((name, end)) = unreported.or(names.last()).zip(death(failed)) else {
            return self.rejected(failed, file);
        };
        tests.retain(|test| test.name != *name);
        tests.push(TestOutcome::new(*name, end));
        Outcome::Ran(tests)
    }

    fn rejected(&self, ended: &Finished, file: &Path) -> Outcome {
        let message = process::first_message(&process::stderr(ended, file));
        let message = message.unwrap_or_else(|| self.describe(ended, file));
        Outcome::Rejected { stage: self.name.as_str().into(), message }
    }

    fn describe(&self, ended: &Finished, file: &Path) -> String {
        process::describe(self.name.as_str(), ended).replace(&*file.to_string_lossy(), "case.t27")
    }
}

/// How the running test ended, if the program did not end by itself.
fn death(ended: &Finished) -> Option<TestEnd> {
    let cause = match (process::signal(ended.exit), ended.exit) {
        _ if process::hung(ended) => return Some(TestEnd::Hung),
        (Some(number), _) => Crash::Signal(number),
        (_, Exit::Code(process::PANIC)) => Crash::Message(
            process::first_message(&String::from_utf8_lossy(&ended.stderr)).unwrap_or_default(),
        ),
        (_, Exit::Code(_)) => return None,
        (_, limit) => Crash::Message(stored::exit(limit)),
    };
    Some(TestEnd::Crashed { cause, line: None })
}

impl Engine for T27b {
    fn name(&self) -> EngineName {
        self.name.clone()
    }

    fn role(&self) -> Role {
        if self.name == EngineName::T27B { Role::T27b } else { Role::Other }
    }

    fn tools(&self) -> Vec<ToolBuild> {
        vec![self.tool.clone()]
    }

    fn conventions(&self) -> Conventions {
        self.conventions
    }

    /// One that it does not report is listed as skipped.
    fn unchecked_invariants(&self, _: &Case, _: Limits) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    fn take_incidents(&self) -> Vec<Incident> {
        self.incidents.take()
    }

    /// It compiles and runs in one process, so its death is the crash of a test.
    fn compiler_died(&self, outcome: &Outcome) -> bool {
        let died = |test: &TestOutcome| matches!(test.end, TestEnd::Crashed { line: None, .. });
        matches!(outcome, Outcome::Ran(tests) if tests.iter().any(died))
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let scratch = Scratch::new()?;
        let run = |(index, case): (usize, &&Case)| {
            let file = case.place(scratch.path(), &format!("case{index}"))?;
            let read = case.invariants();
            let mut outcome = self.run_module(case.source(), &read, &file, limits)?;
            // What the model passes over, such as a `forall`, need not be checked.
            if let (Outcome::Ran(tests), Ok(_)) = (&mut outcome, case.program()) {
                let skipped = |name: &&str| TestOutcome::of_invariant(name, TestEnd::Skipped).name;
                let due: Vec<_> = read.iter().map(skipped).collect();
                let is_due = |test: &TestOutcome| due.iter().any(|it| test.name.starts_with(it));
                tests.retain(|it| !it.is_invariant() || it.end != TestEnd::Skipped || is_due(it));
            }
            Ok(outcome)
        };
        cases.iter().enumerate().map(run).collect()
    }
}
