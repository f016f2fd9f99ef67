//! Many files in one compilation, each with the result that it would have alone.
//!
//! To start a compiler costs as much as twenty cases, so a batch is built whole. Where that fails,
//! the files that the errors point to are dropped and the rest is built again. Where the errors
//! point to no file, the group is halved, down to the file that the compiler fails on alone. A
//! [`Builder`] brings the compiler, and reads its errors. Files go by their index in the batch.

use std::collections::{BTreeMap, BTreeSet};

use supervisor::{Exit, Finished};

use crate::error::Error;
use crate::incident::{Incident, Incidents};
use crate::outcome::{Outcome, Stage};
use crate::{process, stored};

/// How the tests of a file stopped; or the outcome of a file that did not run.
pub(crate) type Run<T> = Result<T, Outcome>;

/// A run for each file of a group, or why the group did not build.
pub(crate) type GroupResult<T> = Result<Vec<Run<T>>, Failure>;

/// A compiler, and the files of one batch.
pub(crate) trait Builder {
    /// How the tests of one file stopped.
    type Stops;

    /// Builds these files together, and runs their tests. Gives a run for each, in order.
    fn build_and_run(&self, group: &[usize]) -> Result<GroupResult<Self::Stops>, Error>;

    /// The error for a compiler that fails without any file too.
    fn broken(&self, cause: String) -> Error;
}

/// How the build or the run of a group failed.
pub(crate) struct Failure {
    compiler: Stage,
    cause: String,
    /// How the compiler died, if that was its own fault.
    crash: Option<String>,
    errors: Diagnostics,
}

/// What the errors of one failed build say about the files in it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Diagnostics {
    /// The first error inside each file. It does not depend on the other files.
    pub(crate) own: BTreeMap<usize, String>,
    /// The files that lead to an error elsewhere, such as in a library. That is reported once
    /// however many files lead to it, so only a build of one alone gives its message.
    pub(crate) implicated: BTreeSet<usize>,
    /// The first error of all.
    pub(crate) first: Option<String>,
}

impl Failure {
    pub(crate) fn of_build(compiler: &str, built: &Finished, errors: Diagnostics) -> Self {
        let crash = process::crashed(built.exit).then(|| stored::exit(built.exit));
        Self { compiler: compiler.into(), cause: process::describe(compiler, built), crash, errors }
    }

    /// The group was built, and its executable failed for this cause.
    pub(crate) fn of_run(compiler: &str, cause: String) -> Self {
        Self { compiler: compiler.into(), cause, crash: None, errors: Diagnostics::default() }
    }

    /// The outcome of a file that fails in this way when it is alone.
    pub(crate) fn outcome(self) -> Outcome {
        let Self { compiler: stage, cause, crash, errors } = self;
        match (errors.own.into_values().next().or(errors.first), crash) {
            (Some(message), _) => Outcome::Rejected { stage, message },
            (None, Some(_)) => Outcome::Rejected { stage, message: cause },
            (None, None) => Outcome::Failed(cause),
        }
    }

    /// The incident that it is, unless one of `outcomes`, which its files got in the end, shows
    /// it. A refusal of some file does not explain a crash.
    fn unless_shown<'a>(self, mut outcomes: impl Iterator<Item = &'a Outcome>) -> Option<Incident> {
        let what = format!("{}, on a batch and on none of its files alone", self.cause);
        let Some(how) = self.crash else {
            return outcomes.next().is_none().then_some(Incident::Warning(what));
        };
        let shows = |outcome: &Outcome| match outcome {
            Outcome::Rejected { message, .. } => message.contains(&how),
            _ => false,
        };
        (!outcomes.any(shows)).then_some(Incident::Crash(what))
    }
}

/// One batch, on its way to a result for each file.
pub(crate) struct Bisection<'a, B: Builder> {
    builder: &'a B,
    /// Each file is either here or in one of the groups.
    runs: BTreeMap<usize, Run<B::Stops>>,
    /// Files to build together.
    groups: Vec<Vec<usize>>,
    /// The groups that failed with no file to blame.
    failures: Vec<(Vec<usize>, Failure)>,
    compiler_works: bool,
}

impl<'a, B: Builder> Bisection<'a, B> {
    pub(crate) fn new(builder: &'a B) -> Self {
        let (runs, groups, failures) = Default::default();
        Self { builder, runs, groups, failures, compiler_works: false }
    }

    /// Adds files that may be built together.
    pub(crate) fn add(&mut self, group: Vec<usize>) {
        self.groups.push(group);
    }

    /// Takes the result of a check of these files, which builds nothing, and gives those that are
    /// still to be added. `exit` is how the compiler ended.
    pub(crate) fn checked(
        &mut self,
        mut group: Vec<usize>,
        mut check: Failure,
        exit: Exit,
        incidents: &Incidents,
    ) -> Vec<usize> {
        let blames = !(check.errors.own.is_empty() && check.errors.implicated.is_empty());
        self.drop_culprits(&mut group, &mut check);
        match exit {
            // Doubtful files are often refused, so no later refusal is sure to explain this one.
            Exit::Code(1) if !blames => {
                incidents.warn(format!("{}, and names no file", check.cause))
            }
            Exit::Code(0 | 1) => {}
            _ => self.failures.push((group.clone(), check)),
        }
        group
    }

    /// The run of each file, by its index. The failures that no run shows go to `incidents`.
    pub(crate) fn finish(mut self, incidents: &Incidents) -> Result<Vec<Run<B::Stops>>, Error> {
        while let Some(group) = self.groups.pop() {
            if !group.is_empty() {
                self.try_group(group)?;
            }
        }
        for (group, failure) in self.failures {
            let outcomes = group.iter().filter_map(|file| self.runs[file].as_ref().err());
            failure.unless_shown(outcomes).into_iter().for_each(|it| incidents.add(it));
        }
        Ok(self.runs.into_values().collect())
    }

    /// Each file of the group gets its result, or goes into a smaller group.
    fn try_group(&mut self, mut group: Vec<usize>) -> Result<(), Error> {
        let mut failure = match self.builder.build_and_run(&group)? {
            Ok(runs) => {
                self.runs.extend(group.into_iter().zip(runs));
                return Ok(());
            }
            Err(failure) => failure,
        };
        let size = group.len();
        self.drop_culprits(&mut group, &mut failure);
        if group.len() < size {
            // Errors of one stage hide those of the next, so the rest may fail again.
            self.add(group);
            return Ok(());
        }
        self.check_compiler()?;
        if let [file] = group[..] {
            self.runs.insert(file, Err(failure.outcome()));
        } else {
            self.failures.push((group.clone(), failure));
            self.add(group.split_off(size / 2));
            self.add(group);
        }
        Ok(())
    }

    /// Takes out of a group the files that its errors point to.
    fn drop_culprits(&mut self, group: &mut Vec<usize>, failure: &mut Failure) {
        let alone = group.len() == 1;
        group.retain(|file| {
            if let Some(message) = failure.errors.own.remove(file) {
                let stage = failure.compiler.clone();
                self.runs.insert(*file, Err(Outcome::Rejected { stage, message }));
            } else if !alone && failure.errors.implicated.contains(file) {
                // One that builds alone has only met another file's exported name.
                self.groups.push(vec![*file]);
            } else {
                return true;
            }
            false
        });
    }

    /// Halving is futile, and slow, if the compiler fails without any file too.
    fn check_compiler(&mut self) -> Result<(), Error> {
        if !self.compiler_works {
            let empty = self.builder.build_and_run(&[])?;
            empty.map_err(|failure| self.builder.broken(failure.cause))?;
            self.compiler_works = true;
        }
        Ok(())
    }
}
