//! CI runs the README's commands. Here its step runs with a script in cargo's place.

use std::time::Duration;

use pulldown_cmark::{Event, Parser, Tag};
use supervisor::{Finished, Job, Scratch};

use crate::read;

const WORKFLOW: &str = ".github/workflows/ci.yml";
const STEP: &str = "- name: Run the README's commands\n";

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

/// Each recipe that a code block of any kind gives, without its comment.
fn recipes(readme: &str) -> Vec<&str> {
    let blocks = Parser::new(readme).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(_))).then(|| &readme[range])
    });
    let commands =
        blocks.flat_map(str::lines).filter_map(|line| Some(&line[line.find("cargo xtask")?..]));
    commands.map(|command| command.split('#').next().unwrap().trim()).collect()
}

/// Runs the step as GitHub does. Each `cargo` prints its command, and then does `then`.
fn run_step(readme: &str, then: &str) -> Finished {
    let workflow = read(WORKFLOW);
    let (_, step) = workflow.split_once(STEP).expect("the workflow has that step");
    let body = step.trim_start().strip_prefix("run: |\n").expect("it is only a script");
    let indent = &body[..body.len() - body.trim_start().len()];
    let script: Vec<_> = body.lines().map_while(|line| line.strip_prefix(indent)).collect();

    let scratch = Scratch::new().unwrap();
    let folder = scratch.path();
    std::fs::write(folder.join("README.md"), readme).unwrap();
    let cargo = format!("cargo() {{ echo cargo \"$@\"; {then}; }}; export -f cargo");
    let job = Job::new("bash").arg("-ec").arg(format!("{cargo}\n{}", script.join("\n")));
    job.current_dir(folder).env("RUNNER_TEMP", folder).deadline(PATIENCE).run().unwrap()
}

#[test]
fn ci_runs_each_recipe_of_the_readme() {
    let readme = read("README.md");
    let given = recipes(&readme);
    for promised in
        ["cargo xtask fuzz --cases 1000", "cargo xtask verify-rules", "cargo xtask test"]
    {
        assert!(given.contains(&promised), "README.md no longer gives `{promised}`");
    }
    let finished = run_step(&readme, "true");
    assert!(finished.exit.success());
    let ran = String::from_utf8(finished.stdout).unwrap();
    assert_eq!(ran.lines().collect::<Vec<_>>(), given, "what {WORKFLOW} runs, and README.md gives");
}

#[test]
fn ci_fails_with_a_command_and_without_any() {
    let readme = "    cargo xtask wrong\n    cargo xtask right\n";
    assert!(!run_step(readme, r#"[ "$2" = right ]"#).exit.success());
    assert!(!run_step("No commands.\n", "true").exit.success());
}
