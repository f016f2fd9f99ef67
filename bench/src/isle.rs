//! `bench isle`: Cranelift's mid-end rules, its wrong rules of the past, mutants, and our meanings.
//!
//! Whatever judges us here is Cranelift's own code, in the program under `bench/cranelift/`.

mod facts;
mod history;
mod mutants;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli_output::line;
use serde::Deserialize;
use supervisor::{Job, Scratch};
use toolbox::Toolbox;
use xtask::{child, workspace};

use super::rules::memory::peak_mib_during;
use super::rules::tree::Tree;
use super::rules::verifiers::ours_alone;
use super::{Bound, Options, Target};

const RELEASE: &str = "0.135.12";

#[derive(clap::Args)]
pub(super) struct IsleOptions {
    /// Measure only these parts [default: all]
    #[arg(long, value_name = "PART")]
    isle_part: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Rules,
    History,
    Mutants,
    Meanings,
}

struct Bench {
    verifier: Job,
    oracle: PathBuf,
    /// It holds the cache of proofs, which all runs share.
    scratch: Scratch,
    release: PathBuf,
}

#[derive(Deserialize)]
struct Run {
    solver_questions: u64,
    rules: Vec<Judged>,
    #[serde(skip)]
    cpu_seconds: f64,
}

#[derive(Deserialize)]
struct Judged {
    rule: String,
    verdict: String,
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    verdict: String,
    route: Option<String>,
    counterexample: Option<Counterexample>,
}

#[derive(Deserialize)]
struct Counterexample {
    clif: String,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let build = workspace::cargo_on(&workspace::root().join("bench/cranelift"), "build");
    let build =
        build.args(["--locked", "--target-dir"]).arg(workspace::target_folder()?.join("cranelift"));
    let bench = Bench {
        verifier: ours_alone(&options.rules)?,
        oracle: workspace::built(build, "cranelift-oracle")?,
        scratch: Scratch::new()?,
        release: source(RELEASE)?,
    };
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    line(format!("seed {seed}"));
    let parts = &options.isle.isle_part;
    let wanted = |part| parts.is_empty() || parts.contains(&part);
    let mut targets = Vec::new();
    if wanted(Part::Rules) {
        targets.extend(bench.rules()?);
    }
    if wanted(Part::History) {
        targets.extend(history::run(&bench)?);
    }
    if wanted(Part::Mutants) {
        targets.extend(mutants::run(&bench, seed)?);
    }
    if wanted(Part::Meanings) {
        targets.extend(facts::run(&bench, seed)?);
    }
    Ok(targets)
}

fn source(version: &str) -> Result<PathBuf> {
    Ok(Toolbox::from_env()?.crate_source("cranelift-codegen", version)?)
}

/// How often each name occurs, in words.
fn tally<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

fn is_entry(form: &Tree) -> bool {
    let pattern = form.items().iter().find_map(Tree::head);
    form.head() == Some("rule") && matches!(pattern, Some("simplify" | "simplify_skeleton"))
}

impl Run {
    fn verdicts(&self) -> String {
        tally(self.rules.iter().map(|rule| &*rule.verdict))
    }
}

impl Judged {
    /// The CLIF of its first counterexample.
    fn clif(&self) -> Option<&str> {
        let worst = self.instances.iter().find(|it| it.verdict == self.verdict)?;
        Some(&worst.counterexample.as_ref()?.clif)
    }
}

impl Bench {
    fn rules(&self) -> Result<Vec<Target>> {
        let (cold, mib) = peak_mib_during(|| self.verify(&self.release))?;
        let instances = || cold.rules.iter().flat_map(|rule| &rule.instances);
        line(format!(
            "{RELEASE}, cold: {}; {:.1} s of CPU, {mib:.0} MiB",
            cold.verdicts(),
            cold.cpu_seconds
        ));
        line(format!("instances: {}", tally(instances().map(|it| &*it.verdict))));
        line(format!("routes: {}", tally(instances().filter_map(|it| it.route.as_deref()))));

        let mut rules = self.entries()?;
        rules.push("(rule (simplify (imul ty (imul ty x y) (ineg ty x))) (ineg ty (imul ty (imul ty x x) y)))".into());
        let warm =
            [self.verify(&self.release)?, self.verify(&self.folder("edited", &rules, true)?)?];
        for (what, run) in ["warm", "with one more rule"].iter().zip(&warm) {
            line(format!(
                "{what}: {} questions, {:.1} s of CPU",
                run.solver_questions, run.cpu_seconds
            ));
        }

        let is_faulted = |rule: &&Judged| matches!(&*rule.verdict, "refuted" | "panics");
        let faulted =
            cold.rules.iter().filter(is_faulted).map(|it| it.clif().unwrap_or_default().into());
        let answers = self.ask("optimise", &faulted.collect::<Vec<_>>())?;
        let words = answers.iter().filter_map(|it| it.split(':').next());
        line(format!(
            "Cranelift's optimiser, on the first counterexample of each: {}",
            tally(words)
        ));
        // Another rule may win over the wrong one at those values, so these have their own.
        let mut pieces = Vec::new();
        let bugs = workspace::root().join("fixtures/isle/cranelift-bugs");
        for file in workspace::files(&bugs, "clif")? {
            pieces.extend(workspace::read(&file)?.split(";;;;\n").map(String::from));
        }
        let answers = self.ask("optimise", &pieces)?;

        let proved = cold.rules.iter().filter(|rule| rule.verdict == "proved").count();
        let unshown = answers.iter().filter(|it| !it.starts_with("fails")).count();
        let again = 100.0 * warm[1].cpu_seconds / cold.cpu_seconds;
        Ok(vec![
            Target::new(
                "Percent of the rules proved",
                100.0 * proved as f64 / cold.rules.len() as f64,
                Bound::AtLeast(90.0),
            ),
            Target::new("Seconds of CPU for that", cold.cpu_seconds, Bound::AtMost(120.0)),
            Target::new("MiB for that", mib, Bound::AtMost(1024.0)),
            Target::new("Percent of that CPU after an edit", again, Bound::AtMost(20.0)),
            Target::new(
                "Of our files of bugs, those that show none",
                unshown as f64,
                Bound::AtMost(0.0),
            ),
        ])
    }

    /// A run that may refuse rules, but must check them all.
    fn verify(&self, folder: &Path) -> Result<Run> {
        let (report, cache) =
            (self.scratch.path().join("report.json"), self.scratch.path().join("cache"));
        let job = self.verifier.clone().arg("--isle").arg(folder).arg("--cache").arg(cache);
        let finished = job.arg("--json").arg(&report).run()?;
        child::ensure_checked(&finished)?;
        let run: Run =
            serde_json::from_slice(&fs::read(report)?).context("cannot read the run's report")?;
        ensure!(!run.rules.is_empty(), "no rule was read: {}", child::printed(&finished));
        Ok(Run { cpu_seconds: finished.cpu_time.as_secs_f64(), ..run })
    }

    /// The oracle's line on each piece of CLIF.
    fn ask(&self, command: &str, pieces: &[String]) -> Result<Vec<String>> {
        let file = self.scratch.path().join("pieces.clif");
        workspace::write(&file, pieces.join(";;;;\n"))?;
        let answers = self.oracle(Job::new(&self.oracle).arg(command).arg(file))?;
        ensure!(answers.len() == pieces.len(), "Cranelift did not answer for each piece");
        Ok(answers)
    }

    fn oracle(&self, job: Job) -> Result<Vec<String>> {
        Ok(String::from_utf8(child::succeed(&job)?.stdout)?.lines().map(String::from).collect())
    }

    fn forms(&self) -> Result<Vec<Tree>> {
        let files = workspace::files(&self.release.join("src/opts"), "isle")?;
        Tree::parse(
            &files.iter().map(|file| workspace::read(file)).collect::<Result<Vec<_>>>()?.join("\n"),
        )
    }

    fn entries(&self) -> Result<Vec<String>> {
        Ok(self.forms()?.into_iter().filter(is_entry).map(|it| it.to_string()).collect())
    }

    /// A copy of the release that has these mid-end rules, and no others.
    fn folder(&self, name: &str, rules: &[String], has_specs: bool) -> Result<PathBuf> {
        let folder = self.scratch.path().join(name);
        let mut files =
            ["src/prelude.isle", "src/prelude_opt.isle"].map(|it| self.release.join(it)).to_vec();
        if has_specs {
            files.extend(workspace::files(&self.release.join("src/spec"), "isle")?);
        }
        for file in files {
            workspace::write(&folder.join(file.strip_prefix(&self.release)?), fs::read(&file)?)?;
        }
        let helpers = self.forms()?.into_iter().filter(|it| !is_entry(it)).map(|it| it.to_string());
        let forms: Vec<String> = helpers.chain(rules.iter().cloned()).collect();
        // A file has a limit of size.
        for (index, part) in forms.chunks(5000).enumerate() {
            workspace::write(
                &folder.join(format!("src/opts/part{index:02}.isle")),
                part.join("\n"),
            )?;
        }
        Ok(folder)
    }
}
