//! `cargo xtask dist`: an archive of both programs, laid out to be unpacked into a prefix.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use cli_output::Exit;
use supervisor::{Job, Scratch};
use toolbox::Rustc;

use xtask::child::succeed;
use xtask::workspace::{self, PROGRAMS, root};

/// Each shell, and where below a prefix it looks for the completions of the program `*`.
pub(crate) const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/*"),
    ("zsh", "share/zsh/site-functions/_*"),
    ("fish", "share/fish/vendor_completions.d/*.fish"),
];

/// Where the licence and the manual go, below a prefix.
pub(crate) const DOCUMENTS: &str = "share/doc/macroonz";

/// Pack both programs, their completions, the licence and the manual, and print the archive's path.
#[derive(Parser)]
#[command(name = "cargo xtask dist", no_binary_name = true)]
struct Options {
    /// Where the archive and its checksum go [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    let out = Options::parse_from(flags).out.unwrap_or(workspace::target_folder()?.join("dist"));
    let rustc = Rustc::ask(&Job::new("rustc"))?;
    let name = format!("macroonz-{}-{}", env!("CARGO_PKG_VERSION"), rustc.host());
    let stage = Scratch::new()?;
    let prefix = stage.path().join(&name);
    add_programs(&prefix)?;
    add_documents(&prefix.join(DOCUMENTS))?;

    let archive = format!("{name}.tar.gz");
    let tool = |program| Job::new(program).current_dir(stage.path());
    // Nothing of the builder's account or umask may reach whoever unpacks it as root.
    let tar = tool("tar").args(["--owner=0", "--group=0", "--numeric-owner", "--mode=go=rX"]);
    succeed(&tar.args(["--sort=name", "--create", "--gzip", "--file", &archive, &name]))?;
    let checksum = succeed(&tool("sha256sum").arg(&archive))?.stdout;
    workspace::write(&out.join(&archive), fs::read(stage.path().join(&archive))?)?;
    workspace::write(&out.join(format!("{archive}.sha256")), checksum)?;
    cli_output::line(out.join(archive).display());
    Ok(Exit::Clean)
}

fn add_programs(prefix: &Path) -> Result<()> {
    fs::create_dir_all(prefix.join("bin"))?;
    for (package, name) in PROGRAMS {
        let (built, program) = (workspace::build(package, name)?, prefix.join("bin").join(name));
        // A profile that strips would build everything again.
        succeed(&Job::new("strip").arg("-o").args([&program, &built]))?;
        let ask = if name == "macroonz" { "completions" } else { "--completions" };
        for (shell, place) in COMPLETIONS {
            let script = succeed(&Job::new(&program).args([ask, shell]))?.stdout;
            workspace::write(&prefix.join(place.replace('*', name)), script)?;
        }
    }
    Ok(())
}

/// With the known defects and the samples, each in its place, so that the links to them hold.
fn add_documents(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let copy = Job::new("cp").args(["--recursive", "--parents"]).current_dir(root());
    let copy = copy.args(["LICENSE", "README.md", "docs", "specs"]);
    let copy = copy.args(["fixtures/t27", "fixtures/formats", "fixtures/machines"]);
    succeed(&copy.arg(folder)).map(drop)
}
