//! A campaign as TOML.

use std::collections::HashSet;
use std::sync::Arc;

use cov_preflight::{CoverageBudgets, CoverageCampaign, Delivery, Encoder, Interpretation, Reader};

struct Choices(u32);

impl Encoder for Choices {
    fn name(&self) -> &str {
        "choices"
    }
    fn version(&self) -> u32 {
        self.0
    }
    fn encode(&self, candidate: &[u8]) -> Vec<u8> {
        candidate.repeat(2)
    }
}

fn encoders() -> [Arc<dyn Encoder>; 2] {
    [Arc::new(Choices(1)), Arc::new(Choices(2))]
}

/// The manual's example, which has every key.
fn example() -> &'static str {
    let manual = include_str!("../../../../docs/coverage-campaigns.md");
    manual.split("```toml").nth(1).unwrap().split("```").next().unwrap()
}

#[test]
fn each_declaration_changes_the_identity_and_survives_toml() {
    let plain = || CoverageCampaign::new("any", "v1");
    let budgets = CoverageBudgets::default();
    let campaigns = [
        plain(),
        CoverageCampaign::new("other \"inputs\"\n", "v1"),
        plain().with_revision("v2"),
        plain().with_interpretation(Interpretation::LinesAndBranches),
        plain().with_reader(Reader::Llvm),
        plain().with_budgets(budgets.with_attempts(u64::MAX)),
        plain().with_budgets(budgets.with_retained_bytes(0)),
        plain().with_delivery(Delivery::File { suffix: ".c".into() }),
        plain().with_arguments(["gen"]),
        plain().with_env("A", "b"),
        plain().with_encoder(Arc::new(Choices(1))),
        plain().with_encoder(Arc::new(Choices(2))),
        plain().with_success_codes([0, 1]),
        plain().with_rustc_release("1.98"),
        plain().with_dependency_roots(["toml"]),
        plain().with_uncounted(["toml"]),
    ];
    assert_eq!(campaigns.iter().map(|c| c.id()).collect::<HashSet<_>>().len(), campaigns.len());
    for campaign in campaigns {
        let read = CoverageCampaign::from_toml(&campaign.to_toml(), &encoders()).unwrap();
        assert_eq!((read.id(), read.encode(b"a")), (campaign.id(), campaign.encode(b"a")));
    }
}

/// Replay files hold a campaign's identity, so a new key must leave that of an old campaign alone.
#[test]
fn the_sample_of_version_1_opens_with_its_identity_and_is_what_we_write() {
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/formats/campaign/version-1.toml");
    let sample = CoverageCampaign::read(path, &encoders()).unwrap();
    assert_eq!(
        sample.id().to_string(),
        "e088ed19899a17afa66bb3198316c96ba88f69a36f59b41cd4ff4ac54b3c0a2f"
    );
    let manual = CoverageCampaign::from_toml(example(), &encoders()).unwrap();
    assert_eq!(manual.to_toml(), std::fs::read_to_string(path).unwrap());
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let read = |text: &str| CoverageCampaign::from_toml(text, &encoders()).unwrap();
    let clean = read(example().replace("\r\n", "\n").as_str());
    assert_eq!((clean.budgets().attempts(), clean.encoder().unwrap().version()), (100_000, 2));
    let crlf = example().lines().collect::<Vec<_>>().join("\r\n");
    assert_eq!(read(&format!("\u{feff}{crlf}")).id(), clean.id());
}

#[test]
fn a_wrong_file_is_refused_with_its_name_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("campaign.toml");
    let (deep, long) = (format!("a = {}", "[".repeat(100_000)), "#".repeat(2 << 20));
    for (text, cause) in [
        ("version = 2\nnew-key = 1", "version 2"),
        ("\n[budgets]\natempts = 1", "line 3"),
        ("budgets.points = -1", "line 1"),
        ("interpretation = 'edges'", "regions"),
        ("\ndelivery = 'pipe'", "line 2"),
        ("delivery.file.ending = '.c'", "`suffix`"),
        ("success-codes = []", "no run could succeed"),
        ("success-codes = [256]", "256"),
        ("dependency-roots = ['a']\nuncounted = ['a']", "among the `dependency-roots` too"),
        ("rustc = 'nightly'", "not a release"),
        ("delivery.file.suffix = '/../x'", "cannot end a file's name"),
        ("env.LLVM_PROFILE_FILE = 'x'", "for each case"),
        ("encoder = { name = 'choices', version = 3 }", "version 3 of the encoder"),
        (&deep, "line 1"),
        (&long, "limit of 1048576 bytes"),
    ] {
        std::fs::write(&path, text).unwrap();
        let said = CoverageCampaign::read(&path, &encoders()).unwrap_err().to_string();
        assert!(said.contains("campaign.toml: ") && said.contains(cause), "{said}");
    }
}
