//! `macroonz cover minimize` and `report`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use cli_output::{Exit, ProgressLine, counted, inline, line};
use cov_fuzz::Target;

use super::flags::{TargetFlags, jobs};
use super::summary;

#[derive(Args)]
#[command(
    override_usage = "macroonz cover minimize [OPTIONS] (TARGET | --bin NAME) [DIR]... --out DIR"
)]
pub(crate) struct Minimize {
    /// Folders of inputs, which are left as they are [default: fuzz/corpus/NAME]
    #[arg(value_name = "DIR")]
    operands: Vec<PathBuf>,
    /// A new folder for the result
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many inputs run at once
    #[arg(long, value_name = "N", default_value = "1", value_parser = jobs())]
    jobs: NonZeroUsize,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Minimize {
    pub(super) fn run(self) -> Result<Exit> {
        let (target, folders) = open(&self.subject, &self.operands)?;
        let done = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::minimize(&target, &folders, &self.out, self.jobs, &|at| {
                summary::progress(&bar, at)
            })?
        };
        line(format!("read: {}, {}", counted(done.inputs, "input"), counted(done.bytes, "byte")));
        failing(&done.failing);
        line(format!(
            "kept: {}, {}, {}",
            counted(done.kept, "input"),
            counted(done.kept_bytes, "byte"),
            counted(done.points, "point")
        ));
        line(inline(format!("corpus: {}", self.out.display())));
        Ok(summary::account(&done.account))
    }
}

#[derive(Args)]
#[command(override_usage = "macroonz cover report [OPTIONS] (TARGET | --bin NAME) [DIR]...")]
pub(crate) struct Report {
    /// Folders of inputs [default: fuzz/corpus/NAME]
    #[arg(value_name = "DIR")]
    operands: Vec<PathBuf>,
    /// The folder for lcov.info and index.html [default: target/macroonz/cover/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many inputs run at once
    #[arg(long, value_name = "N", default_value = "1", value_parser = jobs())]
    jobs: NonZeroUsize,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Report {
    pub(super) fn run(self) -> Result<Exit> {
        let (target, folders) = open(&self.subject, &self.operands)?;
        let out = self.out.as_deref().unwrap_or(target.state_folder());
        let done = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::write_coverage(&target, &folders, out, self.jobs, &|at| {
                summary::progress(&bar, at)
            })?
        };
        let (lines, inputs) = (counted(done.all_lines, "line"), counted(done.inputs, "input"));
        line(format!("reached: {} of {lines}, by {inputs}", done.lines));
        failing(&done.failing);
        line(inline(format!("lcov: {}", done.lcov.display())));
        line(inline(format!("page: {}", done.html.display())));
        Ok(summary::account(&done.account))
    }
}

fn open(subject: &TargetFlags, operands: &[PathBuf]) -> Result<(Target, Vec<PathBuf>)> {
    let (program, folders) = subject.split(operands)?;
    let target = subject.build(&program)?;
    let folders =
        if folders.is_empty() { vec![target.corpus_folder().into()] } else { folders.into() };
    Ok((target, folders))
}

fn failing(files: &[PathBuf]) {
    let names: Vec<_> = files.iter().map(|file| file.display()).collect();
    summary::list("left out, since they fail", &names);
}
