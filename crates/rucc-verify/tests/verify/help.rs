//! The program's help. `docs/development.md` says how to update the snapshot.

use crate::support::{Folder, bare};

#[test]
fn the_help_is_as_recorded() {
    let help = bare(Folder::empty().job().arg("--help")).exits(0).stdout;
    assert!(!help.contains("\nCommands:\n"), "record the help of each subcommand too");
    expect_test::expect_file!["help.txt"].assert_eq(&help);
}
