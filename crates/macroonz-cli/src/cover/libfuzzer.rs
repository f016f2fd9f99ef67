//! libFuzzer's flags, which users of cargo-fuzz give after `--`.

use std::ffi::OsStr;
use std::num::{NonZeroU64, NonZeroUsize};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use cli_output::{inline, line, note};

use super::cargo_fuzz::has_no_effect;
use super::flags::MOST_JOBS;

/// What stands for libFuzzer's "no limit": a day for one input, and a tebibyte.
const NO_TIMEOUT_MS: u64 = 86_400_000;
const NO_LIMIT_MIB: u64 = 1 << 20;

/// The flags that work, with ours for each.
const TAKEN: [(&str, &str); 12] = [
    ("-max_total_time=N", "--seconds N"),
    ("-runs=N", "--runs N"),
    ("-seed=N", "--seed N"),
    ("-max_len=N", "--max-len N"),
    ("-dict=FILE", "--dict FILE"),
    ("-only_ascii=1", "--only-ascii"),
    ("-timeout=N", "--timeout-ms, in seconds"),
    ("-rss_limit_mb=N", "--memory-mib N"),
    ("-jobs=N", "--jobs N"),
    ("-fork=N", "--jobs N"),
    ("-workers=N", "--jobs N, and it outranks those two"),
    ("-artifact_prefix=DIR/", "--artifacts DIR"),
];

/// These tune libFuzzer's own search or output, or ask for what a run does anyway.
const IDLE: [&str; 22] = [
    "close_fd_mask",
    "cross_over",
    "entropic",
    "keep_seed",
    "len_control",
    "mutate_depth",
    "prefer_small",
    "print_corpus_stats",
    "print_final_stats",
    "print_funcs",
    "print_pcs",
    "reduce_depth",
    "reduce_inputs",
    "reload",
    "report_slow_units",
    "shrink",
    "shuffle",
    "use_cmp",
    "use_counters",
    "use_memmem",
    "use_value_profile",
    "verbosity",
];

const GOES_ON: &str = "a run goes on after a failure anyway, and then exits with 1. A panic that \
                       is no failure belongs in fuzz/expected-panics.toml";
const EXIT_CODES: &str = "every failure makes the exit code 1, and --json FILE has its kind";
const REPORT: &str = "use `macroonz cover report`";

/// What to use in place of the others.
const REFUSED: [(&str, &str); 15] = [
    ("merge", "use `macroonz cover minimize DIR... --out DIR`"),
    ("set_cover_merge", "use `macroonz cover minimize DIR... --out DIR`"),
    ("minimize_crash", "use `macroonz cover reduce FILE`"),
    ("cleanse_crash", "use `macroonz cover reduce FILE`"),
    ("exact_artifact_path", "use --artifacts DIR, or `macroonz cover reduce FILE --out FILE`"),
    ("seed_inputs", "put the files in a folder, and name that after the corpus"),
    ("detect_leaks", "use --sanitizer address, with ASAN_OPTIONS=detect_leaks=1"),
    ("malloc_limit_mb", "use --memory-mib, which limits allocations too"),
    ("ignore_crashes", GOES_ON),
    ("ignore_ooms", GOES_ON),
    ("ignore_timeouts", GOES_ON),
    ("error_exitcode", EXIT_CODES),
    ("timeout_exitcode", EXIT_CODES),
    ("print_coverage", REPORT),
    ("print_full_coverage", REPORT),
];

#[derive(Default)]
pub(super) struct LibFuzzerFlags {
    pub(super) timeout_ms: Option<NonZeroU64>,
    pub(super) memory_mib: Option<NonZeroU64>,
    pub(super) seconds: Option<NonZeroU64>,
    pub(super) runs: Option<u64>,
    pub(super) seed: Option<u64>,
    pub(super) max_len: Option<NonZeroUsize>,
    pub(super) dict: Option<PathBuf>,
    pub(super) only_ascii: bool,
    pub(super) artifacts: Option<PathBuf>,
    jobs: Option<NonZeroUsize>,
    workers: Option<NonZeroUsize>,
    /// The names of all that were taken.
    given: Vec<String>,
}

impl LibFuzzerFlags {
    /// Takes them out of `operands`, among which they can stand only after `--`. A file of such a
    /// name stays. There are none if the help was asked for, and has been printed.
    pub(super) fn take(operands: &mut Vec<PathBuf>) -> Result<Option<Self>> {
        let is_flag =
            |word: &mut PathBuf| word.as_os_str().as_bytes().starts_with(b"-") && !word.exists();
        let mut flags = Self::default();
        // All are taken out even if one is refused.
        for word in Vec::from_iter(operands.extract_if(.., is_flag)) {
            let word = word.as_os_str().as_bytes();
            let (name, value) =
                word.split_at(word.iter().position(|it| *it == b'=').unwrap_or(word.len()));
            let name = String::from_utf8_lossy(name);
            if name.trim_start_matches('-') == "help" && value != b"=0" {
                help();
                return Ok(None);
            }
            let Some(value) = value.get(1..).filter(|_| !name.starts_with("--")) else {
                let word = inline(String::from_utf8_lossy(word));
                bail!(
                    "`{word}` is no file. libFuzzer's flags are `-NAME=VALUE`, and ours go before `--`"
                );
            };
            flags.set(&name[1..], OsStr::from_bytes(value))?;
        }
        Ok(Some(flags))
    }

    pub(super) fn jobs(&self) -> Option<NonZeroUsize> {
        self.workers.or(self.jobs)
    }

    /// For a command that makes no search, and `uses` only these besides the limits of an input.
    pub(super) fn note_unused(&self, uses: &[&str]) {
        let is_used =
            |name: &str| ["timeout", "rss_limit_mb"].iter().chain(uses).any(|it| *it == name);
        let unused = self.given.iter().filter(|name| !is_used(name));
        unused.for_each(|name| has_no_effect(&format!("-{name}")));
    }

    fn set(&mut self, name: &str, value: &OsStr) -> Result<()> {
        let flag = inline(format!("-{name}={}", value.display()));
        let number = || {
            let number = value.to_str().and_then(|it| it.parse::<u64>().ok());
            number.ok_or_else(|| anyhow!("`{flag}`: the value must be a whole number"))
        };
        let size = || Ok::<_, anyhow::Error>(NonZeroUsize::new(number()?.try_into()?));
        let or = |limit: u64, none: u64| NonZeroU64::new(if limit == 0 { none } else { limit });
        match name {
            "help" => return Ok(()),
            "max_total_time" if number()? == 0 => {
                note("note: a search needs an end, so -max_total_time=0 leaves the default time");
            }
            "max_total_time" => self.seconds = NonZeroU64::new(number()?),
            "runs" => self.runs = (value != "-1").then(number).transpose()?,
            "seed" => self.seed = Some(number()?).filter(|seed| *seed != 0),
            "max_len" => self.max_len = size()?,
            "dict" => self.dict = Some(value.into()),
            "only_ascii" => self.only_ascii = number()? != 0,
            "timeout" => self.timeout_ms = or(number()?.saturating_mul(1000), NO_TIMEOUT_MS),
            "rss_limit_mb" => self.memory_mib = or(number()?, NO_LIMIT_MIB),
            "jobs" | "fork" | "workers" if number()? > MOST_JOBS.into() => {
                bail!("`{flag}`: there can be at most {MOST_JOBS} workers, as with --jobs");
            }
            "jobs" | "fork" => self.jobs = size()?,
            "workers" => self.workers = size()?,
            "artifact_prefix" if value.as_bytes().ends_with(b"/") => {
                self.artifacts = Some(value.into())
            }
            "artifact_prefix" => {
                bail!("`{flag}`: name a folder, ending in `/`, as with --artifacts")
            }
            _ => return answer(name, value, &flag),
        }
        self.given.push(name.into());
        Ok(())
    }
}

fn answer(name: &str, value: &OsStr, flag: &str) -> Result<()> {
    let advice = REFUSED.iter().find(|(known, _)| *known == name).map(|(_, advice)| *advice);
    match advice {
        _ if IDLE.contains(&name) => has_no_effect(flag),
        Some(advice) if value == "0" && advice != EXIT_CODES => has_no_effect(flag),
        Some(GOES_ON) => note(format!("note: {flag}: {GOES_ON}")),
        Some(advice) => bail!("libFuzzer's {flag} is not supported: {advice}"),
        None => {
            bail!("libFuzzer's {flag} has no equivalent here; `-- -help=1` lists those that do")
        }
    }
    Ok(())
}

fn help() {
    line("These flags of libFuzzer work after `--`. Ours outrank them.");
    TAKEN.iter().for_each(|(theirs, ours)| line(format!("  {theirs:<24}{ours}")));
    line("\nThese have another equivalent:");
    REFUSED.iter().for_each(|(theirs, ours)| line(format!("  -{theirs:<23}{ours}")));
    line("\nThese are taken, and have no effect:");
    IDLE.chunks(6).for_each(|names| line(format!("  -{}", names.join(" -"))));
}
