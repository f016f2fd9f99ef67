//! A binary, joined to a campaign.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cov_map::CoverageMap;
use cov_preflight::{Reader, ReadyPreflight};
use supervisor::Scratch;

use crate::backtrace::{Symbols, Unwinder};
use crate::binary::{PrivateCopy, QUALIFICATION};
use crate::blind::{self, BlindSpot};
use crate::case::{Case, ProfileRoot};
use crate::direct::Direct;
use crate::llvm::Listing;
use crate::provenance::Provenance;
use crate::roots::Roots;
use crate::tripwire::Tripwire;
use crate::uncaught::Uncaught;
use crate::variables::Variables;
use crate::{Binary, Error, Execution, Ledger, PointSet, Root, SourceFile, Supervisor};

/// Enough files to show where the compiler thought the source was.
const EXAMPLES: usize = 3;

/// A binary is read whole. A whole compiler with its debug information has a fraction of this.
pub(crate) const MAX_BINARY_BYTES: u64 = 4 << 30;

/// The exit code after a panic. Whoever calls it success does not mind panics.
pub(crate) const PANICKED: i32 = 101;

/// The BLAKE3 hash of a subject's binary, shown in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId(blake3::Hash);

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_hex())
    }
}

impl serde::Serialize for TargetId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A program that can be observed: hashed, mapped, and bound to one campaign and toolchain.
///
/// Clones are cheap, and share one [`Ledger`]. What it wrote under its scratch root goes with the
/// last of them. It takes a [`ReadyPreflight`]:
///
/// ```no_run
/// use cov_exec::{Binary, Subject};
///
/// let campaign = cov_preflight::CoverageCampaign::new("any bytes", "v1");
/// let ready = cov_preflight::preflight_ready(&campaign, &Default::default()).unwrap();
/// let subject = Subject::new(&ready, &Binary::new("parser", "target"));
/// ```
///
/// There is none without one:
///
/// ```compile_fail,E0308
/// use cov_exec::{Binary, Subject};
///
/// let campaign = cov_preflight::CoverageCampaign::new("any bytes", "v1");
/// let subject = Subject::new(&campaign, &Binary::new("parser", "target"));
/// ```
#[derive(Clone)]
pub struct Subject(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    ready: ReadyPreflight,
    id: TargetId,
    origin: PathBuf,
    roots: Roots,
    map: CoverageMap,
    /// For a map that `llvm-cov` listed, since the direct reader does not know its format.
    pub(crate) listing: Option<Listing>,
    sources: Vec<Option<SourceFile>>,
    blind_spots: Vec<BlindSpot>,
    provenance: Option<Provenance>,
    ledger: Ledger,
    pub(crate) copy: PrivateCopy,
    pub(crate) tripwire: Tripwire,
    pub(crate) uncaught: Uncaught,
    pub(crate) direct: Direct,
    pub(crate) unwinder: Unwinder,
    pub(crate) symbols: Symbols,
    pub(crate) variables: Variables,
    working_dir: Option<PathBuf>,
    pub(crate) stack_probe: Option<String>,
    pub(crate) init_mark: Option<String>,
    pub(crate) cases_made: AtomicU64,
    pub(crate) profile_root: ProfileRoot,
    scratch: Scratch,
}

impl Subject {
    /// Reads `binary` once, and from then on runs a private copy of what it read.
    pub fn new(ready: &ReadyPreflight, binary: &Binary) -> Result<Subject, Error> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(Error::io("find", path));
        let origin = absolute(binary.path())?;
        let bytes = storage::read(&origin, MAX_BINARY_BYTES).map_err(Error::io("read", &origin))?;
        // A subject that fails for want of room there would pass for a finding.
        Scratch::check_room()?;
        let scratch = Scratch::new_in(binary.target_dir().join(QUALIFICATION).join("scratch"))?;
        // The copy keeps the name, which a program may go by.
        let folder = scratch.path().join("bin");
        fs::create_dir(&folder).map_err(Error::io("make", &folder))?;
        let copy = PrivateCopy::write(folder.join(origin.file_name().unwrap_or_default()), &bytes)?;

        let (map, listing) = match CoverageMap::parse(&bytes) {
            Ok(map) => (map, None),
            Err(cause) if ready.campaign().reader() == Reader::Llvm && is_other_format(&cause) => {
                let (map, listing) = Listing::of(ready, &copy.path, scratch.path())?;
                (map, Some(listing))
            }
            Err(cause) => return Err(Error::Map { binary: origin, cause }),
        };
        let roots = Roots::new(binary)?;
        let sources: Vec<_> = map.files().iter().map(|file| roots.locate(file)).collect();
        if sources.iter().all(Option::is_none) {
            let examples = map.files().iter().take(EXAMPLES).cloned().collect();
            return Err(Error::NothingUnderRoots { binary: origin, examples });
        }

        let tripwire = Tripwire::lay(&copy.path, &bytes)?;
        Ok(Subject(Arc::new(Inner {
            ready: ready.clone(),
            id: TargetId(blake3::hash(&bytes)),
            variables: Variables::new(binary, ready.campaign(), &tripwire),
            tripwire,
            uncaught: Uncaught::default(),
            direct: Direct::new(&map, &sources, ready.campaign().interpretation()),
            blind_spots: blind::find(ready, binary, &roots, &map, &sources),
            provenance: binary.provenance.clone(),
            ledger: Ledger::new(ready.campaign().budgets()),
            working_dir: binary.working_dir.as_deref().map(absolute).transpose()?,
            stack_probe: binary.stack_probe.clone(),
            init_mark: binary.init_mark.clone(),
            unwinder: Unwinder::default(),
            symbols: Symbols::default(),
            cases_made: AtomicU64::new(0),
            profile_root: ProfileRoot::new(scratch.path())?,
            origin,
            roots,
            map,
            listing,
            sources,
            copy,
            scratch,
        })))
    }

    /// Runs `candidate` in a fresh process without reading its coverage, as reduction and replay
    /// do. They have budgets of their own, so the ledger is not charged.
    pub fn run(&self, supervisor: &dyn Supervisor, candidate: &[u8]) -> Result<Execution, Error> {
        Case::new(self)?.run(supervisor, candidate, None)
    }

    /// Its campaign and toolchain.
    pub fn ready(&self) -> &ReadyPreflight {
        &self.0.ready
    }

    /// The hash of its binary.
    pub fn id(&self) -> TargetId {
        self.0.id
    }

    /// The private copy that is run.
    pub fn program(&self) -> &Path {
        &self.0.copy.path
    }

    /// The binary that it was copied from.
    pub fn origin(&self) -> &Path {
        &self.0.origin
    }

    /// The folder in which each case gets one of its own.
    pub fn scratch_root(&self) -> &Path {
        self.0.scratch.path()
    }

    /// The folder that it runs in, if that is not each case's own.
    pub fn working_dir(&self) -> Option<&Path> {
        self.0.working_dir.as_deref()
    }

    /// What has been spent on it.
    pub fn ledger(&self) -> &Ledger {
        &self.0.ledger
    }

    /// Its roots.
    pub fn roots(&self) -> &[Root] {
        &self.0.roots.roots
    }

    /// The root and relative path of the file at the absolute path `file`, if it is under one.
    pub fn locate(&self, file: &Path) -> Option<SourceFile> {
        self.0.roots.locate(file)
    }

    /// Its coverage map.
    pub fn map(&self) -> &CoverageMap {
        &self.0.map
    }

    /// Whether the direct reader knows its format. If not, `llvm-cov` has listed its map, and the
    /// counters of that map are not those of its profiles.
    pub fn has_known_format(&self) -> bool {
        self.0.listing.is_none()
    }

    /// The file with this index in the map, if it is under a root.
    pub fn source(&self, file: usize) -> Option<&SourceFile> {
        self.0.sources.get(file)?.as_ref()
    }

    /// How many instrumented files are under no root, and so have no points.
    pub fn files_left_out(&self) -> usize {
        self.0.sources.iter().filter(|source| source.is_none()).count()
    }

    /// What is linked into it, or was named as a root, and has no points. Dependencies that nobody
    /// asked to count, generated files and libraries without code are not among these.
    pub fn blind_spots(&self) -> &[BlindSpot] {
        &self.0.blind_spots
    }

    /// Whether it was built with a library that counts and has a function, called or not. It
    /// reads their source.
    pub fn has_library_code(&self) -> bool {
        self.0.provenance.as_ref().is_none_or(Provenance::has_library_code)
    }

    /// The [indices](PointSet::indices) of the points that a run has if it reaches the region with
    /// this index in the map.
    pub fn points_of_region(&self, region: usize) -> &[u32] {
        self.0.direct.points_of_region(region)
    }

    /// The empty set, to merge its observations' points into.
    pub fn no_points(&self) -> PointSet {
        self.0.direct.no_points.clone()
    }

    /// Every point that it has, reachable or not.
    pub fn all_points(&self) -> PointSet {
        self.0.direct.no_points.full()
    }

    /// Whether a sanitizer of memory or of threads is linked into it.
    pub fn has_sanitizer(&self) -> bool {
        self.0.tripwire.has_shadow
    }

    /// Whether it has a `#[global_allocator]`, or exports so much that its symbols do not tell.
    pub fn has_own_allocator(&self) -> bool {
        self.0.tripwire.has_own_allocator
    }

    /// Whether it can start programs or fork. Only the words of such a child show its failure.
    pub fn starts_programs(&self) -> bool {
        self.0.tripwire.starts_programs
    }

    /// The variables that each process of it gets: those of `cargo run`, the campaign's, and what
    /// keeps a sanitizer's report from going where nobody looks, or from ending in a success code.
    pub fn env(&self) -> BTreeMap<String, String> {
        self.0.variables.set.clone()
    }

    /// Whether code from one of its build scripts or procedural macros may have this name in it.
    /// That is known only of a binary from a [`Build`](crate::Build).
    pub fn may_generate(&self, name: &str) -> bool {
        self.0.provenance.as_ref().is_some_and(|it| it.generated.may_have(name))
    }

    /// The Rust files that were read for its local roots, with or without points, each with the
    /// features of its crate.
    pub fn local_sources(&self) -> impl Iterator<Item = (&Path, &[String])> {
        self.0.provenance.iter().flat_map(Provenance::local_sources)
    }

    /// What build scripts wrote for its local packages. That code has no points.
    pub fn generated_sources(&self) -> &[PathBuf] {
        self.0.provenance.as_ref().map_or(&[], |it| &it.generated.local)
    }

    /// The sources of the local procedural macros that it was built with.
    pub fn macro_sources(&self) -> &[PathBuf] {
        self.0.provenance.as_ref().map_or(&[], |it| &it.generated.local_macros)
    }

    /// Whether it has a sanitizer that is asked to look for leaks.
    pub fn looks_for_leaks(&self) -> bool {
        self.0.variables.looks_for_leaks
    }

    /// What a shell must run, with its semicolon, before it becomes this subject under a
    /// [limit on data](crate::Limits::with_data). A lower limit of the system's stays.
    pub fn data_limit_command(&self, bytes: u64) -> String {
        let command = format!("ulimit -S -d {} 2>/dev/null;", bytes >> 10);
        if self.has_sanitizer() { String::new() } else { command }
    }

    /// Whether a panic is seen whatever its hook does. If not, as in a binary without symbols or
    /// with a shared standard library, a panic is known only by what it prints.
    pub fn sees_every_panic(&self) -> bool {
        self.0.tripwire.copy.is_some()
    }

    /// The copy of [`program`](Self::program) that aborts at its first panic, whatever the hook.
    pub fn aborting_program(&self) -> Option<&Path> {
        self.0.tripwire.copy.as_ref().map(|copy| copy.path.as_path())
    }

    /// A fuzz target, which is the kind of program that has a stack probe, exists not to panic.
    pub(crate) fn allows_panics(&self) -> bool {
        self.0.stack_probe.is_none() && self.ready().campaign().success_codes().contains(&PANICKED)
    }

    /// For `map_err`.
    pub(crate) fn bad_profile(&self) -> impl FnOnce(cov_map::Error) -> Error {
        |cause| Error::Profile { binary: self.origin().into(), cause }
    }
}

/// Whether another LLVM may have written the binary, whose own tools would then read it.
fn is_other_format(refusal: &cov_map::Error) -> bool {
    !matches!(refusal, cov_map::Error::NotElf | cov_map::Error::NotInstrumented { .. })
}

impl fmt::Debug for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Subject");
        fields.field("origin", &self.0.origin).field("id", &self.0.id).finish_non_exhaustive()
    }
}
