//! A model, and from the first `(rule` on, the rules that it gives a meaning.

#![no_main]

use macroonz_fuzz::{exercise, read_every_way};
use rule_lang::{Model, RuleFile};

/// It is in no repository, so an `include` is refused and reads no file of this machine.
const PATH: &str = "/fuzzed.model";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let (model, rules) = text.split_at(text.find("(rule").unwrap_or(text.len()));
    let parse = |bytes: &[u8]| Model::parse(PATH, &String::from_utf8_lossy(bytes));
    if read_every_way(model.as_bytes(), |bytes| parse(bytes).map(drop)).is_some()
        && let Ok(rules) = RuleFile::parse("fuzzed.rules", rules)
    {
        exercise(&rules, &parse(model.as_bytes()).unwrap());
    }
});
