//! `macroonz t27 check`.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use cli_output::{Exit, ProgressLine, counted, inline, line, note};
use t27_fuzz::t27_lang::Fuel;
use t27_fuzz::{CheckReport, Checked, Engines, Error, FileState};
use t27_oracle::{Class, EngineName, Outcome};

use super::flags::EngineFlags;
use super::{json_file, summary};

/// About what compiled code gets through before it counts as hung. It takes the model some seconds.
const FUEL: NonZeroU64 = NonZeroU64::new(1_000_000_000).unwrap();

/// Rows of a table of constructs. `--json` has the rest.
const ROWS: usize = 20;

#[derive(Args)]
pub(crate) struct Check {
    /// Modules with any number of tests, or folders of them
    #[arg(value_name = "PATH", required = true)]
    files: Vec<PathBuf>,
    /// Write each file's result and the summary as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// How many batches run at once [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The steps of a test after which the model gives up
    #[arg(long, value_name = "N", default_value_t = FUEL)]
    fuel: NonZeroU64,
    #[command(flatten)]
    engines: EngineFlags,
}

impl Check {
    pub(super) fn run(self) -> Result<Exit> {
        json_file::check_replaceable("--json", &self.json)?;
        let report = self.check().inspect_err(|error| self.record_failure(error))?;
        for (path, result) in &report.files {
            match result {
                Ok(checked) => show(path, checked),
                Err(error) => {
                    line(inline(format!("{} {}: {error}", Class::Unjudged, path.display())))
                }
            }
        }
        report.incidents().into_iter().for_each(summary::incident);
        sum_up(&report);
        self.json.iter().try_for_each(|path| report.write(path))?;
        Ok(summary::exit(report.conclusion()))
    }

    fn check(&self) -> Result<CheckReport, Error> {
        let mut settings = self.engines.settings();
        settings.fuel = Some(Fuel(self.fuel.get()));
        let engines = Engines::open(&settings)?;
        let jobs = self.jobs.or(std::thread::available_parallelism().ok());
        let bar = ProgressLine::new("files checked");
        let advance = |done, total| bar.advance(done as u64, total as u64);
        t27_fuzz::check_all(&engines, &self.files, jobs.unwrap_or(NonZeroUsize::MIN), &advance)
    }

    /// The last check's JSON must not pass for this one's.
    fn record_failure(&self, error: &Error) {
        let mut report = CheckReport::default();
        report.failure = Some(error.to_string());
        if let Some(path) = self.json.as_ref().filter(|_| !matches!(error, Error::Interrupted))
            && let Err(also) = report.write(path)
        {
            note(inline(also));
        }
    }
}

fn show(path: &Path, checked: &Checked) {
    // What the model only lacks is no error of the user's, and is not shown as one.
    if !matches!(checked.judgement.model, Outcome::Unsupported(_)) {
        checked.unreadable.iter().for_each(note);
    }
    for fault in &checked.passed_over {
        note(inline(format!(
            "note: {}: left out, since no test reaches it: {fault}",
            path.display()
        )));
    }
    for what in checked.left_out.notes() {
        note(inline(format!("note: {}: {what}", path.display())));
    }
    let class = checked.judgement.class;
    let detail = checked.judgement.to_string().replacen(&format!("{class} "), "", 1);
    let failing = if checked.state() == FileState::Failing { "FAILING | " } else { "" };
    line(inline(format!("{class} {}: {failing}{detail}", path.display())));
}

/// It goes to standard error, so that standard output has one line per file and nothing else.
fn sum_up(report: &CheckReport) {
    for (engine, rows) in report.lacking() {
        note(match engine == EngineName::MODEL {
            true => {
                "\nNot supported yet by the model, by the first such construct of each file:".into()
            }
            false => format!("\nConstructs that {engine} lacks:"),
        });
        note(format!("{:>8}{:>8}  construct", "files", "run"));
        for row in rows.iter().take(ROWS) {
            let (files, run) = (row.files, row.run);
            note(inline(format!("{files:>8}{run:>8}  {} ({})", row.construct, row.first)));
        }
        if rows.len() > ROWS {
            note(format!("  and {} more, which --json lists", rows.len() - ROWS));
        }
    }
    let with_verdict = report.files.iter().flat_map(|(_, result)| result);
    let with_verdict = with_verdict.filter(|checked| checked.judgement.class != Class::Unjudged);
    if let count @ 1.. = with_verdict.filter(|checked| !checked.passed_over.is_empty()).count() {
        note(format!(
            "left out: parts of {} that no test reaches, and that the model cannot read",
            counted(count, "file")
        ));
    }
    let left_out = || report.files.iter().flat_map(|(_, result)| result).map(|it| &it.left_out);
    let mut invariants = BTreeMap::<_, usize>::new();
    for (engine, names) in left_out().flat_map(|it| &it.invariants) {
        *invariants.entry(engine).or_default() += names.len();
    }
    for (engine, count) in invariants {
        note(format!("left out: {}, not checked on {engine}", counted(count, "invariant")));
    }
    if let count @ 1.. = left_out().filter(|it| !it.uses.is_empty()).count() {
        note(format!("left out: a `use` that finds no module, in {}", counted(count, "file")));
    }
    if let count @ 1.. = left_out().map(|it| it.empty_tests.len()).sum::<usize>() {
        note(format!("left out: {}, with nothing to check", counted(count, "empty test")));
    }
    if let count @ 1.. = left_out().map(|it| it.functions.len()).sum::<usize>() {
        note(format!("left out: {} that no test reaches", counted(count, "function")));
    }
    if let count @ 1.. = left_out().filter(|it| !it.benches.is_empty()).count() {
        note(format!("left out: the benches of {}, which no engine runs", counted(count, "file")));
    }
    if report.traps_by_kind {
        note("left out: the lines of traps, by --traps-by-kind");
    }
    for path in &report.hidden {
        note(inline(format!("left out, as it is hidden: {}", path.display())));
    }
    note(format!("\n{}, of which", counted(report.files.len(), "file")));
    report.states().iter().for_each(|(state, count)| note(format!("{count:>8}  {state}")));
}
