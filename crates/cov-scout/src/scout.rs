//! The mutation loop inside the target, and its conversation with the host.
//!
//! The host sends a plan of counter expressions, and then commands. For a search, the `generator`
//! mutates inputs of the `pool` into a batch, the `runner` runs it and reads the `counters`, and
//! `evaluate` finds the inputs that reached something new. Each of those joins the pool and a
//! journal, from which the next process takes over if this one dies. Between batches, `climb` runs
//! a few inputs alone, to see how far each goes in loops and recursions.

mod bisect;
mod climb;
mod counters;
mod evaluate;
mod generator;
mod pool;
mod runner;
mod stretch;

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::panic;
use std::path::{Path, PathBuf};

use crate::random::Random;
use crate::target::Target;
use crate::wire::{self, Command, Entry, Event, Plan, Wire};
use climb::Climb;
use counters::WatchList;
use evaluate::Finds;
use generator::Generator;
use pool::Pool;
use runner::{Panic, Runner, Site};

/// A batch is small while finds are frequent, since each find runs its batch again.
const SMALLEST_BATCH: usize = 16;
/// At this size, reading the counters is a small part of a batch's cost.
const LARGEST_BATCH: usize = 512;
/// Effort is the scout's clock: the cost of the runs, and this much more for each. Two hundred
/// million of it take about a second, and neither slow nor quick targets stray far from that.
const EFFORT_OF_A_RUN: u64 = 300;
/// A pool that has grown is weighed after this effort for each expression, so weighing stays a
/// small part.
const WEIGHING_EFFORT: u64 = 50;
/// Any other is weighed after this much more.
const IDLE_WEIGHING_EFFORT: u64 = 4_000_000;
/// A search answers after this effort, so that the host can show progress.
const SEARCH_EFFORT: u64 = 50_000_000;
/// Edges and counts have their full weight after this effort without a new region.
const DRY_EFFORT: f64 = 400_000_000.0;
/// And this part of it at once, since the next region may lie behind a macro.
const LEAST_HINT_WEIGHT: f64 = 0.1;

/// Why a command ends early.
enum Stop {
    /// The next step would pass the allowance.
    Spent,
    Poisoned,
    Hook(Box<Panic>),
    Io(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Io(error)
    }
}

struct Scout {
    runner: Runner,
    pool: Pool,
    generator: Generator,
    climb: Climb,
    first_edge: u32,
    random: Random,
    events: File,
    /// Whether anything was told in answer to the present command.
    has_news: bool,
    journal: File,
    pause_file: PathBuf,
    everything: WatchList,
    /// The watch list of the expressions that are sought, unless those have changed.
    sought: Option<WatchList>,
    sites: HashMap<Site, u64>,
    /// The sought expressions that inputs have reached which did not pass.
    reached_in_vain: HashSet<u32>,
    vanishings: HashMap<u32, u32>,
    batch_size: usize,
    /// The least effort between two weighings.
    weighing_pause: u64,
    until_weighing: u64,
    /// The effort since a region was last found.
    dry_effort: u64,
}

/// Serves the host until it hangs up. A failure of the scout's own is told, or the host would blame
/// the last input for it.
pub(crate) fn serve(target: Target, folder: &Path) -> io::Result<()> {
    let mut events = File::options().write(true).open(wire::EVENTS)?;
    let cause = match panic::catch_unwind(|| command_loop(target, folder, events.try_clone()?)) {
        Ok(Err(error)) => error.to_string(),
        Err(_) => "internal error in the scout".into(),
    };
    send(&mut events, &Event::GaveUp { cause: cause.into() })
}

fn command_loop(target: Target, folder: &Path, mut events: File) -> io::Result<Infallible> {
    let mut commands = BufReader::new(File::open(wire::COMMANDS)?);
    (0..wire::FIRST_TICKS).for_each(|_| (target.tick)());
    send(&mut events, &Event::Started {})?;
    let mut scout = Scout::begin(target, folder, receive(&mut commands)?, events)?;
    loop {
        scout.has_news = false;
        let result = match receive(&mut commands)? {
            Command::Search { allowed } => {
                scout.runner.allowed = allowed;
                scout.search()
            }
            Command::Examine { allowed, inputs } => {
                scout.runner.allowed = allowed;
                let inputs: Vec<&[u8]> = inputs.iter().map(Vec::as_slice).collect();
                scout.wake();
                scout.evaluate(&inputs, Finds::Whole).map(drop)
            }
            Command::Unconfirmed { unconfirmed } => {
                let now = scout.runner.total.runs;
                unconfirmed.iter().for_each(|doubt| scout.pool.rest(doubt.expr, doubt.misses, now));
                scout.sought = None;
                continue;
            }
            Command::Finish {} => scout.runner.tell_late_panics().map_err(Stop::Io),
            Command::Exit {} => scout.runner.exit(),
            Command::Begin { .. } => return Err(io::ErrorKind::InvalidData.into()),
        };
        let total = scout.runner.total.clone();
        scout.tell(&match result {
            Ok(()) => Event::Done { total },
            Err(Stop::Spent) => Event::Spent { total },
            Err(Stop::Poisoned) => Event::Poisoned {},
            Err(Stop::Hook(panic)) => return Err(panicked("custom mutator", &panic)),
            Err(Stop::Io(error)) => return Err(error),
        })?;
    }
}

impl Scout {
    fn begin(target: Target, folder: &Path, begin: Command, events: File) -> io::Result<Scout> {
        let plan = Plan::take(&mut fs::read(folder.join(wire::PLAN_FILE))?.as_slice());
        let (
            Some(plan),
            Command::Begin {
                start,
                end,
                seed,
                max_len,
                dictionary,
                avoided,
                deaths,
                is_sanitized,
                only_ascii,
                memory_limit,
                expected,
            },
        ) = (plan, begin)
        else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let exprs = plan.exprs.len();
        let mut pool = Pool::new(exprs, plan.gates);
        let journal = resume(&folder.join(wire::JOURNAL_FILE), &mut pool)?;
        let mut runner = Runner::new(target, folder, start..end, plan.exprs, events.try_clone()?)?;
        runner.copies_inputs = is_sanitized == 1;
        runner.memory_limit = memory_limit;
        let mut random = Random::new(seed);
        let mut scout = Scout {
            everything: runner.counters.wide_watch_list(0..exprs as u32),
            generator: Generator::new(
                target,
                random.next(),
                max_len as usize,
                plan.tokens,
                dictionary,
            )
            .after_deaths(avoided, deaths),
            climb: Climb::new(exprs, deaths),
            first_edge: plan.first_edge,
            runner,
            pool,
            random,
            events,
            has_news: false,
            journal,
            pause_file: folder.join(wire::PAUSE_FILE),
            sought: None,
            sites: HashMap::new(),
            reached_in_vain: HashSet::new(),
            vanishings: HashMap::new(),
            batch_size: SMALLEST_BATCH,
            weighing_pause: WEIGHING_EFFORT * exprs as u64,
            until_weighing: 0,
            dry_effort: 0,
        };
        scout.generator.only_ascii = only_ascii == 1;
        runner::expect_panics(&expected);
        runner::watch_panics();
        runner::guarded(target.init).map_err(|panic| panicked("`init:`", &panic))?;
        scout.tell(&Event::Ready {})?;
        Ok(scout)
    }

    fn search(&mut self) -> Result<(), Stop> {
        let mut inputs = vec![Vec::new(); LARGEST_BATCH];
        let mut spent = 0;
        while spent < SEARCH_EFFORT && !self.has_news && fs::remove_file(&self.pause_file).is_err()
        {
            if self.until_weighing == 0 {
                self.wake();
                let watch_list = self.sought();
                self.runner.counters.mark(&watch_list)?;
                self.pool.weigh(&self.runner.counters, self.first_edge, self.hint_weight());
                self.until_weighing = self.weighing_pause + IDLE_WEIGHING_EFFORT;
            }
            let allowed = &self.runner.allowed;
            let size =
                allowed.runs.div_ceil(wire::BISECTION_FACTOR).min(self.batch_size as u64) as usize;
            let (size, likely_cost) =
                self.generator.generate(&self.pool, &mut inputs[..size], allowed)?;
            if size == 0 {
                return Err(Stop::Spent);
            }
            if self.generator.has_hooks() {
                self.runner.counters.go_stale();
            }
            let batch: Vec<&[u8]> = inputs[..size].iter().map(Vec::as_slice).collect();
            let fruitful = self.evaluate(&batch, Finds::Trimmed)?;
            let effort = likely_cost + EFFORT_OF_A_RUN * size as u64;
            self.generator.note_batch(effort, fruitful);
            let next = if fruitful { self.batch_size / 2 } else { self.batch_size * 9 / 8 };
            self.batch_size = next.clamp(SMALLEST_BATCH, LARGEST_BATCH);
            self.until_weighing = self.until_weighing.saturating_sub(effort);
            self.dry_effort += effort;
            spent += effort + self.climb(effort)?;
        }
        Ok(())
    }

    /// How much attention edges and counts get. They are for what no region leads to, and while
    /// regions still fall they only slow the search.
    fn hint_weight(&self) -> f64 {
        (self.dry_effort as f64 / DRY_EFFORT).clamp(LEAST_HINT_WEIGHT, 1.0)
    }

    fn sought(&mut self) -> WatchList {
        let Scout { sought, runner, pool, .. } = self;
        sought.get_or_insert_with(|| runner.counters.wide_watch_list(pool.sought())).clone()
    }

    fn wake(&mut self) {
        if self.pool.wake(self.runner.total.runs) {
            self.sought = None;
        }
    }

    fn keep(&mut self, mut entry: Entry) -> io::Result<()> {
        // A short journal is quick to take over.
        self.pool.narrow(&mut entry);
        if !entry.exprs.is_empty() {
            self.sought = None;
        }
        self.journal.write_all(&entry.encode())?;
        self.pool.keep(entry);
        self.until_weighing = self.until_weighing.min(self.weighing_pause);
        Ok(())
    }

    fn tell(&mut self, event: &Event) -> io::Result<()> {
        self.has_news = true;
        send(&mut self.events, event)
    }
}

fn panicked(part: &str, Panic { location, message, .. }: &Panic) -> io::Error {
    io::Error::other(format!("its {part} panicked at {location}: {message}"))
}

/// Takes over the pool of the scout that died, without running any of it.
fn resume(path: &Path, pool: &mut Pool) -> io::Result<File> {
    let mut journal = File::options().read(true).append(true).create(true).open(path)?;
    let mut bytes = Vec::new();
    journal.read_to_end(&mut bytes)?;
    let (mut rest, mut whole) = (bytes.as_slice(), 0);
    while let Some(entry) = Entry::take(&mut rest) {
        pool.keep(entry);
        whole = bytes.len() - rest.len();
    }
    // It may have been killed in the middle of an entry.
    journal.set_len(whole as u64)?;
    Ok(journal)
}

fn send(events: &mut File, event: &Event) -> io::Result<()> {
    let digits = |byte: u8| [byte >> 4, byte & 15].map(|at| b"0123456789abcdef"[usize::from(at)]);
    let line: Vec<u8> = event.encode().into_iter().flat_map(digits).chain([b'\n']).collect();
    events.write_all(&line)
}

fn receive(commands: &mut impl Read) -> io::Result<Command> {
    let mut length = [0; 8];
    commands.read_exact(&mut length)?;
    let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
    commands.read_exact(&mut bytes)?;
    Command::take(&mut bytes.as_slice()).ok_or_else(|| io::ErrorKind::InvalidData.into())
}
