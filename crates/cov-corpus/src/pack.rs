//! Seed packs: a corpus's inputs in one file, named by their hash.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use cov_preflight::CoverageCampaign;
use serde::{Deserialize, Serialize};
use storage::{FileError, Format, check_hash, check_size};

const NAME: &str = "macroonz-seed-pack";
const FORMAT: Format = Format::new(NAME, 1, SeedPack::MAX_FILE_BYTES);

const SUFFIX: &str = ".seeds.json";

/// Inputs for a later campaign to start from. It holds no points: a warm start earns them again.
///
/// ```
/// use cov_corpus::SeedPack;
/// use cov_preflight::CoverageCampaign;
///
/// let folder = tempfile::tempdir()?;
/// let pack = SeedPack::new(&CoverageCampaign::new("sums", "v1"), ["1+2", ""]);
/// let path = pack.save_in(folder.path())?;
/// assert_eq!(SeedPack::open(path)?, pack);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeedPack(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Stored {
    id: String,
    population: String,
    revision: String,
    encoder: Option<EncoderVersion>,
    inputs: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Input(#[serde(with = "hex")] Vec<u8>);

impl SeedPack {
    /// A pack is read whole. This is room for nearly 256 MiB of inputs.
    pub const MAX_FILE_BYTES: u64 = 512 << 20;

    /// A warm start runs a process for each input, and this many take most of an hour.
    pub const MAX_INPUTS: usize = 1 << 20;

    /// A pack of these inputs, each once, in the order given.
    pub fn new(
        campaign: &CoverageCampaign,
        inputs: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> SeedPack {
        let mut seen = HashSet::new();
        let inputs = inputs.into_iter().filter(|input| seen.insert(blake3::hash(input.as_ref())));
        let mut stored = Stored {
            id: String::new(),
            population: campaign.population().into(),
            revision: campaign.revision().into(),
            encoder: EncoderVersion::of(campaign),
            inputs: inputs.map(|input| Input(input.as_ref().into())).collect(),
        };
        stored.id = stored.hash();
        SeedPack(stored)
    }

    /// Reads a pack, and checks it against its hash, and against its name if that is a hash.
    pub fn open(path: impl AsRef<Path>) -> Result<SeedPack, FileError> {
        let path = path.as_ref();
        let stored: Stored = FORMAT.read(path)?;
        stored.check_count(path)?;
        check_hash(path, &stored.id, &stored.hash())?;
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(SUFFIX));
        if let Some(address) = stem.filter(|stem| blake3::Hash::from_hex(stem).is_ok()) {
            check_hash(path, address, &stored.id)?;
        }
        Ok(SeedPack(stored))
    }

    /// Writes the pack as `ID.seeds.json` in `folder`, whole or not at all, and gives that path.
    pub fn save_in(&self, folder: impl AsRef<Path>) -> Result<PathBuf, FileError> {
        let path = folder.as_ref().join(format!("{}{SUFFIX}", self.id()));
        self.save_as(&path).map(|()| path)
    }

    /// Writes the pack to `path`, whole or not at all.
    pub fn save_as(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.0.check_count(path.as_ref())?;
        FORMAT.write(path.as_ref(), &self.0)
    }

    /// The BLAKE3 hash of all that it holds, in hexadecimal.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The population of the campaign that it was made for.
    pub fn population(&self) -> &str {
        &self.0.population
    }

    /// The subject's revision when it was made.
    pub fn revision(&self) -> &str {
        &self.0.revision
    }

    /// The encoder that its inputs went through.
    pub fn encoder(&self) -> Option<&EncoderVersion> {
        self.0.encoder.as_ref()
    }

    /// The candidates, before any encoder.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.0.inputs.iter().map(|input| input.0.as_slice())
    }

    /// Says so if `campaign` would make something else of the inputs. They are usable all the same.
    pub fn encoder_change(&self, campaign: &CoverageCampaign) -> Option<EncoderChange> {
        let (was, now) = (self.0.encoder.clone(), EncoderVersion::of(campaign));
        (was != now).then_some(EncoderChange { was, now })
    }
}

impl Stored {
    /// Of the values and not of the text, so that an editor's line ends change nothing.
    fn hash(&self) -> String {
        let encoder = self.encoder.as_ref();
        let version = encoder.map(|encoder| encoder.version.to_string()).unwrap_or_default();
        let name = encoder.map_or("", EncoderVersion::name);
        let heading = [NAME, &self.population, &self.revision, name, &version];
        let inputs = self.inputs.iter().map(|input| input.0.as_slice());
        let mut hasher = blake3::Hasher::new();
        for field in heading.map(str::as_bytes).into_iter().chain(inputs) {
            hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
        }
        hasher.finalize().to_string()
    }

    fn check_count(&self, path: &Path) -> Result<(), FileError> {
        check_size(path, self.inputs.len(), SeedPack::MAX_INPUTS as u64, "inputs")
    }
}

/// An encoder, as a file records it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderVersion {
    name: String,
    version: u32,
}

impl EncoderVersion {
    /// That of the campaign's encoder, if it has one.
    pub fn of(campaign: &CoverageCampaign) -> Option<EncoderVersion> {
        let encoder = campaign.encoder()?;
        Some(EncoderVersion { name: encoder.name().into(), version: encoder.version() })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its version.
    pub fn version(&self) -> u32 {
        self.version
    }
}

impl fmt::Display for EncoderVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} version {}", self.name, self.version)
    }
}

/// A pack's encoder is not the campaign's. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncoderChange {
    was: Option<EncoderVersion>,
    now: Option<EncoderVersion>,
}

impl fmt::Display for EncoderChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [was, now] = [&self.was, &self.now].map(|encoder| match encoder {
            Some(encoder) => encoder.to_string().escape_debug().to_string(),
            None => "no encoder".into(),
        });
        write!(f, "the seed pack was made with {was} and this campaign has {now}, ")?;
        f.write_str("so what its inputs give the subject will differ")
    }
}
