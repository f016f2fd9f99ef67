//! The direct reader against `llvm-cov`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cov_exec::{Binary, Build, CorpusProfile, Subject};
use cov_preflight::{CoverageCampaign, Interpretation, Reader};

use crate::{TARGET, campaign, fixture, patient, points, ready};

const FRAGMENTS: &[&str] = &[
    "a",
    "b = ",
    "x",
    "= ",
    "1",
    "0x_f",
    "-1e3",
    "true",
    "'s'",
    "\"\\u00e9\\n\"",
    "'''\n'''",
    "[",
    "]",
    "[t.u]\n",
    "{",
    "}",
    ",",
    ".",
    " ",
    "\n",
    "\r",
    "# c",
    "1979-05-27T07:32:00Z",
    "é",
    "z",
];

static CONSTRUCTS: LazyLock<Binary> = LazyLock::new(|| {
    let build = Build::bin(fixture("constructs/Cargo.toml"), "constructs").target_dir(TARGET);
    build.features(["toml_parser"]).cargo_args(["--locked"]).run(&ready(&with_parser())).unwrap()
});

fn with_parser() -> CoverageCampaign {
    campaign().with_dependency_roots(["toml_parser"])
}

fn inputs(seed: u64, count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let input = |length| (0..length % 24).map(|_| *random.choice(FRAGMENTS).unwrap()).collect();
    (0..count).map(input).collect()
}

#[test]
fn both_readers_give_the_same_points() {
    for (seed, interpretation) in
        [(1, Interpretation::LinesAndBranches), (2, Interpretation::Regions)]
    {
        let [direct, llvm] = [Reader::Direct, Reader::Llvm].map(|reader| {
            let campaign = with_parser().with_interpretation(interpretation).with_reader(reader);
            Subject::new(&ready(&campaign), &CONSTRUCTS).unwrap()
        });
        let mut reached = direct.no_points();
        let mut novel = 0;
        for input in inputs(seed, 20) {
            let (ours, theirs) = (points(&direct, &input), points(&llvm, &input));
            let differences = (ours.difference(&theirs), theirs.difference(&ours));
            assert_eq!(differences, (direct.no_points(), llvm.no_points()), "{input:?}");
            novel += usize::from(reached.merge(&ours).unwrap() > 0);
        }
        assert!(novel > 8, "the inputs are too alike: {novel} added a point");
        for root in ["constructs", "shapes", "toml_parser"] {
            assert!(reached.iter().any(|point| point.root() == root), "{root}");
        }
    }
}

/// Stricter than points: which lines are instrumented at all, and each one's very count.
#[test]
fn every_line_has_the_count_that_llvm_cov_gives() {
    let subject = Subject::new(&ready(&with_parser()), &CONSTRUCTS).unwrap();
    let corpus = [inputs(3, 200), vec!["b5".into(), "d5".into()]].concat();
    let profile = CorpusProfile::collect(&subject, &patient(), corpus).unwrap();
    let tracefile = lcov::read_lcov(profile.lcov().unwrap().as_bytes(), u64::MAX).unwrap();
    let theirs: BTreeMap<String, Vec<(u32, u64)>> = (tracefile.files())
        .map(|(path, file)| (subject.locate(path.as_ref()).unwrap(), file))
        .map(|(source, file)| (source.to_string(), file.line_counts().collect()))
        .collect();
    let files = profile.files();
    assert_eq!(files.len(), theirs.len());
    for file in &files {
        assert_eq!(file.lines, theirs[&file.source.to_string()], "{}", file.source);
    }
    assert!(profile.audit(profile.points()).unwrap().agrees());

    let shapes = files.iter().find(|file| file.source.root() == "shapes").unwrap();
    let counts = |name: &str| -> Vec<bool> {
        let named = shapes.functions.iter().filter(|function| function.name.starts_with(name));
        named.map(|function| function.count > 0).collect()
    };
    assert_eq!(counts("shapes::never_called"), [false]);
    assert_eq!(counts("shapes::inlined"), [true]);
    assert_eq!(counts("shapes::larger"), [true]);
}
