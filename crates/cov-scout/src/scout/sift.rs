//! From a batch that reached something new to the inputs that did it.

use super::runner::{Measured, Outcome, Panic};
use super::{Scout, Stop};
use crate::wire::{self, Entry, Event};

/// How many inputs that passed before are run again after a panic.
const WITNESSES: usize = 2;
/// Beyond this many sites, messages are taken to quote the input, and only the place counts.
const MAX_SITES: usize = 256;
/// The most runs spent on shortening one find.
const TRIM_RUNS: usize = 200;

/// Whether finds are shortened. The user's own files are proposed as they are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finds {
    Trimmed,
    Whole,
}

type Moved = Vec<(u32, i64)>;

impl Scout {
    /// Runs the inputs, and keeps those that reach a form first. Says whether any seemed to.
    pub(super) fn sift(&mut self, inputs: &[&[u8]], finds: Finds) -> Result<bool, Stop> {
        if let [input] = inputs {
            return self.try_alone(input, finds);
        }
        let gauge = self.sought();
        let Measured { outcomes, mut moved } = self.runner.measure(&gauge, inputs)?;
        self.report_panics(inputs, &outcomes)?;
        if moved.is_empty() {
            return Ok(false);
        }
        let those = |passed: bool| -> Vec<&[u8]> {
            let judged = inputs.iter().zip(&outcomes);
            judged.filter(|(_, o)| (**o == Outcome::Passed) == passed).map(|(i, _)| *i).collect()
        };
        let (passed, others) = (those(true), those(false));
        // What the others reached does not count, and a run cut short even makes counts lie.
        if others.len() > passed.len() {
            moved = self.measure_again(&moved, &passed)?;
        } else if !others.is_empty() {
            moved = less(&moved, &self.measure_again(&moved, &others)?);
        }
        moved.retain(|&(_, count)| count > 0);
        self.bisect(&passed, moved.clone(), finds)?;
        self.report_vanished(&passed, &moved)?;
        Ok(!moved.is_empty())
    }

    fn measure_again(&mut self, moved: &Moved, inputs: &[&[u8]]) -> Result<Moved, Stop> {
        let gauge = self.runner.counters.narrow_gauge(moved.iter().map(|&(form, _)| form));
        Ok(self.runner.measure(&gauge, inputs)?.moved)
    }

    /// Only first halves are run: what is left of a count is the second half's.
    fn bisect(&mut self, inputs: &[&[u8]], mut moved: Moved, finds: Finds) -> Result<(), Stop> {
        moved.retain(|&(form, count)| count > 0 && self.pool.is_sought(form));
        match inputs {
            _ if moved.is_empty() => Ok(()),
            [] => Ok(()),
            [input] => self.try_alone(input, finds).map(drop),
            _ => {
                let (first, second) = inputs.split_at(inputs.len() / 2);
                let by_first = self.measure_again(&moved, first)?;
                let by_second = less(&moved, &by_first);
                self.bisect(first, by_first, finds)?;
                self.bisect(second, by_second, finds)
            }
        }
    }

    fn try_alone(&mut self, input: &[u8], finds: Finds) -> Result<bool, Stop> {
        let Some(mut entry) = self.profile(input)? else { return Ok(false) };
        let mut new: Vec<u32> = self.new_forms(&entry).collect();
        if new.is_empty() {
            return Ok(false);
        }
        if finds == Finds::Trimmed && !self.breeder.has_hooks() {
            match self.trim(input, &new) {
                Ok(Some(short))
                    if new.iter().all(|form| short.forms.binary_search(form).is_ok()) =>
                {
                    new = self.new_forms(&short).collect();
                    entry = short;
                }
                Ok(_) | Err(Stop::Spent) => {}
                Err(stop) => return Err(stop),
            }
        }
        // The host hears first: a find that only the journal knew of would never be confirmed.
        self.tell(&Event::Found { input: entry.input.clone(), forms: new })?;
        self.keep(entry)?;
        Ok(true)
    }

    fn new_forms(&self, entry: &Entry) -> impl Iterator<Item = u32> {
        entry.forms.iter().copied().filter(|&form| self.pool.is_sought(form))
    }

    /// All that an input reaches, if it passes.
    fn profile(&mut self, input: &[u8]) -> Result<Option<Entry>, Stop> {
        self.runner.counters.mark(&self.everything)?;
        let before = self.runner.counters.sum();
        let Measured { outcomes, moved } = self.runner.measure(&self.everything, &[input])?;
        let cost = self.runner.counters.sum().wrapping_sub(before);
        self.report_panics(&[input], &outcomes)?;
        let reached = moved.iter().filter(|&&(form, n)| n > 0 && !self.pool.is_resting(form));
        let forms = reached.map(|&(form, _)| form).collect();
        Ok((outcomes == [Outcome::Passed]).then(|| Entry { input: input.to_vec(), forms, cost }))
    }

    /// Deletes ever smaller parts of `input`, as long as it still reaches `forms`.
    fn trim(&mut self, input: &[u8], forms: &[u32]) -> Result<Option<Entry>, Stop> {
        let gauge = self.runner.counters.narrow_gauge(forms.iter().copied());
        let mut best = input.to_vec();
        let (mut size, mut end) = (best.len().div_ceil(2), best.len());
        for _ in 0..TRIM_RUNS {
            if end == 0 {
                (size, end) = (size / 2, best.len());
            }
            if size == 0 || end == 0 {
                break;
            }
            let start = end.saturating_sub(size);
            let shorter = [&best[..start], &best[end..]].concat();
            let Measured { outcomes, moved } = self.runner.measure(&gauge, &[&shorter])?;
            self.report_panics(&[&shorter], &outcomes)?;
            let reached = moved.iter().filter(|(_, count)| *count > 0).count();
            if outcomes == [Outcome::Passed] && reached == forms.len() {
                best = shorter;
            }
            end = start;
        }
        if best.len() < input.len() { self.profile(&best) } else { Ok(None) }
    }

    fn report_panics(&mut self, inputs: &[&[u8]], outcomes: &[Outcome]) -> Result<(), Stop> {
        let mut panics = inputs.iter().zip(outcomes).filter_map(|(input, outcome)| match outcome {
            Outcome::Panicked(panic) => Some((input, panic)),
            _ => None,
        });
        let Some((input, panic)) = panics.next() else { return Ok(()) };
        self.report_panic(input, panic)?;
        // The first panic may have poisoned a lock, and the others may be its echoes.
        for _ in 0..WITNESSES {
            let Some(witness) = self.pool.any(&mut self.random) else { break };
            match self.runner.run(&[&witness.input]) {
                Ok(outcomes) if matches!(outcomes[..], [Outcome::Panicked(_)]) => {
                    return Err(Stop::Spoiled);
                }
                Ok(_) => {}
                Err(Stop::Spent) => break,
                Err(stop) => return Err(stop),
            }
        }
        panics.try_for_each(|(input, panic)| self.report_panic(input, panic))
    }

    fn report_panic(&mut self, input: &[u8], panic: &Panic) -> Result<(), Stop> {
        let mut site = panic.site();
        if self.sites.len() >= MAX_SITES && !self.sites.contains_key(&site) {
            site.words.clear();
        }
        let is_told = self.runner.told.take_if(|told| *told == site).is_some();
        let count = self.sites.entry(site).or_default();
        *count += 1;
        if is_told {
            self.has_news = true;
        } else if wire::is_reported(*count) {
            self.tell(&panic.event(input))?;
        }
        Ok(())
    }

    /// Lazy initialisation, a thread or chance reached these forms. They rest, so that they do not
    /// set off a bisection in each batch.
    fn report_vanished(&mut self, inputs: &[&[u8]], moved: &Moved) -> Result<(), Stop> {
        let mut forms = Vec::new();
        for &(form, _) in moved {
            if self.pool.is_sought(form) {
                let strikes = self.vanishings.entry(form).or_default();
                *strikes += 1;
                forms.extend((*strikes == 1).then_some(form));
                self.pool.rest(form, *strikes, self.runner.total.runs);
                self.sought = None;
            }
        }
        if !forms.is_empty() {
            let inputs = inputs.iter().map(|input| input.to_vec()).collect();
            self.tell(&Event::Vanished { inputs, forms })?;
        }
        Ok(())
    }
}

/// Both lists are ordered by form.
fn less(whole: &Moved, part: &Moved) -> Moved {
    let of_part = |form| part.binary_search_by_key(&form, |&(form, _)| form).map(|at| part[at].1);
    whole.iter().map(|&(form, count)| (form, count - of_part(form).unwrap_or(0))).collect()
}
