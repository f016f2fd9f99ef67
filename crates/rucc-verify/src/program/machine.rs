//! `--machine` and `--test-model`: what `rule-machine` finds, in words and in the run's account.

mod entries;
mod rules;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Result, ensure};
use cli_output::inline;
use rule_machine::{Description, Machine};
use serde::Serialize;

use self::entries::Test;
use self::rules::Rules;
use super::arguments::Arguments;
use crate::{Account, Model, Solver};

/// The flags about the machine.
#[derive(clap::Args)]
pub(super) struct MachineFlags {
    /// Hold the rules to this description of their machine: sorts, and immediates
    #[arg(long, value_name = "FILE")]
    pub(super) machine: Option<PathBuf>,

    /// Also run each instruction of the description, and compare it with the model
    #[arg(long, requires = "machine")]
    test_model: bool,

    /// Run the instructions through this command, such as qemu-aarch64 [default: natively]
    #[arg(long, value_name = "COMMAND", requires = "test_model")]
    runner: Option<String>,
}

/// What was done about the machine. It is the `machine` of the JSON.
#[derive(Default, Serialize)]
pub(super) struct MachineRecord {
    description: String,
    #[serde(flatten)]
    rules: Rules,
    test: Option<Test>,
}

/// A description that fits the models of a run, and with `--test-model` a machine that works.
pub(super) struct MachineCheck<'a> {
    description: &'a Description,
    machine: Option<Machine<'a>>,
}

impl MachineFlags {
    pub(super) fn description(&self) -> Result<Option<Description>> {
        Ok(self.machine.as_deref().map(Description::read).transpose()?)
    }

    /// One that says that nothing has been done.
    pub(super) fn record(&self) -> Option<MachineRecord> {
        let description = self.machine.as_ref()?.display().to_string();
        Some(MachineRecord { description, ..MachineRecord::default() })
    }
}

impl MachineRecord {
    /// Whether no rule of `file` is against the description.
    pub(super) fn accepts(&self, file: &str) -> bool {
        self.rules.accepts(file)
    }
}

impl<'a> MachineCheck<'a> {
    /// Fails now on what would otherwise fail after the minutes that the proofs can take.
    pub(super) fn new(
        description: &'a Description,
        flags: &MachineFlags,
        account: &Account,
    ) -> Result<Self> {
        let models = models(description, account);
        // A file that was not read has an error of its own, which is the one to show.
        let all_read = account.files().iter().all(|file| file.error().is_none());
        ensure!(
            !models.is_empty() || !all_read,
            "no model of these rules has an instruction of `{}`",
            inline(flags.machine.as_deref().unwrap_or(Path::new("")).display())
        );
        models.iter().try_for_each(|(_, model)| description.check(model))?;
        let machine = flags.test_model.then(|| Machine::new(description, flags.runner.as_deref()));
        Ok(Self { description, machine: machine.transpose()? })
    }

    pub(super) fn run(
        &self,
        arguments: &Arguments,
        solver: &Solver,
        account: &mut Account,
        record: &mut MachineRecord,
    ) -> Result<()> {
        record.rules.hold(self.description, solver, account)?;
        record.rules.conclude(&record.description, account);
        let Some(machine) = &self.machine else { return Ok(()) };
        let jobs = arguments.jobs.or(thread::available_parallelism().ok());
        let test = record.test.insert(Test::on(machine));
        for (path, model) in models(self.description, account) {
            test.add(&path, machine, machine.test(model, jobs.unwrap_or(NonZeroUsize::MIN))?);
        }
        test.conclude(arguments.strict, account);
        Ok(())
    }
}

/// Each model of the run that `description` is about, once. Another has nothing to run, and its
/// rules are held all the same.
fn models<'a>(description: &Description, account: &'a Account) -> Vec<(PathBuf, &'a Model)> {
    let mut seen = BTreeSet::new();
    let all =
        account.files().iter().filter_map(|it| Some((Model::path_for(it.path()), it.model()?)));
    all.filter(|(_, model)| seen.insert(model.files()) && description.is_about(model)).collect()
}
