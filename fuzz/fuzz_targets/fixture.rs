//! A fixture with its header, or one trigger: each prints as what was read, and triggers match.

#![no_main]

use std::sync::LazyLock;

use macroonz_fuzz::{as_file, read_every_way};
use t27_fuzz::Fixture;
use t27_gen::{Choices, Profile, Trigger, generate};
use t27_lang::Program;

static SAMPLE: LazyLock<Program> =
    LazyLock::new(|| generate(&Profile::default(), &Choices::of_case(1, 0)).program);

fn check(trigger: &Trigger, program: &Program) {
    assert_eq!(trigger.to_string().parse::<Trigger>().unwrap(), *trigger);
    trigger.matches(program);
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match String::from_utf8_lossy(data).parse::<Trigger>() {
        Ok(trigger) => check(&trigger, &SAMPLE),
        Err(refusal) => assert!(!refusal.to_string().is_empty()),
    }
    let read = |bytes: &[u8]| Fixture::read(&as_file(bytes));
    // A blank line at the end is part of the text, and of nothing that is read from it.
    let text = |bytes: &[u8]| read(bytes).map(|it| it.to_string().trim_end().to_owned());
    if let Some(text) = read_every_way(data, text) {
        let fixture = read(text.as_bytes()).unwrap();
        fixture.triggers().iter().for_each(|trigger| check(trigger, fixture.program()));
    }
});
