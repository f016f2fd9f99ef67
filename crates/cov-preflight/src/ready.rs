//! Joining a campaign to this host's toolchain.

use std::env;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use supervisor::Job;
use toolbox::{Rustc, Tool, Toolbox};

use crate::{CampaignId, CoverageCampaign, Error, Reader, ToolchainId};

/// The major versions of LLVM whose formats `cov-map` reads.
pub(crate) const KNOWN_LLVM: RangeInclusive<u32> = 19..=23;

/// A release of Rust that has the newest of those.
pub(crate) const RELEASE_OF_NEWEST_LLVM: &str = "1.99";

/// Where the toolchain is looked for. By default, rustc is the one in `RUSTC` or else on `PATH`,
/// and the LLVM tools are those that the user's [`Toolbox`] finds for it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Host {
    rustc: Option<PathBuf>,
    rustup_toolchain: Option<String>,
    current_dir: Option<PathBuf>,
    llvm_profdata: Option<PathBuf>,
    llvm_cov: Option<PathBuf>,
    toolbox: Option<Toolbox>,
}

impl Host {
    /// Names the compiler.
    pub fn rustc(self, program: impl Into<PathBuf>) -> Host {
        Host { rustc: Some(program.into()), ..self }
    }

    /// Has rustup pick this toolchain, such as `stable`, whatever a project pins.
    pub fn rustup_toolchain(self, name: impl Into<String>) -> Host {
        Host { rustup_toolchain: Some(name.into()), ..self }
    }

    /// Asks the compiler from this folder, whose `rust-toolchain.toml` then applies.
    pub fn current_dir(self, dir: impl Into<PathBuf>) -> Host {
        Host { current_dir: Some(dir.into()), ..self }
    }

    /// Names `llvm-profdata`.
    pub fn llvm_profdata(self, program: impl Into<PathBuf>) -> Host {
        Host { llvm_profdata: Some(program.into()), ..self }
    }

    /// Names `llvm-cov`.
    pub fn llvm_cov(self, program: impl Into<PathBuf>) -> Host {
        Host { llvm_cov: Some(program.into()), ..self }
    }

    /// Sets where the LLVM tools are looked for.
    pub fn toolbox(self, toolbox: Toolbox) -> Host {
        Host { toolbox: Some(toolbox), ..self }
    }

    /// The toolbox that finds, or installs, the LLVM tools of this host's compiler.
    pub fn llvm_toolbox(&self) -> Result<Toolbox, Error> {
        self.toolbox_for(self.ask_rustc()?)
    }

    fn toolbox_for(&self, rustc: Rustc) -> Result<Toolbox, Error> {
        Ok(self.toolbox.clone().map_or_else(Toolbox::from_env, Ok)?.for_rustc(rustc))
    }

    fn ask_rustc(&self) -> Result<Rustc, Error> {
        let from_env = || env::var_os("RUSTC").filter(|name| !name.is_empty()).map(PathBuf::from);
        let mut job = Job::new(self.rustc.clone().or_else(from_env).unwrap_or("rustc".into()));
        if let Some(name) = &self.rustup_toolchain {
            job = job.env("RUSTUP_TOOLCHAIN", name);
        }
        if let Some(dir) = &self.current_dir {
            job = job.current_dir(dir);
        }
        Ok(Rustc::ask(&job)?)
    }
}

/// A stable rustc, and LLVM tools that can read its profiles.
#[derive(Debug)]
pub struct Toolchain {
    id: ToolchainId,
    identity: Rustc,
    rustc: PathBuf,
    cargo: PathBuf,
    llvm_profdata: PathBuf,
    llvm_cov: PathBuf,
}

impl Toolchain {
    /// Its identity.
    pub fn id(&self) -> ToolchainId {
        self.id
    }

    /// The compiler's release, such as `1.95.0`.
    pub fn release(&self) -> &str {
        self.identity.release()
    }

    /// The commit that the compiler was built from.
    pub fn commit(&self) -> &str {
        self.identity.commit()
    }

    /// The target triple that subjects are built for, which is the host's.
    pub fn triple(&self) -> &str {
        self.identity.host()
    }

    /// The major version of LLVM, in the compiler and in both tools.
    pub fn llvm_major(&self) -> u32 {
        self.identity.llvm_major()
    }

    /// The compiler itself, and not rustup's proxy, which picks another in another folder.
    pub fn rustc(&self) -> &Path {
        &self.rustc
    }

    /// The cargo beside the compiler, or else the one on `PATH`.
    pub fn cargo(&self) -> &Path {
        &self.cargo
    }

    /// `llvm-profdata`.
    pub fn llvm_profdata(&self) -> &Path {
        &self.llvm_profdata
    }

    /// `llvm-cov`.
    pub fn llvm_cov(&self) -> &Path {
        &self.llvm_cov
    }
}

/// A checked campaign with a toolchain that suits it: the only door into execution. A clone is
/// cheap.
///
/// ```
/// fn campaign(ready: &mut cov_preflight::ReadyPreflight) -> &cov_preflight::CoverageCampaign {
///     ready.campaign()
/// }
/// ```
///
/// Only [`preflight_ready`] makes one:
///
/// ```compile_fail,E0423
/// let forge = |joined| cov_preflight::ReadyPreflight(joined);
/// ```
///
/// Its campaign cannot be changed afterwards:
///
/// ```compile_fail,E0594
/// fn swap(ready: &mut cov_preflight::ReadyPreflight, other: cov_preflight::CoverageCampaign) {
///     *ready.campaign() = other;
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ReadyPreflight(Arc<Joined>);

#[derive(Debug)]
struct Joined {
    campaign: CoverageCampaign,
    campaign_id: CampaignId,
    toolchain: Toolchain,
}

impl ReadyPreflight {
    /// The campaign.
    pub fn campaign(&self) -> &CoverageCampaign {
        &self.0.campaign
    }

    /// The campaign's identity.
    pub fn campaign_id(&self) -> CampaignId {
        self.0.campaign_id
    }

    /// The toolchain.
    pub fn toolchain(&self) -> &Toolchain {
        &self.0.toolchain
    }

    /// The toolchain's identity.
    pub fn toolchain_id(&self) -> ToolchainId {
        self.0.toolchain.id
    }
}

/// Checks `campaign`, and joins it to the stable rustc of `host` and to the tools of its LLVM.
/// A refusal says how to mend it. Nothing is installed.
pub fn preflight_ready(campaign: &CoverageCampaign, host: &Host) -> Result<ReadyPreflight, Error> {
    campaign.declared.check()?;
    let identity = host.ask_rustc()?;
    check_release(identity.release(), campaign.rustc_release())?;
    check_llvm(&identity, campaign.reader())?;

    let toolbox = host.toolbox_for(identity.clone())?;
    let find = |tool, flag: &Option<PathBuf>| match toolbox.find(tool, flag.as_deref()) {
        Ok(found) => Ok(found.path().to_owned()),
        Err(cause) if supervisor::interrupted() => Err(Error::Toolbox(cause)),
        Err(cause) => Err(Error::LlvmTools {
            release: identity.release().into(),
            llvm_major: identity.llvm_major(),
            cause: Box::new(cause),
        }),
    };
    let programs = identity.sysroot().join("bin");
    let facts = (identity.release(), identity.commit(), identity.host(), identity.llvm_major());
    let toolchain = Toolchain {
        id: ToolchainId::of(&facts),
        rustc: programs.join("rustc"),
        cargo: Some(programs.join("cargo")).filter(|path| path.is_file()).unwrap_or("cargo".into()),
        llvm_profdata: find(Tool::LlvmProfdata, &host.llvm_profdata)?,
        llvm_cov: find(Tool::LlvmCov, &host.llvm_cov)?,
        identity,
    };
    let joined = Joined { campaign: campaign.clone(), campaign_id: campaign.id(), toolchain };
    Ok(ReadyPreflight(Arc::new(joined)))
}

/// LLVM's own tools read any format of theirs, so only the direct reader needs to know it.
fn check_llvm(rustc: &Rustc, reader: Reader) -> Result<(), Error> {
    let (release, llvm_major) = (rustc.release().into(), rustc.llvm_major());
    if reader == Reader::Llvm || KNOWN_LLVM.contains(&llvm_major) {
        Ok(())
    } else if llvm_major < *KNOWN_LLVM.start() {
        Err(Error::OldLlvm { release, llvm_major })
    } else {
        Err(Error::UnknownLlvm { release, llvm_major })
    }
}

fn check_release(found: &str, wanted: Option<&str>) -> Result<(), Error> {
    if found.contains('-') {
        let wanted = wanted.unwrap_or("stable").into();
        return Err(Error::NotStable { found: found.into(), wanted });
    }
    match wanted {
        Some(wanted) if found != wanted && !found.starts_with(&format!("{wanted}.")) => {
            Err(Error::OtherRelease { found: found.into(), wanted: wanted.into() })
        }
        _ => Ok(()),
    }
}
