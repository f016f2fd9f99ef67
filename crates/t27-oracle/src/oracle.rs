//! Running a batch on every engine.

use std::sync::Arc;

use t27_lang::Overflow;

use crate::case::Case;
use crate::engine::Engine;
use crate::error::Error;
use crate::incident::Incident;
use crate::judgement::{Answer, Judgement};
use crate::limits::Limits;
use crate::name::{EngineName, Role};
use crate::self_check;

/// Judges cases on the model and on a list of other engines. Threads may share one.
#[derive(Clone, Debug)]
pub struct Oracle {
    engines: Vec<Arc<dyn Engine>>,
}

impl Oracle {
    /// An oracle that holds these engines against the model. The model need not be listed.
    pub fn new(engines: impl IntoIterator<Item = Arc<dyn Engine>>) -> Result<Self, Error> {
        let mut listed: Vec<Arc<dyn Engine>> = Vec::new();
        for engine in engines {
            if listed.iter().any(|earlier| earlier.name() == engine.name()) {
                return Err(Error::DuplicateEngine(engine.name()));
            }
            listed.push(engine);
        }
        // The model's agreement with itself would pass for a second opinion.
        listed.retain(|engine| engine.role() != Role::Model);
        Ok(Self { engines: listed })
    }

    /// The engines, without the model.
    pub fn engines(&self) -> &[Arc<dyn Engine>] {
        &self.engines
    }

    /// The number of cases to give [`judge`](Self::judge) at once, where there are that many.
    pub fn batch_size(&self) -> usize {
        self.engines.iter().map(|engine| engine.batch_size()).max().unwrap_or(1)
    }

    /// Checks that every engine passes a trivial test and fails a false one. Call it before a run,
    /// so that a broken tool gives one message and not a finding for each case.
    pub fn self_check(&self) -> Result<(), Error> {
        self.engines.iter().try_for_each(|engine| {
            self_check::run(engine.as_ref()).and_then(|()| engine.self_check())
        })
    }

    /// What has gone wrong with each engine, since this was last called, that no judgement need
    /// show. Ask after the last batch: a crash among these is a finding.
    pub fn take_incidents(&self) -> Vec<(EngineName, Incident)> {
        let own = |engine: &Arc<dyn Engine>| {
            let name = engine.name();
            engine.take_incidents().into_iter().map(move |incident| (name.clone(), incident))
        };
        self.engines.iter().flat_map(own).collect()
    }

    /// Gives one judgement a case, in order. Each engine runs the cases that are meant for it.
    pub fn judge(&self, cases: &[Case], limits: Limits) -> Result<Vec<Judgement>, Error> {
        let mut answers: Vec<Vec<Answer<'_>>> = cases.iter().map(|_| Vec::new()).collect();
        for engine in &self.engines {
            let (name, role) = (engine.name(), engine.role());
            let (batch, slots): (Vec<&Case>, Vec<_>) =
                cases.iter().zip(&mut answers).filter(|(case, _)| case.is_for(&name)).unzip();
            if batch.is_empty() {
                continue;
            }
            if limits.overflow == Overflow::Wrap && !engine.conventions().can_wrap {
                return Err(Error::CannotWrap(name));
            }
            let outcomes = engine.run(&batch, limits)?;
            if outcomes.len() != batch.len() {
                let cause =
                    format!("it gave {} outcomes for {} cases", outcomes.len(), batch.len());
                return Err(Error::Broken { engine: name, cause });
            }
            for (slot, outcome) in slots.into_iter().zip(outcomes) {
                let (unpromised, conventions) = (engine.unpromised_traps(), engine.conventions());
                slot.push(Answer { engine: name.clone(), role, unpromised, conventions, outcome });
            }
        }
        let judge = |(case, answers)| Judgement::new(case, limits, answers);
        Ok(cases.iter().zip(answers).map(judge).collect())
    }
}
