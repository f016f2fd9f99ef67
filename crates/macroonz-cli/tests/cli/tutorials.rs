//! Each `docs/*-tutorial.md` is followed as a reader would follow it.
//!
//! A page is read into steps, each a file to save or a command with the output that the page shows.
//! The commands run one by one, in a shell that is given the folder, the exported variables and the
//! exit code of the one before. `docs/development.md` has the conventions for a page's author.

mod page;
mod shown;

use std::fs;
use std::path::Path;

use self::page::Step;
use crate::support::Desk;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

/// The command by which a page shows that the one before it need not succeed.
const SHOW_EXIT_CODE: &str = "echo $?";

/// A developer's settings that would move or change what a page shows.
const NOT_INHERITED: &str = "CARGO_TARGET_DIR CARGO_TERM_COLOR MACROONZ_LOG";

/// A reader's shell, in a folder that starts empty.
struct Terminal {
    desk: Desk,
    last_code: i32,
}

impl Terminal {
    fn open() -> Self {
        let desk = Desk::new();
        // Cargo builds only this package's program for its tests, and the two are the same.
        desk.script("rucc-verify", "exec macroonz verify \"$@\"");
        let started = desk.sh(r#"
            echo 'export PATH="$desk:$PATH" RUCC_VERIFY_CACHE="$desk/proofs"' > variables
            mkdir home; printf %s "$PWD/home" > folder"#);
        assert_eq!(started.code, 0, "{started:?}");
        Self { desk, last_code: 0 }
    }

    fn save(&self, name: &str, text: &str) {
        let path = Path::new(&self.desk.read("folder")).join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What `command` prints, on both streams in the order of writing.
    fn run(&mut self, command: &str) -> String {
        let ran = self.desk.sh(&format!(
            r#"exec 2>&1; desk=$PWD; unset {NOT_INHERITED}
            . ./variables; cd "$(cat "$desk/folder")"
            trap 'export -p > "$desk/variables"; printf %s "$PWD" > "$desk/folder"' EXIT
            (exit {})
{command}"#,
            self.last_code
        ));
        self.last_code = ran.code;
        ran.out + &ran.err
    }
}

/// Follows `page` up to the first step that goes otherwise than it says.
fn follow(page: &str) -> Result<(), String> {
    let steps = page::steps(page)?;
    let mut terminal = Terminal::open();
    for (at, step) in steps.iter().enumerate() {
        match step {
            Step::Save { name, text } => terminal.save(name, text),
            Step::Run { line, command, shown } => {
                let printed = terminal.run(command);
                let code = terminal.last_code;
                let shows_code = matches!(
                    steps.get(at + 1),
                    Some(Step::Run { command, .. }) if command == SHOW_EXIT_CODE
                );
                if !shown.matches(&printed) || (code != 0 && !shows_code) {
                    return Err(format!(
                        "line {line}: `{command}` exits with {code}, and prints\n{printed}\n\
                         The page shows\n{shown}"
                    ));
                }
            }
        }
    }
    Ok(())
}

#[test]
fn each_goes_as_its_page_says() {
    let only = std::env::var("TUTORIAL").ok();
    let is_wanted = |name: &String| {
        let topic = name.strip_suffix("-tutorial.md");
        topic.is_some_and(|topic| only.as_deref().is_none_or(|only| only == topic))
    };
    let names =
        fs::read_dir(DOCS).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = names.filter(is_wanted).collect();
    assert!(!names.is_empty(), "there is no such tutorial");
    let failure = |name: &String| {
        let page = storage::clean(&fs::read_to_string(Path::new(DOCS).join(name)).unwrap());
        follow(&page).err().map(|why| format!("docs/{name}: {why}"))
    };
    let failures: Vec<String> = names.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_folder_the_variables_and_the_exit_code_carry_over() {
    let page = "```console\n$ cargo new --vcs none demo\n...\n$ cd demo\n$ export WORD='a b'\n```\n\
                Replace `src/main.rs`:\n```rust file=src/main.rs\nsaved\n```\n\
                ```console\n$ cat src/main.rs; echo \"$WORD\" >&2; \\\n    ls; exit 3\n\
                saved\na b\nCargo.toml\nsrc\n$ echo $?\n3\n$ seq 100000\n1\n...\n100000\n```\n\
                ```sh\nfalse\n```\n";
    assert_eq!(follow(page), Ok(()));
}

#[test]
fn a_page_that_is_wrong_fails_at_its_line() {
    for (page, words) in [
        ("```console\n$ true\n$ echo a\nb\n```", "line 3: `echo a` exits with 0, and prints\na\n"),
        ("```console\n$ echo a\n```", "line 2: `echo a`"),
        ("```console\n$ false\n```", "line 2: `false` exits with 1"),
        ("```console\n$ true\n$ echo $?\n1\n```", "line 3: `echo $?`"),
        ("```console\noutput\n```", "line 2: a console block starts with `$ `"),
        ("```console vary\n$ true\n```", "line 1: `vary` means nothing"),
        ("Save it:\n```text file=a.txt\n```", "line 2: the text above does not name `a.txt`"),
        ("    $ true\n", "the page has no command"),
    ] {
        let why = follow(page).unwrap_err();
        assert!(why.starts_with(words), "{why}");
    }
}
