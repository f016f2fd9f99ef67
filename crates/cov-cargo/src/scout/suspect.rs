//! An input on which a scout failed, and whether that is the target's doing.

use signal_hook::consts::{SIGABRT, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
use supervisor::Exit;

use crate::wire;

/// The signals that a program brings on itself. Any other may come from outside: SIGKILL when the
/// machine is short of memory, SIGBUS when the disk under the counters is full.
const FAULTS: [i32; 5] = [SIGABRT, SIGFPE, SIGILL, SIGSEGV, SIGTRAP];

/// What the standard library says of a lock or a `Once` that an earlier panic has left.
const POISONED: [&str; 2] = ["PoisonError", "has previously been poisoned"];

/// The signal, if it is one of those.
pub(super) fn fault(exit: Exit) -> Option<i32> {
    FAULTS.into_iter().find(|&signal| exit == Exit::Signal(signal))
}

/// An input that panicked in a scout, or was running when the process died, hung or grew too large.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspect {
    input: Vec<u8>,
    exit: Exit,
    stderr: String,
    follows_panic: bool,
    has_died: bool,
    is_armed: bool,
    is_exiting: bool,
}

impl Suspect {
    pub(super) fn panicked(
        input: Vec<u8>,
        location: &[u8],
        message: &[u8],
        follows_panic: bool,
    ) -> Self {
        let [location, message] = [location, message].map(String::from_utf8_lossy);
        let stderr = if location.is_empty() {
            String::new()
        } else {
            format!("thread 'scout' panicked at {location}:\n{message}")
        };
        Suspect {
            input,
            exit: Exit::Code(wire::PANICKED),
            stderr,
            follows_panic,
            has_died: false,
            is_armed: false,
            is_exiting: false,
        }
    }

    pub(super) fn died(input: Vec<u8>, exit: Exit, follows_panic: bool) -> Self {
        // A failed scout that had to be stopped had stalled.
        let exit = if exit == Exit::Stopped { Exit::TimedOut } else { exit };
        Suspect {
            input,
            exit,
            stderr: String::new(),
            follows_panic,
            has_died: true,
            is_armed: false,
            is_exiting: false,
        }
    }

    pub(super) fn armed(self, is_armed: bool) -> Self {
        Suspect { is_armed, ..self }
    }

    pub(super) fn exiting(self, is_exiting: bool) -> Self {
        Suspect { is_exiting, ..self }
    }

    /// Whether its scout died in the copy that aborts at any panic.
    pub fn is_armed(&self) -> bool {
        self.is_armed
    }

    /// The input.
    pub fn input(&self) -> &[u8] {
        &self.input
    }

    /// How a process of its own would have ended, had it failed the same way.
    pub fn exit(&self) -> Exit {
        self.exit
    }

    /// Its panic, as the standard hook would have reported it. Nothing else is known.
    pub fn stderr(&self) -> &str {
        &self.stderr
    }

    /// Whether the scout's process ended, as it does not at a panic that it can catch.
    pub fn has_died(&self) -> bool {
        self.has_died
    }

    /// Whether it is a panic, an exit or a fault of the target's code, and more than the echo of
    /// an earlier panic.
    pub fn is_own_doing(&self) -> bool {
        (matches!(self.exit, Exit::Code(_)) || fault(self.exit).is_some()) && !self.is_echo()
    }

    /// Whether it only says that the scout has gone on after a panic.
    pub(super) fn is_echo(&self) -> bool {
        self.follows_panic && POISONED.iter().any(|words| self.stderr.contains(words))
    }

    /// What happened, if it may not be the target's fault. Without a doubt the target did fail,
    /// even if the input passes in a fresh process.
    pub fn doubt(&self) -> Option<String> {
        match self.exit {
            Exit::Signal(signal) if !FAULTS.contains(&signal) => {
                Some(format!("a scout {}", self.exit))
            }
            // It carries on where libFuzzer would not, and that panic may have left anything
            // behind.
            Exit::Code(_) | Exit::Signal(_) => {
                let place = self.stderr.lines().next().and_then(|it| it.split_once(" at "));
                let place = place.map(|(_, at)| format!(", at {}", at.trim_end_matches(':')));
                let title = "a scout failed again after a panic";
                self.follows_panic.then(|| format!("{title}{}", place.unwrap_or_default()))
            }
            // It had ample time, and a search that is over cannot meet it again.
            Exit::TimedOut if self.is_exiting => None,
            limit => Some(format!("a scout {limit}")),
        }
    }
}
