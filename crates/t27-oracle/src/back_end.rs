//! What `gen-c` and `gen-rust` share: t27c's output goes through a compiler, many files at once,
//! and each test runs in a process of its own.

mod batch;
mod stop;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use supervisor::{Job, Scratch};
use t27_lang::Construct;

use crate::case::Case;
use crate::emptied::Printed;
use crate::engine::ToolBuild;
use crate::error::Error;
use crate::limits::Limits;
use crate::outcome::{Outcome, TestOutcome};
use crate::sites::Outline;
use crate::t27c::{Place, T27c};
use stop::Stop;
pub(crate) use stop::Traps;

/// Starts the name of each file of a batch. No t27 program has a use for this word.
pub(crate) const STEM: &str = "t27case";

/// What a build must leave in its folder.
pub(crate) const EXECUTABLE: &str = "batch";

/// The compiler of the language that one of t27c's back ends prints.
pub(crate) trait Compiler {
    /// Of the files that it compiles.
    const EXTENSION: &str;
    /// What the back end has no translation for.
    const LACKS: &[Construct];
    /// The messages of its executables.
    const TRAPS: Traps;
    /// The word before the name of an entry, where that is defined.
    const BEFORE_ENTRY: &str;

    fn tool(&self) -> &ToolBuild;

    /// What t27c is given for a source. Every statement stays on its line.
    fn input(source: &str) -> String {
        source.to_owned()
    }

    /// For each of a source's tests, the function of `output` that runs it, if there is one.
    fn entries(tests: &[&str], output: &str) -> Vec<Option<String>>;

    /// What the files that are built with `output` must have in common with it. It gives nothing
    /// if `output` would change the others.
    fn shared_part(_output: &str) -> Option<Vec<&str>> {
        Some(Vec::new())
    }

    /// The part of an error's message that does not depend on the other files.
    fn own_part(message: &str) -> &str {
        message
    }

    /// The build of [`EXECUTABLE`] from these files, which are in `folder`. Given a number, that
    /// runs that one of all the files' entries, and prints what [`Stop`] reads.
    fn build(&self, files: &[&File], folder: &Path) -> Result<Job, Error>;

    /// The compilation of one file as its user would do it, since a batch can hide a fault in one that
    /// a person wrote. If that gives a program that runs the file's tests, it is left at `program`.
    fn build_alone(&self, file: &File, folder: &Path, program: &Path) -> Job;
}

/// t27c's output for one case.
pub(crate) struct File {
    /// The file's name without its extension, which is also fit to be an identifier.
    pub(crate) stem: String,
    pub(crate) text: String,
    /// The functions to call, one a test.
    pub(crate) entries: Vec<String>,
    /// Whether a person wrote its case.
    is_written: bool,
    /// Whether a test may see what another stored, if all run in one process.
    shares_state: bool,
}

/// One of t27c's back ends, and the compiler for its output.
#[derive(Clone, Debug)]
pub(crate) struct BackEnd<C> {
    pub(crate) t27c: T27c,
    pub(crate) compiler: C,
    /// Whether it has run a test yet.
    pub(crate) proven: Arc<AtomicBool>,
}

/// A case that t27c has translated.
struct Translated<'a> {
    case: &'a Case,
    /// What t27c was given.
    input: String,
    /// Where it was given that.
    path: PathBuf,
    /// The names of the tests that the file has entries for.
    tests: Vec<String>,
    file: File,
}

impl<C: Compiler> BackEnd<C> {
    pub(crate) fn new(t27c: T27c, compiler: C) -> Self {
        Self { t27c, compiler, proven: Arc::default() }
    }

    pub(crate) fn tools(&self) -> Vec<ToolBuild> {
        vec![self.t27c.tool.clone(), self.compiler.tool().clone()]
    }

    pub(crate) fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let scratch = Scratch::new()?;
        let folder = scratch.path();
        let translated = (cases.iter().enumerate())
            .map(|(index, case)| self.translate(case, index, folder, limits))
            .collect::<Result<Vec<_>, _>>()?;
        let files: Vec<&File> = translated.iter().flatten().map(|case| &case.file).collect();
        let mut runs = batch::run(&self.compiler, &self.t27c, &files, folder, limits)?.into_iter();
        let outcome = |case: Result<Translated<'_>, Outcome>| match case {
            Ok(case) => match runs.next().expect("each file has a run") {
                Ok(stops) => self.outcome(&case, stops, limits),
                Err(outcome) => Ok(outcome),
            },
            Err(outcome) => Ok(outcome),
        };
        translated.into_iter().map(outcome).collect()
    }

    fn translate<'a>(
        &self,
        case: &'a Case,
        index: usize,
        folder: &Path,
        limits: Limits,
    ) -> Result<Result<Translated<'a>, Outcome>, Error> {
        if let Some(unsupported) = case.lacking(C::LACKS).filter(|_| !case.despite_lacks) {
            return Ok(Err(unsupported));
        }
        let (stem, input) = (format!("{STEM}{index}"), C::input(case.source()));
        let path = case.place(folder, &stem)?;
        let output = self.t27c.translate(&input, &path, limits)?;
        Ok(output.map(|text| {
            let outline = Outline::new(case.source());
            let names = names(outline.tests(), case.is_written);
            let entries = C::entries(&names.iter().map(String::as_str).collect::<Vec<_>>(), &text);
            // A test without an entry is missing from the outcome, and so counts as dropped.
            let (tests, entries) = names
                .into_iter()
                .zip(entries)
                .filter_map(|(name, entry)| Some((name, entry?)))
                .unzip();
            let has_globals =
                case.program().ok().is_none_or(|it| it.constructs().contains(Construct::VarGlobal));
            let shares_state = has_globals && outline.tests().len() > 1;
            let file = File { stem, text, entries, is_written: case.is_written, shares_state };
            Translated { case, input, path, tests, file }
        }))
    }

    /// The t27 outcome of a file's tests.
    fn outcome(
        &self,
        case: &Translated<'_>,
        stops: Vec<Stop>,
        limits: Limits,
    ) -> Result<Outcome, Error> {
        let place =
            |stop: &Stop| Place { index: stop.site(), is_assert_eq: stop.unequal().is_some() };
        let places: Vec<_> = stops.iter().map(place).collect();
        let lines = self.t27c.lines(&case.input, &case.file.text, &places, &case.path, limits)?;
        let ends =
            stops.iter().zip(lines).map(|(stop, line)| stop.end(C::TRAPS, &case.file.text, line));
        let printed = Printed::new(&case.file.text);
        let test = |((name, entry), end): ((&String, &String), _)| {
            printed.mark(TestOutcome::new(name.clone(), end), case.case, [C::BEFORE_ENTRY, entry])
        };
        let tests: Result<_, _> =
            case.tests.iter().zip(&case.file.entries).zip(ends).map(test).collect();
        Ok(tests.map_or_else(|outcome| outcome, Outcome::Ran))
    }
}

/// The names of these tests as the model has them. In a spec, the second of one name is `NAME__dup2`.
fn names(tests: &[&str], is_written: bool) -> Vec<String> {
    let name =
        |(at, test): (usize, &&str)| match tests[..=at].iter().filter(|it| *it == test).count() {
            nth @ 2.. if is_written => format!("{}__dup{nth}", unescaped(test)),
            _ => unescaped(test),
        };
    tests.iter().enumerate().map(name).collect()
}

/// A test's name as the model has it, from its text between the quotes.
fn unescaped(name: &str) -> String {
    name.split(r"\\").map(|part| part.replace(r#"\""#, "\"")).collect::<Vec<_>>().join(r"\")
}
