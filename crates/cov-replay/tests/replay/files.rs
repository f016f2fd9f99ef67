//! Replay files, and what a replay says.

use std::fs;

use cov_replay::{
    Change, ChangeKind, Error, FailureKind, ReductionEnd, ReductionProbeBinding, Replay,
    ReplayVerdict,
};

use crate::{fingerprint, fixture, patient, run, second_revision, subject};

const SAMPLE: &str = "formats/replay/version-1.replay.json";

fn open_edited(edit: impl Fn(&str) -> String) -> Result<Replay, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edited.json");
    fs::write(&path, edit(&fs::read_to_string(fixture(SAMPLE)).unwrap())).unwrap();
    Replay::open(path)
}

#[test]
fn a_saved_failure_reproduces_or_says_what_has_changed() {
    let (first, second, supervisor) = (subject(), second_revision(), patient());
    let folder = tempfile::tempdir().unwrap();
    let rows = [
        ("I", ReplayVerdict::Reproduced, "reproduced: panic at "),
        ("A", ReplayVerdict::PassesNow, "passes now; it was abort\n"),
        ("E", ReplayVerdict::FailsAnotherWay(fingerprint(&second, "E")), "fails another way: "),
    ];
    for (input, verdict, opening) in rows {
        let saved = Replay::unreduced(&run(&first, input), &first).unwrap();
        let path = folder.path().join(input);
        saved.save(&path).unwrap();
        let replay = Replay::open(path).unwrap();
        assert_eq!(replay, saved);

        let report =
            replay.run(&mut ReductionProbeBinding::of_target(&first, &supervisor)).unwrap();
        assert_eq!((report.verdict(), report.changes()), (&ReplayVerdict::Reproduced, &[][..]));

        let mut changed = ReductionProbeBinding::of_target(&second, &supervisor);
        let report = replay.run(&mut changed).unwrap();
        assert_eq!(report.verdict(), &verdict);
        let kinds: Vec<_> = report.changes().iter().map(Change::kind).collect();
        assert_eq!(kinds, [ChangeKind::Revision, ChangeKind::Target]);
        let text = report.to_string();
        assert!(text.starts_with(opening), "{text}");
        assert!(text.contains("\n  the revision was first, and is now second\n"), "{text}");
    }
}

#[test]
fn the_sample_of_version_1_opens_reproduces_and_is_what_we_write() {
    let replay = Replay::open(fixture(SAMPLE)).unwrap();
    assert_eq!((replay.input(), replay.revision()), (&b"P()"[..], "first"));
    assert_eq!(replay.fingerprint().kind(), FailureKind::Panic);
    assert_eq!(replay.fingerprint().id(), "53c649b309b666a5");
    assert_eq!(replay.reduction().end(), ReductionEnd::Minimal);

    let (subject, supervisor) = (subject(), patient());
    let report = replay.run(&mut ReductionProbeBinding::of_target(&subject, &supervisor)).unwrap();
    assert_eq!(report.verdict(), &ReplayVerdict::Reproduced);

    let folder = tempfile::tempdir().unwrap();
    replay.save(folder.path().join("copy")).unwrap();
    assert_eq!(fs::read(folder.path().join("copy")).unwrap(), fs::read(fixture(SAMPLE)).unwrap());
}

#[test]
fn another_toolchain_is_named() {
    let replay = open_edited(|text| text.replace("rustc 1.", "rustc 0.")).unwrap();
    let (subject, supervisor) = (subject(), patient());
    let report = replay.run(&mut ReductionProbeBinding::of_target(&subject, &supervisor)).unwrap();
    let change = report.changes().iter().find(|it| it.kind() == ChangeKind::Toolchain).unwrap();
    assert!(change.was().starts_with("rustc 0."));
    assert!(change.now().contains(subject.ready().toolchain().commit()));
}

#[test]
fn an_editor_s_way_of_saving_changes_nothing() {
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert_eq!(open_edited(saved).unwrap(), Replay::open(fixture(SAMPLE)).unwrap());
}

#[test]
fn a_damaged_or_foreign_file_is_refused_by_its_cause() {
    let rows = [
        ("\"502829\"", "\"5028\"", "damaged"),
        ("\"version\": 1", "\"version\": 7", "of version 7, and this release reads version 1"),
        ("macroonz-replay", "macroonz-seed-pack", "not a macroonz-replay file"),
        ("\"panic\"", "\"sulk\"", "line 5: unknown variant `sulk`"),
    ];
    for (from, to, cause) in rows {
        let error = open_edited(|text| text.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains("edited.json: ") && error.contains(cause), "{error}");
    }
}
