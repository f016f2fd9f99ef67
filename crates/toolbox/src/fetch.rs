//! Running the package managers. They keep the user's own settings, such as a mirror.

use std::env;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use supervisor::Job;

use crate::tool::Source;
use crate::wheel::Wheels;
use crate::{Error, Tool, Toolbox};

/// A build takes minutes, and a download on a slow line some more. An hour means that it hangs.
pub(crate) const DEADLINE: Duration = Duration::from_secs(60 * 60);

/// Setting up pip takes seconds, without the network.
const PIP_SETUP_DEADLINE: Duration = Duration::from_secs(5 * 60);

/// pip has the same words for an index that it cannot reach and for one with no wheel that fits.
const NO_WHEEL: &str = "\n  if it reached its index and found no matching distribution, no pinned \
                        wheel fits this host's processor, C library and Python";

impl Toolbox {
    /// Says whether `tool` is an LLVM tool that rustup has now added to the toolchain.
    pub(crate) fn add_rustup_component(&self, tool: Tool) -> Result<bool, Error> {
        let (Some(rustc), Some(rustup)) = (self.rustc_for(tool)?, self.on_path("rustup").next())
        else {
            return Ok(false);
        };
        let Some(toolchain) = rustc.sysroot().file_name() else { return Ok(false) };
        announce("Asking rustup for its component llvm-tools");
        let add = Job::new(rustup).args(["component", "add", "llvm-tools", "--toolchain"]);
        let added = add.arg(toolchain).output_to_stderr().deadline(DEADLINE).run()?.exit.success();
        Ok(added && rustc.llvm_folder().join(tool.name()).is_file())
    }
}

/// One attempt to fetch a tool.
pub(crate) struct Fetch<'a> {
    pub(crate) toolbox: &'a Toolbox,
    pub(crate) tool: Tool,
    pub(crate) version: &'a str,
    /// Holds all that the attempt writes, apart from the package manager's cache.
    pub(crate) scratch: &'a Path,
}

impl Fetch<'_> {
    /// Returns the folder that the tool was installed into.
    pub(crate) fn run(&self) -> Result<PathBuf, Error> {
        let (staged, temp) = (self.scratch.join("staged"), self.scratch.join("tmp"));
        fs::create_dir(&temp).map_err(Error::io("create", &temp))?;
        let (installer, job) = match self.tool.row().source {
            Source::Crate(package) => ("cargo install", self.cargo(package, &staged)?),
            Source::Wheel(wheels) | Source::Library(wheels, _) => {
                ("pip install", self.pip(wheels, &staged)?)
            }
            Source::Llvm => ("micromamba create", self.micromamba(&staged)?),
        };
        let exit = job.env("TMPDIR", temp).output_to_stderr().deadline(DEADLINE).run()?.exit;
        if !exit.success() {
            let hint = match self.tool.row().source {
                Source::Wheel(_) | Source::Library(..) => NO_WHEEL,
                Source::Crate(_) | Source::Llvm => "",
            };
            return Err(self.failure(format!("`{installer}` {exit}; its messages are above{hint}")));
        }
        if let Source::Library(_, script) = self.tool.row().source {
            self.write_launcher(script, &staged)?;
        }
        Ok(staged)
    }

    /// The library is built for one Python, so the program names that one, and not a shim or
    /// whichever is on the search path later.
    fn write_launcher(&self, script: &str, folder: &Path) -> Result<(), Error> {
        let python = self.installer(&["python3", "python"], "Python 3")?;
        let ask = ["-c", "import os, sys; print(os.path.realpath(sys.executable))"];
        let said = self.python(&python).args(ask).deadline(PIP_SETUP_DEADLINE).run()?.stdout;
        let python = storage::shell_word(String::from_utf8_lossy(&said).trim());
        let launcher =
            format!("#!/bin/sh\nexec {python} -BIS \"${{0%/*}}/../launcher.py\" \"$@\"\n");
        let [script_path, program] =
            ["launcher.py", self.tool.row().program].map(|it| folder.join(it));
        storage::write(&script_path, script).map_err(Error::io("write", &script_path))?;
        storage::write_executable(&program, launcher).map_err(Error::io("write", &program))
    }

    fn cargo(&self, package: &str, root: &Path) -> Result<Job, Error> {
        let cargo = self.installer(&["cargo"], "Rust, with rustup")?;
        let job = Job::new(cargo)
            .args(["install", "--locked", package, "--version", self.version])
            .arg("--root")
            .arg(root)
            .arg("--target-dir")
            .arg(self.scratch.join("target"));
        // Otherwise cargo ends by telling the user to put the scratch folder on their PATH.
        let path = env::var_os("PATH").unwrap_or_default();
        Ok(match env::join_paths(env::split_paths(&path).chain([root.join("bin")])) {
            Ok(path) => job.env("PATH", path),
            Err(_) => job,
        })
    }

    /// The programs find their libraries by relative paths, so the folder may be renamed.
    fn micromamba(&self, prefix: &Path) -> Result<Job, Error> {
        let micromamba = self.toolbox.on_path("micromamba").next().ok_or_else(|| {
            self.failure(format!(
                "run `rustup component add llvm-tools`, or install your system's package \
                 llvm-{}, or install micromamba and run `macroonz tools install llvm-cov`",
                self.version
            ))
        })?;
        Ok(Job::new(micromamba)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"])
            .arg("--root-prefix")
            .arg(self.scratch.join("mamba"))
            .arg("--prefix")
            .arg(prefix)
            .arg(format!("llvm-tools={}", self.version)))
    }

    /// With `--target`, pip leaves Python's own packages alone, so it is allowed even where the
    /// system manages those (PEP 668).
    fn pip(&self, wheels: Wheels, target: &Path) -> Result<Job, Error> {
        // pip takes hashes only from a file.
        let requirements = self.scratch.join("requirements.txt");
        fs::write(&requirements, wheels.requirement(self.version))
            .map_err(Error::io("write", &requirements))?;
        Ok(self
            .python(&self.python_with_pip()?)
            .args(["-m", "pip", "install", "--no-deps", "--only-binary", ":all:"])
            .args(["--no-compile", "--no-input", "--disable-pip-version-check"])
            .arg("--target")
            .arg(target)
            .args(["--require-hashes", "--requirement"])
            .arg(requirements)
            // The first two would forbid `--target`. Unlike a flag, a variable that an old pip
            // does not know is harmless.
            .env("PIP_USER", "0")
            .env("PIP_REQUIRE_VIRTUALENV", "0")
            .env("PIP_ROOT_USER_ACTION", "ignore"))
    }

    /// The user's Python if it has pip; or else a new virtual environment, which brings its own.
    fn python_with_pip(&self) -> Result<PathBuf, Error> {
        let python = self.installer(&["python3", "python"], "Python 3, with pip")?;
        let succeeds = |job: Job| job.deadline(PIP_SETUP_DEADLINE).run().map(|f| f.exit.success());
        if succeeds(self.python(&python).args(["-m", "pip", "--version"]))? {
            return Ok(python);
        }
        let venv = self.scratch.join("venv");
        if succeeds(self.python(&python).args(["-m", "venv"]).arg(&venv))? {
            return Ok(venv.join("bin").join("python"));
        }
        Err(self.failure(format!(
            "`{}` has no pip; install it (on Debian and Ubuntu, the package python3-pip), then \
             run `macroonz tools install {}`",
            python.display(),
            self.tool
        )))
    }

    /// Not in the user's folder, where `-m pip` would import any file of that name.
    fn python(&self, python: &Path) -> Job {
        Job::new(python).current_dir(self.scratch)
    }

    fn installer(&self, names: &[&str], provider: &str) -> Result<PathBuf, Error> {
        names.iter().find_map(|name| self.toolbox.on_path(name).next()).ok_or_else(|| {
            self.failure(format!(
                "`{}` is not on PATH; install {provider}, then run `macroonz tools install {}`",
                names[0], self.tool
            ))
        })
    }

    fn failure(&self, cause: String) -> Error {
        Error::install(self.tool, self.version, cause)
    }
}

pub(crate) fn announce(message: &str) {
    // Progress that nobody reads is no reason to fail.
    let _ = writeln!(io::stderr(), "{}", safe_text::escape(message));
}
