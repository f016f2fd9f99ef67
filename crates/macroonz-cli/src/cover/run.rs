//! `macroonz cover run`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use cli_output::{Exit, ProgressLine, line};
use cov_corpus::Dictionary;
use cov_fuzz::{Program, Settings};
use cov_preflight::{CoverageBudgets, CoverageCampaign};

use super::flags::{TargetFlags, jobs};
use super::summary;

/// A run with no limit could only be interrupted, and would never get to its audit.
const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(Args)]
#[command(override_usage = "macroonz cover run [OPTIONS] (TARGET | --bin NAME)")]
pub(crate) struct Run {
    /// A target of the cargo-fuzz project
    #[arg(value_name = "TARGET", conflicts_with = "bin")]
    target: Option<PathBuf>,
    /// Search for this long [default: 60, unless the runs, CPU time or attempts are limited]
    #[arg(long, value_name = "N")]
    seconds: Option<NonZeroU64>,
    /// Search for this much CPU time, the subject's included
    #[arg(long, value_name = "N")]
    cpu_seconds: Option<NonZeroU64>,
    /// Stop after making this many inputs. With 0, only the stored ones are run
    #[arg(long, value_name = "N")]
    runs: Option<u64>,
    /// Stop at the first failure
    #[arg(long)]
    stop_at_first: bool,
    /// What every choice follows from [default: a fresh one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many workers search
    #[arg(long, value_name = "N", default_value = "1", value_parser = jobs())]
    jobs: NonZeroUsize,
    /// The folder of inputs, which the run reads and adds to [default: fuzz/corpus/NAME]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// The folder of failing inputs [default: fuzz/artifacts/NAME]
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
    /// A libFuzzer or AFL++ dictionary, besides the literals of the source
    #[arg(long, value_name = "FILE")]
    dict: Vec<PathBuf>,
    /// The longest input to make [default: 4096, or the longest stored one]
    #[arg(long, value_name = "N")]
    max_len: Option<NonZeroUsize>,
    /// Leave out the closing check by llvm-cov
    #[arg(long)]
    no_audit: bool,
    /// Store the report here too
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    subject: TargetFlags,
}

impl Run {
    pub(super) fn run(self) -> Result<Exit> {
        let (program, _) = self.subject.split(self.target.as_slice())?;
        let campaign = self.subject.campaign()?;
        let settings = self.settings(&program, campaign.as_ref())?;
        let target = self.subject.build_for(&program, campaign)?;
        line(format!("seed {}", settings.seed));
        let report = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::run(&target, &settings, &|progress| summary::progress(&bar, progress))?
        };
        Ok(summary::results(&report, &target.report_file()))
    }

    fn settings(&self, program: &Program, campaign: Option<&CoverageCampaign>) -> Result<Settings> {
        let duration = |seconds: NonZeroU64| Duration::from_secs(seconds.get());
        let is_limited = self.runs.is_some()
            || self.cpu_seconds.is_some()
            || campaign.is_some_and(limits_the_work);
        let mut settings = Settings::default();
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.runs = self.runs;
        settings.time = self.seconds.map(duration).or((!is_limited).then_some(DEFAULT_TIME));
        settings.cpu_time = self.cpu_seconds.map(duration);
        settings.stop_at_first = self.stop_at_first;
        settings.jobs = self.jobs;
        settings.corpus.clone_from(&self.corpus);
        settings.artifacts.clone_from(&self.artifacts);
        settings.dictionaries = self.dict.iter().map(Dictionary::read).collect::<Result<_, _>>()?;
        settings.max_len = self.max_len.map(NonZeroUsize::get);
        settings.audit = !self.no_audit;
        settings.json.clone_from(&self.json);

        let mut repeat = self.subject.command("run", program);
        repeat.flag("--jobs", (self.jobs.get() > 1).then(|| self.jobs.to_string()));
        repeat.flag("--corpus", &self.corpus);
        repeat.flag("--artifacts", &self.artifacts);
        repeat.flag("--dict", &self.dict);
        repeat.flag("--max-len", self.max_len.map(|len| len.to_string()));
        repeat.switch("--stop-at-first", self.stop_at_first);
        settings.commands.run = repeat.to_string();
        settings.commands.replay = self.subject.command("replay", program).to_string();
        Ok(settings)
    }
}

/// Only these two budgets are sure to be spent.
fn limits_the_work(campaign: &CoverageCampaign) -> bool {
    let work = |budgets: CoverageBudgets| (budgets.attempts(), budgets.candidate_bytes());
    work(campaign.budgets()) != work(CoverageBudgets::default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_campaign_lifts_the_default_time_only_if_it_will_end_the_run() {
        let limits = |text| limits_the_work(&CoverageCampaign::from_toml(text, &[]).unwrap());
        assert!(limits("budgets.attempts = 5") && limits("budgets.candidate-bytes = 5"));
        assert!(!limits("arguments = ['-']") && !limits("budgets.retained-cases = 5"));
    }
}
