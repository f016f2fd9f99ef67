//! The coverage campaign, as the guide of a differential run.

use std::path::Path;
use std::sync::Mutex;

use cov_corpus::SeedPack;
use t27_fuzz::{CaseId, Guidance, Guide};
use t27_gen::{Choices, Generated, Profile};

use crate::frontier::{Frontier, Seen};
use crate::lock::lock;
use crate::pack::PackFile;
use crate::schedule::Schedule;
use crate::{Compiler, Error, parts};

/// Keeps the choices whose program adds a point in the compiler, and varies them.
///
/// Its seed pack is saved whenever an input is kept, so a run that is killed loses no point.
pub struct CoverageGuide {
    compiler: Compiler,
    file: PackFile,
    /// The last run's, until this one has begun.
    pack: Option<SeedPack>,
    campaign: Option<Campaign>,
}

struct Campaign {
    frontier: Frontier,
    schedule: Mutex<Schedule>,
    /// Resumed inputs on which the compiler fails today. They stay in the pack, since it may be
    /// mended tomorrow. The lock also orders the saves.
    failing: Mutex<Vec<Vec<u8>>>,
    resumed: u64,
    resumed_points: u64,
    notes: Vec<String>,
}

impl CoverageGuide {
    /// A guide that resumes the seed pack at `corpus`, if there is one, and saves its own there.
    pub fn open(compiler: Compiler, corpus: impl AsRef<Path>) -> Result<CoverageGuide, Error> {
        let (file, pack) = PackFile::open(corpus.as_ref())?;
        Ok(CoverageGuide { compiler, file, pack, campaign: None })
    }

    fn campaign(&self) -> &Campaign {
        self.campaign.as_ref().expect("a run begins its guide before any case")
    }

    /// Gives the number of inputs in the pack.
    fn save(&self) -> Result<u64, Error> {
        let Campaign { frontier, failing, .. } = self.campaign();
        let failing = lock(failing);
        let inputs = frontier.inputs();
        let pack =
            SeedPack::new(frontier.subject.ready().campaign(), inputs.iter().chain(&*failing));
        pack.save_as(&self.file.path)?;
        Ok(pack.inputs().len() as u64)
    }
}

impl Guide for CoverageGuide {
    fn begin(&mut self, profile: &Profile) -> Result<(), t27_fuzz::Error> {
        let frontier = Frontier::new(&self.compiler, profile)?;
        let (mut schedule, mut failing, mut notes) = (Schedule::default(), Vec::new(), Vec::new());
        let inputs: Vec<_> = self.pack.iter().flat_map(SeedPack::inputs).collect();
        for input in &inputs {
            let choices = Choices::from_bytes(input.to_vec());
            let generated = t27_gen::generate(profile, &choices);
            frontier.generator.expect(&choices, &generated);
            match frontier.observe_seed(&choices)? {
                Seen::New(points) | Seen::Known(points) => {
                    schedule.learn(&choices, &generated.decisions, &points);
                }
                Seen::Failed => failing.push(input.to_vec()),
            }
            schedule.judge_again(choices);
        }
        let made_by = self.pack.as_ref().and_then(SeedPack::encoder).map(|made| made.version());
        if let Some(version) = made_by.filter(|&version| version != t27_gen::VERSION) {
            notes.push(format!(
                "the corpus is from version {version} of the generator and this is version {}, \
                 so its programs will differ",
                t27_gen::VERSION
            ));
        }
        if !failing.is_empty() {
            notes.push(format!("the compiler fails on {} of the resumed inputs", failing.len()));
        }
        frontier.mark();
        self.campaign = Some(Campaign {
            resumed: inputs.len() as u64,
            resumed_points: frontier.points(),
            schedule: Mutex::new(schedule),
            failing: Mutex::new(failing),
            frontier,
            notes,
        });
        Ok(())
    }

    fn choose(&self, case: CaseId) -> Choices {
        lock(&self.campaign().schedule).next(case)
    }

    fn learn(&self, choices: &Choices, generated: &Generated) -> Result<(), t27_fuzz::Error> {
        let Campaign { frontier, schedule, .. } = self.campaign();
        frontier.generator.expect(choices, generated);
        let seen = frontier.observe(choices)?;
        if let Seen::New(points) | Seen::Known(points) = &seen {
            lock(schedule).learn(choices, &generated.decisions, points);
        }
        if let Seen::New(_) = seen {
            self.save()?;
        }
        Ok(())
    }

    fn end(&self) -> Result<Guidance, t27_fuzz::Error> {
        let campaign = self.campaign();
        let mut guidance = campaign.frontier.guidance()?;
        guidance.kept = self.save()?;
        // JSON holds only text.
        guidance.corpus = self.file.path.to_string_lossy().into_owned().into();
        (guidance.resumed, guidance.resumed_points) = (campaign.resumed, campaign.resumed_points);
        guidance.notes.extend_from_slice(&campaign.notes);
        if let left @ 1.. = lock(&campaign.schedule).not_judged_again() {
            let note = format!("the run ended before it judged {left} of the resumed inputs again");
            guidance.notes.push(note);
        }
        guidance.reach = match campaign.frontier.profile() {
            Ok(sum) => Some(parts::reach_of(&sum.files())),
            Err(Error::Interrupted) => None,
            Err(error) => return Err(error.into()),
        };
        Ok(guidance)
    }
}
