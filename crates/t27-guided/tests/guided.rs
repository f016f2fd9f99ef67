//! Guided runs on the real engines. The compiler that guides them is a small checkout, since the
//! real one takes minutes to build with coverage; `cargo xtask bench guided` builds that.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use cov_corpus::SeedPack;
use cov_preflight::{CoverageCampaign, Encoder};
use t27_fuzz::{
    CaseId, EngineSettings, Engines, Fixtures, Guidance, Guide, Report, Seed, Settings,
};
use t27_gen::Profile;
use t27_guided::{BackEnd, Compiler, CoverageGuide, Error};
use tempfile::TempDir;

const MANIFEST: &str = "[package]\nname = 't27c'\nedition = '2021'\n[workspace]\n";

const MAIN: &str = r#"
struct Parser(u32);
impl Parser {
    fn word(&mut self, word: &str) {
        match word {
            "switch" => self.0 += 1,
            "while" => self.0 += 2,
            "break;" => self.0 += 3,
            "continue;" => self.0 += 4,
            "f64" => self.0 += 5,
            "enum" => self.0 += 6,
            "packed" => self.packed(),
            _ => {}
        }
    }
    fn packed(&mut self) {
        self.0 = 0;
    }
}
fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    assert!(arguments[1] == "gen" && arguments[2].ends_with(".t27"));
    let source = std::fs::read_to_string(&arguments[2]).unwrap();
    // CHANGE
    let mut parser = Parser(0);
    source.split_whitespace().for_each(|word| parser.word(word));
}
"#;

struct Lab(TempDir);

impl Lab {
    fn new() -> Lab {
        let lab = Lab(tempfile::tempdir().unwrap());
        fs::create_dir_all(lab.path("my t27c/src")).unwrap();
        fs::write(lab.path("my t27c/Cargo.toml"), MANIFEST).unwrap();
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn compiler(&self, change: &str) -> Compiler {
        fs::write(self.path("my t27c/src/main.rs"), MAIN.replace("// CHANGE", change)).unwrap();
        Compiler::of_checkout(self.path("my t27c"), BackEnd::Zig).unwrap()
    }

    fn guide(&self, compiler: &Compiler) -> Result<CoverageGuide, Error> {
        CoverageGuide::open(compiler.clone(), self.path("corpus.seeds.json"))
    }

    /// A guide that has seen these cases, and has not been ended.
    fn steer(&self, compiler: &Compiler, cases: u64) -> CoverageGuide {
        let (mut guide, profile) = (self.guide(compiler).unwrap(), Profile::default());
        guide.begin(&profile).unwrap();
        for case in 0..cases {
            let choices = guide.choose(CaseId { seed: Seed(1), case });
            guide.learn(&choices, &t27_gen::generate(&profile, &choices)).unwrap();
        }
        guide
    }

    fn run(&self, compiler: &Compiler, fixtures: &Fixtures, cases: u64) -> Report {
        let mut settings = Settings::new(self.path("out"));
        (settings.seed, settings.cases, settings.jobs) = (Seed(1), Some(cases), NonZeroUsize::MIN);
        settings.reduce_time = Duration::ZERO;
        let engines = Engines::open(&EngineSettings::default()).unwrap();
        let mut guide = self.guide(compiler).unwrap();
        t27_fuzz::fuzz_guided(&engines, fixtures, &settings, &mut guide, &|_| {}).unwrap()
    }
}

fn lines(guidance: &Guidance) -> u64 {
    guidance.growth.last().unwrap().lines
}

#[test]
fn every_case_is_judged_and_the_report_names_what_was_not_reached() {
    let lab = Lab::new();
    // With no trigger avoided, t27c gets most cases wrong.
    let report = lab.run(&lab.compiler(""), &Fixtures::default(), 20);
    assert_eq!((report.counts.cases, report.counts.unjudged), (20, 0));

    let [guidance] = &report.guidance[..] else { panic!("{:?}", report.guidance) };
    let reach = guidance.reach.as_ref().unwrap();
    assert_eq!(lines(guidance), reach.reached);
    assert_eq!(guidance.growth[0].lines, 0);
    assert!(0 < reach.reached && reach.reached < reach.lines);
    let parser = reach.parts.iter().find(|part| part.name == "t27c::Parser").unwrap();
    let unreached: Vec<_> = parser.unreached.iter().map(|f| (&*f.name, f.line, f.lines)).collect();
    assert_eq!(unreached, [("packed", 16, 3)]);
    let page = fs::read_to_string(lab.path("out/report.html")).unwrap();
    assert!(page.contains("<code>packed</code>") && page.contains("Lines reached over time"));

    let saved = lab.path("out").join(report.saved.values().next().unwrap());
    assert!(fs::read_to_string(&saved).unwrap().contains(", guided"));
    let engines = Engines::open(&EngineSettings::default()).unwrap();
    let checked = t27_fuzz::check(&engines, &[saved]).unwrap();
    assert!(checked[0].as_ref().unwrap().judgement.class.is_finding());
}

#[test]
fn a_run_that_never_ended_is_resumed_whole_even_on_a_changed_compiler() {
    let lab = Lab::new();
    let compiler = lab.compiler("");
    let whole = lab.steer(&compiler, 130).end().unwrap();
    fs::remove_file(&whole.corpus).unwrap();
    drop(lab.steer(&compiler, 130));
    let resumed = lab.steer(&compiler, 0).end().unwrap();
    assert!(whole.kept > 1);
    assert_eq!((resumed.resumed, resumed.resumed_points), (whole.kept, whole.points));

    let changed = lab.steer(&lab.compiler("let _ = source.len();"), 0).end().unwrap();
    assert_eq!((changed.kept, lines(&changed)), (whole.kept, lines(&whole) + 1));

    // A compiler that is broken for a night costs the pack nothing.
    let before = SeedPack::open(&whole.corpus).unwrap();
    let broken = lab.steer(&lab.compiler("assert!(source.is_empty(), \"oops\");"), 3).end();
    assert!(broken.unwrap_err().to_string().contains("oops"));
    assert_eq!(SeedPack::open(&whole.corpus).unwrap(), before);
}

#[test]
fn a_stored_corpus_is_resumed() {
    let lab = Lab::new();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/formats/t27-guided");
    let sample = PathBuf::from(sample).join("corpus-1.seeds.json");
    fs::copy(&sample, lab.path("corpus.seeds.json")).unwrap();
    let guidance = lab.steer(&lab.compiler(""), 0).end().unwrap();
    assert_eq!(guidance.resumed, 3);
    assert!(guidance.resumed_points > 0);
}

struct Earlier;

impl Encoder for Earlier {
    fn name(&self) -> &str {
        "t27-gen"
    }

    fn version(&self) -> u32 {
        0
    }

    fn encode(&self, input: &[u8]) -> Vec<u8> {
        input.into()
    }
}

#[test]
fn a_pack_of_another_generator_opens_and_a_strangers_is_left_alone() {
    let lab = Lab::new();
    let (compiler, campaign) = (lab.compiler(""), CoverageCampaign::new("any", "any"));
    let save = |campaign| SeedPack::new(campaign, ["abc"]).save_as(lab.path("corpus.seeds.json"));
    save(&campaign).unwrap();
    assert!(matches!(lab.guide(&compiler), Err(Error::ForeignPack(_))));

    let earlier = campaign.clone().with_encoder(std::sync::Arc::new(Earlier));
    save(&earlier).unwrap();
    let guide = lab.steer(&compiler, 0);
    assert!(matches!(lab.guide(&compiler), Err(Error::InUse(_))));
    let guidance = guide.end().unwrap();
    assert_eq!((guidance.resumed, guidance.kept), (1, 1));
    assert!(guidance.notes[0].ends_with("its programs will differ"), "{:?}", guidance.notes);
}

#[test]
fn a_compiler_that_crashes_or_compiles_nothing_is_no_pass() {
    let lab = Lab::new();
    let compiler = lab.compiler(
        "match source.len() % 4 { 0 => std::process::abort(), 1 => panic!(), \
         2 => _ = 0 - source.len(), _ => {} }",
    );
    let reach = |cases| t27_guided::reach(&compiler, &Profile::default(), Seed(1), cases, &|_| {});
    assert_eq!(reach(0..0).unwrap().conclusion, t27_fuzz::Conclusion::Unchecked);
    assert_eq!(
        reach(0..20).unwrap().reasons,
        ["the compiler panicked at src/main.rs:24", "the compiler was killed by SIGABRT"]
    );
    let guidance = lab.steer(&compiler, 20).end().unwrap();
    assert_eq!(guidance.crashes.len(), 2);
    assert!(guidance.notes[0].contains("arithmetic overflows on"), "{:?}", guidance.notes);
}
