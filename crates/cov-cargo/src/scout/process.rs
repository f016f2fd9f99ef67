//! One process of a scout: its start, its events, and where it was when it ended.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cov_exec::{Limits, Stopwatch, Subject};
use supervisor::{Conversation, Heard, Job};

use super::{Deaths, Settings, Suspect};
use crate::Error;
use crate::wire::{self, Batch, Command, Event, Wire, Work};

/// Leaves the standard streams to the target, which may print or read as it likes. Safe Rust
/// cannot move a descriptor, and a shell can.
const LAUNCH: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
/// For `init:`, on top of the time for one input.
const STARTING_TIME: Duration = Duration::from_secs(60);
/// How often a silent process is checked for progress.
const POLL: Duration = Duration::from_millis(10);
/// What a process gets to exit in, beyond the timeout. It may have gigabytes to free.
const EXITING_TIME: Duration = Duration::from_secs(10);
/// Where the shell notes the id of the process that it becomes.
const PID_FILE: &str = "pid";
/// An event holds a batch at most, and a batch can hold a large file of the user's.
const LINE_LIMIT: usize = 1 << 30;

pub(super) struct Process {
    conversation: Conversation,
    pid: i32,
    program: PathBuf,
    folder: PathBuf,
    profile: File,
    /// The bytes of the profile that are counters.
    counters: Range<usize>,
    /// Where in the profile the count of inputs is.
    tick: u64,
    /// The work that has been reported to the caller.
    accounted: Work,
    pub(super) has_panicked: bool,
    /// Whether it runs the copy that aborts at any panic.
    pub(super) is_armed: bool,
    /// Whether it was told to exit.
    pub(super) is_exiting: bool,
    /// The panics that it has met in a batch, and not yet reported after that batch.
    pub(super) met: Vec<Suspect>,
}

pub(super) enum News {
    Event(Event),
    /// It died, passed its memory limit, or stayed on one input too long.
    Failed,
    TimeIsUp,
}

/// What is known of a process after its end.
pub(super) struct Ended {
    pub(super) runs: u64,
    pub(super) counters: Vec<u64>,
    pub(super) unaccounted: Work,
    pub(super) last_input: Option<Vec<u8>>,
    /// The inputs of its last batch before that one.
    pub(super) survivors: Vec<Vec<u8>>,
    pub(super) exit: supervisor::Exit,
    /// The panics that it told of after the last that was listened to.
    pub(super) unheard: Vec<Suspect>,
}

impl Process {
    pub(super) fn start(
        subject: &Subject,
        program: &Path,
        folder: &Path,
        settings: &Settings,
        deaths: &Deaths,
        seed: u64,
    ) -> Result<Process, Error> {
        let profile_path = folder.join(wire::PROFILE_FILE);
        for path in [&profile_path, &folder.join(wire::BATCH_FILE)] {
            match fs::remove_file(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.map_err(Error::io("remove", path))?,
            }
        }
        // `%c` asks for continuous mode. The descriptor keeps any `%` of the path out of the
        // pattern. The path exists only if `%p`, the id of the process that opens it, is the
        // scout's: a program with coverage that the target starts would write over the counters.
        let profile = format!("LLVM_PROFILE_FILE=/proc/$$/task/%p/fd/5/{}%c", wire::PROFILE_FILE);
        let limit = subject.data_limit_command(Limits::data_for(settings.memory_limit));
        let script =
            format!(r#"echo $$ >"$2/{PID_FILE}"; export {profile}; {limit} {LAUNCH} 5<"$2""#);
        let mut job = Job::new("sh")
            .args(["-c", &script])
            .args([program, Path::new(wire::SCOUT_FLAG), folder])
            .no_core_dump()
            .memory_limit(settings.memory_limit)
            .output_limit(LINE_LIMIT);
        job = crate::one_input::in_setting_of(subject, job);
        if let Some((name, options)) = cov_exec::Sanitizer::Address.options_for_many(subject) {
            job = job.env(name, options);
        }
        let mut conversation = job.start()?;

        let is_armed = program != subject.program();
        let program = subject.origin();
        let wait = STARTING_TIME + settings.timeout;
        expect(&mut conversation, program, wait, &Event::Started {})?;
        let bytes = fs::read(&profile_path).map_err(Error::io("read", &profile_path))?;
        let counters = cov_map::counter_bytes(&bytes).map_err(|cause| failure(program, cause))?;
        let (values, _) = bytes.get(counters.clone()).unwrap_or_default().as_chunks();
        let tick = values.iter().position(|&value| u64::from_le_bytes(value) == wire::FIRST_TICKS);
        let tick =
            tick.ok_or_else(|| failure(program, "its counters do not count while it runs"))?;

        let pid_path = folder.join(PID_FILE);
        let pid = fs::read_to_string(&pid_path).map_err(Error::io("read", &pid_path))?;
        let mut process = Process {
            conversation,
            pid: pid.trim().parse().map_err(|cause| failure(program, cause))?,
            program: program.into(),
            folder: folder.into(),
            profile: File::open(&profile_path).map_err(Error::io("read", &profile_path))?,
            counters: counters.clone(),
            tick: (counters.start + tick * size_of::<u64>()) as u64,
            accounted: Work::default(),
            has_panicked: false,
            is_armed,
            is_exiting: false,
            met: Vec::new(),
        };
        process.send(&Command::Begin {
            start: counters.start as u64,
            end: counters.end as u64,
            seed,
            max_len: settings.max_len as u64,
            dictionary: settings.dictionary.clone(),
            avoided: deaths.avoided.clone(),
            deaths: deaths.count,
            is_sanitized: subject.has_sanitizer().into(),
            only_ascii: settings.only_ascii.into(),
            memory_limit: settings.memory_limit,
            expected: settings.expected.clone(),
        });
        expect(&mut process.conversation, program, wait, &Event::Ready {})?;
        Ok(process)
    }

    pub(super) fn send(&mut self, command: &Command) {
        let bytes = command.encode();
        self.conversation.send((bytes.len() as u64).to_le_bytes());
        self.conversation.send(bytes);
    }

    /// Has it exit as a program does, and waits for that or for a stall.
    pub(super) fn exit(&mut self, timeout: Duration) -> Result<(), Error> {
        self.is_exiting = true;
        self.send(&Command::Exit {});
        while let News::Event(Event::Met { input, location, message }) =
            self.listen(timeout + EXITING_TIME, None)?
        {
            let suspect = self.panicked(input, &location, &message);
            self.met.push(suspect);
        }
        Ok(())
    }

    pub(super) fn listen(
        &mut self,
        timeout: Duration,
        until: Option<Instant>,
    ) -> Result<News, Error> {
        let (mut runs, mut looked) = (self.runs()?, Instant::now());
        let mut stall: Option<Stopwatch> = None;
        loop {
            match self.conversation.next_line(POLL)? {
                Heard::Line(line) => return decode(&line, &self.program).map(News::Event),
                Heard::Ended(_) => return Ok(News::Failed),
                Heard::Nothing => {}
            }
            let (now, runs_now) = (Instant::now(), self.runs()?);
            if runs_now == runs {
                // The input under way is seen to its end even if the time is up: it may be a hang.
                if stall.get_or_insert_with(|| Stopwatch::start(self.pid)).has_passed(timeout) {
                    return Ok(News::Failed);
                }
            } else if until.is_some_and(|until| looked >= until) {
                return Ok(News::TimeIsUp);
            } else {
                stall = None;
            }
            (runs, looked) = (runs_now, now);
        }
    }

    /// A suspect for a panic that it has just told of.
    pub(super) fn panicked(&mut self, input: Vec<u8>, location: &[u8], message: &[u8]) -> Suspect {
        let follows_panic = std::mem::replace(&mut self.has_panicked, true);
        let new = Suspect::panicked(input, location, message, follows_panic);
        let is_same = |it: &Suspect| (it.input(), it.stderr()) == (new.input(), new.stderr());
        self.met.iter().position(is_same).map_or(new.clone(), |at| self.met.remove(at))
    }

    /// The part of `total` that the caller has not heard of.
    pub(super) fn account(&mut self, total: Work) -> Work {
        let earlier = std::mem::replace(&mut self.accounted, total.clone());
        beyond(&total, &earlier)
    }

    pub(super) fn cpu_time(&self) -> Result<Duration, Error> {
        Ok(self.conversation.cpu_time()?)
    }

    pub(super) fn end(self) -> Result<Ended, Error> {
        let finished = self.conversation.stop()?;
        let runs = runs(&self.profile, self.tick).map_err(Error::io("read in", &self.folder))?;
        let path = self.folder.join(wire::BATCH_FILE);
        let batch = fs::read(&path).map_err(Error::io("read", &path))?;
        let (total, mut started) = Batch::pin(&batch, runs);
        let mut counters = vec![[0; size_of::<u64>()]; self.counters.len() / size_of::<u64>()];
        (self.profile.read_exact_at(counters.as_flattened_mut(), self.counters.start as u64))
            .map_err(Error::io("read in", &self.folder))?;
        let mut has_panicked = self.has_panicked;
        // The last line may be cut short, and no other event bears on a verdict.
        let events = finished.stdout.split(|&byte| byte == b'\n');
        let unheard = events.filter_map(|line| match decode(line, &self.program).ok()? {
            Event::Met { input, location, message } => {
                let follows_panic = std::mem::replace(&mut has_panicked, true);
                Some(Suspect::panicked(input, &location, &message, follows_panic))
            }
            _ => None,
        });
        Ok(Ended {
            unheard: unheard.filter(|it| !it.is_echo()).collect(),
            runs,
            counters: counters.into_iter().map(u64::from_le_bytes).collect(),
            unaccounted: beyond(&total, &self.accounted),
            last_input: started.pop().map(<[u8]>::to_vec),
            survivors: started.into_iter().map(<[u8]>::to_vec).collect(),
            exit: finished.exit,
        })
    }

    fn runs(&self) -> Result<u64, Error> {
        runs(&self.profile, self.tick).map_err(Error::io("read in", &self.folder))
    }
}

fn runs(profile: &File, tick: u64) -> io::Result<u64> {
    let mut value = [0; 8];
    profile.read_exact_at(&mut value, tick)?;
    Ok(u64::from_le_bytes(value).saturating_sub(wire::FIRST_TICKS))
}

fn beyond(total: &Work, earlier: &Work) -> Work {
    Work {
        runs: total.runs.saturating_sub(earlier.runs),
        bytes: total.bytes.saturating_sub(earlier.bytes),
    }
}

pub(super) fn failure(program: &Path, cause: impl ToString) -> Error {
    Error::Scout { program: program.into(), cause: cause.to_string() }
}

fn decode(line: &[u8], program: &Path) -> Result<Event, Error> {
    let event = hex::decode(line).ok().and_then(|bytes| Event::take(&mut bytes.as_slice()));
    match event {
        Some(Event::GaveUp { cause }) => Err(failure(program, String::from_utf8_lossy(&cause))),
        event => {
            event.ok_or_else(|| failure(program, "it wrote to descriptor 4, which is the scout's"))
        }
    }
}

fn expect(
    conversation: &mut Conversation,
    program: &Path,
    wait: Duration,
    wanted: &Event,
) -> Result<(), Error> {
    let what = match conversation.next_line(wait)? {
        Heard::Line(line) if decode(&line, program)? == *wanted => return Ok(()),
        Heard::Line(_) => "answered out of turn".into(),
        Heard::Nothing => format!("was silent for {} s", wait.as_secs()),
        Heard::Ended(finished) => finished.exit.to_string(),
    };
    let advice = "it needs `#![no_main]`, a `fuzz_target!`, and an `init:` that succeeds";
    Err(failure(program, format!("it {what} before its first input; {advice}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_of_runs_pins_its_input() {
        let mut batch = Batch::default();
        batch.fill(&Work { runs: 10, bytes: 100 }, &[b"one", b"", b"three"]);
        // An earlier, longer batch leaves its end in the file.
        let file = [batch.bytes(), b"left over"].concat();
        let expected: [(u64, u64, Option<&[u8]>); 4] = [
            (10, 100, None),
            (11, 103, Some(b"one")),
            (12, 103, Some(b"")),
            (13, 108, Some(b"three")),
        ];
        for (runs, bytes, input) in expected {
            let (work, mut started) = Batch::pin(&file, runs);
            assert_eq!((work, started.pop()), (Work { runs, bytes }, input));
        }
    }

    #[test]
    fn a_message_that_is_cut_short_is_not_taken() {
        let event =
            Event::Found { input: b"abc".to_vec(), exprs: vec![1, u32::MAX], further: vec![2] };
        let bytes = event.encode();
        assert_eq!(Event::take(&mut bytes.as_slice()), Some(event));
        assert!((0..bytes.len()).all(|len| Event::take(&mut &bytes[..len]).is_none()));
    }
}
