//! What the host and the scout say to each other.
//!
//! Both ends are compiled from this file, and nothing here outlives a run, so it has no version.
//! Commands are framed by their length. An event is a line of hexadecimal digits.

/// Followed by a folder that holds the files named below: serve the host.
pub(crate) const SCOUT_FLAG: &str = "--macroonz-scout";
/// Print the decoded input, after [`SHOWN`].
pub(crate) const SHOW_FLAG: &str = "--macroonz-show";
/// The same, on one line.
pub(crate) const BRIEF_FLAG: &str = "--macroonz-brief";
/// Print the names of the macros whose hooks are in effect.
pub(crate) const HOOKS_FLAG: &str = "--macroonz-hooks";
/// With this variable, a run of one input goes on after a panic, and fails at its end.
pub(crate) const PAST_PANICS: &str = "MACROONZ_PAST_PANICS";
/// Set in the environment: abort as Rust's runtime would, if the input overflows the stack.
pub(crate) const STACK_PROBE: &str = "MACROONZ_STACK_PROBE";
/// In the environment: a file that is to be empty, or absent, except during `init:`.
pub(crate) const INIT_MARK: &str = "MACROONZ_INIT_MARK";
/// The code with which any Rust program ends after a panic.
pub(crate) const PANICKED: i32 = 101;
/// Tells a decoded input from what `init:` has printed.
pub(crate) const SHOWN: &str = "\nmacroonz: the input is\n";
/// The end of the standard error of a run whose input is not to be kept.
pub(crate) const REJECTED: &str = "macroonz: the target rejected the input\n";
/// On the standard error of any other run in which the target returned.
pub(crate) const RETURNED: &str = "macroonz: the target returned\n";
/// On the standard error of a run that goes on [past panics](PAST_PANICS), and then ends for them.
pub(crate) const FAILED: &str = "macroonz: the target ends because it has panicked\n";
/// After [`FAILED`], if a panic has left the target: the [`opening`] of its message follows.
pub(crate) const UNWOUND: &str = "macroonz: the target unwound with: ";
/// On the standard error of a run that ended the process from inside the target.
pub(crate) const EXITED: &str = "macroonz: the target called exit, and did not return\n";

/// The standard streams are the target's to use, so the host moves its pipes here.
pub(crate) const COMMANDS: &str = "/proc/self/fd/3";
/// Like [`COMMANDS`].
pub(crate) const EVENTS: &str = "/proc/self/fd/4";
/// The [`Plan`], written by the host.
pub(crate) const PLAN_FILE: &str = "plan";
/// The live counters.
pub(crate) const PROFILE_FILE: &str = "profile";
/// The [`Batch`] that is running.
pub(crate) const BATCH_FILE: &str = "batch";
/// What the scouts before this one have kept.
pub(crate) const JOURNAL_FILE: &str = "journal";
/// The host makes it to end a search early, and the scout removes it.
pub(crate) const PAUSE_FILE: &str = "pause";

/// How often the scout ticks before [`Event::Started`]. The host looks for the counter with this
/// value; any number will do that a static constructor is unlikely to count to.
pub(crate) const FIRST_TICKS: u64 = 1009;
/// Bisecting a batch seldom takes more than this many times its runs.
pub(crate) const BISECTION_FACTOR: u64 = 8;

/// A value that can be sent.
pub(crate) trait Wire: Sized {
    /// Appends it.
    fn put(&self, out: &mut Vec<u8>);
    /// Takes one from the front, unless the bytes end too soon.
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    /// Its bytes.
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        out
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (first, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*first))
            }
        }
    )*};
}
integers!(u8, u32, i32, u64);

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        pub(crate) struct $name { $($(#[$about])* pub(crate) $field: $type,)* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Wire::take(bytes)?,)* })
            }
        }
    )*};
}

macro_rules! messages {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$about:meta])* $tag:literal $variant:ident { $($field:ident: $type:ty),* },)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($(#[$about])* $variant { $($field: $type),* },)* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $($name::$variant { $($field),* } => {
                        out.push($tag);
                        $($field.put(out);)*
                    })*
                }
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                match u8::take(bytes)? {
                    $($tag => Some($name::$variant { $($field: Wire::take(bytes)?),* }),)*
                    _ => None,
                }
            }
        }
    };
}

records! {
    /// All that the scout knows of the subject.
    Plan {
        /// The distinct counts of its regions, and then those of its edges. An expression is known
        /// by its place here.
        exprs: Vec<CounterExpr>,
        /// The first expression that is an edge's.
        first_edge: u32,
        /// The branches that have literals nearby.
        gates: Vec<Gate>,
        /// The literals of its source.
        tokens: Vec<Vec<u8>>,
    }
    /// How often a region has run, as a sum over counters. Sums are linear, so what holds for one
    /// input holds for a batch, and no counter is ever reset.
    CounterExpr {
        /// What is added up.
        terms: Vec<Term>,
    }
    /// A multiple of one counter.
    Term {
        /// Its index in the profile.
        counter: u32,
        /// Negative where a count is a difference.
        factor: i32,
    }
    /// A region, and the literals that may decide whether it runs.
    Gate {
        /// The region's expression.
        expr: u32,
        /// The expressions that come before it in its function, nearest first.
        approaches: Vec<u32>,
        /// Indices of [`Plan::tokens`].
        tokens: Vec<u32>,
    }
    /// Work done, or work allowed.
    Work {
        /// Calls of the target.
        runs: u64,
        /// The lengths of their inputs, together.
        bytes: u64,
    }
    /// An input that the scout mutates.
    Entry {
        /// The input.
        input: Vec<u8>,
        /// The expressions that it reaches.
        exprs: Vec<u32>,
        /// The expressions that it runs clearly more often than any input before it.
        records: Vec<Record>,
        /// By how much it raises the counters, together: a clock that never varies.
        cost: u64,
    }
    /// How often one input ran an expression.
    Record {
        /// Which.
        expr: u32,
        /// How often.
        count: u64,
    }
    /// What some inputs that killed a scout have in common.
    Pattern {
        /// The bits on which they agree, from the first byte on. None of them is shorter.
        mask: Vec<u8>,
        /// The values of those bits.
        bits: Vec<u8>,
        /// Bytes and tokens that each of them holds somewhere, the longest first.
        needles: Vec<Vec<u8>>,
        /// How many there were.
        deaths: u32,
    }
    /// A expression that was claimed, and that a fresh process did not confirm.
    Unconfirmed {
        /// Which.
        expr: u32,
        /// How often that has happened.
        misses: u32,
    }
}

messages! {
    /// From the host.
    Command {
        /// The first command. The counters are the bytes `start..end` of the profile. Mutants
        /// seldom match an `avoided` pattern. So many `deaths` of scouts have come
        /// before. If `is_sanitized` is 1, each input gets an allocation of its own. The scout
        /// stands still after a batch that took it past `memory_limit` resident bytes. If
        /// `only_ascii` is 1, mutants are ASCII text. For each `expected` panic there are the pieces
        /// that its message holds, in order.
        0 Begin {
            start: u64,
            end: u64,
            seed: u64,
            max_len: u64,
            dictionary: Vec<Vec<u8>>,
            avoided: Vec<Pattern>,
            deaths: u64,
            is_sanitized: u8,
            only_ascii: u8,
            memory_limit: u64,
            expected: Vec<Vec<Vec<u8>>>
        },
        /// Mutate until there is something to tell.
        1 Search { allowed: Work },
        /// Run these, and keep those that reach something new.
        2 Examine { allowed: Work, inputs: Vec<Vec<u8>> },
        /// Look for these again, after a while. It has no answer.
        3 Unconfirmed { unconfirmed: Vec<Unconfirmed> },
        /// Tell of any panic on another thread since the last input.
        4 Finish {},
        /// Exit with 0, so that destructors and exit handlers run. It has no answer.
        5 Exit {},
    }
}

messages! {
    /// From the scout.
    Event {
        /// The profile is there. None of the target's code has run.
        0 Started {},
        /// The answer to `Begin`: `init:` has run.
        1 Ready {},
        /// This input passed, and was the first to reach `exprs`, or set records for `further`.
        2 Found { input: Vec<u8>, exprs: Vec<u32>, further: Vec<u32> },
        /// This input panicked. The location is empty if the target has a panic hook of its own.
        3 Panicked { input: Vec<u8>, location: Vec<u8>, message: Vec<u8> },
        /// These inputs reached these expressions, but not when they ran again.
        4 Vanished { inputs: Vec<Vec<u8>>, exprs: Vec<u32> },
        /// The command is done. `total` is this process's work so far.
        5 Done { total: Work },
        /// Like `Done`, but the command needed more than was allowed.
        6 Spent { total: Work },
        /// A panic has left state behind that fails good inputs. This process is of no more use.
        7 Poisoned {},
        /// The scout cannot go on, and no input is to blame.
        8 GaveUp { cause: Vec<u8> },
        /// Like `Panicked`, but sent in the middle of a batch, for the first panic of each kind.
        /// `Panicked` follows as a rule, unless the process ends first or is poisoned.
        9 Met { input: Vec<u8>, location: Vec<u8>, message: Vec<u8> },
    }
}

impl Pattern {
    pub(crate) fn matches(&self, input: &[u8]) -> bool {
        let mut fixed = input.iter().zip(&self.mask).zip(&self.bits);
        input.len() >= self.mask.len()
            && fixed.all(|((byte, mask), bits)| byte & mask == *bits)
            && self.needles.iter().all(|needle| holds(input, needle))
    }
}

/// The words with which a message starts, before any value that may differ from run to run.
pub(crate) fn opening(message: &str) -> &str {
    let end = message.find(|c: char| !c.is_ascii_alphabetic() && c != ' ');
    &message[..end.unwrap_or(message.len())]
}

pub(crate) fn holds(input: &[u8], needle: &[u8]) -> bool {
    match needle {
        [] => true,
        [byte] => input.contains(byte),
        _ => input.windows(needle.len()).any(|at| at == needle),
    }
}

/// The inputs that run between two looks at the counters, as they lie in [`BATCH_FILE`]. One write
/// a batch is all that it costs to know the exact input after a crash.
#[derive(Default)]
pub(crate) struct Batch {
    bytes: Vec<u8>,
    spans: Vec<std::ops::Range<usize>>,
}

impl Batch {
    /// An input starts where `malloc` would put it, since some code takes another path otherwise.
    const ALIGNMENT: usize = 16;

    /// Holds these inputs from now on. `before` is the work that the process has done so far.
    pub(crate) fn fill(&mut self, before: &Work, inputs: &[&[u8]]) {
        self.bytes.clear();
        self.spans.clear();
        before.put(&mut self.bytes);
        (inputs.len() as u64).put(&mut self.bytes);
        inputs.iter().for_each(|input| (input.len() as u64).put(&mut self.bytes));
        for input in inputs {
            let start = self.bytes.len().next_multiple_of(Self::ALIGNMENT);
            self.bytes.resize(start, 0);
            self.bytes.extend_from_slice(input);
            self.spans.push(start..self.bytes.len());
        }
    }

    /// What to write to the file.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The inputs, in order.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &[u8]> {
        self.spans.iter().map(|span| &self.bytes[span.clone()])
    }

    /// For a process that has started `runs` inputs and left `file`: its work, and the inputs of its
    /// last batch that it had started. There are none if the process ended between two batches.
    pub(crate) fn pin(file: &[u8], runs: u64) -> (Work, Vec<&[u8]>) {
        let mut rest = file;
        let before = Work::take(&mut rest).unwrap_or_default();
        let lengths = Vec::<u64>::take(&mut rest).unwrap_or_default();
        let (mut end, mut bytes, mut started) = (file.len() - rest.len(), before.bytes, Vec::new());
        for &length in lengths.iter().take(runs.saturating_sub(before.runs) as usize) {
            let start = end.next_multiple_of(Self::ALIGNMENT);
            end = start + length as usize;
            bytes += length;
            started.extend(file.get(start..end));
        }
        (Work { runs, bytes }, started)
    }
}

/// Whether the `count`-th failure of one kind is reported: the 1st, 2nd, 4th and so on. A later one
/// gets its turn, since the earlier ones may have depended on leaked state, or had other callers.
pub(crate) fn is_reported(count: u64) -> bool {
    /// So many panics take ten times as long as the fresh processes for one of them.
    const LONGEST_PAUSE: u64 = 16_384;
    count.is_power_of_two() || count.next_multiple_of(LONGEST_PAUSE) == count
}
