//! A user's package on a desk of its own.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;

use serde_json::Value;

use crate::support::{Desk, Ran};

/// For a subject that never hangs: no load on the machine makes a run last this long.
pub(crate) const PATIENT: &str = "--timeout-ms 120000";

pub(crate) struct Package(Desk);

impl Package {
    pub(crate) fn empty() -> Self {
        Self(Desk::new())
    }

    /// A copy of `fixtures/subjects/NAME`.
    pub(crate) fn copy(name: &str) -> Self {
        let from = format!("{}/../../fixtures/subjects/{name}/.", env!("CARGO_MANIFEST_DIR"));
        let package = Self::empty();
        package.expect(0, &format!("cp -R {} .", shlex::try_quote(&from).unwrap()));
        package
    }

    /// Runs a script, which must end with `code`.
    #[track_caller]
    pub(crate) fn expect(&self, code: i32, script: &str) -> Ran {
        let ran = self.sh(&format!("unset CARGO_TARGET_DIR\n{script}"));
        assert_eq!(ran.code, code, "{script}\n{}{}", ran.out, ran.err);
        ran
    }

    /// Runs `cover run`, and gives its report.
    #[track_caller]
    pub(crate) fn fuzz(&self, code: i32, flags: &str) -> Value {
        self.expect(code, &format!("macroonz cover run {flags} --json target/run.json"));
        self.json("target/run.json")
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Every file in a folder, by name.
    pub(crate) fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        entries
            .map(|e| (e.file_name().into_string().unwrap(), fs::read(e.path()).unwrap()))
            .collect()
    }
}

impl Deref for Package {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.0
    }
}

/// The findings of a report, by their kind.
pub(crate) fn findings(report: &Value) -> BTreeMap<&str, &Value> {
    let all = report["findings"].as_array().unwrap();
    let by_kind: BTreeMap<_, _> =
        all.iter().map(|found| (found["fingerprint"]["kind"].as_str().unwrap(), found)).collect();
    assert_eq!(by_kind.len(), all.len(), "{all:#?}");
    by_kind
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
