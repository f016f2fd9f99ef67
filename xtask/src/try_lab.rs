//! `cargo xtask try-lab`: the files of `docs/lab`, tried on real servers.
//!
//! The recipe starts itself again in namespaces of its own. There the only network is loopback, so
//! no server can reach or be reached from anything else; `/run` is empty, so none meets a server of
//! the host; and every process ends when the trial does, however it ends.

mod host;
mod kubernetes;
mod nights;
mod slurm;
mod temp;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use cli_output::{Exit, line, note};
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use host::Host;
use xtask::child::{self, succeed};
use xtask::workspace::{self, PROGRAMS};

/// Try the lab on a real Slurm and a real Kubernetes API server, on loopback. Needs root.
#[derive(Parser)]
#[command(name = "cargo xtask try-lab", no_binary_name = true)]
struct Options {
    /// What to try [default: all]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    /// The cases of the t27 night
    #[arg(long, value_name = "N", default_value_t = 300)]
    cases: u32,
    /// A folder with a ready `macroonz` and `rucc-verify` [default: build them in release]
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
    /// The folder of the programs, given to the copy of this recipe that runs in the namespaces
    #[arg(long, hide = true)]
    inside: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// A t27 night as a Slurm job array, against one unsharded run
    T27,
    /// A coverage night as a Slurm job array
    Cover,
    /// The manifests, on an API server and its job controller
    Kubernetes,
    /// Each checker, with a TMPDIR that is full or mounted `noexec`
    Tmpdir,
}

impl Part {
    fn name(self) -> String {
        self.to_possible_value().expect("no part is hidden").get_name().into()
    }

    /// The programs that it starts, and where to get them.
    fn needs(self) -> (&'static [&'static str], &'static str) {
        match self {
            Part::T27 | Part::Cover => (
                &["munged", "slurmctld", "slurmd", "sbatch"],
                "Debian's packages munge, slurmctld, slurmd and slurm-client",
            ),
            Part::Kubernetes => (
                &["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl"],
                "conda-forge's packages etcd, kubernetes-server, kubernetes-client and openssl",
            ),
            Part::Tmpdir => (&[], ""),
        }
    }

    fn run(self, host: &Host, cases: u32) -> Result<String> {
        match self {
            Part::T27 => nights::t27(host, cases),
            Part::Cover => nights::cover(host),
            Part::Kubernetes => kubernetes::run(host),
            Part::Tmpdir => temp::run(host),
        }
    }
}

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    let Options { parts, cases, programs, inside } = Options::parse_from(flags);
    let parts = if parts.is_empty() { Part::value_variants() } else { &parts };
    let folder = workspace::target_folder()?.join("try-lab");
    if let Some(programs) = inside {
        host::set_up()?;
        return try_parts(parts, cases, &programs, &folder);
    }

    let is_root = succeed(&Job::new("id").arg("-u"))?.stdout == b"0\n";
    ensure!(is_root, "Slurm's daemons and the namespaces need root");
    let for_all = (&["unshare", "ip", "ss"][..], "the packages util-linux and iproute2");
    for (programs, source) in parts.iter().map(|part| part.needs()).chain([for_all]) {
        for program in programs {
            let found = Job::new("sh").args(["-c", r#"command -v "$0""#, program]).run()?;
            ensure!(found.exit.success(), "`{program}` is not on PATH: install {source}");
        }
    }
    // All that needs the network comes first.
    for &tool in Tool::ALL {
        Toolbox::from_env()?.ensure(tool)?;
    }
    let programs = programs.map_or_else(build, |ready| Ok(std::path::absolute(ready)?))?;
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let unshare =
        Job::new("unshare").args(["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]);
    // The shell stays as the first process, which has to reap the daemons' orphans.
    let again = unshare.args(["sh", "-c", r#""$@"; exit"#, "sh"]).arg(std::env::current_exe()?);
    child::hand_over(again.arg("try-lab").args(flags).arg("--inside").arg(programs))
}

fn build() -> Result<PathBuf> {
    let [macroonz, verifier] = PROGRAMS.map(|(package, name)| workspace::build(package, name));
    Ok(verifier.and(macroonz)?.parent().context("a program lies in a folder")?.into())
}

fn try_parts(parts: &[Part], cases: u32, programs: &Path, folder: &Path) -> Result<Exit> {
    let mut worst = Exit::Clean;
    for part in parts {
        let (name, own) = (part.name(), folder.join(part.name()));
        note(format!("Trying {name}, with its logs in {}", own.display()));
        match part.run(&Host::new(programs, own)?, cases) {
            Ok(shown) => line(format!("{name}: works: {shown}")),
            Err(cause) if supervisor::interrupted() => return Err(cause),
            Err(cause) => {
                line(format!("{name}: FAILS: {cause:#}"));
                worst = Exit::Finding;
            }
        }
    }
    Ok(worst)
}
