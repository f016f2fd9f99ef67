//! `bench cover`: the direct coverage reader, against three processes per case.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use clap::value_parser;
use cli_output::{line, note};
use fastrand::Rng;
use serde::Deserialize;
use supervisor::Scratch;

use super::{Bound, Options, Target};
use xtask::child::succeed;
use xtask::workspace;

/// What reading directly has to gain to be worth a reader of our own.
const RATIO: Bound = Bound::AtLeast(30.0);

#[derive(clap::Args)]
pub(super) struct CoverOptions {
    /// The inputs for each parser, compared by lines
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u16).range(1..))]
    line_inputs: u16,
    /// The inputs for each parser, compared by regions, which take `llvm-cov` longer
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u16).range(1..))]
    region_inputs: u16,
}

/// A binary of `fixtures/subjects/parsers`.
struct Parser {
    name: &'static str,
    roots: &'static [&'static str],
    /// The pieces that its inputs are made of.
    pieces: &'static [&'static str],
}

#[rustfmt::skip]
const PARSERS: [Parser; 2] = [
    Parser {
        name: "toml",
        roots: &["toml", "toml_parser", "toml_datetime"],
        pieces: &[
            "a = 1\n", "b = -1_000.5e+3\n", "c = 0xdead_beef\n", "d = 0o7\n", "e = true\r\n",
            "f = \"\\u00e9\\t\\\"\"\n", "g = 'literal'\n", "h = \"\"\"\nx\\\n  y\"\"\"\n", "i = '''\n'''\n",
            "j = 1979-05-27T07:32:00.5-07:00\n", "k = 07:32:00\n", "l = 2024-02-29\n", "m = nan\n",
            "n = [1, [2.0, 'x'],\n]\n", "o = { p = 1, q.r = {} }\n", "\"s t\".u = +inf\n", "# note\n",
            "[v]\n", "[v.w]\n", "[[x]]\n", "[[x.y]]\n", "[ 'z' . é ]\n", "\n", "\t",
        ],
    },
    Parser {
        name: "pulldown-cmark",
        roots: &["pulldown-cmark", "pulldown-cmark-escape"],
        pieces: &[
            "word ", "\n", "\n\n", "  \n", "# Head {#id .c}\n", "Head\n===\n", "*a* ", "**b _c_** ", "~~d~~",
            "`code` ", "```rust\nfn f() {}\n```\n", "    indented\n", "> quote\n", "> [!NOTE]\n", "- item\n",
            "  1. inner\n", "- [x] task\n", "[a](b \"c\") ", "![i][r] ", "[r]: <u> 't'\n", "[^n] ",
            "[^n]: note\n", "|a|b|\n|:-|-:|\n|1|2|\n", "<div>\n", "<b a='1'>", "<!-- c -->", "<a:b>",
            "&amp;&#x41;", "\\*", "$x$ ", "---\n", "term\n: meaning\n", "[[wiki]]", "\"q\"--...", "é\t",
        ],
    },
];

/// What the example `compare_readers` prints.
#[derive(Deserialize)]
struct Comparison {
    direct_seconds: f64,
    subject_seconds: f64,
    llvm_seconds: f64,
    reached: u64,
    points: u64,
    novel: u64,
    unstable: u64,
    differences: Vec<String>,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let CoverOptions { line_inputs, region_inputs } = options.cover;
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..));
    line(format!("seed {seed}\n"));
    let mut targets = Vec::new();
    for parser in &PARSERS {
        for (unit, count) in [("lines", line_inputs), ("regions", region_inputs)] {
            let what = format!("{}, {count} inputs, by {unit}", parser.name);
            note(format!("Comparing the readers on {what}"));
            let found = compare(parser, unit, &inputs(parser, count, seed))?;
            let each = |seconds: f64| seconds * 1000.0 / f64::from(count);
            line(format!(
                "{what}: {} of {} reached, and {} inputs added some\n  \
                 direct {:.2} ms of CPU per case ({:.2} in the subject), three processes {:.1} ms\n  \
                 {} inputs differed between two runs, and not between the readers of one run",
                found.reached,
                found.points,
                found.novel,
                each(found.direct_seconds),
                each(found.subject_seconds),
                each(found.llvm_seconds),
                found.unstable,
            ));
            found.differences.iter().for_each(|difference| line(format!("  {difference}")));
            let (ratio, differing) =
                (found.llvm_seconds / found.direct_seconds, found.differences.len());
            targets.extend([
                Target::new(format!("{what}: times less CPU"), ratio, RATIO),
                Target::new(format!("{what}: differences"), differing as f64, Bound::AtMost(0.0)),
            ]);
        }
    }
    line("");
    Ok(targets)
}

/// Distinct documents of up to 12 pieces. Half have one byte replaced, to reach the error paths.
fn inputs(parser: &Parser, count: u16, seed: u64) -> BTreeSet<Vec<u8>> {
    let mut random = Rng::with_seed(seed);
    let mut inputs = BTreeSet::new();
    while inputs.len() < count.into() {
        let pieces = (0..random.usize(1..=12)).map(|_| random.usize(..parser.pieces.len()));
        let mut input: Vec<u8> = pieces.flat_map(|piece| parser.pieces[piece].bytes()).collect();
        if random.bool() {
            let at = random.usize(..input.len());
            input[at] = random.u8(b' '..=b'~');
        }
        inputs.insert(input);
    }
    inputs
}

/// In a release program, since this one is built for a quick start.
fn compare(parser: &Parser, unit: &str, inputs: &BTreeSet<Vec<u8>>) -> Result<Comparison> {
    let scratch = Scratch::new()?;
    let (campaign, folder) = (scratch.path().join("campaign.toml"), scratch.path().join("inputs"));
    let roots = parser.roots;
    // `cargo run` sets a library path, which each process of the subject would search in vain.
    let env = "env.LD_LIBRARY_PATH = ''";
    fs::write(
        &campaign,
        format!("interpretation = {unit:?}\ndependency-roots = {roots:?}\n{env}"),
    )?;
    fs::create_dir(&folder)?;
    for (number, input) in inputs.iter().enumerate() {
        fs::write(folder.join(number.to_string()), input)?;
    }
    let job = workspace::cargo("run")
        .args(["--release", "--package", "cov-exec", "--example", "compare_readers", "--"])
        .args([campaign, workspace::root().join("fixtures/subjects/parsers/Cargo.toml")])
        .arg(parser.name)
        .args([workspace::target_folder()?, folder])
        .inherit_stderr();
    serde_json::from_slice(&succeed(&job)?.stdout).context("cannot read the comparison")
}
