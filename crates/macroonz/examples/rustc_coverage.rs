//! The road from a campaign to a replay, on a small subject with a planted fault.
//!
//! The subject should print any input as printable ASCII. Run it with
//! `cargo run --example rustc_coverage`; its files go to `target/qualification`.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use macroonz::corpus::SeedPack;
use macroonz::fuzz::{
    Admission, Build, CoverageCampaign, CoverageCorpus, DefaultSupervisor, Execution, Host,
    InterestingBytes, ReductionBudget, ReductionProbeBinding, Subject, Supervisor,
    compose_reduce_replay, observe_rustc_profile, preflight_ready,
};
use macroonz::generate::neighboring_inputs;
use macroonz::report::{Replay, ReplayVerdict};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SEED: &[u8] = b"say hi";
const NEIGHBORS: usize = 60;

fn main() -> std::process::ExitCode {
    match walk(&mut io::stdout()) {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn walk(out: &mut dyn Write) -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let files = repository.join("target/qualification/rustc_coverage");

    let campaign = CoverageCampaign::new("any bytes", "escape 0.1.0");
    let ready = preflight_ready(&campaign, &Host::default())?;
    let binary = Build::bin(repository.join("fixtures/subjects/escape/Cargo.toml"), "escape")
        .target_dir(repository.join("target"))
        .run(&ready)?;
    let subject = Subject::new(&ready, &binary)?;
    let supervisor = DefaultSupervisor::new(Duration::from_secs(60));
    let (release, points) = (ready.toolchain().release(), subject.all_points().len());
    writeln!(out, "built `escape` with rustc {release}: {points} points")?;

    let corpus = explore(&subject, &supervisor, out)?;
    resume(&corpus, &subject, &supervisor, &files, out)?;
    reduce_and_replay(corpus.inputs(), &subject, &supervisor, &files, out)
}

/// Novelty and repeatability: an input is kept when it adds a point, and adds none a second time.
fn explore(
    subject: &Subject,
    supervisor: &dyn Supervisor,
    out: &mut dyn Write,
) -> Result<CoverageCorpus> {
    let mut corpus = CoverageCorpus::new(subject);
    for input in [SEED.to_vec()].into_iter().chain(neighboring_inputs(SEED).take(NEIGHBORS)) {
        let first = observe_rustc_profile(subject, supervisor, &input)?;
        if let Admission::Interesting(earned) = corpus.admit(&first)? {
            let again = observe_rustc_profile(subject, supervisor, &input)?;
            let is_known = matches!(corpus.admit(&again)?, Admission::Known);
            if again.points() != first.points() || !is_known {
                return Err("one input reached different points in two runs".into());
            }
            let (input, new) = (input.escape_ascii(), earned.new_points());
            writeln!(out, "kept \"{input}\": {new} new; a second run reaches the same points")?;
        }
    }
    let (runs, points) = (subject.ledger().attempts(), corpus.points().len());
    writeln!(out, "{runs} runs reached {points} points")?;
    Ok(corpus)
}

/// A seed pack holds only bytes. A new corpus earns the points again.
fn resume(
    corpus: &CoverageCorpus,
    subject: &Subject,
    supervisor: &dyn Supervisor,
    files: &Path,
    out: &mut dyn Write,
) -> Result<()> {
    let path = corpus.seed_pack().save_in(files)?;
    writeln!(out, "saved {}", path.display())?;
    let mut warm = CoverageCorpus::new(subject);
    let admitted = warm.warm_start(&SeedPack::open(path)?, supervisor)?.admitted();
    if warm.points() != corpus.points() {
        return Err("the warm start reached other points".into());
    }
    Ok(writeln!(out, "a warm start from its {admitted} inputs reaches the same points")?)
}

/// Coverage found the input; from here on only the failure's fingerprint counts.
fn reduce_and_replay(
    inputs: &[InterestingBytes],
    subject: &Subject,
    supervisor: &dyn Supervisor,
    files: &Path,
    out: &mut dyn Write,
) -> Result<()> {
    let holds = |run: &Execution| run.stdout_tail().is_ascii();
    let mut probe = ReductionProbeBinding::of_property(subject, supervisor, "prints ASCII", holds);
    for earned in inputs {
        let replay = match compose_reduce_replay(earned, &mut probe, ReductionBudget::default()) {
            Err(macroonz::fuzz::ReplayError::Passes) => continue,
            other => other?,
        };
        let (from, to) = (earned.bytes().escape_ascii(), replay.input().escape_ascii());
        writeln!(out, "reduced \"{from}\" to \"{to}\": {}", replay.reduction().end())?;

        let path = files.join(format!("{}.replay.json", replay.fingerprint().id()));
        replay.save(&path)?;
        writeln!(out, "saved {}", path.display())?;
        let report = Replay::open(path)?.run(&mut probe)?;
        writeln!(out, "{report}")?;
        return match report.verdict() {
            ReplayVerdict::Reproduced => Ok(()),
            _ => Err("the replay did not reproduce the failure".into()),
        };
    }
    Err("no input found the planted fault".into())
}

#[test]
fn the_road_ends_in_a_replay_of_one_byte() {
    let mut out = Vec::new();
    walk(&mut out).unwrap();
    let out = String::from_utf8(out).unwrap();
    for line in [
        r#"kept "\xf3ay hi": 4 new; a second run reaches the same points"#,
        r#"reduced "\xf3ay hi" to "\xf3": no single byte can go"#,
        "reproduced: property: prints ASCII",
    ] {
        assert!(out.lines().any(|said| said == line), "{out}");
    }
}
