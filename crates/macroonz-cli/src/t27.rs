//! `macroonz t27`.

mod accept;
mod check;
mod flags;
mod fuzz;
mod guided;
mod issues;
mod json_file;
mod reach;
mod reduce;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Subcommand};
use cli_output::Exit;
use t27_fuzz::{EngineSettings, Engines, Fixture, MergeSettings, Status};
use t27_gen::Choices;
use t27_oracle::{Emitted, EngineName};

use flags::{FixtureFlags, ProfileFlags};
use summary::Summary;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Generate programs, compare the engines on them, and reduce what disagrees
    Fuzz(Box<fuzz::Fuzz>),
    /// Add chosen findings of a finished run to a folder of fixtures
    Accept(accept::Accept),
    /// Print one generated case
    Gen(Gen),
    /// Show how much of t27c's source the generated cases reach, without running any engine
    Reach(reach::ReachCommand),
    /// Compare the engines on your own modules: one line per file, starting with its class
    Check(check::Check),
    /// Reduce a module that an engine gets wrong, and print it as a fixture
    Reduce(reduce::Reduce),
    /// Print a fixture as Markdown that is ready to file
    Markdown(Markdown),
    /// Join the shards of a run
    Merge(Merge),
    /// Open a GitHub issue for each new finding of a run that has none yet
    Issues(issues::Issues),
}

impl Command {
    pub(crate) fn run(self) -> Result<Exit> {
        match self {
            Self::Fuzz(command) => command.run(),
            Self::Accept(command) => command.run(),
            Self::Gen(command) => command.run(),
            Self::Reach(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Markdown(command) => command.run(),
            Self::Merge(command) => command.run(),
            Self::Issues(command) => command.run(),
        }
    }
}

#[derive(Args)]
pub(crate) struct Gen {
    /// The seed of the run
    #[arg(long, value_name = "S")]
    seed: u64,
    /// The number of the case
    #[arg(long, value_name = "K")]
    case: u64,
    #[command(flatten)]
    profile: ProfileFlags,
}

impl Gen {
    fn run(self) -> Result<Exit> {
        let profile = self.profile.load()?;
        let generated = t27_gen::generate(&profile, &Choices::of_case(self.seed, self.case));
        cli_output::verbatim(generated.program.source());
        Ok(Exit::Clean)
    }
}

#[derive(Args)]
pub(crate) struct Markdown {
    /// The fixture's file, or its name
    #[arg(value_name = "FIXTURE")]
    fixture: PathBuf,
    /// The build of t27c whose Zig to show [default: the pinned one]
    #[arg(long, value_name = "PATH")]
    t27c: Option<PathBuf>,
    #[command(flatten)]
    fixtures: FixtureFlags,
}

impl Markdown {
    fn run(self) -> Result<Exit> {
        let name = self.fixture.to_string_lossy();
        let fixtures = self.fixtures.load_aloud()?;
        let fixture = if self.fixture.exists() {
            Fixture::read(&self.fixture)?
        } else {
            let known = fixtures.get(&name).cloned();
            known.ok_or_else(|| anyhow!("no file and no fixture is called `{name}`"))?
        };
        let emitted = match self.emitted(&fixture) {
            Err(error) if self.t27c.is_none() => {
                cli_output::note(cli_output::inline(format!("the Zig is left out: {error}")));
                None
            }
            emitted => emitted?,
        };
        cli_output::verbatim(&fixture.markdown_with(emitted.as_ref()));
        Ok(Exit::Clean)
    }

    /// The Zig of an open fixture of the reference, from a build that fails on it as recorded.
    fn emitted(&self, fixture: &Fixture) -> Result<Option<Emitted>> {
        if *fixture.engine() != EngineName::REFERENCE || fixture.status() != Status::Open {
            return Ok(None);
        }
        let mut settings = EngineSettings::default();
        settings.t27c.clone_from(&self.t27c);
        let engines = Engines::open(&settings)?;
        ensure!(
            engines.reproduces(fixture)?,
            "this t27c does not fail on the fixture as recorded; name one that does with --t27c"
        );
        Ok(engines.emitted(fixture)?)
    }
}

#[derive(Args)]
pub(crate) struct Merge {
    /// The folders that the shards wrote
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Store the report here too, keeping the file's other top-level keys
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the flat summary that t27's own lab reads, which counts tests
    #[arg(long, value_name = "FILE")]
    lab_json: Option<PathBuf>,
    /// Publish the shards that can be read, marked as partial if any is lacking. That exits 2
    #[arg(long)]
    allow_incomplete: bool,
    /// List the known defects, and shorten nothing else in the summary
    #[arg(long)]
    verbose: bool,
}

impl Merge {
    fn run(self) -> Result<Exit> {
        json_file::with_lab_summary(&self.lab_json, &self.json, &self.out, || self.merge())
    }

    fn merge(&self) -> Result<Exit> {
        let mut settings = MergeSettings::new(&self.out);
        settings.json.clone_from(&self.json);
        settings.allow_incomplete = self.allow_incomplete;
        let report = t27_fuzz::merge(&self.shards, &settings)?;
        cli_output::line(format!("seed {}", report.seed));
        let summary = Summary { verbose: self.verbose, has_own_profile: true };
        summary.survey(&report);
        let exit = summary.results(&report, &self.out);
        self.lab_json.iter().try_for_each(|path| report.write_lab_summary(path))?;
        Ok(exit)
    }
}
