//! `bench rules`: what it costs to prove the published rules, cold, warm and ten times over.

pub(super) mod corpus;
pub(super) mod memory;
pub(super) mod tree;
pub(super) mod verifiers;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli_output::{line, note};
use supervisor::Scratch;

use self::corpus::Corpus;
use self::tree::Tree;
use self::verifiers::{Run, Verifiers};
use super::{Bound, Options, Target};

/// The rules that version 0.30.15 publishes.
const PUBLISHED_RULES: usize = 1862;
const TIMES_LESS_CPU: Bound = Bound::AtLeast(90.0);
const MEMORY_MIB: Bound = Bound::AtMost(512.0);
/// What the published program says of a rule at its time limit.
const GAVE_UP: &str = "the solver could not settle this rule";
const COPIES: usize = 10;
/// Copies that the verifier saw through would cost it no more proofs than one does.
const TIMES_THE_PROOFS: Bound = Bound::AtLeast(9.0);

#[derive(clap::Args)]
pub(super) struct RuleOptions {
    /// A ready `rucc-verify` to measure, in `mutants`, `division`, `machine` and `isle` too [default: build it in release]
    #[arg(long, value_name = "PATH")]
    rucc_verify: Option<PathBuf>,
    /// Take only this published file, such as `width`, in `mutants` too [default: all]
    #[arg(long, value_name = "NAME")]
    rule_file: Vec<String>,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let verifiers = Verifiers::prepare(&options.rules)?;
    let corpus = Corpus::lay_out(&options.rules)?;
    let scratch = Scratch::new()?;
    let measure = |what: &str, files: &[PathBuf], cache: &str| -> Result<(Run, f64)> {
        let job = verifiers.ours().arg("--cache").arg(scratch.path().join(cache)).args(files);
        let (run, mib) = memory::peak_mib_during(|| Run::of(job))?;
        line(format!("{what}: {run}, {mib:.0} MiB"));
        Ok((run, mib))
    };
    let paths = corpus.paths();
    let (cold, cold_mib) = measure("cold", &paths, "cache")?;
    let (warm, _) = measure("warm", &paths, "cache")?;
    let (one, _) = measure("one salted copy", &salted(&corpus, 1)?, "one")?;
    let (ten, ten_mib) = measure("ten salted copies", &salted(&corpus, COPIES)?, "ten")?;
    let rules = corpus.files.iter().map(|file| file.rules.len()).sum::<usize>();
    for (run, copies) in [(&warm, 1), (&one, 1), (&ten, COPIES)] {
        let expected = cold.count("discharged") * copies;
        ensure!(run.count("discharged") == expected, "expected {expected} discharged: {run}");
    }

    note("Running the published rucc-verify, which takes minutes on all the rules");
    let published = verifiers.published().args(&paths).run()?;
    let said = String::from_utf8_lossy(&published.stderr);
    // It gives up by the clock, so on a slow machine it may stop early. That only favours it.
    let gave_up = said.matches(GAVE_UP).count();
    let located = said.lines().filter(|line| line.contains(".rules:")).count();
    let only_gave_up = gave_up > 0 && gave_up == located;
    ensure!(
        published.exit.success() || only_gave_up,
        "the published program {}:\n{said}",
        published.exit
    );
    let summary = String::from_utf8_lossy(&published.stdout);
    let summary = summary.lines().last().unwrap_or_default();
    let published_cpu = published.cpu_time.as_secs_f64();
    line(format!("published: {published_cpu:.1} s of CPU, gave up on {gave_up}; {summary}\n"));

    let all = if options.rules.rule_file.is_empty() { PUBLISHED_RULES } else { rules };
    let none = Bound::AtMost(0.0);
    let proofs = ten.proofs_started as f64 / one.proofs_started.max(1) as f64;
    Ok(vec![
        Target::new("Discharged", cold.count("discharged") as f64, Bound::AtLeast(all as f64)),
        Target::new("Proved only at narrow widths", cold.count("bounded") as f64, none),
        Target::new("Times less CPU, cold", published_cpu / cold.cpu_seconds, TIMES_LESS_CPU),
        Target::new("Proofs started by the warm run", warm.proofs_started as f64, none),
        Target::new("Peak memory with the solvers, MiB", cold_mib.max(ten_mib), MEMORY_MIB),
        Target::new("Ten times the rules, times the proofs", proofs, TIMES_THE_PROOFS),
        Target::new(
            "Ten times the rules, times the CPU",
            ten.cpu_seconds / one.cpu_seconds,
            Bound::AtMost(COPIES as f64),
        ),
    ])
}

/// Beside each file of the corpus, one that holds each of its rules `copies` times.
///
/// A copy's pattern has one more variable, and its guard excludes a value of it that no other
/// copy excludes. So copies are as hard as one another, and no two ask the same question.
fn salted(corpus: &Corpus, copies: usize) -> Result<Vec<PathBuf>> {
    let write = |file: &corpus::RuleFile| -> Result<PathBuf> {
        let (mut rules, mut heads) = (String::new(), BTreeSet::new());
        for (copy, rule) in (1..=copies).flat_map(|n| file.rules.iter().map(move |rule| (n, rule)))
        {
            let (head, rule) = salt(rule, copy).context("a published rule has no pattern")?;
            heads.insert(head);
            rules += &format!("{rule}\n");
        }
        let model = corpus.relative(&file.path.with_extension("model"))?.display().to_string();
        let wrappers = heads.iter().map(|head| format!("(semantics ({head} x salt) x)\n"));
        let model = format!("(include {model})\n(semantics (salt.i32 s) s)\n")
            + &wrappers.collect::<String>();
        write_pair(&file.path.with_extension(format!("{copies}.rules")), &rules, &model)
    };
    corpus.files.iter().map(write).collect()
}

/// The salted rule, and the head that wraps its pattern, which keeps the old one's suffix.
fn salt(rule: &Tree, copy: usize) -> Option<(String, String)> {
    let [_, first, rest @ ..] = rule.items() else { return None };
    let (kind, pattern) = (first.head()?, first.items().get(1)?);
    let head = format!("salted_{}", pattern.head()?);
    let (guard, rest) = match rest {
        [guard, rest @ ..] if guard.head() == Some("if") => (guard.items().get(1), rest),
        _ => (None, rest),
    };
    let guard = guard.map(Tree::to_string).unwrap_or_default();
    let rest: Vec<String> = rest.iter().map(Tree::to_string).collect();
    let rule = format!(
        "(rule ({kind} ({head} {pattern} (salt.i32 salt))) (if (and {guard} (not (= salt {copy})))) {})",
        rest.join(" "),
    );
    Some((head, rule))
}

/// Writes a rule file and its model.
pub(super) fn write_pair(path: &Path, rules: &str, model: &str) -> Result<PathBuf> {
    fs::write(path, rules)?;
    fs::write(path.with_extension("model"), model)?;
    Ok(path.to_owned())
}
