//! Seed packs and warm starts.

use std::fs;
use std::sync::Arc;

use cov_corpus::{CoverageCorpus, FileError, FileFlaw, SeedPack};
use cov_preflight::{CoverageBudgets, CoverageCampaign, Encoder};

use crate::{campaign, edited_subject, fixture, observe, patient, subject};

const SAMPLE: &str = "formats/seed-pack/version-1.seeds.json";

struct Repeat(u32);

impl Encoder for Repeat {
    fn name(&self) -> &str {
        "repeat"
    }

    fn version(&self) -> u32 {
        self.0
    }

    fn encode(&self, candidate: &[u8]) -> Vec<u8> {
        candidate.repeat(self.0 as usize)
    }
}

fn repeating(version: u32) -> CoverageCampaign {
    campaign().with_encoder(Arc::new(Repeat(version)))
}

fn sample() -> SeedPack {
    SeedPack::new(&repeating(1), [&b""[..], b"a\n", b"\xff", b"a\n"])
}

fn open_edited(edit: impl Fn(&str) -> String) -> Result<SeedPack, FileError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edited.json");
    fs::write(&path, edit(&fs::read_to_string(fixture(SAMPLE)).unwrap())).unwrap();
    SeedPack::open(path)
}

#[test]
fn the_sample_of_version_1_opens_and_is_what_we_write() {
    let pack = SeedPack::open(fixture(SAMPLE)).unwrap();
    assert_eq!(pack.inputs().collect::<Vec<_>>(), [&b""[..], b"a\n", b"\xff"]);
    assert_eq!((pack.population(), pack.revision()), ("any bytes", "first"));
    assert_eq!(pack.encoder().map(|it| (it.name(), it.version())), Some(("repeat", 1)));

    let folder = tempfile::tempdir().unwrap();
    let path = sample().save_in(folder.path().join("new")).unwrap();
    assert!(path.ends_with(format!("new/{}.seeds.json", pack.id())));
    assert_eq!(fs::read(path).unwrap(), fs::read(fixture(SAMPLE)).unwrap());
    assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
}

#[test]
fn an_editor_s_way_of_saving_changes_nothing() {
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert_eq!(open_edited(saved).unwrap(), sample());
}

#[test]
fn a_damaged_or_foreign_file_is_refused_by_its_cause() {
    let rows = [
        ("\"610a\"", "\"610b\"", "damaged"),
        ("\"610a\"", "\"61\", \"0a\"", "damaged"),
        ("\"\",", "", "damaged"),
        ("first", "second", "damaged"),
        ("any bytes", "text", "damaged"),
        ("\"version\": 1\n", "\"version\": 2\n", "damaged"),
        ("\"version\": 1,", "\"version\": 2,", "of version 2, and this release reads version 1"),
        ("seed-pack", "replay", "not a macroonz-seed-pack file"),
        ("\"610a\"", "\"61z0\"", "line 13: Invalid character 'z'"),
        ("]\n}", "", "ends too soon"),
    ];
    for (from, to, cause) in rows {
        let error = open_edited(|text| text.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains("edited.json: ") && error.contains(cause), "{to}: {error}");
    }
    assert!(open_edited(|_| String::new()).is_err());
    assert!(open_edited(|_| format!("{{\"format\":{}", "[".repeat(100_000))).is_err());
}

#[test]
fn a_pack_under_the_address_of_another_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = sample().save_in(folder.path()).unwrap();
    SeedPack::new(&campaign(), ["other"]).save_as(&path).unwrap();
    assert!(matches!(SeedPack::open(path).unwrap_err().flaw(), FileFlaw::Damaged { .. }));
}

#[test]
fn a_pack_past_its_limit_is_neither_read_nor_written() {
    let many = "\"\",".repeat(SeedPack::MAX_INPUTS - 1);
    let error = open_edited(|text| text.replace("\"\",", &many)).unwrap_err();
    assert!(error.to_string().ends_with("the limit of 1048576 inputs"), "{error}");

    let folder = tempfile::tempdir().unwrap();
    let path = sample().save_in(folder.path()).unwrap();
    let large = SeedPack::new(&campaign(), (0..=SeedPack::MAX_INPUTS).map(usize::to_le_bytes));
    assert!(matches!(large.save_as(&path).unwrap_err().flaw(), FileFlaw::TooLarge { .. }));
    assert_eq!(SeedPack::open(path).unwrap(), sample());
}

#[test]
fn saving_replaces_a_file_and_never_writes_into_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = sample().save_in(folder.path()).unwrap();
    let reader = fs::File::open(&path).unwrap();
    SeedPack::new(&campaign(), ["other"]).save_as(&path).unwrap();
    let read = std::io::read_to_string(reader).unwrap();
    assert_eq!(read, fs::read_to_string(fixture(SAMPLE)).unwrap());
}

#[test]
fn a_warm_start_earns_the_points_again_even_after_an_edit() {
    let first = subject(&campaign());
    let mut cold = CoverageCorpus::new(&first);
    for input in ["a", "\t", "\n"] {
        cold.admit(&observe(&first, input)).unwrap();
    }
    let pack = cold.seed_pack();

    let mut warm = CoverageCorpus::new(&first);
    let start = warm.warm_start(&pack, &patient()).unwrap();
    assert_eq!((start.admitted(), start.encoder_change()), (3, None));
    assert_eq!((warm.points(), warm.seed_pack()), (cold.points(), pack.clone()));
    assert_eq!(first.ledger().attempts(), 6);
    assert_eq!(warm.warm_start(&pack, &patient()).unwrap().known(), 3);

    let mut after_edit = CoverageCorpus::new(&edited_subject(&campaign().with_revision("second")));
    let start = after_edit.warm_start(&pack, &patient()).unwrap();
    assert_eq!((start.admitted(), start.failed().len()), (2, 1));
    assert_eq!(start.failed()[0].candidate(), b"\t");
    assert!(after_edit.points().len() < cold.points().len());
}

#[test]
fn a_warm_start_that_runs_out_of_attempts_says_so() {
    let budgets = CoverageBudgets::default().with_attempts(2);
    let mut corpus = CoverageCorpus::new(&subject(&campaign().with_budgets(budgets)));
    assert!(corpus.warm_start(&sample(), &patient()).unwrap_err().is_budget());
    assert_eq!(corpus.inputs().len(), 2);
}

#[test]
fn a_pack_of_another_encoder_version_is_used_and_says_so() {
    let pack = SeedPack::open(fixture(SAMPLE)).unwrap();
    assert_eq!(pack.encoder_change(&repeating(1)), None);
    assert!(pack.encoder_change(&campaign()).unwrap().to_string().contains("has no encoder"));

    let mut corpus = CoverageCorpus::new(&subject(&repeating(2)));
    let start = corpus.warm_start(&pack, &patient()).unwrap();
    let said = start.encoder_change().unwrap().to_string();
    assert!(said.contains("repeat version 1 and this campaign has repeat version 2"), "{said}");
    assert_eq!(corpus.inputs()[1].bytes(), b"a\n");
}
