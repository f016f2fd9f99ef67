//! An input on which a scout failed, and whether that is the target's doing.

use signal_hook::consts::{SIGABRT, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
use supervisor::Exit;

use crate::wire;

/// The signals that a program brings on itself. Any other may come from outside: SIGKILL when the
/// machine is short of memory, SIGBUS when the disk under the counters is full.
const FAULTS: [i32; 5] = [SIGABRT, SIGFPE, SIGILL, SIGSEGV, SIGTRAP];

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
        Suspect { input, exit: Exit::Code(wire::PANICKED), stderr, follows_panic }
    }

    pub(super) fn died(input: Vec<u8>, exit: Exit, follows_panic: bool) -> Self {
        // A failed scout that had to be stopped had stalled.
        let exit = if exit == Exit::Stopped { Exit::TimedOut } else { exit };
        Suspect { input, exit, stderr: String::new(), follows_panic }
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
                self.follows_panic.then(|| "a scout failed again after a panic".into())
            }
            limit => Some(format!("a scout {limit}")),
        }
    }
}
