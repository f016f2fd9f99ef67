//! From engine names and tool paths to the oracles that a run asks. A new engine is an arm of
//! [`Builder::engine`].
//!
//! A run has up to four oracles: one that judges batches, one that runs a module alone to confirm a
//! finding, one on the builds from before a change, and one on the builds that say what a known
//! defect does. They are made here from one set of settings, so that they differ in nothing else.
//! What their tools did wrong outside any judgement is gathered here too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use t27_lang::{Fuel, Overflow, Program};
use t27_oracle::{
    Case, Emitted, Engine, EngineName, GenC, GenRust, Incident, Judgement, Limits, Opinion, Oracle,
    Outcome, OwnEngine, Reference, Signature, T27b, ToolBuild, Verdict,
};
use toolbox::{Tool, Toolbox};

use crate::error::{Error, Result};
use crate::fixture::Fixture;
use crate::report::Account;
use crate::text::{first_few, one_line};
use crate::workers::lock;

/// What [`Builder::engine`] knows.
const NAMES: &str = "reference, t27b, gen-c, gen-rust, and your own as FILE.toml";

/// Which engines to run, and on which programs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EngineSettings {
    /// The engines to hold against the model, each by its name or by the path of a `.toml` file
    /// that describes it. None means the reference.
    pub names: Vec<String>,
    /// A build of t27c, in place of the pinned one.
    pub t27c: Option<PathBuf>,
    /// A build of zig, in place of the pinned one.
    pub zig: Option<PathBuf>,
    /// A build of rustc, in place of the one on the search path.
    pub rustc: Option<PathBuf>,
    /// A build of t27b, which adds that engine.
    pub t27b: Option<PathBuf>,
    /// The command that starts t27b, such as `qemu-aarch64 -L DIR`.
    pub runner: Option<String>,
    /// Whether t27b gets `--check`, and so also holds its JIT against its interpreter.
    pub t27b_check: bool,
    /// The build of t27c before a change.
    pub baseline_t27c: Option<PathBuf>,
    /// The build of t27b before a change.
    pub baseline_t27b: Option<PathBuf>,
    /// The CPU time after which a test counts as hung.
    pub timeout: Option<Duration>,
    /// The steps of a test after which the model gives up.
    pub fuel: Option<Fuel>,
    /// Whether to compare traps by their kind alone, and not by their line.
    pub traps_by_kind: bool,
    /// What overflow does. The reference cannot wrap, so it is then no default engine.
    pub overflow: Overflow,
}

impl EngineSettings {
    fn limits(&self) -> Limits {
        let mut limits = Limits::DEFAULT;
        limits.timeout = self.timeout.unwrap_or(limits.timeout);
        limits.fuel = self.fuel.unwrap_or(limits.fuel);
        limits.traps_by_kind = self.traps_by_kind;
        limits.overflow = self.overflow;
        limits
    }
}

/// The engines of a run, ready to judge.
#[derive(Clone, Debug)]
pub struct Engines {
    pub(crate) oracle: Oracle,
    /// The same engines, as a user would run them on one file.
    plain: Oracle,
    pub(crate) baseline: Option<Oracle>,
    /// Each engine's baseline or, where it has none and runs another t27c, the engine on the pinned
    /// one. A case that ignores a trigger is held against these.
    pub(crate) earlier: Option<Oracle>,
    /// Whether the user named a t27c, and there is neither a baseline nor the pinned one.
    pub(crate) lacks_earlier_t27c: bool,
    pub(crate) limits: Limits,
    /// Whether t27b gets `--check`.
    pub(crate) t27b_check: bool,
    /// What is odd about the settings.
    warnings: Vec<String>,
    /// Each way that a compiler died on a module of which no judgement is reported, with the
    /// smallest such module.
    deaths: Arc<Mutex<BTreeMap<Signature, (String, String)>>>,
}

impl Engines {
    /// Finds the tools. It installs nothing.
    pub fn open(settings: &EngineSettings) -> Result<Self> {
        let mut names: Vec<EngineName> = settings.names.iter().map(|n| n.as_str().into()).collect();
        let wraps = settings.overflow == Overflow::Wrap;
        let is_t27b_alone = wraps && settings.t27b.is_some();
        names.extend((names.is_empty() && !is_t27b_alone).then_some(EngineName::REFERENCE));
        names.extend(settings.t27b.as_ref().map(|_| EngineName::T27B));
        // The model is always run.
        names.retain(|name| *name != EngineName::MODEL);
        // The order of the flags must not change a profile.
        names.sort();
        names.dedup();
        if names.is_empty() {
            return Err(Error::Settings(
                "the model needs an engine to be compared with".to_owned(),
            ));
        }

        let toolbox = Toolbox::from_env()?;
        let (t27c, t27b) = (settings.t27c.as_deref(), settings.t27b.as_deref());
        let current = Builder { toolbox: &toolbox, settings, t27c, t27b };
        let (oracle, plain) = current.oracles(&names)?;
        if let Some(engine) = oracle.engines().iter().find(|it| wraps && !it.conventions().can_wrap)
        {
            let cause = t27_oracle::Error::CannotWrap(engine.name());
            return Err(Error::Settings(format!("{cause}; only t27b and your own engines have")));
        }
        let (old_t27c, old_t27b) = (&settings.baseline_t27c, &settings.baseline_t27b);
        let old = Builder {
            t27c: old_t27c.as_deref().or(t27c),
            t27b: old_t27b.as_deref().or(t27b),
            ..current
        };
        let baseline = (old_t27c.is_some() || old_t27b.is_some()).then(|| old.oracles(&names));
        // An engine is not its own baseline, but for the pinned t27c, which no change can touch.
        let has_baseline = |engine: &&Arc<dyn Engine>| {
            engine.tools().iter().any(|tool| match tool.name.as_str() {
                // The tool of a user's own engine has that engine's name, whatever it is.
                _ if !engine.name().is_built_in() => false,
                "t27c" => old_t27c.is_some() || t27c.is_none(),
                "t27b" => old_t27b.is_some(),
                _ => false,
            })
        };
        let baseline = (baseline.transpose()?).map(|(batched, _)| {
            Oracle::new(batched.engines().iter().filter(has_baseline).cloned())
        });
        let baseline = baseline.transpose()?;
        let mut earlier: Vec<_> = baseline.iter().flat_map(Oracle::engines).cloned().collect();
        // Without the pinned t27c no case ignores a trigger, which the run's account says.
        let wants_pinned = t27c.is_some() && old_t27c.is_none();
        let lacks_earlier_t27c = wants_pinned && toolbox.find(Tool::T27c, None).is_err();
        if wants_pinned && !lacks_earlier_t27c {
            let on_t27c = oracle.engines().iter().filter(|engine| {
                engine.name().is_built_in() && engine.tools().iter().any(|it| it.name == "t27c")
            });
            for engine in on_t27c {
                earlier.push(Builder { t27c: None, ..current }.engine(engine.name().as_str())?.0);
            }
        }
        let mut engines = Self {
            oracle,
            plain,
            baseline,
            earlier: (!earlier.is_empty()).then(|| Oracle::new(earlier)).transpose()?,
            lacks_earlier_t27c,
            limits: settings.limits(),
            t27b_check: settings.t27b_check,
            warnings: Vec::new(),
            deaths: Arc::default(),
        };
        let used = tools(&engines.oracle);
        let is_used = |tool| used.iter().any(|used| used.name == tool);
        for (given, tool) in [(old_t27c, "t27c"), (old_t27b, "t27b")] {
            if given.is_some() && !is_used(tool) {
                let cause = format!("there is a baseline of {tool}, but no engine runs {tool}");
                return Err(Error::Settings(cause));
            }
            if given.is_some() {
                engines.warn_of_same_builds(|name| name == tool);
            }
        }
        let builds = [(&settings.t27c, "t27c"), (&settings.zig, "zig"), (&settings.rustc, "rustc")];
        for (given, tool) in builds {
            if let Some(path) = given.as_ref().filter(|_| !is_used(tool)) {
                toolbox.identify(path, &[])?;
                let path = path.display();
                engines.warnings.push(format!("`{path}` is not used: no engine runs {tool}"));
            }
        }
        Ok(engines)
    }

    /// Engines of your own.
    pub fn new(oracle: Oracle, limits: Limits) -> Self {
        let (warnings, deaths) = Default::default();
        Self {
            plain: oracle.clone(),
            oracle,
            baseline: None,
            earlier: None,
            lacks_earlier_t27c: false,
            limits,
            t27b_check: false,
            warnings,
            deaths,
        }
    }

    /// With the same engines as they were before a change. A run then fails only on what these
    /// do not do too.
    #[must_use]
    pub fn with_baseline(self, baseline: Oracle) -> Self {
        let mut engines =
            Self { earlier: Some(baseline.clone()), baseline: Some(baseline), ..self };
        engines.warn_of_same_builds(|_| true);
        engines
    }

    /// Warns if the `changed` tools are, byte for byte, those of the baseline. A change that leaves
    /// a compiler as it was gives that too, so it fails no run.
    fn warn_of_same_builds(&mut self, changed: impl Fn(&str) -> bool) {
        let builds = |oracle| {
            // Two launchers may have the same bytes, and start other versions.
            let builds = tools(oracle).into_iter().filter(|tool| changed(&tool.name));
            builds.map(|tool| (tool.name, (tool.hash, tool.version))).collect::<Vec<_>>()
        };
        let now = builds(&self.oracle);
        if !now.is_empty() && self.baseline.as_ref().is_some_and(|old| builds(old) == now) {
            self.warnings.push(format!(
                "the baseline is the same build of {} as the one under test, so all that it \
                 gets wrong counts as inherited",
                first_few(now.iter().map(|(name, _)| name))
            ));
        }
    }

    /// What is odd about the settings, and what has gone wrong since this was last called that no
    /// judgement need show. A run and [`check`](crate::check) call it, and report what it gives.
    pub fn take_incidents(&self) -> Vec<Incident> {
        // The plain engines share their incidents with the batched ones.
        let own = self.oracle.take_incidents().into_iter().map(|(engine, incident)| {
            let what = format!("{engine}: {incident}");
            match incident {
                Incident::Crash(_) => Incident::Crash(what),
                _ => Incident::Warning(what),
            }
        });
        let deaths = std::mem::take(&mut *lock(&self.deaths)).into_values();
        let own = own
            .chain(deaths.map(|(source, how)| {
                Incident::Crash(format!("{how}, on `{}`", one_line(&source)))
            }));
        // What the build before a change does is not the fault of the change.
        let before = self.earlier.iter().flat_map(Oracle::take_incidents);
        let before = before.map(|(engine, incident)| format!("baseline {engine}: {incident}"));
        own.chain(self.warnings.iter().cloned().chain(before).map(Incident::Warning)).collect()
    }

    /// The signature of an opinion whose engine's compiler died.
    pub(crate) fn death<'a>(&self, opinion: &'a Opinion) -> Option<&'a Signature> {
        let Verdict::Differs(signature) = &opinion.verdict else { return None };
        let engine = self.oracle.engines().iter().find(|engine| engine.name() == opinion.engine)?;
        engine.compiler_died(&opinion.outcome).then_some(signature)
    }

    /// Makes an incident of an opinion that is not reported, if its compiler died. A death that
    /// one of `known` explains, or that the baseline has too, is nothing new.
    pub(crate) fn note_death(
        &self,
        opinion: &Opinion,
        program: &Program,
        known: &[&Fixture],
    ) -> Result<()> {
        let Some(signature) = self.death(opinion) else { return Ok(()) };
        let source = program.source();
        let is_smallest = |deaths: &BTreeMap<_, (String, _)>| {
            let kept = deaths.get(signature);
            kept.is_none_or(|(kept, _)| (source.len(), source) < (kept.len(), kept))
        };
        if !is_smallest(&lock(&self.deaths)) {
            return Ok(());
        }
        let case = Case::from(program.clone()).only_for([opinion.engine.clone()]);
        let is_new = match Before::of(opinion, self.judge_before(&[case])?[0].as_ref()) {
            Before::Same => false,
            Before::Right | Before::Unjudged => true,
            Before::Unknown => !known.iter().any(|fixture| fixture.explains(signature, program)),
        };
        let mut deaths = lock(&self.deaths);
        if is_new && is_smallest(&deaths) {
            deaths.insert(signature.clone(), (source.to_owned(), opinion.to_string()));
        }
        Ok(())
    }

    pub(crate) fn add_incidents(&self, account: &mut Account) {
        for incident in self.take_incidents() {
            match incident {
                Incident::Crash(what) => account.crashes.insert(what),
                other => account.warnings.insert(other.to_string()),
            };
        }
    }

    /// The oracle that judges batches.
    pub fn oracle(&self) -> &Oracle {
        &self.oracle
    }

    pub(crate) fn names(&self) -> Vec<EngineName> {
        self.oracle.engines().iter().map(|engine| engine.name()).collect()
    }

    /// Those that run t27c's parser and type checker.
    pub(crate) fn on_t27c_front_end(&self) -> Vec<EngineName> {
        let engines = self.oracle.engines().iter();
        engines.filter(|it| it.conventions().t27c_front_end).map(|it| it.name()).collect()
    }

    /// The limits under which `fixture` is replayed. No flag of this run may make it pass.
    pub(crate) fn as_recorded(&self, fixture: &Fixture) -> Limits {
        let mut limits = self.limits;
        limits.traps_by_kind = false;
        limits.overflow = fixture.overflow();
        limits
    }

    /// What the engines and the baseline make of each case, under the limits beside it. Those with
    /// the same limits share a batch.
    pub(crate) fn judge_each(
        &self,
        cases: Vec<(Case, Limits)>,
    ) -> Result<Vec<(Judgement, Option<Judgement>)>> {
        let mut left: Vec<_> = cases.into_iter().enumerate().collect();
        let mut judged = BTreeMap::new();
        while let Some(&(_, (_, limits))) = left.first() {
            let alike = left.extract_if(.., |(_, (_, own))| *own == limits);
            let (places, cases): (Vec<_>, Vec<_>) =
                alike.map(|(at, (case, _))| (at, case.doubtful())).unzip();
            let engines = Self { limits, ..self.clone() };
            let both = engines.judge(&cases)?.into_iter().zip(engines.judge_before(&cases)?);
            judged.extend(places.into_iter().zip(both));
        }
        Ok(judged.into_values().collect())
    }

    /// `t27c 0.5.2, zig 0.16.0`. A tool that has no version goes by its hash.
    pub(crate) fn version(&self, name: &EngineName) -> String {
        version(&self.oracle, name)
    }

    /// Whether a fixture's engine is in the run, and fails on it as recorded.
    pub fn reproduces(&self, fixture: &Fixture) -> Result<bool> {
        let case = Case::from(fixture.program().clone()).only_for([fixture.engine().clone()]);
        let judged = self.oracle.judge(&[case], self.as_recorded(fixture))?;
        Ok(judged[0].opinions.iter().any(|opinion| fixture.fails_as_recorded(opinion)))
    }

    /// The code that its engine makes of a fixture's module, if that is in the run and makes any.
    pub fn emitted(&self, fixture: &Fixture) -> Result<Option<Emitted>> {
        let own = self.oracle.engines().iter().find(|engine| engine.name() == *fixture.engine());
        let case = Case::from(fixture.program().clone());
        Ok(own.map(|engine| engine.emitted(&case, self.limits)).transpose()?.flatten())
    }

    pub(crate) fn has_baseline(&self, name: &EngineName) -> bool {
        self.baseline.iter().flat_map(Oracle::engines).any(|engine| engine.name() == *name)
    }

    /// The same engines, with the [earlier](Self::earlier) builds for a baseline.
    pub(crate) fn against_earlier(&self) -> Self {
        Self { baseline: self.earlier.clone(), ..self.clone() }
    }

    pub(crate) fn judge(&self, cases: &[Case]) -> Result<Vec<Judgement>> {
        Ok(self.oracle.judge(cases, self.limits)?)
    }

    /// Judges one case outside any batch.
    pub(crate) fn judge_alone(&self, case: Case) -> Result<Judgement> {
        Ok(self.plain.judge(&[case], self.limits)?.remove(0))
    }

    /// One judgement a case, or `None` for each if there is no baseline.
    pub(crate) fn judge_before(&self, cases: &[Case]) -> Result<Vec<Option<Judgement>>> {
        Ok(match &self.baseline {
            Some(baseline) => baseline.judge(cases, self.limits)?.into_iter().map(Some).collect(),
            None => vec![None; cases.len()],
        })
    }
}

/// The builds of one of an oracle's engines.
pub(crate) fn tools_of(oracle: &Oracle, name: &EngineName) -> Vec<ToolBuild> {
    let engines = oracle.engines().iter().filter(|engine| engine.name() == *name);
    engines.flat_map(|engine| engine.tools()).collect()
}

/// Their versions, as a fixture's header has them.
pub(crate) fn version(oracle: &Oracle, name: &EngineName) -> String {
    let versions: Vec<_> = (tools_of(oracle, name).iter())
        .map(|tool| match tool.version.as_str() {
            "unknown" => format!("{} build {:.12}", tool.name, tool.hash),
            version => format!("{} {version}", tool.name),
        })
        .collect();
    if versions.is_empty() { "unknown".to_owned() } else { versions.join(", ") }
}

/// Each build that an oracle runs, once.
pub(crate) fn tools(oracle: &Oracle) -> Vec<ToolBuild> {
    let mut tools = Vec::new();
    for tool in oracle.engines().iter().flat_map(|engine| engine.tools()) {
        if !tools.contains(&tool) {
            tools.push(tool);
        }
    }
    tools
}

/// What the baseline says about a disagreement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Before {
    /// It does the same.
    Same,
    /// It is right, so the change is at fault.
    Right,
    /// There is none, or it goes wrong in another way.
    Unknown,
    /// Its tools failed. It may have been right, so nothing else excuses the disagreement.
    Unjudged,
}

impl Before {
    pub(crate) fn of(now: &Opinion, baseline: Option<&Judgement>) -> Self {
        let Some(before) = baseline.and_then(|baseline| baseline.opinion(&now.engine)) else {
            return Self::Unknown;
        };
        let ran = matches!(now.outcome, Outcome::Ran(_));
        match (&before.verdict, &now.verdict) {
            (Verdict::Agrees, _) => Self::Right,
            (Verdict::Unjudged(_), Verdict::Differs(_)) => Self::Unjudged,
            (Verdict::Differs(a), Verdict::Differs(b))
                if same_symptom(a, b) && (!ran || before.outcome == now.outcome) =>
            {
                Self::Same
            }
            _ => Self::Unknown,
        }
    }
}

/// Equal but for the class, which depends on the other engines that a case was meant for.
pub(crate) fn same_symptom(a: &Signature, b: &Signature) -> bool {
    (&a.engine, &a.expected, &a.observed) == (&b.engine, &b.expected, &b.observed)
}

struct Builder<'a> {
    toolbox: &'a Toolbox,
    settings: &'a EngineSettings,
    t27c: Option<&'a Path>,
    t27b: Option<&'a Path>,
}

/// An engine in its batched form, and in its plain one.
type EnginePair = (Arc<dyn Engine>, Arc<dyn Engine>);

/// The pair of an engine for which a batch of one case is plain enough.
fn both(engine: impl Engine + 'static) -> EnginePair {
    let engine = Arc::new(engine);
    (engine.clone(), engine)
}

impl Builder<'_> {
    fn oracles(&self, names: &[EngineName]) -> Result<(Oracle, Oracle)> {
        let engines = names.iter().map(|name| self.engine(name.as_str()));
        let mut engines: Vec<EnginePair> = engines.collect::<Result<_>>()?;
        // Nor must the path of an engine's file change a profile.
        engines.sort_by_key(|(engine, _)| engine.name());
        let (batched, plain): (Vec<_>, Vec<_>) = engines.into_iter().unzip();
        Ok((Oracle::new(batched)?, Oracle::new(plain)?))
    }

    fn engine(&self, name: &str) -> Result<EnginePair> {
        match name {
            "reference" => {
                let reference =
                    Reference::new(self.toolbox, self.t27c, self.settings.zig.as_deref())?;
                let plain = reference.plain();
                Ok((Arc::new(reference), Arc::new(plain)))
            }
            "t27b" => {
                let unnamed =
                    || Error::Settings("the engine `t27b` needs `--t27b PATH`".to_owned());
                let path = self.t27b.ok_or_else(unnamed)?;
                let t27b = T27b::new(self.toolbox, path, self.settings.runner.as_deref())?;
                Ok(both(if self.settings.t27b_check { t27b.with_check() } else { t27b }))
            }
            "gen-c" => Ok(both(GenC::new(self.toolbox, self.t27c, self.settings.zig.as_deref())?)),
            "gen-rust" => {
                Ok(both(GenRust::new(self.toolbox, self.t27c, self.settings.rustc.as_deref())?))
            }
            file if file.to_ascii_lowercase().ends_with(".toml") => {
                Ok(both(OwnEngine::read(self.toolbox, Path::new(file))?))
            }
            _ => Err(Error::Settings(format!("no engine is called `{name}`; there are {NAMES}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_of_the_users_is_not_its_own_baseline() {
        let t27c = Toolbox::from_env().unwrap().find(Tool::T27c, None).unwrap();
        // Nothing is run but `--version`, so any program can stand for t27b.
        let build = || Some(t27c.path().to_owned());
        let with_baseline = |settings: EngineSettings| {
            let baseline = Engines::open(&EngineSettings { t27b: build(), ..settings }).unwrap();
            baseline.baseline.unwrap().engines().iter().map(|it| it.name()).collect::<Vec<_>>()
        };
        let none = EngineSettings::default;
        let of_t27c = EngineSettings { baseline_t27c: build(), ..none() };
        assert_eq!(with_baseline(of_t27c), [EngineName::REFERENCE]);
        let of_t27b = EngineSettings { baseline_t27b: build(), ..none() };
        assert_eq!(with_baseline(of_t27b.clone()), [EngineName::REFERENCE, EngineName::T27B]);
        assert_eq!(with_baseline(EngineSettings { t27c: build(), ..of_t27b }), [EngineName::T27B]);
    }
}
