//! The help of every command. `docs/development.md` says how to update the snapshot.

use crate::support::Desk;

/// The help of `command`, and then that of each subcommand which it lists.
fn walk(desk: &Desk, command: &str) -> String {
    let ran = desk.sh(&format!("{command} --help"));
    assert_eq!((ran.code, ran.err.as_str()), (0, ""), "{command}");
    let rows = ran.out.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = rows.map_while(|row| row.strip_prefix("  ")?.split(' ').next());
    // A row with no name continues the one above it.
    let below: String = names
        .filter(|name| !["", "help"].contains(name))
        .map(|name| walk(desk, &format!("{command} {name}")))
        .collect();
    format!("$ {command} --help\n{}\n{below}", ran.out)
}

#[test]
fn the_help_of_every_command_is_as_recorded() {
    expect_test::expect_file!["help.txt"].assert_eq(&walk(&Desk::new(), "macroonz"));
}
