//! All the targets of a cargo-fuzz project, fuzzed as one.
//!
//! The targets are compiled together, and each has a run of its own that stays open to the end.
//! The runs take turns with all the workers, as the `schedule` says. Their accounts are then joined
//! into one, in which a target that did not build or could not run is an error.

mod report;
mod schedule;
mod shard;
mod strays;

use std::path::{Path, PathBuf};

use cov_cargo::{Project, Unbuilt};

use crate::error::{Error, Result};
use crate::folder;
use crate::page::{self, Page, RecordedRun};
use crate::progress::{Listener, Progress};
use crate::reach::Reach;
use crate::run::{Run, Turn};
use crate::settings::{Commands, Settings};
use crate::stale::{self, PAGE_NAME, REPORT_NAME};
use crate::target::{Program, Target, TargetSettings, nearby};
pub(crate) use report::FORMAT;
pub use report::{SuiteReport, TargetOutcome};
use schedule::Schedule;
pub use shard::Shard;

/// The targets of a cargo-fuzz project, or a [`Shard`] of them.
#[derive(Clone, Debug)]
pub struct Suite {
    settings: TargetSettings,
    names: Vec<String>,
    /// The targets of the other shards.
    others: Vec<String>,
    shard: Option<Shard>,
    /// The folder of the project.
    fuzz: PathBuf,
    unbuilt: Vec<Unbuilt>,
    out: PathBuf,
}

impl Suite {
    /// Finds the project of `settings`, whose `program` is not looked at. It builds nothing.
    pub fn find(settings: &TargetSettings, shard: Option<Shard>) -> Result<Self> {
        let project = settings.project()?;
        let [names, others] = deal(&project, shard);
        if names.is_empty() {
            let cause = "the project has no target; `macroonz cover add NAME` makes one";
            return Err(Error::content(project.folder(), cause));
        }
        // Every entry of the file would otherwise be refused once for each target.
        settings.read_expected(project.folder())?;
        let out = nearby(default_out(project.target_dir(), shard));
        let (fuzz, unbuilt) = (nearby(project.folder().into()), project.unbuilt()?);
        Ok(Self { settings: settings.clone(), names, others, shard, fuzz, unbuilt, out })
    }

    /// Puts its report and its page in this folder, and not under cargo's target folder.
    #[must_use]
    pub fn with_out(self, out: impl Into<PathBuf>) -> Self {
        Self { out: out.into(), ..self }
    }

    /// Takes away what an earlier run left where that of these `settings` would write, as
    /// [`discard_report`](crate::discard_report) does: the report of each target, and the report and
    /// the page in `out` or else in the default folder.
    pub fn discard_results(
        settings: &TargetSettings,
        shard: Option<Shard>,
        out: Option<&Path>,
    ) -> Result<()> {
        out.into_iter().try_for_each(stale::discard_results)?;
        // Whatever fails here fails again in `find`, which says why.
        let (target_dirs, [names, _]) = match settings.project() {
            Ok(project) => (vec![project.target_dir().into()], deal(&project, shard)),
            Err(_) => (settings.usual_target_dirs(), Default::default()),
        };
        for dir in &target_dirs {
            names.iter().try_for_each(|name| stale::discard_in(dir, name))?;
            if out.is_none() {
                stale::discard_results(&default_out(dir, shard))?;
            }
        }
        Ok(())
    }

    /// The report of its latest run.
    pub fn report_file(&self) -> PathBuf {
        self.out.join(REPORT_NAME)
    }

    /// The page of its latest run.
    pub fn page_file(&self) -> PathBuf {
        self.out.join(PAGE_NAME)
    }

    /// Compiles the targets together, and gives each with its name. One that does not build leaves
    /// the others as they are.
    pub fn build(&self, listener: Listener<'_>) -> Result<Vec<(&str, Result<Target>)>> {
        let mut targets = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            listener(Progress::Building(name));
            let mut settings = self.settings.clone();
            settings.program = Program::FuzzTarget(name.clone());
            let siblings = if index == 0 { &self.names[1..] } else { &[] };
            targets.push((name.as_str(), Target::build_along_with(&settings, siblings)));
            if supervisor::interrupted() {
                return Err(Error::Interrupted);
            }
        }
        Ok(targets)
    }

    /// Builds and fuzzes the targets, and stores one report and one page.
    ///
    /// The targets share the time and the CPU time of `settings`, and each has its limit of runs to
    /// itself. A folder of inputs or artifacts that it names holds one folder for each target.
    /// `commands` gives the commands that a target's report quotes.
    pub fn run(
        &self,
        settings: &Settings,
        commands: &dyn Fn(&Program) -> Commands,
        listener: Listener<'_>,
    ) -> Result<SuiteReport> {
        let own_file = self.report_file();
        let files = || settings.json.iter().chain([&own_file]);
        page::check_replaceable(&self.page_file())?;
        // A job that is killed must not leave the verdict of an earlier one behind.
        let unfinished = || Err("the run has not finished".to_owned());
        let outcomes = self.names.iter().map(|name| TargetOutcome::new(name, 0, unfinished()));
        let begun = SuiteReport::new(self, settings, outcomes.collect(), &Reach::default());
        files().try_for_each(|path| begun.save(path))?;
        self.write_page(&begun, &Reach::default())?;

        let targets = self.build(listener)?;
        let own: Vec<_> =
            self.names.iter().map(|it| self.settings_of(it, settings, commands)).collect();
        let runs = targets.iter().zip(&own).map(|((_, target), settings)| {
            let target = target.as_ref().map_err(Error::to_string)?;
            Run::open(target, settings, listener).map_err(|error| error.to_string())
        });
        let mut runs: Vec<_> = runs.collect();
        self.take_turns(&mut runs, settings, listener);

        let (mut outcomes, mut reach) = (Vec::new(), Reach::default());
        for (name, run) in self.names.iter().zip(runs) {
            listener(Progress::Turn(name));
            let turns = run.as_ref().map_or(0, Run::turns);
            let report = run.map(|run| run.finish(Some(&mut reach)));
            outcomes.push(TargetOutcome::new(name, turns, report));
        }
        let mut report = SuiteReport::new(self, settings, outcomes, &reach);
        // The findings must still reach the caller.
        if let Err(error) = self.write_page(&report, &reach) {
            report.doubt(&error);
        }
        for path in files() {
            if let Err(error) = report.save(path) {
                report.doubt(&error);
            }
        }
        Ok(report)
    }

    fn settings_of(
        &self,
        name: &str,
        shared: &Settings,
        commands: &dyn Fn(&Program) -> Commands,
    ) -> Settings {
        let inside = |folder: &Option<PathBuf>| folder.as_deref().map(|it: &Path| it.join(name));
        Settings {
            seed: self.shard.map_or(shared.seed, |shard| shard.seed(shared.seed)),
            corpus: inside(&shared.corpus),
            artifacts: inside(&shared.artifacts),
            json: None,
            commands: commands(&Program::FuzzTarget(name.into())),
            ..shared.clone()
        }
    }

    fn take_turns(
        &self,
        runs: &mut [Result<Run<'_>, String>],
        settings: &Settings,
        listener: Listener<'_>,
    ) {
        let named = self.names.iter().zip(runs);
        let mut runs: Vec<_> =
            named.filter_map(|(name, run)| Some((name, run.as_mut().ok()?))).collect();
        let whole = Turn::whole(settings);
        let mut schedule = Schedule::new(runs.len(), whole.shortest());
        loop {
            let rates: Vec<_> = runs.iter().map(|(_, run)| run.rate_of_finds()).collect();
            let Some((index, part)) = schedule.next(&rates) else { return };
            let (name, run) = &mut runs[index];
            listener(Progress::Turn(name));
            let spent = run.take_turn(whole.part(part));
            schedule.charge(index, whole.part_spent(spent));
        }
    }

    fn write_page(&self, report: &SuiteReport, reach: &Reach) -> Result<()> {
        let reports = || report.targets.iter().filter_map(|target| target.report.as_ref());
        let runs: Vec<_> = reports().map(RecordedRun::of).collect();
        let page = Page {
            name: &self.shard.map_or("all targets".into(), |shard| format!("shard {shard}")),
            inputs: reports().map(|report| report.counts.kept).sum(),
            reach,
            runs: &runs,
            suite: Some(report),
        };
        folder::write(&self.page_file(), page.html().as_bytes())
    }
}

/// The targets of this shard, and those of the others.
fn deal(project: &Project, shard: Option<Shard>) -> [Vec<String>; 2] {
    let all = project.targets();
    let is_own = |(index, _): &(usize, &&str)| shard.is_none_or(|it| it.has(*index, all.len()));
    let (own, others): (Vec<_>, Vec<_>) = all.iter().enumerate().partition(is_own);
    [own, others].map(|part| part.into_iter().map(|(_, &name)| name.into()).collect())
}

fn default_out(target_dir: &Path, shard: Option<Shard>) -> PathBuf {
    let mut out = target_dir.join("macroonz/cover-all");
    out.extend(shard.map(Shard::folder_name));
    out
}
