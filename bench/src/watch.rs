//! What one process uses while it runs, apart from its children.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use supervisor::{Finished, Job, Scratch};

use super::process::{sample, status};

/// A batch's files are all on the disk for longer than this, while zig compiles and runs them.
const INTERVAL: Duration = Duration::from_millis(50);
/// The unit of the times in `/proc`, which Linux keeps the same whatever its own clock.
const TICK: Duration = Duration::from_millis(10);
/// The unit of a file's `blocks`.
const BLOCK: u64 = 512;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub(super) struct Bytes(u64);

impl Bytes {
    pub(super) fn mib(self) -> f64 {
        self.0 as f64 / f64::from(1 << 20)
    }
}

/// The largest readings. The process's last [`INTERVAL`] can be missing from them.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) own_cpu: Duration,
    pub(super) peak_memory: Bytes,
    pub(super) peak_disk: Bytes,
}

/// Runs the job that `job` makes by adding a command to the launcher that it is given. Disk use is
/// that of `folder`.
pub(super) fn run(
    job: impl FnOnce(Job) -> Job,
    folder: Option<&Path>,
) -> Result<(Finished, Usage)> {
    let scratch = Scratch::new()?;
    let pid_file = scratch.path().join("pid");
    // The supervisor tells no process id, so a shell writes down its own and becomes the program.
    let job = job(Job::new("sh").args(["-c", r#"echo $$ >"$0" && exec "$@""#]).arg(&pid_file));
    let mut usage = Usage::default();
    let look = || {
        if let Some((cpu, memory)) = read_process(&pid_file) {
            usage.own_cpu = usage.own_cpu.max(cpu);
            usage.peak_memory = usage.peak_memory.max(memory);
        }
        usage.peak_disk = usage.peak_disk.max(Bytes(folder.map_or(0, disk_use)));
    };
    let finished = sample(INTERVAL, look, || job.run())?;
    let measured = usage.peak_memory > Bytes(0) || !finished.exit.success();
    ensure!(measured, "cannot read the program's use of memory from /proc");
    Ok((finished, usage))
}

/// Its own CPU time and the kernel's high-water mark of its resident set, while it lives.
fn read_process(pid_file: &Path) -> Option<(Duration, Bytes)> {
    let process = Path::new("/proc").join(fs::read_to_string(pid_file).ok()?.strip_suffix('\n')?);
    let stat = fs::read_to_string(process.join("stat")).ok()?;
    // User and system time are the 12th and 13th fields after the name, which may hold spaces.
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    let ticks: u32 = times.map(|field| field.parse::<u32>().ok()).sum::<Option<_>>()?;
    status(&process, ["VmHWM"]).map(|[kib]| (TICK * ticks, Bytes(kib << 10)))
}

/// As `du` counts it. Links are not followed, and what vanishes meanwhile counts as nothing.
fn disk_use(folder: &Path) -> u64 {
    let of = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some(
            metadata.blocks() * BLOCK + if metadata.is_dir() { disk_use(&entry.path()) } else { 0 },
        )
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(of).sum()
}
