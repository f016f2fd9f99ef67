//! Handing stored inputs out to several threads.

use std::iter;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use supervisor::Worker;

use crate::error::{Error, Result};
use crate::listing::{InputFile, read_input};
use crate::progress::{Listener, Progress};

/// The inputs that fall to one thread, each with its file.
pub(crate) type Share<'a, 'b> = &'b mut dyn Iterator<Item = (&'a Path, Vec<u8>)>;

/// What `work` makes of each of `jobs` shares, which together hold every input once. The first
/// error ends them all.
pub(crate) fn in_shares<'a, T: Send>(
    stored: &'a [InputFile],
    jobs: NonZeroUsize,
    listener: Listener<'_>,
    work: impl Fn(Share<'a, '_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let taken = AtomicUsize::new(0);
    let share = |worker: Worker<'_>| {
        let mut unread = None;
        let done = work(&mut iter::from_fn(|| {
            let index = taken.fetch_add(1, Ordering::Relaxed);
            let path = stored.get(index).filter(|_| !worker.should_stop())?.path.as_path();
            listener(Progress::Loading { done: index as u64, total: stored.len() as u64 });
            Some((path, read_input(path).map_err(|error| unread = Some(error)).ok()?.0))
        }));
        unread.map_or(done, Err)
    };
    supervisor::run_workers(jobs.get(), |_| Error::Internal, share).into_iter().collect()
}
