//! Telling a stack overflow from any other SIGSEGV.
//!
//! Rust's handler is installed by Rust's `main`, which a target lacks, and safe code cannot install
//! one. So an input that died of that signal runs again on a far larger stack, and another thread
//! measures how much of it is used.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, process, thread};

/// The larger stack is so many times the usual one. Filling it takes hundreds of looks.
const ROOM: usize = 64;
const LOOK_EVERY: Duration = Duration::from_millis(1);

/// Runs `body`, and aborts in the words of Rust's runtime if the main thread's stack would not do.
/// What cannot be measured ends in no abort, and the host then reports the SIGSEGV as it was.
pub(crate) fn probe(body: impl FnOnce() + Send) -> io::Result<()> {
    let limit = stack_limit().ok_or_else(|| io::Error::other("the stack has no known limit"))?;
    let on_the_stack = OnceLock::new();
    let look = || {
        // The environment and the first frames take some of the main thread's.
        if on_the_stack.get().and_then(|&address| resident(address)) > Some(limit - limit / 16) {
            let words =
                "thread 'main' has overflowed its stack\nfatal runtime error: stack overflow";
            let _ = writeln!(io::stderr(), "{words}");
            process::abort();
        }
    };
    thread::scope(|scope| {
        let roomy = thread::Builder::new().stack_size(limit.saturating_mul(ROOM));
        let running = roomy.spawn_scoped(scope, || {
            let local = 0_u8;
            on_the_stack.get_or_init(|| (&raw const local).addr());
            body();
            look();
        })?;
        while !running.is_finished() {
            look();
            thread::sleep(LOOK_EVERY);
        }
        Ok(())
    })
}

fn stack_limit() -> Option<usize> {
    let limits = fs::read_to_string("/proc/self/limits").ok()?;
    first_number(limits.split_once("Max stack size")?.1)
}

/// The resident bytes of the mapping that holds `address`. See proc_pid_smaps(5).
fn resident(address: usize) -> Option<usize> {
    let holds_it = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let [start, end] = [start, end].map(|bound| usize::from_str_radix(bound, 16).ok());
        Some((start?..end?).contains(&address))
    };
    let mappings = fs::read("/proc/self/smaps").ok()?;
    let mappings = String::from_utf8_lossy(&mappings);
    let mut lines = mappings.lines().skip_while(|line| holds_it(line) != Some(true));
    Some(first_number(lines.find_map(|line| line.strip_prefix("Rss:"))?)? << 10)
}

fn first_number(text: &str) -> Option<usize> {
    text.split_whitespace().next()?.parse().ok()
}
