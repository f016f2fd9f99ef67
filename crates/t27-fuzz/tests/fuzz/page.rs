//! `report.html`.

use std::fs;

use serde_json::{Value, json};
use t27_fuzz::{MergeSettings, merge};

use crate::support::{Fault, Faulty, Lab, NEG_OF_BINARY, NOT_OF_OPERATION};

const HOSTILE: &str = "</code>\"'><script>x</script><img src=x>&amp;\u{202e}\u{1b}";

fn page(lab: &Lab, folder: &str) -> String {
    fs::read_to_string(lab.path(folder).join("report.html")).unwrap()
}

/// A run with a known finding, a new one and unreduced cases. Gives the content of `latest.json`.
fn eventful(lab: &Lab) -> Value {
    let known = (NEG_OF_BINARY, Fault::Value("5"));
    lab.record_neg(&Faulty::t27b(&[known]).engines());
    lab.run(&Faulty::t27b(&[known, (NOT_OF_OPERATION, Fault::Crash)]).engines(), &lab.settings(90));
    serde_json::from_str(&fs::read_to_string(lab.path("out/latest.json")).unwrap()).unwrap()
}

/// The page of a report, as a merge makes it.
fn page_of(lab: &Lab, stored: &Value) -> String {
    lab.write("out/latest.json", &stored.to_string());
    merge(&[lab.path("out")], &MergeSettings::new(lab.path("merged"))).unwrap();
    page(lab, "merged")
}

/// The finding from which a merge makes the first of the report's.
fn finding(stored: &mut Value) -> &mut Value {
    let reductions = stored["fuzz"]["working"]["reductions"].as_array_mut().unwrap();
    reductions.iter_mut().find_map(|reduction| reduction["explanation"].get_mut("new")).unwrap()
}

#[track_caller]
fn assert_has(page: &str, texts: &[&str]) {
    for text in texts {
        assert!(page.contains(text), "no `{text}` in:\n{page}");
    }
}

#[test]
fn the_page_shows_what_the_run_found() {
    let lab = Lab::new();
    let mut stored = eventful(&lab);
    let (report, page) = (&stored["fuzz"], page(&lab, "out"));
    let first = &report["findings"][0];
    assert_has(&page, &["<h1>Something new is wrong", "<dt>cases</dt><dd>90<", "Left unreduced"]);
    assert_has(&page, &["--seed 1 --cases 90", "<code>module M;", "<dd>crash SIGSEGV"]);
    assert_has(&page, &[first["id"].as_str().unwrap(), first["file"].as_str().unwrap()]);
    assert_has(&page, &["still fails", &format!(">{}</td>", report["fixtures"][0]["removed"])]);
    for (construct, count) in report["constructs"].as_object().unwrap() {
        let rare = if count.as_u64().unwrap() * 20 < 90 { "rare" } else { "" };
        assert_has(&page, &[&format!(r#""{rare}" title="{count} of 90"><span>{construct}<"#)]);
    }

    let trap = |line| json!({"ran": [{"name": "t", "end": {"trapped": {"kinds": ["overflow"], "line": line}}}]});
    let judgement = &mut finding(&mut stored)["judgement"];
    (judgement["model"], judgement["opinions"][0]["outcome"]) = (trap(2), trap(3));
    let page = page_of(&lab, &stored);
    assert_has(&page, &[r#"<div data-line="1">"#, r#"<div class="model" data-line="2">"#]);
    assert_has(&page, &[r#"<div class="bad" data-line="3">"#, r#"data-engine="t27b""#]);
}

#[test]
fn the_page_says_what_was_not_checked() {
    let lab = Lab::new();
    let (sound, mut settings) = (Faulty::t27b(&[]).engines(), lab.settings(0));
    lab.run(&sound, &settings);
    assert_has(&page(&lab, "out"), &["<h1>Nothing new is wrong"]);
    assert!(!page(&lab, "out").contains("NaN") && !page(&lab, "out").contains("Open ends"));

    settings.cases = Some(90);
    lab.run(&Faulty::t27b(&[(NEG_OF_BINARY, Fault::ToolFailure)]).engines(), &settings);
    assert_has(&page(&lab, "out"), &["<h1>Could not check", "<h3>Unjudged", "the disk is full"]);

    settings.shard = "1/3".parse().unwrap();
    lab.run(&sound, &settings);
    let mut survivors = MergeSettings::new(lab.path("merged"));
    survivors.allow_incomplete = true;
    merge(&[lab.path("out")], &survivors).unwrap();
    assert_has(&page(&lab, "merged"), &["<h1>Incomplete", "30 of 90 cases", "shards: 0/3, 2/3"]);
}

#[test]
fn hostile_text_stays_text() {
    let lab = Lab::new();
    let mut stored = eventful(&lab);
    let refusal = json!({"rejected": {"stage": HOSTILE, "message": HOSTILE}});
    let new = finding(&mut stored);
    new["source"] = json!(format!("{}// {HOSTILE}\n", new["source"].as_str().unwrap()));
    (new["title"], new["name"]) = (json!(format!("{HOSTILE} `{HOSTILE}`")), json!("\"><img> #?"));
    new["judgement"]["opinions"][0]["outcome"] = refusal.clone();
    let report = &mut stored["fuzz"];
    report["tools"] =
        json!([{"name": HOSTILE, "path": HOSTILE, "version": HOSTILE, "hash": HOSTILE}]);
    report["engines"][HOSTILE] =
        json!({"version": HOSTILE, "unsupported": {"add": HOSTILE}, "lost": []});
    report["working"]["command"] = json!(HOSTILE);
    (report["unjudged"], report["unjudged_causes"]) = (json!(1), json!({"1:0": HOSTILE}));
    report["failed_probes"] = json!([{"construct": "add", "engine": HOSTILE, "observed": refusal,
        "signature": null, "known": "\"><img>", "inherited": false}]);
    let replay = &mut report["fixtures"][0];
    (replay["name"], replay["title"]) = (json!("\"><img>"), json!(HOSTILE));
    (replay["state"], replay["observed"]) = (json!("changed"), refusal);

    let page = page_of(&lab, &stored);
    for markup in ["<script", "<img", "</code>\"", "\u{202e}", "\u{1b}", "url(", "://"] {
        assert!(!page.contains(markup), "`{markup}` in:\n{page}");
    }
    let shown = r"&lt;script&gt;x&lt;/script&gt;&lt;img src=x&gt;&amp;amp;\u{202e}\u{1b}";
    assert!(page.matches(shown).count() >= 20, "{page}");
    assert!(page.split("href=\"").skip(1).all(|to| to.starts_with('#') || to.starts_with("./")));
    assert_has(&page, &["/%22%3E%3Cimg%3E%20%23%3F.t27\""]);
}
