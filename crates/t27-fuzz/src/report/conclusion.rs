//! What a run comes to, why, and how to repeat it.

use std::path::Path;

use super::{Conclusion, Counts, ReplayState, Report};
use crate::selection::Shard;

/// More unjudged or starved cases than one in this many mean that the run checked too little to
/// pass.
const CASES_PER_WASTED: u64 = 100;

/// How many triggers are named for starving a run. The report has the rest.
const TRIGGERS_NAMED: usize = 3;

impl Report {
    /// Works out all that follows from the counts and the reductions. A run and a merge both end
    /// here, which is why they agree.
    pub(crate) fn conclude(&mut self, folder: &Path) {
        self.gather_findings();
        self.repeat = self.repeat_command(folder);
        let (unchecked, wrong) = (self.why_unchecked(), self.why_wrong());
        self.conclusion = match (unchecked.is_empty(), wrong.is_empty()) {
            (false, _) => Conclusion::Unchecked,
            (true, false) => Conclusion::Findings,
            (true, true) => Conclusion::Clean,
        };
        self.reasons = [unchecked, wrong].concat();
    }

    fn why_unchecked(&self) -> Vec<String> {
        let Counts { cases, unjudged, .. } = self.counts;
        let probes = self.failed_probes.iter().filter(|probe| probe.signature.is_none());
        let missing = self.missing_shards.len();
        let cut_short = self.partial && missing == 0;
        let too_many = unjudged.saturating_mul(CASES_PER_WASTED) > cases;
        let reasons = [
            match &self.failure {
                Some(cause) => Some(format!("the run could not begin: {cause}")),
                None => cut_short.then(|| "the run was cut short".to_owned()),
            },
            counted(missing, "shard", "missing"),
            too_many.then(|| format!("{unjudged} of {cases} cases unjudged, more than 1%")),
            self.why_starved(),
            counted(self.replays(ReplayState::Unjudged), "fixture", "unjudged"),
            counted(probes.count(), "probe", "unjudged"),
        ];
        reasons.into_iter().flatten().collect()
    }

    fn why_starved(&self) -> Option<String> {
        let Counts { cases, starved, starved_by, .. } = &self.counts;
        if starved.saturating_mul(CASES_PER_WASTED) <= *cases {
            return None;
        }
        let mut triggers: Vec<_> = starved_by.iter().collect();
        triggers.sort_by_key(|(_, removed)| std::cmp::Reverse(**removed));
        let named = triggers.iter().take(TRIGGERS_NAMED).map(|(name, n)| format!("{name} ({n})"));
        let cause = match named.collect::<Vec<_>>().join(", ") {
            named if named.is_empty() => "the profile leaves out too many constructs".to_owned(),
            named => format!("the triggers that removed the most are those of {named}"),
        };
        Some(format!("{starved} of {cases} cases only return a constant, more than 1%: {cause}"))
    }

    fn why_wrong(&self) -> Vec<String> {
        let unreduced: u64 =
            self.unreduced.iter().map(|group| group.count).fold(0, u64::saturating_add);
        let lost = self.engines.values().map(|engine| engine.lost.len()).sum();
        let known = self.fixtures.iter().map(|replay| replay.matched.len()).sum();
        let reasons = [
            counted(self.findings.len(), "finding", "new"),
            counted(unreduced as usize, "disagreement", "left unreduced"),
            counted(self.replays(ReplayState::Regressed), "fixture", "failing again"),
            counted(self.replays(ReplayState::Changed), "fixture", "failing in a new way"),
            counted(lost, "construct", "supported by the baseline alone"),
            counted(known, "disagreement", "known, with avoidance off").filter(|_| !self.avoid),
        ];
        reasons.into_iter().flatten().collect()
    }

    fn replays(&self, state: ReplayState) -> usize {
        self.fixtures.iter().filter(|replay| replay.state == state).count()
    }

    /// A run that its time bounded is repeated by the number of cases that it reached.
    pub(crate) fn repeat_command(&self, folder: &Path) -> String {
        let mut command = self.working.command.clone();
        let mut flag = |name: &str, value: String| command += &format!(" {name} {value}");
        flag("--seed", self.seed.to_string());
        if let Some(cases) = self.working.reached.or(self.requested) {
            flag("--cases", cases.to_string());
        }
        if self.first != 0 {
            flag("--first", self.first.to_string());
        }
        if let ([shard], []) = (&self.shards[..], &self.missing_shards[..])
            && *shard != Shard::WHOLE
        {
            flag("--shard", shard.to_string());
        }
        if !self.working.placeholder_profile {
            let is_like_flag = folder.as_os_str().as_encoded_bytes().starts_with(b"-");
            let folder = Path::new(if is_like_flag { "." } else { "" }).join(folder);
            flag("--profile", storage::shell_word(folder.join(&self.profile.file)));
        }
        if !self.avoid {
            command += " --no-avoid";
        }
        command
    }
}

/// `2 fixtures failing again`, unless there are none.
fn counted(count: usize, noun: &str, state: &str) -> Option<String> {
    let plural = if count == 1 { "" } else { "s" };
    (count > 0).then(|| match state {
        "new" => format!("{count} new {noun}{plural}"),
        _ => format!("{count} {noun}{plural} {state}"),
    })
}
