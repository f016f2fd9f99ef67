//! `cargo xtask dist`: an archive of both programs, laid out to be unpacked into a prefix.

mod notices;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cli_output::Exit;
use supervisor::{Job, Scratch};
use toolbox::Rustc;

use xtask::child::succeed;
use xtask::links;
use xtask::workspace::{self, PROGRAMS, root};

/// Each shell, and where below a prefix it looks for the completions of the program `*`.
pub(crate) const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/*"),
    ("zsh", "share/zsh/site-functions/_*"),
    ("fish", "share/fish/vendor_completions.d/*.fish"),
];

/// Where the licence and the manual go, below a prefix.
pub(crate) const DOCUMENTS: &str = "share/doc/macroonz";

/// Where the notices of what the programs link go, among those.
pub(crate) const NOTICES: &str = "third-party";

/// Pack both programs, their completions, the licences and the manual, and print the archive's path.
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
    notices::write(&rustc, &prefix.join(DOCUMENTS).join(NOTICES))?;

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

/// The manual, with the known defects, the samples and all else that it links to, each in its place.
fn add_documents(folder: &Path) -> Result<()> {
    let always = ["LICENSE", "README.md", "docs", "specs"].into_iter();
    let always = always.chain(["fixtures/t27", "fixtures/formats", "fixtures/machines"]);
    let mut wanted: Vec<PathBuf> = always.map(PathBuf::from).collect();
    let top = root().canonicalize()?;
    let mut pages = Vec::new();
    fs::create_dir_all(folder)?;
    // A file that is linked to may be a page with links of its own.
    while !wanted.is_empty() {
        copy(&top, &wanted, folder)?;
        wanted.clear();
        pages = workspace::files(folder, "md")?;
        for page in &pages {
            let (text, original) = (workspace::read(page)?, top.join(page.strip_prefix(folder)?));
            for link in links::relative(&original, &text) {
                let file = link.file.canonicalize().ok();
                let file = file.as_ref().and_then(|file| file.strip_prefix(&top).ok());
                let file = file.with_context(|| {
                    format!("the link `{}` of {} leads nowhere", link.written, original.display())
                })?;
                wanted.extend((!folder.join(file).exists()).then(|| file.to_owned()));
            }
        }
    }
    let broken = links::broken(&pages)?;
    ensure!(broken.is_empty(), "these links would lead nowhere:\n{}", broken.join("\n"));
    Ok(())
}

/// Leaves out what was built in a sample project.
fn copy(top: &Path, paths: &[PathBuf], folder: &Path) -> Result<()> {
    let pack = Job::new("tar").args(["--create", "--dereference", "--exclude-caches-all", "--"]);
    let packed = succeed(&pack.args(paths).current_dir(top))?.stdout;
    succeed(&Job::new("tar").arg("--extract").stdin(packed).current_dir(folder))?;
    let lost = paths.iter().find(|path| !folder.join(path).exists());
    lost.map_or(Ok(()), |path| Err(anyhow::anyhow!("{} is the output of a build", path.display())))
}
