//! Looking into a subject while it runs, through `/proc` and `ptrace`.
//!
//! All of it is best effort, since a process can end at any moment and a system can forbid
//! `ptrace`. What cannot be seen costs a backtrace, and never a failure.
//!
//! The kernel ties a tracee to the thread that attached to it, and lets go when that thread ends.
//! So each function that attaches is called on a thread that ends soon after.

mod procfs;

use std::thread;
use std::time::{Duration, Instant};

use nix::sys::ptrace::{self, Options};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid, waitpid};
use nix::unistd::Pid;

use crate::backtrace::{Registers, Stack, Unwinder};
pub(crate) use procfs::{activity, is_stopped};

/// Enough that a function which has most of a loop's time is seldom in all of them.
const SAMPLES: usize = 24;
/// For the process to move on between two samples.
const SAMPLE_PAUSE: Duration = Duration::from_micros(200);
/// On a busy machine a thread needs a core even to stop, and fewer samples must do.
const SAMPLING_TIME: Duration = Duration::from_secs(2);

/// The frames that are read of a sample, and of a fault. The second holds several rounds of a
/// recursion.
const SAMPLE_FRAMES: usize = 64;
const FAULT_FRAMES: usize = 256;

/// Samples the stack of the process's busy thread, or else of its main one, and kills it.
pub(crate) fn sample_and_kill(process: i32, unwinder: &Unwinder) -> Vec<Stack> {
    let busy = procfs::running_thread(process);
    let thread = Pid::from_raw(busy.unwrap_or(process));
    let until = Instant::now() + SAMPLING_TIME;
    let sample = || {
        ptrace::seize(thread, Options::empty()).and_then(|()| ptrace::interrupt(thread)).ok()?;
        // It answers only once it has stopped. To wait for that would be to risk reaping it.
        let registers = loop {
            match registers(thread) {
                Some(registers) => break registers,
                None if Instant::now() < until => thread::sleep(SAMPLE_PAUSE),
                None => return None,
            }
        };
        let stack = unwinder.unwind(thread.as_raw(), registers, SAMPLE_FRAMES);
        ptrace::detach(thread, None).ok()?;
        thread::sleep(SAMPLE_PAUSE);
        Some(stack)
    };
    let count = if busy.is_some() { SAMPLES } else { 1 };
    let count = if cfg!(target_arch = "x86_64") { count } else { 0 };
    let samples = (0..count).map_while(|_| sample()).collect();
    // The supervisor sees to the rest of its group. If it has been reaped, its id may be another's.
    if procfs::is_our_child(process) {
        let _ = kill(Pid::from_raw(process), Signal::SIGKILL);
    }
    samples
}

/// Lets a stopped process go on, follows all its threads to their end, and gives the stack of the
/// last that got `signal`.
pub(crate) fn trace(process: i32, signal: i32, unwinder: &Unwinder) -> Option<Stack> {
    let leader = Pid::from_raw(process);
    let seized = ptrace::seize(leader, Options::PTRACE_O_TRACECLONE);
    kill(leader, Signal::SIGCONT).and(seized).ok()?;

    // Events are only looked at, since the leader's end is the supervisor's to collect.
    let of_our_tracees = WaitPidFlag::__WALL | WaitPidFlag::__WNOTHREAD;
    let look = of_our_tracees | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT;
    let mut stack = None;
    loop {
        // A thread that was killed in the meantime cannot go on, and its end is the next event.
        let _ = match waitid(Id::All, look) {
            Ok(WaitStatus::Stopped(thread, sent) | WaitStatus::PtraceEvent(thread, sent, 0)) => {
                if sent as i32 == signal {
                    let unwind = |at| unwinder.unwind(thread.as_raw(), at, FAULT_FRAMES);
                    stack = registers(thread).map(unwind);
                }
                ptrace::cont(thread, sent)
            }
            Ok(WaitStatus::PtraceEvent(thread, ..)) => ptrace::cont(thread, None),
            Ok(WaitStatus::Exited(thread, _) | WaitStatus::Signaled(thread, ..))
                if thread != leader =>
            {
                waitpid(thread, Some(of_our_tracees)).map(drop)
            }
            Err(nix::Error::EINTR) => Ok(()),
            _ => return stack,
        };
    }
}

#[cfg(target_arch = "x86_64")]
fn registers(thread: Pid) -> Option<Registers> {
    let r = ptrace::getregs(thread).ok()?;
    let in_dwarf_order = [
        r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
        r.r13, r.r14, r.r15, r.rip,
    ];
    Some(in_dwarf_order)
}

#[cfg(not(target_arch = "x86_64"))]
fn registers(_: Pid) -> Option<Registers> {
    None
}
