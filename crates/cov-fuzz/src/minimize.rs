//! Choosing, from folders of inputs, fewer that reach the same points.

use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use cov_corpus::Minimizer;
use supervisor::Scratch;

use crate::account::{Account, Conclusion};
use crate::error::{Error, Result, shown};
use crate::listing::{InputFile, Listing, read_input};
use crate::progress::Listener;
use crate::shares::in_shares;
use crate::target::{Target, nearby};
use crate::{folder, one_path};

/// What [`minimize`] read and kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Minimized {
    /// How many inputs were run.
    pub inputs: usize,
    /// Their bytes.
    pub bytes: u64,
    /// Those that failed, and so were left out.
    pub failing: Vec<PathBuf>,
    /// How many inputs were kept.
    pub kept: usize,
    /// Their bytes.
    pub kept_bytes: u64,
    /// The points that either set reaches.
    pub points: usize,
    /// The work that the verdict is drawn from.
    pub account: Account,
}

/// Runs every input in `folders`, and copies into `out` a small set that reaches all their points.
/// `out` must be empty or absent, and gets all of the set or nothing. `folders` are only read.
pub fn minimize(
    target: &Target,
    folders: &[PathBuf],
    out: &Path,
    jobs: NonZeroUsize,
    listener: Listener<'_>,
) -> Result<Minimized> {
    if out.exists() && out.read_dir().map_err(Error::io("read the folder", out))?.next().is_some() {
        let out = shown(out);
        return Err(Error::Settings(format!("`{out}` is not empty; name a new folder")));
    }
    let listing = Listing::of_some(folders)?;
    let out = std::path::absolute(out).map_err(Error::io("write", out))?;
    let beside = Scratch::new_in(out.parent().unwrap_or(&out))?;
    let (done, kept) = choose(target, &listing, jobs, listener)?;
    publish(&kept, &beside.path().join("inputs"), &out)?;
    Ok(done)
}

/// As [`minimize`], but the set stays in `folder`, and the other inputs are moved into a folder
/// beside it whose name ends in `.spare`, under the paths that they had. Gives that too, if any was
/// moved. None is unless the verdict is a pass, and none that lies behind a link. A folder that
/// holds the folders of targets is refused.
pub fn minimize_in_place(
    target: &Target,
    folder: &Path,
    jobs: NonZeroUsize,
    listener: Listener<'_>,
) -> Result<(Minimized, Option<PathBuf>)> {
    let folder = folder.canonicalize().map_err(Error::io("read the folder", folder))?;
    let listing = Listing::of_some(std::slice::from_ref(&folder))?;
    check_is_one_corpus(target, &folder, &listing)?;
    let (done, kept) = choose(target, &listing, jobs, listener)?;
    if done.account.conclusion() != Conclusion::Clean {
        return Ok((done, None));
    }
    let mut wanted: HashSet<_> = kept.into_iter().collect();
    let (spare, mut has_moved) = (folder.with_added_extension("spare"), false);
    // A file that a kept link leads to must stay too.
    let resolved = |file: &InputFile| file.path.canonicalize().ok().filter(|it| *it != file.path);
    let linked: HashSet<_> = listing.files.iter().filter_map(resolved).collect();
    for file in &listing.files {
        let is_kept = wanted.remove(&read_input(&file.path)?.0);
        if !is_kept && resolved(file).is_none() && !linked.contains(&file.path) {
            let inside = file.path.strip_prefix(&folder).map_err(|_| Error::Internal)?;
            move_aside(&file.path, spare.join(inside))?;
            has_moved = true;
        }
    }
    Ok((done, has_moved.then(|| nearby(spare))))
}

/// What one target can spare, another may need.
fn check_is_one_corpus(target: &Target, folder: &Path, listing: &Listing) -> Result<()> {
    let own = target.corpus_folder().canonicalize().ok();
    if folder.ends_with(target.program.name()) || own.as_deref() == Some(folder) {
        return Ok(());
    }
    let mut inner = (listing.files.iter())
        .flat_map(|file| file.path.ancestors().skip(1).take_while(|it| *it != folder));
    let of_a_target = inner.find(|it| target.names.iter().any(|name| it.ends_with(name)));
    match of_a_target.or(own.as_deref().filter(|own| own.starts_with(folder))) {
        Some(inner) => Err(Error::Settings(format!(
            "`{}` holds `{}`, the folder of a target; name the folder of one target's inputs",
            shown(&nearby(folder.into())),
            shown(&nearby(inner.into()))
        ))),
        None => Ok(()),
    }
}

/// If an earlier input has that place, this one's name there starts with its hash.
fn move_aside(file: &Path, mut place: PathBuf) -> Result<()> {
    let input = folder::read(file)?;
    if !folder::is_gone(&place) && !folder::read(&place).is_ok_and(|there| there == input) {
        let mut name = OsString::from(folder::name("", &input) + "-");
        name.push(file.file_name().unwrap_or_default());
        place.set_file_name(name);
    }
    folder::write(&place, &input)?;
    std::fs::remove_file(file).map_err(Error::io("remove", file))
}

/// Gives the inputs to keep.
fn choose(
    target: &Target,
    listing: &Listing,
    jobs: NonZeroUsize,
    listener: Listener<'_>,
) -> Result<(Minimized, Vec<Vec<u8>>)> {
    let (stored, mut omissions) = (&listing.files, listing.omissions.clone());
    let chosen = Mutex::new((Minimizer::new(&target.subject), target.subject.no_points()));
    let (first, paths_differ) = (OnceLock::new(), AtomicBool::new(false));
    let rejected = AtomicUsize::new(0);
    let shares = in_shares(stored, jobs, listener, |share| {
        let (mut failing, mut excused) = (Vec::new(), Vec::new());
        for (path, input) in share {
            let observation = target.observe(&input, target.timeout)?;
            let granted = observation.points().map(|_| target.fails_if_granted(&input));
            let granted = granted.transpose()?.flatten();
            let (Some(reached), None) = (observation.points(), &granted) else {
                let failed = granted.as_ref().unwrap_or(observation.execution());
                excused.extend(target.expected.excuses(failed).then_some(path));
                failing.push(path.to_owned());
                continue;
            };
            let (_, path) = first.get_or_init(|| (input, reached.clone()));
            paths_differ.fetch_or(path != reached, Ordering::Relaxed);
            if !target.rejected(observation.execution()) {
                let (minimizer, points) = &mut *chosen.lock().map_err(|_| Error::Internal)?;
                points.merge(reached)?;
                minimizer.offer(&observation)?;
            } else {
                rejected.fetch_add(1, Ordering::Relaxed);
            }
        }
        Ok((failing, excused))
    })?;
    let (failing, excused): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
    let (mut failing, excused) = (failing.concat(), excused.concat());
    let passing = stored.len() - failing.len();
    failing.sort();
    if let Some((input, _)) =
        first.get().filter(|_| failing.len() == excused.len() && !paths_differ.into_inner())
        && let Some(inputs) = one_path::Enough::of(passing as u64)
    {
        omissions.extend(one_path::of_input(target, input, inputs)?);
    }
    let (minimizer, points) = chosen.into_inner().map_err(|_| Error::Internal)?;
    let passed = stored.iter().filter(|file| failing.binary_search(&file.path).is_err());
    omissions.extend(passed.filter_map(|file| target.shows_no_fix(&file.path)));
    omissions.extend(target.unchecked_unsafe(Some(&points)));
    omissions.extend(Target::rejection_among(rejected.into_inner(), passing));
    omissions.extend(target.excuse(&mut failing, &excused));
    let kept = minimizer.finish();
    let done = Minimized {
        account: Account::of_coverage(
            stored.len(),
            failing.len(),
            points.len(),
            [target.omissions(), target.blind_spots(), omissions].concat(),
        ),
        inputs: stored.len(),
        bytes: stored.iter().map(|file| file.len).sum(),
        failing,
        kept: kept.len(),
        kept_bytes: kept.iter().map(|input| input.len() as u64).sum(),
        points: points.len(),
    };
    Ok((done, kept))
}

/// A user may go on to replace the old folders by this one, so it must never be there in part.
fn publish(inputs: &[Vec<u8>], draft: &Path, out: &Path) -> Result<()> {
    std::fs::create_dir(draft).map_err(Error::io("write", out))?;
    inputs.iter().try_for_each(|input| folder::add(draft, "", input).map(drop))?;
    std::fs::rename(draft, out).map_err(Error::io("write", out))
}
