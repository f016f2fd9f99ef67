//! A test that runs the program which `cargo test` builds. A fuzz target is then libFuzzer's, which
//! runs one file if it is given one.

use cov_exec::{Execution, Limits};
use cov_preflight::Delivery;
use cov_replay::FailureKind;

use super::literal;
use crate::target::{PANICKED, Target};

/// How the messages of the test's assertions start.
const HANGS: &str = "the program hangs";
const FAILED: &str = "the program failed";

/// A test's build is not optimised, so it gets so many times the timeout.
const SLOWDOWN: u32 = 10;

/// What the test's output holds if it fails as this run did, and not by some other panic.
pub(super) fn must_say(run: &Execution, kind: Option<FailureKind>) -> String {
    let place = run.symptoms().panic.as_ref().and_then(|panic| panic.location.as_ref());
    match (kind, place) {
        (Some(FailureKind::Panic), Some(at)) => format!(":{}:{}", at.line, at.column),
        (Some(FailureKind::Timeout), _) => HANGS.into(),
        _ => FAILED.into(),
    }
}

pub(super) fn source(
    target: &Target,
    input: &[u8],
    name: &str,
    kind: Option<FailureKind>,
) -> String {
    let campaign = target.subject.ready().campaign();
    let program = format!("env!({:?})", format!("CARGO_BIN_EXE_{}", target.program.name()));
    // An input that passes may have been saved for any failure.
    let may_grow =
        matches!(kind, None | Some(FailureKind::MemoryExhaustion | FailureKind::Timeout));
    let (start, mut calls) = if may_grow {
        let limited = format!(
            "ulimit -d {}; exec \"$0\" \"$@\"",
            Limits::data_for(target.memory_limit) >> 10
        );
        ("\"sh\"".into(), vec![format!("args([\"-c\", {limited:?}, {program}])")])
    } else {
        (program, Vec::new())
    };
    calls.extend(campaign.arguments().iter().map(|argument| format!("arg({argument:?})")));
    calls.extend(
        target.declared_env.iter().map(|(name, value)| format!("env({name:?}, {value:?})")),
    );
    let suffix = match campaign.delivery() {
        _ if target.is_fuzz_target() => {
            calls.push(format!("arg(\"-rss_limit_mb={}\")", target.memory_limit >> 20));
            Some("")
        }
        Delivery::File { suffix } => Some(&**suffix),
        _ => None,
    };
    calls.push(suffix.map_or("stdin(File::open(&file).unwrap())", |_| "arg(&file)").into());
    calls.extend((!target.is_fuzz_target()).then(|| "current_dir(&folder)".into()));
    let calls: String = calls.iter().map(|call| format!("\n        .{call}")).collect();

    let (input, file) = (literal(input), format!("input{}", suffix.unwrap_or_default()));
    let seconds = target.timeout.saturating_mul(SLOWDOWN).as_secs().max(1);
    let codes: Vec<_> = campaign.success_codes().iter().collect();
    let no_panic = match codes.contains(&&PANICKED) {
        true => "",
        false => {
            "    assert!(!said.contains(\"panicked at \"), \"the program panicked:\\n{}\", said);\n"
        }
    };
    format!(
        r#"use std::fs::{{self, File}};
use std::path::Path;
use std::process::Command;
use std::time::{{Duration, Instant}};

#[test]
fn {name}() {{
    let input: &[u8] = {input};
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("{name}");
    let (file, log) = (folder.join({file:?}), folder.join("stderr"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&file, input).unwrap();

    let mut child = Command::new({start}){calls}
        .stdout(File::create(folder.join("stdout")).unwrap())
        .stderr(File::create(&log).unwrap())
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs({seconds});
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {{
        std::thread::sleep(Duration::from_millis(10));
    }}
    let has_ended = child.try_wait().unwrap().is_some();
    let _ = child.kill();
    let status = child.wait().unwrap();

    let said = String::from_utf8_lossy(&fs::read(&log).unwrap()).into_owned();
    assert!(has_ended, "{HANGS}:\n{{}}", said);
{no_panic}    assert!({codes:?}.contains(&status.code().unwrap_or(-1)), "{FAILED} ({{}}):\n{{}}", status, said);
}}
"#
    )
}
