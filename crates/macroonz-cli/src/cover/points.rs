//! `macroonz cover points`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use cli_output::{Exit, inline, line};
use cov_preflight::CoverageBudgets;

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
        let reader: Box<dyn Read> = if self.file == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(
                File::open(&self.file).map_err(|cause| anyhow!("cannot read `{name}`: {cause}"))?,
            )
        };
        let tracefile = lcov::read_lcov(reader, self.max_bytes)
            .map_err(|cause| anyhow!("`{name}`: {cause}"))?;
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
}
