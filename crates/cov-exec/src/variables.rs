//! The variables that each process of a subject gets, beyond those that it inherits.
//!
//! Those of `cargo run` come first, then the campaign's, and last the options without which a
//! sanitizer's report could go unseen.

use std::collections::BTreeMap;

use cov_preflight::CoverageCampaign;

use crate::Binary;
use crate::tripwire::Tripwire;

/// Where each sanitizer takes its options from. Of two settings of an option, the later holds.
const SANITIZER_OPTIONS: [&str; 5] =
    ["ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"];

pub(crate) struct Variables {
    pub(crate) set: BTreeMap<String, String>,
    pub(crate) looks_for_leaks: bool,
}

impl Variables {
    pub(crate) fn new(binary: &Binary, campaign: &CoverageCampaign, tripwire: &Tripwire) -> Self {
        let mut set = binary.env.clone();
        for (name, value) in campaign.env() {
            // A sanitizer's options add up. A campaign may hold our defaults, so it comes first.
            let more = set.get(name).filter(|_| SANITIZER_OPTIONS.contains(&name.as_str()));
            let value = more.map_or_else(|| value.clone(), |more| format!("{value}:{more}"));
            set.insert(name.clone(), value);
        }
        let options = SANITIZER_OPTIONS.map(|name| {
            set.get(name).cloned().or_else(|| std::env::var(name).ok()).unwrap_or_default()
        });

        // AddressSanitizer reads the first two.
        let of_leaks = options[..2].join(":");
        let says = |option: &str, values: &[&str]| {
            let last = of_leaks.rsplit_once(option).map(|(_, value)| value);
            last.is_some_and(|last| values.iter().any(|value| last.starts_with(value)))
        };
        let looks_for_leaks = tripwire.has_shadow && says("detect_leaks=", &["1", "true", "yes"]);
        let lacks_stacks = looks_for_leaks && says("malloc_context_size=", &["0"]);

        let allows_others = campaign.success_codes().iter().any(|&code| code != 0);
        let has_sanitizer = tripwire.has_shadow || tripwire.links_ubsan;
        for (name, theirs) in SANITIZER_OPTIONS.into_iter().zip(options) {
            let may_pass = has_sanitizer && (allows_others || theirs.contains("exitcode"));
            let ours = [
                theirs.contains("log_path").then_some(":log_path=stderr"),
                may_pass.then_some(":abort_on_error=1"),
                // Nobody reads what a scout writes, so only its end shows a report.
                has_sanitizer.then_some(":halt_on_error=1"),
                // The check for leaks passes over a block whose allocation has no stack.
                lacks_stacks.then_some(":malloc_context_size=30"),
            ];
            let ours: String = ours.into_iter().flatten().collect();
            if !ours.is_empty() {
                set.insert(name.into(), theirs + &ours);
            }
        }
        Variables { set, looks_for_leaks }
    }
}
