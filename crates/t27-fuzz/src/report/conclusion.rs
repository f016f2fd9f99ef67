//! What a run comes to, why, and how to repeat it.

use std::path::Path;

use super::{Conclusion, ReplayState, Report, Standing};
use crate::selection::Shard;
use crate::text::counted;

impl Report {
    /// Works out all that follows from the counts and the reductions. This alone decides a
    /// conclusion, and a run and a merge both end here, which is why they agree.
    pub(crate) fn conclude(&mut self, folder: &Path) {
        self.gather_findings();
        self.take_account();
        self.repeat = self.repeat_command(Some(folder));
        let left_out = |standing| -> Vec<String> {
            let omissions = self.account.left_out.iter().filter(|it| it.standing == standing);
            omissions.map(|omission| omission.what.clone()).collect()
        };
        let (unchecked, no_pass) = (left_out(Standing::Unchecked), left_out(Standing::NoPass));
        let wrong = self.why_wrong();
        (self.conclusion, self.reasons) = if !unchecked.is_empty() {
            (Conclusion::Unchecked, [unchecked, wrong].concat())
        } else if !wrong.is_empty() {
            (Conclusion::Findings, wrong)
        } else if !no_pass.is_empty() {
            (Conclusion::Unchecked, no_pass)
        } else {
            (Conclusion::Clean, Vec::new())
        };
    }

    fn why_wrong(&self) -> Vec<String> {
        let unreduced = self.unreduced.iter().map(|group| group.count).fold(0, u64::saturating_add);
        let lost = self.engines.values().map(|engine| engine.lost.len() as u64).sum();
        let known = self.fixtures.iter().map(|replay| replay.matched.len() as u64).sum();
        let reasons = [
            (self.findings.len() as u64, "new finding", ""),
            (unreduced, "disagreement", " left unreduced"),
            (self.account.crashes.len() as u64, "kind", " of crash in a compiler"),
            (self.replays(ReplayState::Regressed), "fixture", " failing again"),
            (self.replays(ReplayState::Changed), "fixture", " failing in a new way"),
            (lost, "construct", " supported by the baseline alone"),
            (if self.avoid { 0 } else { known }, "disagreement", " known, with avoidance off"),
        ];
        let due = reasons.into_iter().filter(|(count, ..)| *count > 0);
        due.map(|(count, noun, state)| counted(count, noun) + state).collect()
    }

    /// A shorter [`repeat`](Self::repeat), for a run that was given no profile. It holds as long as
    /// the fixtures and the tools stay as they are.
    pub fn repeat_without_profile(&self) -> String {
        self.repeat_command(None)
    }

    /// A run that its time bounded is repeated by the number of cases that it reached. The profile
    /// is in `folder`.
    pub(crate) fn repeat_command(&self, folder: Option<&Path>) -> String {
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
        if let Some(folder) = folder.filter(|_| !self.working.placeholder_profile) {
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
