//! What a command on a target does not check, for its account.

use std::path::Path;

use cov_exec::{BlindSpot, PointSet, Sanitizer};

use super::{PANICKED, Target, nearby};
use crate::account::{Omission, OmissionKind};
use crate::error::shown;
use crate::failure;

const ONLY_BY_TEXT: &str = "the binary is stripped, or shares its standard library";

const REJECTED: &str = "the target returns `Corpus::Reject`, or can make no value of the bytes";

impl Target {
    /// What no command on it will look for.
    pub(crate) fn omissions(&self) -> Vec<Omission> {
        let others =
            [self.unseen_children(), self.unseen_peaks(), self.unseen_reuse(), self.failed_probe()];
        let others = others.into_iter().flatten().collect();
        [self.unseen_panics(), self.unseen_by_sanitizer(), others].concat()
    }

    /// What only a fresh process shows, and so no input that a scout keeps to itself.
    pub(crate) fn unseen_by_scouts(&self) -> Option<Omission> {
        let what = "leaks, on inputs that reach nothing new";
        let why = "they are looked for at the end of a process";
        (self.looks_for_leaks && self.is_fuzz_target())
            .then(|| Omission::chosen(OmissionKind::Failures, what, why))
    }

    /// Only a parent learns how its child ended.
    fn unseen_children(&self) -> Option<Omission> {
        let forks = || cov_cargo::reached_fork(&self.subject, &self.subject.all_points()).is_some();
        let why = "only the report of a panic or a sanitizer on standard error shows one";
        let why = match self.is_fuzz_target() {
            true => format!("{why}, and in a search only on inputs that reach something new"),
            false => why.to_owned(),
        };
        let what = "failures of the processes that it starts, unless it passes them on";
        (self.subject.starts_programs() || self.subject.has_sanitizer() && forks())
            .then(|| Omission::chosen(OmissionKind::Failures, what, why))
    }

    /// A fuzz target reports its own peak.
    fn unseen_peaks(&self) -> Option<Omission> {
        let least = supervisor::least_visible_peak().unwrap_or(u64::MAX);
        (!self.is_fuzz_target() && self.memory_limit < least).then(|| {
            let what = format!("brief peaks of memory below {} MiB", least >> 20);
            let why = "the kernel does not tell them from our own. Raise --memory-mib";
            Omission::chosen(OmissionKind::Failures, what, why)
        })
    }

    fn unseen_reuse(&self) -> Option<Omission> {
        let mib = Sanitizer::Address.small_quarantine(self.memory_limit);
        let what = format!("uses after free, once {} MiB have been freed", mib?);
        let why = "the sanitizer has no room to watch more. Leave --memory-mib at its default";
        self.is_sanitized.then(|| Omission::chosen(OmissionKind::Failures, what, why))
    }

    /// `command`, with the variable without which it would not look for leaks as this one does.
    pub(crate) fn with_variables(&self, command: &str) -> String {
        let asks = self.looks_for_leaks && self.is_sanitized;
        format!("{}{command}", if asks { "ASAN_OPTIONS=detect_leaks=1 " } else { "" })
    }

    /// The user gave no such input, so it is a finding only in a search.
    fn failed_probe(&self) -> Option<Omission> {
        let what = format!("the input \"{}\"", failure::shown(self.failing_probe.as_ref()?));
        let why = "the binary failed on it, when it was asked whether it takes its input";
        Some(Omission::chosen(OmissionKind::Failures, what, why))
    }

    fn unseen_by_sanitizer(&self) -> Vec<Omission> {
        let rows = [
            (
                self.subject.has_own_allocator(),
                "errors on the heap, and memory that is never touched, unless the allocator \
                 calls malloc",
                "a sanitizer watches only malloc, and the program has a #[global_allocator], or \
                 exports all its symbols. Leave that out of this build",
            ),
            (
                !self.is_sanitized,
                "memory that is never touched",
                "the build has a sanitizer of its own. Use --sanitizer address in its place",
            ),
        ];
        let rows = rows.into_iter().filter(|row| row.0 && self.subject.has_sanitizer());
        rows.map(|(_, what, why)| Omission::chosen(OmissionKind::Failures, what, why)).collect()
    }

    fn unseen_panics(&self) -> Vec<Omission> {
        let omission = |what, why| vec![Omission::chosen(OmissionKind::Failures, what, why)];
        if self.subject.ready().campaign().success_codes().contains(&PANICKED) {
            omission("panics", format!("{PANICKED} is a success code"))
        } else if !self.subject.sees_every_panic() {
            omission("panics that it survives and that print no place", ONLY_BY_TEXT.into())
        } else {
            Vec::new()
        }
    }

    /// Its code whose coverage cannot be seen.
    pub(crate) fn blind_spots(&self) -> Vec<Omission> {
        let omission = |spot: &BlindSpot| Omission {
            chosen: spot.is_chosen(),
            ..Omission::chosen(OmissionKind::Code, spot.what(), spot.why())
        };
        self.subject.blind_spots().iter().map(omission).chain(self.rewritten()).collect()
    }

    fn rewritten(&self) -> Option<Omission> {
        let bodies = cov_cargo::rewritten_functions(&self.subject);
        let (file, line) = bodies.first()?;
        let more = if bodies.len() > 1 {
            format!(", and {} more", bodies.len() - 1)
        } else {
            String::new()
        };
        let what = format!(
            "the coverage of the function at {}:{line}{more}",
            shown(&nearby(file.clone()))
        );
        let why = "rustc records none where a macro has rewritten the body, so the search is blind \
                   there. Move the body into a plain function";
        Some(Omission::chosen(OmissionKind::Code, what, why))
    }

    /// Its own `unsafe` code, if no sanitizer watches that: among these points, or else anywhere.
    pub(crate) fn unchecked_unsafe(&self, reached: Option<&PointSet>) -> Option<Omission> {
        let all = (!self.subject.has_sanitizer()).then(|| self.subject.all_points())?;
        let points = reached.unwrap_or(&all);
        let how = if reached.is_some() { "the run reached" } else { "there is some at" };
        let unread = || {
            let how = "a file that cannot be read may have some, such as at";
            cov_cargo::reached_unread(&self.subject, points).map(|point| (how, point))
        };
        let found = cov_cargo::reached_unsafe(&self.subject, points).map(|point| (how, point));
        let place = match found.or_else(unread) {
            Some((how, at)) => format!("{how} {}/{}:{}", at.root(), at.path(), at.line()),
            None => {
                let file = cov_cargo::generated_unsafe(&self.subject)?;
                format!(
                    "a macro or a build script makes some that has no points, from {}",
                    shown(&nearby(file))
                )
            }
        };
        let why = format!("{place}. Use --sanitizer address");
        Some(Omission::chosen(OmissionKind::Failures, "memory errors in unsafe code", why))
    }

    /// What a search that reached these points can miss, since it [grants](Target::fails_if_granted)
    /// all allocations only to the inputs that it keeps.
    pub(crate) fn unchecked_refusals(&self, reached: &PointSet) -> Option<Omission> {
        let reached = (!self.subject.has_sanitizer()).then_some(reached)?;
        let point = cov_cargo::reached_try_reserve(&self.subject, reached)?;
        let (root, path, line) = (point.root(), point.path(), point.line());
        let what = "allocations far past the memory limit, by inputs that reach nothing new";
        let why = format!("{root}/{path}:{line} handles their refusal. Use --sanitizer address");
        Some(Omission::chosen(OmissionKind::Failures, what, why))
    }

    /// What stays open although the input in `file` passes.
    pub(crate) fn shows_no_fix(&self, file: &Path) -> Option<Omission> {
        let unsanitized = || (!self.subject.has_sanitizer()).then_some(file);
        failure::shows_no_fix(file)
            .or_else(|| failure::needs_leak_check(file).filter(|_| !self.looks_for_leaks))
            .or_else(|| failure::needs_its_limit(self, file))
            .or_else(|| failure::needs_sanitizer(unsanitized()?))
    }

    /// That these inputs pass only because the target rejects them.
    pub(crate) fn rejection(inputs: impl ToString) -> Omission {
        Omission::chosen(OmissionKind::Files, inputs, REJECTED)
    }

    /// That it has rejected so many of the inputs that passed. To reject all of them is no pass.
    pub(crate) fn rejection_among(rejected: usize, passing: usize) -> Option<Omission> {
        match rejected {
            0 => None,
            _ if rejected < passing => Some(Self::rejection(format!("{rejected} of the inputs"))),
            _ => Some(Omission::unchosen(OmissionKind::Files, "every input", REJECTED)),
        }
    }
}
