//! Observes each file of a folder with both readers, and prints their CPU times and any
//! differences as JSON. `cargo xtask bench cover` runs it in release.
//!
//!     compare_readers CAMPAIGN.toml Cargo.toml BIN TARGET_DIR INPUTS_DIR

use std::error::Error;
use std::io::{self, Write};
use std::{env, fs};

use cov_exec::{Binary, Build, CorpusProfile, DefaultSupervisor, PointSet, Subject};
use cov_preflight::{CoverageCampaign, Host, Reader, preflight_ready};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [campaign, manifest, bin, target_dir, folder] = &args[..] else {
        return Err("usage: CAMPAIGN.toml Cargo.toml BIN TARGET_DIR INPUTS_DIR".into());
    };
    supervisor::handle_interrupts()?;
    let campaign = CoverageCampaign::read(campaign, &[])?;
    let build = Build::bin(manifest, bin).target_dir(target_dir).show_progress();
    let binary = build.run(&preflight_ready(&campaign, &Host::default())?)?;
    let inputs = fs::read_dir(folder)?.map(|entry| fs::read(entry?.path()));
    let inputs = inputs.collect::<io::Result<Vec<_>>>()?;

    let direct = Measured::new(campaign.clone().with_reader(Reader::Direct), &binary, &inputs)?;
    let llvm = Measured::new(campaign.with_reader(Reader::Llvm), &binary, &inputs)?;

    let (mut reached, mut novel) = (direct.subject.no_points(), 0);
    let (mut unstable, mut differences) = (0, Vec::new());
    for (input, (ours, theirs)) in inputs.iter().zip(direct.points.iter().zip(&llvm.points)) {
        novel += usize::from(reached.merge(ours)? > 0);
        if ours == theirs {
            continue;
        }
        // Two runs of one input can differ, as by hash seeds. Both readers on one run cannot.
        let run = CorpusProfile::collect(&direct.subject, &DefaultSupervisor::default(), [input])?;
        let audit = run.audit(run.points())?;
        if audit.agrees() {
            unstable += 1;
        } else {
            let (ours, theirs) = (audit.unconfirmed(), (audit.unexpected(), audit.unmapped()));
            let input = input.escape_ascii();
            differences.push(format!("\"{input}\": only direct {ours:?}, only llvm {theirs:?}"));
        }
    }
    let report = json!({
        "direct_seconds": direct.cpu_seconds,
        "subject_seconds": direct.subject_seconds,
        "llvm_seconds": llvm.cpu_seconds,
        "reached": reached.len(),
        "points": direct.subject.all_points().len(),
        "novel": novel,
        "unstable": unstable,
        "differences": differences,
    });
    Ok(writeln!(io::stdout(), "{report}")?)
}

struct Measured {
    subject: Subject,
    points: Vec<PointSet>,
    /// Of this process and its children, with the reading of the binary's map.
    cpu_seconds: f64,
    /// The part of that which the subject used.
    subject_seconds: f64,
}

impl Measured {
    fn new(campaign: CoverageCampaign, binary: &Binary, inputs: &[Vec<u8>]) -> Result<Measured> {
        let ready = preflight_ready(&campaign, &Host::default())?;
        let before = supervisor::cpu_time()?;
        let subject = Subject::new(&ready, binary)?;
        let (mut points, mut subject_seconds) = (Vec::new(), 0.0);
        for input in inputs {
            let seen =
                cov_exec::observe_rustc_profile(&subject, &DefaultSupervisor::default(), input)?;
            let failed = || format!("on \"{}\", the subject {}", input.escape_ascii(), seen.exit());
            points.push(seen.points().ok_or_else(failed)?.clone());
            subject_seconds += seen.cpu_time().as_secs_f64();
        }
        let cpu_seconds = (supervisor::cpu_time()? - before).as_secs_f64();
        Ok(Measured { subject, points, cpu_seconds, subject_seconds })
    }
}
