//! What cargo really compiled into a binary, by its own messages and rustc's lists of sources.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, CrateType, Message};

use super::plan::Plan;
use super::wrapper::Wrapper;
use crate::Error;
use crate::generated::Generated;
use crate::provenance::{Crate, Doubt, MAX_TEXT_BYTES, Standing, has_function};
use crate::subject::MAX_BINARY_BYTES;

/// How the symbol of each function's coverage record begins, in machine code and in bitcode.
const RECORD: &[u8] = b"__covrec_";

pub(super) struct Linked {
    pub(super) executable: PathBuf,
    /// The libraries, and then the binary.
    pub(super) crates: Vec<Crate>,
    pub(super) generated: Generated,
}

impl Linked {
    pub(super) fn read(
        messages: &[u8],
        plan: &Plan,
        wrapper: &Wrapper,
        triple: &str,
    ) -> Result<Linked, Error> {
        let unusable = |cause: String| Error::Output { command: "cargo build", cause };
        let for_target = Path::new(wrapper.build_dir.file_name().unwrap_or_default()).join(triple);
        let is_linked = |built: &Artifact| {
            let mut folders = built.filenames.iter().flat_map(|file| file.ancestors());
            folders.any(|folder| folder.as_std_path().ends_with(&for_target))
        };
        // The rest is build scripts and procedural macros, with what only they use.
        let (mut artifacts, mut generated, mut out_dirs) =
            (Vec::new(), Generated::default(), Vec::new());
        for message in Message::parse_stream(messages) {
            match message.map_err(|cause| unusable(cause.to_string()))? {
                Message::CompilerArtifact(built) if is_linked(&built) => artifacts.push(built),
                Message::CompilerArtifact(built) if built.target.is_proc_macro() => {
                    if is_local(&built) {
                        generated.local_macros.extend(sources(&built, plan.workspace_root())?);
                    }
                    let libraries =
                        built.filenames.into_iter().filter(|it| it.extension() == Some("so"));
                    generated.macros.extend(libraries.map(PathBuf::from));
                }
                // A folder that is gone holds no source.
                Message::BuildScriptExecuted(script) => {
                    out_dirs.extend(script.out_dir.canonicalize())
                }
                _ => {}
            }
        }
        artifacts.sort_by_key(|built| (built.target.is_bin(), built.package_id.clone()));
        let executable = artifacts.last().and_then(|built| built.executable.clone());
        let executable = executable.ok_or_else(|| unusable("it names no executable".into()))?;

        let mut crates: Vec<Crate> = Vec::new();
        for built in &artifacts {
            let (package, mut standing) = plan.standing(built);
            let mut sources = sources(built, plan.workspace_root())?;
            if built.target.is_bin() {
                // cargo's list for a binary has the files of its local libraries too.
                let taken: HashSet<_> = crates.iter().flat_map(|other| &other.sources).collect();
                sources.retain(|file| !taken.contains(file));
            }
            for file in sources.iter().filter(|it| out_dirs.iter().any(|dir| it.starts_with(dir))) {
                generated.sources.push(file.clone());
                generated.local.extend(is_local(built).then(|| file.clone()));
            }
            let bin = built.target.is_bin().then_some(built.target.name.as_str());
            if let Standing::Root { is_local: true, doubt, .. } = &mut standing {
                if built.target.crate_types.contains(&CrateType::DyLib) {
                    *doubt = Some(Doubt::Shared);
                } else if !wrapper.instrumented(&package, bin) && lacks_records(built, &sources)? {
                    *doubt = Some(Doubt::Bypassed);
                }
            }
            crates.push(Crate { package, standing, features: built.features.clone(), sources });
        }
        Ok(Linked { executable: executable.into(), crates, generated })
    }
}

fn is_local(built: &Artifact) -> bool {
    built.package_id.repr.starts_with("path+")
}

/// The canonical paths of the files that rustc read for a crate.
fn sources(built: &Artifact, workspace_root: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = vec![built.target.src_path.clone().into_std_path_buf()];
    let list = match &built.executable {
        Some(executable) => Some(executable.as_std_path().with_added_extension("d")),
        None => built.filenames.iter().find_map(|file| {
            let name = file.file_stem()?.strip_prefix("lib")?;
            Some(file.with_file_name(format!("{name}.d")).into())
        }),
    };
    if let Some(list) = list {
        match storage::read_text(&list, MAX_TEXT_BYTES) {
            Ok(text) => files.extend(prerequisites(&text).map(|file| workspace_root.join(file))),
            // cargo reports a shared library by a copy, which has no list beside it. A file that
            // is left with no root for want of a list becomes a blind spot.
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => return Err(Error::io("read", &list)(cause)),
        }
    }
    // So does one that is gone.
    Ok(files.iter().filter_map(|file| file.canonicalize().ok()).collect())
}

/// Those of the first rule, in Make's syntax, where a backslash keeps a space inside a path.
fn prerequisites(rules: &str) -> impl Iterator<Item = String> {
    let first = rules.lines().next().and_then(|rule| rule.split_once(": "));
    let files = first.map_or(String::new(), |(_, files)| files.replace("\\ ", "\0"));
    files.split(' ').map(|file| file.replace('\0', " ")).collect::<Vec<_>>().into_iter()
}

/// Whether a crate's source has a function, and its archive no coverage record. An unused library
/// is absent from the binary's map too, but its archive has them.
fn lacks_records(built: &Artifact, sources: &[PathBuf]) -> Result<bool, Error> {
    for archive in built.filenames.iter().filter(|file| file.extension() == Some("rlib")) {
        let path = archive.as_std_path();
        let bytes = storage::read(path, MAX_BINARY_BYTES).map_err(Error::io("read", path))?;
        if bytes.windows(RECORD.len()).any(|window| window == RECORD) {
            return Ok(false);
        }
    }
    Ok(has_function(sources))
}
