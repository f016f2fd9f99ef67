//! Outputs that cannot be written, names that are hostile, and a run that is cut short.

use std::fs;

use supervisor::{Exit, Job};

use crate::faults::faulty;
use crate::support::{FALSE, Folder, MODEL, TRUE, bare, fixtures};

/// The program, run by a shell with these redirections.
fn redirected(folder: &Folder, arguments: &str) -> Job {
    let script = format!("{} {arguments}", folder.job());
    Job::new("bash").args(["-o", "pipefail", "-c", &script])
}

#[test]
fn an_output_that_cannot_be_made_is_refused_before_any_proof() {
    let folder = Folder::with(TRUE);
    for flag in ["--json", "--report"] {
        let ran = bare(folder.job().args([flag, "toy.model/out", "toy.rules"])).exits(2);
        assert_eq!(ran.says("error: cannot write `toy.model/out`: ").stdout, "");
    }
    std::os::unix::fs::symlink("new/../out", folder.path("link")).unwrap();
    for other in ["./out", "new/../out", "link"] {
        let both = folder.job().args(["--json=out", "--report", other, "toy.rules"]);
        bare(both).exits(2).says("name the same file");
    }
    folder.write("toy.txt", TRUE);
    bare(folder.job().args(["--json=new/../toy.txt", "toy.txt"])).exits(2).says("will not write");
}

#[test]
fn a_full_disk_is_no_pass() {
    let folder = Folder::with(TRUE);
    for arguments in ["--json /dev/full", "--report /dev/full", "> /dev/full"] {
        let ran = bare(redirected(&folder, &format!("toy.rules {arguments}"))).exits(2);
        assert!(!ran.says("No space left").stdout.contains("every rule is proved"));
    }
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    for (rule, code) in [(TRUE, 0), (FALSE, 1)] {
        let folder = Folder::with(rule);
        bare(redirected(&folder, "--json out.json toy.rules 2>&1 | true")).exits(code);
        let json = fs::read_to_string(folder.path("out.json")).unwrap();
        assert!(json.contains(&format!("\"accepted\": {}", code == 0)), "{json}");
    }
}

#[test]
fn ctrl_c_and_a_kill_leave_the_report_as_it_was() {
    let folder = Folder::with(TRUE);
    folder.write("list.md", "as it was");
    let job = |signal| faulty(&folder, "signal").env("SIGNAL", signal).arg("--report=list.md");
    let ran = folder.finish(job("INT")).exits(2).says("error: interrupted");
    assert_eq!(
        (&ran.json["accepted"], &ran.json["errors"][0]),
        (&false.into(), &"interrupted".into())
    );
    assert_eq!(job("KILL").run().unwrap().exit, Exit::Signal(9));
    assert_eq!(fs::read_to_string(folder.path("list.md")).unwrap(), "as it was");
    assert!(!folder.path("cache").exists());
}

#[test]
fn after_ctrl_c_the_json_has_the_verdicts_so_far() {
    let easy = "(rule (simplify (reg.i32 a)) a (spec (= (result) a)))\n";
    let folder = Folder::with(&format!("{easy}{FALSE}{TRUE}"));
    let job = faulty(&folder, "signal").env("SIGNAL", "INT").arg("--jobs=1");
    let ran = folder.finish(job).exits(2);
    assert_eq!(ran.each("verdict"), ["discharged", "refuted"]);
    assert_eq!(ran.json["account"]["left_out"][0]["why"], "not-reached");
}

#[test]
fn a_hostile_name_stays_text() {
    const NAME: &str = "a`\r# b\n::error::\u{1b}[2J\u{202e}";
    const SHOWN: &str = r"a`\r# b\n::error::\u{1b}[2J\u{202e}.rules";
    let folder = Folder::empty();
    for kind in ["rules", "model"] {
        let sample = fixtures().join(format!("own/bounded/case.{kind}"));
        fs::copy(sample, folder.path(&format!("{NAME}.{kind}"))).unwrap();
    }
    let ran = folder.run(&["--timeout=0.05", "--report=list.md", "."]).exits(0);
    ran.says(&format!("{SHOWN}: 1 rule")).says(&format!("{SHOWN}:1:1: note: "));
    let list = fs::read_to_string(folder.path("list.md")).unwrap();
    assert!(list.contains(&format!("\n## `` ./{SHOWN} ``\n")), "{list}");

    folder.write(&format!("{NAME}.model"), MODEL);
    folder.run(&["."]).exits(1).says(&format!("{SHOWN}:1:17: the model does not define"));
}

#[test]
fn completions_need_no_rule_file() {
    let folder = Folder::empty();
    bare(folder.job().args(["--completions", "bash"])).exits(0).says("--no-cache");
    bare(folder.job().args(["--completions", "bash", "toy.rules"])).exits(2);
}
