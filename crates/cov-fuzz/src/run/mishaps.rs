//! The tally of what went wrong once, and may be a busy machine's doing.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::account::{Omission, OmissionKind};
use crate::error::{Result, shown};
use crate::report::Warning;

/// What became of a mishap.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Occurrence {
    /// The first of its kind, or one at the same moment.
    First,
    /// Its kind has come again, so the machine is no longer the likely cause.
    Repeat,
}

#[derive(Default)]
pub(super) struct Mishaps(Vec<Mishap>);

struct Mishap {
    warning: Warning,
    /// Those that met it at its first moment.
    workers: Vec<usize>,
    first: Instant,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Warning,
    Finding,
    /// It fails the run, though it cannot be laid at the subject's door.
    Unexplained,
    /// The same, and the first time already: no machine causes it, though an earlier panic may.
    Certain,
}

impl Mishaps {
    /// Counts one, whose kind gets the fate `if_repeated` when it comes again. One stall of the
    /// machine hits all workers, so what another meets `within` this time is the same mishap.
    pub(super) fn meet(
        &mut self,
        title: String,
        if_repeated: Fate,
        (worker, within): (usize, Duration),
        save: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Occurrence> {
        let Some(known) = self.0.iter_mut().find(|known| known.warning.title == title) else {
            let warning = Warning { title, file: save()?, hits: 1 };
            let fate = if if_repeated == Fate::Certain { if_repeated } else { Fate::Warning };
            self.0.push(Mishap { warning, workers: vec![worker], first: Instant::now(), fate });
            return Ok(Occurrence::First);
        };
        known.warning.hits += 1;
        let is_together = !known.workers.contains(&worker) && known.first.elapsed() < within;
        if is_together && if_repeated != Fate::Certain {
            known.workers.push(worker);
            return Ok(Occurrence::First);
        }
        if known.fate != Fate::Certain {
            known.fate = if_repeated;
        }
        Ok(Occurrence::Repeat)
    }

    /// All that have not become findings.
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let open = self.0.iter().filter(|mishap| mishap.fate != Fate::Finding);
        open.map(|mishap| mishap.warning.clone()).collect()
    }

    pub(super) fn unexplained(&self) -> impl Iterator<Item = Omission> {
        self.0.iter().filter_map(|mishap| {
            let Warning { title, file, hits } = &mishap.warning;
            let why = match mishap.fate {
                Fate::Warning | Fate::Finding => return None,
                Fate::Unexplained => {
                    "the subject may be the cause, as when a leak takes all the machine's memory"
                }
                Fate::Certain => {
                    "it is no expected panic, and needs what earlier inputs left behind, which \
                     may be the work of an expected one"
                }
            };
            let what = if *hits == 1 { title.clone() } else { format!("{title} {hits} times") };
            let why = format!("{why}. The first input was {}", shown(file));
            Some(Omission::unchosen(OmissionKind::Failures, what, why))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stall_that_hits_two_workers_is_no_repeat() {
        let mut mishaps = Mishaps::default();
        let mut meet = |worker, within| {
            mishaps.meet("stall".into(), Fate::Finding, (worker, within), || Ok("file".into()))
        };
        assert_eq!(meet(0, Duration::MAX).unwrap(), Occurrence::First);
        assert_eq!(meet(1, Duration::MAX).unwrap(), Occurrence::First);
        assert_eq!(meet(1, Duration::MAX).unwrap(), Occurrence::Repeat);
        assert_eq!(meet(2, Duration::ZERO).unwrap(), Occurrence::Repeat);
        assert_eq!(meet(0, Duration::MAX).unwrap(), Occurrence::Repeat);
        assert!(mishaps.warnings().is_empty());
    }
}
