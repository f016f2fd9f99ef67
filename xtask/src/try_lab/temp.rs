//! Each checker with a TMPDIR as a cluster's node may have it. That takes real mounts, and so root.

use std::fs;

use anyhow::{Result, ensure};
use supervisor::Exit;

use super::host::Host;
use super::nights::write_project;
use xtask::child::{printed, succeed};
use xtask::workspace::root;

const FULL: &str = "is full: make room there, or set TMPDIR";
const NOEXEC: &str = "is mounted `noexec`: set TMPDIR";

/// The options of a tmpfs, and what a checker must say of it.
const MOUNTS: [(&str, &str); 3] = [("size=4k", FULL), ("nr_inodes=2", FULL), ("noexec", NOEXEC)];

pub(super) fn run(host: &Host) -> Result<String> {
    write_project(host)?;
    let model = host.job("rucc-verify --no-cache --test-model --machine");
    let model = model.arg(root().join("fixtures/formats/machine/version-1.toml"));
    let model = model.arg(root().join("fixtures/machines/toy.rules"));
    let t27 = host.job("macroonz t27 fuzz --cases 1 --out t27");
    let cover = host.job("macroonz cover run sound --runs 10").current_dir(host.path("project"));

    for (options, cause) in MOUNTS {
        let temp = host.path(options.replace('=', "-"));
        fs::create_dir(&temp)?;
        succeed(&host.job(&format!("mount -t tmpfs -o {options} tmpfs")).arg(&temp))?;
        // A coverage run keeps its programs in the target folder.
        let of_cover = if cause == NOEXEC { (0, "ok") } else { (2, cause) };
        for (job, (code, text)) in [(&t27, (2, cause)), (&model, (2, cause)), (&cover, of_cover)] {
            let ran = job.clone().env("TMPDIR", &temp).run()?;
            let (exit, printed) = (ran.exit, printed(&ran));
            ensure!(
                exit == Exit::Code(code) && printed.contains(text),
                "with {options}, `{job}` should exit with {code} and print `{text}`, but {exit}:\n{printed}"
            );
        }
    }
    Ok("no room, no inodes and `noexec` are each named as the cause".into())
}
