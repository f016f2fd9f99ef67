//! `macroonz cover replay`, `reduce`, `test` and `fmt`.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use cli_output::{Exit, ProgressLine, inline, line, note};
use cov_fuzz::{Replayed, Target};

use super::cargo_fuzz::has_no_effect;
use super::flags::{self, TargetFlags};
use super::{amounts, operands, summary};

#[derive(Args)]
#[command(override_usage = "macroonz cover replay [OPTIONS] [TARGET | --bin NAME] [PATH]...")]
pub(crate) struct Replay {
    /// Inputs, folders of them, or *.replay.json files [default: fuzz/artifacts/NAME]
    #[arg(value_name = "PATH")]
    operands: Vec<PathBuf>,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Replay {
    pub(super) fn run(mut self) -> Result<Exit> {
        let Some(theirs) = self.subject.adopt(&mut self.operands)? else { return Ok(Exit::Clean) };
        theirs.note_unused(&[]);
        let (program, paths) = operands::split(&self.subject, &self.operands)?;
        replay(&self.subject.build(&program)?, paths)
    }
}

pub(super) fn replay(target: &Target, paths: &[PathBuf]) -> Result<Exit> {
    let own = [target.artifacts_folder().to_owned()];
    let paths = if paths.is_empty() { &own } else { paths };
    Ok(summary::account(&cov_fuzz::replay_all(target, paths, show)?))
}

fn show(file: &Path, replayed: &Replayed) {
    let name = inline(file.display());
    if let Some(failure) = &replayed.failure {
        line(format!("{} {name}: {failure}", if replayed.expected { "expected" } else { "fails" }));
        line(format!("  input: \"{}\"", replayed.input));
        summary::quote(replayed.debug.as_deref(), &replayed.stderr, "  ");
        summary::backtrace(&replayed.backtrace, "  ");
    } else {
        line(format!("passes {name}"));
        if replayed.rejected {
            line("  the target rejected it, or could make no value of it");
        }
    }
    if let Some(record) = &replayed.against_record {
        record.to_string().lines().for_each(|text| line(format!("  {text}")));
    }
}

/// A reduction seldom needs more, unless its input is a hang.
const REDUCING_SECONDS: u64 = 120;

#[derive(Args)]
#[command(override_usage = "macroonz cover reduce [OPTIONS] [TARGET | --bin NAME] FILE")]
pub(crate) struct Reduce {
    /// A failing input, which is left as it is
    #[arg(value_name = "FILE")]
    operands: Vec<PathBuf>,
    /// A new file for the result [default: one in fuzz/artifacts/NAME]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The time that reducing may take [default: 120]
    #[arg(long, value_name = "N", value_parser = amounts::seconds)]
    seconds: Option<NonZeroU64>,
    /// cargo-fuzz's bound, in place of which there is the time.
    #[arg(long, short, hide = true)]
    runs: Option<u64>,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Reduce {
    pub(super) fn run(mut self) -> Result<Exit> {
        let Some(theirs) = self.subject.adopt(&mut self.operands)? else { return Ok(Exit::Clean) };
        theirs.note_unused(&["max_total_time"]);
        self.runs.iter().for_each(|_| has_no_effect("--runs"));
        let (program, [file]) = operands::split(&self.subject, &self.operands)? else {
            bail!("name one FILE to reduce, after TARGET or --bin NAME");
        };
        let target = self.subject.build(&program)?;
        let reduced = {
            let _spinner = ProgressLine::new("reducing");
            let time = Duration::from_secs(
                self.seconds.or(theirs.seconds).map_or(REDUCING_SECONDS, NonZeroU64::get),
            );
            cov_fuzz::reduce(&target, file, self.out.as_deref(), time)?
        };
        let Some(reduced) = reduced else {
            note(format!("passes {}: there is nothing to reduce", inline(file.display())));
            let paths = std::slice::from_ref(file);
            return Ok(summary::account(&cov_fuzz::replay_all(&target, paths, |_, _| {})?));
        };
        line(format!("fails {}: {}", inline(reduced.artifact.display()), reduced.fingerprint));
        summary::failure(&reduced.failure, "  ");
        Ok(Exit::Finding)
    }
}

#[derive(Args)]
#[command(override_usage = "macroonz cover test [OPTIONS] [TARGET | --bin NAME] FILE")]
pub(crate) struct Test {
    /// An input, or a *.replay.json file
    #[arg(value_name = "FILE")]
    operands: Vec<PathBuf>,
    /// The name of the test and of its file [default: regression_TARGET_HASH]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Test {
    pub(super) fn run(self) -> Result<Exit> {
        let (program, [file]) = operands::split(&self.subject, &self.operands)? else {
            bail!("name one FILE to make a test of, after TARGET or --bin NAME");
        };
        let settings = self.subject.settings(&program)?;
        let target = flags::build(&settings)?;
        let test = {
            let _spinner = ProgressLine::new("trying the test with cargo test");
            cov_fuzz::write_test(&target, &settings, file, self.name.as_deref())?
        };
        if let Some(why) = &test.note {
            note(inline(format!("note: the test is in the fuzz package, since {why}")));
        }
        line(inline(format!("wrote: {}", test.file.display())));
        match &test.failure {
            Some(failure) => line(format!("it fails until this is fixed: {failure}")),
            None => {
                line("it passes, as the input does");
                line(
                    "a plain test cannot show what takes a sanitizer, or a caught panic that a hook hides",
                );
            }
        }
        line(format!("run it: {}", test.command));
        Ok(Exit::Clean)
    }
}

#[derive(Args)]
#[command(override_usage = "macroonz cover fmt [OPTIONS] [TARGET | --bin NAME] FILE")]
pub(crate) struct Fmt {
    /// An input
    #[arg(value_name = "FILE")]
    operands: Vec<PathBuf>,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Fmt {
    pub(super) fn run(self) -> Result<Exit> {
        let (program, [file]) = operands::split(&self.subject, &self.operands)? else {
            bail!("name one FILE to print, after TARGET or --bin NAME");
        };
        line(cov_fuzz::show_input(&self.subject.build(&program)?, file)?);
        Ok(Exit::Clean)
    }
}
