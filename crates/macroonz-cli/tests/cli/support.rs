use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use supervisor::{Exit, Job, Scratch};
use toolbox::{Tool, Toolbox};

pub(crate) const MACROONZ: &str = env!("CARGO_BIN_EXE_macroonz");

/// Only a command that hangs gets near this.
const DEADLINE: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

/// A working folder and a temporary folder. Both have spaces in their paths.
pub(crate) struct Desk(Scratch);

impl Desk {
    pub(crate) fn new() -> Self {
        let desk = Self(Scratch::new().unwrap());
        fs::create_dir_all(desk.path("my temp")).unwrap();
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("my desk").join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn report(&self, folder: &str) -> Value {
        serde_json::from_str::<Value>(&self.read(&format!("{folder}/latest.json"))).unwrap()["fuzz"]
            .take()
    }

    /// Runs a shell script in which `macroonz` is the program.
    pub(crate) fn sh(&self, script: &str) -> Ran {
        let programs = Path::new(MACROONZ).parent().unwrap();
        let job =
            Job::new("sh").arg("-c").arg(format!("PATH={}:$PATH\n{script}", quoted(programs)));
        let job = job.current_dir(self.path("")).env("TMPDIR", self.path("my temp"));
        // Under that variable, an error is also an annotation on standard output.
        let ended = job.env_remove("GITHUB_ACTIONS").deadline(DEADLINE).run().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (out, err) = (text(&ended.stdout), text(&ended.stderr));
        let Exit::Code(code) = ended.exit else { panic!("{script}: {}\n{out}{err}", ended.exit) };
        Ran { code, out, err }
    }

    /// Makes `./NAME`, a t27c that runs `body` for `gen`. That finds the real one in `$real`.
    pub(crate) fn wrap_t27c(&self, name: &str, body: &str) {
        self.wrap(Tool::T27c, "gen", name, body);
    }

    /// The same for any tool and subcommand.
    pub(crate) fn wrap(&self, tool: Tool, subcommand: &str, name: &str, body: &str) {
        let real = quoted(Toolbox::from_env().unwrap().find(tool, None).unwrap().path());
        let script = format!(
            "real={real}\nif [ \"$1\" = {subcommand} ]; then\n{body}\nfi\nexec \"$real\" \"$@\""
        );
        self.script(name, &script);
    }

    /// A child writes it. Were it open here while another test forks, it could not be run.
    pub(crate) fn script(&self, name: &str, body: &str) {
        let made =
            self.sh(&format!("cat > '{name}' <<'END'\n#!/bin/sh\n{body}\nEND\nchmod +x '{name}'"));
        assert_eq!(made.code, 0, "{made:?}");
    }

    pub(crate) fn assert_no_scratch(&self) {
        let left: Vec<_> = fs::read_dir(self.path("my temp")).unwrap().collect();
        assert!(left.is_empty(), "{left:?}");
    }
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

/// The folder of sample modules, as a word of a script.
pub(crate) fn samples() -> String {
    quoted(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/t27-samples"))
}
