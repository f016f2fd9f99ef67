//! The commands, flags and arguments that a program's `--help` lists.

use std::path::Path;

use anyhow::{Context, Result};
use supervisor::Job;

/// The facts of one command, and then those of the commands below it.
pub(crate) fn facts(program: &Path, command: &[&str]) -> Result<Vec<String>> {
    let name = program.file_name().context("a program has no name")?.to_string_lossy();
    let subject = [&[&*name], command].concat().join(" ");
    let job = Job::new(program).args(command).arg("--help");
    let ran = job.run()?;
    anyhow::ensure!(ran.exit.success(), "`{job}` {}", ran.exit);
    let help = String::from_utf8(ran.stdout)?;

    let mut found: Vec<_> = read(&help).iter().map(|fact| format!("{subject}{fact}")).collect();
    for below in section(&help, "Commands:").filter_map(|row| row.split(' ').nth(2)) {
        if !["", "help"].contains(&below) {
            found.extend(facts(program, &[command, &[below]].concat())?);
        }
    }
    Ok(found)
}

fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    help.lines().skip_while(move |line| *line != heading).skip(1).take_while(|row| !row.is_empty())
}

/// Each fact lacks the command's name at its start. What a value is called is no fact.
fn read(help: &str) -> Vec<String> {
    let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap_or_default();
    let needed = usage.split(' ').filter(|word| word.starts_with('<')).count();
    let mut facts = vec![format!(": needs {needed} value(s)")];
    let mut add = |name: &str, what: &str, row: &str| {
        facts.push(format!(" {name}: {what}"));
        let listed = row.split_once("[possible values: ").and_then(|it| it.1.split(']').next());
        let values = listed.into_iter().flat_map(|list| list.split(", "));
        facts.extend(values.map(|value| format!(" {name} {value}: accepted")));
    };
    let head = |row: &str| row.trim_start().split("  ").next().unwrap_or_default().to_owned();
    for (row, number) in section(help, "Arguments:").zip(1..) {
        let what = if head(row).ends_with("...") { "several values" } else { "one value" };
        add(&format!("argument {number}"), what, row);
    }
    for row in help.lines().filter(|row| row.starts_with("  -") || row.starts_with("      --")) {
        let head = head(row);
        let what = if head.contains('<') { "takes a value" } else { "takes no value" };
        for flag in head.split([' ', ',', '[', '.']).filter(|word| word.starts_with('-')) {
            add(flag, what, row);
        }
    }
    facts
}

#[test]
fn flags_arguments_and_their_values_are_read() {
    let help = "Usage: p [OPTIONS] --sh <S> <FILE>...\n\nArguments:\n  <FILE>...  Files\n
Options:\n      --sh <S>  Unlike --other [possible values: a, b]\n  -h, --help    Print <it>";
    let expected = [
        ": needs 2 value(s)",
        " argument 1: several values",
        " --sh: takes a value",
        " --sh a: accepted",
        " --sh b: accepted",
        " -h: takes no value",
        " --help: takes no value",
    ];
    assert_eq!(read(help), expected);
}
