//! Candidates proposed by a mutation loop inside the target.

use std::time::Duration;

use cov_cargo::{Plan, Scout};
use cov_exec::PointSet;

use super::{Allowance, Batch, Claim, Shape, Source};
use crate::error::Result;
use crate::target::Target;

pub(crate) struct Scouting(Scout);

impl Scouting {
    pub(crate) fn start(
        target: &Target,
        plan: &Plan,
        seed: u64,
        tokens: &[Vec<u8>],
        shape: Shape,
    ) -> Result<Self> {
        let settings = cov_cargo::Settings::new(seed)
            .max_len(shape.max_len)
            .only_ascii(shape.only_ascii)
            .timeout(target.timeout)
            .memory_limit(target.memory_limit)
            .dictionary(tokens.to_vec());
        let settings = target.expected.messages().fold(settings, cov_cargo::Settings::expecting);
        Ok(Self(Scout::start(plan, settings)?))
    }
}

impl Source for Scouting {
    fn triage(&mut self, inputs: &[Vec<u8>], allowance: Allowance) -> Result<Batch> {
        let report = self.0.triage(inputs, allowance.into())?;
        Ok(batch(report.consumed() as u64, &report))
    }

    fn propose(&mut self, allowance: Allowance) -> Result<Batch> {
        let report = self.0.search(allowance.into())?;
        Ok(batch(report.executions(), &report))
    }

    /// A fresh process has judged them already, so only a failure is news.
    fn share(&mut self, inputs: &[Vec<u8>], allowance: Allowance) -> Result<Batch> {
        let mut batch = self.triage(inputs, allowance)?;
        batch.candidates.retain(|(claim, _)| *claim != Claim::Novel);
        Ok(batch)
    }

    fn finish(&mut self) -> Result<Batch> {
        Ok(batch(0, &self.0.finish()?))
    }

    fn settle(&mut self, frontier: &PointSet, timeout: Duration) {
        self.0.set_timeout(timeout);
        self.0.settle(frontier);
    }

    fn hints(&self) -> Vec<Vec<u8>> {
        self.0.hints()
    }

    fn live_cpu_time(&self) -> Duration {
        // It has none once it has ended.
        self.0.cpu_time().unwrap_or_default()
    }
}

impl From<Allowance> for cov_cargo::Allowance {
    fn from(allowance: Allowance) -> Self {
        let sized = Self::new(allowance.executions).bytes(allowance.bytes);
        allowance.until.into_iter().fold(sized, Self::until)
    }
}

fn batch(inputs: u64, report: &cov_cargo::Report) -> Batch {
    let proposals = report.proposals().iter().map(|input| (Claim::Novel, input.clone()));
    let suspects =
        report.suspects().iter().map(|it| (Claim::Suspect(it.clone()), it.input().into()));
    Batch {
        inputs,
        executions: report.executions(),
        bytes: report.bytes(),
        // A proposal can spend a budget and end the run, and no failure may be left behind.
        candidates: suspects.chain(proposals).collect(),
    }
}
