//! `macroonz cover points`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use cli_output::{Exit, inline, line};
use cov_preflight::CoverageBudgets;
use lcov::{LcovError, Tracefile, read_lcov};

/// How often the wait for a tracefile looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(10);

#[derive(Args)]
pub(crate) struct Points {
    /// The tracefile, or - for standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Refuse a tracefile that is longer than this
    #[arg(long, value_name = "N", default_value_t = CoverageBudgets::default().export_bytes())]
    max_bytes: u64,
}

impl Points {
    pub(super) fn run(self) -> Result<Exit> {
        let name = inline(self.file.display());
        // A pipe or a terminal can block for ever, and Ctrl-C is only a flag.
        let reading = thread::Builder::new().spawn(move || self.read())?;
        while !reading.is_finished() {
            if supervisor::interrupted() {
                bail!("interrupted");
            }
            thread::sleep(POLL);
        }
        let read = reading.join().map_err(|_| anyhow!("internal error in reading `{name}`"))?;
        let tracefile = read.map_err(|cause| anyhow!("`{name}`: {cause}"))?;
        if tracefile.files().next().is_none() {
            bail!("`{name}` names no source file, so the export that made it may have failed");
        }
        for (path, file) in tracefile.files() {
            file.executed_lines().for_each(|number| line(format!("line {path}:{number}")));
            for branch in file.executed_branches() {
                let (number, block, name) = (branch.line(), branch.block(), branch.name());
                line(format!("branch {path}:{number} {block} {name}"));
            }
        }
        if tracefile.is_cut_short() {
            bail!(
                "`{name}`: the last `end_of_record` is missing, so the file may have been cut short"
            );
        }
        Ok(Exit::Clean)
    }

    fn read(&self) -> Result<Tracefile, LcovError> {
        if self.file == Path::new("-") {
            return read_lcov(io::stdin(), self.max_bytes);
        }
        read_lcov(File::open(&self.file)?, self.max_bytes)
    }
}
