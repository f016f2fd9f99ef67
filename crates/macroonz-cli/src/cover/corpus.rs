//! `macroonz cover minimize`, `cmin`, `report` and `coverage`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use cli_output::{Exit, ProgressLine, counted, inline, line};
use cov_fuzz::{Minimized, Target};

use super::flags::{TargetFlags, jobs};
use super::{operands, summary};

#[derive(Args)]
#[command(
    override_usage = "macroonz cover minimize [OPTIONS] [TARGET | --bin NAME] [DIR]... --out DIR"
)]
pub(crate) struct Minimize {
    /// Folders of inputs, which are left as they are [default: fuzz/corpus/NAME]
    #[arg(value_name = "DIR")]
    operands: Vec<PathBuf>,
    /// A new folder for the result
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many inputs run at once
    #[arg(long, short, value_name = "N", default_value = "1", value_parser = jobs())]
    jobs: NonZeroUsize,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Minimize {
    pub(super) fn run(mut self) -> Result<Exit> {
        let Some((target, folders)) = open(&mut self.subject, self.operands)? else {
            return Ok(Exit::Clean);
        };
        let done = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::minimize(&target, &folders, &self.out, self.jobs, &|at| {
                summary::progress(&bar, at)
            })?
        };
        minimized(&done);
        line(inline(format!("corpus: {}", self.out.display())));
        Ok(summary::account(&done.account))
    }
}

fn minimized(done: &Minimized) {
    line(format!("read: {}, {}", counted(done.inputs, "input"), counted(done.bytes, "byte")));
    failing(&done.failing);
    line(format!(
        "kept: {}, {}, {}",
        counted(done.kept, "input"),
        counted(done.kept_bytes, "byte"),
        counted(done.points, "point")
    ));
}

#[derive(Args)]
#[command(override_usage = "macroonz cover cmin [OPTIONS] [TARGET | --bin NAME] [DIR]")]
pub(crate) struct Cmin {
    /// A folder of inputs. Those that it can spare go to DIR.spare [default: fuzz/corpus/NAME]
    #[arg(value_name = "DIR")]
    operands: Vec<PathBuf>,
    /// How many inputs run at once
    #[arg(long, short, value_name = "N", default_value = "1", value_parser = jobs())]
    jobs: NonZeroUsize,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Cmin {
    pub(super) fn run(mut self) -> Result<Exit> {
        let Some((target, folders)) = open(&mut self.subject, self.operands)? else {
            return Ok(Exit::Clean);
        };
        let [folder] = &folders[..] else {
            bail!("name one folder; `macroonz cover minimize` joins several into a new one");
        };
        let (done, spare) = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::minimize_in_place(&target, folder, self.jobs, &|at| {
                summary::progress(&bar, at)
            })?
        };
        minimized(&done);
        line(inline(format!("corpus: {}", folder.display())));
        match spare {
            Some(spare) => line(inline(format!("moved the rest to: {}", spare.display()))),
            None => line("no input was moved"),
        }
        Ok(summary::account(&done.account))
    }
}

#[derive(Args)]
#[command(override_usage = "macroonz cover report [OPTIONS] [TARGET | --bin NAME] [DIR]...")]
pub(crate) struct Report {
    /// Folders of inputs [default: fuzz/corpus/NAME]
    #[arg(value_name = "DIR")]
    operands: Vec<PathBuf>,
    /// The folder for lcov.info, coverage.profdata and index.html [default:
    /// target/macroonz/cover/NAME, or fuzz/coverage/NAME for `coverage`]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many inputs run at once
    #[arg(long, short, value_name = "N", default_value = "1", value_parser = jobs())]
    jobs: NonZeroUsize,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Report {
    /// `own` gives the folder to write in, if none is named.
    pub(super) fn run(mut self, own: fn(&Target) -> PathBuf) -> Result<Exit> {
        let Some((target, folders)) = open(&mut self.subject, self.operands)? else {
            return Ok(Exit::Clean);
        };
        let out = self.out.unwrap_or_else(|| own(&target));
        let done = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::write_coverage(&target, &folders, &out, self.jobs, &|at| {
                summary::progress(&bar, at)
            })?
        };
        let (lines, inputs) = (counted(done.all_lines, "line"), counted(done.inputs, "input"));
        line(format!("reached: {} of {lines}, by {inputs}", done.lines));
        failing(&done.failing);
        line(inline(format!("lcov: {}", done.lcov.display())));
        let [tool, binary, profile] =
            [&done.llvm_cov, &target.binary(), &done.profdata].map(storage::shell_word);
        line(inline(format!("profile: {tool} show {binary} --instr-profile {profile}")));
        line(inline(format!("page: {}", done.html.display())));
        Ok(summary::account(&done.account))
    }
}

/// Nothing if only libFuzzer's help was asked for.
fn open(
    subject: &mut TargetFlags,
    mut words: Vec<PathBuf>,
) -> Result<Option<(Target, Vec<PathBuf>)>> {
    let Some(theirs) = subject.adopt(&mut words)? else { return Ok(None) };
    theirs.note_unused(&[]);
    let (program, folders) = operands::split(subject, &words)?;
    let target = subject.build(&program)?;
    let folders =
        if folders.is_empty() { vec![target.corpus_folder().into()] } else { folders.into() };
    Ok(Some((target, folders)))
}

fn failing(files: &[PathBuf]) {
    let names: Vec<_> = files.iter().map(|file| file.display()).collect();
    summary::list("left out, since they fail", &names);
}
