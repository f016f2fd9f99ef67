//! `--query`: the rules' questions, for a user to put to a solver.

use crate::{Account, Solver};
use anyhow::Result;
use cli_output::note;

use super::arguments::Arguments;
use super::{refusal, summary};

/// Prints the queries as one script, which answers once for each rule, or for each query of a route.
pub(super) fn print(arguments: &Arguments) -> Result<Account> {
    // It is not asked anything, but a flag must name something that is there.
    arguments.solver.as_ref().map(Solver::at).transpose()?;
    let mut account = Account::of(&arguments.paths);
    arguments.check_outputs(&account)?;
    let mut between = "";
    for file in account.files_mut() {
        refusal::unread(file);
        let (width, route) = (arguments.width.map(Into::into), arguments.route);
        file.query_by(route, width, |script| match script {
            Ok(script) => {
                cli_output::verbatim(&format!("{between}{script}"));
                between = "(reset)\n";
            }
            Err(error) => refusal::explain(&error),
        })?;
    }
    // Standard output is the script.
    summary::print(&account, note);
    account.failures().for_each(cli_output::error);
    Ok(account)
}
