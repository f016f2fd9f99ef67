//! What the macros expand to: a target, the decoding of its input, and its `main`.

use std::cell::Cell;
use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, Read, Write};
use std::path::Path;
use std::{env, fs, panic, process, thread};

use arbitrary::{Arbitrary, Unstructured};

use crate::{Corpus, scout, stack, wire};

/// The target was never reached.
const COULD_NOT_RUN: i32 = 2;

/// The body of `fuzz_mutator!`.
pub type Mutate = fn(&mut [u8], usize, usize, u32) -> usize;
/// The body of `fuzz_crossover!`.
pub type Cross = fn(&[u8], &[u8], &mut [u8], u32) -> usize;

/// What a target has until it says otherwise.
pub mod no_hooks {
    /// No `fuzz_mutator!`.
    pub const __MACROONZ_MUTATOR: Option<super::Mutate> = None;
    /// No `fuzz_crossover!`.
    pub const __MACROONZ_CROSSOVER: Option<super::Cross> = None;
}

/// The functions that `fuzz_target!` defines in the user's crate.
#[derive(Clone, Copy)]
pub struct Target {
    /// The `init:` clause.
    pub init: fn(),
    /// Decodes an input, and runs the body on it.
    pub call: fn(Call<'_>) -> Corpus,
    /// Does nothing, but has a coverage counter. The scout calls it before each input, so the
    /// profile tells which input was running, even after the process has died.
    pub tick: fn(),
    /// The custom mutator.
    pub mutator: Option<Mutate>,
    /// The custom crossover.
    pub crossover: Option<Cross>,
}

/// An input on its way to the body of a target.
pub struct Call<'a> {
    bytes: &'a [u8],
    /// Print the decoded input instead of running it.
    show: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn run(bytes: &'a [u8]) -> Self {
        Call { bytes, show: false }
    }

    /// Hands the bytes over as they are.
    pub fn with_bytes<R: Into<Corpus>>(self, body: impl FnOnce(&'a [u8]) -> R) -> Corpus {
        if self.show { Corpus::Reject } else { body(self.bytes).into() }
    }

    /// Decodes as `libfuzzer-sys` does, so that one file means one value under both.
    pub fn with_arbitrary<T, R>(self, body: impl FnOnce(T) -> R) -> Corpus
    where
        T: Arbitrary<'a> + Debug,
        R: Into<Corpus>,
    {
        let value = if self.bytes.len() < T::size_hint(0).0 {
            Err(arbitrary::Error::NotEnoughData)
        } else {
            T::arbitrary_take_rest(Unstructured::new(self.bytes))
        };
        // Only the showing of a value can fail here, and no verdict rests on that.
        let _ = match value {
            Ok(value) if !self.show => return body(value).into(),
            Err(_) if !self.show => Ok(()),
            Ok(value) => write!(io::stdout(), "{}{value:#?}", wire::SHOWN),
            Err(error) => write!(io::stdout(), "{}(no value: {error})", wire::SHOWN),
        };
        Corpus::Reject
    }
}

/// Runs one input, from the file named or else from standard input; or serves the host.
pub fn main(target: Target) -> i32 {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let result = match arguments.as_slice() {
        [flag, folder] if flag == wire::SCOUT_FLAG => scout::serve(target, Path::new(folder)),
        [flag] if flag == wire::HOOKS_FLAG => name_hooks(target),
        [flag] if flag == wire::SHOW_FLAG => read_stdin().map(|input| once(target, &input, true)),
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
    if env::var_os(wire::STACK_PROBE).is_some() {
        return stack::probe(|| once(target, bytes, false));
    }
    once(target, bytes, false);
    Ok(())
}

thread_local! {
    /// `exit` drops the thread-locals of the thread that calls it.
    static IN_TARGET: ExitGuard = const { ExitGuard(Cell::new(false)) };
}

/// Tells the host of an exit while it is set.
struct ExitGuard(Cell<bool>);

impl Drop for ExitGuard {
    fn drop(&mut self) {
        if self.0.get() && !thread::panicking() {
            // If this cannot be written, a scout still meets the exit.
            let _ = io::stderr().write_all(wire::EXITED.as_bytes());
        }
    }
}

/// As under libFuzzer, the first panic on any thread ends the process before anyone can catch it.
/// A target may replace this hook, so the host also has a way to see panics that needs none.
fn once(target: Target, bytes: &[u8], show: bool) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        print(info);
        process::exit(wire::PANICKED);
    }));
    IN_TARGET.with(|guard| guard.0.set(true));
    let verdict = panic::catch_unwind(|| {
        (target.init)();
        (target.call)(Call { bytes, show })
    });
    IN_TARGET.with(|guard| guard.0.set(false));
    match verdict {
        Ok(Corpus::Keep) => {}
        // If this cannot be written the input may be kept, which hides no failure.
        Ok(Corpus::Reject) => drop(io::stderr().write_all(wire::REJECTED.as_bytes())),
        // The target has set a hook of its own, or has unwound without one.
        Err(_) => process::exit(wire::PANICKED),
    }
}
