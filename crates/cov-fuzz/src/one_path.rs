//! A subject that every input takes down the same path.
//!
//! That is what a program looks like which exits before its work, or ignores its input, or hands
//! it to code with no coverage. Straight-line code looks the same, but leaves no line unrun.

use std::path::PathBuf;

use cov_exec::{CorpusProfile, FileCoverage, FunctionCoverage};

use crate::account::{Omission, OmissionKind};
use crate::error::{Error, Result};
use crate::target::Target;
use crate::{failure, listing};

/// Fewer inputs than this take one path as a matter of course.
const INPUTS_TO_REMARK: u64 = 10;

/// After this many, one path is no chance.
const INPUTS_TO_REFUSE: u64 = 100;

/// A number of inputs for which one path is worth a remark.
#[derive(Clone, Copy)]
pub(crate) struct Enough(u64);

impl Enough {
    pub(crate) fn of(inputs: u64) -> Option<Self> {
        (inputs >= INPUTS_TO_REMARK).then_some(Self(inputs))
    }
}

/// What was not checked, if these inputs, whose points nobody has read, all pass by one path. They
/// are run again until two differ, which as a rule is at once.
pub(crate) fn of_files(target: &Target, files: &[PathBuf]) -> Result<Option<Omission>> {
    let Some(inputs) = Enough::of(files.len() as u64) else { return Ok(None) };
    let (supervisor, mut first) = (target.supervisor(target.timeout), None::<CorpusProfile>);
    for file in files {
        let (input, _) = listing::read_input(file)?;
        let profile = CorpusProfile::collect(&target.subject, &supervisor, [input])?;
        if !profile.failed().is_empty() {
            return Err(Error::failed_again(file));
        }
        if first.as_ref().is_some_and(|first| first.points() != profile.points()) {
            return Ok(None);
        }
        first.get_or_insert(profile);
    }
    Ok(first.and_then(|path| omission(target, &path, inputs)))
}

/// What was not checked, now that so many `inputs` have all taken the path of this one.
pub(crate) fn of_input(target: &Target, input: &[u8], inputs: Enough) -> Result<Option<Omission>> {
    let path =
        CorpusProfile::collect(&target.subject, &target.supervisor(target.timeout), [input])?;
    if !path.failed().is_empty() {
        return Err(Error::failed_again(format!("\"{}\"", failure::shown(input)).as_ref()));
    }
    Ok(omission(target, &path, inputs))
}

/// What was not checked, now that so many `inputs` have all taken this `path`.
pub(crate) fn omission(
    target: &Target,
    path: &CorpusProfile,
    Enough(inputs): Enough,
) -> Option<Omission> {
    let (files, is_fuzz_target) = (path.files(), target.is_fuzz_target());
    let unrun = files.iter().find_map(|file| {
        let line = first_unrun_line(file).or(first_uncalled(file).filter(|_| !is_fuzz_target))?;
        Some(format!("{}:{line} never ran", file.source))
    });
    let entered = files.iter().filter(|file| file.lines.iter().any(|(_, count)| *count > 0));
    // A library that is never called is absent from the map.
    let has_more = files.len() > 1 || is_fuzz_target && target.subject.has_library_code();
    let stayed_in_one = entered.count() == 1 && has_more;
    let evidence = unrun.or(stayed_in_one.then(|| "only the program's own file ran".into()));

    let what = format!("no input reached more than the first, of {inputs}");
    let dependency = "a dependency does the work, name it in a campaign's `dependency-roots`";
    let omission = match evidence {
        // In a cargo-fuzz target every dependency counts already.
        None if is_fuzz_target => return None,
        None => Omission::chosen(OmissionKind::Code, what, format!("if {dependency}")),
        Some(evidence) if inputs < INPUTS_TO_REFUSE || target.allow_one_path => {
            Omission::chosen(OmissionKind::Code, what, evidence)
        }
        Some(evidence) => {
            let advice = if is_fuzz_target { String::new() } else { format!("If {dependency}. ") };
            let why = format!(
                "{evidence}. The subject may exit before its work, or need a valid input in \
                     the corpus. {advice}If one path is right, say so with --allow-one-path"
            );
            Omission::unchosen(OmissionKind::Code, what, why)
        }
    };
    Some(omission)
}

/// Of the functions that were entered. A line is taken for that of the innermost one around it.
fn first_unrun_line(file: &FileCoverage) -> Option<u32> {
    let was_entered = |line: u32| {
        let function = file.functions.iter().rfind(|it| (it.line..=it.last_line).contains(&line));
        function.is_some_and(|function| function.count > 0)
    };
    let unrun = file.lines.iter().filter(|(_, count)| *count == 0);
    unrun.map(|&(line, _)| line).find(|&line| was_entered(line))
}

/// A function beside `main` that was never entered. After an `exit` in a callee the rest of its
/// caller counts as run, so this is all that shows. Closures are often for errors alone.
fn first_uncalled(file: &FileCoverage) -> Option<u32> {
    let is_uncalled = |it: &&FunctionCoverage| it.count == 0 && !it.name.contains("{closure");
    file.functions.iter().find(|it| it.count > 0 && it.name.ends_with("::main"))?;
    file.functions.iter().find(is_uncalled).map(|function| function.line)
}
