//! The machine that a trial sees: its network, its servers, and the commands that it runs.

use std::ffi::{OsStr, OsString};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, ensure};
use supervisor::{Conversation, Job};

use xtask::child::succeed;
use xtask::workspace;

/// Only a server or a job that hangs takes this long, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(900);
const POLL: Duration = Duration::from_millis(300);

/// Prepares the new namespaces. It refuses a network that has an address, as the real one has.
pub(super) fn set_up() -> Result<()> {
    ensure!(output(&words("ip -oneline address"))?.is_empty(), "this is not a new network");
    for command in [
        "ip link set lo up",
        // With no address but 127.0.0.1, the resolver tells Slurm that there is no IPv4.
        "ip address add 127.0.0.2/8 dev lo",
        "hostname localhost",
        "mount -t tmpfs -o mode=755 tmpfs /run",
    ] {
        succeed(&words(command))?;
    }
    Ok(())
}

/// The folder of one part of the trial, and the programs under test.
pub(super) struct Host {
    folder: PathBuf,
    search_path: OsString,
}

impl Host {
    pub(super) fn new(programs: &Path, folder: PathBuf) -> Result<Host> {
        fs::create_dir_all(&folder)?;
        let ours = env::var_os("PATH").unwrap_or_default();
        let search_path = [programs.to_owned()].into_iter().chain(env::split_paths(&ours));
        Ok(Host { folder, search_path: env::join_paths(search_path)? })
    }

    pub(super) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    pub(super) fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        workspace::write(&self.path(name), text)
    }

    /// A command of plain words, in that folder, and with none of the user's settings that would
    /// lead it to a server or a build of theirs.
    pub(super) fn job(&self, command: &str) -> Job {
        self.prepared(words(command))
    }

    /// The same for a program whose path may have spaces.
    pub(super) fn program(&self, program: impl AsRef<OsStr>) -> Job {
        self.prepared(Job::new(program))
    }

    fn prepared(&self, job: Job) -> Job {
        let theirs = ["CARGO_TARGET_DIR", "ISSUES_REPO", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"];
        (theirs.into_iter().fold(job, Job::env_remove))
            .current_dir(&self.folder)
            .env("PATH", &self.search_path)
            .env("SLURM_CONF", self.path("slurm.conf"))
            .env("KUBECONFIG", self.path("kubeconfig"))
            .env("KUBECACHEDIR", self.path("kubecache"))
            .env("CARGO_NET_OFFLINE", "true")
    }

    /// Starts a server, which writes `NAME.log` and runs until the result is dropped.
    pub(super) fn serve(&self, command: &str) -> Result<Conversation> {
        let logged = self.program("sh").args(["-c", r#"exec "$@" >"$1.log" 2>&1"#, "sh"]);
        Ok(logged.args(command.split_whitespace()).start()?)
    }

    /// Waits until a command succeeds.
    pub(super) fn await_success(&self, command: &str) -> Result<()> {
        let job = self.job(command);
        wait_for(&format!("`{command}`"), || Ok(job.run()?.exit.success().then_some(())))
    }
}

fn words(command: &str) -> Job {
    let mut words = command.split_whitespace();
    Job::new(words.next().unwrap_or_default()).args(words)
}

/// What a job prints. It has to succeed.
pub(super) fn output(job: &Job) -> Result<String> {
    Ok(String::from_utf8(succeed(job)?.stdout)?)
}

pub(super) fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(POLL);
    }
}

/// Checks that servers listen, and each on a loopback address.
pub(super) fn check_listeners() -> Result<()> {
    let sockets = output(&words("ss --no-header --listening --numeric --tcp --udp"))?;
    ensure!(!sockets.is_empty(), "no server listens");
    for socket in sockets.lines() {
        let address = socket.split_whitespace().nth(4).and_then(|it| it.parse::<SocketAddr>().ok());
        ensure!(address.is_some_and(|it| it.ip().is_loopback()), "not on loopback: {socket}");
    }
    Ok(())
}
