//! A solver that fails never yields a pass, a narrower question, or an entry in the cache.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rucc_verify::{Answer, Error, Model, RuleFile, Solver, SolverError, admit, verify_with};
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use crate::support::{FALSE, Folder, MODEL, TRUE, bare, fixtures};

pub(crate) fn faulty(folder: &Folder, fault: &str) -> Job {
    let z3 = Toolbox::from_env().unwrap().find(Tool::Z3, None).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verify/faulty-solver.sh");
    folder.job().env("Z3", z3.path()).env("FAULT", fault).args(["--solver", script, "toy.rules"])
}

/// With a clause that would let narrow widths be tried, were a failure taken for giving up.
fn bounded() -> String {
    TRUE.replace("a)))\n", "a))\n      (bounded \"said to be slow\"))\n")
}

#[test]
fn the_wrapper_passes_when_it_commits_no_fault() {
    let folder = Folder::with(&bounded());
    for fault in ["none", "warning"] {
        folder.finish(faulty(&folder, fault).arg("--no-cache")).exits(0);
    }
}

#[test]
fn a_reply_that_is_not_one_answer_is_an_error() {
    for (fault, message) in [
        ("die", "before it answered"),
        ("error-then-unsat", "the solver said `"),
        ("error-on-stderr", "the solver said `(error \"aside\")`"),
        ("unsat-then-error", "the solver said `"),
        ("unsat-twice", "the solver said `unsat`"),
        ("unsat-then-die", "before it answered"),
        ("shrug", "stopped before its steps were used up"),
        ("silence", "gave no answer"),
        ("false-counterexample", "is none, by our own evaluator"),
    ] {
        for mode in [&[][..], &["--plain"]] {
            let folder = Folder::with(&bounded());
            let ran = folder.finish(faulty(&folder, fault).args(mode)).exits(2).says(message);
            assert_eq!(ran.each("verdict"), ["error"]);
            assert_eq!(ran.json["solver_questions"], 1, "{fault}");
            assert!(!folder.path("cache").exists());
        }
    }
}

#[test]
fn a_time_limit_that_is_not_ours_is_no_reason_to_narrow() {
    let folder = Folder::empty();
    for kind in ["rules", "model"] {
        let sample = fixtures().join(format!("own/bounded/case.{kind}"));
        std::fs::copy(sample, folder.path(&format!("toy.{kind}"))).unwrap();
    }
    for mode in [&[][..], &["--plain"]] {
        let ran = folder.finish(faulty(&folder, "timer").args(mode)).exits(2).says("was stopped");
        assert_eq!(ran.each("verdict"), ["error"]);
    }
}

#[test]
fn a_solver_that_hangs_is_ended_at_the_deadline() {
    let folder = Folder::with(&bounded());
    let job = faulty(&folder, "hang").args(["--timeout", "0.5"]);
    let ran = folder.finish(job).exits(2).says("neither answered nor gave up, and sat idle");
    assert_eq!(ran.json["accepted"], false);
}

#[test]
fn a_solver_that_agrees_to_anything_is_found_out() {
    let folder = Folder::with(TRUE);
    folder.finish(faulty(&folder, "yes-man")).exits(2).says("wrong answer to a trial question");
}

#[test]
fn so_is_one_that_gives_up_on_everything() {
    let folder = Folder::with("(rule (simplify (reg.i32 a)) a (spec (= (result) a)))");
    folder.run(&["--timeout=0.000001", "toy.rules"]).exits(0);
    folder.finish(faulty(&folder, "quitter")).exits(2).says("a trial question");
}

#[test]
fn one_that_passes_its_trial_cannot_prove_what_the_evaluator_refutes() {
    let folder = Folder::with(FALSE);
    folder.finish(faulty(&folder, "liar")).exits(1);
    folder.finish(faulty(&folder, "liar").arg("--plain")).exits(2).says("evaluator refutes");
    assert!(!folder.path("cache").exists());
}

#[test]
fn an_earlier_script_does_not_excuse_a_solver_from_its_trial() {
    let folder = Folder::with(TRUE);
    let script = "#!/bin/sh
        [ $1 = --version ] && echo Z3 version 0 && exit
        exec sed -nu 's/^(check-sat.*/unsat/p; s/^(echo \\(.*\\))$/\\1/p'";
    // Written by another process: one that this one starts meanwhile would hold it open.
    let write = Job::new("sh").args(["-c", "cat >yes && chmod +x yes"]).stdin(script);
    bare(write.current_dir(folder.path(""))).exits(0);
    let solver = Solver::at(folder.path("yes")).unwrap();
    assert_eq!(solver.ask("(check-sat)").unwrap(), Answer::Unsat);

    let file = RuleFile::read(folder.path("toy.rules")).unwrap();
    let refusal = admit(&file, &Model::load(folder.path("toy.model")).unwrap(), &solver);
    assert!(matches!(refusal, Err(Error::Solver(SolverError::Unqualified))), "{refusal:?}");
}

#[test]
fn the_next_rule_gets_a_new_process() {
    let folder = Folder::with(&(TRUE.to_owned() + &TRUE.replace("(reg.i32 b)", "(imm.i32 b)")));
    let job = faulty(&folder, "error-then-unsat").env("ONCE", folder.path("done"));
    let ran = folder.finish(job.args(["--jobs", "1"])).exits(2);
    assert_eq!(ran.each("verdict"), ["error", "discharged"]);
}

#[test]
fn a_solver_that_keeps_failing_is_not_started_for_every_rule() {
    let rule = |n| TRUE.replace("(reg.i32 b)", &format!("(imm.i32 {n})"));
    let folder = Folder::with(&(1..=20).map(rule).collect::<String>());
    let ran = folder.finish(faulty(&folder, "die").args(["--jobs", "1"])).exits(2);
    assert_eq!(ran.each("verdict"), ["error"; 20]);
    ran.says("keeps failing");
}

#[test]
fn a_program_that_is_no_solver_is_refused() {
    let folder = Folder::with(TRUE);
    folder.run(&["--solver", "true", "toy.rules"]).exits(2).says("neither z3 nor cvc5");
    folder.run(&["--solver", "./absent", "toy.rules"]).exits(2).says("cannot start `./absent`");
    let job = folder.job().env("MACROONZ_TOOLS", folder.path("none")).env("PATH", "");
    let ran = folder.finish(job.arg("toy.rules")).exits(2).says("macroonz tools install");
    assert_eq!(ran.json["accepted"], false);
}

#[test]
fn a_panic_in_the_pool_reaches_the_caller_with_its_message() {
    let rule = |n| TRUE.replace("(reg.i32 b)", &format!("(imm.i32 {n})"));
    let file = RuleFile::parse("toy.rules", &(1..=6).map(rule).collect::<String>()).unwrap();
    let model = Model::parse("toy.model", MODEL).unwrap();
    let solver = Solver::find().unwrap().with_jobs(2.try_into().unwrap());
    let run = || verify_with(file.rules(), &model, &solver, |_, _| panic!("a bug"));
    let panic = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"a bug"));
    assert_eq!(admit(&file, &model, &solver).unwrap().report().discharged(), 6);
}
