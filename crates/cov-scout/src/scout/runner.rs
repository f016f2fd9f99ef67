//! Runs batches of inputs within an allowance, and measures what they reach.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::panic::{self, PanicHookInfo};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::counters::{Counters, WatchList};
use super::{Stop, send};
use crate::target::{Call, Target};
use crate::wire::{self, Batch, CounterExpr, Event, Work};
use crate::{Corpus, memory};

/// Enough of a panic's message to tell two faults in one place apart.
const MESSAGE_WORDS: usize = 40;
/// Enough of it to show, where no fresh process repeats it.
const MESSAGE_CHARS: usize = 1024;

/// Beyond this many sites, messages are taken to quote the input, and only the place counts.
const MAX_SITES: usize = 256;

/// A quicker batch has touched a few MiB at most, and is not worth a look at the peak of memory.
const SLOW_BATCH: Duration = Duration::from_millis(1);

/// Whether [`PANIC`] holds one. It is read after each input, which a lock would slow down.
static PANICKED: AtomicBool = AtomicBool::new(false);
static PANIC: Mutex<Option<Panic>> = Mutex::new(None);
/// For each expected panic, the pieces that its message holds, in order.
static EXPECTED: OnceLock<Vec<Vec<String>>> = OnceLock::new();

#[derive(Default, PartialEq)]
pub(super) struct Panic {
    pub(super) location: String,
    pub(super) message: String,
    /// For each expected panic, whether the whole message fits it. With the place, this decides
    /// whether the host excuses the panic, so two that differ in it never stand for each other.
    fits: Vec<bool>,
    /// The panics of other kinds that followed it on the same input, if any panic is expected.
    pub(super) later: Vec<Panic>,
}

impl Panic {
    fn new(location: String, message: &str) -> Panic {
        let expected = EXPECTED.get().map_or(&[][..], Vec::as_slice);
        let plain = |text: &str| {
            let words = text.split_whitespace().take_while(|_| !expected.is_empty());
            words.collect::<Vec<_>>().join(" ")
        };
        let (whole, first_line) = (plain(message), message.trim_start().lines().next());
        let first_line = plain(first_line.unwrap_or_default());
        let fits = |pieces: &Vec<String>| {
            let starts_there = |it: &String| whole.find(it).is_some_and(|at| at < first_line.len());
            pieces.first().is_none_or(starts_there)
                && pieces
                    .iter()
                    .try_fold(&*whole, |rest, it| Some(rest.split_once(it)?.1))
                    .is_some()
        };
        let (message, fits) =
            (message.chars().take(MESSAGE_CHARS).collect(), expected.iter().map(fits).collect());
        Panic { location, message, fits, later: Vec::new() }
    }

    fn of(info: &PanicHookInfo<'_>) -> Panic {
        let formatted = info.payload().downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(info.payload().downcast_ref().copied()).unwrap_or_default();
        Panic::new(info.location().map(ToString::to_string).unwrap_or_default(), message)
    }

    fn follow_with(&mut self, next: Panic) {
        let is_alike = |known: &Panic| known.location == next.location && known.fits == next.fits;
        if !next.fits.is_empty() && !is_alike(self) && !self.later.iter().any(is_alike) {
            self.later.push(next);
        }
    }

    /// Its site, among so many `others`. `is_known` says whether one is among those.
    pub(super) fn site(&self, others: usize, is_known: impl Fn(&Site) -> bool) -> Site {
        let words = self.message.chars().take_while(|c| c.is_ascii_alphabetic() || *c == ' ');
        let mut site = Site {
            location: self.location.clone(),
            fits: self.fits.clone(),
            words: words.take(MESSAGE_WORDS).collect(),
        };
        if others >= MAX_SITES && !is_known(&site) {
            site.words.clear();
        }
        site
    }

    pub(super) fn event(&self, input: &[u8]) -> Event {
        let (location, message) = (self.location.clone().into(), self.message.clone().into());
        Event::Panicked { input: input.to_vec(), location, message }
    }
}

/// Where a panic came from.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Site {
    location: String,
    fits: Vec<bool>,
    /// The words with which its message starts.
    words: String,
}

#[derive(PartialEq)]
pub(super) enum Outcome {
    Passed,
    Rejected,
    Panicked(Box<Panic>),
}

/// What a batch did.
pub(super) struct Measured {
    pub(super) outcomes: Vec<Outcome>,
    /// Each of the watch list's expressions whose count changed, and by how much.
    pub(super) changes: Vec<(u32, i64)>,
}

pub(super) struct Runner {
    target: Target,
    pub(super) counters: Counters,
    batch: Batch,
    batch_file: File,
    pub(super) total: Work,
    pub(super) allowed: Work,
    /// For a sanitizer, which would not see a read from one input of the batch into the next.
    pub(super) copies_inputs: bool,
    pub(super) memory_limit: u64,
    events: File,
    /// The first panic from each site is told at once: the process may end before its batch does,
    /// and a batch that is run again is not judged.
    met: HashSet<Site>,
}

/// Takes the messages of the expected panics, once for the process.
pub(super) fn expect_panics(messages: &[Vec<Vec<u8>>]) {
    let text = |piece: &Vec<u8>| String::from_utf8_lossy(piece).into_owned();
    EXPECTED.get_or_init(|| messages.iter().map(|it| it.iter().map(text).collect()).collect());
}

/// From now on a panic on any thread is noted, and prints nothing.
pub(super) fn watch_panics() {
    panic::set_hook(Box::new(|info| {
        let panic = Panic::of(info);
        match &mut *PANIC.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(first) => first.follow_with(panic),
            none => *none = Some(panic),
        }
        PANICKED.store(true, Ordering::Release);
    }));
}

/// Runs some of the user's code. A panic counts even if that code caught it.
pub(super) fn guarded<T>(code: impl FnOnce() -> T) -> Result<T, Box<Panic>> {
    match panic::catch_unwind(panic::AssertUnwindSafe(code)) {
        Ok(value) if !PANICKED.load(Ordering::Acquire) => Ok(value),
        result => {
            PANICKED.store(false, Ordering::Release);
            let panic = PANIC.lock().unwrap_or_else(PoisonError::into_inner).take();
            // Past a hook of the target's own, only the message tells one panic from another.
            let unhooked = || {
                let payload = result.err()?;
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| payload.downcast_ref().copied())?;
                Some(Panic::new(String::new(), text))
            };
            Err(Box::new(panic.or_else(unhooked).unwrap_or_default()))
        }
    }
}

/// Sends those of an input's panics whose sites are not yet among the `met`.
fn tell_new(
    met: &mut HashSet<Site>,
    events: &mut File,
    input: &[u8],
    panic: &Panic,
) -> io::Result<()> {
    for each in [panic].into_iter().chain(&panic.later) {
        if met.insert(each.site(met.len(), |it| met.contains(it))) {
            let (location, message) = (each.location.clone().into(), each.message.clone().into());
            send(events, &Event::Met { input: input.to_vec(), location, message })?;
        }
    }
    Ok(())
}

impl Runner {
    pub(super) fn new(
        target: Target,
        folder: &Path,
        counters: Range<u64>,
        exprs: Vec<CounterExpr>,
        events: File,
    ) -> io::Result<Runner> {
        Ok(Runner {
            target,
            counters: Counters::open(&folder.join(wire::PROFILE_FILE), counters, exprs)?,
            batch: Batch::default(),
            batch_file: File::create(folder.join(wire::BATCH_FILE))?,
            total: Work::default(),
            allowed: Work::default(),
            copies_inputs: false,
            memory_limit: u64::MAX,
            events,
            met: HashSet::new(),
        })
    }

    pub(super) fn measure(
        &mut self,
        watch_list: &WatchList,
        inputs: &[&[u8]],
    ) -> Result<Measured, Stop> {
        self.counters.mark(watch_list)?;
        let outcomes = self.run(inputs)?;
        Ok(Measured { outcomes, changes: self.counters.changes(watch_list)? })
    }

    /// A thread can panic after the last input has returned, which then stands for the cause.
    pub(super) fn tell_late_panics(&mut self) -> io::Result<()> {
        let Err(panic) = guarded(|| ()) else { return Ok(()) };
        let input = self.batch.inputs().last().unwrap_or_default();
        tell_new(&mut self.met, &mut self.events, input, &panic)
    }

    /// Exits as a program does. No code of ours runs after that, so the hook tells of any panic.
    pub(super) fn exit(self) -> ! {
        let input = self.batch.inputs().last().unwrap_or_default().to_vec();
        let told = Mutex::new((self.met, self.events));
        panic::set_hook(Box::new(move |info| {
            let (met, events) = &mut *told.lock().unwrap_or_else(PoisonError::into_inner);
            if tell_new(met, events, &input, &Panic::of(info)).is_err() {
                std::process::abort();
            }
        }));
        std::process::exit(0)
    }

    /// Runs all of the inputs, or none.
    pub(super) fn run(&mut self, inputs: &[&[u8]]) -> Result<Vec<Outcome>, Stop> {
        let runs = inputs.len() as u64;
        let bytes: u64 = inputs.iter().map(|input| input.len() as u64).sum();
        if runs > self.allowed.runs || bytes > self.allowed.bytes {
            return Err(Stop::Spent);
        }
        self.batch.fill(&self.total, inputs);
        self.batch_file.write_all_at(self.batch.bytes(), 0)?;
        self.allowed = Work { runs: self.allowed.runs - runs, bytes: self.allowed.bytes - bytes };
        self.total = Work { runs: self.total.runs + runs, bytes: self.total.bytes + bytes };
        self.counters.go_stale();

        // The target may have set a hook of its own, in `init:` or on first use.
        watch_panics();
        let Target { tick, call, .. } = self.target;
        let mut outcomes = Vec::with_capacity(inputs.len());
        let started = Instant::now();
        for input in self.batch.inputs() {
            let copy = self.copies_inputs.then(|| Box::<[u8]>::from(input));
            let input = copy.as_deref().unwrap_or(input);
            tick();
            outcomes.push(match guarded(|| call(Call::run(input))) {
                Ok(Corpus::Keep) => Outcome::Passed,
                Ok(Corpus::Reject) => Outcome::Rejected,
                Err(panic) => {
                    tell_new(&mut self.met, &mut self.events, input, &panic)?;
                    Outcome::Panicked(panic)
                }
            });
        }
        if started.elapsed() >= SLOW_BATCH {
            // The host sees the same peak and ends the process, with the cause still in this batch.
            while memory::peaks().is_some_and(|peak| peak.resident > self.memory_limit) {
                thread::sleep(SLOW_BATCH);
            }
        }
        Ok(outcomes)
    }
}
