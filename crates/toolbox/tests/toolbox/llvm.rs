//! The LLVM tools, whose version follows the user's rustc.

use toolbox::Tool;

use crate::support::{Machine, assert_says};

/// A machine whose rustc has LLVM 31.
fn machine() -> Machine {
    let machine = Machine::new();
    machine.script(
        "bin/rustc",
        r#"case $1 in
            -vV) printf 'release: 2.0.0\ncommit-hash: abc\nhost: toy\nLLVM version: 31.1.0\n' ;;
            *) echo "${0%/bin/*}/sysroot" ;;
        esac"#,
    );
    machine
}

#[test]
fn the_major_version_must_be_that_of_rustc_and_the_sysroot_comes_before_the_path() {
    let machine = machine();
    let find = || machine.toolbox().find(Tool::LlvmCov, None);
    machine.script("bin/llvm-cov", "echo LLVM version 3.1.0");
    assert_says(find(), &["llvm-cov 31 is not in", "is version 3.1.0, not 31"]);

    for place in ["bin/llvm-cov-31", "sysroot/lib/rustlib/toy/bin/llvm-cov"] {
        let path = machine.script(place, "echo LLVM version 31.0.7-rust");
        assert_eq!(find().unwrap().path(), path);
    }
}

#[test]
fn micromamba_is_asked_when_rustup_fails_and_brings_both_tools() {
    let machine = machine();
    machine.script("bin/rustup", "exit 1");
    assert_says(machine.toolbox().ensure(Tool::LlvmCov), &["llvm-31", "install micromamba"]);

    machine.script("bin/llvm", "echo LLVM version 31.0.7");
    machine.script(
        "bin/micromamba",
        r#"while [ "$1" != --prefix ]; do shift; done
        [ "$3" = llvm-tools=31 ] && mkdir -p "$2/bin" || exit 1
        for name in cov profdata; do cp "${0%/*}/llvm" "$2/bin/llvm-$name"; done"#,
    );
    assert_eq!(machine.toolbox().ensure(Tool::LlvmCov).unwrap().version(), "31.0.7");
    let profdata = machine.toolbox().find(Tool::LlvmProfdata, None).unwrap();
    assert_eq!(profdata.path(), machine.path("tools/llvm-31/bin/llvm-profdata"));
}

#[test]
fn a_rustc_that_says_nothing_of_llvm_is_named() {
    let machine = Machine::new();
    machine.script("bin/rustc", "echo release: 2.0.0");
    assert_says(machine.toolbox().find(Tool::LlvmCov, None), &["bin/rustc", "`LLVM version`"]);
}
