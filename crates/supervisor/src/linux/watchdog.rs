//! Ends our children when this program dies without the chance to, as by `kill -9`.
//!
//! One shell for the whole program blocks on a pipe that only we can write to. When the kernel
//! closes our end, the shell reads a table of the live process groups and kills them. The table
//! is a file in memory, so a job costs two writes and never wakes the shell.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::Pid;

/// Standard input is the pipe. The table comes as standard output, since `Command` can pass no
/// further descriptor.
const SCRIPT: &str = r#"
read -r _
while read -r group; do
    [ -z "$group" ] || kill -s KILL -- "-$group"
done <&1
"#;

/// Rows have one width, which fits any process id, so that each can be rewritten in place.
const ROW_BYTES: usize = 16;

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

struct Watchdog {
    /// Holds our end of the pipe.
    _shell: Child,
    table: File,
    rows: u64,
    free_rows: Vec<u64>,
}

impl Watchdog {
    #[expect(clippy::disallowed_methods, reason = "this child must outlive us")]
    fn start() -> io::Result<Watchdog> {
        let table = File::from(memfd_create("process-groups", MemfdFlags::CLOEXEC)?);
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "macroonz-watchdog"])
            .env_clear()
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(table.try_clone()?)
            .stderr(Stdio::null())
            // A signal to our whole group must not take the shell along.
            .process_group(0)
            .spawn()?;
        Ok(Watchdog { _shell: shell, table, rows: 0, free_rows: Vec::new() })
    }

    fn take_row(&mut self) -> u64 {
        self.free_rows.pop().unwrap_or_else(|| {
            self.rows += 1;
            self.rows - 1
        })
    }

    fn write(&self, row: u64, text: &str) -> io::Result<()> {
        let line = format!("{text:width$}\n", width = ROW_BYTES - 1);
        self.table.write_all_at(line.as_bytes(), row * ROW_BYTES as u64)
    }
}

/// A row of the table, which is cleared on drop.
pub(super) struct Row(u64);

impl Row {
    /// Starts the watchdog if need be. Done before a child starts, so that all that remains to
    /// do afterwards is one write.
    pub(super) fn reserve() -> io::Result<Row> {
        let mut guard = lock();
        let watchdog = match &mut *guard {
            Some(watchdog) => watchdog,
            None => guard.insert(Watchdog::start()?),
        };
        Ok(Row(watchdog.take_row()))
    }

    pub(super) fn watch(&self, group: Pid) -> io::Result<()> {
        let text = group.as_raw_pid().to_string();
        lock().as_ref().map_or(Ok(()), |watchdog| watchdog.write(self.0, &text))
    }
}

impl Drop for Row {
    fn drop(&mut self) {
        if let Some(watchdog) = lock().as_mut() {
            // A write in place cannot fail, and a row that was never written names no group.
            let _ = watchdog.write(self.0, "");
            watchdog.free_rows.push(self.0);
        }
    }
}

fn lock() -> MutexGuard<'static, Option<Watchdog>> {
    WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner)
}
