//! Running the program in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use supervisor::{Exit, Job};
use tempfile::TempDir;

/// Reached only by a program that hangs.
const DEADLINE: Duration = Duration::from_secs(900);

pub(crate) const MODEL: &str = "\
(semantics (reg.i32 r) r)
(semantics (imm.i32 n) n)
(semantics (add.i32 a b) (bvadd a b))
(semantics (sub.i32 a b) (bvsub a b))
(semantics (mul.i32 a b) (bvmul a b))
";

/// A true rule that takes the solver.
pub(crate) const TRUE: &str = "\
(rule (simplify (sub.i32 (add.i32 (reg.i32 a) (reg.i32 b)) (reg.i32 b)))
      (reg.i32 a)
      (spec (= (result) a)))
";

pub(crate) const FALSE: &str = "\
(rule (simplify (sub.i32 (reg.i32 a) (reg.i32 b)))
      (sub.i32 (reg.i32 b) (reg.i32 a))
      (spec (= (result) (result))))
";

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/rules")
}

pub(crate) struct Folder(TempDir);

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// `Null` if the run wrote none.
    pub(crate) json: Value,
}

impl Folder {
    pub(crate) fn empty() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// One that holds these rules as `toy.rules`, and [`MODEL`].
    pub(crate) fn with(rules: &str) -> Folder {
        let folder = Folder::empty();
        folder.write("toy.rules", rules);
        folder.write("toy.model", MODEL);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn pipe(&self, name: &str) {
        bare(Job::new("mkfifo").arg(self.path(name))).exits(0);
    }

    /// The program, with its cache in this folder.
    pub(crate) fn job(&self) -> Job {
        Job::new(env!("CARGO_BIN_EXE_rucc-verify"))
            .current_dir(self.0.path())
            .env("RUCC_VERIFY_CACHE", self.path("cache"))
            .env_remove("GITHUB_ACTIONS")
            .env_remove("GITHUB_WORKSPACE")
            .deadline(DEADLINE)
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.finish(self.job().args(args))
    }

    /// Runs the job with `--json`.
    pub(crate) fn finish(&self, job: Job) -> Ran {
        let file = tempfile::NamedTempFile::new_in(self.0.path()).unwrap();
        let ran = bare(job.arg("--json").arg(file.path()));
        let json = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap_or(Value::Null);
        Ran { json, ..ran }
    }
}

pub(crate) fn bare(job: Job) -> Ran {
    let finished = job.run().unwrap();
    let [stdout, stderr] =
        [finished.stdout, finished.stderr].map(|s| String::from_utf8(s).unwrap());
    let Exit::Code(code) = finished.exit else { panic!("`{job}` {}: {stderr}", finished.exit) };
    Ran { code, stdout, stderr, json: Value::Null }
}

impl Ran {
    /// Each rule's value of this key, or `-`.
    pub(crate) fn each(&self, key: &str) -> Vec<&str> {
        let rules = self.json["rules"].as_array().unwrap();
        rules.iter().map(|rule| rule[key].as_str().unwrap_or("-")).collect()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Ran {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "`{text}` is not in:\n{said}");
        self
    }
}
