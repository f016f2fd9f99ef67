//! `macroonz t27 reduce`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use cli_output::{Exit, ProgressLine, counted, inline, line, note};
use t27_fuzz::{Engines, LeftOut};
use t27_oracle::{Class, Incident};

use super::flags::{EngineFlags, FixtureFlags, check_writable};
use super::summary;

/// Several times what a generated case takes.
const REDUCE_SECONDS: u64 = 600;

#[derive(Args)]
pub(crate) struct Reduce {
    /// A module, a saved case or a fixture
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Write the fixture to this file, which may be FILE itself, and do not print it
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave the module as it is, and only write its header anew from a run
    #[arg(long)]
    no_reduce: bool,
    /// Begin no round of reducing after this long
    #[arg(long, value_name = "N", default_value_t = REDUCE_SECONDS, conflicts_with = "no_reduce")]
    seconds: u64,
    #[command(flatten)]
    engines: EngineFlags,
    #[command(flatten)]
    fixtures: FixtureFlags,
}

impl Reduce {
    pub(super) fn run(self) -> Result<Exit> {
        let fixtures = self.fixtures.load_aloud()?;
        check_writable(&self.out)?;
        let engines = Engines::open(&self.engines.settings())?;
        let spinner = ProgressLine::new("running the module");
        let best_so_far = RefCell::new(None);
        let recorded = if self.no_reduce {
            t27_fuzz::record(&engines, &fixtures, &self.file)
        } else {
            t27_fuzz::reduce(
                &engines,
                &fixtures,
                &self.file,
                Duration::from_secs(self.seconds),
                &|best| {
                    best_so_far.replace(Some(best.source().to_owned()));
                    spinner.say(format!(
                        "reducing: {}",
                        counted(best.source().lines().count(), "line")
                    ));
                },
            )
        };
        // This runs the compiler too, so it comes before the incidents are taken.
        let left_out = matches!(recorded, Ok(None)).then(|| LeftOut::of_file(&engines, &self.file));
        drop(spinner);
        let incidents = engines.take_incidents();
        incidents.iter().for_each(summary::incident);
        // Minutes of reducing must not be lost to Ctrl-C or a failing tool.
        if let (Err(_), Some(source)) = (&recorded, best_so_far.into_inner()) {
            cli_output::verbatim(&source);
            note("the smallest module so far is printed, unconfirmed: reduce it to go on");
        }
        let crashed = incidents.iter().any(|incident| matches!(incident, Incident::Crash(_)));
        if let (Err(error @ t27_fuzz::Error::Unjudged(_)), true) = (&recorded, crashed) {
            note(inline(error));
            return Ok(Exit::Finding);
        }
        let Some(recorded) = recorded? else {
            for what in left_out.transpose()?.unwrap_or_default() {
                note(inline(format!("note: {}: {what}", self.file.display())));
            }
            note(format!(
                "{} {}: there is nothing to reduce",
                Class::Agree,
                inline(self.file.display())
            ));
            return Ok(if crashed { Exit::Finding } else { Exit::Clean });
        };
        let fixture = &recorded.fixture;
        match &self.out {
            Some(path) => {
                // Minutes of reducing must not be lost to a full disk.
                fixture.write(path).inspect_err(|_| cli_output::verbatim(&fixture.to_string()))?;
                line(inline(format!(
                    "{} {}: {}",
                    fixture.class(),
                    path.display(),
                    fixture.title()
                )));
            }
            None => cli_output::verbatim(&fixture.to_string()),
        }
        if !recorded.minimal && !self.no_reduce {
            note("the reducer did not finish: the module may be larger than need be");
        }
        if !fixture.triggers().is_empty() && !fixture.is_triggered_by(fixture.program()) {
            note("no trigger of the header matches the module");
        }
        match &recorded.trigger_test {
            Some(test) => note(inline(format!("it has {test}"))),
            None if fixture.triggers().is_empty() && !recorded.minimal => {
                note("it has no trigger: to guess one takes a whole reduction");
            }
            None => {}
        }
        recorded.known.iter().for_each(|name| note(format!("it is the known finding `{name}`")));
        Ok(Exit::Finding)
    }
}
