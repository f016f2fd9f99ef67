//! The samples in `fixtures/t27-samples`.

use std::fs;
use std::path::Path;

use t27_oracle::Class;

use crate::support::{judge, reference};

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
