//! The account of a run, in its closing lines.

use crate::{Account, Omission, Standing};
use cli_output::{Level, annotate, counted, inline, note};

use super::refusal;

/// Gives `say` what was left out, the warnings, and the counts.
pub(super) fn print(account: &Account, say: fn(String)) {
    let left_out = account.left_out();
    for item in &left_out {
        let text = format!("left out {}", inline(item));
        match item.why() {
            // The user has just named these, or an error has been shown for them.
            Omission::OtherLines | Omission::Duplicate => {}
            Omission::Unread | Omission::NotReached => {}
            why if why.is_chosen() => annotate(Level::Warning, None, &text),
            _ => annotate(Level::Error, None, &text),
        }
        say(format!("rucc-verify: {}{text}", if item.why().is_chosen() { "" } else { "error: " }));
    }
    for warning in account.warnings() {
        say(format!("rucc-verify: warning: {}", inline(warning)));
        annotate(Level::Warning, None, warning);
    }
    for (failure, what) in
        [(Standing::Refused, "refused"), (Standing::Unchecked, "could not be checked")]
    {
        let count = account.files().iter().filter(|file| file.failure() == Some(failure)).count();
        if count > 0 {
            note(format!("rucc-verify: {} {what}", counted(count, "file")));
        }
    }
    say(format!("rucc-verify: {}", closing(account, left_out.len())));
}

/// Prints the warnings about rules: all, or the first of each file, since a model that declares
/// no sorts can have dozens.
pub(super) fn lints(account: &Account, all: bool) {
    let mut lints = account.lints();
    lints.sort_by_key(|it| (it.span().path(), it.span().range().start));
    for group in lints.chunk_by(|a, b| !all && a.span().path() == b.span().path()) {
        let (span, mut message) = (group[0].span(), inline(group[0].message()));
        if group.len() > 1 {
            message +=
                &format!(" (and {} more in this file, which --strict lists)", group.len() - 1);
        }
        note(format!("{}: warning: {message}", inline(span)));
        refusal::annotate(Level::Warning, span, &message);
    }
}

/// Names each proof that the `second` solver did not confirm, and gives their number.
pub(super) fn confirmations(account: &Account, second: &str) -> usize {
    let outcomes = account.files().iter().flat_map(|file| file.outcomes());
    for outcome in outcomes.filter(|it| it.verdict().is_accepted() && it.confirmed_by().is_none()) {
        let message = format!(
            "{}{second} neither confirms nor contradicts the proof",
            refusal::which(outcome)
        );
        note(format!("{}: warning: {message}", inline(outcome.span())));
        refusal::annotate(Level::Warning, outcome.span(), &message);
    }
    let (confirmed, proofs) = (account.confirmed(), account.discharged() + account.bounded());
    cli_output::line(format!(
        "rucc-verify: {second} confirms {confirmed} of {}",
        counted(proofs, "proof")
    ));
    proofs - confirmed
}

fn closing(account: &Account, left_out: usize) -> String {
    let found = format!(
        "{} in {}",
        counted(account.rules(), "rule"),
        counted(account.files().chunk_by(|a, b| a.path() == b.path()).count(), "file")
    );
    let (full, bounded) = (account.discharged(), account.bounded());
    let proved = format!("{full} proved in full, {bounded} only at bounded widths");
    let counts = match account.standing() {
        Standing::Proved if left_out == 0 => {
            return "every rule is proved, 0 of them at bounded widths".into();
        }
        Standing::Queried => format!("{found}: queries printed, nothing proved"),
        standing if standing.is_accepted() => format!("{found}: {proved}"),
        _ => format!("no pass: {found}: {proved}, {} neither", account.rules() - full - bounded),
    };
    match left_out {
        0 => counts,
        count => format!("{counts}; {} left out, wholly or in part", counted(count, "path")),
    }
}
