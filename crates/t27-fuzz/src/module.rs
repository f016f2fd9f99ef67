//! Making a fixture of a user's own module.

use std::path::Path;
use std::time::{Duration, Instant};

use t27_gen::Choices;
use t27_lang::{Constructs, Overflow, Program};
use t27_oracle::{Case, Class, EngineName, Judgement};

use crate::check::LeftOut;
use crate::engines::Engines;
use crate::error::{Error, Result};
use crate::files;
use crate::fixture::{Fixture, Fixtures, Notes};
use crate::profile;
use crate::reduce::{Disagreement, LazySample, Lockstep, Reduced, SAMPLE, TriggerTest};
use crate::workers::Deadline;

/// What [`reduce`] or [`record`] made of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The module under a header that a run on the engines gave.
    pub fixture: Fixture,
    /// Whether the reducer had nothing left to try.
    pub minimal: bool,
    /// The open fixture that it is a case of.
    pub known: Option<String>,
    /// The guess at its trigger, if the file had none and was reduced to the end.
    pub trigger_test: Option<TriggerTest>,
}

/// Reduces a module that an engine gets wrong, for at most `time`. Gives nothing if all agree.
///
/// It never moves onto the trigger of an open one of `fixtures` that the module does not have.
/// Where several engines are wrong, it follows the one that a header names, or else the first.
/// `progress` hears of the best module after each round.
pub fn reduce(
    engines: &Engines,
    fixtures: &Fixtures,
    path: &Path,
    time: Duration,
    progress: &dyn Fn(&Program),
) -> Result<Option<Recorded>> {
    let deadline = Deadline::new(Instant::now(), Some(time));
    let Some((notes, disagreement, mut reduced)) = disagreement(engines, path)? else {
        return Ok(None);
    };
    let fixtures = &fixtures.shared_among(&engines.on_t27c_front_end());
    let open: Vec<_> = fixtures.open().collect();
    let mut lockstep = Lockstep::new(engines, &open);
    lockstep.add(disagreement.clone(), ());
    let mut over = Vec::new();
    while over.is_empty() && !deadline.has_passed() {
        lockstep.bests().for_each(progress);
        over = lockstep.round()?;
    }
    if let Some(((), last)) = over.into_iter().chain(lockstep.cut_short()).next() {
        // If not even the original failed again, what was first seen of it stands.
        reduced = Reduced { seen: last.seen.or(reduced.seen), ..last };
    }
    finish(engines, fixtures, path, &notes, &disagreement, &reduced).map(Some)
}

/// Gives a module, as it is, the header that a run on the engines calls for. Gives nothing if all
/// agree. The title, rule, triggers, cause and origin in a header that it already has are kept.
pub fn record(engines: &Engines, fixtures: &Fixtures, path: &Path) -> Result<Option<Recorded>> {
    let Some((notes, disagreement, whole)) = disagreement(engines, path)? else { return Ok(None) };
    let fixtures = &fixtures.shared_among(&engines.on_t27c_front_end());
    finish(engines, fixtures, path, &notes, &disagreement, &whole).map(Some)
}

fn disagreement(engines: &Engines, path: &Path) -> Result<Option<(Notes, Disagreement, Reduced)>> {
    let text = files::read(path, files::MAX_TEXT_BYTES)?;
    let (notes, body) = Notes::of_file(path, &text)?;
    // The whole text first, so that an error has the file's line.
    let strict = Program::parse(&text).and_then(|_| Program::parse(body));
    // Of a real spec, what its tests reach is written out as a module of its own.
    let spec = crate::check::case_of(path, &text);
    let whole = |_| Program::from_module(spec.program().map_err(Clone::clone)?.module());
    let program = strict.or_else(whole).map_err(|error| {
        Error::content(path, format!("the model cannot read it, so it cannot be reduced: {error}"))
    })?;
    if notes.wraps() && engines.limits.overflow != Overflow::Wrap {
        return Err(Error::content(
            path,
            "it was found with `--overflow wrap`, and needs that flag",
        ));
    }
    let mut case = Case::from(program.clone());
    if let Some(engine) = notes.engine() {
        if !engines.names().contains(&engine) {
            return Err(Error::content(
                path,
                format!("it is for the engine `{engine}`, which is not run"),
            ));
        }
        case = case.only_for([engine]);
    }
    engines.oracle.self_check()?;
    // The copy must have all of its invariants lowered, as a case must. A spec need not.
    let lacks_invariants =
        notes.engine().is_none() && !LeftOut::of(engines, &spec)?.invariants.is_empty();
    let original = || Ok::<_, Error>(engines.judge(std::slice::from_ref(&spec))?.remove(0));
    let first = lacks_invariants.then(original).transpose()?;
    if first.as_ref().is_some_and(|it| it.class == Class::Agree) {
        return Ok(None);
    }
    let judgement = engines.judge(&[case])?.remove(0);
    let Some(signature) = judgement.signatures().next() else {
        return match judgement.class {
            Class::Agree => {
                check_others(engines, &notes, path, program)?;
                check_original(path, first.map_or_else(original, Ok)?).map(|()| None)
            }
            _ => Err(Error::Unjudged(format!("`{}`: {judgement}", path.display()))),
        };
    };
    let disagreement = Disagreement::new(&program, signature, &judgement);
    let seen = judgement.opinion(&signature.engine).cloned();
    Ok(Some((
        notes,
        disagreement,
        Reduced { program, seen, minimal: false, rounds: 0, variants: Vec::new() },
    )))
}

/// That all agree on a copy, even one of the same text, says nothing of the file as written.
fn check_original(path: &Path, judgement: Judgement) -> Result<()> {
    match judgement {
        judgement if judgement.class == Class::Agree => Ok(()),
        judgement => Err(Error::Unjudged(format!(
            "`{}` cannot be reduced: the copy that stands alone agrees, but the file does not: {judgement}",
            path.display()
        ))),
    }
}

/// That the engine which a header names agrees says nothing of the others that were given.
fn check_others(engines: &Engines, notes: &Notes, path: &Path, program: Program) -> Result<()> {
    let Some(named) = notes.engine().filter(|_| engines.names().len() > 1) else { return Ok(()) };
    match engines.judge(&[program.into()])?.remove(0) {
        judgement if judgement.class == Class::Agree => Ok(()),
        judgement => Err(Error::Unjudged(format!(
            "`{}`: its header names `{named}`, which agrees, but not all engines do: {judgement}",
            path.display()
        ))),
    }
}

fn finish(
    engines: &Engines,
    fixtures: &Fixtures,
    path: &Path,
    notes: &Notes,
    disagreement: &Disagreement,
    reduced: &Reduced,
) -> Result<Recorded> {
    let signature = &disagreement.signature;
    let open: Vec<_> = fixtures.open().collect();
    let confirmed = reduced.confirm(engines, signature, &open)?.ok_or_else(|| {
        Error::Unjudged(format!("`{}`: this happened, but not again: {signature}", path.display()))
    })?;
    let known = fixtures.open().find(|fixture| fixture.explains(signature, &reduced.program));
    let cases = || sample(engines, &open, &signature.engine);
    let trigger_test = match notes.has_trigger() {
        true => None,
        false => reduced.trigger(engines, disagreement, &LazySample::new(None, &cases), &open)?,
    };
    Ok(Recorded {
        fixture: confirmed.fixture(&notes.clone().with_guess(trigger_test.as_ref()))?,
        trigger_test,
        minimal: reduced.minimal,
        known: known.map(|fixture| fixture.name().to_owned()),
    })
}

/// Some cases that avoid the `open` fixtures, and what `engine` makes of them.
fn sample(
    engines: &Engines,
    open: &[&Fixture],
    engine: &EngineName,
) -> Result<Vec<(Program, Judgement)>> {
    let profile = profile::derive(&[(engine.clone(), Constructs::default())], open)?;
    let program = |case| t27_gen::generate(&profile, &Choices::of_case(0, case)).program;
    let programs: Vec<_> = (0..SAMPLE.0).map(program).collect();
    let case = |program: &Program| Case::from(program.clone()).only_for([engine.clone()]);
    let judged = engines.judge(&programs.iter().map(case).collect::<Vec<_>>())?;
    Ok(programs.into_iter().zip(judged).collect())
}
