//! What the threads of a process group are doing. See proc_pid_stat(5).

use std::fs;
use std::time::Duration;

use nix::unistd::{Pid, getpgid};

/// Linux counts CPU time for programs in hundredths of a second, whatever its own clock.
const TICK: Duration = Duration::from_millis(10);

/// A process group, as seen a moment ago.
#[derive(Default)]
pub(crate) struct Activity {
    pub(crate) cpu_time: Duration,
    /// Whether any thread runs, or waits for a core or for the disk.
    pub(crate) is_awake: bool,
}

struct Stat {
    state: u8,
    parent: u32,
    /// Includes the children that it has waited for.
    ticks: u32,
}

impl Stat {
    /// `None` if it has gone.
    fn read(folder: &str) -> Option<Stat> {
        let stat = fs::read(format!("{folder}/stat")).ok()?;
        // The second field is the program's name in parentheses, and may hold any byte.
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let fields: Vec<&str> = after_name.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u32>().ok();
        let ticks = (14..=17).map(field).sum::<Option<u32>>()?;
        Some(Stat { state: fields.first()?.bytes().next()?, parent: field(4)?, ticks })
    }

    fn of(process: i32) -> Option<Stat> {
        Stat::read(&format!("/proc/{process}"))
    }
}

pub(crate) fn activity(group: i32) -> Activity {
    let is_member = |&pid: &i32| getpgid(Some(Pid::from_raw(pid))) == Ok(Pid::from_raw(group));
    let mut activity = Activity::default();
    for process in ids("/proc").filter(is_member) {
        activity.cpu_time += TICK * Stat::of(process).map_or(0, |stat| stat.ticks);
        activity.is_awake |= threads(process).any(|(_, state)| matches!(state, b'R' | b'D'));
    }
    activity
}

pub(super) fn running_thread(process: i32) -> Option<i32> {
    threads(process).find(|&(_, state)| state == b'R').map(|(thread, _)| thread)
}

pub(crate) fn is_stopped(process: i32) -> bool {
    Stat::of(process).is_some_and(|stat| stat.state == b'T')
}

pub(super) fn is_our_child(process: i32) -> bool {
    Stat::of(process).is_some_and(|stat| stat.parent == std::process::id())
}

/// Each thread, with the letter of its state.
fn threads(process: i32) -> impl Iterator<Item = (i32, u8)> {
    let folder = format!("/proc/{process}/task");
    ids(&folder).filter_map(move |id| Some((id, Stat::read(&format!("{folder}/{id}"))?.state)))
}

fn ids(folder: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
