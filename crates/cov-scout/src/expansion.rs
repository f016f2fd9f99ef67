//! What the macros expand to: the `main` of a target.

use std::any::Any;
use std::cell::Cell;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, panic, process, thread};

use crate::target::Action;
pub use crate::target::{Call, Cross, Mutate, Target};
use crate::{Corpus, memory, scout, stack, wire};

/// The target was never reached.
const COULD_NOT_RUN: i32 = 2;

/// What a target has until it says otherwise.
pub mod no_hooks {
    /// No `fuzz_mutator!`.
    pub const __MACROONZ_MUTATOR: Option<super::Mutate> = None;
    /// No `fuzz_crossover!`.
    pub const __MACROONZ_CROSSOVER: Option<super::Cross> = None;
}

/// What a hand-written `rust_fuzzer_test_input` returns.
pub trait Returned {
    /// As libFuzzer takes it.
    fn verdict(self) -> Corpus;
}

impl Returned for () {
    fn verdict(self) -> Corpus {
        Corpus::Keep
    }
}

impl Returned for i32 {
    fn verdict(self) -> Corpus {
        if self == -1 { Corpus::Reject } else { Corpus::Keep }
    }
}

/// Runs one input, from the file named or else from standard input; or serves the host.
pub fn main(target: Target) -> i32 {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let print = |action| read_stdin().map(|input| once(target, &input, action));
    let result = match arguments.as_slice() {
        [flag, folder] if flag == wire::SCOUT_FLAG => scout::serve(target, Path::new(folder)),
        [flag] if flag == wire::HOOKS_FLAG => name_hooks(target),
        [flag] if flag == wire::SHOW_FLAG => print(Action::Print),
        [flag] if flag == wire::BRIEF_FLAG => print(Action::PrintOnOneLine),
        [] => read_stdin().and_then(|input| run(target, &input)),
        [file] => fs::read(file).and_then(|input| run(target, &input)),
        _ => Err(io::Error::other("give one file, or an input on standard input")),
    };
    // Rust's own `main`, which would do this, is not there.
    let _ = io::stdout().flush();
    result.map_or_else(
        |error| {
            let _ = writeln!(io::stderr(), "cannot run the target with {arguments:?}: {error}");
            COULD_NOT_RUN
        },
        |()| 0,
    )
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    Ok(input)
}

fn name_hooks(target: Target) -> io::Result<()> {
    let names =
        [target.mutator.map(|_| "fuzz_mutator"), target.crossover.map(|_| "fuzz_crossover")];
    names.into_iter().flatten().try_for_each(|name| writeln!(io::stdout(), "{name}"))
}

fn run(target: Target, bytes: &[u8]) -> io::Result<()> {
    // With no spare capacity, so that a sanitizer sees a read past its end.
    let bytes = &*Box::<[u8]>::from(bytes);
    if env::var_os(wire::STACK_PROBE).is_some() {
        return stack::probe(|| once(target, bytes, Action::Run));
    }
    once(target, bytes, Action::Run);
    Ok(())
}

thread_local! {
    /// `exit` drops the thread-locals of the thread that calls it.
    static IN_TARGET: ExitGuard = const { ExitGuard(Cell::new(false)) };
}

/// Tells the user of an exit while it is set.
struct ExitGuard(Cell<bool>);

impl Drop for ExitGuard {
    fn drop(&mut self) {
        if !self.0.get() {
            return;
        }
        // A hook or a destructor may exit in the course of a panic.
        let words = if thread::panicking() { failed(wire::EXITED) } else { wire::EXITED.into() };
        // The host goes by what is missing, so a failure to write makes no pass.
        let _ = io::stderr().write_all(words.as_bytes());
    }
}

/// What to say when a panic ends the process, and `how`. Only a host that expects panics asks.
fn failed(how: &str) -> String {
    let is_asked = env::var_os(wire::PAST_PANICS).is_some() && !is_descendant();
    if is_asked { format!("{}{how}", wire::FAILED) } else { String::new() }
}

/// Names what has left the target, by the words that the standard hook has for it.
fn unwound(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("Box<dyn Any>");
    format!("{}{}\n", wire::UNWOUND, wire::opening(text))
}

/// Whether the target has forked this process, or started itself again. What such a one says of
/// its own end would be taken for the words of the process that the host waits for.
fn is_descendant() -> bool {
    let noted = |mark| fs::read_to_string(Path::new(&mark).with_extension("pid")).ok();
    let pid = env::var_os(wire::INIT_MARK).and_then(noted);
    pid.is_some_and(|pid| pid.trim().parse() != Ok(process::id()))
}

/// Runs `init:`, and shows the host for how long. If it cannot, that time counts as the input's.
fn init(target: Target) {
    let path = env::var_os(wire::INIT_MARK).filter(|_| !is_descendant());
    let mark = path.and_then(|path| File::create(path).ok());
    let set = |len| drop(mark.as_ref().map(|file| file.set_len(len)));
    set(1);
    (target.init)();
    set(0);
}

/// As under libFuzzer, the first panic on any thread ends the process before anyone can catch it.
/// A target may replace this hook, so the host also has a way to see panics that needs none.
fn once(target: Target, bytes: &[u8], action: Action) {
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
    let (print, goes_on) = (panic::take_hook(), env::var_os(wire::PAST_PANICS).is_some());
    panic::set_hook(Box::new(move |info| {
        print(info);
        HAS_PANICKED.store(true, Ordering::Relaxed);
        if !goes_on {
            process::exit(wire::PANICKED);
        }
    }));
    // The target may close its standard error, or send it elsewhere.
    let host = io::stderr().as_fd().try_clone_to_owned().map(File::from);
    IN_TARGET.with(|guard| guard.0.set(true));
    let verdict = panic::catch_unwind(|| {
        init(target);
        (target.call)(Call { bytes, action })
    });
    IN_TARGET.with(|guard| guard.0.set(false));
    // If this cannot be written, the run counts as one that ended for no known cause.
    let say = |words: &str| drop(host.and_then(|mut host| host.write_all(words.as_bytes())));
    // An error alone means that the target has a hook of its own, or has unwound without one.
    let how = verdict.as_ref().err().map(|payload| unwound(&**payload)).unwrap_or_default();
    let Some(verdict) = verdict.ok().filter(|_| !HAS_PANICKED.load(Ordering::Relaxed)) else {
        say(&failed(&how));
        process::exit(wire::PANICKED)
    };
    if is_descendant() {
        return;
    }
    if let (Some(mark), Some(peak)) = (env::var_os(wire::INIT_MARK), memory::peaks()) {
        // Without it the host has its samples, and the kernel's rougher count.
        let peaks = format!("{} {}", peak.resident, peak.address_space);
        drop(fs::write(Path::new(&mark).with_extension("peak"), peaks));
    }
    say(match verdict {
        Corpus::Keep => wire::RETURNED,
        Corpus::Reject => wire::REJECTED,
    });
}
