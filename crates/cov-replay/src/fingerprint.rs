//! What makes two failures the same.

use std::fmt;
use std::path::Path;

use cov_exec::{Class, Execution, Exit, Location, Panic, Subject, Symptoms};
use serde::{Deserialize, Serialize};
use signal_hook::consts::SIGABRT;

use crate::{message, site};

/// 64 bits: no run has enough findings for two to share them.
const ID_DIGITS: usize = 16;

/// The lines of source in which a panic's format string is looked for.
const CALL_LINES: usize = 12;

/// A longer source file is generated, and is not searched for a format string.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// All that a sanitizer says when it has mapped more than it may.
const SANITIZERS_LIMIT: &str = "common_flags()->mmap_limit_mb";

/// How a run failed, without what is particular to one input or one machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    kind: FailureKind,
    site: Option<String>,
    detail: String,
}

/// The kinds of failure. Two failures of different kinds are never the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FailureKind {
    /// A panic on any thread, whether it unwound or aborted.
    Panic,
    /// SIGABRT, with no other cause given.
    Abort,
    /// Another signal.
    Signal,
    /// A thread overflowed its stack.
    StackOverflow,
    /// An exit code that is not one of the campaign's successes.
    ExitCode,
    /// The run passed its deadline.
    Timeout,
    /// The run passed its memory limit, or said that an allocation failed.
    MemoryExhaustion,
    /// The supervisor saw another resource run out.
    ResourceExhaustion,
    /// A caller's check did not hold.
    Property,
    /// A sanitizer reported a fault, whatever the exit.
    Sanitizer,
}

/// Whether `stderr` holds the report of a panic. Text can be cut short or be an echo of the input,
/// so a supervisor does better to ask [`Ending::has_fault`](cov_exec::Ending::has_fault).
pub fn has_panic(stderr: &[u8]) -> bool {
    Symptoms::in_text(stderr).panic.is_some()
}

impl Fingerprint {
    /// How a run of `subject` failed, or `None` if it succeeded.
    pub fn of(execution: &Execution, subject: &Subject) -> Option<Fingerprint> {
        let exit = execution.exit();
        match execution.class() {
            Class::Success => None,
            Class::Timeout => Some(Fingerprint::plain(FailureKind::Timeout, "")),
            Class::ResourceExhaustion if exit != Exit::MemoryLimit => {
                Some(Fingerprint::plain(FailureKind::ResourceExhaustion, exit))
            }
            _ => {
                let (stderr, candidate) = (execution.stderr_tail(), execution.candidate());
                Some(Fingerprint::of_symptoms(
                    exit,
                    stderr,
                    execution.symptoms(),
                    candidate,
                    subject,
                ))
            }
        }
    }

    /// What the exit and the standard hook's words at the end of standard error make of a failure.
    /// A replay file may record this for one that has a more exact fingerprint.
    pub(crate) fn coarse(failed: &Execution, subject: &Subject) -> Fingerprint {
        let (exit, stderr) = (failed.exit(), failed.stderr_tail());
        if matches!(exit, Exit::TimedOut | Exit::CpuLimit) {
            return Fingerprint::plain(FailureKind::Timeout, "");
        }
        let mut symptoms = Symptoms::default();
        symptoms.panic = Symptoms::in_text(stderr).panic.filter(|panic| panic.thread.is_some());
        Fingerprint::of_symptoms(exit, stderr, &symptoms, failed.candidate(), subject)
    }

    /// Whether this is a sanitizer's report that was placed only by offsets, and `now` is of its kind.
    pub(crate) fn is_placed_by(&self, now: &Fingerprint) -> bool {
        let is_bare = self.site().is_some_and(|site| site.starts_with("+0x"));
        let has_line = now.site().is_some_and(|site| site.contains(':'));
        is_bare && has_line && (self.kind, &self.detail) == (now.kind, &now.detail)
    }

    /// The fingerprint of a failure that no [`Execution`] records, such as one in a process that
    /// runs many inputs: `subject` ended so on `candidate`, with this on standard error.
    pub fn of_failure(
        exit: Exit,
        stderr: &[u8],
        candidate: &[u8],
        subject: &Subject,
    ) -> Fingerprint {
        Fingerprint::of_symptoms(exit, stderr, &Symptoms::in_text(stderr), candidate, subject)
    }

    fn of_symptoms(
        exit: Exit,
        stderr: &[u8],
        symptoms: &Symptoms,
        candidate: &[u8],
        subject: &Subject,
    ) -> Fingerprint {
        let stderr = String::from_utf8_lossy(stderr);
        let aborted = exit == Exit::Signal(SIGABRT);
        let said = |words| aborted && stderr.contains(words);
        if said("fatal runtime error: stack overflow") {
            return Fingerprint::plain(FailureKind::StackOverflow, "");
        }
        let was_refused = said("memory allocation of ") && said(" bytes failed");
        if exit == Exit::MemoryLimit || was_refused || said(SANITIZERS_LIMIT) {
            return Fingerprint::plain(FailureKind::MemoryExhaustion, "");
        }
        // No panic ends in another signal, so one that was reported before it was caught.
        let may_be_panic = aborted || !matches!(exit, Exit::Signal(_));
        let panic = symptoms.panic.as_ref().filter(|_| may_be_panic);
        // What a panic leaves behind is no leak of its own.
        if let Some(report) = &symptoms.sanitizer
            && (panic.is_none() || report.sanitizer != "LeakSanitizer")
        {
            return Fingerprint {
                kind: FailureKind::Sanitizer,
                site: site::of_report(report, subject),
                detail: format!("{}: {}", report.sanitizer, report.kind),
            };
        }
        match (panic, exit) {
            (Some(panic), _) => Fingerprint::of_panic(panic, candidate, subject),
            _ if aborted => Fingerprint::plain(FailureKind::Abort, ""),
            (None, Exit::TimedOut | Exit::CpuLimit) => Fingerprint::plain(FailureKind::Timeout, ""),
            (None, Exit::Signal(_)) => Fingerprint::plain(FailureKind::Signal, exit),
            (None, _) => Fingerprint::plain(FailureKind::ExitCode, exit),
        }
    }

    fn plain(kind: FailureKind, detail: impl ToString) -> Fingerprint {
        Fingerprint { kind, site: None, detail: detail.to_string() }
    }

    fn of_panic(panic: &Panic, candidate: &[u8], subject: &Subject) -> Fingerprint {
        let Some(Location { ref file, line, column, .. }) = panic.location else {
            return Fingerprint::plain(FailureKind::Panic, "");
        };
        // Cargo names a member's files from the workspace's folder, and all others in full.
        let path = Path::new(file);
        let under_root = path.is_absolute().then(|| subject.locate(path)).flatten();
        let name = under_root.as_ref().map_or(site::portable(file).into(), ToString::to_string);

        let sources = (0..subject.map().files().len()).filter_map(|index| subject.source(index));
        let calls: Vec<String> = sources
            .filter(|source| {
                source.location().ends_with(path) || under_root.as_ref() == Some(source)
            })
            .filter_map(|source| source_from(source.location(), line, column))
            .collect();
        let input = subject.ready().campaign().encode(candidate);
        Fingerprint {
            kind: FailureKind::Panic,
            site: Some(format!("{name}:{line}:{column}")),
            detail: message::shape(&panic.message, &calls, &input),
        }
    }

    /// The failure of a caller's check. Name the property, and leave out the values that broke it.
    pub fn property(name: impl Into<String>) -> Fingerprint {
        Fingerprint { kind: FailureKind::Property, site: None, detail: name.into() }
    }

    /// The kind of failure.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// Where a panic was raised: `FILE:LINE:COLUMN`, with no absolute path. For a sanitizer's
    /// report without lines, a function or offsets in the binary.
    pub fn site(&self) -> Option<&str> {
        self.site.as_deref()
    }

    /// A panic's message without its values, a sanitizer's words for a fault, a property's name,
    /// or the exit code or signal.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// A short hash in hexadecimal, for the name of a file.
    pub fn id(&self) -> String {
        let fields = [self.kind.name(), self.site().unwrap_or_default(), &self.detail];
        blake3::hash(fields.join("\0").as_bytes()).to_hex()[..ID_DIGITS].into()
    }
}

/// Source that cannot be read masks no values. That can split a finding, and never loses one.
fn source_from(path: &Path, line: usize, column: usize) -> Option<String> {
    let text = storage::read_text(path, MAX_SOURCE_BYTES).ok()?;
    let lines = text.lines().skip(line.checked_sub(1)?).take(CALL_LINES);
    // rustc counts a tab as four columns.
    let call = lines.collect::<Vec<_>>().join("\n").replace('\t', "    ");
    Some(call.chars().skip(column.checked_sub(1)?).collect())
}

impl FailureKind {
    fn name(self) -> &'static str {
        match self {
            FailureKind::Panic => "panic",
            FailureKind::Abort => "abort",
            FailureKind::Signal => "signal",
            FailureKind::StackOverflow => "stack overflow",
            FailureKind::ExitCode => "exit code",
            FailureKind::Timeout => "timeout",
            FailureKind::MemoryExhaustion => "memory exhaustion",
            FailureKind::ResourceExhaustion => "resource exhaustion",
            FailureKind::Property => "property",
            FailureKind::Sanitizer => "sanitizer report",
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One line: "panic at parser/src/lex.rs:41:9: attempt to add with overflow".
impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(site) = &self.site {
            write!(f, " at {}", printable(site))?;
        }
        if !self.detail.is_empty() {
            write!(f, ": {}", printable(&self.detail))?;
        }
        Ok(())
    }
}

/// Text from a subject or a file, without the characters that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c| safe_text::is_unsafe(c) || c == '\t', "\u{fffd}")
}
