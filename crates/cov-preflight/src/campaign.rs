//! What a campaign declares.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::file::Declared;
use crate::{CampaignId, CoverageBudgets};

/// What counts as a point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Interpretation {
    /// LCOV's executed rows. Stable rustc gives rise to no branch rows, so these are lines.
    #[serde(alias = "lines")]
    LinesAndBranches,
    /// Source regions, which tell apart the operands of `a && b && c` on one line.
    #[default]
    Regions,
}

/// How the profile of a case becomes points. Both give the same ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reader {
    /// Reads the profile and the binary's coverage map itself.
    #[default]
    Direct,
    /// Runs `llvm-profdata` and `llvm-cov` for each case.
    Llvm,
}

/// How an input reaches the subject.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Delivery {
    /// On its standard input.
    #[default]
    Stdin,
    /// In a file, whose path is its last argument.
    File {
        /// How the file's name ends, such as `.t27`.
        #[serde(default)]
        suffix: String,
    },
}

/// Turns a candidate into what the subject reads, such as choices into a program.
///
/// It must be pure: the same bytes give the same output, on every machine. Whatever changes an
/// output must change the version.
pub trait Encoder: Send + Sync {
    /// The name by which a campaign file refers to it.
    fn name(&self) -> &str;

    /// Its version.
    fn version(&self) -> u32;

    /// The subject's input for `candidate`.
    fn encode(&self, candidate: &[u8]) -> Vec<u8>;
}

/// All that is declared before the host is consulted. [`preflight_ready`](crate::preflight_ready)
/// checks it.
#[derive(Clone)]
#[must_use]
pub struct CoverageCampaign {
    pub(crate) declared: Declared,
    pub(crate) encoder: Option<Arc<dyn Encoder>>,
}

impl CoverageCampaign {
    /// A campaign over the inputs that `population` describes, on this revision of a subject.
    ///
    /// It counts regions, with the direct reader and the default budgets. Inputs go to standard
    /// input as they are, and only exit code 0 is success.
    pub fn new(population: impl Into<String>, revision: impl Into<String>) -> CoverageCampaign {
        let (population, revision) = (population.into(), revision.into());
        let declared = Declared { population, revision, ..Declared::default() };
        CoverageCampaign { declared, encoder: None }
    }

    /// Sets the subject's revision.
    pub fn with_revision(mut self, revision: impl Into<String>) -> CoverageCampaign {
        self.declared.revision = revision.into();
        self
    }

    /// Sets what counts as a point.
    pub fn with_interpretation(mut self, interpretation: Interpretation) -> CoverageCampaign {
        self.declared.interpretation = interpretation;
        self
    }

    /// Sets how profiles are read.
    pub fn with_reader(mut self, reader: Reader) -> CoverageCampaign {
        self.declared.reader = reader;
        self
    }

    /// Sets every ceiling.
    pub fn with_budgets(mut self, budgets: CoverageBudgets) -> CoverageCampaign {
        self.declared.budgets = budgets;
        self
    }

    /// Sets how an input reaches the subject.
    pub fn with_delivery(mut self, delivery: Delivery) -> CoverageCampaign {
        self.declared.delivery = delivery;
        self
    }

    /// Sets the arguments that the subject always gets.
    pub fn with_arguments(
        mut self,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> CoverageCampaign {
        self.declared.arguments = arguments.into_iter().map(Into::into).collect();
        self
    }

    /// Adds a variable to the subject's environment.
    pub fn with_env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.declared.env.insert(name.into(), value.into());
        self
    }

    /// Sends each candidate through `encoder`.
    pub fn with_encoder(mut self, encoder: Arc<dyn Encoder>) -> CoverageCampaign {
        self.declared.encoder = Some((&*encoder).into());
        self.encoder = Some(encoder);
        self
    }

    /// Sets the exit codes that are success.
    pub fn with_success_codes(mut self, codes: impl IntoIterator<Item = i32>) -> CoverageCampaign {
        self.declared.success_codes = codes.into_iter().collect();
        self
    }

    /// Demands one release of rustc: `1.98.1`, or `1.98` for any of its patch releases.
    pub fn with_rustc_release(mut self, release: impl Into<String>) -> CoverageCampaign {
        self.declared.rustc = Some(release.into());
        self
    }

    /// Names the dependencies whose source counts too, when cargo builds the subject. `*` is all.
    pub fn with_dependency_roots(
        mut self,
        packages: impl IntoIterator<Item = impl Into<String>>,
    ) -> CoverageCampaign {
        self.declared.dependency_roots = packages.into_iter().map(Into::into).collect();
        self
    }

    /// Names what is not to count, when cargo builds the subject: packages, and the absolute paths
    /// of files or folders that lie under no root.
    pub fn with_uncounted(
        mut self,
        entries: impl IntoIterator<Item = impl Into<String>>,
    ) -> CoverageCampaign {
        self.declared.uncounted = entries.into_iter().map(Into::into).collect();
        self
    }

    /// What the inputs are, in words.
    pub fn population(&self) -> &str {
        &self.declared.population
    }

    /// The subject's revision. It is empty if a campaign file left it out.
    pub fn revision(&self) -> &str {
        &self.declared.revision
    }

    /// What counts as a point.
    pub fn interpretation(&self) -> Interpretation {
        self.declared.interpretation
    }

    /// How profiles are read.
    pub fn reader(&self) -> Reader {
        self.declared.reader
    }

    /// Every ceiling.
    pub fn budgets(&self) -> CoverageBudgets {
        self.declared.budgets
    }

    /// How an input reaches the subject.
    pub fn delivery(&self) -> &Delivery {
        &self.declared.delivery
    }

    /// The arguments that the subject always gets.
    pub fn arguments(&self) -> &[String] {
        &self.declared.arguments
    }

    /// What is added to the subject's environment.
    pub fn env(&self) -> &BTreeMap<String, String> {
        &self.declared.env
    }

    /// The encoder, if there is one.
    pub fn encoder(&self) -> Option<&dyn Encoder> {
        self.encoder.as_deref()
    }

    /// The exit codes that are success.
    pub fn success_codes(&self) -> &BTreeSet<i32> {
        &self.declared.success_codes
    }

    /// The release of rustc that is demanded, if any.
    pub fn rustc_release(&self) -> Option<&str> {
        self.declared.rustc.as_deref()
    }

    /// The dependencies whose source counts too.
    pub fn dependency_roots(&self) -> &BTreeSet<String> {
        &self.declared.dependency_roots
    }

    /// The packages, files and folders that are not to count.
    pub fn uncounted(&self) -> &BTreeSet<String> {
        &self.declared.uncounted
    }

    /// The hash of all that it declares.
    pub fn id(&self) -> CampaignId {
        CampaignId::of(&self.declared)
    }

    /// What the subject reads for `candidate`.
    pub fn encode<'a>(&self, candidate: &'a [u8]) -> Cow<'a, [u8]> {
        self.encoder().map_or(candidate.into(), |encoder| encoder.encode(candidate).into())
    }
}

impl fmt::Debug for CoverageCampaign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CoverageCampaign").field(&self.declared).finish()
    }
}
