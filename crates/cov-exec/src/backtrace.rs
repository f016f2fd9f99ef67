//! Where in its own source a subject was when it failed.
//!
//! A [`Stack`] is addresses in the program. They come from a sanitizer's report, from samples of a
//! hang, or from one more run of the input under `ptrace`, in which `unwind` walks the stack at the
//! fatal signal. A panic is such a signal too, in the [tripwire](crate::tripwire). So the subject
//! needs no handler or hook, and prints nothing. `symbols` then turns addresses into [`Frame`]s.

mod symbols;
mod unwind;

use std::fmt;

use signal_hook::consts::{SIGABRT, SIGSEGV};
use supervisor::Exit;

use crate::{Error, Execution, SanitizerReport, SourceFile, Subject, Supervisor, trial};
pub(crate) use symbols::Symbols;
pub(crate) use unwind::{Registers, Unwinder};

/// The function around the body of a `fuzz_target!`. It and its callers are not the user's.
const HARNESS: &str = "::__macroonz_call";

/// The calls in the program itself, innermost first, as addresses in its file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stack {
    addresses: Vec<u64>,
    /// Whether it goes on past the frames that were read.
    is_cut: bool,
}

/// The calls that led to a failure, as far as they lie under a root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    frames: Vec<Frame>,
    is_cut: bool,
}

/// One call, which may have been inlined. It displays as `function at root/path:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The path of its function, without generic arguments.
    pub function: String,
    /// Its file.
    pub source: SourceFile,
    /// Its line, from 1; or 0 where the compiler has kept none.
    pub line: u32,
    /// Its column, likewise.
    pub column: u32,
}

impl Backtrace {
    /// Innermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Whether the stack was hundreds of calls deep, and only its inner end is here.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// The first stack of a report that gives its frames as offsets in the subject's binary.
    pub fn of_report(report: &SanitizerReport, subject: &Subject) -> Backtrace {
        let lines = report.text.lines().map(str::trim_start);
        let frames = lines.skip_while(|line| !line.starts_with("#0 "));
        let name = subject.program().file_name().unwrap_or_default().to_string_lossy();
        let mark = format!("/{name}+0x");
        let offset = |frame: &str| {
            u64::from_str_radix(frame.split_once(&mark)?.1.split(')').next()?, 16).ok()
        };
        let addresses = frames.take_while(|line| line.starts_with('#')).filter_map(offset);
        Backtrace::of_stack(&Stack { addresses: addresses.collect(), is_cut: false }, subject)
    }

    fn of_stack(stack: &Stack, subject: &Subject) -> Backtrace {
        let mut frames = subject.0.symbols.frames(subject, &stack.addresses);
        let harness = frames.iter().position(|frame| frame.function.ends_with(HARNESS));
        frames.truncate(harness.unwrap_or(frames.len()));
        for frame in &mut frames {
            if let Some((_, inner)) = frame.function.split_once(HARNESS) {
                let closure = ["::{closure#0}", "::{{closure}}"];
                let inner = closure.iter().find_map(|it| inner.strip_prefix(it)).unwrap_or(inner);
                frame.function = format!("fuzz_target!{inner}");
            }
        }
        Backtrace { frames, is_cut: stack.is_cut }
    }

    /// From the innermost function that every sample is in, which is the one that never returns.
    fn of_samples(samples: &[Stack], subject: &Subject) -> Backtrace {
        let mut samples: Vec<_> =
            samples.iter().map(|stack| Backtrace::of_stack(stack, subject)).collect();
        // One that was taken in the kernel's own code, or in a stub of the linker's, has no frames.
        samples.retain(|sample| !sample.frames.is_empty());
        let Some(mut last) = samples.pop() else { return Backtrace::default() };
        let is_in_all = |frame: &Frame| {
            let has_it = |it: &Backtrace| it.frames.iter().any(|f| f.function == frame.function);
            samples.iter().all(has_it)
        };
        let start = last.frames.iter().position(is_in_all).unwrap_or(last.frames.len());
        last.frames.drain(..start);
        last
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.function, self.source)?;
        let known = [self.line, self.column].into_iter().take_while(|&number| number > 0);
        known.into_iter().try_for_each(|number| write!(f, ":{number}"))
    }
}

impl Subject {
    /// Where a run of this subject failed. After a panic or a signal, that takes one more process,
    /// which is not charged.
    ///
    /// It has no frames without [`Build::backtraces`](crate::Build::backtraces), where `ptrace` is
    /// forbidden or the processor is not x86-64, for a mere exit code, for a limit other than
    /// [own time](crate::Limits::by_own_time), or if the failure does not come again.
    pub fn backtrace(
        &self,
        supervisor: &dyn Supervisor,
        failed: &Execution,
    ) -> Result<Backtrace, Error> {
        let symptoms = failed.symptoms();
        if let Some(report) = &symptoms.sanitizer {
            return Ok(Backtrace::of_report(report, self));
        }
        let (signal, panic) = match (failed.exit(), &symptoms.panic) {
            // The abort is only the runtime's answer to the fault.
            (Exit::Signal(SIGABRT), _) if has_overflowed(failed.stderr_tail()) => (SIGSEGV, None),
            (Exit::Signal(signal), _) if signal != SIGABRT => (signal, None),
            (_, Some(panic)) => (SIGABRT, Some(panic)),
            (Exit::Signal(_), None) => (SIGABRT, None),
            _ => return Ok(Backtrace::of_samples(&failed.samples, self)),
        };
        let stack = trial::trace(self, supervisor.limits(), failed.candidate(), signal, panic)?;
        Ok(Backtrace::of_stack(&stack.unwrap_or_default(), self))
    }
}

fn has_overflowed(stderr: &[u8]) -> bool {
    memchr::memmem::find(stderr, b"fatal runtime error: stack overflow").is_some()
}
