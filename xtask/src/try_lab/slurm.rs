//! A Slurm cluster of one node, and a night on it that loses two shards on the way.

use std::fs;

use anyhow::{Context, Result, ensure};
use supervisor::{Conversation, Job};

use super::host::{Host, check_listeners, output, wait_for};
use xtask::child::succeed;
use xtask::workspace::root;

pub(super) const SHARDS: usize = 3;

/// The last task's own id is also that of the whole array, so its restart must spare the others.
const KILLED: usize = SHARDS - 1;
const PREEMPTED: usize = 1;

/// The node claims enough for all shards at once. A task that is started again first waits for its
/// credential to expire, which by default takes two minutes.
const CONFIGURATION: &str = "\
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=/run/lab/munge,cred_expire=5
StateSaveLocation=/run/lab/state
SlurmdSpoolDir=/run/lab/spool
SlurmctldPidFile=/run/lab/slurmctld.pid
SlurmdPidFile=/run/lab/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MinJobAge=86400
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=32768
PartitionName=lab Nodes=localhost Default=YES
";

pub(super) struct Slurm<'a> {
    host: &'a Host,
    _daemons: [Conversation; 3],
}

impl<'a> Slurm<'a> {
    pub(super) fn start(host: &'a Host) -> Result<Self> {
        // A new mount hides what the cluster of an earlier part left.
        fs::create_dir_all("/run/lab")?;
        succeed(&host.job("mount -t tmpfs -o mode=755 tmpfs /run/lab"))?;
        host.write("slurm.conf", CONFIGURATION)?;
        succeed(&host.job("mungekey --create --keyfile=/run/lab/key"))?;
        let munged = host.serve(
            "munged --foreground --key-file=/run/lab/key --socket=/run/lab/munge \
             --pid-file=/run/lab/munged.pid --seed-file=/run/lab/seed",
        )?;
        host.await_success("munge --no-input --socket=/run/lab/munge")?;
        let _daemons = [host.serve("slurmd -D")?, host.serve("slurmctld -D")?, munged];
        let idle = host.job("sinfo --noheader --states=idle --format=%n");
        wait_for("Slurm's node", || Ok((!idle.run()?.stdout.is_empty()).then_some(())))?;
        check_listeners()?;
        Ok(Self { host, _daemons })
    }

    /// `submit` for that night, with its results in `lab`.
    pub(super) fn submit(&self, night: &str) -> Job {
        let job = self.host.program(root().join("docs/lab/slurm/submit")).arg(night);
        job.env("LAB_DIR", self.host.path("lab")).env("SHARDS", SHARDS.to_string())
    }

    /// Runs a night, and gives its exit code. One shard is killed and another is taken off its node,
    /// each once its `macroonz` has a child with the word `work` in its command.
    pub(super) fn troubled_night(&self, submit: &Job, work: &str) -> Result<i32> {
        let printed = output(submit)?;
        let id = |label| {
            let id = printed.lines().find_map(|line| line.strip_prefix(label));
            id.with_context(|| format!("`submit` printed no `{label}`"))
        };
        let (array, merge) = (id("shards: ")?, format!("JobId={}", id("merge: ")?));
        let task = |index: usize| format!("ArrayTaskId={index}");

        let mut spared = vec![KILLED, PREEMPTED];
        wait_for("the shards to get to work", || {
            for index in spared.clone() {
                ensure!(!self.has_ended(&task(index))?, "shard {index} ended undisturbed");
                let Some(pid) = program_at_work(index, work)? else { continue };
                succeed(&match index {
                    KILLED => self.host.program("sh").args(["-c", r#"kill -KILL "$0""#, &pid]),
                    _ => self.host.job(&format!("scontrol requeue {array}_{index}")),
                })?;
                spared.retain(|&it| it != index);
            }
            Ok(spared.is_empty().then_some(()))
        })?;

        wait_for("the merge", || Ok(self.has_ended(&merge)?.then_some(())))?;
        for index in 0..SHARDS {
            let end =
                [self.field(&task(index), "JobState")?, self.field(&task(index), "Restarts")?];
            let restarts = if [KILLED, PREEMPTED].contains(&index) { "1" } else { "0" };
            ensure!(
                end == ["COMPLETED", restarts],
                "shard {index} has the state and restarts {end:?}"
            );
        }
        let exit = self.field(&merge, "ExitCode")?;
        Ok(exit
            .strip_suffix(":0")
            .with_context(|| format!("the merge ended as {exit}"))?
            .parse()?)
    }

    /// A task that has never started has no record of its own, and so no state.
    fn has_ended(&self, job: &str) -> Result<bool> {
        let state = self.field(job, "JobState")?;
        Ok(!["", "PENDING", "RUNNING", "COMPLETING"].contains(&&*state))
    }

    /// A field of the record that has the word `job`.
    fn field(&self, job: &str, name: &str) -> Result<String> {
        let shown = output(&self.host.job("scontrol --oneliner show job"))?;
        let record = shown.lines().find(|line| line.split(' ').any(|word| word == job));
        let mut words = record.unwrap_or_default().split(' ');
        Ok(words.find_map(|it| it.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default().into())
    }
}

/// The id of a shard's `macroonz`, if that has a child with the word `work` in its command. `/proc`
/// holds only the trial's processes, and any of them may end meanwhile.
fn program_at_work(shard: usize, work: &str) -> Result<Option<String>> {
    let text =
        |path: String| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let of = |pid: &str, file| text(format!("/proc/{pid}/{file}"));
    let mark = format!("SLURM_ARRAY_TASK_ID={shard}");
    let pids = fs::read_dir("/proc")?.flatten().filter_map(|it| it.file_name().into_string().ok());
    let at_work = pids.filter(|pid| of(pid, "cmdline").split(['\0', '/']).any(|word| word == work));
    let mut parents = at_work.filter_map(|pid| {
        Some(
            of(&pid, "status")
                .lines()
                .find_map(|line| line.strip_prefix("PPid:"))?
                .trim()
                .to_owned(),
        )
    });
    Ok(parents.find(|pid| {
        of(pid, "comm") == "macroonz\n" && of(pid, "environ").split('\0').any(|it| it == mark)
    }))
}
