//! `macroonz cover run`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use cli_output::{Exit, ProgressLine, inline, line};
use cov_corpus::Dictionary;
use cov_fuzz::{Commands, Program, Progress, Settings, Shard, Suite};
use cov_preflight::{CoverageBudgets, CoverageCampaign};

use super::cargo_fuzz::has_no_effect;
use super::flags::{self, TargetFlags, jobs};
use super::libfuzzer::LibFuzzerFlags;
use super::{all, amounts, failures, operands, summary};

/// A run with no limit could only be interrupted, and would never get to its audit.
const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(Args)]
#[command(override_usage = "macroonz cover run [OPTIONS] [TARGET | --bin NAME | --all] [DIR]... \
                            [-- LIBFUZZER_FLAGS]")]
pub(crate) struct Run {
    /// A target of the cargo-fuzz project [default: the only one]
    #[arg(value_name = "TARGET")]
    target: Option<PathBuf>,
    /// Folders of inputs, as for --corpus. Files are run as `cover replay` runs them
    #[arg(value_name = "DIR")]
    operands: Vec<PathBuf>,
    /// Search every target of the project. They share the time, by what each still finds
    #[arg(long, conflicts_with = "bin")]
    all: bool,
    /// With --all: take only part I of N of the targets, counting from 0
    #[arg(long, value_name = "I/N", requires = "all")]
    shard: Option<Shard>,
    /// With --all: the folder for the report and the page [default: target/macroonz/cover-all]
    #[arg(long, value_name = "DIR", requires = "all")]
    out: Option<PathBuf>,
    /// Search for this long, as in 90, 5m or 8h [default: 60, unless the runs, CPU time or
    /// attempts are limited]
    #[arg(long, alias = "time", value_name = "N", value_parser = amounts::seconds)]
    seconds: Option<NonZeroU64>,
    /// Search for this much CPU time, the subject's included
    #[arg(long, value_name = "N", value_parser = amounts::seconds)]
    cpu_seconds: Option<NonZeroU64>,
    /// Stop after making this many inputs, as in 500 or 10k. With 0, only the stored ones are run
    #[arg(long, value_name = "N", value_parser = amounts::count)]
    runs: Option<u64>,
    /// Stop at the first failure
    #[arg(long)]
    stop_at_first: bool,
    /// What every choice follows from [default: a fresh one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many workers search [default: 1]
    #[arg(long, short, value_name = "N", value_parser = jobs())]
    jobs: Option<NonZeroUsize>,
    /// A folder of inputs. The run reads each, and adds to the first [default: fuzz/corpus/NAME]
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// The folder of failing inputs [default: fuzz/artifacts/NAME]
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
    /// A libFuzzer or AFL++ dictionary, besides the literals of the source
    #[arg(long, value_name = "FILE")]
    dict: Vec<PathBuf>,
    /// The longest input to make, as in 500 or 64k [default: 4096, or the longest stored one]
    #[arg(long, value_name = "N", value_parser = amounts::bytes)]
    max_len: Option<NonZeroUsize>,
    /// Make only inputs of ASCII text
    #[arg(long)]
    only_ascii: bool,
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
    pub(super) fn run(mut self) -> Result<Exit> {
        // The first word is a path or a flag of libFuzzer's if the target is left out.
        self.operands.splice(..0, self.target.take());
        let Some(theirs) = self.subject.adopt(&mut self.operands).transpose() else {
            return Ok(Exit::Clean);
        };
        // A run that ends before it has a report must not leave an earlier verdict in its place.
        self.json.iter().try_for_each(|file| cov_fuzz::discard_report(file))?;
        let named = (!self.all).then(|| operands::split(&self.subject, &self.operands));
        match &named {
            None => {
                let place = self.subject.place_of(&Program::FuzzTarget(String::new()));
                Suite::discard_results(&place, self.shard, self.out.as_deref())?;
            }
            Some(Ok((program, paths))) if !paths.iter().any(|path| path.is_file()) => {
                self.subject.place_of(program).discard_report()?;
            }
            // A replay writes no report, and without a program there is no place for one.
            Some(_) => {}
        }
        let theirs = theirs?;
        let named = named.transpose()?.map(|(program, paths)| (program, paths.to_vec()));
        let (work, tuning) = (self.flag_for_work(), self.flags_for_tuning());
        self.adopt(&theirs);
        let Some((program, paths)) = named else { return self.run_all() };
        // As under libFuzzer, files are run and nothing is searched.
        if let Some(file) = paths.iter().find(|path| path.is_file()) {
            if let Some(flag) = work {
                bail!(
                    "`{}` is a file, which is only replayed, so {flag} would be ignored; \
                     put the file in a folder, or leave the flag out",
                    inline(file.display())
                );
            }
            tuning.into_iter().for_each(has_no_effect);
            theirs.note_unused(&[]);
            return failures::replay(&self.subject.build(&program)?, &paths);
        }
        self.corpus.extend(paths);
        let wanted = self.subject.settings(&program)?;
        let mut settings = self.settings(wanted.campaign.as_ref())?;
        settings.commands = self.commands(&program);
        let target = flags::build(&wanted)?;
        line(format!("seed {}", settings.seed));
        let report = {
            let bar = ProgressLine::new("starting");
            cov_fuzz::run(&target, &settings, &|progress| summary::progress(&bar, progress))?
        };
        Ok(summary::results(&report, &target.report_file()))
    }

    fn run_all(&self) -> Result<Exit> {
        if let Some(word) = self.operands.first() {
            bail!("--all takes no TARGET or folder, and `{}` is one", inline(word.display()));
        }
        if self.corpus.len() > 1 {
            bail!("--all takes one --corpus, which holds a folder for each target");
        }
        let wanted = self.subject.settings_for_all()?;
        let settings = self.settings(wanted.campaign.as_ref())?;
        let suite = self.out.iter().fold(Suite::find(&wanted, self.shard)?, Suite::with_out);
        line(format!("seed {}", settings.seed));
        let report = {
            let (bar, turn) = (ProgressLine::new("starting"), Mutex::new(String::new()));
            suite.run(&settings, &|program| self.commands(program), &|progress| {
                let mut turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
                match progress {
                    Progress::Turn(name) => *turn = name.into(),
                    Progress::Searching(counts) => bar.say(format!(
                        "{turn}: {} executions, {}",
                        counts.executions,
                        summary::finds(counts)
                    )),
                    other => summary::progress(&bar, other),
                }
            })?
        };
        Ok(all::results(&report, &suite))
    }

    /// The first flag that asks for inputs, a search or a report.
    fn flag_for_work(&self) -> Option<&'static str> {
        let flags = [
            (!self.corpus.is_empty(), "--corpus"),
            (self.artifacts.is_some(), "--artifacts"),
            (self.seconds.is_some(), "--seconds"),
            (self.cpu_seconds.is_some(), "--cpu-seconds"),
            (self.runs.is_some_and(|runs| runs > 0), "--runs"),
            (!self.dict.is_empty(), "--dict"),
            (self.json.is_some(), "--json"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    /// The flags that only shape a search.
    fn flags_for_tuning(&self) -> Vec<&'static str> {
        let flags = [
            (self.stop_at_first, "--stop-at-first"),
            (self.seed.is_some(), "--seed"),
            (self.jobs.is_some(), "--jobs"),
            (self.max_len.is_some(), "--max-len"),
            (self.only_ascii, "--only-ascii"),
            (self.no_audit, "--no-audit"),
        ];
        flags.into_iter().filter_map(|(is_given, flag)| is_given.then_some(flag)).collect()
    }

    /// Our own flags outrank these.
    fn adopt(&mut self, theirs: &LibFuzzerFlags) {
        self.seconds = self.seconds.or(theirs.seconds);
        self.runs = self.runs.or(theirs.runs);
        self.seed = self.seed.or(theirs.seed);
        self.jobs = self.jobs.or(theirs.jobs());
        self.max_len = self.max_len.or(theirs.max_len);
        self.artifacts = self.artifacts.take().or(theirs.artifacts.clone());
        self.dict.extend(theirs.dict.clone());
        self.only_ascii |= theirs.only_ascii;
    }

    fn settings(&self, campaign: Option<&CoverageCampaign>) -> Result<Settings> {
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
        settings.jobs = self.jobs.unwrap_or(settings.jobs);
        settings.corpus = self.corpus.first().cloned();
        settings.more_corpora = self.corpus.iter().skip(1).cloned().collect();
        settings.only_ascii = self.only_ascii;
        settings.artifacts.clone_from(&self.artifacts);
        settings.dictionaries = self.dict.iter().map(Dictionary::read).collect::<Result<_, _>>()?;
        settings.max_len = self.max_len.map(NonZeroUsize::get);
        settings.audit = !self.no_audit;
        settings.json.clone_from(&self.json);
        Ok(settings)
    }

    fn commands(&self, program: &Program) -> Commands {
        let own =
            |folder: &PathBuf| if self.all { folder.join(program.name()) } else { folder.clone() };
        let mut repeat = self.subject.command("run", program);
        repeat.flag("--jobs", self.jobs.filter(|jobs| jobs.get() > 1).map(|it| it.to_string()));
        repeat.flag("--corpus", self.corpus.iter().map(own));
        repeat.flag("--artifacts", self.artifacts.iter().map(own));
        repeat.flag("--dict", &self.dict);
        repeat.flag("--max-len", self.max_len.map(|len| len.to_string()));
        repeat.switch("--stop-at-first", self.stop_at_first);
        repeat.switch("--only-ascii", self.only_ascii);
        let mut commands = Commands::default();
        commands.run = repeat.to_string();
        commands.replay = self.subject.command("replay", program).to_string();
        commands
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
