//! Running one of t27c's back ends.

use std::cell::LazyCell;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job, Scratch};
use t27_lang::Line;
use t27_lang::ast::Test;
use toolbox::{Tool, Toolbox};

use crate::case::Case;
use crate::engine::ToolBuild;
use crate::error::Error;
use crate::incident::{Incident, Incidents};
use crate::limits::Limits;
use crate::name::EngineName;
use crate::outcome::{Outcome, Stage};
use crate::process::{self, Attempt};
use crate::sites::{Marked, Outline, Sites};
use crate::stored;

/// t27c takes milliseconds, but a short timeout is meant for tests and must not make it a hang.
const LEAST_CPU: Duration = Duration::from_secs(1);

/// t27c, as the first stage of an engine.
#[derive(Clone, Debug)]
pub(crate) struct T27c {
    pub(crate) tool: ToolBuild,
    /// The engine that is broken if t27c is.
    pub(crate) engine: EngineName,
    pub(crate) incidents: Incidents,
    subcommand: &'static str,
}

/// Where in t27c's output a test stopped.
pub(crate) struct Place {
    /// The index of the line, if that is known.
    pub(crate) index: Option<usize>,
    /// Whether an `assert_eq` failed there.
    pub(crate) is_assert_eq: bool,
}

impl T27c {
    /// The t27c at `flag`, or the pinned one, to be run with `gen`, `gen-c` or `gen-rust`.
    pub(crate) fn find(
        toolbox: &Toolbox,
        flag: Option<&Path>,
        engine: EngineName,
        subcommand: &'static str,
    ) -> Result<Self, Error> {
        let tool = ToolBuild::new(Tool::T27c.name(), &toolbox.find(Tool::T27c, flag)?)?;
        Ok(Self { tool, engine, incidents: Incidents::default(), subcommand })
    }

    /// What t27c prints for `source`, which is written to `file` first; or else the outcome.
    pub(crate) fn translate(
        &self,
        source: &str,
        file: &Path,
        limits: Limits,
    ) -> Result<Result<String, Outcome>, Error> {
        let rejected = |message: String| {
            let message = message.replace(&*file.to_string_lossy(), "case.t27");
            Err(Outcome::Rejected { stage: Stage::T27C, message })
        };
        Ok(match self.attempt(source, file, limits)? {
            Attempt::Ended(ended) if ended.exit == Exit::Code(0) => {
                Ok(String::from_utf8(ended.stdout).expect("bytes that are not text are a fault"))
            }
            Attempt::Ended(ended) => rejected(
                process::first_message(&process::stderr(&ended, file))
                    .unwrap_or_else(|| process::describe("t27c", &ended)),
            ),
            Attempt::Failed(failed) => rejected(fault(&failed).unwrap_or_default()),
            Attempt::Killed(cause) => Err(Outcome::Failed(cause)),
        })
    }

    /// The invariants of a case for which `is_checked`, given t27c's output, is false.
    pub(crate) fn unchecked_invariants(
        &self,
        case: &Case,
        limits: Limits,
        is_checked: fn(&str, &Test) -> bool,
    ) -> Result<Vec<String>, Error> {
        let mut all: Vec<_> =
            case.program().into_iter().flat_map(|it| it.module().invariants()).collect();
        if !all.is_empty() {
            let scratch = Scratch::new()?;
            let file = case.place(scratch.path(), "case")?;
            let output = self.translate_aside(case.source(), "on the invariants", &file, limits)?;
            // Nothing tells the output for one of two namesakes from that for the other.
            let names = case.invariants();
            let has_twin =
                |it: &Test| names.iter().filter(|name| **name == it.name.as_str()).count() > 1;
            all.retain(|it| {
                has_twin(it) || !output.as_ref().is_some_and(|output| is_checked(output, it))
            });
        }
        Ok(all.iter().map(|it| it.name.to_string()).collect())
    }

    /// The t27 line of each of `places` in `output`, which t27c printed for `source`. A marked copy, if
    /// one is needed, is written to `file`.
    pub(crate) fn lines(
        &self,
        source: &str,
        output: &str,
        places: &[Place],
        file: &Path,
        limits: Limits,
    ) -> Result<Vec<Option<Line>>, Error> {
        let outline = LazyCell::new(|| Outline::new(source));
        let sites = LazyCell::new(|| Sites::new(&outline, output));
        let evident = |place: &Place| {
            let only = place.is_assert_eq.then(|| outline.only_assert_eq()).flatten();
            only.or_else(|| place.index.and_then(|index| sites.evident_line(index)))
        };
        let mut lines: Vec<_> = places.iter().map(evident).collect();
        // Without the marked copy's output a line stays unknown, which leaves the case unjudged.
        if lines.iter().zip(places).any(|(line, place)| line.is_none() && place.index.is_some())
            && let Some(copy) =
                self.translate_aside(&outline.marked_copy(), "on the marked copy", file, limits)?
        {
            let copy = Marked::read(&copy);
            for (line, place) in lines.iter_mut().zip(places) {
                *line = line.or_else(|| sites.line(place.index?, &copy));
            }
        }
        Ok(lines)
    }

    /// What t27c prints in a run that is no case's outcome. A fault there is an incident.
    fn translate_aside(
        &self,
        source: &str,
        purpose: &str,
        file: &Path,
        limits: Limits,
    ) -> Result<Option<String>, Error> {
        let incident = match self.attempt(source, file, limits)? {
            Attempt::Ended(ended) => {
                return Ok(String::from_utf8(ended.stdout).ok().filter(|_| ended.exit.success()));
            }
            Attempt::Failed(failed) => {
                let cause = fault(&failed).unwrap_or_default();
                let kind = if process::hung(&failed) { Incident::Warning } else { Incident::Crash };
                kind(format!("{cause}, {purpose} of a module"))
            }
            Attempt::Killed(cause) => Incident::Warning(format!("{cause}, {purpose} of a module")),
        };
        self.incidents.add(incident);
        Ok(None)
    }

    fn attempt(&self, source: &str, file: &Path, limits: Limits) -> Result<Attempt, Error> {
        let run = |source: &str| self.run(source, file, limits);
        process::attempt(&self.engine, &self.incidents, source, run, fault)
    }

    fn run(&self, source: &str, file: &Path, limits: Limits) -> Result<Finished, Error> {
        process::write(file, source)?;
        let job = Job::new(&self.tool.path).arg(self.subcommand).arg(file);
        process::run(job, limits.timeout.max(LEAST_CPU), &self.incidents)
    }
}

/// t27c either prints text and exits with 0, or refuses and exits with 1.
fn fault(finished: &Finished) -> Option<String> {
    match (finished.exit, str::from_utf8(&finished.stdout)) {
        (Exit::Code(0), Err(_)) => Some(stored::PRINTS_NO_TEXT.to_owned()),
        (Exit::Code(0), Ok(text)) if text.trim().is_empty() => Some(stored::PRINTS_NOTHING.into()),
        (Exit::Code(0 | 1), _) if has_panicked(finished) => Some(stored::THREAD_PANICS.to_owned()),
        (Exit::Code(0 | 1), _) if process::has_alarm(finished) => Some(stored::ALARM.to_owned()),
        (Exit::Code(0 | 1), _) => None,
        _ => Some(process::describe("t27c", finished)),
    }
}

fn has_panicked(finished: &Finished) -> bool {
    let is_report = |line: &str| line.starts_with("thread '") && line.contains(" panicked at ");
    String::from_utf8_lossy(&finished.stderr).lines().any(is_report)
}
