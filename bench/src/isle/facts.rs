//! The meanings of terms, against what Cranelift computes. The oracle writes that as rules, each
//! named after the verdict that it must get.

use std::collections::BTreeSet;

use anyhow::Result;
use cli_output::{line, note};
use supervisor::Job;

use super::{Bench, Judged};
use crate::{Bound, Target};

pub(super) fn run(bench: &Bench, seed: u64) -> Result<Vec<Target>> {
    let facts = bench.oracle(Job::new(&bench.oracle).arg("facts").arg(seed.to_string()))?;
    let mut wrong = 0;
    for (name, has_specs) in [("our specs", false), ("Cranelift's specs and ours", true)] {
        let run = bench.verify(&bench.folder(name, &facts, has_specs)?)?;
        let terms: BTreeSet<_> =
            run.rules.iter().filter_map(|it| it.rule.split('.').nth(2)).collect();
        let contradicted = run.rules.iter().filter(|it| !is_as_named(it));
        let (known, failed): (Vec<_>, Vec<_>) =
            contradicted.partition(|it| it.rule.contains(".known_defect."));
        failed.iter().for_each(|it| note(format!("{}: {}", it.verdict, it.rule)));
        line(format!(
            "{name}: {} facts on {} terms, {} contradicted, and {} where Cranelift is known to be wrong",
            run.rules.len(),
            terms.len(),
            failed.len(),
            known.len()
        ));
        wrong += failed.len();
    }
    Ok(vec![Target::new("Facts that the specs contradict", wrong as f64, Bound::AtMost(0.0))])
}

fn is_as_named(judged: &Judged) -> bool {
    let proved = judged.instances.iter().filter(|it| it.verdict == "proved").count();
    judged.rule.starts_with(&format!("(rule {}.{proved}.", judged.verdict))
}
