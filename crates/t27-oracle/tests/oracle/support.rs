use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use supervisor::{Job, Scratch};
use t27_oracle::{
    Case, Engine, GenC, GenRust, Judgement, Limits, Oracle, OwnEngine, Reference, T27b,
};
use toolbox::{Tool, Toolbox};

/// Long enough for any test that ends, and short enough to wait for one that does not.
pub(crate) const SHORT: Limits = Limits::DEFAULT.with_timeout(Duration::from_millis(200));

pub(crate) fn toolbox() -> Toolbox {
    Toolbox::from_env().unwrap()
}

pub(crate) fn reference() -> Reference {
    static REAL: LazyLock<Reference> =
        LazyLock::new(|| Reference::new(&toolbox(), None, None).unwrap());
    REAL.clone()
}

pub(crate) fn gen_c() -> GenC {
    static REAL: LazyLock<GenC> = LazyLock::new(|| GenC::new(&toolbox(), None, None).unwrap());
    REAL.clone()
}

pub(crate) fn gen_rust() -> GenRust {
    static REAL: LazyLock<GenRust> =
        LazyLock::new(|| GenRust::new(&toolbox(), None, None).unwrap());
    REAL.clone()
}

pub(crate) fn oracle(engine: impl Engine + 'static) -> Oracle {
    Oracle::new([Arc::new(engine) as Arc<dyn Engine>]).unwrap()
}

pub(crate) fn cases(sources: &[impl AsRef<str>]) -> Vec<Case> {
    sources.iter().map(|source| Case::new(source.as_ref())).collect()
}

pub(crate) fn judge(engine: impl Engine + 'static, sources: &[impl AsRef<str>]) -> Vec<Judgement> {
    oracle(engine).judge(&cases(sources), SHORT).unwrap()
}

/// Each outcome as its line of text.
pub(crate) fn outcomes(engine: &dyn Engine, sources: &[impl AsRef<str>]) -> Vec<String> {
    let cases = cases(sources);
    let outcomes = engine.run(&cases.iter().collect::<Vec<_>>(), SHORT).unwrap();
    outcomes.iter().map(ToString::to_string).collect()
}

/// A folder for shell scripts. Its path has spaces, so every use of one tests those too.
pub(crate) struct Scripts(Scratch);

impl Scripts {
    pub(crate) fn new() -> Self {
        Self(Scratch::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let folder = self.0.path().join("my own tools");
        fs::create_dir_all(&folder).unwrap();
        folder.join(name)
    }

    pub(crate) fn add(&self, name: &str, body: &str) -> PathBuf {
        // A child writes it. Were it open here while another test forks, it could not be run.
        let write = Job::new("sh").args(["-c", r#"cat > "$0" && chmod +x "$0""#]);
        let written = write.arg(self.path(name)).stdin(format!("#!/bin/sh\n{body}\n")).run();
        assert!(written.unwrap().exit.success());
        self.path(name)
    }

    /// A script that runs `body` when called with `subcommand`, and else, or after, the real tool.
    /// `body` finds that in `$real`.
    pub(crate) fn wrap(&self, tool: Tool, subcommand: &str, body: &str) -> PathBuf {
        let real = toolbox().find(tool, None).unwrap();
        let real = quoted(real.path());
        let script = format!(
            "real={real}\nif [ \"$1\" = {subcommand} ]; then\n{body}\nfi\nexec \"$real\" \"$@\""
        );
        self.add(tool.name(), &script)
    }

    /// The reference with a t27c that runs `body` first. The source is the file `$2`.
    pub(crate) fn wrap_t27c(&self, body: &str) -> Reference {
        Reference::new(&toolbox(), Some(&self.wrap(Tool::T27c, "gen", body)), None).unwrap()
    }

    /// The reference with a t27c whose Zig goes through a `sed` script.
    pub(crate) fn edit_zig(&self, sed: &str) -> Reference {
        self.wrap_t27c(&format!(r#""$real" "$@" | sed '{sed}'; exit"#))
    }

    /// The reference with a zig that runs `body` first. The root file is `$2`.
    pub(crate) fn wrap_zig(&self, body: &str) -> Reference {
        Reference::new(&toolbox(), None, Some(&self.wrap(Tool::Zig, "test", body))).unwrap()
    }

    /// A t27b that runs each `//$ COMMAND` of the module. It knows the self-check's by heart.
    pub(crate) fn t27b_script(&self) -> PathBuf {
        let script = r#"[ "$1" = test ] || exit 64
if grep -q '^test holds' "$2"; then
    echo 'PASS holds'
    echo 'FAIL fails: assert_eq failed at line 9 (left 7, right 8)'
    echo 'M: 1 passed, 1 failed, 2 total'
    exit 1
fi
eval "$(sed -n 's|^//\$ ||p' "$2")""#;
        self.add("t27b", script)
    }

    /// The engine that this TOML describes, from a file beside the stand-in t27b.
    pub(crate) fn own(&self, description: &str) -> Result<OwnEngine, t27_oracle::Error> {
        self.t27b_script();
        fs::write(self.path("mine.toml"), description).unwrap();
        OwnEngine::read(&toolbox(), &self.path("mine.toml"))
    }

    pub(crate) fn t27b(&self) -> T27b {
        T27b::new(&toolbox(), &self.t27b_script(), None).unwrap()
    }
}

pub(crate) fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

/// `source`, on which the stand-in t27b prints this line for the one test.
pub(crate) fn with_t27b_line(source: &str, line: &str) -> String {
    let failed = u8::from(!line.starts_with("PASS"));
    let summary = format!("M: {} passed, {failed} failed, 1 total", 1 - failed);
    format!("{source}\n//$ echo '{line}'; echo '{summary}'; exit {failed}\n")
}

/// A module whose one test holds `f(arguments)` against `value`. `function` starts on line 2.
pub(crate) fn module(function: &str, arguments: &str, value: &str) -> String {
    format!("module M;\n{function}\ntest t {{ assert_eq(f({arguments}), {value}); }}\n")
}
