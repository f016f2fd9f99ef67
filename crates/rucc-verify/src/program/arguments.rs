//! The command line.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::{Account, Route, RuleFile};
use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap_complete::Shell;
use cli_output::inline;

use super::machine::MachineFlags;

/// Proves rewrite and lowering rules with an SMT solver. X.rules is checked against X.model beside it.
#[derive(Parser)]
#[command(name = "rucc-verify", version, after_help = EXIT_CODES, arg_required_else_help = true)]
pub struct Arguments {
    /// A rule file, a folder of *.rules files, or FILE:LINE for one rule
    #[arg(value_name = "PATH", required = true)]
    pub(super) paths: Vec<PathBuf>,

    /// Prove Cranelift's mid-end rules instead, from the folder of a cranelift-codegen crate. The
    /// report then lists the rules that are not proved, and the timeout is 2 seconds a goal
    #[arg(long, value_name = "DIR", conflicts_with_all = NEED_RULE_FILES)]
    pub(super) isle: Option<PathBuf>,

    /// Write the list of rules that have only a bounded proof
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,

    /// Compare the list with the report's file instead, and fail if it has changed
    #[arg(long, requires = "report")]
    pub(super) check: bool,

    /// Write each rule's verdict, route and time
    #[arg(long, value_name = "FILE")]
    pub(super) json: Option<PathBuf>,

    /// A z3 or cvc5 of any version [default: the pinned z3]
    #[arg(long, value_name = "PATH")]
    pub(super) solver: Option<PathBuf>,

    /// Have a second solver prove each rule again: bitwuzla, cvc5, or the path of one or of a z3
    #[arg(long, value_name = "SOLVER")]
    pub(super) confirm: Option<PathBuf>,

    /// Say which tests of each guard its proof does not need
    #[arg(long)]
    pub(super) needless_guards: bool,

    #[command(flatten)]
    pub(super) machine: MachineFlags,

    /// Rules to prove at once, each by a solver process of its own [default: one a core]
    #[arg(long, value_name = "N")]
    pub(super) jobs: Option<NonZeroUsize>,

    /// Work for a rule before the solver gives up, counted in steps and not by the clock
    /// [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<Duration>,

    /// The folder of proofs [default: $RUCC_VERIFY_CACHE, or macroonz/proofs in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,

    /// Neither read nor keep proofs
    #[arg(long)]
    no_cache: bool,

    /// Turn every route off, and put each rule's own query to the solver
    #[arg(long)]
    pub(super) plain: bool,

    /// Fail on a warning about the rules, such as an entry that is used at two sorts, on a
    /// proof that --confirm does not confirm, and on an entry that --test-model leaves untested or
    /// knows to differ
    #[arg(long)]
    pub(super) strict: bool,

    /// Print the rules' SMT-LIB queries, and prove nothing
    #[arg(long, conflicts_with_all = NEED_VERDICTS)]
    pub(super) query: bool,

    /// Scale the printed queries to this narrow width
    #[arg(long, value_name = "BITS", requires = "query", conflicts_with_all = NEED_VERDICTS)]
    pub(super) width: Option<NonZeroU32>,

    /// Print what this route sends for each rule, and not the rule's own query
    #[arg(long, value_name = "ROUTE", requires = "query", conflicts_with_all = NEED_VERDICTS, value_parser = route())]
    pub(super) route: Option<Route>,

    /// Print the script that completes these flags in a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub(super) completions: Option<Shell>,
}

/// clap waives a required flag that conflicts with a given one, so each of these is named.
const NEED_VERDICTS: [&str; 9] = [
    "report",
    "check",
    "json",
    "strict",
    "confirm",
    "needless_guards",
    "machine",
    "test_model",
    "runner",
];

/// What does not go with `--isle`. The conflict also waives the required paths.
const NEED_RULE_FILES: [&str; 8] =
    ["paths", "needless_guards", "machine", "test_model", "runner", "query", "width", "route"];

const EXIT_CODES: &str = "Exit 0: each rule has a full or a bounded proof. Exit 1: a file is \
                          refused. Exit 2: could not check.";

impl Arguments {
    /// Without a home folder there is no default, and every rule is proved anew.
    pub(super) fn cache_folder(&self) -> Option<PathBuf> {
        let named = env::var_os("RUCC_VERIFY_CACHE").filter(|value| !value.is_empty());
        let folder = self.cache.clone().or(named.map(PathBuf::from));
        folder.or_else(|| Some(toolbox::cache_folder()?.join("proofs"))).filter(|_| !self.no_cache)
    }

    /// `--json *.rules` would otherwise overwrite the first of them.
    pub(super) fn check_outputs(&self, account: &Account) -> Result<()> {
        for output in self.report.iter().chain(&self.json) {
            let (file, name) = (resolved(output), inline(output.display()));
            let is_input = is_source(&file) || file.is_file() && account.reads(&file);
            ensure!(
                !is_input,
                "will not write `{name}`: it names rules, a model or a file that one needs"
            );
            let is_solver =
                self.solver.iter().chain(&self.confirm).any(|path| resolved(path) == file);
            ensure!(!is_solver, "will not write `{name}`: it names the solver");
            let is_machine = self.machine.machine.iter().any(|path| resolved(path) == file);
            ensure!(!is_machine, "will not write `{name}`: it names the machine's description");
        }
        // `--cache arm x86` would otherwise check only the second folder.
        if let Some(cache) = &self.cache {
            // A cache that cannot be read is only a warning, as the run will say.
            let mut entries = fs::read_dir(cache).into_iter().flatten().flatten();
            ensure!(
                !is_source(cache) && !entries.any(|entry| has_source_name(&entry.path())),
                "--cache takes a folder for proofs, and `{}` holds rules or a model",
                inline(cache.display())
            );
        }
        if let (Some(report), Some(json)) = (&self.report, &self.json) {
            ensure!(resolved(report) != resolved(json), "--report and --json name the same file");
        }
        Ok(())
    }
}

fn has_source_name(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "rules" || it == "model")
}

fn is_source(file: &Path) -> bool {
    has_source_name(file) || RuleFile::begins_with_a_rule(file)
}

/// The file that a write to `path` would reach, without links or `..`. Neither it nor its folders
/// need exist, since a write makes them.
pub(super) fn resolved(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    fn walk(path: &Path, links_left: &mut usize) -> PathBuf {
        let mut reached = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => drop(reached.pop()),
                other => reached.push(other),
            }
            if let (Ok(target), 1..) = (fs::read_link(&reached), *links_left) {
                *links_left -= 1;
                reached = walk(&reached.with_file_name(target), links_left);
            }
        }
        reached
    }
    walk(&std::path::absolute(path).unwrap_or(path.into()), &mut { MAX_LINKS })
}

fn route() -> impl TypedValueParser<Value = Route> {
    let names = PossibleValuesParser::new(Route::QUERYING.iter().map(|route| route.name()));
    let named = |name: String| Route::QUERYING.iter().copied().find(|it| it.name() == name);
    names.try_map(move |name| named(name).ok_or("there is no such route"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("expected a number of seconds above 0")
}
