//! A campaign as TOML, and the checks on what it declares.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{CoverageBudgets, CoverageCampaign, Delivery, Encoder, Error, Interpretation, Reader};

pub(crate) const VERSION: u32 = 1;

/// A campaign is a page of text, so a file past this is some other file.
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Declared {
    pub(crate) version: u32,
    pub(crate) population: String,
    pub(crate) revision: String,
    pub(crate) interpretation: Interpretation,
    pub(crate) reader: Reader,
    pub(crate) rustc: Option<String>,
    pub(crate) dependency_roots: BTreeSet<String>,
    /// Left out when empty, so that a campaign without it has the identity that stored files name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) uncounted: BTreeSet<String>,
    pub(crate) arguments: Vec<String>,
    pub(crate) success_codes: BTreeSet<i32>,
    #[serde(deserialize_with = "delivery")]
    pub(crate) delivery: Delivery,
    pub(crate) encoder: Option<EncoderName>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) budgets: CoverageBudgets,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EncoderName {
    name: String,
    version: u32,
}

impl From<&(dyn Encoder + 'static)> for EncoderName {
    fn from(encoder: &dyn Encoder) -> EncoderName {
        EncoderName { name: encoder.name().into(), version: encoder.version() }
    }
}

/// A file that needs no suffix is plain `"file"`, as standard input is `"stdin"`.
fn delivery<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Delivery, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        value if value.as_str() == Some("file") => Ok(Delivery::File { suffix: String::new() }),
        value => value.try_into().map_err(|error| serde::de::Error::custom(error.message())),
    }
}

impl Default for Declared {
    fn default() -> Declared {
        Declared {
            version: VERSION,
            population: "any bytes".into(),
            revision: String::new(),
            interpretation: Interpretation::default(),
            reader: Reader::default(),
            rustc: None,
            dependency_roots: BTreeSet::new(),
            uncounted: BTreeSet::new(),
            arguments: Vec::new(),
            success_codes: BTreeSet::from([0]),
            delivery: Delivery::default(),
            encoder: None,
            env: BTreeMap::new(),
            budgets: CoverageBudgets::default(),
        }
    }
}

impl Declared {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let invalid = |key, cause: String| Err(Error::Invalid { key, cause });
        if self.success_codes.is_empty() {
            return invalid("success-codes", "it is empty, so no run could succeed".into());
        }
        if let Some(code) = self.success_codes.iter().find(|code| !(0..=255).contains(*code)) {
            return invalid("success-codes", format!("{code} is not between 0 and 255"));
        }
        if let Delivery::File { suffix } = &self.delivery
            && suffix.contains(['/', '\0'])
        {
            return invalid("delivery", format!("{suffix:?} cannot end a file's name"));
        }
        if let Some(name) = self.uncounted.intersection(&self.dependency_roots).next() {
            return invalid("uncounted", format!("{name:?} is among the `dependency-roots` too"));
        }
        if let Some(argument) = self.arguments.iter().find(|argument| argument.contains('\0')) {
            return invalid("arguments", format!("{argument:?} holds a NUL"));
        }
        for (name, value) in &self.env {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                return invalid("env", format!("{name:?} = {value:?} cannot be a variable"));
            }
            if name == "LLVM_PROFILE_FILE" {
                return invalid("env", format!("{name} is set anew for each case"));
            }
        }
        if let Some(release) = &self.rustc {
            let number = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
            if !matches!(release.split('.').count(), 2 | 3) || !release.split('.').all(number) {
                return invalid("rustc", format!("{release:?} is not a release such as \"1.98\""));
            }
        }
        Ok(())
    }
}

impl CoverageCampaign {
    /// Reads a campaign. If it names an encoder, that must be among `encoders`.
    pub fn from_toml(text: &str, encoders: &[Arc<dyn Encoder>]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Head {
            version: Option<u32>,
        }

        // The version comes first, since a later one may have keys that this one lacks.
        let syntax = |error: toml::de::Error| Error::Syntax(error.to_string().trim_end().into());
        let head: Head = toml::from_str(text).map_err(syntax)?;
        let found = head.version.unwrap_or(VERSION);
        storage::check_version(found, VERSION).map_err(|_| Error::Version { found })?;
        let declared: Declared = toml::from_str(text).map_err(syntax)?;
        declared.check()?;
        let encoder = declared.encoder.as_ref().map(|wanted| {
            let found = encoders.iter().find(|known| EncoderName::from(&***known) == *wanted);
            let EncoderName { name, version } = wanted.clone();
            found.cloned().ok_or(Error::UnknownEncoder { name, version })
        });
        Ok(CoverageCampaign { encoder: encoder.transpose()?, declared })
    }

    /// Reads a campaign file, as [`from_toml`](Self::from_toml) does.
    pub fn read(path: impl AsRef<Path>, encoders: &[Arc<dyn Encoder>]) -> Result<Self, Error> {
        let path = path.as_ref();
        storage::read_text(path, MAX_FILE_BYTES)
            .map_err(Error::Io)
            .and_then(|text| CoverageCampaign::from_toml(&text, encoders))
            .map_err(|cause| Error::File { path: path.into(), cause: Box::new(cause) })
    }

    /// The campaign with its defaults written out. It reads back with the same identity.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.declared).expect("a campaign is text and numbers")
    }
}
