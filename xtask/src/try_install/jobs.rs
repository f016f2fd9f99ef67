//! What a new user does with the installed programs: each of the three jobs, in an empty folder.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use supervisor::Exit;

use super::as_user;
use xtask::child::printed;
use xtask::workspace::{read, write};

const MODEL: &str = "
(semantics (reg.i8 r) r)
(semantics (double.i8 a) (bvadd a a))
(semantics (toy.shl a n) (bvshl a n))
";

const MANIFEST: &str = r#"
[package]
name = "planted"
version = "0.0.0"
edition = "2024"

[workspace]
"#;

const LIBRARY: &str = r#"
pub fn parse(data: &[u8]) {
    if data.starts_with(b"FUZ!") {
        panic!("the planted panic");
    }
}
"#;

/// What the target that `cover init` writes does with its input.
const PLACEHOLDER: &str = "let _ = data;";

struct User<'a> {
    bin: &'a Path,
    folder: &'a Path,
}

pub(super) fn run_all(bin: &Path, folder: &Path) -> Result<()> {
    let user = User { bin, folder };
    user.expect("macroonz tools install", 0, "zig")?;
    user.fuzz_t27()?;
    user.verify_rules()?;
    user.fuzz_with_coverage()
}

impl User<'_> {
    /// The run is quiet only if the known defects have come along inside the program.
    fn fuzz_t27(&self) -> Result<()> {
        self.expect("macroonz t27 fuzz --cases 50 --seed 1 --json t27.json", 0, "nothing new")?;
        let report: Value = serde_json::from_str(&read(&self.folder.join("t27.json"))?)?;
        let agree = &report["fuzz"]["agree"];
        ensure!(*agree == 50, "of 50 cases, {agree} agree");
        Ok(())
    }

    fn verify_rules(&self) -> Result<()> {
        for (name, count, code, text) in
            [("right", 1, 0, "1 discharged"), ("wrong", 2, 1, "refuted")]
        {
            let rule = format!(
                "(rule (lower (double.i8 (reg.i8 x))) (toy.shl x {count}) (spec (= (result) (+ x x))))"
            );
            write(&self.folder.join(format!("{name}.rules")), rule)?;
            write(&self.folder.join(format!("{name}.model")), MODEL)?;
            self.expect(&format!("rucc-verify --no-cache {name}.rules"), code, text)?;
        }
        Ok(())
    }

    /// The target builds only if the scout's source has come along inside the program.
    fn fuzz_with_coverage(&self) -> Result<()> {
        write(&self.folder.join("Cargo.toml"), MANIFEST)?;
        write(&self.folder.join("src/lib.rs"), LIBRARY)?;
        self.expect("macroonz cover init parse", 0, "parse.rs")?;
        let target = self.folder.join("fuzz/fuzz_targets/parse.rs");
        write(&target, read(&target)?.replace(PLACEHOLDER, "planted::parse(data);"))?;
        let run = "macroonz cover run parse --seed 1 --runs 1000000 --stop-at-first";
        self.expect(run, 1, "the planted panic")
    }

    /// Runs a command, which must exit with `code` and print `text`.
    fn expect(&self, command: &str, code: i32, text: &str) -> Result<()> {
        cli_output::note(format!("  {command}"));
        let (program, args) = command.split_once(' ').unwrap_or((command, ""));
        let job = as_user(&self.bin.join(program), self.folder)?.args(args.split_whitespace());
        // A planted failure is no reason to annotate the workflow that runs this.
        let finished = job.env_remove("GITHUB_ACTIONS").env_remove("GITHUB_STEP_SUMMARY").run()?;
        let (exit, printed) = (finished.exit, printed(&finished));
        ensure!(
            exit == Exit::Code(code) && printed.contains(text),
            "`{command}` should exit with {code} and print `{text}`, but {exit}:\n{printed}"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use supervisor::Scratch;

    use super::*;

    #[test]
    fn a_command_needs_both_its_exit_code_and_its_words() {
        let scratch = Scratch::new().unwrap();
        let user = User { bin: Path::new("/bin"), folder: scratch.path() };
        user.expect("echo refuted", 0, "refuted").unwrap();
        assert!(user.expect("echo refuted", 1, "refuted").is_err());
        assert!(user.expect("echo proved", 0, "refuted").is_err());
    }
}
