//! The flags of cargo-fuzz that its users type by habit. None is in the help.
//!
//! One that asks for what we do anyway is taken. One that changes only the speed or the output is
//! passed over with a note. One that would change what is checked is refused, with our equivalent.

use anyhow::{Result, bail};
use clap::Args;
use cli_output::{inline, note};

#[derive(Args)]
pub(super) struct CargoFuzzFlags {
    #[arg(long, short = 'O', hide = true)]
    release: bool,
    #[arg(long, short = 'a', hide = true)]
    debug_assertions: bool,
    #[arg(long, short = 'D', hide = true)]
    dev: bool,
    #[arg(long, short, hide = true)]
    verbose: bool,
    #[arg(long = "target", hide = true)]
    triple: Option<String>,
    #[arg(long, hide = true)]
    target_dir: Option<String>,
    #[arg(long, hide = true)]
    build_std: bool,
    #[arg(long, short, hide = true)]
    careful: bool,
    #[arg(short = 'Z', hide = true)]
    unstable: Vec<String>,
    #[arg(long, hide = true)]
    no_cfg_fuzzing: bool,
    #[arg(long, hide = true)]
    codegen_units: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    strip_dead_code: Option<Option<bool>>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    disable_branch_folding: Option<Option<bool>>,
    #[arg(long, hide = true)]
    no_trace_compares: bool,
    #[arg(long, hide = true)]
    trace_div: bool,
    #[arg(long, hide = true)]
    trace_gep: bool,
}

impl CargoFuzzFlags {
    pub(super) fn answer(&self) -> Result<()> {
        let nightly = "it needs nightly Rust, and the build is stable. For `unsafe` code, use \
                       --sanitizer address";
        let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
        let refused = [
            (
                self.dev,
                "--dev",
                "the build has debug assertions and backtraces already. To turn its optimiser \
                 off, set CARGO_PROFILE_RELEASE_OPT_LEVEL=0",
            ),
            (self.target_dir.is_some(), "--target-dir", "set CARGO_TARGET_DIR in its place"),
            (
                self.triple.as_ref().is_some_and(|triple| *triple != host),
                "--target",
                "the build is for the platform that it runs on; leave the flag out",
            ),
            (self.build_std, "--build-std", nightly),
            (self.careful, "--careful", nightly),
            (!self.unstable.is_empty(), "-Z", nightly),
            (
                self.no_cfg_fuzzing,
                "--no-cfg-fuzzing",
                "a TARGET is always built with `--cfg fuzzing`, and a --bin never is",
            ),
        ];
        if let Some((_, flag, advice)) = refused.into_iter().find(|row| row.0) {
            bail!("cargo-fuzz's {flag} is not supported: {advice}");
        }
        if self.release && !self.debug_assertions {
            note(
                "note: the build is always optimised, and keeps debug assertions and overflow checks",
            );
        }
        let idle = [
            (self.verbose, "--verbose"),
            (self.codegen_units.is_some(), "--codegen-units"),
            (self.strip_dead_code.is_some(), "--strip-dead-code"),
            (self.disable_branch_folding.is_some(), "--disable-branch-folding"),
            (self.no_trace_compares, "--no-trace-compares"),
            (self.trace_div, "--trace-div"),
            (self.trace_gep, "--trace-gep"),
        ];
        idle.into_iter().filter(|row| row.0).for_each(|(_, flag)| has_no_effect(flag));
        Ok(())
    }
}

pub(super) fn has_no_effect(flag: &str) {
    note(inline(format!("note: {flag} has no effect here")));
}
