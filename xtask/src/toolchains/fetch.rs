//! Other toolchains, and their parts: from rustup, or from conda-forge into the tool folder.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cli_output::note;
use supervisor::{Job, Scratch};
use toolbox::{Rustc, Toolbox};

use xtask::child::succeed;

/// The sysroot of a release or a channel.
pub(super) fn rust(name: &str, triple: &str) -> Result<PathBuf> {
    let install = ["toolchain", "install", "--no-self-update", "--profile=minimal", name];
    match succeed(&Job::new("rustup").args(install)) {
        Ok(_) => Ok(Rustc::ask(&Job::new("rustup").args(["run", name, "rustc"]))?.sysroot().into()),
        Err(cause) => {
            // conda-forge has no channels, and its newest release may not be Rust's.
            let is_release = name.split('.').all(|number| number.parse::<u32>().is_ok());
            ensure!(is_release && !supervisor::interrupted(), cause);
            note(format!("  rustup cannot fetch {name}, so it comes from conda-forge"));
            let packages = [format!("rust={name}"), format!("rust-std-{triple}={name}")];
            from_conda_forge(&format!("rust-{name}"), &packages)
        }
    }
}

/// The library with which a program of LLVM 23 writes its profile.
pub(super) fn profile_runtime() -> Result<PathBuf> {
    ensure!(cfg!(target_arch = "x86_64"), "the emulation is for x86-64");
    let prefix = from_conda_forge("compiler-rt-23", &["compiler-rt23_linux-64".into()])?;
    Ok(prefix.join("lib/clang/23/lib/linux/libclang_rt.profile-x86_64.a"))
}

pub(super) fn sccache() -> Result<PathBuf> {
    Ok(from_conda_forge("sccache", &["sccache".into()])?.join("bin/sccache"))
}

/// Without their dependencies, among which is a whole C compiler: the system's libraries will do.
fn from_conda_forge(name: &str, packages: &[String]) -> Result<PathBuf> {
    let tools = Toolbox::from_env()?.folder().to_owned();
    let prefix = tools.join(name);
    if !prefix.is_dir() {
        // It is renamed into place, so that a folder of that name is always whole.
        let scratch = Scratch::new_in(&tools)?;
        let (staged, cache) = (scratch.path().join("staged"), scratch.path().join("cache"));
        let job = Job::new("micromamba").args(["create", "--yes", "--quiet", "--no-deps"]);
        let job = job.args(["--override-channels", "--channel", "conda-forge"]).args(packages);
        succeed(&job.arg("--root-prefix").arg(cache).arg("--prefix").arg(&staged))
            .with_context(|| format!("cannot fetch {name} with micromamba"))?;
        std::fs::rename(staged, &prefix)?;
    }
    Ok(prefix)
}
