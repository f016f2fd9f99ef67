//! `bench mutants`: whether the routes, the plain query and the published program agree on
//! rules that are slightly wrong, and how soon an edit is answered.

pub(super) mod mutate;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use cli_output::{line, note};
use fastrand::Rng;
use supervisor::{Exit, Scratch};

use self::mutate::Mutant;
use super::rules::corpus::Corpus;
use super::rules::verifiers::{Run, Verifiers};
use super::rules::write_pair;
use super::{Bound, Options, Target};

const PERCENT_DECIDED: Bound = Bound::AtLeast(90.0);
const PERCENT_ANSWERED_SOON: Bound = Bound::AtLeast(95.0);
/// The refuted mutants that the published program is given too, to show that it can refuse.
const CONTROLS: usize = 20;
/// Most draws change nothing or repeat one; this many for each mutant means there are no more.
const DRAWS_A_MUTANT: usize = 1000;

#[derive(clap::Args)]
pub(super) struct MutantOptions {
    /// The well-sorted mutants to judge, half of rules and half of models
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(10..))]
    mutants: u32,
    /// The seconds that each verifier has for a mutant
    #[arg(long, value_name = "SECONDS", default_value_t = 2, value_parser = value_parser!(u64).range(1..))]
    mutant_timeout: u64,
    /// The mutants of rules to try as an edit of the whole set, with a warm cache
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    mutant_edits: u32,
}

/// A mutant on the disk, and the verdict of the routes.
struct Case<'a> {
    mutant: Mutant<'a>,
    path: PathBuf,
    routed: String,
}

struct Bench<'a> {
    verifiers: Verifiers,
    corpus: &'a Corpus,
    scratch: Scratch,
    timeout: u64,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let MutantOptions { mutants, mutant_timeout: timeout, mutant_edits } = options.mutants;
    let verifiers = Verifiers::prepare(&options.rules)?;
    let corpus = &Corpus::lay_out(&options.rules)?;
    let bench = Bench { verifiers, corpus, scratch: Scratch::new()?, timeout };
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    line(format!("seed {seed}"));

    let cases = bench.draw(mutants as usize, &mut Rng::with_seed(seed))?;
    let plain = bench.judge("plain", &["--plain"], cases.iter().map(|case| case.path.as_path()))?;
    let (mut decided, mut contradictions, mut accepted) = (0, 0, Vec::new());
    for case in &cases {
        let verdicts = [case.routed.as_str(), plain[&case.path].as_str()];
        if verdicts.iter().all(|verdict| matches!(*verdict, "discharged" | "refuted" | "vacuous")) {
            decided += 1;
            if verdicts[0] != verdicts[1] {
                contradictions += 1;
                show(&format!("routed {}, but plain {}", verdicts[0], verdicts[1]), case);
            }
        }
        accepted.extend(verdicts.contains(&"discharged").then_some(case));
    }

    let refused = bench.refused_by_published("that we accept", &accepted)?;
    refused.iter().for_each(|case| show("accepted, but the published program refuses", case));
    let controls = cases.iter().filter(|case| case.routed == "refuted").take(CONTROLS);
    let caught = bench.refused_by_published("that we refute", &controls.collect::<Vec<_>>())?;
    ensure!(!caught.is_empty(), "the published program refused no mutant, so it checked nothing");

    let edits = cases.iter().filter(|case| !case.mutant.edits_model).take(mutant_edits as usize);
    let soon = bench.percent_answered_soon(&edits.collect::<Vec<_>>())?;
    let none = Bound::AtMost(0.0);
    Ok(vec![
        Target::new(
            "Routed verdicts that contradict the plain one",
            f64::from(contradictions),
            none,
        ),
        Target::new("Decided by both, %", percent(decided, cases.len()), PERCENT_DECIDED),
        Target::new("Accepted, and refused by the published program", refused.len() as f64, none),
        Target::new("Edits answered in under half a cold run, %", soon, PERCENT_ANSWERED_SOON),
    ])
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn show(what: &str, case: &Case) {
    line(format!("{what}:\n{}\n{}", case.mutant.rule, case.mutant.model));
}

impl<'a> Bench<'a> {
    /// Distinct mutants that get as far as a proof. An ill-sorted one would be decided for free.
    fn draw(&self, wanted: usize, rng: &mut Rng) -> Result<Vec<Case<'a>>> {
        let (mut cases, mut seen) = (Vec::<Case>::new(), HashSet::new());
        let mut draws = 0..wanted * DRAWS_A_MUTANT;
        while cases.len() < wanted {
            let mut batch = Vec::new();
            let mut of_models = cases.iter().filter(|case| case.mutant.edits_model).count();
            while cases.len() + batch.len() < wanted {
                draws.next().context("these rules do not have that many mutants")?;
                let edits_model = of_models < wanted / 2;
                let Some(mutant) = Mutant::draw(self.corpus, edits_model, rng) else { continue };
                let rule = mutant.rule.to_string();
                if seen.insert((rule.clone(), mutant.model.clone())) {
                    let path = self.scratch.path().join(format!("{}.rules", seen.len()));
                    batch.push((write_pair(&path, &rule, &mutant.model)?, mutant));
                    of_models += usize::from(edits_model);
                }
            }
            let routed = self.judge("routed", &[], batch.iter().map(|(path, _)| path.as_path()))?;
            let judged = batch.into_iter().map(|(path, mutant)| Case {
                routed: routed[&path].clone(),
                mutant,
                path,
            });
            cases.extend(judged.filter(|case| case.routed != "invalid"));
        }
        Ok(cases)
    }

    /// The verdict on each one-rule file, all in one run.
    fn judge<'p>(
        &self,
        what: &str,
        flags: &[&str],
        paths: impl Iterator<Item = &'p Path> + Clone,
    ) -> Result<HashMap<PathBuf, String>> {
        let job =
            self.verifiers.ours().args(["--no-cache", "--timeout", &self.timeout.to_string()]);
        let run = Run::of(job.args(flags).args(paths.clone()))?;
        line(format!("{what}: {run}"));
        let unread = paths.map(|path| (path.to_owned(), "invalid".to_owned()));
        Ok(unread.chain(run.rules.into_iter().map(|rule| (rule.file, rule.verdict))).collect())
    }

    /// It has no timeout of its own, so each mutant is a run under a limit of CPU.
    fn refused_by_published<'c>(
        &self,
        which: &str,
        cases: &[&'c Case<'a>],
    ) -> Result<Vec<&'c Case<'a>>> {
        note(format!("Running the published rucc-verify on {} mutants {which}", cases.len()));
        let (mut proved, mut undecided, mut refused) = (0, 0, Vec::new());
        for case in cases {
            let job = self.verifiers.published().arg(&case.path);
            match job.cpu_limit(Duration::from_secs(self.timeout)).run()?.exit {
                Exit::Code(0) => proved += 1,
                Exit::CpuLimit => undecided += 1,
                _ => refused.push(*case),
            }
        }
        let counts = format!("{proved} proved, {} refused, {undecided} undecided", refused.len());
        line(format!("published, on {} {which}: {counts}", cases.len()));
        Ok(refused)
    }

    /// Each edit is made in its own file, and then all the files are checked, as a user would.
    fn percent_answered_soon(&self, edits: &[&Case]) -> Result<f64> {
        note(format!("Checking the whole set after each of {} edits", edits.len()));
        let job = self.verifiers.ours().arg("--cache").arg(self.scratch.path().join("cache"));
        let job = job.args(self.corpus.paths());
        let cold = Run::of(job.clone())?;
        line(format!("cold: {cold}"));
        let cold = Duration::from_secs_f64(cold.wall_seconds);
        let mut times = Vec::new();
        for Case { mutant, .. } in edits {
            let original = fs::read(&mutant.file.path)?;
            let mut rules: Vec<String> =
                mutant.file.rules.iter().map(ToString::to_string).collect();
            rules[mutant.index] = mutant.rule.to_string();
            fs::write(&mutant.file.path, rules.join("\n"))?;
            let finished = job.clone().deadline(cold).run()?;
            fs::write(&mutant.file.path, original)?;
            times.push(if matches!(finished.exit, Exit::Code(0 | 1)) {
                finished.wall_time
            } else {
                cold
            });
        }
        times.sort();
        let median = times.get(times.len() / 2).context("no mutant edits a rule")?;
        line(format!("{} edits: median {:.2} s\n", times.len(), median.as_secs_f64()));
        Ok(percent(times.iter().filter(|time| **time < cold / 2).count(), times.len()))
    }
}
