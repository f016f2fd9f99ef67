//! What reaches the subject, which subject it is, and what is left afterwards.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use cov_exec::{Binary, Error, Subject};
use cov_preflight::{Delivery, Encoder, Interpretation, Reader};

use crate::{CONDUCT, campaign, conduct, fixture, observe, points, ready};

struct Reversed;

impl Encoder for Reversed {
    fn name(&self) -> &str {
        "reversed"
    }
    fn version(&self) -> u32 {
        1
    }
    fn encode(&self, candidate: &[u8]) -> Vec<u8> {
        candidate.iter().rev().copied().collect()
    }
}

#[test]
fn an_encoded_candidate_arrives_as_a_file_after_the_fixed_arguments() {
    let campaign = (campaign().with_arguments(["gen", "two words"]))
        .with_env("CONDUCT_SETTING", "on")
        .with_delivery(Delivery::File { suffix: ".t27".into() })
        .with_encoder(Arc::new(Reversed));
    let seen = observe(&conduct(&campaign), "wohs").unwrap();
    assert_eq!(seen.stdout_tail(), br#"["gen", "two words", "input.t27"] Ok("on")"#);
    assert_eq!((seen.candidate(), seen.campaign_id()), (&b"wohs"[..], campaign.id()));

    let elsewhere = Subject::new(&ready(&campaign), &CONDUCT.clone().working_dir("/")).unwrap();
    assert_eq!(observe(&elsewhere, "cba").unwrap().stdout_tail(), b"true");
}

#[test]
fn exactly_the_folder_of_the_case_is_removed() {
    let subject = conduct(&campaign());
    let root = subject.scratch_root().canonicalize().unwrap();
    assert!(
        root.starts_with(Path::new(crate::TARGET).canonicalize().unwrap().join("qualification"))
    );
    fs::create_dir(root.join("case-of-another")).unwrap();
    fs::write(root.join("case-of-another/file"), "kept").unwrap();

    let seen = observe(&subject, "litter").unwrap();
    let folder = Path::new(str::from_utf8(seen.stdout_tail()).unwrap());
    assert_eq!((folder.parent(), folder.exists()), (Some(&*root), false));
    assert_eq!(fs::read_to_string(root.join("case-of-another/file")).unwrap(), "kept");
    drop(subject);
    assert!(!root.exists());
}

#[test]
fn the_subject_cannot_be_swapped_after_it_was_hashed() {
    let folder = tempfile::tempdir_in(crate::TARGET).unwrap();
    let original = folder.path().join("conduct");
    let bytes = fs::read(CONDUCT.path()).unwrap();
    fs::write(&original, &bytes).unwrap();
    let binary = Binary::new(&original, folder.path()).root("conduct", fixture("conduct"));
    let subject = Subject::new(&ready(&campaign()), &binary).unwrap();
    assert_eq!(subject.id().to_string(), blake3::hash(&bytes).to_string());

    fs::write(&original, "rebuilt").unwrap();
    assert_eq!(observe(&subject, "abc").unwrap().stdout_tail(), b"true");

    fs::rename(&original, subject.program()).unwrap();
    assert!(matches!(observe(&subject, "abc"), Err(Error::Swapped(_))));
    assert_eq!(subject.ledger().attempts(), 1);
}

#[test]
fn a_target_folder_may_have_an_awkward_name() {
    let folder = tempfile::Builder::new().prefix("a, 100%p ").tempdir_in(crate::TARGET).unwrap();
    let binary = Binary::new(CONDUCT.path(), folder.path()).root("conduct", fixture("conduct"));
    for reader in [Reader::Direct, Reader::Llvm] {
        let subject = Subject::new(&ready(&campaign().with_reader(reader)), &binary).unwrap();
        assert!(!points(&subject, "").is_empty());
    }
    let elsewhere = Subject::new(&ready(&campaign()), &binary.working_dir("/")).unwrap();
    assert!(!points(&elsewhere, "").is_empty());
}

#[test]
fn regions_tell_apart_what_is_on_one_line_and_lines_do_not() {
    let regions = conduct(&campaign());
    let lines = conduct(&campaign().with_interpretation(Interpretation::LinesAndBranches));
    assert_eq!(points(&lines, "ab"), points(&lines, ""));

    let mut frontier = regions.no_points();
    let added =
        ["", "", "a", "ab", "a"].map(|input| frontier.merge(&points(&regions, input)).unwrap() > 0);
    assert_eq!(added, [true, false, true, true, false]);
    assert!(frontier.is_subset(&regions.all_points()) && frontier != regions.all_points());
    assert!(matches!(frontier.merge(&points(&lines, "")), Err(Error::ForeignPoints)));
}

#[test]
fn a_binary_that_could_never_add_a_point_is_refused() {
    let ready = ready(&campaign());
    let refusal = |binary: Binary| Subject::new(&ready, &binary).unwrap_err().to_string();
    let at = |path: &Path| Binary::new(path, crate::TARGET);
    assert!(refusal(at(Path::new("/bin/sh"))).contains("-C instrument-coverage"));
    assert!(refusal(at(&fixture("conduct/Cargo.toml"))).contains("not a 64-bit"));
    assert!(refusal(at(CONDUCT.path()).root("other", fixture("constructs"))).contains("main.rs"));
    assert!(refusal(CONDUCT.clone().root("again", fixture("conduct"))).contains("that folder"));
}
