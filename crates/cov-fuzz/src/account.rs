//! The account of a command's work, and the one place where a verdict is drawn from it.
//!
//! Each command fills in what it was given, what it ran and what it left out. A pass needs work
//! that was done: an account with nothing in it is "could not check".

use std::fmt;

use serde::Serialize;

/// The verdict of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    /// The run did what it was asked to, and no input failed.
    Clean,
    /// An input fails.
    Findings,
    /// The run was cut short or cannot be trusted, whatever it found.
    Unchecked,
}

/// What a command was given, what it checked, and what it left out and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Account {
    /// The stored inputs that it was given.
    pub given: u64,
    /// Those of them that ran, each in a process of its own.
    pub checked: u64,
    /// The new inputs that a search ran.
    pub searched: u64,
    /// The failures that it saw: distinct ones in a run, and otherwise failing inputs.
    pub failures: usize,
    /// What it did not check.
    pub omissions: Vec<Omission>,
    /// What cut it short, or casts doubt on all that it did.
    pub errors: Vec<String>,
}

/// Something that a command did not check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Omission {
    /// Which kind of thing it is.
    pub kind: OmissionKind,
    /// The thing.
    pub what: String,
    /// Why it was not checked, and what to do about it.
    pub why: String,
    /// Whether the user chose this, by a flag or by a default that the manual states. If not, the
    /// verdict is [`Conclusion::Unchecked`].
    pub chosen: bool,
}

/// The kinds of [`Omission`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OmissionKind {
    /// Files or folders that were given, or named and not there.
    Files,
    /// The search for new inputs.
    Search,
    /// Code of the subject that no input ran, or whose coverage cannot be seen.
    Code,
    /// A way to fail that was not looked for, or whose cause is not known.
    Failures,
    /// The closing check by `llvm-cov`.
    Audit,
}

impl Account {
    /// The verdict.
    pub fn conclusion(&self) -> Conclusion {
        match self.failures {
            _ if !self.doubts().is_empty() => Conclusion::Unchecked,
            0 => Conclusion::Clean,
            _ => Conclusion::Findings,
        }
    }

    /// Why the verdict is [`Conclusion::Unchecked`], if it is.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = self.errors.clone();
        // An error explains the inputs after it, and so does a failure that ends the work.
        if doubts.is_empty() && self.failures == 0 {
            let Self { given, checked, searched, .. } = *self;
            if checked < given {
                doubts.push(format!("only {checked} of the {given} stored inputs were run"));
            } else if checked + searched == 0 {
                doubts.push("no input was run: none is stored, and none came of a search".into());
            }
        }
        let unchosen = self.omissions.iter().filter(|omission| !omission.chosen);
        doubts.extend(unchosen.map(Omission::to_string));
        doubts
    }

    /// Why the verdict is not [`Conclusion::Clean`].
    pub(crate) fn reasons(&self) -> Vec<String> {
        let failures = match self.failures {
            0 => None,
            1 => Some("1 distinct failure".to_owned()),
            count => Some(format!("{count} distinct failures")),
        };
        failures.into_iter().chain(self.doubts()).collect()
    }

    /// One account of the work on several targets. A doubt about any is a doubt about the whole,
    /// and what several have in common is said once.
    pub(crate) fn joined<'a>(parts: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        fn note<'a, T: PartialEq>(rows: &mut Vec<(T, Vec<&'a str>)>, row: T, name: &'a str) {
            match rows.iter_mut().find(|(known, _)| *known == row) {
                Some((_, names)) => names.push(name),
                None => rows.push((row, vec![name])),
            }
        }
        let (mut sum, mut errors, mut omissions) = (Self::default(), Vec::new(), Vec::new());
        for (name, mut part) in parts {
            part.omissions.drain(..).for_each(|it| note(&mut omissions, it, name));
            // Or the work on the others would make up for a target that had none.
            part.doubts().into_iter().for_each(|it| note(&mut errors, it, name));
            sum.given += part.given;
            sum.checked += part.checked;
            sum.searched += part.searched;
            sum.failures += part.failures;
        }
        let named = |names: Vec<&str>, text: &str| format!("{}: {text}", names.join(", "));
        sum.errors = errors.into_iter().map(|(error, names)| named(names, &error)).collect();
        let omissions = omissions.into_iter();
        sum.omissions =
            omissions.map(|(it, names)| Omission { what: named(names, &it.what), ..it }).collect();
        sum
    }

    /// Of a command that ran all its `inputs` for their coverage.
    pub(crate) fn of_coverage(
        inputs: usize,
        failures: usize,
        points: usize,
        mut omissions: Vec<Omission>,
    ) -> Self {
        omissions.extend((points == 0 && failures == 0).then(Omission::no_points));
        let inputs = inputs as u64;
        Self { given: inputs, checked: inputs, failures, omissions, ..Self::default() }
    }
}

impl Omission {
    pub(crate) fn chosen(kind: OmissionKind, what: impl ToString, why: impl ToString) -> Self {
        Self { kind, what: what.to_string(), why: why.to_string(), chosen: true }
    }

    pub(crate) fn unchosen(kind: OmissionKind, what: impl ToString, why: impl ToString) -> Self {
        Self { chosen: false, ..Self::chosen(kind, what, why) }
    }

    /// For a command whose result would be empty, or rest on nothing.
    pub(crate) fn no_points() -> Self {
        let why = "every input that passed was rejected by the target, or ran no code that counts";
        Self::unchosen(OmissionKind::Code, "no passing input reached a point", why)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.what, self.why)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_was_done_earns_a_pass() {
        let done = Account { given: 2, checked: 2, ..Account::default() };
        let chosen = Omission::chosen(OmissionKind::Audit, "the audit", "it was turned off");
        let unchosen = Omission { chosen: false, ..chosen.clone() };
        let rows = [
            (Account::default(), Conclusion::Unchecked),
            (Account { searched: 1, ..Account::default() }, Conclusion::Clean),
            (done.clone(), Conclusion::Clean),
            (Account { checked: 1, searched: 9, ..done.clone() }, Conclusion::Unchecked),
            (Account { checked: 1, failures: 1, ..done.clone() }, Conclusion::Findings),
            (Account { omissions: vec![chosen], ..done.clone() }, Conclusion::Clean),
            (Account { omissions: vec![unchosen], ..done.clone() }, Conclusion::Unchecked),
            (Account { failures: 1, errors: vec!["full".into()], ..done }, Conclusion::Unchecked),
        ];
        for (account, expected) in rows {
            assert_eq!(account.conclusion(), expected, "{account:?}");
        }
    }

    #[test]
    fn no_target_passes_by_the_work_on_another() {
        let clean = Account { searched: 5, ..Account::default() };
        let failed = Account { failures: 1, ..clean.clone() };
        let partial = Account { given: 2, checked: 1, ..clean.clone() };
        let join = |a: &Account, b: &Account| Account::joined([("a", a.clone()), ("b", b.clone())]);
        assert_eq!(join(&clean, &clean).conclusion(), Conclusion::Clean);
        assert_eq!(join(&clean, &failed).conclusion(), Conclusion::Findings);
        assert_eq!(
            join(&clean, &Account::default()).doubts(),
            ["b: no input was run: none is stored, and none came of a search"]
        );
        assert_eq!(join(&failed, &partial).conclusion(), Conclusion::Unchecked);
        assert_eq!(
            join(&partial, &partial).doubts(),
            ["a, b: only 1 of the 2 stored inputs were run"]
        );
    }
}
