//! Outcomes and verdicts as reports store them.

use serde_json::Value;
use t27_oracle::{Outcome, Symptom, Verdict};

#[test]
fn every_variant_keeps_its_json() {
    let text = include_str!("stored.json");
    let read: (Vec<Outcome>, Vec<Symptom>, Vec<Verdict>) = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), text.parse::<Value>().unwrap());
}
