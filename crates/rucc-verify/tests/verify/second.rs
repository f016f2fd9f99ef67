//! `--confirm`, with the real Bitwuzla and cvc5.

use supervisor::Job;
use toolbox::{Tool, Toolbox};

use crate::faults::faulty;
use crate::support::{FALSE, Folder, TRUE, bare, fixtures};

/// False for one value, which the evaluator does not try.
const NEARLY_TRUE: &str = "(rule (simplify (reg.i32 a))
    (ite (= (bvmul a 0x9e3779b9) 0x12345678) 0 a) (spec (= a a)))";

#[test]
fn each_solver_confirms_bits_floats_and_memory() {
    for solver in ["bitwuzla", "cvc5"] {
        let folder = Folder::with(TRUE);
        let cases = ["own/floats", "own/memory"].map(|case| fixtures().join(case));
        let job = folder.job().args(["--confirm", solver, "toy.rules"]).args(cases);
        let ran = folder.finish(job).exits(0).says(&format!("{solver} confirms 6 of 6 proofs"));
        assert_eq!(ran.each("confirmed_by"), ["plain"; 6]);
        assert_eq!(ran.json["second_solver"]["name"], solver);
    }
}

#[test]
fn each_solver_contradicts_a_false_proof_even_from_the_cache() {
    let folder = Folder::with(NEARLY_TRUE);
    folder.finish(faulty(&folder, "liar")).exits(0);
    for solver in ["bitwuzla", "cvc5"] {
        let ran = folder.finish(faulty(&folder, "none").args(["--confirm", solver])).exits(2);
        assert_eq!(ran.each("verdict"), ["error"]);
        ran.says(&format!("{solver} contradicts the proof"));
    }
}

#[test]
fn cvc5_can_be_the_first_solver() {
    let cvc5 = Toolbox::from_env().unwrap().find(Tool::Cvc5, None).unwrap();
    let folder = Folder::with(&format!("{TRUE}{FALSE}{NEARLY_TRUE}"));
    let job = folder.job().arg("--solver").arg(cvc5.path());
    let ran = folder.finish(job.clone().arg("toy.rules")).exits(1);
    assert_eq!(ran.each("verdict"), ["discharged", "refuted", "refuted"]);
    let hard = job.clone().arg("--timeout=0.05").arg(fixtures().join("own/gave-up"));
    assert_eq!(folder.finish(hard).exits(1).each("verdict"), ["gave-up"]);
    folder.finish(job.args(["--confirm=cvc5", "."])).exits(2).says("the same as the first");
}

#[test]
fn a_second_solver_that_gives_up_is_counted_and_one_that_fails_is_an_error() {
    let folder = Folder::with(TRUE);
    let script = "#!/bin/sh
        [ $1 = --version ] && echo cvc5 0.0 && exit
        case $(cat) in *b00*) echo unsat ;; *b01*) echo ${TRIAL:-sat} ;; *) eval \"$THEN\" ;; esac";
    // Written by another process: one that this one starts meanwhile would hold it open.
    let write = Job::new("sh").args(["-c", "cat >second && chmod +x second"]).stdin(script);
    bare(write.current_dir(folder.path(""))).exits(0);
    let job = |then| folder.job().env("THEN", then).args(["--confirm=./second", "toy.rules"]);
    let ran = folder.finish(job("echo unknown")).exits(0).says("cvc5 confirms 0 of 1 proof");
    ran.says("toy.rules:1:1: warning: cvc5 neither confirms");
    folder.finish(job("echo unknown").arg("--strict")).exits(2);
    for fault in ["true", "echo unsat; exit 3", "echo '(error)'; echo unsat"] {
        folder.finish(job(fault)).exits(2).says("with the second solver");
    }
    folder.finish(job("echo unsat").env("TRIAL", "unsat")).exits(2).says("a trial question");
}
