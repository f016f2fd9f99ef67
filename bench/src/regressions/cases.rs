//! The cases of a run as files, and what t27c's optimiser does to them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use supervisor::Job;
use t27_gen::{Choices, Profile, generate};
use xtask::child::succeed;
use xtask::workspace;

use super::list::PASSES;
use super::{Lab, in_parallel};
use crate::program::Run;

/// A case that agrees without a regression.
pub(super) struct Case {
    pub(super) number: u64,
    pub(super) file: PathBuf,
    zig: Vec<u8>,
}

/// What `t27c gen` prints, which is nothing if it refuses the file.
pub(super) fn zig_of(t27c: &Path, file: &Path) -> Result<Vec<u8>> {
    Ok(Job::new(t27c).arg("gen").arg(file).run()?.stdout)
}

impl Case {
    pub(super) fn is_changed_by(&self, t27c: &Path) -> Result<bool> {
        Ok(zig_of(t27c, &self.file)? != self.zig)
    }
}

impl Lab<'_> {
    /// The cases of `clean` that agree, and for each pass the percentage of default cases whose Zig
    /// is another without it. They are generated here, since a process for each would cost more.
    pub(super) fn cases(&self, clean: &Run) -> Result<(Vec<Case>, [f64; PASSES.len()])> {
        let profile: Profile = toml::from_str(&workspace::read(clean.profile_file())?)?;
        let source = |profile, number| generate(profile, &Choices::of_case(clean.seed, number));
        let theirs = workspace::read(&self.macroonz.write_case(clean, 0, self.folder)?)?;
        ensure!(
            theirs == source(&profile, 0).program.source(),
            "that program has another generator"
        );
        // Without a build under test, no case ignores a trigger.
        let mut lanes = profile.lanes().to_vec();
        lanes.iter_mut().for_each(|lane| lane.may_ignore.clear());
        let default = Profile::new(lanes)?;

        let numbers: Vec<_> = (0..clean.cases).collect();
        let made = in_parallel(self.jobs, &numbers, |&number| {
            let (case, file) =
                (source(&profile, number), self.folder.join(format!("case{number}.t27")));
            let usual = case.ignored.is_some().then(|| source(&default, number));
            fs::write(&file, usual.as_ref().unwrap_or(&case).program.source())?;
            let passes =
                Job::new(&self.healthy).arg("passes").arg(&file).args(PASSES.map(|it| it.0));
            let passes = String::from_utf8(succeed(&passes)?.stdout)?;
            fs::write(&file, case.program.source())?;
            let zig = zig_of(&self.healthy, &file)?;
            let is_faithful = zig == zig_of(&self.macroonz.t27c, &file)?;
            ensure!(
                is_faithful,
                "our build of t27c differs from the published one on case {number}"
            );
            Ok((Case { number, file, zig }, passes))
        })?;
        let shares = PASSES.map(|(name, ..)| {
            let changed = made.iter().filter(|(_, passes)| passes.lines().any(|it| it == name));
            100.0 * changed.count() as f64 / made.len() as f64
        });
        let cases = made.into_iter().map(|(case, _)| case);
        Ok((cases.filter(|case| clean.agrees_on(case.number)).collect(), shares))
    }
}
