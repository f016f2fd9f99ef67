//! Wrong rules that Cranelift has released and fixed.

use anyhow::Result;
use cli_output::line;

use super::{Bench, source};
use crate::{Bound, Target};

struct Bug {
    /// The number of wasmtime's report.
    report: u32,
    /// What only its rules have in their text.
    mark: &'static str,
    /// The first and the last release that have it.
    wrong: &'static [&'static str],
    fixed: &'static str,
}

const BUGS: [Bug; 4] = [
    // The fix took the rules out.
    Bug { report: 6859, mark: "_pseudo ", wrong: &["0.94.0", "0.99.2"], fixed: "0.100.0" },
    Bug {
        report: 11927,
        mark: "(sdiv x (iconst_u ty (u64_extract_power_of_two",
        wrong: &["0.122.0", "0.125.0"],
        fixed: "0.126.0",
    },
    Bug {
        report: 12503,
        mark: " (select select_ty inner_cond ",
        wrong: &["0.128.0"],
        fixed: "0.129.0",
    },
    Bug { report: 12854, mark: "(fmin $F16 ", wrong: &["0.111.0", "0.130.0"], fixed: "0.131.0" },
];

pub(super) fn run(bench: &Bench) -> Result<Vec<Target>> {
    let mut found = 0;
    for bug in &BUGS {
        let mut is_found = true;
        for &version in bug.wrong.iter().chain([&bug.fixed]) {
            let run = bench.verify(&source(version)?)?;
            let marked = run.rules.iter().filter(|it| it.rule.contains(bug.mark));
            let verdicts: Vec<&str> = marked.map(|it| &*it.verdict).collect();
            line(format!(
                "{version}: {}; the rules of {}: {verdicts:?}",
                run.verdicts(),
                bug.report
            ));
            is_found &= match version == bug.fixed {
                true => verdicts.iter().all(|it| *it == "proved"),
                false => !verdicts.is_empty() && verdicts.iter().all(|it| *it == "refuted"),
            };
        }
        found += u32::from(is_found);
    }
    let all = Bound::AtLeast(BUGS.len() as f64);
    Ok(vec![Target::new("Wrong rules that are refuted until their fix", found.into(), all)])
}
