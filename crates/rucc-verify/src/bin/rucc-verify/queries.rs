//! `--query`: the rules' questions, for a user to put to a solver.

use anyhow::{Result, bail};
use cli_output::Exit;
use rucc_verify::{Error, query, query_at};

use crate::arguments::Arguments;
use crate::refusal;
use crate::targets::{NO_FILES, targets};

/// Prints the queries as one script, which answers once for each rule.
pub(crate) fn print(arguments: &Arguments) -> Result<Exit> {
    let targets = targets(&arguments.paths)?;
    if targets.is_empty() {
        cli_output::error(NO_FILES);
        return Ok(Exit::Finding);
    }
    let mut worst = Exit::Clean;
    let mut between = "";
    for target in &targets {
        let Ok(loaded) = target.load().map_err(|unread| worst = worst.max(unread.exit)) else {
            continue;
        };
        for rule in loaded.rules() {
            let script = match arguments.width {
                Some(width) => query_at(rule, &loaded.model, width.get()),
                None => query(rule, &loaded.model),
            };
            match script {
                _ if supervisor::interrupted() => bail!(Error::Interrupted),
                Ok(script) => cli_output::verbatim(&format!("{between}{script}")),
                Err(Error::Language(error)) => {
                    worst = worst.max(refusal::explain(&error).exit);
                    continue;
                }
                Err(other) => bail!(other),
            }
            between = "(reset)\n";
        }
    }
    Ok(worst)
}
