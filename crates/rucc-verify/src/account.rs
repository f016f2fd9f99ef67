//! The account of a run: what it was given, what it proved, and what it left out and why.
//!
//! [`Account::standing`] is the one place that says whether a run passes. It counts what was
//! done, so a step that was forgotten or cut short is a failure.

mod discover;
mod file;
mod folder;
mod left_out;
mod selection;
mod standing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use file::FileAccount;
pub use left_out::{LeftOut, Omission};
pub use standing::Standing;

use crate::{Diagnostic, Error, Report, Solver};

/// All that some paths stand for, and what has become of it.
///
/// ```
/// use rucc_verify::{Account, Solver, Standing};
///
/// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/rules/cases/right-shift");
/// let mut account = Account::of([folder]);
/// assert_eq!(account.standing(), Standing::Unchecked);
///
/// account.prove(&Solver::find()?)?;
/// assert_eq!(account.standing(), Standing::Proved);
/// assert!(account.left_out().is_empty() && account.warnings().is_empty());
/// # Ok::<(), rucc_verify::Error>(())
/// ```
#[derive(Debug)]
pub struct Account {
    given: Vec<PathBuf>,
    files: Vec<FileAccount>,
    passed_over: Vec<LeftOut>,
    failures: Vec<(Standing, String)>,
}

impl Account {
    /// Finds and reads the rule files and their models, and proves nothing yet. A path is a rule
    /// file, `FILE:LINE`, or a folder, which stands for the `*.rules` directly in it.
    pub fn of(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Account {
        let given: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        let (files, passed_over) = discover::discover(&given);
        let mut account = Account { given, files, passed_over, failures: Vec::new() };
        if account.files.is_empty() {
            account.refuse("found no rule file, so nothing is proved");
        }
        account
    }

    /// Gives its verdict to each rule that could be read. What is refused is no error: ask
    /// [`standing`](Self::standing).
    pub fn prove(&mut self, solver: &Solver) -> Result<(), Error> {
        self.files_mut().try_for_each(|file| file.prove_with(solver, |_, _| {}))
    }

    /// Records a check of the caller's own that the rules did not pass.
    pub fn refuse(&mut self, message: impl Into<String>) {
        self.failures.push((Standing::Refused, message.into()));
    }

    /// Records something that the caller could not do.
    pub fn fail(&mut self, message: impl Into<String>) {
        self.failures.push((Standing::Unchecked, message.into()));
    }

    /// Whether the run passes.
    pub fn standing(&self) -> Standing {
        let left_out = self.left_out().into_iter().filter_map(|it| it.why().standing());
        let against: Vec<_> = (self.failures.iter().map(|failure| failure.0))
            .chain(self.files.iter().filter_map(FileAccount::failure))
            .chain(left_out)
            .collect();
        let queried: usize = self.files.iter().map(FileAccount::queried).sum();
        match self.rules() {
            _ if against.contains(&Standing::Unchecked) => Standing::Unchecked,
            _ if !against.is_empty() => Standing::Refused,
            0 => Standing::Refused,
            all if self.discharged() == all => Standing::Proved,
            all if self.discharged() + self.bounded() == all => Standing::Bounded,
            all if queried == all => Standing::Queried,
            _ => Standing::Unchecked,
        }
    }

    /// The paths, as they were given.
    pub fn given(&self) -> &[PathBuf] {
        &self.given
    }

    /// The rule files that the paths stand for, sorted.
    pub fn files(&self) -> &[FileAccount] {
        &self.files
    }

    /// The same, to be taken up one by one.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut FileAccount> {
        self.files.iter_mut()
    }

    /// Whether `path`, under any name, is a file that the run reads: a rule file, a model, what
    /// that includes, or the manifest that says where from.
    pub fn reads(&self, path: impl AsRef<Path>) -> bool {
        let path = selection::resolved(path.as_ref());
        self.files.iter().flat_map(FileAccount::inputs).any(|it| selection::resolved(it) == path)
    }

    /// How many rules were found and chosen.
    pub fn rules(&self) -> usize {
        self.files.iter().map(|file| file.rules().len()).sum()
    }

    /// How many of them are proved at their own width.
    pub fn discharged(&self) -> usize {
        self.reports().map(Report::discharged).sum()
    }

    /// How many have only a bounded proof.
    pub fn bounded(&self) -> usize {
        self.reports().map(Report::bounded).sum()
    }

    /// How many of either kind a second solver has confirmed.
    pub fn confirmed(&self) -> usize {
        let outcomes = self.reports().flat_map(Report::outcomes);
        outcomes.filter(|outcome| outcome.confirmed_by().is_some()).count()
    }

    /// What the paths name or hold, and has no verdict.
    pub fn left_out(&self) -> Vec<LeftOut> {
        let files = self.files.iter().filter_map(FileAccount::left_out);
        self.passed_over.iter().cloned().chain(files).collect()
    }

    /// The failures that belong to no file.
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.failures.iter().map(|(_, message)| message.as_str())
    }

    /// What went wrong and changes no verdict, such as a cache that cannot be written.
    pub fn warnings(&self) -> Vec<&str> {
        let mut all: Vec<_> = self.reports().flat_map(Report::warnings).map(|it| &**it).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The [`lints`](Report::lints) of all files, with one for each place.
    pub fn lints(&self) -> Vec<&Diagnostic> {
        let mut places = BTreeSet::new();
        let place =
            |it: &Diagnostic| (selection::resolved(it.span().path()), it.span().range().start);
        self.reports().flat_map(Report::lints).filter(|it| places.insert(place(it))).collect()
    }

    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.files.iter().filter_map(FileAccount::known)
    }
}
