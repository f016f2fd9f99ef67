//! A rule file, under the model of our own rules.

#![no_main]

use std::sync::LazyLock;

use macroonz_fuzz::{exercise, read_every_way};
use rule_lang::{Model, Rule, RuleFile};

const MODEL_FILE: &str = "specs/rules/aarch64.model";

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    // The manifest's folder would not do: `macroonz cover` builds from a package of its own.
    let here = std::env::current_dir().unwrap();
    let file = here.ancestors().map(|folder| folder.join(MODEL_FILE)).find(|file| file.exists());
    Model::load(file.expect("the target runs inside the repository")).unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let parse = |bytes: &[u8]| RuleFile::parse("fuzzed.rules", &String::from_utf8_lossy(bytes));
    let patterns = |file: RuleFile| file.rules().iter().map(Rule::pattern_text).collect::<Vec<_>>();
    if read_every_way(data, |bytes| parse(bytes).map(patterns)).is_some() {
        exercise(&parse(data).unwrap(), &MODEL);
    }
});
