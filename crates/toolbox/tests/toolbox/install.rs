//! Installs that fail, are cut short, or meet each other. Scripts stand in for the package
//! managers, so that no test needs the network.

use std::fs;
use std::time::Duration;

use supervisor::{Exit, Job};
use toolbox::{Error, Tool, Toolbox};

use crate::support::{Machine, assert_says};

/// A cargo that counts its calls, puts the real t27c under `--root`, and then does `then`.
fn cargo(machine: &Machine, then: &str) {
    let _ = fs::remove_file(machine.path("bin/real"));
    machine.link("bin/real", Tool::T27c);
    let installs = r#"
        echo "$*" >> "$0.calls"
        while [ "$1" != --root ]; do shift; done
        program="$2/bin/t27c"
        mkdir -p "$2/bin" && cp -P "${0%/*}/real" "$program""#;
    machine.script("bin/cargo", &format!("{installs}\n{then}"));
}

fn calls(machine: &Machine) -> Vec<String> {
    let calls = fs::read_to_string(machine.path("bin/cargo.calls")).unwrap_or_default();
    calls.lines().map(String::from).collect()
}

/// What the tool folder holds, apart from its lock files.
fn contents(machine: &Machine) -> Vec<String> {
    let entries = fs::read_dir(machine.path("tools")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.ends_with(".lock")).collect();
    names.sort();
    names
}

#[test]
fn two_installs_at_once_fetch_once() {
    let machine = Machine::new();
    cargo(&machine, "sleep 0.5");
    let install = || machine.toolbox().ensure(Tool::T27c).unwrap();
    let (first, second) = std::thread::scope(|scope| {
        let first = scope.spawn(install);
        (install(), first.join().unwrap())
    });
    assert_eq!(first.path(), second.path());
    assert_eq!(contents(&machine), ["t27c-0.5.2"]);
    assert_eq!(calls(&machine).len(), 1);
    assert!(calls(&machine)[0].starts_with("install --locked t27c --version 0.5.2 --root "));
}

#[test]
fn ensure_installs_nothing_that_the_search_path_has() {
    let machine = Machine::new();
    let on_path = machine.link("bin/t27c", Tool::T27c);
    assert_eq!(machine.toolbox().ensure(Tool::T27c).unwrap().path(), on_path);
    assert!(!machine.path("tools").exists());
}

#[test]
fn a_failed_install_leaves_nothing() {
    let machine = Machine::new();
    for (then, cause) in [
        ("exit 101", "`cargo install` exited with code 101"),
        (r#"rm "$program""#, "the installer succeeded, but `bin/t27c` does not exist"),
        (r#"ln -sf /bin/false "$program""#, "`bin/t27c` exited with code 1"),
    ] {
        cargo(&machine, then);
        assert_says(machine.toolbox().ensure(Tool::T27c), &["cannot install t27c 0.5.2", cause]);
        assert_eq!(contents(&machine), [""; 0]);
    }
}

#[test]
fn a_damaged_install_is_replaced() {
    let machine = Machine::new();
    machine.executable("tools/t27c-0.5.2/bin/t27c", "\x7fELF, cut short");
    cargo(&machine, "");
    machine.toolbox().ensure(Tool::T27c).unwrap();
    assert_eq!(machine.toolbox().find(Tool::T27c, None).unwrap().version(), "0.5.2");
    assert_eq!(contents(&machine), ["t27c-0.5.2"]);
}

#[test]
fn a_missing_installer_or_an_unusable_folder_is_named() {
    let machine = Machine::new();
    assert_says(machine.toolbox().ensure(Tool::T27c), &["`cargo` is not on PATH", "rustup"]);
    assert_says(machine.toolbox().ensure(Tool::Zig), &["`python3` is not on PATH"]);
    machine.script("bin/python3", "echo No module named $2 >&2; exit 1");
    assert_says(
        machine.toolbox().ensure(Tool::Zig),
        &["has no pip", "python3-pip", "install zig`"],
    );

    let toolbox = Toolbox::new("/dev/null/tools", []).unwrap();
    assert_says(toolbox.ensure(Tool::Zig), &["cannot write to the tool folder `/dev/null/tools`"]);
}

#[test]
fn the_real_pip_refuses_a_wheel_that_is_not_the_pinned_one() {
    let machine = Machine::new();
    // The only wheel on offer has z3's name and version, and a program that would pass for it.
    let offer = r#"
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    info: str = "z3_solver-5.5.0.0.dist-info/"
    wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\nName: z3-solver\nVersion: 5.5.0.0\n")
    wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    wheel.writestr(info + "RECORD", "")
    program: zipfile.ZipInfo = zipfile.ZipInfo("bin/z3")
    program.external_attr = 0o100755 << 16
    wheel.writestr(program, '#!/bin/sh\necho Z3 version 5.5.0')
"#;
    let wheel = machine.path("index/z3_solver-5.5.0.0-py3-none-any.whl");
    assert!(Job::new("python3").args(["-c", offer]).arg(wheel).run().unwrap().exit.success());
    let offline =
        r#"cd "${0%/*}/../index"; PIP_NO_INDEX=1 PIP_FIND_LINKS=. exec python3 "$@" 2>../said"#;
    machine.script("bin/python3", offline);

    assert_says(machine.toolbox().ensure(Tool::Z3), &["`pip install` exited", "`--solver PATH`"]);
    let said = fs::read_to_string(machine.path("said")).unwrap();
    assert!(said.contains("DO NOT MATCH THE HASHES"), "{said}");
    assert_eq!(contents(&machine), [""; 0]);
}

#[test]
fn where_no_wheel_fits_the_flag_for_an_own_copy_is_named() {
    let machine = Machine::new();
    machine.script("bin/python3", r#"[ "$3" = --version ]"#);
    for (tool, flag) in [(Tool::Zig, "`--zig PATH`"), (Tool::Cvc5, "`--confirm PATH`")] {
        assert_says(machine.toolbox().ensure(tool), &["no pinned wheel fits this host", flag]);
    }
}

#[test]
fn an_install_that_was_cut_short_is_never_taken_for_a_finished_one() {
    // Signals concern a whole process, so the test runs itself again to receive them.
    const INSTALLERS: &str = "TOOLBOX_TEST_INSTALLERS";
    if let Some(installers) = std::env::var_os(INSTALLERS) {
        supervisor::handle_interrupts().unwrap();
        let toolbox = Toolbox::new(Toolbox::from_env().unwrap().folder(), [installers.into()]);
        let result = toolbox.unwrap().ensure(Tool::T27c);
        return assert!(matches!(result, Err(Error::Interrupted)), "{result:?}");
    }
    for (signal, exit, left) in [("INT", Exit::Code(0), 0), ("KILL", Exit::Signal(9), 1)] {
        let machine = Machine::new();
        cargo(&machine, &format!("sleep 0.2; kill -s {signal} $PPID; sleep 600"));
        let rerun = Job::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(INSTALLERS, machine.path("bin"))
            .env("MACROONZ_TOOLS", machine.path("tools"))
            .deadline(Duration::from_secs(120));
        assert_eq!(rerun.run().unwrap().exit, exit);
        assert_eq!((calls(&machine).len(), contents(&machine).len()), (1, left));
        assert_says(machine.toolbox().find(Tool::T27c, None), &["is not in"]);

        cargo(&machine, "");
        machine.toolbox().ensure(Tool::T27c).unwrap();
        assert_eq!(contents(&machine), ["t27c-0.5.2"]);
    }
}

#[test]
fn a_source_is_downloaded_once_and_a_failed_download_leaves_nothing() {
    let machine = Machine::new();
    let source = || machine.toolbox().crate_source("toy", "1.0.0");
    machine.script("bin/cargo", "echo no such package >&2; exit 101");
    assert_says(source(), &["toy-1.0.0", "no such package"]);
    assert_eq!(contents(&machine), [""; 0]);
    assert_says(machine.toolbox().crate_source("../toy", "1.0.0"), &["not a package's name"]);

    let vendor = r#"for last; do :; done
        mkdir -p "$last/toy-1.0.0" && echo '[package]' > "$last/toy-1.0.0/Cargo.toml""#;
    machine.script("bin/cargo", vendor);
    let manifest = fs::read_to_string(source().unwrap().join("Cargo.toml")).unwrap();
    assert_eq!(manifest, "[package]\n\n[workspace]\n");
    machine.script("bin/cargo", "exit 101");
    assert_eq!(source().unwrap(), machine.path("tools/toy-1.0.0-source"));
}
