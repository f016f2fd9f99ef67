//! What must work with a toolchain, tried on a copy of `fixtures/subjects/releases`.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use supervisor::{Exit, Job};

use xtask::child::{GRACE, printed, succeed};
use xtask::workspace::{read, root, write};

/// The two kinds of program, as `cover` is told of them. Both call `releases::parse`.
const PROGRAMS: [&str; 2] = ["--bin releases", "parse"];
const PLANTED: &str = "the planted panic";
const BY_LLVM: &str = "--campaign llvm.toml";

/// Far more than any search here needs. The load on the machine plays no part.
const SEARCH: &str = "--seed 1 --runs 20000000 --stop-at-first --timeout-ms 120000";

/// What would lead back to the toolchain or the folders of `cargo xtask`. And a planted failure is
/// no reason to annotate the workflow that runs this.
const NOT_INHERITED: [&str; 6] = [
    "CARGO_TARGET_DIR",
    "LD_LIBRARY_PATH",
    "RUSTC",
    "RUSTC_WRAPPER",
    "GITHUB_ACTIONS",
    "GITHUB_STEP_SUMMARY",
];

#[derive(Clone)]
pub(super) struct Trial {
    macroonz: PathBuf,
    project: PathBuf,
    env: Vec<(&'static str, OsString)>,
}

impl Trial {
    pub(super) fn new(macroonz: &Path, sysroot: &Path, scratch: &Path) -> Result<Trial> {
        let project = scratch.join("project");
        succeed(
            &Job::new("cp").arg("-R").arg(root().join("fixtures/subjects/releases")).arg(&project),
        )?;
        write(&project.join("llvm.toml"), "reader = 'llvm'\n")?;
        let path = env::var_os("PATH").unwrap_or_default();
        let path =
            env::join_paths([sysroot.join("bin")].into_iter().chain(env::split_paths(&path)))?;
        Ok(Trial { macroonz: macroonz.into(), project, env: vec![("PATH", path)] })
    }

    /// Both programs under both readers, and then each thing that leans on LLVM or on the inside
    /// of the standard library: edges, the sanitizer, and the copy that aborts at a hidden panic.
    pub(super) fn of_supported_release(&self) -> Result<()> {
        self.expect("tools install llvm-profdata llvm-cov", 0, "llvm-cov")?;
        for program in PROGRAMS {
            self.finds(program, PLANTED, "releases::parse")?;
            self.finds(&format!("{program} {BY_LLVM}"), PLANTED, "releases::parse")?;
        }
        self.finds("climb", "the panic behind a macro", "releases::climb")?;
        self.finds("overrun --sanitizer address", "heap-buffer-overflow", "releases::overrun")?;
        write(&self.project.join("input"), "FUZ!")?;
        self.with("HUSH", "1").expect("cover replay --bin releases input", 1, PLANTED)
    }

    pub(super) fn of_unknown_format(&self) -> Result<()> {
        for program in PROGRAMS {
            self.expect(&format!("cover run {program}"), 2, "`reader = \"llvm\"`")?;
        }
        let is_built = ["target", "fuzz/target"].iter().any(|it| self.project.join(it).exists());
        ensure!(!is_built, "the refusal came after a build");
        let mut programs = PROGRAMS.iter();
        programs
            .try_for_each(|it| self.finds(&format!("{it} {BY_LLVM}"), PLANTED, "releases::parse"))
    }

    /// A cold cache, and then a warm one. Its server and its files are this trial's own.
    pub(super) fn under_cache(&self, sccache: &Path) -> Result<()> {
        let own = |name| self.project.with_file_name(name);
        write(&own("sccache.toml"), "")?;
        let trial = (self.with("RUSTC_WRAPPER", sccache).with("SCCACHE_CONF", own("sccache.toml")))
            .with("SCCACHE_DIR", own("cache"))
            .with("SCCACHE_SERVER_UDS", own("socket"));
        let build_twice = || {
            for (program, folder) in
                PROGRAMS.into_iter().zip(["target", "fuzz/target"]).cycle().take(4)
            {
                trial.finds(program, PLANTED, "releases::parse")?;
                fs::remove_dir_all(self.project.join(folder))?;
            }
            let stats = succeed(&trial.job(sccache).args(["--show-stats", "--stats-format=json"]))?;
            let stats: Value = serde_json::from_slice(&stats.stdout)?;
            let hits = stats["stats"]["cache_hits"]["counts"]["Rust"].as_u64();
            ensure!(hits > Some(0), "nothing came from the cache: {stats}");
            Ok(())
        };
        let result = build_twice();
        result.and(succeed(&trial.job(sccache).arg("--stop-server")).map(drop))
    }

    /// A search must meet the failure, in that function, and pass its audit. It starts with two
    /// inputs, so that there is something to audit however soon it ends.
    fn finds(&self, program: &str, failure: &str, function: &str) -> Result<()> {
        for input in ["a", "12"] {
            write(&self.project.join("found/corpus").join(input), input)?;
        }
        let files = "--corpus found/corpus --artifacts found/artifacts --json found/report.json";
        self.expect(&format!("cover run {program} {SEARCH} {files}"), 1, failure)?;
        let report: Value = serde_json::from_str(&read(&self.project.join("found/report.json"))?)?;
        let (audit, backtrace) = (&report["audit"], &report["findings"][0]["backtrace"]);
        let agrees = audit["differences"].as_array().is_some_and(Vec::is_empty);
        ensure!(agrees && audit["lines"].as_u64() > Some(0), "the audit of `{program}` is {audit}");
        ensure!(backtrace.to_string().contains(function), "`{function}` is not in {backtrace}");
        Ok(fs::remove_dir_all(self.project.join("found"))?)
    }

    /// Runs `macroonz`, which must exit with `code` and print `text`.
    fn expect(&self, arguments: &str, code: i32, text: &str) -> Result<()> {
        cli_output::note(format!(
            "  macroonz {}",
            arguments.split(" --seed").next().unwrap_or_default()
        ));
        let finished = self.job(&self.macroonz).args(arguments.split_whitespace()).run()?;
        let (exit, printed) = (finished.exit, printed(&finished));
        ensure!(
            exit == Exit::Code(code) && printed.contains(text),
            "`macroonz {arguments}` should exit with {code} and print `{text}`, but {exit}:\n{printed}"
        );
        Ok(())
    }

    fn job(&self, program: &Path) -> Job {
        let job = NOT_INHERITED.into_iter().fold(Job::new(program), Job::env_remove);
        let job = self.env.iter().fold(job, |job, (name, value)| job.env(name, value));
        job.current_dir(&self.project).grace(GRACE)
    }

    fn with(&self, name: &'static str, value: impl Into<OsString>) -> Trial {
        Trial { env: [&self.env[..], &[(name, value.into())]].concat(), ..self.clone() }
    }
}
