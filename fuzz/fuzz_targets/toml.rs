//! The files of TOML: a campaign, a profile of the generator, and the descriptions of an engine
//! and of a machine.

#![no_main]

use cov_preflight::CoverageCampaign;
use macroonz_fuzz::{as_file, read_every_way};
use rule_machine::Description;
use t27_gen::Choices;
use t27_oracle::OwnEngine;
use toolbox::Toolbox;

/// How the names of an engine's program and runner must start here.
const ABSENT: &str = "no-such-program";

/// Reading a description starts the program that it names, which a mutant must never get to choose.
fn can_start_nothing(data: &[u8]) -> bool {
    let is_absent = |name: &toml::Value| name.as_str().is_none_or(|name| name.starts_with(ABSENT));
    toml::from_slice::<toml::Table>(data).is_ok_and(|table| {
        ["program", "runner"].iter().filter_map(|key| table.get(*key)).all(is_absent)
    })
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let campaign = |bytes: &[u8]| CoverageCampaign::read(as_file(bytes), &[]);
    if let Some(written) = read_every_way(data, |bytes| campaign(bytes).map(|it| it.to_toml())) {
        assert_eq!(campaign(written.as_bytes()).unwrap().id(), campaign(data).unwrap().id());
    }
    if let Some(profile) = read_every_way(data, |bytes| t27_fuzz::read_profile(&as_file(bytes))) {
        t27_gen::generate(&profile, &Choices::of_case(1, 0));
    }
    read_every_way(data, |bytes| Description::read(&as_file(bytes)).map(|it| it.forms().len()));
    if can_start_nothing(data) {
        let toolbox = Toolbox::new(ABSENT, []).unwrap();
        let engine = |bytes: &[u8]| OwnEngine::read(&toolbox, &as_file(bytes)).map(drop);
        assert_eq!(read_every_way(data, engine), None);
    }
});
