//! The reference: `t27c gen`, then `zig test`.

mod invariants;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use supervisor::Scratch;
use toolbox::Toolbox;

use crate::case::Case;
use crate::emptied::Printed;
use crate::engine::{Conventions, Emitted, Engine, ToolBuild};
use crate::error::Error;
use crate::incident::Incident;
use crate::limits::Limits;
use crate::name::{EngineName, Role};
use crate::outcome::{Outcome, TestOutcome};
use crate::self_check;
use crate::t27c::{Place, T27c};
use crate::zig::{File, Run, Stop, Zig};

/// A compilation costs as much as 20 cases before the first, so this leaves 4% to gain.
const BATCH_SIZE: usize = 500;

/// Only zig's own test runner sets this up, and checks it for leaks.
const TESTING_ALLOCATOR: &str = "testing.allocator";

/// t27c's Zig, compiled unchanged in Debug mode, many cases to one compilation.
#[derive(Clone, Debug)]
pub struct Reference {
    t27c: T27c,
    zig: Zig,
    plain: bool,
    /// Whether it has run a test yet. Until then, a batch of failures may be a broken t27c.
    proven: Arc<AtomicBool>,
}

impl Reference {
    /// The reference on the t27c and the zig at these paths, or else on the pinned ones.
    ///
    /// What zig can keep between runs goes to `zig-cache` in the tool folder. That does not grow
    /// with the number of cases.
    pub fn new(toolbox: &Toolbox, t27c: Option<&Path>, zig: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            t27c: T27c::find(toolbox, t27c, EngineName::REFERENCE, "gen")?,
            zig: Zig::find(toolbox, zig, EngineName::REFERENCE)?,
            plain: false,
            proven: Arc::default(),
        })
    }

    /// The same engine under another name, with the role [`Role::Other`]: a baseline build, say.
    #[must_use]
    pub fn named(mut self, name: EngineName) -> Self {
        self.t27c.engine = name.clone();
        self.zig.engine = name;
        self
    }

    /// The same engine, but with one plain `zig test` a case, on zig's own library and test runner.
    /// It takes a hundred times the CPU. Use it to confirm a finding.
    #[must_use]
    pub fn plain(&self) -> Self {
        Self { plain: true, ..self.clone() }
    }

    fn compile_and_run(
        &self,
        files: &[File<'_>],
        folder: &Path,
        limits: Limits,
    ) -> Result<Vec<Run>, Error> {
        let is_plain = |file: &File<'_>| self.plain || file.text.contains(TESTING_ALLOCATOR);
        let batch: Vec<_> = files.iter().copied().filter(|file| !is_plain(file)).collect();
        let mut batch = self.zig.run_batch(&batch, folder, limits)?.into_iter();
        let run = |file: &File<'_>| match is_plain(file) {
            true => self.zig.run_plain(file.text, Scratch::new()?.path(), limits),
            false => Ok(batch.next().expect("each file has a run")),
        };
        files.iter().map(run).collect()
    }

    /// The outcome of a case whose Zig was refused so. If only invariants are at fault, that is its
    /// tests and then those.
    fn outcome_of_refused(
        &self,
        case: &Case,
        zig: &str,
        refusal: Outcome,
        file: &Path,
        limits: Limits,
    ) -> Result<Outcome, Error> {
        let names = invariants::names(zig);
        if names.is_empty() || invariants::failure(&refusal, case).is_none() {
            return Ok(refusal);
        }
        let kept = std::iter::once(None).chain((0..names.len()).map(Some));
        let texts: Vec<_> = kept.map(|kept| invariants::keeping(zig, kept)).collect();
        let files: Vec<_> = texts.iter().map(|text| File { text, is_doubtful: true }).collect();
        let mut runs = self.compile_and_run(&files, Scratch::new()?.path(), limits)?;
        let Ok(stops) = runs.remove(0) else { return Ok(refusal) };
        let mut broken = Vec::new();
        for (name, run) in names.into_iter().zip(runs) {
            let Err(outcome) = run else { continue };
            let Some(end) = invariants::failure(&outcome, case) else { return Ok(outcome) };
            broken.push(TestOutcome::of_invariant(name, end));
        }
        Ok(match self.outcome(case, zig, stops, file, limits)? {
            Outcome::Ran(tests) if !broken.is_empty() => Outcome::Ran([tests, broken].concat()),
            _ => refusal,
        })
    }

    /// The t27 outcome of the tests that ran from `zig`.
    fn outcome(
        &self,
        case: &Case,
        zig: &str,
        stops: Vec<(String, Stop)>,
        file: &Path,
        limits: Limits,
    ) -> Result<Outcome, Error> {
        let place = |(_, stop): &(_, Stop)| Place {
            index: stop.site(zig),
            is_assert_eq: stop.unequal().is_some(),
        };
        let places: Vec<_> = stops.iter().map(place).collect();
        let lines = self.t27c.lines(case.source(), zig, &places, file, limits)?;
        let printed = Printed::new(zig);
        let test = |((name, stop), line): ((String, Stop), _)| {
            let quoted = format!("\"{name}\"");
            printed.mark(TestOutcome::new(name, stop.end(zig, line)), case, ["test", &quoted])
        };
        let dropped = invariants::dropped(case, zig).into_iter().map(Ok);
        let tests: Result<_, _> = stops.into_iter().zip(lines).map(test).chain(dropped).collect();
        Ok(tests.map_or_else(|outcome| outcome, Outcome::Ran))
    }
}

impl Engine for Reference {
    fn name(&self) -> EngineName {
        self.t27c.engine.clone()
    }

    fn role(&self) -> Role {
        if self.t27c.engine == EngineName::REFERENCE { Role::Reference } else { Role::Other }
    }

    fn tools(&self) -> Vec<ToolBuild> {
        vec![self.t27c.tool.clone(), self.zig.tool.clone()]
    }

    fn batch_size(&self) -> usize {
        if self.plain { 1 } else { BATCH_SIZE }
    }

    fn conventions(&self) -> Conventions {
        Conventions::T27C
    }

    fn unchecked_invariants(&self, case: &Case, limits: Limits) -> Result<Vec<String>, Error> {
        self.t27c.unchecked_invariants(case, limits, invariants::is_checked)
    }

    fn emitted(&self, case: &Case, limits: Limits) -> Result<Option<Emitted>, Error> {
        let scratch = Scratch::new()?;
        let file = case.place(scratch.path(), "case")?;
        let Ok(code) = self.t27c.translate(case.source(), &file, limits)? else { return Ok(None) };
        let errors = self.zig.errors(&code, scratch.path())?;
        Ok(Some(Emitted { language: "zig".to_owned(), code, errors }))
    }

    fn take_incidents(&self) -> Vec<Incident> {
        [self.t27c.incidents.take(), self.zig.incidents.take()].concat()
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let scratch = Scratch::new()?;
        let (mut paths, mut translated) = (Vec::new(), Vec::new());
        for (index, case) in cases.iter().enumerate() {
            paths.push(case.place(scratch.path(), &format!("case{index}"))?);
            translated.push(self.t27c.translate(case.source(), &paths[index], limits)?);
        }
        // A case that t27c refused keeps that outcome, below.
        let files = cases.iter().zip(&translated).filter_map(|(case, zig)| {
            Some(File { text: zig.as_ref().ok()?, is_doubtful: case.is_doubtful })
        });
        let files: Vec<_> = files.collect();
        let mut runs = self.compile_and_run(&files, scratch.path(), limits)?.into_iter();

        let mut outcomes = Vec::new();
        for ((case, path), zig) in cases.iter().zip(&paths).zip(translated) {
            outcomes.push(match zig.map(|zig| (zig, runs.next().expect("each file has a run"))) {
                Ok((zig, Ok(stops))) => self.outcome(case, &zig, stops, path, limits)?,
                Ok((zig, Err(refusal))) => {
                    self.outcome_of_refused(case, &zig, refusal, path, limits)?
                }
                Err(outcome) => outcome,
            });
        }
        self_check::unless_proven(self, &self.proven, &outcomes)?;
        Ok(outcomes)
    }
}
