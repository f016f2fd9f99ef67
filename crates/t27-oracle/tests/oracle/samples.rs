//! The samples in `fixtures/t27-samples`.

use std::fs;
use std::path::Path;

use t27_oracle::Class;

use crate::support::{gen_c, gen_rust, judge, reference};

/// The names and sources of the samples in a folder, in order.
fn samples(folder: &str) -> (Vec<String>, Vec<String>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/t27-samples");
    let entries = fs::read_dir(root.join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    paths.iter().map(|path| (name(path), fs::read_to_string(path).unwrap())).unzip()
}

#[test]
fn the_reference_agrees_on_all_of_agree() {
    let (names, sources) = samples("agree");
    assert!(names.len() > 60);
    for (name, judgement) in names.iter().zip(judge(reference(), &sources)) {
        assert_eq!(judgement.class, Class::Agree, "{name}: {judgement}");
        assert!(!judgement.executed.is_empty(), "{name}");
    }
}

#[test]
fn each_of_disagree_gets_its_class_and_signature() {
    let (names, sources) = samples("disagree");
    let judgements = judge(reference(), &sources);
    let found = names.iter().zip(&judgements).flat_map(|(name, judgement)| {
        judgement.signatures().map(move |signature| {
            assert_eq!(signature.class, judgement.class);
            format!("{name} {}: {}", judgement.class, signature.observed)
        })
    });
    let found: Vec<_> = found.filter(|line| line.starts_with("zig_")).collect();
    assert_eq!(
        found,
        [
            "zig_bool_cast REFERENCE_REJECTED: rejected by zig: expected integer or vector, found 'bool'",
            "zig_cse_before_declaration REFERENCE_REJECTED: rejected by zig: use of undeclared identifier '_'",
            "zig_if_capture_lost REFERENCE_REJECTED: rejected by zig: use of undeclared identifier '_'",
            "zig_narrowing_cast_traps REFERENCE_BUG: trap shift-amount or cast-range",
            "zig_neg_loses_parens REFERENCE_BUG: value",
            "zig_rem_min_by_minus_one REFERENCE_BUG: crash SIGFPE",
            "zig_signed_div_of_call REFERENCE_REJECTED: rejected by zig: division with 'int' and 'comptime_int': signed integers must use @divTrunc, @divFloor, or @divExact",
        ]
    );
}

#[test]
fn gen_c_and_gen_rust_agree_on_the_samples_that_name_them() {
    let (names, sources) = samples("agree");
    for (word, judgements) in
        [("c", judge(gen_c(), &sources)), ("rust", judge(gen_rust(), &sources))]
    {
        for ((name, source), judgement) in names.iter().zip(&sources).zip(judgements) {
            let listed = source.lines().next().unwrap().split(' ').any(|found| found == word);
            // Its product overflows `int`. gcc narrows that away before its sanitizer looks.
            let agrees = listed && (word, name.as_str()) != ("c", "wrap_mul_u16");
            assert_eq!(judgement.class == Class::Agree, agrees, "{name}: {judgement}");
            assert_ne!(judgement.class, Class::Unjudged, "{name}: {judgement}");
        }
    }
}

#[test]
fn a_missed_trap_is_a_gap_where_a_back_end_never_promised_it() {
    let (names, sources) = samples("disagree");
    let mut found = Vec::new();
    for (prefix, judgements) in
        [("c_", judge(gen_c(), &sources)), ("rust_", judge(gen_rust(), &sources))]
    {
        let own = names.iter().zip(judgements).filter(|(name, _)| name.starts_with(prefix));
        found.extend(own.map(|(name, judgement)| {
            format!("{name} {} {}", judgement.class, judgement.opinions[0])
        }));
    }
    assert_eq!(
        found,
        [
            "c_narrow_wrap_not_reduced ENGINE_BUG gen-c: 150 != 22 at line 5",
            "c_unsigned_overflow_unchecked SEMANTICS_GAP gen-c: passed",
            "rust_cast_unchecked SEMANTICS_GAP gen-rust: passed",
            "rust_continue_skips_step ENGINE_BUG gen-rust: 2 != 3 at line 5",
        ]
    );
}
