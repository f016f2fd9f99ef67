//! `macroonz cover init`, `add`, `list` and `build`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use cli_output::{Exit, ProgressLine, inline, line, note};
use cov_cargo::Project;
use cov_fuzz::{Suite, Target};

use super::flags::TargetFlags;
use super::{operands, summary};

#[derive(Args)]
pub(super) struct ProjectFlags {
    /// The folder of the cargo-fuzz project [default: fuzz, here or above]
    #[arg(long, value_name = "DIR")]
    pub(super) fuzz_dir: Option<PathBuf>,
}

impl ProjectFlags {
    pub(super) fn find(&self) -> Result<Project, cov_cargo::Error> {
        let here = Path::new(".");
        self.fuzz_dir.as_ref().map_or_else(|| Project::find(here), |dir| Project::at(dir, here))
    }

    fn wrote(&self, files: &[PathBuf], target: &str) -> Exit {
        files.iter().for_each(|path| line(inline(format!("wrote: {}", path.display()))));
        let mut run = crate::words::Words::of(&["cover", "run", target]);
        run.flag("--fuzz-dir", &self.fuzz_dir);
        line(format!("call your code in the target, then: {run}"));
        Exit::Clean
    }
}

#[derive(Args)]
pub(crate) struct Init {
    /// The name of its first target
    #[arg(value_name = "TARGET", default_value = "fuzz_target_1")]
    target: String,
    /// cargo-fuzz's way to give that name.
    #[arg(long = "target", short = 't', hide = true, conflicts_with = "target")]
    named: Option<String>,
    /// The project is always a workspace of its own.
    #[arg(long = "fuzzing-workspace", hide = true, value_parser = ["true"])]
    _workspace: Option<String>,
    #[command(flatten)]
    project: ProjectFlags,
}

impl Init {
    pub(super) fn run(self) -> Result<Exit> {
        let (here, target) = (std::env::current_dir()?, self.named.unwrap_or(self.target));
        let files = match &self.project.fuzz_dir {
            Some(folder) => cov_cargo::init_at(folder, &here, &target)?,
            None => cov_cargo::init(&here, &target)?,
        };
        Ok(self.project.wrote(&files, &target))
    }
}

#[derive(Args)]
pub(crate) struct Add {
    /// The name of the new target
    #[arg(value_name = "TARGET")]
    target: String,
    #[command(flatten)]
    project: ProjectFlags,
}

impl Add {
    pub(super) fn run(self) -> Result<Exit> {
        let files = self.project.find()?.add(&self.target)?;
        Ok(self.project.wrote(&files, &self.target))
    }
}

#[derive(Args)]
pub(crate) struct List {
    #[command(flatten)]
    project: ProjectFlags,
}

impl List {
    pub(super) fn run(self) -> Result<Exit> {
        let project = self.project.find()?;
        project.targets().into_iter().for_each(|name| line(inline(name)));
        for file in project.unbuilt()? {
            let why = file.why();
            note(inline(format!("note: {} is not listed: {why}", file.path.display())));
        }
        Ok(Exit::Clean)
    }
}

#[derive(Args)]
pub(crate) struct Build {
    /// A target of the cargo-fuzz project [default: all of them]
    #[arg(value_name = "TARGET", conflicts_with = "bin")]
    target: Option<PathBuf>,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Build {
    pub(super) fn run(self) -> Result<Exit> {
        let built = |target: &Target| line(inline(format!("built: {}", target.binary().display())));
        if self.target.is_some() || self.subject.bin.is_some() {
            let (program, _) = operands::split(&self.subject, self.target.as_slice())?;
            built(&self.subject.build(&program)?);
            return Ok(Exit::Clean);
        }
        let suite = Suite::find(&self.subject.settings_for_all()?, None)?;
        let targets = {
            let bar = ProgressLine::new("building with coverage");
            suite.build(&|progress| summary::progress(&bar, progress))?
        };
        let good = || targets.iter().filter_map(|(_, target)| target.as_ref().ok());
        summary::notes(good().flat_map(Target::notes));
        good().for_each(built);
        let failed =
            targets.iter().filter_map(|(name, it)| Some((*name, it.as_ref().err()?.to_string())));
        summary::errors(failed);
        Ok(if good().count() == targets.len() { Exit::Clean } else { Exit::Unchecked })
    }
}
