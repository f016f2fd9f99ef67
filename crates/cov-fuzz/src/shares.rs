//! Handing stored inputs out to several threads.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

use crate::error::{Error, Result};
use crate::folder;
use crate::listing::InputFile;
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
    let share = || {
        let mut unread = None;
        let done = work(&mut iter::from_fn(|| {
            let index = taken.fetch_add(1, Ordering::Relaxed);
            let path = stored.get(index)?.path.as_path();
            listener(Progress::Loading { done: index as u64, total: stored.len() as u64 });
            Some((path, folder::read(path).map_err(|error| unread = Some(error)).ok()?))
        }));
        unread.map_or(done, Err).inspect_err(|_| taken.store(stored.len(), Ordering::Relaxed))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(share)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or(Err(Error::Internal))).collect()
    })
}
