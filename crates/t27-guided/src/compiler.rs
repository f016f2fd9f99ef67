//! t27c, built with source coverage, as the subject of a campaign whose encoder is the generator.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use cov_exec::{Binary, Build, Subject};
use cov_preflight::{CoverageCampaign, Delivery, Host, preflight_ready};
use toolbox::{Tool, Toolbox};

use crate::Error;
use crate::encoder::Generator;

const POPULATION: &str = "choice sequences of the t27 generator";

/// The build is the longest wait of a first guided run: five minutes of CPU even at this level.
const OPT_LEVEL: (&str, &str) = ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1");

/// The back end of t27c whose coverage is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackEnd {
    /// That of the reference engine.
    Zig,
    /// That of `gen-c`.
    C,
    /// That of `gen-rust`.
    Rust,
}

impl BackEnd {
    fn subcommand(self) -> &'static str {
        match self {
            BackEnd::Zig => "gen",
            BackEnd::C => "gen-c",
            BackEnd::Rust => "gen-rust",
        }
    }
}

/// A build of t27c with source coverage. It displays as its origin and its subcommand.
#[derive(Clone, Debug)]
pub struct Compiler {
    binary: Binary,
    origin: String,
    back_end: BackEnd,
}

impl Compiler {
    /// Builds the pinned release, in the tool folder. The first build takes some minutes.
    pub fn pinned(back_end: BackEnd) -> Result<Compiler, Error> {
        let (name, version) = (Tool::T27c.name(), Tool::T27c.pin());
        let source = Toolbox::from_env()?.crate_source(name, version)?;
        let build = build_of(&source).cargo_args(["--locked"]).target_dir(source.join("target"));
        Compiler::build(&build, version.to_owned(), back_end)
    }

    /// Builds the binary `t27c` of the Cargo package or workspace in `folder`, under its own
    /// `target/qualification`.
    pub fn of_checkout(folder: impl AsRef<Path>, back_end: BackEnd) -> Result<Compiler, Error> {
        let folder = folder.as_ref();
        Compiler::build(&build_of(folder), format!("in {}", folder.display()), back_end)
    }

    fn build(build: &Build, origin: String, back_end: BackEnd) -> Result<Compiler, Error> {
        let ready = preflight_ready(&CoverageCampaign::new(POPULATION, &origin), &Host::default())?;
        Ok(Compiler { binary: build.run(&ready)?, origin, back_end })
    }

    pub(crate) fn subject(&self, generator: Arc<Generator>) -> Result<Subject, Error> {
        let campaign = CoverageCampaign::new(POPULATION, self.to_string())
            .with_encoder(generator)
            .with_arguments([self.back_end.subcommand()])
            .with_delivery(Delivery::File { suffix: ".t27".into() });
        Ok(Subject::new(&preflight_ready(&campaign, &Host::default())?, &self.binary)?)
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t27c {}, {}", self.origin, self.back_end.subcommand())
    }
}

fn build_of(folder: &Path) -> Build {
    let (name, level) = OPT_LEVEL;
    Build::bin(folder.join("Cargo.toml"), Tool::T27c.name()).env(name, level)
}
